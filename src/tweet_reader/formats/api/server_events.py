"""Mastodon's HTTP stream as curl saves it, which is a text of server-sent events.

:thump
event: update
data: {"created_at": "2024-04-23T14:05:07.000Z", "tags": [{"name": "rain"}]}

event: delete
data: 112320000000000001
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from average_degree import SPACE, Damaged, Json
from tweet_reader.files.json_values import Numbered, lost_line
from tweet_reader.files.lines import Chunk, to_text
from tweet_reader.formats.api.to_rows import batch_of_records
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.model.batch import Batch
from tweet_reader.model.parser import Parser

BEFORE_AN_EVENT = (b":", b"id:", b"retry:")  # A comment such as a heartbeat, or a client's hint.
EXAMINED_LINES = 10_000


@dataclass(frozen=True, kw_only=True)
class ServerEvents(Layout):
    """A stream of server-sent events. An event has two lines, so workers cannot share the file."""

    is_collection: bool = False

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        events = EventParser()
        for chunk in source.chunks:
            yield batch_of_records(events.records_in(chunk), parser)


class EventParser:
    """Turns each event into the record that Mastodon's WebSocket would have sent for it."""

    def __init__(self) -> None:
        self.event_name: str | None = None  # From its `event:` line up to its `data:` line.

    def records_in(self, chunk: Chunk) -> Iterator[Numbered]:
        for number, line in enumerate(chunk.lines, chunk.first_number):
            record = self.record_ending_with(to_text(line).strip(SPACE))
            if record:
                yield number, record
        yield from lost_line(chunk)

    def record_ending_with(self, line: str) -> Json | Damaged | None:
        """Take the next line. Return the event's record if that line completes it."""
        field, _, value = line.partition(":")
        if field in ("", "id", "retry"):  # An empty line, a heartbeat, or a hint for the client.
            return None
        if field == "event":
            self.event_name = value.strip()
            return None
        if field != "data" or self.event_name is None:
            return Damaged("not a line of an event, or cut off")
        record = {"event": self.event_name, "payload": value}
        self.event_name = None
        return record


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    """Return the layout of a file that starts with a server-sent event, or else None."""
    if not _starts_with_event(sample):
        return None
    return ServerEvents(first_time=None if sample.is_live else _first_time(sample))


def _starts_with_event(sample: FileSample) -> bool:
    lines = chain.from_iterable(chunk.lines for chunk in sample.chunks())
    for line in islice(lines, EXAMINED_LINES):
        start = line[:20].lstrip(SPACE.encode())
        if start and not start.startswith(BEFORE_AN_EVENT):
            return start.startswith(b"event:")
    return False


def _first_time(sample: FileSample) -> int | None:
    events = EventParser()
    records = chain.from_iterable(map(events.records_in, sample.chunks()))
    for record in islice(records, EXAMINED_LINES):
        for time, _, _ in batch_of_records([record], Parser()).rows:
            return int(time)
    return None
