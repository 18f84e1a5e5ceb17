"""Decode lines into JSON values, and look inside values of unknown shape.

msgspec is several times as fast as Python's `json` if it may skip the keys that nobody wants. But
it rejects half an emoji, NaN and raw control characters, so `json` retries rejected lines.
"""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache
from typing import Any, TypedDict

from average_degree import JSON_DECODER, SPACE, Damaged, Failure, Json, after_spaces, values_on_line
from tweet_reader.files.lines import Chunk, to_text
from tweet_reader.system import optional_library

# A line's number, and a value on it or else its `Damaged`. There is one for every tweet, and a
# bare tuple is the quickest to make.
Numbered = tuple[int, Any]
Decode = Callable[[bytes], Any]  # A decoder may raise any exception.
Keys = tuple[str, ...] | None  # The dotted keys that are wanted. None means all.
SMALL_INPUT = 256 << 10  # Bytes.
ARRAY_OF_OBJECTS = re.compile(rf"\[[{SPACE}]*\{{")


class Decoders:
    """Chooses the decoder. A small input uses `json`, because loading msgspec would take longer."""

    def __init__(self) -> None:
        self.bytes_so_far = 0

    def for_chunk(self, chunk: Chunk) -> Callable[[Keys], Decode]:
        """Return the function that makes a decoder for some keys of a chunk's lines."""
        if self.bytes_so_far < SMALL_INPUT:
            self.bytes_so_far += sum(map(len, chunk.lines))
        return _plain_decoder if self.bytes_so_far < SMALL_INPUT else quick_decoder


DECODERS = Decoders()


@cache
def _plain_decoder(keys: Keys) -> Decode:
    """Return Python's own decoder, which decodes all keys, wanted or not."""
    decode = json.JSONDecoder(strict=False, parse_constant=JSON_DECODER.parse_constant).decode
    return lambda line: decode(to_text(line))


@cache
def quick_decoder(keys: Keys) -> Decode:
    """Return msgspec's decoder for some keys, or Python's own if msgspec is missing."""
    msgspec_json = optional_library("msgspec.json")
    if not msgspec_json:
        return _plain_decoder(keys)
    decoder: Decode = msgspec_json.Decoder(Any if keys is None else _type_of(keys)).decode
    return decoder


@cache
def _type_of(keys: tuple[str, ...]) -> Any:
    """Return a type that has msgspec decode these dotted keys, whole, and skip all the others."""
    if "" in keys:  # The key that led here is itself wanted.
        return Any
    children: dict[str, list[str]] = {}
    for key in keys:
        name, _, rest = key.partition(".")
        children.setdefault(name, []).append(rest)
    fields = {name: _type_of(tuple(rests)) for name, rests in children.items()}
    one = TypedDict("one", fields, total=False) | str | None  # type: ignore[operator]
    return one | list[one]  # type: ignore[valid-type]


def whole_values(chunk: Chunk, name: str) -> Iterator[Numbered]:
    """Yield the values in a chunk, with all their keys."""
    if chunk.is_document:
        yield from document_values(chunk, name)
        return
    decoder_for = DECODERS.for_chunk(chunk)
    decode = decoder_for(None)
    for number, line in enumerate(chunk.lines, chunk.first_number):
        try:
            values = [decode(line)]
        except Exception:
            values = values_on_line(to_text(line))
        for value in values:
            yield number, value
    yield from lost_line(chunk)


def values_in(chunks: Iterable[Chunk], name: str) -> Iterator[Numbered]:
    for chunk in chunks:
        yield from whole_values(chunk, name)


def lost_line(chunk: Chunk) -> Iterator[Numbered]:
    """Yield the damage for the line after a chunk, if corrupt compressed data cost it."""
    if chunk.loss:
        yield chunk.next_number, Damaged(str(chunk.loss))


def document_values(chunk: Chunk, name: str) -> Iterator[Numbered]:
    """Yield each value of a document, or of its arrays of objects, with its first line."""
    (data,) = chunk.lines
    document = Document(to_text(data))
    try:
        yield from document.values()
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", document.line)
        raise Failure(f"{name}:{line}: the JSON breaks off: {error}; repair that line") from None


class Document:
    """A text of JSON values. An array's objects are decoded one by one, to know their lines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.line = 1  # Of the latest value,
        self.start = 0  # which starts here.

    def values(self) -> Iterator[Numbered]:
        position = after_spaces(self.text, 0)
        while position < len(self.text):
            if ARRAY_OF_OBJECTS.match(self.text, position):
                position = yield from self.items(position)
            else:
                value, position = self.decode(position)
                yield self.line, value

    def items(self, position: int) -> Generator[Numbered, None, int]:
        """Yield the items of the array that opens at a position. Return the position after it."""
        while True:
            value, position = self.decode(after_spaces(self.text, position + 1))
            yield self.line, value
            if self.text.startswith("]", position):
                return after_spaces(self.text, position + 1)
            if not self.text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", self.text, position)

    def decode(self, position: int) -> tuple[Any, int]:
        """Return the value at a position, and where the next thing starts."""
        self.line += self.text.count("\n", self.start, position)
        self.start = position
        value, end = JSON_DECODER.raw_decode(self.text, position)
        return value, after_spaces(self.text, end)


# Looking inside JSON that may have a value of any type under any key.


def object_at(value: Any, *keys: str) -> Json:
    """Return the object at the end of some keys, or an empty one.

    >>> object_at({"a": {"b": {"c": 1}}}, "a", "b"), object_at({"a": 5}, "a", "b")
    ({'c': 1}, {})
    """
    for key in keys:
        if type(value) is not dict:
            return {}
        value = value.get(key)
    return value if type(value) is dict else {}


def objects_in_lists(record: Json, *keys: str) -> list[Json]:
    """Return the objects in the lists under some keys."""
    found = []
    for key in keys:
        items = record.get(key)
        if type(items) is list:
            found += [item for item in items if type(item) is dict]
    return found


def is_array_of_objects(value: Any) -> bool:
    """Return whether a value is an array of objects, or of pages that are such arrays."""
    if type(value) is not list or not value:
        return False
    first = value[0]
    if type(first) is list and first:
        first = first[0]
    return type(first) is dict


def dotted_keys(places: str, *keys: str) -> list[str]:
    """Return dotted keys.

    >>> dotted_keys("user author", "id")
    ['user.id', 'author.id']
    """
    return [f"{place}.{key}" for place in places.split() for key in keys]
