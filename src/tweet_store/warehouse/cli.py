"""Roll tweets up into counts of hashtag pairs by minute, and answer any window from those."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import average_degree as core
from average_degree import Failure, Json
from command_support import file_format, moment, path_in, require
from graph_export import XML_FORMATS, write_csv, write_graph
from tweet_store import commands
from tweet_store.folder import Folder
from tweet_store.warehouse import windows
from tweet_store.warehouse.engine import Engine
from tweet_store.warehouse.rollup import TOTAL, URI, Rollup

if TYPE_CHECKING:
    from tweet_store.warehouse.on_spark import SparkEngine

EXAMPLES = """examples:
  edge-warehouse rollup pairs/ hourly_files/
  edge-warehouse degree pairs/ series.csv --window 1y --every 1mo
  edge-warehouse graph pairs/ march.gexf --since 2016-03-01 --until 2016-04-01 --min-count 5
  edge-warehouse sql pairs/ 'select * from edge where minute=51'
  edge-warehouse rollup /shared/pairs hdfs:///tweets --engine spark --master yarn"""


def open_warehouse(args: argparse.Namespace) -> Folder:
    if URI.match(args.store):
        raise Failure("a warehouse needs atomic rename and locks; give a local or mounted folder")
    return Folder(args.store, "edge warehouse", 1)


def start_spark(
    args: argparse.Namespace, hive: bool = False
) -> AbstractContextManager[SparkEngine]:
    require("spark", "pyspark")
    from tweet_store.warehouse import on_spark

    master = {"spark.master": args.master} if args.master else {}
    return on_spark.start(dict(args.conf) | master, args.quiet, hive)


def start(args: argparse.Namespace, scratch: Path | None = None) -> AbstractContextManager[Engine]:
    if args.engine == "spark":
        return start_spark(args)
    if args.master or args.conf:
        raise commands.WrongCall("--master and --conf need --engine spark")
    require("store", "duckdb")
    from tweet_store.warehouse import on_duckdb

    return on_duckdb.start(args.memory, scratch, args.quiet)


@contextmanager
def reading(args: argparse.Namespace) -> Iterator[tuple[Engine, Json]]:
    folder = open_warehouse(args)
    with folder.reading() as index, start(args) as engine:
        engine.view_edge(folder.root / "edge")
        yield engine, index


def rollup(args: argparse.Namespace) -> str:
    """Mapped the pairs in tweet files, folders or archives."""
    folder, cleaned = open_warehouse(args), args.cleaned and Path(args.cleaned).resolve()
    if cleaned:
        core.protect_tweets(str(cleaned / TOTAL), [args.store, *args.sources])
    with folder.writing({"ignore_case": args.ignore_case, "sources": {}}) as change:
        if change.index["ignore_case"] != args.ignore_case:
            way = "without" if args.ignore_case else "with"
            raise Failure(f"{args.store} was made {way} --ignore-case; run {way} it, or start anew")
        with start(args, change.scratch) as engine:
            job = Rollup(change, engine, cleaned)
            summary = job.run(args.sources)
    return commands.conclude(summary, job.unread, args.quiet)


def degree(args: argparse.Namespace) -> str:
    """Write the average degree at each tick, as CSV."""
    window = args.window or args.every
    if window.calendar != args.every.calendar:
        raise commands.WrongCall("--window and --every must both be in months or years, or neither")
    with reading(args) as (engine, index), commands.output(args.out, args.store) as out:
        lines = core.series_lines(windows.series(engine, index, window, args.every))
        out.writelines(map(str.encode, lines))
    return ""


def graph(args: argparse.Namespace) -> str:
    """Write the weighted graph of a period."""
    with reading(args) as (engine, _), commands.output(args.out, args.store) as out:
        table = windows.period_graph(engine, args.since, args.until, args.min_count)
        write_graph(out, file_format(args.out), table)
    return ""


def sql(args: argparse.Namespace) -> str:
    """Print a query on the table `edge`, as CSV."""
    query = args.query.strip().rstrip(";")
    with reading(args) as (engine, _), commands.output("-", args.store) as out:
        write_csv(out, *engine.query(f"SELECT * FROM (\n{query}\n) AS answer"))  # So it only reads.
    return ""


def register(args: argparse.Namespace) -> str:
    """Make `edge` an external table in a Hive metastore, or bring its days up to date."""
    folder = open_warehouse(args)
    with folder.reading(), start_spark(args, hive=True) as engine:
        return f"the table edge is registered; days: {engine.register(folder.root / 'edge')}"


def setting(text: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (key and sign):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def main() -> int:
    program = commands.CommandLine("edge-warehouse", __doc__, EXAMPLES, "WAREHOUSE")
    parsers = {command: program.add(command) for command in (rollup, degree, graph, sql, register)}

    option = parsers[rollup].add_argument
    option("sources", metavar="SOURCE", nargs="+")
    option(
        "--ignore-case", action="store_true", help="case-fold hashtags; fixed at the first rollup"
    )
    option("--cleaned", metavar="DIR", help="also write each file's cleaned text there")

    option = parsers[degree].add_argument
    option("out", metavar="OUT", help="a file, or - for standard output")
    option("--every", metavar="D", type=windows.span, required=True, help="like 5m, 7d, 1mo or 1y")
    option("--window", metavar="D", type=windows.span, help="default: the same as --every")

    option = parsers[graph].add_argument
    formats = partial(path_in, ("csv", *XML_FORMATS))
    option("out", metavar="OUT", type=formats, help="a .csv, .gexf or .graphml file")
    option("--min-count", metavar="N", type=core.positive, default=1, help="leave out rarer pairs")
    commands.add_period(parsers[graph], lambda text: windows.whole_minutes(moment(text)))

    parsers[sql].add_argument("query", metavar="QUERY")

    for command, parser in parsers.items():
        option = parser.add_argument
        engines = ["spark"] if command is register else ["duckdb", "spark"]
        option("--engine", choices=engines, default=engines[0])
        option("--master", metavar="URL", help="Spark's master (default: local[*])")
        option("--conf", metavar="KEY=VALUE", type=setting, action="append", default=[])
        if command is not register:
            option(
                "--memory", metavar="MB", type=core.positive, default=1000, help="DuckDB's limit"
            )
    return program.run()
