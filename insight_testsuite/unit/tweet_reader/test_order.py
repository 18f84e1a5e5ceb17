"""The order of a file, of a pipe and of a folder."""

import bz2
import gzip
import lzma
import random
import tracemalloc

import pytest

import oracle
from average_degree import Reader
from helpers import (
    PROJECT,
    T0,
    iso_time,
    jsonl,
    random_stream,
    read,
    run,
    save,
    seen,
    series_of,
    v1,
    v2,
    without_extras,
)
from tweet_reader.model.summary import LateTweets

NEWEST_FIRST = [(200, "c d e"), (100, "x y"), (100, "y z")]
IN_TIME, AS_FILED = "1.00\n1.33\n2.00\n", "2.00\n" * 3
COLLECTIONS = {
    "page": [{"data": [v2(*tweet, author_id=None) for tweet in NEWEST_FIRST]}],
    "bare v2": [v2(*tweet) for tweet in NEWEST_FIRST],
    "metadata": [{"limit": {}}, *(v1(*tweet, metadata={}) for tweet in NEWEST_FIRST)],
    "full_text": [v1(*tweet, full_text="") for tweet in NEWEST_FIRST],
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_collection_is_taken_in_time_order(name, tmp_path):
    source = save(tmp_path / "in", *COLLECTIONS[name])
    done = without_extras(source, "-")
    assert done.out == IN_TIME and "in time order" in done.err
    assert run(source, "-", "--order", "file").out == AS_FILED
    with open(source) as redirected:
        assert without_extras("-", "-", stdin=redirected).out == IN_TIME
    piped = without_extras("-", "-", input=source.read_bytes())
    assert piped.out == (AS_FILED if name == "bare v2" else IN_TIME)
    assert run("-", "-", "--order", "time", input=source.read_bytes()).out == IN_TIME


def test_redirected_file_is_read_from_where_it_stands(tmp_path):
    with open(save(tmp_path / "in", v2(0, "p q"), *COLLECTIONS["bare v2"]), "rb", 0) as file:
        file.readline()
        assert run("-", "-", stdin=file).out == IN_TIME


def test_v2_stream_is_taken_in_file_order(tmp_path):
    source = save(tmp_path / "in", *({"data": v2(*tweet)} for tweet in NEWEST_FIRST))
    assert run(source, "-").out == AS_FILED


@pytest.mark.parametrize(
    "count, more, is_timeline",
    [
        (10, {"id_str": "1", "user": {"name": "x"}}, True),
        (9, {"id_str": "1", "user": {}}, False),
        (20, {"id_str": "1", "user": {}, "timestamp_ms": "1"}, False),
        (20, {"user": {}}, False),
        (20, {"id_str": "1"}, False),
    ],
)
def test_timeline_is_sorted_but_a_hand_made_fall_is_replayed(
    count, more, is_timeline, tmp_path, decoder
):
    times = [-100 * n for n in range(count)]
    found = [second for second, _ in seen(save(tmp_path / "in", *(v1(t, **more) for t in times)))]
    assert found == (sorted(times) if is_timeline else times)


@pytest.mark.parametrize(
    "times, is_timeline",
    [
        ([-950, *range(0, -2000, -100)], True),
        ([0, 0, 0, *range(0, -2000, -100)], True),
        ([second + 100 * (n % 2) for n, second in enumerate(range(0, 400, 10))], False),
    ],
    ids=["a pinned tweet", "a thread", "a stream that is out of order"],
)
def test_timeline_need_not_fall_at_every_tweet(times, is_timeline, tmp_path):
    source = save(tmp_path / "in", *(v1(time, id_str="1", user={}) for time in times))
    assert [second for second, _ in seen(source)] == (sorted(times) if is_timeline else times)


@pytest.mark.parametrize("late", [19, 20])
def test_advice_on_late_tweets_starts_at_twenty(late):
    err = run("-", "-", input=jsonl(v1(500), *(v1(n) for n in range(late)), *[v1(500)] * 999)).err
    advice = f"from {iso_time(0)[:19]}Z, and came after one from {iso_time(500)[:19]}Z"
    assert f"late: {late}" in err and (advice in err) == ("--order time" in err) == (late == 20)


def test_own_example_gets_no_advice_and_says_where_the_output_is(tmp_path):
    err = run(PROJECT / "tweet_input/tweets.txt", tmp_path / "out").err
    assert "--order" not in err and f"output: {tmp_path / 'out'}" in err


def test_numbered_parts_give_what_their_concatenation_would(tmp_path):
    tweets = [v1(part * 300 + n - 70 * (n == 99), "a b") for part in range(12) for n in range(200)]
    for part in range(12):
        save(tmp_path / f"in/part-{part + 1}", *tweets[part * 200 :][:200])
    done, whole = without_extras(tmp_path / "in", "-"), run(save(tmp_path / "whole", *tweets), "-")
    assert done.out == whole.out and "late: 12," in done.err
    assert seen(tmp_path / "in", order="file")[200][0] == 9 * 300


def test_files_in_a_row_are_not_held_in_memory(tmp_path):
    for part in range(30):
        save(tmp_path / str(part), *(v1(part * 999 + n, [f"{n}" * 300]) for n in range(300)))
    tracemalloc.start()
    with Reader(str(tmp_path), jobs=1) as reader:
        assert sum(map(len, reader)) == 9000
    assert tracemalloc.get_traced_memory()[1] < 5e6  # All the rows would take 9 MB.
    tracemalloc.stop()


def test_no_tweet_is_late_because_of_another_file(tmp_path):
    save(tmp_path / "b", v1(0), v1(300), v1(100), v1(400))
    save(tmp_path / "a", v1(50), v1(299), v1(300), v1(350))
    assert [second for second, _ in seen(tmp_path)] == [0, 50, 299, 300, 100, 300, 350, 400]


@pytest.mark.parametrize("last", [jsonl(*COLLECTIONS["page"]), b"time,text\n1458841900,#a\n"])
def test_one_collection_puts_the_whole_folder_in_time_order(last, tmp_path):
    save(tmp_path / "1", v1(150), v1(0), v1(999))
    (tmp_path / "2").write_bytes(last)
    found = [second for second, _ in seen(tmp_path)]
    assert found == sorted(found) and 100 in found


@pytest.mark.parametrize("order", ["file", "time", None])
def test_workers_keep_the_order_of_files(order, tmp_path, small_chunks):
    for part in range(7):
        save(tmp_path / str(part), *(v1(0, f"{part}-{n}") for n in range(part * 9 + 1)))
    tags = [f"{part}-{n}" for part in range(7) for n in range(part * 9 + 1)]
    assert [tag for _, tag in seen(tmp_path, jobs=3, order=order)] == tags


@pytest.mark.parametrize("seed", range(30))
def test_any_cutting_into_files_gives_the_same_series(seed, tmp_path, small_chunks):
    rng = random.Random(seed)
    tweets = sorted(random_stream(rng, 200, (0, 0, 1, 5, 30, 61)), key=lambda tweet: tweet[0])
    files, at = [[] for _ in range(rng.randint(2, 12))], 0
    for tweet in tweets:
        if rng.random() < (0.03 if seed % 3 else 0.7):
            at = rng.randrange(len(files)) if seed % 2 else min(at + 1, len(files) - 1)
        files[at].append(v1(*tweet))
    for some in files:
        pack = rng.choice([bytes, bytes, gzip.compress, bz2.compress, lzma.compress])
        (tmp_path / rng.randbytes(4).hex()).write_bytes(pack(jsonl(*some)))
    expected = oracle.series([(T0 + second, tags) for second, tags in tweets], 60, 20)
    for jobs in (1, 2, 3):
        late = LateTweets()
        assert series_of(read(tmp_path, jobs=jobs)[0], 20, 60, late=late) == expected
        assert late.count == 0
