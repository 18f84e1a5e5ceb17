"""Convert lists of Python values to the archive's typed columns. A misfit becomes null."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from average_degree import END_OF_TIME, Damaged, parse_time
from tweet_tools.archive.safe_pickle import as_list

TIME = pa.timestamp("us", "UTC")
TYPES = {
    "BIGINT": pa.int64(),
    "BOOLEAN": pa.bool_(),
    "VARCHAR": pa.string(),
    "TIMESTAMPTZ": TIME,
    "BIGINT[]": pa.list_(pa.int64()),
    "VARCHAR[]": pa.list_(pa.string()),
}
SURROGATE = re.compile("[\ud800-\udfff]")
V1_TIME = r"^\w{3} \w{3} \d\d \d\d:\d\d:[0-5]\d \+0000 \d{4}$"
MISFIT = (pa.ArrowException, OverflowError, TypeError, ValueError)


def schema_of(columns: Mapping[str, str]) -> Any:
    return pa.schema([(name, TYPES[kind]) for name, kind in columns.items()])


def with_all_columns(table: Any, columns: Mapping[str, str]) -> Any:
    """Return a table with these columns, in their order. Those that it lacks are null."""
    arrays = []
    present = set(table.column_names)
    # The missing columns of one type share one array of nulls.
    nulls = cache(lambda kind: pa.nulls(len(table), TYPES[kind]))
    for name, kind in columns.items():
        arrays.append(table[name] if name in present else nulls(kind))
    return pa.table(arrays, schema=schema_of(columns))


def _to_integer(value: Any) -> int | None:
    """Return a value as an id or a count. A float of 2**53 or more has lost digits, and is None."""
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 99:
        value = int(value)
    elif isinstance(value, float) and value.is_integer() and value < 2**53:
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**63 else None


def _to_integers(value: Any) -> list[int] | None:
    if not isinstance(value, list | tuple):
        return None
    numbers = [number for number in map(_to_integer, value) if number is not None]
    return numbers if len(numbers) == len(value) else None


def _to_microseconds(value: Any) -> int | None:
    text = value.isoformat() if isinstance(value, datetime) else str(value)
    try:
        return parse_time(text) * 10**6
    except Damaged:
        return None


def to_string(value: Any) -> str | None:
    return SURROGATE.sub("\ufffd", value) if isinstance(value, str) else None


def _to_boolean(value: Any) -> bool | None:
    return bool(value) if value in (True, False) else None


ONE_BY_ONE: dict[str, Callable[[Any], Any]] = {
    "BIGINT": _to_integer,
    "BIGINT[]": _to_integers,
    "TIMESTAMPTZ": _to_microseconds,
    "VARCHAR": to_string,
    "BOOLEAN": _to_boolean,
}


def _is_text(array: Any) -> bool:
    return array.type in (pa.string(), pa.large_string())


def _all_at_once(array: Any, kind: str) -> Any:
    """Convert a column that is wholly as it should be, or raise. It agrees with ONE_BY_ONE."""
    if array.type == pa.null():
        return array.cast(TYPES[kind])
    if kind == "VARCHAR" and _is_text(array):
        return array.cast(TYPES[kind])
    if kind == "BOOLEAN" and array.type == pa.bool_():
        return array
    if kind == "BIGINT":
        return _all_integers(array)
    if kind == "BIGINT[]" and pa.types.is_list(array.type) and not array.values.null_count:
        numbers = _all_at_once(array.values, "BIGINT")
        return pa.ListArray.from_arrays(array.offsets, numbers, mask=array.is_null())
    if kind == "TIMESTAMPTZ":
        return _all_times(array)
    raise TypeError(kind)


def _all_integers(array: Any) -> Any:
    if array.type == pa.float64():
        return _bounded(array.cast(pa.int64()), 2**53)
    are_digits = _is_text(array) and pc.all(pc.ascii_is_decimal(array)).as_py()
    if are_digits or pa.types.is_integer(array.type):
        return _bounded(array.cast(pa.int64()), 2**63)
    raise TypeError("not all are whole numbers")


def _all_times(array: Any) -> Any:
    if _is_text(array) and pc.all(pc.match_substring_regex(array, V1_TIME)).as_py():
        written_days = pc.utf8_slice_codeunits(array, 8, 10).cast("int64")
        array = pc.strptime(array, "%a %b %d %H:%M:%S +0000 %Y", "s")
        if pc.day(array) != written_days:
            raise ValueError("a day such as 30 February was moved into the next month")
    if not _is_text(array) and not pa.types.is_timestamp(array.type):
        raise TypeError("not all are times")
    microseconds = _bounded(array.cast(TIME).cast(pa.int64()), END_OF_TIME * 10**6)
    seconds = pc.divide(microseconds, 10**6)
    return pc.multiply(seconds, 10**6).cast(TIME)


def _bounded(numbers: Any, limit: int) -> Any:
    extremes = pc.min_max(numbers).as_py()
    are_all_null = extremes["min"] is None
    if not are_all_null and (extremes["min"] < 0 or extremes["max"] >= limit):
        raise ValueError(extremes)
    return numbers


def convert(values: Any, kind: str) -> tuple[Any, int]:
    """Return a typed column, and how many of the values did not fit it."""
    if kind == "VARCHAR[]":  # Hashtags and topics, which we made ourselves.
        return pa.array(values, TYPES[kind]), 0
    with suppress(*MISFIT):
        array = pa.array(values, from_pandas=True) if isinstance(values, list) else values
        if pa.types.is_floating(array.type):
            if array is not values:
                raise TypeError("a mixed list must not be read as floats")
            array = pc.if_else(pc.is_nan(array), None, array)
        return _all_at_once(array, kind), 0
    values = as_list(values)
    array = pa.array(list(map(ONE_BY_ONE[kind], values)), TYPES[kind])
    missing = sum(value in (None, "") or value != value for value in values)
    return array, array.null_count - missing


class TypedTable(NamedTuple):
    """An Arrow table, and how many values were made null because they did not fit."""

    table: Any
    misfits: Counter[str]  # The values that did not fit, by column.


def typed_table(
    loose: Mapping[str, Any], columns: Mapping[str, str], *, checked: Collection[str] = ()
) -> TypedTable:
    """Convert the lists in `loose` to the types in `columns`. A missing column is left out.

    The `checked` columns are known to fit. A time in one of them is in seconds.
    """
    arrays = {}
    misfits = Counter[str]()
    for name, kind in columns.items():
        if name in loose and name in checked:
            given_type = pa.timestamp("s", "UTC") if kind == "TIMESTAMPTZ" else TYPES[kind]
            arrays[name] = pa.array(loose[name], given_type).cast(TYPES[kind])
        elif name in loose:
            arrays[name], lost = convert(loose[name], kind)
            misfits[name] += max(lost, 0)
    return TypedTable(pa.table(arrays), misfits)
