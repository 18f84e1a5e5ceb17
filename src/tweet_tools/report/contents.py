"""What the report shows. Its numbers are rows of the tables, made by the tables' own code."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from average_degree import Json
from tweet_reader.model.batch import Remark
from tweet_reader.model.parser import Parser
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.breakdowns import BREAKDOWNS, Breakdown, FieldNeeded
from tweet_tools.analysis.counts import most_used_tags, time_of
from tweet_tools.analysis.pipeline import Corpus
from tweet_tools.analysis.window_table import TOP_SHOWN
from tweet_tools.plot.collect import PlotCollector, window_ending_at
from tweet_tools.plot.data import Inches, PictureOptions, PlotData, PlotSettings, Point
from tweet_tools.plot.figure import draw

LEADING_ROWS = 10  # Of each table.
TEXTS_OF_WINDOW = 3
PHONE_SIZE = Inches(3.6, 8.5)
PHONE_SIZE_WITHOUT_GRAPH = Inches(3.6, 5.5)


class LeadingRows(NamedTuple):
    """The first rows of one --by table."""

    rows: list[Json]
    has_more: bool = False
    missing_role: str | None = None  # The field that the table needs, if no tweet has it.


class NotableWindow(NamedTuple):
    """A window that stands out."""

    point: Point
    reasons: list[str]
    hashtags: dict[str, int]  # As in the table's `top`.
    texts: list[Json]  # Rows of --by text.
    # The first text with the leading rising hashtag. People report news in their own words, so
    # the window's most repeated texts may not mention it.
    rising_text: str | None


class Pictures(NamedTuple):
    """The picture as SVG, and drawn again so that its text can be read on a phone."""

    wide: bytes
    narrow: bytes
    omissions: list[str]


@dataclass(kw_only=True)
class Report:
    """All that the page shows."""

    title: str | None
    sources: list[str]  # Without their folders, which may say more than the user wants to send.
    tweets: list[Tweet]  # After the filters, in time order.
    summary: list[Remark]
    pictures: Pictures
    windows: list[NotableWindow]
    tables: dict[str, LeadingRows]  # By the value of --by.
    settings: PlotSettings
    parser: Parser
    order: str | None


def gather_report(
    collector: PlotCollector, contents: PlotData, options: PictureOptions, sources: Sequence[str]
) -> Report:
    corpus = collector.corpus
    run = corpus.run
    tables = {}
    breakdowns = {}
    for by in ("hashtag", "topic", "account", "text", "ring"):
        with run.showing_step(f"counting by {by}"):
            try:
                breakdowns[by] = BREAKDOWNS[by](corpus)
            except FieldNeeded as needed:
                tables[by] = LeadingRows([], missing_role=needed.role)
            else:
                tables[by] = _leading_rows(breakdowns[by], breakdowns[by].tweets, LEADING_ROWS)
    with run.showing_step("drawing"):
        pictures = _pictures_of(contents, options)
    windows = [
        _described(point, reasons, collector, breakdowns.get("text"))
        for point, reasons in standing_out(contents.points).items()
    ]
    return Report(
        title=options.title,
        sources=list(map(_name_of_source, sources)),
        tweets=corpus.tweets,
        summary=list(run.reader.tally.lines()),
        pictures=pictures,
        windows=sorted(windows, key=lambda window: window.point.time),
        tables=tables,
        settings=collector.settings,
        parser=run.reader.parser,
        order=run.reader.order,
    )


def _name_of_source(source: str) -> str:
    return "standard input" if source == "-" else os.path.basename(os.path.abspath(source))


def _leading_rows(breakdown: Breakdown, tweets: list[Tweet], count: int) -> LeadingRows:
    rows = list(islice(breakdown.rows(tweets), count + 1))
    records = [dict(zip(breakdown.columns, row, strict=True)) for row in rows[:count]]
    return LeadingRows(records, has_more=len(rows) > count)


def _pictures_of(contents: PlotData, options: PictureOptions) -> Pictures:
    untitled = options._replace(title="")  # The page has the title.
    wide = draw(contents, untitled)
    size = PHONE_SIZE if contents.graph and options.wants("graph") else PHONE_SIZE_WITHOUT_GRAPH
    narrow = draw(contents, untitled._replace(size=size, may_drop_panels=True))
    return Pictures(wide.saved_as("svg"), narrow.saved_as("svg"), wide.omissions)


def _described(
    point: Point, reasons: list[str], collector: PlotCollector, by_text: Breakdown | None
) -> NotableWindow:
    corpus = collector.corpus
    in_table = window_ending_at(point.time, corpus.as_read, collector.schedule).tweets
    tweets = _tweets_during(point, corpus)
    hashtags = most_used_tags(in_table, TOP_SHOWN)
    texts = _leading_rows(by_text, tweets, TEXTS_OF_WINDOW).rows if by_text else []
    rising_text = _first_text_with(point.rising[0].tag, tweets) if point.rising else None
    return NotableWindow(point, reasons, hashtags, texts, rising_text)


def _first_text_with(tag: str, tweets: list[Tweet]) -> str | None:
    texts = (tweet.text for tweet in tweets if tag in tweet.hashtags)
    return next(filter(None, texts), None)


def _tweets_during(point: Point, corpus: Corpus) -> list[Tweet]:
    """Return a window's tweets as --by has them, and so with any that came late."""
    first = bisect_left(corpus.tweets, point.start, key=time_of)
    beyond = bisect_left(corpus.tweets, point.time, key=time_of)
    return corpus.tweets[first:beyond]


# Which windows stand out. docs/report.md gives these rules.


BUSY = 2  # A window is busy if it has so many times the tweets of the median window.


class Criterion(NamedTuple):
    """One way in which a window can stand out."""

    score: Callable[[Point], float]  # Above 0, if the window stands out in this way.
    reason: Callable[[Point], str]
    most: int  # How many windows it may choose.


def standing_out(points: Sequence[Point]) -> dict[Point, list[str]]:
    """Return a few windows that do not overlap, each with all the ways in which it stands out."""
    used = [point for point in points if point.tweets]
    if not used:
        return {}
    criteria = list(_criteria_for(used))
    chosen: list[Point] = []
    for criterion in criteria:
        candidates = [point for point in used if criterion.score(point) > 0]
        candidates.sort(key=criterion.score, reverse=True)
        for point in _apart(candidates, criterion.most):
            if not any(_overlap(point, other) for other in chosen):
                chosen.append(point)
    return {
        point: [criterion.reason(point) for criterion in criteria if criterion.score(point) > 0]
        for point in chosen
    }


def _apart(points: list[Point], most: int) -> list[Point]:
    """Return the first few points whose windows do not overlap one another."""
    kept: list[Point] = []
    for point in points:
        if len(kept) < most and not any(_overlap(point, other) for other in kept):
            kept.append(point)
    return kept


def _overlap(one: Point, other: Point) -> bool:
    return one.start < other.time and other.start < one.time


def _criteria_for(points: list[Point]) -> Iterator[Criterion]:
    volumes = [point.tweets or 0 for point in points]
    most = max(volumes)
    busy = BUSY * median(volumes)
    busiest = points[volumes.index(most)]

    def volume(point: Point) -> float:
        tweets = point.tweets or 0
        return tweets if tweets >= busy or point is busiest else 0

    def why_busy(point: Point) -> str:
        if point.tweets == most:
            return "No window has more tweets."
        return "It has at least twice the tweets of a typical window."

    yield Criterion(volume, why_busy, most=2)
    yield Criterion(attrgetter("rise"), lambda _: "It has rising hashtags.", most=2)
    if points[0].band:
        yield Criterion(
            _shared_excess, lambda _: "Its shared degree is above the baseline.", most=2
        )
        yield Criterion(
            _degree_excess, lambda _: "Its average degree is above the baseline.", most=1
        )
        yield Criterion(
            _shared_shortfall, lambda _: "Its shared degree is below the baseline.", most=1
        )


def _shared_excess(point: Point) -> float:
    assert point.band
    return (point.shared or 0) - point.band.shared_high


def _degree_excess(point: Point) -> float:
    assert point.band
    return point.degree - point.band.degree_high


def _shared_shortfall(point: Point) -> float:
    assert point.band
    return point.band.shared_low - (point.shared or 0)
