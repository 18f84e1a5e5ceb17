"""Remember which files were added, and under which topics, so as not to read them again."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from average_degree import Json
from tweet_reader.batch import Parser
from tweet_reader.paths import is_pipe
from tweet_tools.export.escaping import storable
from tweet_tools.store.sources import archive_at, is_pickle

CRAWL_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(?P<topic>.+)_keywords_alpha_beta_\d+")
# Two keys of the index. Each has a stamp and topics for some paths.
WHOLE = "sources"  # All that these hold is in the archive.
PARTIAL = "partial_sources"  # Something has been forgotten or lost since these were added.


class Offer(NamedTuple):
    """A source that `add` was given."""

    path: str
    topics: list[str]
    stamp: list[object] | None  # It changes whenever the file does, or the way it is read.

    @classmethod
    def of(cls, path: str, topics: Sequence[str], parser: Parser) -> Offer:
        return cls(path, [*topics, *topics_in_name(path)], stamp_of(path, parser))

    def topics_in(self, index: Json, key: str = WHOLE) -> set[str] | None:
        """Return the topics under which the file was added as it is now, or None if it was not."""
        entry = index.get(key, {}).get(os.path.realpath(self.path))
        if entry and entry["stamp"] == self.stamp:
            return set(entry["topics"])
        return None

    def is_in(self, index: Json) -> bool:
        known = self.topics_in(index)
        return known is not None and known.issuperset(self.topics)

    def enter_in(self, index: Json) -> None:
        if self.stamp:
            topics = sorted({*self.topics, *(self.topics_in(index) or ())})
            sources = index.setdefault(WHOLE, {})
            sources[os.path.realpath(self.path)] = {"stamp": self.stamp, "topics": topics}

    def with_earlier_topics(self, index: Json) -> Offer:
        earlier = self.topics_in(index, PARTIAL) or ()
        return self._replace(topics=[*self.topics, *earlier])


def mark_all_as_partial(index: Json, *, without_topics: Sequence[str] = ()) -> None:
    """Have each source read again when it is next added. Keep its topics, for a repair."""
    partial = index.setdefault(PARTIAL, {})
    for path, entry in index.pop(WHOLE, {}).items():
        earlier = partial.get(path)
        if earlier and earlier["stamp"] == entry["stamp"]:
            entry["topics"] = sorted({*entry["topics"], *earlier["topics"]})
        partial[path] = entry
    unwanted = set(map(storable, without_topics))
    for entry in partial.values():
        entry["topics"] = [topic for topic in entry["topics"] if storable(topic) not in unwanted]


def topics_in_name(path: str) -> list[str]:
    match = CRAWL_NAME.match(Path(path).name)
    return [match["topic"]] if match and is_pickle(path) else []


def stamp_of(path: str, parser: Parser) -> list[object] | None:
    """Pipes and archives have none. The time of the last change of status is part of it, because
    that cannot be set back, as the other can."""
    if is_pipe(path) or archive_at(path) or not os.path.exists(path):
        return None
    stat = os.stat(path)
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *parser.columns, parser.time_format]
