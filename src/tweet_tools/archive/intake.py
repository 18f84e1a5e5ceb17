"""The first half of `add`: each source becomes typed, unsorted Parquet in a scratch folder."""

import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from average_degree import Failure
from tweet_reader.files.store_files import archive_files
from tweet_reader.model.cells import Columns
from tweet_reader.model.duplicates import TweetKeys, VagueFile, fingerprint_of
from tweet_reader.model.errors import OtherFile
from tweet_reader.model.ids import ROUNDING_ZEROS
from tweet_reader.model.summary import Tally
from tweet_reader.model.tweet import Tweet
from tweet_reader.reader import Reader
from tweet_tools.archive import from_pickles, from_tweets, schema
from tweet_tools.archive.added import LastRow
from tweet_tools.archive.arrow_columns import TypedTable, typed_table, with_all_columns
from tweet_tools.archive.keys import SHORTEST_REAL_ID
from tweet_tools.archive.schema import COLUMNS, REQUIRED, SOURCE_TABLES, TWEET_TABLES
from tweet_tools.export.text import storable
from tweet_tools.store.readings import READER_VERSION, FieldOptions
from tweet_tools.store.sources import UNREADABLE, archive_at, is_pickle, why_unread

SCRATCH_TABLES = (*SOURCE_TABLES, "forgotten", "origins")
SMALL_FILE = 100_000  # Bytes.
JOINED_AT_ONCE = 100
PIECE = 20_000  # JSON tweets held in memory at a time.


def _write_scratch(table: Any, path: Path) -> None:
    pq.write_table(
        table,
        path,
        row_group_size=PIECE,
        use_dictionary=False,
        write_statistics=False,
        compression="lz4",
    )


def _without_false_ids(table: Any) -> Any:
    """Make null of the ids that `as_id` would not take: 0, and those that end in ten zeros."""
    divisor = 10 ** len(ROUNDING_ZEROS)
    for place, name in enumerate(table.column_names):
        if name in schema.KEYED:
            ids = table[name]
            is_multiple = pc.equal(pc.multiply(pc.divide(ids, divisor), divisor), ids)
            table = table.set_column(place, name, pc.if_else(is_multiple, None, ids))
    return table


def _with_aliases(table: Any) -> Any:
    """Give each of a pickle's tweets that has a short id the key of its copy in a table."""
    is_short = pc.less(table["id"], SHORTEST_REAL_ID).combine_chunks()
    aliases = []
    for row in table.filter(is_short).to_pylist():
        tweet = Tweet(
            time=int(row["created_at"].timestamp()),
            hashtags=row["hashtags"],
            id=str(row["id"]),
            author_id=str(row["author_id"]),
            text=row["text"],
        )
        aliases.append(fingerprint_of(tweet))
    return _with_values(table, "alias", is_short, aliases)


def _with_values(table: Any, name: str, mask: Any, numbers: list[Any]) -> Any:
    """Put some numbers into a column, in the rows that a mask marks."""
    if not numbers:
        return table
    column = pc.replace_with_mask(table[name].combine_chunks(), mask, pa.array(numbers, pa.int64()))
    return _with_column(table, name, column)


def _with_column(table: Any, name: str, column: Any) -> Any:
    return table.set_column(table.schema.get_field_index(name), name, column)


@dataclass(kw_only=True)
class Intake:
    """One source's scratch files, and what could not be kept."""

    path: str
    number: int  # In this run. Each row in the scratch files has it as `source_number`.
    scratch: Path
    topics: list[str]
    options: FieldOptions = FieldOptions()
    only_table: str | None = None  # If the path is a file of an archive: the table that it is of.
    unfinished: LastRow | None = None  # Of the source's last reading, if it has grown since.
    unread: str = ""  # Why none of it was taken.
    passed_over: str = ""  # Or why it has nothing to take.
    tally: Tally = field(default_factory=Tally)
    taken: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    rejected: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    misfits: Counter[str] = field(default_factory=Counter)  # Values stored as null, by column.
    dropped: set[str] = field(default_factory=set)  # Columns.
    unwritten: dict[str, list[Any]] = field(default_factory=dict)  # Rows too few for a file.
    without_real_id: int = 0  # Collected tweets.
    has_row_numbers: bool = False
    vague_files: list[VagueFile] = field(default_factory=list)
    last_row: LastRow | None = None  # If the source is a table.
    finished_key: int | None = None  # Of the tweet that is now in the place of the unfinished one.

    @property
    def folder(self) -> Path:
        return self.scratch / str(self.number)

    @property
    def is_done(self) -> bool:
        """Whether reading it again, as it is, would add nothing."""
        all_were_rejected = self.rejected["tweets"] and not self.taken["tweets"]
        return not self.unread and not all_were_rejected

    def with_topics(self, name: str, table: Any) -> Any:
        """Give collected tweets this source's topics, beside any of their own."""
        if name not in TWEET_TABLES or not len(table):
            return table
        ours = sorted(set(map(storable, self.topics))) if name == "tweets" else []
        kind = table.schema.field("topics").type
        topics = pa.repeat(pa.scalar(ours, kind), len(table))
        if name == "tweets" and table["topics"].null_count < len(table):
            lists = [sorted({*ours, *(own or ())}) for own in table["topics"].to_pylist()]
            topics = pa.array(lists, kind)
        return _with_column(table, "topics", topics)

    def store(self, name: str, typed: TypedTable) -> None:
        table = with_all_columns(typed.table, COLUMNS[name])
        self.misfits.update(typed.misfits)
        if name in TWEET_TABLES:
            table = _with_column(table, "reader_version", pa.repeat(READER_VERSION, len(table)))
        self.write(name, self.with_topics(name, table))

    def write(self, name: str, table: Any) -> None:
        if len(table):
            numbered = table.append_column("source_number", pa.repeat(self.number, len(table)))
            self.unwritten.setdefault(name, []).append(numbered)
            self.taken[name] += len(table)
            if sum(map(len, self.unwritten[name])) >= PIECE:
                self.flush(name)

    def flush(self, name: str) -> None:
        self.folder.mkdir(exist_ok=True)
        table = pa.concat_tables(self.unwritten.pop(name))
        _write_scratch(table, self.folder / f"{name}-{self.taken[name]}.parquet")

    def read_pickle(self) -> None:
        crawl = from_pickles.read_crawl(self.path, self.misfits)
        self.dropped.update(crawl.dropped)
        for name, loose in crawl.tables.items():
            table, misfits = typed_table(loose, COLUMNS[name])
            table = _without_false_ids(with_all_columns(table, COLUMNS[name]))
            for column in REQUIRED[name]:
                del misfits[column]  # A row without a required value counts as rejected.
                if table[column].null_count:
                    self.rejected[name] += table[column].null_count
                    table = table.filter(table[column].is_valid())
            if name == "tweets" and len(table):
                table = _with_aliases(table)
            self.store(name, TypedTable(table, misfits))

    def read_archive(self, root: Path) -> None:
        """Take another archive's tables, and what it has forgotten. Links follow from tweets."""
        with schema.open_archive(root).reading() as index:
            for name in (*SOURCE_TABLES, "forgotten"):
                for file in archive_files(root, index, schema.files(index, name)):
                    self.read_stored_file(name, file)

    def read_stored_file(self, name: str, file: Path) -> None:
        try:
            for batch in pq.ParquetFile(file).iter_batches(5 * PIECE):
                table = with_all_columns(pa.table(batch), COLUMNS[name])
                if name == "forgotten" and not self.only_table:  # Here those keys may be in use.
                    table = table.filter(pc.not_equal(table["kind"], schema.REPLACED_TWEET))
                self.write(name, self.with_topics(name, table))
        except pa.ArrowInvalid as error:
            raise Failure(f"{file} is damaged ({error}); restore it") from None

    def read_tweets(self, jobs: int | None, quiet: bool) -> None:
        parser = from_tweets.TableParser.under(self.options)
        keys = TweetKeys()
        held: dict[str, Columns] = {}
        reader = Reader(self.path, parser, "file", jobs=jobs, quiet=quiet, may_be_live=False)
        with reader:
            for file in reader.by_file():
                for batch in keys.assign(file.batches):
                    if isinstance(batch, from_tweets.TableBatch):
                        self.fill_in_keys(batch)
                        self.note_last_rows(batch)
                        self.take_batch(batch, held)
        for name, columns in held.items():
            self.store(name, from_tweets.typed(name, columns))
        self.tally = reader.tally
        self.vague_files = keys.vague_files

    def fill_in_keys(self, batch: from_tweets.TableBatch) -> None:
        """Put the keys of the tweets that have no real id into their rows."""
        if not batch.rows:
            return
        keys = [tweet.key for tweet in batch.rows]
        self.without_real_id += len(keys)
        self.has_row_numbers = self.has_row_numbers or any(tweet.id for tweet in batch.rows)
        if batch.typed:
            table, misfits = batch.typed["tweets"]
            table = _with_values(table, "id", table["id"].is_null().combine_chunks(), keys)
            batch.typed["tweets"] = TypedTable(table, misfits)
        else:
            columns = batch.loose["tweets"]
            unused = iter(keys)
            columns["id"] = [next(unused) if key is None else key for key in columns["id"]]
        self.write("origins", pa.table({"tweet_id": pa.array(keys, pa.int64())}))

    def note_last_rows(self, batch: from_tweets.TableBatch) -> None:
        """Find in a batch what `last_rows` needs. A stream's half lines give no tweets."""
        if not batch.is_collection or not batch.collected:
            return
        first = self.last_row.place + 1 if self.last_row else 0
        places = range(first, first + batch.collected)
        if self.unfinished and self.unfinished.place in places:
            self.finished_key = batch.key_at("id", self.unfinished.place - first)
        self.last_row = LastRow(
            place=places[-1], key=batch.key_at("id", -1), author_key=batch.key_at("author_id", -1)
        )

    def rename(self, new_keys: dict[int, int]) -> None:
        """Follow some changes of keys in what was noted of the last rows."""
        if self.last_row and self.last_row.key in new_keys:
            self.last_row = replace(self.last_row, key=new_keys[self.last_row.key])
        if self.finished_key in new_keys:
            self.finished_key = new_keys[self.finished_key]

    def take_batch(self, batch: from_tweets.TableBatch, held: dict[str, Columns]) -> None:
        """Store a batch's Arrow tables, and hold its lists until they are worth converting."""
        for name, typed in batch.typed.items():
            self.store(name, typed)
        for name, columns in batch.loose.items():
            from_tweets.extend(held.setdefault(name, {}), columns)
            if len(held[name]["id"]) >= PIECE:
                self.store(name, from_tweets.typed(name, held.pop(name)))


def take_in(intake: Intake, *, jobs: int | None, quiet: bool) -> Intake:
    """Read one source whole, or leave nothing of it but the reason."""
    try:
        archive = archive_at(intake.path)
        if intake.only_table:
            intake.read_stored_file(intake.only_table, Path(intake.path))
        elif archive:
            intake.read_archive(archive)
        elif is_pickle(intake.path):
            intake.read_pickle()
        else:
            intake.read_tweets(jobs, quiet)
        for name in list(intake.unwritten):
            intake.flush(name)
    except OtherFile as other:
        intake.passed_over = str(other)
    except UNREADABLE as error:
        shutil.rmtree(intake.folder, ignore_errors=True)
        return Intake(
            path=intake.path,
            number=intake.number,
            scratch=intake.scratch,
            topics=intake.topics,
            unread=why_unread(intake.path, error),
        )
    pa.default_memory_pool().release_unused()
    return intake


def join_small_files(scratch: Path) -> None:
    """Join what tiny sources left, because the merge pays for every file on each of its scans."""
    for name in SCRATCH_TABLES:
        paths = scratch.glob(f"*/{name}-*.parquet")
        small = [path for path in paths if path.stat().st_size < SMALL_FILE]
        for start in range(0, len(small) - 1, JOINED_AT_ONCE):
            first, *others = small[start : start + JOINED_AT_ONCE]
            tables = [pq.ParquetFile(path).read(use_threads=False) for path in (first, *others)]
            _write_scratch(pa.concat_tables(tables), first)
            for path in others:
                path.unlink()
