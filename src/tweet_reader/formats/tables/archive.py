"""The collected tweets of a tweet archive, for which its `index.json` stands.

They come as `tweet-archive tweets` would print them: by time, and then by key.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from average_degree import Json, Tags
from tweet_reader.columns.convert.schema import ChosenTimeColumns, Page, TableSchema
from tweet_reader.columns.guess.column_facts import ColumnFacts
from tweet_reader.columns.read import batch_of
from tweet_reader.files import store_files
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.formats.tables.parquet import opened, pages_of
from tweet_reader.model.batch import Batch, Row
from tweet_reader.model.cells import Columns
from tweet_reader.model.errors import Refusal
from tweet_reader.model.parser import Parser
from tweet_reader.system import optional_library

FEW_ROLES = {"hashtags": ["hashtags"]}  # Enough for a parser that wants only times and hashtags.
ALL_ROLES = FEW_ROLES | {
    "archive_key": ["id"],
    "hashtag_source": ["hashtag_source"],
    "id": ["given_id"],
    "author_id": ["given_author_id"],
    "author": ["author_handle"],
    "text": ["text"],
    "language": ["lang"],
    "retweet": ["is_retweet"],
    "original_id": ["given_retweeted_id"],
    "original_author_id": ["given_retweeted_user_id"],
    "original_author": ["retweeted_handle"],
}
KEY_COLUMNS = ("id", "author_id", "retweeted_id", "retweeted_user_id")
HANDLE_COLUMNS = {"author_handle": "author_id", "retweeted_handle": "retweeted_user_id"}


@dataclass(frozen=True, kw_only=True)
class ArchiveLayout(Layout):
    """A tweet archive, read as a collection."""

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        root = Path(source.name).parent
        table_schema = TableSchema(
            roles=ALL_ROLES if parser.needs_all_fields else FEW_ROLES,
            time_columns=ChosenTimeColumns(time="created_at"),
            reads_text=False,
            tells_of_retweets=True,
        )
        with_keys: list[tuple[int, Row]] = []
        with _readers_lock(root):
            for page in _pages_in(root, table_schema, with_accounts=parser.needs_all_fields):
                times = table_schema.time_columns.times_in(page)
                batch = batch_of(page, times, ColumnFacts(table_schema), parser)
                damaged = {fault.line for fault in batch.damage}
                numbered = zip(page.numbers, page.columns["id"], strict=True)
                keys = [key for number, key in numbered if number not in damaged]
                with_keys += zip(keys, batch.rows, strict=True)
                yield Batch(damage=batch.damage)
        with_keys.sort(key=itemgetter(0))
        rows = [row for _, row in with_keys]
        yield Batch(sorted(rows, key=parser.time_of))


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    return ArchiveLayout() if store_files.is_archive_index(sample.name) else None


def _pages_in(root: Path, table_schema: TableSchema, *, with_accounts: bool) -> Iterator[Page]:
    index = _load_index(root)
    names = _names_of_accounts(_files_of(root, index, "users")) if with_accounts else {}
    wanted = {"id", *table_schema.stored_fields, *(KEY_COLUMNS if with_accounts else ())}
    for path in _files_of(root, index, "tweets"):
        with opened(path) as file:
            stored = wanted.intersection(file.schema_arrow.names)  # Version 1 has fewer columns.
            for page in pages_of(file, sorted(stored)):
                for name in wanted - stored:
                    page.columns[name] = [None] * len(page)
                page.columns["hashtags"] = list(map(_stored_hashtags, page.columns["hashtags"]))
                if with_accounts:
                    _fill_in_ids_and_handles(page.columns, names)
                yield table_schema.arranged(page)


def _stored_hashtags(hashtags: list[str] | None) -> Tags:
    """Return stored hashtags as a tuple, to which the rules for a table's lists do not apply."""
    return tuple(dict.fromkeys(filter(None, hashtags or ())))


def _fill_in_ids_and_handles(columns: Columns, names: dict[int, str]) -> None:
    """A key that is not negative is the id itself. A tweet without a handle takes the profile's."""
    for name in KEY_COLUMNS:
        given = f"given_{name}"
        columns[given] = list(map(_source_id, columns[name], columns[given]))
    for name, account in HANDLE_COLUMNS.items():
        pairs = zip(columns[name], columns[account], strict=True)
        columns[name] = [handle or names.get(key) for handle, key in pairs]


def _source_id(key: int | None, given: str | None) -> int | str | None:
    """Return the id that the source gave. Only a negative key differs from it."""
    return given if key is None or key < 0 else key


def _names_of_accounts(files: list[Path]) -> dict[int, str]:
    """Return each account's latest handle by its key, as `latest_handles` does with DuckDB.

    A profile without `last_seen` is the latest if it counts more tweets than all the others.
    """
    names: dict[int, str] = {}
    most_tweets: dict[int, int] = {}
    order = ["last_seen", "tweet_count", "followers_count", "username"]
    for path in files:
        with opened(path) as file:
            profiles = file.read(["id", *order]).sort_by([(name, "descending") for name in order])
        counts = profiles["tweet_count"].fill_null(-1)
        columns = profiles["id"], profiles["username"], profiles["last_seen"].is_null(), counts
        for key, name, is_undated, count in zip(*(c.to_pylist() for c in columns), strict=True):
            if not name:
                continue
            if key not in names or (is_undated and count > most_tweets[key]):
                names[key] = name
            most_tweets[key] = max(count, most_tweets.get(key, -1))
    return names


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


def _load_index(root: Path) -> Json:
    if (root / store_files.JOURNAL).exists():
        raise Refusal(
            f"a change to this archive was cut short; finish it with: tweet-archive info {root}"
        )
    index: Json = json.loads((root / store_files.INDEX).read_bytes())
    if index.get("version") not in range(1, store_files.ARCHIVE_VERSION + 1):
        raise Refusal("this archive has a newer format; upgrade this program")
    return index


def _files_of(root: Path, index: Json, table: str) -> list[Path]:
    names = []
    for shelf, buckets in sorted(index["shelves"].items()):
        if shelf.startswith(table):
            for bucket in buckets:
                names.append(store_files.bucket_name(shelf, bucket["first"], bucket["last"]))
    return store_files.archive_files(root, index, names)
