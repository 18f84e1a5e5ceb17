"""Today's reader gives some tweets other keys than version 2.0.0 did. `older_keys.py` made the
stores, and forgot each tweet that has the word "secret"."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from archives import archive, pretend_place, quickly, refusal, tags_of, tweets
from helpers import snapshot
from older_keys import ENCODINGS, GLUED, PIPED, PLACE, SECRET, SOURCES, STORES, write_sources
from sheets import spelt
from warehouses import edge_rows

GROWTH = f"{spelt(4)},ann,A later one #rain #hail\n".encode()


@pytest.fixture(autouse=True)
def restored(tmp_path, monkeypatch):
    """Put the stores and their sources into the current folder, as if they had been made there."""
    shutil.copytree(STORES, tmp_path, dirs_exist_ok=True)
    write_sources(tmp_path)
    for index in tmp_path.glob("*/index.json"):
        index.write_text(index.read_text().replace(str(PLACE), str(tmp_path)))
    monkeypatch.chdir(tmp_path)
    pretend_place(monkeypatch, tmp_path, PLACE)


def with_encoding(name):
    return [name, "--encoding", ENCODINGS[name]] if name in ENCODINGS else [name]


def secrets():
    return [tweet for tweet in tweets("archive") if SECRET in tweet["text"]]


def follow_advice(message):
    (words,) = re.findall("`tweet-archive (.*?)`", message)[:1]
    quickly(*words.replace("ARCHIVE", "archive").split())


def test_the_archive_becomes_a_fresh_one_without_the_forgotten_tweets():
    for name in SOURCES:
        quickly("add", "archive", *with_encoding(name))
        quickly("add", "fresh", *with_encoding(name))
    ours = [tweet for tweet in tweets("archive") if tweet["created_at"] > "2016"]
    assert ours == [tweet for tweet in tweets("fresh") if SECRET not in tweet["text"]]
    assert ["mud", "river"] in map(tags_of, ours) and len(ours) == 9
    assert "not read again: 7" in quickly("add", "archive", *SOURCES)  # With their encodings.


def test_the_warehouse_becomes_a_fresh_one(call):
    before = edge_rows(call, "warehouse")
    for name in SOURCES:
        call("rollup", "warehouse", *with_encoding(name))
        call("rollup", "fresh", *with_encoding(name))
    assert before != edge_rows(call, "warehouse") == edge_rows(call, "fresh")


def test_a_recognised_tweet_stays_out_of_later_copies_until_its_request_is_lifted():
    Path("glued.csv").write_bytes(GLUED + GROWTH)
    message = refusal("add", "archive", "glued.csv")
    Path("glued.csv").write_bytes(GLUED)
    assert "forgotten: tweets: 1" in quickly("add", "archive", "glued.csv")
    Path("copy.csv").write_bytes(GLUED + GROWTH)
    quickly("add", "archive", "copy.csv")
    assert not secrets()
    follow_advice(message)
    quickly("add", "archive", "copy.csv")
    assert len(secrets()) == 1


def test_a_grown_file_stops_with_a_step_that_works():
    Path("glued.csv").write_bytes(GLUED + GROWTH)
    before = snapshot(Path("archive"))
    message = refusal("add", "archive", "glued.csv")
    assert "after an upgrade" in message and "options" not in message
    assert snapshot(Path("archive")) == before
    follow_advice(message)
    quickly("add", "archive", "glued.csv")
    (back,) = secrets()
    quickly("forget", "archive", f"--id={back['archive_key']}")
    assert not secrets()


def test_a_grown_file_with_other_options_names_them():
    Path("glued.csv").write_bytes(GLUED + GROWTH)
    assert "options that you gave before" in refusal(
        "add", "archive", "glued.csv", "--input-timezone", "UTC+1"
    )


def test_a_forgotten_user_needs_no_stop_in_a_grown_file():
    Path("user.csv").write_bytes(SOURCES["user.csv"] + GROWTH)
    assert "new tweets: 1" in quickly("add", "archive", "user.csv") and not secrets()


@pytest.mark.parametrize("name", ["glued.csv", "listed.csv", "zone.csv", "cyrillic.csv"])
def test_a_copy_waits_for_the_source(name):
    shutil.copy(name, "copy.csv")
    _, *options = with_encoding(name)
    assert "First add their source again" in refusal("add", "archive", "copy.csv", *options)
    quickly("add", "archive", name, "copy.csv", *options)
    assert "new tweets: 0" in quickly("add", "archive", name, "copy.csv") and not secrets()


def test_what_came_through_a_pipe_does_not_come_back_through_one():
    assert "could come back" in archive("add", "archive", "-", input=PIPED, status=1).err


def test_an_unrelated_file_is_added():
    Path("other.csv").write_bytes(b"date,username,text\n" + GROWTH)
    assert "new tweets: 1" in quickly("add", "archive", "other.csv")


def test_the_index_records_the_encoding_under_one_name():
    quickly("add", "new", "cyrillic.csv", "--encoding", "Windows-1251")
    (entry,) = json.loads(Path("new/index.json").read_text())["sources"].values()
    assert entry["reading"]["options"]["encoding"] == "cp1251"


@pytest.mark.parametrize("name", ["glued.csv", "listed.csv", "zone.csv"])
def test_a_moved_source_is_recognised_with_its_forgotten_tweets(name):
    os.rename(name, "moved.csv")
    said = quickly("add", "archive", "moved.csv")
    assert "new tweets: 0" in said and "forgotten: tweets: 1" in said and not secrets()
