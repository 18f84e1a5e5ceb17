"""Tweets without ids, in files that overlap."""

import pytest

from hashtag_trends import windows
from helpers import run
from sheets import HANDLES, TEXTS, as_csv, as_workbook, rows_of, times, written, zipped
from warehouses import pairs

HEADER, *ROWS = rows_of({"id": ["7.1E+17"] * 4, "date": times(), "user": HANDLES, "text": TEXTS})
FIRST = [HEADER, ROWS[0], ROWS[0], ROWS[1]]
SECOND = [HEADER, ROWS[0], ROWS[1], ROWS[1], ROWS[3]]


def in_a_folder(path):
    written(path / "1", as_csv(FIRST))
    written(path / "2", as_csv(SECOND))
    return path


def in_a_zip(path):
    return written(path, zipped({"1": as_csv(FIRST), "2": as_csv(SECOND)}))


def in_a_workbook(path):
    return written(path, as_workbook(FIRST, SECOND))


def row_of(source):
    (window,) = windows(source, every="1d")
    return window.row


@pytest.mark.parametrize("save", [in_a_folder, in_a_zip, in_a_workbook])
def test_two_in_one_file_are_two_and_in_two_files_one(save, tmp_path, call):
    source = save(tmp_path / "in")
    assert row_of(source)["tweets"] == 5
    summary = run(source, module="hashtag_trends").err
    assert "as repeats: 2" in summary and "has rounded the ids" in summary
    call("rollup", tmp_path / "plain", source)
    call("rollup", tmp_path / "with-text", source, "--cleaned", tmp_path / "texts")
    for store in ("plain", "with-text"):
        assert pairs(call, tmp_path / store) == ["floodrain2", "rainriver2", "mudriver1"]
    assert sum(text.read_text().count("timestamp") for text in tmp_path.glob("texts/*")) == 7


@pytest.mark.parametrize(
    "place, other", [(1, "2016-03-24 17:50:08"), (2, "dee"), (3, "#rain #flood")]
)
def test_another_second_author_or_text_is_another_tweet(place, other, tmp_path):
    written(tmp_path / "1", as_csv([HEADER, ROWS[0]]))
    written(tmp_path / "2", as_csv([HEADER, [*ROWS[0][:place], other, *ROWS[0][place + 1 :]]]))
    assert row_of(tmp_path)["tweets"] == 2


def test_the_file_with_the_most_copies_counts(tmp_path):
    for name, copies in enumerate([3, 1, 2]):
        written(tmp_path / str(name), as_csv([HEADER, *[ROWS[0]] * copies]))
    assert row_of(tmp_path)["tweets"] == 3


def test_a_repost_known_only_by_its_originals_id_has_that_ones_voice(tmp_path):
    rows = [["id", "date", "user", "text", "repost_id"], [1, *ROWS[0][1:], ""]]
    rows.append([2, ROWS[1][1], "bob", TEXTS[0], 1])
    row = row_of(written(tmp_path / "in", as_csv(rows)))
    assert (row["retweets"], row["shared_degree"]) == (1, 0)
