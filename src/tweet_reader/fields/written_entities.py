"""Entities for a tweet of the APIs that has none: it was stripped, or they were not asked for."""

from __future__ import annotations

from average_degree import Json, Tags, listed_hashtags
from tweet_reader.fields.api_records import full_text
from tweet_reader.fields.nested import dig
from tweet_reader.fields.text import find_hashtags


def add_written_entities(tweet: Json) -> None:
    """Give a tweet and its original the hashtags of their texts, unless either lists its own."""
    original = dig(tweet, "retweeted_status")
    if original and listed_hashtags(original) is not None:
        return
    if listed_hashtags(tweet) is not None:
        return
    tweet["entities"] = entities_with(hashtags_of(tweet))
    originals_tags = hashtags_of(original) if original else ()
    if originals_tags:  # A copy, because other retweets in a page may share the original.
        tweet["retweeted_status"] = original | {"entities": entities_with(originals_tags)}


def hashtags_of(tweet: Json) -> Tags:
    """Some tools keep a list of hashtags in place of the entities, and only where there are any."""
    if "hashtags" not in tweet:
        return find_hashtags(full_text(tweet))
    from tweet_reader.fields.hashtags import hashtags_or_fault, with_written  # Seldom needed.

    listed = hashtags_or_fault(tweet["hashtags"])
    return with_written(listed if type(listed) is tuple else (), full_text(tweet))


def entities_with(tags: Tags) -> Json:
    return {"hashtags": list(tags), "from_text": True}
