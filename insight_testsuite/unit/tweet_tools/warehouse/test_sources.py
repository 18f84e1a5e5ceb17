"""The warehouse knows tweets, not paths: whatever happens to the files, each counts once."""

import gzip
import itertools
import random
import shutil
from collections import Counter

import pytest

from helpers import jsonl, random_stream, save, snapshot, v1
from warehouses import DAY, check_all_or_nothing, counted, edge_rows, pairs, warehouse


@pytest.mark.parametrize("seed", range(8))
def test_edge_always_counts_the_distinct_tweets(seed, tmp_path, call):
    rng, folder, store = random.Random(seed), tmp_path / "in", tmp_path / "w"
    stream = random_stream(rng, 90, (0, 0, 0, 1, 60, 30000), "abcd")
    pool = [
        (n if rng.random() < 0.7 else None, second, tuple(sorted(set(tags))))
        for n, (second, tags) in enumerate(stream, 1)
        for _ in range(rng.choice([1, 1, 2]))
    ]
    files, brought, names = {}, {}, itertools.count()  # What each path holds; and ever held.
    folder.mkdir()
    for _ in range(12):
        act = rng.choice(["new", "grow", "rotate", "pack", "move", "forget"]) if files else "new"
        path = rng.choice(sorted(files)) if act != "new" else folder / str(next(names))
        start = rng.randrange(len(pool))
        more = pool[start : start + rng.randrange(40)]
        if act in ("pack", "move", "forget"):
            path.unlink()
            more = files.pop(path)
        if act == "forget":
            call("forget", store, path)
            del brought[path]
        else:
            path = folder / f"{next(names)}.{act}" if act in ("pack", "move") else path
            files[path] = files.get(path, []) * (act == "grow") + more
            data = jsonl(*(v1(s, rng.sample(t, len(t)), id=n) for n, s, t in files[path]))
            path.write_bytes(gzip.compress(data) if path.suffix == ".pack" else data)
            brought[path] = brought.get(path, Counter()) | Counter(files[path])
            call("rollup", store, folder)
        distinct = Counter()
        for tweets in brought.values():
            distinct |= Counter({key: 1 if key[0] else n for key, n in tweets.items()})
        assert edge_rows(call, store) == counted(key[1:] for key in distinct.elements())


def test_only_what_is_new_is_read_or_written(tmp_path, call):
    store, first = tmp_path / "w", save(tmp_path / "in/1", v1(0, "a b"), v1(DAY, "c d"))
    call("rollup", store, first)
    before = snapshot(store)
    (tmp_path / "link").symlink_to(first)
    again = warehouse("rollup", store, tmp_path / "in", tmp_path / "link", first.as_uri())
    assert "read: 0, unchanged: 1" in again.err and snapshot(store) == before
    save(tmp_path / "in/2", v1(1, "a b"))
    call("rollup", store, tmp_path / "in")
    untouched = "edge/year=2016/month=3/day=25/pairs.parquet"
    assert snapshot(store)[untouched] == before[untouched] and pairs(call, store) == ["ab2", "cd1"]
    call("forget", store, first)
    assert pairs(call, store) == ["ab1"] and not (store / untouched).parent.exists()
    assert call("degree", store, "-", "--every", "1d").count("\n") == 2
    assert len(snapshot(store)) == 3
    assert "in/2" in warehouse("forget", store, first, status=1).err


def test_file_that_turns_corrupt_keeps_its_counts(tmp_path, call):
    save(tmp_path / "in/2", v1(5, "c d"))
    save(tmp_path / "in/1", v1(0, "a b"))
    call("rollup", store := tmp_path / "w", tmp_path / "in")
    (tmp_path / "in/1").write_bytes(b"\0" * 99)
    assert "in/1: it is binary" in warehouse("rollup", store, tmp_path / "in", status=1).err
    assert pairs(call, store) == ["ab1", "cd1"]


def test_readme_in_a_folder_never_fails_a_rollup(tmp_path, call):
    save(tmp_path / "in/1", v1(0, "a b"))
    for text in (b"", b"About", b"About these tweets"):
        save(tmp_path / "in/README", text)
        call("rollup", tmp_path / "w", tmp_path / "in")
    assert pairs(call, tmp_path / "w") == ["ab1"]


def test_pipes_tables_and_cut_copies_count_once(tmp_path, call):
    for tags in ("a b", "a b", "a b c"):
        done = warehouse("rollup", tmp_path / "w", "-", input=jsonl(v1(0, tags, id=70000001)))
    (tmp_path / "t.csv").write_text("id,date,text\n70000001,2016-03-24 17:50:00,#b #a\n")
    call("rollup", tmp_path / "w", tmp_path / "t.csv")
    assert pairs(call, tmp_path / "w") == ["ab1", "ac1", "bc1"]
    call("forget", tmp_path / "w", done.err.split()[-1])
    assert pairs(call, tmp_path / "w") == ["ab1"]


def test_lost_files_are_rebuilt_or_named(tmp_path, call):
    source = save(tmp_path / "in", v1(0, "a b"), v1(DAY, "c d"))
    call("rollup", store := tmp_path / "w", source)
    shutil.rmtree(store / "edge/year=2016/month=3/day=25")
    cure = warehouse("degree", store, "-", "--every", "1d", status=1).err.split("edge-warehouse ")
    warehouse(*cure[-1].split())
    assert pairs(call, store) == ["ab1", "cd1"]
    next(store.glob("sources/*")).unlink()
    more = save(tmp_path / "more", v1(1, "a b"))
    assert "forget that source" in warehouse("rollup", store, more, status=1).err
    call("forget", store, source)
    call("rollup", store, source, more)
    assert pairs(call, store) == ["ab2", "cd1"]


@pytest.mark.parametrize("verb, left", [("rollup", "ab1 cd1 ef1 xy1"), ("forget", "xy1")])
def test_kill_or_full_disk_leaves_before_or_after(verb, left, tmp_path, call):
    source, other = save(tmp_path / "in", v1(0, "a b")), save(tmp_path / "other", v1(1, "x y"))
    call("rollup", base := tmp_path / "base", source, other)
    save(source, v1(DAY, "c d"), v1(2 * DAY, "e f"))
    rows = check_all_or_nothing(call, base, verb, source)
    assert sorted("".join(row[5:]) for row in rows) == left.split()


def test_forget_takes_a_path_or_a_folder_and_no_name_that_only_starts_like_it(tmp_path, call):
    files = {"day1": "a b", "day10": "c d", "week1/x": "e f", "week10/x": "g h"}
    for name, tags in files.items():
        save(tmp_path / "in" / name, v1(0, tags))
    call("rollup", store := tmp_path / "w", tmp_path / "in")
    call("forget", store, tmp_path / "in/day1", tmp_path / "in/week1")
    assert pairs(call, store) == ["cd1", "gh1"]
