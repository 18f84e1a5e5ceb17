"""What the store's two command lines share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import average_degree as core
from command_support import moment
from graph_export import EARLIER_OUTPUT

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

    def dispatch(self, args: argparse.Namespace) -> str:
        try:
            return str(args.command(args))
        except WrongCall as error:
            self.parser.error(str(error))


def add_period(parser: argparse.ArgumentParser, read: Callable[[str], int] = moment) -> None:
    parser.add_argument("--since", metavar="T", type=read, help="from this time on (ISO, UTC)")
    parser.add_argument("--until", metavar="T", type=read, help="before this time")


class WithoutPandas:
    """An import hook. DuckDB and pyarrow load pandas if they can, only to check types against it,
    which costs each process half a second and 60 MB."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not used here", name=name)


@contextmanager
def output(path: str, store: str) -> Iterator[BinaryIO]:
    """Open OUT as the main script does. It may not lie inside the store."""
    core.protect_tweets(path, [store], EARLIER_OUTPUT)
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
