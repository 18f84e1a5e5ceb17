"""Both stores know a source by its contents: after a move, a rotation or a half-written row."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from archives import add, contents, pretend_place, quickly, tags_of, tweets
from helpers import save, v1
from live_tables import LIVE_TABLES, LIVE_ZONE, live_table
from sheets import spelt, tweet_id
from warehouses import DAY, edge_rows, pairs, restore_release, warehouse

HEADER = "date,username,text\n"
LOCAL = f"{HEADER}{spelt(1, hours=2)},ann,Wet #a #b\n{spelt(70, hours=2)},bob,Dry #b #c\n"
MORE = f"{spelt(130, hours=2)},cy,Cold #c #d\n"
OTHER = f"{HEADER}{spelt(DAY)},dee,Later #x #y\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def take_in(call):
    """Give sources to an archive and a warehouse. Return what they then answer."""

    def take_in(name, *args):
        quickly("add", f"{name}_archive", *args)
        call("rollup", f"{name}_warehouse", *args)
        series = call("degree", f"{name}_warehouse", "-", "--every", "1h")
        return contents(Path(f"{name}_archive")), edge_rows(call, f"{name}_warehouse"), series

    return take_in


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def sources_of(call, store):
    return [Path(each["path"]).name for each in json.loads(call("info", store))["sources"]]


def restore(release, folder, monkeypatch):
    restore_release(release, folder)
    pretend_place(monkeypatch, folder, "/tmp/release-stores")


# Options.


@pytest.mark.parametrize("growth", ["", MORE], ids=["equal", "grown"])
def test_renamed_folder_keeps_its_options(growth, take_in, call):
    write("old/t.csv", LOCAL)
    take_in("ours", "old", *LIVE_ZONE)
    Path("old").rename("new")
    write("new/t.csv", LOCAL + growth)
    assert take_in("ours", "new") == take_in("fresh", "new", *LIVE_ZONE)
    assert call("info", "ours_warehouse") == call("info", "fresh_warehouse")
    options = "--input-timezone", "UTC+5"  # No reading is left under the old path.
    assert take_in("ours", "new", *options)[1:] == take_in("other", "new", *options)[1:]
    assert tweets("ours_archive") == tweets("other_archive")


def test_long_file_is_recognised_among_others(take_in):
    rows = [f"{spelt(second)},ann,Tweet {second} #a #b\n" for second in range(3000)]
    for number in range(3):
        write(f"old/{number}.csv", HEADER + "".join(rows[1000 * number :][:900]))
        take_in("ours", f"old/{number}.csv", "--input-timezone", f"UTC+{number + 1}")
    shutil.rmtree("old")
    write("new.csv", HEADER + "".join(rows[1000:2000]))
    assert "new tweets: 100," in add("ours_archive", "new.csv")


def test_copy_keeps_the_options_and_a_longer_file_beside_the_source_does_not(take_in):
    write("t.csv", LOCAL)
    before = take_in("ours", "t.csv", *LIVE_ZONE)
    write("copy.csv", LOCAL)
    assert take_in("ours", "copy.csv") == before
    write("longer.csv", LOCAL + MORE)
    assert "new tweets: 3" in add("ours_archive", "longer.csv")


def test_file_without_tweets_lends_no_options(take_in):
    write("empty.csv", HEADER)
    write("other.csv", OTHER)
    take_in("ours", "empty.csv", "other.csv", *LIVE_ZONE)
    take_in("fresh", "other.csv", *LIVE_ZONE)
    Path("empty.csv").unlink()
    write("t.csv", LOCAL)
    assert take_in("ours", "t.csv") == take_in("fresh", "t.csv")


def test_file_that_has_grown_keeps_its_own_options_and_not_those_of_a_copy(take_in):
    write("t.csv", LOCAL)
    take_in("ours", "t.csv", *LIVE_ZONE)
    for name in ("t.csv", "copy.csv"):
        write(name, LOCAL + MORE)
    take_in("ours", "copy.csv")
    assert "new tweets: 1" in add("ours_archive", "t.csv")


def test_moved_file_keeps_its_topics():
    write("t.csv", LOCAL)
    add("archive", "t.csv", topic="floods")
    Path("t.csv").rename("moved.csv")
    quickly("add", "archive", "moved.csv", *LIVE_ZONE)
    assert [tweet["topics"] for tweet in tweets("archive")] == [["floods"]] * 2


def test_old_path_can_still_be_forgotten_and_the_text_goes_with_the_new_one(call):
    write("t.csv", LOCAL)
    call("rollup", "w", "t.csv", "--cleaned", "text")
    for old, new in (("t.csv", "u.csv"), ("u.csv", "v.csv")):
        Path(old).rename(new)
        call("rollup", "w", new)
    assert "has moved to" in warehouse("forget", "w", "t.csv", "--quiet").err
    assert pairs(call, "w") == ["ab1", "bc1"]
    call("forget", "w", "v.csv")
    assert not pairs(call, "w") and [path.name for path in Path("text").iterdir()] == ["total.txt"]


def test_text_of_a_moved_source_is_there_once_and_is_not_missed(call):
    write("t.csv", LOCAL)
    call("rollup", "w", "t.csv", "--cleaned", "text")
    call("rollup", "w", Path("t.csv").rename("u.csv"), "--cleaned", "text")
    assert not list(Path("text").glob("t.csv*"))
    assert not warehouse("forget", "w", "u.csv", "--quiet").err


# Half-written rows.

HOW_GROWN = {
    "in place": [["log"]],
    "renamed": [["log.1"]],
    "rotated": [["log", "log.1"]],
    "rotated, the old file first": [["log.1"], ["log"]],
    "rotated, the new file first": [["log"], ["log.1"]],
}


@pytest.mark.parametrize("how", HOW_GROWN)
@pytest.mark.parametrize("name", LIVE_TABLES)
def test_half_row_is_taken_back(name, how, take_in):
    caught, rest = LIVE_TABLES[name]
    write("log", caught)
    assert len(take_in("ours", "log", *LIVE_ZONE)[0]["tweets"]) == 3
    grown = "log" if how == "in place" else "log.1"
    Path("log").unlink()
    write(grown, caught + rest)
    if how.startswith("rotated"):
        write("log", OTHER)
        take_in("fresh", "log")
    for names in HOW_GROWN[how]:
        ours = take_in("ours", *names)
    assert ours == take_in("fresh", grown, *LIVE_ZONE)


@pytest.mark.parametrize("header", ["id,date,text,username", "id,username,text,date"])
def test_row_may_be_cut_anywhere(header):
    whole = "".join(live_table(header, 10, cut=0))
    write("whole", whole)
    add("fresh", "whole")
    for cut in (0, 1, 2, 3, 4, 9):
        write(log := f"log {cut}", live_table(header, 10, cut=cut).caught)
        add(store := f"archive {cut}", log)
        write(log, whole)
        add(store, log)
        assert contents(Path(store)) == contents(Path("fresh"))


def test_half_row_in_a_table_that_workers_share(small_chunks, monkeypatch):
    monkeypatch.setattr("tweet_tools.archive.from_tweets.LARGE_BATCH", 5)
    rows = "".join(f"{spelt(second)},#a #b,{tweet_id(second)}\n" for second in range(600))
    write("log", f"date,text,id\n{rows}"[:-5])
    add("archive", "log")
    write("log", f"date,text,id\n{rows}")
    assert "now in the archive: 600" in add("archive", "log")


def test_finished_row_keeps_what_another_source_gave(take_in):
    caught, rest = LIVE_TABLES["handle.csv"]
    user = {"id": 7, "screen_name": "ann", "location": "Here"}
    save(Path("full"), v1(22, "rain flood more", id=tweet_id(22), user=user, retweet_count=5))
    write("log", caught)
    take_in("ours", "full", "log")
    write("log", caught + rest)
    assert take_in("ours", "log") == take_in("fresh", "full", "log")


@pytest.mark.parametrize("name", ["ann", "anna", "annie", "another"])
def test_reply_to_a_half_row_gets_the_whole_handle(name):
    rows = f"id,date,text,username\n{tweet_id(1)},{spelt(1)},One,bob\n{tweet_id(2)},{spelt(2)},Two,"
    save(Path("reply"), v1(3, id=3, user={"id": 8}, in_reply_to_status_id=tweet_id(2)))
    write("log", rows + "an")
    add("ours", "log", "reply")
    write("log", rows + name + "\n")
    for store in ("ours", "fresh"):
        add(store, "log", "reply")
    assert contents(Path("ours")) == contents(Path("fresh"))


@pytest.mark.parametrize("is_forgotten_first", [True, False])
@pytest.mark.parametrize("name", ["handle.csv", "keyless handle.csv", "text.csv"])
def test_half_row_of_a_forgotten_user(name, is_forgotten_first):
    caught, rest = LIVE_TABLES[name]
    write("earlier", f"{HEADER}{spelt(0)},ann,Hello\n")
    write("log", caught)
    add("archive", "earlier", *([] if is_forgotten_first else ["log"]))
    quickly("forget", "archive", "--user", "ann")
    add("archive", "log")
    write("log", caught + rest)
    add("archive", "log")
    assert [each["author"]["username"] for each in tweets("archive")] == ["bob", "cy", "dee"]
    assert len(contents(Path("archive"))["users"]) == 3


@pytest.mark.parametrize("name", ["handle.csv", "keyless handle.csv"])
def test_forgotten_user_whose_handle_starts_another_does_not_take_that_row(name):
    caught, rest = LIVE_TABLES[name]
    write("log", caught)
    add("archive", "log")
    quickly("forget", "archive", "--user", "an")
    write("log", caught + rest)
    assert "now in the archive: 4" in add("archive", "log")


@pytest.mark.parametrize("name", LIVE_TABLES)
def test_forgotten_half_row_stays_forgotten_when_it_is_finished(name):
    caught, rest = LIVE_TABLES[name]
    write("log", caught)
    add("archive", "log")
    half = tweets("archive")[-1]
    quickly("forget", "archive", f"--id={half.get('archive_key') or half['id']}")
    write("log", caught + rest)
    assert "forgotten: tweets: 1" in add("archive", "log")
    assert [tweet["text"][7] for tweet in tweets("archive")] == ["0", "1", "3"]


def test_last_row_that_only_its_id_shows_to_be_forgotten_stays_out():
    caught, rest = live_table("date,text,id", 10, cut=0)
    add("archive", save(Path("full"), v1(12, id=tweet_id(12), user={"id": 7})))
    quickly("forget", "archive", "--user", 7)
    for text in (caught, caught + rest):
        write("log", text)
        assert "forgotten: tweets: 1" in add("archive", "log")


@pytest.mark.parametrize("folder", ["live", "moved"])
def test_stores_of_version_2_0_lose_their_half_rows(folder, tmp_path, monkeypatch, take_in):
    restore("fourth", tmp_path, monkeypatch)
    assert len(tweets("live_archive")) == 11
    for name, table in LIVE_TABLES.items():
        write(f"live/{name}", "".join(table))
    Path("live").rename(folder)
    take_in("fresh", folder, *LIVE_ZONE)
    quickly("forget", "fresh_archive", "--user", "ann")
    assert take_in("live", folder) == take_in("fresh", folder)


# Archives that have moved, or have forgotten their ends.


def numbered(*seconds):
    return [v1(second, f"a t{second}", id=tweet_id(second)) for second in seconds]


def test_moved_archive_takes_its_forgotten_tweets_out(call):
    add("old", save(Path("in"), *numbered(0, 70, 140)))
    call("rollup", "w", "old")
    Path("old").rename("new")
    quickly("forget", "new", "--id", tweet_id(0))
    assert not warehouse("rollup", "w", "new", "--quiet").err
    call("rollup", "fresh", "new")
    assert pairs(call, "w") == ["at701", "at1401"] and call("info", "w") == call("info", "fresh")


def test_another_archive_takes_over_nothing(call):
    for name, seconds in (("gone", (0, 70)), ("there", (70,)), ("other", (70, 140))):
        add(name, save(Path("in"), *numbered(*seconds)))
    call("rollup", "w", "gone", "there")
    shutil.rmtree("gone")
    call("rollup", "w", "other")
    call("forget", "w", "other")
    assert sources_of(call, "w") == ["gone", "there"] and pairs(call, "w") == ["at01", "at701"]


@pytest.mark.parametrize("path", ["log_archive", "moved"])
@pytest.mark.parametrize("ends", [[0], [-1], [0, 1, -1]])
def test_first_release_loses_the_counts_of_forgotten_ends(ends, path, tmp_path, call):
    restore_release("first", tmp_path)
    stored = tweets(Path("log_archive").rename(path))
    with_pairs = [tweet for tweet in stored if len(tags_of(tweet)) > 1]
    first, last = with_pairs[0]["created_at"], with_pairs[-1]["created_at"]
    outside = [tweet for tweet in stored if not first <= tweet["created_at"] <= last]
    gone = [*outside, *(with_pairs[end] for end in ends)]
    quickly("forget", path, *(f"--id={tweet['id']}" for tweet in gone))
    for store in ("warehouse_of_log", "fresh"):
        call("rollup", store, path)
    assert edge_rows(call, "warehouse_of_log") == edge_rows(call, "fresh")
    assert call("info", "warehouse_of_log") == call("info", "fresh")


def test_first_release_keeps_its_counts_if_another_archive_has_the_path(tmp_path, call):
    restore_release("first", tmp_path)
    before = edge_rows(call, "warehouse_of_log")
    shutil.rmtree("log_archive")
    add("log_archive", save(Path("in"), *numbered(5 * DAY)))
    quickly("forget", "log_archive", "--id", tweet_id(5 * DAY))
    call("rollup", "warehouse_of_log", "log_archive")
    assert edge_rows(call, "warehouse_of_log") == before


# What older readers got wrong.


@pytest.mark.parametrize("release", ["second", "third"])
def test_moved_file_corrects_the_times_of_an_older_release(release, tmp_path, call):
    restore_release(release, tmp_path)
    shutil.copytree("warehouse", "in place")
    call("rollup", "in place", "sources/local.csv")
    call("rollup", "warehouse", Path("sources/local.csv").rename("moved.csv"))
    cut = {"riv", "flo"}  # The second release took these for hashtags. Its copies still have them.
    rows = [row for row in edge_rows(call, "warehouse") if cut.isdisjoint(row)]
    assert rows == edge_rows(call, "in place")


@pytest.mark.parametrize("through_archive", [False, True])
def test_any_source_corrects_the_time_and_both_copies_count_once(through_archive, tmp_path, call):
    restore_release("fourth", tmp_path)
    source = Path("zone.csv.gz")
    source.write_bytes(gzip.compress(Path("zone.csv").read_bytes().replace(b"#dust", b"#wind")))
    if through_archive:
        add("of zone", source)
        source = "of zone"
    for store in ("zone_warehouse", "fresh"):
        call("rollup", store, source)
    assert pairs(call, "zone_warehouse") == [
        *("dustheat1", "dustsun1", "heatsun1", "heatwind1", "sunwind1", "heatsun1")
    ]
    series = [
        call("degree", store, "-", "--every", "1h").count("\n")
        for store in ("zone_warehouse", "fresh")
    ]
    assert series[0] == series[1]
    call("rollup", "zone_warehouse", "zone.csv")  # The corrected file is still its last reading.
    assert len(list(Path("zone_warehouse/sources").iterdir())) == 2


def test_time_that_agrees_is_not_corrected_and_todays_reading_never_is(tmp_path, call):
    restore_release("fourth", tmp_path)
    before = edge_rows(call, "zone_warehouse")
    day = spelt(1, "%Y-%m-%d", hours=7)
    write("days.csv", f"id,date,text\nat://did:example:ann/post/1,{day},#sun #heat\n")
    call("rollup", "zone_warehouse", "days.csv")
    call("forget", "zone_warehouse", "days.csv")
    assert edge_rows(call, "zone_warehouse") == before
    for second in (0, 600):
        call("rollup", "w", save(Path(str(second)), v1(second, "a b", id=tweet_id(0))))
    assert pairs(call, "w") == ["ab1", "ab1"]


@pytest.mark.parametrize("release", ["second", "fourth"])
def test_empty_cells_that_were_stored_as_entities_give_way(release, tmp_path):
    restore_release(release, tmp_path)
    assert tags_of(tweets("cells_archive")[0]) == []
    for store in ("cells_archive", "fresh"):
        add(store, "cells.csv")
    assert tweets("cells_archive") == tweets("fresh")
    assert list(map(tags_of, tweets("fresh"))) == [["a", "b"], ["b", "c"], [], ["d", "e"]]


def test_stores_of_version_2_0_open_whole_and_become_fresh_ones(tmp_path, monkeypatch, call):
    restore("fourth", tmp_path, monkeypatch)
    before = tweets("archive"), edge_rows(call, "warehouse")
    add("archive", "sources")
    for store in ("warehouse", "fresh"):
        call("rollup", store, "sources")
    assert (tweets("archive"), edge_rows(call, "warehouse")) == before and len(before[0]) == 16
    assert call("info", "warehouse") == call("info", "fresh")
