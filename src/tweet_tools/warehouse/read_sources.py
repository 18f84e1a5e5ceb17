"""Read a source, and give the id or key, time and hashtags of each tweet that has a pair.

Spark runs this in its executors, so it may import only the standard library and this project.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from tweet_reader.files.paths import is_pipe
from tweet_reader.model.batch import Batch
from tweet_reader.model.duplicates import TweetKeys, VagueFile
from tweet_reader.model.errors import OtherFile
from tweet_reader.model.ids import is_real_id
from tweet_reader.model.summary import Tally
from tweet_reader.model.tweet import Tweet, TweetParser
from tweet_reader.reader import Reader
from tweet_reader.system import CORES
from tweet_tools.cli.output import open_output
from tweet_tools.export import cleaning
from tweet_tools.export.text import storable
from tweet_tools.store.readings import Reading
from tweet_tools.store.sources import UNREADABLE, read_all, why_unread
from tweet_tools.warehouse.catalog import PIPE, TimeRange

PIECE = 5000  # Tweets.


class MappedTweets(NamedTuple):
    """Some tweets, as columns."""

    id: Sequence[str | None]  # Only a real one.
    key: Sequence[int | None]  # Of a tweet without a real id. A short real id has one too.
    seconds: Sequence[int]
    tags: Sequence[Sequence[str]]


@dataclass(kw_only=True)
class Source(TimeRange):
    """One file or archive to read, and then what was found in it."""

    path: str
    id: str  # Names its scratch files, and an archive's view.
    reading: Reading
    ignore_case: bool
    keeps_all: bool = False  # Whether the tweets without a pair are wanted too.
    cleaned: str | None = None  # The scratch file for its cleaned text.
    is_archive: bool = False
    unicode: int = 0  # How many of the cleaned texts held any.
    unread: str = ""  # Why it does not count.
    empty: str = ""  # Or why it has nothing to count.
    tally: Tally = field(default_factory=Tally)
    vague_files: list[VagueFile] = field(default_factory=list)

    @property
    def is_pipe(self) -> bool:
        return not self.reading.stamp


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
        for tweets in _in_pieces(chain.from_iterable(_read_file(source, place, jobs, quiet))):
            yield _as_columns(source, tweets)
    except UNREADABLE as error:
        source.unread = why_unread(place, error).replace(place, name)
    source.empty = source.empty.replace(place, name)
    source.tally.faults = [fault.replace(place, name) for fault in source.tally.faults]


def _in_pieces(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(rows)
    while some := list(islice(rest, PIECE)):
        yield some


def _as_columns(source: Source, tweets: list[Tweet]) -> MappedTweets:
    """Return some tweets as columns whose text Parquet can hold."""
    real_ids = [tweet.id if tweet.has_real_id else None for tweet in tweets]
    ids = [storable(given) if given else None for given in real_ids]
    keys = [tweet.key or tweet.fingerprint for tweet in tweets]
    tags = _in_case_of(source, [tweet.hashtags for tweet in tweets])
    tags = [list(map(storable, own)) for own in tags]
    return MappedTweets(ids, keys, [tweet.time for tweet in tweets], tags)


def _in_case_of(source: Source, tags: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    if source.ignore_case:
        return [list(set(map(str.casefold, own))) for own in tags]
    return tags


class ArchivedTweet(NamedTuple):
    """The columns that are read from an archive. docs/archive.md says what they mean."""

    id: int
    given_id: str | None
    alias: int | None
    seconds: int
    hashtags: list[str]


def map_archive(source: Source, rows: Iterable[Sequence[Any]]) -> Iterator[MappedTweets]:
    """Give an archive's tweets the ids and the keys that its sources would give them."""
    for some in _in_pieces(rows):
        archive_keys, _, aliases, times, tags = zip(*some, strict=True)
        ids: list[str | None] = list(map(str, archive_keys))
        keys = list(aliases)
        for row in [row for row, key in enumerate(archive_keys) if key < 0]:
            tweet = ArchivedTweet(*some[row])
            has_real_id = tweet.given_id and (tweet.alias or is_real_id(tweet.given_id))
            ids[row] = tweet.given_id if has_real_id else None
            keys[row] = tweet.id
        yield MappedTweets(ids, keys, times, _in_case_of(source, tags))


@dataclass(frozen=True)
class PairParser(TweetParser):
    """Asks for no more of a tweet than the warehouse needs. With `extract`, that gives its text."""

    needs_only_identity: ClassVar[bool] = True
    links_accounts: ClassVar[bool] = False
    takes_reposts: ClassVar[bool] = False

    def finish(self, batch: Batch) -> Batch:
        if self.extract:
            for tweet, line in batch.rows:
                tweet.text = line
            batch.rows = [tweet for tweet, _ in batch.rows]
        return super().finish(batch)


def _read_file(source: Source, place: str, jobs: int | None, quiet: bool) -> Iterator[list[Tweet]]:
    """Yield the tweets that have a pair. Note the rest in `source`, and write its cleaned text."""
    digest = hashlib.sha256() if is_pipe(place) else None
    parser = PairParser(
        extract=cleaning.raw_line if source.cleaned else None,
        needs_only_pairs=not (source.keeps_all or digest or source.cleaned),
        **source.reading.options.as_keywords(),
    )
    order = None if source.cleaned else "file"  # Text comes in the order of `tweets-cleaned`.
    reader = Reader(place, parser, order, jobs=jobs, quiet=quiet, may_be_live=False)
    keys = TweetKeys()
    source.tally = reader.tally
    source.vague_files = keys.vague_files
    with reader, ExitStack() as stack:
        out = stack.enter_context(open_output(source.cleaned)) if source.cleaned else None
        files = (file._replace(batches=keys.assign(file.batches)) for file in reader.by_file())
        try:
            for tweets in reader.in_order(files):
                times = [tweet.time for tweet in tweets]
                source.cover(min(times), max(times))
                if out:
                    lines = [cleaning.clean(tweet.text or "") for tweet in tweets]
                    source.unicode += cleaning.write_cleaned(lines, out)
                if digest:
                    spelt = [ascii((tweet.time, tweet.hashtags)) for tweet in tweets]
                    digest.update("".join(spelt).encode())
                yield [tweet for tweet in tweets if len(tweet.hashtags) > 1 or source.keeps_all]
        except OtherFile as error:
            source.empty = str(error)  # As in a folder: a failure only if no file has a tweet.
        if out:
            out.write(cleaning.count_line(source.unicode))
    if digest:  # A pipe has no path to be known by, so it is known by its tweets.
        source.path = PIPE + digest.hexdigest()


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
    _save(source, map_archive(source, rows), scratch)


def _save(source: Source, tweets: Iterable[MappedTweets], scratch: Path) -> None:
    import msgspec.json  # Here, because Spark's executors may lack it.

    with open(scratch / f"{source.id}.jsonl", "wb") as file:
        for piece in tweets:
            file.write(msgspec.json.encode({"source": source.id, **piece._asdict()}) + b"\n")
