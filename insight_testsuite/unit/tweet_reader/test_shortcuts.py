"""Each quick way gives what the plain way beside it gives."""

import itertools
import random

import msgspec
import pandas
import pytest

from average_degree import Parser
from helpers import T0, command, finished, iso_time, jsonl, read, run, save, v1
from sheets import as_csv, as_json, rows_of, spelt, tweet_id
from tweet_reader.columns.convert.time_spellings import read_time, read_time_by_hour
from tweet_reader.formats.api.api_records import best_hashtags, hashtag_source_of
from tweet_reader.formats.api.to_tweets import tweet_of_json
from tweet_reader.formats.tables.flat_json import RecordFinder
from tweet_reader.model import hashtags
from tweet_reader.model.tweet import TweetParser, complete

PIECES = [
    *"### \n\t,.:;!?/_-&…＃·é日ि́1²\\",
    *["#a", " #Rain ", " #http", "://", "x.com/", "\\n", "<b>", "</b>", "<U+FF03>", "&#35;", "️"],
    *["...", "pic.x.com/", "Ã¶", "Ãº", "ï¼ƒ", "\u200c"],
]
NAMES = ["ann", "Weatherman", "@Weatherman", "x1234567", "xylophone", "1234567", "", "false", "NA"]
TEXTS = ["Wet #a #b", "RT @ann: #b #c", "rt @1234567 #c #d…", "RT @na: #e", "b'#f #g'", "", "Dry"]
CELLS = {  # A random table has some of these columns.
    "username": NAMES,
    "user_id": ["7", "8.0", "", "x9"],
    "lang": ["en", "", "NA"],
    "hashtags": ["", "[]", "a b", "['c', 'z']", "NA"],
    "is_retweet": ["true", "false", ""],
    "retweet_text": ["", "", "#long #list", "None of them"],
    "retweet_id": ["", "", "55", "0"],
    "retweet_screen_name": ["", "", *NAMES],
    "retweeted_status": ["", "", "{'id': 5, 'text': '#x #y', 'user': {'screen_name': 'cy'}}"],
    "referenced_tweets": ["", "[{'type': 'retweeted', 'id': '6'}]"],
    "sourcetweet_text": ["", "#quoted #perhaps"],
    "repost_by_user_handle": ["", "", "dee"],
}
ROWS = 400


def random_table(rng):
    """The first rows are clean, so that the roles are found."""
    columns = {
        "id": [tweet_id(row) for row in range(ROWS)],
        "created_at": [spelt(row) for row in range(ROWS)],
        "text": [f"{rng.choice(TEXTS[:2])} it rains on day {row}" for row in range(ROWS)],
    }
    for name in rng.sample(list(CELLS), k=rng.randrange(5)):
        columns[name] = rng.choices(CELLS[name], k=ROWS)
    for row in range(260, ROWS):
        columns["text"][row] = rng.choice(TEXTS)
    columns["id"][300] = ""
    columns["created_at"][310] = "never"
    columns["text"][320] = " ".join(f"#t{number}" for number in range(501))
    if "hashtags" in columns:
        columns["hashtags"][330] = "[{'text': 'cut"
    return rows_of(columns)


def shown_fields(tweet):
    fields = msgspec.structs.asdict(tweet)
    if tweet.original_author_id == "1234567":  # As a dict, `RT @1234567` names an account's id.
        fields["original_author_id"] = None
    return fields


@pytest.mark.parametrize("seed", range(40))
def test_columns_give_what_whole_tweets_give(seed, tmp_path):
    rng = random.Random(seed)
    source = tmp_path / "in"
    source.write_bytes(rng.choice([as_csv, as_json])(random_table(rng)))
    tweets, tally = read(source, parser=TweetParser(keeps_text=True))
    dicts, dicts_tally = read(source, parser=Parser(extract=dict))
    assert tally == dicts_tally
    for tweet, row in zip(tweets, dicts, strict=True):
        expected = tweet_of_json(*row)
        complete(expected, keeps_text=True)
        assert shown_fields(tweet) == shown_fields(expected)
    plain_rows, plain_tally = read(source)
    assert [row[:2] for row in plain_rows] == [(tweet.time, tweet.hashtags) for tweet in tweets]
    assert plain_tally.faults == tally.faults
    assert tally.damaged >= 1 and tally.tweets > ROWS - 5


def test_plain_hashtags_are_found_as_by_all_the_rules(monkeypatch):
    rng = random.Random(1)
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(1, 7))) + " #z" for _ in range(60_000)]
    texts += [f"RT @ann: #z {'so wet ' * 20}{text.removesuffix(' #z')}" for text in texts[:20_000]]
    quick = list(map(hashtags.find_hashtags, texts))
    monkeypatch.setattr(hashtags, "has_marks", lambda _: True)
    assert quick == list(map(hashtags.hashtags_by_all_rules, texts))
    assert len(set(quick)) > 100


def test_a_plain_record_is_one_that_needs_no_unwrapping():
    rng = random.Random(1)
    choices = {
        "created_at": [iso_time(0), None, 5],
        "text": ["#a", None, 5],
        "content": ["<p>#b</p>"],
        "username": ["ann", None],
        "account": [{"id": "7"}],
        "referenced_tweets": [[{"type": "retweeted", "id": "6"}]],
        "data": [{"legacy": {"full_text": "#c"}}],
    }
    finder = RecordFinder(options=())
    plain = 0
    for _ in range(5000):
        keys = rng.sample(list(choices), k=rng.randrange(1, 5))
        record = {key: rng.choice(choices[key]) for key in keys}
        if finder.is_plain_tweet(record):
            assert list(finder.items_in(record.copy())) == [record]
            plain += 1
    assert plain > 50


def test_times_read_by_hour_are_those_read_whole():
    rng = random.Random(1)
    days = [
        "Thu Mar 24",
        "03/04/2016",
        "24.03.2016",
        "2016-03-24",
        "1970-01-01",
        "March 3, 2016 at",
    ]
    clocks = [" 17:51:09", "T07:00:59", " 7:51:30 PM", " 17:51", " 25:00:01", " 17:51:60", ""]
    clocks += [" 12:05 AM", " 0:00", " 23:59:59"]
    ends = ["", " +0000 2016", ".5Z", " PST", "+05:30", "-01:00:30", " 2016 01:02:03"]
    readable = 0
    for _ in range(3000):
        spelling = "".join(map(rng.choice, [days, clocks, ends]))
        assert read_time_by_hour(spelling, None) == read_time(spelling, None), spelling
        readable += bool(read_time(spelling, None).readings)
        for time_format in ("%d/%m/%Y %H:%M:%S", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%S:%M"):
            assert read_time_by_hour(spelling, time_format) == read_time(spelling, time_format)
    assert readable > 500
    assert read_time_by_hour(" 24:03:16", "%d:%m:%y") == read_time("2016-03-24", None)


def series(source, *options):
    done = run(source, "-", "--every", "1m", *options)
    return done.out, done.err.splitlines()


@pytest.mark.parametrize("window", ["20", "1m", "5m"])
def test_series_of_a_table_is_that_of_its_tweets(window, tmp_path):
    """The first and the last tweets have no edges, and still set the ticks."""
    rng = random.Random(window)
    tweets = [(rng.randrange(3000), rng.sample("abcdef", rng.randrange(4))) for _ in range(150)]
    tweets[40:40] = [(-500, []), (4000, ["a"]), (4000, ["a"])]
    rows = [[spelt(second), " #".join(["Hello", *tags])] for second, tags in tweets]
    (table := tmp_path / "in.csv").write_bytes(as_csv([["date", "text"], *rows]))
    stream = save(tmp_path / "in", *(v1(second, tags) for second, tags in tweets))
    for order in ("time", "file"):
        out, summary = series(table, "--window", window, "--order", order)
        expected_out, expected_summary = series(stream, "--window", window, "--order", order)
        assert (out, summary[0]) == (expected_out, expected_summary[0])


def test_series_knows_of_hashtags_that_have_no_edge(tmp_path):
    source = tmp_path / "in.csv"
    for middle, is_missed in [("Wet #rain", False), ("Wet", True)]:
        rows = [["date", "text"], [spelt(0), "Dry"], [spelt(1), middle], [spelt(2), "Dry"]]
        source.write_bytes(as_csv(rows))
        _, summary = series(source)
        assert summary[1].startswith("No tweet had any hashtag") == is_missed


def test_shared_parquet_files_give_each_row_once(tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr("tweet_reader.formats.tables.parquet.PAGE_ROWS", 70)
    for part in range(2):
        dates = [spelt(3000 * part + row) for row in range(3000)]
        dates[2500] = "never"
        frame = pandas.DataFrame({"date": dates, "text": [f"#a #t{row}" for row in range(3000)]})
        frame.to_parquet(tmp_path / f"{part}.parquet", row_group_size=[3000, 450][part])
    rows, tally = read(tmp_path, jobs=3)
    assert (rows, tally) == read(tmp_path, jobs=1)
    assert [time - T0 for time, _, _ in rows] == [n for n in range(6000) if n % 3000 != 2500]
    assert tally.faults[1].startswith(f"{tmp_path}/1.parquet:2501: no readable time")


def test_whole_numbers_are_ids_unless_they_stand_for_none(tmp_path):
    source = tmp_path / "in"
    for numbers, expected in [([3, 4], ["3", "4"]), ([3, 0], ["3", None])]:
        records = [{"date": iso_time(0), "content": "#a #b", "user_id": n} for n in numbers]
        source.write_bytes(jsonl(*records))
        rows, _ = read(source, parser=Parser(("author_id",), lambda tweet: tweet["author_id"]))
        assert [author for _, _, author in rows] == expected


@pytest.mark.parametrize("tweets, is_loaded", [(10, False), (5000, True)])
def test_msgspec_is_loaded_once_it_pays(tweets, is_loaded, tmp_path):
    source = save(tmp_path / "in", *[v1(0, "a b")] * tweets)
    report = "import atexit; atexit.register(lambda: print('msgspec' in sys.modules))"
    done = finished(command(source, tmp_path / "out", setup=report))
    assert done.out == f"{is_loaded}\n"


def test_quick_hashtag_source_is_that_of_the_best_hashtags():
    forms = [{}, {"text": "#a"}, {"entities": {}}, {"entities": {"hashtags": ["a"]}}]
    forms.append({"entities": {"hashtags": ["a"], "from_text": True}})
    sources = set()
    for own, original in itertools.product(forms, [None, *forms]):
        tweet = own | {"retweeted_status": original}
        assert hashtag_source_of(tweet) == best_hashtags(tweet)[1]
        sources.add(hashtag_source_of(tweet))
    assert len(sources) == 4
