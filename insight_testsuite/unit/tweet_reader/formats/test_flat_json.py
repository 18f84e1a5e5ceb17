"""JSON that other tools save."""

import json
import random

import pytest

from average_degree import Failure, Parser
from helpers import T0, entities, iso_time, jsonl, read, run, save, seen, v1, v1_time, v2
from mutants import with_odd_value

TAGS = ["a", "b"]
RETWEET = [{"type": "retweeted", "id": "5"}]
FACETS = [{"features": [{"tag": tag}]} for tag in TAGS]
POST = {"uri": "at://1", "author": {"did": "7"}, "record": {"text": "x", "facets": FACETS}}
LEGACY = {"created_at": v1_time(0), "full_text": "x", "entities": entities("a")}
AUTHOR = {"user_results": {"result": {"rest_id": "7", "legacy": {"screen_name": "ann"}}}}
NOTE = {"note_tweet_results": {"result": {"text": "x", "entity_set": entities(TAGS)}}}
GNIP = {
    "postedTime": iso_time(0),
    "actor": {"id": "id:x:7", "postedTime": iso_time(-9999)},
    "body": "x",
}
STATUS = {"created_at": iso_time(0), "account": {"id": "7", "created_at": iso_time(-9999)}}
USER = {"user": {"id": 7}}
SAME_TWEET = {
    "snscrape": {"date": iso_time(0), "content": "#A", "hashtags": TAGS, **USER},
    "scraper": {
        "createdAt": v1_time(0),
        "text": "",
        "entities": entities(TAGS),
        "author": {"id": "7"},
    },
    "twitter4j": {
        "createdAt": "Mar 24, 2016 5:50:00 PM",
        "hashtagEntities": [],
        "retweetedStatus": {"hashtagEntities": entities(TAGS)["hashtags"]},
        **USER,
    },
    "python-twitter": {"created_at": v1_time(0), "hashtags": entities(TAGS)["hashtags"], **USER},
    "pandas": v1(0, TAGS, created_at=T0 * 1000, **USER),
    "mongo": v1(0, TAGS, created_at={"$date": {"$numberLong": f"{T0}000"}}, **USER),
    "rtweet": {"created_at": iso_time(0), "user_id": "x7", "hashtags": TAGS, "text": "x"},
    "home-made": {"Time": T0, "Tweet": "#a #b", "User ID": 7},
    "named like a profile": {"username": "u", "user_id": 7, "date": T0, "Tweet_Text": "#a #b"},
    "statuses": {"statuses": [v1(0, "a", retweeted_status=v1(-9, TAGS), **USER)]},
    "webhook": {"for_user_id": "1", "tweet_create_events": [v1(0, TAGS, **USER)]},
    "wrapped posts": {
        "meta": {},
        "posts": [v2(0, "a", referenced_posts=RETWEET)],
        "includes": {"posts": [v2(-9, TAGS, id="5")]},
    },
    "activity": {"data": {"event_type": "post.create", "payload": v2(0, TAGS)}},
    "personal archive": {"tweet": v1(0, TAGS, **USER)},
    "zeeschuimer": {
        "timestamp_collected": 1,
        "data": {"legacy": LEGACY, "core": AUTHOR, "note_tweet": NOTE},
    },
    "zeeschuimer retweet": {
        "data": {
            "core": AUTHOR,
            "legacy": LEGACY | {"retweeted_status_result": {"result": {"legacy": v1(-9, TAGS)}}},
        }
    },
    "gnip": GNIP
    | {"twitter_entities": entities("a"), "long_object": {"twitter_entities": entities(TAGS)}},
    "gnip share": GNIP | {"verb": "share", "object": GNIP | {"twitter_entities": entities(TAGS)}},
    "mastodon": STATUS | {"content": "<p>#B</p>", "tags": [{"name": tag} for tag in TAGS]},
    "mastodon text": STATUS | {"content": '<p><a href="/#x">#<span>a</span></a></p><p>#b</p>'},
    "mastodon reblog": STATUS | {"content": "", "tags": [], "reblog": {"tags": TAGS}},
    "bluesky": {"posts": [POST | {"indexedAt": iso_time(0)}]},
    "bluesky repost": {
        "feed": [
            {
                "post": POST | {"indexedAt": iso_time(-9), "author": {"did": "8"}},
                "reason": {"by": {"did": "7"}, "indexedAt": iso_time(0)},
            }
        ]
    },
}


@pytest.mark.parametrize("name", SAME_TWEET)
def test_each_tools_record_gives_the_same_tweet(name, tmp_path, decoder):
    record = SAME_TWEET[name]
    for content in (jsonl(record), json.dumps([record], indent=1).encode()):
        assert seen(source := save(tmp_path / "in", content)) == [(0, "a b")]
        (row,), tally = read(source, parser=Parser((), dict))
        assert (row[1], row[2]["author_id"], tally.damaged) == (("a", "b"), "7", 0)


def test_personal_archive(tmp_path):
    text = json.dumps([{"tweet": v1(n, TAGS)} for n in (9, 0)], indent=2)
    assert seen(save(tmp_path / "tweets.js", f"window.YTD.tweets.part0 = {text}".encode())) == [
        (0, "a b"),
        (9, "a b"),
    ]


def test_other_parts_of_a_personal_archive_are_passed_over(tmp_path):
    parts = {
        "tweets": {"tweet": v1(0, TAGS)},
        "tweet_headers": {"tweet": {"created_at": v1_time(0)}},
        "like": {"like": {"fullText": "#x #y"}},
    }
    for name, record in parts.items():
        save(tmp_path / name, f"window.YTD.{name}.part0 = {json.dumps([record])}".encode())
    assert seen(tmp_path) == [(0, "a b")] and not read(tmp_path)[1].damaged


def test_entities_in_a_wrapper_are_not_added_to(tmp_path):
    tweets = [v1(0, "", text="#x"), v1(1, "a", text="#x"), {"created_at": T0 + 2, "text": "#x"}]
    assert seen(save(tmp_path / "in", {"statuses": tweets})) == [(0, ""), (1, "a"), (2, "x")]


def test_records_with_mostly_unreadable_times_are_refused_but_other_lines_do_not_count(tmp_path):
    good = {"date": T0, "content": "#a"}
    assert seen(save(tmp_path / "in", good, {"like": 1}, b"cut")) == [(0, "a")]
    with pytest.raises(Failure, match="most rows are damaged"):
        read(save(tmp_path / "in", good, *[good | {"date": "soon"}] * 2))


def test_stripped_tweets_with_other_times_are_read_as_a_table_or_refused(tmp_path):
    good = {"created_at": iso_time(0), "text": "#a"}
    other = good | {"created_at": "24/03/2016 17:50"}
    assert seen(save(tmp_path / "in", good, other)) == [(0, "a")] * 2
    with pytest.raises(Failure, match="most rows are damaged"):
        read(save(tmp_path / "in", *[good] * 1000, *[good | {"created_at": "soon"}] * 1001))
    assert len(seen(save(tmp_path / "in", v1(0), *[v1(0, created_at="soon")] * 9))) == 1


def test_another_tools_record_may_have_its_day_and_clock_apart(tmp_path):
    other = {"date": "2016-03-24", "time": "17:50:09", "tweet": "#b"}
    source = save(tmp_path / "in", *[{"timestamp": T0, "text": "#a"}] * 300, other)
    assert seen(source)[-1] == (9, "b")


def test_chosen_field_holds_for_pages_that_lack_it(tmp_path):
    record = {"date": T0, "content": "x", "hashtags": ["other"]}
    source = save(tmp_path / "in", record | {"mine": ["a"]}, *[record] * 3000)
    assert set(seen(source, parser=Parser(columns=["hashtags=mine"]))) == {(0, "a"), (0, "")}


def test_field_of_another_record_changes_no_text(tmp_path):
    source = save(tmp_path / "in", {"date": T0, "full_text": "-"}, {"date": T0, "text": "x"})
    rows, _ = read(source, parser=Parser((), dict))
    assert [tweet["text"] for _, _, tweet in rows] == ["-", "x"]


def test_split_pages_after_other_records_are_the_same_for_workers(tmp_path, small_chunks):
    retweets = [v2(0, "a", referenced_tweets=RETWEET)] * 99
    includes = {"tweets": [v2(-9, TAGS, id="5")]}
    source = save(tmp_path / "in", *[{"date": T0, "text": "x"}] * 1000, *retweets, includes)
    assert seen(source, jobs=1) == seen(source, jobs=3)


def test_no_other_field_stands_in_for_the_time_that_the_user_chose(tmp_path):
    account = {"created_at": iso_time(-9999), "text": "#a"}
    source = save(tmp_path / "in", account | {"seen": T0}, account)
    assert seen(source, parser=Parser(columns=["time=seen"])) == [(0, "a")]


def test_includes_that_stand_apart_give_originals_and_are_no_tweets(tmp_path):
    tweets = [v2(9, "a", referenced_tweets=RETWEET), v2(0, "x")]
    includes = {"users": [{"id": "7", "username": "u"}], "tweets": [v2(-99, TAGS, id="5")]}
    lines = save(tmp_path / "lines", *[*tweets, includes, {"result_count": 2}] * 2)
    assert seen(lines) == [(0, "x")] * 2 + [(9, "a b")] * 2 and not read(lines)[1].damaged
    save(tmp_path / "r/data_12.json", tweets)
    save(tmp_path / "r/users_12.json", includes)
    assert seen(tmp_path / "r") == seen(tmp_path / "r/data_12.json") == [(0, "x"), (9, "a b")]


@pytest.mark.parametrize("wrap", [dict, lambda tweet: {"data": [tweet]}])
def test_tweets_without_entities_get_hashtags_from_the_text(wrap, tmp_path):
    tweets = [{"created_at": iso_time(n), "text": "#a #b" * (n == 500)} for n in range(600)]
    assert seen(save(tmp_path / "in", *map(wrap, tweets)))[500] == (500, "a b")


@pytest.mark.parametrize(
    "content, cause",
    [
        ({"data": {"search": {"instructions": [{"entries": []}]}}}, "GraphQL"),
        ({"created_at": {"0": 1}, "text": {"0": "x"}}, "orient='records'"),
        (repr(v1(0)).encode(), "json.dumps"),
        (json.dumps(v1(0)), "encoded twice"),
        ({"a": {"b": v1(0, id_str="1")}}, "deeper than 'a'"),
        ({"when": "noon", "text": "#a"}, "'when', 'text'; name it with --column time=NAME"),
    ],
)
def test_what_is_not_read_is_named(content, cause, tmp_path):
    with pytest.raises(Failure, match=cause):
        read(save(tmp_path / "in", content))


def test_workers_share_flat_lines_with_the_same_faults(tmp_path, small_chunks):
    records = [{"date": iso_time(-n), "content": f"#a{n}"} for n in range(3000)]
    records[2500:2503] = [b"{cut", {"limit": {}}, {"content": "x"}]
    (one, tally), (many, other) = (read(save(tmp_path / "in", *records), jobs=n) for n in (1, 3))
    assert one == many and len(one) == 2997 and tally == other
    assert [fault.split(":")[1] for fault in tally.faults] == [
        "2501",
        "2503",
    ] and tally.notices == 1


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("extract", [None, dict])
def test_mutants_are_read_or_counted(seed, extract, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 9999)
    for record in SAME_TWEET.values():
        mutants = [with_odd_value(record, rng) for _ in range(12)]
        _, tally = read(save(tmp_path / "in", *[record] * 13, *mutants), parser=Parser((), extract))
        assert tally.tweets >= 13 and tally.tweets + tally.notices + tally.damaged == 25


def test_every_command_reads_a_table(tmp_path):
    rows = f"id,user_id,time,text\n1,7,{T0},#a #b\n2,x,{T0 + 1},#b #c\n"
    (source := tmp_path / "in.csv").write_text(rows)
    assert run(source, "-", module="tweets_cleaned").out.startswith("#a #b (timestamp: 2016-03-24T")
    summary = run("add", tmp_path / "a", source, module="tweet_archive").err
    assert "new tweets: 2" in summary
    run("rollup", tmp_path / "w", source, module="edge_warehouse")
    series = run("degree", tmp_path / "w", "-", "--every", "1m", module="edge_warehouse").out
    assert series == run(source, "-", "--every", "1m").out and series.endswith(",3,2,1.33\n")


def nested(value, depth):
    for _ in range(depth):
        value = {"inner": [value]}
    return value


@pytest.mark.parametrize(
    "wrap",
    [
        lambda tweets: {"response": {"body": {"search": {"hits": tweets}}}},
        lambda tweets: {"data": {"tweets": tweets}},
        lambda tweets: {"info": {"query": "#a"}, "result": {"found": tweets}},
        lambda tweets: {"query": "#a #b", "by_user": {"ann": tweets[:1], "bob": tweets[1:]}},
        lambda tweets: {"reply": {"data": tweets, "includes": {"tweets": [v2(-9, "x y")]}}},
        lambda tweets: {"results": [{"items": [{"data": [{"tweets": [{"posts": tweets}]}]}]}]},
        lambda tweets: {"items": [], "more": {"found": tweets}},
        lambda tweets: {"created_at": "2020-01-01T00:00:00Z", "result": {"found": tweets}},
        lambda tweets: {"date": "2020-01-01", "hashtags": ["a"], "tweets": tweets},
        lambda tweets: [tweets[:1], tweets[1:]],
        lambda tweets: nested({"items": tweets}, depth=40),
    ],
)
@pytest.mark.parametrize("time, text", [("created_at", "text"), ("wann", "was")])
def test_list_of_tweets_at_any_depth(wrap, time, text, tmp_path):
    tweets = [{time: f"2016-03-24T17:50:0{n}Z", text: f"Wet again #a #b{n}"} for n in range(2)]
    for content in (json.dumps(wrap(tweets)), json.dumps(wrap(tweets), indent=1)):
        source = save(tmp_path / "in", content.encode())
        assert seen(source) == [(0, "a b0"), (1, "a b1")] and not read(source)[1].damaged


def test_replies_inside_tweets_and_other_programs_lists_are_not_taken_for_tweets(tmp_path):
    reply = {"date": T0 + 9, "text": "#x"}
    save(
        tmp_path / "a",
        *[{"wann": f"2016-03-24 17:50:0{n}", "was": "Wet #a", "re": [reply]} for n in (0, 1)],
    )
    save(tmp_path / "b", {"app": {"changes": [{"date": "2016-01-01", "body": "Fixed a bug"}] * 2}})
    save(tmp_path / "c", {"search": {"queries": [{"q": "rain OR #a"}, {"q": "wind OR #b"}]}})
    assert seen(tmp_path) == [(0, "a"), (1, "a")]


def test_first_line_of_metadata_is_a_notice(tmp_path):
    tweets = [{"id_str": str(n), "sent_utc": T0 + n, "text": "Wet #a"} for n in range(2)]
    _, tally = read(save(tmp_path / "in", {"_meta": {"count": 2}, "_readme": "Hello"}, *tweets))
    assert (tally.tweets, tally.notices, tally.damaged) == (2, 1, 0)
