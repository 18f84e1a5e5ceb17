"""Query the warehouse: the average degree over any window, a period's graph, SQL, and `info`."""

import argparse
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from average_degree import END_OF_TIME, Failure, Json
from tweet_reader.model.times import format_time
from tweet_tools.analysis.calendar import Length, step_length
from tweet_tools.analysis.degree_series import GraphSize
from tweet_tools.export.graph_files import GraphRows
from tweet_tools.warehouse.catalog import Catalog, SourceEntry, TimeRange, day_file
from tweet_tools.warehouse.engine import DAYS, Engine, Rows
from tweet_tools.warehouse.update import require_files
from tweet_tools.warehouse.upgrade import find_days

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


def length_in_minutes(text: str) -> Length:
    """Read a length as the other commands do, and refuse one that is no whole number of minutes."""
    length = step_length(text)
    whole_minutes(length.seconds)
    return length


def _units_in(length: Length) -> int:
    """Return months or minutes, in which the queries count."""
    return length.count if length.is_in_months else length.seconds // 60


def whole_minutes(seconds: int) -> int:
    if seconds % 60:
        cure = "leave out the seconds"
        raise argparse.ArgumentTypeError(f"the warehouse counts by the minute; {cure}")
    return seconds // 60


def series(
    engine: Engine, catalog: Catalog, *, window: Length, step: Length
) -> Iterator[GraphSize]:
    """Yield the size of the graph in the window that ends at each step."""
    period = catalog.period()
    if period.first is None or period.last is None:
        return
    ticks = range(step.number_at(period.first) + 1, step.number_at(period.last) + 2)
    (rows,) = engine.query("SELECT count(*) FROM edge").only_row()
    tags, hashes = _count_tags_and_hashes(engine, rows)
    # Weeks start on Monday, which 1970 did not. Counting from the multiple before keeps every
    # time positive, as the engines' division needs, and adds one to each tick's number.
    minutes = f"({MINUTES} - {step.multiple(-1) // 60})"
    parameters = {
        "key": "xxhash64" if tags == hashes else "",
        "time": f"({MONTHS} + {step.count})" if step.is_in_months else minutes,
        "window": _units_in(window),
        "step": _units_in(step),
    }

    def changes_in(query: str, most_rows: int) -> Counter[int]:
        changes = Counter[int]()
        for tests in _slices_of(engine, most_rows):
            sql = CHANGES.format(rows=query.format(**parameters, **tests), **parameters)
            for tick, change in engine.query(sql).rows:
                changes[tick - 1] += int(change)
        return changes

    stretches = tags * (len(ticks) * _units_in(step) // _units_in(window) + 2)
    new_nodes = changes_in(NODE_ROWS, min(2 * rows, stretches))
    new_edges = changes_in(EDGE_ROWS, rows)
    for tick, nodes, edges in _running_sums(ticks, new_nodes, new_edges):
        yield GraphSize(step.multiple(tick), nodes, edges)


def _count_tags_and_hashes(engine: Engine, rows: int) -> tuple[int, int]:
    tags = hashes = 0
    for tests in _slices_of(engine, rows):
        more_tags, more_hashes = engine.query(TAGS_AND_HASHES.format(**tests)).only_row()
        tags += more_tags
        hashes += more_hashes
    return tags, hashes


def _slices_of(engine: Engine, rows: int) -> Iterator[dict[str, str]]:
    """Share out the edges or the nodes by hash, so that no query has more rows than it can sort.
    Yield each slice's tests in SQL: for an edge, for its first hashtag, and for its second."""
    count = rows // engine.capacity + 1
    if count == 1:
        yield {"edges": "true", "firsts": "true", "seconds": "true"}
        return
    first = f"pmod(xxhash64(tag_a), {count})"
    second = f"pmod(xxhash64(tag_b), {count})"
    for number in range(count):
        yield {
            "edges": f"({first} + {second}) % {count} = {number}",
            "firsts": f"{first} = {number}",
            "seconds": f"{second} = {number}",
        }


def _running_sums(
    ticks: range, new_nodes: Counter[int], new_edges: Counter[int]
) -> Iterator[GraphSize]:
    """Yield the graph's size at each numbered tick; but of an empty stretch, only at the first."""
    changes = sorted(tick for tick in {*new_nodes, *new_edges} if tick < ticks.stop)
    nodes = edges = 0
    start = ticks.start
    for change in [*changes, ticks.stop]:
        unchanged = range(start, change)
        for tick in unchanged if edges else unchanged[:1]:
            yield GraphSize(tick, nodes, edges)
        nodes += new_nodes[change]
        edges += new_edges[change]
        start = change


def period_graph(engine: Engine, since: int | None, until: int | None, *, least: int) -> GraphRows:
    """Return the pairs of the minutes from `since` up to `until`, with their counts as weights."""
    start = since or 0
    end = END_OF_TIME // 60 if until is None else until
    weights = f"""
        SELECT tag_a, tag_b, CAST(sum(count) AS BIGINT) AS weight FROM edge
        WHERE {DAYS} BETWEEN {start // 1440} AND {end // 1440}
            AND {MINUTES} >= {start:d} AND {MINUTES} < {end:d}
        GROUP BY tag_a, tag_b HAVING sum(count) >= {least:d}"""
    nodes = f"""WITH weights AS ({weights}) SELECT tag, tag AS label
        FROM (SELECT tag_a AS tag FROM weights UNION SELECT tag_b FROM weights) AS ends
        ORDER BY tag"""

    def lazily(sql: str) -> Rows:
        yield from engine.query(sql).rows

    return GraphRows(
        nodes=lazily(nodes),
        edges=lazily(f"{weights} ORDER BY tag_a, tag_b"),
        edge_columns={"weight": "long"},
        is_storable=True,
    )


# A user's SQL runs as a subquery, so that it cannot be a statement that writes.


TOKEN = re.compile(
    r"""'[^']*' | "[^"]*" | `[^`]*`                   # A string, or a quoted name.
    | (?P<idle> --[^\n]* | /\*.*?\*/ | ; )            # A comment, or a semicolon.
    | \S""",
    re.VERBOSE | re.DOTALL,
)


def as_subquery(engine: Engine, query: str) -> str:
    """Wrap a user's query, without its final semicolons and comments. Refuse several statements."""
    ends = [token.end() for token in TOKEN.finditer(query) if not token["idle"]]
    sql = f"SELECT * FROM (\n{query[: max(ends, default=0)]}\n) AS answer"
    if not ends or not engine.is_one_statement(sql):
        raise Failure("give exactly one query, such as: select count(*) from edge")
    return sql


# What the warehouse holds of each source.


DISTINCT_TWEETS = """
SELECT source, sum(tweets) FROM (
    SELECT source, CASE WHEN tweet IS NULL THEN max(copies) ELSE 1 END AS tweets
    FROM (SELECT *, coalesce(id, CAST(key AS STRING)) AS tweet FROM by_source) AS named
    GROUP BY source, tweet, seconds, CASE WHEN tweet IS NULL THEN tags END
) AS each_once GROUP BY source"""


def count_tweets(root: Path, sources: Mapping[str, SourceEntry], engine: Engine) -> dict[str, int]:
    """Return each source's distinct tweets with a pair, if it is known by tweets, not counts."""
    paths = [path for path, entry in sources.items() if entry.reading or entry.has_moved_away]
    numbers = {}
    for number, path in enumerate(paths):
        for file in sources[path].files:
            numbers[root / file.name] = number
    counts = dict.fromkeys(paths, 0)
    if numbers:
        engine.view_by_source("by_source", numbers)
        for number, tweets in engine.query(DISTINCT_TWEETS).rows:
            counts[paths[number]] = int(tweets)
    return counts


def span_of(dated: TimeRange) -> Json:
    if dated.first is None or dated.last is None:
        return {"first": None, "last": None}
    return {"first": format_time(dated.first), "last": format_time(dated.last)}


def describe(root: Path, catalog: Catalog, engine: Engine) -> Json:
    """Return what `edge-warehouse info` prints."""
    require_files(catalog, root.joinpath)
    find_days(root, catalog, engine)
    counts = count_tweets(root, catalog.sources, engine)
    sources = []
    for path, entry in sorted(catalog.sources.items()):
        source = {
            "path": path,
            **span_of(entry),
            "tweets": counts.get(path),
            "tweets_read": entry.tweets_read,
            "has_old_counts": bool(entry.counts and entry.counts.kept),
        }
        sources.append(source)
    return {
        "version": catalog.version,
        "ignore_case": catalog.ignore_case,
        **span_of(catalog.period()),
        "days": len(catalog.days),
        "sources": sources,
    }


def open_edge(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Make the view `edge` of the days that the index lists, unless one is lost."""
    find_days(root, catalog, engine)
    for day in catalog.lost_days(root):
        cure = f"rebuild it with: edge-warehouse rollup {shlex.quote(str(root))} /dev/null"
        raise Failure(f"{root / day_file(day)} is missing, or is not what was written; {cure}")
    engine.view_edge(root, catalog.days)


def refuse_strays(root: Path, catalog: Catalog) -> None:
    """Refuse a file under `edge` that the index does not list, because Hive would count it."""
    listed = {root / day_file(day) for day in catalog.days}
    for path in root.glob("edge/**/[!._]*"):
        if path.is_file() and path not in listed:
            raise Failure(f"{path} is not in the index, and Hive would count it; move it away")
