"""The JSON of Twitter's v1.1 API, X's v2 API and Bluesky's Jetstream, as lines or as a document.

    {"created_at": "Thu Mar 24 17:51:10 +0000 2016", "entities": {"hashtags": [{"text": "a"}]}}
    {"data": [{"created_at": "2021-04-01T12:00:00Z", "entities": {"hashtags": [{"tag": "a"}]}}]}
    {"limit": {"track": 5}}

Each record is recognised by its own keys, so a file may mix them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from average_degree import TIMELINE_TWEETS, Json, Tags, is_from_rest_api
from tweet_reader.batch import Batch
from tweet_reader.fields.api_records import (
    DATED_NOTICES,
    holds_only_tweets,
    keys_to_decode,
    unwrap,
)
from tweet_reader.fields.nested import dig, objects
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
# A key that ends in "text", whose string has a hash sign in any of its spellings.
HASHTAG_IN_TEXT = rb'text"\s*:\s*"(?:[^"\\]|\\.)*?(#\d*[^\0-@]|\\uff03|\xef\xbc\x83)'
OTHER_TOOLS_KEY = rb'(?i)"([\w.]*hashtag\w*|tags|\w*content|body|tweet\w*|message)"\s*:'


@dataclass(frozen=True, kw_only=True)
class ApiJson(Layout):
    can_be_shared: bool = True

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        if source.span:  # Nobody waits for these lines, and one large batch is quicker to send.
            in_chunks = (records_in(chunk, parser.schema) for chunk in source.chunks)
            yield parser.take(chain.from_iterable(in_chunks))
            return
        for chunk in source.chunks:
            batch = parser.take(chunk.decoded or records_in(chunk, parser.schema))
            if chunk.is_document and batch.damage:  # Once more, slowly, for each fault's line.
                batch = parser.take(json_text.document_values(chunk, source.name))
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
            if not is_bare_tweet and not holds_only_tweets(record):
                record = decode_whole(line)
        except Exception:
            for value in json_text.lenient_values(line):
                yield number, value
        else:
            yield number, record
    yield from json_text.lost_line(chunk)


class Seen(NamedTuple):
    """A tweet near the start of a file."""

    time: int
    tags: Tags
    tweet: Json
    record: Json  # The value that it came in: itself, or a page.


class Survey:
    """The first records of a file. Each is decoded only when a question needs it."""

    def __init__(self, sample: Sample, parser: Parser) -> None:
        self.sample = sample
        self.seen: list[Seen] = []
        self.damaged: list[Json] = []  # The values that held damage.
        self._rest = islice(tweets_and_damage(sample, parser), MOST_EXAMINED)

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


def tweets_and_damage(sample: Sample, parser: Parser) -> Iterator[Seen | Json]:
    """Yield each tweet, and for each damaged record the value that it came in."""
    has_seen_tweet = False
    for chunk in sample.chunks():
        for number, value in values_with_clues(chunk, sample.name, parser):
            for item in unwrap(value):
                batch = KEEPS_TWEETS.take([(number, item)])
                for time, tags, tweet in batch.rows:
                    has_seen_tweet = True
                    yield Seen(time, tags, tweet, record=dig(value))
                if batch.damage:
                    yield dig(value)
        would_hold_back = sample.is_live and has_seen_tweet
        if would_hold_back or chunk.next_number > MOST_LINES:
            return


def values_with_clues(chunk: Chunk, name: str, parser: Parser) -> Iterable[Numbered]:
    if len(chunk.lines) == 1:  # A lone line may be a whole file, so decode it only once.
        chunk.decoded = list(records_in(chunk, parser.schema + CLUES))
        return chunk.decoded
    return json_text.whole_values(chunk, name)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    survey = Survey(sample, parser)
    first = next(survey.tweets(), None)
    if first is None:
        return None if survey.damaged else ApiJson(is_collection=False)
    if lacks_entities(first, survey):
        if parser.columns or has_hashtags_elsewhere(survey):
            return None
    elif has_includes_apart(first, survey):
        return None
    is_collection = is_search_result(first, sample.is_live) or is_timeline(first, survey)
    return ApiJson(is_collection=is_collection, first_time=first.time)


def lacks_entities(first: Seen, survey: Survey) -> bool:
    return not first.tags and all("entities" not in seen.tweet for seen in survey.tweets())


def has_hashtags_elsewhere(survey: Survey) -> bool:
    text = survey.sample.seen_text()
    if not survey.sample.is_live:
        text = max(text, survey.sample.head, key=len)
    if len(survey.seen) >= ENOUGH_TO_TELL and re.search(HASHTAG_IN_TEXT, text):
        return True
    return bool(re.search(OTHER_TOOLS_KEY, text))


def has_includes_apart(first: Seen, survey: Survey) -> bool:
    """Some tools split v2 pages: the tweets are bare, and their originals and users elsewhere."""
    if first.record.get("data") or "author_id" not in first.tweet:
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
