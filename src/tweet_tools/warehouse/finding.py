"""Sort a rollup's arguments into the files and archives that are new or have changed."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import average_degree as core
from average_degree import Failure
from tweet_tools import cleaning
from tweet_tools.archive import layout
from tweet_tools.store.folder import INDEX, Change
from tweet_tools.store.sources import UNREADABLE, archive_at, find_files, is_pipe, why_unread
from tweet_tools.warehouse.engine import Engine
from tweet_tools.warehouse.mapping import Source

URI = re.compile(r"[a-z][a-z0-9+.-]*://")
ARCHIVED = {"id": "BIGINT", "created_at": "TIMESTAMP", "hashtags": "STRING ARRAY"}


def local(name: str) -> str:
    return unquote(urlsplit(name).path) if name.startswith("file://") else name


def stamp_of(paths: Sequence[str | Path]) -> list[int]:
    stats = list(map(os.stat, paths))
    return [sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)]


def cleaned_name(path: str) -> str:
    """Return a name that no other source shares, even one with the same name in another folder."""
    unique = os.urandom(8) if is_pipe(path) else os.fsencode(path)
    stem = "pipe" if is_pipe(path) else Path(path).name.lstrip(".")[:50]
    return f"{stem}.{hashlib.sha256(unique).hexdigest()[:12]}.txt"


@dataclass
class Finder:
    change: Change
    engine: Engine
    parser: core.Parser
    cleaned: Path | None  # The folder for cleaned text.
    locks: ExitStack = field(default_factory=ExitStack)  # On the archives, until they are read.
    files: list[Source] = field(default_factory=list)
    archives: list[tuple[Source, str]] = field(default_factory=list)  # With a query for each.
    unread: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # Every source in the arguments.
    unasked: bool = False  # Whether sources are now sought only to replace version 1's counts.

    def wanted(self, path: str, stamp: list[int]) -> list[Source]:
        """Return the source at a path, unless all that is asked for is there already."""
        entry, text, parser = self.change.index["sources"].get(path, {}), None, core.Parser()
        if path in self.named or (self.unasked and entry.get("counts", {}).get("stamp") != stamp):
            return []
        if not self.unasked:
            self.named.add(path)
            text, parser = self.cleaned and str(self.cleaned / cleaned_name(path)), self.parser
        has_text = not text or (entry.get("cleaned") == text and os.path.exists(text))
        retry = entry.get("first") is None and (parser.columns or parser.time_format)
        if entry.get("stamp") == stamp and has_text and not retry:
            return []
        if text:
            core.protect_tweets(text, [], cleaning.CLEANED_START)
        number, ignore_case = "s" + os.urandom(8).hex(), self.change.index["ignore_case"]
        return [Source(path, number, stamp, ignore_case, parser, text or None)]

    def find_archive(self, root: Path) -> None:
        if self.cleaned and not self.unasked:
            raise Failure("--cleaned is for files; give the archive to tweets-cleaned")
        folder = layout.open_archive(root)
        index = self.locks.enter_context(folder.reading())
        files = [folder.root / name for name in layout.files(index, "tweets")]
        for source in self.wanted(str(folder.root), stamp_of([folder.root / INDEX, *files])):
            self.engine.view(source.id, files, ARCHIVED)
            tweets = f"FROM {source.id} WHERE size(hashtags) <= {core.MAX_HASHTAGS}"
            seconds = "unix_seconds(created_at)"
            span = f"SELECT count(*), min({seconds}), max({seconds}) {tweets}"
            ((source.tally.tweets, source.first, source.last),) = self.engine.query(span)[1]
            source.tally.tagged = True
            rows = f"SELECT {seconds}, hashtags, CAST(id AS STRING) {tweets} AND size(hashtags) > 1"
            self.archives.append((source, rows))

    def find_file(self, path: str) -> None:
        if is_pipe(path):
            self.files += self.wanted(path, [])
        elif root := archive_at(path):
            self.find_archive(root)
        else:
            self.files += self.wanted(os.path.realpath(path), stamp_of([path]))

    def find(self, given: Sequence[str]) -> None:
        names = list(map(local, given))
        for uri in filter(URI.match, names):
            for path, stamp in self.engine.list_uri(uri):
                self.files += self.wanted(path, stamp)
        paths, self.unread = find_files([n for n in names if not URI.match(n)], self.change.root)
        for path in paths:
            try:
                self.find_file(path)
            except OSError as error:
                self.unread.append(why_unread(path, error))
        self.unasked = True
        for path, entry in self.change.index["sources"].items():
            if "counts" in entry and entry["stamp"] is None and path == os.path.realpath(path):
                with suppress(*UNREADABLE):  # Then its counts stay.
                    self.find_file(os.path.join(path, INDEX) if os.path.isdir(path) else path)
