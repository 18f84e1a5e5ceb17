"""Classify a record of Twitter's, X's, Bluesky's or Mastodon's APIs: tweets, a notice, or damage.

Every tweet leaves this module in the shape of Twitter's v1.1 API: with `created_at` as text,
`entities`, and the original of a retweet as `retweeted_status`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from typing import Any

from average_degree import (
    END_OF_TIME,
    STREAM_NOTICES,
    Damaged,
    Json,
    Tags,
    listed_hashtags,
    values_on_line,
)
from tweet_reader.files.json_values import (
    dotted_keys,
    is_array_of_objects,
    object_at,
    objects_in_lists,
)
from tweet_reader.model.hashtags import (
    FROM_ENTITIES,
    FROM_ORIGINAL,
    FROM_TEXT,
    find_hashtags,
    from_html,
)
from tweet_reader.model.ids import mastodon_account
from tweet_reader.model.times import format_time

DATED_NOTICES = {"action", "event", "screen_name", "username"}  # Notices with a `created_at`.
COMPLIANCE_EVENTS = """drop undrop withheld tweet_edit post_edit user_delete user_undelete
    user_suspend user_unsuspend user_protect user_unprotect user_profile_modification""".split()
BLUESKY_EVENTS = ("kind", "commit", "payload", "error")
NOTICES = {*STREAM_NOTICES, *DATED_NOTICES, *COMPLIANCE_EVENTS, *BLUESKY_EVENTS}
REFERENCES = ("referenced_tweets", "referenced_posts")
UNUSUAL_KEYS = {*DATED_NOTICES, *REFERENCES}  # A tweet with none of these needs no `unwrap`.
CONTENT_KEY = re.compile(r"(?i).*(text|content|tags)$|(body|tweets?|retweeted_status)$")
NO_TWEETS_TEXT = re.compile(r"(?i)descr|bio|about|note|summary|name|location|payload")
MESSAGE_KEY = re.compile(r"(?i)(message|msg|comment|caption|texto)$")
PROFILE_MARKS = {"screen_name", "username"}
HASHTAG = re.compile(r"(?<!\S)#[^\W\d]")
HASHTAG_KEYS = dotted_keys("entities.hashtags", "text", "tag")
LONG_FORMS = "extended_tweet note_tweet note_post"
TEXT_KEYS = ("extended_tweet.full_text", "full_text", "note_tweet.text", "note_post.text", "text")
LONGER_TEXTS = {"full_text", *LONG_FORMS.split()}
WITHOUT_ENTITIES = (*TEXT_KEYS, "hashtags")  # What gives the hashtags of a tweet that has none.
BESIDE_TWEETS = ("includes", "errors", "entities", "matching_rules")  # Never wrappers of tweets.
METADATA = {"errors", "meta", "metadata", "_meta", "_metadata"}
INCLUDES = {"users", "tweets", "posts", "media", "places", "polls", "errors"}
INCLUDES_APART = "the `includes` of a v2 page, apart from its tweets"


class Notice:
    """A record that is known to be no tweet, such as a stream's `limit` message."""


@dataclass
class Repost(Notice):
    """A repost in Jetstream. It is a notice, unless a parser asks for it as a retweet."""

    frame: Json
    event: Json


Item = Json | Notice | Damaged


@cache
def keys_to_decode(schema: tuple[str, ...]) -> tuple[str, ...]:
    """Return the dotted keys that this module reads, and `schema`, wherever a tweet can be. Bare
    tweets nearly always have entities, so their texts are left out unless `schema` has them."""
    of_any_tweet = [*HASHTAG_KEYS, *dotted_keys(LONG_FORMS, *HASHTAG_KEYS), *schema]
    with_text = [*of_any_tweet, *WITHOUT_ENTITIES]
    included = dotted_keys("includes.tweets includes.posts", "id", *with_text)
    in_pages = dotted_keys("data", *_record_keys(with_text))
    return (*_record_keys(of_any_tweet), *in_pages, *included)


def _record_keys(of_any_tweet: list[str]) -> list[str]:
    return [
        "created_at",
        *of_any_tweet,
        *dotted_keys(" ".join(REFERENCES), "type", "id", *of_any_tweet),
        *dotted_keys("retweeted_status", *of_any_tweet),
        *sorted(DATED_NOTICES),
        "limit.track",
        "delete.status",
    ]


def holds_only_tweets(value: Any) -> bool:
    """Return whether a value holds only tweets, so that `keys_to_decode` are all that it needs."""
    if type(value) is dict:
        value = value.get("data", value)
    if type(value) is list:
        return all(holds_only_tweets(item) or _is_limit_or_deletion(item) for item in value)
    return type(value) is dict and "created_at" in value and DATED_NOTICES.isdisjoint(value)


def _is_limit_or_deletion(value: Any) -> bool:
    return bool(object_at(value, "limit") or object_at(value, "delete"))


def unwrap(record: Any, originals: Json | None = None) -> Iterator[Item]:
    """Yield what a JSON value holds. Within a v2 page, `originals` has its included tweets."""
    if type(record) is dict:
        if record.get("created_at") is not None:
            yield _dated_item(record, originals or {})
        elif originals is None and isinstance(record.get("data"), list | dict):
            yield from _page_items(record)
        else:
            yield _undated_item(record)
    elif is_array_of_objects(record):
        for item in record:
            yield from unwrap(item)
    elif record == []:
        yield Notice()
    elif isinstance(record, Damaged | Notice):
        yield record
    else:
        yield Damaged("not a JSON object")


def unwrap_with_reposts(record: Any) -> Iterator[Item]:
    """Like `unwrap`, but yield a repost in Jetstream as a retweet."""
    for item in unwrap(record):
        yield _jetstream_retweet(item) if isinstance(item, Repost) else item


def _dated_item(record: Json, originals: Json) -> Item:
    if not UNUSUAL_KEYS.isdisjoint(record):
        for link in objects_in_lists(record, *REFERENCES):
            if link.get("type") == "retweeted" and not record.get("retweeted_status"):
                record["retweeted_status"] = originals.get(str(link.get("id")), link)
        if not DATED_NOTICES.isdisjoint(record) and _is_notice(record, DATED_NOTICES):
            return Notice()
    if type(record["created_at"]) is not str:
        return Damaged("created_at is not text")
    return record


def _page_items(page: Json) -> Iterator[Item]:
    """Yield the contents of a v2 page or stream event. Each tweet gets the page's `includes`."""
    includes = object_at(page, "includes")
    originals = {
        str(tweet.get("id")): tweet for tweet in objects_in_lists(includes, "tweets", "posts")
    }
    data = page["data"]
    items = data if data and type(data) is list else [data]
    for item in items:
        if type(item) is dict:
            item["includes"] = includes or None
        yield from unwrap(item, originals)


def _undated_item(record: Json) -> Item:
    if len(record) == 1 and _is_limit_or_deletion(record):  # A stream has many, so be quick.
        return Notice()
    event = object_at(record, "commit") or object_at(record, "payload")
    created = event.get("collection") if event.get("operation") == "create" else None
    if created == "app.bsky.feed.post":
        return bluesky_post(object_at(event, "record")) | _jetstream_fields(record, event)
    if created == "app.bsky.feed.repost":
        return Repost(record, event)
    if created in ("app.bsky.feed.like", "app.bsky.graph.follow"):  # Most events, so be quick.
        return Notice()
    if record.get("event") == "update" and type(record.get("payload")) is str:
        return _mastodon_tweet(record["payload"])
    if _is_notice(record, NOTICES):
        return Notice()
    return Damaged(INCLUDES_APART if is_includes(record) else "no created_at")


def is_includes(value: Any) -> bool:
    """Return whether a value is the `includes` of a v2 page, without the page."""
    return type(value) is dict and len(value) > 0 and value.keys() <= INCLUDES


def _is_notice(record: Json, marks: Set[str]) -> bool:
    """Return whether a record is marked as a notice, and has nothing of a tweet in it."""
    if _has_content(record):
        return False
    keys = {key for key, value in record.items() if value is not None}
    keys = {key for key in keys if key in METADATA or not key.startswith("_")}  # Not `__twarc`.
    is_problem = {"title", "detail"} <= keys
    is_only_metadata = bool(keys) and keys <= METADATA
    if not (is_problem or is_only_metadata or keys & marks):
        return False
    is_error = is_problem or is_only_metadata or "error" in keys  # An error may quote the query.
    if not is_error and has_hashtags_under_any_name(record):
        return False
    if not is_error and not keys.isdisjoint(PROFILE_MARKS) and _has_message(record):
        return False
    is_from_bluesky = "commit" in keys or "payload" in keys  # Such events wrap no tweets.
    if not is_problem and not is_from_bluesky and wraps_tweets(record):
        return False
    parts = [
        object_at(record, "entities"),
        object_at(record, "payload"),
        *objects_in_lists(record, *keys),
    ]
    return not any(map(_has_content, parts))


def _has_message(record: Json) -> bool:
    return any(type(record[key]) is str for key in filter(MESSAGE_KEY.search, record))


def wraps_tweets(record: Json) -> bool:
    """Return whether a record has, at any depth, a list of what may be tweets."""
    from tweet_reader.columns.column_names import is_named_as_tweet  # Here, as it is seldom needed.

    def may_be_tweet(item: Json) -> bool:
        return is_named_as_tweet(item) or has_hashtags_under_any_name(item)

    return any(pages_within(record, may_be_tweet))


def pages_within(wrapper: Json, is_tweet: Callable[[Json], bool]) -> Iterator[Json]:
    """Yield each list of tweets at any depth of a wrapper, as a v2 page.

    Tweets and `includes` are not searched, because the tweets in those are only context.

    >>> list(pages_within({"a": [{"b": [{"text": ""}]}]}, lambda item: "text" in item))
    [{'data': [{'text': ''}], 'includes': {}}]
    """
    unseen: list[tuple[Any, Json]] = [(wrapper, {})]  # Each value, and the nearest `includes`.
    while unseen:
        value, includes = unseen.pop()
        children = []
        if type(value) is dict and (value is wrapper or not is_tweet(value)):
            includes = object_at(value, "includes") or includes
            children = [child for key, child in value.items() if key not in BESIDE_TWEETS]
        elif type(value) is list:
            if any(type(item) is dict and is_tweet(item) for item in value):
                yield {"data": value, "includes": includes}
            else:
                children = value
        unseen += [(child, includes) for child in reversed(children)]


def has_hashtags_under_any_name(record: Json) -> bool:
    """Return whether a record has a text with a hashtag, other than a profile's or an event's."""
    texts = (text for key, text in record.items() if not NO_TWEETS_TEXT.search(key))
    return any(type(text) is str and HASHTAG.search(text) for text in texts)


def _has_content(record: Json) -> bool:
    return any(type(record[key]) in (str, list, dict) for key in filter(CONTENT_KEY.match, record))


def is_from_archive(tweet: Json) -> bool:
    """Return whether `tweet-archive tweets` has printed a tweet. No API gives `topics`."""
    return type(tweet.get("topics")) is list


def full_text(tweet: Json) -> str:
    """Return a tweet's own text, from the field that has all of it."""
    if tweet.keys().isdisjoint(LONGER_TEXTS):  # As for most tweets.
        text = tweet.get("text")
        return text if type(text) is str else ""
    extended = tweet.get("extended_tweet")
    if type(extended) is not dict:
        extended = {}
    note = tweet.get("note_tweet") or tweet.get("note_post")
    if type(note) is not dict:
        note = {}
    texts = extended.get("full_text"), tweet.get("full_text"), note.get("text"), tweet.get("text")
    for text in texts:
        if text and type(text) is str:
            return text
    return ""


# Bluesky's and Mastodon's posts.


POST_URI = re.compile(r"at://(?P<did>did:[^/]+)/")


def account_in_uri(uri: str) -> str | None:
    """Return the id of the account that a Bluesky post's URI names.

    >>> account_in_uri("at://did:example:ann/app.bsky.feed.post/3k"), account_in_uri("20")
    ('did:example:ann', None)
    """
    match = POST_URI.match(uri)
    return match["did"] if match else None


def _jetstream_retweet(repost: Repost) -> Json:
    """Return a retweet that has only its original's id and author, and no hashtags of its own."""
    uri = object_at(repost.event, "record", "subject").get("uri")
    tweet = _jetstream_fields(repost.frame, repost.event)
    tweet["entities"] = _entities_with(())
    tweet["retweeted_status"] = {"id": uri, "user": {"id": account_in_uri(str(uri))}}
    return tweet


def _jetstream_fields(frame: Json, event: Json) -> Json:
    """Return the time, author and id of a post or a repost. The time is the server's, because
    `createdAt` is only the author's claim."""
    tweet: Json = {}
    microseconds = frame.get("time_us")
    if isinstance(microseconds, int | float) and 0 <= microseconds < END_OF_TIME * 10**6:
        tweet["created_at"] = format_time(int(microseconds) // 10**6)
    else:
        tweet["created_at"] = str(event.get("time"))
    did = frame.get("did", event.get("did"))
    tweet["user"] = {"id": did}
    if did and event.get("rkey"):
        tweet["id"] = f"at://{did}/{event['collection']}/{event['rkey']}"  # As its `uri` is.
    return tweet


def bluesky_post(post: Json) -> Json:
    """Return a post's text, hashtags, languages, and what it answers or quotes, as a tweet's."""
    tags = []
    for facet in objects_in_lists(post, "facets"):
        tags += [feature.get("tag") for feature in objects_in_lists(facet, "features")]
    if type(post.get("tags")) is list:
        tags += post["tags"]
    tweet = {"text": post.get("text"), "entities": {"hashtags": tags}, "lang": post.get("langs")}
    if "reply" in post:
        tweet["in_reply_to_status_id"] = object_at(post, "reply", "parent").get("uri")
        tweet["conversation_id"] = object_at(post, "reply", "root").get("uri")
    if "embed" in post:
        embedded = object_at(post, "embed", "record")
        # A post that has both a quote and a picture nests the quote one level deeper.
        uri = (object_at(embedded, "record") or embedded).get("uri")
        if "/app.bsky.feed.post/" in str(uri):  # A list or a feed can be embedded too.
            tweet["quoted_status_id"] = uri
    return tweet


def _mastodon_tweet(payload: str) -> Json | Damaged:
    """Parse the payload of an event of Mastodon's stream, which is a status as a JSON string."""
    values = values_on_line(payload)
    if len(values) != 1 or isinstance(values[0], Damaged):
        return Damaged("its payload is not JSON, or cut off")
    (status,) = values
    tweet = _mastodon_post(object_at(status))
    if object_at(status, "reblog"):
        tweet["retweeted_status"] = _mastodon_post(status["reblog"])
    return tweet


def _mastodon_post(status: Json) -> Json:
    account = object_at(status, "account")
    user = {"id": account.get("id"), "screen_name": account.get("acct")}
    everywhere = mastodon_account(str(account.get("acct") or ""), status.get("uri"))
    if everywhere:
        user = {"id": everywhere.id, "screen_name": everywhere.handle}
    post = {
        "created_at": str(status.get("created_at")),
        "id": status.get("uri") or status.get("id"),
        "text": from_html(str(status.get("content") or "")),
        "user": user,
        "lang": status.get("language"),
    }
    if "tags" in status:
        post["entities"] = {
            "hashtags": [tag.get("name") for tag in objects_in_lists(status, "tags")]
        }
    return post


# Tweets without `entities`: a tool removed them, or the request did not ask for them.


def add_written_entities(tweet: Json) -> None:
    """Give a tweet and its original the hashtags of their texts, unless either lists its own."""
    original = object_at(tweet, "retweeted_status")
    if original and listed_hashtags(original) is not None:
        return
    if listed_hashtags(tweet) is not None:
        return
    tweet["entities"] = _entities_with(_hashtags_of(tweet))
    originals_tags = _hashtags_of(original) if original else ()
    if originals_tags:  # A copy, because other retweets in a page may share the original.
        tweet["retweeted_status"] = original | {"entities": _entities_with(originals_tags)}


def _hashtags_of(tweet: Json) -> Tags:
    """Return the hashtags of a tweet without entities: its text's, and any under `hashtags`."""
    if "hashtags" not in tweet:
        return find_hashtags(full_text(tweet))
    # Here, because few tweets need the rules for tables.
    from tweet_reader.columns.convert.hashtag_columns import hashtags_or_fault, with_written

    listed = hashtags_or_fault(tweet["hashtags"])
    return with_written(listed if type(listed) is tuple else (), full_text(tweet))


def _entities_with(tags: Tags) -> Json:
    return {"hashtags": list(tags), "from_text": True}


# Which of a tweet's hashtags are the best: those of its entities, its text or its original.


def checked_hashtags(tweet: Json) -> Tags | None:
    """Return the hashtags in a tweet's own entities, or None if those are missing or malformed."""
    try:
        return listed_hashtags(tweet)
    except Damaged:
        return None


def written_hashtags(tweet: Json) -> Tags | None:
    """Return the hashtags in a tweet's own text, or None if there are none."""
    return find_hashtags(full_text(tweet)) or None


WAYS_TO_FIND = ((checked_hashtags, FROM_ENTITIES), (written_hashtags, FROM_TEXT))


def best_hashtags(tweet: Json) -> tuple[Tags, int]:
    """Return a tweet's best hashtags, and which of `HASHTAG_SOURCES` they came from."""
    original = tweet.get("retweeted_status")
    holders = (original, tweet) if original and type(original) is dict else (tweet,)
    for find, source in WAYS_TO_FIND:
        for holder in holders:
            tags = find(holder)
            if tags is None:
                continue
            if object_at(holder, "entities").get("from_text"):
                source = FROM_TEXT
            if holder is original:
                source += FROM_ORIGINAL
            return tags, source
    return (), FROM_TEXT


def hashtag_source_of(tweet: Json) -> int:
    """Return the source that `best_hashtags` gives, but quickly where entities plainly decide."""
    original = tweet.get("retweeted_status")
    holder = original if type(original) is dict else tweet
    entities = holder.get("entities")
    if type(entities) is dict and "from_text" not in entities:
        return FROM_ENTITIES if holder is tweet else FROM_ENTITIES + FROM_ORIGINAL
    _, source = best_hashtags(tweet)
    return source
