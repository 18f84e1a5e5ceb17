"""From pages to the script's batches, once it is settled how a file's cells are to be read."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from tweet_formats.cells import is_blank
from tweet_formats.fields import Roles, find_roles, first_filled
from tweet_formats.plain import listed_tags, plain_tweets, written_tags
from tweet_formats.source import Json, Page, Source
from tweet_formats.time_fields import joined, time_fields
from tweet_formats.times import Times

GRAINS = {86400: "days", 3600: "hours", 60: "minutes"}
SHOWN = ("hashtags", "text", "id", "author_id", "author", "language", "original", "retweet")


class Reading:
    """How one file is read. Its order of dates, and whether its hashtags must come from the text,
    depend on whole columns, so pages wait until both are settled."""

    def __init__(self, source: Source) -> None:
        self.source, self.script, self.times = source, source.script, Times(source)
        self.options = tuple(source.parser.columns)
        self.time: list[str] = []  # The fields that give the time.
        self.listed = False  # Whether a field of hashtags has had any.
        self.has_field = self.written = False  # Whether there is such a field; any in a text.
        self.grain = 0  # The first page's times are all multiples of so many seconds.
        self.format_time = lru_cache(maxsize=4096)(self.script.format_time)

    def roles(self, page: Page) -> Roles:
        return find_roles(tuple(page.columns), self.options)

    def see(self, page: Page) -> list[int | None]:
        """Learn what a page tells, and return its times as they seem for now."""
        if "time" not in (roles := self.roles(page)) or not page.numbers:
            return [None] * len(page.numbers)
        if first := not self.time or not page.columns.keys() >= set(self.time):
            self.time = time_fields(self.source, page.columns, roles)
        times = self.times.read(joined(page.columns, self.time))
        if first and any(times):
            self.grain = next((g for g in GRAINS if not any(t and t % g for t in times)), 0)
        if not self.listed and (fields := roles.get("hashtags")):
            tags = listed_tags(page.columns, fields, len(times))
            self.has_field, self.listed = True, any(type(some) is tuple and some for some in tags)
            texts = first_filled(page.columns, roles.get("text", ())) or []
            self.written = self.listed or self.written or any(written_tags(texts))
        return times

    @property
    def settled(self) -> bool:
        return not self.times.doubt and (self.listed or not (self.has_field and self.written))

    @property
    def final(self) -> bool:
        """Whether no later page could change how an earlier one is read, or how another is."""
        return bool(self.time) and self.settled and (self.listed or not self.has_field)

    def batches(self, pages: Iterable[Page]) -> Iterator[Any]:
        with tempfile.SpooledTemporaryFile(16 << 20) as waiting:

            def release() -> Iterator[Any]:
                end = waiting.tell()
                waiting.seek(0)
                while waiting.tell() < end:
                    yield self.batch(page := pickle.load(waiting), self.see(page))
                waiting.seek(0)

            for page in pages:
                times = self.see(page)
                if self.settled:
                    yield from release()
                    yield self.batch(page, times)
                else:
                    cure = "give --time-format, or --column hashtags= to use the text"
                    self.source.spill(waiting, pickle.dumps(page), cure)
            if self.times.doubt:
                self.source.refuse(self.times.doubt)
            yield from release()

    def batch(self, page: Page, times: list[int | None]) -> Any:
        script, parser, roles = self.script, self.source.parser, self.roles(page)
        batch = script.Batch(page.lines, page.size, notices=page.notices)
        if any(times):
            batch.remarks = self.remarks(roles)
        wants_tweets = parser.extract or parser.find_tags is not script.hashtags
        if not (wants_tweets or page.faults or None in times) and (tags := self.tags(page, roles)):
            batch.rows = list(zip(times, tags, repeat(None)))
            return batch
        tweets = plain_tweets(page.columns, roles, page.records, from_text=not self.listed)
        texts = joined(page.columns, self.time) if "time" in roles and self.time else repeat("")
        records = [(line, script.Damaged(cause)) for line, cause in page.faults]
        records += zip(page.numbers, map(self.timed, tweets, times, texts), strict=True)
        return parser.take(sorted(records, key=itemgetter(0)), batch)

    def tags(self, page: Page, roles: Roles) -> list[Any] | None:
        """Return each row's hashtags if its own cells tell them, which is the quick way."""
        telling = ["original", "original_hashtags"] + ["original_text"] * (not self.listed)
        fields = [name for role in telling for name in roles.get(role, ())]
        if not all(map(is_blank, first_filled(page.columns, fields) or [])):
            return None
        if self.listed or self.has_field:
            found = listed_tags(page.columns, roles.get("hashtags", ()), len(page.numbers))
            if not set(map(type, found)) <= {tuple, type(None)}:
                return None
        if self.listed:
            tags: list[Any] = [some or () for some in found]
        else:
            tags = written_tags(first_filled(page.columns, roles.get("text", ())) or [])
        return tags if max(map(len, tags), default=0) <= self.script.MAX_HASHTAGS else None

    def timed(self, tweet: Json | Exception, time: int | None, text: str) -> Any:
        if time is None:
            cure = "see --time-format and --column time=NAME"
            return self.script.Damaged(f"no readable time in {text!a:.50}; {cure}")
        if isinstance(tweet, Exception):
            return self.script.Damaged(f"its hashtags are {tweet}")
        tweet["created_at"] = self.format_time(time)
        return tweet

    def remarks(self, roles: Roles) -> dict[str, int]:
        used = {"time": " + ".join(self.time)}
        used |= {role: roles[role][0] for role in SHOWN if role in roles}
        if not self.listed:
            used["hashtags"] = "(from the text)"
        if len(self.times.orders) == 1:
            used["time"] += f" ({self.times.orders[0]})"
        fields = ", ".join(f"{role}={name}" for role, name in used.items())
        remarks = {f"fields: {fields}": self.script.END_OF_TIME + 1}
        if self.grain:
            coarse = f"The times are whole {GRAINS[self.grain]}, which is coarser than the window"
            remarks[f"{coarse}; choose a longer --window."] = self.grain
        return remarks
