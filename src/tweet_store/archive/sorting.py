"""Sort any number of rows in bounded memory.

DuckDB's own sort runs out of memory once the data is about twenty times its limit, and sooner if
it shares a query with large joins. So rows are dealt into files by range, then sorted file by file.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from tweet_store import duck
from tweet_store.archive.buckets import ROW_GROUP, number

PILE, MAX_PILES = 600_000, 500  # Rows that sort without spilling; files open at once.


def range_bounds(db: duck.Connection, rows: str, key: str) -> list[int]:
    """Return keys that cut a query's rows into piles of about equal size."""
    ((count,),) = duck.rows(db, f"SELECT count(*) FROM ({rows})")
    if (piles := min(count // PILE + 1, MAX_PILES)) == 1:
        return []
    shares = [pile / piles for pile in range(1, piles)]
    ((keys,),) = duck.rows(
        db, f"SELECT approx_quantile({key}::DOUBLE, {shares}::FLOAT[]) FROM ({rows})"
    )
    return sorted(set(map(int, keys)))


def deal(batches: Any, key: str, bounds: list[int], paths: list[Path]) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with ExitStack() as stack:
        files = [stack.enter_context(pa.OSFile(str(path), "wb")) for path in paths]
        piles = [
            stack.enter_context(pa.ipc.new_stream(f, batches.schema, options=options))
            for f in files
        ]
        for batch in batches:
            batch = batch.sort_by(key) if bounds else batch
            cuts = [bisect_left(batch[key], bound, key=number) for bound in bounds]
            for pile, (start, end) in zip(piles, pairwise([0, *cuts, len(batch)]), strict=True):
                if start < end:
                    pile.write(batch[start:end])


def sort_rows(
    db: duck.Connection, rows: str, order: Sequence[str], bounds: list[int], scratch: Path
) -> Iterator[Any]:
    """Yield a query's rows in order, as tables."""
    paths = [scratch / f"pile-{pile}.arrow" for pile in range(len(bounds) + 1)]
    deal(db.sql(rows).to_arrow_reader(2 * ROW_GROUP), order[0], bounds, paths)
    for path in paths:
        with pa.OSFile(str(path)) as file:
            db.register("pile", pa.ipc.open_stream(file))
            batches: Any = db.sql(f"FROM pile ORDER BY {', '.join(order)}").to_arrow_reader(
                ROW_GROUP
            )
            yield from map(pa.table, batches)
        path.unlink()
