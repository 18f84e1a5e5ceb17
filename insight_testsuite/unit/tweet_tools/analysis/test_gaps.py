"""Possible gaps in collecting."""

import random
from itertools import accumulate

import pytest

from average_degree import Reader
from helpers import T0, iso_time, run, save, v1
from talks import spelt
from tweet_tools.analysis.calendar import Length, WindowOptions
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.gaps import GapFinder
from tweet_tools.analysis.pipeline import TrendsRun, tweet_parser


def summary_of(source, *options, **how):
    return run(source, *options, module="hashtag_trends", **how).err


def brute_force(times, precision):
    times = sorted(times)
    for place in range(1, len(times)):
        before, after = times[:place][-50:], times[place:][:50]
        took = max(before[-1] - before[0], after[-1] - after[0], precision)
        if len(before) == len(after) == 50 and after[0] - before[-1] >= max(60, 5 * took):
            yield before[-1], after[0]


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_gaps_equal_brute_force(seed, forgets, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.gaps.TIMES_KEPT", 150)
    rng = random.Random(seed)
    precision = rng.choice([1, 1, 20])
    steps = rng.choices([0, 1, 59, 60, 65, 100, 999], [200, 60, 1, 1, 1, 1, 1], k=2500)
    times = sorted(accumulate(steps, initial=T0), key=lambda time: time + rng.random() * 3)
    finder = GapFinder()
    waiting = times.copy()
    while waiting:
        size = rng.randrange(1, 40)
        finder.add(waiting[:size])
        del waiting[:size]
        if forgets:
            finder.forget_old_times()
            assert len(finder.times) < 300
    assert finder.gaps(precision) == list(brute_force(times, precision)) != []


@pytest.mark.parametrize(
    "before, silence, after, is_gap",
    [
        (range(50), 245, range(50), True),
        (range(50), 244, range(50), False),
        (range(50), 245, range(0, 100, 2), False),
        (range(0, 100, 2), 245, range(50), False),
        (range(49), 999, range(50), False),
        (range(50), 999, range(49), False),
        ([1] * 50, 60, [0] * 50, True),
        ([1] * 50, 59, [0] * 50, False),
    ],
)
def test_limits(before, silence, after, is_gap):
    finder = GapFinder()
    finder.add([*before, *(before[-1] + silence + second for second in after)])
    assert len(finder.gaps(precision=1)) == is_gap


def busy(*starts):
    return [v1(start + second, "a b", lang="en") for start in starts for second in range(60)]


@pytest.mark.parametrize(
    "options", ["", "--every 1m", "--by hashtag", "--baseline", "--lang de", "--hashtag a"]
)
def test_summary_counts_the_gaps_and_gives_the_longest_three(options, tmp_path):
    source = save(tmp_path / "in", *busy(0, 1000, 5000, 5500, 300_000))
    assert (
        "possible gaps in collecting: 4; the longest 3\n"
        f"  no tweets for 3 days, from {spelt(T0 + 5559)} to {spelt(T0 + 300_000)}\n"
        f"  no tweets for 1 h 5 min, from {spelt(T0 + 1059)} to {spelt(T0 + 5000)}\n"
        f"  no tweets for 15 min 41 s, from {spelt(T0 + 59)} to {spelt(T0 + 1000)}\n"
    ) in summary_of(source, *options.split())


def test_a_filter_makes_no_gap_and_nor_does_a_repeat(tmp_path):
    between = [v1(second, lang="de") for second in range(60, 1000)]
    source = save(tmp_path / "in", *busy(0), *between, *busy(1000))
    assert "gap" not in summary_of(source, "--lang", "en")
    copies = [v1(second, id=10**18 + second + 1) for second in (1, 1000) for _ in range(60)]
    assert "gap" not in summary_of(save(tmp_path / "in", *copies))


def test_tweets_that_come_late_fill_a_gap(tmp_path):
    late = [v1(second) for second in range(60, 1000)]
    source = save(tmp_path / "in", *busy(0, 1000), *late)
    assert "gap" not in summary_of(source, "--by", "hashtag", "--order", "file")


@pytest.mark.parametrize("form", ["CSV", "JSON"])
def test_nights_are_no_gaps_if_the_times_are_whole_days(form, tmp_path):
    seconds = [day * 86400 - T0 % 86400 for day in (1, 2, 3, 7, 12, 13) for _ in range(60)]
    source = save(tmp_path / "in", *map(v1, seconds))
    if form == "CSV":
        rows = (f"{iso_time(second)[:10]},Text {n}\n" for n, second in enumerate(seconds))
        source.write_text("date,text\n" + "".join(rows))
    assert "possible gaps in collecting: 1\n  no tweets for 5 days" in summary_of(source)


def test_whole_hours_of_a_zone_that_is_half_an_hour_off_are_no_gaps(tmp_path):
    rows = (f"2016-03-24 {hour}:00,Text {n}\n" for hour in (10, 11, 12, 20) for n in range(60))
    (source := tmp_path / "t.csv").write_text("date,text\n" + "".join(rows))
    assert "gaps in collecting: 1\n" in summary_of(source, "--input-timezone", "Asia/Kolkata")


def test_table_of_a_stream_keeps_few_times_and_still_finds_the_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.gaps.TIMES_KEPT", 100)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 2000)
    with Reader(save(tmp_path / "in", *busy(*range(0, 20_000, 1000))), tweet_parser()) as reader:
        trends = TrendsRun(reader, Filters(), WindowOptions(every=Length(60)))
        assert max(len(trends.gap_finder.times) for _ in trends.windows(trends.tweets())) < 200
    assert len(trends.gaps) == 19
