import os
import pickle
import random
import runpy
from decimal import Decimal
from pathlib import Path

import numpy
import pandas
import pytest

from average_degree import Failure
from tweet_tools.archive import arrow_columns
from tweet_tools.archive.safe_pickle import as_list, load_frames

FIXTURES = Path(__file__).with_name("pickles")
EXPECTED = runpy.run_path(str(FIXTURES / "make.py"))["EXPECTED"]


WANTED = dict.fromkeys([None, "whole", "reversed", "sliced"], (*EXPECTED, "a", "b", "id"))


def load(tmp_path, content, protocol=4):
    data = content if isinstance(content, bytes) else pickle.dumps(content, protocol)
    (tmp_path / "f").write_bytes(data)
    return load_frames(str(tmp_path / "f"), WANTED)


def cells(frame):
    return {name: [v if v == v else None for v in as_list(c)] for name, c in frame.items()}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.pickle")), ids=lambda path: path.stem)
def test_frames_from_each_pandas(path):
    frames = load_frames(str(path), WANTED)
    assert cells(frames["whole"]) == EXPECTED
    assert cells(frames["reversed"]) == {name: column[::-1] for name, column in EXPECTED.items()}
    assert cells(frames["sliced"]) == {name: column[1:] for name, column in EXPECTED.items()}


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [int, object])
def test_either_memory_order(protocol, order, dtype, tmp_path):
    values = numpy.array([[1, 2], [3, 4], [5, 6]], dtype, order=order)
    frame = pandas.DataFrame(values, columns=["a", "b"], copy=False)
    assert cells(load(tmp_path, frame, protocol)[None]) == {"a": [1, 3, 5], "b": [2, 4, 6]}


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_a_pickle_never_runs_code(tmp_path):
    marker = tmp_path / "ran"
    for function, text in [(os.system, f"touch {marker}"), (eval, f"open('{marker}', 'w')")]:
        with pytest.raises(Failure, match=f"refused.*{function.__name__}"):
            load(tmp_path, pandas.DataFrame({"id": [Call(function, (text,))]}))
    for attack in [
        Call(getattr, (pandas.DataFrame, "__init__")),
        Call(numpy.ndarray, ((1,), numpy.dtype(object), b"AAAAAAAA")),
    ]:
        with pytest.raises(Failure, match="refused"):
            load(tmp_path, pandas.DataFrame({"id": [attack]}))
    assert not marker.exists()


@pytest.mark.parametrize(
    "content, name",
    [
        (pandas.DataFrame({"a": [Decimal(1)]}), "decimal.Decimal"),
        (pandas.DataFrame({"a": [1j]}), "c16"),
        (pandas.Series([1]), "Series"),
        ([1], "list"),
    ],
)
def test_anything_else_is_refused_by_name(content, name, tmp_path):
    with pytest.raises(Failure, match=name):
        load(tmp_path, content)


def test_cut_and_joined_pickles_fail_cleanly(tmp_path):
    whole = max(FIXTURES.glob("*.pickle")).read_bytes()
    for data in [whole + whole, *(whole[:size] for size in range(0, len(whole), 97))]:
        with pytest.raises(Failure):
            load(tmp_path, data)


def test_ids_never_pass_through_a_float():
    values = [str(2**62 + 1), 2**62 + 1, float(2**60), 7.0, float("nan"), "1e3", "0x10", str(2**63)]
    array, misfits = arrow_columns.convert(values, "BIGINT")
    assert (array.to_pylist(), misfits) == ([2**62 + 1, 2**62 + 1, None, 7, *[None] * 4], 4)


@pytest.mark.parametrize("kind", arrow_columns.ONE_BY_ONE)
def test_a_value_converts_the_same_whatever_its_neighbours(kind):
    pool = [None, float("nan"), "", "7", "-7", "x", "\ud83d", 7, 2**62 + 1, 2**64, 7.0, 7.5, True]
    pool += [["7"], [7], ["x"], [], {"a": 1}, "2021-03-04T05:06:07.890Z", "1960-01-01T00:00:00Z"]
    pool += [f"Tue Feb {day} 05:06:07 +0{hours}00 2021" for day in (28, 30) for hours in (0, 1)]
    rng = random.Random(1)
    for _ in range(600):
        values = rng.choices(pool, k=2)
        alone = [arrow_columns.convert([value], kind)[0][0] for value in values]
        assert list(arrow_columns.convert(values, kind)[0]) == alone, values
