"""Posts in Bluesky's and Mastodon's streams, in v1.1's shape."""

from __future__ import annotations

from average_degree import END_OF_TIME, Damaged, Json, json_values
from tweet_reader.fields.iso_time import format_time
from tweet_reader.fields.nested import dig, objects
from tweet_reader.fields.text import from_html


def jetstream_tweet(frame: Json, event: Json) -> Json:
    """Take a new post at the server's time: its `createdAt` is only its author's claim."""
    tweet = bluesky_post(dig(event, "record"))
    microseconds = frame.get("time_us")
    if isinstance(microseconds, int | float) and 0 <= microseconds < END_OF_TIME * 10**6:
        tweet["created_at"] = format_time(int(microseconds) // 10**6)
    else:
        tweet["created_at"] = str(event.get("time"))
    did = frame.get("did", event.get("did"))
    tweet["user"] = {"id": did}
    if did and event.get("rkey"):
        tweet["id"] = f"at://{did}/app.bsky.feed.post/{event['rkey']}"  # As its `uri` is.
    return tweet


def bluesky_post(post: Json) -> Json:
    """Return a post's text, hashtags and languages under a tweet's names."""
    tags = []
    for facet in objects(post, "facets"):
        tags += [feature.get("tag") for feature in objects(facet, "features")]
    if type(post.get("tags")) is list:
        tags += post["tags"]
    return {"text": post.get("text"), "entities": {"hashtags": tags}, "lang": post.get("langs")}


def mastodon_tweet(payload: str) -> Json | Damaged:
    """An event of Mastodon's stream holds its status as a string."""
    try:
        (status,) = json_values(payload)
    except ValueError:
        return Damaged("its payload is not JSON, or cut off")
    tweet = mastodon_post(dig(status))
    if dig(status, "reblog"):
        tweet["retweeted_status"] = mastodon_post(status["reblog"])
    return tweet


def mastodon_post(status: Json) -> Json:
    account = dig(status, "account")
    post = {
        "created_at": str(status.get("created_at")),
        "id": status.get("id"),
        "text": from_html(str(status.get("content") or "")),
        "user": {"id": account.get("id"), "screen_name": account.get("acct")},
        "lang": status.get("language"),
    }
    if "tags" in status:
        post["entities"] = {"hashtags": [tag.get("name") for tag in objects(status, "tags")]}
    return post
