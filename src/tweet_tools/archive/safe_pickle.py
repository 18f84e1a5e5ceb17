"""Read the columns of pickled DataFrames, without pandas and without running any code.

Every class and function that the pickle names is replaced by an inert class that only records its
arguments. Not even `numpy.ndarray` is real: a file could make it take raw bytes for pointers.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any, BinaryIO

import pyarrow as pa

from average_degree import Failure
from tweet_reader.files.compression import Block, LostData, compression_of, unpack
from tweet_reader.files.packaging import read_blocks
from tweet_reader.model.errors import errors_naming


class RecordedObject:
    """Stands in for an object, or for what a call returned."""

    origin = "Record"  # The module and name that the pickle asked for.
    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any, **_: Any) -> RecordedObject:
        record = super().__new__(cls)
        record.args = args
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(
        self, *args: Any
    ) -> RecordedObject:  # A recorded `partial` or `getattr` gets called.
        return RecordedObject(*args)

    def ignore(self, *_: Any) -> None:
        """Take the items of a container that we have no use for."""

    append = extend = add = __setitem__ = ignore


def _new_recorder(module: str, name: str) -> type[RecordedObject]:
    return type(name, (RecordedObject,), {"origin": f"{module}.{name}"})


class InertUnpickler(pickle.Unpickler):
    """An unpickler that never imports or calls what the pickle names."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, encoding="latin-1")
        self.recorder = cache(_new_recorder)  # A pickle can change a class, so none is shared.

    def find_class(self, module: str, name: str) -> Any:
        return self.recorder(module, name)


def _kind(value: Any) -> str:
    """Return a recorded name without its module, since names move from version to version."""
    return value.__name__ if isinstance(value, type) else type(value).__name__


def _refusal(value: Any, where: str) -> Failure:
    what = getattr(value, "origin", _kind(value))
    return Failure(f"refused, because it holds a {what!a:.100} {where}")


def _raw(data: Any) -> bytes:
    """Return the bytes within `py_buffer(bytearray(…))` and the like; in protocol 2, text."""
    while isinstance(data, RecordedObject):
        data = data.args[0] if data.args else b""
    return data.encode("latin-1") if isinstance(data, str) else bytes(memoryview(data))


class Unpacked(io.RawIOBase):
    """Decompressed blocks, as a file."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self.blocks = blocks
        self.rest = memoryview(b"")  # Of the current block.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.rest:
            block = next(self.blocks, b"")
            if isinstance(block, LostData):
                raise Failure(str(block))
            self.rest = memoryview(block)
        size = min(len(buffer), len(self.rest))
        buffer[:size] = self.rest[:size]
        self.rest = self.rest[size:]
        return size


def _load(path: str) -> Any:
    with open(path, "rb") as stored, errors_naming(path):
        file: BinaryIO = stored
        compression = compression_of(stored.peek())
        if compression:
            file = io.BufferedReader(Unpacked(unpack(read_blocks(stored), compression)))
        content = InertUnpickler(file).load()
        if file.read(1):
            raise Failure(
                "it has more data after its first pickle; save each pickle as a file of its own"
            )
        return content


# Rebuilding the columns from what was recorded.


Frame = dict[str, Any]  # Each column is a list or an Arrow array; or None, if it was not asked for.
PLAIN = {str, int, float, bool, list, tuple, dict, type(None)}
STORAGE = {"i": "int", "u": "uint", "f": "float", "b": "uint", "M": "int"}  # By numpy's letter.
TIME_UNITS = {7: "s", 8: "ms", 9: "us", 10: "ns"}  # As numpy numbers them.
MOST_COLUMNS = 100_000
NOT_A_TIME = -(2**63)
ARRAYS = ("Array", "Backed", "Semantics", "Categorical")  # How the names of pandas' arrays end.


def _numbers(dtype: RecordedObject, data: Any) -> Any:
    """Return the raw bytes of a numpy array as an Arrow array."""
    code, *_ = dtype.args  # Such as "i8".
    letter, width = code[0], code[1:]
    _version, byte_order, *_, metadata = dtype.state
    if letter not in STORAGE or byte_order == ">":
        raise Failure(f"refused, because it holds numpy's dtype {byte_order + code!a:.20}")
    storage = pa.type_for_alias(f"{STORAGE[letter]}{int(width) * 8}")
    buffer = pa.py_buffer(_raw(data))
    array = pa.Array.from_buffers(storage, len(buffer) // int(width), [None, buffer])
    if letter == "M":
        _, (unit, *_) = metadata
        times = [None if time == NOT_A_TIME else time for time in array.to_pylist()]
        return pa.array(times, pa.timestamp(_raw(unit).decode(), "UTC"))
    return array.cast(pa.bool_()) if letter == "b" else array


def _plain(value: Any) -> Any:
    """Return one cell of an object column as a plain Python value."""
    if type(value) in PLAIN:
        return value
    name = _kind(value)
    if name in ("NA", "__nat_unpickle", "_nat_unpickle"):
        return None
    if name == "scalar":
        return _plain_scalar(*value.args)
    if name in ("Timestamp", "_unpickle_timestamp"):
        return _plain_timestamp(*value.args)
    if name == "datetime":
        state, *zone = value.args
        time = datetime(_raw(state))  # type: ignore[arg-type, call-arg]
        return (time - _utc_offset(*zone)).replace(tzinfo=timezone.utc)
    return _column_of(value)


def _plain_scalar(dtype: RecordedObject, data: Any) -> Any:
    code, *_ = dtype.args
    if code.startswith("U"):
        return _raw(data).decode("utf-32-le", "surrogatepass")
    (value,) = as_list(_numbers(dtype, data))
    return value


def _plain_timestamp(count: int, _frequency: Any = None, _zone: Any = None, unit: int = 10) -> Any:
    (time,) = as_list(pa.array([count], pa.timestamp(TIME_UNITS[unit])))
    return time


def wholly_plain(value: Any) -> Any:
    """Return a cell with no record left in it, at any depth."""
    value = _plain(value)
    if type(value) is dict:
        return {key: wholly_plain(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(wholly_plain, value))
    return value


def _utc_offset(zone: Any = None) -> timedelta:
    if _kind(zone) == "timezone":
        offset, *_ = zone.args
        return timedelta(*offset.args)
    if _kind(zone) in ("NoneType", "_UTC", "tzutc"):
        return timedelta()
    raise Failure("refused, because it holds a datetime object in a named time zone")


def as_list(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if pa.types.is_timestamp(column.type):
        times = column.cast(pa.timestamp("us"), safe=False).to_pylist()
        return [time and time.replace(tzinfo=timezone.utc) for time in times]
    return list(column.to_pylist())


def _arrow_type(record: RecordedObject) -> Any:
    match _kind(record), record.args:
        case "type_for_alias", (alias,):
            return pa.type_for_alias(alias)
        case "timestamp", unit_and_zone:
            return pa.timestamp(*unit_and_zone)
        case "field", (name, its_type, *_):
            return pa.field(name, _arrow_type(its_type))
        case "list_", (item,):
            return pa.list_(_arrow_type(item))
        case "large_list", (item,):
            return pa.large_list(_arrow_type(item))
        case "struct", (fields,):
            return pa.struct(list(map(_arrow_type, fields)))
        case "dictionary", (indices, values, *_):
            return pa.dictionary(_arrow_type(indices), _arrow_type(values))
    raise _refusal(record, "where an Arrow type should be")


def _restored(
    datatype: RecordedObject,
    length: int,
    _null_count: int,
    offset: int,
    recorded_buffers: Any,
    children: Any,
    dictionary: Any = None,
) -> Any:
    """Make an Arrow array, and check it, since its offsets come from the file."""
    buffers = [pa.py_buffer(_raw(buffer)) if buffer else None for buffer in recorded_buffers]
    its_type = _arrow_type(datatype)
    if pa.types.is_dictionary(its_type):
        indices = pa.Array.from_buffers(its_type.index_type, length, buffers, offset=offset)
        indices.validate(full=True)
        return _restored(*dictionary).take(indices)
    parts = [_restored(*child) for child in children] or None
    array = pa.Array.from_buffers(its_type, length, buffers, offset=offset, children=parts)
    array.validate(full=True)
    return array


def _arrow_array(record: RecordedObject) -> Any:
    content, *_ = record.args
    if _kind(record) != "chunked_array":
        return _restored(*content)
    chunks = list(map(_arrow_array, content))
    return pa.concat_arrays(chunks) if chunks else pa.array([])


def _decoded(codes: Any, index: RecordedObject) -> list[Any]:
    """Return the values that a categorical's or an index level's codes stand for."""
    values = as_list(_values_of(index))
    return [None if code < 0 else values[code] for code in _column_of(codes)]


def _columns_of(array: Any) -> list[Any]:
    """Return the columns in a numpy or pandas array of one or two dimensions. Records may be left
    in the cells of object columns."""
    if _kind(array) == "_reconstruct":
        _version, shape, dtype, is_by_row, data = array.state
        return _numpy_columns(data, dtype, shape, is_by_row)
    if _kind(array) == "_frombuffer":
        data, dtype, shape, order, *_ = array.args
        return _numpy_columns(data, dtype, shape, is_by_row=order == "F")
    return _pandas_columns(array)


def _numpy_columns(data: Any, dtype: RecordedObject, shape: Any, is_by_row: bool) -> list[Any]:
    are_objects = isinstance(data, list)
    flat = data if are_objects else _numbers(dtype, data)
    count, length = (1, *shape) if len(shape) == 1 else shape
    if count * length != len(flat) or count > MOST_COLUMNS:
        raise ValueError("an array's shape does not match its data")
    if is_by_row and not are_objects:  # Objects are pickled column by column either way.
        return [flat[place::count] for place in range(count)]
    return [flat[place * length : (place + 1) * length] for place in range(count)]


def _pandas_columns(array: Any) -> list[Any]:
    """Return the columns in one of pandas' own arrays, which wrap numpy's or Arrow's."""
    name = _kind(array)
    state: Any = getattr(array, "state", None)
    if name == "__pyx_unpickle_NDArrayBacked" and isinstance(state, tuple):
        dtype, inner, *_ = state
        state = {"_dtype": dtype, "_ndarray": inner}
    if not isinstance(state, dict) or not name.endswith(ARRAYS):
        raise _refusal(array, "where a column or a cell should be")
    if name.startswith("Arrow"):
        return [_arrow_array(state.get("_pa_array") or state["_data"])]
    if _kind(state.get("_dtype")) == "CategoricalDtype":
        codes = state.get("_ndarray") or state["_codes"]
        return [_decoded(codes, state["_dtype"].state["categories"])]
    if "_mask" in state:
        pairs = zip(_column_of(state["_data"]), _column_of(state["_mask"]), strict=True)
        return [[None if is_masked else value for value, is_masked in pairs]]
    return _columns_of(state.get("_ndarray") or state["_data"])


def _with_plain_cells(column: Any) -> Any:
    if isinstance(column, list) and not PLAIN.issuperset(map(type, column)):
        return list(map(_plain, column))
    return column


def _column_of(array: Any) -> list[Any]:
    return as_list(_with_plain_cells(_columns_of(array)[0]))


def _labels_of(index: RecordedObject) -> Any:
    _class, labels = index.args
    return labels


def _values_of(index: RecordedObject) -> Any:
    labels = _labels_of(index)
    if "data" in labels:
        return _with_plain_cells(_columns_of(labels["data"])[0])
    return pa.array(range(labels["start"], labels["stop"], labels["step"])[:100_000_000])


def _index_columns(index: RecordedObject, wanted: Collection[str]) -> Frame:
    """Return the levels of an index that are named as a wanted column is."""
    labels = _labels_of(index)
    if "levels" in labels:
        levels = zip(labels["names"], labels["codes"], labels["levels"], strict=True)
        return {name: _decoded(codes, level) for name, codes, level in levels if name in wanted}
    return {labels["name"]: _values_of(index)} if labels.get("name") in wanted else {}


def _blocks_of(manager: RecordedObject) -> Iterator[tuple[Any, Any]]:
    """Yield each block's values, and the places of its columns."""
    if manager.args:
        blocks, *_ = manager.args
        for block in blocks:
            values, places, *_ = block.args
            yield values, places
    else:  # Before pandas 1.3.
        *_, by_version = manager.state
        for block in by_version["0.14.1"]["blocks"]:
            yield block["values"], block["mgr_locs"]


def _axes_of(manager: RecordedObject) -> Any:
    """Return the index of a frame's columns, and that of its rows."""
    if manager.args:
        _blocks, axes, *_ = manager.args
    else:
        axes, *_ = manager.state
    return axes


def _frame_of(record: Any, wanted: Collection[str]) -> Frame:
    """Return a frame's columns. One that is not wanted is never looked into."""
    if _kind(record) != "DataFrame":
        raise _refusal(record, "where a DataFrame should be")
    manager = record.state.get("_mgr") or record.state["_data"]
    labels, index = _axes_of(manager)
    if "data" not in _labels_of(labels):  # Numbered columns, or none.
        return {}
    names = list(map(str, as_list(_values_of(labels))))
    if any(names.count(name) > 1 for name in wanted):
        raise Failure("its columns repeat a name")
    frame = dict.fromkeys(names) | _index_columns(index, set(wanted).difference(names))
    for values, places in _blocks_of(manager):
        if _kind(places) == "slice":
            owners = names[slice(*places.args)]
        else:
            owners = [names[place] for place in _column_of(places)]
        if any(name in wanted for name in owners):
            columns = zip(owners, _columns_of(values), strict=True)
            frame |= {name: _with_plain_cells(cells) for name, cells in columns if name in wanted}
    if len({len(column) for column in frame.values() if column is not None}) > 1:
        raise Failure("its columns differ in length")
    return frame


def load_frames(path: str, wanted: Mapping[Any, Collection[str]]) -> dict[Any, Frame]:
    """Return the frames in a pickled dict by their keys, or a lone frame under the key None.
    `wanted` has the columns to read under each key; any other key gets an empty frame."""
    try:
        content = _load(path)
        items = content.items() if isinstance(content, dict) else [(None, content)]
        return {
            key: _frame_of(value, wanted[key]) if key in wanted else {}
            for key, value in items
            if value not in (None, [], {})
        }
    except (Failure, OSError):
        raise
    except Exception as error:  # A broken pickle can raise nearly anything.
        raise Failure(f"not a whole pickle of DataFrames ({error!a:.100})") from None
