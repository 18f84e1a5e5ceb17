"""The network has each link whose target a source gives, and the summary counts the others."""

import json

import pytest

from archives import add, archive, quickly, table
from helpers import iso_time, jsonl, post, save
from sheets import as_csv, spelt, tweet_id

QUOTED = tweet_id(0)
WHOLE = {"id": QUOTED, "text": "Quoted", "user": {"id": 7, "screen_name": "ann"}}
QUOTES = {
    "an id": ({"referenced_tweets.quoted.id": QUOTED, "quoted_user_id": "7"}, "7"),
    "a handle": ({"quote_author": "Ann"}, "ann"),
    "both": ({"quoted_user_id": "7", "quoted_screen_name": "ann"}, "7"),
    "a link": ({"quote_url": f"https://twitter.com/Ann/status/{QUOTED}"}, "ann"),
    "an object": ({"quoted_status": str(WHOLE)}, "7"),
    "shared columns": ({"tweet_type": "quote", "retweet_or_quote_user_id": "7"}, "7"),
    "a URI": ({"quoted_uri": "at://did:example:ann/app.bsky.feed.post/1"}, "did:example:ann"),
}


def saved_with(folder, cells, text="Look #a #b"):
    """Save two tweets of bob's, of which the first has some more cells."""
    header = ["id", "date", "user_id", "username", "text", *cells]
    first = [tweet_id(1), spelt(1), "8", "bob", text, *cells.values()]
    second = [tweet_id(2), spelt(2), "8", "bob", "Plain #a", *["NA"] * len(cells)]
    (folder / "t.csv").write_bytes(as_csv([header, first, second]))
    return folder / "t.csv"


def links(store):
    quickly("network", store, out := store.with_name("links.csv"))
    return out.read_text().split()[1:]


@pytest.mark.parametrize("cells, target", QUOTES.values(), ids=QUOTES)
def test_table_gives_the_quoted_account(cells, target, tmp_path):
    assert "left out" not in add(store := tmp_path / "a", saved_with(tmp_path, cells))
    assert links(store) == [f"8,{target},quoted,1"]
    quickly("forget", store, "--user", target)
    add(store, tmp_path / "t.csv", topic="again")
    assert not links(store) and len(table(store, "users")) == 1


@pytest.mark.parametrize("name", ["an id", "a handle"])
def test_retweet_of_a_quote_quotes_nobody(name, tmp_path):
    cells, _ = QUOTES[name]
    add(store := tmp_path / "a", saved_with(tmp_path, cells, "RT @cy: Look #a #b"))
    assert not links(store)


def test_reply_to_a_handle_reaches_its_account(tmp_path):
    add(store := tmp_path / "a", saved_with(tmp_path, {"in_reply_to_screen_name": "Bob"}))
    assert links(store) == ["8,8,replied_to,1"]


def uri(name, kind="feed.post"):
    return {"uri": f"at://did:example:{name}/app.bsky.{kind}/1"}


BLUESKY = [
    {"reply": {"parent": uri("ann"), "root": uri("cy")}},
    {"embed": {"record": uri("dee")}},
    {"embed": {"record": {"record": uri("eve")}, "media": {}}},
    {"embed": {"record": uri("fay", "graph.list")}},
    {"embed": None, "reply": "no object"},
]


def in_jetstream(number, fields):
    event = post(number, "a b") | {"did": "did:example:bob"}
    event["commit"]["rkey"] = str(number)
    event["commit"]["record"] |= fields
    return event


def in_feed(number, fields):
    view = {
        "uri": f"at://did:example:bob/app.bsky.feed.post/{number}",
        "author": {"did": "did:example:bob", "handle": "bob.example"},
        "record": {"text": "Hello #a #b", **fields},
        "indexedAt": iso_time(number),
    }
    return {"post": view}


@pytest.mark.parametrize("shape", [in_jetstream, in_feed])
def test_blueskys_uris_name_their_accounts(shape, tmp_path):
    posts = [shape(number, fields) for number, fields in enumerate(BLUESKY)]
    add(store := tmp_path / "a", save(tmp_path / "in", *posts))
    found = sorted(link.replace("did:example:", "") for link in links(store))
    assert found == ["bob,ann,replied_to,1", "bob,dee,quoted,1", "bob,eve,quoted,1"]
    thread = archive("tweets", store, "--conversation", uri("cy")["uri"]).out
    assert json.loads(thread)["in_reply_to_user_id"] == "did:example:ann"


def test_summaries_count_the_links_without_a_target(tmp_path):
    cells = {"in_reply_to_status_id": tweet_id(0, 1), "quoted_status_id": QUOTED}
    counted = "is not known: 2 (replies: 1, retweets: 0, quotes: 1)"
    assert counted in add(store := tmp_path / "a", saved_with(tmp_path, cells))
    out = tmp_path / "links.csv"
    assert counted in quickly("network", store, out)
    for option in (["--quiet"], ["--user", 7], ["--since", spelt(2)]):
        assert not quickly("network", store, out, *option)
    later = jsonl(WHOLE | {"created_at": iso_time(0), "text": "RT @cy: Quoted"})
    said = archive("add", store, "-", input=later).err
    assert "is not known: 2 (replies: 1, retweets: 1, quotes: 0)" in said


def test_forgetting_a_quoted_account_reaches_a_quote_that_is_only_context(tmp_path):
    quoted = "at://did:example:ann/app.bsky.feed.post/1"
    quote = {
        "uri": "at://did:example:bob/app.bsky.feed.post/2",
        "indexedAt": iso_time(0),
        "author": {"did": "did:example:bob", "handle": "bob.example"},
        "record": {"text": "Look", "embed": {"record": {"uri": quoted}}},
    }
    reason = {"by": {"did": "did:example:cy", "handle": "cy.example"}, "indexedAt": iso_time(1)}
    add(store := tmp_path / "a", save(tmp_path / "feed", {"post": quote, "reason": reason}))
    (context,) = table(store, "context")
    assert context["quoted_user_id"] is not None
    quickly("forget", store, "--user", "did:example:ann")
    (context,) = table(store, "context")
    assert context["quoted_user_id"] is None
