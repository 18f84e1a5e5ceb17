"""Decide, before anything is read, in which parts and in which order files will be."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from average_degree import Failure
from tweet_reader.description import Description, examine_file
from tweet_reader.parser import Parser
from tweet_reader.raw.lines import Span
from tweet_reader.raw.packaging import is_plain_lines

SHARE = 8 << 20  # Bytes of a large file that one worker takes at a time.


class Part(NamedTuple):
    """One piece of work: a whole file, or a span of one."""

    path: str
    description: Description | None = None  # Without it, the file is examined as it is read.
    span: Span | None = None
    may_be_live: bool = False  # Whether somebody may be waiting for each of a pipe's tweets.


class Plan(NamedTuple):
    parts: list[Part]
    order: str | None  # "file" or "time"; or None, while no file has proved to be a collection.
    next_starts: dict[str, int]  # For each stream but the last: the first time of the next one.


def make_plan(
    sizes: dict[str, int], parser: Parser, order: str | None, jobs: int, *, may_be_live: bool
) -> Plan:
    """Plan for some files, given their sizes. A file is examined only if the plan depends on it."""
    parts: dict[str, list[Part]] = {}
    first_times = dict.fromkeys(sizes, 0)  # Those unknown come first: they may settle the order.
    for path, size in sizes.items():
        may_be_shared = jobs > 1 and size > SHARE and is_plain_lines(path)
        may_move = len(sizes) > 1 and size > 0 and not order
        description = try_to_examine(path, parser) if may_be_shared or may_move else None
        parts[path] = [Part(path, description, may_be_live=may_be_live)]
        if description is None:
            continue
        layout = description.layout
        if may_be_shared and layout.can_be_shared and description.packaging.is_plain_lines:
            parts[path] = [Part(path, description, span) for span in spans_of(size)]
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


def try_to_examine(path: str, parser: Parser) -> Description | None:
    try:
        return examine_file(path, parser)
    except Failure:
        return None  # It fails again when it is read, which is where callers expect that.


def spans_of(size: int) -> list[Span]:
    bounds = [*range(0, size, SHARE), size]
    return [Span(start, end) for start, end in pairwise(bounds)]
