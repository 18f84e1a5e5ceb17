"""The rows of `hashtag-trends --by`. docs/trends.md says what each column means."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import ClassVar, NamedTuple

from average_degree import Failure
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import account_of, id_of_account
from tweet_tools.analysis.counts import (
    author_of,
    by_hashtag,
    count_retweets,
    most_used_tags,
    time_of,
    voice_of,
    voices_among,
)
from tweet_tools.analysis.pipeline import Corpus
from tweet_tools.analysis.rings import RingRow, ring_rows
from tweet_tools.analysis.texts import example_of, group_by_text
from tweet_tools.analysis.topics import rank_of, ranked
from tweet_tools.analysis.tweet_fields import TweetFields, fields_in_blocks
from tweet_tools.export.text import join_with_spaces

Cells = tuple[object, ...]


class TopAccount(NamedTuple):
    """The account whose words most of some tweets carry."""

    name: str | None = None
    tweets: int = 0


class Breakdown(ABC):
    """One --by table. It is set up from the whole input, and makes rows for that or a window."""

    columns: ClassVar[tuple[str, ...]]
    needs_all_tweets: ClassVar[bool] = False  # If not, it sees only those that have hashtags.

    def __init__(self, corpus: Corpus) -> None:
        self.tweets = corpus.tweets if self.needs_all_tweets else corpus.tagged
        self.accounts = corpus.run.accounts.as_spelt_in(self.tweets)
        self.zone = corpus.run.window_options.zone
        self.spell = cache(self.zone.spell)  # Many rows share a second.
        self.has_authors = any(tweet.author for tweet in self.tweets)

    @abstractmethod
    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        """Yield the rows of some tweets that are in time order, the leading row first."""

    def top_account(self, tweets: list[Tweet]) -> TopAccount:
        """Return the account that wrote the most of some tweets. Ties go by name."""
        voice = tweets[0].voice
        if len(tweets) == 1 or all(tweet.voice == voice for tweet in tweets):  # As in most rows.
            account = account_of(voice)
            return TopAccount(self.accounts.name(account), len(tweets)) if account else TopAccount()
        leading = []
        most = 0
        for voice, count in Counter(map(voice_of, tweets)).most_common():
            if count < most:
                break
            account = account_of(voice)
            if account:
                leading.append(account)
                most = count
        return TopAccount(min(map(self.accounts.name, leading), default=None), most)


def _hashtags_cell(tweets: list[Tweet], most: int | None = None) -> str:
    """List the hashtags of some tweets, the most used first."""
    tags = tweets[0].hashtags
    if len(tweets) == 1 or all(tweet.hashtags == tags for tweet in tweets):  # As in most rows.
        return join_with_spaces(sorted(tags)[:most]) if tags else ""
    return join_with_spaces(most_used_tags(tweets, most))


class FieldNeeded(Failure):
    """A table needs a field that no tweet has."""

    def __init__(self, table: str, role: str) -> None:
        cure = f"name it with --column {role}=NAME"
        super().__init__(f"--by {table} needs the {role} field, which no tweet has; {cure}")
        self.role = role


# By hashtag and by topic.


SHARE_DECIMALS = 3


class UsageColumns(NamedTuple):
    """The columns that hashtags and topics have alike."""

    tweets: int
    retweets: int
    authors: int | None
    voices: int
    top_account: str | None
    top_share: float | None
    first: str


class CountedGroup(NamedTuple):
    """A hashtag or a topic, with its tweets in one window."""

    name: str
    tweets: list[Tweet]
    usage: UsageColumns
    rank: tuple[int, int, str]


class WithTopics(Breakdown):
    """What the tables by hashtag and by topic share."""

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self.topics = corpus.topics
        corpus.run.note(self.topics.remarks())
        self.window: list[Tweet] = []  # The tweets that were counted last,
        self.groups: dict[str, CountedGroup] = {}  # and their hashtags or topics.

    @abstractmethod
    def grouped(self, tweets: list[Tweet]) -> dict[str, list[Tweet]]:
        """Return the tweets of each hashtag or topic."""

    def counted(self, tweets: list[Tweet]) -> list[CountedGroup]:
        """Return the hashtags or topics of a window's tweets, in the order of the table.

        If the window overlaps the last one, only those that gain or lose a tweet are counted again.
        """
        last = self.window
        self.window = tweets
        if _slides_forward(last, tweets):
            lost = self.grouped(last[: bisect_left(last, tweets[0].time, key=time_of)])
            gained = self.grouped(tweets[bisect_right(tweets, last[-1].time, key=time_of) :])
        else:
            self.groups = {}
            lost = {}
            gained = self.grouped(tweets)
        for name in lost | gained:
            earlier = self.groups.pop(name, None)
            kept = earlier.tweets[len(lost.get(name, ())) :] if earlier else []
            its_tweets = kept + gained.get(name, [])
            if its_tweets:
                usage = self.usage(its_tweets)
                rank = rank_of(name, usage.voices, usage.tweets)
                self.groups[name] = CountedGroup(name, its_tweets, usage, rank)
        return sorted(self.groups.values(), key=attrgetter("rank"))

    def usage(self, tweets: list[Tweet]) -> UsageColumns:
        authors = set(filter(None, map(author_of, tweets)))
        top = self.top_account(tweets)
        top_share = round(top.tweets / len(tweets), SHARE_DECIMALS) if top.name else None
        return UsageColumns(
            tweets=len(tweets),
            retweets=count_retweets(tweets),
            authors=len(authors) if self.has_authors else None,
            voices=voices_among(tweets),
            top_account=top.name,
            top_share=top_share,
            first=self.spell(tweets[0].time),
        )


def _slides_forward(earlier: list[Tweet], later: list[Tweet]) -> bool:
    """Return whether a window's tweets start within an earlier window's, and end no sooner."""
    if not earlier or not later:
        return False
    return earlier[0].time <= later[0].time <= earlier[-1].time <= later[-1].time


class ByHashtag(WithTopics):
    """The table with a row for each hashtag."""

    columns = ("hashtag", *UsageColumns._fields, "topic")

    def grouped(self, tweets: list[Tweet]) -> dict[str, list[Tweet]]:
        return by_hashtag(tweets)

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        for group in self.counted(tweets):
            yield group.name, *group.usage, self.topics.of_tag.get(group.name)


class ByTopic(WithTopics):
    """The table with a row for each topic."""

    columns = ("topic", *UsageColumns._fields, "hashtags")

    def grouped(self, tweets: list[Tweet]) -> dict[str, list[Tweet]]:
        return self.topics.grouped(tweets)

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        tags_by_topic = defaultdict(list)
        of_tag = self.topics.of_tag
        in_topics = {tag: some for tag, some in by_hashtag(tweets).items() if tag in of_tag}
        for tag in ranked(in_topics):
            tags_by_topic[of_tag[tag.name]].append(tag.name)
        for group in self.counted(tweets):
            yield group.name, *group.usage, join_with_spaces(tags_by_topic[group.name])


# By ring.


class ByRing(Breakdown):
    """The table with a row for each ring of accounts."""

    columns = RingRow._fields

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        if self.tweets and not self.has_authors:
            raise FieldNeeded("ring", "author")
        if self.tweets and all(tweet.is_retweet is None for tweet in self.tweets):
            corpus.run.warn(
                "No field tells which tweets are retweets, so accounts that retweeted the same "
                "hashtags may look like a ring."
            )

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        yield from ring_rows(tweets, self.accounts, self.zone)


# By text.


class TextRow(NamedTuple):
    """One row of the table by text."""

    tweets: int
    retweets: int
    writers: int | None
    top_account: str | None
    first: str
    last: str
    hashtags: str
    id: str | None
    text: str | None


class ByText(Breakdown):
    """Texts are grouped over the whole input, so a text has the same example in every window."""

    columns = TextRow._fields
    needs_all_tweets = True

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        if self.tweets and not any((tweet.original or tweet).text for tweet in self.tweets):
            raise FieldNeeded("text", "text")
        self.groups = group_by_text(self.tweets)
        self.examples = list(map(example_of, self.groups))  # By the number of the text.
        for number, tweets in enumerate(self.groups):
            for tweet in tweets:
                tweet.text_number = number

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        groups = self.groups if tweets is self.tweets else _by_text_number(tweets)
        return map(self.row, sorted(groups, key=self.rank_of))

    def rank_of(self, tweets: list[Tweet]) -> tuple[int, int, str, str]:
        example = self.examples[tweets[0].text_number]
        return -len(tweets), tweets[0].time, example.text or "", example.id or ""

    def row(self, tweets: list[Tweet]) -> TextRow:
        example = self.examples[tweets[0].text_number]
        writers = {tweet.author for tweet in tweets if tweet.author and not tweet.is_retweet}
        return TextRow(
            tweets=len(tweets),
            retweets=count_retweets(tweets),
            writers=len(writers) if self.has_authors else None,
            top_account=self.top_account(tweets).name,
            first=self.spell(tweets[0].time),
            last=self.spell(tweets[-1].time),
            hashtags=_hashtags_cell(tweets),
            id=example.id,
            text=example.text,
        )


def _by_text_number(tweets: list[Tweet]) -> list[list[Tweet]]:
    groups = defaultdict(list)
    for tweet in tweets:
        groups[tweet.text_number].append(tweet)
    return list(groups.values())


# By account.


ACCOUNT_HASHTAGS = 3


class AccountRow(NamedTuple):
    """One row of the table by account."""

    account: str
    id: str | None
    tweets: int
    retweets: int
    retweeted: int
    first: str
    last: str
    hashtags: str


class ByAccount(Breakdown):
    """The table with a row for each account that posted or was retweeted."""

    columns = AccountRow._fields
    needs_all_tweets = True

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        if self.tweets and not self.has_authors:
            raise FieldNeeded("account", "author")

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        posted = defaultdict(list)  # By account: its tweets and its retweets,
        retweets_of = defaultdict(list)  # and the retweets of its tweets.
        for tweet in tweets:
            if tweet.author:
                posted[tweet.author].append(tweet)
            original_author = account_of(tweet.voice) if tweet.is_retweet else None
            if original_author:
                retweets_of[original_author].append(tweet)
        with_its_words = Counter(
            tweet.voice if tweet.is_retweet else tweet.author for tweet in tweets
        )

        def order_of(account: str) -> tuple[int, int, str, str]:
            tweets_posted = len(posted.get(account, ()))
            return -with_its_words[account], -tweets_posted, self.accounts.name(account), account

        for account in sorted(posted.keys() | retweets_of.keys(), key=order_of):
            yield self.row(account, posted.get(account, []), retweets_of.get(account, []))

    def row(self, account: str, posted: list[Tweet], retweets_of_it: list[Tweet]) -> AccountRow:
        described = posted or retweets_of_it  # An account may be only retweeted.
        return AccountRow(
            account=self.accounts.name(account),
            id=id_of_account(account),
            tweets=len(posted),
            retweets=count_retweets(posted),
            retweeted=len(retweets_of_it),
            first=self.spell(described[0].time),
            last=self.spell(described[-1].time),
            hashtags=_hashtags_cell(described, ACCOUNT_HASHTAGS),
        )


# By tweet.


class ByTweet(Breakdown):
    """The table with a row for each tweet."""

    columns = TweetFields._fields
    needs_all_tweets = True

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        for fields in fields_in_blocks(tweets, self.accounts):
            times = list(map(self.spell, fields.time))
            hashtags = [join_with_spaces(tags) if tags else "" for tags in fields.hashtags]
            yield from zip(*fields._replace(time=times, hashtags=hashtags), strict=True)


BREAKDOWNS: dict[str, type[Breakdown]] = {
    "hashtag": ByHashtag,
    "topic": ByTopic,
    "ring": ByRing,
    "text": ByText,
    "account": ByAccount,
    "tweet": ByTweet,
}
