"""The warehouse's index, as docs/warehouse.md has it: sources, their files, and days."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from average_degree import Failure, Json
from tweet_tools.store.folder import Change
from tweet_tools.warehouse.engine import DAYS, PAIR_COUNTS, Engine

VERSION = 2


def day_file(day: int) -> str:
    return "edge/year={}/month={}/day={}/pairs.parquet".format(*time.gmtime(day * 86400))


def new_entry() -> Json:
    return {"stamp": None, "first": None, "last": None, "cleaned": None, "unicode": 0, "files": []}


def located(change: Change, names: Iterable[str]) -> list[Path]:
    """Return where files are: staged by this change, or else in place."""
    return [change.new / n if (change.new / n).exists() else change.root / n for n in names]


def files_of(entry: Json) -> Iterator[str]:
    yield from (file["name"] for file in entry["files"])
    yield from filter(None, map(entry.get("counts", {}).get, ("whole", "kept")))


def stage(
    change: Change, engine: Engine, sql: str, place: list[str], order: list[str]
) -> dict[str, Path]:
    """Write a query's rows to scratch, a file for each value of `place`. Return them by folder."""
    folder = change.scratch / f"result-{time.monotonic_ns()}"
    engine.write(sql, folder, place, order)
    paths = list(folder.rglob("[!._]*.parquet"))
    files = {str(path.parent.relative_to(folder)): path for path in paths}
    if len(files) < len(paths):
        raise Failure("the engine split a partition; unset spark.sql.files.maxRecordsPerFile")
    return files


def version_1_days(root: Path, index: Json, engine: Engine) -> tuple[list[int], list[int]]:
    """Version 1 lists neither days nor files, so compare its two copies of the counts. Return
    the days of its sources, and the days on which `edge` has more than they."""
    counts = (root / f"sources/{entry['id']}.parquet" for entry in index["sources"].values())
    engine.view("counts", list(filter(Path.exists, counts)), PAIR_COUNTS)
    totals = engine.query("SELECT div(minutes, 1440), sum(count) FROM counts GROUP BY 1")[1]
    ours = {int(day): total for day, total in totals}
    totals = engine.query(f"SELECT {DAYS}, sum(count) FROM edge GROUP BY year, month, day")[1]
    return sorted(ours), [day for day, total in totals if total > ours.get(day, 0)]


def lost_days(root: Path, days: Iterable[int]) -> list[int]:
    return [day for day in days if not (root / day_file(day)).exists()]


def open_edge(root: Path, index: Json, engine: Engine) -> None:
    """Make the view `edge`, unless a day of it is missing."""
    engine.view_edge(root / "edge")
    days = index["days"] if "days" in index else version_1_days(root, index, engine)[0]
    if lost := lost_days(root, days):
        cure = f"rebuild it with: edge-warehouse rollup {root} /dev/null"
        raise Failure(f"{root / day_file(lost[0])} is missing; {cure}")


def upgrade(change: Change, engine: Engine) -> None:
    """Bring the index to this version. A source of version 1 keeps its counts, as `counts`."""
    index, root = change.index, change.root
    if index["version"] == VERSION:
        return
    engine.view_edge(root / "edge")
    days, unexplained = version_1_days(root, index, engine)
    if unexplained:
        cure = "restore it from a copy, or roll the sources up into a new warehouse"
        raise Failure(f"a file of {root / 'sources'} is missing; {cure}")
    for entry in index["sources"].values():
        name = f"sources/{entry.pop('id')}.parquet"
        files = dict.fromkeys(["whole", "kept"], name if (root / name).exists() else None)
        entry["counts"] = files | {key: entry[key] for key in ("stamp", "first", "last")}
        entry |= {"stamp": None, "files": []}
    index |= {"version": VERSION, "days": days}


def require_files(change: Change) -> None:
    for path, entry in change.index["sources"].items():
        for file in located(change, files_of(entry)):
            if not file.exists():
                cure = "restore it from a copy, or forget that source and roll it up again"
                raise Failure(f"{file}, which holds the tweets of {path}, is missing; {cure}")
