"""From loose values to the archive's typed columns. What does not fit becomes null."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from average_degree import END_OF_TIME, Damaged, parse_time
from tweet_tools.archive.pickles import as_list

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


def to_integer(value: Any) -> int | None:
    """A float counts only while it is exact: from 2**53 on, it may be another tweet's id."""
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 99:
        value = int(value)
    elif isinstance(value, float) and value.is_integer() and value < 2**53:
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**63 else None


def to_integers(value: Any) -> list[int] | None:
    numbers = list(map(to_integer, value)) if isinstance(value, list | tuple) else [None]
    return None if None in numbers else numbers  # type: ignore[return-value]


def to_microseconds(value: Any) -> int | None:
    with suppress(Damaged):
        return parse_time(value.isoformat() if isinstance(value, datetime) else str(value)) * 10**6
    return None


ONE_BY_ONE: dict[str, Callable[[Any], Any]] = {
    "BIGINT": to_integer,
    "BIGINT[]": to_integers,
    "TIMESTAMPTZ": to_microseconds,
    "VARCHAR": lambda value: SURROGATE.sub("\ufffd", value) if isinstance(value, str) else None,
    "BOOLEAN": lambda value: bool(value) if value in (True, False) else None,
}


def all_at_once(array: Any, kind: str) -> Any:
    """Convert a column that is wholly as it should be, or raise. It agrees with ONE_BY_ONE."""
    text = array.type in (pa.string(), pa.large_string())
    if array.type == pa.null() or (kind, text) == ("VARCHAR", True):
        return array.cast(TYPES[kind])
    if kind == "BOOLEAN" and array.type == pa.bool_():
        return array
    if kind == "BIGINT[]" and pa.types.is_list(array.type) and not array.values.null_count:
        numbers = all_at_once(array.values, "BIGINT")
        return pa.ListArray.from_arrays(array.offsets, numbers, mask=array.is_null())
    if kind == "BIGINT" and (text or pa.types.is_integer(array.type) or array.type == pa.float64()):
        if not text or pc.all(pc.ascii_is_decimal(array)).as_py():
            limit = 2**53 if array.type == pa.float64() else 2**63
            return bounded(array.cast(pa.int64()), limit)
    if kind == "TIMESTAMPTZ" and text and pc.all(pc.match_substring_regex(array, V1_TIME)).as_py():
        times = pc.strptime(array, "%a %b %d %H:%M:%S +0000 %Y", "s")
        if pc.day(times) == pc.utf8_slice_codeunits(array, 8, 10).cast("int64"):  # No 30 February.
            return all_at_once(times, kind)
    elif kind == "TIMESTAMPTZ" and (text or pa.types.is_timestamp(array.type)):
        micros = bounded(array.cast(TIME).cast(pa.int64()), END_OF_TIME * 10**6)
        return pc.multiply(pc.divide(micros, 10**6), 10**6).cast(TIME)
    raise TypeError(kind)


def bounded(numbers: Any, limit: int) -> Any:
    extremes = pc.min_max(numbers).as_py()
    if not 0 <= (extremes["min"] or 0) <= (extremes["max"] or 0) < limit:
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
        return all_at_once(array, kind), 0
    values = as_list(values)
    array = pa.array(list(map(ONE_BY_ONE[kind], values)), TYPES[kind])
    return array, array.null_count - sum(value in (None, "") or value != value for value in values)


class Typed(NamedTuple):
    table: Any
    misfits: Counter[str]  # The values that did not fit, by column.


def typed_table(loose: Mapping[str, Any], columns: Mapping[str, str]) -> Typed:
    """Return a table of these columns, null where `loose` lacks one."""
    arrays, misfits = [], Counter[str]()
    for name, kind in columns.items():
        if name in loose:
            array, lost = convert(loose[name], kind)
            misfits[name] += max(lost, 0)
        else:
            array = pa.nulls(len(loose["id"]), TYPES[kind])
        arrays.append(array)
    return Typed(pa.table(arrays, schema=schema_of(columns)), misfits)
