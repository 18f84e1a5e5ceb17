"""DuckDB with its memory and spill capped, and with nothing downloaded."""

import glob
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from average_degree import Failure
from tweet_reader.files.spill import MAX_SPILL
from tweet_reader.system import CORES

Connection = duckdb.DuckDBPyConnection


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
            if "interrupted" in _first_line(error).lower():
                raise KeyboardInterrupt from None
            raise Failure(_explain(error, megabytes, Path(spill).parent)) from None


def _first_line(error: Exception) -> str:
    line, _, _ = str(error).partition("\n")
    return line


def _explain(error: Exception, megabytes: int, spill_folder: Path) -> str:
    cause = _first_line(error)
    if "max_temp_directory_size" in str(error) and "offload" in cause:
        return f"{cause}; raise --memory, or the free space in {spill_folder}"
    if "out of memory" in cause.lower():
        return f"{cause}; raise --memory from {megabytes} (MB)"
    if isinstance(error, duckdb.IOException):
        return f"{cause}; check the files, and the free space in {spill_folder}"
    return cause


def view(db: Connection, name: str, files: Iterable[Path], columns: Mapping[str, str]) -> None:
    """Make some columns of Parquet files a view. With no files it is empty.

    A column that the files lack, as those of an older format do, is null.
    """
    paths = [glob.escape(str(path)) for path in files]
    if paths:
        _with_columns(db.read_parquet(paths, hive_partitioning=False), columns).create_view(name)
    else:
        nulls = ", ".join(f"NULL::{kind} AS {column}" for column, kind in columns.items())
        db.sql(f"SELECT {nulls} WHERE false").create_view(name)


def with_file_names(
    db: Connection, files: Iterable[Path], columns: Mapping[str, str]
) -> duckdb.DuckDBPyRelation:
    """Return the rows of one or more Parquet files, each with its file's path as `filename`."""
    paths = [glob.escape(str(path)) for path in files]
    stored = db.read_parquet(paths, filename=True, hive_partitioning=False, union_by_name=True)
    return _with_columns(stored, {**columns, "filename": "VARCHAR"})


def _with_columns(
    stored: duckdb.DuckDBPyRelation, columns: Mapping[str, str]
) -> duckdb.DuckDBPyRelation:
    present = set(stored.columns)
    selected = [
        f'"{name}"' if name in present else f"NULL::{kind} AS {name}"
        for name, kind in columns.items()
    ]
    return stored.select(", ".join(selected))


def make_table(db: Connection, name: str, columns: Mapping[str, str], rows: Iterable[Any]) -> None:
    """Make a table of rows. They travel as one JSON text, which is quicker than as parameters."""
    records = json.dumps([dict(zip(columns, row, strict=True)) for row in rows])
    query = "SELECT unnest(from_json(?, ?), recursive := true)"
    db.execute(f"CREATE OR REPLACE TABLE {name} AS {query}", [records, json.dumps([columns])])


def rows(db: Connection, query: str, values: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows, starting it only when the first is asked for."""
    yield from stream(db.execute(query, values))


def only_value(db: Connection, query: str) -> Any:
    ((value,),) = rows(db, query)
    return value


def has_rows(db: Connection, query: str) -> bool:
    return bool(only_value(db, f"SELECT EXISTS ({query})"))


def stream(result: Connection) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of a result, without holding all of them in memory."""
    while some := result.fetchmany(8192):
        yield from some
