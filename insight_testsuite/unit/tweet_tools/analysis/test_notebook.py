"""`tweets()`, and `--exclude-author`, which it shows best."""

import gc
import os
import random
import threading
from datetime import datetime, timezone

import numpy
import pandas
import pytest

from average_degree import Failure
from hashtag_trends import table, tweets, windows
from helpers import T0, jsonl, post, run, save, v1, v2
from talks import planted_talk

ANN = {"id": 1, "screen_name": "Ann"}
BOB = {"id": 2, "screen_name": "bob"}
TALK = [
    v1(0, "a", id=10, user=ANN),
    v1(1, "a", id=11, user=BOB, retweeted_status=v1(0, "a", id=10, user=ANN)),
    v1(2, "a", id=12, user=BOB, text="RT @ANN: #a"),
    v1(3, "a", id=13, user=BOB, retweeted_status={"id": 10}),
    v1(4, "a", id=14, user=BOB, retweeted_status={"id": 9, "user": {"id": 1}}),
    v1(5, "a", id=15, user=ANN, text="RT @bob: #a"),
    v1(6, "a", id=16, user=BOB, text="Hello @ann"),
    v1(7, "a", id=17, user={"id": 3}, text="RT @anna: #a"),
]


def test_each_tweet_is_one_dict_with_whole_text_and_first_spellings(tmp_path):
    long = {"full_text": "All of #Rain \ud83d", "entities": {"hashtags": [{"text": "Rain"}]}}
    first = v1(0, "", id=1, user=ANN, lang="en", extended_tweet=long)
    source = save(tmp_path / "in", first, v1(500, "RAIN sun"), first)
    assert list(tweets(source, exclude="sun")) == [
        {
            "id": "1",
            "time": datetime.fromtimestamp(T0, timezone.utc),
            "author": "Ann",
            "voice": "Ann",
            "retweet": False,
            "language": "en",
            "hashtags": ["Rain"],
            "text": r"All of #Rain \ud83d",
        },
        {
            "id": None,
            "time": datetime.fromtimestamp(T0 + 500, timezone.utc),
            "author": None,
            "voice": None,
            "retweet": False,
            "language": None,
            "hashtags": ["Rain"],
            "text": "Hello",
        },
    ]


def test_account_has_one_name_however_its_tweets_know_it(tmp_path):
    frame = pandas.DataFrame(tweets(save(tmp_path / "in", *TALK)))
    assert frame["voice"].tolist() == ["Ann"] * 5 + ["bob", "bob", "anna"]
    assert frame["retweet"].sum() == 6


def test_frame_is_clean_from_any_mix_of_formats(tmp_path):
    save(tmp_path / "sky.jsonl", post(0, "a", langs=["de", "en"]))
    save(tmp_path / "x.jsonl", {"data": [v2(1, "A")]})
    (tmp_path / "t.csv").write_text("date,username,text\n2016-03-24 17:50:02,ann,#b\n")
    with pytest.warns(UserWarning, match="taken as UTC and then converted to Europe/Berlin"):
        frame = pandas.DataFrame(tweets(tmp_path, timezone="Europe/Berlin"))
    assert frame["time"].dt.strftime("%H:%M:%S").tolist() == ["18:50:00", "18:50:01", "18:50:02"]
    assert frame["hashtags"].tolist() == [["a"], ["a"], ["b"]] and frame["language"][0] == "de en"


def test_frame_has_the_tables_counts_and_can_be_read_back(tmp_path):
    source = save(tmp_path / "in", *planted_talk(random.Random(3)).records)
    frame = pandas.DataFrame(tweets(source, max_hashtags=5))
    counts = frame.explode("hashtags").groupby("hashtags").size().to_dict()
    frame.to_csv(tmp_path / "frame.csv")
    for rows in (
        table(source, "hashtag", max_hashtags=5),
        table(tmp_path / "frame.csv", "hashtag"),
    ):
        assert {row["hashtag"]: row["tweets"] for row in rows} == counts


def test_tweets_come_before_a_stream_ends(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    done = threading.Event()

    def feed():
        with open(pipe, "wb", buffering=0) as out:
            out.write(jsonl(*[v1(0, "a")] * 20))
            done.wait(20)

    feeder = threading.Thread(target=feed)
    feeder.start()
    found = tweets(pipe)
    assert next(found)["hashtags"] == ["a"] and feeder.is_alive()
    done.set()
    assert len(list(found)) == 19


@pytest.mark.parametrize("name", ["ann", "@ANN", "1", 1])
def test_excluded_author_takes_the_retweets_along(name, tmp_path):
    source = save(tmp_path / "in", *TALK)
    assert [tweet["id"] for tweet in tweets(source, exclude_author=name)] == ["16", "17"]
    assert next(windows(source, exclude_author=[name], since=T0 + 1)).row["tweets"] == 2
    out = run(source, "--exclude-author", name, "--every", "1m", module="hashtag_trends").out
    assert "a:2" in out


def test_period_may_be_given_in_numpys_integers(tmp_path):
    source = save(tmp_path / "in", v1(0, "a"), v1(1, "b"), v1(2, "c"))
    found = tweets(source, since=numpy.int64(T0 + 1), until=numpy.int32(T0 + 2))
    assert [tweet["hashtags"] for tweet in found] == [["b"]]


def test_excluded_id_spares_a_namesake(tmp_path):
    source = save(tmp_path / "in", v1(0, user=ANN), v1(1, id=5, user=ANN | {"id": 7}))
    assert [tweet["id"] for tweet in tweets(source, exclude_author=1)] == ["5"]


def test_name_that_matches_nothing_is_reported(tmp_path):
    source = save(tmp_path / "in", *TALK)
    with pytest.warns(UserWarning, match="matched no tweet: anne$"):
        list(tweets(source, exclude_author=["anne", "ann", "@Ann", "1"]))
    assert "no tweet: anne" in run(source, "--exclude-author", "anne", module="hashtag_trends").err


@pytest.mark.parametrize("user, name", [({"id": 1}, "ann"), ({"screen_name": "ann"}, "1")])
def test_name_of_a_kind_that_the_input_lacks_is_refused(user, name, tmp_path):
    source = save(tmp_path / "in", v1(0, user=user), v1(1, user=user, text="RT @ann: Hello"))
    with pytest.raises(Failure, match="of that kind"):
        list(tweets(source, exclude_author=name))


@pytest.mark.parametrize("is_enabled", [True, False])
def test_garbage_collector_is_left_as_the_caller_has_it(is_enabled, tmp_path):
    source = save(tmp_path / "in", v1(0, "a b"), v1(1, "b c"), b"{broken")
    if not is_enabled:
        gc.disable()
    try:
        with pytest.raises(Failure):
            for _ in tweets(source, strict=True):
                assert gc.isenabled() == is_enabled
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


@pytest.mark.parametrize("function", [tweets, table, windows])
def test_garbage_collector_is_never_switched_off(function, tmp_path, monkeypatch):
    """Another thread could see it off, and would then leave it so."""
    monkeypatch.delattr(gc, "disable")
    assert list(function(save(tmp_path / "in", v1(0, "a b"))))


@pytest.mark.parametrize(
    "keywords",
    [
        {"since": 2022},
        {"until": 20220131},
        {"until": T0 * 1000},
        {"order": "Time"},
        {"jobs": 0},
        {"jobs": "2"},
        {"max_hashtags": 0},
        {"max_hashtags": 2.5},
        {"exclude_author": ""},
        {"no_retweets": "no"},
    ],
    ids=str,
)
@pytest.mark.parametrize("function", [table, tweets, windows])
def test_keywords_are_checked_before_anything_is_read(function, keywords, tmp_path):
    with pytest.raises(ValueError):
        function(save(tmp_path / "in", v1(0, "a b")), **keywords)
