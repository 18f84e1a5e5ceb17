import io
import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from average_degree import Parser, parse_stream
from helpers import T0, entities, forget_decoders, iso_time, jsonl, post, run, v1, v2
from mutants import mutant
from tweet_reader.files.json_values import quick_decoder

RETWEET = [{"type": "retweeted", "id": "5"}]
FULL = v2(-500, "a b c", id="5")


def parse(*records):
    """Return (second, tags) for each tweet, the number of notices, and the damaged lines."""
    batches = list(parse_stream(Parser(), io.BytesIO(jsonl(b"", *records)), "x"))
    tweets = [(time - T0, " ".join(tags)) for batch in batches for time, tags, _ in batch.rows]
    return tweets, sum(b.notices for b in batches), sum(len(b.damage) for b in batches)


def text_of(raw):
    return json.dumps(v1(0, "a b c", text="@")).encode().replace(b'"@"', raw)


SAME_TWEET = {
    "v1": v1(0, "a b c a"),
    "keys reversed": dict(reversed(v1(0, "a b c", user={"created_at": "x"}).items())),
    "extended": v1(0, "a", extended_tweet={"entities": entities("a b c")}),
    "extended without entities": v1(0, "a b c", extended_tweet={"full_text": "x"}),
    "retweet": v1(0, "a", retweeted_status=v1(-500, "a b c")),
    "retweet of extended": v1(
        0, "a", retweeted_status=v1(-9, "a", extended_tweet={"entities": entities("a b c")})
    ),
    "retweet of a stub": v1(0, "a b c", retweeted_status={"id": 5}),
    "quote": v1(0, "a b c", quoted_status=v1(-9, "x y")),
    "null everywhere": v1(0, "a b c", retweeted_status=None, extended_tweet=None, action=None),
    "NaN for missing": v1(0, "a b c", retweeted_status=float("nan")),
    "plain strings": v1(0, entities={"hashtags": ["a", "b", {"tag": "c"}]}),
    "entries without text": v1(0, entities={"hashtags": ["a", {}, None, "", "b", 3, "c"]}),
    "half an emoji": text_of(rb'"\ud83d"'),
    "escaped NUL": text_of(rb'"\u0000"'),
    "raw NUL": text_of(b'"\0"'),
    "invalid UTF-8": text_of(b'"\xff\xe2"'),
    "endless number": text_of(b"9" * 5000),
    "bare v2": v2(0, "a b c"),
    "note": v2(0, "a", note_tweet={"entities": entities("a b c", "tag")}),
    "stream event": {"data": v2(0, "a b c"), "errors": [{}]},
    "page with retweet": {
        "data": [v2(0, "a", referenced_tweets=RETWEET)],
        "includes": {"tweets": [FULL]},
    },
    "page with quote": {
        "data": [v2(0, "a b c", referenced_tweets=[{"type": "quoted", "id": "5"}])],
        "includes": {"tweets": [v2(-9, "x y", id="5")]},
    },
    "original not carried": {"data": [v2(0, "a b c", referenced_tweets=RETWEET)]},
    "flattened retweet": v2(0, "a", referenced_tweets=[RETWEET[0] | FULL]),
    "original without entities": v1(0, "a b c", retweeted_status={"created_at": "x", "text": "#x"}),
    "no entities": {"created_at": iso_time(0), "text": "#a #b #c"},
    "null entities": v1(0, entities=None, text="#a", extended_tweet={"full_text": "#a #b #c"}),
    "array without entities": [v1(0, entities=None, text="#a #b #c")],
    "event without entities": {"data": v2(0, entities=None, text="RT @x: #a #b #c #d…")},
    "page without entities": {
        "data": [v2(0, entities=None, text="RT @x: #a", referenced_tweets=RETWEET)],
        "includes": {"tweets": [v2(-9, entities=None, text="#a #b #c", id="5")]},
    },
    "entities only in the original": v1(0, entities=None, text="#x", retweeted_status=FULL),
    "note_post": v2(0, "a", note_post={"entities": entities("a b c", "tag")}),
    "page of posts": {
        "data": [v2(0, "a", referenced_posts=RETWEET)],
        "includes": {"posts": [v2(-9, "a", id="5", note_post={"entities": entities("a b c")})]},
    },
    "flattened repost": v2(0, "a", referenced_posts=[RETWEET[0] | FULL]),
    "with a notice's keys": v1(0, "a b c", event="final", username="x", limit=1, action="kept"),
    "page with a notice's keys": {"data": [v2(0, "a b c", withheld={})], "meta": {}, "info": 1},
    "Bluesky": post(0, "a b") | {"did": "did:example"},
    "Bluesky payload": {"payload": post(7, "a b c")["commit"] | {"time": iso_time(0)}},
}
SAME_TWEET["Bluesky"]["commit"]["record"]["tags"] = ["c", "a"]


@pytest.mark.parametrize("name", SAME_TWEET)
def test_each_form_gives_the_same_tweet(name, decoder):
    assert parse(SAME_TWEET[name]) == ([(0, "a b c")], 0, 0)


@pytest.mark.parametrize("value", [None, {}, [], {"hashtags": None}, {"urls": []}])
def test_only_missing_entities_leave_the_hashtags_to_the_text(value, decoder):
    records = [v1(0), v2(1, entities=value, text="#a"), {"created_at": iso_time(2)}]
    tweets, _, _ = parse(*records, post(3, text="#a"))
    assert tweets == [(0, ""), (1, "a" if value is None else ""), (2, ""), (3, "")]


def test_original_without_entities_changes_only_retweets_without_any(decoder):
    retweets = [
        v2(0, entities=None, referenced_tweets=RETWEET),
        v2(1, "b", referenced_tweets=RETWEET),
    ]
    page = {"data": retweets, "includes": {"tweets": [v2(-9, entities=None, text="#a", id="5")]}}
    assert parse(v1(0), page)[0][1:] == [(0, "a"), (1, "b")]


@pytest.mark.parametrize(
    "record",
    [
        *({key: {"id": 1}} for key in ["limit", "delete", "scrub_geo", "status_withheld"]),
        *({key: {"id": 1}} for key in ["user_withheld", "disconnect", "warning"]),
        {"data": {"delete": {"tweet": {"id": "1"}}}},
        {"errors": [{"title": "Gone"}]},
        {"meta": {"result_count": 0}, "__twarc": {}},
        {"id": "1", "action": "delete", "created_at": iso_time(0)},
        {"time_us": 5, "kind": "identity", "identity": {}},
        {"commit": post(0, "a b")["commit"] | {"operation": "update"}, "time_us": 5},
        {"commit": post(0, "a b")["commit"] | {"collection": "app.bsky.feed.like"}},
        {"payload": {"$type": "account"}},
        {"$type": "error", "error": "ConsumerTooSlow", "message": "Too slow"},
        {"info": {"message": "Replay Request Completed"}},
        {"friends": [1, 2]},
        {"event": "favorite", "created_at": iso_time(0), "target_object": v1(0, "a b")},
        *({"data": {key: {"event_at": "x"}}} for key in ["drop", "tweet_edit", "user_suspend"]),
        {"title": "Too Many Requests", "detail": "Wait", "status": 429},
        {"screen_name": "x", "created_at": iso_time(0), "entities": {"url": {}}, "status": v1(0)},
        {"data": [{"id": "9", "username": "x", "created_at": iso_time(0)}]},
        [{"id": "9", "username": "x", "created_at": iso_time(0)}],
    ],
)
def test_notices_are_neither_tweets_nor_damage(record, decoder):
    assert parse(record) == ([], 1, 0)


@pytest.mark.parametrize(
    "record",
    [
        b"hello",
        b"12",
        b"null",
        b"[1, 2]",
        b"[" * 100_000,
        b'{"a":' * 100_000 + b"1" + b"}" * 100_000,
        b'"x":1,"retweeted_status":' + json.dumps(v1(0, "a b")).encode() + b"}",
        json.dumps(v1(0, "a b")).encode() + b',"lang":"en"}',
        {},
        {"meta": {}, "tweets": [v1(0, "a b")]},
        {"data": {"payload": v2(0, "a b")}},
        {"text": "no time", "entities": {}, "meta": 1},
        v1(0, created_at=1458841800),
        v1(0, created_at=["x"]),
        v1(0, entities="a b"),
        v1(0, entities={"hashtags": "ab"}),
        v1(0, [str(number) for number in range(501)]),
        post(0) | {"time_us": 1e300},
    ],
    ids=lambda record: str(record)[:40],
)
def test_damage_is_one_record_and_the_run_goes_on(record, decoder):
    assert parse(v1(0), record, v1(1)) == ([(0, ""), (1, "")], 0, 1)


def test_500_hashtags_are_allowed(decoder):
    assert parse(v1(0, [str(number % 500) for number in range(600)]))[2] == 0


def test_array_tells_a_streams_notices_from_wrappers(decoder):
    notices = [{"limit": {"track": 5}}, {"delete": {"status": {"id": 1}}}]
    assert parse([v1(0, "a"), *notices]) == ([(0, "a")], 2, 0)
    assert parse([v1(0, "a"), {"limit": {"size": 1}, "tweets": [v1(1)]}]) == ([(0, "a")], 0, 1)


def test_damaged_tweet_does_not_spoil_its_page(decoder):
    page = {"data": [v2(0, "a"), v2(1, created_at="soon"), 5, v2(2, "b")]}
    assert parse(page) == ([(0, "a"), (2, "b")], 0, 2)


def test_locale_and_time_zone_change_nothing(tmp_path, decoder):
    make = ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"]
    if not shutil.which("localedef") or subprocess.run(make, capture_output=True).returncode:
        assert not os.environ.get("CI"), "the locale could not be built"
        pytest.skip("needs localedef and its sources")
    env = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8", "TZ": "Asia/Kolkata"}
    german = "import locale, time; locale.setlocale(locale.LC_ALL, '')\n"
    german += "assert time.strftime('%b', time.gmtime(6e6)) == 'Mär'"
    tweets = jsonl(v1(0, "a b"), v1(5, "b c", created_at="2016-03-24 17:50:05"))
    table = b'date,text\n"Mar 24, 2016 5:50:00 PM",#a #b\n24 March 2016 17:50:05,#b #c\n'
    for content in (tweets, table):
        out = run("-", "-", "--every", "1m", input=content, env=env, setup=german).out
        assert out.splitlines()[1:] == ["2016-03-24T17:51:00Z,3,2,1.33"]


def everything(content):
    batches = list(parse_stream(Parser(), io.BytesIO(content), "x"))
    rows = [row for batch in batches for row in batch.rows]
    faults = [(fault.line, fault.cause) for batch in batches for fault in batch.damage]
    return rows, faults, sum(batch.notices for batch in batches)


@pytest.mark.parametrize("seed", range(25))
def test_msgspec_and_json_agree_on_mutants(seed, monkeypatch):
    rng = random.Random(seed)
    records = [record for record in SAME_TWEET.values() if isinstance(record, dict)]
    content = jsonl(v1(0), *(mutant(rng.choice(records), rng) for _ in range(1500)))
    forget_decoders()
    assert "msgspec" in repr(quick_decoder(None).__self__)
    fast = everything(content)
    monkeypatch.setitem(sys.modules, "msgspec.json", None)
    forget_decoders()
    plain = everything(content)
    forget_decoders()
    rows, faults, _ = fast
    assert fast == plain and len(rows) > 300 and len(faults) > 300
