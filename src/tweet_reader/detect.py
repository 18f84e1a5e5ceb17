"""Detect a file's packaging and format once, then read the file, or a span of it, accordingly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import BinaryIO, NamedTuple

from average_degree import Failure
from tweet_reader import formats
from tweet_reader.batch import Batch, Parser
from tweet_reader.errors import OtherFile, naming
from tweet_reader.file_kinds import SHOWN
from tweet_reader.formats.api_json import ApiJson, records_in
from tweet_reader.formats.base import Layout, RecordGoesOn, Sample, Source, first_bytes
from tweet_reader.lines import Chunk, Span, SpanLines, lines_back
from tweet_reader.packaging import (
    Packaging,
    apply_packaging,
    chunks_of,
    detect_packaging,
    read_ahead,
    read_blocks,
    widen_pipe,
)
from tweet_reader.zips import open_file

SMALL_BLOCK = 4096  # Bytes at a time, where the first tweet may be all that is needed.


class Description(NamedTuple):
    """All that was decided about a file. Whoever reads it, or any part of it, goes by this."""

    packaging: Packaging  # From its bytes to its text.
    layout: Layout  # From its text to its tweets.
    start: bytes  # Of its text.


def examine_file(path: str, parser: Parser) -> Description:
    with naming(path), open_file(path, buffering=0) as file:
        packaging, blocks = detect_packaging(read_blocks(file, SMALL_BLOCK), path)
        sample = Sample(path, chunks_of(blocks, packaging, path), is_live=False)
        return examine(sample, packaging, parser)


def examine(sample: Sample, packaging: Packaging, parser: Parser) -> Description:
    layout = formats.recognise(sample, parser)
    start = first_bytes(sample.seen, SHOWN)[:SHOWN]
    return Description(packaging, layout, start)


def parse_stream(
    parser: Parser, stream: BinaryIO, name: str, *, may_be_live: bool = True
) -> Iterator[Batch]:
    """Examine a binary stream and read it to its end, each line as soon as it is complete."""
    widen_pipe(stream)
    with naming(name):
        packaging, blocks = detect_packaging(read_blocks(stream), name)
        chunks = chunks_of(read_ahead(blocks), packaging, name)
        sample = Sample(name, chunks, is_live=may_be_live and not stream.seekable())
        description = examine(sample, packaging, parser)
    batches = read(Source(name, sample.whole_file()), description, parser)
    yield from with_sizes(batches, stream)


def read_file(path: str, description: Description, parser: Parser) -> Iterator[Batch]:
    with naming(path), open_file(path, buffering=0) as file:
        blocks = apply_packaging(read_blocks(file), description.packaging)
        chunks = chunks_of(read_ahead(blocks), description.packaging, path)
        yield from with_sizes(read(Source(path, chunks), description, parser), file)


def read_span(
    path: str, span: Span, description: Description, parser: Parser, start: int | None = None
) -> Iterator[Batch]:
    """Read the records that start within a span of a plain file, or from a known start on."""
    if start is None:
        start = description.layout.record_start(path, span.start)
    end = description.layout.record_start(path, span.end)
    last = Batch(size=span.end - span.start)
    if end < start:  # One record covers all of the span.
        last.resume_at = start
    else:
        lines = SpanLines(path, Span(start, end))
        try:
            yield from read(Source(path, lines, lines.span), description, parser)
        except RecordGoesOn as unread:
            last.resume_at = lines_back(path, end, unread.lines)
            last.span_lines -= unread.lines
        last.span_lines += lines.count
    yield last


def read(source: Source, description: Description, parser: Parser) -> Iterator[Batch]:
    layout = description.layout
    with naming(source.name):
        for batch in layout.read(source, parser):
            if parser.only_edges and layout.is_collection:
                batch.keep_only_edges()
            batch.file_start = description.start
            batch.is_collection = layout.is_collection
            if layout.seems_other:
                batch.seems_other = f"{source.name}: {layout.seems_other}"
            yield batch


def with_sizes(batches: Iterable[Batch], stream: BinaryIO) -> Iterator[Batch]:
    """Note in each batch how much further the stream has been read."""
    is_seekable = stream.seekable()
    done = 0
    for batch in batches:
        if is_seekable:
            batch.size = stream.tell() - done
            done += batch.size
        yield batch


# Telling whether a file holds tweets, without reading all of it.


class Finding(Enum):
    TWEETS = auto()  # It would be read, as tweets or as a table of them.
    UNREADABLE = auto()  # It would fail a run, because it may hold tweets.
    NOTHING = auto()  # It would be passed over, or is empty.


def probe(path: str) -> Finding:
    """Parquet, a workbook and a zip count as tweets, since only reading them would tell."""
    from tweet_reader.formats.not_tweets import Unreadable  # Here, because few runs need it.

    try:
        description = examine_file(path, Parser())
        layout = description.layout
        if not isinstance(layout, ApiJson):
            return Finding.NOTHING if layout.seems_other else Finding.TWEETS
        if layout.first_time is not None or has_later_tweet(path, description):
            return Finding.TWEETS
        return Finding.UNREADABLE if isinstance(layout, Unreadable) else Finding.NOTHING
    except OtherFile:
        return Finding.NOTHING
    except Failure:
        return Finding.UNREADABLE


def has_later_tweet(path: str, description: Description) -> bool:
    """Look beyond what was examined. Only a line with a brace can hold a tweet."""
    with open(path, "rb") as file:
        blocks = apply_packaging(read_blocks(file), description.packaging)
        for chunk in chunks_of(blocks, description.packaging, path):
            lines = [line for line in chunk.lines if b"{" in line]
            if Parser().take(records_in(Chunk(lines), schema=())).tweets:
                return True
    return False
