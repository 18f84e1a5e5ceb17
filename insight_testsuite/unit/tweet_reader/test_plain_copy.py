"""Workers share a large table from a pipe, a zip or a compressed file through a plain copy."""

import bz2
import gzip
import json
import lzma
import multiprocessing
import os
import signal
import subprocess
import time

import pytest

from average_degree import Failure, Parser, Reader
from helpers import file_size_limit, live, read, run, wait_for
from sheets import as_csv, as_json, spelt, written, zipped

SMALL_SPANS = "from tweet_reader import parallel; parallel.SHARE = 300_000"
DAY_FIRST = "%d/%m/%Y %H:%M:%S"
DAYS = 86_400


def table(rows=3000):
    """The first 2,000 dates can be read in two ways, so each worker must look ahead."""
    seconds = [8 * DAYS + row + 13 * DAYS * (row >= 2000) for row in range(rows)]
    cells = [[spelt(second, DAY_FIRST), f"Wet,\n#a #t{second % 977}"] for second in seconds]
    cells[1500][0] = "never"
    return [["date", "text"], *cells]


def process_id(_tweet):
    return os.getpid()


PACKED = {
    "in.csv.gz": gzip.compress(as_csv(table())),
    "in.zip": zipped({"in.csv": as_csv(table())}),
    "utf-16.csv": as_csv(table()).decode().encode("utf-16"),
    "in.jsonl.gz": gzip.compress(as_json(table())),
}


@pytest.mark.parametrize("name", PACKED)
def test_workers_share_a_packed_table_and_give_what_one_process_does(name, tmp_path, small_chunks):
    source = written(tmp_path / name, PACKED[name])
    rows, tally = read(source, jobs=3)
    assert (rows, tally) == read(source, jobs=1)
    assert len(rows) == 2999
    assert tally.faults[0].startswith(str(source))
    rows, _ = read(source, jobs=3, parser=Parser(extract=process_id))
    assert len({process for _, _, process in rows} - {os.getpid()}) == 3


@pytest.mark.parametrize("method", ["forkserver", "spawn"])  # Python 3.14 uses the first.
def test_workers_that_are_not_forked_share_the_copy_too(method, tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.parallel.SHARE", 30_000)
    monkeypatch.setattr(multiprocessing, "Process", multiprocessing.get_context(method).Process)
    source = written(tmp_path / "in.gz", gzip.compress(as_csv(table(rows=12_000)), compresslevel=0))
    rows, _ = read(source, jobs=2, parser=Parser(extract=process_id))
    assert len(rows) == 11_999
    assert len({process for _, _, process in rows} - {os.getpid()}) == 2


@pytest.mark.parametrize("library", [bz2, lzma])
def test_a_table_that_is_slow_to_unpack_is_not_copied(library, tmp_path, small_chunks):
    source = written(tmp_path / "in", library.compress(as_csv(table())))
    rows, _ = read(source, jobs=3, parser=Parser(extract=process_id))
    assert len({process for _, _, process in rows}) == 1


def test_a_refusal_names_the_file_and_not_the_copy(tmp_path, small_chunks):
    source = written(tmp_path / "in.gz", gzip.compress(as_csv(table(rows=1999))))
    with pytest.raises(Failure, match=f"^{source}: dates such as"):
        read(source, jobs=2)


def test_the_progress_bar_ends_near_the_stored_size(tmp_path, small_chunks):
    source = written(tmp_path / "in.gz", PACKED["in.csv.gz"])
    with Reader(source, jobs=2) as reader:
        sizes = [batch.size for file in reader.by_file() for batch in file.batches]
    assert 0.95 < sum(sizes) / source.stat().st_size <= 1
    assert max(sizes) < sum(sizes) / 10


def bytes_read():
    """Return how much this process and its finished workers have read."""
    with open("/proc/self/io") as counters:
        return int(counters.readline().removeprefix("rchar:"))


@pytest.mark.parametrize("shape", ["an array", "a compressed page on one line"])
def test_one_json_value_is_not_loaded_twice_to_learn_that_it_is_no_table(
    shape, tmp_path, small_chunks
):
    tweet = {"created_at": "2016-03-24T17:51:10Z", "entities": {}, "text": "x" * 9999}
    if shape == "an array":
        content = json.dumps([tweet] * 1000, indent=1).encode()
    else:
        content = gzip.compress(json.dumps({"data": [tweet] * 1000}).encode(), compresslevel=0)
    source = written(tmp_path / "in", content)
    read(source, jobs=2)  # So that the next read imports nothing.
    before = bytes_read()
    rows, _ = read(source, jobs=2)
    assert len(rows) == 1000
    assert bytes_read() - before < 1.5 * source.stat().st_size


def test_corrupt_data_is_reported_as_by_one_process(tmp_path, small_chunks):
    whole = PACKED["in.csv.gz"]
    source = written(tmp_path / "in.gz", whole + whole[: len(whole) // 2] + whole)
    rows, tally = read(source, jobs=2)
    assert (rows, tally) == read(source, jobs=1)
    assert len(rows) >= 2 * 2999
    assert any("compressed data" in fault for fault in tally.faults)


NO_TEMPORARY_FOLDER = "import tempfile; tempfile.tempdir = '/no/such/folder'"
LOW_LIMIT = "from tweet_reader.files import plain_copy; plain_copy.LARGEST_COPY = 20_000"
FULL_DISK = file_size_limit(1_200_000)


@pytest.mark.parametrize("obstacle", ["", NO_TEMPORARY_FOLDER, LOW_LIMIT, FULL_DISK])
def test_a_pipe_loses_nothing_where_no_whole_copy_can_be_made(obstacle):
    content = as_csv(table(rows=40_000))
    assert len(content) > 1_300_000
    args = "-", "-", "--time-format", DAY_FIRST
    expected = run(*args, "--jobs", 1, input=content)
    done = run(*args, "--jobs", 2, input=content, setup=f"{SMALL_SPANS}\n{obstacle}")
    assert (done.out, done.err) == (expected.out, expected.err)
    assert done.out.count("\n") == 39_999


def count_rows(source):
    return len(read(source, jobs=2)[0])


def test_a_worker_of_a_pool_reads_a_small_compressed_table_itself(tmp_path, small_chunks):
    source = written(tmp_path / "in.gz", PACKED["in.csv.gz"])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(count_rows, [source]) == 2999


def open_files_of(process):
    folder = f"/proc/{process.pid}/fd"
    return [os.path.realpath(f"{folder}/{number}") for number in os.listdir(folder)]


def test_ctrl_c_gives_the_rows_so_far_and_the_copy_has_no_name(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with live("-", tmp_path / "out", "--jobs", 2, setup=SMALL_SPANS) as process:
        subprocess.run(["cat"], input=as_csv(table(rows=40_000)), stdout=process.stdin, check=True)
        wait_for(lambda: any(str(temporary) in path for path in open_files_of(process)))
        assert not list(temporary.iterdir())
        time.sleep(1)  # For the last of the pipe's bytes to be read.
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert (tmp_path / "out").read_text().count("\n") == 39_999


CTRL_C_WHILE_WORKERS_PARSE = """
import os, signal
from tweet_reader import parallel
read_span = parallel.read_span
def interrupt_and_read(path, span, *rest):
    if span.start == 0:
        os.kill(os.getppid(), signal.SIGINT)
    return read_span(path, span, *rest)
parallel.read_span = interrupt_and_read
"""


def test_ctrl_c_after_the_pipe_has_ended_loses_no_row():
    setup = SMALL_SPANS + CTRL_C_WHILE_WORKERS_PARSE
    done = run("-", "-", "--jobs", 2, input=as_csv(table(rows=40_000)), setup=setup, status=130)
    assert done.out.count("\n") == 39_999
