"""`--by hashtag` and `--by topic`."""

import os
import random
from collections import Counter, defaultdict

import networkx
import pandas
import pytest

from hashtag_trends import table, tweets
from helpers import T0, by, jsonl, on_terminal, run, save, v1, v2
from talks import (
    RULES,
    Said,
    as_counted,
    by_pair,
    interrupt_live_run,
    planted_talk,
    random_talk,
    spelt,
    voices,
)
from tweet_tools.analysis.breakdowns import WithTopics


def trends(*args, **how):
    return run(*args, module="hashtag_trends", **how)


def use(tweets):
    accounts = Counter(tweet.account for tweet in tweets if tweet.account)
    top = min(accounts, key=lambda name: (-accounts[name], name), default=None)
    return {
        "tweets": len(tweets),
        "retweets": sum(tweet.is_retweet for tweet in tweets),
        "authors": len({tweet.author for tweet in tweets} - {None}),
        "voices": voices(tweets),
        "top_account": top,
        "top_share": top and round(accounts[top] / len(tweets), 3),
        "first": spelt(min(tweet.time for tweet in tweets)),
    }


def in_order(rows, name):
    return sorted(rows, key=lambda row: (-row["voices"], -row["tweets"], row[name]))


def hashtag_rows(tweets, topic_of):
    rows = [
        {"hashtag": tag, **use([t for t in tweets if tag in t.tags]), "topic": topic_of.get(tag)}
        for tag in {tag for tweet in tweets for tag in tweet.tags}
    ]
    return in_order(rows, "hashtag")


def topic_rows(tweets, topic_of):
    rows = []
    for topic in set(topic_of.values()):
        tags = [row["hashtag"] for row in hashtag_rows(tweets, topic_of) if row["topic"] == topic]
        if tags:
            touching = [tweet for tweet in tweets if tweet.tags.intersection(tags)]
            rows.append({"topic": topic, **use(touching), "hashtags": " ".join(tags)})
    return in_order(rows, "topic")


def each_window(rows_of, tweets, topic_of, step, window):
    times = [tweet.time for tweet in tweets]
    for end in range(min(times) // step * step + step, max(times) + step + 1, step):
        within = [tweet for tweet in tweets if end - window <= tweet.time < end]
        for row in rows_of(within, topic_of):
            yield {"start": spelt(end - window), "time": spelt(end), **row}


@pytest.mark.parametrize("seed", range(9))
def test_every_column_equals_brute_force(seed, tmp_path):
    records, tweets = random_talk(random.Random(seed))
    rules = RULES[seed % 3]
    tweets = as_counted(tweets, **rules, commonest=True)
    source = save(tmp_path / "in", *records, *records[::9])
    topics = list(table(source, by="topic", **rules))
    topic_of = {tag: row["topic"] for row in topics for tag in row["hashtags"].split()}
    assert topics == topic_rows(tweets, topic_of)
    assert all(row["topic"].split() == row["hashtags"].split()[:3] for row in topics)
    assert list(table(source, by="hashtag", **rules)) == hashtag_rows(tweets, topic_of)
    step, window = [(60, 60), (30, 100), (120, 20)][seed // 3]
    for kind, rows_of in (("hashtag", hashtag_rows), ("topic", topic_rows)):
        expected = list(each_window(rows_of, tweets, topic_of, step, window))
        assert list(table(source, kind, step, window, **rules)) == expected


@pytest.mark.parametrize("seed", range(6))
def test_topics_are_the_best_communities_of_the_shared_edges(seed, tmp_path):
    rng = random.Random(seed)
    tags = [f"t{number:02}" for number in range(40)]
    said = [(rng.randrange(1, 9), rng.sample(tags, rng.choice([2, 3, 6]))) for _ in range(400)]
    source = save(tmp_path / "in", *(by(author, 0, some) for author, some in said))
    tweets = as_counted([Said(0, some, author, author, None, False) for author, some in said])
    edges = sorted((*pair, voices(some)) for pair, some in by_pair(tweets).items())
    graph = networkx.Graph()
    graph.add_nodes_from(tags)
    tie_break = random.Random(0).random
    graph.add_weighted_edges_from((a, b, n + tie_break() / 1000) for a, b, n in edges if n > 1)
    graph.remove_nodes_from(list(networkx.isolates(graph)))
    tries = [networkx.community.louvain_communities(graph, seed=seed) for seed in (1, 2, 3)]
    best = max(tries, key=lambda parts: networkx.community.modularity(graph, parts))
    found = [row["hashtags"].split() for row in table(source, by="topic")]
    assert sorted(map(sorted, found)) == sorted(map(sorted, best))


@pytest.mark.parametrize("seed", range(5))
def test_planted_topics_and_ring_are_recovered(seed, tmp_path):
    talk = planted_talk(random.Random(seed))
    source = save(tmp_path / "in", *talk.records)
    found = [row["hashtags"].split() for row in table(source, by="topic")]
    assert sorted(map(sorted, found)) == sorted(map(sorted, talk.topics))
    (ring,) = table(source, by="ring")
    assert set(ring["members"].split()) == talk.ring
    storm = next(row for row in table(source, by="hashtag") if row["hashtag"] == "storm")
    assert (storm["voices"], storm["top_account"], storm["top_share"]) == (1, "999", 1)


@pytest.mark.parametrize("others, topic", [(2, "a b"), (3, "query a b")])
def test_hashtag_in_four_fifths_of_the_tagged_tweets_is_in_no_topic(others, topic, tmp_path):
    talk = [by(n, n, "query a b" if n < 4 else "query") for n in range(1, 9)]
    rest = [by(n, 9, f"x{n}") for n in range(others)] + [v1(9)] * 9
    done = trends(save(tmp_path / "in", *talk, *rest), "--by", "topic")
    assert done.out.splitlines()[1].startswith(f"{topic},")
    assert ("in no topic" in done.err) == (others == 2)


def test_rows_are_the_same_under_any_jobs_and_hashing(tmp_path):
    source = save(tmp_path / "in", *random_talk(random.Random(4))[0])
    small_spans = "from tweet_reader import parallel; parallel.SHARE = 9000"
    outputs = set()
    for jobs in (1, 2, 3):
        env = os.environ | {"PYTHONHASHSEED": str(jobs)}
        outputs.add(
            trends(source, "--by", "hashtag", "--jobs", jobs, setup=small_spans, env=env).out
        )
    assert len(outputs) == 1


def test_retweets_have_their_originals_voice_however_far_apart(tmp_path):
    early = by(2, 0, "a", text="RT @MAYOR: #a")
    own = v1(10**6, "a", id=5, user={"id": 1, "screen_name": "Mayor"})
    by_id = by(3, 10**7, "a", retweeted_status={"id": 5})
    (row,) = table(save(tmp_path / "in", early, own, by_id), by="hashtag")
    assert (row["voices"], row["top_account"].lower(), row["top_share"]) == (1, "mayor", 1)


def test_retweets_of_several_originals_are_one_account_by_their_text(tmp_path):
    retweets = [by(n, n, "a", text="RT @ann: #a", retweeted_status={"id": n}) for n in (1, 2, 3)]
    (row,) = table(save(tmp_path / "in", *retweets, by(9, 9, "a")), by="hashtag")
    assert (row["top_account"], row["top_share"]) == ("ann", 0.75)


def test_v2_accounts_are_shown_by_the_handles_on_their_page(tmp_path):
    original = v2(0, "b", author_id="8")
    retweet = v2(2, "b", referenced_tweets=[{"type": "retweeted", "id": original["id"]}])
    users = [{"id": "7", "username": "Ann"}, {"id": "8", "username": "Bob"}]
    page = {"data": [retweet, v2(1, "a")], "includes": {"users": users, "tweets": [original]}}
    rows = table(save(tmp_path / "in", page), by="hashtag")
    assert [(row["hashtag"], row["top_account"]) for row in rows] == [("a", "Ann"), ("b", "Bob")]


@pytest.mark.parametrize("by", ["hashtag", "topic"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])  # Its clocks go back in this period.
def test_overlapping_windows_have_the_rows_of_their_own_tweets(by, zone, tmp_path, monkeypatch):
    rng = random.Random(1)
    start = 1477699200 - T0  # 2016-10-29
    seconds = range(start - 3600, start + 30 * 3600, 420)
    records = [v1(n, rng.sample("abcdefgh", 2), user={"id": rng.randrange(1, 9)}) for n in seconds]
    source = save(tmp_path / "in", *records)
    options = {"by": by, "every": "30m", "window": "1d", "timezone": zone}
    rows = list(table(source, **options))
    counted = WithTopics.counted

    def from_scratch(self, tweets):
        self.window = []
        return counted(self, tweets)

    monkeypatch.setattr(WithTopics, "counted", from_scratch)
    assert rows == list(table(source, **options)) and len(rows) > 50


def test_what_is_unknown_is_empty():
    out = trends("-", "--by", "hashtag", input=jsonl(v1(0, ["=a"]))).out
    assert out.splitlines()[1] == "'=a,1,0,,1,,,2016-03-24T17:50:00Z,"
    assert trends("-", "--by", "topic", "--every", "1h", input=b"").out.startswith(
        "start,time,topic,"
    )


@pytest.mark.parametrize("by_what", ["hashtag", "topic", "ring", "topic --every 1h"])
def test_saved_table_is_the_notebooks_and_is_never_taken_for_tweets(by_what, tmp_path):
    source = save(tmp_path / "crawl/in.jsonl", *planted_talk(random.Random(0)).records)
    out = tmp_path / "crawl/table.csv"
    for _ in range(2):
        trends(source, "-o", out, "--by", *by_what.split())
    frame = pandas.DataFrame(table(tmp_path / "crawl", *by_what.split()[::2]))
    pandas.testing.assert_frame_equal(pandas.read_csv(out, dtype={"top_account": "str"}), frame)
    assert "table of results" in trends(out, status=1).err


def test_terminal_gets_aligned_columns(tmp_path):
    source = save(tmp_path / "in", *[by(1, 0, "long_hashtag")] * 100, by(22, 1, ["\x1b[2J"]))
    shown = on_terminal(source, "--by", "hashtag", "--quiet", module="hashtag_trends")
    header, *lines = shown.splitlines()
    assert {line.index("2016") for line in lines} == {header.index("first")}
    assert lines[0].index("100") + 3 == header.index("tweets") + 6 and "\x1b" not in lines[1]


def test_ctrl_c_writes_what_a_live_run_saw(tmp_path):
    out = tmp_path / "t.csv"
    words = "-o", out, "--by", "hashtag"
    first = [v1(0, "seen")] * 5
    interrupt_live_run(*words, module="hashtag_trends", first=first, later="", folder=tmp_path)
    assert "\nseen,5," in out.read_text()


@pytest.mark.parametrize(
    "options, cure",
    [("ring --every 1d", "--since"), ("topic --window 1h", "add --every"), ("user", "choose from")],
)
def test_options_that_do_not_go_together_are_refused(options, cure):
    assert cure in trends("-", "--by", *options.split(), input=b"", status=2).err


def test_windows_go_on_while_any_tweets_do(tmp_path):
    rows = table(save(tmp_path / "in", v1(0, "a"), v1(130)), "hashtag", "1m", "10m")
    assert [row["time"][11:16] for row in rows] == ["17:51", "17:52", "17:53"]


def test_top_account_is_one_by_id_and_by_handle(tmp_path):
    users = [{"id": 1, "screen_name": "ann"}, {"screen_name": "ann"}, {"id": 2}, {"id": 3}]
    (row,) = table(save(tmp_path / "in", *(v1(0, "a", user=user) for user in users)), "hashtag")
    assert (row["top_account"], row["top_share"]) == ("ann", 0.5)


def test_louvain_does_not_stall_on_a_chain(tmp_path, monkeypatch):
    """With equal weights it visits each node a thousand times. Each visit makes a defaultdict."""
    visits = []

    class CountingDict(defaultdict):
        def __init__(self, *args):
            visits.append(1)
            super().__init__(*args)

    monkeypatch.setattr("networkx.algorithms.community.louvain.defaultdict", CountingDict)
    chain = [by(n + 1, 0, [f"t{n // 2}", f"t{n // 2 + 1}"]) for n in range(14_000)]
    assert len(list(table(save(tmp_path / "in", *chain), by="topic"))) > 10
    assert 7000 < len(visits) < 100 * 7000


@pytest.mark.parametrize("order", ["file", "time"])
def test_hashtag_is_shown_in_its_commonest_spelling(order, tmp_path):
    spellings = ["RAIN Sun", "rain sun", "Rain", "Rain x", "y"]
    source = save(tmp_path / "in", *(by(n, n, tags) for n, tags in enumerate(spellings, 1)))
    rows = list(table(source, by="hashtag", order=order))
    assert [row["hashtag"] for row in rows] == ["Rain", "Sun", "x", "y"]
    top = next(table(source, every="1m", order=order))["top"]
    assert top.startswith("Rain:4" if order == "time" else "RAIN:4")
    assert next(table(source, every="1m", order=order, baseline=True))["top"].startswith("Rain:4")


def test_tweets_of_a_collection_can_be_joined_with_its_table_by_hashtag(tmp_path):
    spellings = ["RAIN Sun", "rain RAIN sun", "Rain", "Rain x", "Rain sun"]
    source = save(tmp_path / "in", *(by(n, n, tags) for n, tags in enumerate(spellings, 1)))
    uses = Counter(tag for tweet in tweets(source, order="time") for tag in tweet["hashtags"])
    rows = table(source, by="hashtag", order="time")
    assert uses == {row["hashtag"]: row["tweets"] for row in rows} == {"Rain": 5, "sun": 3, "x": 1}
