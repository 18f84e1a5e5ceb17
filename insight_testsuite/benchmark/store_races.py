"""The races of the archive and the warehouse."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import invent
from script_races import HERE, SCRIPT, Races, Track, size
from timing import Entry, shell


def program(store: str, *args: object) -> str:
    module = {"archive": "tweet_archive", "warehouse": "edge_warehouse"}[store]
    return shell(sys.executable, SCRIPT.with_stem(module), *args)


def emptying(folder: Path) -> partial[None]:
    return partial(shutil.rmtree, folder, ignore_errors=True)


def archive(track: Track) -> Races:
    import crawl

    pickles, store, out = track.folder / "crawl", track.folder / "archive", track.out
    tweets = int(track.scale * 3_000_000)
    author = crawl.save(pickles, tweets, track.seed)
    plain = shell(sys.executable, HERE / "pandas_archive.py", pickles, store)
    add, fresh = program("archive", "add", store, pickles), emptying(store)
    entries = [Entry("plain pandas", plain, before=fresh), Entry("`add`", add, before=fresh)]
    yield f"archive, {tweets:,} pickled tweets", [*entries, Entry("`add`, the same again", add)]

    def query(name: str, command: str, *options: object) -> Entry:
        return Entry(name, f"{program('archive', command, store, *options)} >{shell(out)}", out)

    start = Entry("`import duckdb`", shell(sys.executable, "-c", "import duckdb"))
    entries = [
        query("`tweets --user`", "tweets", "--user", author),
        query("`user`", "user", author),
        query("`info`", "info"),
        query("`tweets --hashtag`", "tweets", "--hashtag", "tag77"),
    ]
    yield "archive, queries", [start, *entries], 3
    links = track.folder / "links.csv"
    network = Entry("`network`", program("archive", "network", store, links), links)
    yield "archive, exports", [query("`tweets`, all", "tweets"), network]
    shutil.rmtree(pickles)
    copy = track.folder / "copy"

    def restore() -> None:
        emptying(copy)()
        shutil.copytree(store, copy)

    def forget(option: str, value: object) -> Entry:
        command = program("archive", "forget", copy, option, value)
        return Entry(f"`forget {option}`", command, before=restore)

    yield "archive, removals", [forget("--user", author), forget("--topic", "elections")]
    shutil.rmtree(copy)


def archive_json(track: Track) -> Races:
    add = program("archive", "add", store := track.folder / "archive", track.tweets)
    entries = [Entry("`add`", add, before=emptying(store)), Entry("`add`, the same again", add)]
    yield f"archive, {size(track.tweets)} of JSON", [track.loop(track.tweets), *entries]


def warehouse(track: Track) -> Races:
    store, out = track.folder / "warehouse", track.out

    def rollup(source: Path) -> Entry:
        return Entry(
            "`rollup`", program("warehouse", "rollup", store, source), before=emptying(store)
        )

    yield f"warehouse, {size(track.tweets)}", [track.loop(track.tweets), rollup(track.tweets)]
    tweets, month = int(track.scale * 3_100_000), 30 * 86400
    lines = invent.dense(track.seed, rate=tweets / month)
    source = invent.save(track.folder / "month.txt", lines, most=tweets)
    yield f"warehouse, {tweets:,} dense tweets", [track.loop(source), rollup(source)]
    source.unlink()
    count = program("warehouse", "sql", store, "select count(*) from edge")
    rows = int(subprocess.check_output(count, shell=True).split()[-1])
    for window, step in [(1440, 60), (60, 1)]:
        plain = shell(sys.executable, HERE / "plain_degree.py", store, out, window, step)
        ours = program(
            "warehouse", "degree", store, out, "--window", f"{window}m", "--every", f"{step}m"
        )
        entries = [Entry("text-keyed SQL", plain, out), Entry("`degree`", ours, out)]
        yield f"{rows:,} rows, window {window}m, every {step}m", entries
    paths = [track.folder / f"graph.{form}" for form in ("csv", "gexf")]
    commands = [program("warehouse", "graph", store, path, "--min-count", 2) for path in paths]
    entries = [Entry(p.suffix, c, p) for p, c in zip(paths, commands, strict=True)]
    yield "`graph --min-count 2`", entries
    yield (
        "warehouse",
        [Entry("`info`", f"{program('warehouse', 'info', store)} >{shell(out)}", out)],
    )


RACES = {race.__name__: race for race in (archive, archive_json, warehouse)}
