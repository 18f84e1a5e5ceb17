#!/usr/bin/env python3
"""Roll tweets up into counts of hashtag pairs by minute, and answer any window from those."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import average_degree as core
from average_degree import Failure, Json
from tweet_tools.arguments import add_period, file_format, moment, path_in, require
from tweet_tools.csv_files import write_csv
from tweet_tools.graph_files import XML_FORMATS, write_graph
from tweet_tools.store import subcommands
from tweet_tools.store.folder import Folder
from tweet_tools.warehouse import catalog, windows
from tweet_tools.warehouse.engine import Engine
from tweet_tools.warehouse.finding import URI, Finder
from tweet_tools.warehouse.rollup import TOTAL, add_sources, forget_sources
from tweet_tools.warehouse.user_query import as_subquery

if TYPE_CHECKING:
    from tweet_tools.warehouse.on_spark import SparkEngine

EXAMPLES = """examples:
  edge-warehouse rollup pairs/ hourly_files/
  edge-warehouse forget pairs/ hourly_files/bad.jsonl
  edge-warehouse degree pairs/ series.csv --window 1y --every 1mo
  edge-warehouse graph pairs/ march.gexf --since 2016-03-01 --until 2016-04-01 --min-count 5
  edge-warehouse sql pairs/ 'select * from edge where minute=51'
  edge-warehouse rollup /shared/pairs hdfs:///tweets --engine spark --master yarn"""


def open_warehouse(args: argparse.Namespace) -> Folder:
    if URI.match(args.store):
        raise Failure("a warehouse needs atomic rename and locks; give a local or mounted folder")
    return Folder(args.store, "edge warehouse", catalog.VERSION)


def start_spark(
    args: argparse.Namespace, hive: bool = False
) -> AbstractContextManager[SparkEngine]:
    require("spark", "pyspark")
    from tweet_tools.warehouse import on_spark

    master = {"spark.master": args.master} if args.master else {}
    return on_spark.start(dict(args.conf) | master, args.quiet, hive)


def start(args: argparse.Namespace, scratch: Path | None = None) -> AbstractContextManager[Engine]:
    if args.engine == "spark":
        return start_spark(args)
    if args.master or args.conf:
        raise subcommands.WrongCall("--master and --conf need --engine spark")
    require("store", "duckdb")
    from tweet_tools.warehouse import on_duckdb

    return on_duckdb.start(args.memory, scratch, args.quiet)


@contextmanager
def reading(args: argparse.Namespace) -> Iterator[tuple[Engine, Json]]:
    folder = open_warehouse(args)
    with folder.reading() as index, start(args) as engine:
        catalog.open_edge(folder.root, index, engine)
        yield engine, index


def rollup(args: argparse.Namespace) -> str:
    """Count the pairs in tweet files, folders or archives."""
    folder, cleaned = open_warehouse(args), args.cleaned and Path(args.cleaned).resolve()
    if cleaned:
        places = [os.path.realpath(place) for place in (args.store, *args.sources)]
        core.protect_tweets(str(cleaned / TOTAL), places, rb"\d+ tweets contained")
    with folder.writing({"ignore_case": args.ignore_case, "sources": {}, "days": []}) as change:
        if change.index["ignore_case"] != args.ignore_case:
            way = "without" if args.ignore_case else "with"
            raise Failure(f"{args.store} was made {way} --ignore-case; run {way} it, or start anew")
        with start(args, change.scratch) as engine:
            parser = core.Parser(columns=args.column, time_format=args.time_format)
            found = Finder(change, engine, parser, cleaned)
            summary = add_sources(found, args.sources)
    return subcommands.conclude(summary, found.unread, args.quiet)


def forget(args: argparse.Namespace) -> str:
    """Take sources out, except for the tweets that others have too."""
    (folder := open_warehouse(args)).load_index()
    with folder.writing({}) as change, start(args, change.scratch) as engine:
        return forget_sources(change, engine, args.sources)


def degree(args: argparse.Namespace) -> str:
    """Write the average degree at each tick, as CSV."""
    window = args.window or args.every
    if window.calendar != args.every.calendar:
        raise subcommands.WrongCall("give --window and --every both in months or years, or neither")
    with (
        reading(args) as (engine, index),
        subcommands.output(args.out, args.store, core.DEGREES_START) as out,
    ):
        lines = core.series_lines(windows.series(engine, index, window, args.every))
        out.writelines(map(str.encode, lines))
    return ""


def graph(args: argparse.Namespace) -> str:
    """Write the weighted graph of a period."""
    with reading(args) as (engine, _), subcommands.output(args.out, args.store) as out:
        table = windows.period_graph(engine, args.since, args.until, args.min_count)
        write_graph(out, file_format(args.out), table)
    return ""


def sql(args: argparse.Namespace) -> str:
    """Print a query on the table `edge`, as CSV."""
    with reading(args) as (engine, _), subcommands.output("-", args.store) as out:
        write_csv(out, *engine.query(as_subquery(engine, args.query)))
    return ""


def register(args: argparse.Namespace) -> str:
    """Make `edge` an external table in a Hive metastore, or bring its days up to date."""
    folder = open_warehouse(args)
    with folder.reading() as index, start_spark(args, hive=True) as engine:
        catalog.open_edge(folder.root, index, engine)
        engine.spark.catalog.dropTempView("edge")  # Or it would hide the table.
        return f"the table edge is registered; days: {engine.register(folder.root / 'edge')}"


def setting(text: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (key and sign):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def main() -> int:
    program = subcommands.CommandLine("edge-warehouse", __doc__, EXAMPLES, "WAREHOUSE")
    commands = rollup, forget, degree, graph, sql, register
    parsers = {command: program.add(command) for command in commands}

    subcommands.add_sources(parsers[rollup])
    option = parsers[rollup].add_argument
    option(
        "--ignore-case", action="store_true", help="case-fold hashtags; fixed at the first rollup"
    )
    option("--cleaned", metavar="DIR", help="also write each file's cleaned text there")

    parsers[forget].add_argument("sources", metavar="SOURCE", nargs="+", help="as it was rolled up")

    option = parsers[degree].add_argument
    option("out", metavar="OUT", help="a file, or - for standard output")
    option("--every", metavar="D", type=windows.span, required=True, help="like 5m, 7d, 1mo or 1y")
    option("--window", metavar="D", type=windows.span, help="default: the same as --every")

    option = parsers[graph].add_argument
    formats = partial(path_in, ("csv", *XML_FORMATS))
    option("out", metavar="OUT", type=formats, help="a .csv, .gexf or .graphml file")
    option("--min-count", metavar="N", type=core.positive, default=1, help="leave out rarer pairs")
    add_period(parsers[graph], lambda text: windows.whole_minutes(moment(text)))

    parsers[sql].add_argument("query", metavar="QUERY")

    for command, parser in parsers.items():
        option = parser.add_argument
        engines = ["spark"] if command is register else ["duckdb", "spark"]
        option("--engine", choices=engines, default=engines[0])
        option("--master", metavar="URL", help="Spark's master (default: local[*])")
        option("--conf", metavar="KEY=VALUE", type=setting, action="append", default=[])
        if command is not register:
            subcommands.add_memory(parser, 1000)
    return program.run()


if __name__ == "__main__":
    sys.exit(main())
