"""Refuse an OUT whose replacement would lose data."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path

from average_degree import Failure
from tweet_reader.lines import to_text
from tweet_reader.packaging import read_blocks
from tweet_tools.command.output import DESCRIPTOR

INSPECTED = 1 << 20  # Bytes of an existing OUT.
SIGN_OF_DATA = r"""(?xs)
    [\0-\t\udc80-\udcff].{3}  # Binary, or tabs; but not a letter that the last byte cuts.
    | \A\W*[{[<]              # JSON or XML.
    | \A%PDF                  # Even one without a binary part.
    | p0\n                    # A pickle as text.
    | [,;|]\S                 # A row of a table.
    | \# | created_at         # Tweets.
    """
DELIMITER = re.compile(r"[,;|]")


def protect_tweets(path: str, *, inputs: Collection[str], own_header: bytes) -> None:
    """Refuse an OUT that lies among some real paths, or that holds data. Plain text may be
    replaced, and so may a file that starts with a pattern for the command's own header."""
    target = Path(os.path.realpath("/dev/stdout" if path == "-" else path))
    if any(str(place) in inputs for place in (target, *target.parents)):
        raise Failure(f"{path} is the input, or lies inside it; choose another OUT")
    if DESCRIPTOR.fullmatch(path) or not target.is_file():
        return
    if not may_be_replaced(target, own_header):
        raise Failure(f"{path} looks like tweets or other data; remove it, or rename OUT")


def may_be_replaced(target: Path, own_header: bytes) -> bool:
    if holds_only_numbers(target):  # As after the challenge's last run, so that is told quickly.
        return True
    from tweet_reader.detect import (
        Finding,
        probe,  # Only now, because most runs need none of it.
    )

    finding = probe(str(target))
    if finding is Finding.TWEETS:
        return False
    with open(target, "rb") as file:
        head = file.read(INSPECTED)
    if re.match(own_header, head):
        return True
    return finding is Finding.NOTHING and is_plain_text(to_text(head))


def holds_only_numbers(target: Path) -> bool:
    with open(target, "rb") as file:
        return not any(block.translate(None, b"0123456789.\r\n") for block in read_blocks(file))


def is_plain_text(text: str) -> bool:
    lines_with_delimiters = list(filter(DELIMITER.search, text.split("\n")))
    return len(lines_with_delimiters) < 2 and not re.search(SIGN_OF_DATA, text)
