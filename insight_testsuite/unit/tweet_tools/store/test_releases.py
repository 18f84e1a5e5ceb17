"""After one run on its sources, a store from any release answers as a fresh one does.

`releases/make_releases.py` made the stores.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from archives import add, archive, contents, quickly, tags_of, tweets
from helpers import snapshot
from sheets import spelt, tweet_id
from warehouses import RELEASES, edge_rows, pairs, restore_release, warehouse

TEXTS = "text", "fresh_text"


@pytest.fixture(params=RELEASES)
def release(request, tmp_path, monkeypatch):
    restore_release(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return request.param


def only(*releases):
    return pytest.mark.parametrize("release", releases, indirect=True)


def add_each(store, *names):
    for path in sorted(Path("sources").iterdir()):
        if path.stem in names or not names:
            add(store, path, topic=path.stem)


def test_stores_open_whole_and_unchanged(release, call):
    before = snapshot(Path())
    listed = json.loads(archive("info", "archive").out)
    assert listed["version"] == 1 and len(tweets("archive")) == listed["tweets"] > 0
    assert edge_rows(call, "warehouse") and snapshot(Path()) == before


def test_migration_alone_changes_no_answer(release, call):
    before = tweets("archive"), edge_rows(call, "warehouse")
    shutil.rmtree("sources")
    shutil.rmtree("warehouse/edge")  # So that it is built again from what is stored.
    add("archive", "/dev/null")
    call("rollup", "warehouse", "/dev/null")
    assert (tweets("archive"), edge_rows(call, "warehouse")) == before
    assert json.loads(archive("info", "archive").out)["version"] == 2 and contents(Path("archive"))


def test_archive_becomes_a_fresh_one(release):
    add_each("fresh")
    add("archive", "sources")
    ours, fresh = contents(Path("archive")), contents(Path("fresh"))
    stored_before = {"first": ["full"], "second": ["full", "local", "monday", "tuesday"]}
    for name in ("tweets", "context"):
        for rows in (ours[name], fresh[name]):
            for row in rows:  # Only the sources that the release could store have their topics.
                kept = stored_before.get(release, [*stored_before["second"], "a.example"])
                row["topics"] = [topic for topic in row["topics"] if topic in kept]
    assert ours == fresh
    assert "not read again: 9" in add("archive", "sources")


@pytest.mark.parametrize("with_text_at_once", [True, False])
def test_warehouse_becomes_a_fresh_one(release, with_text_at_once, call):
    call("rollup", "fresh", "sources", "--cleaned", "fresh_text")
    assert edge_rows(call, "warehouse") != edge_rows(call, "fresh")
    if not with_text_at_once:
        call("rollup", "warehouse", "sources")
    call("rollup", "warehouse", "sources", "--cleaned", "text")
    assert edge_rows(call, "warehouse") == edge_rows(call, "fresh")
    assert call("info", "warehouse") == call("info", "fresh")
    texts = [{path.name: path.read_text() for path in Path(each).iterdir()} for each in TEXTS]
    assert texts[0] == texts[1]
    assert "read: 0, unchanged: 9" in warehouse("rollup", "warehouse", "sources").err


def test_warehouse_of_an_archive_follows_its_upgrade(release, call):
    call("rollup", "of_archive", "archive")
    add("archive", "sources")
    for store in ("of_archive", "fresh"):
        call("rollup", store, "archive")
    assert edge_rows(call, "of_archive") == edge_rows(call, "fresh")


@only("second", "third")
def test_cut_table_never_overwrites_what_json_gave(release):
    add_each("archive", "local")
    (retweet,) = [tweet for tweet in tweets("archive") if tweet["id"] == tweet_id(71)]
    assert tags_of(retweet) == ["rain", "flood", "river"]
    assert retweet["retweeted_status"]["id"] == tweet_id(7)
    assert retweet["created_at"] == "2016-03-24T17:51:11.000Z"


@only("second", "third")
def test_merged_rows_need_all_their_files(release):
    before = snapshot(Path("archive"))
    said = archive("add", "archive", "sources/monday.csv", status=1).err
    assert "monday.csv" in said and "in one run" in said and snapshot(Path("archive")) == before


@only("third")
def test_what_was_forgotten_before_its_source_is_read_again_stays_forgotten(release):
    quickly("forget", "archive", "--id", 3, "--user", "@bob@a.example", "--user", 812)
    assert "forgotten: tweets: 2" in add("archive", "sources")
    assert not [tweet for tweet in tweets("archive") if {"only", "r"} & set(tags_of(tweet))]


@only("third")
def test_file_from_a_backup_is_noticed_in_version_1(release):
    (bucket,) = Path("archive/tweets/2016").iterdir()
    shutil.copy(next(Path("chosen_archive/tweets/2016").iterdir()), bucket)
    for verb, *args in (["info"], ["add", "/dev/null"]):
        assert bucket.name in archive(verb, "archive", *args, status=1).err


@only("third")
def test_archive_keeps_the_recorded_column_and_stops_where_that_is_in_doubt(release):
    grown = shutil.copytree("chosen_archive", "copy")
    add("chosen_archive", "notes.csv")
    assert list(map(tags_of, tweets("chosen_archive"))) == [["x"]]
    with open("notes.csv", "a") as table:
        print(f"{tweet_id(2)},7,{spelt(2)},Two of two #b #c,See #y", file=table)
    assert "--column text=NAME" in archive("add", grown, "notes.csv", status=1).err
    quickly("add", grown, "notes.csv", "--column", "text=text")
    assert list(map(tags_of, tweets(grown))) == [["a", "b"], ["b", "c"]]


@only("third")
@pytest.mark.parametrize("has_grown", [False, True])
def test_warehouse_stops_if_another_column_was_chosen(release, has_grown, call):
    store = "chosen_warehouse"
    if has_grown:
        with open("labels.csv", "a") as table:
            print(f"{spelt(3)},Three #c #d,old news", file=table)
    before = snapshot(Path(store))
    said = warehouse("rollup", store, "labels.csv", status=1).err
    assert "--column" in said and snapshot(Path(store)) == before

    call("rollup", chosen := shutil.copytree(store, "copy"), "labels.csv", "--column", "hashtags=3")
    assert pairs(call, chosen) == ["badnews1", "goodnews1", "newsold1"][: 2 + has_grown]
    call(*said.split("edge-warehouse ")[-1].split())
    call("rollup", store, "labels.csv")
    assert pairs(call, store) == ["ab1", "bc1", "cd1"][: 2 + has_grown]


@only("third")
def test_warehouse_stops_if_the_old_copies_cannot_be_matched(release):
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("03-24", "04-25"))
    os.utime("labels.csv", (0, 0))  # As if the older release had read other times in this file.
    said = warehouse("rollup", "chosen_warehouse", "labels.csv", status=1).err
    assert "cannot be matched" in said and "edge-warehouse forget" in said


@only("second", "third")
def test_sources_that_have_grown_since_count_no_tweet_twice(release, call):
    with open("sources/local.csv", "a") as table:
        print(f"{tweet_id(500)},7,{spelt(500, hours=2)},Dry at last #sun #wind,,0", file=table)
    with open("sources/monday.csv", "a") as table:
        print(f"3,13,{spelt(1002)},More tea #tea #cake", file=table)
    post = Path("sources/posts.jsonl").read_text()
    Path("sources/posts.jsonl").write_text(post + post.replace("k1", "k2").replace("snow", "ice"))
    for store in ("warehouse", "fresh"):
        call("rollup", store, "sources")
    assert edge_rows(call, "warehouse") == edge_rows(call, "fresh")


@only("second", "third")
def test_source_that_was_rotated_since_keeps_its_earlier_tweets(release, call):
    before = edge_rows(call, "warehouse")
    Path("sources/local.csv").write_text(f"id,date,text\n{tweet_id(500)},{spelt(500)},#x #y\n")
    call("rollup", "warehouse", "sources/local.csv")
    after = edge_rows(call, "warehouse")
    assert [row for row in after if "x" not in row] == before != after


@only("second", "third")
def test_sources_that_have_moved_since_count_no_tweet_twice(release, call):
    before = edge_rows(call, "warehouse")
    moved = Path("sources").rename("moved")
    names = "monday.csv", "tuesday.csv", "posts.jsonl", "full.jsonl"
    call("rollup", "warehouse", *(moved / name for name in names), *moved.glob("a.example*"))
    # The second release missed the zone of local.csv. Its copy of full.jsonl's tweet now takes
    # that one's time, and their shared pair counts once.
    misread = [row for row in before if row[3:5] == ["19", "51"]]
    corrected = [[*row[:3], "17", *row[4:]] for row in misread if "riv" in row]
    others = [row for row in before if row not in misread]
    assert len(misread) == (3 if release == "second" else 0)
    assert sorted(edge_rows(call, "warehouse")) == sorted(others + corrected)


def test_forget_finds_text_that_moved_with_the_warehouse(release, call, tmp_path):
    source = tmp_path / "sources/full.jsonl"
    Path("new/place").mkdir(parents=True)
    for name in ("warehouse", "text"):
        shutil.move(name, "new/place")
    assert list(Path("new/place/text").glob("full.*"))
    call("forget", "new/place/warehouse", source)
    assert not list(Path("new/place/text").glob("full.*"))
