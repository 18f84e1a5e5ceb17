"""Rebuild the columns of pickled DataFrames from the records of `unpickling`, without pandas."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta, timezone
from typing import Any

import pyarrow as pa

from average_degree import Failure
from tweet_tools.archive.unpickling import Record, kind, load, raw, refusal

Frame = dict[str, Any]  # Each column is a list or an Arrow array; or None, if it was not asked for.
PLAIN = {str, int, float, bool, list, tuple, dict, type(None)}
TIME_UNITS = {7: "s", 8: "ms", 9: "us", 10: "ns"}  # As numpy numbers them.
NOT_A_TIME = -(2**63)
ARRAYS = ("Array", "Backed", "Semantics", "Categorical")  # How the names of pandas' arrays end.


def numbers(dtype: Record, data: Any) -> Any:
    """Return the raw bytes of a numpy array as an Arrow array."""
    code, data = dtype.args[0], raw(data)
    names = {"i": "int", "u": "uint", "f": "float", "b": "uint", "M": "int"}
    if code[0] not in names or dtype.state[1] == ">":
        raise Failure(f"refused, because it holds numpy's dtype {dtype.state[1] + code!a:.20}")
    storage = pa.type_for_alias(f"{names[code[0]]}{int(code[1:]) * 8}")
    array = pa.Array.from_buffers(storage, len(data) // int(code[1:]), [None, pa.py_buffer(data)])
    if code[0] == "M":
        times = [None if time == NOT_A_TIME else time for time in array.to_pylist()]
        return pa.array(times, pa.timestamp(raw(dtype.state[8][1][0]).decode(), "UTC"))
    return array.cast(pa.bool_()) if code[0] == "b" else array


def plain(value: Any) -> Any:
    """Return one cell of an object column as a plain Python value."""
    name = kind(value)
    if type(value) in PLAIN:
        return value
    if name in ("NA", "__nat_unpickle", "_nat_unpickle"):
        return None
    if name == "scalar" and value.args[0].args[0][0] == "U":
        return raw(value.args[1]).decode("utf-32-le", "surrogatepass")
    if name == "scalar":
        return as_list(numbers(*value.args))[0]
    if name in ("Timestamp", "_unpickle_timestamp"):
        unit = TIME_UNITS[value.args[3] if len(value.args) > 3 else 10]
        return as_list(pa.array([value.args[0]], pa.timestamp(unit)))[0]
    if name == "datetime":
        time, zone = datetime(raw(value.args[0])), value.args[1:]  # type: ignore[arg-type, call-arg]
        return (time - utc_offset(*zone)).replace(tzinfo=timezone.utc)
    return column_of(value)


def wholly_plain(value: Any) -> Any:
    """Return a cell with no record left in it, at any depth."""
    if type(value := plain(value)) is dict:
        return {key: wholly_plain(item) for key, item in value.items()}
    return list(map(wholly_plain, value)) if type(value) is list else value


def utc_offset(zone: Any = None) -> timedelta:
    if kind(zone) == "timezone":
        return timedelta(*zone.args[0].args)
    if kind(zone) in ("NoneType", "_UTC", "tzutc"):
        return timedelta()
    raise Failure("refused, because it holds a datetime object in a named time zone")


def as_list(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if pa.types.is_timestamp(column.type):
        times = column.cast(pa.timestamp("us"), safe=False).to_pylist()
        return [time and time.replace(tzinfo=timezone.utc) for time in times]
    return list(column.to_pylist())


def arrow_type(record: Record) -> Any:
    name, args = kind(record), record.args
    if name == "type_for_alias":
        return pa.type_for_alias(args[0])
    if name == "timestamp":
        return pa.timestamp(*args)
    if name == "field":
        return pa.field(args[0], arrow_type(args[1]))
    if name in ("list_", "large_list"):
        return getattr(pa, name)(arrow_type(args[0]))
    if name == "struct":
        return pa.struct(list(map(arrow_type, args[0])))
    if name == "dictionary":
        return pa.dictionary(arrow_type(args[0]), arrow_type(args[1]))
    raise refusal(record, "where an Arrow type should be")


def restored(datatype: Record, length: int, _: int, offset: int, *parts: Any) -> Any:
    """Make an Arrow array, and check it, since its offsets come from the file."""
    buffers = [buffer and pa.py_buffer(raw(buffer)) for buffer in parts[0]]
    if pa.types.is_dictionary(ours := arrow_type(datatype)):
        array = pa.Array.from_buffers(ours.index_type, length, buffers, -1, offset)
        array.validate(full=True)
        return restored(*parts[2]).take(array)
    children = [restored(*child) for child in parts[1]]
    array = pa.Array.from_buffers(ours, length, buffers, -1, offset, children or None)
    array.validate(full=True)
    return array


def arrow_array(record: Record) -> Any:
    if kind(record) != "chunked_array":
        return restored(*record.args[0])
    chunks = [arrow_array(chunk) for chunk in record.args[0]]
    return pa.concat_arrays(chunks) if chunks else pa.array([])


def decoded(codes: Any, index: Record) -> list[Any]:
    """Return the values that a categorical's or an index level's codes stand for."""
    values = as_list(values_of(index))
    return [None if code < 0 else values[code] for code in column_of(codes)]


def columns_of(array: Any) -> list[Any]:
    """Return the columns in a numpy or pandas array of one or two dimensions. Records may be left
    in the cells of object columns."""
    name = kind(array)
    state: Any = getattr(array, "state", None)
    if name == "__pyx_unpickle_NDArrayBacked" and isinstance(state, tuple):
        state = {"_dtype": state[0], "_ndarray": state[1]}
    if name == "_reconstruct":
        _, shape, dtype, by_row, data = state
    elif name == "_frombuffer":
        data, dtype, shape, order = array.args[:4]
        by_row = order == "F"
    elif not isinstance(state, dict) or not name.endswith(ARRAYS):
        raise refusal(array, "where a column or a cell should be")
    elif name.startswith("Arrow"):
        return [arrow_array(state.get("_pa_array") or state["_data"])]
    elif kind(state.get("_dtype")) == "CategoricalDtype":
        codes = state.get("_ndarray") or state["_codes"]
        return [decoded(codes, state["_dtype"].state["categories"])]
    elif "_mask" in state:
        values, masks = (column_of(state[key]) for key in ("_data", "_mask"))
        return [[None if mask else value for value, mask in zip(values, masks, strict=True)]]
    else:
        return columns_of(state.get("_ndarray") or state["_data"])
    flat = data if isinstance(data, list) else numbers(dtype, data)
    count, length = (1, *shape) if len(shape) == 1 else shape
    if count * length != len(flat) or count > 100_000:
        raise ValueError("an array's shape does not match its data")
    if by_row and flat is not data:  # Objects are pickled column by column either way.
        return [flat[at::count] for at in range(count)]
    return [flat[at * length : (at + 1) * length] for at in range(count)]


def with_plain_cells(column: Any) -> Any:
    if isinstance(column, list) and not PLAIN.issuperset(map(type, column)):
        return list(map(plain, column))
    return column


def column_of(array: Any) -> list[Any]:
    return as_list(with_plain_cells(columns_of(array)[0]))


def values_of(index: Record) -> Any:
    labels = index.args[1]
    if "data" in labels:
        return with_plain_cells(columns_of(labels["data"])[0])
    return pa.array(range(labels["start"], labels["stop"], labels["step"])[:100_000_000])


def index_columns(index: Record, wanted: Collection[str]) -> Frame:
    """Return the levels of an index that are named as a wanted column is."""
    labels = index.args[1]
    if "levels" in labels:
        levels = zip(labels["names"], labels["codes"], labels["levels"], strict=True)
        return {name: decoded(codes, level) for name, codes, level in levels if name in wanted}
    return {labels["name"]: values_of(index)} if labels.get("name") in wanted else {}


def blocks_of(manager: Record) -> Iterator[tuple[Any, Any]]:
    """Yield each block's values, and the places of its columns."""
    if manager.args:
        yield from (block.args[:2] for block in manager.args[0])
    else:  # Before pandas 1.3.
        yield from ((b["values"], b["mgr_locs"]) for b in manager.state[3]["0.14.1"]["blocks"])


def frame_of(record: Any, wanted: Collection[str]) -> Frame:
    """Return a frame's columns. One that is not wanted is never looked into."""
    if kind(record) != "DataFrame":
        raise refusal(record, "where a DataFrame should be")
    manager = record.state.get("_mgr") or record.state["_data"]
    labels, index = manager.args[1] if manager.args else manager.state[0]
    if "data" not in labels.args[1]:  # Numbered columns, or none.
        return {}
    names = list(map(str, as_list(values_of(labels))))
    if any(names.count(name) > 1 for name in wanted):
        raise Failure("its columns repeat a name")
    frame = dict.fromkeys(names) | index_columns(index, set(wanted).difference(names))
    for values, places in blocks_of(manager):
        if kind(places) == "slice":
            owners = names[slice(*places.args)]
        else:
            owners = [names[place] for place in column_of(places)]
        if any(name in wanted for name in owners):
            columns = zip(owners, columns_of(values), strict=True)
            frame |= {name: with_plain_cells(cells) for name, cells in columns if name in wanted}
    if len({len(column) for column in frame.values() if column is not None}) > 1:
        raise Failure("its columns differ in length")
    return frame


def load_frames(path: str, wanted: Mapping[Any, Collection[str]]) -> dict[Any, Frame]:
    """Return the frames in a pickled dict by their keys, or a lone frame under the key None.
    `wanted` has the columns to read under each key; any other key gets an empty frame."""
    try:
        content = load(path)
        items = content.items() if isinstance(content, dict) else [(None, content)]
        return {
            key: frame_of(value, wanted[key]) if key in wanted else {}
            for key, value in items
            if value not in (None, [], {})
        }
    except (Failure, OSError):
        raise
    except Exception as error:  # A broken pickle can raise nearly anything.
        raise Failure(f"not a whole pickle of DataFrames ({error!a:.100})") from None
