"""What a record of Twitter's, X's, Bluesky's or Mastodon's APIs is: tweets, a notice, or damage.

Every tweet leaves here in v1.1's shape: with `created_at` as text, `entities`, and any original
as `retweeted_status`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from functools import cache
from typing import Any

from average_degree import STREAM_NOTICES, Damaged, Json
from tweet_reader.fields.nested import dig, is_array_of_objects, objects, within
from tweet_reader.fields.networks import jetstream_tweet, mastodon_tweet

DATED_NOTICES = {"action", "event", "screen_name", "username"}  # These have a `created_at` too.
COMPLIANCE_EVENTS = """drop undrop withheld tweet_edit post_edit user_delete user_undelete
    user_suspend user_unsuspend user_protect user_unprotect user_profile_modification""".split()
BLUESKY_EVENTS = ("kind", "commit", "payload", "error")
NOTICES = {*STREAM_NOTICES, *DATED_NOTICES, *COMPLIANCE_EVENTS, *BLUESKY_EVENTS}
REFERENCES = ("referenced_tweets", "referenced_posts")
UNUSUAL_KEYS = {*DATED_NOTICES, *REFERENCES}  # A tweet with none of these needs no `unwrap`.
CONTENT_KEY = re.compile(r"(?i).*(text|content|tags)$|(body|tweets?|retweeted_status)$")
NO_TWEETS_TEXT = re.compile(r"(?i)descr|bio|about|note|summary|name|location|payload|message$")
HASHTAG = re.compile(r"(?<!\S)#[^\W\d]")
HASHTAG_KEYS = within("entities.hashtags", "text", "tag")
LONG_FORMS = "extended_tweet note_tweet note_post"
TEXT_KEYS = ("extended_tweet.full_text", "full_text", "note_tweet.text", "note_post.text", "text")
WITHOUT_ENTITIES = (*TEXT_KEYS, "hashtags")  # What gives the hashtags of a tweet that has none.
INCLUDES = {"users", "tweets", "posts", "media", "places", "polls", "errors"}
INCLUDES_APART = "the `includes` of a v2 page, apart from its tweets"


class Notice:
    """A record that is known to be no tweet, and no damage either."""


Item = Json | Notice | Damaged


@cache
def keys_to_decode(schema: tuple[str, ...]) -> tuple[str, ...]:
    """Return the dotted keys that this module reads, and `schema`, wherever a tweet can be. Bare
    tweets nearly always have entities, so their texts are left out unless `schema` has them."""
    of_any_tweet = [*HASHTAG_KEYS, *within(LONG_FORMS, *HASHTAG_KEYS), *schema]
    with_text = [*of_any_tweet, *WITHOUT_ENTITIES]
    included = within("includes.tweets includes.posts", "id", *with_text)
    return (*record_keys(of_any_tweet), *within("data", *record_keys(with_text)), *included)


def record_keys(of_any_tweet: list[str]) -> list[str]:
    return [
        "created_at",
        *of_any_tweet,
        *within(" ".join(REFERENCES), "type", "id", *of_any_tweet),
        *within("retweeted_status", *of_any_tweet),
        *sorted(DATED_NOTICES),
        "limit.track",
        "delete.status",
    ]


def holds_only_tweets(value: Any) -> bool:
    """Return whether `keys_to_decode` tell all about a value. If not, any key may matter."""
    if type(value) is dict:
        value = value.get("data", value)
    if type(value) is list:
        return all(holds_only_tweets(item) or is_limit_or_deletion(item) for item in value)
    return type(value) is dict and "created_at" in value and DATED_NOTICES.isdisjoint(value)


def is_limit_or_deletion(value: Any) -> bool:
    return bool(dig(value, "limit") or dig(value, "delete"))


def unwrap(record: Any, originals: Json | None = None) -> Iterator[Item]:
    """Yield what a JSON value holds. Within a v2 page, `originals` has its included tweets."""
    if type(record) is dict:
        if record.get("created_at") is not None:
            yield dated_item(record, originals or {})
        elif originals is None and isinstance(record.get("data"), list | dict):
            yield from page_items(record)
        else:
            yield undated_item(record)
    elif is_array_of_objects(record):
        for item in record:
            yield from unwrap(item)
    elif record == []:
        yield Notice()
    elif isinstance(record, Damaged | Notice):
        yield record
    else:
        yield Damaged("not a JSON object")


def dated_item(record: Json, originals: Json) -> Item:
    if not UNUSUAL_KEYS.isdisjoint(record):
        for link in objects(record, *REFERENCES):
            if link.get("type") == "retweeted" and not record.get("retweeted_status"):
                record["retweeted_status"] = originals.get(str(link.get("id")), link)
        if not DATED_NOTICES.isdisjoint(record) and is_notice(record, DATED_NOTICES):
            return Notice()
    if type(record["created_at"]) is not str:
        return Damaged("created_at is not text")
    return record


def page_items(page: Json) -> Iterator[Item]:
    """Yield the contents of a v2 page or stream event. Each tweet gets the page's `includes`."""
    includes = dig(page, "includes")
    originals = {str(tweet.get("id")): tweet for tweet in objects(includes, "tweets", "posts")}
    data = page["data"]
    items = data if data and type(data) is list else [data]
    for item in items:
        if type(item) is dict:
            item["includes"] = includes or None
        yield from unwrap(item, originals)


def undated_item(record: Json) -> Item:
    if len(record) == 1 and is_limit_or_deletion(record):  # A stream has many, so be quick.
        return Notice()
    event = dig(record, "commit") or dig(record, "payload")
    if event.get("operation") == "create" and event.get("collection") == "app.bsky.feed.post":
        return jetstream_tweet(record, event)
    if record.get("event") == "update" and type(record.get("payload")) is str:
        return mastodon_tweet(record["payload"])
    if is_notice(record, NOTICES):
        return Notice()
    return Damaged(INCLUDES_APART if is_includes(record) else "no created_at")


def is_includes(value: Any) -> bool:
    return type(value) is dict and len(value) > 0 and value.keys() <= INCLUDES


def is_notice(record: Json, marks: Set[str]) -> bool:
    """Return whether a record is marked as a notice, and has nothing of a tweet in it."""
    if has_content(record):
        return False
    keys = {key for key, value in record.items() if value is not None}
    keys -= {key for key in keys if key.startswith("_")}  # A tool's own, such as `__twarc`.
    is_problem = {"title", "detail"} <= keys
    is_empty_reply = bool(keys) and keys <= {"errors", "meta"}
    if not (is_problem or is_empty_reply or keys & marks):
        return False
    if not is_problem and has_hashtags_under_any_name(record):
        return False
    parts = [dig(record, "entities"), dig(record, "payload"), *objects(record, *keys)]
    return not any(map(has_content, parts))


def has_hashtags_under_any_name(record: Json) -> bool:
    """Return whether a record has a text with a hashtag, other than a profile's or an event's."""
    texts = (text for key, text in record.items() if not NO_TWEETS_TEXT.search(key))
    return any(type(text) is str and HASHTAG.search(text) for text in texts)


def has_content(record: Json) -> bool:
    return any(type(record[key]) in (str, list, dict) for key in filter(CONTENT_KEY.match, record))


def full_text(tweet: Json) -> str:
    """Return a tweet's own text, from the field that has all of it."""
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
