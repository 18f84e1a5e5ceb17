"""Read a source, and give the id, time and hashtags of each tweet that has a pair of hashtags.

Spark runs this in its executors, so it may import only the standard library and this project.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from average_degree import Json
from tweet_reader.api_records import TEXT_KEYS
from tweet_reader.batch import Batch, Parser, Row, time_of
from tweet_reader.duplicates import IdenticalRows
from tweet_reader.errors import OtherFile
from tweet_reader.ids import id_of
from tweet_reader.paths import is_pipe
from tweet_reader.reader import Reader
from tweet_reader.summary import Tally
from tweet_reader.system import CORES
from tweet_tools.cli.output import open_output
from tweet_tools.export import cleaning
from tweet_tools.export.text import storable
from tweet_tools.store.sources import UNREADABLE, read_all, why_unread
from tweet_tools.warehouse.catalog import PIPE, Stamp, TimeRange

ID_KEYS = ("id", "id_str")
PIECE = 5000  # Tweets.


class MappedTweets(NamedTuple):
    """Some tweets, as columns."""

    id: Sequence[str | None]
    seconds: Sequence[int]
    tags: Sequence[Sequence[str]]


@dataclass(kw_only=True)
class Source(TimeRange):
    """One file or archive to read, and then what was found in it."""

    path: str
    id: str  # Names its scratch files, and an archive's view.
    stamp: Stamp
    ignore_case: bool
    parser: Parser  # With the user's --column and --time-format.
    cleaned: str | None = None  # The scratch file for its cleaned text.
    is_archive: bool = False
    unicode: int = 0  # How many of the cleaned texts held any.
    unread: str = ""  # Why it does not count.
    empty: str = ""  # Or why it has nothing to count.
    tally: Tally = field(default_factory=Tally)

    @property
    def is_pipe(self) -> bool:
        return not self.stamp


class SourceAccumulator:
    """A Spark accumulator of sources by id. A task that is run again replaces its own entry."""

    def zero(self, _: object) -> dict[str, Source]:
        return {}

    def addInPlace(self, found: dict[str, Source], more: dict[str, Source]) -> dict[str, Source]:
        found.update(more)
        return found


def map_file(
    source: Source, *, copy: str | None = None, jobs: int | None = 1, quiet: bool = True
) -> Iterator[MappedTweets]:
    """Yield the mapped tweets of a file, or of a local copy. They must be dropped if
    `source.unread` is then set."""
    name = source.path
    place = copy or source.path
    try:
        rows = chain.from_iterable(_read_file(source, place, jobs, quiet))
        yield from map_tweets(source, rows, are_storable=False)
    except UNREADABLE as error:
        source.unread = why_unread(place, error).replace(place, name)
    source.empty = source.empty.replace(place, name)
    source.tally.faults = [fault.replace(place, name) for fault in source.tally.faults]


def map_tweets(
    source: Source, tweets: Iterable[Sequence[Any]], *, are_storable: bool
) -> Iterator[MappedTweets]:
    """Turn rows of time, hashtags and id into columns whose text Parquet can hold."""
    rows = iter(tweets)
    while some := list(islice(rows, PIECE)):
        times, tags, ids = map(list, zip(*some, strict=True))
        if source.ignore_case:
            tags = [list(set(map(str.casefold, own))) for own in tags]
        if not are_storable and _may_need_spelling_out(chain(*tags, filter(None, ids))):
            tags = [list(map(storable, own)) for own in tags]
            ids = [storable(number) if number else number for number in ids]
        yield MappedTweets(ids, times, tags)


def _may_need_spelling_out(texts: Iterable[str]) -> bool:
    """Return whether `storable` could change any of some texts. One search of all is quicker."""
    joined = "".join(texts)
    return "\\" in joined or not joined.isprintable()


def _read_file(source: Source, place: str, jobs: int | None, quiet: bool) -> Iterator[list[Row]]:
    """Yield the tweets that have a pair. Note the rest in `source`, and write its cleaned text."""
    if source.cleaned:  # That comes in the order that `tweets-cleaned` would choose.
        parser = replace(source.parser, schema=ID_KEYS + TEXT_KEYS, extract=_id_and_cleaned)
        order = None
    else:  # Counts need no order.
        parser = replace(source.parser, schema=ID_KEYS, extract=id_of)
        order = "file"
    reader = Reader(place, parser, order, jobs=jobs, quiet=quiet, may_be_live=False)
    reader.each_file = partial(_without_repeats, reader, IdenticalRows())
    source.tally = reader.tally
    digest = hashlib.sha256() if is_pipe(place) else None
    with reader, ExitStack() as stack:
        out = stack.enter_context(open_output(source.cleaned)) if source.cleaned else None
        try:
            for rows in reader:
                source.cover(min(map(time_of, rows)), max(map(time_of, rows)))
                if out:
                    rows = _write_cleaned(source, rows, out)
                if digest:
                    digest.update("".join([ascii((time, tags)) for time, tags, _ in rows]).encode())
                yield [(time, tags, number) for time, tags, number in rows if len(tags) > 1]
        except OtherFile as error:
            source.empty = str(error)  # As in a folder: a failure only if no file has a tweet.
        if out:
            out.write(cleaning.count_line(source.unicode))
    if digest:  # A pipe has no path to be known by, so it is known by its tweets.
        source.path = PIPE + digest.hexdigest()


def _without_repeats(
    reader: Reader, identical: IdenticalRows, _name: str, batches: Iterator[Batch]
) -> Iterator[Batch]:
    """Pass on the batches of one file of a source. The files of a zip or a workbook may overlap."""
    for batch in batches:
        if reader.has_several_files:
            batch.rows = [_unless_repeated(row, identical) for row in batch.rows]
        yield batch
    identical.end_file()


def _unless_repeated(row: Row, identical: IdenticalRows) -> Row:
    """Return a row, without its hashtags if it is a repeat. Its text is still to be cleaned."""
    time, tags, value = row
    tweet_id = value.id if isinstance(value, IdAndText) else value
    if not tweet_id and len(tags) > 1 and identical.is_repeat((time, *sorted(tags))):
        return time, (), value
    return row


class IdAndText(NamedTuple):
    id: str | None
    cleaned: cleaning.Cleaned


def _id_and_cleaned(tweet: Json) -> IdAndText:
    return IdAndText(id_of(tweet), cleaning.cleaned_line(tweet))


def _write_cleaned(source: Source, rows: list[Row], out: BinaryIO) -> list[Row]:
    """Write the text of rows that `_id_and_cleaned` made. Return them with their ids alone."""
    source.unicode += cleaning.write_cleaned([value.cleaned for _, _, value in rows], out)
    return [(time, tags, value.id) for time, tags, value in rows]


# Handing the tweets to DuckDB as JSON, which can hold any hashtag.


MAX_WORKERS = 8


def save_files(files: list[Source], scratch: Path, *, quiet: bool) -> list[Source]:
    """Return the sources, with what reading has noted in them."""
    read = partial(_save_file, scratch)
    return list(read_all(read, files, workers=min(CORES, MAX_WORKERS), quiet=quiet))


def _save_file(scratch: Path, source: Source, *, jobs: int | None, quiet: bool) -> Source:
    _save(source, map_file(source, jobs=jobs, quiet=quiet), scratch)
    return source


def save_archive(source: Source, rows: Iterable[Any], scratch: Path) -> None:
    _save(source, map_tweets(source, rows, are_storable=True), scratch)


def _save(source: Source, tweets: Iterable[MappedTweets], scratch: Path) -> None:
    with open(scratch / f"{source.id}.jsonl", "w") as file:
        for piece in tweets:
            columns = {"source": source.id, **piece._asdict()}
            file.write(json.dumps(columns, check_circular=False) + "\n")
