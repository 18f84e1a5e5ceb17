"""A table in which no tweets were found.

One that may hold tweets all the same is refused. One of something else, such as a list of users,
may lie in a folder beside the tweets, and counts as one damaged record.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields.roles import find_roles, what_is_lacking
from tweet_reader.fields.times import readings
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Header
from tweet_reader.raw.sample import Sample

HASHTAG = re.compile(rb"\s#\w")


@dataclass(frozen=True, kw_only=True)
class OtherTable(Layout):
    lacking: str  # Why it holds no tweets.

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        batch = Batch()
        batch.add_fault(1, self.lacking)
        yield batch


def examine(sample: Sample, parser: Parser) -> Layout | None:
    if sample.starts_like_json:
        return None
    lines = csv_text.first_lines(sample.head)
    for header in csv_text.possible_headers(lines):
        if heads_a_table(header, lines):
            break
    else:
        return None
    if any(map(readings, header.names)):
        raise Refusal("its first row is no header; add a line that names the columns")
    roles = find_roles(header.names, tuple(parser.columns))
    lacking = what_is_lacking(header.names, roles)
    if "text" in roles or "hashtags" in roles or HASHTAG.search(sample.head):
        raise Refusal(lacking)
    return OtherTable(lacking=lacking)


def heads_a_table(header: Header, lines: list[str]) -> bool:
    line, *following = lines[header.number - 1 : header.number + 5]
    may_be_prose = header.delimiter == "|" or (", " in line and '"' not in line)
    if may_be_prose or sum(map(bool, header.names)) < 2:
        return False
    rows = [csv_text.split_line(row, header.delimiter) for row in following if row.strip()]
    return not rows or len(header.names) in map(len, rows)
