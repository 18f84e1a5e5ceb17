"""Zones, weeks and months, against sorting each tweet by what the zone's clocks showed."""

import random
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import accumulate
from zoneinfo import ZoneInfo

import networkx
import pytest

from hashtag_trends import table
from helpers import T0, by, run, save, v1
from tweet_tools.analysis.calendar import ROUND_STEPS

# With a change at 2:00, at midnight, of half an hour, none at all, and a skipped day.
ZONES = ["America/New_York", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe"]
ZONES += ["Asia/Kathmandu", "Pacific/Apia", "UTC"]
PERIODS = {
    "1d": lambda local: local.date(),
    "6h": lambda local: (local.date(), local.hour // 6),
    "1w": lambda local: local.isocalendar()[:2],
    "1mo": lambda local: (local.year, local.month),
    "3mo": lambda local: (local.year, (local.month - 1) // 3),
    "1y": lambda local: local.year,
}


def seconds_of(text):
    return int(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp())


def saved_at(path, times):
    return save(path, *(by(n, time - T0, f"a t{n % 50}") for n, time in enumerate(times, 1)))


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    rng = random.Random(0)
    start = seconds_of("2011-02-10T00:00:00Z")
    times = [start + hour * 3600 + rng.choice([0, -1, 1799]) for hour in range(24 * 400)]
    return times, saved_at(tmp_path_factory.mktemp("year") / "in", times)


@pytest.mark.parametrize("every", PERIODS)
@pytest.mark.parametrize("zone", ZONES)
def test_each_tweet_is_in_the_row_of_its_local_period(zone, every, year):
    times, source = year

    def period(time):
        return PERIODS[every](datetime.fromtimestamp(time, ZoneInfo(zone)))

    rows = list(table(source, every=every, timezone=zone))
    counts = Counter(map(period, times))
    assert [(period(seconds_of(row["start"])), row["tweets"]) for row in rows] == [*counts.items()]
    for row, after in zip(rows, rows[1:], strict=False):
        end = seconds_of(row["time"])
        assert row["time"] == after["start"] and period(end - 1) != period(end)
        assert row["edges"] == min(row["tweets"], 50)


def test_hours_are_an_hour_long_when_the_clocks_go_back(tmp_path):
    start = seconds_of("2016-11-06T00:00:00-04:00")
    source = saved_at(tmp_path / "in", range(start, start + 4 * 3600, 600))
    rows = list(table(source, every="1h", timezone="America/New_York"))
    starts = ["00:00:00-04:00", "01:00:00-04:00", "01:00:00-05:00", "02:00:00-05:00"]
    assert [(row["start"][11:], row["tweets"]) for row in rows] == [(each, 6) for each in starts]
    first = next(table(source, every="1h", timezone="Asia/Kolkata"))
    assert (first["start"], first["tweets"]) == ("2016-11-06T09:00:00+05:30", 3)


@pytest.mark.parametrize("every, window, days", [("1d", "1w", 7), ("1mo", "2d", 2)])
def test_window_of_days_starts_at_midnight(every, window, days, year):
    times, source = year
    for row in table(source, every=every, window=window, timezone="America/New_York"):
        start, end = datetime.fromisoformat(row["start"]), datetime.fromisoformat(row["time"])
        assert start.hour == 0 and end.date() - start.date() == timedelta(days)
        first, beyond = start.timestamp(), end.timestamp()
        assert row["tweets"] == len([time for time in times if first <= time < beyond])


def test_window_of_months_goes_on_by_the_month(year):
    rows = list(table(year[1], window="3mo"))
    assert (rows[3]["start"], rows[3]["time"]) == ("2011-03-01T00:00:00Z", "2011-06-01T00:00:00Z")
    assert rows[3]["tweets"] in range(92 * 24 - 1, 92 * 24 + 2)


def test_rise_is_measured_against_the_whole_month_before(tmp_path):
    def crowd(day, tag):
        return [by(n, seconds_of(f"2015-{day}T00:00:00Z") - T0, tag) for n in range(1, 21)]

    tweets = crowd("01-01", "steady") + crowd("01-31", "b") + crowd("02-28", "steady new")
    rows = table(save(tmp_path / "in", *tweets), every="1mo")
    assert [row["rising"] for row in rows] == ["", "new"]


def test_since_and_until_are_read_in_the_zone_unless_they_have_an_offset(year):
    def counted(**keywords):
        rows = list(table(year[1], by="hashtag", timezone="Asia/Jakarta", **keywords))
        return rows[0]["tweets"], rows[0]["first"]

    local = counted(since="2011-03-01", until="2011-03-01T12:00")
    assert local == counted(since="2011-02-28T17:00Z", until="2011-03-01T06:00:00+01:00")
    assert local == counted(since=date(2011, 3, 1), until=datetime(2011, 3, 1, 12))
    options = "--timezone", "asia/jakarta", "--since", "2011-03-01", "--until", "2011-03-01T12:00"
    out = run(year[1], "--by", "hashtag", *options, module="hashtag_trends").out
    assert f"\na,{local[0]}," in out and local[1] in out and local[1].endswith("+07:00")


@pytest.mark.parametrize(
    "options",
    ["--timezone PST", "--timezone ../x", "--every 0w", "--every 999y", "--window 1mo --every 1d"],
)
def test_wrong_zones_and_lengths_are_refused(options):
    assert "error:" in run("-", *options.split(), module="hashtag_trends", input=b"", status=2).err


def test_dates_without_times_are_never_moved_to_the_day_before(tmp_path):
    (source := tmp_path / "t.csv").write_text("date,text\n2016-03-24,#a #b\n2016-03-25,#a #c\n")
    done = run(source, "--timezone", "UTC-5", module="hashtag_trends", status=1)
    assert "leave out --timezone" in done.err
    first = next(table(source, every="1d", timezone="+07:00"))
    assert (first["start"], first["tweets"]) == ("2016-03-24T00:00:00+07:00", 1)


def test_repeat_counts_once_in_a_day_of_25_hours(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.pipeline.CLEARING", 0)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 200)
    start = seconds_of("2016-11-06T00:00:00-04:00") - T0
    first = by(1, start, "a", id=1)
    evening = [by(2, start + 88000, "b")] * 50
    source = save(tmp_path / "in", first, *evening, first)
    (row,) = table(source, every="1d", timezone="America/New_York")
    assert row["top"] == "b:50 a:1"


def test_chosen_step_fills_a_screen_with_the_zones_days(tmp_path):
    start = seconds_of("2016-06-01T00:00:00+07:00")
    source = saved_at(tmp_path / "in", range(start, start + 30 * 86400, 3600))
    assert len(list(table(source, timezone="Asia/Jakarta"))) == 30


@pytest.mark.parametrize("every", ["1w", "1mo", "3mo", "1y"])
def test_average_degree_has_the_tables_weeks_and_months(every, year):
    _, source = year
    series = run(source, "-", "--every", every).out.splitlines()
    rows = run(source, "--every", every, module="hashtag_trends").out.splitlines()
    assert series == [",".join(row.split(",")[:4]) for row in rows]


def test_window_of_a_month_drops_the_months_before(tmp_path):
    days = {"01-31": "a b", "02-01": "c d e", "03-31": "f g"}
    tweets = [v1(0, tags, created_at=f"2016-{day}T00:00:00Z") for day, tags in days.items()]
    series = run(save(tmp_path / "in", *tweets), "-", "--every", "1mo").out.splitlines()
    assert [row[5:24] for row in series[1:]] == [
        "02-01T00:00:00Z,2,1",
        "03-01T00:00:00Z,3,3",
        "04-01T00:00:00Z,2,1",
    ]


def test_window_of_a_week_moves_with_each_tweet(tmp_path):
    week = 7 * 86400
    source = save(tmp_path / "in", v1(0, "a b"), v1(week, "b c"), v1(week + 1))
    assert run(source, "-", "--window", "1w").out == "1.00\n1.33\n1.00\n"


def test_month_before_the_end_of_march_starts_when_february_ends(tmp_path):
    days = {"02-29": "a b", "03-01": "c d", "03-31": "e f"}
    tweets = [v1(0, tags, created_at=f"2016-{day}T06:00:00Z") for day, tags in days.items()]
    out = tmp_path / "g.graphml"
    options = "--window", "1mo", "--at", "2016-03-31T12:00"
    run(save(tmp_path / "in", *tweets), out, *options, module="degree_plot")
    graph = networkx.read_graphml(out)
    assert (graph.graph["start"], set(graph)) == ("2016-03-01T00:00:00Z", set("cdef"))


@pytest.mark.parametrize(
    "days, step", [(150, "1w"), (300, "2w"), (700, "1mo"), (2000, "3mo"), (9000, "1y")]
)
def test_long_steps_that_are_chosen_are_the_calendars(days, step, tmp_path):
    source = save(tmp_path / "in", *(v1(day * 86400) for day in range(days)))
    chosen = run(source, module="hashtag_trends")
    assert f"A row every {step};" in chosen.err
    assert chosen.out == run(source, "--every", step, module="hashtag_trends").out


@pytest.mark.parametrize("seed", range(10))
def test_chosen_step_is_the_finest_that_gives_30_rows(seed, tmp_path):
    rng = random.Random(seed)
    scale = 4**seed
    seconds = accumulate(rng.choice([1, 2, 3, 90]) * scale for _ in range(40))
    source = save(tmp_path / "in", *map(v1, seconds))
    tables = (list(table(source, every=str(step))) for step in ROUND_STEPS)
    assert list(table(source)) == next(rows for rows in tables if len(rows) <= 30)
