"""Beside tweets, a file is passed over only if it is plainly something else."""

import gzip
import json
import random
import sqlite3

import pandas
import pyarrow.parquet
import pytest

from average_degree import Failure
from helpers import iso_time, jsonl, read, run, save, seen, v1
from saved import CLEAN, LINES, TWEETS
from tweet_reader.system import optional_library

zstd = optional_library("compression.zstd", "backports.zstd")
NOISE = random.Random(1).randbytes(3000)
EXAMPLES = b"# Tweets\n\n" + CLEAN + b"\ndate,text\n2016-03-24,#a #b\n"
OTHERS = {
    "README": EXAMPLES,
    "about.md": EXAMPLES,
    "notes.txt": b"Collected with #rain OR #flood, at 12:00.\n",
    "codebook.txt": b"Its columns:\nid, date, text\nThe first is a number.\nSo is the rest.\n",
    "collector.log": b"12:00:00 searching #rain\n" * 20,
    "ids.txt": b"1377591234560000001\n" * 2000,
    "hashtags.txt": b"#rain\n" * 20,
    "query.json": json.dumps({"query": "#rain #flood", "since": iso_time(0)}).encode(),
    "users.csv": b"username,created_at,followers\nann,2009-01-01,5\n",
    "profiles.csv": b'created_at,description,followers\n2009-01-01 12:00,"I like\n #rain",5\n' * 20,
    "counts.csv": b"topic,tweets\nrain,5\n",
    "daily.csv": b"date,tweets\n2016-03-24,5\n2016-03-25,7\n",
    "diary.csv": b"date,entry\n2016-03-24,It rained all day\n2016-03-25,The river rose again\n",
    "run.txt": b"2016-03-24 17:50:00,123 INFO fetching all tweets of @ann\n" * 3,
    "settings.csv": b"setting,value\nquery,#rain OR #flood\ndays,7\n",
    "shares.csv": b"word,share\n#rain,0.333333333333\n#flood,0.666666666667\n",
    "users.parquet": pandas.DataFrame(
        {"name": ["ann"], "since": [pandas.Timestamp(1)]}
    ).to_parquet(),
    "picture": b"\x89PNG\r\n\x1a\n" + NOISE,
    "photo.gz": gzip.compress(b"\xff\xd8\xff" + NOISE),
    "paper": b"%PDF-1.4\n" + NOISE,
    "Thumbs.db": b"\xd0\xcf\x11\xe0" + NOISE,
    "later-table.csv": b'"time";"nodes";"edges";"average_degree";"text"\n2016-03-24;1;1;1;#a\n',
    "edges.csv": b"source,target,weight,type\ndate,text,1,Undirected\na,b,1,Undirected\n",
}
UNREADABLE = {
    "corrupt.zst": (zstd.compress(CLEAN)[:9] + NOISE, "compressed data"),
    "cut.gz": (gzip.compress(CLEAN)[:12], "compressed data"),
    "headless.zst": (zstd.compress(CLEAN * 99 + NOISE)[4:], "binary"),
    "cut": (CLEAN[:50], "not JSON"),
    "zeros": (bytes(999), "binary"),
    "noise": (NOISE, "binary"),
    "binary table": (b"a,b\x01\x02\x03\n1,2\n", "binary"),
    "tweets.rds": (gzip.compress(b"X\n\0\0\0\3" + NOISE + b"\n" + CLEAN), r"R's \.rds.*CSV"),
    "tweets.lz4": (b"\x04\x22\x4d\x18" + NOISE[:9] + b"\n" + CLEAN, "unpack it"),
    "no mark": (CLEAN.decode().encode("utf-16-le"), "UTF-16"),
    "prefixed.log": (b"INFO " + CLEAN[:-1].replace(b"\n", b"\nINFO "), "not JSON"),
    "twint.txt": (b"7 2016-03-24 17:50:00 <ann> #a #b\n" * 2, "not JSON"),
    "texts.txt": (b"Wet again #rain\n" * 10, "not JSON"),
    "odd.json": (jsonl(*[{"when": "at 17:50", "what": "#a #b"}] * 2), "--column"),
    "odd.csv": (b"when,what,followers\n" + b"24 March 17:50,#a,5\n" * 2, "--column"),
    "odd.parquet": (pandas.DataFrame({"when": 0, "what": ["Oh #a"] * 2}).to_parquet(), "--column"),
    "timeless.parquet": (pandas.DataFrame({"hashtags": ["a"]}).to_parquet(), "--column"),
}


def beside_tweets(folder, name, content):
    save(folder / "tweets", *TWEETS)
    (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("name", OTHERS)
def test_other_file_is_named_and_is_no_damage(name, jobs, tmp_path, small_chunks):
    rows, tally = read(beside_tweets(tmp_path, name, OTHERS[name]), strict=True, jobs=jobs)
    assert (len(rows), tally.damaged) == (3, 0)
    assert tally.summary().endswith(f"files without tweets (1): {tmp_path / name}")
    with pytest.raises(Failure, match=f"no tweets .*{name}: "):
        read(tmp_path / name, jobs=jobs)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("name", UNREADABLE)
def test_file_that_may_hold_tweets_fails_its_folder(name, jobs, tmp_path, small_chunks):
    content, cause = UNREADABLE[name]
    with pytest.raises(Failure, match=f"{name}:.*{cause}") as failure:
        read(beside_tweets(tmp_path, name, content), jobs=jobs)
    message = str(failure.value)
    assert message.isprintable() and "\\x" not in message and "\ufffd" not in message


def test_database_is_named_for_what_it_is(tmp_path):
    database = sqlite3.connect(tmp_path / "in")
    database.execute("CREATE TABLE raw AS SELECT ?", ["\n" + CLEAN.decode()])
    database.close()
    with pytest.raises(Failure, match="SQLite.*CSV"):
        read(tmp_path / "in")


def test_metadata_of_a_parquet_dataset_is_passed_over(tmp_path):
    table = pyarrow.table({"date": [iso_time(0)], "text": ["#a #b"]})
    parts = []
    pyarrow.parquet.write_to_dataset(table, tmp_path, metadata_collector=parts)
    pyarrow.parquet.write_metadata(table.schema, tmp_path / "_metadata", metadata_collector=parts)
    pyarrow.parquet.write_metadata(table.schema, tmp_path / "_common_metadata")
    assert seen(tmp_path) == [(0, "a b")] and "/_metadata" in read(tmp_path)[1].summary()


@pytest.mark.parametrize("jobs", [1, 2])
def test_tweets_after_a_long_preamble_are_read_and_it_is_damage(jobs, tmp_path, small_chunks):
    source = save(tmp_path / "in", *[b"waiting" * 99] * 2000, *TWEETS)
    rows, tally = read(source, jobs=jobs)
    assert (len(rows), tally.damaged) == (3, 2000)
    assert run(source, "-", "--strict", status=1).out == ""


def test_tweets_are_read_under_a_documents_name(tmp_path):
    assert len(seen(save(tmp_path / "README.md", *TWEETS))) == 3


def test_what_the_commands_write_is_never_taken_for_tweets(tmp_path):
    source = save(tmp_path / "in", *(v1(n, "date text", text="Oh,no #a #b") for n in range(20)))
    folder = tmp_path / "results"
    run(source, folder / "lines.txt")
    run(source, folder / "series.csv", "--every", "1s")
    run(source, folder / "cleaned.txt", module="tweets_cleaned")
    run(source, "-o", folder / "table.csv", module="hashtag_trends")
    run(source, folder / "graph.gexf", module="degree_plot")
    run("rollup", folder / "w", source, "--cleaned", folder / "texts", module="edge_warehouse")
    run("graph", folder / "w", folder / "edges.csv", module="edge_warehouse")
    pairs = run("sql", folder / "w", "select * from edge", module="edge_warehouse").stdout
    done = run(beside_tweets(folder, "pairs.csv", pairs), "-", "--strict")
    assert done.out == LINES and "files without tweets (12)" in done.err
    assert "a table of results" in run(folder / "table.csv", "-", status=1).err


@pytest.mark.parametrize("module, verb", [("tweet_archive", "add"), ("edge_warehouse", "rollup")])
def test_stores_pass_over_and_fail_alike(module, verb, tmp_path):
    def store(*sources, status=0):
        return run(verb, "store", *sources, module=module, cwd=tmp_path, status=status).err

    save(tmp_path / "in/README.md", EXAMPLES)
    for _ in range(2):
        assert "no tweets" in store("in", status=1)
    save(tmp_path / "in/tweets", v1(0, "a b", id=1, user={"id": 7}))
    summary = store("in")
    assert "damaged: 0" in summary and "files without tweets (1)" in summary
    (tmp_path / "in/more.zst").write_bytes(UNREADABLE["corrupt.zst"][0])
    for _ in range(2):
        assert "more.zst" in store("in", "--quiet", status=1)
