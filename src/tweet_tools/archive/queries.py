"""Answers from the archive. Whatever a user typed reaches DuckDB as a parameter."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from average_degree import Failure, Json
from tweet_tools.archive import layout
from tweet_tools.archive.layout import REFERENCES, TWEET_METRICS, USER_METRICS
from tweet_tools.export.escaping import storable
from tweet_tools.export.graph_files import GraphRows
from tweet_tools.store import duck

Tests = dict[str, Any]  # Conditions in SQL, each with the value of its one parameter.


def iso(column: str) -> str:
    return f"strftime(make_timestamp(epoch_us({column})), '%Y-%m-%dT%H:%M:%S.000Z')"


def folded(texts: str) -> str:
    """Go through upper case, so that a letter with two lower cases has one."""
    return f"[lower(upper(each)) FOR each IN {texts}]"


def metrics(names: tuple[str, ...]) -> str:
    listed = ", ".join(names)
    return f"CASE WHEN coalesce({listed}) IS NOT NULL THEN struct_pack({listed}) END"


POINTERS = ", ".join(
    f"{{type: '{kind}', id: {reference.tweet_column}::VARCHAR}}"
    for kind, reference in REFERENCES.items()
)
# Merging into an empty object leaves out the fields that are null.
TWEET_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, author_id: author_id::VARCHAR, created_at: {iso("created_at")},
    text: text, lang: lang, source: source, conversation_id: conversation_id::VARCHAR,
    in_reply_to_user_id: in_reply_to_user_id::VARCHAR,
    referenced_tweets: nullif([each FOR each IN [{POINTERS}] IF each.id IS NOT NULL], []),
    edit_history_tweet_ids: edit_history_tweet_ids::VARCHAR[],
    public_metrics: {metrics(TWEET_METRICS)},
    entities: {{hashtags: [{{tag: each}} FOR each IN hashtags]}}, topics: topics
}}))"""
USER_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, username: username, name: name, location: location, verified: verified,
    created_at: {iso("created_at")}, public_metrics: {metrics(USER_METRICS)},
    last_seen: {iso("last_seen")}
}}))"""
# Sources do not say when a profile was crawled, but its count of tweets nearly always grows.
OLDEST_FIRST = (
    "tweet_count NULLS FIRST, last_seen NULLS FIRST, followers_count NULLS FIRST, username"
)


@dataclass
class Archive:
    root: Path
    index: Json
    db: duck.Connection

    def use(self, table: str, key: int | None = None) -> None:
        """Make a table a view: all its files, or only those that can hold a key."""
        files = [self.root / name for name in layout.files(self.index, table, key)]
        duck.view(self.db, table, files, layout.COLUMNS[table])

    def topics(self) -> dict[str, int]:
        self.use("tweets")
        topics = "SELECT topic, count(*) FROM (SELECT unnest(topics) AS topic FROM tweets)"
        return dict(duck.rows(self.db, f"{topics} GROUP BY ALL ORDER BY ALL"))

    def choose(
        self,
        *,
        topics: Sequence[str] = (),
        since: int | None = None,
        until: int | None = None,
        hashtags: Sequence[str] = (),
        match_case: bool = False,
    ) -> Tests:
        """Return the tests for tweets of a period, with any of some topics and of some hashtags."""
        tests: Tests = {}
        if topics:
            tests["list_has_any(topics, ?)"] = self.known_topics(topics)
        if hashtags:
            stored, asked = "hashtags", "?::VARCHAR[]"
            if not match_case:
                stored, asked = folded(stored), folded(asked)
            wanted = [storable(tag.removeprefix("#")) for tag in hashtags]
            tests[f"list_has_any({stored}, {asked})"] = wanted
        if since is not None:
            tests["created_at >= to_timestamp(?)"] = since
        if until is not None:
            tests["created_at < to_timestamp(?)"] = until
        return tests

    def known_topics(self, topics: Sequence[str]) -> list[str]:
        """Return some topics as they are stored. One that no tweet has is most likely mistyped."""
        known = self.topics()
        stored = list(map(storable, topics))
        for topic in stored:
            if topic not in known:
                listed = ", ".join(map(repr, known)) or "none"
                raise Failure(f"no tweet has the topic {topic!r}; the archive has: {listed}")
        return stored

    def tweets(self, user: int | None, tests: Tests) -> Iterator[str]:
        """Yield bare v2 tweets as JSON, in time order. A year at a time keeps the sort small."""
        if user is not None:
            tests = tests | {"author_id = ?": user}
        chosen = f"FROM tweets WHERE {' AND '.join(tests) or 'true'} ORDER BY created_at, id"
        names = layout.files(self.index, "tweets", user)
        for _, year in groupby(names, lambda name: Path(name).parent):
            duck.view(self.db, "tweets", [self.root / name for name in year], layout.TWEET)
            for (line,) in duck.rows(self.db, f"SELECT {TWEET_JSON} {chosen}", [*tests.values()]):
                yield line

    def user_id(self, user: int | str) -> int:
        """Return the id of a user who is given by id or by name."""
        if isinstance(user, int):
            return user
        self.use("users")
        query = "SELECT DISTINCT id FROM users WHERE lower(username) = lower(?) ORDER BY id"
        ids = [int(number) for (number,) in duck.rows(self.db, query, [storable(user)])]
        if not ids:
            raise Failure(f"no stored profile has had the name {user!r}; give an id")
        if len(ids) > 1:
            users = ", ".join(map(str, ids))
            raise Failure(f"the users {users} have had the name {user!r}; give an id")
        return ids[0]

    def user(self, number: int) -> Json:
        self.use("users", number)
        query = f"SELECT {USER_JSON} FROM users WHERE id = ? ORDER BY {OLDEST_FIRST}"
        snapshots = [json.loads(text) for (text,) in duck.rows(self.db, query, [number])]
        if not snapshots:
            raise Failure(f"no profile of user {number} is stored; add a source that has one")
        return {**snapshots[-1], "snapshots": snapshots}

    def network(self, user: int | None, tests: Tests) -> GraphRows:
        """Return the links of some tweets, or those from and to one user, counted by kind."""
        for table in ("network", "users", "tweets"):
            self.use(table)
        chosen = f"tweet_id IN (SELECT id FROM tweets WHERE {' AND '.join(tests)})"
        self.db.execute(
            f"""CREATE TABLE links AS SELECT source_id, target_id, kind, count(*) AS weight
            FROM network WHERE {chosen if tests else "true"}
                AND coalesce(? IN (source_id, target_id), true) GROUP BY ALL""",
            [*tests.values(), user],
        )
        nodes = f"""
            SELECT id, coalesce(username, id::VARCHAR)
            FROM (SELECT source_id AS id FROM links UNION SELECT target_id FROM links)
            LEFT JOIN (FROM users WHERE username IS NOT NULL) USING (id)
            QUALIFY lead(id) OVER (PARTITION BY id ORDER BY {OLDEST_FIRST}) IS NULL ORDER BY id"""
        return GraphRows(
            nodes=duck.rows(self.db, nodes),
            edges=duck.rows(self.db, "FROM links ORDER BY ALL"),
            edge_columns={"kind": "string", "weight": "long"},
            is_directed=True,
        )

    def info(self) -> Json:
        def rows(shelf: str) -> int:
            return sum(bucket.rows for bucket in layout.buckets(self.index, shelf))

        for table in ("users", "network"):
            self.use(table)
        counts = "SELECT (SELECT count(DISTINCT id) FROM users), (SELECT count(*) FROM network)"
        ((users, links),) = duck.rows(self.db, counts)
        shelves = layout.shelves(self.index, "tweets")
        years = {shelf.removeprefix("tweets/"): rows(shelf) for shelf in shelves}
        names = [name for table in layout.COLUMNS for name in layout.files(self.index, table)]
        return {
            "version": self.index["version"],
            "tweets": sum(years.values()),
            "years": years,
            "topics": self.topics(),
            "context_tweets": rows("context"),
            "users": users,
            "user_snapshots": rows("users"),
            "links": links,
            "files": len(names),
            "bytes": sum((self.root / name).stat().st_size for name in names),
        }


@contextmanager
def reading(root: str | Path, *, memory: int) -> Iterator[Archive]:
    folder = layout.open_archive(root)
    with folder.reading() as index, duck.connect(memory) as db:
        yield Archive(folder.root, index, db)
