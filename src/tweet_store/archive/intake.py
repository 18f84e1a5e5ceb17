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
from graph_export import storable
from tweet_store.archive import from_frames, from_json
from tweet_store.archive.columns import typed_table
from tweet_store.archive.layout import COLUMNS, REQUIRED
from tweet_store.sources import UNREADABLE, is_pickle, total, why_unread

PIECE = 20_000  # JSON tweets held in memory at a time.


def write_scratch(table: Any, path: Path) -> None:
    pq.write_table(table, path, PIECE, use_dictionary=False, compression="lz4")


@dataclass
class Intake:
    """One source's scratch files, and what could not be kept."""

    path: str
    folder: Path
    topics: list[str]
    unread: str = ""  # Why none of it was taken.
    tally: core.Tally = field(default_factory=core.Tally)
    taken: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    rejected: Counter[str] = field(default_factory=Counter)  # Rows, by table.
    misfits: Counter[str] = field(default_factory=Counter)  # Values stored as null, by column.
    dropped: set[str] = field(default_factory=set)  # Columns.

    def store(self, name: str, loose: dict[str, Any]) -> None:
        topics = sorted(set(map(storable, self.topics))) if name == "tweets" else []
        loose["topics"] = [topics] * len(loose["id"])
        table = whole = typed_table(loose, COLUMNS[name], self.misfits)
        for column in REQUIRED[name]:
            del self.misfits[column]  # Those rows are counted as rejected.
            if table[column].null_count:
                table = table.filter(table[column].is_valid())
        self.rejected[name] += len(whole) - len(table)
        if len(table):
            self.folder.mkdir(exist_ok=True)
            path = self.folder / f"{name}-{self.taken[name]}.parquet"
            write_scratch(table, path)
            self.taken[name] += len(table)

    def read_pickle(self) -> None:
        self.topics = self.topics + from_frames.topics_of(self.path)
        for name, loose, dropped in from_frames.read_frames(self.path):
            self.dropped.update(dropped)
            if name:
                self.store(name, loose)

    def read_json(self, jobs: int | None, quiet: bool) -> None:
        held: list[core.Row] = []
        with core.Reader(self.path, from_json.PARSER, "file", jobs=jobs, quiet=quiet) as reader:
            for rows in reader:
                held += rows
                if len(held) >= PIECE:
                    self.store_rows(held)
        self.store_rows(held)
        self.tally = reader.tally

    def store_rows(self, rows: list[core.Row]) -> None:
        for name, loose in from_json.loose_tables(rows):
            self.store(name, loose)
        rows.clear()


def take_in(intake: Intake, jobs: int | None = 1, quiet: bool = True) -> Intake:
    """Read one source whole, or leave nothing of it but the reason."""
    try:
        if is_pickle(intake.path):
            intake.read_pickle()
        else:
            intake.read_json(jobs, quiet)
    except UNREADABLE as error:
        shutil.rmtree(intake.folder, ignore_errors=True)
        return Intake(intake.path, intake.folder, [], why_unread(intake.path, error))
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
    for title, counts in {
        "not stored, for want of a numeric id, a numeric author or a time": rejected,
        "values stored as null, because they do not fit their column": misfits,
        "columns not kept, with the number of sources that have them": dropped,
    }.items():
        if counts:
            lines.append(f"{title}: " + ", ".join(f"{k!a}: {n}" for k, n in counts.items()))
    return lines
