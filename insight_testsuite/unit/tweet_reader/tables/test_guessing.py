"""A table's roles come from its cells, in every format. Names only rank the candidates."""

import random

import pytest

from average_degree import Failure, Parser
from helpers import T0, read, read_tweets, seen
from sheets import (
    FORMATS,
    HANDLES,
    IDS,
    SECONDS,
    TEXTS,
    TWEETS,
    as_csv,
    as_parquet,
    rows_of,
    saved,
    spelt,
    times,
    tweet_id,
    whole_tweets,
    written,
)

BASE = {"date": times(), "text": TEXTS}
OLD = ["2009-01-05 10:00:01", "2011-07-09 08:30:44", "2009-01-05 10:00:01", "2012-02-20 21:15:09"]
YOUNG = [spelt(-n * 10**7) for n in (1, 2, 3, 4)]
YOUNG_IDS = [tweet_id(-n * 10**7) for n in (1, 2, 3, 4)]
LATER = [spelt(second + 40 * 86400) for second in SECONDS]
BIOS = [f"I am {name}, and I write on #weather and #boats here" for name in HANDLES]
CLIENTS = ["Rain Gauge for Phones"] * 3 + ["Some Other App"]
CLEANED = ["wet again old mill rain flood", "boot school run", "noth new bridg", "bank soft morn"]
HEADINGS = [f"Known as {name}\n@{name}\n·\nMar {n}" for n, name in enumerate(HANDLES)]
CUT = [text[:30] + "…" for text in TEXTS]
SAME_TWEETS = {
    "other names": {"wann": times(), "was": TEXTS},
    "suggestive names": {"Sent at": times(), "Post body": TEXTS, "x": OLD, "y": BIOS},
    "named like a profile": {"wann": times(), "username": HANDLES, "was": TEXTS},
    "client as text": {"date": times(), "text": CLIENTS, "content": TEXTS},
    "client as the APIs' text": {"created_at": times("%FT%TZ"), "text": CLIENTS, "x": TEXTS},
    "client beside other names": {"a": CLIENTS, "b": TEXTS, "c": times()},
    "link as tweet": {"date": times(), "tweet": ["https://example.com/1"] * 4, "words": TEXTS},
    "cleaned text": {"date": times(), "text": CLEANED, "before": TEXTS},
    "heading as text": {"date": times(), "text": HEADINGS, "Embedded_text": TEXTS},
    "cut text": {"date": times(), "text": CUT, "whole": TEXTS},
    "text with its quote added": BASE | {"all": [f"{text} #quoted" for text in TEXTS]},
    "short names": {"a": times(), "b": TEXTS, "c": [f"{n} van der Berg" for n in "ABCD"]},
    "hashtags alone": {"a": times(), "b": TEXTS, "c": ["#rain", "#river", "", "#mud"]},
    "profile's status": {"a": times(), "b": TEXTS, "status": [str({"text": bio}) for bio in BIOS]},
    "biography by name": {"a": times(), "b": TEXTS, "user_bio": BIOS},
    "biography beside text": BASE | {"x": BIOS},
    "quoted text": {"a": times(), "b": TEXTS, "quoted_text": TEXTS[::-1]},
    "account's date": {"signup_date": OLD, "a": times(), "text": TEXTS},
    "collection's date": {"scraped_at": LATER, "a": times(), "text": TEXTS},
    "ids choose the time": {"date": LATER, "a": times(), "b": IDS, "text": TEXTS},
    "local time and UTC": {"my_time": times(hours=2), "gmt_time": times(), "text": TEXTS},
    "count like a time": {"followers": [T0 + 999] * 4, "a": times(), "text": TEXTS},
    "count named like a time": {"watch_time": [T0] * 4, "a": times(), "id": IDS, "text": TEXTS},
    "seconds, by their name": {"sent_ts": [T0 + second for second in SECONDS], "text": TEXTS},
    "day and a finer time": {"date": times("%Y-%m-%d"), "a": times(), "text": TEXTS},
    "labels as tags": BASE | {"tags": ["weather, news"] * 4},
    "a list over columns": BASE
    | {"hashtags.0": ["rain"] * 2 + [""] * 2, "hashtags.1": [""] * 3 + ["mud"]},
    "the query": BASE | {"hashtag": ["#storm"] * 4, "hashtags wanted": ["rain river mud"] * 4},
    "count of hashtags": BASE | {"hashtag_count": [2, 2, 0, 2]},
    "hashtags by a part of a name": {
        "date": times(),
        "text": CLEANED,
        "Hashtags in post": [tags for _, tags in TWEETS],
    },
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", SAME_TWEETS)
def test_the_cells_give_the_roles(name, form, tmp_path):
    assert seen(saved(tmp_path, SAME_TWEETS[name], FORMATS[form])) == TWEETS


DOUBTS = {
    "two times": ([("a", times()), ("b", LATER), ("text", TEXTS)], "time=a", "'a', 'b'"),
    "two texts": ([("date", times()), ("a", TEXTS), ("b", BIOS[::-1])], "text=a", "'a', 'b'"),
    "one name twice": (
        [("created_at", OLD), ("created_at", times()), ("text", TEXTS)],
        "time=2",
        "'created_at#1', 'created_at#2'",
    ),
    "twice, through pandas": (
        [("date", times()), ("text", BIOS), ("text.1", TEXTS)],
        "text=text.1",
        "'text', 'text.1'",
    ),
    "two lists": (
        [("date", times()), ("hashtags", ["x y"] * 4), ("hashtags", [t for _, t in TWEETS])],
        "hashtags=hashtags#3",
        "'hashtags#2', 'hashtags#3'",
    ),
    "account's date": ([("opened on date", OLD), ("a", times()), ("text", TEXTS)], "time=a", "'a'"),
    "collection's time": (
        [("timestamp", LATER), ("date", times()), ("text", TEXTS)],
        "time=date",
        "'timestamp' is days after 'date'",
    ),
    "account's id and date": (
        [("a", YOUNG_IDS), ("b", YOUNG), ("c", IDS), ("d", times()), ("text", TEXTS)],
        "time=d",
        "'b', 'd'",
    ),
    "only the account's id": (
        [("id", YOUNG_IDS), ("created_at", YOUNG), ("created_at", times()), ("text", TEXTS)],
        "time=3",
        "'created_at#2' is long before 'created_at#3'",
    ),
    "old and young accounts' ids": (
        [("id", [7, 8, *YOUNG_IDS[2:]]), ("a", YOUNG), ("b", times()), ("text", TEXTS)],
        "time=b",
        "'a', 'b'",
    ),
    "count named like a time": (
        [("watch_time", [T0 + 9999] * 4), ("a", times()), ("text", TEXTS)],
        "time=a",
        "'watch_time', 'a'",
    ),
    "bare number": ([("a", [T0 + n for n in SECONDS]), ("text", TEXTS)], "time=a", "'a', 'text'"),
    "two clocks": (
        [("date", times("%F")), ("a", times("%T")), ("b", times("%T", 1)), ("text", TEXTS)],
        "clock=a",
        "'a', 'b'",
    ),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_tie_between_columns_fails_and_names_them(name, tmp_path):
    columns, option, named = DOUBTS[name]
    role, _, _ = option.partition("=")
    with pytest.raises(Failure, match=f"{named}.*--column {role}=NAME"):
        read(source := saved(tmp_path, columns))
    assert seen(source, parser=Parser(columns=[option])) == TWEETS


def test_a_name_that_two_columns_have_chooses_neither(tmp_path):
    source = saved(tmp_path, [("at", OLD), ("at", times()), ("text", TEXTS)])
    with pytest.raises(Failure, match="'at#1', 'at#2'"):
        read(source, parser=Parser(columns=["time=at"]))


def test_a_biography_is_known_by_following_its_author(tmp_path):
    handles = ["ann", "bob", "ann", "bob"]
    bios = [f"I am {name}, and I write on #weather and #boats" for name in handles]
    assert seen(saved(tmp_path, {"a": bios, "b": TEXTS, "c": times(), "user": handles})) == TWEETS


def test_text_that_starts_with_mere_links_is_the_text(tmp_path):
    texts = ["https://example.com/1"] * 300 + TEXTS
    assert (
        seen(saved(tmp_path, {"date": times()[:1] * 300 + times(), "text": texts}))[300:] == TWEETS
    )


def test_key_without_a_name_has_no_role(tmp_path):
    with pytest.raises(Failure, match="no tweet's time"):
        read(saved(tmp_path, {"": times(), "text": TEXTS}, FORMATS["json"]))


def test_prose_without_spaces(tmp_path):
    texts = [
        "今日は雨が降っています #雨 #川",
        "川の水が増えてきました",
        "橋はまだ通れるそうです",
        "明日は晴れるでしょうか",
    ]
    assert seen(saved(tmp_path, {"日時": times(), "本文": texts}))[0] == (7, "雨 川")


@pytest.mark.parametrize(
    "columns, author",
    [
        ({"did": ["3ka", "3kb", "3kc", "3kd"], "user": HANDLES}, None),
        ({"did": ["did:a"] * 4}, "did:a"),
        ({"user": [7, 8, 7, 9], "name": HANDLES}, "7"),
    ],
)
def test_authors_id_is_told_by_its_cells(columns, author, tmp_path):
    assert whole_tweets(saved(tmp_path, BASE | columns))[0]["author_id"] == author


def test_a_diary_is_no_table_of_tweets(tmp_path):
    diary = {"date": times(), "entry": [text.partition(" #")[0][:22] for text in TEXTS]}
    with pytest.raises(Failure, match="no tweet's text.*--column text=NAME"):
        read(saved(tmp_path, diary))
    assert len(seen(saved(tmp_path, diary | {"x": IDS}))) == 4


@pytest.mark.parametrize("form", ["csv", "workbook"])
@pytest.mark.parametrize(
    "title", [[], [["My tweets"], [], ["From:", "2016-03-01"], ["To:", "2016-05-01"]]]
)
def test_header_of_other_names_under_a_title(title, form, tmp_path):
    rows = title + rows_of({"wer": HANDLES, "wann": times(), "was": TEXTS, "n": [1, 2, 3, 4]})
    source = written(tmp_path / "in", FORMATS[form](rows))
    assert seen(source) == TWEETS and not read(source)[1].damaged


@pytest.mark.parametrize("form", ["csv", "workbook"])
def test_table_without_a_header(form, tmp_path):
    def authors(handles, *options):
        rows = rows_of({"id": IDS, "date": times(hours=2), "user": handles, "text": TEXTS})[1:]
        source = written(tmp_path / "in", FORMATS[form](rows))
        assert seen(source, parser=Parser(columns=options)) == TWEETS
        return [
            (tweet["user"] or {}).get("screen_name") for tweet in whole_tweets(source, *options)
        ]

    assert authors(HANDLES) == [None] * 4
    assert authors([f"@{name}" for name in HANDLES]) == HANDLES
    assert authors(HANDLES, "author=3", "time=2", "text=4") == HANDLES


def test_a_damaged_row_is_not_taken_for_the_header_that_numbers_name(tmp_path):
    rows = rows_of(BASE)[1:]
    source = written(tmp_path / "in", as_csv([*rows[:3], ["soon", "x"], rows[3]]))
    found, tally = read(source, parser=Parser(columns=["time=1", "text=2"]))
    assert (len(found), tally.damaged) == (4, 1)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "name", ["name", "tweeted_by", "UserTag", "from_user_name", "Autor", "a/screenName"]
)
def test_author_under_a_name_that_suggests_a_person(name, form, tmp_path):
    others = {"to_user_name": ["x"] * 4, "file_name": ["y"] * 4, "user_location": ["z"] * 4}
    others["account_created"] = times("%F")
    columns = {"created_at": times("%FT%TZ"), "text": TEXTS} | others | {name: HANDLES}
    found = whole_tweets(saved(tmp_path, columns, FORMATS[form]))
    assert [tweet["user"]["screen_name"] for tweet in found] == HANDLES


def test_handle_is_preferred_to_a_name_for_display_and_comes_with_the_id(tmp_path):
    columns = {"username": ["Ann Lee"] * 4, "poster": HANDLES, "poster_id": [7, 8, 7, 9]}
    source = saved(tmp_path, BASE | columns)
    assert whole_tweets(source)[1]["user"] == {"id": "8", "id_str": "8", "screen_name": "bob"}
    fields = "author=poster_id + poster, retweet=(from the text); not found: id,"
    assert fields in read(source)[1].summary()


@pytest.mark.parametrize(
    "columns",
    [
        [("id", [7, 8, 7, 9]), ("id", IDS)],
        [("id", [1, 2, 3, 4]), ("Imported ID", IDS), ("Reply To ID", IDS[::-1])],
        [("conversation_id", IDS[::-1]), ("x", IDS)],
        [("id", ["7.1306E+17"] * 4), ("link", [f"https://example.com/a/status/{n}" for n in IDS])],
    ],
)
def test_the_id_is_the_tweets_own(columns, tmp_path):
    found = whole_tweets(saved(tmp_path, [*columns, *BASE.items()]))
    assert [tweet["id"] for tweet in found] == IDS


def test_an_id_that_two_texts_share_is_none(tmp_path):
    found = whole_tweets(saved(tmp_path, BASE | {"id": [7, 8, 7, 7]}))
    assert [tweet["id"] for tweet in found] == [None] * 4


def second_tweet(tmp_path, **columns):
    """Return what the table and the picture see of the second of some rows."""
    cells = {name: ["", cell, "", ""] for name, cell in columns.items()}
    source = saved(tmp_path, BASE | {"id": IDS, "user_id": [7, 8, 7, 9]} | cells)
    return read_tweets(source)[1]


def test_a_quoted_tweet_is_no_original(tmp_path):
    referred = {"sourcetweet_text": "#x #y", "sourcetweet_author_id": 5}
    quote = second_tweet(tmp_path, sourcetweet_type="quoted", **referred)
    assert (quote.is_retweet, quote.author_id, quote.hashtags) == (False, "8", ("rain", "river"))
    assert quote.original_author_id is None
    retweet = second_tweet(tmp_path, sourcetweet_type="retweeted", **referred)
    assert retweet.is_retweet and (retweet.original_author_id, retweet.hashtags) == (
        "5",
        ("x", "y"),
    )


@pytest.mark.parametrize(
    "column",
    [
        {"Relationship": "Retweet"},
        {"RT": "true"},
        {"repost_id": 5},
        {"referenced_tweets": "[{'type': 'retweeted', 'id': '5'}]"},
    ],
    ids=str,
)
def test_ways_to_tell_a_retweet(column, tmp_path):
    assert second_tweet(tmp_path, **column).is_retweet


def test_how_a_tweet_was_found_is_not_its_kind(tmp_path):
    assert not second_tweet(tmp_path, collected_via="retweet").is_retweet


def test_a_repost_has_its_own_time_and_author(tmp_path):
    cells = {"repost_by_user_did": "did:x", "repost_timestamp_utc": T0 + 99}
    repost = second_tweet(tmp_path, **cells)
    assert (repost.time - T0, repost.id, repost.author_id) == (99, None, "did:x")
    assert (repost.original_id, repost.original_author_id) == (IDS[1], "8")


@pytest.mark.parametrize("form", [as_csv, as_parquet])
def test_partition_folders_are_columns(form, tmp_path):
    rows = rows_of({"time": times("%T"), "text": TEXTS})
    written(tmp_path / "text=no/set/date=2016-03-24/lang=en/part-0", form(rows))
    assert seen(tmp_path) == TWEETS
    assert {tweet["lang"] for tweet in whole_tweets(tmp_path)} == {"en"}


def test_a_tables_own_time_outranks_its_folders(tmp_path):
    saved(tmp_path / "date=2017-01-01", {"a": times(), "text": TEXTS})
    assert seen(tmp_path) == TWEETS


def test_an_original_among_the_references_gives_the_hashtags(tmp_path):
    links = str([{"type": "retweeted", "id": "5", "text": "#x #y"}])
    source = saved(tmp_path, BASE | {"referenced_tweets": [links, "", "", ""]})
    assert seen(source) == [(7, "x y"), *TWEETS[1:]]
    assert read_tweets(source)[0].hashtags == ("x", "y")


WORDS = "the river rose again by our old mill and nobody saw it coming before noon".split()
NAMES = {
    "time": ["created_at", "Date", "posted", "Zeitpunkt", "sent_at"],
    "text": ["text", "Tweet", "Inhalt", "message_body", "full_text"],
    "id": ["id", "tweet_id", "Imported ID"],
    "author": ["user", "screen_name", "tweeted_by"],
    "account's date": ["user_created_at", "joined", "created", "opened_date"],
    "biography": ["description", "user_bio", "blurb"],
    "client": ["source", "app", "text"],
    "count": ["followers", "views", "watch_time"],
}


def random_table(rng):
    """Return the columns of some tweets and of decoys, in any order and under any names."""

    def prose(tags):
        return " ".join(rng.choices(WORDS, k=rng.randrange(4, 12)) + [f"#{tag}" for tag in tags])

    count = rng.choice([6, 20, 60])
    seconds = sorted(rng.sample(range(90_000), count))
    tags = [rng.sample("abcdef", rng.randrange(2 * (n == 0), 4)) for n in range(count)]
    people = range(rng.choice([3, 999]))
    authors = rng.choices(people, k=count)
    joined = {n: spelt(-rng.randrange(10**7, 10**8)) for n in set(authors)}
    bios = {n: prose(rng.sample("xyz", rng.randrange(3))) for n in set(authors)}
    cells = {
        "time": list(map(spelt, seconds)),
        "text": list(map(prose, tags)),
        "id": list(map(tweet_id, seconds)),
        "author": [f"user{n}" for n in authors],
        "account's date": [joined[n] for n in authors],
        "biography": [bios[n] for n in authors],
        "client": rng.choices(["Gauge for Big Phones", "The Web App"], k=count),
        "count": [T0 + rng.randrange(10**6) for _ in range(count)],
    }
    kept = [role for role in cells if role in ("time", "text") or rng.random() < 0.7]
    rng.shuffle(kept)
    nameless = rng.choice([0, 0.5, 1])
    names = [
        f"c{n}" if rng.random() < nameless else rng.choice(NAMES[r]) for n, r in enumerate(kept)
    ]
    tweets = [(second, " ".join(own)) for second, own in zip(seconds, tags, strict=True)]
    return list(zip(names, map(cells.get, kept), strict=True)), tweets


@pytest.mark.parametrize("seed", range(8))
def test_any_names_order_and_decoys_give_the_right_rows_or_a_refusal(seed, tmp_path):
    rng = random.Random(seed)
    right = 0
    for _ in range(40):
        columns, tweets = random_table(rng)
        (form,) = rng.choices(list(FORMATS.values()), weights=[9, 5, 5, 1])
        if len(dict(columns)) < len(columns):
            form = as_csv
        try:
            found = seen(saved(tmp_path, columns, form))
        except Failure as refusal:
            assert "--column" in str(refusal)
        else:
            assert found == tweets, [name for name, _ in columns]
            right += 1
    assert right >= 18
