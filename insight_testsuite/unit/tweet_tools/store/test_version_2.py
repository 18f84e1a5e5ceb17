"""A warehouse that the second release wrote opens whole. `version_2/make_warehouse.py` made it."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import save, snapshot, v1
from warehouses import DAY, FIXTURES, ROWS, counted, edge_rows

NEWER_ROWS = counted([(9 * DAY, "xy"), (10 * DAY, "yz")])


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(Path(__file__).parent / "version_2/warehouse", tmp_path / "w")


def test_queries_answer_and_change_nothing(store, call):
    before = snapshot(store)
    assert edge_rows(call, store) == ROWS + NEWER_ROWS
    info = json.loads(call("info", store))
    assert (info["version"], info["days"]) == (2, 6)
    assert [source["tweets"] for source in info["sources"]] == [None, None, None, 2]
    assert snapshot(store) == before


def test_rollup_of_nothing_keeps_every_row_and_the_whole_index(store, call):
    before = json.loads((store / "index.json").read_text())
    shutil.rmtree(store / "edge")  # So that it is built again from the files that the index lists.
    call("rollup", store, "/dev/null")
    assert edge_rows(call, store) == ROWS + NEWER_ROWS
    after = json.loads((store / "index.json").read_text())
    assert (after["version"], after["days"]) == (4, before["days"])
    for path, entry in before["sources"].items():
        now = after["sources"][path]
        assert all(now[key] == entry.get(key) for key in ("first", "last", "counts"))
        assert [file["name"] for file in now["files"]] == [file["name"] for file in entry["files"]]
        assert (now["reading"] or {}).get("stamp") == entry["stamp"]


def test_its_tweets_and_its_old_counts_never_double(store, tmp_path, call):
    again = save(tmp_path / "again", v1(9 * DAY, "x y", id=1))
    call("rollup", store, FIXTURES / "tweets", again)
    assert edge_rows(call, store) == ROWS + NEWER_ROWS
    call("forget", store, "/tmp/version-2-tweets")
    assert edge_rows(call, store) == ROWS + NEWER_ROWS[:1]
