"""The start of a file, which each format may look at in turn before one of them reads it all."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, count

from tweet_reader.raw.lines import BYTE_ORDER_MARK, Chunk

HEAD = 1 << 20  # Bytes.
JSON_START = re.compile(rb"\s*(\{|\[\s*[{\]])")
JSON_LINE = re.compile(rb'^\{".*\}\s*$', re.MULTILINE)
# X's archives.
JAVASCRIPT_START = re.compile(rb"\s*(?:window\.(YTD|__THAR)|Grailbird\.data)[\w.]*\s*=")


def first_bytes(chunks: Iterable[Chunk], size: int) -> bytes:
    """Join the first lines until they have so many bytes. Only a line over that size is cut."""
    joined = bytearray()
    for line in chain.from_iterable(chunk.lines for chunk in chunks):
        joined += line[:size]
        if len(joined) >= size:
            break
    return bytes(joined)


class Sample:
    def __init__(self, name: str, chunks: Iterator[Chunk], is_live: bool) -> None:
        self.name = name
        self.is_live = is_live  # Then asking for more may wait for ever.
        self.seen: list[Chunk] = []
        self._unseen = chunks

    def chunks(self) -> Iterator[Chunk]:
        """Yield chunks from the first on, and keep them for whoever looks next."""
        for place in count():
            if place == len(self.seen):
                following = next(self._unseen, None)
                if following is None:
                    return
                self.seen.append(following)
            yield self.seen[place]

    def whole_file(self) -> Iterator[Chunk]:
        """Give up the sample, and return all chunks without keeping them."""
        return chain(self.seen, self._unseen)

    @cached_property
    def head(self) -> bytes:
        """The first megabyte, however the file arrives."""
        return first_bytes(self.chunks(), HEAD).removeprefix(BYTE_ORDER_MARK)

    def starts_with(self, *marks: bytes) -> bool:
        """It waits for no more than the first line."""
        lines = chain.from_iterable(chunk.lines for chunk in self.chunks())
        return next(lines, b"").startswith(marks)

    @property
    def has_loss(self) -> bool:
        """Whether some of what was looked at could not be unpacked."""
        return any(chunk.loss for chunk in self.seen)

    @property
    def starts_like_json(self) -> bool:
        return bool(JSON_START.match(self.head) or JAVASCRIPT_START.match(self.head))
