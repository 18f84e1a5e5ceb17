"""Answers from the table `edge`: the average degree over any window, and a period's graph."""

from __future__ import annotations

import argparse
import re
import time
from calendar import timegm
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple

import average_degree as core
from average_degree import Json, Sample
from tweet_tools.graph_files import Table
from tweet_tools.warehouse.engine import DAYS, Engine, Rows

MINUTES = f"CAST({DAYS} * 1440 + hour * 60 + minute AS INT)"
MONTHS = "((year - 1970) * 12 + month - 1)"

# Time is in minutes or months since 1970, and ticks are numbered. Being seen keeps an edge or a
# node alive from tick `born` up to, but not at, tick `dies`. A row adds only the life that the one
# before it has not: so +1 and -1 at those ends, and a running sum. A node recurs far more than an
# edge, and cannot die within one window's length, so of each such stretch only the ends are kept.
EDGE_ROWS = """
SELECT t AS oldest, t AS newest, lag(t) OVER (PARTITION BY a, b ORDER BY t) AS previous
FROM (SELECT {key}(tag_a) AS a, {key}(tag_b) AS b, {time} AS t FROM edge WHERE {edges}) AS pairs"""
NODE_ROWS = """
SELECT oldest, newest, lag(newest) OVER (PARTITION BY tag ORDER BY oldest) AS previous
FROM (
    SELECT tag, min(t) AS oldest, max(t) AS newest
    FROM (
        SELECT {key}(tag_a) AS tag, {time} AS t FROM edge WHERE {firsts}
        UNION ALL SELECT {key}(tag_b), {time} FROM edge WHERE {seconds}
    ) AS ends GROUP BY tag, div(t, {window})
) AS stretches"""
CHANGES = """
WITH lives AS (
    SELECT div(greatest(oldest, coalesce(previous + {window}, oldest)), {step}) + 1 AS born,
        div(newest + {window}, {step}) + 1 AS dies
    FROM ({rows}) AS sightings
)
SELECT CASE sign WHEN 1 THEN born ELSE dies END AS tick, sum(sign)
FROM lives CROSS JOIN (SELECT 1 AS sign UNION ALL SELECT -1) AS signs
WHERE born < dies GROUP BY 1"""

# Sorting hashes is three times as fast as sorting text, and as exact if no two tags share one.
TAGS_AND_HASHES = """
SELECT count(*), count(DISTINCT xxhash64(tag))
FROM (
    SELECT tag_a AS tag FROM edge WHERE {firsts} UNION SELECT tag_b FROM edge WHERE {seconds}
) AS tags"""


class Span(NamedTuple):
    """A length of time, in calendar months or in minutes."""

    length: int
    calendar: bool

    def units(self, seconds: int) -> int:
        """Return the whole months or minutes from 1970 to a time."""
        date = time.gmtime(seconds)
        return (date.tm_year - 1970) * 12 + date.tm_mon - 1 if self.calendar else seconds // 60

    def seconds(self, units: int) -> int:
        if self.calendar:
            return timegm((1970 + units // 12, units % 12 + 1, 1, 0, 0, 0))
        return units * 60


def span(text: str) -> Span:
    if match := re.fullmatch(r"([1-9]\d{,2})(mo|y)", text):
        return Span(int(match[1]) * (12 if match[2] == "y" else 1), True)
    try:
        return Span(whole_minutes(core.positive(text, core.duration)), False)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 5m, 2h, 7d, 1mo or 1y") from None


def whole_minutes(seconds: int) -> int:
    if seconds % 60:
        raise argparse.ArgumentTypeError(
            "the warehouse counts by the minute; leave out the seconds"
        )
    return seconds // 60


def every_tick(changes: Rows, first: int, last: int) -> Iterator[Sample]:
    """Fill in the ticks between changes, except after the first tick of an empty graph."""
    tick, nodes, edges = first, 0, 0
    for change, *counts in chain(changes, [(last + 1, 0, 0)]):
        until = min(change, last + 1)
        for at in range(tick, until if edges else min(until, tick + 1)):
            yield at, nodes, edges
        tick, (nodes, edges) = until, map(int, counts)


def slices_of(engine: Engine, rows: int) -> Iterator[dict[str, str]]:
    """Share out the edges or the nodes by hash, so that no query has more rows than it can sort."""
    count = rows // engine.capacity + 1
    a, b = (f"pmod(xxhash64({tag}), {count})" for tag in ("tag_a", "tag_b"))
    for n in range(count):
        tests = {
            "edges": f"({a} + {b}) % {count} = {n}",
            "firsts": f"{a} = {n}",
            "seconds": f"{b} = {n}",
        }
        yield tests if count > 1 else dict.fromkeys(tests, "true")


def series(engine: Engine, index: Json, window: Span, step: Span) -> Iterator[Sample]:
    spans = [entry for entry in index["sources"].values() if entry["first"] is not None]
    if not spans:
        return
    first = step.units(min(entry["first"] for entry in spans)) // step.length + 1
    last = step.units(max(entry["last"] for entry in spans)) // step.length + 1
    unit = MONTHS if step.calendar else MINUTES
    ((rows,),) = engine.query("SELECT count(*) FROM edge")[1]
    found = [next(engine.query(TAGS_AND_HASHES.format(**s))[1]) for s in slices_of(engine, rows)]
    tags, hashes = map(sum, zip(*found, strict=True))
    sizes = {"key": "xxhash64" * (tags == hashes), "window": window.length, "step": step.length}

    def changes_in(query: str, most: int) -> Counter[int]:
        changes = Counter[int]()
        for part in slices_of(engine, most):
            sql = CHANGES.format(rows=query.format(time=unit, **sizes, **part), **sizes)
            changes.update({tick: int(change) for tick, change in engine.query(sql)[1]})
        return changes

    stretches = tags * ((last - first + 1) * step.length // window.length + 2)
    new_nodes = changes_in(NODE_ROWS, min(2 * rows, stretches))
    new_edges = changes_in(EDGE_ROWS, rows)
    ticks = sorted(new_nodes.keys() | new_edges.keys())
    sums = (accumulate(map(new.__getitem__, ticks)) for new in (new_nodes, new_edges))
    changes = zip(ticks, *sums, strict=True)
    for tick, nodes, edges in every_tick(changes, first, last):
        yield step.seconds(tick * step.length), nodes, edges


def period_graph(engine: Engine, since: int | None, until: int | None, least: int) -> Table:
    """Return the pairs of the minutes from `since` up to `until`, with their counts as weights."""
    start, end = since or 0, core.END_OF_TIME // 60 if until is None else until
    weights = f"""
        SELECT tag_a, tag_b, CAST(sum(count) AS BIGINT) AS weight FROM edge
        WHERE {DAYS} BETWEEN {start // 1440} AND {end // 1440}
            AND {MINUTES} >= {start:d} AND {MINUTES} < {end:d}
        GROUP BY tag_a, tag_b HAVING sum(count) >= {least:d}"""
    nodes = f"""WITH weights AS ({weights}) SELECT tag, tag AS label
        FROM (SELECT tag_a AS tag FROM weights UNION SELECT tag_b FROM weights) AS ends
        ORDER BY tag"""

    def lazily(sql: str) -> Rows:
        yield from engine.query(sql)[1]

    edges = lazily(f"{weights} ORDER BY tag_a, tag_b")
    return Table(lazily(nodes), edges, {"weight": "long"}, stored=True)
