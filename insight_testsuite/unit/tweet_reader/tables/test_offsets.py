"""Times without an offset, and dates that fit two orders."""

from datetime import datetime, time

import pandas
import pytest

from average_degree import Failure, Parser
from helpers import T0, read, seen
from sheets import (
    FORMATS,
    IDS,
    SECONDS,
    TEXTS,
    TWEETS,
    as_workbook,
    saved,
    spelt,
    times,
    tweet_id,
    written,
)

APRIL_3 = 10 * 86400


def tweets_with(tmp_path, *options, **columns):
    return seen(saved(tmp_path, {"text": TEXTS} | columns), parser=Parser(columns=options))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("hours", [-11, 2, 5.75, 14])
def test_ids_give_the_offset(hours, form, tmp_path):
    columns = {"id": IDS, "created_at": times(hours=hours), "text": TEXTS}
    source = saved(tmp_path, columns, FORMATS[form])
    assert seen(source) == TWEETS and "the tweets' ids gave it" in read(source)[1].summary()


def test_summary_has_the_usual_offset_and_nothing_for_utc(tmp_path):
    for hours, said in [(-3.5, "time=date (mostly -03:30),"), (0, "time=date,")]:
        source = saved(tmp_path, {"id": IDS, "date": times(hours=hours), "text": TEXTS})
        summary = read(source)[1].summary()
        assert said in summary and ("ids gave it" in summary) == bool(hours)


@pytest.mark.parametrize("jobs", [1, 2])
def test_offsets_are_taken_row_by_row(jobs, tmp_path, small_chunks):
    """Summer time starts after the rows that are examined, and one row has no id."""
    seconds = range(1, 9000, 10)
    ids = ["", *map(tweet_id, seconds[1:])]
    dates = [spelt(second, hours=1 + (second > 5000)) for second in seconds]
    source = saved(tmp_path, {"id": ids, "date": dates, "text": ["#a"] * len(ids)})
    assert [second for second, _ in seen(source, jobs=jobs)] == list(seconds)


def test_times_without_seconds_and_rounded_ids_still_agree(tmp_path):
    rounded = [number[:15] + "000" for number in IDS]
    found = tweets_with(tmp_path, id=rounded, date=times("%Y-%m-%d %H:%M", hours=3))
    assert found == [(second // 60 * 60, tags) for second, tags in TWEETS]


def test_times_of_arrival_still_agree(tmp_path):
    earlier = [tweet_id(second - 9) for second in SECONDS]
    assert tweets_with(tmp_path, id=earlier, date=times(hours=3)) == TWEETS


def test_timeline_that_starts_before_ids_held_times(tmp_path):
    ids = [*range(1, 301), *IDS]
    dates = ["2009-05-04 18:54:25"] * 300 + times(hours=-5)
    assert tweets_with(tmp_path, id=ids, date=dates, text=["Hi"] * 300 + TEXTS)[300:] == TWEETS


def test_ids_that_do_not_agree_change_nothing(tmp_path):
    by_chance = tweet_id(SECONDS[0] - 3600)
    assert tweets_with(tmp_path, id=[by_chance, *IDS[:3]], date=times()) == TWEETS
    too_far = [tweet_id(second - 15 * 3600) for second in SECONDS]
    assert tweets_with(tmp_path, id=too_far, date=times()) == TWEETS


def test_busy_first_minute_of_a_day_is_no_day_alone(tmp_path):
    midnight = -(T0 % 86400) - 7200  # Local.
    seconds = [midnight] * 300 + [midnight + 60]
    dates = [spelt(second, "%F %H:%M", hours=2) for second in seconds]
    found = tweets_with(tmp_path, id=list(map(tweet_id, seconds)), date=dates, text=["#a"] * 301)
    assert [second for second, _ in found] == seconds


def test_days_alone_get_no_offset(tmp_path):
    ids = [tweet_id(day * 86400 - 8 * 3600 + 600) for day in range(4)]
    days = [spelt(day * 86400, "%Y-%m-%d 00:00:00") for day in range(4)]
    assert {(T0 + second) % 86400 for second, _ in tweets_with(tmp_path, id=ids, date=days)} == {0}


@pytest.mark.parametrize("form", ["%d/%m/%Y %T", "%m/%d/%Y %T", "%d.%m.%y %T +0000"])
def test_ids_settle_day_and_month(form, tmp_path):
    seconds = [APRIL_3 + second for second in SECONDS]
    dates = [spelt(second, form) for second in seconds]
    found = tweets_with(tmp_path, id=list(map(tweet_id, seconds)), date=dates)
    assert [second for second, _ in found] == seconds
    with pytest.raises(Failure, match="--time-format"):
        tweets_with(tmp_path, id=IDS, date=dates)


def test_ids_settle_the_order_of_days_alone(tmp_path):
    found = tweets_with(tmp_path, id=[tweet_id(APRIL_3 + n) for n in SECONDS], day=["3/4/2016"] * 4)
    assert spelt(found[0][0]) == "2016-04-03 00:00:00"


@pytest.mark.parametrize(
    "suffix, hours, zone, with_ids",
    [
        (" +0100", 1, "+0800", False),  # Its own number comes first,
        (" PST", 3, "+0800", True),  # then the ids,
        (" PDT", -7, "-0800", False),  # then its abbreviation,
        (" PST", 8, "+0800", False),  # unless the column is far from that.
        (" IST", 5.5, "+05:30", False),
        (" India Standard Time", 5.5, "Asia/Kolkata", False),
        (" UTC", 0, "Asia/Kolkata", False),
        ("", 1, "Europe/Berlin", False),
        ("", -4, "America/New_York", False),
        ("", -7, "-700", False),
        ("", 2, "UTC+2", False),
        ("", 0, "Eastern Time (US & Canada)", False),
        ("", 2, "Athens", True),
        (" EET", 2, "Athens", False),
    ],
)
def test_one_offset_is_applied(suffix, hours, zone, with_ids, tmp_path):
    columns = {"date": times(f"%F %T{suffix}", hours), "timezone": [zone] * 4}
    assert tweets_with(tmp_path, **columns, **{"id": IDS} if with_ids else {}) == TWEETS


def test_own_offset_outranks_the_ids(tmp_path):
    found = tweets_with(tmp_path, id=IDS, date=times("%FT%TZ", hours=1))
    assert found == [(second + 3600, tags) for second, tags in TWEETS]


@pytest.mark.parametrize(
    "columns",
    [
        {"user_timezone": ["Asia/Tokyo"] * 4},
        {"offset": [0, 1, 2, 3]},
        {"flood_zone": ["north"] * 4},
        {"timezone": [""] * 4},
    ],
    ids=str,
)
def test_other_zones_are_never_applied(columns, tmp_path):
    assert tweets_with(tmp_path, date=times(), **columns) == TWEETS
    assert tweets_with(tmp_path, date_utc=times(), timezone=["+0900"] * 4) == TWEETS


@pytest.mark.parametrize(
    "columns, why",
    [
        ({"timezone": ["Athens"] * 4}, "cannot be read"),
        ({"utc_offset": [-300] * 4}, "cannot be read"),
        ({"utc_offset": [7200] * 4}, "profile"),
        ({"timezone": ["+02:00", "", "", "+02:00"]}, "profile"),
        ({"time_zone": ["Europe/Athens"] * 4, "followers": [5] * 4}, "profile"),
        ({"tz": ["Europe/Athens", "Africa/Cairo"] * 2, "followers": [5] * 4}, "profile"),
    ],
    ids=str,
)
def test_needed_zones_that_cannot_be_trusted_are_refused(columns, why, tmp_path):
    with pytest.raises(Failure, match=f"{why}.*--column offset="):
        tweets_with(tmp_path, date=times(), **columns)
    assert tweets_with(tmp_path, "offset=", date=times(), **columns) == TWEETS


def test_the_user_may_apply_a_column_that_could_be_the_profiles(tmp_path):
    found = tweets_with(tmp_path, "offset=utc_offset", date=times(hours=2), utc_offset=[7200] * 4)
    assert found == TWEETS


def test_abbreviation_of_several_zones_is_not_guessed(tmp_path):
    with pytest.raises(Failure, match="most rows are damaged.*IST"):
        tweets_with(tmp_path, date=times("%F %T IST"))


def test_time_format_needs_a_year_and_takes_a_zone_from_its_column(tmp_path):
    columns = {"day": times("%d %m %Y"), "at": times("%T", 2), "tz": ["+02"] * 4, "text": TEXTS}
    source = saved(tmp_path, columns)
    assert seen(source, parser=Parser(time_format="%d %m %Y %H:%M:%S")) == TWEETS
    with pytest.raises(Failure, match="has no year"):
        read(source, parser=Parser(time_format="%d %m %H:%M"))


@pytest.mark.parametrize(
    "day", ["2016-03-24 00:00:00", "2016-03-24T00:00:00.000Z", "3/24/2016 0:00", 1458777600000]
)
def test_clock_completes_a_day_that_is_stored_as_midnight(day, tmp_path):
    columns = {"date": [day] * 4, "Uhr": times("%T"), "video_duration": ["0:35"] * 4}
    assert tweets_with(tmp_path, **columns) == TWEETS


def test_typed_days_and_clocks(tmp_path):
    columns = {
        "date": [datetime(2016, 3, 24)] * 4,
        "time": list(map(time.fromisoformat, times("%T"))),
    }
    assert seen(saved(tmp_path, columns | {"text": TEXTS}, as_workbook)) == TWEETS
    frame = pandas.DataFrame(columns | {"text": TEXTS})
    assert seen(written(tmp_path / "in", frame.to_parquet())) == TWEETS


def test_parquet_time_with_a_zone_gets_no_other(tmp_path):
    moments = pandas.to_datetime(times(), utc=True)
    frame = pandas.DataFrame({"date": moments, "timezone": "Asia/Tokyo", "text": TEXTS})
    assert seen(written(tmp_path / "in", frame.to_parquet())) == TWEETS
