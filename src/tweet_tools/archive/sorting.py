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

from tweet_tools.archive.buckets import ROW_GROUP, number
from tweet_tools.store import duck

PILE = 600_000  # Rows that sort without spilling.
MAX_PILES = 500  # Files open at once.
SAMPLE = 500  # Rows for each pile, to find its bounds.


def range_bounds(db: duck.Connection, rows: str, keys: Sequence[str]) -> list[tuple[int, ...]]:
    """Return values of some numeric keys that cut a query's rows into piles of about equal size."""
    count = duck.only_value(db, f"SELECT count(*) FROM ({rows})")
    piles = min(count // PILE + 1, MAX_PILES)
    if piles == 1:
        return []
    listed = ", ".join("epoch_us(created_at)" if key == "created_at" else key for key in keys)
    query = f"FROM (SELECT {listed} FROM ({rows})) USING SAMPLE {SAMPLE * piles} ROWS"
    sample = sorted(duck.rows(db, query))
    return sorted(set(sample[SAMPLE::SAMPLE]))


def cuts_in(batch: Any, keys: Sequence[str], bounds: list[tuple[int, ...]]) -> list[int]:
    """Return where the bounds fall in a batch that is sorted by the keys."""
    columns = [batch[key].cast(pa.int64()) for key in keys]

    def keys_at(row: int) -> tuple[int, ...]:
        return tuple(number(column[row]) for column in columns)

    return [bisect_left(range(len(batch)), bound, key=keys_at) for bound in bounds]


def deal(
    batches: Any, order: Sequence[str], bounds: list[tuple[int, ...]], paths: list[Path]
) -> None:
    """Write each row to the file of its pile. The bounds are values of the first keys."""
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    keys = order[: max(map(len, bounds), default=0)]
    with ExitStack() as stack:
        piles = []
        for path in paths:
            file = stack.enter_context(pa.OSFile(str(path), "wb"))
            pile = pa.ipc.new_stream(file, batches.schema, options=options)
            piles.append(stack.enter_context(pile))
        for batch in batches:
            if keys:
                batch = batch.sort_by([(key, "ascending") for key in keys])
            cuts = cuts_in(batch, keys, bounds)
            for pile, (start, end) in zip(piles, pairwise([0, *cuts, len(batch)]), strict=True):
                if start < end:
                    pile.write(batch[start:end])


def sort_rows(
    db: duck.Connection,
    rows: str,
    order: Sequence[str],
    bounds: list[tuple[int, ...]],
    scratch: Path,
) -> Iterator[Any]:
    """Yield a query's rows in order, as tables."""
    paths = [scratch / f"pile-{pile}.arrow" for pile in range(len(bounds) + 1)]
    deal(db.sql(rows).to_arrow_reader(2 * ROW_GROUP), order, bounds, paths)
    for path in paths:
        with pa.OSFile(str(path)) as file:
            db.register("pile", pa.ipc.open_stream(file))
            in_order = db.sql(f"FROM pile ORDER BY {', '.join(order)}")
            batches: Any = in_order.to_arrow_reader(ROW_GROUP)
            yield from map(pa.table, batches)
        path.unlink()
