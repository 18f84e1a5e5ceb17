import gzip
import os
import random
from datetime import datetime, timezone

import networkx
import pyarrow.parquet as pq
import pytest

import oracle
from helpers import (
    T0,
    jsonl,
    random_stream,
    run,
    save,
    series_of,
    snapshot,
    v1,
    v2,
)
from tweet_tools.warehouse import duckdb_engine
from warehouses import DAY, ODD_TAGS, counted, edge_rows, warehouse

FEW_ROWS = property(lambda _: 70, lambda *_: None)


def spread(folder, tweets, rng):
    """Save tweets in three files, each of which covers the whole time."""
    shuffled = rng.sample([v1(*tweet, id=n) for n, tweet in enumerate(tweets, 1)], len(tweets))
    return [save(folder / f"{n}.jsonl", *shuffled[n::3]) for n in range(3)]


@pytest.mark.parametrize("seed", range(12))
def test_degree_equals_the_main_script(seed, tmp_path, call, monkeypatch):
    if seed % 3 == 0:  # Then each day is built without_extras, and the query runs in slices.
        monkeypatch.setattr(duckdb_engine.DuckEngine, "capacity", FEW_ROWS, raising=False)
    rng = random.Random(seed)
    tweets = random_stream(rng, 150, (0, 1, 30, 60, 60, 200, 3000, 20000), ODD_TAGS)
    fold = ["--ignore-case"] * (seed % 2)
    for source in spread(tmp_path, tweets, rng):
        call("rollup", tmp_path / "w", source, *fold)
    rows = sorted(((T0 + second, tags, None) for second, tags in tweets), key=lambda row: row[0])
    for _ in range(4):
        window, step = (60 * rng.choice([1, 2, 7, 60, 1440]) for _ in range(2))
        expected = series_of(rows, step, window, bool(fold))
        assert call("degree", tmp_path / "w", "-", "--window", window, "--every", step) == expected


@pytest.mark.parametrize("window, step", [(1, 1), (12, 1), (5, 3), (1, 12), (24, 12)])
def test_calendar_windows_equal_brute_force(window, step, tmp_path, call):
    def start(month):
        return int(datetime(1970 + month // 12, month % 12 + 1, 1, tzinfo=timezone.utc).timestamp())

    rng = random.Random(window)
    times = [start(rng.randrange(550, 600)) + rng.choice([-1, 0, 20 * DAY]) for _ in range(30)]
    tweets = [(time, rng.sample("abcdefgh", rng.randrange(4))) for time in times]
    call("rollup", tmp_path / "w", save(tmp_path / "in", *(v1(t - T0, tags) for t, tags in tweets)))
    months = [
        m for m in range(0, 700, step) if start(m) > min(times) and start(m - step) <= max(times)
    ]
    rows = [(start(m), *oracle.graph(tweets, start(m - window), start(m))) for m in months]
    spelt = [f"{n // 12}y" if n % 12 == 0 else f"{n}mo" for n in (window, step)]
    assert call(
        "degree", tmp_path / "w", "-", "--window", spelt[0], "--every", spelt[1]
    ) == oracle.csv(rows)


@pytest.mark.parametrize(
    "every, window", [("1w", "1w"), ("2w", "3d"), ("1d", "1w"), ("1mo", "3mo"), ("1y", "1y")]
)
def test_weeks_and_months_equal_the_main_script(every, window, tmp_path, call):
    rng = random.Random(every)
    times = [rng.randrange(400) * DAY + rng.choice([0, DAY - 1]) for _ in range(150)]
    tweets = [v1(time - T0, rng.sample("abcdefghij", 2)) for time in [0, *sorted(times)]]
    source = save(tmp_path / "in", *tweets)
    call("rollup", tmp_path / "w", source)
    options = "--every", every, "--window", window
    assert call("degree", tmp_path / "w", "-", *options) == run(source, "-", *options).out


def test_placeholder_ids_join_no_tweets(tmp_path, call):
    rows = [f"{number},2016-03-24 17:50:00,#a #b\n" for number in ["5", "5", "0", "0", "0"]]
    (tmp_path / "in").write_text("".join(["id,date,text\n", *rows]))
    call("rollup", tmp_path / "w", tmp_path / "in")
    assert call("sql", tmp_path / "w", "select count from edge") == "count\n4\n"


def test_colliding_hashes_change_nothing(tmp_path, call, monkeypatch):
    call("rollup", tmp_path / "w", save(tmp_path / "in", v1(0, "a b c")))
    colliding = duckdb_engine.SPARK_FUNCTIONS.replace("hash(text)", "length(text)")
    monkeypatch.setattr(duckdb_engine, "SPARK_FUNCTIONS", colliding)
    assert call("degree", tmp_path / "w", "-", "--every", "1m").endswith(",3,3,2.00\n")


def test_edge_has_one_sorted_row_per_minute_and_pair(tmp_path, call):
    rng = random.Random(1)
    tweets = random_stream(rng, 400, (0, 0, 5, 3000))
    call("rollup", store := tmp_path / "it's [a]*=1", *spread(tmp_path, tweets, rng))
    assert edge_rows(call, store) == counted(tweets)
    rows = [
        tuple(r.values())
        for r in pq.read_table(store / "edge/year=2016/month=3/day=25/pairs.parquet").to_pylist()
    ]
    assert rows == sorted(rows) and len(rows) > 9


def test_archive_removes_the_overlap_and_is_one_source(tmp_path, call):
    tweets = [v2(0, "a B"), v2(70, "b c"), v2(400)]
    for part, counts in [(tweets[:1], ["1"]), (tweets, ["1", "1"])]:
        source = save(tmp_path / "in", *part, *part)
        run("add", tmp_path / "archive", source, module="tweet_archive")
        call("rollup", tmp_path / "w", tmp_path / "archive", "--ignore-case")
        assert [row[7] for row in edge_rows(call, tmp_path / "w")] == counts
    options = "--every", "1m", "--window", "9m"
    assert (
        call("degree", tmp_path / "w", "-", *options)
        == run(source, "-", *options, "--ignore-case").out
    )


def test_cleaned_text_comes_in_the_same_pass(tmp_path, call):
    store, out = tmp_path / "w", tmp_path / "text"
    first = save(tmp_path / "a/same", v2(9, "a b", text="é"), v2(0, text="ü"))
    (second := tmp_path / "same.gz").write_bytes(gzip.compress(jsonl(v1(0, text="[é]"))))
    call("rollup", store, first)
    for source in (first, second, second):
        call("rollup", store, source, "--cleaned", out)
    texts = {path.read_text() for path in out.glob("same*")}
    assert texts == {run(source, "-", module="tweets_cleaned").out for source in (first, second)}
    assert (out / "total.txt").read_text() == "3 tweets contained unicode.\n"
    assert [row[7] for row in edge_rows(call, store)] == ["1"]


def test_graph_of_a_period(tmp_path, call):
    tweets = [v1(0, "a b"), v1(60, "a b c"), v1(61, "a b"), v1(120, "a b"), v1(90, ["=x", "<\0"])]
    call("rollup", store := tmp_path / "w", save(tmp_path / "in", *tweets))
    period = "--since", "2016-03-24T17:51", "--until", "2016-03-24T17:52"
    call("graph", store, tmp_path / "g.csv", *period, "--min-count", 2)
    assert (tmp_path / "g.csv").read_text() == "source,target,weight,type\na,b,2,Undirected\n"
    for form, read in [("gexf", networkx.read_gexf), ("graphml", networkx.read_graphml)]:
        call("graph", store, tmp_path / f"g.{form}")
        graph = read(tmp_path / f"g.{form}")
        assert len(graph) == 5 and graph.edges["a", "b"]["weight"] == 4
    assert call("sql", store, "select tag_b from edge where tag_b like '=%'; ") == "tag_b\n'=x\n"


def test_damage_is_reported_as_in_the_main_script(tmp_path):
    save(tmp_path / "in/good", v1(0, "a b"), b"cut", {"limit": {}})
    save(tmp_path / "in/notes", b"hello")
    err = warehouse("rollup", "w", "in", cwd=tmp_path).err
    assert "good:2: " in err and "tweets: 1, late: 0, notices: 1, damaged: 1" in err
    assert "'hello" in warehouse("rollup", "w2", "in/notes", cwd=tmp_path, status=1).err
    save(tmp_path / "in/good", b"[" + jsonl(v1(0, "x y")))
    save(tmp_path / "in/more", v1(0, "c d"))
    assert "breaks off" in warehouse("rollup", "w", "in", cwd=tmp_path, status=1).err
    assert warehouse("sql", tmp_path / "w", "select tag_a from edge").out == "tag_a\na\nc\n"


def test_tweets_without_pairs_still_set_the_ticks(tmp_path, call):
    call("rollup", store := tmp_path / "w", save(tmp_path / "empty"))
    assert call("degree", store, "-", "--every", "1m") == "time,nodes,edges,average_degree\n"
    call("rollup", store, source := save(tmp_path / "in", v1(0), v1(999, "a")))
    assert call("degree", store, "-", "--every", "1m") == run(source, "-", "--every", "1m").out


def test_refusals(tmp_path):
    store, source = tmp_path / "w", save(tmp_path / "in", v1(0, "a b"))
    warehouse("rollup", store, source)
    before = snapshot(store)
    for cause, status, args in [
        ("without --ignore-case", 1, ["rollup", store, source, "--ignore-case"]),
        ("--engine spark", 1, ["rollup", store, "hdfs:///tweets"]),
        ("looks like tweets", 1, ["degree", store, source, "--every", "1m"]),
        ("Parser Error", 1, ["sql", store, f"copy edge to '{source}'"]),
        ("not like", 2, ["degree", store, "-", "--every", "soon"]),
        ("by the minute", 2, ["degree", store, "-", "--every", "90s"]),
        ("or neither", 2, ["degree", store, "-", "--every", "1d", "--window", "1y"]),
        ("by the minute", 2, ["graph", store, "g.csv", "--since", "2016-03-24T17:50:01"]),
    ]:
        assert cause in warehouse(*args, status=status).err
    spark = "sql", store, "select 1", "--engine", "spark"
    assert "'.[spark]'" in warehouse(*spark, without=["pyspark"], status=1).err
    assert "install Java" in warehouse(*spark, env=os.environ | {"JAVA_HOME": "/no"}, status=1).err
    assert snapshot(store) == before


def test_backslashes_are_spelt_once(tmp_path, call):
    tags = ["a\\b", "\ud83d", r"\ud83d"]
    call("rollup", store := tmp_path / "w", source := save(tmp_path / "in", v1(0, tags)))
    call("graph", store, tmp_path / "g.gexf")
    run(source, tmp_path / "plot.gexf", module="degree_plot")
    graphs = [set(networkx.read_gexf(tmp_path / name)) for name in ("g.gexf", "plot.gexf")]
    assert graphs[0] == graphs[1] == {"a\\b", r"\ud83d", r"\u005cud83d"}


@pytest.mark.parametrize("above", ["year=1999", "count=5/tag_a=x/id=1/seconds=1"])
def test_folders_above_the_warehouse_are_no_columns(above, tmp_path, call):
    for second in (0, 60):
        call("rollup", store := tmp_path / above / "w", save(tmp_path / "in", v1(second, "a b")))
    assert edge_rows(call, store) == counted([(0, "ab"), (60, "ab")])


def test_sql_takes_exactly_one_query(tmp_path, call):
    call("rollup", store := tmp_path / "w", save(tmp_path / "in", v1(0, "a b")))
    for end in ("", ";", " -- why;", "; -- it's done\n", " /* ; */ ;;"):
        assert call("sql", store, "select 'é;' as x from edge" + end) == "x\né;\n"
    for start in ("select 1", "select 'ééé'", "select $$'$$", "select e'\\''", "select 1 /* ' */"):
        query = f"{start}) a; copy (select 1) to 'x'; select * from (select 2"
        assert "exactly one" in warehouse("sql", store, query, cwd=tmp_path, status=1).err
    assert not (tmp_path / "x").exists()


def test_running_out_of_memory_names_the_option(tmp_path, call):
    call("rollup", store := tmp_path / "w", save(tmp_path / "in", v1(0, "a b")))
    query = "select list(range) from range(50000000)"
    assert "--memory" in warehouse("sql", store, query, "--memory", 30, status=1).err
