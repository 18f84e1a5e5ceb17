"""Read pickled DataFrames without pandas, and without running anything that a file names.

Each name that pandas writes is mapped to an inert recorder, and the columns are rebuilt from the
records. Not even `numpy.ndarray` is real: a file could make it take raw bytes for pointers.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

import pyarrow as pa

from average_degree import Failure

Frame = dict[str, Any]  # Each column is a list or an Arrow array.

# Names move between modules from version to version, so only the package is fixed.
NUMBERS = [f"{u}Int{bits}" for u in ("", "U") for bits in (8, 16, 32, 64)] + ["Float32", "Float64"]
ALLOWED = {
    "builtins": "slice bytearray getattr",
    "datetime": "datetime timedelta timezone",
    "dateutil": "tzutc tzoffset",
    "functools": "partial",
    "numpy": "dtype ndarray scalar _reconstruct _frombuffer",
    "pandas": "DataFrame BlockManager new_block _unpickle_block __pyx_unpickle_NDArrayBacked "
    "Index RangeIndex Int64Index UInt64Index Float64Index DatetimeIndex _new_Index "
    "_new_DatetimeIndex NA Timestamp _unpickle_timestamp __nat_unpickle _nat_unpickle "
    "DatetimeArray DatetimeTZDtype StringArray StringDtype ArrowStringArray "
    "ArrowStringArrayNumpySemantics ArrowExtensionArray ArrowDtype BooleanArray BooleanDtype "
    "IntegerArray FloatingArray " + " ".join(f"{name}Dtype" for name in NUMBERS),
    "pyarrow": "_restore_array chunked_array py_buffer type_for_alias",
    "pytz": "_UTC _p FixedOffset",
    "zoneinfo": "ZoneInfo",
}
PLAIN = {str, int, float, bool, list, tuple, dict, type(None)}
TIME_UNITS = {7: "s", 8: "ms", 9: "us", 10: "ns"}  # As numpy numbers them.
NOT_A_TIME = -(2**63)


class Record:
    """Stands in for a class or a function, and keeps what the pickle gave it."""

    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any) -> Record:
        record = super().__new__(cls)
        record.args = args
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *args: Any) -> Record:  # A recorded `partial` or `getattr` gets called.
        return Record(*args)


RECORDERS = {
    (package, name): type(name, (Record,), {})
    for package, names in ALLOWED.items()
    for name in names.split()
}


class InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if recorder := RECORDERS.get((module.partition(".")[0], name)):
            return recorder
        cure = "only string, number, boolean, list and datetime columns are read"
        raise Failure(f"refused, because it holds {f'{module}.{name}'!a:.100}; {cure}")


def kind(value: Any) -> str:
    return value.__name__ if isinstance(value, type) else type(value).__name__


def raw(data: Any) -> bytes:
    """Return the bytes within `py_buffer(bytearray(…))` and the like."""
    while isinstance(data, Record):
        data = data.args[0] if data.args else b""
    return bytes(memoryview(data))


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
        return pa.array(times, pa.timestamp(dtype.state[8][1][0].decode(), "UTC"))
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
    return as_list(columns_of(value)[0])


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


def arrow_array(record: Record) -> Any:
    if kind(record) == "chunked_array":
        chunks = [arrow_array(chunk) for chunk in record.args[0]]
        return pa.concat_arrays(chunks) if chunks else pa.array([])
    alias, length, _, offset, buffers, _, _ = record.args[0]
    buffers = [buffer and pa.py_buffer(raw(buffer)) for buffer in buffers]
    array = pa.Array.from_buffers(pa.type_for_alias(alias.args[0]), length, buffers, -1, offset)
    array.validate(full=True)  # Its offsets come from the file.
    return array


def columns_of(array: Any) -> list[Any]:
    """Return the columns in a numpy or pandas array of one or two dimensions."""
    name = kind(array)
    state: Any = getattr(array, "state", None)
    if name == "_reconstruct":
        _, shape, dtype, by_row, data = state
    elif name == "_frombuffer":
        data, dtype, shape, order = array.args[:4]
        by_row = order == "F"
    elif name == "__pyx_unpickle_NDArrayBacked" and isinstance(state, tuple):
        return columns_of(state[1])
    elif not isinstance(state, dict) or not name.endswith(("Array", "Backed", "Semantics")):
        raise Failure(f"refused, because it holds a {name} where a column or a cell should be")
    elif name.startswith("Arrow"):
        return [arrow_array(state.get("_pa_array") or state["_data"])]
    elif "_mask" in state:
        values, masks = (as_list(columns_of(state[key])[0]) for key in ("_data", "_mask"))
        return [[None if mask else value for value, mask in zip(values, masks, strict=True)]]
    else:
        return columns_of(state.get("_ndarray") or state["_data"])
    flat = data if isinstance(data, list) else numbers(dtype, data)
    count, length = (1, *shape) if len(shape) == 1 else shape
    if count * length != len(flat) or count > 100_000:
        raise ValueError("an array's shape does not match its data")
    if by_row and flat is not data:  # Objects are pickled column by column either way.
        return [flat[at::count] for at in range(count)]
    columns = [flat[at * length : (at + 1) * length] for at in range(count)]
    if flat is data:
        return [c if PLAIN.issuperset(map(type, c)) else list(map(plain, c)) for c in columns]
    return columns


def blocks_of(manager: Record) -> Iterator[tuple[Any, Any]]:
    """Yield each block's values, and the places of its columns."""
    if manager.args:
        yield from (block.args[:2] for block in manager.args[0])
    else:  # Before pandas 1.3.
        yield from ((b["values"], b["mgr_locs"]) for b in manager.state[3]["0.14.1"]["blocks"])


def frame_of(record: Any) -> Frame:
    if kind(record) != "DataFrame":
        raise Failure(f"refused, because it holds a {kind(record)} where a DataFrame should be")
    manager = record.state.get("_mgr") or record.state["_data"]
    labels = (manager.args[1] if manager.args else manager.state[0])[0].args[1]
    if "data" not in labels:  # Numbered columns, or none.
        return {}
    names = as_list(columns_of(labels["data"])[0])
    frame: Frame = {}
    for values, places in blocks_of(manager):
        if kind(places) == "slice":
            owners = names[slice(*places.args)]
        else:
            owners = [names[place] for place in as_list(columns_of(places)[0])]
        frame.update(zip(map(str, owners), columns_of(values), strict=True))
    if len(frame) < len(names) or len(set(map(len, frame.values()))) > 1:
        raise Failure("its columns repeat a name, or differ in length")
    return frame


def load_frames(path: str) -> dict[str | None, Frame]:
    """Return the frames in a pickled dict by their keys, or a lone frame under the key None."""
    with open(path, "rb") as file:
        try:
            content = InertUnpickler(file).load()
            if file.read(1):
                raise Failure("more follows its first pickle; save each frame in a file of its own")
            items = content.items() if isinstance(content, dict) else [(None, content)]
            return {key: frame_of(value) for key, value in items if value not in (None, [], {})}
        except (Failure, OSError):
            raise
        except Exception as error:  # A broken pickle can raise nearly anything.
            raise Failure(f"not a whole pickle of DataFrames ({error!a:.100})") from None
