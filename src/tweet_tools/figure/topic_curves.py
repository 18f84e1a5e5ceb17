"""The voices of the leading topics, in each window of the picture."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tweet_tools.analysis.counts import Usage
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.analysis.voices import Tweet, time_of
from tweet_tools.figure.contents import LEADING_TOPICS, LeadingTopic, Point

ANY_KEY = "topic"  # A `Usage` counts by key, and here there is only one.


class TopicCurves(NamedTuple):
    topics: list[LeadingTopic]
    points: list[Point]  # With their `topic_voices`.


def topic_curves(topics: Topics, tweets: list[Tweet], points: list[Point]) -> TopicCurves:
    groups = topics.grouped(tweets)
    names = [standing.name for standing in ranked(groups)[:LEADING_TOPICS]]
    curves = [voices_over_time(groups[name], points) for name in names]
    return TopicCurves(
        topics=[LeadingTopic(name, topics.leading_tags[name]) for name in names],
        points=[
            point._replace(topic_voices=tuple(voices))
            for point, *voices in zip(points, *curves, strict=True)
        ],
    )


def voices_over_time(tweets: list[Tweet], points: list[Point]) -> Iterator[int]:
    """Slide the points' window over one topic's tweets. Both are in time order."""
    usage = Usage[str]()
    added = removed = 0
    for point in points:
        first = bisect_left(tweets, point.start, lo=removed, key=time_of)
        beyond = bisect_left(tweets, point.time, lo=added, key=time_of)
        for tweet in tweets[added:beyond]:
            usage.add([ANY_KEY], tweet)
        for tweet in tweets[removed:first]:
            usage.remove([ANY_KEY], tweet)
        added, removed = beyond, first
        yield usage.voices(ANY_KEY)
