"""Ids as users give them: as an argument, or in a file with one on each line."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator

from average_degree import Failure
from tweet_reader.errors import naming
from tweet_reader.lines import line_chunks, to_text
from tweet_reader.packaging import detect_packaging, read_blocks

AROUND_AN_ID = " \t\r\n\ufeff\"'"
HEADER = re.compile(r"[A-Za-z_ .]+")  # As in `id` or `Tweet ID`.


def is_id(text: str) -> bool:
    return text.isdecimal() and len(text) < 20 and int(text) < 2**63


def tweet_id(text: str) -> int:
    if not is_id(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a tweet's number")
    return int(text)


def id_or_name(text: str) -> int | str:
    if is_id(text):
        return int(text)
    if not text.startswith("@"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a user's number nor an @name")
    return text.removeprefix("@")


def read_ids(path: str) -> Iterator[int]:
    """Yield the ids in a file, or on standard input. Only its first line may be a header."""
    for number, line in numbered_lines(path):
        text = to_text(line).strip(AROUND_AN_ID)
        is_header = number == 1 and HEADER.fullmatch(text)
        if is_id(text):
            yield int(text)
        elif text and not is_header:
            cure = "give one whole id on each line, and nothing else"
            raise Failure(f"{path}:{number}: {text[:40]!r} is not a tweet's number; {cure}")


def numbered_lines(path: str) -> Iterator[tuple[int, bytes]]:
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file, naming(path):
        _, blocks = detect_packaging(read_blocks(file), path)
        for chunk in line_chunks(blocks, path):
            if chunk.loss:
                raise Failure(f"{path}: {chunk.loss}; fetch it again")
            yield from enumerate(chunk.lines, chunk.first_number)
