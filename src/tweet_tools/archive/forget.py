"""`forget`: take tweets and users out of the archive, or a topic off its tweets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from tweet_tools.archive.add import mark_all_as_partial
from tweet_tools.archive.merge import RewriteQueries, rewrite
from tweet_tools.archive.query import Archive, reading
from tweet_tools.archive.schema import COLUMNS, SOURCE_TABLES, YEAR, open_archive
from tweet_tools.store import duck

NAMED = 5  # Of the ids that are not in the archive.

# `asked_ids` and `asked_users` are what the user gave.
PLAN = """
CREATE VIEW stored AS FROM tweets UNION ALL FROM context;
CREATE TABLE gone AS
    SELECT id FROM stored WHERE id IN (FROM asked_ids) OR author_id IN (FROM asked_users);
"""
IS_GONE = "id IN (FROM gone)"


def _points_to_gone(kind: str) -> str:
    return f"({kind}_id IN (FROM gone) OR {kind}_user_id IN (FROM asked_users))"


# The retweeted or quoted user was copied from the original, so it is removed with that tweet, and
# so is the link. The user who is replied to comes from the reply itself, and stays.
POINTS_TO_GONE = f"{_points_to_gone('retweeted')} OR {_points_to_gone('quoted')}"
TWEETS_LEFT = f"""
SELECT * REPLACE (
    CASE WHEN {_points_to_gone("retweeted")} THEN NULL ELSE retweeted_user_id END
        AS retweeted_user_id,
    CASE WHEN {_points_to_gone("quoted")} THEN NULL ELSE quoted_user_id END AS quoted_user_id)
FROM job ANTI JOIN gone USING (id)"""
WITHOUT_TWEETS = RewriteQueries(
    touched=f"""
        SELECT 'tweets/' || {YEAR}, author_id FROM tweets WHERE {IS_GONE} OR {POINTS_TO_GONE}
        UNION ALL SELECT 'context', id FROM context WHERE {IS_GONE} OR {POINTS_TO_GONE}
        UNION ALL SELECT 'users', id FROM users SEMI JOIN asked_users USING (id)""",
    rows={
        "tweets": TWEETS_LEFT,
        "context": TWEETS_LEFT,
        "users": "FROM job ANTI JOIN asked_users USING (id)",
    },
    rough_rows=dict.fromkeys(SOURCE_TABLES, "FROM job"),
)
COUNTS = {
    "tweets": "SELECT count(*) FROM tweets SEMI JOIN gone USING (id)",
    "context tweets": "SELECT count(*) FROM context SEMI JOIN gone USING (id)",
    "links": f"""
        SELECT count(*) FROM network WHERE tweet_id IN (FROM gone)
            OR kind = 'retweeted'
                AND tweet_id IN (SELECT id FROM tweets WHERE {_points_to_gone("retweeted")})
            OR kind = 'quoted'
                AND tweet_id IN (SELECT id FROM tweets WHERE {_points_to_gone("quoted")})""",
    "profile snapshots": "SELECT count(*) FROM users SEMI JOIN asked_users USING (id)",
}
UNKNOWN = {
    "ids not in the archive": "FROM asked_ids ANTI JOIN gone USING (id)",
    "users with no tweet or profile": """
        FROM asked_users ANTI JOIN users USING (id)
        ANTI JOIN stored ON stored.author_id = asked_users.id""",
}
REPLIES_LEFT = """
SELECT count(*) FROM network
WHERE kind = 'replied_to' AND target_id IN (FROM asked_users) AND tweet_id NOT IN (FROM gone)"""

HAS_TOPIC = "list_has_any(topics, getvariable('topics'))"
OTHER_TOPICS = "[each FOR each IN topics IF NOT list_contains(getvariable('topics'), each)]"
WITHOUT_TOPICS = RewriteQueries(
    touched=f"SELECT 'tweets/' || {YEAR}, author_id FROM tweets WHERE {HAS_TOPIC}",
    rows={"tweets": f"SELECT * REPLACE ({OTHER_TOPICS} AS topics) FROM job"},
    rough_rows={"tweets": "FROM job"},
)


class ArchiveRemoval(NamedTuple):
    """What `forget` is about to do."""

    queries: (
        RewriteQueries | None
    )  # For the database in which it was planned. None if nothing matches.
    things: list[str]  # What goes, in words.
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class ForgetRequest:
    """What the user has asked to remove: either topics, or users and tweets."""

    topics: Sequence[str]
    users: Sequence[int | str]
    ids: Sequence[int]


def forget(
    root: str, request: ForgetRequest, *, dry_run: bool, memory: int, quiet: bool
) -> ArchiveRemoval:
    if dry_run:
        with reading(root, memory=memory) as archive:
            return plan(archive, request)
    folder = open_archive(root)
    folder.load_index()  # It must be there already.
    with folder.writing({}) as change, duck.connect(memory, change.scratch) as db:
        removal = plan(Archive(folder.root, change.index, db), request)
        if removal.queries:
            rewrite(change, db, removal.queries, quiet=quiet)
            mark_all_as_partial(change.index, without_topics=request.topics)
    return removal


def plan(archive: Archive, request: ForgetRequest) -> ArchiveRemoval:
    for table in COLUMNS:
        archive.use(table)
    if request.topics:
        return _plan_for_topics(archive, request.topics)
    return _plan_for_tweets(archive, users=archive.user_ids(request.users), ids=request.ids)


def _plan_for_tweets(
    archive: Archive, *, users: Collection[int], ids: Collection[int]
) -> ArchiveRemoval:
    db = archive.db
    for name, numbers in (("asked_users", users), ("asked_ids", ids)):
        db.register(name, pa.table({"id": pa.array(list(set(numbers)), pa.int64())}))
    db.execute(PLAN)

    counts = {name: duck.only_value(db, query) for name, query in COUNTS.items()}
    listed = ", ".join(f"{name}: {count}" for name, count in counts.items())
    notes = []
    for title, query in UNKNOWN.items():
        count = duck.only_value(db, f"SELECT count(*) FROM ({query})")
        if count:
            first = duck.rows(db, f"{query} ORDER BY ALL LIMIT {NAMED}")
            notes.append(f"{title} ({count}): {', '.join(str(number) for (number,) in first)}")
    replies = duck.only_value(db, REPLIES_LEFT)
    if replies:
        notes.append(f"others' replies to these users, which stay with their links: {replies}")
    queries = WITHOUT_TWEETS if any(counts.values()) else None
    return ArchiveRemoval(queries, things=[listed], notes=notes)


def _plan_for_topics(archive: Archive, topics: Sequence[str]) -> ArchiveRemoval:
    counts = archive.known_topics(topics)
    archive.db.execute("SET VARIABLE topics = ?", [list(counts)])
    things = [f"the topic {topic!r} from tweets: {count}" for topic, count in counts.items()]
    return ArchiveRemoval(WITHOUT_TOPICS, things=things, notes=[])
