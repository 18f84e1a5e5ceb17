"""What the store's two command lines share."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import average_degree as core
from tweet_tools.graph_files import GRAPH_START

Command = Callable[[argparse.Namespace], str]


class WrongCall(Exception):
    """Options that do not go together."""


class CommandLine:
    """A program of subcommands, each of which takes the store's folder first."""

    def __init__(self, name: str, about: str | None, examples: str, store: str) -> None:
        self.store, raw = store, argparse.RawDescriptionHelpFormatter
        self.parser = argparse.ArgumentParser(name, None, about, examples, formatter_class=raw)
        self.commands = self.parser.add_subparsers(required=True, metavar="COMMAND")

    def add(self, command: Command) -> argparse.ArgumentParser:
        about = command.__doc__
        parser = self.commands.add_parser(command.__name__, help=about, description=about)
        parser.add_argument("store", metavar=self.store)
        parser.add_argument("--quiet", action="store_true", help="no summary and no progress bar")
        parser.set_defaults(command=command)
        return parser

    def run(self) -> int:
        sys.meta_path.insert(0, WithoutPandas)
        return core.run(self.dispatch, self.parser)

    def dispatch(self, args: argparse.Namespace) -> None:
        try:
            if (summary := args.command(args)) and not args.quiet:
                print(summary, file=sys.stderr)
        except WrongCall as error:
            self.parser.error(str(error))


def add_sources(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="+", help="a file, a folder, an archive or -")
    add("--column", metavar="ROLE=NAME", action="append", default=[], help="as in time=posted")
    add("--time-format", metavar="FORMAT", help="how a table spells times, as for strptime")


def add_memory(parser: argparse.ArgumentParser, default: int) -> None:
    about = f"DuckDB's limit (default: {default})"
    parser.add_argument("--memory", metavar="MB", type=core.positive, default=default, help=about)


class WithoutPandas:
    """An import hook. DuckDB and pyarrow load pandas if they can, only to check types against it,
    which costs each process half a second and 60 MB."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not used here", name=name)


@contextmanager
def output(path: str, store: str, ours: bytes = GRAPH_START) -> Iterator[BinaryIO]:
    """Open OUT as the main script does. It may not lie inside the store."""
    core.protect_tweets(path, [os.path.realpath(store)], ours)
    with core.open_output(path) as out:
        yield out


def conclude(summary: Sequence[str], unread: Sequence[str], quiet: bool) -> str:
    """Return the summary; but if sources could not be read, name them and fail."""
    if not unread:
        return "\n".join(summary)
    print(*([] if quiet else summary), *unread, sep="\n", file=sys.stderr)
    raise core.Failure(
        f"sources not read: {len(unread)}; the others are in. Repair these and rerun"
    )
