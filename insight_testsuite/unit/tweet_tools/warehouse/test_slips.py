"""A user's slip, or a change to an archive, never leaves a wrong number in the warehouse."""

import json
import shutil

import pytest

import edge_warehouse
from archives import add, archive, contents, pointer, quickly, row
from helpers import WITHOUT_PRIVILEGES, run, run_here, save, snapshot, v1, v2
from warehouses import DAY, ROWS, edge_rows, pairs, restore, warehouse

RETWEET = v2(1, "a flo", referenced_tweets=pointer("retweeted", 1000))


def test_archives_new_copy_replaces_the_old_and_what_it_has_forgotten_goes(tmp_path, call):
    store, source = tmp_path / "w", tmp_path / "archive"
    add(source, save(tmp_path / "1", RETWEET, row(5, 7, DAY, "#p #q"), v2(2, "x y")))
    call("rollup", store, source)
    assert pairs(call, store) == ["aflo1", "xy1", "pq1"]
    add(source, save(tmp_path / "2", v2(0, "a flood"), v2(DAY, "p", id="5")))
    quickly("forget", source, "--id", 1002)
    call("rollup", store, source)
    assert pairs(call, store) == ["aflood2"]


def test_tweets_of_an_archive_that_was_started_anew_stay(tmp_path, call):
    for tweet in (v2(0, "a b"), v2(1, "c d")):
        shutil.rmtree(tmp_path / "archive", ignore_errors=True)
        add(tmp_path / "archive", save(tmp_path / "in", tweet))
        call("rollup", tmp_path / "w", tmp_path / "archive")
    assert pairs(call, tmp_path / "w") == ["ab1", "cd1"]


def test_correction_may_leave_an_archive_without_any_pair(tmp_path, call):
    store, source = tmp_path / "w", tmp_path / "archive"
    for tweet, expected in [(row(5, 7, 0, "#p #q"), ["pq1"]), (v2(0, "p", id="5"), [])]:
        add(source, save(tmp_path / "in", tweet))
        call("rollup", store, source)
        assert pairs(call, store) == expected
    assert list(snapshot(store)) == ["index.json"]


@pytest.fixture
def with_context(tmp_path):
    includes = {"tweets": [v2(0, "a flood")], "users": [{"id": "7", "username": "u"}]}
    add(tmp_path / "archive", save(tmp_path / "in", {"data": [RETWEET], "includes": includes}))
    return tmp_path / "archive"


def test_all_that_is_in_an_archive_means_the_archive(with_context, tmp_path, call):
    everything = sorted(with_context.glob("[!.]*"))
    call("rollup", tmp_path / "w", *everything)
    assert pairs(call, tmp_path / "w") == ["aflood1"]
    add(tmp_path / "copy", *everything)
    assert contents(tmp_path / "copy") == contents(with_context)
    assert "tweets: 1," in run(*everything, module="hashtag_trends").err


def test_mere_parts_of_an_archive_are_refused_with_the_cure(with_context, tmp_path):
    parts = with_context / "context", with_context / "tweets"
    for done in (
        warehouse("rollup", tmp_path / "w", *parts, status=1),
        archive("add", tmp_path / "copy", *with_context.glob("tweets/*/*"), status=1),
        run(*parts, module="hashtag_trends", status=1),
    ):
        assert done.err.endswith(f"give the archive: {with_context}\n")
    assert run(parts[1] / "2016", "-").out == "1.00\n"


@pytest.mark.parametrize("version", [1, 3])
def test_queries_read_only_what_the_index_lists(version, tmp_path, call):
    store, tweets = restore(tmp_path)
    if version == 3:
        call("rollup", store, tweets)
    day = store / "edge/year=2016/month=3/day=24"
    shutil.copy(day / "pairs.parquet", day / "pairs (conflicted copy).parquet")
    shutil.copytree(day, day.with_name("day=30"))
    assert edge_rows(call, store) == ROWS
    call("rollup", store, "/dev/null")
    assert edge_rows(call, store) == ROWS


def test_day_from_a_backup_is_named_and_rebuilt(tmp_path, call):
    call("rollup", store := tmp_path / "w", save(tmp_path / "1", v1(0, "a b")))
    shutil.copytree(store / "edge", tmp_path / "backup")
    call("rollup", store, save(tmp_path / "2", v1(1, "a b")))
    shutil.copytree(tmp_path / "backup", store / "edge", dirs_exist_ok=True)
    assert "day=24" in warehouse("sql", store, "select 1", status=1).err
    call("rollup", store, "/dev/null")
    assert pairs(call, store) == ["ab2"]


def test_read_only_day_is_refused_before_the_commit(tmp_path):
    warehouse("rollup", store := tmp_path / "w", save(tmp_path / "1", v1(0, "a b")))
    before, more = snapshot(store), save(tmp_path / "2", v1(1, "a b"))
    (store / "edge/year=2016/month=3/day=24").chmod(0o555)
    assert "day=24" in warehouse("rollup", store, more, setup=WITHOUT_PRIVILEGES, status=1).err
    assert (
        warehouse("sql", store, "select count from edge", setup=WITHOUT_PRIVILEGES).out[-2] == "1"
    )
    assert snapshot(store) == before


@pytest.fixture
def store(tmp_path, call):
    twice = [v1(0, "a b", id=1), v1(0, "a b c", id=1), v1(9, "a b"), v1(9, "a b"), v1(DAY)]
    call("rollup", tmp_path / "w", save(tmp_path / "in/log", *twice))
    save(tmp_path / "in/log", v1(0, "a b", id=1), v1(60, "x y", id=2))
    save(tmp_path / "in/caf\udce9")
    call("rollup", tmp_path / "w", tmp_path / "in")
    return tmp_path / "w"


def test_info_lists_the_sources(store, tmp_path, call):
    span = {"first": "2016-03-24T17:50:00Z", "last": "2016-03-25T17:50:00Z"}
    empty = {"path": f"{tmp_path}/in/caf\udce9", "first": None, "last": None, "tweets": 0}
    log = {"path": f"{tmp_path}/in/log", **span, "tweets": 4}
    assert json.loads(call("info", store)) == {
        "version": 4,
        "ignore_case": False,
        **span,
        "days": 1,
        "sources": [
            empty | {"tweets_read": 0, "has_old_counts": False},
            log | {"tweets_read": 2, "has_old_counts": False},
        ],
    }


def test_forget_says_what_it_removes_and_a_dry_run_only_says_so(store, tmp_path):
    log, before = tmp_path / "in/log", snapshot(store)
    what = f"{log} (2016-03-24T17:50:00Z to 2016-03-25T17:50:00Z; tweets with a pair: 4)\n"
    assert f"would remove {what}" in run_here(edge_warehouse, "forget", store, log, "--dry-run")
    assert snapshot(store) == before
    assert f"removed {what}" in run_here(edge_warehouse, "forget", store, log)


@pytest.mark.parametrize("slip, status", [("", 2), ("/", 1), ("file://", 1)])
def test_unset_variable_forgets_nothing(slip, status, store, tmp_path):
    before = snapshot(store)
    assert "unset" in warehouse("forget", store, slip, cwd=tmp_path, status=status).err
    assert snapshot(store) == before
