"""A rollup mends what the releases got wrong. `flawed/make_flawed.py` made these stores."""

import gzip
import shutil

import pytest

from archives import contents, quickly, tags_of, tweets
from helpers import save, v1
from warehouses import DAY, FLAWED, edge_rows, pairs, settle

FRESH = ["ab1", "bc1", "bd1", "cd1", "ad1", "ce1"]


@pytest.fixture
def here(tmp_path):
    return shutil.copytree(FLAWED, tmp_path / "here")


@pytest.mark.parametrize("change", ["named", "not named", "grown", "packed"])
def test_version_1_with_repeats_migrates_to_what_a_fresh_rollup_gives(change, here, call):
    store, source = settle(here / "version_1"), here / "log"
    assert "bc2" in pairs(call, store)
    if change == "grown":
        shutil.copy(here / "longer", source)
    if change == "packed":
        (here / "log.gz").write_bytes(gzip.compress(source.read_bytes()))
        source.unlink()
        source = here / "log.gz"
    call("rollup", store, "/dev/null" if change == "not named" else source)
    call("rollup", here / "fresh", source)
    assert edge_rows(call, store) == edge_rows(call, here / "fresh")
    assert call("info", store) == call("info", here / "fresh")
    assert len(list(store.glob("sources/*"))) == 1


@pytest.mark.parametrize("source", ["log", "/dev/null", "gone"])
def test_repeats_that_the_second_release_kept_go(source, here, call):
    store = settle(here / "migrated")
    assert "bc2" in pairs(call, store)
    if source == "gone":
        (here / "log").unlink()
    call("rollup", store, here / "log" if source == "log" else "/dev/null")
    assert pairs(call, store) == FRESH and len(list(store.glob("sources/*"))) == 1


def test_so_do_those_of_a_source_that_had_grown(here, call):
    shutil.copy(here / "longer", here / "log")
    store = settle(here / "grown")
    assert "bc3" in pairs(call, store)
    call("rollup", store, "/dev/null")
    assert pairs(call, store) == [*FRESH, "ef1"]


def test_and_of_one_that_had_moved(here, call):
    (here / "log").rename(here / "log.1")
    store = settle(here / "moved")
    assert "bc2" in pairs(call, store)
    call("rollup", store, here / "log.1")
    assert pairs(call, store) == FRESH


def test_cut_hashtags_of_an_unchanged_archive_go(here, call):
    store = settle(here / "of_archive")
    assert pairs(call, store) == ["aflo1", "aflood1", "xy1"]
    call("rollup", store, here / "archive")
    assert pairs(call, store) == ["aflood1", "xy1"]


def test_and_so_do_those_that_version_1_counted(here, call):
    store = settle(here / "of_cut")
    assert pairs(call, store) == ["aflo1"]
    call("rollup", store, here / "archive")
    assert pairs(call, store) == ["aflood1", "xy1"]


def test_context_that_was_counted_as_a_source_goes(here, call):
    store = settle(here / "of_parts")
    assert pairs(call, store) == ["aflood1", "aflood1", "xy1"]
    call("rollup", store, *here.glob("archive/[!.]*"))
    assert pairs(call, store) == ["aflood1", "xy1"]


def test_text_that_a_release_cleaned_outlives_a_rotation_and_goes_with_its_source(here, call):
    store = settle(here / "version_1")
    save(here / "log", v1(DAY, text="ü"))
    call("rollup", store, here / "log", "--cleaned", here / "text")
    assert (here / "text/total.txt").read_text().startswith("7 tweets")
    call("forget", store, here / "log")
    assert [path.name for path in here.glob("text/*")] == ["total.txt"]


def test_archive_of_the_second_release_opens_whole_and_forgets(here):
    store = here / "archive"
    assert {name: len(rows) for name, rows in contents(store).items()} == {
        "tweets": 2,
        "context": 1,
        "users": 1,
        "network": 1,
    }
    assert list(map(tags_of, tweets(store))) == [["a", "flood"], ["x", "y"]]
    quickly("forget", store, "--user", "@gauge")
    assert [name for name, rows in contents(store).items() if rows] == ["tweets"]
