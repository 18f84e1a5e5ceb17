"""Add sources to the warehouse: count each one, then rebuild the days that they touch."""

from __future__ import annotations

import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import average_degree as core
import tweets_cleaned
from average_degree import Failure, Json
from tweet_store.archive import layout
from tweet_store.folder import INDEX, Change, NotAStore
from tweet_store.sources import find_files, is_pipe, total, why_unread
from tweet_store.warehouse.engine import COUNTS, DAY, Engine
from tweet_store.warehouse.mapping import Source

URI = re.compile(r"[a-z][a-z0-9+.-]*://")
TOTAL = "total.txt"
ARCHIVED = {"created_at": "TIMESTAMP", "hashtags": "STRING ARRAY"}

REDUCE = """
SELECT source, minutes, tag_a, tag_b, count(*) AS count
FROM (
    SELECT source, minutes, tag_a, explode(tags) AS tag_b
    FROM (SELECT source, minutes, tags, explode(tags) AS tag_a FROM mapped) AS firsts
) AS pairs
WHERE tag_a < tag_b GROUP BY source, minutes, tag_a, tag_b"""
REBUILD = """
SELECT year(date) AS year, month(date) AS month, day(date) AS day,
    CAST(div(minutes % 1440, 60) AS INT) AS hour, CAST(minutes % 60 AS INT) AS minute,
    tag_a, tag_b, count
FROM (
    SELECT date_from_unix_date(CAST(div(minutes, 1440) AS INT)) AS date,
        minutes, tag_a, tag_b, CAST(sum(count) AS BIGINT) AS count
    FROM counts WHERE minutes >= {start} AND minutes < {end} AND div(minutes, 1440) IN ({days})
    GROUP BY minutes, tag_a, tag_b
) AS summed"""


def is_archive(path: str) -> bool:
    try:
        return bool(layout.open_archive(path).load_index())
    except NotAStore:
        return False


def stamp_of(paths: Sequence[str | Path]) -> list[int]:
    stats = list(map(os.stat, paths))
    return [sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)]


def cleaned_name(path: str) -> str:
    """Return a name that no other source shares, even one with the same name in another folder."""
    unique = os.urandom(8) if is_pipe(path) else os.fsencode(path)
    stem = "pipe" if is_pipe(path) else Path(path).name.lstrip(".")[:50]
    return f"{stem}.{hashlib.sha256(unique).hexdigest()[:12]}.txt"


@dataclass
class Rollup:
    change: Change
    engine: Engine
    cleaned: Path | None  # The folder for cleaned text.
    files: list[Source] = field(default_factory=list)  # New or changed, so to be read.
    archives: list[tuple[Source, str]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)

    @property
    def known(self) -> dict[str, Json]:
        sources: dict[str, Json] = self.change.index["sources"]
        return sources

    def wanted(self, path: str, stamp: list[int]) -> list[Source]:
        """Return the source at a path, unless all that is asked for is there already."""
        text = self.cleaned and str(self.cleaned / cleaned_name(path))
        entry, repeated = self.known.get(path, {}), path in self.seen
        self.seen.add(path)
        has_text = not text or (entry.get("cleaned") == text and os.path.exists(text))
        if repeated or (entry.get("stamp") == stamp and has_text):
            return []
        if text:
            core.protect_tweets(text, [], tweets_cleaned.EARLIER_OUTPUT)
        ignore_case = self.change.index["ignore_case"]
        return [Source(path, "s" + os.urandom(8).hex(), stamp, ignore_case, text or None)]

    def find_archive(self, path: str, locks: ExitStack) -> None:
        if self.cleaned:
            raise Failure(
                "--cleaned is for files; pipe `tweet-archive tweets` into `tweets-cleaned`"
            )
        folder = layout.open_archive(path)
        index = locks.enter_context(folder.reading())
        files = [folder.root / name for name in layout.files(index, "tweets")]
        for source in self.wanted(str(folder.root), stamp_of([folder.root / INDEX, *files])):
            self.engine.view(source.id, files, ARCHIVED)
            tweets = f"FROM {source.id} WHERE size(hashtags) <= {core.MAX_HASHTAGS}"
            seconds = "unix_seconds(created_at)"
            span = f"SELECT count(*), min({seconds}), max({seconds}) {tweets}"
            ((source.tally.tweets, source.first, source.last),) = self.engine.query(span)[1]
            source.tally.tagged = True
            self.archives.append(
                (source, f"SELECT {seconds}, hashtags {tweets} AND size(hashtags) > 1")
            )

    def find(self, given: Sequence[str], locks: ExitStack) -> None:
        """Sort the command's arguments into files and archives that are new or have changed."""
        paths = []
        for name in given:
            name = unquote(urlsplit(name).path) if name.startswith("file://") else name
            if URI.match(name):
                for path, stamp in self.engine.list_uri(name):
                    self.files += self.wanted(path, stamp)
            elif os.path.isdir(name) and is_archive(name):
                self.find_archive(name, locks)
            else:
                paths.append(name)
        paths, self.unread = find_files(paths, self.change.root)
        for path in paths:
            try:
                if is_pipe(path):
                    self.files += self.wanted(path, [])
                else:
                    self.files += self.wanted(os.path.realpath(path), stamp_of([path]))
            except OSError as error:
                self.unread.append(why_unread(path, error))

    def write(
        self, sql: str, table: str, partition: list[str], order: list[str]
    ) -> Iterator[tuple[Path, str]]:
        """Write a query's rows to scratch. Yield each file, with its folder within the table."""
        self.engine.write(sql, folder := self.change.scratch / table, partition, order)
        for path in sorted(folder.rglob("[!._]*.parquet")):
            yield path, str(path.parent.relative_to(folder))

    def counts_of(self, source_id: str) -> list[Path]:
        """Return the file of a source's counts, staged or stored. With no pairs it has none."""
        places = [
            root / f"sources/{source_id}.parquet" for root in (self.change.new, self.change.root)
        ]
        return [place for place in places if place.exists()]

    def count(self) -> list[Source]:
        """Stage the counts of each source that can be read, and return those sources."""
        found = self.engine.map(self.files, self.archives)
        written = list(self.write(REDUCE, "sources", ["source"], ["minutes"]))
        sources = [found[source.id] for source in self.files] + [pair[0] for pair in self.archives]
        self.unread += [source.unread for source in sources if source.unread]
        sources = [source for source in sources if not source.unread]
        ids = {source.id for source in sources}
        for path, folder in written:
            if (source_id := folder.removeprefix("source=")) in ids:
                move(path, self.change.stage(f"sources/{source_id}.parquet"))
        return sources

    def record(self, sources: list[Source]) -> list[Path]:
        """Enter sources in the index in place of their earlier selves. Return both's counts."""
        changed = []
        for source in sources:
            if earlier := self.known.get(source.path):
                changed += self.counts_of(earlier["id"])
                self.change.retired.add(f"sources/{earlier['id']}.parquet")
            changed += self.counts_of(source.id)
            fields = ("id", "stamp", "first", "last", "cleaned", "unicode")
            self.known[source.path] = {name: getattr(source, name) for name in fields}
        return changed

    def rebuild(self, changed: list[Path]) -> int:
        """Stage `edge` anew for each day in these counts. Return the number of days."""
        self.engine.view("counts", changed, COUNTS)
        rows = self.engine.query("SELECT DISTINCT div(minutes, 1440) FROM counts")[1]
        if not (days := sorted(int(row[0]) for row in rows)):
            return 0
        start, end = days[0] * 1440, (days[-1] + 1) * 1440
        overlapping = [
            path
            for entry in self.known.values()
            if entry["first"] is not None
            and entry["first"] < end * 60
            and entry["last"] >= start * 60
            for path in self.counts_of(entry["id"])
        ]
        self.engine.view("counts", overlapping, COUNTS)
        sql = REBUILD.format(start=start, end=end, days=", ".join(map(str, days)))
        for path, folder in self.write(sql, "edge", [*DAY], ["hour", "minute", "tag_a", "tag_b"]):
            move(path, self.change.stage(f"edge/{folder}/pairs.parquet"))
        for day in days:
            name = "edge/year={}/month={}/day={}/pairs.parquet".format(*time.gmtime(day * 86400))
            self.change.retired.add(name)
        return len(days)

    def write_total(self, folder: Path) -> None:
        entries = [
            e for e in self.known.values() if e["cleaned"] and Path(e["cleaned"]).parent == folder
        ]
        with core.open_output(str(folder / TOTAL)) as out:
            out.write(
                tweets_cleaned.count_line(sum(entry["unicode"] for entry in entries)).lstrip()
            )

    def run(self, given: Sequence[str]) -> list[str]:
        """Stage the whole change, and return the summary's lines."""
        with ExitStack() as locks:
            self.find(given, locks)
            skipped = len(self.seen) - len(self.files) - len(self.archives)
            sources = self.count() if self.files or self.archives else []
        tally = total(source.tally for source in sources)
        tally.require_tweets()
        days = self.rebuild(self.record(sources))
        if self.cleaned:
            self.write_total(self.cleaned)
        return [
            tally.summary(),
            f"sources read: {len(sources)}, unchanged: {skipped}, days rebuilt: {days}",
        ]


def move(path: Path, target: Path) -> None:
    if target.exists():
        raise Failure("the engine split a partition; unset spark.sql.files.maxRecordsPerFile")
    path.rename(target)
