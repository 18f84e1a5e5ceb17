"""Plan the order of the files, cut large ones into spans, and read those in worker processes."""

from __future__ import annotations

import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain, cycle, islice, pairwise
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from average_degree import Failure
from tweet_reader import system
from tweet_reader.detect import (
    FileDescription,
    examine_file,
    examine_stream,
    is_quick_to_examine,
    read_file,
    read_span,
    read_text,
    with_sizes,
)
from tweet_reader.files.lines import Span
from tweet_reader.files.packaging import is_plain_lines
from tweet_reader.files.plain_copy import PlainCopy
from tweet_reader.files.zips import open_file
from tweet_reader.formats.base import FileText
from tweet_reader.model.batch import Batch
from tweet_reader.model.errors import OtherFile, errors_naming
from tweet_reader.model.parser import Parser
from tweet_reader.system import Interruption

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


# The plan.


SHARE = 8 << 20  # Bytes of a large file that one worker takes at a time.
USUAL_COMPRESSION = 4  # A compressed table unpacks to about this many times its size.


class Part(NamedTuple):
    """One piece of work: a whole file, or a span of one."""

    path: str
    description: FileDescription | None = None  # Without it, the file is examined as it is read.
    span: Span | None = None
    may_be_live: bool = False  # Whether somebody may be waiting for each of a pipe's tweets.
    jobs_for_copy: int = 1  # How many workers parse a `PlainCopy`, if the file needs one.


class Plan(NamedTuple):
    """The parts to read, in their order."""

    parts: list[Part]
    order: str | None  # "file" or "time"; or None, while no file has proved to be a collection.
    next_starts: dict[str, int]  # For each stream but the last: the first time of the next one.


def make_plan(
    sizes: dict[str, int],
    parser: Parser,
    order: str | None,
    jobs: int,
    *,
    may_be_live: bool,
    jobs_for_copy: int,
) -> Plan:
    """Plan for some files, given their sizes. A file is examined only if the plan depends on it."""
    if len(sizes) == 1 and jobs_for_copy > 1:
        ((path, size),) = sizes.items()
        if _may_need_copy(path, size, parser):
            part = Part(path, may_be_live=may_be_live, jobs_for_copy=jobs_for_copy)
            return Plan([part], order, next_starts={})
    parts: dict[str, list[Part]] = {}
    first_times = dict.fromkeys(sizes, 0)  # Unexamined files come first: they may be collections.
    for path, size in sizes.items():
        may_be_shared = jobs > 1 and size > SHARE and is_plain_lines(path, parser.encoding)
        may_move = len(sizes) > 1 and size > 0 and not order
        description = _try_to_examine(path, parser) if may_be_shared or may_move else None
        parts[path] = [Part(path, description, may_be_live=may_be_live)]
        if description is None:
            continue
        layout = description.layout
        if may_be_shared and layout.can_be_shared and description.packaging.is_plain_lines:
            parts[path] = [Part(path, description, span) for span in _spans_of(size)]
        if layout.first_time is not None:
            first_times[path] = layout.first_time
            if layout.is_collection and not order:
                order = "time"

    paths = list(sizes)
    next_starts = {}
    if not order:
        paths.sort(key=first_times.__getitem__)
        next_starts = {path: first_times[following] for path, following in pairwise(paths)}
    return Plan([part for path in paths for part in parts[path]], order, next_starts)


def _may_need_copy(path: str, size: int, parser: Parser) -> bool:
    """Return whether a file may be a large table that workers cannot share as it is."""
    if size == 0:  # A pipe, which can be examined only as it is read.
        return True
    if size < SHARE // USUAL_COMPRESSION or is_plain_lines(path, parser.encoding):
        return False
    try:
        return is_quick_to_examine(path, parser) and _is_worth_copying(examine_file(path, parser))
    except Failure:
        return False  # The file fails again when it is read.


def _is_worth_copying(description: FileDescription) -> bool:
    """Return whether workers can share a plain copy of a file, and would gain by it."""
    layout, packaging = description.layout, description.packaging
    if packaging.compression and packaging.compression.is_slow:
        return False  # One process can parse while it unpacks, and is done as soon.
    return layout.is_text_table and layout.can_be_shared and not packaging.is_document


def _try_to_examine(path: str, parser: Parser) -> FileDescription | None:
    try:
        return examine_file(path, parser)
    except Failure:
        return None  # The file fails again when it is read, which is where callers expect that.


def _spans_of(size: int) -> list[Span]:
    bounds = [*range(0, size, SHARE), size]
    return [Span(start, end) for start, end in pairwise(bounds)]


# Reading its parts. The batches come back in the plan's order.


AT_ONCE = 128  # Batches in one message.
WORKER_DIED = "a parsing process died; if memory is short, try --jobs 1"
WORKER_DID_NOT_START = (
    "a parsing process could not start, most likely because it has to import your script; put the "
    'script\'s work under `if __name__ == "__main__":` and any function of its Parser above that, '
    "or pass jobs=1"
)
PathsAndBatches = Iterator[tuple[str, Batch]]


def unbuffered_stdin() -> BinaryIO:
    """Return standard input unbuffered. A thread blocked in its buffer would hang Python's exit."""
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)


def can_open_in_workers(paths: list[str]) -> bool:
    """Return whether workers can open some files. Only a forked one has this process's /dev/fd."""
    if not any(path.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/")) for path in paths):
        return True
    import multiprocessing

    return multiprocessing.get_start_method() == "fork"


def _read_part(
    part: Part, parser: Parser, interruption: Interruption | None = None
) -> Iterator[Batch]:
    try:
        if part.description and part.span:
            yield from read_span(part.path, part.span, part.description, parser)
        elif part.description:
            yield from read_file(part.path, part.description, parser)
        elif part.path == "-":
            yield from _read_stream(unbuffered_stdin(), part, parser, interruption)
        else:
            with errors_naming(part.path), open_file(part.path, buffering=0) as file:
                yield from _read_stream(file, part, parser, interruption)
    except OtherFile as other:
        yield Batch(why_not_tweets=str(other))


def _read_stream(
    stream: BinaryIO, part: Part, parser: Parser, interruption: Interruption | None
) -> Iterator[Batch]:
    """Parse a stream in this process; or, if it is a large table, let workers share a copy."""
    text, description = examine_stream(parser, stream, part.path, part.may_be_live, interruption)
    if part.jobs_for_copy == 1 or not _is_worth_copying(description):
        yield from with_sizes(read_text(text, description, parser), stream)
        return
    with ExitStack() as cleanup:
        copy = cleanup.enter_context(closing(PlainCopy(text.chunks)))
        with errors_naming(part.path):
            copy.make_if_larger_than(SHARE)
        if interruption and not stream.seekable():  # Ctrl-C must not lose what the pipe brought.
            interruption.start_watching()
            cleanup.callback(interruption.stop_watching)
        if copy.is_whole:
            stored_size = stream.tell() if stream.seekable() else copy.size
            yield from _share_copy(copy, description, parser, part.jobs_for_copy, stored_size)
        else:
            whole_text = FileText(text.name, copy.chunks())
            yield from with_sizes(read_text(whole_text, description, parser), stream)


def _share_copy(
    copy: PlainCopy, description: FileDescription, parser: Parser, jobs: int, stored_size: int
) -> Iterator[Batch]:
    parts = [Part(copy.path, description, span) for span in _spans_of(copy.size)]
    with read_parts(parts, parser, jobs, interruption=None) as paths_and_batches:
        for _, batch in paths_and_batches:
            batch.size = batch.size * stored_size // copy.size  # For the progress bar.
            yield batch


@contextmanager
def read_parts(
    parts: list[Part], parser: Parser, jobs: int, interruption: Interruption | None
) -> Iterator[PathsAndBatches]:
    """Give each batch with its file's path. Workers start at once, while the caller gets ready."""
    if jobs == 1 or parts[0].jobs_for_copy > 1:  # A copy gets its workers once it has been made.
        read = partial(_read_part, parser=parser, interruption=interruption)
        yield ((part.path, batch) for part in parts for batch in read(part))
        return
    import multiprocessing  # Here, because a small input does not need it.

    workers = []
    pipes = []
    try:
        for first in range(min(jobs, len(parts))):
            our_end, their_end = multiprocessing.Pipe()
            arguments = (parts[first::jobs], parser, their_end, our_end)
            worker = multiprocessing.Process(target=_work, args=arguments, daemon=True)
            workers.append(worker)
            pipes.append(our_end)
            with suppress(EOFError, ConnectionError):  # `_receive_batches` reports the failure.
                worker.start()
            their_end.close()
        yield _receive_batches(parts, pipes, parser)
    finally:
        for worker in workers:
            if worker.is_alive():
                worker.kill()
                worker.join()


def _work(parts: list[Part], parser: Parser, pipe: Connection, parents_end: Connection) -> None:
    """Run one worker: read its parts and send their batches. A full pipe makes it wait."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parents_end.close()  # So that sending fails, and this process ends, if its parent dies.
    with suppress(ConnectionError):
        pipe.send("started")
        for part in parts:
            system.send(_in_groups(_read_part(part, parser)), pipe.send)


def _in_groups(batches: Iterator[Batch]) -> Iterator[list[bytes]]:
    """Yield lists of pickled batches. Pickling a whole list at once would take twice as long."""
    pickled = map(pickle.dumps, batches)
    for first in pickled:
        yield [first, *islice(pickled, AT_ONCE - 1)]


def _receive_batches(parts: list[Part], pipes: list[Connection], parser: Parser) -> PathsAndBatches:
    """Yield the workers' batches in order. The parts were dealt out in turn, and come back so."""
    for pipe in pipes:
        _next_message(pipe, if_missing=WORKER_DID_NOT_START)
    resume_at = None
    for part, pipe in zip(parts, cycle(pipes)):
        groups = system.receive(partial(_next_message, pipe))
        batches: Iterator[Batch] = map(pickle.loads, chain.from_iterable(groups))
        if resume_at is not None:  # The worker has started inside a record, so read the span here.
            assert part.span and part.description
            _discard(pipe)
            batches = read_span(part.path, part.span, part.description, parser, resume_at)
        for batch in batches:
            resume_at = batch.resume_at
            yield part.path, batch


def _discard(pipe: Connection) -> None:
    """Pass over a worker's next part, with any error that ended it."""
    while not isinstance(_next_message(pipe), system.EndOfItems):
        pass


def _next_message(pipe: Connection, if_missing: str = WORKER_DIED) -> object:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        raise Failure(if_missing) from None
