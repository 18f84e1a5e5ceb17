"""Tables that were saved without quotes, with a wrong header, or by a spreadsheet."""

import re
import shlex

import pytest

from average_degree import Failure
from helpers import T0, read, read_tweets, run, seen, v1_time
from sheets import (
    FORMATS,
    HANDLES,
    TEXTS,
    TWEETS,
    as_workbook,
    saved,
    spelt,
    times,
    written,
)


def unquoted(tmp_path, rows, delimiter=","):
    lines = [delimiter.join(map(str, row)) + "\n" for row in rows]
    return written(tmp_path / "in", "".join(lines).encode())


def arranged(names, rows):
    return [names, *([row[name] for name in names] for row in rows)]


def plain_rows(count):
    rows = [{"date": spelt(n), "user": f"u{n}", "likes": n} for n in range(count)]
    return [row | {"text": f"Wet at mark {n} #a #b"} for n, row in enumerate(rows)]


ARRANGEMENTS = [["date", "user", "text"], ["text", "date", "likes"], ["user", "text", "date"]]


@pytest.mark.parametrize("names", ARRANGEMENTS, ids=str)
@pytest.mark.parametrize("opens, closes", [(5, 6), (5, 805), (1500, 1502), (3, 1900), (1999, 0)])
def test_quotes_in_a_tsv_without_quoting_swallow_no_row(
    names, opens, closes, tmp_path, small_chunks
):
    rows = plain_rows(2000)
    rows[opens]["text"] = '"' + rows[opens]["text"]
    rows[closes]["text"] += '"'
    source = unquoted(tmp_path, arranged(names, rows), "\t")
    for jobs in (1, 2):
        assert [tweet.text for tweet in read_tweets(source, jobs=jobs)] == [r["text"] for r in rows]


@pytest.mark.parametrize("names", ARRANGEMENTS, ids=str)
@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("every", [2, 5, 400])
def test_commas_of_an_unquoted_text_stay_in_it(names, padding, every, tmp_path, small_chunks):
    rows = plain_rows(600)
    for n in range(every - 1, 600, every):
        rows[n]["text"] = ["Wet, and cold #a #b", "#a,#b, and 5,000 more"][n // every % 2]
    table = arranged(names, rows)
    if padding:  # As a spreadsheet saves it.
        table = [",".join(map(str, row)).split(",") for row in table]
        table = [(row + [""] * padding)[: len(names) + padding] for row in table]
    source = unquoted(tmp_path, table)
    for jobs in (1, 2):
        assert [tweet.text for tweet in read_tweets(source, jobs=jobs)] == [r["text"] for r in rows]
    if padding:
        found = read_tweets(written(tmp_path / "in", as_workbook(table)))
        assert [tweet.text for tweet in found] == [row["text"] for row in rows]


@pytest.mark.parametrize(
    "names, change",
    [
        (["date", "text", "place"], {"text": "Wet, and cold #a"}),
        (["date", "text", "place", ""], {"text": "Wet, and cold #a"}),
        (["date", "text"], {"text": f"Wet #a,{spelt(99)},A row that lost its line break #b"}),
        (["date", "text", "likes"], {"text": "Wet, and cold #a", "likes": "many of them"}),
        (["date", "user", "likes", "text"], {"user": "ann,bob"}),
    ],
    ids=["other free text", "and padding", "a time", "no fit", "another column's comma"],
)
def test_extra_cells_are_damage_where_they_may_not_be_the_texts(names, change, tmp_path):
    rows = [row | {"place": f"Mill Lane {n}", "": ""} for n, row in enumerate(plain_rows(9))]
    rows[4] |= change
    _, tally = read(unquoted(tmp_path, arranged(names, rows)))
    assert (tally.tweets, tally.damaged) == (8, 1) and "in:6: " in tally.faults[0]


@pytest.mark.parametrize("names", ARRANGEMENTS, ids=str)
def test_quotes_are_text_in_a_csv_whose_commas_show_that_it_has_no_quoting(
    names, tmp_path, small_chunks
):
    rows = plain_rows(600)
    for row in rows[::4]:
        row["text"] = "Wet, and cold #a"
    rows[5]["text"] = '"Wet, at last" she said #a'
    rows[301]["text"] = '"Wet #a'
    rows[402]["text"] = 'and cold #b"'
    source = unquoted(tmp_path, arranged(names, rows))
    for jobs in (1, 2):
        assert [tweet.text for tweet in read_tweets(source, jobs=jobs)] == [r["text"] for r in rows]


def test_text_is_joined_beside_hashtags_unless_those_may_have_been_split(tmp_path):
    rows = [
        [spelt(0), "Wet #a #b", "a b"],
        [spelt(1), "Wet, #a #b", "a b"],
        [spelt(2), "Wet", "c,d"],
    ]
    source = unquoted(tmp_path, [["date", "text", "hashtags"], *rows])
    assert seen(source) == [(0, "a b"), (1, "a b")] and read(source)[1].damaged == 1


def test_extra_cells_are_damage_in_a_table_with_quotes(tmp_path):
    rows = [["date", "text"], [spelt(0), '"Wet, and cold #a"'], [spelt(1), "#a", "#b"]]
    assert read(unquoted(tmp_path, rows))[1].damaged == 1


def test_note_in_an_unnamed_column_is_not_part_of_the_text(tmp_path):
    rows = [row | {"": "check #this" * (n == 2)} for n, row in enumerate(plain_rows(4))]
    source = unquoted(tmp_path, arranged(["date", "text", "likes", ""], rows))
    assert seen(source) == [(n, "a b") for n in range(4)]


def test_shifted_header_is_refused_with_options_that_work(tmp_path):
    rows = [[time, "phone", text, "", ""] for time, text in zip(times(), TEXTS, strict=True)]
    source = unquoted(tmp_path, [["id", "created_at", "source", "clean_text", "hashtags"], *rows])
    source.write_bytes(source.read_bytes().replace(b", @", b" @"))
    message = run(source, "-", status=1).err
    options = shlex.split(re.search("header does not fit.* or give (.*)", message)[1])
    assert run(source, "-", *options).out == "1.00\n1.00\n0.00\n1.00\n"


def test_empty_hashtags_do_not_hide_a_missed_text(tmp_path):
    source = saved(tmp_path, {"date": times(), "source": TEXTS, "hashtags": [""] * 4})
    with pytest.raises(Failure, match="--column text=NAME"):
        read(source)


def test_short_links_show_tweets_in_a_table_without_a_header(tmp_path):
    texts = ["Wet on the low road", "Slates &amp; gutters are off https://t.co/abc"]
    source = unquoted(tmp_path, [["false", spelt(n), text] for n, text in enumerate(texts)])
    assert seen(source) == [(0, ""), (1, "")]


@pytest.mark.parametrize("error", ["#NAME?", "#VALUE!", "#¿NOMBRE?"])
def test_error_value_of_a_spreadsheet_is_no_hashtag(error, tmp_path):
    columns = {"date": times(), "text": [error, "#NAME? #a", "#name?", "Wet"]}
    source = saved(tmp_path, columns | {"hashtags": ["", "", "", error]})
    assert [tags for _, tags in seen(source)] == ["", "NAME a", "name", ""]


@pytest.mark.parametrize(
    "listed, text, expected",
    [
        ("boen,strasse", "#Böen on the #Straße #new", "boen strasse new"),
        ("lodz", "#Łódź", "lodz"),
        ("flash-flood,river's", "#flash-flood at the #river's end", "flash-flood river's"),
        ("flash-flood", "#flash-flood in a #flash", "flash-flood flash"),
        ("covid", "#covid-19", "covid"),
        ("año ano", "#año #ano", "año ano"),
        ("はは", "#はは #ばば", "はは ばば"),
        ("'a', 'b'", "Wet", "a b"),
    ],
)
def test_hashtag_in_both_the_text_and_the_column_counts_once(listed, text, expected, tmp_path):
    source = saved(tmp_path, {"date": [T0], "text": [text], "hashtags": [listed]})
    assert seen(source) == [(0, expected)]


@pytest.mark.parametrize(
    "name, is_author",
    [
        *[(name, True) for name in ("original_author", "user.login", "Author (login)", "Vertex 1")],
        *[(name, False) for name in ("reply_to_user", "quoted_author", "mentioned_name")],
        *[(name, False) for name in ("user_location", "file_name", "user_lang")],
    ],
)
def test_handles_under_a_loose_name_are_the_author(name, is_author, tmp_path):
    columns = {"date": times(), "text": TEXTS, name: HANDLES}
    found = [tweet.author_handle for tweet in read_tweets(saved(tmp_path, columns))]
    assert found == (HANDLES if is_author else [None] * 4)
    with_author = saved(tmp_path, columns | {"screen_name": ["dee"] * 4})
    assert {tweet.author_handle for tweet in read_tweets(with_author)} == {"dee"}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("time", ["timestamp", "created_at"])
def test_message_with_a_username_is_no_notice(time, form, tmp_path):
    columns = {time: times("%FT%TZ"), "username": HANDLES, "message": TEXTS}
    source = saved(tmp_path, columns, FORMATS[form])
    assert seen(source) == TWEETS
    assert [tweet.author_handle for tweet in read_tweets(source)] == HANDLES


@pytest.mark.parametrize(
    "names",
    [
        ("ts", "screen_name", "message"),
        ("date", "username", "comment"),
        ("time", "event", "message"),
    ],
    ids=str,
)
def test_other_names_for_a_message_are_no_notices_either(names, tmp_path):
    columns = dict(zip(names, [times(), HANDLES, TEXTS], strict=True))
    assert seen(saved(tmp_path, columns, FORMATS["json"])) == TWEETS


@pytest.mark.parametrize("delimiter, first", [(",", "Wet, and cold #a"), ("\t", '"Wet #a')])
def test_first_row_of_a_table_without_a_header_may_be_the_odd_one(delimiter, first, tmp_path):
    rows = plain_rows(9)
    rows[0]["text"] = first
    source = unquoted(tmp_path, arranged(["user", "text", "date"], rows)[1:], delimiter)
    assert [tweet.text for tweet in read_tweets(source)] == [row["text"] for row in rows]


def test_twitters_spelling_of_times_shows_tweets(tmp_path):
    rows = [[v1_time(n), f"Wet on the low road at mark {n}"] for n in range(2)]
    assert seen(unquoted(tmp_path, rows)) == [(0, ""), (1, "")]
