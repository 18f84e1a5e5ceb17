"""The first records of a file, taken as the APIs' JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from average_degree import Json
from tweet_reader.fields.api_records import unwrap
from tweet_reader.fields.nested import dig
from tweet_reader.formats.api_lines import records_in
from tweet_reader.parser import Parser
from tweet_reader.raw import json_text
from tweet_reader.raw.json_text import Numbered
from tweet_reader.raw.lines import Chunk
from tweet_reader.raw.sample import Sample

KEEPS_TWEETS = Parser(extract=dict)
MOST_EXAMINED = 1000  # Tweets and damaged records.
MOST_LINES = 100_000  # With notices and blank ones.
SEARCH_KEYS = ("metadata", "full_text")  # The v1.1 stream sends neither.
CLUES = (*SEARCH_KEYS, "author_id", "id_str", "user.id", "timestamp_ms")


class Seen(NamedTuple):
    """A tweet near the start of a file."""

    time: int
    tweet: Json
    record: Json  # The value that it came in: itself, an event or a page.
    lacks_entities: bool  # Whether its text had to give them.

    @property
    def is_event(self) -> bool:
        return bool(dig(self.record, "data"))

    @property
    def is_bare_v2(self) -> bool:
        return "author_id" in self.tweet and not self.record.get("data")


class Survey:
    """The first records of a file. Each is decoded only when a question needs it."""

    def __init__(self, sample: Sample, schema: tuple[str, ...] | None) -> None:
        """With the schema of whoever will read the file, tweets may lack all keys but the clues."""
        self.sample = sample
        self.seen: list[Seen] = []
        self.damaged: list[Json] = []  # The values that held damage.
        self._rest = islice(tweets_and_damage(sample, schema), MOST_EXAMINED)

    def tweets(self) -> Iterator[Seen]:
        """Yield tweets from the first on, as far as examining goes."""
        yield from self.seen.copy()
        for found in self._rest:
            if isinstance(found, Seen):
                self.seen.append(found)
                yield found
            else:
                self.damaged.append(found)

    def finish(self) -> None:
        for _ in self.tweets():
            pass


def tweets_and_damage(sample: Sample, schema: tuple[str, ...] | None) -> Iterator[Seen | Json]:
    """Yield each tweet, and for each damaged record the value that it came in."""
    first = None
    for chunk in sample.chunks():
        for number, value in values_with_clues(chunk, sample.name, schema):
            if number > MOST_LINES:
                return
            for item in unwrap(value):
                had_entities = type(item) is dict and item.get("entities") is not None
                batch = KEEPS_TWEETS.take([(number, item)])
                for time, _, tweet in batch.rows:
                    lacks_entities = not had_entities and "from_text" in dig(tweet, "entities")
                    seen = Seen(time, tweet, record=dig(value), lacks_entities=lacks_entities)
                    first = first or seen
                    yield seen
                if batch.damage:
                    yield dig(value)
        if first and cannot_wait(first, sample):
            return


def cannot_wait(first: Seen, sample: Sample) -> bool:
    """Bare v2 tweets on a pipe may be a live stream or a search, and no record tells which."""
    return sample.is_live and first.is_bare_v2


def values_with_clues(
    chunk: Chunk, name: str, schema: tuple[str, ...] | None
) -> Iterable[Numbered]:
    if schema is not None and len(chunk.lines) == 1:  # It may be a whole file: decode it only once.
        chunk.decoded = list(records_in(chunk, schema + CLUES))
        return chunk.decoded
    return json_text.whole_values(chunk, name)
