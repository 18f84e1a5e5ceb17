"""The fields that `tweets()` and `--by tweet` show of each tweet."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Accounts, account_of, tweet_key
from tweet_tools.analysis.pipeline import TrendsRun

AT_ONCE = 4096  # Tweets. So many stay in the processor's cache while each field is taken in turn.


class TweetFields(NamedTuple):
    """Some tweets, as a list for each field. docs/python.md says what each field means."""

    id: list[str | None]
    time: list[Any]  # Seconds since 1970, until the caller converts them.
    author: list[str | None]
    voice: list[str | None]
    retweet: list[bool | None]
    language: list[str | None]
    hashtags: list[Any]  # Tuples, until the caller converts them.
    text: list[str | None]


def fields_in_blocks(tweets: list[Tweet], accounts: Accounts) -> Iterator[TweetFields]:
    for start in range(0, len(tweets), AT_ONCE):
        yield _fields_of(tweets[start : start + AT_ONCE], accounts)


def fields_as_read(run: TrendsRun) -> Iterator[TweetFields]:
    """Yield the tweets of a run. On a stream, only earlier tweets can link and name an account."""
    accounts = run.accounts
    for tweets in run.tweets():
        if run.is_collection:
            accounts.learn_spellings(tweets)
        else:
            for tweet in tweets:
                _link_next(tweet, accounts)
        yield from fields_in_blocks(tweets, accounts)


def _link_next(tweet: Tweet, accounts: Accounts) -> None:
    accounts.link_next([tweet])
    accounts.learn_spellings([tweet])
    for account in filter(None, (tweet.author, account_of(tweet.voice))):
        accounts.name(account)  # This settles the name, whatever a later tweet shows.


def _fields_of(tweets: list[Tweet], accounts: Accounts) -> TweetFields:
    name_of: Any = accounts.handles.get  # Most accounts have a handle here, which is quick to get.
    ids = [tweet.id or None for tweet in tweets]
    times = [tweet.time for tweet in tweets]
    authors = [name_of(tweet.author) or tweet.author for tweet in tweets]
    voices = [name_of(tweet.voice) or _voice_name(tweet, accounts) for tweet in tweets]
    are_retweets = [tweet.is_retweet for tweet in tweets]
    languages = [tweet.language or None for tweet in tweets]
    hashtags = [tweet.hashtags for tweet in tweets]
    texts = [tweet.text or None for tweet in tweets]
    return TweetFields(ids, times, authors, voices, are_retweets, languages, hashtags, texts)


def _voice_name(tweet: Tweet, accounts: Accounts) -> str | None:
    """Return whose words a tweet carries. If no account is known, the name starts with "#"."""
    account = account_of(tweet.voice)
    if account:
        return accounts.name(account)
    if isinstance(tweet.voice, str):
        return tweet.voice
    return tweet_key(tweet.original_id) if tweet.original_id else None
