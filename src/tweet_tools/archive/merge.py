"""The second half of `add`: work the scratch files into the buckets that they touch."""

from __future__ import annotations

from tweet_tools.archive import layout
from tweet_tools.archive.layout import COLUMNS, FROM_ORIGINAL, SOURCE_TABLES, YEAR
from tweet_tools.archive.rewriting import Recipe, rewrite
from tweet_tools.store import duck
from tweet_tools.store.folder import Change

TARGETS = "unnest([replied_to_id, retweeted_id, quoted_id])"

# `in_TABLE` is what the sources hold, and `old_TABLE` what the archive does.
PLAN = f"""
CREATE VIEW arrived AS FROM in_tweets UNION ALL FROM in_context;
CREATE TABLE arrived_ids AS SELECT id FROM arrived;

-- A tweet that was ever collected is no mere context: all its copies go to `tweets`.
CREATE TABLE promoted AS
    SELECT id FROM (SELECT id FROM in_tweets UNION ALL SELECT id FROM old_tweets)
    SEMI JOIN in_context USING (id)
    UNION SELECT id FROM old_context SEMI JOIN in_tweets USING (id);
CREATE VIEW new_tweets AS FROM in_tweets UNION ALL
    FROM (FROM in_context UNION ALL FROM old_context) SEMI JOIN promoted USING (id);

-- Copies that disagree on author or time must still meet, in one place.
CREATE TABLE disputed AS
    SELECT id, max(author_id) AS author_id, max(created_at) AS created_at
    FROM (FROM new_tweets UNION ALL FROM old_tweets SEMI JOIN arrived_ids USING (id))
    GROUP BY id HAVING min(author_id) < max(author_id) OR min(created_at) < max(created_at);

-- Stored tweets that point to a tweet which has just arrived.
CREATE TABLE waiting AS
    FROM (SELECT author_id, created_at, {TARGETS} AS id FROM old_tweets)
    SEMI JOIN arrived_ids USING (id);

-- Each distinct version of the tweets that those, and the new ones, point to.
CREATE TABLE originals AS
    SELECT DISTINCT id, author_id, hashtags, hashtag_source + {FROM_ORIGINAL} AS hashtag_source
    FROM (FROM arrived UNION ALL FROM old_tweets UNION ALL FROM old_context)
    SEMI JOIN (SELECT {TARGETS} AS id FROM new_tweets UNION SELECT id FROM waiting) USING (id);
"""

TOUCHED = f"""
SELECT 'tweets/' || year, key FROM (
    SELECT DISTINCT {YEAR} AS year, author_id AS key FROM (
        SELECT author_id, created_at FROM new_tweets
        UNION ALL SELECT author_id, created_at FROM waiting
        UNION ALL SELECT author_id, created_at FROM disputed
        UNION ALL SELECT author_id, created_at FROM old_tweets SEMI JOIN disputed USING (id)
    )
)
UNION ALL SELECT 'context', id FROM in_context ANTI JOIN promoted USING (id)
UNION ALL SELECT 'context', id FROM old_context SEMI JOIN promoted USING (id)
UNION ALL SELECT 'users', id FROM in_users
"""

# A table's rows, new and old, where `job` is the old buckets being rewritten. A tweet comes once
# for each version of its original, and those copies are merged like any others. An original with
# no entities and no hashtags may just lack its text, so it takes nothing away from a retweet.
BETTER = f"""o.hashtag_source < {2 * FROM_ORIGINAL}
    AND (o.hashtag_source > {FROM_ORIGINAL} OR len(o.hashtags) > 0)
    AND ({layout.rank("o.hashtag_source")}, len(o.hashtags), o.hashtags)
        > ({layout.rank("t.hashtag_source")}, len(t.hashtags), t.hashtags)"""
ROWS = {
    "tweets": f"""
        SELECT t.* REPLACE (
            greatest(t.in_reply_to_user_id, r.author_id) AS in_reply_to_user_id,
            greatest(t.retweeted_user_id, o.author_id) AS retweeted_user_id,
            greatest(t.quoted_user_id, q.author_id) AS quoted_user_id,
            CASE WHEN {BETTER} THEN o.hashtags ELSE t.hashtags END AS hashtags,
            CASE WHEN {BETTER} THEN o.hashtag_source ELSE t.hashtag_source END AS hashtag_source)
        FROM (
            FROM (FROM new_tweets UNION ALL FROM job) ANTI JOIN disputed USING (id)
            UNION ALL
            SELECT copy.* REPLACE (d.author_id AS author_id, d.created_at AS created_at)
            FROM (FROM new_tweets UNION ALL FROM old_tweets) copy JOIN disputed d USING (id)
        ) t
        LEFT JOIN originals r ON r.id = t.replied_to_id
        LEFT JOIN originals o ON o.id = t.retweeted_id
        LEFT JOIN originals q ON q.id = t.quoted_id""",
    "context": "FROM (FROM in_context UNION ALL FROM job) ANTI JOIN promoted USING (id)",
    "users": """SELECT * EXCLUDE (last_seen), max(last_seen) AS last_seen
        FROM (FROM in_users UNION ALL FROM job) GROUP BY ALL""",
}
ROUGH_ROWS = {
    "tweets": "FROM new_tweets UNION ALL FROM job",
    "context": "FROM in_context UNION ALL FROM job",
    "users": "FROM in_users UNION ALL FROM job",
}


def merge(change: Change, incoming: int, *, memory: int, quiet: bool) -> None:
    """Stage every bucket that the `incoming` rows in the scratch folder change.

    `memory` is DuckDB's, in MB. Python, pyarrow and a bucket's worth of rows come on top.
    """
    with duck.connect(memory, change.scratch) as db:
        for table in SOURCE_TABLES:
            arrived = change.scratch.glob(f"*/{table}-*.parquet")
            stored = [change.root / name for name in layout.files(change.index, table)]
            duck.view(db, f"in_{table}", arrived, COLUMNS[table])
            duck.view(db, f"old_{table}", stored, COLUMNS[table])
        db.execute(PLAN)
        rewrite(change, db, Recipe(TOUCHED, ROWS, ROUGH_ROWS), incoming=incoming, quiet=quiet)
