"""Parquet files, and the collected tweets of a tweet archive."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from tweet_formats import fields
from tweet_formats.source import Page, Source
from tweet_formats.tweets import Reading

ROWS = 20_000


def pyarrow(source: Source) -> Any:
    if not source.script.library("pyarrow.parquet"):
        source.refuse("Parquet needs a package; run: python -m pip install pyarrow")
    return source.script.library("pyarrow")


def cells_of(arrow: Any, column: Any) -> list[Any]:
    if arrow.types.is_timestamp(column.type):
        seconds = column.cast(arrow.timestamp("s", column.type.tz), safe=False)
        column = seconds.cast(arrow.timestamp("s")).cast(arrow.string())
    elif arrow.types.is_binary(column.type) or arrow.types.is_large_binary(column.type):
        return [cell and cell.decode(errors="replace") for cell in column.to_pylist()]
    return list(column.to_pylist())


def pages(source: Source, place: Any) -> Iterator[Page]:
    """Yield a file's rows, numbered as lines are. Only the columns with a role are read."""
    arrow, options = pyarrow(source), tuple(source.parser.columns)
    try:
        file = arrow.parquet.ParquetFile(place)
        roles = fields.find_roles(tuple(names := file.schema_arrow.names), options)
        if missing := fields.missing_columns(names, options):
            source.refuse(f"no field {missing[0]!r} among {fields.spell(names)}")
        if not fields.holds_tweets(roles):
            if "text" in roles:
                source.refuse(fields.what_is_lacking(names, roles))
            yield Page(faults=[(1, fields.what_is_lacking(names, roles))])
            return
        used = list({name: None for some in roles.values() for name in some})
        for rows in file.iter_batches(ROWS, columns=used):
            columns = {name: cells_of(arrow, rows[name]) for name in used}
            yield Page(columns, list(range(1, len(rows) + 1)), lines=len(rows))
    except (arrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        source.refuse(f"not a whole Parquet file ({cause:.200}); fetch it again")


def file_batches(source: Source) -> Iterator[Any]:
    if source.follows:
        return
    with ExitStack() as stack:
        file: Any = os.path.isfile(source.name) and stack.enter_context(open(source.name, "rb"))
        if not file or file.read(4) != b"PAR1":  # Parquet is read from its end.
            file = stack.enter_context(tempfile.TemporaryFile())
            for lines, _ in source.texts():
                source.spill(file, b"".join(lines), "give it as a plain file")
        yield from Reading(source).batches(pages(source, file))


def archive_batches(source: Source) -> Iterator[Any]:
    """Yield what `tweet-archive tweets` would, under the archive's lock for readers."""
    root, keyed = Path(source.name).parent, list[tuple[int, Any]]()
    with ExitStack() as stack:
        with suppress(FileNotFoundError):  # A copy may lack the hidden files.
            lock, system = open(root / ".readers.lock", "rb"), source.script.library("fcntl")
            system.flock(stack.enter_context(lock), system.LOCK_SH)
        if (root / ".journal").exists():
            source.refuse(f"a change was cut short; finish it with: tweet-archive info {root}")
        if (index := json.loads(Path(source.name).read_bytes())).get("version") != 1:
            source.refuse("this archive has a newer format; upgrade this program")
        reading = Reading(source)
        reading.listed = True  # Its hashtags have been decided.
        for shelf in sorted(shelf for shelf in index["shelves"] if shelf.startswith("tweets/")):
            for bucket in index["shelves"][shelf]:
                path = root / shelf / "bucket_{first}_{last}.parquet".format(**bucket)
                for page in pages(source, path):
                    batch = reading.batch(page, reading.see(page))
                    lost = {fault.line for fault in batch.damage}
                    ids = [i for line, i in enumerate(page.columns["id"], 1) if line not in lost]
                    keyed += zip(ids, batch.rows, strict=True)
                    batch.rows, batch.remarks = [], {}
                    yield batch
    keyed.sort(key=itemgetter(0))
    yield source.script.Batch(rows=sorted(map(itemgetter(1), keyed), key=itemgetter(0)))
