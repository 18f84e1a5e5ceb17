"""CSV and Parquet, as people and spreadsheets save them."""

import csv
import gzip
import random
import time
import tracemalloc

import pandas
import pytest

from average_degree import Damaged, Failure, Parser
from helpers import T0, entities, read, run, seen
from sheets import csv_text
from tweet_reader.detect import examine_file

HEADER = ["Tweet Id", "Date", "Text", "Username"]
ROWS = [
    ["13", "2016-03-24 17:51:10", 'Say "hi", #café;\n\n#b #c', "ann"],
    ["12", "2016-03-24 17:50:05", "nothing", "bob"],
    ["11", "2016-03-24 17:50:00", "#a #b", "cy"],
]
TWEETS = [(0, "a b"), (5, ""), (70, "café b c")]


def table(tmp_path, content):
    content = csv_text(content) if isinstance(content, list) else content
    (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "in"


CLEAN = csv_text([HEADER, *ROWS])
FORMS = {
    "clean": CLEAN,
    "semicolons": csv_text([HEADER, *ROWS], delimiter=";"),
    "tabs": csv_text([HEADER, *ROWS], delimiter="\t"),
    "all quoted": csv_text([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "backslashes": csv_text([HEADER, *ROWS], doublequote=False, escapechar="\\"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": csv_text([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "nul": CLEAN.replace("nothing", "no\0thing"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Tweets by date, with text\n\n" + CLEAN,
    "sep": "sep=;\n" + csv_text([HEADER, *ROWS], delimiter=";"),
    "empty rows": csv_text([[], HEADER, ROWS[0], [], [""] * 4, *ROWS[1:], []]),
    "joined": b"".join(csv_text([HEADER, row], quoting=1).encode("utf-8-sig") for row in ROWS),
    "index": csv_text([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "row names": csv_text([HEADER, *([n, *row] for n, row in enumerate(ROWS))]),
    "empty columns": csv_text([HEADER, *([*row, "", ""] for row in ROWS)]),
    "short rows": csv_text([[*HEADER, "Notes"], *ROWS]),
    "text first": csv_text([row[2:] + row[:2] for row in [HEADER, *ROWS]]),
    "spaces": "\n".join(", ".join(csv_text([[c]]).strip() for c in row) for row in [HEADER, *ROWS]),
    "bytes": csv_text([HEADER, *([*row[:2], row[2].encode(), row[3]] for row in ROWS)]),
}


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize("name", FORMS)
def test_every_way_to_save_it(name, block, tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", block)
    assert seen(source := table(tmp_path, FORMS[name])) == TWEETS
    rows, tally = read(source, parser=Parser((), dict))
    assert [(row[2]["id"], row[2]["user"]["screen_name"]) for row in rows][-1] == ("13", "ann")
    assert not tally.damaged


@pytest.mark.parametrize("name", ["clean", "gzip", "utf-16"])
def test_on_a_pipe_with_its_fields_in_the_summary(name, tmp_path):
    done = run("-", "-", input=table(tmp_path, FORMS[name]).read_bytes())
    assert done.out == "1.00\n1.00\n2.00\n"
    used = "time=Date, text=Text, hashtags=(from the text), id=Tweet Id, author=Username"
    assert f"fields: {used}, retweet=(from the text); not found: language\n" in done.err


@pytest.mark.parametrize(
    "spelt, second",
    [
        ("2016-03-24T17:50", 0),
        ("2016-03-24T19:50:07.5+02:00", 7),
        ("Thu Mar 24 17:50:07 +0000 2016", 7),
        ("Thu Mar 24 10:50:07 PDT 2016", 7),
        ("Thu, 24 Mar 2016 17:50:07 GMT", 7),
        ("1458841807", 7),
        ("1458841807999", 7),
        ("1458841807.0", 7),
        ("Mar 24, 2016 5:50:07 PM", 7),
        ("March 24th, 2016 at 05:50PM", 0),
        ("Mar 24, 2016 · 5:50 PM UTC", 0),
        ("5:50 PM - 24 Mar 2016", 0),
        ("3/24/2016 17:50", 0),
        ("3/24/16 12:50 AM", -17 * 3600),
        ("24.03.2016 17:50", 0),
        ("2016/03/24 17:50", 0),
        ("2016-03-24", -64200),
        ("201603241750", 0),
        ("20160324175007", 7),
        ("20160324T185007+0100", 7),
        ("Thu Mar 24 2016 18:50:07 GMT+0100 (Central European Standard Time)", 7),
        ("2016-03-24 12:50:07 EST-0500", 7),
        ("2016-03-24 18:50:07 Europe/Berlin", 7),
    ],
)
def test_spellings_of_time(spelt, second, tmp_path):
    assert seen(table(tmp_path, [["date", "text"], [spelt, "#a"]])) == [(second, "a")]


def test_day_clock_and_offset_in_three_columns(tmp_path):
    header = ["created_at", "date", "time", "timezone", "tweet"]
    row = ["2016-03-24 23:20:07 India Standard Time", "2016-03-24", "23:20:07", "+0530", ""]
    assert seen(table(tmp_path, [header, row])) == [(7, "")]
    assert seen(table(tmp_path, [["Date", "Time", "Tweet"], ["3/24/2016", "5:50 PM", ""]])) == [
        (0, "")
    ]


def dated(*dates):
    return [["date", "text"], *([f"{date} 17:50", "#a"] for date in dates)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_whole_column_settles_the_order_of_a_date(jobs, tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 999)
    for last, day in [("24/03/2016", 8), ("03/24/2016", -80)]:
        found = seen(table(tmp_path, dated(*["01/04/2016"] * 2000, last)), jobs=jobs)
        assert sorted(found) == sorted([(day * 86400, "a")] * 2000 + [(0, "a")])
    with pytest.raises(Failure, match="month/day/year or day/month/year.*--time-format"):
        seen(source := table(tmp_path, dated(*["01/04/2016"] * 2000)), jobs=jobs)
    assert seen(source, parser=Parser(time_format="%d/%m/%Y %H:%M"), jobs=jobs)[0][0] == 8 * 86400
    with pytest.raises(Failure, match="'24/03/2016 17:50' is day/month/year"):
        seen(table(tmp_path, dated(*["03/24/2016"] * 2000, "24/03/2016")), jobs=jobs)


def test_dates_that_mean_the_same_either_way_need_no_option(tmp_path):
    assert seen(table(tmp_path, dated("04/04/2016"))) == [(11 * 86400, "a")]
    with pytest.raises(Failure, match="year/month/day"):
        seen(table(tmp_path, dated("24/03/16")))


def test_an_accounts_time_is_never_the_tweets(tmp_path):
    old, new = "2009-01-01 00:00:01", "2016-03-24 17:50:00"
    for names in (["user_created", "date"], ["created_at", "tweet_created_at"]):
        assert seen(table(tmp_path, [[*names, "text"], [old, new, ""]])) == [(0, "")]
    with pytest.raises(Failure, match="--column time=NAME"):
        seen(table(tmp_path, [["account_created_at", "text"], [old, ""]]))
    with pytest.raises(Failure, match="may be the account's"):
        seen(source := table(tmp_path, [["created_at", "date", "text"], [old, new, ""]]))
    assert seen(source, parser=Parser(columns=["time=date"])) == [(0, "")]


@pytest.mark.parametrize(
    "cell",
    ["a b", "a,b", "a; b", "a|b|a", "#a #b", "[a, b]", "['a', 'b']", '["#a","#b"]', "[u'a', u'b']"]
    + [
        'c("a", "b")',
        "['a' 'b']",
        "{'a', 'b'}",
        str(entities("a b")),
        str(entities("a b")["hashtags"]),
    ]
    + ['[{"tag": "\\u0061"}, {"tag": "b"}]', "{'hashtags': array([{'text': 'a'}, {'text': 'b'}])}"],
)
def test_spellings_of_hashtags(cell, tmp_path):
    rows = [[T0 + n, "x", each] for n, each in enumerate([cell, "NA", "[]", "", "nan"])]
    found = seen(table(tmp_path, [["time", "text", "hashtags"], *rows]))
    assert [tags for _, tags in found] == ["a b", "", "", "", ""]


@pytest.mark.parametrize(
    "cell, text, tags",
    [
        ("", "#a #b", "a b"),
        ("[]", "#a", "a"),
        ("a b", "no sign", "a b"),
        ("b", "#a #b #c", "b a c"),
        ("rain", "#Rain #RAIN #wind", "rain wind"),
        ("Espa 1 a", "#España #1 #a", "a España"),
        ("1 a", "", "a"),
        ("rain", "#rain #rainbow", "rain rainbow"),
        ("", "RT @ann: #a #flo…", "a"),
        ("a flo", "RT @ann: #a #flo…", "a"),
        ("flood", "RT @ann: #a #flo…", "flood a"),
        ("a flo", "RT @ann: #a #flo<U+2026>", "a"),
        ("", "rt @ann: #a #flo…", "a"),
        ("", "RT @ann: #a #b, an…", "a b"),
        ("", "So much #rain…", "rain"),
        ("", r"Wet\n#a\n#b", "a b"),
        ("", "RT @ann: #B<U+00F6>en #fl<U+2026>", "Böen"),
        ("", '<p><a href="/#x">#<span>a</span></a></p><p>#b&amp;c</p>', "a b"),
        ("", "1 < 2 #a > #b", "a b"),
    ],
)
@pytest.mark.parametrize("extract", [None, dict])
def test_hashtags_are_the_columns_and_the_texts_together(cell, text, tags, extract, tmp_path):
    source = table(tmp_path, [["time", "text", "hashtags"], [T0, text, cell]])
    assert seen(source, parser=Parser((), extract)) == [(0, tags)]


@pytest.mark.parametrize("extract", [None, dict])
@pytest.mark.parametrize("option, tags", [("hashtags=tags", ["", "z"]), ("hashtags=", ["x", "y"])])
def test_column_option_chooses_one_source_of_hashtags(option, tags, extract, tmp_path):
    source = table(tmp_path, [["time", "text", "tags"], [T0, "#x", ""], [T0, "#y", "z"]])
    found = seen(source, parser=Parser((), extract, columns=[option]))
    assert [each for _, each in found] == tags


def test_literals_are_never_run(tmp_path):
    attack = f"[{{'text': open({str(tmp_path / 'ran')!r}, 'w')}}, {{'text': 'a'}}]"
    rows = [["time", "hashtags"], [T0, attack], [T0, "[{'text': " + "[" * 9999]]
    found, tally = read(table(tmp_path, rows))
    assert found[0][1] == ("a",) and tally.damaged == 1 and not (tmp_path / "ran").exists()


def test_retweets_ids_authors_and_languages(tmp_path):
    original = str({"id": 5, "user": {"id": 6}, "entities": entities("a b c")})
    rows = [
        ["time", "id", "user_id", "lang", "hashtags", "text", "retweeted_status", "is_retweet"],
        [T0, "x11", "7", "en", "a", "cut", original, "True"],
        [T0 + 1, "1.37759E+18", "9.06E+17", "", "a", "RT @Ann: hi", "", "False"],
        [T0 + 2, "13.0", "7", "de", "a", "hi", "", "TRUE"],
        [T0 + 3, "14", "7", "de", "a", "hi", "", "False"],
    ]
    found = read(table(tmp_path, rows), parser=Parser((), dict))[0]
    assert [row[1] for row in found] == [tuple("abc"), *[("a",)] * 3]
    facts = [(t["id"], t["author_id"], t["lang"], bool(t["retweeted_status"])) for *_, t in found]
    assert facts == [
        ("11", "7", "en", True),
        (None, None, None, True),
        ("13", "7", "de", True),
        ("14", "7", "de", False),
    ]
    assert [row[2]["retweeted_status"]["user"]["id"] for row in found[:2]] == ["6", None]
    assert found[1][2]["retweeted_status"]["user"]["screen_name"] == "Ann"


def test_ids_that_a_spreadsheet_filled_with_zeros_are_none(tmp_path):
    rows = [["time", "id", "text"], *([T0, f"137759123456{n}000000", ""] for n in range(3))]
    assert {row[2]["id"] for row in read(table(tmp_path, rows), parser=Parser((), dict))[0]} == {
        None
    }


@pytest.mark.parametrize(
    "bad, cause",
    [
        ("14,soon,#x,dee", "no readable time in 'soon'"),
        ("14,2016-03-24 17:50:09", "2 cells"),
        ("14,2016-03-24 17:50:09,one, two,dee", "5 cells"),
        ('14,2016-03-24 17:50:09,"open,dee', "a quote is not closed"),
    ],
)
@pytest.mark.parametrize("at", [1, 2, 3])
def test_a_bad_row_is_named_and_spoils_no_other(bad, cause, at, tmp_path):
    before = csv_text([HEADER, *ROWS[:at]])
    source = table(tmp_path, f"{before}{bad}\n{csv_text(ROWS[at:])}")
    tally = read(source)[1]
    assert seen(source) == TWEETS and tally.damaged == 1
    assert tally.faults[0].startswith(f"{source}:{before.count(chr(10)) + 1}: {cause}")
    with pytest.raises(Failure, match="without --strict"):
        read(source, strict=True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_table_of_mostly_damaged_rows_is_refused(jobs, tmp_path, small_chunks):
    good, bad = ["2020-03-10", "#a"], ["10 Kasım 2020", "#a"]
    header = ["date", "text"]
    assert len(seen(table(tmp_path, [header, *[good] * 500, *[bad] * 500]), jobs=jobs)) == 500
    (tmp_path / "other").write_text(CLEAN)
    for rows in ([good] * 500 + [bad] * 501, [bad] * 501):
        table(tmp_path, [header, *rows])
        with pytest.raises(Failure, match=r"most rows are damaged \(501 of.*in:.*--time-format"):
            read(tmp_path, jobs=jobs)


def test_tweets_that_the_caller_rejects_are_no_misreading(tmp_path):
    def only_anns(tweet):
        if tweet["user"]["screen_name"] != "ann":
            raise Damaged("not hers")

    table(tmp_path, CLEAN)
    (tmp_path / "none").write_text(csv_text([HEADER, ROWS[1]]))
    assert seen(tmp_path, parser=Parser((), only_anns)) == TWEETS[2:]


@pytest.mark.parametrize("jobs", [1, 2])
def test_quote_that_never_closes_is_not_held_to_the_limit(
    jobs, tmp_path, small_chunks, monkeypatch
):
    monkeypatch.setattr("tweet_reader.files.lines.MAX_RECORD", 50_000)
    rows = "".join(f"{T0 + n},#a #b\n" for n in range(5000))
    found, tally = read(table(tmp_path, f'time,text\n{T0},"open\n{rows}'), jobs=jobs)
    assert (len(found), tally.damaged) == (5000, 1)


@pytest.mark.parametrize("count", [500, 5000])
def test_quote_that_closes_a_thousand_lines_later_swallows_nothing(count, tmp_path):
    rows = f"{T0},#a\n\n" * count
    found, tally = read(table(tmp_path, f'time,text\n{T0},"open\n\n{rows}{T0},5"\n'))
    assert (len(found), tally.damaged) == (count + 1, 1)


def test_empty_line_after_each_row_leaves_each_worker_its_share(tmp_path):
    source = table(tmp_path, "time,text\n\n" + f"{T0},#a #b\n\n" * 20_000)
    layout = examine_file(str(source), Parser()).layout
    assert 1000 < layout.record_start(str(source), 1000) < 1200


def test_rare_iso_time_means_the_same_in_any_company(tmp_path):
    rare = ["2016-03-24T18", "#a"]
    for others in ([], [["2016-03-24T18:00:01", ""]]):
        assert seen(table(tmp_path, [["date", "text"], rare, *others]))[0] == (600, "a")


def test_valid_csv_is_read_as_written_whatever_its_cells_look_like(tmp_path):
    source = table(tmp_path, f'time,text\n{T0},"Look:\n{T0 + 1},#a\n{T0 + 2},#b"\n')
    assert seen(source) == [(0, "a b")] and not read(source)[1].damaged


def test_open_quote_that_another_column_closes_swallows_nothing(tmp_path):
    rows = f'{T0},"open,x\n{T0 + 1},#a,x\n{T0 + 2},#b,5"\n'
    source = table(tmp_path, f"time,text,size\n{rows}")
    assert seen(source) == [(1, "a"), (2, "b")] and read(source)[1].damaged == 1


@pytest.mark.parametrize(
    "text", ['He said "stop #a', '"Wait; then go" she said #a', '#a is 5"', 'a "b"; "c" #a']
)
@pytest.mark.parametrize("header", ["date;n;text;tags;user", "when;n;what;x;user"])
def test_quotes_that_were_not_doubled(header, text, tmp_path):
    lines = [f'2016-03-24 17:50:0{n};"1;2";"Wet again #a";;"ann"' for n in range(3)]
    lines[1] = lines[1].replace("Wet again #a", text)
    rows, tally = read(table(tmp_path, "\n".join([header, *lines])), parser=Parser((), dict))
    _, tags, tweet = rows[1]
    assert (tags, tweet["text"], tweet["user"]["screen_name"]) == (("a",), text, "ann")
    assert len(rows) == 3 and not tally.damaged


def test_cut_off_gzip_is_reported(tmp_path):
    packed = gzip.compress(
        csv_text([["time", "text"], *([T0 + n, "#a #b"] for n in range(999))]).encode()
    )
    rows, tally = read(table(tmp_path, packed[:-99] + gzip.compress(f"{T0 + 999},#c\n".encode())))
    assert tally.damaged == 1 and "compressed data" in tally.faults[0]
    assert {row[1] for row in rows[:-1]} == {("a", "b")} and rows[-1][1] == ("c",)


def test_cell_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.lines.MAX_RECORD", 999)
    with pytest.raises(Failure, match="256 MB"):
        read(table(tmp_path, [["time", "text"], [T0, "line\n" * 999]]))


@pytest.mark.parametrize(
    "content, cause",
    [
        ("when,what\nnoon,a #b\n", "'when', 'what'; name it with --column time=NAME"),
        (CLEAN + csv_text([HEADER[::-1]]), "header changes"),
        (b"PAR1 and no more", "not a whole Parquet file"),
    ],
)
def test_refusals_name_the_cause(content, cause, tmp_path):
    with pytest.raises(Failure, match=cause):
        read(table(tmp_path, content))


def test_options_on_the_command_line(tmp_path):
    source = table(tmp_path, "when,what\n01/04/2016,#a #b\n")
    options = ["--column", "time=When", "--column", "text=what"]
    assert "--time-format" in run(source, "-", *options, status=1).err
    options += ["--time-format", "%d/%m/%Y"]
    done = run(source, "-", *options)
    assert done.out == "1.00\n" and "whole days" in done.err
    assert "whole days" not in run(source, "-", *options, "--window", "1d").err
    assert "no field 'nope'" in run(source, "-", *options, "--column", "id=nope", status=1).err
    assert "roles are: time" in run(source, "-", "--column", "colour=x", status=1).err


def test_table_of_something_else_may_lie_beside_the_tweets(tmp_path):
    table(tmp_path, CLEAN)
    (tmp_path / "users.csv").write_text("username,created_at,followers\nann,2009-01-01,5\n")
    assert seen(tmp_path) == TWEETS and "users.csv" in read(tmp_path)[1].summary()


def test_parquet_as_a_file_and_on_a_pipe(tmp_path):
    frame = pandas.DataFrame(ROWS, columns=HEADER)
    frame["Date"] = pandas.to_datetime(frame["Date"], utc=True).dt.tz_convert("Asia/Tokyo")
    frame.assign(hashtags=[tags.split() for _, tags in TWEETS[::-1]]).to_parquet(
        path := tmp_path / "t"
    )
    assert seen(path) == TWEETS
    assert run("-", "-", input=path.read_bytes()).out == "1.00\n1.00\n2.00\n"
    assert "pip install pyarrow" in run(path, "-", without=["pyarrow"], status=1).err


def test_memory_follows_the_hashtags_and_not_the_text(tmp_path):
    source = table(tmp_path, [["time", "text"], *[[T0, "#a " + "x" * 8000]] * 9000])
    tracemalloc.start()
    assert len(seen(source, jobs=1)) == 9000
    assert tracemalloc.get_traced_memory()[1] < 40e6  # The text is 72 MB.
    tracemalloc.stop()


def random_rows(rng, count):
    words = ["#a", "#b", "#é", "x", '"', ",", ";", "\n", "\r\n", "\t", "'", "\\", "2016-03-24"]
    for number in range(count):
        spelt = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(T0 + number))
        yield {
            "id": number,
            "date": spelt,
            "text": " ".join(rng.choices(words, k=rng.randrange(9))),
        }


@pytest.mark.parametrize("seed", range(20))
def test_any_text_and_any_sharing_among_workers(seed, tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr("tweet_reader.formats.tables.csv_table.SEARCH", 1000)
    rng = random.Random(seed)
    names, rows = rng.sample(["id", "date", "text"], 3), list(random_rows(rng, 1500))
    rows[rng.randrange(1200, 1500)]["date"] = "soon"
    text = csv_text(
        [names, *([row[name] for name in names] for row in rows)], delimiter=rng.choice(",;\t")
    )
    expected = [
        (row["id"], " ".join(dict.fromkeys(w[1:] for w in row["text"].split() if w[0] == "#")))
        for row in rows
        if row["date"] != "soon"
    ]
    line = text[: text.index("soon")].count("\n") + 1
    for jobs in (1, 3):
        assert seen(source := table(tmp_path, text), jobs=jobs) == expected
        (fault,) = read(source, jobs=jobs)[1].faults
        assert line - 9 < int(fault.split(":")[1]) <= line
    assert read(source, jobs=3)[1].faults == read(source, jobs=1)[1].faults


@pytest.mark.parametrize("seed", range(40))
def test_noise_loses_no_row_without_a_count(seed, tmp_path):
    rng = random.Random(seed)
    lines = [
        f"{n},{T0 + n},{rng.choice(['#a #b', chr(34) + 'x, #c' + chr(34)])}".encode()
        for n in range(60)
    ]
    for at in (harmed := set(rng.sample(range(60), 4))):
        cut, noise = (
            rng.randrange(1, len(lines[at])),
            rng.choice([b'"', b",", b"\0", b"\xff", b"\r", b"["]),
        )
        lines[at] = lines[at][:cut] + noise + lines[at][cut + rng.choice([0, 1, 99]) :]
    rows, tally = read(table(tmp_path, b"id,time,text\n" + b"\n".join(lines)))
    assert {T0 + n for n in range(60) if n not in harmed} <= {row[0] for row in rows}
    assert len(rows) + tally.damaged == 60


@pytest.mark.parametrize(
    "cells, retweets", [([0, 1, 0], [False, True, False]), ([0, 1, 2], [False, False, False])]
)
def test_a_count_of_one_retweet_is_no_flag(cells, retweets, tmp_path):
    rows = [["time", "text", "retweet"], *([T0, "#a", cell] for cell in cells)]
    found, _ = read(table(tmp_path, rows), parser=Parser((), dict))
    assert [bool(tweet["retweeted_status"]) for _, _, tweet in found] == retweets


def test_rows_may_end_in_cr_while_their_texts_have_line_feeds(tmp_path):
    rows = [f'2016-03-24 17:50:0{second},"Wet\n\nagain\n#a #b"\r' for second in range(5)]
    source = tmp_path / "in.csv"
    source.write_bytes("".join(["date,text\r", *rows]).encode())
    assert seen(source) == [(second, "a b") for second in range(5)]
