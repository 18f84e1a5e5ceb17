#!/usr/bin/env python3
"""Keep a tweet collection as Parquet files that answer by user, topic and time."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import AbstractContextManager
from itertools import islice
from typing import TYPE_CHECKING

from average_degree import Failure, Json
from tweet_reader.parser import Parser
from tweet_reader.progress import progress_bar
from tweet_tools.archive import layout
from tweet_tools.archive.added import Offer
from tweet_tools.command import options, subcommands
from tweet_tools.command.output import open_output
from tweet_tools.command.running import require
from tweet_tools.export.graph_files import XML_HEADER, write_graph
from tweet_tools.store.sources import find_files

if TYPE_CHECKING:
    from tweet_tools.archive.queries import Archive

EXAMPLES = """examples:
  tweet-archive add archive/ crawl/ stream.jsonl.gz --topic floods
  tweet-archive tweets archive/ --topic floods --since 2021-03-01 | average-degree - -
  tweet-archive user archive/ @name
  tweet-archive network archive/ users.gexf"""
NETWORK_HEADER = rb"source,target,kind,weight\r?\n|" + XML_HEADER
ADD_MEMORY = 450  # MB.
QUERY_MEMORY = 600


def add(args: argparse.Namespace) -> None:
    """Add files of tweets, pickles, folders of them, or other archives."""
    require("duckdb", "pyarrow", extra="store")
    folder = layout.open_archive(args.store)
    files, unread = find_files(args.sources, folder.root)
    parser = options.with_field_options(Parser(), args)
    summary = subcommands.Summary([])
    with folder.writing({"shelves": {}}) as change:
        before = layout.count_tweets(change.index)
        offers = [Offer.of(path, args.topic, parser) for path in dict.fromkeys(files)]
        new = [offer for offer in offers if not offer.is_in(change.index)]
        if new:
            from tweet_tools.archive import adding  # Only now, because it is slow to import.

            intakes = adding.take_in_all(change, new, parser, quiet=args.quiet)
            if len(new) == len(offers) and all(intake.passed_over for intake in intakes):
                raise Failure(intakes[0].passed_over)
            adding.stage(change, new, intakes, memory=args.memory, quiet=args.quiet)
            unread += [intake.unread for intake in intakes if intake.unread]
            summary = adding.report(intakes)
    if len(new) < len(offers):
        summary.lines.append(f"unchanged sources, not read again: {len(offers) - len(new)}")
    after = layout.count_tweets(change.index)
    summary.lines.append(f"new tweets: {after - before}, now in the archive: {after}")
    subcommands.conclude(summary, unread, quiet=args.quiet)


def tweets(args: argparse.Namespace) -> None:
    """Print tweets as JSON Lines, in time order."""
    with reading(args) as archive, subcommands.output("-", args.store) as out:
        tests = archive.choose(
            topics=args.topic,
            since=args.since,
            until=args.until,
            hashtags=args.hashtag,
            match_case=args.match_case,
        )
        lines = archive.tweets(find_user(archive, args.user), tests)
        with progress_bar(quiet=args.quiet or os.isatty(1), unit=" tweets") as advance:
            while some := list(islice(lines, 2048)):
                out.write("\n".join(some).encode() + b"\n")
                advance(len(some))


def user(args: argparse.Namespace) -> None:
    """Print a user's profile and its snapshots, as JSON."""
    with reading(args) as archive:
        print_json(archive.user(archive.user_id(args.user)))


def network(args: argparse.Namespace) -> None:
    """Write who replied to, retweeted or quoted whom, and how often."""
    with reading(args) as archive, subcommands.output(args.out, args.store, NETWORK_HEADER) as out:
        tests = archive.choose(topics=args.topic, since=args.since, until=args.until)
        graph = archive.network(find_user(archive, args.user), tests)
        write_graph(out, options.file_format(args.out), graph)


def info(args: argparse.Namespace) -> None:
    """Print the years, topics, counts and size, as JSON."""
    with reading(args) as archive:
        print_json(archive.info())


def reading(args: argparse.Namespace) -> AbstractContextManager[Archive]:
    require("duckdb", extra="store")
    from tweet_tools.archive import queries

    return queries.reading(args.store, memory=args.memory)


def print_json(value: Json) -> None:
    with open_output("-") as out:
        out.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")


def id_or_name(text: str) -> int | str:
    if text.startswith("@"):
        return text.removeprefix("@")
    if not (text.isdecimal() and int(text) < 2**63):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a user's number nor an @name")
    return int(text)


def find_user(archive: Archive, user: int | str | None) -> int | None:
    return None if user is None else archive.user_id(user)


def add_topic(parser: argparse.ArgumentParser, *, help: str) -> None:
    parser.add_argument("--topic", metavar="NAME", action="append", default=[], help=help)


def add_selection(parser: argparse.ArgumentParser, *, user_help: str) -> None:
    parser.add_argument("--user", metavar="ID", type=id_or_name, help=user_help)
    add_topic(parser, help="under any of these topics")
    options.add_period(parser)


def main() -> int:
    program = subcommands.CommandLine(
        name="tweet-archive", about=__doc__, examples=EXAMPLES, store="ARCHIVE"
    )

    parser = program.add(add)
    subcommands.add_sources(parser)
    add_topic(parser, help="a topic for these tweets")
    subcommands.add_memory(parser, default=ADD_MEMORY)

    parser = program.add(tweets)
    add_selection(parser, user_help="by this author, or @name")
    parser.add_argument(
        "--hashtag",
        metavar="TAG",
        action="append",
        default=[],
        help="with any of these hashtags, in any case",
    )
    parser.add_argument("--match-case", action="store_true", help="compare those hashtags exactly")
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(user)
    parser.add_argument("user", metavar="ID", type=id_or_name, help="a number or @name")
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(network)
    subcommands.add_graph_file(parser)
    add_selection(parser, user_help="only links from or to this user")
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(info)
    subcommands.add_memory(parser, default=QUERY_MEMORY)
    return program.run()


if __name__ == "__main__":
    sys.exit(main())
