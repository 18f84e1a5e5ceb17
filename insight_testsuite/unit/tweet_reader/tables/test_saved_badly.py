"""Hashtags, times and handles that scrapers and spreadsheets have saved badly."""

import json

import pytest

from average_degree import Failure, Parser
from helpers import T0, read, read_tweets, run, seen
from sheets import FORMATS, IDS, SECONDS, TEXTS, TWEETS, as_workbook, saved, spelt, times
from tweet_reader.model.tweet import TweetParser
from tweets_cleaned import find_hashtags

LONG_RETWEET = "RT @ann: " + "the water keeps on rising, " * 5


def garbled(text):
    """Return a text as a spreadsheet shows it, which takes UTF-8 for Windows-1252."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#rain #floodpic.twitter.com/Ab3", "rain flood"),
        ("#洪水pic.x.com/Ab3 #epic", "洪水 epic"),
        (LONG_RETWEET + "#rain #flo...", "rain"),
        (LONG_RETWEET + "#rain #flo ...", "rain"),
        (LONG_RETWEET + "#rain #flood and ...", "rain flood"),
        (LONG_RETWEET[3:] + "#rain #flood...", "rain flood"),
        (LONG_RETWEET[:126] + " #rain...", ""),
        (LONG_RETWEET[:125] + " #rain...", "rain"),
        ("#باران\u200c #باران #rain\u200d", "باران rain"),
        ("#می\u200cروم", "می\u200cروم"),
        (garbled("#Köln #Kärnten"), "Köln Kärnten"),
        (garbled("Ein #público #voilà"), "público voilà"),
        (garbled("Look 😀#rain “#flood”"), "rain flood"),
        (garbled("雨です ＃東京"), "東京"),
        (garbled("RT @ann: #rain #GOPDeb…"), "rain"),
        ("“Minha #IRMÃ” #MAÇÃ\xa0boa", "IRMÃ MAÇÃ"),
        (garbled("#CONTRÔLE"), "CONTRÔLE"),
        ("#Spaß… #CAFÉ… #MAÇÃ #VÝŠKA", "Spaß CAFÉ MAÇÃ VÝŠKA"),
    ],
)
def test_hashtags_in_a_text(text, expected):
    assert find_hashtags(text) == tuple(expected.split())


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(
    ("listed", "text", "expected"),
    [
        ("['#rain.', '#flood,']", "More of it", "rain flood"),
        ("#rain?! “#flood” #wind…", "More of it", "rain flood wind"),
        ("['#rain.Then', '#flood😀']", "More #rain.Then a #flood😀", "rain flood"),
        ("river's 🌧 a_", "More #river's #🌧 #a_", "river's 🌧 a_"),
        ("rain flood", "More #rain #floodpic.twitter.com/Ab3", "rain flood"),
        ("rain floodpic", "More #rain #floodpic.twitter.com/Ab3", "rain flood"),
        ("rain rainfall", "More #rainfall", "rain rainfall"),
        ("rain wind", "More #rainfall #wind", "wind rainfall"),
        ("rain flo", LONG_RETWEET + "#rain #flo ...", "rain"),
        ("rain\u200c wind", "More of it", "rain wind"),
        (garbled("Köln voilà"), "More of it", "Köln voilà"),
        (json.dumps([garbled("Köln"), "rain"]), "More of it", "Köln rain"),
        ("kã¶ln rain", garbled("More #Köln #rain"), "rain Köln"),
        ("KÃ rain", garbled("More #Köln #rain"), "rain Köln"),
        (json.dumps(str([{"text": "rain", "indices": [1, 2]}])), "More of it", "rain"),
        (json.dumps(str({"hashtags": [{"text": "rain"}]})), "More of it", "rain"),
    ],
)
def test_hashtags_in_a_column(listed, text, expected, form, tmp_path):
    source = saved(tmp_path, {"date": [spelt(0)], "text": [text], "hashtags": [listed]}, form)
    assert seen(source) == [(0, expected)]


def test_a_garbled_text_stays_as_it_is(tmp_path):
    text = garbled("Schön #Köln")
    (tweet,) = read_tweets(saved(tmp_path, {"date": [spelt(0)], "text": [text]}))
    assert (tweet.text, tweet.hashtags) == (text, ("Köln",))


def test_ftfy_is_needed_only_for_a_garbled_hashtag(tmp_path):
    texts = [garbled("Schön #rain #flood"), "#Spaß… #PERÚ… #café"]
    source = saved(tmp_path, {"date": times()[:2], "text": texts})
    assert run(source, "-", without=["ftfy"]).out == "1.00\n2.00\n"
    source = saved(tmp_path, {"date": [spelt(0)], "text": [garbled("#Köln")]})
    (line,) = run(source, "-", without=["ftfy"], status=1).err.splitlines()
    assert "pip install ftfy" in line


# Times.


def test_clock_without_leading_zeros(tmp_path):
    clocks = ["18:5:7", "18:05:8", "18:5:09", "18:6"]
    expected = [907, 908, 909, 960]
    for columns in (
        {"date": [f"2016-03-24 {clock}" for clock in clocks]},
        {"date": ["2016-03-24"] * 4, "time": clocks},
    ):
        assert [time for time, _ in seen(saved(tmp_path, columns | {"text": TEXTS}))] == expected


def test_a_score_is_no_clock(tmp_path):
    columns = {"date": ["2016-03-24"] * 4, "result": ["2:1", "3:0", "1:1", "4:2"], "text": TEXTS}
    assert {(T0 + time) % 86400 for time, _ in seen(saved(tmp_path, columns))} == {0}


def test_upload_date_is_a_time_and_load_date_is_not(tmp_path):
    assert seen(saved(tmp_path, {"upload_date": times(), "text": TEXTS})) == TWEETS
    for name in ("load_date", "dateLoaded", "download_date"):
        with pytest.raises(Failure, match="no tweet's time"):
            seen(saved(tmp_path, {name: times(), "text": TEXTS}))


@pytest.mark.parametrize(
    ("name", "hours", "option"),
    [
        ("Date (GMT+7)", 7, None),
        ("Date (GMT+7)", 8, "UTC+8"),
        ("time UTC−03:30", -3.5, None),
        ("date_utc+0100", 1, None),
        ("Date (UTC+0)", 0, None),
        ("dutch_time", 1, "Europe/Amsterdam"),
        ("Date..GMT.7.", 7, "UTC+7"),
        ("Date (UTC)", 0, "UTC+7"),
        ("createdAtUTC", 0, "UTC+7"),
        ("date_utc.1", 0, "UTC+7"),
    ],
)
def test_zone_in_the_name_of_the_time(name, hours, option, tmp_path):
    source = saved(tmp_path, {name: times(hours=hours), "text": TEXTS})
    assert seen(source, parser=Parser(input_timezone=option)) == TWEETS


def test_zone_in_the_name_of_the_clock(tmp_path):
    columns = {"Date": times("%Y-%m-%d", -5), "Time (GMT-5)": times("%H:%M:%S", -5), "text": TEXTS}
    assert seen(saved(tmp_path, columns)) == TWEETS


def test_offset_in_a_name_that_has_lost_its_sign_is_not_guessed(tmp_path):
    with pytest.raises(Failure, match="--input-timezone"):
        read(saved(tmp_path, {"date_gmt_7": times(hours=7), "text": TEXTS}))


def test_serial_dates_from_1904_are_refused_beside_ids(tmp_path):
    serials = [(T0 + second) / 86400 + 25569 for second in SECONDS]
    assert seen(saved(tmp_path, {"id": IDS, "date": serials, "text": TEXTS}, as_workbook)) == TWEETS
    from_1904 = [serial - 1462 for serial in serials]
    with pytest.raises(Failure, match="count from 1904"):
        read(saved(tmp_path, {"id": IDS, "date": from_1904, "text": TEXTS}, as_workbook))


def test_ambiguous_dates_need_no_temporary_folder(tmp_path):
    dates = ["01/04/2016 10:00"] * 39 + ["13/04/2016 10:00"]
    source = saved(tmp_path, {"date": dates, "text": TEXTS * 10})
    setup = "import tempfile; tempfile.tempdir = '/no/such/folder'"
    assert run(source, "-", setup=setup).out == run(source, "-").out
    source = saved(tmp_path, {"id": IDS * 10, "date": times() * 10, "text": TEXTS * 10})
    assert run(source, "-", setup=setup).out == run(source, "-").out


# Authors.


def authors_of(source, *options):
    tweets, _ = read(source, parser=TweetParser(columns=options))
    return [(tweet.author_id, tweet.author_handle) for tweet in tweets]


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("user", ["x1999", "ann"], [(None, "x1999"), (None, "ann")]),
        ("screen_name", ["x1999", "x1999"], [(None, "x1999"), (None, "x1999")]),
        ("user_id", ["x1999", "x7"], [("1999", None), ("7", None)]),
        ("user", ["x1999", "x7"], [("1999", None), ("7", None)]),
        ("user", [json.dumps(str({"id": 7, "username": "ann"}))] * 2, [("7", "ann")] * 2),
    ],
)
def test_handles_and_ids(name, cells, expected, form, tmp_path):
    source = saved(tmp_path, {"date": times()[:2], name: cells, "text": TEXTS[:2]}, form)
    assert authors_of(source) == authors_of(source, f"author={name}") == expected
