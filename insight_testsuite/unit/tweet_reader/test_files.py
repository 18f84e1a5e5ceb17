import bz2
import gc
import gzip
import json
import lzma
import multiprocessing

import pytest

from average_degree import Failure
from helpers import jsonl, read, run, save, v1, without_extras
from saved import AS_JSON_LINES, BOM, CLEAN, LINES, TWEETS, as_tar

FORMS = {
    **AS_JSON_LINES,
    "array.json": json.dumps(TWEETS).encode(),
    "arrays.json": jsonl(TWEETS[:1], TWEETS[1:]),
    "indented-array.json": BOM + json.dumps(TWEETS, indent=2).encode(),
    "indented-utf16.json": json.dumps(TWEETS, indent=2).encode("utf-16"),
    "indented.json": "\n".join(json.dumps(tweet, indent=2) for tweet in TWEETS).encode(),
    "tweets.gz": gzip.compress(CLEAN[:50]) + gzip.compress(CLEAN[50:]),
    "tweets.BZ2": bz2.compress(CLEAN),
    "array.xz": lzma.compress(json.dumps(TWEETS, indent=1).encode("utf-16")),
}


@pytest.mark.parametrize("block", [1, 7, 1 << 17])
@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them(name, block, tmp_path, decoder, monkeypatch):
    expected, _ = read(save(tmp_path / "clean", *TWEETS))
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", block)
    (tmp_path / name).write_bytes(FORMS[name])
    rows, tally = read(tmp_path / name)
    assert (rows, len(rows), tally.damaged) == (expected, 3, 0)


@pytest.mark.parametrize("name", FORMS)
def test_the_same_on_a_pipe(name):
    assert run("-", "-", input=FORMS[name]).out == LINES


def test_cut_off_last_line_is_named(tmp_path):
    (tmp_path / "in").write_bytes(CLEAN[:-20])
    done = run("in", "-", cwd=tmp_path)
    assert done.out == "1.00\n2.00\n" and "in:3: " in done.err


def test_stray_line_break_makes_two_damaged_lines(tmp_path):
    broken = jsonl(v1(1, "p q")).strip().replace(b', "text"', b',\n"text"', 1)
    rows, tally = read(save(tmp_path / "in", TWEETS[0], broken, TWEETS[1]))
    assert len(rows) == 2 and [fault.split(":")[1] for fault in tally.faults] == ["2", "3"]


def test_first_line_of_nul_bytes_spoils_nothing_else(tmp_path):
    rows, tally = read(save(tmp_path / "in", b"\0" * 99, *TWEETS))
    assert (len(rows), tally.damaged) == (3, 1)


def test_only_five_faults_are_named_but_all_are_counted():
    err = run("-", "-", input=CLEAN + b"x\n" * 9).err
    assert err.count("not JSON") == 5 and "damaged: 9" in err


def test_damage_inside_an_array_has_its_line(tmp_path):
    text = "[\n" + ",\n".join(map(json.dumps, [TWEETS[0], {"id": 1}, TWEETS[1]])) + "\n]"
    rows, tally = read(save(tmp_path / "in", text.encode()))
    assert len(rows) == 2 and tally.faults == [f"{tmp_path}/in:3: no created_at"]


@pytest.mark.parametrize("cut", [1, 2, 9, 40])
def test_array_that_breaks_off_names_the_place(cut, tmp_path):
    text = json.dumps(TWEETS, indent=1)[:-cut]
    (tmp_path / "in").write_text(text)
    with pytest.raises(Failure, match=r"in:\d\d: the JSON breaks off"):
        read(tmp_path / "in")


def test_folder_is_read_in_path_order_without_hidden_files(tmp_path):
    for name in ["b", "a/z/1", "a/y", ".hidden", ".git/x"]:
        save(tmp_path / name, v1(0, [name]))
    (tmp_path / "c").symlink_to(tmp_path)
    (tmp_path / "latest").symlink_to(tmp_path / "b")
    for jobs in (1, 2):
        assert [tags for _, (tags,), _ in read(tmp_path, jobs=jobs)[0]] == ["a/y", "a/z/1", "b"]


@pytest.mark.parametrize("start", [b"", b"[", b"{\n"])
@pytest.mark.parametrize("jobs", [1, 2])
def test_record_over_the_limit_is_refused(start, jobs, tmp_path, monkeypatch):
    monkeypatch.setattr("multiprocessing.Process", multiprocessing.get_context("fork").Process)
    monkeypatch.setattr("tweet_reader.files.lines.MAX_RECORD", 1000)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 100)
    monkeypatch.setattr("tweet_reader.parallel.SHARE", 300)
    with pytest.raises(Failure, match="256 MB.*jq -c"):
        read(save(tmp_path / "in", start + jsonl(v1(0, text="x" * 1000))), jobs=jobs)
    assert len(read(save(tmp_path / "in", *TWEETS * 20), jobs=jobs)[0]) == 60


@pytest.mark.parametrize("kind", ["", "gz", "xz"])
def test_tar_is_refused(kind, tmp_path):
    (tmp_path / "in").write_bytes(as_tar(kind))
    assert "unpack it" in without_extras("in", "-", cwd=tmp_path, status=1).err


@pytest.mark.parametrize(
    "content", [CLEAN + b"cut", FORMS["array.xz"], b"date,text\n2016-03-24,#a"]
)
def test_files_leave_nothing_that_only_the_garbage_collector_frees(content, tmp_path):
    """The commands turn it off, so a cycle for each file would keep all of a folder in memory."""
    for number in range(200):
        (tmp_path / str(number)).write_bytes(content)
    read(tmp_path)
    gc.collect()
    gc.disable()
    try:
        read(tmp_path)
        assert gc.collect() < 200
    finally:
        gc.enable()


def test_challenge_file_never_loads_the_other_formats(tmp_path):
    setup = (
        "import atexit; atexit.register(lambda: print('tweet_reader.columns.read' in sys.modules))"
    )
    assert run(save(tmp_path / "in", *TWEETS), "-", setup=setup).out == LINES + "False\n"


@pytest.mark.parametrize("content", [b"", b"\n", b"[]", b"[\n]\n", jsonl({"limit": {}})])
def test_no_tweets_and_no_damage_is_success(content, tmp_path):
    (tmp_path / "in").write_bytes(content)
    run("in", "deep/er/out", cwd=tmp_path)
    assert (tmp_path / "deep/er/out").read_bytes() == b""
