"""DuckDB with its memory and spill capped, and with nothing downloaded."""

from __future__ import annotations

import glob
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from average_degree import CORES, Failure

Connection = duckdb.DuckDBPyConnection
MAX_SPILL = 100 << 30


@contextmanager
def connect(megabytes: int, scratch: Path | None = None) -> Iterator[Connection]:
    """Open a database that spills under `scratch`, or TMPDIR, and clears that afterwards."""
    with tempfile.TemporaryDirectory(prefix="tweet-store-", dir=scratch) as spill:
        config: dict[str, Any] = {
            "memory_limit": f"{megabytes}MB",
            "threads": max(1, min(CORES, megabytes // 200)),  # Each needs its share.
            "temp_directory": spill,
            "max_temp_directory_size": f"{min(shutil.disk_usage(spill).free // 2, MAX_SPILL)}B",
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                try:
                    yield connection
                finally:
                    connection.interrupt()  # Or closing would wait for a query that is under way.
        except (duckdb.Error, RuntimeError, OSError) as error:
            if getattr(error, "errno", None):
                raise  # Arrow passes DuckDB's errors on as OSError too, but without a number.
            cause = str(error).partition("\n")[0]
            if "interrupted" in cause.lower():
                raise KeyboardInterrupt from None
            disk = f"the free space in {Path(spill).parent}"
            if "max_temp_directory_size" in str(error) and "offload" in cause:
                cause += f"; raise --memory, or {disk}"
            elif "out of memory" in cause.lower():
                cause += f"; raise --memory from {megabytes} (MB)"
            elif isinstance(error, duckdb.IOException):
                cause += f"; check the files, and {disk}"
            raise Failure(cause) from None


def view(db: Connection, name: str, files: Iterable[Path], columns: Mapping[str, str]) -> None:
    """Make Parquet files a view. With no files it is empty, and has these columns and types."""
    if paths := [glob.escape(str(path)) for path in files]:
        db.read_parquet(paths, hive_partitioning=False).create_view(name)
    else:
        nulls = ", ".join(f"NULL::{kind} AS {column}" for column, kind in columns.items())
        db.sql(f"SELECT {nulls} WHERE false").create_view(name)


def rows(db: Connection, query: str, values: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows, starting it only when the first is asked for."""
    yield from stream(db.execute(query, values))


def stream(result: Connection) -> Iterator[tuple[Any, ...]]:
    while some := result.fetchmany(8192):
        yield from some
