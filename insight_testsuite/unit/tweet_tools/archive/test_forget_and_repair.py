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
        "removed tweets: 3, context tweets: 1, links: 3, profile snapshots: 1",
        "others' retweets among those tweets: 1",
        "others' replies to them, which stay: 1",
        "others' quotes of them, which stay: 1",
        "Your source files are not changed, and still hold these tweets.",
    ]
    left = contents(store)
    assert ids(store) == [5, 6] and links(store) == [(9, "replied_to", 7)]
    assert [profile["id"] for profile in left["users"]] == [8, 9] and not left["context"]
    assert "Secret" not in str(left) and not (store / "context").exists()


def test_ids_go_with_their_links_and_profiles_stay(store):
    said = quickly("forget", store, "--id", 1, "--id", 5, "--id", 404)
    assert "tweets: 2, context tweets: 1, links: 2, profile snapshots: 0" in said
    assert "ids not in the archive (1): 404" in said
    assert ids(store) == [3, 6, 7] and links(store) == [(7, "replied_to", 9), (9, "quoted", 7)]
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


def test_forget_outlasts_every_add_until_it_is_lifted(store, source, tmp_path):
    before = contents(store)
    assert "no tweet or profile (1): 404" in quickly("forget", store, "--user", 404)
    quickly("forget", store, "--user", "@u7", "--id", 6)
    left = contents(store)
    said = add(store, shutil.copy(source, tmp_path / "copy"), topic="t")
    assert "forgotten: tweets: 4, context: 1, profile copies: 1" in said and contents(store) == left
    quickly("add", store, source, "--repair")
    assert contents(store) == left
    assert json.loads(archive("info", store).out)["forgotten"] == {"ids": 1, "users": 2}
    stored = b"".join(visible_bytes(store).values())
    assert b"u7" not in stored and b"Secret" not in stored
    assert "removed tweets: 0" in quickly("forget", store, "--user", "@u7")

    said = quickly("unforget", store, "--id", 3, "--id", 6, "--id", 505)
    assert "their original is (1): 3" in said and "not forgotten (1): 505" in said
    add(store, source, topic="t")
    assert ids(store) == [5, 6]
    quickly("unforget", store, "--user", "@U7")
    assert "new tweets: 3" in add(store, source, topic="t") and contents(store) == before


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
        assert (
            "not a valid tweet archive"
            in archive(args[0], tmp_path / "no", *args[1:], status=1).err
        )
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


def test_file_from_a_backup_is_named_and_a_repair_mends_it(store, source, tmp_path):
    add(store, gone := save(tmp_path / "gone", row(19, 8)))
    gone.unlink()
    shutil.copytree(store / "tweets", tmp_path / "backup")
    add(store, more := save(tmp_path / "more", row(20, 8)))
    quickly("forget", store, "--id", 3)
    before = contents(store)
    shutil.copytree(tmp_path / "backup", store / "tweets", dirs_exist_ok=True)
    (name,) = [path.name for path in tmp_path.glob("backup/2016/*")]
    shutil.move(store / "tweets/2016" / name, store / "tweets/2016/bucket_8_9.parquet")
    for done in (
        archive("info", store, status=1),
        archive("tweets", store, status=1),
        run(store, "-", status=1),
        warehouse("rollup", tmp_path / "w", store, status=1),
    ):
        assert "bucket_8_9.parquet has been replaced by another file" in done.err
    quickly("add", store, source, more, "--repair")
    assert contents(store) == before


def test_repair_keeps_the_topics_of_a_source_whose_mode_has_changed(store, source):
    before = contents(store)
    source.chmod(0o400)
    next(store.glob("tweets/2016/*")).unlink()
    quickly("add", store, source, "--repair")
    assert contents(store) == before


def test_repair_says_if_the_list_of_forgotten_keys_was_lost(store):
    quickly("forget", store, "--id", 3)
    shutil.rmtree(store / "forgotten")
    assert "forgotten/bucket" in archive("add", store, "/dev/null", status=1).err
    assert "your forget commands again" in quickly("add", store, "/dev/null", "--repair", "--quiet")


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


def test_stray_file_is_named_and_neither_read_nor_touched(store):
    (bucket,) = store.glob("tweets/2016/*")
    stray = shutil.copy(bucket, bucket.with_stem("bucket (conflicted copy)"))
    assert f"{stray} is not in the index" in quickly("forget", store, "--user", 7, "--quiet")
    assert ids(store) == [5, 6] and stray.exists()
    assert json.loads(archive("info", store).out)["unlisted_files"] == [f"tweets/2016/{stray.name}"]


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
