"""Build days of the table `edge` from the distinct tweets of all sources."""

from collections.abc import Iterator

from tweet_tools.warehouse import upgrade
from tweet_tools.warehouse.catalog import SECONDS_A_DAY, TweetsFile, check_of, day_file
from tweet_tools.warehouse.engine import DAY, PAIR_COUNTS
from tweet_tools.warehouse.update import PAIRS, Update

PAIRS_PER_TWEET = 100  # Generously; that keeps each query in memory.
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


def rebuild(update: Update) -> int:
    """Stage `edge` anew for the days that have changed or are lost. Return how many that is."""
    change, catalog, engine = update.change, update.catalog, update.engine
    days = sorted(update.changed_days.union(catalog.lost_days(change.root)))
    if not days:
        return 0
    sizes = _tweets_by_day(update, _files_of_tweets(update, set(days)))
    for group in _groups_of(days, sizes, most=engine.capacity // PAIRS_PER_TWEET):
        _build_days(update, group)
    change.retired.update(map(day_file, days))
    built = [day for day in days if (change.new / day_file(day)).exists()]
    catalog.days = sorted(set(catalog.days).difference(days).union(built))
    catalog.checks |= {day: check_of(change.new / day_file(day)) for day in built}
    return len(days)


def _build_days(update: Update, days: list[int]) -> None:
    wanted = set(days)
    old = [counts.kept for counts in update.catalog.old_counts() if counts.days_among(wanted)]
    update.view("counts", filter(None, old), PAIR_COUNTS)
    listed = ", ".join(map(str, days))
    start = min(days) * SECONDS_A_DAY
    end = (max(days) + 1) * SECONDS_A_DAY  # The engines can skip row groups by these bounds.
    chosen = f"seconds >= {start} AND seconds < {end} AND div(seconds, 86400) IN ({listed})"
    tweets = upgrade.tweets_of_all_versions(update, _files_of_tweets(update, wanted), chosen)
    sql = REBUILD.format(pairs=PAIRS.format(tweets=tweets), days=listed)
    files = update.write(sql, partition=list(DAY), order=["hour", "minute", "tag_a", "tag_b"])
    for folder, path in files.items():
        path.rename(update.change.stage(f"edge/{folder}/pairs.parquet"))


def _files_of_tweets(update: Update, days: set[int]) -> list[TweetsFile]:
    """Return all that reach into some days."""
    files = [file for entry in update.catalog.sources.values() for file in entry.files]
    return [file for file in files if file.days_among(days)]


def _tweets_by_day(update: Update, files: list[TweetsFile]) -> dict[int, int]:
    update.view("tweets", [file.name for file in files], {"seconds": "BIGINT"})
    counts = update.engine.query("SELECT div(seconds, 86400), count(*) FROM tweets GROUP BY 1")
    return {int(day): int(count) for day, count in counts.rows}


def _groups_of(days: list[int], tweets: dict[int, int], *, most: int) -> Iterator[list[int]]:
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
