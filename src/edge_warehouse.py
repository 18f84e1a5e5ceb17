#!/usr/bin/env python3
"""Count pairs of hashtags by minute once, and get the degree over any window from those counts."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from average_degree import Failure, not_empty
from tweet_tools.analysis.degree_series import series_lines
from tweet_tools.cli import options, subcommands
from tweet_tools.cli.errors import WrongCall, require
from tweet_tools.cli.output import protect_tweets, starts_with
from tweet_tools.cli.run import SERIES_FORMATS, is_degree_series
from tweet_tools.export.graph_files import XML_HEADER, write_graph
from tweet_tools.export.text import write_csv
from tweet_tools.store.folder import Folder
from tweet_tools.store.readings import FieldOptions
from tweet_tools.warehouse import query
from tweet_tools.warehouse.catalog import FORMAT, URI, VERSION, Catalog
from tweet_tools.warehouse.engine import Engine
from tweet_tools.warehouse.query import as_subquery, open_edge, refuse_strays
from tweet_tools.warehouse.upgrade import load_catalog, updating

if TYPE_CHECKING:
    from tweet_tools.warehouse.spark_engine import SparkEngine

EXAMPLES = """examples:
  edge-warehouse rollup pairs/ hourly_files/
  edge-warehouse forget pairs/ hourly_files/bad.jsonl --dry-run
  edge-warehouse info pairs/
  edge-warehouse degree pairs/ series.csv --window 1y --every 1mo
  edge-warehouse graph pairs/ march.gexf --since 2016-03-01 --until 2016-04-01 --min-count 5
  edge-warehouse sql pairs/ 'select * from edge where minute=51'
  edge-warehouse rollup /shared/pairs hdfs:///tweets --engine spark --master yarn"""
is_graph = starts_with(rb"source,target,weight,type\r?\n|" + XML_HEADER)


def rollup(args: argparse.Namespace) -> None:
    """Count the pairs of hashtags in tweet files, folders or archives."""
    from tweet_tools.warehouse import cleaned_texts  # Here, so that a query needs no reader.
    from tweet_tools.warehouse.rollup import SourceFinder, add_sources

    folder = open_warehouse(args)
    cleaned = Path(args.cleaned).resolve() if args.cleaned else None
    if cleaned:
        inputs = [os.path.realpath(place) for place in (args.store, *args.sources)]
        total = cleaned / cleaned_texts.TOTAL
        protect_tweets(str(total), inputs=inputs, is_own=cleaned_texts.is_total)
    with folder.writing(Catalog(ignore_case=args.ignore_case).to_json()) as change:
        catalog = load_catalog(change.index, folder.root)
        only_rebuilds = args.sources == [os.devnull]
        if catalog.ignore_case != args.ignore_case and not only_rebuilds:
            way = "with" if catalog.ignore_case else "without"
            raise Failure(
                f"{args.store} was made {way} --ignore-case; run this rollup {way} it too, or make "
                "a new warehouse"
            )
        with start(args, change.scratch) as engine, updating(change, catalog, engine) as update:
            finder = SourceFinder(update, FieldOptions.of(args), cleaned)
            with finder.locks:
                summary = add_sources(finder, args.sources)
    subcommands.conclude(summary, finder.unread, quiet=args.quiet)


def forget(args: argparse.Namespace) -> None:
    """Remove sources. Tweets that another source also has are kept."""
    from tweet_tools.warehouse import cleaned_texts, forget

    if args.dry_run:
        with examining(args) as (root, catalog, engine):
            removal = forget.plan(root, catalog, engine, args.sources)
        subcommands.report_removal(args, removal.things, notes=[], warnings=removal.warnings)
        return
    folder = open_warehouse(args)
    folder.load_index()  # Fail if there is no warehouse yet.
    with folder.writing({}) as change:
        catalog = load_catalog(change.index, folder.root)
        with start(args, change.scratch) as engine, updating(change, catalog, engine) as update:
            removal = forget.plan(folder.root, catalog, engine, args.sources)
            rebuilt = forget.carry_out(update, removal)
    cleaned_texts.remove(removal.texts)  # Only now, so that a failure loses none.
    totals = f"sources forgotten: {len(removal.sources)}, days rebuilt: {rebuilt}"
    subcommands.report_removal(args, removal.things, notes=[totals], warnings=removal.warnings)


def info(args: argparse.Namespace) -> None:
    """Print each source with its period and its number of tweets, as JSON."""
    with examining(args) as (root, catalog, engine):
        subcommands.print_json(query.describe(root, catalog, engine))


def degree(args: argparse.Namespace) -> None:
    """Write the average degree as a time series, in CSV."""
    options.check_ending(args.out, *SERIES_FORMATS)
    window = args.window or args.every
    if window.is_in_months != args.every.is_in_months:
        raise WrongCall("give --window and --every both in months or years, or neither")
    with (
        reading(args) as (engine, catalog),
        subcommands.output(args.out, args.store, is_degree_series) as out,
    ):
        samples = query.series(engine, catalog, window=window, step=args.every)
        out.writelines(map(str.encode, series_lines(samples)))


def graph(args: argparse.Namespace) -> None:
    """Write the hashtag graph of a period, with the number of tweets on each edge."""
    with (
        reading(args) as (engine, _),
        subcommands.output(args.out, args.store, is_graph) as out,
    ):
        rows = query.period_graph(engine, args.since, args.until, least=args.min_count or 1)
        write_graph(out, options.file_format(args.out), rows)


def sql(args: argparse.Namespace) -> None:
    """Print the result of an SQL query on the table `edge`, as CSV."""
    with reading(args) as (engine, _), subcommands.output("-", args.store) as out:
        answer = engine.query(as_subquery(engine, args.query))
        write_csv(out, answer.columns, answer.rows)


def register(args: argparse.Namespace) -> str:
    """Make `edge` an external table in a Hive metastore, or bring its days up to date."""
    folder = open_warehouse(args)
    with folder.reading() as index, start_spark(args, with_hive=True) as engine:
        catalog = load_catalog(index, folder.root)
        open_edge(folder.root, catalog, engine)
        refuse_strays(folder.root, catalog)
        engine.spark.catalog.dropTempView("edge")  # Or it would hide the table.
        days = engine.register(folder.root / "edge")
    return f"the table edge is registered; days: {days}"


def open_warehouse(args: argparse.Namespace) -> Folder:
    if URI.match(args.store):
        raise Failure(
            "a warehouse cannot be at a URI, because it needs atomic renames and locks; give a "
            "local or mounted folder"
        )
    return Folder(args.store, FORMAT, VERSION)


@contextmanager
def examining(args: argparse.Namespace) -> Iterator[tuple[Path, Catalog, Engine]]:
    folder = open_warehouse(args)
    with folder.reading() as index, start(args) as engine:
        yield folder.root, load_catalog(index, folder.root), engine


@contextmanager
def reading(args: argparse.Namespace) -> Iterator[tuple[Engine, Catalog]]:
    """Give an engine that has the view `edge`."""
    with examining(args) as (root, catalog, engine):
        open_edge(root, catalog, engine)
        yield engine, catalog


def start(args: argparse.Namespace, scratch: Path | None = None) -> AbstractContextManager[Engine]:
    if args.engine == "spark":
        return start_spark(args, with_hive=False)
    if args.master or args.conf:
        raise WrongCall("--master and --conf need --engine spark")
    subcommands.hide_pandas()
    require("duckdb", "msgspec", extra="store")
    from tweet_tools.warehouse import duckdb_engine

    return duckdb_engine.start(args.memory, scratch, quiet=args.quiet)


def start_spark(
    args: argparse.Namespace, *, with_hive: bool
) -> AbstractContextManager[SparkEngine]:
    require("pyspark", extra="spark")
    from tweet_tools.warehouse import spark_engine

    settings = dict(args.conf)
    if args.master:
        settings["spark.master"] = args.master
    return spark_engine.start(settings, quiet=args.quiet, with_hive=with_hive)


def setting(text: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (key and sign):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def minute(text: str) -> int:
    return query.whole_minutes(options.moment(text))


def add_engine_options(parser: argparse.ArgumentParser, *engines: str) -> None:
    """Add --engine and its settings. The first engine is the default."""
    parser.add_argument(
        "--engine",
        choices=engines,
        default=engines[0],
        help=f"the engine that does the work (default: {engines[0]})",
    )
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local[*])")
    parser.add_argument(
        "--conf",
        metavar="KEY=VALUE",
        type=setting,
        action="append",
        default=[],
        help="a Spark setting; may be repeated",
    )
    if "duckdb" in engines:
        subcommands.add_memory(parser, default=1000)


def main() -> int:
    program = subcommands.CommandLine(
        name="edge-warehouse", about=__doc__, examples=EXAMPLES, store="WAREHOUSE"
    )

    parser = program.add(rollup)
    subcommands.add_sources(parser)
    add = parser.add_argument
    add(
        "--ignore-case",
        action="store_true",
        help=(
            "count #Rain and #rain as one hashtag; give this to every rollup of a warehouse, or "
            "to none"
        ),
    )
    add(
        "--cleaned",
        metavar="DIR",
        type=not_empty,
        help="also write each file's cleaned text to this folder",
    )
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(forget)
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        type=not_empty,
        nargs="+",
        help="a path that was rolled up, or a folder above it; info lists the sources",
    )
    subcommands.add_dry_run(parser)
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(info)
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(degree)
    add = parser.add_argument
    options.add_out(parser)
    add(
        "--every",
        metavar="D",
        type=query.length_in_minutes,
        required=True,
        help="the step between rows, such as 5m, 7d, 1w, 1mo or 1y",
    )
    add(
        "--window",
        metavar="D",
        type=query.length_in_minutes,
        help="the length of the window (default: the same as --every)",
    )
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(graph)
    subcommands.add_graph_file(parser)
    add = parser.add_argument
    add(
        "--min-count",
        metavar="N",
        type=options.positive,
        action=options.Once,
        help="leave out the pairs that are in fewer than N tweets",
    )
    options.add_period(parser, read=minute)
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(sql)
    parser.add_argument(
        "query", metavar="QUERY", help="one query, such as 'select count(*) from edge'"
    )
    add_engine_options(parser, "duckdb", "spark")

    parser = program.add(register)
    add_engine_options(parser, "spark")
    return program.run()


if __name__ == "__main__":
    sys.exit(main())
