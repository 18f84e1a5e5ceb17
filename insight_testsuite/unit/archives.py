"""What the tests of the archive share."""

import json
import os

import pandas
import pyarrow.parquet as pq
import pytest

import tweet_archive
from helpers import (
    iso_time,
    run,
    run_here,
    snapshot,
)
from tweet_reader.model.duplicates import key_of_bytes
from tweet_tools.archive import keys, merge, query, schema

TABLES = ("tweets", "context", "users", "network")
MODULE = "tweet_archive"
BIG, NAN, YEAR = 2**62 + 1, float("nan"), 366 * 86400


def archive(*args, **how):
    return run(*args, module=MODULE, **how)


def quickly(*args):
    """Run a command in this process, and return what it says."""
    return run_here(tweet_archive, *args)


def add(store, *sources, topic=None):
    return quickly("add", store, *sources, *(["--topic", topic] if topic else []))


def refusal(*args):
    """Run a command that must fail, and return its message."""
    with pytest.raises(AssertionError) as failure:  # As `quickly` reports a status of 1.
        quickly(*args)
    return str(failure.value)


def pretend_place(monkeypatch, here, there):
    """An archive knows each source by a hash of its path. Hash as if the files lay elsewhere."""
    here, there = os.fsencode(here), os.fsencode(there)
    monkeypatch.setattr(keys, "key_of_bytes", lambda data: key_of_bytes(data.replace(here, there)))


def tweets(store):
    with query.reading(store, memory=600) as opened:
        return [json.loads(line) for line in opened.tweets([], {})]


def table(store, name):
    files = sorted((store / name).rglob("*.parquet"))
    return sorted((row for path in files for row in pq.read_table(path).to_pylist()), key=str)


def tags_of(tweet):
    return [entry["tag"] for entry in tweet["entities"]["hashtags"]]


def row(number, author, second=0, text="", **more):
    core = {"id": str(number), "author_id": str(author), "created_at": iso_time(second)}
    return {**core, "text": text, **more}


def pointer(kind, number):
    return [{"type": kind, "id": str(number)}]


def pickled(folder, topic, rows, number=0, **includes):
    stem = f"2016-03-01_2016-03-31_{topic}_keywords_alpha_beta_{number}"
    if includes:
        frames = {key: pandas.DataFrame(value) for key, value in includes.items()}
        pandas.to_pickle(frames, path := folder / f"{stem}.ipickle4", protocol=4)
    else:
        pandas.DataFrame(rows).to_pickle(path := folder / f"{stem}.pickle4", protocol=4)
    return path


def check_layout(store):
    index = json.loads((store / "index.json").read_text())
    listed = [name for table in schema.COLUMNS for name in schema.files(index, table)]
    assert {name for name in snapshot(store) if name[:5] != "rows/"} == {"index.json", *listed}
    for shelf in index["shelves"]:
        order, previous = merge.ORDERS[shelf.split("/")[0]][:2], -(2**63)
        for bucket in schema.buckets(index, shelf):
            file = pq.ParquetFile(store / bucket.name(shelf))
            rows = file.read().to_pylist()
            keys = [[each[name] for name in order] for each in rows]
            assert keys == sorted(keys) and (keys[0][0], keys[-1][0], len(rows)) == bucket
            assert previous < bucket.first
            assert len(rows) <= schema.MAX_ROWS or bucket.first == bucket.last
            assert file.metadata.row_group(0).column(0).compression == "SNAPPY"
            if shelf.startswith("tweets"):
                assert {each["created_at"].year for each in rows} == {int(shelf[-4:])}
            previous = bucket.last


def contents(store):
    """Return every row of an archive, once a query has finished any committed change."""
    tweets(store)
    check_layout(store)
    return {name: table(store, name) for name in TABLES}
