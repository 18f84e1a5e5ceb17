"""The panel of the leading topics' voices, whose keys are also those of the graph's dots."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import Literal

import numpy
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tweet_tools.figure.contents import LeadingTopic, Point
from tweet_tools.figure.style import (
    CURVE,
    OTHER_TOPICS,
    Lettering,
    Look,
    days_of,
    label_of,
    letters_in,
    looks_of,
)

KEY_COLUMNS = 2
LONGEST_KEY = 46  # Letters.
MARKS = 6  # On each curve. With them it can be told without its colour.


def rows_of_keys(topics: Sequence[LeadingTopic]) -> int:
    return ceil((len(topics) + 1) / KEY_COLUMNS)


def topic_label(topic: LeadingTopic) -> str:
    labels = list(map(label_of, topic.leading_tags))
    while len(labels) > 1 and letters_in(" ".join(labels)) > LONGEST_KEY:
        labels.pop()
    return " ".join(labels)


def topic_keys(topics: Sequence[LeadingTopic], lettering: Lettering) -> list[Line2D]:
    def key(label: str, look: Look, line: Literal["solid", "none"]) -> Line2D:
        lettering.drawn(label)
        return Line2D([], [], label=label, color=look.colour, marker=look.marker, linestyle=line)

    looks = looks_of(topics)
    keys = [key(topic_label(topic), looks[topic.name], "solid") for topic in topics]
    return [*keys, key("any other hashtag, in the graph", OTHER_TOPICS, "none")]


def draw_topic_curves(axes: Axes, topics: Sequence[LeadingTopic], stretch: Sequence[Point]) -> None:
    days = days_of(stretch)
    looks = looks_of(topics)
    for rank, topic in enumerate(topics):
        look = looks[topic.name]
        voices = numpy.array([point.topic_voices[rank] for point in stretch])
        layer = 3 - rank / 10  # The leading topic lies on top.
        axes.plot(days, voices, color=look.colour, zorder=layer, gid=f"topic-{rank + 1}", **CURVE)
        shares = (numpy.arange(MARKS) + (rank + 0.5) / len(topics)) / MARKS  # Each has its own.
        at = days[0] + shares * (days[-1] - days[0])
        heights = voices[numpy.searchsorted(days, at)]
        used = heights > 0
        axes.plot(at[used], heights[used], look.marker, color=look.colour, zorder=3)
