"""Mastodon's events and export, Jetstream's replays, and X Activity's other events."""

import json

import pytest

from hashtag_trends import table
from helpers import iso_time, jsonl, live, post, read, run, save, seen, v2
from sheets import whole_tweets


def status(second, tags, **more):
    content = "".join(f'<a href="/tags/{tag}">#<span>{tag}</span></a> ' for tag in tags.split())
    account = {"id": "7", "acct": "ann"}
    fields = {"id": str(second), "created_at": iso_time(second), "account": account}
    return fields | {"content": content, "tags": [{"name": tag} for tag in tags.split()]} | more


def event(kind, payload):
    return {"stream": ["public"], "event": kind, "payload": json.dumps(payload)}


def test_mastodon_events(tmp_path, decoder):
    events = [
        event("update", status(9, "a b", language="de")),
        event("update", status(5, "", reblog=status(0, "c d"))),
        event("status.update", status(9, "a x")),
        event("delete", 9),
        event("notification", {"status": status(9, "a b")}),
    ]
    source = save(tmp_path / "in", *events)
    assert seen(source) == [(9, "a b"), (5, "c d")] and read(source)[1].notices == 3
    first = whole_tweets(source)[0]
    assert (first["id"], first["text"], first["lang"]) == ("9", "#a #b ", "de")
    cut = events[0] | {"payload": events[0]["payload"][:50]}
    assert read(save(tmp_path / "in", events[0], cut))[1].damaged == 1


def test_mastodon_stream_is_not_held_back():
    with live("-", "/dev/stderr", "--quiet") as process:
        process.stdin.write(jsonl(event("update", status(0, "a b"))))
        assert process.stderr.readline() == b"1.00\n"
        process.stdin.close()


def test_mastodon_export(tmp_path):
    tags = [{"type": "Hashtag", "name": "#a"}, {"type": "Mention", "name": "@bob"}]
    own = {"type": "Create", "object": {"content": "<p>#a #b</p>", "tag": tags}}
    boost = {"type": "Announce", "object": "https://example.com/1"}
    common = {"actor": "https://example.com/ann", "published": iso_time(0)}
    source = save(tmp_path / "outbox.json", {"orderedItems": [own | common, boost | common]})
    assert seen(source) == [(0, "a b"), (0, "")]
    assert [bool(tweet["retweeted_status"]) for tweet in whole_tweets(source)] == [False, True]


def test_mastodon_export_with_a_numbered_address_has_the_account_of_the_api(tmp_path):
    actor = "https://a.example/ap/users/1155"
    note = {"id": f"{actor}/statuses/1", "url": "https://a.example/@ann/1", "content": "<p>#a</p>"}
    boost = {"type": "Announce", "id": f"{actor}/statuses/2", "object": "https://b.example/1"}
    common = {"actor": actor, "published": iso_time(0)}
    items = [boost | common, {"type": "Create", "object": note} | common]
    save(tmp_path / "outbox.json", {"orderedItems": items})
    save(tmp_path / "stream", event("update", status(9, "a b", uri=f"{actor}/statuses/9")))
    rows = table(tmp_path, by="account")
    assert [(row["account"], row["tweets"]) for row in rows] == [("ann@a.example", 3)]


@pytest.mark.parametrize("start", [":", ": connected", ":ok\nretry: 3000\nid: 1"])
def test_event_stream_may_start_with_any_comment(start, tmp_path):
    lines = f"{start}\n\nevent: update\ndata: {json.dumps(status(9, 'a b'))}\n"
    source = save(tmp_path / "in", lines.encode())
    assert seen(source) == [(9, "a b")] and not read(source)[1].damaged


def bluesky(second, tags, did, rkey):
    frame = post(second, tags) | {"did": did}
    frame["commit"]["rkey"] = rkey
    return frame


def test_replayed_bluesky_post_counts_once(tmp_path):
    posts = [bluesky(0, "a b", did, rkey) for did, rkey in ["x1", "y1", "x2", "x1"]]
    source = save(tmp_path / "in", *posts)
    assert whole_tweets(source)[0]["id"] == "at://x/app.bsky.feed.post/1"
    assert "as repeats: 1" in run(source, module="hashtag_trends").err


def test_likes_and_deletions_are_notices(tmp_path):
    def activity(kind, payload):
        return {"data": {"event_type": kind, "payload": payload}}

    like = activity("like.create", {"id": "5", "created_at": iso_time(0), "text": "#x #y"})
    gone = activity("post.delete", {"id": "5", "author_id": "7"})
    source = save(tmp_path / "in", like, activity("post.create", v2(0, "a b")), gone)
    _, tally = read(source)
    assert seen(source) == [(0, "a b")] and (tally.notices, tally.damaged) == (2, 0)
