"""The map step: from one source's tweets to the minute and hashtags of each that has a pair.

Spark runs this in its executors, so it may import only the standard library and SHIPPED.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import average_degree as core
import tweets_cleaned
from graph_export import storable
from tweet_store.sources import UNREADABLE, is_pipe, why_unread

SHIPPED = (
    *("average_degree.py", "graph_export.py", "tweets_cleaned.py", "tweet_store/__init__.py"),
    *("tweet_store/sources.py", "tweet_store/warehouse/__init__.py"),
    "tweet_store/warehouse/mapping.py",
)
Mapped = tuple[str, int, list[str]]  # The source's id, minutes since 1970, distinct hashtags.


@dataclass
class Source:
    """One file or archive to count, and then what was found in it."""

    path: str
    id: str  # Names its counts in the warehouse.
    stamp: list[int]  # Its size and time, to tell whether it has changed.
    ignore_case: bool
    cleaned: str | None = None  # The file for its cleaned text.
    first: int | None = None  # The times of its oldest and newest tweets.
    last: int | None = None
    unicode: int = 0
    unread: str = ""  # Why it does not count.
    tally: core.Tally = field(default_factory=core.Tally)

    def cover(self, times: Iterable[int | None]) -> None:
        known = [time for time in (self.first, self.last, *times) if time is not None]
        self.first, self.last = min(known, default=None), max(known, default=None)


class Findings:
    """A Spark accumulator of sources by id. A task that is run again replaces its own entry."""

    def zero(self, _: object) -> dict[str, Source]:
        return {}

    def addInPlace(self, found: dict[str, Source], more: dict[str, Source]) -> dict[str, Source]:
        found.update(more)
        return found


def map_tweets(source: Source, tweets: Iterable[Sequence[Any]], stored: bool) -> Iterator[Mapped]:
    """Map (time, hashtags, …) rows. Hashtags that were `stored` are already fit for Parquet."""
    for tweet in tweets:
        tags = set(map(str.casefold, tweet[1])) if source.ignore_case else tweet[1]
        fit = stored or ((text := "".join(tags)).isprintable() and "\\" not in text)
        yield source.id, tweet[0] // 60, list(tags if fit else map(storable, tags))


def read_file(
    source: Source, stream: BinaryIO | None, jobs: int | None, quiet: bool
) -> Iterator[core.Row]:
    """Yield the tweets that have a pair. Note the rest in `source`, and write its cleaned text."""
    cleaner = core.Parser(tweets_cleaned.TEXT_KEYS, tweets_cleaned.cleaned_line)
    # Counts need no order; cleaned text comes in the one that `tweets-cleaned` would choose.
    parser, order = (cleaner, None) if source.cleaned else (core.Parser(), "file")
    reader = core.Reader(source.path, parser, order, jobs=jobs, quiet=quiet, stream=stream)
    source.tally, digest = reader.tally, hashlib.sha256() if is_pipe(source.path) else None
    with reader, ExitStack() as stack:
        out = stack.enter_context(core.open_output(source.cleaned)) if source.cleaned else None
        with suppress(core.NoTweets):  # As in a folder: a failure only if no file has a tweet.
            for rows in reader:
                times = [row[0] for row in rows]
                source.cover([min(times), max(times)])
                if out:
                    source.unicode += tweets_cleaned.write_cleaned(rows, out)
                if digest:
                    digest.update("".join([ascii(row[:2]) for row in rows]).encode())
                yield from [row for row in rows if len(row[1]) > 1]
        if out:
            out.write(tweets_cleaned.count_line(source.unicode))
    if digest:  # A pipe has no path to be known by, so it is known by its tweets.
        source.path = f"pipe:{digest.hexdigest()}"


def map_file(
    source: Source, stream: BinaryIO | None = None, jobs: int | None = 1, quiet: bool = True
) -> Iterator[Mapped]:
    """Yield a file's mapped tweets. They must be dropped if `source.unread` is then set."""
    try:
        yield from map_tweets(source, read_file(source, stream, jobs, quiet), stored=False)
    except UNREADABLE as error:
        source.unread = why_unread(source.path, error)
