"""The options that several commands take, each declared once, and the types of their values."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from average_degree import RELEASE, Damaged, not_empty, parse_time
from tweet_reader.model.times import parse_zone
from tweet_tools.cli.errors import WrongCall
from tweet_tools.cli.mistakes import OUTPUT_OPTION, CommandParser, possible_options

if TYPE_CHECKING:
    from tweet_reader.model.parser import Parser


class Once(argparse.Action):
    """Refuses a second value for an option, which would otherwise silently replace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(args, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "this option takes one value; give it once")
        setattr(args, self.dest, value)


def command_line(about: str, examples: str, name: str | None = None) -> CommandParser:
    """Return a parser that has only --help and --version. `about` starts with a line that
    describes the command."""
    parser = CommandParser(
        prog=name,
        description=about.splitlines()[0],
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=RELEASE)
    return parser


def add_in(parser: argparse.ArgumentParser, **how: Any) -> None:
    about = "a file of tweets (JSON, CSV and others), a folder, or - for standard input"
    parser.add_argument("source", metavar="IN", type=not_empty, help=about, **how)


def add_out(
    parser: argparse.ArgumentParser,
    about: str = "the file to write, or - for standard output",
    read: Callable[[str], str] = not_empty,
) -> None:
    """Add OUT, which the user gives either as the last argument or with -o.

    argparse cannot have an optional argument after a list of inputs, so this looks for -o first.
    """
    add = parser.add_argument
    has_option = any(map(OUTPUT_OPTION.fullmatch, possible_options(sys.argv[1:])))
    if not has_option:
        add("out", metavar="OUT", type=read, help=about)
    add(
        "-o",
        "--output",
        dest="out",
        metavar="OUT",
        type=read,
        action=Once,
        required=has_option,
        help="give OUT here, instead of as the last argument",
    )


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--order",
        choices=["file", "time"],
        help=(
            "keep the order of the file, or sort by time (default: sort tables, search results "
            "and timelines, but not streams)"
        ),
    )
    add(
        "--strict",
        action="store_true",
        help="stop at the first damaged record, instead of skipping it",
    )
    add(
        "--jobs",
        metavar="N",
        type=positive,
        help="the number of processes that parse the input (default: one per core, up to 8)",
    )
    add_quiet(parser)
    add_field_options(parser)


def add_quiet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--quiet",
        action="store_true",
        help="print no summary, except a line if records were damaged",
    )


def add_field_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--column",
        metavar="ROLE=NAME",
        action="append",
        default=[],
        help=(
            "choose a column by name or number, as in time=posted; the roles are time, clock, "
            "offset, text, hashtags, id, author, language and retweet"
        ),
    )
    add(
        "--time-format",
        metavar="FORMAT",
        help=(
            "the format of a table's times, as for Python's strptime, such as '%%d/%%m/%%Y %%H:%%M'"
        ),
    )
    about = "the time zone of input times that have no offset, such as Europe/Berlin (default: UTC)"
    add("--input-timezone", metavar="ZONE", type=zone_name, action=Once, help=about)
    about = "the encoding of text files that are not in UTF-8, such as cp1251 or shift_jis"
    add("--encoding", metavar="NAME", type=encoding_name, action=Once, help=about)


def with_field_options(parser: Parser, args: argparse.Namespace) -> Parser:
    """Return a parser that follows --column, --time-format and the like."""
    return replace(
        parser,
        columns=args.column,
        time_format=args.time_format,
        input_timezone=args.input_timezone,
        encoding=args.encoding,
    )


def encoding_name(text: str) -> str:
    from tweet_reader.model.parser import parse_encoding  # Here, because a query needs no reader.

    try:
        return parse_encoding(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def zone_name(text: str) -> str:
    try:
        parse_zone(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def positive(text: str) -> int:
    return more_than_zero(int(text), text)


def more_than_zero(number: int, text: str) -> int:
    if number < 1:
        raise argparse.ArgumentTypeError(f"{text!r} must be more than 0")
    return number


def moment(text: str) -> int:
    """Read a time as tweets spell it, or an ISO date or minute, which mean their start in UTC."""
    as_day = text + "T00:00:00"
    as_minute = text[:16] + ":00" + text[16:]  # Any offset follows the seconds.
    for spelling in (text, as_day, as_minute):
        with suppress(Damaged):
            return parse_time(spelling)
    raise argparse.ArgumentTypeError(f"{text!r} is not like 2016-03-24 or 2016-03-24T17:51:10Z")


def add_period(
    parser: argparse.ArgumentParser, read: Callable[[str], object] = moment, zone: str = "UTC"
) -> None:
    add = parser.add_argument
    add(
        "--since",
        metavar="T",
        type=read,
        action=Once,
        help=f"only tweets from this date or time on, such as 2016-03-24T19:20 ({zone})",
    )
    add("--until", metavar="T", type=read, action=Once, help="only tweets before this date or time")


def comma_list(text: str) -> list[str]:
    """Read an option's value that is a list with commas. An empty list is refused.

    >>> comma_list("rain, flood,")
    ['rain', 'flood']
    """
    items = [item.strip() for item in text.split(",") if item.strip()]
    if not items:
        raise argparse.ArgumentTypeError("the value is empty")
    return items


# The endings of output files.


KNOWN_FORMATS = set(  # A program that opens a file with one of these endings expects that format.
    """csv tsv json jsonl ndjson xml html htm xls xlsx xlsm xlsb ods numbers doc docx odt rtf pptx
    parquet feather arrow orc avro h5 hdf5 pkl pickle rds rdata dta sav db sqlite duckdb
    pdf png svg jpg jpeg gif tif tiff eps webp gexf graphml gml gephi
    zip gz bz2 xz zst tar tgz 7z""".split()
)


def check_ending(path: str, *formats: str) -> None:
    """Refuse a path whose ending names a format other than these. It may have an unknown ending,
    such as `.out`, or none."""
    ending = file_format(path)
    if ending in KNOWN_FORMATS and ending not in formats:
        raise WrongCall(
            f"cannot write {path!r} in the format .{ending}; this output can be "
            f".{' or .'.join(formats)}"
        )


def file_format(path: str) -> str:
    """Return the ending of a path in lower case, without its dot."""
    return Path(path).suffix.lower().lstrip(".")


def path_ending_in(*formats: str) -> Callable[[str], str]:
    """Return an argument's type: a path whose ending names one of the formats."""

    def path(text: str) -> str:
        if file_format(not_empty(text)) not in formats:
            raise argparse.ArgumentTypeError(f"{text!r} must end in .{' or .'.join(formats)}")
        return text

    return path
