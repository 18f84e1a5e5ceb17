"""`--baseline`."""

import os
import random
from collections import Counter

import networkx
import pandas
import pytest

import oracle
from hashtag_trends import table, windows
from helpers import by, iso_time, on_terminal, run, save, v1
from sheets import as_csv, written
from talks import RULES, as_counted, by_pair, interrupt_live_run, random_talk, voices
from tweet_tools.analysis import baseline

BAND = ["degree_low", "degree_high", "shared_low", "shared_high"]


def trends(*args, **how):
    return run(*args, module="hashtag_trends", **how)


def degree_of(pairs):
    graph = networkx.Graph(list(pairs))
    return float(oracle.degree(graph, graph.edges))


def band_of(samples):
    """Leave out as many of the lowest and the highest as keeps 5% on each side."""
    left_out = {19: 0, 58: 1, 59: 2}[len(samples)]
    pairs_of_each = list(map(by_pair, samples))
    degrees = sorted(map(degree_of, pairs_of_each))
    shared = sorted(degree_of(p for p in pairs if voices(pairs[p]) > 1) for pairs in pairs_of_each)
    ends = [each[place] for each in (degrees, shared) for place in (left_out, -1 - left_out)]
    return dict(zip(BAND, ends, strict=True))


def messages_among(tweets):
    """Return the voice and the hashtags of each message."""
    originals = [(t.voice, frozenset(t.tags)) for t in tweets if not t.is_retweet]
    retweeted = {(t.voice, frozenset(t.tags)) for t in tweets if t.is_retweet}
    return originals + list(retweeted - set(originals))


@pytest.mark.filterwarnings("ignore:not all counted")
@pytest.mark.parametrize("seed, samples", list(enumerate([None, 19, 58, 59, None, None])))
def test_band_equals_brute_force_on_the_same_shuffles(seed, samples, tmp_path, monkeypatch):
    records, tweets = random_talk(random.Random(seed))
    rules = RULES[seed % 3]
    every, window = [(60, 60), (200, 500)][seed % 2]
    said = {str(number): tweet for number, tweet in enumerate(as_counted(tweets, **rules), 1)}
    messages = messages_among(said.values())
    assert len(messages) < len(said) - 20
    shuffles = []
    shuffled = baseline.Baseline.shuffled

    def spy(self, length, seed):
        joining = [(said[t.id].voice, frozenset(said[t.id].tags)) for t in self.joining]
        assert Counter(joining) == Counter(each for each in messages if len(each[1]) > 1)
        assert self.total == len(messages)
        shuffles.append(shuffled(self, length, seed))
        return shuffles[-1]

    monkeypatch.setattr(baseline.Baseline, "shuffled", spy)
    source = save(tmp_path / "in", *records, *records[::9])
    rows = list(table(source, every=every, window=window, baseline=True, samples=samples, **rules))
    assert len(shuffles) == (samples or 19)
    expected = []
    for each in windows(source, every=every, window=window, **rules):
        size = len(messages_among([said[tweet.id] for tweet in each._tweets]))
        starts = [shuffle[:size] for shuffle in shuffles]
        expected.append(each.row | band_of([[said[t.id] for t in start if t] for start in starts]))
    spellings = {"top": "", "rising": ""}  # The plain table of a stream has the first ones.
    assert [row | spellings for row in rows] == [row | spellings for row in expected]
    assert any(row["shared_low"] < row["shared_high"] for row in rows)


def test_each_order_is_as_likely_as_any_other():
    starts = Counter(tuple(baseline._start_of_shuffle(4, 3, seed)) for seed in range(12_000))
    assert len(starts) == 24 and all(400 < count < 600 for count in starts.values())
    whole = baseline._start_of_shuffle(999, 999, 0)
    assert sorted(whole) == list(range(999)) and whole[:9] == baseline._start_of_shuffle(999, 9, 0)


def uneventful_talk(rng, retweets, delay):
    """Yield the rows of 40 hours in which nothing happens. `retweets` gives for each hour how many
    an original gets on average, and they come up to `delay` seconds after it."""
    tags = [f"t{rank}" for rank in range(100)]
    weights = [1 / (rank + 1) for rank in range(100)]
    for hour in range(-6, 40):
        for _ in range(200):
            second = 3600 * hour + rng.randrange(3600)
            author = f"user{rng.randrange(99_999)}"
            text = " #".join(["Hi", *rng.choices(tags, weights, k=rng.randrange(1, 4))])
            rows = [(second, author, text)]
            for _ in range(round(retweets(hour) * 2 * rng.random())):
                later = second + rng.randrange(delay)
                rows.append((later, f"fan{rng.randrange(99_999)}", f"RT @{author}: {text}"))
            yield from (row for row in rows if 0 <= row[0] < 40 * 3600)


@pytest.mark.parametrize(
    "retweets, delay",
    [
        pytest.param(lambda hour: 0, 1, id="none"),
        pytest.param(lambda hour: 2, 300, id="steady"),
        pytest.param(lambda hour: 4 if hour % 24 < 12 else 0.5, 300, id="varying"),
        pytest.param(lambda hour: 2, 6 * 3600, id="slow"),
    ],
)
def test_without_events_about_one_window_in_twenty_is_on_each_side(retweets, delay, tmp_path):
    rows = []
    for seed in range(5):
        talk = uneventful_talk(random.Random(seed), retweets, delay)
        cells = [[iso_time(600 + second), author, text] for second, author, text in talk]
        source = written(tmp_path / "in", as_csv([["date", "username", "text"], *cells]))
        rows += table(source, every="1h", baseline=True, samples=59)
    assert len(rows) == 200
    for column, band in ("average_degree", "degree"), ("shared_degree", "shared"):
        above = sum(row[column] > row[f"{band}_high"] for row in rows)
        below = sum(row[column] < row[f"{band}_low"] for row in rows)
        assert 2 <= above <= 20 and 2 <= below <= 20


@pytest.mark.parametrize(
    "options, cure",
    [
        ("--baseline --samples 18", "from 19 to 9999"),
        ("--baseline --samples 10000", "from 19 to 9999"),
        ("--baseline --samples many", "from 19 to 9999"),
        ("--samples 99", "add --baseline"),
    ],
)
def test_wrong_number_of_samples_is_refused(options, cure):
    assert cure in trends("-", *options.split(), input=b"", status=2).err


def growing_talk(rng):
    """For 40 hours ever more people say the same kind of thing."""
    tags = [f"t{rank}" for rank in range(200)]
    weights = [1 / (rank + 1) for rank in range(200)]
    for hour in range(40):
        for _ in range(20 + 15 * hour):
            some = rng.choices(tags, weights, k=rng.randrange(4))
            yield by(rng.randrange(1, 9999), 600 + 3600 * hour + rng.randrange(3600), some)


def is_inside(row, column, band):
    return row[f"{band}_low"] <= row[column] <= row[f"{band}_high"]


@pytest.mark.parametrize("seed", range(3))
def test_growth_alone_stays_mostly_inside_and_an_event_leaves(seed, tmp_path):
    rng = random.Random(seed)
    talk = list(growing_talk(rng))
    rows = list(table(save(tmp_path / "in", *talk), every="1h", baseline=True, order="time"))
    assert rows[-1]["average_degree"] > 2 * rows[0]["average_degree"]
    assert sum(is_inside(row, "average_degree", "degree") for row in rows) >= 30
    assert sum(is_inside(row, "shared_degree", "shared") for row in rows) >= 30

    news = [f"news{number}" for number in range(12)]
    event = [by(n, 600 + 3600 * 20 + n, rng.sample(news, 3)) for n in range(1, 100)]
    source = save(tmp_path / "in", *talk, *event)
    rows = list(table(source, every="1h", baseline=True, order="time"))
    assert rows[20]["shared_degree"] > 1.5 * rows[20]["shared_high"]
    assert sum(is_inside(row, "shared_degree", "shared") for row in rows) >= 28


@pytest.mark.parametrize("options", [[], ["--match-case"]])
def test_band_is_the_same_for_any_order_files_jobs_and_hashing(options, tmp_path):
    """Many tweets share their second, some have no author, and case varies."""
    rng = random.Random(3)
    lines = []
    for _ in range(900):
        tags = " ".join("#" + tag for tag in rng.sample("abcdefghijklmnAB", rng.randrange(4)))
        author = rng.choice(["", "ann", "bob", "cat"])
        lines.append(f"{iso_time(rng.randrange(20) * 37)},{author},{rng.random()} {tags}\n")
    small_spans = "from tweet_reader import parallel; parallel.SHARE = 9000"
    bands = set()
    for jobs in (1, 2, 3):
        rng.shuffle(lines)
        (folder := tmp_path / str(jobs)).mkdir()
        for part in range(jobs):
            (folder / f"{part}.csv").write_text("date,username,text\n" + "".join(lines[part::jobs]))
        env = os.environ | {"PYTHONHASHSEED": str(jobs)}
        words = folder, "--every", "1m", "--baseline", "--jobs", jobs, *options
        out = trends(*words, setup=small_spans, env=env).out
        bands.add(tuple(line.split(",", 13)[-1] for line in out.splitlines()))
    assert len(bands) == 1 and len(set(bands.pop())) > 3


def test_samples_are_drawn_after_the_filters(tmp_path):
    spam = [by(9, 0, "p q r s t")] * 50
    source = save(tmp_path / "in", *spam, by(1, 0, "a b"), by(2, 60, "a b"))
    rows = table(source, every="1m", baseline=True, exclude_author=9)
    assert [[row[name] for name in BAND] for row in rows] == [[1, 1, 0, 0]] * 2


def test_saved_table_is_the_notebooks_and_is_replaced(tmp_path):
    source = save(tmp_path / "in", *(by(n, 9 * n, "a b" if n % 3 else "b c") for n in range(1, 99)))
    for _ in range(2):
        assert "A row every" in trends(source, "-o", out := tmp_path / "t.csv", "--baseline").err
    saved = pandas.read_csv(out, keep_default_na=False)
    assert list(saved.columns[-5:]) == ["start", *BAND]
    assert saved.to_dict("records") == list(table(source, baseline=True))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "t.csv"]
    assert trends("-", "--baseline", input=b"").out.endswith(",shared_high\n")


def test_terminal_shows_each_range_after_its_degree(tmp_path):
    source = save(tmp_path / "in", by(1, 0, "a b c"), by(2, 0, "a b"))
    shown = on_terminal(source, "--baseline", "--quiet", module="hashtag_trends")
    header, line = (text.split()[4:10] for text in shown.splitlines())
    assert header == ["degree", "low", "high", "shared", "low", "high"]
    assert line == ["2.00"] * 3 + ["1.00"] * 3


def test_ctrl_c_writes_what_a_live_run_saw(tmp_path):
    out = tmp_path / "t.csv"
    words = "-o", out, "--every", "1m", "--baseline"
    first = [v1(0, "seen live")] * 5
    interrupt_live_run(*words, module="hashtag_trends", first=first, later="", folder=tmp_path)
    assert out.read_text().endswith("17:50:00Z,1.00,1.00,1.00,1.00\n")
