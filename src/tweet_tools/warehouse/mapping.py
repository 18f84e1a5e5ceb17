"""The map step: from one source to the id, time and hashtags of each tweet that has a pair.

Spark runs this in its executors, so it and what it imports may need only the standard library.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import average_degree as core
from tweet_tools import cleaning
from tweet_tools.escaping import storable
from tweet_tools.store.sources import UNREADABLE, holds_no_tweets, is_pipe, why_unread
from tweet_tools.voices import id_of

Mapped = tuple[Sequence[str | None], Sequence[int], Sequence[Sequence[str]]]  # As columns.
ID_KEYS = ("id", "id_str")
PIECE = 5000  # Tweets.


@dataclass
class Source:
    """One file or archive to read, and then what was found in it."""

    path: str
    id: str  # Names the file of its tweets in the warehouse.
    stamp: list[int]  # Its size and time, to tell whether it has changed.
    ignore_case: bool
    parser: core.Parser  # With the user's --column and --time-format.
    cleaned: str | None = None  # The file for its cleaned text.
    first: int | None = None  # The times of its oldest and newest tweets.
    last: int | None = None
    unicode: int = 0
    unread: str = ""  # Why it does not count.
    empty: str = ""  # Or why it has nothing to count.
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
    """Map (time, hashtags, id) rows. Text that was `stored` is already fit for Parquet."""
    rows = iter(tweets)
    while some := list(islice(rows, PIECE)):
        times, tags, ids = (list(map(itemgetter(at), some)) for at in range(3))
        if source.ignore_case:
            tags = [list(set(map(str.casefold, own))) for own in tags]
        text = "".join(chain(*tags, filter(None, ids)))
        if not stored and ("\\" in text or not text.isprintable()):
            tags = [list(map(storable, own)) for own in tags]
            ids = [number and storable(number) for number in ids]
        yield ids, times, tags


def line_and_id(tweet: core.Json) -> tuple[bytes, bool, str | None]:
    return *cleaning.cleaned_line(tweet), id_of(tweet)


def read_file(
    source: Source, place: str, jobs: int | None, quiet: bool
) -> Iterator[list[core.Row]]:
    """Yield the tweets that have a pair. Note the rest in `source`, and write its cleaned text."""
    # Counts need no order; cleaned text comes in the one that `tweets-cleaned` would choose.
    parser, order = replace(source.parser, schema=ID_KEYS, extract=id_of), "file"
    if source.cleaned:
        parser, order = (
            replace(parser, schema=ID_KEYS + cleaning.TEXT_KEYS, extract=line_and_id),
            "",
        )
    reader = core.Reader(place, parser, order or None, jobs=jobs, quiet=quiet)
    source.tally, digest = reader.tally, hashlib.sha256() if is_pipe(place) else None
    with reader, ExitStack() as stack:
        out = stack.enter_context(core.open_output(source.cleaned)) if source.cleaned else None
        try:
            for rows in reader:
                source.cover([min(times := list(map(itemgetter(0), rows))), max(times)])
                if out:
                    source.unicode += cleaning.write_cleaned(rows, out)
                    rows = [(time, tags, value[2]) for time, tags, value in rows]
                if digest:
                    digest.update("".join([ascii(row[:2]) for row in rows]).encode())
                yield [row for row in rows if len(row[1]) > 1]
        except core.NoTweets as error:
            if not holds_no_tweets(error):
                raise
            source.empty = str(error)  # As in a folder: a failure only if no file has a tweet.
        if out:
            out.write(cleaning.count_line(source.unicode))
    if digest:  # A pipe has no path to be known by, so it is known by its tweets.
        source.path = f"pipe:{digest.hexdigest()}"


def map_file(
    source: Source, copy: str | None = None, jobs: int | None = 1, quiet: bool = True
) -> Iterator[Mapped]:
    """Yield the mapped tweets of a file, or of a local copy. They must be dropped if
    `source.unread` is then set."""
    name, place = source.path, copy or source.path
    try:
        rows = chain.from_iterable(read_file(source, place, jobs, quiet))
        yield from map_tweets(source, rows, stored=False)
    except UNREADABLE as error:
        source.unread = why_unread(place, error).replace(place, name)
    source.tally.faults = [fault.replace(place, name) for fault in source.tally.faults]
