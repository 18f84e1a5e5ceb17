"""Text files that are not in UTF-8."""

import gzip
import json

import pytest

from average_degree import Failure, Parser
from hashtag_trends import tweets
from helpers import iso_time, read, run, seen
from sheets import as_csv, as_parquet, as_workbook, csv_text, spelt, written, zipped

TEXTS = {
    "cp1251": "Опять идёт сильный #дождь #Москва",
    "cp1256": "مطر غزير اليوم #مطر #الرياض",
    "shift_jis": "ソファで表を見る #雨 #東京",  # Some of its letters end in a backslash's byte.
    "gb18030": "今天又下大雨了 #下雨 #北京",
    "utf-16-le": "Опять идёт #дождь #Москва",
}
RUSSIAN = TEXTS["cp1251"]


def rows(text, count=2):
    return [["date", "text"], *([spelt(second), text] for second in range(count))]


def expected(text, count=2):
    tags = " ".join(word[1:] for word in text.split()[-2:])
    return [(second, tags) for second in range(count)]


@pytest.mark.parametrize("encoding", TEXTS)
def test_the_command_asks_for_the_encoding_and_then_reads_the_file(encoding, tmp_path):
    text = TEXTS[encoding]
    source = written(tmp_path / "in", csv_text(rows(text)).encode(encoding))
    assert "--encoding" in run(source, "-", status=1).err
    done = run(source, "-", "--encoding", encoding)
    assert done.out == "1.00\n1.00\n" and "Windows-1252" not in done.err
    assert [tweet["text"] for tweet in tweets(source, encoding=encoding)] == [text] * 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a.csv": data})])
@pytest.mark.parametrize("jobs", [1, 2])
def test_encoding_with_any_packaging_and_workers(pack, jobs, tmp_path, small_chunks):
    source = written(tmp_path / "in", pack(csv_text(rows(RUSSIAN, 900)).encode("cp1251")))
    assert seen(source, parser=Parser(encoding="cp1251"), jobs=jobs) == expected(RUSSIAN, 900)
    with pytest.raises(Failure, match="--encoding"):
        read(source, jobs=jobs)


def test_encoding_applies_to_json_on_a_pipe():
    line = json.dumps({"created_at": iso_time(0), "text": RUSSIAN}, ensure_ascii=False)
    assert run("-", "-", "--encoding", "cp1251", input=line.encode("cp1251")).out == "1.00\n"


def test_files_that_show_their_own_encoding_keep_it(tmp_path):
    table = rows(RUSSIAN, 1)
    contents = [csv_text(table).encode(name) for name in ("cp1251", "utf-8-sig", "utf-16")]
    contents += [as_csv(table), as_parquet(table), as_workbook(table)]
    for number, content in enumerate(contents):
        written(tmp_path / str(number), content)
    assert seen(tmp_path, parser=Parser(encoding="cp1251")) == expected(RUSSIAN, 1) * 6


def test_utf8_that_starts_with_much_ascii_keeps_its_encoding(tmp_path):
    table = [*rows("x" * 2000 + " #a #b", 600), [spelt(600), RUSSIAN]]
    source = written(tmp_path / "in", as_csv(table))
    assert seen(source, parser=Parser(encoding="cp1251"))[-1] == (600, "дождь Москва")


def test_wrong_encodings_are_refused(tmp_path):
    source = written(tmp_path / "in", csv_text(rows(RUSSIAN)).encode("cp1251"))
    assert "not in the encoding utf-8" in run(source, "-", "--encoding", "utf8", status=1).err
    for name in ("klingon", "base64", ""):
        assert "not a known encoding" in run(source, "-", "--encoding", name, status=2).err
        with pytest.raises(ValueError, match="not a known encoding"):
            tweets(source, encoding=name)


def test_the_summary_names_windows_1252(tmp_path):
    text = "Il a plu tout l'été à #Orléans #météo"
    source = written(tmp_path / "in", csv_text(rows(text)).encode("cp1252"))
    assert seen(source) == expected(text) and "read as Windows-1252" in run(source, "-").err
    assert "Windows-1252" not in run(written(source, as_csv(rows(text))), "-").err


@pytest.mark.parametrize(("text", "is_read"), [("éé #a #b", True), ("ééé #a #b", False)])
def test_a_quarter_of_the_texts_may_be_windows_1252(text, is_read, tmp_path):
    source = written(tmp_path / "in", csv_text(rows(text)).encode("cp1252"))
    assert ("do not look like" in run(source, "-", status=0 if is_read else 1).err) != is_read


def test_only_the_texts_count_and_only_bytes_that_are_not_utf8(tmp_path):
    table = [["date", "text", "location"], [spelt(0), "#a #b", "Москва и область"]]
    assert seen(written(tmp_path / "a", csv_text(table).encode("cp1251"))) == [(0, "a b")]
    with_stray_byte = as_csv(rows(RUSSIAN)).replace(b" #", b"\xe9 #", 1)
    assert seen(written(tmp_path / "b", with_stray_byte)) == expected(RUSSIAN)
