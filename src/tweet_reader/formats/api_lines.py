"""Decode lines of the APIs' JSON quickly, by skipping the keys that nobody needs."""

from __future__ import annotations

from collections.abc import Iterator

from average_degree import Json
from tweet_reader.fields.api_records import (
    DATED_NOTICES,
    WITHOUT_ENTITIES,
    holds_only_tweets,
    keys_to_decode,
)
from tweet_reader.raw import json_text
from tweet_reader.raw.json_text import Numbered
from tweet_reader.raw.lines import Chunk


def records_in(chunk: Chunk, schema: tuple[str, ...]) -> Iterator[Numbered]:
    """Yield the values on each line. Tweets have only the keys that are needed."""
    decoder_for = json_text.DECODERS.for_chunk(chunk)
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
                elif lacks_a_text(record):
                    decode_texts = decode_texts or decoder_for(keys_with_texts)
                    record = decode_texts(line)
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
