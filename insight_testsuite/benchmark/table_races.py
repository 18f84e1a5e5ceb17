"""The races on tables, against what a researcher would write in pandas or in polars."""

import subprocess
import sys
from pathlib import Path

import invent
from companion_races import table_of
from script_races import HERE, Races, Track, size
from timing import Entry, shell

STEP = "--every", "10m"


def peer(track: Track, name: str, script: str, source: Path) -> Entry:
    return Entry(name, shell(sys.executable, HERE / script, source, track.out), track.out)


def saved_as(table: Path, suffix: str) -> Path:
    """Convert in a process of its own, whose memory would otherwise count for the entries'."""
    copy = table.with_suffix(suffix)
    subprocess.run([sys.executable, HERE / "pandas_files.py", table, copy], check=True)
    return copy


def both_jobs(track: Track, title: str, source: Path, *more: Entry) -> Races:
    """Race the degree, and then the table with all its columns."""
    degrees = [peer(track, "pandas", "pandas_series.py", source)]
    if source.suffix not in (".zip", ".gz"):
        degrees.append(peer(track, "polars", "polars_series.py", source))
    degrees.append(track.ours("`average-degree --every 10m`", source, *STEP))
    yield f"the degree, {title}, {size(source)}", [*degrees, *more]
    columns = [
        peer(track, "pandas", "pandas_trends.py", source),
        table_of(track, "`hashtag-trends --every 10m`", source, *STEP),
        table_of(track, "`--by hashtag`", source, "--by", "hashtag"),
        table_of(track, "`--by topic`", source, "--by", "topic"),
    ]
    yield f"the table, {title}, {size(source)}", columns


def tables(track: Track) -> Races:
    for tweets in (int(track.scale * 1e6), int(track.scale * 1e5)):
        source = track.csv_of(tweets)
        piped = track.ours("on a pipe", "-", *STEP, feed=shell("cat", source) + " | ")
        bare = track.ours("only networkx installed", source, *STEP, python=track.bare_python)
        yield from both_jobs(track, f"a CSV of {tweets:,} tweets", source, piped, bare)


def ids(track: Track) -> Races:
    """The reader compares a table's times with its ids, so the kind of id changes the work."""
    for kind in invent.ID_KINDS:
        lines = invent.table(track.seed, kind)
        source = invent.save(track.folder / "ids.csv", lines, most=int(track.scale * 1e6) + 1)
        entries = [
            peer(track, "pandas", "pandas_series.py", source),
            track.ours("`average-degree --every 10m`", source, *STEP),
        ]
        yield f"the degree, a CSV with {kind}, {size(source)}", entries
        source.unlink()


def containers(track: Track) -> Races:
    """Writing a workbook of a million rows would take longer than all the races."""
    forms = [
        ("flat JSON", ".jsonl", 1e6),
        ("Parquet", ".parquet", 1e6),
        ("a zipped CSV", ".zip", 1e6),
        ("a CSV in gzip", ".csv.gz", 1e6),
        ("a workbook", ".xlsx", 1e5),
    ]
    for name, suffix, most in forms:
        for tweets in (int(track.scale * most), int(track.scale * most / 10)):
            source = saved_as(track.csv_of(tweets), suffix)
            yield from both_jobs(track, f"{name} of {tweets:,} tweets", source)
            source.unlink()


RACES = {race.__name__: race for race in (tables, ids, containers)}
