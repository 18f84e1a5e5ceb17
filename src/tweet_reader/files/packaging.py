"""Detect a file's compression and encoding from its first bytes, and decode it to UTF-8."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from queue import Queue
from threading import Thread
from typing import Any, BinaryIO, NamedTuple, cast

from tweet_reader import system
from tweet_reader.files.compression import Block, Compression, LostData, compression_of, unpack
from tweet_reader.files.file_kinds import OLD_OFFICE_MARK, ZIP_MARK, refuse_other_kinds
from tweet_reader.files.lines import Chunk, document_chunks, line_chunks
from tweet_reader.files.store_files import PARQUET_MARK
from tweet_reader.files.zips import zip_around
from tweet_reader.model.errors import Refusal
from tweet_reader.system import optional_library

BLOCK = 1 << 20  # Bytes in one read from a stream.
LONG_STREAM = 40  # Blocks. From there on, a second thread pays for itself.

WIDE_ENCODINGS = ("utf-16", "utf-32")
BINARY_MARKS = (ZIP_MARK, OLD_OFFICE_MARK, PARQUET_MARK)  # Workbooks and Parquet start with these.
BLANK = rb"[\s\xef\xbb\xbf]"  # Space, or a byte-order mark.
# An array of objects, an empty array, or an object whose keys start on its second line.
DOCUMENT = re.compile(BLANK + rb"*((\[\s*){1,2}\{|\[\s+\]|\{[ \t\r]*\n)")
# First bytes that are too few to identify a file. They are shorter than a compression's magic
# number, or one line shorter than a tar's header, or may still become the start of a document.
UNDECIDED = re.compile(
    rb"(?s:.{,9})|.{,262}|" + BLANK + rb"{,9999}((\[\s{,9999}){1,2}|\{[ \t\r]{,99})?",
)


class Packaging(NamedTuple):
    """A file's compression and encoding."""

    compression: Compression | None
    encoding: str | None  # None, if the bytes need no converting.
    is_document: bool  # Whether it is JSON that must be parsed whole, and not line by line.

    @property
    def is_plain_lines(self) -> bool:
        """Whether the lines lie on disk as they are, so that reading can start anywhere."""
        return not (self.compression or self.encoding or self.is_document)


def read_blocks(stream: BinaryIO, size: int | None = None) -> Iterator[bytes]:
    """Yield a stream's bytes as they arrive, without waiting for a full block."""
    read = getattr(stream, "read1", stream.read)
    return iter(partial(read, size or BLOCK), b"")


def detect_packaging(
    stored: Iterator[bytes], name: str, given_encoding: str | None = None
) -> tuple[Packaging, Iterator[Block]]:
    """Return how some stored bytes are packed, and all of their text."""
    head, blocks = _peek(stored)
    compression = compression_of(head)
    if compression:
        compressed = cast(Iterator[bytes], blocks)  # Only unpacking can lose any.
        head, blocks = _peek(unpack(compressed, compression))
    refuse_other_kinds(head, name, has_encoding=bool(given_encoding))
    encoding = _encoding_of(head, given_encoding)
    if encoding:
        head, blocks = _peek(_to_utf8(blocks, encoding))
    return Packaging(compression, encoding, bool(DOCUMENT.match(head))), blocks


def apply_packaging(stored: Iterator[bytes], packaging: Packaging) -> Iterator[Block]:
    """Return the text of stored bytes whose packaging is known."""
    blocks: Iterator[Block] = stored
    if packaging.compression:
        blocks = unpack(stored, packaging.compression)
    if packaging.encoding:
        blocks = _to_utf8(blocks, packaging.encoding)
    return blocks


def chunks_of(blocks: Iterable[Block], packaging: Packaging, name: str) -> Iterator[Chunk]:
    """Split a file's text into chunks of lines, or give a JSON document as one chunk."""
    if packaging.is_document:
        return document_chunks(blocks, name)
    return line_chunks(blocks, name)


def is_plain_lines(path: str, given_encoding: str | None = None) -> bool:
    """Return whether a file starts as plain lines do. Only then can workers share the file."""
    if zip_around(path):
        return False
    with open(path, "rb") as file:
        head = file.peek()
    encoding = _encoding_of(head, given_encoding)
    packaging = Packaging(compression_of(head), encoding, bool(DOCUMENT.match(head)))
    return packaging.is_plain_lines


def _peek(blocks: Iterator[Block]) -> tuple[bytes, Iterator[Block]]:
    """Return enough of a stream's start to tell what it is, and all its blocks."""
    head = b""
    for block in blocks:
        if isinstance(block, LostData):
            return head, chain([head, block], blocks)
        head += block
        if compression_of(head) or not UNDECIDED.fullmatch(head):
            break
    return head, chain([head], blocks)


def _encoding_of(head: bytes, given: str | None) -> str | None:
    """Return the encoding from which a file must be converted to UTF-8, if any."""
    marked = json.detect_encoding(head)  # "utf-16" or "utf-32" only after a byte-order mark.
    if marked in WIDE_ENCODINGS:
        return marked
    return None if head.startswith(BINARY_MARKS) else given


def _to_utf8(blocks: Iterator[Block], encoding: str) -> Iterator[Block]:
    """Convert a text, unless its first block beyond ASCII shows that it is in UTF-8 already. So the
    user's encoding does no harm to the other files of a folder."""
    # Half an emoji is common in UTF-16. Elsewhere, an error shows that the encoding is wrong.
    errors = "replace" if encoding.startswith(WIDE_ENCODINGS) else "strict"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    is_ascii_so_far = True
    try:
        for block in blocks:
            if is_ascii_so_far and isinstance(block, bytes) and not block.isascii():
                is_ascii_so_far = False
                if _is_utf8_beyond_ascii(block):
                    yield from chain([block], blocks)
                    return
            yield block if isinstance(block, LostData) else decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise Refusal(f"it is not in the encoding {encoding}; give another --encoding") from None


def _is_utf8_beyond_ascii(block: bytes) -> bool:
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(block).isascii()
    except UnicodeDecodeError:
        return False


def widen_pipe(stream: BinaryIO) -> None:
    """Let a pipe hold a whole block, where the stream is one and the system allows it."""
    with suppress(Exception):
        fcntl = optional_library("fcntl")
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, BLOCK)


def read_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Once a stream proves long, read and unpack it on a thread while the caller parses."""
    if system.CORES == 1:
        yield from blocks
        return
    yield from islice(blocks, LONG_STREAM)
    following = next(blocks, None)
    if following is not None:
        queue: Queue[Any] = Queue(maxsize=4)
        Thread(
            target=system.send, args=(chain([following], blocks), queue.put), daemon=True
        ).start()
        yield from system.receive(queue.get)
