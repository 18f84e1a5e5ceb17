"""Make a `Tweet` of each row of a table."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from itertools import repeat
from typing import TYPE_CHECKING, Any

from average_degree import Json, Tags
from tweet_reader.files.json_values import objects_in_lists
from tweet_reader.model.duplicates import fingerprint_of
from tweet_reader.model.hashtags import FROM_ORIGINAL, find_hashtags
from tweet_reader.model.ids import COPIED_TEXT, has_api_fields, id_of
from tweet_reader.model.times import Times
from tweet_reader.model.tweet import Tweet, TweetParser, as_handle, as_language, complete

if TYPE_CHECKING:
    from tweet_reader.columns.convert.tweet_columns import TweetColumns

HANDLES_BY_ID = "handles by id"  # The key under which a v2 page's `includes` cache them.


def tweets_of_table(
    table: TweetColumns, times: Times, tags: list[Tags], parser: TweetParser
) -> list[Tweet]:
    """Return a complete tweet for each row, even for a row that is damaged."""
    tweets = _from_columns(table, times, tags, with_language=parser.keeps_language)
    for tweet in tweets:
        complete(tweet, keeps_text=parser.keeps_text)
    if table.is_own_tweet_table:
        _complete_own_tweets(tweets, table)
    return tweets


def _from_columns(
    table: TweetColumns, times: Times, tags: list[Tags], *, with_language: bool
) -> list[Tweet]:
    authors = table.authors()
    columns: list[Iterable[Any]] = [  # In the order of the fields of `Tweet`.
        times,
        tags,
        table.hashtag_sources(),
        table.ids("id"),
        authors.ids,
        authors.handles,
        map(as_language, table.languages()) if with_language else repeat(None),
        table.texts,
    ]
    tweets = list(map(Tweet, *columns))
    if table.tells_of_retweets:
        for tweet in tweets:
            tweet.is_retweet = False
    _add_originals(tweets, table)
    if table.has_reposters:
        _add_reposters(tweets, table)
    if "archive_key" in table.roles:
        _add_what_an_archive_knows(tweets, table)
    elif any(table.records):
        for tweet, record in zip(tweets, table.records, strict=True):
            tweet.has_real_id = bool(tweet.id) and has_api_fields(record)
            if "includes" in record:
                add_handles_from_page(tweet, record)
    return tweets


def _add_what_an_archive_knows(tweets: list[Tweet], table: TweetColumns) -> None:
    columns = map(table.cells, ("archive_key", "retweet", "hashtag_source"))
    for tweet, key, is_retweet, source in zip(tweets, *columns, strict=True):
        tweet.hashtag_source = source
        tweet.is_retweet = tweet.is_retweet or is_retweet  # None, if its source did not tell.
        tweet.has_real_id = key >= 0
        if key < 0:
            tweet.key = key


def _complete_own_tweets(tweets: list[Tweet], table: TweetColumns) -> None:
    """Let the rows of `hashtag-trends --by tweet` count as they did in their source."""
    for tweet, voice, text in zip(tweets, table.cells("voice"), table.texts, strict=True):
        if type(voice) is str and voice.startswith(COPIED_TEXT):
            tweet.voice = voice
        if text and not tweet.id:
            tweet.fingerprint = _fingerprint_in_source(tweet, text)


def _fingerprint_in_source(tweet: Tweet, text: str) -> int:
    """Return the fingerprint of the row that one of our own rows was made from. That row had the
    hashtags of its text, before they were completed, excluded or given one spelling."""
    source = copy(tweet)
    source.text = text
    written = find_hashtags(text)
    if written or tweet.is_retweet:
        source.hashtags = written
    return fingerprint_of(source)


def _add_originals(tweets: list[Tweet], table: TweetColumns) -> None:
    rows, originals = table.originals
    authors = originals.authors()
    columns = zip(rows, originals.ids("id"), authors.ids, authors.handles, strict=True)
    for row, original_id, author_id, handle in columns:
        tweet = tweets[row]
        tweet.is_retweet = True
        tweet.original_id = original_id
        tweet.original_author_id = author_id
        tweet.original_author_handle = handle


def _add_reposters(tweets: list[Tweet], table: TweetColumns) -> None:
    """Some tables give a repost the id and the author of its original, and add who reposted it."""
    for tweet, reposter in zip(tweets, table.reposters(), strict=True):
        if reposter:
            tweet.is_retweet = True
            tweet.original_id = tweet.id
            tweet.original_author_id = tweet.author_id
            tweet.original_author_handle = tweet.author_handle
            tweet.hashtag_source += FROM_ORIGINAL
            tweet.id = None
            tweet.author_id = reposter["id"]
            tweet.author_handle = reposter["screen_name"]


def add_handles_from_page(tweet: Tweet, record: Json) -> None:
    """A v2 tweet has only the ids of accounts. Their handles are in the `includes` of its page."""
    includes = record["includes"]
    if type(includes) is not dict:
        return
    if type(includes.get(HANDLES_BY_ID)) is not dict:
        users = objects_in_lists(includes, "users")
        includes[HANDLES_BY_ID] = {id_of(user) or "": user.get("username") for user in users}
    handles = includes[HANDLES_BY_ID]
    if not tweet.author_handle:
        tweet.author_handle = as_handle(handles.get(tweet.author_id))
    if not tweet.original_author_handle:
        tweet.original_author_handle = as_handle(handles.get(tweet.original_author_id))
