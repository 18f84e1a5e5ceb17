"""Flatten the records of tools that have a shape of their own, such as Gnip and Zeeschuimer."""

import re
from typing import Any

from average_degree import Json
from tweet_reader.files.json_values import object_at, objects_in_lists
from tweet_reader.formats.api.api_records import bluesky_post
from tweet_reader.model.hashtags import from_html
from tweet_reader.model.ids import mastodon_account

# A record with none of these keys is flat already.
KEYS_OF_SHAPES = {"postedTime", "account", "published", "post", "record", "data", "legacy", "tweet"}
ACTOR_WITH_NAME = re.compile(r"https?://[^/]+/(?:users/|@)(?P<name>[^/]+)")
NUMBERED_ACTOR = re.compile(r"https?://[^/]+/ap/users/\d+")


def flattened(record: Json) -> Json:
    """Return a record of any shape as one whose fields `names` knows."""
    if KEYS_OF_SHAPES.isdisjoint(record):
        return record
    if len(record) == 1 and object_at(record, "tweet"):  # A personal archive's.
        return object_at(record, "tweet")
    if "postedTime" in record and "actor" in record:
        return _from_gnip(record)
    if "content" in record and object_at(record, "account"):
        return _from_mastodon(record)
    if "published" in record and "actor" in record and "object" in record:
        return _from_outbox(record)
    view = object_at(record, "post") or record
    if "author" in view and object_at(view, "record"):
        return _from_bluesky(view, object_at(record, "reason"))
    result = object_at(record, "data") or record
    if object_at(result, "legacy") or object_at(result, "tweet", "legacy"):
        return _from_graphql(result)
    return record


def _from_graphql(result: Json, *, is_original: bool = False) -> Json:
    """Flatten a tweet as X's web app receives it, which is what Zeeschuimer saves."""
    result = object_at(result, "tweet") or result
    author = object_at(result, "core", "user_results", "result")
    user = object_at(author, "legacy") | object_at(author, "core") | {"id": author.get("rest_id")}
    tweet = {"id_str": result.get("rest_id")} | object_at(result, "legacy") | {"user": user}
    note = object_at(result, "note_tweet", "note_tweet_results", "result")
    if note:
        entities = note.get("entity_set")
        tweet["extended_tweet"] = {"full_text": note.get("text"), "entities": entities}
    if not is_original:
        original = object_at(tweet.pop("retweeted_status_result", None), "result")
        if original:
            tweet["retweeted_status"] = _from_graphql(original, is_original=True)
        quoted = object_at(result, "quoted_status_result", "result")
        if quoted:
            tweet["quoted_user_id"] = _from_graphql(quoted, is_original=True)["user"]["id"]
    return tweet


def _from_gnip(activity: Json, *, is_original: bool = False) -> Json:
    actor = object_at(activity, "actor")
    tweet = activity | {"id": _gnip_id(activity), "actor": actor | {"id": _gnip_id(actor)}}
    if activity.get("verb") == "share" and not is_original:
        tweet["retweeted_status"] = _from_gnip(object_at(activity, "object"), is_original=True)
    quoted = object_at(activity, "twitter_quoted_status")
    if quoted:
        tweet["quoted_status_id"] = _gnip_id(quoted)
        tweet["quoted_user_id"] = _gnip_id(object_at(quoted, "actor"))
    return tweet


def _gnip_id(record: Json) -> str | None:
    """
    >>> _gnip_id({"id": "id:example.com:7"})
    '7'
    """
    _, _, number = str(record.get("id") or "").rpartition(":")
    return number or None


def _from_mastodon(status: Json, *, is_original: bool = False) -> Json:
    tweet = status | {"content": from_html(str(status.get("content") or "")), "reblog": {}}
    if object_at(status, "reblog") and not is_original:
        tweet["reblog"] = _from_mastodon(status["reblog"], is_original=True)
    return tweet


def name_numbered_actors(activities: list[Any]) -> None:
    """Replace an address such as `/ap/users/1155` in Mastodon's export by one with the account's
    name. The name is taken from the `url` of one of the account's posts, since a boost has none."""
    named = {}
    for activity in map(object_at, activities):
        actor = str(activity.get("actor"))
        link = ACTOR_WITH_NAME.match(str(object_at(activity, "object").get("url")))
        if link and activity.get("type") == "Create" and NUMBERED_ACTOR.fullmatch(actor):
            named[actor] = link.group()
    for activity in map(object_at, activities):
        if str(activity.get("actor")) in named:
            activity["actor"] = named[activity["actor"]]


def _from_outbox(activity: Json) -> Json:
    """Flatten an activity of Mastodon's export. A boost has only the address of its original."""
    note = object_at(activity, "object")
    tags = [tag for tag in objects_in_lists(note, "tag") if tag.get("type") == "Hashtag"]
    tweet = {
        "id": note.get("id") or activity.get("id"),  # As its `uri` is.
        "created_at": activity["published"],
        "author_id": activity["actor"],
        "content": from_html(str(note.get("content") or "")),
        "hashtags": tags,
        "reblog": {},
    }
    actor = ACTOR_WITH_NAME.fullmatch(str(activity["actor"]))
    account = actor and mastodon_account(actor["name"], activity["actor"])
    if account:
        tweet |= {"author_id": account.id, "handle": account.handle}
    if activity.get("type") == "Announce":
        tweet["reblog"] = {"id": activity["object"]}
    return tweet


def _from_bluesky(view: Json, reason: Json) -> Json:
    """Flatten a Bluesky post or repost. Its time is when the server saw it."""
    content = bluesky_post(view["record"])
    post = content | _time_and_user(view, object_at(view, "author")) | {"id": view.get("uri")}
    reposter = object_at(reason, "by")
    if reposter:
        return content | _time_and_user(reason, reposter) | {"retweeted_status": post}
    return post


def _time_and_user(record: Json, author: Json) -> Json:
    return {
        "created_at": record.get("indexedAt") or record.get("indexed_at"),
        "user": {"id": author.get("did"), "handle": author.get("handle")},
    }
