"""Every way of reading must give the same tweets and the same faults."""

import multiprocessing
import random
import subprocess
import sys
from itertools import pairwise

import pytest

from average_degree import Parser, Reader
from helpers import SRC, jsonl, random_stream, read, run, save, v1
from tweet_reader.detect import examine_file, read_span
from tweet_reader.files.lines import Span


def read_in_spans(path, spans):
    description = examine_file(path, Parser())
    rows, damaged_lines, lines_before, notices = [], [], 0, 0
    for span in spans:
        for batch in read_span(path, Span(*span), description, Parser()):
            rows += batch.rows
            damaged_lines += [lines_before + fault.line for fault in batch.damage]
            lines_before += batch.span_lines
            notices += batch.notices
    return rows, damaged_lines, notices


def test_chunk_boundary_on_every_byte(tmp_path):
    lines = [v1(0, "a é"), b"", b"cut", b"\r", {"limit": {}}, v1(1, "b c"), b"{", v1(2, "c d")]
    (tmp_path / "in").write_bytes(content := "\ufeff".encode() + jsonl(*lines).rstrip())
    path = str(tmp_path / "in")
    expected = read(path)[0], [3, 7], 1
    for chunk in range(1, len(content)):
        spans = pairwise([*range(0, len(content), chunk), len(content)])
        assert read_in_spans(path, spans) == expected


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_workers_give_the_same_bytes(method, strict, tmp_path):
    rng = random.Random(3)
    records = [v1(*tweet) for tweet in random_stream(rng, 600)]
    for at in range(200, 600, 50):
        records[at] = b"{damaged"
    args, status = [save(tmp_path / "in", *records), "-", *strict], len(strict)
    setup = f"import multiprocessing; multiprocessing.set_start_method({method!r})\n"
    setup += "import tweet_reader.parallel; tweet_reader.parallel.SHARE = 999"
    one = run(*args, "--jobs", 1, without=["msgspec"], status=status)
    many = run(*args, "--jobs", 3, setup=setup, status=status)
    assert (many.out, many.err) == (one.out, one.err)
    assert "in:201: " in one.err and one.out.count("\n") == (200 if strict else 592)


@pytest.mark.parametrize("megabytes, workers", [(1, 0), (17, 2)])
def test_workers_start_by_default_only_for_a_large_file(megabytes, workers, tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.system.CORES", 2)
    with Reader(str(save(tmp_path / "in", *[v1(0, text="x" * 2**20)] * megabytes))) as reader:
        assert len(multiprocessing.active_children()) == workers
        assert sum(map(len, reader)) == megabytes


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_script_without_a_main_guard_is_told_so(method, tmp_path):
    source = save(tmp_path / "in", *[v1(0, "a b")] * 99)
    (script := tmp_path / "script.py").write_text(f"""
import multiprocessing, sys
sys.path.insert(0, {str(SRC)!r})
from tweet_reader import parallel, reader
parallel.SHARE = 999
multiprocessing.set_start_method({method!r}, force=True)
with reader.Reader({str(source)!r}, jobs=2) as tweets:
    list(tweets)
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert "Failure: a parsing process could not start" in done.stderr
    assert "memory" not in done.stderr


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_file_given_by_its_descriptor(method, tmp_path):
    setup = f"import multiprocessing; multiprocessing.set_start_method({method!r})\n"
    setup += "import tweet_reader.parallel; tweet_reader.parallel.SHARE = 999"
    with open(save(tmp_path / "in", *[v1(0, "a b")] * 99)) as file:
        number = file.fileno()
        done = run(f"/dev/fd/{number}", "-", "--jobs", 2, setup=setup, pass_fds=[number])
    assert done.out == "1.00\n" * 99
