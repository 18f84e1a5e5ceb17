"""Make one row of all the copies of a tweet. Each rule is a maximum or a union, so the result is
the same whatever the order of adding, and however often a copy comes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tweet_tools.archive.layout import TWEET, rank
from tweet_tools.store import duck

RANK = rank("hashtag_source")
RULES = {name: f"max({name})" for name in TWEET} | {
    "id": "id",
    "text": "(max({'size': length(text), 'it': text}) FILTER (text IS NOT NULL)).it",
    "hashtags": f"max({{'rank': {RANK}, 'size': len(hashtags), 'it': hashtags}}).it",
    "hashtag_source": f"arg_max(hashtag_source, {RANK})",
    "topics": "list_sort(list_distinct(flatten(list(topics))))",
}
MERGED = ", ".join(f"{rule} AS {name}" for name, rule in RULES.items())


def merge_table(db: duck.Connection, table: Any, order: Sequence[str]) -> Any:
    ids = table["id"]
    repeats = ids[1:].filter(pc.equal(ids[1:], ids[:-1]))
    if not len(repeats):
        return table
    repeated = pc.is_in(ids, repeats.combine_chunks())
    db.register("copies", table.filter(repeated))
    merged: Any = db.sql(f"SELECT {MERGED} FROM copies GROUP BY id").to_arrow_table()
    both = pa.concat_tables([table, merged.cast(table.schema)])
    # Only the keys of the rows to keep are sorted, so that the wide rows are copied just once.
    keep = pa.chunked_array([*pc.invert(repeated).chunks, pa.repeat(True, len(merged))])
    places = pc.indices_nonzero(keep)
    keys = both.select(order).take(places)
    sorted_places = places.take(pc.sort_indices(keys, [(key, "ascending") for key in order]))
    return both.take(sorted_places)


def merge_copies(db: duck.Connection, tables: Iterator[Any], order: Sequence[str]) -> Iterator[Any]:
    """Merge the copies in tables that are sorted by `order`, which puts copies side by side."""
    last = None  # Held back: its next copy may start the next table.
    for table in tables:
        if last is not None:
            table = pa.concat_tables([last, table])
        table = merge_table(db, table, order)
        last = table[-1:]
        yield table[:-1]
    if last is not None:
        yield last
