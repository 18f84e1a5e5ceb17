"""When two records are the same tweet, and which copy counts."""

import random
from decimal import Decimal
from itertools import permutations

import pytest

from hashtag_trends import table, tweets
from helpers import T0, by, iso_time, jsonl, read, read_tweets, run, save, v1
from sheets import as_csv, as_json, as_parquet, as_workbook, rows_of, spelt, tweet_id, written
from tweet_reader.model.tweet import TweetParser

LONG_ID = tweet_id(0)


def counted(source, **keywords):
    return sum(row["tweets"] for row in table(source, every="30d", **keywords))


def saved_files(folder, *tables):
    for number, rows in enumerate(tables):
        written(folder / f"{number}.csv", as_csv(rows))
    return folder


def numbered(word, count=500):
    return [[n, "2016-03-24", f"ann{n % 7}", f"{word} {n} #a #b"] for n in range(1, count + 1)]


NUMBERED = ["id", "date", "username", "text"]


@pytest.mark.parametrize("order", [None, "file"])
def test_row_numbers_of_two_files_are_not_ids(order, tmp_path):
    saved_files(tmp_path, [NUMBERED, *numbered("Monday")], [NUMBERED, *numbered("Tuesday")])
    assert counted(tmp_path, order=order) == 1000


@pytest.mark.parametrize("order", [None, "file"])
def test_row_number_with_the_same_author_and_text_is_a_copy(order, tmp_path):
    rows = numbered("Monday")
    saved_files(tmp_path, [NUMBERED, *rows[:300], rows[0]], [NUMBERED, *rows[200:]])
    assert counted(tmp_path, order=order) == 500


@pytest.mark.parametrize("false_id", ["0", "0.0", "-1", "7.13060E+17", "713060000000000000"])
def test_ids_that_are_lost_only_in_later_rows_join_no_tweets(false_id, tmp_path):
    ids = [tweet_id(n // 2, n + 1) if n < 300 else false_id for n in range(1000)]
    dates = [spelt(n // 2) for n in range(1000)]
    columns = {"id": ids, "date": dates, "text": ["Rain again #a #b"] * 1000}
    source = written(tmp_path / "in", as_csv(rows_of(columns)))
    assert counted(source) == 1000
    assert [tweet.id for tweet in read_tweets(source)] == ids[:300] + [None] * 700


@pytest.mark.parametrize("false_id", [0, "0", 7.1306e17, "7.1306E+17", 713060000000000000])
def test_false_id_in_json_names_no_tweet_original_or_account(false_id, tmp_path):
    original = {"id": false_id, "user": {"id": false_id}}
    retweet = v1(0, "a", id=false_id, user={"id": false_id}, retweeted_status=original)
    (row,) = table(save(tmp_path / "in", retweet, retweet), "hashtag")
    assert (row["tweets"], row["retweets"], row["authors"], row["voices"]) == (2, 2, None, 2)


@pytest.mark.parametrize("column", ["retweet_id", "retweet_user_id", "retweeted_status"])
@pytest.mark.parametrize("form", ["7.1306E+17", "713060000000000000", "71306043659142{}000"])
def test_rounded_id_of_an_original_still_marks_a_retweet(column, form, tmp_path):
    cells = [form.format(n // 2) for n in range(6)]
    columns = {"date": [spelt(0)] * 6, "text": ["#a"] * 6, column: cells}
    (row,) = table(written(tmp_path / "in", as_csv(rows_of(columns))), "hashtag")
    assert (row["retweets"], row["voices"]) == (6, 6)


@pytest.mark.parametrize("cell", ["0", "7.1306E+17"])
def test_false_id_in_a_column_of_authors_is_no_handle(cell, tmp_path):
    columns = {"date": [spelt(0)] * 3, "text": ["#a"] * 3, "user": ["17", cell, cell]}
    (row,) = table(written(tmp_path / "in", as_csv(rows_of(columns))), "hashtag")
    assert (row["authors"], row["voices"]) == (1, 3)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("last, are_rounded", [(1000, True), (1001, False)])
def test_three_zeros_mean_rounding_only_if_all_ids_have_them(
    last, are_rounded, jobs, tmp_path, small_chunks
):
    ids = [str(713060436591000000 + n * 10**4) for n in range(600)]
    ids.append(str(713060436599990000 + last))
    columns = {"id": ids, "date": [spelt(30)] * 601, "text": ["#a"] * 601}
    source = written(tmp_path / "in", as_csv(rows_of(columns)))
    found = [tweet.id for tweet in read_tweets(source, jobs=jobs)]
    assert found == ([None] * 601 if are_rounded else ids)
    assert ("rounded the ids" in read(source, parser=TweetParser())[1].summary()) == are_rounded


def test_ids_as_parquet_decimals_are_exact(tmp_path):
    columns = {
        "id": [Decimal(tweet_id(0, serial)) for serial in (1, 2, 2, 3)],
        "date": [spelt(0)] * 4,
        "user_id": [Decimal("7.00"), Decimal("8.00"), Decimal("8.00"), None],
        "text": ["#a #b"] * 4,
    }
    source = written(tmp_path / "in", as_parquet(rows_of(columns)))
    (row,) = table(source, every="1m")
    assert (row["tweets"], row["authors"]) == (3, 2)
    assert "rounded" not in run(source, module="hashtag_trends").err


@pytest.mark.parametrize(
    "tweet_id, is_real", [("1234567", False), ("12345678", True), ("at://did:a/post/b", True)]
)
def test_real_id_joins_a_raw_and_a_cleaned_copy(tweet_id, is_real, tmp_path):
    header = ["id", "date", "text"]
    raw, cleaned = ([tweet_id, spelt(5), text] for text in ("Rain! #a #b", "rain #a #b"))
    assert counted(saved_files(tmp_path, [header, raw], [header, cleaned])) == 2 - is_real


@pytest.mark.parametrize(
    "field, is_real",
    [
        ({"user": {"id": 7}}, True),
        ({"author_id": "7"}, True),
        ({"entities": {}}, True),
        ({}, False),
    ],
    ids=str,
)
@pytest.mark.parametrize("time_key", ["created_at", "date"])
def test_short_id_is_real_in_the_json_of_an_api(field, is_real, time_key, tmp_path):
    for text in ("raw", "cleaned"):
        save(tmp_path / text, {"id": 5, time_key: iso_time(5), "text": text} | field)
    assert counted(tmp_path) == 2 - is_real


def test_one_table_may_hold_a_raw_and_a_cleaned_copy(tmp_path):
    rows = [[LONG_ID, spelt(0), text] for text in ("Rain! #a #b", "rain #a #b")]
    assert counted(saved_files(tmp_path, [["id", "date", "text"], *rows])) == 1


def test_same_id_in_another_second_is_another_tweet(tmp_path):
    source = save(tmp_path / "in", v1(1, id=LONG_ID), v1(2, id=LONG_ID))
    assert counted(source) == counted(source, order="time") == 2


MIDNIGHT = -T0 % 86400 - 86400  # The second at which the day of the invented tweets starts.


def seconds_of(source):
    return [tweet["time"].timestamp() - T0 for tweet in tweets(source, order="time")]


@pytest.mark.parametrize(
    "seconds, kept",
    [
        ([70, 60], [70]),
        ([70, MIDNIGHT], [70]),
        ([60, MIDNIGHT], [60]),
        ([70, 60, MIDNIGHT], [70]),
        ([70, 80, 60], [70, 80]),
        ([70, 120], [70, 120]),
        ([70, 0], [0, 70]),
        ([70, MIDNIGHT + 86400], [70, MIDNIGHT + 86400]),
    ],
    ids=str,
)
def test_same_id_is_one_tweet_at_the_finer_of_times_that_agree(seconds, kept, tmp_path):
    for order in permutations(seconds):
        records = [v1(second, id=LONG_ID) for second in order]
        assert seconds_of(save(tmp_path / "in", *records, v1(65, id=7))) == sorted([*kept, 65])


@pytest.mark.parametrize(
    "real, other, kept",
    [
        ((70, "ann", "Wet"), (70, "Ann", "Wet"), [70]),
        ((70, "ann", "Wet"), (60, "ann", "Wet"), [70]),
        ((70, "ann", "Wet"), (MIDNIGHT, "ann", "Wet"), [70]),
        ((60, "ann", "Wet"), (70, "ann", "Wet"), [70]),
        ((70, "ann", "Wet\r\nagain"), (70, "ann", "Wet\nagain "), [70]),
        ((70, "ann", "Wet"), (70, None, "Wet"), [70]),
        ((70, None, "Wet"), (70, "ann", "Wet"), [70]),
        ((70, None, "Wet"), (70, None, "Wet"), [70]),
        ((70, "ann", ""), (70, "ann", ""), [70]),
        ((70, "ann", "Wet"), (71, "ann", "Wet"), [70, 71]),
        ((70, "ann", "Wet"), (70, "bob", "Wet"), [70, 70]),
        ((70, "ann", "Wet"), (70, "ann", "Dry"), [70, 70]),
        ((70, "ann", "Wet"), (60, None, "Wet"), [60, 70]),
        ((70, None, "Wet"), (60, "ann", "Wet"), [60, 70]),
        ((70, None, ""), (70, None, ""), [70, 70]),
        ((70, "ann", ""), (60, "ann", ""), [60, 70]),
        ((MIDNIGHT, "ann", ""), (MIDNIGHT, "ann", ""), [MIDNIGHT] * 2),
    ],
    ids=str,
)
def test_record_without_a_real_id_beside_one_with_it(real, other, kept, tmp_path):
    def record(second, handle, text, **more):
        return v1(second, "a", user={"screen_name": handle}, text=text, **more)

    source = save(tmp_path / "in", record(*other), record(*real, id=LONG_ID))
    assert seconds_of(source) == kept


def test_copy_is_matched_by_a_handle_that_only_another_tweet_links_to_the_id(tmp_path):
    save(tmp_path / "raw", by(7, 70, "", id=LONG_ID), v1(99, user={"id": 7, "screen_name": "ann"}))
    written(tmp_path / "copy", as_csv([NUMBERED[1:], [spelt(60), "ann", "Hello"]]))
    assert seconds_of(tmp_path) == [70, 99]


def test_copy_with_better_hashtags_and_a_row_number_gets_the_real_id(tmp_path):
    written(tmp_path / "raw", as_csv([NUMBERED, [LONG_ID, spelt(0), "ann", "Wet #a"]]))
    written(
        tmp_path / "copy", as_csv([[*NUMBERED, "hashtags"], [1, spelt(0), "ann", "Wet #a", "a b"]])
    )
    assert [(tweet["id"], tweet["hashtags"]) for tweet in tweets(tmp_path)] == [
        (LONG_ID, ["a", "b"])
    ]


def test_equal_tweets_of_one_second_each_take_the_author_of_one_copy(tmp_path):
    raw = [[tweet_id(7, serial), spelt(7), "RT @dee: #a"] for serial in (1, 2, 3)]
    copy = [[spelt(7), name, "RT @dee: #a"] for name in ("ann", "bob", "cy")]
    saved_files(tmp_path, [["id", "date", "text"], *raw], [NUMBERED[1:], *copy])
    assert sorted(tweet["author"] for tweet in tweets(tmp_path)) == ["ann", "bob", "cy"]


def test_workbook_that_rounded_the_ids_is_counted_as_repeats(tmp_path):
    rows = [[tweet_id(n), spelt(n), f"ann{n % 7}", f"Note {n % 50} #a #b"] for n in range(1500)]
    written(tmp_path / "raw.csv", as_csv([NUMBERED, *rows]))
    rounded = [[float(number), *rest] for number, *rest in rows]
    written(tmp_path / "copy.xlsx", as_workbook([NUMBERED, *rounded]))
    assert counted(tmp_path) == 1500
    assert "as repeats: 1500" in run(tmp_path, module="hashtag_trends").err
    assert run(tmp_path, "-").out.count("\n") == 3000


def without_texts(rng, count, times=("2016-03-24", "2016-03-25")):
    return [[rng.choice(times), " ".join(rng.sample("abcd", 2))] for _ in range(count)]


@pytest.mark.parametrize("times", [["2016-03-24", "2016-03-25"], ["2016-03-24 17:50"]])
@pytest.mark.parametrize("cut", [1, 500, 1000])
def test_table_of_dates_and_hashtags_may_be_split(times, cut, tmp_path):
    rows = without_texts(random.Random(1), 2000, times)
    header = ["date", "hashtags"]
    assert counted(saved_files(tmp_path, [header, *rows[:cut]], [header, *rows[cut:]])) == 2000


def test_row_numbers_do_not_join_rows_without_text_by_chance(tmp_path):
    rng = random.Random(1)
    tables = []
    for _ in range(2):
        rows = [[n, *row] for n, row in enumerate(without_texts(rng, 500), 1)]
        tables.append([["id", "date", "hashtags"], *rows, rows[0]])
    assert counted(saved_files(tmp_path, *tables)) == 1000


def test_whole_file_that_repeats_another_counts_once(tmp_path):
    rows = without_texts(random.Random(1), 300)
    header = ["date", "hashtags"]
    ways = [[rows, rows[::-1]], [rows[:200], rows], [rows[:100], rows[100:], rows]]
    for number, parts in enumerate(ways):
        for place, order in enumerate(permutations(parts)):
            folder = saved_files(tmp_path / f"{number}-{place}", *([header, *p] for p in order))
            assert counted(folder) == 300


@pytest.mark.parametrize(
    "header, row",
    [(["date", "text"], ["2016-03-24", "#a #b"]), (["date", "hashtags"], [spelt(7), "a b"])],
)
def test_identical_rows_with_a_text_or_with_seconds_are_one(header, row, tmp_path):
    others = [[row[0], f"#c #{tag}"] for tag in "de"]
    saved_files(tmp_path, [header, row, row, others[0]], [header, row, others[1]])
    assert counted(tmp_path) == 4


def saved_copies(folder, order):
    """Three copies of a retweet. Only the JSON has the original's hashtags, and no language."""
    original = by(9, -50, "rain flood river")
    whole = by(7, 0, "rain", id=LONG_ID, text="RT @ann: Wet #rain #flo…", retweeted_status=original)
    header = ["id", "date", "text", "lang"]
    cut = [header, [LONG_ID, spelt(0), "RT @ann: Very wet #rain #flood #ri…", "en"]]
    cleaned = [header, [LONG_ID, spelt(0), "wet #rain #flood", "en"]]
    copies = {"whole": jsonl(whole), "cut": as_csv(cut), "cleaned": as_json(cleaned)}
    return [written(folder / name, copies[name]) for name in order]


@pytest.mark.parametrize("order", list(permutations(["whole", "cut", "cleaned"])), ids="-".join)
def test_best_hashtags_win_in_a_collection(order, tmp_path):
    (tweet,) = tweets(saved_copies(tmp_path, order))
    assert tweet["hashtags"] == ["rain", "flood", "river"]
    assert (tweet["author"], tweet["language"], tweet["retweet"]) == ("7", "en", True)


@pytest.mark.parametrize("order", list(permutations(["cut", "cleaned"])), ids="-".join)
def test_longest_text_wins_among_equal_hashtags(order, tmp_path):
    (tweet,) = tweets(saved_copies(tmp_path, order))
    assert tweet["text"].startswith("RT @ann: Very wet")


@pytest.mark.parametrize("names", ["12", "21"])
def test_entities_beat_more_hashtags_from_a_text(names, tmp_path):
    save(tmp_path / names[0], v1(0, "a", id=LONG_ID))
    rows = [["id", "date", "text"], [LONG_ID, spelt(0), "Much longer #a #b"]]
    written(tmp_path / names[1], as_csv(rows))
    assert [tweet["hashtags"] for tweet in tweets(tmp_path)] == [["a"]]


def test_first_copy_wins_on_a_stream(tmp_path):
    source = save(tmp_path / "in", v1(0, "a", id=LONG_ID), v1(0, "a b", id=LONG_ID))
    assert [tweet["hashtags"] for tweet in tweets(source)] == [["a"]]
    assert [tweet["hashtags"] for tweet in tweets(source, order="time")] == [["a", "b"]]


def test_copy_is_known_while_filters_hold_the_clock_back(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.pipeline.CLEARING", 0)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 300)
    first = v1(0, "a b", id=1, lang="en")
    others = [v1(second, id=second, lang="de") for second in range(2, 500)]
    (row,) = table(save(tmp_path / "in", first, *others, first), every="1m", lang="en")
    assert row["tweets"] == 1


def test_half_an_emoji_reaches_the_table_through_workers(tmp_path, small_chunks):
    source = save(tmp_path / "in", *(v1(n, ["a", "b\ud83d"], id=n + 1) for n in range(200)))
    assert read_tweets(source, jobs=2) == read_tweets(source, jobs=1)
    assert read_tweets(source, jobs=2)[0].hashtags == ("a", "b\ud83d")


def test_the_best_copy_has_the_voice_of_the_author_that_only_another_copy_names(tmp_path):
    whole = [["id", "date", "text"], [LONG_ID, spelt(0), "Wet again #rain, all day long"]]
    cut_short = [["id", "date", "username", "text"], [LONG_ID, spelt(0), "ann", "Wet again #rain"]]
    (tweet,) = tweets(saved_files(tmp_path, whole, cut_short))
    assert tweet["text"].endswith("all day long")
    assert (tweet["author"], tweet["voice"]) == ("ann", "ann")
