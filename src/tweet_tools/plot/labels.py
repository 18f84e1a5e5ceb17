"""The words in a picture or a graph file: titles, captions, times and filters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

import networkx

from average_degree import RELEASE, UNITS
from tweet_tools.analysis.calendar import Length, Unit, Zone
from tweet_tools.analysis.counts import most_used_tags
from tweet_tools.analysis.filters import Filters, without_sign
from tweet_tools.plot.data import Bin, PlotData, PlotSettings, ShownWindow, Volume

KEY = "A larger dot or a wider line is in more tweets. A faint line has only one voice."
LONGEST_DRAWN = "Drawn: the 70 most used hashtags and 70 others."  # For `drawn_in_words`.
MOST_LISTED = 12  # Of the hashtags or accounts that a filter names.
MOST_LISTED_BRIEFLY = 3


def default_title(window: Length | None) -> str:
    title = "Average degree of the hashtag graph"
    return f"{title}, over a {length_in_words(window)} window" if window else title


def heading(shown: ShownWindow, graph: networkx.Graph[str], zone: Zone) -> str:
    when = period_in_words(max(shown.start, 0), shown.end, zone)
    if networkx.is_empty(graph):
        return f"No two hashtags shared a tweet from {when}"
    return f"{shown.why.capitalize()}: {when}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def size_of_graph(graph: networkx.Graph[str]) -> str:
    linked = len(graph) - networkx.number_of_isolates(graph)
    if not linked:
        return ""
    shared = sum(edge["voices"] > 1 for _, _, edge in graph.edges(data=True))
    links = counted(graph.number_of_edges(), "link")
    return f"{linked:,} linked hashtags and {links}, {shared:,} shared."


def drawn_in_words(shown: ShownWindow, drawn: set[str]) -> str:
    """Say which hashtags of a window are drawn, unless they all are."""
    ranking = most_used_tags(shown.tweets, len(drawn) + 1)
    if len(ranking) <= len(drawn):
        return ""
    leading = len(list(takewhile(drawn.__contains__, ranking)))
    others = f" and {counted(len(drawn) - leading, 'other')}" if leading < len(drawn) else ""
    return f"Drawn: the {leading} most used hashtags{others}."


def volume_key(volume: Volume) -> str:
    if not volume.length:
        return "tweets in each window"
    return f"tweets in {length_in_words(volume.length)} bins"


def names_of_busiest(busiest: Bin, zone: Zone) -> list[str]:
    """Return labels for the highest bar, the longest first."""
    when = period_in_words(max(busiest.start, 0), busiest.end, zone)
    tweets = counted(busiest.tweets, "tweet")
    return [f"busiest: {tweets}, {when}", f"busiest: {tweets}", f"{busiest.tweets:,}"]


def coverage_in_words(contents: PlotData) -> Iterator[str]:
    """Yield a sentence on how many of the tweets the topics cover, if there are any topics."""
    coverage = contents.coverage
    if not coverage or not coverage.topics:
        return
    of_all = _percent(coverage.in_any_topic, coverage.tweets)
    sentence = f"Topics cover {of_all} of all tweets"
    if 0 < len(contents.topics) < coverage.topics:
        of_drawn = _percent(coverage.in_leading_topics, coverage.tweets)
        sentence += f"; the {len(contents.topics)} drawn, of {coverage.topics:,}, cover {of_drawn}"
    yield sentence + "."


def _percent(part: int, whole: int) -> str:
    """
    >>> _percent(7, 100), _percent(1, 1000)
    ('7%', 'under 1%')
    """
    return f"{part / whole:.0%}" if 100 * part >= whole else "under 1%"


def footnote(settings: PlotSettings | None, most_listed: int = MOST_LISTED) -> str:
    """Say how the picture was made. A saved table does not tell its settings."""
    made_with = f"Drawn by {RELEASE}."
    if not settings:
        return made_with
    sentences = [f"{windows_in_words(settings)}.", filters_in_words(settings, most_listed)]
    if settings.samples:
        sentences.append(
            f"The band is from {settings.samples:,} samples, in which a tweet and its retweets "
            "count once."
        )
    return " ".join([*sentences, made_with])


# Times, lengths and filters in words.


def day_and_clock(time: int, zone: Zone) -> tuple[str, str]:
    date = zone.date_of(time)
    return date.strftime("%Y-%m-%d"), date.strftime("%H:%M:%S")


def period_in_words(start: int, end: int, zone: Zone) -> str:
    """
    >>> period_in_words(0, 90, Zone()), period_in_words(0, 86400, Zone())
    ('1970-01-01 00:00:00 to 00:01:30', '1970-01-01 00:00 to 1970-01-02 00:00')
    """
    start_day, start_clock = day_and_clock(start, zone)
    end_day, end_clock = day_and_clock(end, zone)
    if start % 60 == end % 60 == 0:
        start_clock = start_clock.removesuffix(":00")
        end_clock = end_clock.removesuffix(":00")
    until = end_clock if end_day == start_day else f"{end_day} {end_clock}"
    return f"{start_day} {start_clock} to {until}"


def length_in_words(length: Length) -> str:
    """
    >>> length_in_words(Length(7200)), length_in_words(Length(1, Unit.WEEK))
    ('2-hour', '1-week')
    """
    if length.unit is Unit.SECOND and length.count > 60:
        for unit, name in (("d", "day"), ("h", "hour"), ("m", "minute")):
            if length.count % UNITS[unit] == 0:
                return f"{length.count // UNITS[unit]}-{name}"
    return f"{length.count}-{length.unit.name.lower()}"


def windows_in_words(settings: PlotSettings) -> str:
    windows = f"{length_in_words(settings.window)} windows"
    if settings.window_options.every:
        windows += f" at {length_in_words(settings.window_options.every)} steps"
    return f"{windows}, in {settings.zone}"


def filters_in_words(settings: PlotSettings, most: int | None = None) -> str:
    """Say all that a reader needs to get the same numbers. Lists are cut to the most items."""
    filters = settings.filters
    sentences = ["Hashtags match by case." if filters.match_case else "Hashtags match in any case."]
    if filters.long_list:
        sentences.append(f"Tweets with {filters.long_list} or more hashtags share one voice.")
    else:
        sentences.append("Long lists of hashtags keep their voices.")
    if settings.has_inferred_retweets:
        sentences.append("Copies of another account's text count as retweets.")
    elif filters.no_infer_retweets:
        sentences.append("Only marked retweets count as retweets.")
    kept = "; ".join(_kept_by(filters, settings.zone, most))
    left_out = "; ".join(_left_out_by(filters, most))
    if kept:
        sentences.append(f"Only tweets {kept}.")
    if left_out:
        sentences.append(f"Left out: {left_out}.")
    if not kept and not left_out:
        sentences.append("No filters.")
    return " ".join(sentences)


def _kept_by(filters: Filters, zone: Zone, most: int | None) -> Iterator[str]:
    if filters.hashtag:
        yield f"with {_listed_hashtags(filters.hashtag, most, ' or ')}"
    if filters.contains:
        quoted = [f"“{text}”" for text in filters.contains]
        yield f"containing {listed(quoted, most, ' or ')}"
    if filters.author:
        yield f"by {listed(filters.author, most, ' or ')} and retweets of them"
    if filters.lang:
        yield f"in {listed(filters.languages, most)}"
    if filters.since is not None:
        yield f"from {zone.spell(filters.since)}"
    if filters.until is not None:
        yield f"before {zone.spell(filters.until)}"


def _left_out_by(filters: Filters, most: int | None) -> Iterator[str]:
    if filters.exclude:
        yield _listed_hashtags(filters.exclude, most)
    if filters.exclude_author:
        yield f"tweets by {listed(filters.exclude_author, most)} and retweets of them"
    if filters.no_retweets:
        yield "retweets"
    if filters.max_hashtags is not None:
        yield f"tweets with over {filters.max_hashtags} hashtags"


def _listed_hashtags(tags: Sequence[str], most: int | None, separator: str = ", ") -> str:
    return listed(["#" + without_sign(tag) for tag in tags], most, separator)


def listed(items: Sequence[str], most: int | None, separator: str = ", ") -> str:
    """
    >>> listed("abc", 2), listed("abc", None)
    ('a, b and 1 more', 'a, b, c')
    """
    named = items[:most]
    rest = len(items) - len(named)
    return separator.join(named) + (f" and {rest} more" if rest else "")
