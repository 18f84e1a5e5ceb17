"""Open a warehouse of any version: to ask it, or to change it."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from average_degree import Failure
from tweet_reader.store_files import is_lost
from tweet_tools.store.folder import Change
from tweet_tools.warehouse.catalog import VERSION, Catalog, check_of, day_file
from tweet_tools.warehouse.engine import DAYS, PAIR_COUNTS, Engine


def open_edge(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Make the view `edge` of the days that the index lists, unless one is lost."""
    find_days(root, catalog, engine)
    for day in catalog.lost_days(root):
        cure = f"rebuild it with: edge-warehouse rollup {shlex.quote(str(root))} /dev/null"
        raise Failure(f"{root / day_file(day)} is missing, or is not what was written; {cure}")
    engine.view_edge(root, catalog.days)


def refuse_strays(root: Path, catalog: Catalog) -> None:
    """For programs that read the whole folder of `edge`."""
    listed = {root / day_file(day) for day in catalog.days}
    for path in root.glob("edge/**/[!._]*"):
        if path.is_file() and path not in listed:
            raise Failure(f"{path} is not in the index, and Hive would count it; move it away")


def require_files(catalog: Catalog, locate: Callable[[str], Path]) -> None:
    for path, entry in catalog.sources.items():
        for file in filter(is_lost, map(locate, entry.file_names())):
            cure = "restore it from a copy, or forget that source and roll it up again"
            raise Failure(f"{file}, with the tweets of {path}, is missing or cut short; {cure}")


def find_days(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Version 1 lists none. They are those of its counts, and of any counts that may be lost."""
    if catalog.version > 1:
        return
    days = set(old_totals(root, catalog, engine))
    for counts in catalog.old_counts():
        if not counts.whole:
            days.update(day for day in counts.days if (root / day_file(day)).exists())
    catalog.days = sorted(days)


def old_totals(root: Path, catalog: Catalog, engine: Engine) -> dict[int, int]:
    """Return the sum of version 1's counts on each day, from the files of its sources."""
    files = [root / counts.whole for counts in catalog.old_counts() if counts.whole]
    engine.view("counts", files, PAIR_COUNTS)
    totals = engine.query("SELECT div(minutes, 1440), sum(count) FROM counts GROUP BY 1")
    return {int(day): total for day, total in totals.rows}


@dataclass
class Update:
    """A change to a warehouse, under way."""

    change: Change
    catalog: Catalog
    engine: Engine

    def view(self, name: str, files: Iterable[str], columns: Mapping[str, str]) -> None:
        """Make a view of the warehouse's files, as they will be after the change."""
        self.engine.view(name, list(map(self.change.locate, files)), columns)

    def write(self, sql: str, *, partition: list[str], order: list[str]) -> dict[str, Path]:
        """Write a query's rows to scratch, a file for each partition. Return them by folder."""
        folder = self.change.scratch / f"result-{time.monotonic_ns()}"
        self.engine.write(sql, folder, partition, order)
        paths = list(folder.rglob("[!._]*.parquet"))
        files = {str(path.parent.relative_to(folder)): path for path in paths}
        if len(files) < len(paths):
            raise Failure("the engine split a partition; unset spark.sql.files.maxRecordsPerFile")
        return files

    def write_file(self, sql: str, *, order: list[str]) -> Path | None:
        """Write a query's rows to one scratch file. Return that, or None if there were no rows."""
        in_one_part = f"SELECT 'all' AS part, answer.* FROM ({sql}) AS answer"
        return self.write(in_one_part, partition=["part"], order=order).get("part=all")


@contextmanager
def updating(change: Change, catalog: Catalog, engine: Engine) -> Iterator[Update]:
    """Give an update in this version's format. If the block succeeds, its catalog is the index."""
    if catalog.version < VERSION:
        migrate(change.root, catalog, engine)
    yield Update(change, catalog, engine)
    change.index |= catalog.to_json()


def migrate(root: Path, catalog: Catalog, engine: Engine) -> None:
    if catalog.version == 1:
        find_days(root, catalog, engine)
        require_old_counts(root, catalog, engine)
    catalog.checks = {day: check_of(root / day_file(day)) for day in catalog.days}
    catalog.version = VERSION


def require_old_counts(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Version 1 lists no files, so compare its two copies of the counts."""
    engine.view_edge(root, sorted(set(catalog.days).difference(catalog.lost_days(root))))
    of_sources = old_totals(root, catalog, engine)
    of_edge = engine.query(f"SELECT {DAYS}, sum(count) FROM edge GROUP BY year, month, day")
    if any(total > of_sources.get(day, 0) for day, total in of_edge.rows):
        cure = "restore it from a copy, or roll the sources up into a new warehouse"
        raise Failure(f"a file of {root / 'sources'} is missing; {cure}")
