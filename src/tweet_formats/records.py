"""JSON that is not the script's own: wrappers, split pages and flat records, as pages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tweet_formats import fields
from tweet_formats.plain import columns_of
from tweet_formats.shapes import dig, flattened
from tweet_formats.source import FIRST_PAGE, Json, Page, Source, Text
from tweet_formats.tweets import Reading

Record = tuple[int, Any]  # A line, and a value on it.
WRAPPERS = ("statuses", "results", "tweets", "posts", "feed", "tweet_create_events", "items")
INCLUDES = {"users", "tweets", "posts", "media", "places", "polls", "errors"}
JAVASCRIPT = re.compile(rb"\s*(?:window\.YTD|Grailbird\.data)[\w.]*\s*=")
NESTED_TWEET = re.compile(rb'"(full_text|id_str|retweet_count)"\s*:')
PAGE = 2000  # Rows. No page of X's has more than a quarter of that.
WHOLE = ("",)  # The schema that asks for every key.


class Records:
    def __init__(self, source: Source) -> None:
        self.source, self.script = source, source.script
        self.options = tuple(source.parser.columns)

    def values(self, texts: Iterable[Text], name: str) -> Iterator[Record]:
        """Yield each JSON value with its line; and last an Ellipsis, with the number of lines."""
        done = 0
        for lines, whole in texts:
            if whole:
                yield from self.script.json_values(self.script.to_text(lines[0]), name)
            else:
                yield from ((done + n, v) for n, v in self.script.line_records(lines, WHOLE))
                done += len(lines)
        yield done, ...

    def texts(self) -> Iterable[Text]:
        if not (assignment := JAVASCRIPT.match(self.source.head)):
            return self.source.texts()
        data = bytearray()
        for lines, _ in self.source.texts():
            data += b"".join(lines)
            if len(data) > self.script.MAX_RECORD:
                self.source.refuse(self.script.TOO_LONG)
        array = data.replace(assignment[0].strip(), b"", 1).rstrip(b"; \r\n")
        return [([bytes(array)], True)]

    def twin_includes(self) -> Json:
        """Return what academictwitteR saved beside a `data_N.json`."""
        twin = re.sub(r"data_(\d*\.json)$", r"users_\1", self.source.name)
        if twin == self.source.name or not os.path.isfile(twin):
            return {}
        with open(twin, "rb") as file:
            return dig(next(self.values(self.script.read_texts(file, twin), twin))[1])

    def rejoined(self, values: Iterable[Record]) -> Iterator[Record]:
        """Give bare v2 tweets the `includes` that follow them, or that lie in the file's twin."""
        held: list[Record] = []
        twin = self.twin_includes()
        is_twin = re.search(r"(^|\W)users_\d*\.json$", self.source.name)
        for line, value in chain.from_iterable(map(spread, values)):
            bare = type(value) is dict and "author_id" in value and "created_at" in value
            if bare and len(held) < PAGE:
                held.append((line, value))
                continue
            apart = type(value) is dict and value and value.keys() <= INCLUDES and (held or is_twin)
            if held:
                page = {"data": [tweet for _, tweet in held], "includes": value if apart else twin}
                yield from zip((n for n, _ in held), self.script.unwrap(page), strict=True)
            held = [(line, value)] if bare else []
            if not bare:
                yield line, Notice if apart or "result_count" in dig(value) else value

    def contents(self, value: Any, depth: int = 0) -> Iterator[Any]:
        """Yield each flat record in a value, None for a notice, and any damage."""
        if value is Notice or (depth and value is None):
            yield None
        elif type(value) is list and value and type(value[0]) is dict and depth < 3:
            for item in value:
                yield from self.contents(item, depth + 1)
        elif type(value) is not dict:
            yield from self.script.unwrap(value)
        elif fields.holds_tweets(roles := self.roles(value := flattened(self.script, value))):
            yield next(self.script.unwrap(value)) if type(value.get("created_at")) is str else value
        elif depth < 3 and (wrapped := self.wrapped(value)) is not None:
            includes = dig(value, "includes") or dig(value, "data", "includes")
            page = {"data": wrapped, "includes": includes}
            linked = includes and all("created_at" in dig(item) for item in wrapped)
            yield from self.script.unwrap(page) if linked else self.contents(wrapped, depth + 1)
        else:
            cause = fields.what_is_lacking(list(value), roles)
            for item in self.script.unwrap(value):
                yield self.script.Damaged(cause) if isinstance(item, Exception) else item

    def roles(self, record: Json) -> fields.Roles:
        return fields.find_roles(tuple(record), self.options)

    def wrapped(self, record: Json) -> list[Any] | None:
        if payload := dig(record, "data", "payload"):  # X Activity.
            return [payload]
        lists = (value for key in WRAPPERS if type(value := record.get(key)) is list)
        data = record.get("data")
        return next(lists, data if type(data) is list and "includes" not in record else None)

    def pages(self, values: Iterable[Record], size: int = 0) -> Iterator[Page]:
        page, done, records = Page(), 0, list[Json]()
        for line, value in self.rejoined(values):
            for item in () if value is ... else self.contents(value):
                if type(item) is dict:
                    records.append(item)
                    page.numbers.append(line - done)
                elif item is None:
                    page.notices += 1
                else:
                    page.faults.append((line - done, str(item)))
            if value is ... or len(records) + len(page.faults) >= PAGE:
                page.columns, page.records = columns_of(records, self.options)[0], records
                page.lines, page.size = line - done, size and (size if value is ... else 1)
                yield page
                page, done, records = Page(), line, []

    def batches(self) -> Iterator[Any] | None:
        source, reading = self.source, Reading(self.source)
        if not JAVASCRIPT.match(source.head):
            start = islice(self.values(source.first, source.name), FIRST_PAGE)
            if not (known := [value for _, value in start if type(value) in (dict, list)]):
                return None
            page = next(self.pages([*enumerate(known), (0, ...)]))
            self.check(known, page)
            reading.see(page)
            bare = any("author_id" in dig(value) for value in known)
            if source.span and reading.final and not bare:
                with open(source.name, "rb") as file:
                    ends = [at and file.seek(at - 1) + len(file.readline()) for at in source.span]
                texts = ((lines, False) for lines in source.lines_between(*ends))
                values = self.values(texts, source.name)
                return reading.batches(self.pages(values, ends[1] - ends[0]))
        if source.follows:
            return iter(())
        return Reading(source).batches(self.pages(self.values(self.texts(), source.name)))

    def check(self, values: list[Any], page: Page) -> None:
        """Refuse a file that surely holds tweets, in a form that cannot be read."""
        first, head = dig(next(spread((0, values[0])))[1]), self.source.head
        if page.records:
            names = columns_of(page.records)[1]
            if missing := fields.missing_columns(names, self.options):
                self.source.refuse(f"no field {missing[0]!r} among {fields.spell(names)}")
        elif b'"instructions"' in head or b'"tweet_results"' in head or "globalObjects" in first:
            self.source.refuse("raw replies of X's GraphQL; save the tweets with Zeeschuimer")
        elif len(page.faults) >= 10 and "text" in self.roles(first):
            self.source.refuse(page.faults[0][1])
        elif page.faults and not self.roles(first) and NESTED_TWEET.search(head):
            keys = fields.spell(list(first))
            self.source.refuse(f"its tweets lie deeper than {keys}; write one a line, as jq -c can")


class Notice:
    """Stands for a record that is known to be no tweet."""


def spread(record: Record) -> Iterator[Record]:
    """Yield the objects of an array one by one."""
    line, value = record
    is_array = type(value) is list and value and type(value[0]) is dict
    yield from ((line, item) for item in value) if is_array else [record]
