"""Detect a file's packaging and format once, then read the file, or a span of it, accordingly."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from importlib import import_module
from itertools import chain
from typing import BinaryIO, NamedTuple

from average_degree import Failure
from tweet_reader.files.compression import compression_of
from tweet_reader.files.file_kinds import SHOWN
from tweet_reader.files.lines import Chunk, Span, SpanLines, lines_back
from tweet_reader.files.packaging import (
    Packaging,
    apply_packaging,
    chunks_of,
    detect_packaging,
    read_ahead,
    read_blocks,
    widen_pipe,
)
from tweet_reader.files.zips import open_file
from tweet_reader.formats.api.api_json import ApiJson, records_in
from tweet_reader.formats.api.to_rows import batch_of_records
from tweet_reader.formats.base import (
    Examine,
    FileSample,
    FileText,
    Layout,
    RecordGoesOn,
    first_bytes,
)
from tweet_reader.model.batch import Batch
from tweet_reader.model.errors import OtherFile, errors_naming
from tweet_reader.model.parser import Parser
from tweet_reader.system import Interruption

SMALL_BLOCK = 4096  # Bytes at a time, where the first tweet may be all that is needed.
SHORT_LINE = 32 << 10  # Bytes that are read to look for the end of a file's first line.

# Each is a module of `formats/` and its function. They are imported and tried in this order.
FORMATS = (
    "api.server_events.examine",
    "api.api_json.examine",
    "tables.parquet.examine",
    "tables.workbook.examine",
    "tables.archive.examine",
    "not_tweets.examine_own_output",
    "not_tweets.examine_unreadable",
    "tables.csv_table.examine",
    "tables.flat_json.examine",
    "not_tweets.examine_unknown",
)


class FileDescription(NamedTuple):
    """What was detected about a file. Every process that reads a part of the file follows this."""

    name: str  # The file's name in messages, even where a temporary copy is read.
    packaging: Packaging  # From its bytes to its text.
    layout: Layout  # From its text to its tweets.
    start: bytes  # Of its text.


def is_quick_to_examine(path: str, parser: Parser) -> bool:
    """Return whether a file starts with a short line that is quick to unpack.

    To examine a file that is one large JSON value, all of it must be loaded.
    """
    with errors_naming(path), open_file(path, buffering=0) as file:
        stored_start = file.read(SHORT_LINE)
        compression = compression_of(stored_start)
        if compression and compression.is_slow:
            return False
        stored = chain([stored_start], read_blocks(file, SHORT_LINE))
        packaging, blocks = detect_packaging(stored, path, parser.encoding)
        start = next(blocks)
    has_line_end = isinstance(start, bytes) and b"\n" in start
    return has_line_end and not packaging.is_document


def examine_file(path: str, parser: Parser) -> FileDescription:
    """Detect a file's packaging and format from its start."""
    with errors_naming(path), open_file(path, buffering=0) as file:
        packaging, blocks = detect_packaging(read_blocks(file, SMALL_BLOCK), path, parser.encoding)
        sample = FileSample(path, chunks_of(blocks, packaging, path), is_live=False)
        return _examine(sample, packaging, parser)


def _examine(sample: FileSample, packaging: Packaging, parser: Parser) -> FileDescription:
    layout = _recognise(sample, parser)
    start = first_bytes(sample.seen, SHOWN)[:SHOWN]
    return FileDescription(sample.name, packaging, layout, start)


def _recognise(sample: FileSample, parser: Parser) -> Layout:
    for name in FORMATS:
        module, function = name.rsplit(".", 1)
        examine: Examine = getattr(import_module(f"tweet_reader.formats.{module}"), function)
        layout = examine(sample, parser)
        if layout:
            return layout
    raise AssertionError("the last format takes any file")


def parse_stream(
    parser: Parser,
    stream: BinaryIO,
    name: str,
    *,
    may_be_live: bool = True,
) -> Iterator[Batch]:
    """Examine a binary stream and read it to its end, each line as soon as it is complete."""
    text, description = examine_stream(parser, stream, name, may_be_live, interruption=None)
    yield from with_sizes(read_text(text, description, parser), stream)


def examine_stream(
    parser: Parser,
    stream: BinaryIO,
    name: str,
    may_be_live: bool,
    interruption: Interruption | None,
) -> tuple[FileText, FileDescription]:
    """Detect a stream's packaging and format. Return its whole text and its description."""
    widen_pipe(stream)
    with errors_naming(name):
        packaging, blocks = detect_packaging(read_blocks(stream), name, parser.encoding)
        chunks = chunks_of(read_ahead(blocks), packaging, name)
        if interruption and not stream.seekable():
            chunks = interruption.ending(chunks)
        sample = FileSample(name, chunks, is_live=may_be_live and not stream.seekable())
        description = _examine(sample, packaging, parser)
    return FileText(name, sample.whole_file()), description


def read_file(path: str, description: FileDescription, parser: Parser) -> Iterator[Batch]:
    """Parse a whole file that has been examined, in this process."""
    with errors_naming(path), open_file(path, buffering=0) as file:
        blocks = apply_packaging(read_blocks(file), description.packaging)
        chunks = chunks_of(read_ahead(blocks), description.packaging, path)
        yield from with_sizes(read_text(FileText(path, chunks), description, parser), file)


def read_span(
    path: str, span: Span, description: FileDescription, parser: Parser, start: int | None = None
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
            yield from read_text(FileText(path, lines, lines.span), description, parser)
        except RecordGoesOn as unread:
            last.resume_at = lines_back(path, end, unread.lines)
            last.span_lines -= unread.lines
        last.span_lines += lines.count
    yield last


def read_text(source: FileText, description: FileDescription, parser: Parser) -> Iterator[Batch]:
    """Parse a file's text, or a span's, in this process."""
    layout = description.layout
    with errors_naming(description.name):
        for batch in layout.read(source, parser):
            if parser.only_edges and layout.is_collection:
                batch.keep_only_edges(parser)
            batch.file_start = description.start
            batch.is_collection = layout.is_collection
            if layout.why_not_tweets:
                batch.why_not_tweets = f"{description.name}: {layout.why_not_tweets}"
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


class FileContent(Enum):
    """What `probe` finds in a file."""

    TWEETS = auto()  # The file would be read, as tweets or as a table of them.
    UNREADABLE = auto()  # The file would fail a run, because it may hold tweets.
    NOTHING = auto()  # The file would be passed over, or is empty.


def probe(path: str) -> FileContent:
    """Return whether a file holds tweets.

    Parquet, a workbook and a zip are assumed to, because only reading them would tell.
    """
    from tweet_reader.formats.not_tweets import Unreadable  # Here, because few runs need it.

    try:
        description = examine_file(path, Parser())
        layout = description.layout
        if not isinstance(layout, ApiJson):
            return FileContent.NOTHING if layout.why_not_tweets else FileContent.TWEETS
        if layout.first_time is not None or _has_later_tweet(path, description):
            return FileContent.TWEETS
        return FileContent.UNREADABLE if isinstance(layout, Unreadable) else FileContent.NOTHING
    except OtherFile:
        return FileContent.NOTHING
    except Failure:
        return FileContent.UNREADABLE


def _has_later_tweet(path: str, description: FileDescription) -> bool:
    """Return whether the APIs' JSON follows somewhere after the start that was examined."""
    with open(path, "rb") as file:
        blocks = apply_packaging(read_blocks(file), description.packaging)
        for chunk in chunks_of(blocks, description.packaging, path):
            lines = [line for line in chunk.lines if b"{" in line]
            if batch_of_records(records_in(Chunk(lines), schema=()), Parser()).tweets:
                return True
    return False
