"""The changelog's steps, on stores into which commit 1a04127 took a table."""

from pathlib import Path

import pytest

from archives import add, contents, quickly
from helpers import PROJECT
from sheets import spelt, tweet_id
from warehouses import edge_rows, restore_misread

CHANGELOG = (PROJECT / "docs/CHANGELOG.md").read_text()


@pytest.fixture
def here(tmp_path, monkeypatch):
    restore_misread(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def step(command):
    """Return the arguments of a command, which the changelog must give in just these words."""
    assert f"`{command}`" in CHANGELOG
    names = {"ARCHIVE": "archive", "WAREHOUSE": "warehouse", "FILE": "table.csv", "IDS": "ids.txt"}
    return [names.get(word, word).replace("NAME", "floods") for word in command.split()[1:]]


def test_taking_a_table_into_a_warehouse_afresh(here, call):
    call("rollup", "fresh", "table.csv", "posts.jsonl")
    call("rollup", "warehouse", "table.csv")
    assert edge_rows(call, "warehouse") != edge_rows(call, "fresh")
    call(*step("edge-warehouse forget WAREHOUSE FILE"))
    call(*step("edge-warehouse rollup WAREHOUSE FILE"))
    assert edge_rows(call, "warehouse") == edge_rows(call, "fresh")


def test_taking_a_table_into_an_archive_afresh(here):
    add(here / "fresh", "table.csv", topic="floods")
    fresh = contents(here / "fresh")
    assert fresh["network"] and not contents(here / "archive")["network"]
    lines = (here / "table.csv").read_text().splitlines()
    (here / "ids.txt").write_text("".join(line.partition(",")[0] + "\n" for line in lines))
    quickly(*step("tweet-archive forget ARCHIVE --ids IDS"))
    quickly(*step("tweet-archive add ARCHIVE FILE --topic NAME"))
    assert contents(here / "archive") == fresh


def test_sources_that_have_grown_since_count_no_tweet_twice(here, call):
    with open("table.csv", "a") as table:
        print(f"{tweet_id(500)},7,{spelt(500, hours=2)},Dry at last #sun #wind,,0", file=table)
    post = Path("posts.jsonl").read_text()
    Path("posts.jsonl").write_text(post + post.replace('"k1"', '"k2"').replace("snow", "ice"))
    for store in ("warehouse", "fresh"):
        call("rollup", store, "table.csv", "posts.jsonl")
    assert edge_rows(call, "warehouse") == edge_rows(call, "fresh")


def test_source_that_was_rotated_since_keeps_its_earlier_tweets(here, call):
    before = edge_rows(call, "warehouse")
    new = f"{tweet_id(500)},{spelt(500)},#sun #wind"
    Path("table.csv").write_text(f"id,date,text\n{new}\n")
    call("rollup", "warehouse", "table.csv")
    after = edge_rows(call, "warehouse")
    assert [row for row in after if "sun" not in row] == before != after
