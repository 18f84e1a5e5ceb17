"""The races of the archive and the warehouse."""

import shutil
import sys
from functools import partial
from pathlib import Path

from script_races import HERE, PROJECT, Races, Track, size
from timing import Entry, shell


def program(package: str, *args: object) -> str:
    code = f"import sys; from tweet_store.{package}.cli import main; sys.exit(main())"
    return f"PYTHONPATH={shell(PROJECT / 'src')} {shell(sys.executable, '-c', code, *args)}"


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
    add = Entry("`add`", program("archive", "add", store, track.tweets), before=fresh)
    yield f"archive, {size(track.tweets)} of JSON", [track.loop(track.tweets), add]
    shutil.rmtree(pickles)


RACES = {race.__name__: race for race in (archive,)}
