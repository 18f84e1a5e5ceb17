"""Remember which files were added, and under which topics, so as not to read them again."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from average_degree import Json
from tweet_tools.store.sources import archive_at, is_pickle, is_pipe

CRAWL_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(.+)_keywords_alpha_beta_\d+")


def topics_of(path: str, given: Sequence[str]) -> list[str]:
    named = is_pickle(path) and CRAWL_NAME.match(Path(path).name)
    return [*given, named[1]] if named else list(given)


def stamp_of(path: str, options: Sequence[object]) -> list[object] | None:
    """Return what changes whenever a file does, or the way it is read. Pipes and archives have
    none. The time of the last change of status cannot be set back, as the other can."""
    if is_pipe(path) or archive_at(path) or not os.path.exists(path):
        return None
    stat = os.stat(path)
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *options]


def is_added(index: Json, path: str, stamp: list[object] | None, topics: list[str]) -> bool:
    entry = index.get("sources", {}).get(os.path.realpath(path))
    return bool(entry and entry["stamp"] == stamp and set(topics) <= set(entry["topics"]))


def remember(index: Json, path: str, stamp: list[object] | None, topics: list[str]) -> None:
    if stamp:
        entry = index.setdefault("sources", {}).setdefault(os.path.realpath(path), {})
        earlier = entry["topics"] if entry.get("stamp") == stamp else []
        entry |= {"stamp": stamp, "topics": sorted({*earlier, *topics})}
