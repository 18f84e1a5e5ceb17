"""Build days of the table `edge` from the distinct tweets of all sources."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from average_degree import Json
from tweet_tools.store.folder import Change
from tweet_tools.warehouse import catalog
from tweet_tools.warehouse.engine import DAY, PAIR_COUNTS, TWEETS, Engine

PAIRS_PER_TWEET = 100  # Generously; that keeps each query in memory.

# A tweet is known by its id and second; one without an id by its second, its hashtags and its rank
# among its source's `copies` of those. Where copies of an id differ in hashtags, as a retweet that
# was cut short does, each of their pairs counts once.
PAIRS = """
WITH once AS (
    SELECT id, seconds, tags, max(copies) AS copies FROM tweets WHERE {chosen}
    GROUP BY id, seconds, tags
), disputed AS (
    SELECT id, seconds FROM once WHERE id IS NOT NULL GROUP BY id, seconds HAVING count(*) > 1
), usual AS (
    SELECT seconds, copies, tags, explode(tags) AS tag_a
    FROM once ANTI JOIN disputed USING (id, seconds)
), others AS (
    SELECT id, seconds, tags, explode(tags) AS tag_a
    FROM once SEMI JOIN disputed USING (id, seconds)
)
SELECT div(seconds, 60) AS minutes, tag_a, tag_b, copies AS count
FROM (
    SELECT seconds, copies, tag_a, explode(tags) AS tag_b FROM usual
    UNION ALL SELECT seconds, 1, tag_a, tag_b FROM (
        SELECT DISTINCT *
        FROM (SELECT id, seconds, tag_a, explode(tags) AS tag_b FROM others) AS all_pairs
    ) AS each_once
) AS both_kinds WHERE tag_a < tag_b"""
REBUILD = """
SELECT year(date) AS year, month(date) AS month, day(date) AS day,
    CAST(div(minutes % 1440, 60) AS INT) AS hour, CAST(minutes % 60 AS INT) AS minute,
    tag_a, tag_b, count
FROM (
    SELECT date_from_unix_date(CAST(div(minutes, 1440) AS INT)) AS date,
        minutes, tag_a, tag_b, CAST(sum(count) AS BIGINT) AS count
    FROM (
        SELECT * FROM ({pairs}) AS pairs
        UNION ALL SELECT * FROM counts WHERE div(minutes, 1440) IN ({days})
    ) AS all_counts GROUP BY minutes, tag_a, tag_b
) AS summed"""


def tweets_by_day(engine: Engine, files: list[Path]) -> dict[int, int]:
    engine.view("tweets", files, TWEETS)
    rows = engine.query("SELECT div(seconds, 86400), count(*) FROM tweets GROUP BY 1")[1]
    return {int(day): int(count) for day, count in rows}


def days_of(span: Json, days: Iterable[int]) -> set[int]:
    """Return those days that lie within the `first` and `last` of a source or a file."""
    if span["first"] is None:
        return set()
    return set(range(span["first"] // 86400, span["last"] // 86400 + 1)).intersection(days)


def view_days(change: Change, engine: Engine, days: Collection[int]) -> list[Path]:
    """Make the views `tweets` and `counts` of all files that reach into some days."""
    entries, wanted = change.index["sources"].values(), set(days)
    names = [file["name"] for entry in entries for file in entry["files"] if days_of(file, wanted)]
    old = [entry["counts"] for entry in entries if entry.get("counts", {}).get("kept")]
    counts = [each["kept"] for each in old if days_of(each, wanted)]
    engine.view("counts", catalog.located(change, counts), PAIR_COUNTS)
    engine.view("tweets", files := catalog.located(change, names), TWEETS)
    return files


def groups_of(days: list[int], tweets: dict[int, int], most: int) -> Iterator[list[int]]:
    group, size = list[int](), 0
    for day in days:
        if group and size + tweets.get(day, 0) > most:
            yield group
            group, size = [], 0
        group.append(day)
        size += tweets.get(day, 0)
    yield group


def rebuild(change: Change, engine: Engine, changed: set[int]) -> int:
    """Stage `edge` anew for some days, and for any that are lost. Return how many that is."""
    known = set(change.index["days"])
    if not (days := sorted(changed.union(catalog.lost_days(change.root, known)))):
        return 0
    sizes = tweets_by_day(engine, view_days(change, engine, days))
    for group in groups_of(days, sizes, engine.capacity // PAIRS_PER_TWEET):
        view_days(change, engine, group)
        listed, start, end = ", ".join(map(str, group)), group[0] * 86400, (group[-1] + 1) * 86400
        chosen = f"seconds >= {start} AND seconds < {end} AND div(seconds, 86400) IN ({listed})"
        sql = REBUILD.format(pairs=PAIRS.format(chosen=chosen), days=listed)
        order = ["hour", "minute", "tag_a", "tag_b"]
        for folder, path in catalog.stage(change, engine, sql, [*DAY], order).items():
            path.rename(change.stage(f"edge/{folder}/pairs.parquet"))
    change.retired.update(map(catalog.day_file, days))
    built = [day for day in days if (change.new / catalog.day_file(day)).exists()]
    change.index["days"] = sorted(known.difference(days).union(built))
    return len(days)
