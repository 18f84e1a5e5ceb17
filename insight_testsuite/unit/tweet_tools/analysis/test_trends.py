import csv
import io
import itertools
import os
import pty
import random
import signal
import subprocess
import time
import tracemalloc
from collections import Counter
from fractions import Fraction

import networkx
import pandas
import pytest

import oracle
from hashtag_trends import windows
from helpers import T0, by, command, iso_time, jsonl, live, run, save, v1, v2, wait_for

MODULE = "hashtag_trends"


def trends(*args, **how):
    return run(*args, module=MODULE, **how)


def table(*args, **how):
    return list(csv.DictReader(io.StringIO(trends(*args, **how).out)))


def random_talk(rng):
    """Return records, and for each its time, hashtags, author, voice and if it is a retweet."""
    records, tweets, clock, topic = [], [], 0, "abc"
    for number in range(1, 700):
        clock += rng.choices([0, 1, 20, 500], [70, 25, 4, 0.5])[0]
        topic = "".join(rng.sample("abcdeABé", 3)) if rng.random() < 0.02 else topic
        second, author = clock - rng.choices([0, 3, 90], [90, 7, 3])[0], rng.randrange(1, 60)
        tags = rng.sample(topic, rng.randrange(3)) + rng.sample("uvwxyz", rng.random() < 0.2)
        source, kind = rng.randrange(1, 6), rng.choice("oooooanit")
        record, voice = by(author, second, tags, id=number), author
        if kind == "n":
            del record["user"]
            author, voice = None, ("own", number)
        elif kind == "a":
            record["retweeted_status"], voice = by(source, -999, tags), source
        elif kind == "i":
            record["retweeted_status"], voice = {"id": source}, ("tweet", source)
        elif kind == "t":
            record["text"], voice = f"RT @name{source}: Hello", ("name", source)
        records.append(record)
        tweets.append((T0 + second, tags, author, voice, kind in "ait"))
    return records, tweets


def brute_force(tweets, window, step):
    """Yield each row, with the voices of each pair and the uses of each hashtag."""
    times, was_empty = [tweet[0] for tweet in tweets], False
    timely = [t for n, t in enumerate(times) if t >= max(times[: n + 1]) - window]
    for tick in range(times[0] // step * step + step, max(times) + step + 1, step):
        read = next((n for n, time in enumerate(times) if time >= tick), len(times))
        clocks = itertools.accumulate(times, max)
        known = [
            t for t, clock in zip(tweets[:read], clocks, strict=False) if t[0] >= clock - window
        ]
        now = [t for t in known if tick - window <= t[0]]
        before = [t for t in known if tick - 2 * window <= t[0] < tick - window]
        if not now and was_empty:
            continue
        was_empty = not now
        pairs = {}
        for _, tags, _, voice, _ in now:
            for pair in itertools.combinations(sorted(tags), 2):
                pairs.setdefault(pair, []).append(voice)
        graph = networkx.Graph(list(pairs))
        shared = networkx.Graph([pair for pair in pairs if len(set(pairs[pair])) > 1])
        uses, scores = Counter(tag for t in now for tag in t[1]), {}
        first = min(timely[: len(known)])
        for tag in uses if tick - 2 * window >= first else ():
            a, b = (len({t[3] for t in some if tag in t[1]}) for some in (now, before))
            scores[tag] = Fraction((a - b) * abs(a - b), a + b)
        rising = sorted((-score, tag) for tag, score in scores.items() if score >= 9)
        top = sorted(uses, key=lambda tag: (-uses[tag], tag))[:5]
        row = {
            "time": iso_time(tick - T0).replace(".000", ""),
            "nodes": len(graph),
            "edges": len(pairs),
            "average_degree": float(oracle.degree(graph, graph.edges)),
            "shared_degree": float(oracle.degree(shared, shared.edges)),
            "tweets": len(now),
            "retweets": sum(t[4] for t in now),
            "authors": len({t[2] for t in now} - {None}) if any(t[2] for t in known) else None,
            "largest_component": max(map(len, networkx.connected_components(graph)), default=0),
            "top": " ".join(f"{tag}:{uses[tag]}" for tag in top),
            "rising": " ".join(tag for _, tag in rising[:3]),
            "partial": int(tick - window < first or tick > max(times) + 1),
        }
        yield row, pairs, uses


@pytest.mark.filterwarnings("ignore:not all counted")
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("window, step", [(60, 60), (30, 10), (20, 60), (45, 30), (120, 120)])
def test_every_column_and_graph_equals_brute_force(seed, window, step, tmp_path):
    records, tweets = random_talk(random.Random(seed))
    found = list(windows(save(tmp_path / "in", *records), step, window))
    expected = list(brute_force(tweets, window, step))
    assert [each.row for each in found] == [row for row, _, _ in expected]
    assert window < step or any(each.row["rising"] for each in found)
    for each, (_, pairs, uses) in zip(found, expected, strict=True):
        edges = {tuple(sorted(e)): (d["weight"], d["voices"]) for *e, d in each.graph.edges.data()}
        assert edges == {pair: (len(voices), len(set(voices))) for pair, voices in pairs.items()}
        assert all(count == uses[tag] for tag, count in each.graph.nodes.data("uses"))


def test_command_has_the_scripts_series_and_the_notebooks_rows(tmp_path):
    source = save(tmp_path / "in", *random_talk(random.Random(9))[0])
    trends(source, "-o", out := tmp_path / "t.csv", "--every", "30s")
    ours = {",".join(line.split(",")[:4]) for line in out.read_text().splitlines()}
    assert ours >= set(run(source, "-", "--every", "30s").out.split())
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
        ([], 4, "a:2 b:2 A:1 c:1 d:1"),
        (["--exclude", "#A", "--exclude", "d"], 4, "b:2 c:1"),
        (["--max-hashtags", 2], 3, "a:2 b:1"),
        (["--no-retweets"], 3, "b:2 A:1 a:1 c:1 d:1"),
        (["--lang", "DE"], 1, "a:1"),
        (["--since", iso_time(1), "--until", iso_time(3)], 2, "A:1 a:1 b:1 c:1 d:1"),
        (["--ignore-case"], 4, "a:3 b:2 c:1 d:1"),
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


@pytest.mark.parametrize("option", [["--lang", "en"], ["--no-retweets"]])
def test_filter_on_a_missing_field_is_an_error(option, tmp_path):
    (source := tmp_path / "t.csv").write_text("date,hashtags\n2016-03-24 17:50:00,a b\n")
    assert "which no tweet has" in trends(source, "-o", tmp_path / "out", *option, status=1).err
    assert not (tmp_path / "out").exists()


def test_summary_names_the_step_the_query_and_split_spellings(tmp_path):
    tweets = [v2(60 * n, ["query", ("Rain", "rain", "sun")[n % 3]]) for n in range(240)]
    done = trends(save(tmp_path / "in", *tweets))
    assert "A row every 10m" in done.err and done.out.count("\n") == 25
    assert "--exclude query" in done.err and "#Rain and #rain" in done.err
    assert "add --" not in trends(tmp_path / "in", "--exclude", "query", "--ignore-case").err


def test_terminal_gets_aligned_columns_and_no_control_characters(tmp_path):
    source = save(tmp_path / "in", v1(0, ["\x1b[2J", "=b"]), *[v1(60, "a b c")] * 1000)
    ours, theirs = pty.openpty()
    subprocess.run(command(source, "--every", "1m", module=MODULE), stdout=theirs, check=True)
    lines = os.read(ours, 9999).decode().splitlines()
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


def test_memory_follows_the_window(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.selection.REMEMBERED", 50)
    monkeypatch.setattr("tweet_reader.raw.packaging.BLOCK", 50_000)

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
    setup = "from tweet_reader.raw import packaging; packaging.BLOCK = 2000"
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
