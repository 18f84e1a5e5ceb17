"""The rows of `hashtag-trends --by`. docs/trends.md says what each column means."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from average_degree import Failure
from tweet_tools.analysis.accounts import account_of, id_of_account
from tweet_tools.analysis.counts import by_hashtag, count_retweets, most_used_tags
from tweet_tools.analysis.pipeline import Corpus
from tweet_tools.analysis.rings import RingRow, ring_rows
from tweet_tools.analysis.texts import example_of, group_by_text
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.export.text import join_with_spaces

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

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
        self.accounts = corpus.run.accounts
        self.accounts.learn_spellings(self.tweets)
        self.zone = corpus.run.window_options.zone
        self.spell = cache(self.zone.spell)  # Many rows share a second.
        self.has_authors = any(tweet.author for tweet in self.tweets)

    @abstractmethod
    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        """Yield the rows of some tweets that are in time order, the leading row first."""

    def top_account(self, tweets: list[Tweet]) -> TopAccount:
        if len(tweets) == 1:  # As most rows have.
            account = account_of(tweets[0].voice)
            return TopAccount(self.accounts.name(account), 1) if account else TopAccount()
        sources = Counter(filter(None, [account_of(tweet.voice) for tweet in tweets]))
        if not sources:
            return TopAccount()
        most = max(sources.values())
        leading = [account for account, count in sources.items() if count == most]
        return TopAccount(min(map(self.accounts.name, leading)), most)


def _hashtags_cell(tweets: list[Tweet], most: int | None = None) -> str:
    """List the hashtags of some tweets, the most used first."""
    if len(tweets) == 1:  # As most rows have.
        return join_with_spaces(sorted(tweets[0].hashtags)[:most])
    return join_with_spaces(most_used_tags(tweets, most))


def _missing_field(table: str, role: str) -> Failure:
    cure = f"name it with --column {role}=NAME"
    return Failure(f"--by {table} needs the {role} field, which no tweet has; {cure}")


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


class WithTopics(Breakdown):
    """What the tables by hashtag and by topic share."""

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self.topics = Topics(self.tweets)
        corpus.run.note(self.topics.remarks())

    def usage(self, tweets: list[Tweet], voices: int) -> UsageColumns:
        authors = {tweet.author for tweet in tweets if tweet.author}
        top = self.top_account(tweets)
        top_share = round(top.tweets / len(tweets), SHARE_DECIMALS) if top.name else None
        return UsageColumns(
            tweets=len(tweets),
            retweets=count_retweets(tweets),
            authors=len(authors) if self.has_authors else None,
            voices=voices,
            top_account=top.name,
            top_share=top_share,
            first=self.spell(tweets[0].time),
        )


class ByHashtag(WithTopics):
    columns = ("hashtag", *UsageColumns._fields, "topic")

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        groups = by_hashtag(tweets)
        for group in ranked(groups):
            tag = group.name
            yield tag, *self.usage(groups[tag], group.voices), self.topics.of_tag.get(tag)


class ByTopic(WithTopics):
    columns = ("topic", *UsageColumns._fields, "hashtags")

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        tags_by_topic = defaultdict(list)
        of_tag = self.topics.of_tag
        in_topics = {tag: some for tag, some in by_hashtag(tweets).items() if tag in of_tag}
        for group in ranked(in_topics):
            tags_by_topic[of_tag[group.name]].append(group.name)
        groups = self.topics.grouped(tweets)
        for group in ranked(groups):
            topic = group.name
            tags = join_with_spaces(tags_by_topic[topic])
            yield topic, *self.usage(groups[topic], group.voices), tags


# By ring.


class ByRing(Breakdown):
    columns = RingRow._fields

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        if self.tweets and not self.has_authors:
            raise _missing_field("ring", "author")
        if self.tweets and all(tweet.is_retweet is None for tweet in self.tweets):
            corpus.run.warn(
                "No field tells which tweets are retweets, so accounts that retweeted the same "
                "hashtags may look like a ring."
            )

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        yield from ring_rows(tweets, self.accounts, self.zone)


# By text.


class TextRow(NamedTuple):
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
            raise _missing_field("text", "text")
        self.examples: list[Tweet] = []  # By the number of the text.
        for number, tweets in enumerate(group_by_text(self.tweets)):
            self.examples.append(example_of(tweets))
            for tweet in tweets:
                tweet.text_number = number

    def rows(self, tweets: list[Tweet]) -> Iterator[Cells]:
        groups = defaultdict(list)
        for tweet in tweets:
            groups[tweet.text_number].append(tweet)
        for group in sorted(groups.values(), key=self.rank_of):
            yield self.row(group)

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


# By account.


ACCOUNT_HASHTAGS = 3


class AccountRow(NamedTuple):
    account: str
    id: str | None
    tweets: int
    retweets: int
    retweeted: int
    first: str
    last: str
    hashtags: str


class ByAccount(Breakdown):
    columns = AccountRow._fields
    needs_all_tweets = True

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        if self.tweets and not self.has_authors:
            raise _missing_field("account", "author")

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

        def rank_of(account: str) -> tuple[int, int, str, str]:
            tweets_posted = len(posted.get(account, ()))
            return -with_its_words[account], -tweets_posted, self.accounts.name(account), account

        for account in sorted(posted.keys() | retweets_of.keys(), key=rank_of):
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


BREAKDOWNS: dict[str, type[Breakdown]] = {
    "hashtag": ByHashtag,
    "topic": ByTopic,
    "ring": ByRing,
    "text": ByText,
    "account": ByAccount,
}
