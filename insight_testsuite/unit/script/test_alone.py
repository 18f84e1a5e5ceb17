"""The script copied out of its project, with only networkx: it is right, or it refuses."""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import zipfile

import pytest

from average_degree import HashtagWindow, Reader, Stream, average_degrees, values_on_line
from helpers import (
    PROJECT,
    SRC,
    entities,
    finished,
    iso_time,
    jsonl,
    post,
    random_stream,
    run,
    save,
    v1,
    v2,
    wait_for,
    without_entities,
)
from mutants import mutant
from saved import AS_JSON_LINES, CLEAN, LINES, TWEETS, as_tar, as_zip
from tweet_tools.analysis.degree_series import degrees_after

NOTICES = [
    {"limit": {"track": 5}},
    {"delete": {"status": {"id": 1}}},
    {"event": "favorite", "created_at": iso_time(0), "target": {}, "target_object": v1(0, "p q")},
]


@pytest.fixture
def words(networkx_python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "copy").mkdir()
    return [networkx_python, shutil.copy(SRC / "average_degree.py", tmp_path / "copy")]


@pytest.fixture
def alone(words):
    return lambda *args, **how: finished([*words, *args], **how)


@pytest.mark.parametrize(
    "case", sorted(PROJECT.glob("insight_testsuite/tests/*")), ids=lambda case: case.name
)
def test_each_case_of_the_challenge(case, alone, tmp_path):
    alone(case / "tweet_input/tweets.txt", "new/out")
    assert (tmp_path / "new/out").read_bytes() == (case / "tweet_output/output.txt").read_bytes()


SAVED = {
    **AS_JSON_LINES,
    "stray bytes": CLEAN.replace(b"Hello", b"\xff\0\\ud83d"),
    "notices": jsonl(*NOTICES) + CLEAN,
    "from MongoDB": jsonl(*(tweet | {"_id": {"$oid": "5f"}} for tweet in TWEETS)),
    "first line cut": CLEAN[30:60] + b"\n" + CLEAN,
    "first line of zeros": bytes(99) + b"\n" + CLEAN,
    "last line cut": CLEAN + CLEAN[:30],
}


@pytest.mark.parametrize("name", SAVED)
def test_stream_as_people_save_it(name, alone, tmp_path):
    (tmp_path / "in").write_bytes(SAVED[name])
    summary = alone("in", "out").err
    assert (tmp_path / "out").read_text() == LINES
    assert summary == run("in", "-").err


def test_window(alone, tmp_path):
    save(tmp_path / "in", v1(0, "a b"), v1(60, "b c"))
    for window, last in [("1m", "1.33"), ("59", "1.00"), ("0", "1.00")]:
        alone("in", "out", "--window", window)
        assert (tmp_path / "out").read_text() == f"1.00\n{last}\n"


def timeline(*seconds):
    return jsonl(*(v1(second, "a b", id_str="1", user={}) for second in seconds))


OTHER_INPUT = {
    "search": jsonl(v1(100, "a b", metadata={}), v1(0, "b c", metadata={})),
    "extended search": jsonl(v1(100, "a b", full_text="x")),
    "timeline": timeline(*range(2000, 0, -100)),
    "short timeline": timeline(300, 200, 200, 100),
    "timeline, then a stream": timeline(*range(1000, 0, -100), *range(2000, 2099)),
    "v2 page": jsonl({"data": [v2(0, "a b")]}),
    "v2 event after a tweet": jsonl(v1(0), {"data": v2(0, "a b")}),
    "bare v2": jsonl(v2(0, "a b")),
    "bluesky": jsonl(post(0, "a b")),
    "array": json.dumps(TWEETS).encode(),
    "array with a tweet a line": b"[\n" + CLEAN.rstrip().replace(b"\n", b",\n") + b"\n]",
    "indented": json.dumps(TWEETS[0], indent=1).encode(),
    "gzip": gzip.compress(CLEAN),
    "gzip that stores its text": gzip.compress(CLEAN, compresslevel=0),
    "tar": as_tar(),
    "zip": as_zip(zipfile.ZIP_STORED),
    "csv": b"id,created_at,text\n1,2016-03-24,#a #b\n",
    "tweets.js": b"window.YTD.tweets.part0 = " + json.dumps(TWEETS, indent=2).encode(),
    "snscrape": jsonl({"_type": "Tweet", "date": iso_time(0), "content": "#a #b"}),
    "mastodon": jsonl({"created_at": iso_time(0), "content": "x", "tags": [{"name": "a"}]}),
    "python-twitter": jsonl({"created_at": iso_time(0), **entities("a b")}),
    "hashtags only in the text": jsonl(*without_entities(10)),
    "null entities": jsonl(v1(0, text="#a #b", entities=None)),
    "wrapper with a notice's key": jsonl({"limit": 100, "results": TWEETS}),
    "author at the top level": jsonl(v1(9, "a b", user_name="ann"), v1(0, "b c", user_name="bob")),
    "unknown key": jsonl(v1(0), v1(1, "a", labels=["b"])),
    "profile": jsonl({"created_at": iso_time(0), "screen_name": "ann", "entities": {}}),
}


@pytest.mark.parametrize("name", OTHER_INPUT)
def test_other_input_is_refused_with_the_cure(name, alone, tmp_path):
    (tmp_path / "in").write_bytes(OTHER_INPUT[name])
    (tmp_path / "old").write_text(LINES)
    for out, left in [("old", LINES), ("new", "")]:
        assert "pip install" in alone("in", out, status=1).err.splitlines()[-1]
        assert (tmp_path / out).read_text() == left
    assert sorted(os.listdir(tmp_path)) == ["copy", "in", "new", "old"]


def test_old_stream_without_timestamp_ms_is_no_timeline(alone, tmp_path):
    (tmp_path / "in").write_bytes(timeline(1, 0, 1, 2, 1, 3, 3, 2, 4))
    assert "tweets: 9" in alone("in", "out").err


@pytest.mark.parametrize(
    "args, status",
    [
        (["in", "out", "--every", "1m"], 2),
        (["in", "out", "--ignore-case"], 2),
        (["copy", "out"], 1),
        (["-", "out"], 1),
        (["in", "-"], 1),
        (["in", "/dev/stdout"], 1),
    ],
)
def test_other_calls_are_refused_with_the_cure(args, status, alone, tmp_path):
    save(tmp_path / "in", *TWEETS)
    assert "pip install" in alone(*args, status=status).err
    assert sorted(os.listdir(tmp_path)) == ["copy", "in"]


def test_reader_is_not_lent_without_the_project(words, tmp_path):
    code = "from average_degree import HashtagWindow, parse_time\nfrom average_degree import Reader"
    python, _ = words
    done = subprocess.run([python, "-c", code], cwd="copy", capture_output=True, text=True)
    assert "line 2" in done.stderr and "install its project" in done.stderr


@pytest.mark.parametrize("content", [b"", jsonl(*NOTICES)])
def test_no_tweets_and_no_damage_is_an_empty_output(content, alone, tmp_path):
    (tmp_path / "in").write_bytes(content)
    alone("in", "out")
    assert (tmp_path / "out").read_bytes() == b""


@pytest.mark.parametrize(
    "content", [CLEAN, b"\n" * 9999 + CLEAN, gzip.compress(CLEAN), b"1\tRain\n", b"a #tweet\n"]
)
def test_tweets_are_never_overwritten(content, alone, tmp_path):
    save(tmp_path / "in", *TWEETS)
    (tmp_path / "out").write_bytes(content)
    for source in ("in", "out"):
        assert "looks like tweets" in alone(source, "out", status=1).err
    assert (tmp_path / "out").read_bytes() == content


def test_replaced_output_keeps_its_link_and_mode(alone, tmp_path):
    save(tmp_path / "in", *TWEETS)
    (real := tmp_path / "real").write_text("old\n9.99\n")
    real.chmod(0o600)
    (tmp_path / "link").symlink_to(real)
    alone("in", "link")
    assert real.read_text() == LINES and real.stat().st_mode & 0o777 == 0o600


def test_missing_input_makes_no_output(alone, tmp_path):
    assert "nowhere" in alone("nowhere", "out", status=1).err
    assert os.listdir(tmp_path) == ["copy"]


def test_full_disk_leaves_the_old_output(words, tmp_path):
    save(tmp_path / "in", *TWEETS * 999)
    (tmp_path / "out").write_text("old\n")
    finished(["bash", "-c", 'ulimit -f 4; exec "$@"', "bash", *words, "in", "out"], status=1)
    assert (tmp_path / "out").read_text() == "old\n"
    assert sorted(os.listdir(tmp_path)) == ["copy", "in", "out"]


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_kill_leaves_no_half_output(number, status, words, tmp_path):
    (tmp_path / "in").write_bytes(CLEAN * 100_000)
    with subprocess.Popen([*words, "in", "out"]) as process:
        wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".out*")))
        process.send_signal(number)
    assert process.returncode == status and not (tmp_path / "out").exists()


def keeps_its_keys(line, tweet):
    """Noise in a key makes a record that the stream does not send, which the script refuses."""
    records = values_on_line(line.decode(errors="replace"))
    return all(record.keys() <= tweet.keys() for record in records if type(record) is dict)


def random_lines(rng):
    """Yield a stream's lines: tweets of each shape, with notices and damage among them."""
    for second, tags in random_stream(rng, 400):
        shapes = [
            v1(second, tags),
            v1(second, "x", extended_tweet={"entities": entities(tags)}),
            v1(second, "x", retweeted_status=v1(-999, tags)),
            v1(second, tags, quoted_status=v1(-999, "x y"), id_str="1", timestamp_ms="1"),
        ]
        tweet = rng.choice(shapes)
        harmed = mutant(tweet, rng)
        if not keeps_its_keys(harmed, tweet):
            continue
        (line,) = rng.choices([tweet, harmed, rng.choice(NOTICES), b""], [12, 6, 1, 1])
        yield line


@pytest.mark.parametrize("seed", range(30))
def test_fast_reader_gives_the_plain_loops_bytes(seed, tmp_path, decoder, small_chunks):
    rng = random.Random(seed)
    content = jsonl(v1(0), *random_lines(rng)).replace(b"\n", rng.choice([b"\n", b"\r\n"]))
    (source := tmp_path / "in").write_bytes(content)
    seconds = rng.choice([0, 59, 60, 600])
    stream = Stream(source)
    expected = "".join(average_degrees(stream, HashtagWindow(seconds)))
    assert stream.tweets > 200 and stream.damaged > 20
    for jobs in (1, 3):
        window = HashtagWindow(seconds)
        with Reader(source, jobs=jobs) as reader:
            assert "".join(degrees_after(rows, window) for rows in reader) == expected
        assert reader.tally.damaged == stream.damaged


def test_version(alone):
    assert alone("--version").out == run("--version").out
