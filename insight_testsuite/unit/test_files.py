import bz2
import gzip
import io
import json
import lzma
import multiprocessing
import random
import zipfile

import pytest

import average_degree
from average_degree import Failure, Reader
from helpers import jsonl, run, save, v1, v2

TWEETS = [v1(0, "a é"), v1(1, "é 東京 c"), v1(70, "x y")]
CLEAN, LINES = jsonl(*TWEETS), "1.00\n2.00\n1.00\n"
RAW = "".join(json.dumps(tweet, ensure_ascii=False) + "\r\n" for tweet in TWEETS)
BOM = "\ufeff".encode()
FORMS = {
    "crlf.txt": RAW.encode(),
    "cr.txt": CLEAN.replace(b"\n", b"\r"),
    "no-final-newline.txt": CLEAN.rstrip(),
    "keep-alive.txt": b"\r\n" + CLEAN.replace(b"\n", b"\n\r\n \n"),
    "joined-with-marks.txt": b"".join(BOM + jsonl(tweet) for tweet in TWEETS),
    "glued-with-marks.txt": b"".join(BOM + jsonl(tweet).strip() for tweet in TWEETS),
    "glued.txt": CLEAN.replace(b"\n", b"", 1),
    "powershell.txt": RAW.encode("utf-16"),
    "big-endian.txt": ("\ufeff" + RAW).encode("utf-16-be"),
    "array.json": json.dumps(TWEETS).encode(),
    "arrays.json": jsonl(TWEETS[:1], TWEETS[1:]),
    "indented-array.json": BOM + json.dumps(TWEETS, indent=2).encode(),
    "indented-utf16.json": json.dumps(TWEETS, indent=2).encode("utf-16"),
    "indented.json": "\n".join(json.dumps(tweet, indent=2) for tweet in TWEETS).encode(),
    "tweets.gz": gzip.compress(CLEAN[:50]) + gzip.compress(CLEAN[50:]),
    "tweets.BZ2": bz2.compress(CLEAN),
    "array.xz": lzma.compress(json.dumps(TWEETS, indent=1).encode("utf-16")),
}


def read(path, **options):
    with Reader(str(path), **options) as reader:
        return [row for rows in reader for row in rows], reader.tally


@pytest.mark.parametrize("block", [1, 7, 1 << 17])
@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them(name, block, tmp_path, decoder, monkeypatch):
    expected, _ = read(save(tmp_path / "clean", *TWEETS))
    monkeypatch.setattr(average_degree, "BLOCK", block)
    (tmp_path / name).write_bytes(FORMS[name])
    rows, tally = read(tmp_path / name)
    assert (rows, len(rows), tally.damaged) == (expected, 3, 0)


@pytest.mark.parametrize("name", [name for name in FORMS if name.endswith(("txt", "json"))])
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


@pytest.mark.parametrize("suffix, pack", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
@pytest.mark.parametrize("harm", ["cut", "corrupt"])
def test_broken_compression_keeps_the_tweets_before_it(suffix, pack, harm, tmp_path):
    rng = random.Random(1)
    packed = pack.compress(jsonl(*(v1(n, text=rng.randbytes(500).hex()) for n in range(2000))))
    at = len(packed) * 19 // 20
    rest = b"" if harm == "cut" else b"\xff" * 64 + packed[at + 64 :]
    (tmp_path / f"1.{suffix}").write_bytes(packed[:at] + rest)
    save(tmp_path / "2.txt", v1(9999, "last"))
    rows, tally = read(tmp_path)
    assert len(rows) > 1500 and rows[-1][1] == ("last",)
    assert tally.damaged == 1 if harm == "cut" else tally.damaged >= 1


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
    monkeypatch.setattr(average_degree, "MAX_RECORD", 1000)
    monkeypatch.setattr(average_degree, "BLOCK", 100)
    monkeypatch.setattr(average_degree, "CHUNK", 300)
    with pytest.raises(Failure, match="256 MB.*jq -c"):
        read(save(tmp_path / "in", start + jsonl(v1(0, text="x" * 1000))), jobs=jobs)
    assert len(read(save(tmp_path / "in", *TWEETS * 20), jobs=jobs)[0]) == 60


NEWEST_FIRST = [(200, "c d e"), (100, "x y"), (100, "y z")]


@pytest.mark.parametrize(
    "records",
    [
        [{"data": [v2(*tweet, author_id=None) for tweet in NEWEST_FIRST]}],
        [v2(*tweet) for tweet in NEWEST_FIRST],
        [{"limit": {}}, *(v1(*tweet, metadata={}) for tweet in NEWEST_FIRST)],
        [v1(*tweet, full_text="") for tweet in NEWEST_FIRST],
    ],
)
def test_search_results_are_taken_in_time_order(records, tmp_path):
    source = save(tmp_path / "in", *records)
    done = run(source, "-")
    assert done.out == "1.00\n1.33\n2.00\n" and "in time order" in done.err
    assert run(source, "-", "--order", "file").out == "2.00\n" * 3
    piped = run("-", "-", input=source.read_bytes())
    assert piped.out == "2.00\n" * 3 and "--order time" in piped.err
    assert run("-", "-", "--order", "time", input=source.read_bytes()).out == done.out


def test_v2_stream_is_taken_in_file_order(tmp_path):
    source = save(tmp_path / "in", *({"data": v2(*tweet)} for tweet in NEWEST_FIRST))
    assert run(source, "-").out == "2.00\n" * 3


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tweets.txt", CLEAN)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content, start",
    [
        (b"id,created_at,text\n1,2016-03-24,hi\n", "id,created_at"),
        (zipped(), "PK"),
        (b"window.YTD.tweets.part0 = " + json.dumps(TWEETS, indent=2).encode(), "window.YTD"),
        (jsonl({"_type": "Tweet", "date": "2021-01-01T00:00:00+00:00"}), "_type"),
    ],
    ids=["csv", "zip", "tweets.js", "snscrape"],
)
def test_other_formats_are_shown_and_refused(content, start, tmp_path):
    (tmp_path / "in").write_bytes(content)
    err = run("in", "new", cwd=tmp_path, status=1).err
    assert start in err and "Jetstream" in err and err.count("\n") == 1
    assert (tmp_path / "new").read_bytes() == b""
    (tmp_path / "old").write_text(LINES)
    run("in", "old", cwd=tmp_path, status=1)
    assert (tmp_path / "old").read_text() == LINES


@pytest.mark.parametrize("content", [b"", b"\n", b"[]", b"[\n]\n", jsonl({"limit": {}})])
def test_no_tweets_and_no_damage_is_success(content, tmp_path):
    (tmp_path / "in").write_bytes(content)
    run("in", "deep/er/out", cwd=tmp_path)
    assert (tmp_path / "deep/er/out").read_bytes() == b""
