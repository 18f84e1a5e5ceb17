"""Keep a tweet collection as Parquet files that answer by user, topic and time."""

from __future__ import annotations

import argparse
import json
import os
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import average_degree as core
from command_support import file_format, path_in, require
from graph_export import XML_FORMATS, write_graph
from tweet_store import commands
from tweet_store.archive import layout

if TYPE_CHECKING:
    from tweet_store.archive.queries import Archive

EXAMPLES = """examples:
  tweet-archive add archive/ crawl/ stream.jsonl.gz --topic floods
  tweet-archive tweets archive/ --topic floods --since 2021-03-01 | average-degree - -
  tweet-archive user archive/ @name
  tweet-archive network archive/ users.gexf"""
PICKLES_AT_ONCE = 100 << 20  # Bytes on disk. In memory they take several times that.


def reading(args: argparse.Namespace) -> AbstractContextManager[Archive]:
    require("store", "duckdb")
    from tweet_store.archive import queries

    return queries.reading(args.store)


def show(value: core.Json) -> str:
    with core.open_output("-") as out:
        out.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")
    return ""


def add(args: argparse.Namespace) -> str:
    """Add pickles or JSON, as files or folders."""
    require("store", "duckdb", "pyarrow")
    from tweet_store.archive.intake import Intake, join_small_files, report, take_in
    from tweet_store.sources import find_files, is_pickle, read_all

    folder = layout.open_archive(args.store)
    files, unread = find_files(args.sources, folder.root)
    sizes = [os.path.getsize(path) for path in files if is_pickle(path) and os.path.isfile(path)]
    workers = max(1, min(core.usable_cores(), 4, PICKLES_AT_ONCE // max([1, *sizes])))
    with folder.writing({"shelves": {}}) as change:
        before = layout.count_tweets(change.index)
        jobs = [Intake(path, change.scratch / str(n), args.topic) for n, path in enumerate(files)]
        intakes = list(read_all(take_in, jobs, workers, args.quiet))
        join_small_files(change.scratch)
        from tweet_store.archive.merge import merge  # Only now, so that no worker carries DuckDB.

        merge(change, sum(intake.taken.total() for intake in intakes), args.quiet)
    after = layout.count_tweets(change.index)
    summary = [*report(intakes), f"new tweets: {after - before}, now in the archive: {after}"]
    unread += [intake.unread for intake in intakes if intake.unread]
    return commands.conclude(summary, unread, args.quiet)


def tweets(args: argparse.Namespace) -> str:
    """Print tweets as JSON Lines, in time order."""
    quiet = args.quiet or os.isatty(1)
    with reading(args) as archive, commands.output("-", args.store) as out:
        user = find_user(archive, args.user)
        lines = archive.tweets(user, args.topic, args.hashtag, args.since, args.until)
        with core.progress_bar(quiet, None, " tweets") as advance:
            while some := list(islice(lines, 2048)):
                out.write("\n".join(some).encode() + b"\n")
                advance(len(some))
    return ""


def user(args: argparse.Namespace) -> str:
    """Print a user's profile and its snapshots, as JSON."""
    with reading(args) as archive:
        return show(archive.user(find_user(archive, args.user) or 0))


def network(args: argparse.Namespace) -> str:
    """Write who replied to, retweeted or quoted whom, and how often."""
    with reading(args) as archive, commands.output(args.out, args.store) as out:
        write_graph(out, file_format(args.out), archive.network(find_user(archive, args.user)))
    return ""


def info(args: argparse.Namespace) -> str:
    """Print the years, topics, counts and size, as JSON."""
    with reading(args) as archive:
        return show(archive.info())


def id_or_name(text: str) -> int | str:
    if text.startswith("@"):
        return text[1:]
    if not (text.isdecimal() and int(text) < 2**63):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a user's number nor an @name")
    return int(text)


def find_user(archive: Archive, user: int | str | None) -> int | None:
    return archive.user_id(user) if isinstance(user, str) else user


def main() -> int:
    program = commands.CommandLine("tweet-archive", __doc__, EXAMPLES, "ARCHIVE")

    option = program.add(add).add_argument
    option("sources", metavar="SOURCE", nargs="+")
    option("--topic", metavar="NAME", action="append", default=[], help="a topic for these tweets")

    parser = program.add(tweets)
    parser.add_argument("--user", metavar="ID", type=id_or_name, help="by this author, or @name")
    parser.add_argument("--topic", metavar="NAME", help="collected under this topic")
    parser.add_argument("--hashtag", metavar="TAG", help="with exactly this hashtag")
    commands.add_period(parser)

    program.add(user).add_argument("user", metavar="ID", type=id_or_name, help="a number or @name")

    option = program.add(network).add_argument
    formats = partial(path_in, ("csv", *XML_FORMATS))
    option("out", metavar="OUT", type=formats, help="a .csv, .gexf or .graphml file")
    option("--user", metavar="ID", type=id_or_name, help="only links from or to this user")

    program.add(info)
    return program.run()
