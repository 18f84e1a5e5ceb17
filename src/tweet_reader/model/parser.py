"""`Parser`, which says what is wanted of each tweet. The formats do the converting.

| the parser | each row that a `Reader` yields |
|---|---|
| `Parser()` | `(time, hashtags, None)` |
| `Parser(keys, extract)` | `(time, hashtags, extract(the tweet's JSON))` |
| `TweetParser()` | a `Tweet` |
| `TweetParser(keys, extract)` | a `TweetAndValue`, which the parser's `finish` must replace |
"""

import codecs
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from average_degree import Json, Tags, hashtags
from tweet_reader.model.batch import Batch, Row, tags_of, time_of
from tweet_reader.model.times import parse_zone


@dataclass(frozen=True)
class Parser:
    """Says what a reader's rows hold. A parser is sent to worker processes, so it must pickle."""

    schema: tuple[str, ...] = ()  # Dotted keys that the functions need, as in "user.name".
    extract: Callable[[Json], Any] | None = None  # Makes a row's third value; may raise Damaged.
    find_tags: Callable[[Json], Tags] = hashtags
    columns: Sequence[str] = ()  # The user's --column options, each ROLE=NAME.
    time_format: str | None = None  # How a table spells its times.
    input_timezone: str | None = None  # The zone of times that have no offset, in any file.
    # Whether a collection's rows may be left out where they cannot change a series of degrees.
    only_edges: bool = False
    encoding: str | None = None  # Of the text files that are not in UTF-8.

    time_of: ClassVar[Any] = time_of  # Of one of this parser's rows.
    hashtags_of: ClassVar[Any] = tags_of
    needs_tweets: ClassVar[bool] = False  # Whether this is a `TweetParser`.
    # Whether `extract` reads only what a `Tweet` lacks: replies, quotes, counts and profiles.
    needs_only_details: ClassVar[bool] = False
    links_accounts: ClassVar[bool] = False  # Whether a later tweet can change what a row means.
    takes_reposts: ClassVar[bool] = False  # Whether Jetstream's reposts are tweets, or notices.

    def __post_init__(self) -> None:
        if self.input_timezone is not None:
            parse_zone(self.input_timezone)  # A wrong name fails now, and not in a worker.
        if self.encoding is not None:
            parse_encoding(self.encoding)

    @property
    def needs_json(self) -> bool:
        """Whether the parser has functions of its own, which need each tweet as JSON."""
        return self.extract is not None or self.find_tags is not hashtags

    @property
    def needs_all_fields(self) -> bool:
        """Whether the parser wants more of a tweet than its time and its hashtags."""
        return self.needs_json or self.needs_tweets

    def row_of(self, time: int, tags: Tags, record: Json) -> Row:
        """Return the row of one tweet in JSON, unless the parser `needs_tweets`."""
        return time, tags, self.extract(record) if self.extract else None

    def finish(self, batch: Batch) -> Batch:
        """Return a batch as it is to be sent. A subclass can do work here, in the workers."""
        return batch


def parse_encoding(name: str) -> str:
    """Return Python's own name for an encoding that the user gives.

    >>> parse_encoding("Windows-1251")
    'cp1251'
    """
    try:
        "a".encode(name)  # Unlike a lookup, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise ValueError(
            f"{name!r} is not a known encoding; give one such as cp1251, shift_jis or gb18030"
        ) from None
    return codecs.lookup(name).name
