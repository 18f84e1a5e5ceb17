"""Every way of reading must give the same tweets and the same faults."""

import copy
import json
import multiprocessing
import random
import sys
from itertools import pairwise

import pytest

import average_degree
from average_degree import Parser, Reader, library, parse_part, quick_decoders
from helpers import jsonl, random_stream, run, save, v1
from test_records import SAME_TWEET

RECORDS = [record for record in SAME_TWEET.values() if isinstance(record, dict)]
ODD = [None, 0, 1, -1.5, True, "", "x", [], [[]], [{}], [{"x": 1}], {}, {"x": 1}, 10**30, "\ud83d"]
NOISE = [b"", b"\n", b"\0", b"\xff", b'"', b"\\", b"{", b"}", b"]", b",", b"[" * 3000, b"NaN"]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutant(rng):
    record = copy.deepcopy(rng.choice(RECORDS))
    for _ in range(rng.randrange(3)):
        holder, key = rng.choice(list(places(record)))
        holder[key] = copy.deepcopy(rng.choice(ODD))
    line = json.dumps(record).encode()
    if rng.random() < 0.3:
        at = rng.randrange(1, len(line))
        line = line[:at] + rng.choice(NOISE) + line[at + rng.choice([0, 1, 9999]) :]
    return line


def everything(path, spans=(None,)):
    rows, faults, lines, notices = [], [], 0, 0
    for span in spans:
        for batch in parse_part(Parser(), path, span, False):
            rows += batch.rows
            faults += [(lines + fault.line, fault.cause) for fault in batch.damage]
            lines, notices = lines + batch.lines, notices + batch.notices
    return rows, faults, notices


def forget_decoders():
    quick_decoders.cache_clear()
    library.cache_clear()


@pytest.mark.parametrize("seed", range(25))
def test_msgspec_and_json_agree_on_mutants(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    path = str(save(tmp_path / "in", v1(0), *(mutant(rng) for _ in range(1500))))
    lines = (tmp_path / "in").read_bytes().split(b"\n")
    forget_decoders()
    assert "msgspec" in repr(quick_decoders(())[0].__self__)
    fast = everything(path)
    monkeypatch.setitem(sys.modules, "msgspec.json", None)
    forget_decoders()
    plain = everything(path)
    forget_decoders()
    for ours, theirs in zip(fast[1], plain[1], strict=False):
        assert ours == theirs, lines[min(ours[0], theirs[0]) - 1]
    assert fast == plain and len(fast[0]) > 300 and len(fast[1]) > 300


def test_chunk_boundary_on_every_byte(tmp_path):
    lines = [v1(0, "a é"), b"", b"cut", b"\r", {"limit": {}}, v1(1, "b c"), b"{", v1(2, "c d")]
    (tmp_path / "in").write_bytes(content := "\ufeff".encode() + jsonl(*lines).rstrip())
    path = str(tmp_path / "in")
    expected = everything(path)
    assert [line for line, _ in expected[1]] == [3, 7]
    for chunk in range(1, len(content)):
        spans = pairwise([*range(0, len(content), chunk), len(content)])
        assert everything(path, spans) == expected


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_workers_give_the_same_bytes(method, strict, tmp_path):
    rng = random.Random(3)
    records = [v1(*tweet) for tweet in random_stream(rng, 600)]
    for at in range(200, 600, 50):
        records[at] = b"{damaged"
    args, status = [save(tmp_path / "in", *records), "-", *strict], len(strict)
    setup = "average_degree.CHUNK = 999; import multiprocessing as m; m.set_start_method(%r)"
    one = run(*args, "--jobs", 1, without=["msgspec"], status=status)
    many = run(*args, "--jobs", 3, setup=setup % method, status=status)
    assert (many.out, many.err) == (one.out, one.err)
    assert "in:201: " in one.err and one.out.count("\n") == (200 if strict else 592)


@pytest.mark.parametrize("megabytes, workers", [(1, 0), (17, 2)])
def test_workers_start_by_default_only_for_a_large_file(megabytes, workers, tmp_path, monkeypatch):
    monkeypatch.setattr(average_degree, "CORES", 2)
    with Reader(str(save(tmp_path / "in", *[v1(0, text="x" * 2**20)] * megabytes))) as reader:
        assert len(multiprocessing.active_children()) == workers
        assert sum(map(len, reader)) == megabytes
