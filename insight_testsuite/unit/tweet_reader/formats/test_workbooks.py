"""Workbooks, whose sheets are tables."""

import gzip
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest

from average_degree import Failure
from helpers import read, run, save, seen, v1
from sheets import IDS, TEXTS, TWEETS, as_workbook, rows_of, times, whole_tweets, written, zipped
from tweet_reader.formats.tables import workbook

ROWS = rows_of({"date": list(map(datetime.fromisoformat, times())), "text": TEXTS})
PRICES = [["date", "price"], [datetime(2016, 3, 24), 1.5], [datetime(2016, 3, 25), 1.75]]
BOOK = as_workbook(ROWS)
LINES = "1.00\n1.00\n0.00\n1.00\n"
MEMORY_CAP = "import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))"


def parts_of(book):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_as_a_file_compressed_in_a_zip_and_on_a_pipe(tmp_path):
    for content in (BOOK, gzip.compress(BOOK), zipped({"a/b.xlsx": BOOK})):
        assert seen(written(tmp_path / "in", content)) == TWEETS
    assert run("-", "-", input=BOOK).out == LINES


def test_open_document_sheet(tmp_path):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    rows = "".join(row(*cells) for cells in rows_of({"date": times(), "text": TEXTS}))
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<x><table:table table:name="S">{rows}</table:table></x>',
    }
    assert seen(written(tmp_path / "in.ods", zipped(parts))) == TWEETS


def test_each_sheet_is_read_or_named_and_a_fault_has_its_sheet_and_row(tmp_path):
    above = [[], [], ["My tweets"]]
    shifted = [[None, *row] for row in [*ROWS[:3], ["soon", "#x"], [], ROWS[0], ROWS[3]]]
    source = written(tmp_path / "in", as_workbook(PRICES, above + shifted, [], [ROWS[0], ROWS[4]]))
    _, tally = read(source)
    assert seen(source) == TWEETS
    assert [fault.partition(" ")[0] for fault in tally.faults] == [f"{source}/S2:7:"]
    assert f"files without tweets (1): {source}/S1\n" in tally.summary()


def test_sheet_that_may_hold_tweets_and_cannot_be_read_is_named(tmp_path):
    source = written(tmp_path / "in", as_workbook(ROWS, rows_of({"text": TEXTS, "n": TEXTS})))
    with pytest.raises(Failure, match="in/S2: found no tweet's time"):
        read(source)


@pytest.mark.parametrize("jobs", [1, 2])
def test_workbook_of_something_else_is_passed_over(jobs, tmp_path, small_chunks):
    save(tmp_path / "tweets", v1(0, "a b"))
    results = [["time", "nodes", "edges", "average_degree", "text"], [ROWS[1][0], 1, 1, 1, "#a"]]
    for name, sheet in {"prices.xlsx": PRICES, "empty.xlsx": [], "ours.xlsx": results}.items():
        written(tmp_path / name, as_workbook(sheet))
    written(tmp_path / "~$prices.xlsx", b"\x05\0\0\0")
    rows, tally = read(tmp_path, jobs=jobs, strict=True)
    assert len(rows) == 1 and "files without tweets (4)" in tally.summary()
    with pytest.raises(Failure, match="no tweets.*'date', 'price'"):
        read(tmp_path / "prices.xlsx")


def test_line_break_as_excel_escapes_it(tmp_path):
    rows = [ROWS[0], [ROWS[1][0], "#a_x000D_\n#b"]]
    assert seen(written(tmp_path / "in", as_workbook(rows))) == [(7, "a b")]


def test_time_that_is_stored_a_little_short(tmp_path):
    rows = [ROWS[0], [datetime(2016, 3, 24, 17, 50, 6, 999_000), "#a"]]
    assert seen(written(tmp_path / "in", as_workbook(rows))) == [(7, "a")]


def test_long_sheet(tmp_path):
    assert seen(written(tmp_path / "in", as_workbook(ROWS + ROWS[1:] * 600))) == sorted(
        TWEETS * 601
    )


def test_ids_as_numbers_are_rounded_and_as_text_exact(tmp_path):
    columns = {"date": times(hours=2), "text": TEXTS, "user_id": [7] * 4}
    for ids, expected in [(IDS, IDS), (list(map(int, IDS)), [None] * 4)]:
        source = written(tmp_path / "in", as_workbook(rows_of(columns | {"id": ids})))
        assert [(t["id"], t["author_id"]) for t in whole_tweets(source)] == [
            (n, "7") for n in expected
        ]
        assert seen(source) == TWEETS
        assert ("has rounded the ids" in read(source)[1].summary()) == (ids is not IDS)


@pytest.mark.parametrize("content", [BOOK[:-99], b"\xd0\xcf\x11\xe0" + bytes(999)], ids=len)
def test_broken_workbook_is_refused(content, tmp_path):
    with pytest.raises(Failure, match="in: it is not a (whole zip or )?workbook"):
        read(written(tmp_path / "in", content))


def test_without_its_package(tmp_path):
    done = run(written(tmp_path / "in", BOOK), "-", without=["python_calamine"], status=1)
    assert "pip install python-calamine" in done.err


@pytest.mark.parametrize(
    "limit, cause",
    [
        ("formats.tables.workbook.LARGEST_UNPACKED", "1 GB"),
        ("files.zips.ANY_ZIP_MAY_HOLD", "100 times"),
    ],
)
def test_over_a_limit_when_unpacked(limit, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(f"tweet_reader.{limit}", 100_000)
    padded = zipped(parts_of(BOOK) | {"xl/padding": bytes(10**6)})
    assert seen(written(tmp_path / "in", BOOK)) == TWEETS
    with pytest.raises(Failure, match=cause):
        read(written(tmp_path / "in", padded))


@pytest.mark.parametrize("setup", ["", MEMORY_CAP], ids=["our cap", "the user's"])
def test_cell_in_the_far_corner_is_refused(setup, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(BOOK))
    book.active["XFD5000" if setup else "XFD1048576"] = "far"
    book.save(tmp_path / "in.xlsx")
    assert "limit of 100 million cells" in run(tmp_path / "in.xlsx", "-", setup=setup, status=1).err


def test_helper_caps_its_own_memory(tmp_path, monkeypatch):
    lower_cap = f"import {workbook.__name__} as sheets; sheets.MOST_MEMORY = 200 << 20; serve()"
    monkeypatch.setattr(workbook, "HELPER", workbook.HELPER.replace("serve()", lower_cap))
    assert seen(written(tmp_path / "in", BOOK)) == TWEETS
    book = openpyxl.load_workbook(io.BytesIO(BOOK))
    book.active["XFD1000"] = "far"
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(Failure, match="4 GB"):
        read(tmp_path / "in.xlsx")


def test_workbook_is_never_replaced_as_out(tmp_path):
    out = written(tmp_path / "out", BOOK)
    run(save(tmp_path / "in", v1(0)), out, status=1)
    assert out.read_bytes() == BOOK


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheet_is_named_and_passed_over(state, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(ROWS, ROWS)))
    book["S2"].sheet_state = state
    book.save(source := tmp_path / "in.xlsx")
    assert seen(source) == TWEETS
    summary = read(source)[1].summary()
    assert f"sheets read (1): {source}/S1\nfiles without tweets (1): {source}/S2" in summary


@pytest.mark.parametrize(
    "name, line", [("message", "Fetched 200 tweets for #rain"), ("text", "The crawl has started")]
)
def test_log_beside_tweets_is_passed_over(name, line, tmp_path):
    log = [["date", name, "level"], [ROWS[1][0], line, "info"]]
    for sheets in ([log, ROWS], [ROWS, log]):
        source = written(tmp_path / "in", as_workbook(*sheets))
        assert seen(source) == TWEETS
        assert f"without tweets (1): {source}/S{sheets.index(log) + 1}" in read(source)[1].summary()
    assert len(seen(written(tmp_path / "in", as_workbook(log, PRICES)))) == 1


def test_archive_names_the_sheets_too(tmp_path):
    with_ids = rows_of({"id": IDS, "user_id": [7] * 4, "date": times(), "text": TEXTS})
    source = written(tmp_path / "in", as_workbook(with_ids, PRICES))
    summary = run("add", tmp_path / "a", source, module="tweet_archive").err
    assert f"{source}/S1\nfiles without tweets (1): {source}/S2" in summary


def test_sheet_like_the_others_is_read_even_without_hashtags(tmp_path):
    quiet_day = [ROWS[0], [ROWS[1][0], "Nothing to report today"]]
    assert len(seen(written(tmp_path / "in", as_workbook(quiet_day, ROWS)))) == 5


def test_one_long_text_in_every_cell_is_refused(tmp_path):
    parts = parts_of(BOOK)
    shared = b'<c t="s"><v>0</v></c>'
    rows = b"<row>%s</row>" % (shared * 2) * 2000
    parts["xl/worksheets/sheet1.xml"] = b"<worksheet><sheetData>%s</sheetData></worksheet>" % rows
    parts["xl/sharedStrings.xml"] = b"<sst><si><t>%s</t></si></sst>" % (b"#a #b " * 5000)
    with pytest.raises(Failure, match="text over the limit"):
        read(written(tmp_path / "in", zipped(parts)))
