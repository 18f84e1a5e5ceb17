"""The collected tweets of a tweet archive, for which its `index.json` stands.

They come as `tweet-archive tweets` would print them: by time, and then by id.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from tweet_reader import store_files
from tweet_reader.batch import Batch, Parser, Row
from tweet_reader.errors import Refusal
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.formats.parquet import opened, pages_of
from tweet_reader.system import optional_library
from tweet_reader.tables.column_facts import ColumnFacts
from tweet_reader.tables.read import batch_of
from tweet_reader.tables.schema import Page, TableSchema, TimeSchema

ROLES = {
    "id": ["id"],
    "author_id": ["author_id"],
    "text": ["text"],
    "hashtags": ["hashtags"],
    "language": ["lang"],
    "original_id": ["retweeted_id"],
    "original_author_id": ["retweeted_user_id"],
}
CONVENTIONS = TableSchema(
    roles=ROLES,
    time_schema=TimeSchema(time="created_at"),
    reads_text=False,
    tells_of_retweets=True,
    has_real_ids=True,
)


@dataclass(frozen=True, kw_only=True)
class ArchiveLayout(Layout):
    """A tweet archive, read as a collection."""

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        root = Path(source.name).parent
        with_ids: list[tuple[int, Row]] = []
        with _readers_lock(root):
            for path in store_files.archive_files(root, _files_of_tweets(root)):
                for page in _pages_in(path):
                    times = CONVENTIONS.time_schema.times_in(page)
                    batch = batch_of(page, times, ColumnFacts(CONVENTIONS), parser)
                    damaged = {fault.line for fault in batch.damage}
                    numbered = zip(page.numbers, page.columns["id"], strict=True)
                    ids = [tweet_id for number, tweet_id in numbered if number not in damaged]
                    with_ids += zip(ids, batch.rows, strict=True)
                    yield Batch(damage=batch.damage)
        with_ids.sort(key=itemgetter(0))
        rows = [row for _, row in with_ids]
        yield Batch(sorted(rows, key=parser.time_of))


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    return ArchiveLayout() if store_files.is_archive_index(sample.name) else None


def _pages_in(path: Path) -> Iterator[Page]:
    with opened(path) as file:
        yield from map(CONVENTIONS.arranged, pages_of(file, CONVENTIONS.stored_fields))


@contextmanager
def _readers_lock(root: Path) -> Iterator[None]:
    """Keep a writer from moving files within the block."""
    if not (root / store_files.READERS_LOCK).exists():  # A copy may lack the hidden files.
        yield
        return
    fcntl = optional_library("fcntl")
    with open(root / store_files.READERS_LOCK, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def _files_of_tweets(root: Path) -> Iterator[str]:
    if (root / store_files.JOURNAL).exists():
        raise Refusal(f"a change was cut short; finish it with: tweet-archive info {root}")
    index = json.loads((root / store_files.INDEX).read_bytes())
    if index.get("version") != store_files.ARCHIVE_VERSION:
        raise Refusal("this archive has a newer format; upgrade this program")
    for shelf, buckets in sorted(index["shelves"].items()):
        if shelf.startswith("tweets/"):
            for bucket in buckets:
                yield store_files.bucket_name(shelf, bucket["first"], bucket["last"])
