"""The JSON of Twitter's v1.1 API, X's v2 API and Bluesky's Jetstream, as lines or as a document.

    {"created_at": "Thu Mar 24 17:51:10 +0000 2016", "entities": {"hashtags": [{"text": "a"}]}}
    {"data": [{"created_at": "2021-04-01T12:00:00Z", "entities": {"hashtags": [{"tag": "a"}]}}]}
    {"limit": {"track": 5}}

Each record is recognised by its own keys, so a file may mix them.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from average_degree import TIMELINE_TWEETS, Json, is_from_rest_api
from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields.api_records import (
    DATED_NOTICES,
    INCLUDES_APART,
    WITHOUT_ENTITIES,
    holds_only_tweets,
    keys_to_decode,
    unwrap,
)
from tweet_reader.fields.nested import dig, objects
from tweet_reader.fields.roles import find_roles, used_fields
from tweet_reader.files import includes_file_of
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.parser import Parser
from tweet_reader.raw import json_text
from tweet_reader.raw.json_text import Numbered
from tweet_reader.raw.lines import Chunk
from tweet_reader.raw.sample import Sample

KEEPS_TWEETS = Parser(extract=dict)
MOST_EXAMINED = 1000  # Tweets and damaged records.
MOST_LINES = 100_000  # With notices and blank ones.
ENOUGH_TO_TELL = 10  # Tweets without entities. Fewer may have been made by hand.
SEARCH_KEYS = ("metadata", "full_text")  # The v1.1 stream sends neither.
CLUES = (*SEARCH_KEYS, "author_id", "id_str", "user.id", "timestamp_ms")
API_FIELDS = set(  # Those of a tweet's keys that have a role in other tools' files too.
    """created_at timestamp_ms id id_str text full_text lang entities extended_tweet note_tweet
    note_post retweeted_status author_id""".split()
)
PROFILE_FIELDS = {"user", "author"}  # So have these, but only the APIs' are objects.


@dataclass(frozen=True, kw_only=True)
class ApiJson(Layout):
    can_be_shared: bool = True
    was_hurried: bool = False  # Whether it was taken for a live stream, without waiting to see.

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        if source.span:  # Nobody waits for these lines, and one large batch is quicker to send.
            in_chunks = (records_in(chunk, parser.schema) for chunk in source.chunks)
            yield parser.take(chain.from_iterable(in_chunks))
            return
        for chunk in source.chunks:
            batch = parser.take(chunk.decoded or records_in(chunk, parser.schema))
            if chunk.is_document and batch.damage:  # Once more, slowly, for each fault's line.
                batch = parser.take(json_text.document_values(chunk, source.name))
            if self.was_hurried and any(fault.cause == INCLUDES_APART for fault in batch.damage):
                raise Refusal(f"{INCLUDES_APART}, came too late; add --order time, or give a file")
            yield batch


def records_in(chunk: Chunk, schema: tuple[str, ...]) -> Iterator[Numbered]:
    """Yield the values on each line. Tweets have only the keys that are needed."""
    decode = json_text.decoder_for(keys_to_decode(schema))
    decode_whole = json_text.decoder_for(None)
    for number, line in enumerate(chunk.lines, chunk.first_number):
        try:
            record = decode(line)
            is_dated = type(record) is dict and "created_at" in record
            is_bare_tweet = is_dated and record.keys().isdisjoint(DATED_NOTICES)  # Nearly all are.
            if is_bare_tweet and record.get("entities") is not None:
                pass
            elif not is_bare_tweet and not holds_only_tweets(record):
                record = decode_whole(line)
            elif lacks_a_text(record):
                record = json_text.decoder_for(keys_to_decode(schema + WITHOUT_ENTITIES))(line)
        except Exception:
            for value in json_text.lenient_values(line):
                yield number, value
        else:
            yield number, record
    yield from json_text.lost_line(chunk)


def lacks_a_text(record: Json | list[Json]) -> bool:
    """Return whether a bare tweet, or one in an array, has no entities, and so needs its text."""
    if isinstance(record, list):
        return any(map(lacks_a_text, record))
    return "created_at" in record and record.get("entities") is None


class Seen(NamedTuple):
    """A tweet near the start of a file."""

    time: int
    tweet: Json
    record: Json  # The value that it came in: itself, an event or a page.

    @property
    def lacks_entities(self) -> bool:
        return "from_text" in dig(self.tweet, "entities")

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
                batch = KEEPS_TWEETS.take([(number, item)])
                for time, _, tweet in batch.rows:
                    seen = Seen(time, tweet, record=dig(value))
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


def examine(sample: Sample, parser: Parser) -> Layout | None:
    survey = Survey(sample, parser.schema)
    first = next(survey.tweets(), None)
    if first is None:
        return None if survey.damaged else ApiJson(is_collection=False)
    is_stream_event = first.is_event and "text" in first.tweet
    stripped = [] if is_stream_event else stripped_tweets(first, sample)
    if stripped and (parser.columns or any(map(has_other_tools_field, stripped))):
        return None
    if has_includes_apart(first, survey):
        return None
    is_collection = (
        len(stripped) >= ENOUGH_TO_TELL
        or is_search_result(first, sample.is_live)
        or is_timeline(first, survey)
    )
    return ApiJson(
        is_collection=is_collection, first_time=first.time, was_hurried=cannot_wait(first, sample)
    )


def stripped_tweets(first: Seen, sample: Sample) -> list[Json]:
    """Return the examined tweets, with all their keys, if none of them has entities."""
    if not first.lacks_entities:
        return []
    tweets = []
    for seen in Survey(sample, schema=None).tweets():
        if not seen.lacks_entities:
            return []
        tweets.append(seen.tweet)
        if first.is_event:  # The next one may be long in coming.
            break
    return tweets


def has_other_tools_field(tweet: Json) -> bool:
    for name in used_fields(find_roles(tuple(tweet))):
        is_profile = name in PROFILE_FIELDS and isinstance(tweet[name], dict | None)
        if name not in API_FIELDS and not is_profile:
            return True
    return False


def has_includes_apart(first: Seen, survey: Survey) -> bool:
    """Some tools split v2 pages: the tweets are bare, and their originals and users elsewhere."""
    if not first.is_bare_v2:
        return False
    includes_file = includes_file_of(survey.sample.name)
    if includes_file and os.path.exists(includes_file):
        return True
    survey.finish()
    return any(objects(record, "users", "tweets") for record in survey.damaged)


def is_search_result(first: Seen, is_live: bool) -> bool:
    data = first.record.get("data")
    if type(data) is list:
        return True
    keys = list(SEARCH_KEYS)
    may_be_a_v2_stream = is_live or data
    if not may_be_a_v2_stream:
        keys.append("author_id")
    return any(first.tweet.get(key) is not None for key in keys)


def is_timeline(first: Seen, survey: Survey) -> bool:
    if survey.sample.is_live or not is_from_rest_api(first.tweet):
        return False
    tweets = islice(survey.tweets(), TIMELINE_TWEETS)
    times = [seen.time for seen in tweets if is_from_rest_api(seen.tweet)]
    return len(times) == TIMELINE_TWEETS and all(newer > older for newer, older in pairwise(times))
