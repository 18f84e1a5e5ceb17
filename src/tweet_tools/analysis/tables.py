"""The tables of `hashtag-trends --by`, and the columns of every table."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_tools.analysis.accounts import Accounts, account_of
from tweet_tools.analysis.calendar import Schedule, WindowOptions, WindowSpan, Zone
from tweet_tools.analysis.counts import by_hashtag, count_retweets, time_of
from tweet_tools.analysis.pipeline import Corpus
from tweet_tools.analysis.rings import RingRow, ring_rows
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli.errors import WrongCall
from tweet_tools.export.text import join_with_spaces

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

# The rows by hashtag and by topic.


SHARE_DECIMALS = 3
Cells = tuple[object, ...]


class UsageColumns(NamedTuple):
    """The columns that hashtags and topics have alike. docs/trends.md says what each means."""

    tweets: int
    retweets: int
    authors: int | None
    voices: int
    top_account: str | None
    top_share: float | None
    first: str


HASHTAG_COLUMNS = ("hashtag", *UsageColumns._fields, "topic")
TOPIC_COLUMNS = ("topic", *UsageColumns._fields, "hashtags")
SPAN_COLUMNS = ("start", "time")


class Breakdown:
    """Makes the rows by hashtag or by topic, for all of a corpus or for one window of it."""

    def __init__(self, tweets: list[Tweet], accounts: Accounts, zone: Zone) -> None:
        self.accounts = accounts
        self.zone = zone
        self.topics = Topics(tweets)
        self.has_authors = any(tweet.author for tweet in tweets)

    def hashtag_rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        groups = by_hashtag(tweets)
        for group in ranked(groups):
            tag = group.name
            yield tag, *self.use(groups[tag], group.voices), self.topics.of_tag.get(tag)

    def topic_rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        tags_by_topic = defaultdict(list)
        of_tag = self.topics.of_tag
        in_topics = {tag: some for tag, some in by_hashtag(tweets).items() if tag in of_tag}
        for group in ranked(in_topics):
            tags_by_topic[of_tag[group.name]].append(group.name)
        groups = self.topics.grouped(tweets)
        for group in ranked(groups):
            topic = group.name
            tags = join_with_spaces(tags_by_topic[topic])
            yield topic, *self.use(groups[topic], group.voices), tags

    def use(self, tweets: list[Tweet], voices: int) -> UsageColumns:
        authors = {tweet.author for tweet in tweets if tweet.author}
        sources = Counter(filter(None, [account_of(tweet.voice) for tweet in tweets]))
        top_account = top_share = None
        if sources:
            most = max(sources.values())
            leading = [account for account, count in sources.items() if count == most]
            top_account = min(map(self.accounts.name, leading))
            top_share = round(most / len(tweets), SHARE_DECIMALS)
        return UsageColumns(
            tweets=len(tweets),
            retweets=count_retweets(tweets),
            authors=len(authors) if self.has_authors else None,
            voices=voices,
            top_account=top_account,
            top_share=top_share,
            first=self.zone.spell(tweets[0].time),
        )


def _used_windows(corpus: Corpus, schedule: Schedule) -> Iterator[tuple[WindowSpan, list[Tweet]]]:
    """Yield each window that has tweets with hashtags, up to the first after the newest tweet."""
    tweets = corpus.tweets
    if not tweets:
        return
    time = tweets[0].time
    while time <= corpus.run.newest:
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


# Choosing the table.


COLUMNS_BY = {"hashtag": HASHTAG_COLUMNS, "topic": TOPIC_COLUMNS, "ring": RingRow._fields}
OWN_HEADERS = [
    TableRow._fields,
    TableRow._fields[:-1],  # Tables were saved without `start`.
    *COLUMNS_BY.values(),
    (*SPAN_COLUMNS, *HASHTAG_COLUMNS),
    (*SPAN_COLUMNS, *TOPIC_COLUMNS),
]


def columns_of(by: str | None, window_options: WindowOptions) -> tuple[str, ...]:
    """Return a table's columns, or refuse what it cannot have."""
    if by is None:
        return TableRow._fields
    if by not in COLUMNS_BY:
        raise WrongCall(f"a table is by hashtag, topic or ring, not by {by!r}")
    if by == "ring" and (window_options.every or window_options.window):
        raise WrongCall("rings have no windows; choose their period with --since and --until")
    if window_options.every:
        return (*SPAN_COLUMNS, *COLUMNS_BY[by])
    if window_options.window:
        raise WrongCall("--by covers the whole input; for a row in each --window, add --every")
    return COLUMNS_BY[by]


def rows_by(by: str, corpus: Corpus) -> Iterator[Cells]:
    """Yield the rows of a corpus that has been read to its end."""
    run = corpus.run
    accounts = run.accounts
    accounts.learn_spellings(corpus.tweets)
    zone = run.window_options.zone
    if by == "ring":
        _check_for_rings(corpus)
        yield from ring_rows(corpus.tweets, accounts, zone)
        return
    breakdown = Breakdown(corpus.tweets, accounts, zone)
    run.note(breakdown.topics.remarks())
    rows_of = breakdown.hashtag_rows if by == "hashtag" else breakdown.topic_rows
    if not run.window_options.every:
        yield from rows_of(corpus.tweets)
        return
    schedule = run.window_options.schedule(run.window_options.every)
    run.reader.tally.window_seconds = schedule.longest
    for span, tweets in _used_windows(corpus, schedule):
        start, end = zone.spell(span.start), zone.spell(span.end)
        for row in rows_of(tweets):
            yield start, end, *row


def _check_for_rings(corpus: Corpus) -> None:
    if not corpus.tweets:
        return
    if not any(tweet.author for tweet in corpus.tweets):
        cure = "name it with --column author=NAME"
        raise Failure(f"--by ring needs an author field, which no tweet has; {cure}")
    if all(tweet.is_retweet is None for tweet in corpus.tweets):
        corpus.run.warn("No field tells retweets, so those who retweeted one list pass for a ring.")
