"""Times without an offset, and dates that fit two orders."""

from datetime import datetime, time

import pandas
import pytest

from average_degree import Failure, Parser
from hashtag_trends import tweets
from helpers import T0, entities, read, run, save, seen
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
from tweet_reader.model.ids import id_times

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


def test_exact_id_that_looks_rounded_gives_its_own_offset(tmp_path):
    lucky = int(tweet_id(300)) // 10**10 * 10**10 + 7
    (second,) = [time - T0 for time in id_times([lucky + 5000])]
    columns = {"id": [*IDS, lucky], "date": [*times(hours=1), spelt(second, hours=2)]}
    assert seen(saved(tmp_path, columns | {"text": [*TEXTS, "#a"]})) == [*TWEETS, (second, "a")]


def test_ids_that_are_only_near_their_times_correct_nothing(tmp_path):
    """The last id fits its time with day and month swapped, by chance."""
    seconds = [100 * row for row in range(30)] + [-22 * 86400]
    ids = [tweet_id(second + 400) for second in seconds[:-1]] + [tweet_id(-50 * 86400)]
    columns = {"id": ids, "date": list(map(spelt, seconds)), "text": ["#a"] * len(ids)}
    assert [second for second, _ in seen(saved(tmp_path, columns))] == sorted(seconds)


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


# An id is trusted only as far as its digits go.


@pytest.mark.parametrize(
    "as_cell", ["{:.5E}".format, lambda n: float(f"{n:.5E}"), lambda n: round(n, -12)]
)
@pytest.mark.parametrize("form", ["csv", "json"])
def test_id_of_six_digits_settles_the_day_and_gives_no_offset(as_cell, form, tmp_path):
    for second in range(APRIL_3, APRIL_3 + 2400, 60):
        number = as_cell(int(tweet_id(second)))
        columns = {"id": [number], "date": [spelt(second, "%d/%m/%y %H:%M")], "text": ["#a"]}
        assert seen(saved(tmp_path, columns, FORMATS[form])) == [(second, "a")]


@pytest.mark.parametrize("spelling", ["'{}'", '"{}"', '="{}"'])
def test_quoted_id_is_exact(spelling, tmp_path):
    assert tweets_with(tmp_path, id=list(map(spelling.format, IDS)), date=times(hours=2)) == TWEETS


def test_a_few_ids_that_fit_by_chance_move_nothing(tmp_path):
    midnight = -(T0 % 86400)
    ids = [tweet_id(midnight + 8 * 3600 + 130 * n) for n in range(300)]
    found = tweets_with(tmp_path, id=ids, date=[spelt(midnight)] * 300, text=["#a"] * 300)
    assert {second for second, _ in found} == {midnight}


@pytest.mark.parametrize("hours, usual", [([2, 2, 2, 1], 2), ([2, 2, 1, 1], 0)])
def test_row_without_an_id_needs_most_ids_behind_its_offset(hours, usual, tmp_path):
    dates = [spelt(second, hours=offset) for second, offset in zip(SECONDS, hours, strict=True)]
    columns = {"id": [*IDS, ""], "date": [*dates, spelt(999, hours=usual)], "text": [*TEXTS, "#a"]}
    source = saved(tmp_path, columns)
    assert seen(source) == [*TWEETS, (999, "a")]
    assert ("taken as UTC" in read(source)[1].summary()) == (usual == 0)


def as_a_spreadsheet_leaves_it(second, swapped_form):
    is_ambiguous = int(spelt(second, "%d")) <= 12
    return spelt(second, swapped_form if is_ambiguous else "%d/%m/%Y %T")


@pytest.mark.parametrize("swapped_form", ["%Y-%d-%m %T", "%m/%d/%Y %T", "%Y-%d-%mT%TZ"])
@pytest.mark.parametrize("step", [1, -1])
def test_ids_mend_a_swapped_day_and_month(swapped_form, step, tmp_path):
    seconds = list(range(-23 * 86400, 7 * 86400, 3607))[::step]  # In March.
    dates = [as_a_spreadsheet_leaves_it(second, swapped_form) for second in seconds]
    columns = {"id": list(map(tweet_id, seconds)), "date": dates, "text": ["#a"] * len(dates)}
    source = saved(tmp_path, columns)
    assert [second for second, _ in seen(source)] == sorted(seconds)
    assert "swapped day and month" in read(source)[1].summary()
    columns["id"][seconds.index(min(seconds))] = ""
    with pytest.raises(Failure, match="repair the dates"):
        read(saved(tmp_path, columns))


def test_id_that_is_only_near_a_swapped_date_mends_nothing(tmp_path):
    march_4 = -20 * 86400
    ids = [*map(tweet_id, range(20)), tweet_id(march_4 + 400)]
    dates = [*map(spelt, range(20)), spelt(APRIL_3)]
    assert tweets_with(tmp_path, id=ids, date=dates, text=["#a"] * 21)[-1] == (APRIL_3, "a")


@pytest.mark.parametrize("name", ["c3", "user_ts"])
def test_numbers_that_agree_with_the_ids_are_times(name, tmp_path):
    numbers = [T0 + second for second in SECONDS]
    assert tweets_with(tmp_path, id=IDS, day=["2016-03-24"] * 4, **{name: numbers}) == TWEETS
    assert tweets_with(tmp_path, id=IDS, **{name: numbers}) == TWEETS
    with pytest.raises(Failure, match="no tweet's time"):
        tweets_with(tmp_path, id=IDS, **{name: [number - 400 for number in numbers]})


def serials(hours=0):
    return [round((T0 + second) / 86400 + 25569 + hours / 24, 8) for second in SECONDS]


@pytest.mark.parametrize("form", FORMATS)
def test_serial_dates_under_a_name_for_a_time(form, tmp_path):
    assert seen(saved(tmp_path, {"Zeitpunkt": serials(), "text": TEXTS}, FORMATS[form])) == TWEETS
    columns = {"id": IDS, "created_at": serials(hours=9), "text": TEXTS}
    assert seen(saved(tmp_path, columns, FORMATS[form])) == TWEETS
    with pytest.raises(Failure, match="no tweet's time"):
        read(saved(tmp_path, {"reach": serials(), "text": TEXTS}, FORMATS[form]))


def test_serial_dates_with_a_decimal_comma_or_a_clock(tmp_path):
    assert tweets_with(tmp_path, date=[str(n).replace(".", ",") for n in serials()]) == TWEETS
    assert tweets_with(tmp_path, date=list(map(int, serials())), time=times("%T")) == TWEETS


# The user's zone.


@pytest.mark.parametrize("form", FORMATS)
def test_input_timezone_follows_summer_time(form, tmp_path):
    dates = ["2016-03-24 18:50:00", "2016-04-03 19:50:00"]
    source = saved(tmp_path, {"date": dates, "text": ["#a", "#b"]}, FORMATS[form])
    assert seen(source, parser=Parser(input_timezone="Europe/Berlin")) == [(0, "a"), (APRIL_3, "b")]
    assert next(tweets(source, input_timezone="UTC+1"))["time"].timestamp() == T0
    assert "taken as UTC" in run(source, "-").err
    assert "taken as UTC" not in run(source, "-", "--input-timezone", "UTC").err


@pytest.mark.parametrize(
    "columns",
    [
        {"date": times("%FT%TZ")},
        {"date": times("%F %T EDT", hours=-4)},
        {"date": times("%F %T Etc/GMT+5", hours=-5)},
        {"date": times(hours=-5), "timezone": ["Etc/GMT+5"] * 4},
        {"date": times(hours=2), "id": IDS},
        {"date": times(), "id": IDS},
        {"date_utc": times()},
    ],
    ids=str,
)
def test_input_timezone_is_only_for_times_that_have_no_other(columns, tmp_path):
    source = saved(tmp_path, columns | {"text": TEXTS})
    assert seen(source, parser=Parser(input_timezone="Asia/Tokyo")) == TWEETS
    assert "taken as UTC" not in read(source)[1].summary()


def test_input_timezone_leaves_dates_alone_and_answers_a_doubt(tmp_path):
    parser = Parser(input_timezone="UTC+2")
    for day in ("2016-03-24", "2016-03-24 00:00:00"):
        source = saved(tmp_path, {"date": [day], "text": ["#a"]})
        assert seen(source, parser=parser) == [(-(T0 % 86400), "a")]
    source = saved(tmp_path, {"date": times(hours=2), "timezone": ["Athens"] * 4, "text": TEXTS})
    assert seen(source, parser=parser) == TWEETS


def test_input_timezone_in_the_apis_json_and_in_the_stores(tmp_path):
    local = {"id": 1, "author_id": 7, "created_at": spelt(0, hours=9), "entities": entities("a b")}
    source = save(tmp_path / "in", local, local | {"id": 2, "created_at": spelt(1, "%FT%TZ")})
    zone = ["--input-timezone", "Asia/Tokyo"]
    assert "taken as UTC" in run(source, "-").err
    assert seen(source, parser=Parser(input_timezone="Asia/Tokyo")) == [(0, "a b"), (1, "a b")]
    run("add", tmp_path / "a", source, *zone, module="tweet_archive")
    assert seen(tmp_path / "a", parser=Parser(input_timezone="UTC-3")) == [(0, "a b"), (1, "a b")]
    run("rollup", tmp_path / "w", source, *zone, module="edge_warehouse")
    assert "2016-03-25" not in run("info", tmp_path / "w", module="edge_warehouse").out


@pytest.mark.parametrize("zone", ["EST", "mst", "PST", "Mars/Olympus"])
@pytest.mark.parametrize("option", ["timezone", "input_timezone"])
def test_zone_that_is_wrong_in_summer_is_refused(option, zone):
    flag = "--" + option.replace("_", "-")
    assert "not a zone" in run("-", flag, zone, module="hashtag_trends", status=2).err
    with pytest.raises(ValueError, match="not a zone"):
        tweets("-", **{option: zone})
