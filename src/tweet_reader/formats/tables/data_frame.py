"""A DataFrame of pandas or polars, which is read as the same table in a Parquet file would be.

It is no file, so `Reader` calls this module itself. Its rows count as lines, from 1.
"""

import warnings
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

from tweet_reader.columns.column_names import NAMES, named_roles, used_fields
from tweet_reader.columns.convert.schema import EXAMINED_ROWS, Page
from tweet_reader.columns.read import infer_schema, read_whole
from tweet_reader.formats.tables.parquet import PAGE_ROWS, as_number
from tweet_reader.model.batch import Batch
from tweet_reader.model.cells import Columns
from tweet_reader.model.errors import Refusal, errors_naming
from tweet_reader.model.parser import Parser

ID_ROLES = [role for role in NAMES if role == "id" or role.endswith("_id")]
LARGEST_EXACT_FLOAT = 2**53
PLAIN_TYPES = {str, int, bool, type(None)}
MISSING_TYPES = ("NAType", "NaTType")  # Of pandas.


def read_frame(frame: Any, name: str, parser: Parser) -> Iterator[Batch]:
    """Yield the rows of a DataFrame. `name` stands for it in messages."""
    with errors_naming(name):
        series = _series_by_name(frame)
        first_rows = {key: _cells_of(column.head(EXAMINED_ROWS)) for key, column in series.items()}
        table_schema = infer_schema(first_rows, "-", parser)
        _warn_of_rounded_ids(series, name)
        columns = {key: _cells_of(series[key]) for key in table_schema.stored_fields}
        for batch in read_whole(_pages_of(columns, len(frame)), table_schema, parser):
            batch.is_collection = True
            yield batch


def _series_by_name(frame: Any) -> dict[str, Any]:
    """Return a frame's columns. A pandas index counts too, if it has a name or times."""
    names = list(map(str, frame.columns))
    for name in names:
        if names.count(name) > 1:
            raise Refusal(f"two columns are named {name!r}; rename or drop one")
    series = {}
    if hasattr(frame, "reset_index"):
        for number in range(frame.index.nlevels):
            level = frame.index.get_level_values(number)
            if level.name is not None or level.dtype.kind == "M":
                series[str(level.name or "index")] = level.to_series()
    return series | {str(name): frame[name] for name in frame.columns}


def _warn_of_rounded_ids(series: dict[str, Any], frame_name: str) -> None:
    """pandas reads a column of ids as floats if it has an empty cell, as one of originals has."""
    for name in used_fields(named_roles(series, ID_ROLES)):
        largest = _plain_value(series[name].max()) if _has_floats(series[name]) else None
        if largest and largest > LARGEST_EXACT_FLOAT:
            warnings.warn(
                f"{frame_name}: the ids in the column {name!r} were rounded to floats, so they "
                "cannot match duplicates, accounts or originals. Read that column with dtype=str, "
                "or give the file itself.",
                stacklevel=1,
            )


def _has_floats(series: Any) -> bool:
    return str(series.dtype).lower().startswith(("float", "double"))


def _cells_of(series: Any) -> list[Any]:
    cells: list[Any] = series.to_list()
    if set(map(type, cells)) <= PLAIN_TYPES:
        return cells
    return list(map(_plain_value, cells))


def _plain_value(cell: Any) -> Any:
    """Return a cell as a value that JSON could hold. A time keeps its offset, if it has one."""
    if type(cell) in PLAIN_TYPES:
        return cell
    if type(cell).__name__ in MISSING_TYPES:
        return None
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, list | tuple | set):
        return list(map(_plain_value, cell))
    if isinstance(cell, dict):
        return {str(key): _plain_value(value) for key, value in cell.items()}
    if hasattr(cell, "tolist"):  # An array or a number of numpy's.
        return _plain_value(cell.tolist())
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if cell != cell:  # NaN.
        return None
    if isinstance(cell, Decimal):
        return as_number(cell)
    return cell if isinstance(cell, float) else str(cell)


def _pages_of(columns: Columns, rows: int) -> Iterator[Page]:
    for start in range(0, rows, PAGE_ROWS):
        end = min(start + PAGE_ROWS, rows)
        cells = {name: column[start:end] for name, column in columns.items()}
        yield Page(cells, numbers=list(range(start + 1, end + 1)))
