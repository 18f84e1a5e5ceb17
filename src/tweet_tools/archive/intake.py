"""The first half of `add`: each source becomes typed, unsorted Parquet in a scratch folder."""

from __future__ import annotations

import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import average_degree as core
from tweet_tools.archive import from_frames, from_json, layout
from tweet_tools.archive.columns import Typed, typed_table
from tweet_tools.archive.layout import COLUMNS, REQUIRED
from tweet_tools.escaping import storable
from tweet_tools.store.sources import UNREADABLE, archive_at, is_pickle, total, why_unread

WANT = "for want of a numeric id, a numeric author or a time"
PIECE = 20_000  # JSON tweets held in memory at a time.


def write_scratch(table: Any, path: Path) -> None:
    pq.write_table(table, path, PIECE, use_dictionary=False, compression="lz4")


@dataclass
class Intake:
    """One source's scratch files, and what could not be kept."""

    path: str
    folder: Path
    topics: list[str]
    parser: core.Parser  # With the user's --column and --time-format.
    unread: str = ""  # Why none of it was taken.
    tally: core.Tally = field(default_factory=core.Tally)
    taken: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    rejected: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    misfits: Counter[str] = field(default_factory=Counter)  # Values stored as null, by column.
    dropped: set[str] = field(default_factory=set)  # Columns.
    unwritten: dict[str, list[Any]] = field(default_factory=dict)  # Rows too few for a file.

    def with_topics(self, name: str, table: Any) -> Any:
        """Give collected tweets this source's topics, beside any of their own."""
        if name == "users" or not len(table):
            return table
        ours = sorted(set(map(storable, self.topics))) if name == "tweets" else []
        kind = table.schema.field("topics").type
        topics = pa.repeat(pa.scalar(ours, kind), len(table))
        if name == "tweets" and table["topics"].null_count < len(table):
            topics = pa.array(
                [sorted({*ours, *(own or ())}) for own in table["topics"].to_pylist()], kind
            )
        return table.set_column(table.schema.get_field_index("topics"), "topics", topics)

    def store(self, name: str, typed: Typed) -> None:
        table = typed.table
        self.misfits.update(typed.misfits)
        for column in REQUIRED[name]:
            del self.misfits[column]  # Those rows are counted as rejected.
            if table[column].null_count:
                table = table.filter(table[column].is_valid())
        self.rejected[name] += len(typed.table) - len(table)
        self.write(name, self.with_topics(name, table))

    def write(self, name: str, table: Any) -> None:
        if len(table):
            self.unwritten.setdefault(name, []).append(table)
            self.taken[name] += len(table)
            if sum(map(len, self.unwritten[name])) >= PIECE:
                self.flush(name)

    def flush(self, name: str) -> None:
        self.folder.mkdir(exist_ok=True)
        table = pa.concat_tables(self.unwritten.pop(name))
        write_scratch(table, self.folder / f"{name}-{self.taken[name]}.parquet")

    def read_pickle(self) -> None:
        for name, loose, dropped in from_frames.read_frames(self.path, self.misfits):
            self.dropped.update(dropped)
            if name:
                self.store(name, typed_table(loose, COLUMNS[name]))

    def read_archive(self, root: Path) -> None:
        """Take another archive's tables as they are. Its links follow from its tweets."""
        with layout.open_archive(root).reading() as index:
            for name in REQUIRED:
                for file in layout.files(index, name):
                    try:
                        for batch in pq.ParquetFile(root / file).iter_batches(5 * PIECE):
                            self.write(name, self.with_topics(name, pa.table(batch)))
                    except pa.ArrowInvalid as error:
                        raise core.Failure(f"{file} is damaged ({error}); restore it") from None

    def read_json(self, jobs: int | None, quiet: bool) -> None:
        options = self.parser.columns, self.parser.time_format
        parser = from_json.TableParser(from_json.SCHEMA, from_json.whole, core.hashtags, *options)
        held: dict[str, from_json.Columns] = {}
        with core.Reader(self.path, parser, "file", jobs=jobs, quiet=quiet) as reader:
            for tables in (row[2] for rows in reader for row in rows if row[2]):
                for name, part in tables.items():
                    if isinstance(part, Typed):
                        self.store(name, part)
                        continue
                    from_json.extend(held.setdefault(name, {}), part)
                    if len(held[name]["id"]) >= PIECE:
                        self.store(name, from_json.typed(name, held.pop(name)))
        for name, columns in held.items():
            self.store(name, from_json.typed(name, columns))
        self.tally = reader.tally


def take_in(intake: Intake, jobs: int | None = 1, quiet: bool = True) -> Intake:
    """Read one source whole, or leave nothing of it but the reason."""
    try:
        if is_pickle(intake.path):
            intake.read_pickle()
        elif root := archive_at(intake.path):
            intake.read_archive(root)
        else:
            intake.read_json(jobs, quiet)
        for name in list(intake.unwritten):
            intake.flush(name)
    except UNREADABLE as error:
        shutil.rmtree(intake.folder, ignore_errors=True)
        return Intake(intake.path, intake.folder, [], intake.parser, why_unread(intake.path, error))
    pa.default_memory_pool().release_unused()
    return intake


def join_small_files(scratch: Path) -> None:
    """Join what tiny sources left, because the merge pays for every file on each of its scans."""
    for name in ("tweets", "context", "users"):
        small = [p for p in scratch.glob(f"*/{name}-*.parquet") if p.stat().st_size < 100_000]
        for at in range(0, len(small) - 1, 100):
            paths = small[at : at + 100]
            joined = pa.concat_tables(pq.ParquetFile(p).read(use_threads=False) for p in paths)
            write_scratch(joined, paths[0])
            for path in paths[1:]:
                path.unlink()


def report(intakes: list[Intake]) -> list[str]:
    """Return the summary's lines on what was read, and what was not kept."""
    taken = sum((intake.taken for intake in intakes), Counter[str]())
    rejected = sum((intake.rejected for intake in intakes), Counter[str]())
    misfits = sum((intake.misfits for intake in intakes), Counter[str]())
    dropped = Counter(name for intake in intakes for name in sorted(intake.dropped))
    tally = total(intake.tally for intake in intakes)
    read = ", ".join(f"{name}: {taken[name]}" for name in ("tweets", "context", "users"))
    lines = [*tally.faults, f"read {read}, notices: {tally.notices}, damaged: {tally.damaged}"]
    lines += [remark for remark in tally.remarks if remark.startswith("fields:")]
    for title, counts in {
        f"not stored, {WANT}": rejected,
        "values stored as null, because they do not fit their column": misfits,
        "columns not kept, with the number of sources that have them": dropped,
    }.items():
        if counts:
            lines.append(f"{title}: " + ", ".join(f"{k!a}: {n}" for k, n in counts.items()))
    return lines
