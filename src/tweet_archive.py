#!/usr/bin/env python3
"""Keep tweets as Parquet files, without duplicates, and select them by user, topic and time."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import TYPE_CHECKING

from average_degree import Failure, Json, not_empty
from tweet_reader.files.lines import line_chunks, to_text
from tweet_reader.files.packaging import detect_packaging, read_blocks
from tweet_reader.model.errors import errors_naming
from tweet_reader.model.ids import END_OF_IDS, NEGATIVE_KEY, URI, as_id
from tweet_reader.system import progress_bar
from tweet_tools.archive import schema
from tweet_tools.cli import options, subcommands
from tweet_tools.cli.errors import WrongCall, require
from tweet_tools.cli.output import starts_with
from tweet_tools.export.graph_files import XML_HEADER, write_graph

if TYPE_CHECKING:
    from tweet_tools.archive.forget import Planner
    from tweet_tools.archive.query import Archive


# Ids as users give them: as an argument, in a file with one on each line, or in the results of
# X's batch compliance service.


AROUND_AN_ID = " \t\r\n\ufeff\"'"
HEADER = re.compile(r"[A-Za-z_ .]+")  # As in `id` or `Tweet ID`.
OTHER_ID = re.compile(r"[\w-]*\d[\w-]*")  # As in `t-17` or a hash.


def as_tweet_id(text: str) -> str | None:
    """Return a tweet's id or its negative key, if a text is one. A link to a tweet gives its id."""
    if text.isdecimal():
        return text if len(text) < 20 and int(text) < END_OF_IDS else None
    if NEGATIVE_KEY.fullmatch(text):
        return text
    is_like_an_id = URI.fullmatch(text) or OTHER_ID.fullmatch(text)
    return as_id(text) if is_like_an_id else None


def tweet_id(text: str) -> str:
    found = as_tweet_id(text)
    if found is None:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a tweet's id; give the whole id, or a link to the tweet"
        )
    return found


def id_or_name(text: str) -> str:
    if text.isdecimal() and not as_tweet_id(text) or not text.removeprefix("@"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a user's id nor an @name")
    return text


def read_ids(path: str) -> Iterator[str]:
    """Yield the ids in a file, or on standard input. Only its first line may be a header."""
    for number, line in numbered_lines(path):
        text = to_text(line).strip(AROUND_AN_ID)
        is_header = number == 1 and HEADER.fullmatch(text)
        event = compliance_event(text)
        if event and event["action"] != "delete":
            continue
        found = as_tweet_id(str(event["id"]) if event else text)
        if found:
            yield found
        elif text and not is_header:
            cure = "give one whole id on each line, and nothing else"
            raise Failure(f"{path}:{number}: {text[:40]!r} is not a tweet's id; {cure}")


def compliance_event(line: str) -> Json | None:
    """Parse a line such as `{"id": "20", "action": "delete"}`. Return None for any other line."""
    try:
        event: Json = json.loads(line) if line.startswith("{") else {}
    except ValueError:
        return None
    return event if "id" in event and "action" in event else None


def numbered_lines(path: str) -> Iterator[tuple[int, bytes]]:
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file, errors_naming(path):
        _, blocks = detect_packaging(read_blocks(file), path)
        for chunk in line_chunks(blocks, path):
            if chunk.loss:
                raise Failure(f"{path}: {chunk.loss}; fetch it again")
            yield from enumerate(chunk.lines, chunk.first_number)


# The subcommands.


EXAMPLES = """examples:
  tweet-archive add archive/ crawl/ stream.jsonl.gz --topic floods
  tweet-archive tweets archive/ --topic floods --since 2021-03-01 | average-degree - -
  tweet-archive user archive/ @name
  tweet-archive network archive/ users.gexf
  tweet-archive forget archive/ --ids deleted.txt --dry-run"""
is_network = starts_with(rb"source,target,kind,weight\r?\n|" + XML_HEADER)
ADD_MEMORY = 450  # MB.
QUERY_MEMORY = 600


def add(args: argparse.Namespace) -> None:
    """Add files of tweets, pickles, folders of them, or other archives."""
    require("duckdb", "pyarrow", "msgspec", extra="store")
    from tweet_tools.archive.add import AddRun  # Here, so that a query need not load the reader.
    from tweet_tools.archive.added import AddedSources, SourceFile
    from tweet_tools.store.readings import FieldOptions
    from tweet_tools.store.sources import find_files

    folder = schema.open_archive(args.store)
    files, unread, notes = find_files(args.sources, folder.root)
    given = FieldOptions.of(args)
    if args.repair:
        folder.load_index()  # Fail if there is no archive to repair.
    with folder.writing({"shelves": {}, "sources": {}}) as change:
        added = AddedSources.of(change.root, change.index)
        addition = AddRun(
            change=change,
            added=added,
            sources=list(SourceFile.all_of(dict.fromkeys(files), args.topic, given, added)),
            is_repair=args.repair,
            memory=args.memory,
            quiet=args.quiet,
            unread=unread,
        )
        summary = addition.run()
    summary.lines.extend(notes)
    subcommands.conclude(summary, addition.unread, quiet=args.quiet)


def forget(args: argparse.Namespace) -> None:
    """Remove tweets or users permanently, or remove a topic from its tweets."""
    names_tweets = args.user or args.id or args.ids or args.same_as
    if args.topic and names_tweets:
        raise WrongCall(
            "--topic removes a label from all its tweets; give it alone, without --user, --id, "
            "--ids or --same-as"
        )
    if not args.topic and not names_tweets:
        raise WrongCall("say what to forget: give --user, --id, --ids, --same-as or --topic")
    require("duckdb", "pyarrow", extra="store")
    from tweet_tools.archive.forget import plan_to_forget

    remove(args, plan_to_forget, topics=args.topic, archives=args.same_as)


def unforget(args: argparse.Namespace) -> None:
    """Allow forgotten tweets or users to be added again."""
    if not (args.user or args.id or args.ids):
        raise WrongCall("say what to allow again: give --user, --id or --ids")
    require("duckdb", "pyarrow", extra="store")
    from tweet_tools.archive.forget import plan_to_unforget

    remove(args, plan_to_unforget, topics=[], archives=[])


def remove(
    args: argparse.Namespace, plan: Planner, *, topics: list[str], archives: list[str]
) -> None:
    from tweet_tools.archive.forget import ForgetRequest, carry_out

    ids = list(args.id)
    for path in args.ids:
        ids += read_ids(path)
    request = ForgetRequest(topics=topics, users=args.user, ids=ids, archives=archives)
    removal = carry_out(
        args.store, plan, request, dry_run=args.dry_run, memory=args.memory, quiet=args.quiet
    )
    subcommands.report_removal(args, removal.things, removal.notes, removal.warnings)


def tweets(args: argparse.Namespace) -> None:
    """Print tweets as JSON Lines, in time order."""
    with reading(args) as archive, subcommands.output("-", args.store) as out:
        users = archive.user_keys(args.user)
        tests = archive.choose(
            users=users,
            topics=args.topic,
            since=args.since,
            until=args.until,
            hashtags=args.hashtag,
            match_case=args.match_case,
            ids=args.id,
            conversations=args.conversation,
        )
        lines = archive.tweets(users, tests, with_context=args.context)
        with progress_bar(quiet=args.quiet or os.isatty(1), unit=" tweets") as advance:
            while some := list(islice(lines, 2048)):
                out.write("\n".join(some).encode() + b"\n")
                advance(len(some))


def user(args: argparse.Namespace) -> None:
    """Print a user's newest profile and the earlier ones, as JSON."""
    with reading(args) as archive:
        subcommands.print_json(archive.user(args.user))


def network(args: argparse.Namespace) -> None:
    """Write who replied to, retweeted or quoted whom, and how often."""
    with reading(args) as archive, subcommands.output(args.out, args.store, is_network) as out:
        tests = archive.choose(topics=args.topic, since=args.since, until=args.until)
        users = archive.user_keys(args.user)
        lines = archive.links_without_target(users, tests)
        write_graph(out, options.file_format(args.out), archive.network(users, tests))
    if lines:
        subcommands.conclude(subcommands.Summary(lines), unread=[], quiet=args.quiet)


def info(args: argparse.Namespace) -> None:
    """Print the years, topics, counts and size, as JSON."""
    with reading(args) as archive:
        subcommands.print_json(archive.info())


def reading(args: argparse.Namespace) -> AbstractContextManager[Archive]:
    require("duckdb", extra="store")
    from tweet_tools.archive import query

    return query.reading(args.store, memory=args.memory)


def add_list(
    parser: argparse.ArgumentParser, option: str, read: Callable[[str], object], *, help: str
) -> None:
    """Add an option that may be repeated, given as in `--user ID`."""
    flag, metavar = option.split()
    parser.add_argument(flag, metavar=metavar, type=read, action="append", default=[], help=help)


def add_selection(parser: argparse.ArgumentParser, *, user_help: str) -> None:
    add_list(parser, "--user ID", id_or_name, help=user_help)
    add_list(parser, "--topic NAME", not_empty, help="only tweets with this topic; may be repeated")
    options.add_period(parser)


def add_tweets_and_users(parser: argparse.ArgumentParser) -> None:
    add_list(
        parser,
        "--user ID",
        id_or_name,
        help="all tweets and profiles of this account, given by its id or as @name",
    )
    add_list(parser, "--id ID", tweet_id, help="the tweet with this id; may be repeated")
    add_list(
        parser,
        "--ids FILE",
        not_empty,
        help="the tweets whose ids are in this file: one on each line, or X's compliance results",
    )
    subcommands.add_dry_run(parser)
    subcommands.add_memory(parser, default=ADD_MEMORY)


def main() -> int:
    subcommands.hide_pandas()
    program = subcommands.CommandLine(
        name="tweet-archive", about=__doc__, examples=EXAMPLES, store="ARCHIVE"
    )

    parser = program.add(add)
    subcommands.add_sources(parser)
    add_list(
        parser, "--topic NAME", not_empty, help="label the tweets with this topic; may be repeated"
    )
    parser.add_argument(
        "--repair",
        action="store_true",
        help="rebuild lost files of the archive by reading all the given sources again",
    )
    subcommands.add_memory(parser, default=ADD_MEMORY)

    parser = program.add(forget)
    add_tweets_and_users(parser)
    add_list(parser, "--same-as ARCHIVE", not_empty, help="all that another archive has forgotten")
    add_list(
        parser,
        "--topic NAME",
        not_empty,
        help="remove this topic from its tweets, and keep the tweets",
    )

    add_tweets_and_users(program.add(unforget))

    parser = program.add(tweets)
    add_selection(
        parser,
        user_help="only tweets by this account, given by its id or as @name; may be repeated",
    )
    add_list(parser, "--id ID", tweet_id, help="only the tweet with this id; may be repeated")
    add_list(
        parser,
        "--conversation ID",
        tweet_id,
        help="only the conversation that starts with this tweet",
    )
    parser.add_argument(
        "--hashtag",
        metavar="TAG",
        type=options.comma_list,
        action="extend",
        default=[],
        help="only tweets with this hashtag, in any case; may be repeated, or be a list: a,b",
    )
    parser.add_argument(
        "--match-case", action="store_true", help="make --hashtag match the case exactly"
    )
    parser.add_argument(
        "--context",
        action="store_true",
        help="include tweets that were only retweeted, quoted or answered by collected ones",
    )
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(user)
    parser.add_argument("user", metavar="ID", type=id_or_name, help="the account's id, or @name")
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(network)
    subcommands.add_graph_file(parser)
    add_selection(parser, user_help="only links from or to this account; may be repeated")
    subcommands.add_memory(parser, default=QUERY_MEMORY)

    parser = program.add(info)
    subcommands.add_memory(parser, default=QUERY_MEMORY)
    return program.run()


if __name__ == "__main__":
    sys.exit(main())
