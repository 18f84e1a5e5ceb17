"""Write users' text so that it stays text: in CSV, in XML, in Parquet and on a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO
from unicodedata import east_asian_width

from tweet_reader.columns.convert.formulas import with_apostrophes

# Spelling out the characters that a format cannot hold.


SPELT_OUT = r"\\(?=u[0-9a-f]{4})"  # A backslash that would be taken for one of ours.
UNFIT_FOR_UTF8 = re.compile(rf"[\ud800-\udfff]|{SPELT_OUT}")
STILL_UNFIT_FOR_XML = re.compile(r"[\0-\x1f\ud800-\udfff\ufffe\uffff]")  # Of what was `storable`.
UNFIT_FOR_XML = re.compile(f"{STILL_UNFIT_FOR_XML.pattern}|{SPELT_OUT}")
UNFIT_FOR_TERMINAL = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def escape(text: str, unfit: re.Pattern[str] = UNFIT_FOR_XML) -> str:
    r"""Spell out what XML cannot hold. Different texts stay different.

    >>> print(escape("a\0"), escape("\ud83d"), escape(r"a\u0000"), escape("café"))
    a\u0000 \ud83d a\u005cu0000 café
    """
    return unfit.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def storable(text: str) -> str:
    """Spell out only what UTF-8, and so Parquet, cannot hold: half an emoji, or a stray byte."""
    try:
        text.encode()  # Encoding finds a lone surrogate much faster than the pattern does.
    except UnicodeEncodeError:
        return escape(text, UNFIT_FOR_UTF8)
    return escape(text, UNFIT_FOR_UTF8) if "\\" in text else text


def is_wide(character: str) -> bool:
    """Return whether a character is as wide as two letters, as Chinese and emoji are."""
    return east_asian_width(character) in "WF"


def letters_in(text: str) -> int:
    """Return a text's width in letters."""
    return len(text) if text.isascii() else len(text) + sum(map(is_wide, text))


# CSV in which a spreadsheet finds no formula.


def csv_cell(value: object) -> str:
    """Spell one cell. The csv module would leave a lone CR unquoted, and refuse a NUL in 3.10."""
    if type(value) is int or (type(value) is str and value.isalnum()):
        return str(value)
    text = "" if value is None else str(value)
    if isinstance(value, str):
        text = with_apostrophes(text)
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def csv_line(row: Sequence[Any]) -> str:
    line = ",".join(map(csv_cell, row))
    return line + "\n" if line else '""\n'  # An empty line would be no row.


LINES_AT_ONCE = 4096


def in_blocks(lines: Iterator[str]) -> Iterator[str]:
    """Join lines into blocks of a few thousand, which are much faster to write than lines."""
    while text := "".join(islice(lines, LINES_AT_ONCE)):
        yield text


def write_lines(out: BinaryIO, lines: Iterator[str]) -> None:
    for text in in_blocks(lines):
        out.write(text.encode())


def write_csv(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_lines(out, map(csv_line, chain([header], rows)))


# A list in one cell.


def join_with_spaces(items: Iterable[str]) -> str:
    """Join some hashtags or accounts, so that splitting at spaces gives as many again.

    >>> join_with_spaces(["ann", "Bob Ross"])
    'ann Bob_Ross'
    """
    return " ".join("_".join(item.split()) for item in items)
