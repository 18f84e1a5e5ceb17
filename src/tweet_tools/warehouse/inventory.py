"""What a warehouse holds of each of its sources."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from average_degree import Json
from tweet_reader.times import format_time
from tweet_tools.warehouse.catalog import Catalog, Dated, Entry
from tweet_tools.warehouse.engine import Engine
from tweet_tools.warehouse.opening import find_days, require_files

DISTINCT_TWEETS = """
SELECT source, sum(tweets) FROM (
    SELECT source, CASE WHEN id IS NULL THEN max(copies) ELSE 1 END AS tweets FROM by_source
    GROUP BY source, id, seconds, CASE WHEN id IS NULL THEN tags END
) AS each_once GROUP BY source"""


def count_tweets(root: Path, sources: Mapping[str, Entry], engine: Engine) -> dict[str, int]:
    """Return each source's distinct tweets with a pair, if it is known by tweets, not counts."""
    paths = [path for path, entry in sources.items() if entry.stamp is not None]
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


def span_of(dated: Dated) -> Json:
    if dated.first is None or dated.last is None:
        return {"first": None, "last": None}
    return {"first": format_time(dated.first), "last": format_time(dated.last)}


def describe(root: Path, catalog: Catalog, engine: Engine) -> Json:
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
