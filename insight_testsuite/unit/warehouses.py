"""What the tests of the warehouse share."""

import csv
import io
import itertools
import json
import os
import shutil
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

from helpers import T0, file_size_limit, is_killed, run, snapshot
from tweet_tools.warehouse.cleaned_texts import text_of

MODULE = "edge_warehouse"
FIXTURES = Path(__file__).parent / "tweet_tools/store/version_1"
FLAWED = FIXTURES.with_name("flawed")
ROWS = list(csv.reader((FIXTURES / "answers/edge.csv").read_text().splitlines()))[1:]
DAY = 86400
RELEASES = ["first", "second", "third"]  # Of the older formats. The fourth has today's.
ODD_TAGS = [
    "a",
    "A",
    "ß",
    "SS",
    "é",
    "😀",
    "\uffff",
    "\ud83d",
    "\ud83e",
    r"\ud83d",
    "x\0",
    "'\",\n",
    "=1",
]


def warehouse(*args, **how):
    return run(*args, module=MODULE, **how)


def edge_rows(call, store):
    return list(csv.reader(io.StringIO(call("sql", store, "select * from edge order by all"))))[1:]


def pairs(call, store):
    return ["".join(row[5:]) for row in edge_rows(call, store)]


def counted(tweets):
    """Return the rows that `edge` should have for some (second, tags) pairs."""
    counts = Counter(
        (*datetime.fromtimestamp(T0 + second, timezone.utc).timetuple()[:5], *pair)
        for second, tags in tweets
        for pair in itertools.combinations(sorted(set(tags)), 2)
    )
    return [[*map(str, key), str(n)] for key, n in sorted(counts.items())]


def check_all_or_nothing(call, base, verb, *sources):
    """Kill a command at each step, and fill the disk under it. Return the rows that it leads to."""

    def state(store):
        rows, index = edge_rows(call, store), json.loads((store / "index.json").read_text())
        return rows, index["version"], sorted(index["sources"])

    def copy(name):
        return shutil.copytree(base, base.with_name(name))

    call(verb, whole := copy("whole"), *sources)
    before, after, seen = state(base), state(whole), []
    for step in itertools.count():
        store = copy(str(step))
        if not is_killed(step, verb, store, *sources, module=MODULE):
            break
        seen.append(state(store) == after)
        if not seen[-1]:
            assert state(store) == before
            call(verb, store, *sources)
        assert state(store) == after and len(snapshot(store)) == len(snapshot(whole))
    assert set(seen) == {False, True} and seen == sorted(seen)
    files = snapshot(base)
    for room in (100, 600):
        assert warehouse(verb, base, *sources, setup=file_size_limit(room), status=1).err
        assert snapshot(base) == files and not (base / ".staging").exists()
    return after[0]


def settle(store):
    """Make a copied warehouse's sources look as if it had read them where they now are."""
    here, index = store.parent, store / "index.json"
    (text,) = here.glob("text/log.*")
    text_here = text.rename(text_of(str(here / "log"), text.parent))
    moved = index.read_text().replace("/tmp/flawed-stores", str(here))
    index.write_text(moved.replace(text.name, text_here.name))
    for path, entry in json.loads(index.read_text())["sources"].items():
        _, time = entry["stamp"] or entry["counts"]["stamp"]
        for file in filter(Path.exists, [Path(path), *Path(path).rglob("*")]):
            os.utime(file, ns=(time, time))
    return store


def restore(folder):
    """Copy the stores and their tweets into a folder, as if they had been made there."""
    for name in ("tweets", "archive", "warehouse"):
        shutil.copytree(FIXTURES / name, folder / name)
    index = json.loads((path := folder / "warehouse/index.json").read_text())
    for name in list(index["sources"]):
        stat = (source := folder / "tweets" / Path(name).name).stat()
        stamp = {"stamp": [stat.st_size, stat.st_mtime_ns]}
        index["sources"][str(source)] = index["sources"].pop(name) | stamp
    path.write_text(json.dumps(index))
    return folder / "warehouse", folder / "tweets"


def restore_release(release, folder):
    """Copy a release's stores and their sources into a folder, as if they had been made there."""
    fixtures = FIXTURES.with_name("releases")
    shutil.copytree(fixtures / "inputs", folder, dirs_exist_ok=True)
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))
    shutil.copytree(fixtures / release, folder, dirs_exist_ok=True)
    new_names = {"/tmp/release-stores": str(folder)}
    for source in folder.glob("sources/*"):
        for text in folder.glob(f"text/{source.name}.*"):
            new_names[text.name] = text.rename(text_of(str(source), text.parent)).name
    for index in folder.glob("*/index.json"):
        content = index.read_text()
        for old, new in new_names.items():
            content = content.replace(old, new)
        index.write_text(content)
