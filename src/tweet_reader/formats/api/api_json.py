"""The JSON of Twitter's v1.1 API, X's v2 API and Bluesky's Jetstream, as lines or as a document.

    {"created_at": "Thu Mar 24 17:51:10 +0000 2016", "entities": {"hashtags": [{"text": "a"}]}}
    {"data": [{"created_at": "2021-04-01T12:00:00Z", "entities": {"hashtags": [{"tag": "a"}]}}]}
    {"limit": {"track": 5}}

Each record is recognised by its own keys, so a file may mix them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from average_degree import TIMELINE_TWEETS, Json, is_from_rest_api, values_on_line
from tweet_reader.files import json_values, zips
from tweet_reader.files.json_values import Numbered, object_at, objects_in_lists
from tweet_reader.files.lines import Chunk, to_text
from tweet_reader.files.packaging import BINARY_MARKS
from tweet_reader.files.paths import includes_file_of
from tweet_reader.formats.api.api_records import (
    DATED_NOTICES,
    INCLUDES_APART,
    WITHOUT_ENTITIES,
    full_text,
    has_hashtags_under_any_name,
    holds_only_tweets,
    is_from_archive,
    keys_to_decode,
    wraps_tweets,
)
from tweet_reader.formats.api.to_rows import batch_of_records, in_utc, items_in, keys_wanted_by
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.model.batch import TAKEN_AS_UTC, Batch, Remark
from tweet_reader.model.errors import Refusal
from tweet_reader.model.ids import LONG_ID
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import OFFSET_AFTER_CLOCK

ENOUGH_TO_TELL = 10  # Tweets without entities. Fewer may have been made by hand.
EXAMINED_FOR_ORDER = 100  # Tweets.
API_FIELDS = set(  # The APIs' keys that also have a role in other tools' files.
    """created_at timestamp_ms id id_str text full_text lang entities extended_tweet note_tweet
    note_post retweeted_status author_id referenced_tweets referenced_posts""".split()
)
PROFILE_FIELDS = {"user", "author"}  # The APIs put an object here; other tools, a name.
AUTHOR_KEY = re.compile(
    r"(?i)(user|author|screen|user_screen)_?(name|handle)|user_?id|author|handle"
)


@dataclass(frozen=True, kw_only=True)
class ApiJson(Layout):
    """A file of the APIs' JSON."""

    can_be_shared: bool = True
    is_stripped: bool = False  # Whether a tool has removed the tweets' entities.
    was_taken_for_live: bool = False  # Whether it was taken for a live stream without waiting.
    lacks_offsets: bool = False  # Whether its first tweet's time has none.

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        for batch in self.batches(source, parser):
            if not self.is_stripped:
                batch.bad_rows = 0
            if self.lacks_offsets and not parser.input_timezone:
                batch.remarks.append(Remark(TAKEN_AS_UTC, is_about_fields=True))
            if self.was_taken_for_live and any(
                fault.cause == INCLUDES_APART for fault in batch.damage
            ):
                raise Refusal(f"{INCLUDES_APART}, came too late; add --order time, or give a file")
            yield batch

    def batches(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        """Yield a batch for each chunk, or one for all of a span."""
        keys = keys_wanted_by(parser)
        if source.span:  # Nobody waits for these lines, and one large batch is quicker to send.
            in_chunks = (records_in(chunk, keys) for chunk in source.chunks)
            yield batch_of_records(chain.from_iterable(in_chunks), parser)
            return
        for chunk in source.chunks:
            batch = batch_of_records(chunk.decoded or records_in(chunk, keys), parser)
            if chunk.is_document and batch.damage:  # Once more, slowly, for each fault's line.
                batch = batch_of_records(json_values.document_values(chunk, source.name), parser)
            yield batch


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    """Return the layout of a file of the APIs' JSON, or None if another format must read it."""
    if sample.starts_with(*BINARY_MARKS):  # A zip or Parquet may hold lines of JSON.
        return None
    api_sample = ApiSample(sample, parser, keys_wanted_by(parser))
    first = next(api_sample.tweets(), None)
    if first is None:
        return None if api_sample.damaged else ApiJson(is_collection=False)
    without = _tweets_without_entities(first, sample, parser)
    if without.tweets and (parser.columns or without.are_another_tools):
        return None
    if _has_includes_apart(first, api_sample) or _is_flat_with_entities(first, sample, parser):
        return None
    is_stripped = len(without.tweets) >= ENOUGH_TO_TELL
    is_search = _is_search_result(first, sample.is_live)
    if parser.links_accounts and is_from_archive(first.tweet):  # An archive is a collection.
        is_search = True
    return ApiJson(
        is_collection=is_stripped or is_search or _is_timeline(first, api_sample),
        first_time=in_utc(first.time, first.tweet.copy(), parser.input_timezone),
        is_stripped=is_stripped,
        was_taken_for_live=_cannot_wait(first, sample),
        lacks_offsets=not OFFSET_AFTER_CLOCK.search(first.tweet["created_at"]),
    )


class WithoutEntities(NamedTuple):
    """The examined records, with all their keys, if no tweet among them has entities."""

    tweets: Sequence[Json] = ()
    damaged: Sequence[Json] = ()

    @property
    def are_another_tools(self) -> bool:
        """Whether the records must be read as a table, by their keys' roles."""
        has_other_times = any(record.get("created_at") for record in self.damaged)
        return has_other_times or any(map(_is_another_tools, self.tweets))


def _tweets_without_entities(
    first: SampledTweet, sample: FileSample, parser: Parser
) -> WithoutEntities:
    is_surely_a_stream = first.is_event and "text" in first.tweet
    if is_surely_a_stream or not first.lacks_entities:
        return WithoutEntities()
    api_sample = ApiSample(sample, parser, schema=None)
    for seen in api_sample.tweets():
        if not seen.lacks_entities:
            return WithoutEntities()
        if first.is_event:  # The next one may be long in coming.
            break
    return WithoutEntities([seen.tweet for seen in api_sample.seen], api_sample.damaged)


def _is_another_tools(tweet: Json) -> bool:
    """Return whether a tweet without entities has anything that only a table's reading sees."""
    # Here, because most JSON does not need the rules for tables.
    from tweet_reader.columns.column_names import find_roles, used_fields
    from tweet_reader.columns.guess.guess_ids import suggests_person

    if not full_text(tweet) and wraps_tweets(tweet):  # A wrapper, with the time of collecting.
        return True
    with_roles = {*used_fields(find_roles(tuple(tweet))), *filter(suggests_person, tweet)}
    for name in with_roles - API_FIELDS:
        if name not in PROFILE_FIELDS or not isinstance(tweet[name], dict | None):
            return True
    if has_hashtags_under_any_name({key: tweet[key] for key in tweet.keys() - API_FIELDS}):
        return True
    has_long_id = len(str(tweet.get("id_str") or tweet.get("id"))) >= LONG_ID
    return has_long_id and not OFFSET_AFTER_CLOCK.search(tweet["created_at"])


def _is_flat_with_entities(first: SampledTweet, sample: FileSample, parser: Parser) -> bool:
    """Return whether a tool has kept a tweet's entities, but put its author at the top level."""
    if first.record.get("data"):
        return False
    if type(first.tweet.get("user")) is dict and not parser.columns:
        return False
    with_all_keys = ApiSample(sample, parser, schema=None)
    whole = next(with_all_keys.tweets(), first).tweet
    return _names_author_at_top_level(whole) or _has_chosen_field(whole, parser)


def _names_author_at_top_level(tweet: Json) -> bool:
    """The APIs put a tweet's author in an object. Other tools write a key such as `username`."""
    if type(tweet.get("user")) is dict or type(tweet.get("author")) is dict:
        return False
    return any(map(AUTHOR_KEY.fullmatch, tweet))


def _has_chosen_field(tweet: Json, parser: Parser) -> bool:
    """Return whether --column names a key of a tweet that the APIs' reading would not use."""
    if not parser.columns:
        return False
    from tweet_reader.columns.column_names import chosen_roles, used_fields

    by_name = [option for option in parser.columns if not option.rpartition("=")[2].isdecimal()]
    chosen = used_fields(chosen_roles(list(tweet), by_name))
    return any(name not in API_FIELDS and type(tweet[name]) is not dict for name in chosen)


def _has_includes_apart(first: SampledTweet, api_sample: ApiSample) -> bool:
    """Return whether a tool has saved the `includes` of v2 pages apart from the tweets."""
    if not first.is_bare_v2:
        return False
    includes_file = includes_file_of(api_sample.sample.name)
    if includes_file and zips.exists(includes_file):
        return True
    api_sample.finish()
    return any(objects_in_lists(record, "users", "tweets") for record in api_sample.damaged)


def _is_search_result(first: SampledTweet, is_live: bool) -> bool:
    data = first.record.get("data")
    if type(data) is list:
        return True
    keys = list(SEARCH_KEYS)
    may_be_a_v2_stream = is_live or data
    if not may_be_a_v2_stream:
        keys.append("author_id")
    return any(first.tweet.get(key) is not None for key in keys)


def _is_timeline(first: SampledTweet, api_sample: ApiSample) -> bool:
    """Return whether the newest tweets come first, apart from a pinned one or a thread."""
    if api_sample.sample.is_live or not is_from_rest_api(first.tweet):
        return False
    tweets = islice(api_sample.tweets(), EXAMINED_FOR_ORDER)
    times = [seen.time for seen in tweets if is_from_rest_api(seen.tweet)]
    falls = sum(time > following for time, following in pairwise(times))
    rises = sum(time < following for time, following in pairwise(times))
    return len(times) >= TIMELINE_TWEETS and falls > 2 * rises


# Looking at a file's first records.


KEEPS_TWEETS = Parser(extract=dict)
MOST_EXAMINED = 1000  # Tweets and damaged records.
MOST_LINES = 100_000  # With notices and blank ones.
SEARCH_KEYS = ("metadata", "full_text")  # The v1.1 stream sends neither.
CLUES = (*SEARCH_KEYS, "author_id", "id_str", "user.id", "timestamp_ms")


class SampledTweet(NamedTuple):
    """A tweet near the start of a file."""

    time: int
    tweet: Json
    record: Json  # The value that it came in: itself, an event or a page.
    lacks_entities: bool  # Whether its text had to give them.

    @property
    def is_event(self) -> bool:
        """Whether the tweet came as an event of the v2 stream."""
        return bool(object_at(self.record, "data"))

    @property
    def is_bare_v2(self) -> bool:
        """Whether this is a v2 tweet outside any page or event."""
        return "author_id" in self.tweet and not self.record.get("data")


class ApiSample:
    """The first records of a file, decoded only as far as they are asked for."""

    def __init__(self, sample: FileSample, parser: Parser, schema: tuple[str, ...] | None) -> None:
        """If a parser's schema is given, the tweets may have only its keys and the `CLUES`."""
        self.sample = sample
        self.seen: list[SampledTweet] = []
        self.damaged: list[Json] = []  # The values that held damage.
        self._rest = islice(_tweets_and_damage(sample, parser, schema), MOST_EXAMINED)

    def tweets(self) -> Iterator[SampledTweet]:
        """Yield tweets from the first on, as far as examining goes."""
        yield from self.seen.copy()
        for found in self._rest:
            if isinstance(found, SampledTweet):
                self.seen.append(found)
                yield found
            else:
                self.damaged.append(found)

    def finish(self) -> None:
        """Decode all the records that may be examined, so that `damaged` is complete."""
        for _ in self.tweets():
            pass


def _tweets_and_damage(
    sample: FileSample, parser: Parser, schema: tuple[str, ...] | None
) -> Iterator[SampledTweet | Json]:
    """Yield each tweet, and for each damaged record the value that it came in."""
    first = None
    for chunk in sample.chunks():
        for number, value in _values_with_clues(chunk, sample.name, schema):
            if number > MOST_LINES:
                return
            for item in items_in(value, parser):
                had_entities = type(item) is dict and item.get("entities") is not None
                batch = batch_of_records([(number, item)], KEEPS_TWEETS)
                for time, _, tweet in batch.rows:
                    lacks_entities = not had_entities and "from_text" in object_at(
                        tweet, "entities"
                    )
                    seen = SampledTweet(
                        time, tweet, record=object_at(value), lacks_entities=lacks_entities
                    )
                    first = first or seen
                    yield seen
                if batch.damage:
                    yield object_at(value)
        if first and _cannot_wait(first, sample):
            return


def _cannot_wait(first: SampledTweet, sample: FileSample) -> bool:
    """Return whether the file may be a live stream of bare v2 tweets, with pauses between them."""
    return sample.is_live and first.is_bare_v2


def _values_with_clues(
    chunk: Chunk, name: str, schema: tuple[str, ...] | None
) -> Iterable[Numbered]:
    if schema is not None and len(chunk.lines) == 1:  # Decode a whole file only once.
        chunk.decoded = list(records_in(chunk, schema + CLUES))
        return chunk.decoded
    return json_values.whole_values(chunk, name)


# Decoding lines quickly, by skipping the keys that nobody needs.


def records_in(chunk: Chunk, schema: tuple[str, ...]) -> Iterator[Numbered]:
    """Yield the values on each line. Tweets have only the keys that are needed."""
    decoder_for = json_values.DECODERS.for_chunk(chunk)
    decode = decoder_for(keys_to_decode(schema))
    decode_whole = decoder_for(None)
    keys_with_texts = keys_to_decode(schema + WITHOUT_ENTITIES)
    decode_texts = None  # Slow to make, and most files never need it.
    for number, line in enumerate(chunk.lines, chunk.first_number):
        try:
            record = decode(line)
            is_dated = type(record) is dict and "created_at" in record
            is_bare_tweet = is_dated and record.keys().isdisjoint(DATED_NOTICES)  # Nearly all are.
            if not is_bare_tweet or record.get("entities") is None:
                if not holds_only_tweets(record):
                    record = decode_whole(line)
                elif _lacks_a_text(record):
                    decode_texts = decode_texts or decoder_for(keys_with_texts)
                    record = decode_texts(line)
        except Exception:
            for value in values_on_line(to_text(line)):
                yield number, value
        else:
            yield number, record
    yield from json_values.lost_line(chunk)


def _lacks_a_text(record: Json | list[Json]) -> bool:
    """Return whether a bare tweet, or one in an array, has no entities, and so needs its text."""
    if isinstance(record, list):
        return any(map(_lacks_a_text, record))
    return "created_at" in record and record.get("entities") is None
