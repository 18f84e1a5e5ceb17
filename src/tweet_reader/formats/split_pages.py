"""v2 pages that a tool has split: their tweets are bare, and their `includes` lie elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from average_degree import Json
from tweet_reader.fields.api_records import Notice, is_includes, unwrap
from tweet_reader.fields.nested import dig
from tweet_reader.files import includes_file_of, is_includes_file
from tweet_reader.raw import zips
from tweet_reader.raw.json_text import Numbered, values_in
from tweet_reader.raw.packaging import chunks_of, detect_packaging, read_blocks

MOST_HELD = 2000  # Tweets. No page of X's has more than a quarter of that.


def rejoined(values: Iterable[Numbered], name: str) -> Iterator[Numbered]:
    """Give bare v2 tweets the `includes` that follow them, or that lie in a file beside theirs."""
    from_file = includes_beside(name)
    held: list[Numbered] = []
    for number, value in values:
        if type(value) is dict and "author_id" in value and "created_at" in value:
            if len(held) == MOST_HELD:
                yield from as_page(held, from_file)
                held = []
            held.append((number, value))
            continue
        are_includes = is_includes(value) and (bool(held) or is_includes_file(name))
        if held:
            yield from as_page(held, value if are_includes else from_file)
            held = []
        is_pages_meta = "result_count" in dig(value)
        yield number, Notice() if are_includes or is_pages_meta else value
    yield from as_page(held, from_file)


def as_page(tweets: list[Numbered], includes: Json) -> Iterator[Numbered]:
    if tweets:
        numbers, data = zip(*tweets, strict=True)
        yield from zip(numbers, unwrap({"data": list(data), "includes": includes}), strict=True)


def includes_beside(name: str) -> Json:
    path = includes_file_of(name)
    if not path or not zips.exists(path):
        return {}
    with zips.open_file(path) as file:
        packaging, blocks = detect_packaging(read_blocks(file), path)
        for _, value in values_in(chunks_of(blocks, packaging, path), path):
            return dig(value)
    return {}
