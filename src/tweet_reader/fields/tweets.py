"""Make tweets of rows, in v1.1's shape, so that a caller's own functions see one shape.

`retweeted_status` is False where a field says that a tweet is no retweet, and None if none tells.
`entities.from_text` says that no field listed any hashtags, so that the text alone gave them.
"""

from __future__ import annotations

from typing import Any

from average_degree import Json
from tweet_reader.fields.authors import user_of
from tweet_reader.fields.cells import BadCell, as_object
from tweet_reader.fields.details import add_details
from tweet_reader.fields.tweet_columns import TweetColumns


def tweets_in(table: TweetColumns) -> list[Json]:
    """Return a tweet for each row, as yet without its time."""
    originals = table.originals.tweets
    no_retweets = [None] * len(originals.records)
    # An original that says nothing of hashtags has no entities, so its retweet keeps its own.
    whole_originals = assembled(originals, no_retweets, may_lack_entities=True)
    return assembled(table, table.at_retweets(whole_originals), may_lack_entities=False)


def assembled(table: TweetColumns, originals: list[Any], *, may_lack_entities: bool) -> list[Json]:
    """Each tweet keeps the keys of its record that have no role."""
    rows = zip(
        table.records,
        table.ids("id"),
        map(user_of, table.cells("author"), table.ids("author_id")),
        table.texts,
        entities_in(table, may_lack_entities=may_lack_entities),
        table.languages(),
        originals,
        strict=True,
    )
    tweets = []
    for record, number, user, text, entities, language, original in rows:
        tweet = {
            **record,
            "id": number,
            "id_str": number,
            "user": user,
            "author_id": user["id"] if user else None,
            "text": text,
            "lang": language,
            "retweeted_status": original,
            "entities": entities,
        }
        tweets.append(tweet)
    add_details(tweets, table.columns, table.roles)
    if table.has_reposters:
        return list(map(as_reposted, tweets, table.reposters()))
    return tweets


def entities_in(table: TweetColumns, *, may_lack_entities: bool) -> list[Json | None]:
    rows = zip(table.records, table.listed, table.searched_texts, table.own_hashtags, strict=True)
    found: list[Json | None] = []
    for record, listed, text, tags in rows:
        if isinstance(tags, BadCell) or (tags is None and may_lack_entities):
            found.append(None)
            continue
        entities: Json = {"hashtags": list(tags) if tags else []}
        if text is not None and not listed:
            entities["from_text"] = True
        if "entities" in record:
            entities = (as_object(record["entities"]) or {}) | entities
        found.append(entities)
    return found


def as_reposted(tweet: Json, reposter: Json | None) -> Json:
    """Some tables give a repost the original's id and author, and only add who reposted it."""
    if not reposter:
        return tweet
    own = {"id": None, "id_str": None, "user": reposter, "author_id": reposter["id"]}
    return tweet | own | {"retweeted_status": tweet}
