"""The order of a table's rows does not change the result, and a refusal's options work."""

import random
import re
import shlex

import pytest

from average_degree import Failure, Parser
from hashtag_trends import tweets
from helpers import T0, jsonl, read, seen
from sheets import FORMATS, as_csv, spelt, tweet_id, written
from tweet_reader.columns.convert.hashtag_columns import hashtags_or_fault

EARLY = 300  # More than the rows that are examined.
ROWS = 700


def text_of(n):
    return f"Water over the quay at mark {n} again #t{n % 7} #u{n % 5}"


def late(cell_of, early=""):
    return lambda n: early if n < EARLY else cell_of(n)


def local_time(n):
    return spelt(n * 7, hours=2)


# Each has the columns that it adds to a time and a text, or changes.
MUST_BE_READ = {
    "type": {"type": late(lambda n: "retweet", "tweet")},
    "varied type": {"Kind": lambda n: ["reply", "quote"][n % 2] if n < EARLY else "Retweet"},
    "flag": {"is_retweet": late(lambda n: "true")},
    "language": {"lang": late(lambda n: "de")},
    "extended_text": {"extended_text": late(lambda n: text_of(n) + f" #more{n % 3}")},
    "a whole text under any name": {
        "text": lambda n: text_of(n) + "…",
        "Volltext": late(lambda n: text_of(n) + f" and so on #more{n % 3}"),
    },
    "numbers under a name for a text": {"full_text": late(str)},
    "author_name": {"author_name": late(lambda n: f"person{n % 9}")},
    "a rare author": {"author_name": lambda n: f"person{n}" if n > 690 else ""},
    "one author first": {"Nutzer": late(lambda n: f"person{n % 9}", "ann")},
    "two columns of authors": {
        "user_name": lambda n: "ann" if n < EARLY else "",
        "author_name": late(lambda n: f"person{n % 9}"),
    },
    "two columns of authors that overlap": {
        "user_name": lambda n: "ann" if n < EARLY else "",
        "author_name": lambda n: f"person{n % 9}",
    },
    "a few links": {"url": lambda n: f"https://x.com/a/status/{tweet_id(n * 7)}" * (n > 500)},
    "links where ids are missing": {
        "id": late(lambda n: tweet_id(n * 7)),
        "url": lambda n: f"https://x.com/a/status/{tweet_id(n * 7)}",
    },
    "one account after another": {
        "username": late(lambda n: "ann", "nasa"),
        "name": late(lambda n: "Ann Field", "NASA"),
    },
    "a loose name for the author": {"core.user.login": late(lambda n: f"person{n % 9}")},
    "hashtags": {"hashtags": late(lambda n: f"t{n % 7} listed")},
    "hashtags in tags": {"tags": late(lambda n: f"t{n % 7},listed")},
    "labels in tags": {"tags": late(lambda n: "weather,positive")},
    "lists in hashtag": {"hashtag": late(lambda n: f"t{n % 7} listed{n % 2}")},
    "lists under any name": {"Themen": late(lambda n: f"#t{n % 7} #listed{n % 2}")},
    "ids of local times": {"date": local_time, "id": late(lambda n: tweet_id(n * 7))},
    "dates alone first": {
        "date": late(local_time, "2016-03-24 00:00:00"),
        "tz": lambda n: "+02:00",
    },
    "summer time, and rows without ids": {
        "date": lambda n: spelt(n * 7, hours=1 + (n >= EARLY)),
        "id": lambda n: tweet_id(n * 7) if n % 50 else "",
    },
}
MAY_BE_REFUSED = {
    "labels after hashtags": {"tags": lambda n: f"t{n % 7}" if n < EARLY else "weather"},
    "hashtags after labels": {"tags": late(lambda n: f"t{n % 7},listed", "weather")},
    "lists after a query": {"hashtag": late(lambda n: f"t{n % 7} listed{n % 2}", "t1")},
    "lists after words": {"hashtag": lambda n: f"t{n % 7}" + " listed" * (n >= EARLY)},
    "offsets": {"timezone": late(lambda n: "+02:00")},
    "offsets after noughts": {"offset": late(lambda n: "+02:00", "0")},
    "a clock": {"date": lambda n: "2016-03-24", "time": late(lambda n: spelt(n * 7, "%T"))},
    "a rare clock": {"date": lambda n: "2016-03-24", "time": lambda n: spelt(n, "%T") * (n > 500)},
    "links to local times": {
        "date": local_time,
        "url": late(lambda n: f"https://x.com/a/status/{tweet_id(n * 7)}"),
    },
    "rounded ids first": {"date": local_time, "id": late(lambda n: tweet_id(n * 7), "7.1306E+17")},
    "names after a handle": {"name": late(lambda n: f"Ann Field {n}", "NASA")},
}
TABLES = MUST_BE_READ | MAY_BE_REFUSED


def rows_for(name):
    columns = {"date": lambda n: spelt(n * 7), "text": text_of} | TABLES[name]
    return list(columns), [[cell_of(n) for cell_of in columns.values()] for n in range(ROWS)]


def sparse_json(rows):
    header, *body = rows
    return jsonl(*({k: v for k, v in zip(header, row, strict=True) if v} for row in body))


FORMS = {"csv": as_csv, "sparse json": sparse_json, "parquet": FORMATS["parquet"]}


def result(source, **keywords):
    """Return all that the analysis sees of a table."""
    found = [
        tweet | {"hashtags": sorted(tweet["hashtags"])} for tweet in tweets(source, **keywords)
    ]
    return sorted(map(str, found))


def suggested_keywords(message):
    for option in re.findall(r"--column ('[^']*'|[^\s;]+)", message):
        role, _, name = shlex.split(option)[0].partition("=")
        yield {"columns": {role: name}}
    for zone in re.findall(r"--input-timezone (\w+/\w+)", message):
        yield {"input_timezone": zone}
    for time_format in re.findall(r"--time-format '([^']*)'", message):
        yield {"time_format": time_format}


@pytest.mark.filterwarnings("ignore:not all counted")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", TABLES)
def test_any_order_gives_the_same_tweets_or_a_refusal(name, form, tmp_path, small_chunks):
    header, rows = rows_for(name)
    rng = random.Random(name)
    results = []
    for ordered in (rows, rows[::-1], rng.sample(rows, ROWS), rng.sample(rows, ROWS)):
        source = written(tmp_path / "in", FORMS[form]([header, *ordered]))
        try:
            results.append(result(source, jobs=1))
        except Failure as refusal:
            is_unforeseeable = (name, form) == ("ids of local times", "sparse json")
            assert name in MAY_BE_REFUSED or is_unforeseeable, refusal
            options = list(suggested_keywords(str(refusal)))
            assert options, refusal
            for keywords in options:
                assert len(result(source, **keywords, jobs=1)) == ROWS
            with pytest.raises(Failure, match=re.escape(str(refusal))):
                result(source, jobs=2)
        else:
            assert result(source, jobs=2) == results[-1]
    assert all(found == results[0] for found in results)


@pytest.mark.parametrize("form", FORMS)
def test_late_columns_are_used_and_named(form, tmp_path):
    columns = TABLES["type"] | TABLES["a whole text under any name"] | TABLES["author_name"]
    rows = [[spelt(n), *(cell_of(n) for cell_of in columns.values())] for n in range(ROWS)]
    source = written(tmp_path / "in", FORMS[form]([["date", *columns], *rows]))
    found = list(tweets(source))
    assert sum(tweet["retweet"] for tweet in found) == ROWS - EARLY
    assert (found[-1]["author"], found[-1]["hashtags"]) == ("person6", ["t6", "u4", "more0"])
    summary = read(source, parser=Parser(extract=dict))[1].summary()
    assert summary.count("fields:") == 1
    assert "text=text + Volltext," in summary and "author=author_name, retweet=type" in summary


def test_chosen_key_that_never_comes_is_refused(tmp_path):
    source = written(tmp_path / "in", jsonl(*[{"date": T0, "content": "#a"}] * EARLY))
    with pytest.raises(Failure, match="no field 'who' among 'date', 'content'$"):
        read(source, parser=Parser(columns=["author=who"]))


def test_dates_that_start_late_do_not_lose_their_clock(tmp_path):
    rows = [[late(lambda n: "2016-03-24")(n), spelt(n, "%T"), "#a"] for n in range(ROWS)]
    source = written(tmp_path / "in", as_csv([["date", "time", "text"], *rows]))
    assert seen(source)[0] == (EARLY, "a")


def test_times_are_coarse_only_if_all_of_them_are(tmp_path):
    rows = [["date", "text"], *[["2016-03-24", "#a"]] * EARLY]
    assert read(written(tmp_path / "in", as_csv(rows)))[1].resolution == 86400
    assert read(written(tmp_path / "in", as_csv([*rows, [spelt(7), "#a"]])))[1].resolution == 0


@pytest.mark.parametrize(
    "cell",
    [
        "4/9/21 14:05",
        "04.09.2021",
        "4-9-2021 2:05:07 PM",
        "Fri 4/9/21 14:05:07.5 PDT",
        "1/2/09 7:00",
    ],
)
def test_each_format_that_an_ambiguous_date_suggests_reads_it(cell, tmp_path):
    source = written(tmp_path / "in", as_csv([["date", "text"], [cell, "#a"]]))
    with pytest.raises(Failure) as refusal:
        read(source)
    times = {
        next(tweets(source, **keywords))["time"]
        for keywords in suggested_keywords(str(refusal.value))
    }
    assert len(times) == 2


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("with_text", [False, True])
def test_row_for_each_hashtag_gives_one_tweet_for_each_id(with_text, form, tmp_path, small_chunks):
    expected = {n: [f"t{n % 7}", f"u{n % 5}", "v"][: n % 4] for n in range(400)}
    header = ["id", "created_at", "hashtags", "text"][: 3 + with_text]
    rows = [
        [tweet_id(n), spelt(n), tag, f"Look at mark {n}"][: len(header)]
        for n, tags in expected.items()
        for tag in tags + tags[:1] * (len(tags) == 3) or [""]
    ]
    for ordered in (rows, random.Random(1).sample(rows, len(rows))):
        source = written(tmp_path / "in", FORMATS[form]([header, *ordered]))
        for jobs in (1, 2):
            found = [(time - T0, sorted(tags)) for time, tags, _ in read(source, jobs=jobs)[0]]
            assert found == list(expected.items())
        assert [sorted(tweet["hashtags"]) for tweet in tweets(source)] == list(expected.values())


def test_rows_are_not_joined_if_any_cell_has_a_list(tmp_path):
    rows = [[tweet_id(0), spelt(0), tag] for tag in ["a", "b"] * EARLY]
    rows.append([tweet_id(1), spelt(1), "c d"])
    assert len(seen(written(tmp_path / "in", as_csv([["id", "date", "hashtags"], *rows])))) == 601


def test_malformed_cell_keeps_no_traceback():
    fault = hashtags_or_fault("[{'text': ")
    assert fault.__traceback__ is None and fault.__context__ is None
