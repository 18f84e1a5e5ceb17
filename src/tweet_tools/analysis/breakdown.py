"""Who used each hashtag or topic: the rows of `--by hashtag` and `--by topic`."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tweet_tools.analysis.accounts import Accounts, source_of
from tweet_tools.analysis.corpus import Corpus, by_hashtag
from tweet_tools.analysis.counts import count_retweets
from tweet_tools.analysis.schedule import Schedule, Span
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.analysis.voices import Tweet, time_of
from tweet_tools.analysis.zone import Zone
from tweet_tools.export.words import spaced

SHARE_DECIMALS = 3
Cells = tuple[object, ...]


class Use(NamedTuple):
    """The columns that hashtags and topics have alike. docs/trends.md says what each means."""

    tweets: int
    retweets: int
    authors: int | None
    voices: int
    top_account: str | None
    top_share: float | None
    first: str


HASHTAG_COLUMNS = ("hashtag", *Use._fields, "topic")
TOPIC_COLUMNS = ("topic", *Use._fields, "hashtags")
SPAN_COLUMNS = ("start", "time")


class Breakdown:
    """Gives rows for any of the tweets that it was made from. Those must be in time order."""

    def __init__(self, tweets: list[Tweet], accounts: Accounts, zone: Zone) -> None:
        self.accounts = accounts
        self.zone = zone
        self.topics = Topics(tweets)
        self.has_authors = any(tweet.author for tweet in tweets)

    def hashtag_rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        groups = by_hashtag(tweets)
        for standing in ranked(groups):
            tag = standing.name
            yield tag, *self.use(groups[tag], standing.voices), self.topics.of_tag.get(tag)

    def topic_rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        tags_by_topic = defaultdict(list)
        of_tag = self.topics.of_tag
        in_topics = {tag: some for tag, some in by_hashtag(tweets).items() if tag in of_tag}
        for standing in ranked(in_topics):
            tags_by_topic[of_tag[standing.name]].append(standing.name)
        groups = self.topics.grouped(tweets)
        for standing in ranked(groups):
            topic = standing.name
            tags = spaced(tags_by_topic[topic])
            yield topic, *self.use(groups[topic], standing.voices), tags

    def use(self, tweets: list[Tweet], voices: int) -> Use:
        authors = {tweet.author for tweet in tweets if tweet.author}
        sources = Counter(map(self.accounts.identify, filter(None, map(source_of, tweets))))
        top_account = top_share = None
        if sources:
            most = max(sources.values())
            leading = [account for account, count in sources.items() if count == most]
            top_account = min(map(self.accounts.name, leading))
            top_share = round(most / len(tweets), SHARE_DECIMALS)
        return Use(
            tweets=len(tweets),
            retweets=count_retweets(tweets),
            authors=len(authors) if self.has_authors else None,
            voices=voices,
            top_account=top_account,
            top_share=top_share,
            first=self.zone.spell(tweets[0].time),
        )


def used_windows(corpus: Corpus, schedule: Schedule) -> Iterator[tuple[Span, list[Tweet]]]:
    """Yield each window that has tweets with hashtags, up to the first after the newest tweet."""
    tweets = corpus.tweets
    if not tweets:
        return
    time = tweets[0].time
    while time <= corpus.newest:
        span = schedule.span_after(time)
        first = bisect_left(tweets, span.start, key=time_of)
        beyond = bisect_left(tweets, span.end, key=time_of)
        if first < beyond:
            yield span, tweets[first:beyond]
            time = span.end
        elif beyond < len(tweets):
            time = tweets[beyond].time  # So a long gap costs nothing.
        else:
            return
