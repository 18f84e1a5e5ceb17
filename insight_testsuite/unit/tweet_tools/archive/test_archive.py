import csv
import itertools
import json
import os
import random
import shutil
from decimal import Decimal
from pathlib import Path

import networkx
import pandas
import pyarrow.parquet as pq
import pytest

import invent
from archives import (
    BIG,
    NAN,
    TABLES,
    YEAR,
    add,
    archive,
    check_layout,
    pickled,
    pointer,
    row,
    table,
    tags_of,
    tweets,
)
from helpers import (
    entities,
    file_size_limit,
    iso_time,
    jsonl,
    read,
    run,
    save,
    snapshot,
    v1,
    v2,
)
from tweet_tools.archive import buckets, schema


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """An archive of a small crawl, in a folder whose name tries to be SQL and a pattern."""
    crawl = tmp_path_factory.mktemp("crawl")
    first = row(BIG, 1, 9, "#a #b", source="web", edit_history_tweet_ids=[str(BIG)], geo="x")
    rows = [
        first | {"public_metrics.like_count": 3},
        row(11, 2, 5, "RT #c #d…", referenced_tweets=pointer("retweeted", 99)),
        row(
            12, 2, YEAR, "#it", referenced_tweets=pointer("replied_to", 5), in_reply_to_user_id="1"
        ),
        row(13, 2, 6, "", referenced_tweets=pointer("retweeted", 99)),
        row(14, "nobody"),
        first | {"id": NAN},
    ]
    pickled(crawl, "flood_risk", rows)
    pickled(crawl, "o'brien;--", [first | {"public_metrics.like_count": 2}])
    users = [
        {"id": "1", "username": "Old", "public_metrics.tweet_count": 5, "location": NAN},
        *[{"id": "1", "username": "New", "public_metrics.tweet_count": 6, "verified": True}] * 2,
    ]
    pickled(crawl, "flood_risk", None, users=users, tweets=[row(99, 3, -50, "#c #dd #e")])
    before, folder = snapshot(crawl), tmp_path_factory.mktemp("store") / "it's [a]*=1"
    summary = archive("add", folder, crawl).err
    assert "'tweets': 2" in summary and "'geo': 2" in summary and "new tweets: 4" in summary
    assert snapshot(crawl) == before
    return folder


def test_tweets_are_bare_v2_in_time_order(store):
    out = archive("tweets", store).out
    found = [json.loads(line) for line in out.splitlines()]
    assert [tweet["id"] for tweet in found] == ["11", "13", str(BIG), "12"]
    assert found[2] == row(BIG, 1, 9, "#a #b") | {
        "author": {"id": "1", "username": "New"},
        "source": "web",
        "edit_history_tweet_ids": [str(BIG)],
        "public_metrics": {"like_count": 3},
        "entities": {"hashtags": [{"tag": "a"}, {"tag": "b"}], "from_text": True},
        "topics": ["flood_risk", "o'brien;--"],
    }
    assert run("-", "-", input=out.encode()).out.split() == ["2.00", "2.00", "1.60", "0.00"]


@pytest.mark.parametrize(
    "options, ids",
    [
        (["--user", "2"], [11, 13, 12]),
        (["--user", "@old"], [BIG]),
        (["--user", "777"], []),
        (["--topic", "o'brien;--"], [BIG]),
        (["--topic", "o'brien;--", "--topic", "flood_risk"], [11, 13, BIG, 12]),
        (["--hashtag", "#DD"], [11, 13]),
        (["--hashtag", "#DD", "--match-case"], []),
        (["--hashtag", "it", "--hashtag", "b", "--match-case"], [BIG, 12]),
        (["--hashtag", "' OR 1=1 --"], []),
        (["--since", iso_time(6), "--until", iso_time(9)], [13]),
        (["--since", "2017-01-01"], [12]),
    ],
)
def test_filters(store, options, ids, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    out = archive("tweets", store, *options).out
    assert [int(json.loads(line)["id"]) for line in out.splitlines()] == ids


def test_user_has_each_distinct_snapshot(store):
    user = json.loads(archive("user", store, "@OLD").out)
    assert (user["id"], user["username"], user["verified"]) == ("1", "New", True)
    assert [each["username"] for each in user["snapshots"]] == ["Old", "New"]
    assert "no profile" in archive("user", store, 404, status=1).err


def test_network_is_weighted_and_typed(store, tmp_path):
    archive("network", store, tmp_path / "n.csv", "--user", 3)
    rows = list(csv.reader((tmp_path / "n.csv").read_text().splitlines()))
    assert rows == [["source", "target", "kind", "weight"], ["2", "3", "retweeted", "2"]]
    form = "graphml" if networkx.__version__.startswith("3.4") else "gexf"  # It lacks GEXF 1.3.
    archive("network", store, tmp_path / f"n.{form}")
    graph = getattr(networkx, f"read_{form}")(tmp_path / f"n.{form}")
    edges = {(a, b, edge["kind"], edge["weight"]) for a, b, edge in graph.edges(data=True)}
    assert edges == {("2", "1", "replied_to", 1), ("2", "3", "retweeted", 2)}
    assert graph.is_directed() and graph.nodes["1"]["label"] == "New"
    assert "inside" in archive("network", store, store / "n.csv", status=1).err


def test_network_of_a_topic_or_a_period(store, tmp_path):
    def links(*options):
        archive("network", store, tmp_path / "n.csv", *options)
        return (tmp_path / "n.csv").read_text().split()[1:]

    assert links("--since", "2017-01-01") == ["2,1,replied_to,1"]
    assert links("--topic", "flood_risk", "--until", iso_time(6)) == ["2,3,retweeted,1"]
    assert links("--topic", "o'brien;--") == []
    assert "has: 'flood_risk', " in archive("tweets", store, "--topic", "flood", status=1).err


def test_parallel_links_carry_their_kind_where_gephi_looks(store, tmp_path):
    for form in ("graphml", "gexf"):
        archive("network", store, tmp_path / f"n.{form}")
    edges = networkx.read_graphml(tmp_path / "n.graphml").edges.data("label")
    assert {label for *_, label in edges} == {"replied_to", "retweeted"}
    gexf = (tmp_path / "n.gexf").read_text()
    assert 'version="1.3"' in gexf and ' kind="retweeted"' in gexf


def test_archive_as_a_source_merges_whole(store, tmp_path):
    add(tmp_path / "copy", store)
    for name in TABLES:
        assert table(tmp_path / "copy", name) == table(store, name) != []
    archive("add", tmp_path / "piped", "-", input=archive("tweets", store).stdout)
    assert tweets(tmp_path / "piped") == tweets(store)


def test_archive_as_in_gives_its_collected_tweets_alone(store):
    assert run(store, "-").out == run("-", "-", input=archive("tweets", store).stdout).out


def test_add_that_stores_nothing_fails_and_says_why(tmp_path):
    source = pickled(tmp_path, "t", [row("x", 7)])
    assert "numeric id" in archive("add", tmp_path / "store", source, status=1).err


def test_unchanged_source_is_read_again_only_for_a_new_topic(tmp_path):
    source, store = save(tmp_path / "in", row(1, 7)), tmp_path / "store"
    summaries = [add(store, source, topic=topic) for topic in ("a", "a", None, "b", "a")]
    assert ["not read again" in each for each in summaries] == [False, True, True, False, True]
    stat = source.stat()
    os.utime(save(source, row(2, 7)), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "new tweets: 1" in add(store, source) and tweets(store)[0]["topics"] == ["a", "b"]


def test_newer_names_of_x_are_the_older_ones(tmp_path):
    note = {"text": "Long #a #b", "entities": {"hashtags": [{"tag": "a"}, {"tag": "b"}]}}
    original = v2(0, "a", author_id="8", note_tweet=note, edit_history_tweet_ids=["1000"])
    metrics = {"retweet_count": 4}
    retweet = v2(1, referenced_tweets=pointer("retweeted", 1000), public_metrics=metrics)
    users = [{"id": "8", "username": "u", "public_metrics": {"tweet_count": 5}}]
    older = jsonl({"data": [retweet], "includes": {"tweets": [original], "users": users}})
    newer = older.replace(b"retweet_count", b"repost_count").replace(b"_tweet", b"_post")
    newer = newer.replace(b'"tweets"', b'"posts"').replace(b"tweet_count", b"post_count")
    for name, text in (("older", older), ("newer", newer)):
        archive("add", tmp_path / name, "-", input=text)
    for name in TABLES:
        assert table(tmp_path / "newer", name) == table(tmp_path / "older", name) != []


FRAMES = {
    "categorical": lambda frame: frame.astype({"lang": "category", "author_id": "category"}),
    "Arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "indexed by id": lambda frame: frame.set_index("id"),
    "indexed by time": lambda frame: frame.assign(
        created_at=pandas.to_datetime(frame["created_at"])
    ).set_index("created_at"),
    "odd columns": lambda frame: frame.assign(
        price=Decimal(1), month=pandas.Period("2020-01"), z=1j, path=Path("x")
    ),
    "through CSV": lambda frame: frame.assign(
        referenced_tweets=frame["referenced_tweets"].map(str)
    ),
}


@pytest.mark.parametrize("change", FRAMES.values(), ids=FRAMES)
def test_everyday_frames_give_what_their_json_does(change, tmp_path):
    more = {"lang": "en", "public_metrics": {"like_count": 3}}
    rows = [v2(n, "a b", referenced_tweets=pointer("quoted", 1000), **more) for n in (0, 1)]
    add(tmp_path / "json", save(tmp_path / "in", *rows))
    for name, protocol in (("f.pkl.gz", 5), ("f.pickle", 2)):
        change(pandas.DataFrame(rows)).to_pickle(tmp_path / name, protocol=protocol)
        add(store := tmp_path / str(protocol), tmp_path / name)
        assert tweets(store) == tweets(tmp_path / "json") and len(table(store, "network")) == 2


@pytest.mark.parametrize("seed", range(3))
def test_sql_gives_a_retweet_the_hashtags_that_python_does(seed, tmp_path):
    """An original that comes later, in another source, counts as if it had come in the record."""
    rng = random.Random(seed)

    def version(number):
        tweet = row(number, number, text=" ".join(rng.sample(["#a", "#b", "c"], rng.randrange(3))))
        listed = {"entities": entities(rng.sample("xyz", rng.randrange(3)), "tag")}
        return tweet | rng.choice([{}, listed])

    originals = [version(n) for n in range(1, 100)]
    retweets = [
        version(n + 100) | {"referenced_tweets": pointer("retweeted", n)} for n in range(1, 100)
    ]
    page = save(tmp_path / "page", {"data": retweets, "includes": {"tweets": originals}})
    add(tmp_path / "together", page)
    add(tmp_path / "apart", save(tmp_path / "retweets", {"data": retweets}))
    add(tmp_path / "apart", save(tmp_path / "originals", {"data": originals}))
    together, apart = (tweets(tmp_path / name)[-99:] for name in ("together", "apart"))
    assert list(map(tags_of, apart)) == list(map(tags_of, together))
    for (_, tags, _), ours, *pair in zip(read(page)[0], apart, retweets, originals, strict=True):
        assert list(tags) == tags_of(ours) or not any("entities" in tweet for tweet in pair)


def test_one_author_is_sorted_in_many_piles(tmp_path, small_buckets, monkeypatch):
    piles, deal = [], buckets.deal
    monkeypatch.setattr(buckets, "deal", lambda *args: (piles.append(len(args[-1])), deal(*args)))
    seconds = random.Random(1).sample(range(999), 300)
    add(store := tmp_path / "store", pickled(tmp_path, "a", [row(n + 1, 7, n) for n in seconds]))
    check_layout(store)
    assert max(piles) > 5 and len(tweets(store)) == 300


def test_info(store):
    info = json.loads(archive("info", store).out)
    assert info["years"] == {"2016": 3, "2017": 1} and info["context_tweets"] == 1
    assert info["topics"] == {"flood_risk": 4, "o'brien;--": 1} and info["bytes"] > 0


def test_pandas_reads_the_files_directly(store):
    frame = pandas.read_parquet(store / "tweets")
    assert frame["id"].dtype == "int64" and BIG in set(frame["id"])


def test_json_brings_its_users_and_context(tmp_path):
    def user(number):
        return {"id_str": str(number), "screen_name": f"u{number}", "friends_count": 4}

    original = v1(-9, "a b c\ud83d", id=float(BIG), id_str=str(BIG), user=user(2))
    page = {
        "data": [v2(1, id="21", referenced_tweets=pointer("quoted", 22), text="\ud83d")],
        "includes": {
            "tweets": [v2(-1, id="22", author_id="8")],
            "users": [{"id": "8", "name": "N"}],
        },
    }
    retweet = v1(0, "a", id=20, user=user(1), retweeted_status=original, favorite_count=6)
    source = save(tmp_path / "in.jsonl", retweet, page, b"cut")
    summary = add(store := tmp_path / "store", source, topic="t")
    assert "in.jsonl:3" in summary
    first, second = tweets(store)
    assert tags_of(first) == ["a", "b", r"c\ud83d"] and first["public_metrics"]["like_count"] == 6
    assert first["referenced_tweets"] == pointer("retweeted", BIG) and second["text"] == "\ufffd"
    assert {(u["id"], u["following_count"]) for u in table(store, "users")} == {
        (1, 4),
        (2, 4),
        (8, None),
    }
    links = {
        (link["source_id"], link["kind"], link["target_id"]) for link in table(store, "network")
    }
    assert links == {(1, "retweeted", 2), (7, "quoted", 8)}


def test_large_file_in_workers_gives_what_a_pipe_does(tmp_path):
    source = invent.save(tmp_path / "in", invent.stream(1), 35e6)
    with open(source, "ab") as file:
        file.write(jsonl(row(1, "nobody"), row(2, 7, source=5)))
    summaries = [archive("add", tmp_path / "file", source).err]
    summaries.append(archive("add", tmp_path / "pipe", "-", input=source.read_bytes()).err)
    assert all("'source': 1" in each for each in summaries)
    for name in TABLES:
        file, pipe = (pq.read_table(tmp_path / each / name) for each in ("file", "pipe"))
        assert len(file) > 1000 and file == pipe


def test_best_copy_and_late_context_win_in_any_order(tmp_path):
    retweet = row(2, 2, YEAR, "RT #x #y…", referenced_tweets=pointer("retweeted", 3))
    metrics = {"like_count": 1, "reply_count": 9}
    sources = [
        pickled(
            tmp_path, "p", [row(1, 7, 0, "#t #e #x", **{"public_metrics.like_count": 5}), retweet]
        ),
        save(tmp_path / "entities.jsonl", v2(0, "real", id="1", public_metrics=metrics)),
        pickled(tmp_path, "p", None, tweets=[row(3, 9, 0, "#x #yy #z"), row(1, 7, 0, lang="en")]),
    ]
    for number, order in enumerate(itertools.permutations(sources)):
        for source in order:
            add(store := tmp_path / str(number), source)
        one, two = tweets(store)
        assert tags_of(one) == ["real"] and tags_of(two) == ["x", "yy", "z"] and one["lang"] == "en"
        assert one["public_metrics"] == {"like_count": 5, "reply_count": 9}
        assert [link["target_id"] for link in table(store, "network")] == [9]
        assert [tweet["id"] for tweet in table(store, "context")] == [3]


def test_hashtags_from_a_tables_text_give_way_to_entities(tmp_path):
    (csv_file := tmp_path / "t.csv").write_text(
        f"id,user_id,date,text\n{BIG},7,{iso_time(0)},#a #b\n"
    )
    add(store := tmp_path / "store", csv_file)
    assert [(t["hashtags"], t["hashtag_source"]) for t in table(store, "tweets")] == [([*"ab"], 0)]
    add(store, save(tmp_path / "json", v2(0, "a", id=str(BIG))))
    assert tags_of(tweets(store)[0]) == ["a"] and not table(store, "users")


def test_original_without_text_takes_no_hashtags_away(tmp_path):
    retweet = row(2, 2, 0, "RT #x #y", referenced_tweets=pointer("retweeted", 3))
    nested = v1(1, "x y", id=4, user={"id": 2}, retweeted_status=row(3, 9))
    context = pickled(tmp_path, "p", None, tweets=[row(3, 9)])
    add(
        tmp_path / "store", pickled(tmp_path, "p", [retweet]), context, save(tmp_path / "j", nested)
    )
    assert [tags_of(tweet) for tweet in tweets(tmp_path / "store")] == [["x", "y"]] * 2


def random_sources(rng, folder):
    """Copies repeat, point to each other, come as context, and now and then disagree."""

    def copy():
        number = rng.randrange(1, 150)
        author = 5 if number % 4 == 0 else number * 7 % 40 + (rng.random() < 0.03)
        second = (number + (rng.random() < 0.03)) % 2 * YEAR + number % 9
        more = {"public_metrics.like_count": rng.randrange(9)}
        if number > 60:
            more["referenced_tweets"] = pointer([*schema.REFERENCES][number % 3], number % 60)
        return row(number, author, second, f"#t{number} #v{rng.randrange(3)}", **more)

    sources, collected = [], {}
    for number in range(3):
        rows = [copy() for _ in range(50)]
        for tweet in rows:
            collected.setdefault(int(tweet["id"]), set()).add(f"topic{number}")
        users = [{"id": str(rng.randrange(30)), "name": rng.choice("ab")} for _ in range(20)]
        sources.append(pickled(folder, f"topic{number}", rows))
        sources.append(
            pickled(folder, "x", None, number, users=users, tweets=[copy() for _ in rows])
        )
    return sources, collected


@pytest.mark.parametrize("seed", range(4))
def test_layout_holds_and_order_of_adding_does_not_matter(seed, tmp_path, small_buckets):
    rng = random.Random(seed)
    sources, collected = random_sources(rng, tmp_path)
    at_once, stepwise = tmp_path / "at-once", tmp_path / "stepwise"
    add(at_once, *sources)
    for source in rng.sample(sources, len(sources)):
        add(stepwise, source)
        check_layout(stepwise)
    check_layout(at_once)
    for name in TABLES:
        assert table(at_once, name) == table(stepwise, name) != []
    stored = table(stepwise, "tweets")
    assert sorted((t["id"], set(t["topics"])) for t in stored) == sorted(collected.items())
    assert collected.keys().isdisjoint(tweet["id"] for tweet in table(stepwise, "context"))
    before = snapshot(stepwise)
    add(stepwise, *(shutil.copy(source, tmp_path / "at-once") for source in sources))
    assert snapshot(stepwise) | {"index.json": None} == before | {"index.json": None}


def test_one_author_is_one_bucket_to_write_and_to_read(tmp_path, small_buckets):
    store = tmp_path / "store"
    add(store, pickled(tmp_path, "a", [row(number, number) for number in range(1, 60)]))
    before = snapshot(store)
    add(store, pickled(tmp_path, "a", [row(100, 58)]))
    changed = {name for name, identity in snapshot(store).items() if before.get(name) != identity}
    (bucket,) = [name for name in changed if name.startswith("tweets")]
    assert changed <= {bucket, schema.network_twin(bucket), "index.json"}
    for name in set(before) - changed:
        (store / name).write_bytes(b"unreadable")
    assert archive("tweets", store, "--user", 58).out.count("\n") == 2


def test_unreadable_sources_are_named_and_the_others_added(tmp_path):
    (crawl := tmp_path / "crawl").mkdir()
    pickled(crawl, "good", [row(1, 1)])
    pickled(crawl, "partial", [{"id": "2"}])
    (crawl / "evil.pickle4").write_bytes(b"cos\nsystem\n(S'touch ran'\ntR.")
    (crawl / "notes.csv").write_text("a,text\n1,Hello\n")
    (crawl / "link").symlink_to("gone")
    err = archive("add", "store", crawl, "missing", "--quiet", cwd=tmp_path, status=1).err
    assert all(word in err for word in ["author_id", "os.system", "notes.csv", "link", "missing"])
    assert len(tweets(tmp_path / "store")) == 1 and not (tmp_path / "ran").exists()


def test_full_disk_while_many_sources_wait_is_one_line(tmp_path):
    for number in range(40):
        pickled(tmp_path, "a", [row(number + 1, 1)], number)
    args = "add", tmp_path / "store", *tmp_path.iterdir()
    assert archive(*args, setup=file_size_limit(100), status=1).err.count("\n") == 1


def test_missing_extra_names_the_install_line(store):
    assert "'.[store]'" in archive("info", store, without=["duckdb"], status=1).err
