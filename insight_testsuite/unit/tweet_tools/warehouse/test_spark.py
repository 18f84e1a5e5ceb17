"""The warehouse on real Spark processes. Each command starts a JVM, so each test does a lot."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import venv

import pytest

from archives import add, quickly, tags_of, tweets
from helpers import jsonl, random_stream, run, save, v1, v2
from sheets import TEXTS, as_csv, as_workbook, rows_of, times, tweet_id, written, zipped
from warehouses import FLAWED, ODD_TAGS, ROWS, restore, restore_release, settle, warehouse

pytestmark = pytest.mark.skipif(
    not shutil.which("java") and not os.environ.get("CI"),
    reason="Spark needs Java, and there is none",
)
SPARK = "--engine", "spark", "--conf", "spark.sql.shuffle.partitions=4"
# Java's optimising compiler and its parallel collector cost more than they save in so short a run.
SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SHORT_LIVED_EXECUTORS = "--conf", f"spark.executor.extraJavaOptions={SHORT_LIVED_JVM}"
CLUSTER = *SPARK, *SHORT_LIVED_EXECUTORS, "--master", "local-cluster[2,1,1024]"
EVERYTHING = "select * from edge order by year, month, day, hour, minute, tag_a, tag_b"
FRESH_PROCESS = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = spark.enableHiveSupport().getOrCreate()
print(*spark.sql("select day, tag_a, tag_b, count from edge order by day").toLocalIterator())
print(spark.read.parquet("archive/tweets/*").first().hashtags)
"""


@pytest.fixture(autouse=True)
def loopback(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", SHORT_LIVED_JVM)


def spark(*args, **how):
    return warehouse(*args, timeout=600, **how)


def test_two_executors_give_the_same_bytes_as_duckdb(tmp_path):
    stream = random_stream(random.Random(1), 300, (0, 1, 60, 200, 3000), ODD_TAGS)
    tweets = [v1(*tweet, text="é") for tweet in stream]
    save(tmp_path / "in/1", *tweets[:90], b"cut off")
    save(tmp_path / "in/2", *tweets[90:150])
    (tmp_path / "in/3.gz").write_bytes(gzip.compress(jsonl(*tweets[150:])))
    venv.create(tmp_path / "bare", symlinks=True)  # The executors get Python, and nothing else.
    env = os.environ | {"PYSPARK_PYTHON": str(tmp_path / "bare/bin/python")}

    done = spark("rollup", "by-spark", "in", "--cleaned", "text", *CLUSTER, env=env)
    assert "in/1:91: " in done.err and "tweets: 300" in done.err and "damaged: 1" in done.err
    assert (tmp_path / "text/total.txt").read_text() == "300 tweets contained unicode.\n"
    warehouse("rollup", "by-duckdb", "in")
    options = "--window", "3h", "--every", "7m"
    expected = run("in", "-", "--order", "time", *options).out
    assert warehouse("degree", "by-spark", "-", *options).out == expected
    assert spark("degree", "by-duckdb", "-", *options, *CLUSTER).out == expected
    assert (
        warehouse("sql", "by-spark", EVERYTHING).out
        == warehouse("sql", "by-duckdb", EVERYTHING).out
    )


def test_engines_take_turns_with_uris_and_archives(tmp_path):
    store = "it's [a] ${x} {b}*"
    warehouse("rollup", store, save(tmp_path / "local", v1(0, "a b")), "--ignore-case")
    save(tmp_path / "local", v1(0, "a b"), v1(3))
    save(tmp_path / "remote/a day/1", v1(1, "A b"), b"cut off")
    (tmp_path / "remote/2.gz").write_bytes(gzip.compress(jsonl(v1(40 * 86400, "c d"))))
    run("add", "archive", save(tmp_path / "x", v2(2, "B a c")), module="tweet_archive")
    mount = (
        "--conf",
        f"spark.hadoop.fs.viewfs.mounttable.test.link./data={tmp_path.as_uri()}/remote",
    )
    args = (
        "rollup",
        store,
        "local",
        "archive",
        "viewfs://test/data",
        "--ignore-case",
        *SPARK,
        *mount,
    )
    assert "damaged: 1" in spark(*args).err
    assert "sources read: 0, unchanged: 4" in spark(*args).err
    spark("graph", store, "g.csv", "--until", "2016-04-01", *SPARK)
    edges = (tmp_path / "g.csv").read_text().split()[1:]
    assert edges == ["a,b,3,Undirected", "a,c,1,Undirected", "b,c,1,Undirected"]
    months = "degree", store, "-", "--every", "1mo", "--window", "1y"
    assert spark(*months, *SPARK).out == warehouse(*months).out
    assert spark("sql", store, EVERYTHING, *SPARK).out == warehouse("sql", store, EVERYTHING).out
    assert "nonesuch" in spark("sql", store, "select nonesuch from edge", *SPARK, status=1).err


def test_migration_overlap_rotation_and_forget_are_as_on_duckdb(tmp_path):
    store, tweets = restore(tmp_path)
    twin = shutil.copytree(store, tmp_path / "twin")

    def both(verb, *args):
        spark(verb, store, *args, *SPARK)
        warehouse(verb, twin, *args)
        rows = [warehouse("sql", each, EVERYTHING).out for each in (store, twin)]
        assert rows[0] == rows[1]
        return [row[-5:] for row in rows[0].split() if ",x," in row], rows[0].count("\n") - 1

    (tweets / "early").unlink()
    (tweets / "moved.gz").write_bytes(gzip.compress((tweets / "late").read_bytes()))
    (tweets / "late").unlink()
    save(tweets / "log", v1(0, "x y", id=70000001), v1(0, "x y"), v1(0, "y x"))
    (tweets / "t.csv").write_text("id,date,text\n70000001,2016-03-24 17:50:00,#z #y #x\n")
    assert both("rollup", tweets) == (["x,y,3", "x,z,1"], len(ROWS) + 3)
    save(tweets / "log", v1(0, "x y"), v1(9, "x y", id=2))
    assert both("rollup", tweets) == (["x,y,4", "x,z,1"], len(ROWS) + 3)
    assert both("forget", tweets / "log") == (["x,y,1", "x,z,1"], len(ROWS) + 3)
    query = "select 1) a; select * from (select 2"
    assert "Spark: " in spark("sql", store, query, *SPARK, status=1).err


def test_corrections_repeats_strays_and_info_are_as_on_duckdb(tmp_path):
    here = shutil.copytree(FLAWED, tmp_path / "it's [a]")
    shutil.copy(here / "longer", here / "log")
    stores = settle(here / "grown"), shutil.copytree(here / "grown", here / "twin")

    def both(verb, *args):
        by_spark = spark(verb, stores[0], *args, *SPARK)
        by_duckdb = warehouse(verb, stores[1], *args)
        assert by_spark.out == by_duckdb.out
        return by_spark.out

    for tags in ("p q r", "p q"):  # A guess, and then the entities.
        tweet = v2(0, tags, id="9", text="#p #q #r")
        if tags == "p q r":
            del tweet["entities"]
        run("add", "archive", save(tmp_path / "x", tweet), module="tweet_archive")
        both("rollup", "archive")
    for store in stores:
        (day,) = store.glob("edge/*/*/*")
        shutil.copy(day / "pairs.parquet", day / "pairs (conflicted copy).parquet")
        shutil.copytree(day, day.with_name("day=25"))
    rows = both("sql", EVERYTHING).split()[1:]
    assert len(rows) == 8 and all(row.endswith(",1") for row in rows)
    assert sorted(source["tweets"] for source in json.loads(both("info"))["sources"]) == [1, 5]
    assert "Hive would count it" in spark("register", stores[0], status=1).err


def test_containers_and_files_read_anew_are_as_on_duckdb(tmp_path):
    restore_release("second", tmp_path)
    rows = rows_of({"when": times(hours=24), "what": TEXTS})
    written(tmp_path / "more.zip", zipped({"a.csv": as_csv(rows), "b.xlsx": as_workbook(rows)}))
    vague = [b"date,hashtags\n", b"2016-03-24,a b\n", b"2016-03-24,b c\n", b"2016-03-24,a b\n"]
    for count in (3, 4):
        written(tmp_path / f"vague/{count}.csv", b"".join(vague[:count]))
    first = ["sources/monday.csv", "sources/a.example.json", "more.zip", "vague"]
    assert "sources read: 5," in spark("rollup", "warehouse", *first, *SPARK).err
    spark("rollup", "warehouse", "sources", *SPARK)
    warehouse("rollup", "fresh", "sources", "more.zip", "vague")
    fresh = warehouse("sql", "fresh", EVERYTHING).out
    assert warehouse("sql", "warehouse", EVERYTHING).out == fresh and ",a,b,2\n" in fresh


def test_moved_sources_are_as_on_duckdb(tmp_path):
    restore_release("fourth", tmp_path)
    records = [v1(second, f"a t{second}", id=tweet_id(second)) for second in (0, 70)]
    add("old", save(tmp_path / "in", *records))
    warehouse("rollup", "zone_warehouse", "old")
    (tmp_path / "old").rename("new")
    quickly("forget", "new", "--id", tweet_id(0))
    (tmp_path / "zone.gz").write_bytes(gzip.compress((tmp_path / "zone.csv").read_bytes()))
    spark("rollup", "zone_warehouse", "new", "zone.gz", *SPARK)
    warehouse("rollup", "fresh", "new", "zone.gz")
    fresh = warehouse("sql", "fresh", EVERYTHING).out
    assert warehouse("sql", "zone_warehouse", EVERYTHING).out == fresh and ",a,t70,1\n" in fresh


def test_forgotten_end_leaves_the_counts_of_the_first_release(tmp_path):
    restore_release("first", tmp_path)
    stored = tweets((tmp_path / "log_archive").rename("moved"))
    first = next(tweet for tweet in stored if len(tags_of(tweet)) > 1)
    quickly("forget", "moved", "--id", first["id"])
    spark("rollup", "warehouse_of_log", "moved", *SPARK)
    warehouse("rollup", "fresh", "moved")
    fresh = warehouse("sql", "fresh", EVERYTHING).out
    assert warehouse("sql", "warehouse_of_log", EVERYTHING).out == fresh


def test_fresh_spark_process_finds_the_table_in_the_metastore(tmp_path):
    store = "it's a store"
    run("add", "archive", save(tmp_path / "x", v2(2, "p q")), module="tweet_archive")
    warehouse("rollup", store, save(tmp_path / "1", v1(0, "a b")))
    assert "days: 1" in spark("register", store).err
    warehouse("rollup", store, save(tmp_path / "2", v1(86400, "c d")))
    assert "days: 2" in spark("register", store).err
    found = subprocess.check_output([sys.executable, "-c", FRESH_PROCESS], text=True).splitlines()
    assert found == [
        "Row(day=24, tag_a='a', tag_b='b', count=1) Row(day=25, tag_a='c', tag_b='d', count=1)",
        "['p', 'q']",
    ]
    warehouse("rollup", "other", "1")
    assert "another table" in spark("register", "other", status=1).err
