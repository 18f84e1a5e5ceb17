#!/usr/bin/env python3
"""Keep a tweet collection as Parquet files that answer by user, topic and time."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import average_degree as core
from tweet_tools.archive import added, layout
from tweet_tools.arguments import add_period, file_format, path_in, require
from tweet_tools.graph_files import XML_FORMATS, write_graph
from tweet_tools.store import subcommands
from tweet_tools.store.sources import find_files

if TYPE_CHECKING:
    from tweet_tools.archive.queries import Archive

EXAMPLES = """examples:
  tweet-archive add archive/ crawl/ stream.jsonl.gz --topic floods
  tweet-archive tweets archive/ --topic floods --since 2021-03-01 | average-degree - -
  tweet-archive user archive/ @name
  tweet-archive network archive/ users.gexf"""


def reading(args: argparse.Namespace) -> AbstractContextManager[Archive]:
    require("store", "duckdb")
    from tweet_tools.archive import queries

    return queries.reading(args.store, args.memory)


def show(value: core.Json) -> str:
    with core.open_output("-") as out:
        out.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")
    return ""


def add(args: argparse.Namespace) -> str:
    """Add files of tweets, pickles, folders of them, or other archives."""
    require("store", "duckdb", "pyarrow")
    folder, summary = layout.open_archive(args.store), []
    files, unread = find_files(args.sources, folder.root)
    with folder.writing({"shelves": {}}) as change:
        index, before = change.index, layout.count_tweets(change.index)
        stamps = {path: added.stamp_of(path, [*args.column, args.time_format]) for path in files}
        topics = {path: added.topics_of(path, args.topic) for path in files}
        if new := {
            p: topics[p] for p in files if not added.is_added(index, p, stamps[p], topics[p])
        }:
            from tweet_tools.archive.adding import add_files  # It is slow to import.
            from tweet_tools.archive.intake import report

            parser = core.Parser(columns=args.column, time_format=args.time_format)
            intakes = add_files(change, new, parser, args.memory, args.quiet)
            for intake in intakes:
                if intake.unread:
                    unread.append(intake.unread)
                elif intake.taken["tweets"] or not intake.rejected["tweets"]:
                    added.remember(index, intake.path, stamps[intake.path], intake.topics)
            summary = report(intakes)
    if len(new) < len(topics):
        summary.append(f"unchanged sources, not read again: {len(topics) - len(new)}")
    after = layout.count_tweets(index)
    summary.append(f"new tweets: {after - before}, now in the archive: {after}")
    return subcommands.conclude(summary, unread, args.quiet)


def tweets(args: argparse.Namespace) -> str:
    """Print tweets as JSON Lines, in time order."""
    quiet = args.quiet or os.isatty(1)
    with reading(args) as archive, subcommands.output("-", args.store) as out:
        chosen = archive.choose(args.topic, args.since, args.until, args.hashtag, args.match_case)
        lines = archive.tweets(find_user(archive, args.user), chosen)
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
    with reading(args) as archive, subcommands.output(args.out, args.store) as out:
        chosen = archive.choose(args.topic, args.since, args.until)
        table = archive.network(find_user(archive, args.user), chosen)
        write_graph(out, file_format(args.out), table)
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
    program = subcommands.CommandLine("tweet-archive", __doc__, EXAMPLES, "ARCHIVE")

    parsers = {command: program.add(command) for command in (add, tweets, user, network, info)}
    several: Any = {"action": "append", "default": []}

    subcommands.add_sources(parsers[add])
    parsers[add].add_argument("--topic", metavar="NAME", help="a topic for these tweets", **several)

    option = parsers[tweets].add_argument
    option("--user", metavar="ID", type=id_or_name, help="by this author, or @name")
    option("--hashtag", metavar="TAG", help="with any of these hashtags, in any case", **several)
    option("--match-case", action="store_true", help="compare those hashtags exactly")

    parsers[user].add_argument("user", metavar="ID", type=id_or_name, help="a number or @name")

    option = parsers[network].add_argument
    formats = partial(path_in, ("csv", *XML_FORMATS))
    option("out", metavar="OUT", type=formats, help="a .csv, .gexf or .graphml file")
    option("--user", metavar="ID", type=id_or_name, help="only links from or to this user")

    for parser in (parsers[tweets], parsers[network]):
        parser.add_argument("--topic", metavar="NAME", help="under any of these topics", **several)
        add_period(parser)
    for command, parser in parsers.items():
        subcommands.add_memory(parser, 450 if command is add else 600)
    return program.run()


if __name__ == "__main__":
    sys.exit(main())
