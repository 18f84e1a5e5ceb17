"""A table in which no tweets were found.

One that may hold tweets all the same is refused. One of something else, such as a list of users,
may lie in a folder beside the tweets.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, NoReturn

from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields.roles import find_roles, what_is_lacking
from tweet_reader.fields.times import readings
from tweet_reader.formats.unknown import TEXT_KEY, shows_tweets
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Header
from tweet_reader.raw.kinds import is_binary
from tweet_reader.raw.sample import Sample

HASHTAG = re.compile(r"\s#\w")
LETTER = re.compile(r"[^\W\d]")
PROFILES_OWN = re.compile("(?i)descr|bio|name|location")  # Fields in which users write hashtags.


def examine(sample: Sample, parser: Parser) -> None:
    if sample.starts_like_json or is_binary(sample.head):
        return
    lines = csv_text.first_lines(sample.head)
    for header in csv_text.possible_headers(lines):
        if heads_a_table(header, lines):
            break
    else:
        return
    if any(map(readings, header.names)):
        raise Refusal("its first row is no header; add a line that names the columns")
    if TEXT_KEY.search(lines[header.number - 1].encode()):  # JSON, after a time or another prefix.
        return
    flat = (line.replace("\r", " ") for line in lines[header.number :])
    refuse_table(header.names, csv.reader(flat, delimiter=header.delimiter), parser)


def refuse_table(names: tuple[str, ...], rows: Iterable[Sequence[Any]], parser: Parser) -> NoReturn:
    """Tell from its first rows whether a table that cannot be read may hold tweets."""
    roles = find_roles(names, tuple(parser.columns))
    lacking = what_is_lacking(names, roles)
    ignored = set()
    if any("follower" in name.lower() for name in names):  # It may be a table of users.
        ignored = set(filter(PROFILES_OWN.search, names))
    tweets_fields = {*roles.get("text", ()), *roles.get("hashtags", ())}
    lines = []
    for row in rows:
        cells = [(name, str(cell)) for name, cell in zip_longest(names, row, fillvalue="")]
        for name, cell in cells:
            if name in tweets_fields and LETTER.search(cell):  # `tweets` may only count them.
                raise Refusal(lacking)
        lines.append(",".join(cell for name, cell in cells if name not in ignored))
    text = "\n".join(lines)
    if any(map(HASHTAG.search, lines)) or shows_tweets(text.encode(errors="replace")):
        raise Refusal(lacking)
    raise NotTweets(lacking)


def heads_a_table(header: Header, lines: list[str]) -> bool:
    line, *following = lines[header.number - 1 : header.number + 5]
    may_be_prose = header.delimiter == "|" or (", " in line and '"' not in line)
    if may_be_prose or sum(map(bool, header.names)) < 2:
        return False
    rows = [csv_text.split_line(row, header.delimiter) for row in following if row.strip()]
    return not rows or len(header.names) in map(len, rows)
