"""What the companions' command lines share, beyond what `average_degree` gives them."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from average_degree import Damaged, Failure, parse_time

IN_HELP = "a file of tweets (JSON, CSV and others), a folder, or - for standard input"


def require(extra: str, *modules: str) -> None:
    """Fail with the install line unless these modules can be imported."""
    for module in modules:
        if not find_spec(module):
            cure = f"in the project's folder, run: python -m pip install '.[{extra}]'"
            raise Failure(f"{module} is missing; {cure}")


def moment(text: str) -> int:
    """Read a time as tweets spell it, or an ISO date or minute, which mean their start in UTC."""
    for spelling in (text, text + "T00:00:00", text[:16] + ":00" + text[16:]):
        with suppress(Damaged):
            return parse_time(spelling)
    raise argparse.ArgumentTypeError(f"{text!r} is not like 2016-03-24 or 2016-03-24T17:51:10Z")


def file_format(path: str) -> str:
    return Path(path).suffix.lower().lstrip(".")


def path_in(formats: Collection[str], path: str) -> str:
    """An argument type, given its first argument: a path whose ending names one of the formats."""
    if file_format(path) not in formats:
        raise argparse.ArgumentTypeError(f"{path!r} must end in .{' or .'.join(formats)}")
    return path


def add_period(parser: argparse.ArgumentParser, read: Callable[[str], int] = moment) -> None:
    parser.add_argument("--since", metavar="T", type=read, help="from this time on (ISO, UTC)")
    parser.add_argument("--until", metavar="T", type=read, help="before this time")
