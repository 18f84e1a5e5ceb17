"""--sort, --show and --top, in a file and on a terminal."""

import csv
import io
import random
import re

import pytest

from hashtag_trends import table
from helpers import by, jsonl, on_terminal, run, save, v1
from talks import interrupt_live_run, planted_talk
from tweet_reader.columns.guess.own_tables import COMMON_COLUMNS, TELLTALE_COLUMNS
from tweet_tools.analysis.baseline import Band
from tweet_tools.analysis.breakdowns import BREAKDOWNS
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.export.text import letters_in

MODULE = "hashtag_trends"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    records = planted_talk(random.Random(5)).records
    for number, record in enumerate(records):
        record["text"] = f"Text {number % 40} says 東京の雨 and much more " * 3
    return save(tmp_path_factory.mktemp("talk") / "in", *records)


def test_sort_comes_before_top(tmp_path):
    one_voice = [by(1, 0, "loud")] * 5
    source = save(tmp_path / "in", *one_voice, by(2, 0, "shared"), by(3, 0, "shared"))
    words = source, "--by", "hashtag", "--top", 1, "--show", "tweets,hashtag"
    assert run(*words, module=MODULE).out == "tweets,hashtag\n2,shared\n"
    assert run(*words, "--sort", "tweets", module=MODULE).out == "tweets,hashtag\n5,loud\n"
    assert "sorted by voices" in " ".join(run("--help", module=MODULE).out.split())


@pytest.mark.parametrize(
    "options, column",
    [
        ({"every": "10m"}, "tweets"),
        ({"every": "10m", "baseline": True}, "shared_high"),
        ({"by": "hashtag"}, "top_share"),
        ({"by": "account"}, "retweeted"),
        ({"by": "text"}, "last"),
        ({"by": "tweet"}, "time"),
    ],
)
def test_sorted_table_has_the_same_rows_and_keeps_ties_in_order(options, column, source):
    expected = sorted(table(source, **options), key=lambda row: row[column], reverse=True)
    assert list(table(source, sort=column, **options)) == expected
    found = table(source, sort=column, top=3, show=[column], **options)
    assert list(found) == [{column: row[column]} for row in expected[:3]]


def test_sort_and_top_apply_to_each_window(source):
    rows = list(table(source, "hashtag", "1h"))
    expected = []
    for start in dict.fromkeys(row["start"] for row in rows):
        in_window = [row for row in rows if row["start"] == start]
        expected.append(max(in_window, key=lambda row: row["retweets"]))
    assert list(table(source, "hashtag", "1h", sort="retweets", top=1)) == expected


def test_times_are_sorted_across_a_change_of_clocks_and_empty_cells_come_last(tmp_path):
    earlier = by(1, 0, "summer", created_at="2016-10-30T00:50:00Z")
    later = v1(0, "winter", created_at="2016-10-30T01:10:00Z")
    source = save(tmp_path / "in", earlier, later, later)
    for column, first in ("first", "winter"), ("top_share", "summer"):
        rows = table(source, "hashtag", sort=column, timezone="Europe/Berlin")
        assert next(rows)["hashtag"] == first


def test_ctrl_c_writes_the_sorted_rows_so_far(tmp_path):
    out = tmp_path / "t.csv"
    words = "-o", out, "--every", "2s", "--sort", "tweets", "--show", "tweets", "--top", 1
    first = [v1(0, "seen")] * 5 + [v1(3)] * 2
    interrupt_live_run(*words, module=MODULE, first=first, later="", folder=tmp_path)
    assert out.read_text() == "tweets\n7\n"


def test_table_with_chosen_columns_is_replaced_and_is_not_taken_for_tweets(tmp_path):
    source = save(tmp_path / "crawl/in", by(1, 0, "a b", text="Rain on the way #a #b"))
    out = tmp_path / "crawl/top.csv"
    words = source, "-o", out, "--by", "text", "--show"
    for show in ("first,text", "tweets,text", "tweets,text"):
        run(*words, show, module=MODULE)
    assert "remove it" in run(*words, "first,text", module=MODULE, status=1).err  # May be tweets.
    out.unlink()
    run(*words, "first,text", module=MODULE)
    assert "tweets: 1," in run(out.parent, module=MODULE).err


@pytest.mark.parametrize("name", ["top.csv", "top.xlsx"])
@pytest.mark.parametrize("show", ["time,tweets,text", "tweets,text"])
def test_counts_of_texts_beside_the_tweets_are_not_taken_for_tweets(show, name, tmp_path):
    source = save(tmp_path / "crawl/in", by(1, 0, "a b", text="Rain on the way #a #b"))
    out = tmp_path / "crawl" / name
    run(source, "-o", out, "--by", "text", "--every", "1m", "--show", show, module=MODULE)
    assert "tweets: 1," in run(out.parent, module=MODULE).err


def test_column_named_tweets_that_has_texts_is_read(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("time,tweets\n2016-03-24 18:00:05,Rain on the way #a #b\n")
    assert run(source, "-").out == "1.00\n"


def test_reader_knows_each_column_of_our_results():
    tables = [each.columns for by, each in BREAKDOWNS.items() if by != "tweet"]
    columns = set().union(TableRow._fields, Band._fields, *tables)
    assert columns == COMMON_COLUMNS | TELLTALE_COLUMNS


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize(
    "options",
    ["--every 1h --baseline --timezone Asia/Jakarta", "--by text --top 3", "--by topic --every 2h"],
)
def test_terminal_gets_lines_that_fit_and_the_names_of_the_other_columns(options, width, source):
    words = source, *options.split(), "--quiet"
    shown = on_terminal(*words, module=MODULE, width=width)
    assert max(map(letters_in, shown.splitlines())) <= width
    left_out = re.search(r"terminal: (.*?)\. Choose", " ".join(shown.split()))[1].split(", ")
    columns = next(csv.reader(io.StringIO(run(*words, module=MODULE).out)))
    assert len(shown.splitlines()[0].split()) + len(left_out) == len(columns)
    assert set(left_out) < set(columns) and "tweets" not in left_out


def test_terminal_shows_chosen_columns_and_texts_whole(source):
    words = source, "--by", "tweet", "--top", 1, "--quiet"
    for show in [], ["--show", "id,text"]:
        shown = on_terminal(*words, *show, module=MODULE, width=70)
        assert "".join(shown.split()).count("雨") == 3 and ("Left out" in shown) != bool(show)
    shown = on_terminal(source, "--by", "ring", "--show", "hashtags", module=MODULE, width=12)
    assert "cash deal\nfree gift\nprize win\n" in shown


def test_live_table_on_a_terminal_fits_and_names_the_other_columns_first():
    tweets = jsonl(v1(0, ["x" * 90, "b"]), v1(60, "a b"))
    shown = on_terminal("-", "--every", "1m", "--quiet", module=MODULE, width=80, input=tweets)
    assert shown.startswith("Left out") and max(map(len, shown.splitlines())) <= 80
    assert shown.count("2016-03-24T17:5") == 2
