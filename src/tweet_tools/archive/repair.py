"""`add --repair`: make an archive whole again after some of its files were lost."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.parquet as pq

from tweet_reader.store_files import is_lost
from tweet_tools.archive import layout
from tweet_tools.archive.buckets import ROW_GROUP, links_of, writer
from tweet_tools.archive.columns import schema_of
from tweet_tools.store.folder import Change


def drop_lost_buckets(change: Change) -> list[str]:
    """Take them out of the index. Return a line on each."""
    lines = []
    for shelf in sorted(change.index["shelves"]):
        kept = []
        for bucket in layout.buckets(change.index, shelf):
            if is_lost(change.root / bucket.name(shelf)):
                change.retired |= bucket.file_names(shelf)
                lines.append(f"dropped the lost {bucket.name(shelf)} (rows: {bucket.rows})")
            else:
                kept.append(bucket)
        layout.set_buckets(change.index, shelf, kept)
    return lines


def rebuild_lost_links(change: Change) -> list[str]:
    """Stage each lost file of the network from its tweets. Return a line on each."""
    lines = []
    for name in layout.files(change.index, "tweets"):
        twin = layout.network_twin(name)
        if is_lost(change.locate(twin)):
            with writer(change.stage(twin), schema_of(layout.LINK)) as file:
                for group in pq.ParquetFile(change.locate(name)).iter_batches(ROW_GROUP):
                    file.write_table(links_of(pa.table(group)))
            lines.append(f"rebuilt the lost {twin}")
    return lines
