"""The picture's title, the lines above its graph, and the note at its foot."""

from __future__ import annotations

from itertools import takewhile

import networkx

from tweet_tools.analysis.lengths import Length
from tweet_tools.analysis.zone import Zone
from tweet_tools.figure.contents import Method, Shown
from tweet_tools.figure.shown_graph import most_used_tags
from tweet_tools.figure.wording import filters_in_words, length_in_words, period_in_words

KEY = "A larger dot or a wider line is in more tweets. A faint line has only one voice."
MOST_LISTED = 12  # Of the hashtags or accounts that were left out.


def default_title(window: Length | None) -> str:
    title = "Average degree of the hashtag graph"
    return f"{title}, over a {length_in_words(window)} window" if window else title


def heading(shown: Shown, graph: networkx.Graph[str], zone: Zone) -> str:
    when = period_in_words(max(shown.start, 0), shown.end, zone)
    if networkx.is_empty(graph):
        return f"No two hashtags shared a tweet from {when}"
    return f"{shown.why.capitalize()}: {when}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def graph_key(shown: Shown, graph: networkx.Graph[str], drawn: set[str]) -> str:
    lone = networkx.number_of_isolates(graph)
    linked = len(graph) - lone
    text = ""
    if linked:
        shared = sum(edge["voices"] > 1 for _, _, edge in graph.edges(data=True))
        links = counted(graph.number_of_edges(), "link")
        text = f"{linked:,} linked hashtags and {links}, {shared:,} shared. "
    ranking = most_used_tags(shown.tweets, len(drawn) + 1)
    if len(ranking) > len(drawn):
        leading = len(list(takewhile(drawn.__contains__, ranking)))
        text += f"Drawn: the {leading} most used hashtags"
        text += f" and {counted(len(drawn) - leading, 'other')}." if leading < len(drawn) else "."
    return f"{text}\n{KEY}".strip()


def footnote(method: Method) -> str:
    windows = f"{length_in_words(method.window)} windows"
    if method.spacing.every:
        windows += f" at {length_in_words(method.spacing.every)} steps"
    filters = filters_in_words(method.filters, method.zone, MOST_LISTED)
    return f"{windows}, in {method.zone}. {filters}"
