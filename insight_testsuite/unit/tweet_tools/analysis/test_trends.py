import csv
import io
import itertools
import random
import signal
import time
import tracemalloc
from collections import Counter
from fractions import Fraction

import networkx
import pandas
import pytest

import oracle
from hashtag_trends import windows
from helpers import T0, by, iso_time, jsonl, live, on_terminal, run, save, v1, v2, wait_for
from talks import RULES, TABLE_WITHOUT_START, as_counted, by_pair, random_talk, spelt, voices

MODULE = "hashtag_trends"


def trends(*args, **how):
    return run(*args, module=MODULE, **how)


def table(*args, **how):
    return list(csv.DictReader(io.StringIO(trends(*args, **how).out)))


def brute_force(tweets, window, step):
    """Yield each row, with the tweets of each pair and the uses of each hashtag."""
    times, was_empty = [tweet.time for tweet in tweets], False
    timely = [t for n, t in enumerate(times) if t >= max(times[: n + 1]) - window]
    for tick in range(times[0] // step * step + step, max(times) + step + 1, step):
        read = next((n for n, time in enumerate(times) if time >= tick), len(times))
        clocks = itertools.accumulate(times, max)
        known = [
            t for t, clock in zip(tweets[:read], clocks, strict=False) if t.time >= clock - window
        ]
        now = [t for t in known if tick - window <= t.time]
        before = [t for t in known if tick - 2 * window <= t.time < tick - window]
        if not now and was_empty:
            continue
        was_empty = not now
        pairs = by_pair(now)
        graph = networkx.Graph(list(pairs))
        shared = networkx.Graph([pair for pair in pairs if voices(pairs[pair]) > 1])
        uses = Counter(tag for t in now for tag in t.tags)
        first = min(timely[: len(known)])
        top = sorted(uses, key=lambda tag: (-uses[tag], tag))[:5]
        row = {
            "time": spelt(tick),
            "nodes": len(graph),
            "edges": len(pairs),
            "average_degree": float(oracle.degree(graph, graph.edges)),
            "shared_degree": float(oracle.degree(shared, shared.edges)),
            "tweets": len(now),
            "retweets": sum(t.is_retweet for t in now),
            "authors": len({t.author for t in now} - {None})
            if any(t.author for t in known)
            else None,
            "largest_component": max(map(len, networkx.connected_components(graph)), default=0),
            "top": " ".join(f"{tag}:{uses[tag]}" for tag in top),
            "rising": rising(now, before) if tick - 2 * window >= first else "",
            "partial": int(tick - window < first or tick > max(times) + 1),
            "start": spelt(tick - window),
        }
        yield row, pairs, uses


def rising(now, before):
    volume, earlier_volume = (sum(not t.is_retweet for t in some) for some in (now, before))
    if earlier_volume == 0:
        return ""
    p = max(Fraction(1, 2), Fraction(volume, volume + earlier_volume))
    signed_squares = {}
    for tag in {tag for t in now for tag in t.tags}:
        a, b = (voices([t for t in some if tag in t.tags]) for some in (now, before))
        gain = a - (a + b) * p
        signed_squares[tag] = gain * abs(gain) / ((a + b) * p * (1 - p))
    ranked = sorted((-square, tag) for tag, square in signed_squares.items() if square >= 9)
    return " ".join(tag for _, tag in ranked[:3])


@pytest.mark.filterwarnings("ignore:not all counted")
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("window, step", [(60, 60), (30, 10), (20, 60), (45, 30), (120, 120)])
def test_every_column_and_graph_equals_brute_force(seed, window, step, tmp_path):
    records, tweets = random_talk(random.Random(seed))
    rules = RULES[seed % len(RULES)]
    found = list(windows(save(tmp_path / "in", *records), step, window, **rules))
    expected = list(brute_force(as_counted(tweets, **rules), window, step))
    assert [each.row for each in found] == [row for row, _, _ in expected]
    for each, (_, pairs, uses) in zip(found, expected, strict=True):
        edges = {tuple(sorted(e)): (d["weight"], d["voices"]) for *e, d in each.graph.edges.data()}
        assert edges == {pair: (len(some), voices(some)) for pair, some in pairs.items()}
        assert all(count == uses[tag] for tag, count in each.graph.nodes.data("uses"))


def test_random_talk_has_rises_to_compare(tmp_path):
    for seed in range(3):
        rows = brute_force(as_counted(random_talk(random.Random(seed))[1]), 30, 10)
        assert any(row["rising"] for row, _, _ in rows)


def test_command_has_the_scripts_series_and_the_notebooks_rows(tmp_path):
    source = save(tmp_path / "in", *random_talk(random.Random(9))[0])
    trends(source, "-o", out := tmp_path / "t.csv", "--every", "30s")
    ours = {",".join(line.split(",")[:4]) for line in out.read_text().splitlines()}
    assert ours >= set(run(source, "-", "--every", "30s", "--ignore-case").out.split())
    matched = trends(source, "--every", "30s", "--match-case").out
    assert all(f"{line}," in matched for line in run(source, "-", "--every", "30s").out.split())
    with pytest.warns(UserWarning, match="late"):
        frame = pandas.DataFrame(each.row for each in windows(source, "30s"))
    saved = pandas.read_csv(out).fillna({"top": "", "rising": ""})
    assert saved.to_dict("records") == frame.to_dict("records")


def test_author_and_the_retweets_that_name_them_are_one_voice(tmp_path):
    (source := tmp_path / "t.csv").write_text(
        "date,username,text\n2016-03-24 17:50,Mayor,#a #b\n2016-03-24 17:50,x,RT @mayor: #a #b"
    )
    (row,) = table(source, "--every", "1m")
    assert (row["shared_degree"], row["retweets"], row["authors"]) == ("0.00", "1", "2")


def test_several_inputs_merge_and_a_repeat_counts_once(tmp_path):
    tweets = [by(n, 10 * n, "a b", id=n) for n in range(1, 20)] + [v1(200, "a b")] * 2
    parts = save(tmp_path / "z", *tweets[:12]), save(tmp_path / "a", *tweets[6:])
    done = trends(*parts, "--every", "1m")
    assert done.out == trends(save(tmp_path / "all", *tweets), "--every", "1m").out
    assert "as repeats: 6" in done.err and ",4,0,2," in done.out


@pytest.mark.parametrize(
    "options, tweets, top",
    [
        ([], 4, "a:3 b:2 c:1 d:1"),
        (["--match-case"], 4, "a:2 b:2 A:1 c:1 d:1"),
        (["--exclude", "#A", "--exclude", "d"], 4, "b:2 c:1"),
        (["--max-hashtags", 2], 3, "a:2 b:1"),
        (["--no-retweets"], 3, "a:2 b:2 c:1 d:1"),
        (["--lang", "DE"], 1, "a:1"),
        (["--since", iso_time(1), "--until", iso_time(3)], 2, "A:2 b:1 c:1 d:1"),
        (["--ignore-case", "--since", iso_time(1)], 3, "a:2 b:1 c:1 d:1"),
    ],
)
def test_filters(options, tweets, top):
    given = jsonl(
        v1(0, "a b", lang="en"),
        v1(1, "A b c d", lang="en"),
        v1(2, "a", lang="de-AT", text="RT @x: #a"),
        v1(3),
    )
    (row,) = table("-", "--every", "1m", *options, input=given)
    assert (int(row["tweets"]), row["top"], row["authors"]) == (tweets, top, "")


@pytest.mark.parametrize(
    "option", [["--lang", "en"], ["--no-retweets"], ["--exclude-author", "ann"]]
)
def test_filter_on_a_missing_field_is_an_error(option, tmp_path):
    (source := tmp_path / "t.csv").write_text("date,hashtags\n2016-03-24 17:50:00,a b\n")
    assert "which no tweet has" in trends(source, "-o", tmp_path / "out", *option, status=1).err
    assert not (tmp_path / "out").exists()


def test_summary_names_the_step_and_the_query(tmp_path):
    tweets = [v2(60 * n, ["query", ("Rain", "rain", "sun")[n % 3]]) for n in range(240)]
    done = trends(save(tmp_path / "in", *tweets))
    assert "A row every 10m" in done.err and done.out.count("\n") == 25
    assert "--exclude query" in done.err
    assert "add --" not in trends(tmp_path / "in", "--exclude", "query").err


def test_terminal_gets_aligned_columns_and_no_control_characters(tmp_path):
    source = save(tmp_path / "in", v1(0, ["\x1b[2J", "=b"]), *[v1(60, "a b c")] * 1000)
    lines = on_terminal(source, "--every", "1m", "--quiet", module=MODULE).splitlines()
    assert len(lines) == 3 and "\x1b" not in lines[1]
    assert lines[0].index("top") == lines[2].index("a:1000") == lines[1].index("\\u001b")
    assert table("-", input=jsonl(v1(0, ["=b"])))[0]["top"] == "'=b:1"


def test_live_pipe_gets_each_row_at_its_tick(tmp_path):
    with live("-", "-o", out := tmp_path / "t.csv", "--every", "1m", module=MODULE) as process:
        process.stdin.write(jsonl(*[v1(0, "a b")] * 5, v1(60)))
        wait_for(lambda: out.exists() and "17:51:00Z,2,1,1.00,1.00,5" in out.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130 and b"tweets: 6" in process.stderr.read()


def test_pipe_of_tweets_from_now_does_not_wait_for_its_end(tmp_path):
    now = int(time.time()) - T0
    with live("-", "-o", out := tmp_path / "t.csv", module=MODULE) as process:
        process.stdin.write(jsonl(*[v1(now, "a b")] * 5, v1(now + 60)))
        wait_for(lambda: out.exists() and "a:5 b:5" in out.read_text())


def test_data_is_never_overwritten(tmp_path):
    source = save(tmp_path / "in", v1(0, "a b"))
    (data := tmp_path / "tweets.csv").write_text("date,text\n2016-03-24,#a\n")
    for _ in range(2):
        trends(source, "-o", tmp_path / "table.csv")
    assert "looks like" in trends(source, "-o", data, status=1).err


def test_table_that_was_saved_without_start_is_replaced(tmp_path):
    source = save(tmp_path / "in", v1(0, "a b"))
    out = tmp_path / "table.csv"
    out.write_text(TABLE_WITHOUT_START)
    trends(source, "-o", out)
    assert out.read_text().splitlines()[0].endswith(",partial,start")


def test_spam_from_several_accounts_is_one_voice(tmp_path):
    lists = [by(n, n, [f"s{(n + k) % 9}" for k in range(5)] + ["query"]) for n in range(1, 11)]
    source = save(tmp_path / "in", *lists, by(20, 20, "a b"), by(21, 21, "a b"))

    def shared(*options):
        (row,) = table(source, "--every", "1m", "--exclude", "query", *options)
        return row["shared_degree"]

    assert shared() == "1.00"
    assert shared("--long-list", 0) == shared("--long-list", 7) == "5.27"
    assert "6 or more hashtags, which share one voice: 10" in trends(source).err


def test_nothing_rises_only_because_collecting_resumed(tmp_path):
    def minute(number, count, tags):
        return [by(1000 * number + n, 60 * number + n % 60, tags) for n in range(1, count + 1)]

    steady = [v1(0), *minute(0, 50, "usual"), *minute(1, 50, "usual")]
    resumed = [*minute(5, 50, "usual"), *minute(6, 3, "usual"), *minute(7, 50, "usual")]
    event = [*minute(8, 25, "usual"), *minute(8, 25, "news")]
    rows = table(save(tmp_path / "in", *steady, *resumed, *event), "--every", "1m")
    assert [row["rising"] for row in rows] == [""] * (len(rows) - 1) + ["news"]


@pytest.mark.parametrize("block", [300, 50_000])
def test_spelling_is_kept_while_any_window_counts_it(block, tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.spellings.KEPT", 2)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", block)
    rain = {0: "Rain", 110: "RAIN", 900: "rAIN", 910: "rain"}
    stream = [v1(second, [rain.get(second, f"z{second}")]) for second in range(1000)]
    rows = [each.row for each in windows(save(tmp_path / "in", *stream), "1m")]
    tops = [row["top"].split()[0] for row in rows]
    assert [top for top in tops if not top.startswith("z")] == ["Rain:1", "Rain:1", "rAIN:2"]


def test_memory_follows_the_window(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.pipeline.REMEMBERED", 50)
    monkeypatch.setattr("tweet_tools.analysis.spellings.KEPT", 50)
    monkeypatch.setattr("tweet_tools.analysis.retweets.ORIGINALS_KEPT", 50)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 50_000)

    def peak(count):
        tweets = (by(n, n // 5, [f"t{n}", f"u{n}"], id=n) for n in range(1, count))
        rows = windows(save(tmp_path / "in", *tweets), "1m", jobs=1)
        next(rows)
        tracemalloc.start()
        assert sum(1 for _ in rows) > count // 400
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(66_000) < 1.3 * peak(22_000)


def test_wrong_arguments_are_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match="not like"):
        windows(tmp_path, every="soon")
    for wrong in ({"timezone": "Mars"}, {"long_list": -1}, {"window": "1mo", "every": "1d"}):
        with pytest.raises(ValueError):
            windows(tmp_path, **wrong)
    with pytest.raises(ValueError, match="not both"):
        windows(tmp_path, match_case=True, ignore_case=True)
    with pytest.raises(TypeError, match="exlude"):
        windows(tmp_path, exlude="a")
    with pytest.raises(FileNotFoundError):
        windows(tmp_path / "nothing")


@pytest.mark.parametrize("age", [1, 59, 60])
def test_repeat_counts_once_however_many_tweets_lie_between(age, tmp_path):
    """Old ids are cleared out now and then. No repeat here is late."""
    stream = []
    for second in range(600):
        stream += [v1(second, "a b", id=1000 * second + n) for n in range(1, 41)]
        if second >= age:
            stream.append(v1(second - age, "a b", id=1000 * (second - age) + 1))
    setup = "from tweet_reader.files import packaging; packaging.BLOCK = 2000"
    done = trends(save(tmp_path / "in", *stream), "--every", "1m", setup=setup)
    assert f"as repeats: {600 - age}" in done.err and "late: 0" in done.err
    assert [row["tweets"] for row in csv.DictReader(io.StringIO(done.out))] == ["2400"] * 10


@pytest.mark.parametrize("account, retweeted", [("mayor", "Mayor"), ("Mayor", "mayor")])
def test_name_in_a_retweets_text_is_its_account_in_any_case(account, retweeted):
    own = v1(0, "a b", user={"id": 1, "screen_name": account})
    retweet = v1(1, "a b", user={"id": 2}, text=f"RT @{retweeted}: #a #b")
    other = v1(1, "a b", user={"id": 2}, text="RT @someone: #a #b")
    assert table("-", input=jsonl(own, retweet))[-1]["shared_degree"] == "0.00"
    assert table("-", input=jsonl(own, other))[-1]["shared_degree"] == "1.00"


def test_edge_is_no_longer_shared_when_only_long_lists_are_left(tmp_path):
    spam = [by(n, second, "a b c d e f") for n, second in ((1, 0), (2, 10), (3, 40), (4, 40))]
    source = save(tmp_path / "in", by(9, 0, "a b"), *spam, v1(95))
    rows = table(source, "--every", "10s", "--window", "1m")
    assert [row["shared_degree"] for row in rows] == ["1.00"] * 6 + ["0.00"] * 4
