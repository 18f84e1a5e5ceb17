"""A source that is read again, after it has grown or with other options, counts as a fresh one."""

import json
import shutil

import pytest

from archives import archive, quickly, tags_of, tweets
from helpers import save, snapshot, v1
from sheets import spelt, tweet_id
from tweet_tools.store import readings
from warehouses import edge_rows, pairs, warehouse

IDS = {"real ids": tweet_id, "row numbers": lambda number: number, "no ids": lambda _: ""}


def table(ids, *texts):
    """Return a CSV without a final line break."""
    rows = [f"{IDS[ids](n)},ann,{spelt(n)},{text}" for n, text in enumerate(texts, 1)]
    return "\n".join(["id,username,date,text,note", *rows])


@pytest.fixture
def take_in(tmp_path, call):
    """Give a source to an archive and a warehouse. Return what they then answer."""

    def take_in(name, source, *options):
        store, texts = tmp_path / name, tmp_path / f"{name} text"
        quickly("add", store.with_suffix(".archive"), source, *options)
        call("rollup", store, source, "--cleaned", texts, *options)
        cleaned = {path.name: path.read_text() for path in texts.iterdir()}
        archived = [
            (tweet["created_at"], tags_of(tweet)) for tweet in tweets(store.with_suffix(".archive"))
        ]
        return archived, edge_rows(call, store), call("info", store), cleaned

    return take_in


@pytest.mark.parametrize("ids", IDS)
def test_last_row_that_was_half_written(ids, tmp_path, take_in):
    source = tmp_path / "t.csv"
    whole = table(ids, "Café #a #b", "Café #rain #flood").replace(",note", "")
    source.write_text(whole.removesuffix("od"))
    assert "flo" in take_in("ours", source)[1][-1]
    source.write_text(whole)
    assert take_in("ours", source) == take_in("fresh", source)


@pytest.mark.parametrize("ids", IDS)
def test_other_options_replace_the_reading_and_are_remembered(ids, tmp_path, take_in):
    source = tmp_path / "t.csv"
    source.write_text(table(ids, "A longer text #a #b,See #x #y", "And one more #b #c,See #y #z"))
    first = take_in("ours", source)
    options = "--column", "text=note", "--input-timezone", "UTC+2"
    second = take_in("ours", source, *options)
    assert first != second == take_in("fresh", source, *options)
    assert "unchanged: 1" in warehouse("rollup", tmp_path / "ours", source).err
    source.write_text(
        table(ids, "A longer text #a #b,See #x #y", "And one more #b #c,See #y #z", ",#p #q")
    )
    assert take_in("ours", source) == take_in("fresh again", source, *options)


def test_rotated_file_does_not_inherit_options(tmp_path, take_in):
    source = tmp_path / "t.csv"
    source.write_text(table("no ids", "A longer text #a #b,See #x #y"))
    take_in("ours", source, "--column", "text=note")
    source.write_text(f"date,text\n{spelt(9)},#c #d\n")
    archived, rows, *_ = take_in("ours", source)
    assert [tags for _, tags in archived] == [["x", "y"], ["c", "d"]] and len(rows) == 2


def test_vague_rows_of_a_file_that_was_edited_count_once(tmp_path, take_in):
    rows = ["date,hashtags", *(f"2016-03-24,{tags}" for tags in ("a b", "b c", "c d"))]
    source = tmp_path / "t.csv"
    source.write_text("\n".join(rows))
    archived, counted, *_ = take_in("ours", source)
    source.write_text("\n".join(rows[:2] + rows[3:]))
    assert take_in("ours", source)[:2] == (archived, counted)


def test_newer_reader_reads_every_source_again_once(tmp_path, call, monkeypatch):
    source = save(tmp_path / "in", v1(0, "a b"))
    quickly("add", tmp_path / "a", source)
    call("rollup", tmp_path / "w", source)
    for store in ("a", "w"):
        index = tmp_path / store / "index.json"
        older = f'"reader": {readings.READER_VERSION - 1}'
        index.write_text(index.read_text().replace(f'"reader": {readings.READER_VERSION}', older))
    for is_read in (True, False):
        assert ("read tweets: 1" in quickly("add", tmp_path / "a", source)) == is_read
        assert ("sources read: 1" in warehouse("rollup", tmp_path / "w", source).err) == is_read
    assert len(tweets(tmp_path / "a")) == 1 and pairs(call, tmp_path / "w") == ["ab1"]


def test_new_reading_corrects_the_retweet_fields(tmp_path):
    rows = [f"{tweet_id(1)},7,{spelt(1)},#a #b,", f"{tweet_id(2)},8,{spelt(2)},#c,{tweet_id(1)}"]
    source = tmp_path / "t.csv"
    source.write_text("\n".join(["id,user_id,date,text,retweet_id", *rows]))
    quickly("add", store := tmp_path / "a", source)
    assert tags_of(tweets(store)[1]) == ["a", "b"]
    for each in (store, tmp_path / "fresh"):
        quickly("add", each, source, "--column", "retweet=")
    assert tweets(store) == tweets(tmp_path / "fresh") and not list(store.glob("context/*"))
    assert json.loads(archive("info", store).out)["links"] == 0


def test_archive_stops_where_other_options_would_double_or_revive_tweets(tmp_path):
    source = tmp_path / "t.csv"
    source.write_text(table("real ids", "A longer text #a #b,See #x"))
    quickly("add", store := tmp_path / "a", source)
    before = snapshot(store)
    assert "count twice" in archive("add", store, source, "--column", "id=", status=1).err
    assert snapshot(store) == before

    source.write_text(table("row numbers", "A longer text #a #b,See #x"))
    quickly("add", store := tmp_path / "b", source)
    quickly("forget", store, "--id", 1)
    quickly("add", store, source, "--column", "text=note")
    assert not tweets(store)
    source.write_text(table("row numbers", "A longer text #a #b,See #x", "Another text #c,See #y"))
    assert "come back" in archive("add", store, source, "--input-timezone", "UTC+1", status=1).err


def test_advice_to_rebuild_works_without_ignore_case(tmp_path, call):
    call("rollup", store := tmp_path / "w", save(tmp_path / "in", v1(0, "A b")), "--ignore-case")
    shutil.rmtree(store / "edge")
    advice = warehouse("sql", store, "select 1", status=1).err.split("edge-warehouse ")[-1]
    warehouse(*advice.split())
    assert pairs(call, store) == ["ab1"]


def test_forget_takes_the_text_beside_a_copied_warehouse_or_says_that_it_is_gone(tmp_path, call):
    source, home = save(tmp_path / "in", v1(0, "a b")), tmp_path / "home"
    call("rollup", home / "w", source, "--cleaned", home / "text")
    copy = shutil.copytree(home, tmp_path / "copy")
    call("forget", copy / "w", source)
    assert not list(copy.glob("text/in.*")) and list(home.glob("text/in.*"))
    (home / "text").rename(tmp_path / "elsewhere")
    assert "could not find" in warehouse("forget", home / "w", source, "--quiet").err


def test_another_encoding_replaces_the_text_and_the_hashtags(tmp_path):
    """The wrong reading has more hashtags, and a longer text with the same start."""
    text = "A start that is long and only in ASCII #雨天 ソ#東京"
    source = tmp_path / "t.csv"
    source.write_bytes(table("real ids", f"{text},").encode("cp932"))
    quickly("add", store := tmp_path / "a", source, "--encoding", "cp866")
    quickly("add", store, source, "--encoding", "cp932")
    assert [(tweet["text"], tags_of(tweet)) for tweet in tweets(store)] == [(text, ["雨天"])]
