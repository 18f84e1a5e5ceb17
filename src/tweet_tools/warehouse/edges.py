"""Build days of the table `edge` from the distinct tweets of all sources."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tweet_tools.warehouse.catalog import SECONDS_A_DAY, check_of, day_file
from tweet_tools.warehouse.engine import DAY, PAIR_COUNTS, TWEETS, Engine
from tweet_tools.warehouse.opening import Update

PAIRS_PER_TWEET = 100  # Generously; that keeps each query in memory.

# A tweet is known by its id and second; one without an id by its second, its hashtags and its rank
# among its source's `copies` of those. Where copies of an id differ in hashtags, as a retweet that
# was cut short does, each of their pairs counts once.
PAIRS = """
WITH once AS (
    SELECT id, seconds, tags, CASE WHEN id IS NULL THEN max(copies) ELSE 1 END AS copies
    FROM tweets WHERE {chosen} GROUP BY id, seconds, tags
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


def rebuild(update: Update, changed: set[int]) -> int:
    """Stage `edge` anew for some days, and for any that are lost. Return how many that is."""
    change, catalog, engine = update.change, update.catalog, update.engine
    days = sorted(changed.union(catalog.lost_days(change.root)))
    if not days:
        return 0
    sizes = tweets_by_day(engine, files_of_tweets(update, set(days)))
    for group in groups_of(days, sizes, most=engine.capacity // PAIRS_PER_TWEET):
        build_days(update, group)
    change.retired.update(map(day_file, days))
    built = [day for day in days if (change.new / day_file(day)).exists()]
    catalog.days = sorted(set(catalog.days).difference(days).union(built))
    catalog.checks |= {day: check_of(change.new / day_file(day)) for day in built}
    return len(days)


def build_days(update: Update, days: list[int]) -> None:
    wanted = set(days)
    old = [counts.kept for counts in update.catalog.old_counts() if counts.days_among(wanted)]
    update.view("counts", filter(None, old), PAIR_COUNTS)
    update.engine.view("tweets", files_of_tweets(update, wanted), TWEETS)
    listed = ", ".join(map(str, days))
    start = min(days) * SECONDS_A_DAY
    end = (max(days) + 1) * SECONDS_A_DAY  # The engines can skip row groups by these bounds.
    chosen = f"seconds >= {start} AND seconds < {end} AND div(seconds, 86400) IN ({listed})"
    sql = REBUILD.format(pairs=PAIRS.format(chosen=chosen), days=listed)
    files = update.write(sql, partition=list(DAY), order=["hour", "minute", "tag_a", "tag_b"])
    for folder, path in files.items():
        path.rename(update.change.stage(f"edge/{folder}/pairs.parquet"))


def files_of_tweets(update: Update, days: set[int]) -> list[Path]:
    """Return all that reach into some days."""
    files = [file for entry in update.catalog.sources.values() for file in entry.files]
    return [update.change.locate(file.name) for file in files if file.days_among(days)]


def tweets_by_day(engine: Engine, files: list[Path]) -> dict[int, int]:
    engine.view("tweets", files, TWEETS)
    counts = engine.query("SELECT div(seconds, 86400), count(*) FROM tweets GROUP BY 1")
    return {int(day): int(count) for day, count in counts.rows}


def groups_of(days: list[int], tweets: dict[int, int], *, most: int) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for day in days:
        if group and size + tweets.get(day, 0) > most:
            yield group
            group = []
            size = 0
        group.append(day)
        size += tweets.get(day, 0)
    yield group
