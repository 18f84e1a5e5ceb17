"""Taking things out of an archive, mending it, and what a kill or a full disk does to a change."""

import gzip
import itertools
import json
import random
import shutil

import pytest

from archives import MODULE, YEAR, add, archive, contents, pickled, quickly, row, tweets
from helpers import WITHOUT_PRIVILEGES, file_size_limit, is_killed, run, save, snapshot, v1
from warehouses import warehouse


def user(number):
    return {"id": number, "screen_name": f"u{number}"}


SECRET = v1(0, "a b", id=1, user=user(7), text="Secret")
RECORDS = [
    v1(1, "a", id=2, user=user(8), retweeted_status=SECRET),
    v1(2, id=3, user=user(7), in_reply_to_status_id=4, in_reply_to_user_id=9, text="Secret"),
    v1(3, id=5, user=user(9), in_reply_to_status_id=3, in_reply_to_user_id=7),
    v1(YEAR, id=6, user=user(9), quoted_status_id=3),
    v1(YEAR + 1, id=7, user=user(7), text="Secret"),
]


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in", *RECORDS)


@pytest.fixture
def store(tmp_path, source):
    add(tmp_path / "store", source, topic="t")
    return tmp_path / "store"


def ids(store):
    return [int(tweet["id"]) for tweet in tweets(store)]


def links(store):
    rows = contents(store)["network"]
    return sorted((link["source_id"], link["kind"], link["target_id"]) for link in rows)


def test_user_goes_with_tweets_context_profiles_and_links(store):
    said = archive("forget", store, "--user", "@U7").err
    assert said.splitlines() == [
        "removed tweets: 2, context tweets: 1, links: 3, profile snapshots: 1",
        "others' replies to these users, which stay with their links: 1",
    ]
    left = contents(store)
    assert ids(store) == [2, 5, 6] and links(store) == [(9, "replied_to", 7)]
    assert [profile["id"] for profile in left["users"]] == [8, 9] and not left["context"]
    assert "Secret" not in str(left) and not (store / "context").exists()


def test_ids_go_with_their_links_and_profiles_stay(store):
    said = quickly("forget", store, "--id", 1, "--id", 5, "--id", 404)
    assert "tweets: 1, context tweets: 1, links: 2, profile snapshots: 0" in said
    assert "ids not in the archive (1): 404" in said
    assert ids(store) == [2, 3, 6, 7] and links(store) == [(7, "replied_to", 9), (9, "quoted", 7)]
    assert len(contents(store)["users"]) == 3


ID_LISTS = {
    "plain": b"2\n6",
    "from a spreadsheet": b'\xef\xbb\xbfTweet ID\r\n"2"\r\n\r\n6\r\n2\r\n',
    "from PowerShell": "2\r\n6\r\n".encode("utf-16"),
    "packed": gzip.compress(b"2\n6\n", mtime=0),
}


@pytest.mark.parametrize("content", ID_LISTS.values(), ids=ID_LISTS)
def test_list_of_ids_as_people_save_it(content, store, tmp_path):
    (tmp_path / "ids").write_bytes(content)
    archive("forget", store, "--ids", tmp_path / "ids", "--ids", "-", input=b"7\n")
    assert ids(store) == [3, 5]


@pytest.mark.parametrize("line", ["1.23457E+18", "3,5", "id", "9" * 19])
def test_list_with_anything_else_removes_nothing(line, store):
    before = snapshot(store)
    said = archive("forget", store, "--ids", "-", input=f"2\n{line}\n".encode(), status=1).err
    assert f"-:2: '{line}'" in said and snapshot(store) == before


def test_topic_comes_off_and_its_tweets_stay(store, source):
    typo = "it's; --"
    add(store, source, topic=typo)
    said = quickly("forget", store, "--topic", typo)
    assert said == f"removed the topic {typo!r} from tweets: 5\n"
    assert [tweet["topics"] for tweet in tweets(store)] == [["t"]] * 5
    assert "has: 't'" in archive("forget", store, "--topic", typo, status=1).err
    add(store, source, topic=typo)
    assert tweets(store)[0]["topics"] == [typo, "t"]


def test_source_is_read_again_after_a_forget_that_removed_something(store, source):
    before = contents(store)
    assert "no tweet or profile (1): 404" in quickly("forget", store, "--user", 404)
    assert "not read again" in add(store, source, topic="t")
    quickly("forget", store, "--user", 7, "--user", 8, "--user", 9)
    assert (
        not any(contents(store).values()) and json.loads(archive("info", store).out)["files"] == 0
    )
    assert "new tweets: 5" in add(store, source, topic="t") and contents(store) == before


@pytest.mark.parametrize("what", [["--user", 7], ["--id", 3], ["--topic", "t"]])
def test_dry_run_says_the_same_and_changes_nothing(what, store):
    before = snapshot(store)
    foretold = quickly("forget", store, *what, "--dry-run", "--quiet")
    assert snapshot(store) == before and foretold.endswith("nothing has changed.\n")
    assert foretold.startswith(quickly("forget", store, *what).replace("removed", "would remove"))


def test_forget_needs_an_archive_and_one_kind_of_thing(store, tmp_path):
    archive("forget", store, status=2)
    assert "alone" in archive("forget", store, "--user", 7, "--topic", "t", status=2).err
    for args in (["forget", "--id", 1], ["add", "/dev/null", "--repair"]):
        assert "no tweet archive" in archive(args[0], tmp_path / "no", *args[1:], status=1).err
    assert not (tmp_path / "no").exists() and len(ids(store)) == 5


@pytest.mark.parametrize("harm", ["gone", "cut short"])
@pytest.mark.parametrize("table", ["tweets/2016", "network/2017", "context", "users"])
def test_lost_file_is_named_and_a_repair_brings_all_back(table, harm, store, source):
    before = contents(store)
    (lost,) = store.glob(f"{table}/*")
    if harm == "gone":
        shutil.rmtree(lost.parent)
    else:
        lost.write_bytes(lost.read_bytes()[:100])
    for args in (["add", store, source], ["info", store]):
        said = archive(*args, status=1).err
        assert str(lost) in said and "--repair" in said
    quickly("add", store, source, "--repair")  # The topic is remembered.
    assert contents(store) == before and "not read again" in add(store, source, topic="t")


def test_every_reader_of_an_archive_names_its_lost_file(store, source, tmp_path):
    next(store.glob("tweets/2017/*")).unlink()
    for done in (
        archive("tweets", store, status=1),
        archive("add", tmp_path / "other", store, status=1),
        run(store, "-", status=1),
        warehouse("rollup", tmp_path / "w", store, source, status=1),
    ):
        assert "tweets/2017/bucket" in done.err and "--repair" in done.err and not done.out
    assert "a,b" in warehouse("sql", tmp_path / "w", "from edge").out


def test_repair_in_steps_says_what_is_still_lost(store, source, tmp_path):
    add(store, other := save(tmp_path / "other", row(20, 8)), topic="u")
    before = contents(store)
    next(store.glob("tweets/2016/*")).unlink()
    index = (store / "index.json").read_text()
    assert "Nothing has changed" in archive("add", store, "typo", "--repair", status=1).err
    assert (store / "index.json").read_text() == index
    assert "than before the loss: 1" in quickly("add", store, source, "--repair", "--quiet")
    quickly("add", store, other, "--repair")
    assert contents(store) == before


def test_stray_file_is_neither_read_nor_touched(store):
    (bucket,) = store.glob("tweets/2016/*")
    stray = shutil.copy(bucket, bucket.with_stem("bucket (conflicted copy)"))
    quickly("forget", store, "--user", 7)
    assert ids(store) == [2, 5, 6] and stray.exists()


def test_lost_links_need_no_source(store):
    before = contents(store)
    shutil.rmtree(store / "network")
    assert quickly("add", store, "/dev/null", "--repair").count("rebuilt the lost") == 2
    assert contents(store) == before


def test_repair_does_not_bring_a_forgotten_topic_back(store, source):
    quickly("forget", store, "--topic", "t")
    next(store.glob("tweets/2016/*")).unlink()
    quickly("add", store, source, "--repair")
    assert [tweet["topics"] for tweet in tweets(store)] == [[]] * 5


@pytest.mark.parametrize("verb", ["add", "forget"])
def test_read_only_year_is_refused_before_the_commit(verb, store, tmp_path):
    new = save(tmp_path / "new", row(20, 1), row(21, 1, YEAR))
    args = [new] if verb == "add" else ["--user", 7]
    before = snapshot(store)
    (store / "tweets/2017").chmod(0o555)
    said = archive(verb, store, *args, setup=WITHOUT_PRIVILEGES, status=1).err
    assert "tweets/2017" in said and snapshot(store) == before
    assert archive("tweets", store, setup=WITHOUT_PRIVILEGES).out.count("\n") == 5
    if verb == "add":  # The other years can still be written.
        archive("add", store, save(new, row(20, 1)), setup=WITHOUT_PRIVILEGES)


def change_of(kind, store, source):
    """Return the words of a change, for any copy of the store."""
    if kind == "repair":
        next(store.glob("tweets/2017/*")).unlink()
        return "add", source, "--repair"
    if kind == "add":
        return "add", pickled(source.parent, "b", [row(20, 9, 1), row(21, 1, 2 * YEAR)])
    return "forget", "--user", 7


def visible_bytes(store):
    return {name: (store / name).read_bytes() for name in snapshot(store)}


@pytest.mark.parametrize("kind", ["add", "forget", "repair"])
def test_kill_at_any_step_leaves_before_or_after(kind, store, source, tmp_path):
    verb, *args = change_of(kind, store, source)
    quickly(verb, whole := shutil.copytree(store, tmp_path / "whole"), *args)
    before, after, seen = visible_bytes(store), visible_bytes(whole), []
    for step in itertools.count():
        copy = shutil.copytree(store, tmp_path / str(step))
        if not is_killed(step, verb, copy, *args, module=MODULE):
            break
        if step % 2:  # Either a query or the next writer may be what finds the remains.
            quickly("user", copy, 8)
            assert visible_bytes(copy) in (before, after)
            seen.append(visible_bytes(copy) == after)
        quickly(verb, copy, *args)
        assert contents(copy) == contents(whole) and not (copy / ".staging").exists()
    assert set(seen) == {False, True} and seen == sorted(seen)


@pytest.mark.parametrize("room", [100, 60_000])
@pytest.mark.parametrize("kind", ["add", "forget", "repair"])
def test_full_disk_leaves_the_archive_as_it_was(kind, room, store, source, tmp_path):
    rng = random.Random(1)
    rows = [row(number, 8, text=rng.randbytes(99).hex()) for number in range(100, 700)]
    add(store, pickled(tmp_path, "a", rows))
    verb, *args = change_of(kind, store, source)
    before = snapshot(store)
    assert archive(verb, store, *args, setup=file_size_limit(room), status=1).err.count("\n") == 1
    assert snapshot(store) == before and not (store / ".staging").exists()
