"""Stores that the first release wrote open whole. `version_1/make_stores.py` made them."""

import gzip
import json
import runpy
import shutil

import pytest

from helpers import jsonl, run, save, snapshot, v1
from warehouses import (
    DAY,
    FIXTURES,
    ROWS,
    check_all_or_nothing,
    counted,
    edge_rows,
    restore,
    warehouse,
)

MAKE = runpy.run_path(str(FIXTURES / "make_stores.py"))
MODULES = {"archive": "tweet_archive", "warehouse": "edge_warehouse"}


def with_more(*tweets):
    return sorted(ROWS + counted(tweets), key=lambda row: [*map(int, row[:5]), *row[5:]])


def without_handles(printed):
    """Return printed tweets without the two fields that the first release did not print."""
    lines = []
    for tweet in map(json.loads, printed.splitlines()):
        del tweet["author"]
        tweet.pop("retweeted_status", None)
        lines.append(json.dumps(tweet, ensure_ascii=False, separators=(",", ":")) + "\n")
    return "".join(lines)


@pytest.mark.parametrize("name", MAKE["QUERIES"])
def test_queries_answer_as_before_and_change_nothing(name, tmp_path):
    restore(tmp_path)
    before, (store, verb, *args) = snapshot(tmp_path), MAKE["QUERIES"][name]
    answer = run(verb, tmp_path / store, *args, module=MODULES[store]).out
    if name == "tweets.jsonl":
        answer = without_handles(answer)
    assert answer == (FIXTURES / "answers" / name).read_text() and snapshot(tmp_path) == before


def test_archive_takes_its_own_tweets_and_new_ones(tmp_path):
    _, tweets = restore(tmp_path)
    save(tweets / "new", v1(9 * DAY, id=999, user={"id": 2}))
    assert "new tweets: 1," in run("add", tmp_path / "archive", tweets, module="tweet_archive").err
    out = run("tweets", tmp_path / "archive", module="tweet_archive").out
    assert (
        without_handles(out).splitlines()[:-1]
        == (FIXTURES / "answers/tweets.jsonl").read_text().splitlines()
    )


@pytest.mark.parametrize("at_once", [True, False], ids=["at once", "after migration"])
@pytest.mark.parametrize(
    "change", ["same", "gone", "grown", "moved", "packed", "joined", "split", "rotated", "archived"]
)
def test_same_tweets_never_double_and_none_is_lost(change, at_once, tmp_path, call):
    store, tweets = restore(tmp_path)
    texts = {path.name: path.read_bytes() for path in sorted(tweets.iterdir())}
    new, added = jsonl(v1(9 * DAY, "x y", id=999)), []
    if change != "same":
        shutil.rmtree(tweets)
        tweets.mkdir()
    if not at_once:
        call("rollup", store, save(tmp_path / "empty"))
        assert edge_rows(call, store) == ROWS
    if change in ("grown", "rotated"):
        texts["late"], added = texts["late"] * (change == "grown") + new, [(9 * DAY, "xy")]
    files = {
        "grown": texts,
        "rotated": texts,
        "moved": {name + ".1": text for name, text in texts.items()},
        "packed": {name + ".gz": gzip.compress(text) for name, text in texts.items()},
        "joined": {"all": b"".join(texts.values())},
        "split": {f"half{n}": b"".join(texts["late"].splitlines(True)[n::][:10]) for n in (0, 10)},
    }
    for name, text in files.get(change, {}).items():
        (tweets / name).write_bytes(text)
    call("rollup", store, tmp_path / "archive" if change == "archived" else tweets)
    assert edge_rows(call, store) == with_more(*added)
    assert json.loads((store / "index.json").read_text())["version"] == 4
    call("rollup", store, FIXTURES / "tweets")
    assert edge_rows(call, store) == with_more(*added)
    series = call("degree", store, "-", "--window", "1d", "--every", "6h")
    assert series.startswith((FIXTURES / "answers/degree.csv").read_text())


def test_other_tweets_of_the_same_time_are_added(tmp_path, call):
    store, tweets = restore(tmp_path)
    shutil.rmtree(tweets)
    others = [(second, "xyz") for second in range(0, 200_000, 9000)]
    call("rollup", store, save(tmp_path / "in", *(v1(s, list(tags)) for s, tags in others)))
    assert edge_rows(call, store) == with_more(*others)


def test_forget_takes_old_counts_out(tmp_path, call):
    store, tweets = restore(tmp_path)
    call("forget", store, tweets / "middle")
    call("rollup", tmp_path / "new", tweets / "early", tweets / "late")
    assert edge_rows(call, store) == edge_rows(call, tmp_path / "new") != ROWS


def test_lost_files_are_rebuilt_or_named(tmp_path, call):
    store, tweets = restore(tmp_path)
    shutil.rmtree(tweets)
    shutil.rmtree(store / "edge/year=2016/month=3/day=25")
    assert "day=25" in warehouse("sql", store, "select 1", status=1).err
    call("rollup", shutil.copytree(store, tmp_path / "copy"), "/dev/null")
    assert edge_rows(call, tmp_path / "copy") == ROWS
    store, _ = restore(tmp_path / "again")
    next(store.glob("sources/*")).unlink()
    assert "is missing" in warehouse("rollup", store, "/dev/null", status=1).err


def test_queries_stay_whole_without_the_files_of_sources(tmp_path, call):
    store, _ = restore(tmp_path)
    shutil.rmtree(store / "sources")
    assert edge_rows(call, store) == ROWS


def test_migration_is_all_or_nothing(tmp_path, call):
    store, tweets = restore(tmp_path)
    (tweets / "early").unlink()
    save(tweets / "new", v1(9 * DAY, "x y"))
    assert check_all_or_nothing(call, store, "rollup", tweets) == with_more((9 * DAY, "xy"))
