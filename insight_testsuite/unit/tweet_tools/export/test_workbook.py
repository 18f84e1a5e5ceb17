"""`hashtag-trends -o table.xlsx`, read back by another library than the one that wrote it."""

import random
from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pytest

import hashtag_trends
from hashtag_trends import table
from helpers import by, run, run_here, save, v1
from talks import interrupt_live_run, planted_talk

MODULE = "hashtag_trends"


def cells_of(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


def values_of(path):
    return [[cell.value for cell in row] for row in cells_of(path)]


@pytest.mark.parametrize("kind", [None, "hashtag", "topic", "account", "text"])
def test_cells_are_the_tables_with_start_first_and_local_dates(kind, tmp_path):
    """The tweets cover the night on which New York's clocks went forward."""
    talk = planted_talk(random.Random(2), start=-14 * 86400, step=700)
    source = save(tmp_path / "in", *talk.records)
    options = ["--every", "1d", "--timezone", "America/New_York", *["--by", kind] * bool(kind)]
    run_here(hashtag_trends, source, "-o", out := tmp_path / "t.xlsx", *options)
    header, *rows = values_of(out)
    expected = list(table(source, kind, "1d", timezone="America/New_York"))
    assert header == ["start", *(name for name in expected[0] if name != "start")]
    for row in expected:
        for name, value in row.items():
            if name in ("start", "time", "first", "last"):
                row[name] = datetime.fromisoformat(value[:19])
            elif value == "":
                row[name] = None
    assert [dict(zip(header, row, strict=True)) for row in rows] == expected


def test_texts_and_ids_stay_text(tmp_path):
    texts = ["=1+1", "@a", "{=SUM(A1)}", "007", "https://x.org", "Böen 東京 🌧", "<r><t>a</t></r>"]
    records = [v1(n, id=713060436591427584 + n, text=text) for n, text in enumerate(texts)]
    source = save(tmp_path / "in", *records, v1(9, id=9, text="half \ud83d"))
    run(source, "--by", "tweet", "--show", "text,id", "-o", tmp_path / "t.xlsx", module=MODULE)
    _, *rows = cells_of(tmp_path / "t.xlsx")
    assert [text.value for text, _ in rows] == [*texts, r"half \ud83d"]
    assert rows[1][1].value == "713060436591427585"
    assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}


def test_start_that_excel_has_no_date_for_is_text(tmp_path):
    source = save(tmp_path / "in", v1(0))
    run(source, "--every", "1y", "--window", "200y", "-o", tmp_path / "t.xlsx", module=MODULE)
    assert values_of(tmp_path / "t.xlsx")[1][:2] == ["1817-01-01T00:00:00Z", datetime(2017, 1, 1)]


def test_table_beyond_excels_limits_is_refused(tmp_path):
    words = tmp_path / "in", "--by", "tweet", "-o", tmp_path / "t.xlsx"
    few = "from tweet_tools.export import workbook; workbook.MOST_ROWS = 2"
    save(tmp_path / "in", v1(0), v1(1), v1(2))
    assert "over 2 rows" in run(*words, module=MODULE, setup=few, status=1).err
    save(tmp_path / "in", v1(0, text="🌧" * 16_384))
    assert "over 32,767 characters" in run(*words, module=MODULE, status=1).err
    assert "XlsxWriter" in run(*words, module=MODULE, without=["xlsxwriter"], status=1).err
    assert not (tmp_path / "t.xlsx").exists()
    save(tmp_path / "in", v1(0, text="x" * 32_767), v1(1))
    run(*words, module=MODULE, setup=few)
    assert len(values_of(tmp_path / "t.xlsx")[1][-1]) == 32_767


def test_only_our_own_unchanged_workbook_is_replaced(tmp_path):
    source = save(tmp_path / "crawl/in", by(1, 0, "a b"))
    out = tmp_path / "crawl/t.xlsx"
    run(source, "-o", out, module=MODULE)
    run(source, "-o", out, "--by", "text", module=MODULE)
    assert values_of(out)[0][0] == "tweets" and len(list(out.parent.iterdir())) == 2
    assert "tweets: 1," in run(out.parent, module=MODULE).err
    with_notes = openpyxl.load_workbook(out)
    with_notes.active["K1"] = "my notes"
    for book in with_notes, openpyxl.Workbook():
        book.save(out)
        content = out.read_bytes()
        assert "remove it" in run(source, "-o", out, module=MODULE, status=1).err
        assert out.read_bytes() == content


def test_workbook_that_another_program_saved_with_our_dates_is_kept(tmp_path):
    """LibreOffice does that when it converts a file."""
    source = save(tmp_path / "in", by(1, 0, "a b"))
    run(source, "-o", tmp_path / "ours.xlsx", module=MODULE)
    with ZipFile(tmp_path / "ours.xlsx") as ours, ZipFile(tmp_path / "t.xlsx", "w") as theirs:
        for name in ours.namelist():
            theirs.writestr(name, ours.read(name).replace(b"Microsoft Excel", b"LibreOffice"))
    assert "remove it" in run(source, "-o", tmp_path / "t.xlsx", module=MODULE, status=1).err


def test_ctrl_c_writes_the_rows_so_far(tmp_path):
    out = tmp_path / "t.xlsx"
    words = "-o", out, "--every", "5s", "--show", "top"
    interrupt_live_run(*words, module=MODULE, first=[v1(0, "a")] * 5, later="", folder=tmp_path)
    assert values_of(out) == [["top"], ["a:5"]]
