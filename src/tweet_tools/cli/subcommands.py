"""What the command lines of the two stores share."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from average_degree import Failure, Json, not_empty
from tweet_reader.files.store_files import INDEX, READERS_LOCK
from tweet_tools.cli import options
from tweet_tools.cli.errors import run_command, say
from tweet_tools.cli.output import IsOwn, open_output, protect_tweets
from tweet_tools.export.graph_files import GRAPH_FORMATS

Command = Callable[[argparse.Namespace], str | None]  # A command returns its summary, if any.


class Summary(NamedTuple):
    """The lines that a store's command prints when it has read its sources."""

    lines: list[str]
    warnings: Sequence[str] = ()  # Even --quiet prints these, as one line. Some may be empty.


class CommandLine:
    """A program of subcommands, each of which takes the store's folder first."""

    def __init__(self, *, name: str, about: str, examples: str, store: str) -> None:
        self.store = store
        self.parser = options.command_line(about, examples, name)
        self.commands = self.parser.add_subparsers(required=True, metavar="COMMAND")
        self.parser.has_subcommands = True

    def add(self, command: Command) -> argparse.ArgumentParser:
        """Add a function as the subcommand of its name. Its docstring is its help."""
        about = command.__doc__
        parser: argparse.ArgumentParser = self.commands.add_parser(
            command.__name__, help=about, description=about
        )
        about_store = f"the {self.store.lower()}'s folder"
        parser.add_argument("store", metavar=self.store, type=not_empty, help=about_store)
        options.add_quiet(parser)
        parser.set_defaults(command=command)
        return parser

    def run(self) -> int:
        return run_command(self.dispatch, self.parser)

    def dispatch(self, args: argparse.Namespace) -> None:
        self.refuse_swapped_paths(args)
        summary = args.command(args)
        if summary and not args.quiet:
            say(summary)

    def refuse_swapped_paths(self, args: argparse.Namespace) -> None:
        """Fail if the store was given last, as in `add tweets.csv archive`, and show the cure."""
        sources = getattr(args, "sources", [])
        if not sources or not _looks_like_source(args.store):
            return
        last = sources[-1]
        meant = self.parser.words.copy()
        if not _looks_like_source(last):
            store = last
            meant.remove(last)
        elif os.path.isdir(args.store):
            return  # The folder may be meant as the store, and is then refused as not empty.
        else:
            store = self.store.lower()  # The store was left out.
        meant.insert(meant.index(args.store), store)
        raise Failure(
            f"{args.store} is not a valid {self.store.lower()}, whose folder must come first; did "
            f"you mean: {self.parser.prog} {shlex.join(meant)}"
        )


def _looks_like_source(path: str) -> bool:
    """Return whether a path is a file, or a folder that has files and is no store."""
    if path == "-":
        return True
    if not os.path.isdir(path):
        return os.path.exists(path)
    names = set(os.listdir(path))
    is_empty = all(name.startswith(".") for name in names)
    return not is_empty and names.isdisjoint([INDEX, READERS_LOCK])


def add_sources(parser: argparse.ArgumentParser) -> None:
    about = "a file of tweets, a folder, an archive, or - for standard input"
    parser.add_argument("sources", metavar="SOURCE", type=not_empty, nargs="+", help=about)
    options.add_field_options(parser)


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would be removed, and change nothing"
    )


def add_graph_file(parser: argparse.ArgumentParser) -> None:
    path = options.path_ending_in(*GRAPH_FORMATS)
    options.add_out(parser, "the file to write: .csv, .gexf or .graphml", path)


def add_memory(parser: argparse.ArgumentParser, *, default: int) -> None:
    parser.add_argument(
        "--memory",
        metavar="MB",
        type=options.positive,
        default=default,
        help=f"the most memory that DuckDB may use (default: {default})",
    )


def hide_pandas() -> None:
    """Keep pandas and numpy from being imported. Do not use this with Spark, which needs numpy.

    DuckDB and pyarrow load both if they can, only to check types against them. That costs each
    process half a second and 60 MB.
    """
    sys.meta_path.insert(0, _WithoutPandas)


class _WithoutPandas:
    """An import hook."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in ("pandas", "numpy"):
            raise ModuleNotFoundError(f"{name} is not used here", name=name)


@contextmanager
def output(path: str, store: str, is_own: IsOwn = lambda _: False) -> Iterator[BinaryIO]:
    """Open OUT as the other commands do. It may not lie inside the store."""
    protect_tweets(path, inputs=[os.path.realpath(store)], is_own=is_own)
    with open_output(path, is_own=is_own) as out:
        yield out


def print_json(value: Json) -> None:
    """Print a value as JSON. A byte in a path that is not UTF-8 is written as an escape."""
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    with open_output("-") as out:
        out.write(text.encode(errors="backslashreplace"))


def report_removal(
    args: argparse.Namespace, removed: Sequence[str], notes: Sequence[str], warnings: Sequence[str]
) -> None:
    """Say what `forget` took out. --quiet hides neither the warnings nor a dry run's result."""
    if args.quiet and not args.dry_run:
        if warnings:
            say("\n".join(warnings))
        return
    verb = "would remove" if args.dry_run else "removed"
    lines = [f"{verb} {thing}" for thing in removed]
    lines += [*notes, *warnings]
    if args.dry_run:
        lines.append("This was a dry run: nothing has changed.")
    say("\n".join(lines))


def conclude(summary: Summary, unread: Sequence[str], *, quiet: bool) -> None:
    """Print the summary; and if sources could not be read, name them and fail."""
    if not quiet:
        say("\n".join(summary.lines))
    elif any(summary.warnings):
        say("; ".join(filter(None, summary.warnings)))
    if unread:
        say("\n".join(unread))
        raise Failure(
            f"sources not read: {len(unread)}; the others were added. Repair the sources above, "
            "and run the command again"
        )
