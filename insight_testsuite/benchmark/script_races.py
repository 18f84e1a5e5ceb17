"""The races of the main script."""

import csv
import gzip
import shutil
import subprocess
import sys
import venv
import zipapp
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import invent
from timing import Entry, shell

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
SCRIPT = PROJECT / "src/average_degree.py"
Races = Iterator[tuple[Any, ...]]  # A title, the entries, and perhaps a multiple of the rounds.

NOTEBOOK = """
import sys
from average_degree import HashtagWindow, Reader
window = HashtagWindow()
with Reader(sys.argv[1]) as reader, open(sys.argv[2], "w") as out:
    for rows in reader:
        for time, tags, _ in rows:
            window.add(time, tags)
            out.write(window.average_degree + "\\n")
"""


@dataclass
class Track:
    """The inputs and the commands that races share."""

    folder: Path
    scale: float
    seed: int
    real: Path | None
    real_table: Path | None
    peers: list[str]

    def lines(self, rate: float = 50) -> Iterator[bytes]:
        return invent.repeated(self.real, rate) if self.real else invent.stream(self.seed, rate)

    @cached_property
    def tweets(self) -> Path:
        return invent.save(self.folder / "tweets.txt", self.lines(), self.scale * 1e9)

    @cached_property
    def tenth(self) -> Path:
        return invent.save(self.folder / "tenth.txt", self.lines(), self.scale * 1e8)

    def csv_of(self, tweets: int) -> Path:
        """Return a CSV with so many rows under its header."""
        path = self.folder / f"{tweets}.csv"
        if path.exists():
            return path
        if not self.real_table:
            return invent.save(path, invent.table(self.seed), most=tweets + 1)
        with open(self.real_table, encoding="utf-8", newline="") as file:
            return invent.save(path, map(invent.csv_line, csv.reader(file)), most=tweets + 1)

    @property
    def out(self) -> Path:
        return self.folder / "out.txt"

    @cached_property
    def bare_python(self) -> Path:
        """An interpreter that has networkx and nothing else."""
        venv.create(self.folder / "bare", symlinks=True)
        (packages,) = self.folder.glob("bare/lib/*/site-packages")
        (packages / "networkx").symlink_to(Path(find_spec("networkx").origin).parent)
        return self.folder / "bare/bin/python"

    def loop(self, source: Path) -> Entry:
        return Entry("`json.loads` loop", shell(sys.executable, HERE / "json_loop.py", source))

    def ours(self, name: str, source: object, *options: object, **how: Any) -> Entry:
        words = shell(how.get("python", sys.executable), SCRIPT, source, self.out, *options)
        return Entry(name, how.get("feed", "") + words, self.out, how.get("agrees", True))

    def others(self, source: Path) -> list[Entry]:
        ends = shell(source, self.out)
        return [Entry(f"peer {n}", f"{p} {ends}", self.out) for n, p in enumerate(self.peers, 1)]

    def interfaces(self, source: Path) -> list[Entry]:
        """The other ways to call the same job."""
        copy = self.folder / "harness"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(PROJECT / "src", copy / "src")
        shutil.copy(PROJECT / "run.sh", copy)
        (copy / "tweet_input").mkdir()
        (copy / "tweet_input/tweets.txt").symlink_to(source)
        python = f"PYTHONPATH={shell(SCRIPT.parent)} {shell(sys.executable, '-c', NOTEBOOK)}"
        entries = [
            Entry(
                "`run.sh`", shell("bash", copy / "run.sh"), copy / "tweet_output/output.txt", True
            ),
            Entry("the Python class", f"{python} {shell(source, self.out)}", self.out, True),
        ]
        if command := shutil.which("average-degree", path=Path(sys.executable).parent):
            entries.append(
                Entry("`average-degree`", shell(command, source, self.out), self.out, True)
            )
        return entries

    def single_files(self, source: Path) -> list[Entry]:
        """The two ways to carry the job as one file, where only networkx is installed."""
        zipped = self.folder / "degree.pyz"
        zipapp.create_archive(SCRIPT.parent, zipped, main="average_degree:main")
        programs = {"the zipapp": zipped, "the script alone": shutil.copy(SCRIPT, self.folder)}
        return [
            Entry(name, shell(self.bare_python, program, source, self.out), self.out, agrees=True)
            for name, program in programs.items()
        ]


def size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def stream(track: Track) -> Races:
    source = track.tweets
    entries = [
        track.loop(source),
        *track.others(source),
        track.ours("the script", source),
        *track.interfaces(source),
        track.ours("one process, `--jobs 1`", source, "--jobs", 1),
        track.ours("on a pipe", "-", feed=shell("cat", source) + " | "),
        track.ours("only networkx installed", source, python=track.bare_python),
        *track.single_files(source),
        track.ours("a tenth of the input", track.tenth, agrees=False),
    ]
    yield f"{size(source)} of {'real' if track.real else 'invented'} tweets", entries


def options(track: Track) -> Races:
    source = track.tweets
    calls = ["--order time", "--every 10s", "--window 1d", "--ignore-case"]
    entries = [track.ours(f"`{call}`", source, *call.split(), agrees=False) for call in calls]
    yield f"options, {size(source)}", [track.loop(source), *entries]


def compressed(track: Track) -> Races:
    packed, minutes = track.folder / "tweets.gz", track.folder / "minutes"
    subprocess.run(f"gzip -c <{shell(track.tweets)} >{shell(packed)}", shell=True, check=True)
    minutes.mkdir()
    with open(track.tweets, "rb") as lines:
        for number, minute in enumerate(iter(lambda: b"".join(islice(lines, 3000)), b"")):
            (minutes / f"{number:05}.json.gz").write_bytes(gzip.compress(minute, 6))
    entries = [
        Entry("`gzip -dc`", shell("gzip", "-dc", packed) + " >/dev/null"),
        track.ours("one file", packed),
        # Invented tweets are a little out of order, which merging the files partly mends.
        track.ours("a folder, a file a minute", minutes, agrees=bool(track.real)),
    ]
    yield f"gzip, {size(track.tweets)} unpacked", entries


def shapes(track: Track) -> Races:
    inputs = {
        "v2 pages": invent.pages(track.seed),
        "half the lines cut off": invent.half_damaged(track.lines(), track.seed),
        "a tweet every 10 s": track.lines(rate=0.1),
    }
    for title, lines in inputs.items():
        source = invent.save(track.folder / "shape.txt", lines, track.scale * 5e8)
        yield f"{title}, {size(source)}", [track.loop(source), track.ours("the script", source)]
    source.write_bytes(b"[" + track.tenth.read_bytes().strip().replace(b"\n", b",\n") + b"]")
    yield (
        f"a JSON array, {size(source)}",
        [track.loop(track.tenth), track.ours("the script", source)],
    )


def dense(track: Track) -> Races:
    tweets = int(track.scale * 300_000)
    source = invent.save(track.folder / "dense.txt", invent.dense(track.seed), most=tweets)
    entries = [track.loop(source), *track.others(source), track.ours("the script", source)]
    yield f"dense, {tweets:,} tweets", entries


def tiny(track: Track) -> Races:
    source = PROJECT / "tweet_input/tweets.txt"
    baseline = Entry("`import networkx`", shell(sys.executable, "-c", "import networkx"))
    yield "nine tweets", [baseline, track.ours("the script", source), *track.interfaces(source)], 7


def folders(track: Track) -> Races:
    with open(track.tenth, "rb") as file:
        lines = file.readlines()
    for each in (5, 50):
        (folder := track.folder / f"by-{each}").mkdir()
        for at in range(0, len(lines), each):
            (folder / f"{at:08}.jsonl").write_bytes(b"".join(lines[at : at + each]))
        entries = [track.loop(track.tenth), track.ours("the script", folder, agrees=False)]
        yield f"{len(lines) // each:,} files of {each} tweets", entries, 2


RACES = {r.__name__: r for r in (stream, options, compressed, folders, shapes, dense, tiny)}
