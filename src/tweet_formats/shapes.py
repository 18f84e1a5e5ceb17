"""Tools whose records have a shape of their own. Each is turned into a flat record."""

from __future__ import annotations

from typing import Any

from tweet_formats.source import Json
from tweet_formats.text import from_html


def dig(value: Any, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if type(value) is dict else {}


def from_graphql(result: Json, top: bool = True) -> Json:
    """A tweet as X's web app gets it, which is what Zeeschuimer saves."""
    result = dig(result, "tweet") or result
    author = dig(result, "core", "user_results", "result")
    user = dig(author, "legacy") | dig(author, "core") | {"id": author.get("rest_id")}
    tweet = {"id_str": result.get("rest_id")} | dig(result, "legacy") | {"user": user}
    if note := dig(result, "note_tweet", "note_tweet_results", "result"):
        entities = note.get("entity_set")
        tweet["extended_tweet"] = {"full_text": note.get("text"), "entities": entities}
    if top and (original := dig(tweet.pop("retweeted_status_result", None), "result")):
        tweet["retweeted_status"] = from_graphql(original, top=False)
    return tweet


def from_gnip(activity: Json, top: bool = True) -> Json:
    def number(record: Json) -> str | None:
        return str(record.get("id") or "").rpartition(":")[2] or None

    actor = dig(activity, "actor")
    tweet = activity | {"id": number(activity), "actor": actor | {"id": number(actor)}}
    if top and activity.get("verb") == "share":
        tweet["retweeted_status"] = from_gnip(dig(activity, "object"), top=False)
    return tweet


def from_mastodon(status: Json, top: bool = True) -> Json:
    reblog = top and dig(status, "reblog")
    text = from_html(str(status.get("content") or ""))
    return status | {"content": text, "reblog": reblog and from_mastodon(reblog, top=False)}


def from_bluesky(script: Any, view: Json, reason: Json) -> Json:
    """A post at the time that the server saw it, or a repost of it at the time of that."""

    def stamped(record: Json, author: Json) -> Json:
        user = {"id": author.get("did"), "handle": author.get("handle")}
        return {"created_at": record.get("indexedAt") or record.get("indexed_at"), "user": user}

    commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": view["record"]}
    post: Json = script.bluesky_tweet({"commit": commit}) | stamped(view, dig(view, "author"))
    if by := dig(reason, "by"):
        return post | stamped(reason, by) | {"retweeted_status": post | {"id": view.get("uri")}}
    return post | {"id": view.get("uri")}


def flattened(script: Any, record: Json) -> Json:
    """Return a record of any shape as one whose fields `names` knows."""
    if dig(record, "tweet") and len(record) == 1:  # A personal archive's.
        return dig(record, "tweet")
    if "postedTime" in record and "actor" in record:
        return from_gnip(record)
    if "content" in record and dig(record, "account"):
        return from_mastodon(record)
    if dig(view := dig(record, "post") or record, "record") and "author" in view:
        return from_bluesky(script, view, dig(record, "reason"))
    if dig(result := dig(record, "data") or record, "legacy") or dig(result, "tweet", "legacy"):
        return from_graphql(result)
    return record
