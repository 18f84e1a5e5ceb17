"""The words in a picture or a graph file: titles, captions, times and filters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

import networkx

from average_degree import UNITS
from tweet_tools.analysis.calendar import Length, Unit, Zone
from tweet_tools.analysis.counts import most_used_tags
from tweet_tools.analysis.filters import Filters
from tweet_tools.plot.data import PlotSettings, ShownWindow

KEY = "A larger dot or a wider line is in more tweets. A faint line has only one voice."
MOST_LISTED = 12  # Of the hashtags or accounts that were left out.


def default_title(window: Length | None) -> str:
    title = "Average degree of the hashtag graph"
    return f"{title}, over a {_length_in_words(window)} window" if window else title


def heading(shown: ShownWindow, graph: networkx.Graph[str], zone: Zone) -> str:
    when = _period_in_words(max(shown.start, 0), shown.end, zone)
    if networkx.is_empty(graph):
        return f"No two hashtags shared a tweet from {when}"
    return f"{shown.why.capitalize()}: {when}"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def graph_key(shown: ShownWindow, graph: networkx.Graph[str], drawn: set[str]) -> str:
    lone = networkx.number_of_isolates(graph)
    linked = len(graph) - lone
    text = ""
    if linked:
        shared = sum(edge["voices"] > 1 for _, _, edge in graph.edges(data=True))
        links = _counted(graph.number_of_edges(), "link")
        text = f"{linked:,} linked hashtags and {links}, {shared:,} shared. "
    ranking = most_used_tags(shown.tweets, len(drawn) + 1)
    if len(ranking) > len(drawn):
        leading = len(list(takewhile(drawn.__contains__, ranking)))
        text += f"Drawn: the {leading} most used hashtags"
        text += f" and {_counted(len(drawn) - leading, 'other')}." if leading < len(drawn) else "."
    return f"{text}\n{KEY}".strip()


def footnote(settings: PlotSettings) -> str:
    windows = f"{_length_in_words(settings.window)} windows"
    if settings.window_options.every:
        windows += f" at {_length_in_words(settings.window_options.every)} steps"
    filters = filters_in_words(settings.filters, settings.zone, MOST_LISTED)
    return f"{windows}, in {settings.zone}. {filters}"


# Times, lengths and filters in words.


def day_and_clock(time: int, zone: Zone) -> tuple[str, str]:
    date = zone.date_of(time)
    return date.strftime("%Y-%m-%d"), date.strftime("%H:%M:%S")


def _period_in_words(start: int, end: int, zone: Zone) -> str:
    """
    >>> _period_in_words(0, 90, Zone()), _period_in_words(0, 86400, Zone())
    ('1970-01-01 00:00:00 to 00:01:30', '1970-01-01 00:00 to 1970-01-02 00:00')
    """
    start_day, start_clock = day_and_clock(start, zone)
    end_day, end_clock = day_and_clock(end, zone)
    if start % 60 == end % 60 == 0:
        start_clock = start_clock.removesuffix(":00")
        end_clock = end_clock.removesuffix(":00")
    until = end_clock if end_day == start_day else f"{end_day} {end_clock}"
    return f"{start_day} {start_clock} to {until}"


def _length_in_words(length: Length) -> str:
    """
    >>> _length_in_words(Length(7200)), _length_in_words(Length(1, Unit.WEEK))
    ('2-hour', '1-week')
    """
    if length.unit is Unit.SECOND and length.count > 60:
        for unit, name in (("d", "day"), ("h", "hour"), ("m", "minute")):
            if length.count % UNITS[unit] == 0:
                return f"{length.count // UNITS[unit]}-{name}"
    return f"{length.count}-{length.unit.name.lower()}"


def gap_in_words(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours // 24:,} days" if hours >= 48 else f"{hours} h {minutes} min"


def filters_in_words(filters: Filters, zone: Zone, most: int | None = None) -> str:
    """Say all that a reader needs to get the same numbers. Lists are cut to the most items."""
    sentences = ["Hashtags match by case." if filters.match_case else "Hashtags match in any case."]
    if filters.long_list:
        sentences.append(f"Tweets with {filters.long_list} or more hashtags share one voice.")
    else:
        sentences.append("Long lists of hashtags keep their voices.")
    kept = "; ".join(_kept_by(filters, zone, most))
    left_out = "; ".join(_left_out_by(filters, most))
    if kept:
        sentences.append(f"Only tweets {kept}.")
    if left_out:
        sentences.append(f"Left out: {left_out}.")
    if not kept and not left_out:
        sentences.append("No filters.")
    return " ".join(sentences)


def _kept_by(filters: Filters, zone: Zone, most: int | None) -> Iterator[str]:
    if filters.lang:
        yield f"in {_listed(sorted(filters.languages), most)}"
    if filters.since is not None:
        yield f"from {zone.spell(filters.since)}"
    if filters.until is not None:
        yield f"before {zone.spell(filters.until)}"


def _left_out_by(filters: Filters, most: int | None) -> Iterator[str]:
    if filters.exclude:
        yield _listed(["#" + tag.lstrip("#＃") for tag in filters.exclude], most)
    if filters.exclude_author:
        yield f"tweets by {_listed(filters.exclude_author, most)} and retweets of them"
    if filters.no_retweets:
        yield "retweets"
    if filters.max_hashtags is not None:
        yield f"tweets with over {filters.max_hashtags} hashtags"


def _listed(items: Sequence[str], most: int | None) -> str:
    """
    >>> _listed("abc", 2), _listed("abc", None)
    ('a, b and 1 more', 'a, b, c')
    """
    named = items[:most]
    rest = len(items) - len(named)
    return ", ".join(named) + (f" and {rest} more" if rest else "")
