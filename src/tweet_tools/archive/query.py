"""Query the archive. Whatever a user typed reaches DuckDB as a parameter."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from average_degree import Failure, Json
from tweet_reader.hashtags import FROM_ENTITIES, FROM_ORIGINAL
from tweet_reader.store_files import archive_files
from tweet_tools.archive import schema
from tweet_tools.archive.schema import REFERENCES, TWEET_METRICS, USER_METRICS
from tweet_tools.export.graph_files import GraphRows
from tweet_tools.export.text import storable
from tweet_tools.store import duck

Tests = dict[str, Sequence[Any]]  # Conditions in SQL, each with the values of its parameters.


def _folded(texts: str) -> str:
    """Return SQL that folds the case of a list. Going through upper case joins ς and σ."""
    return f"[lower(upper(each)) FOR each IN {texts}]"


def _all_of(tests: Tests) -> str:
    return " AND ".join(tests) or "true"


def _values_of(tests: Tests) -> list[Any]:
    return [value for values in tests.values() for value in values]


def _among(numbers: Sequence[int]) -> str:
    """Return SQL's `IN` with a parameter for each number, which is much quicker than one list."""
    return f"IN ({', '.join('?' for _ in numbers)})"


# Snapshots go by `last_seen`. One without it goes among them by its count of tweets, which grows
# unless tweets are deleted; so it is compared with the highest count that the others had reached.
SNAPSHOTS = """
SELECT *, CASE WHEN last_seen IS NULL THEN tweet_count
    ELSE max(tweet_count) OVER (PARTITION BY id ORDER BY last_seen NULLS LAST) END AS reached
FROM users WHERE {chosen}"""
TIE_BREAKERS = ["tweet_count", "followers_count", *schema.USER]
OLDEST_FIRST = ", ".join(f"{key} NULLS FIRST" for key in ["reached", "last_seen", *TIE_BREAKERS])

IS_CONTEXT = "parse_filename(parse_dirpath(filename)) = 'context'"

# The v1.1 API names no conversation, so a reply without one belongs to that of its parent.
THREAD = """
CREATE TABLE thread AS
WITH RECURSIVE stored AS NOT MATERIALIZED (FROM tweets UNION ALL FROM context),
replies AS MATERIALIZED (
    SELECT id, replied_to_id FROM stored
    WHERE conversation_id IS NULL AND replied_to_id IS NOT NULL AND retweeted_id IS NULL
),
thread(id) AS (
    (SELECT unnest($1::BIGINT[]) UNION SELECT id FROM stored WHERE conversation_id IN $1)
    UNION SELECT replies.id FROM replies JOIN thread ON replied_to_id = thread.id
)
FROM thread"""


@dataclass
class Archive:
    """An archive that is open for queries."""

    root: Path
    index: Json
    db: duck.Connection

    def use(self, table: str, keys: Sequence[int] = ()) -> list[Path]:
        """Make a table a view of its files, or of those that can hold some keys. Return them."""
        files = archive_files(self.root, schema.files(self.index, table, keys))
        duck.view(self.db, table, files, schema.COLUMNS[table])
        return files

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
        ids: Sequence[int] = (),
        conversations: Sequence[int] = (),
    ) -> Tests:
        """Return the tests for tweets of a period, that match something in each list given."""
        tests: Tests = {}
        if topics:
            tests["list_has_any(topics, ?)"] = [list(self.known_topics(topics))]
        if hashtags:
            stored, asked = "hashtags", "?::VARCHAR[]"
            if not match_case:
                stored, asked = _folded(stored), _folded(asked)
            wanted = [storable(tag.removeprefix("#")) for tag in hashtags]
            tests[f"list_has_any({stored}, {asked})"] = [wanted]
        if since is not None:
            tests["created_at >= to_timestamp(?)"] = [since]
        if until is not None:
            tests["created_at < to_timestamp(?)"] = [until]
        if ids:
            tests[f"id {_among(ids)}"] = ids
        if conversations:
            self.use("tweets")
            self.use("context")
            self.db.execute(THREAD, [conversations])
            in_thread = f"coalesce(conversation_id {_among(conversations)}, id IN (FROM thread))"
            tests[in_thread] = conversations
        return tests

    def known_topics(self, topics: Sequence[str]) -> dict[str, int]:
        """Return some topics as they are stored, with their numbers of tweets. One that no tweet
        has is most likely mistyped."""
        known = self.topics()
        stored = list(map(storable, topics))
        for topic in stored:
            if topic not in known:
                listed = ", ".join(map(repr, known)) or "none"
                raise Failure(f"no tweet has the topic {topic!r}; the archive has: {listed}")
        return {topic: known[topic] for topic in stored}

    def tweets(
        self, users: Sequence[int], tests: Tests, *, with_context: bool = False
    ) -> Iterator[str]:
        """Yield bare v2 tweets as JSON, in time order. A year at a time keeps the sort small."""
        if users:
            tests = tests | {f"author_id {_among(users)}": users}
        collected = archive_files(self.root, schema.files(self.index, "tweets", users))
        years = set(map(schema.year_of, collected))
        context = []
        if with_context:
            context = self.use("context")
            in_context = duck.rows(self.db, f"SELECT DISTINCT {schema.YEAR} FROM context")
            years.update(year for (year,) in in_context)
        for year in sorted(years):
            # One scan of both kinds of file, because DuckDB runs out of memory on sorting a union.
            files = [path for path in collected if schema.year_of(path) == year] + context
            rows = duck.with_file_names(self.db, files).filter(schema.within_year(year))
            rows.select(f"*, {IS_CONTEXT} AS is_context").create_view("of_year")
            chosen = f"FROM of_year WHERE {_all_of(tests)} ORDER BY created_at, id"
            for (line,) in duck.rows(self.db, f"SELECT {TWEET_JSON} {chosen}", _values_of(tests)):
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

    def user_ids(self, users: Iterable[int | str]) -> list[int]:
        return list(map(self.user_id, users))

    def user(self, number: int) -> Json:
        self.use("users", [number])
        own = SNAPSHOTS.format(chosen="id = ?")
        query = f"SELECT {USER_JSON} FROM ({own}) ORDER BY {OLDEST_FIRST}"
        snapshots = [json.loads(text) for (text,) in duck.rows(self.db, query, [number])]
        if not snapshots:
            raise Failure(f"no profile of user {number} is stored; add a source that has one")
        return {**snapshots[-1], "snapshots": snapshots}

    def network(self, users: Sequence[int], tests: Tests) -> GraphRows:
        """Return the links of some tweets, or those from and to some users, counted by kind."""
        for table in ("network", "users", "tweets"):
            self.use(table)
        chosen = "true"
        values = _values_of(tests)
        if tests:
            chosen += f" AND tweet_id IN (SELECT id FROM tweets WHERE {_all_of(tests)})"
        if users:
            chosen += f" AND (source_id {_among(users)} OR target_id {_among(users)})"
            values += [*users, *users]
        self.db.execute(
            f"""CREATE TABLE links AS SELECT source_id, target_id, kind, count(*) AS weight
            FROM network WHERE {chosen} GROUP BY ALL""",
            values,
        )
        named = SNAPSHOTS.format(chosen="id IN (FROM ends) AND username IS NOT NULL")
        nodes = f"""
            WITH ends AS (SELECT source_id AS id FROM links UNION SELECT target_id FROM links)
            SELECT id, coalesce(username, id::VARCHAR) FROM ends LEFT JOIN ({named}) USING (id)
            QUALIFY lead(id) OVER (PARTITION BY id ORDER BY {OLDEST_FIRST}) IS NULL ORDER BY id"""
        return GraphRows(
            nodes=duck.rows(self.db, nodes),
            edges=duck.rows(self.db, "FROM links ORDER BY ALL"),
            edge_columns={"kind": "string", "weight": "long"},
            is_directed=True,
        )

    def info(self) -> Json:
        def rows(shelf: str) -> int:
            return sum(bucket.rows for bucket in schema.buckets(self.index, shelf))

        files = archive_files(self.root, schema.all_files(self.index))
        for table in ("users", "network"):
            self.use(table)
        shelves = schema.shelves(self.index, "tweets")
        years = {shelf.removeprefix("tweets/"): rows(shelf) for shelf in shelves}
        return {
            "version": self.index["version"],
            "tweets": sum(years.values()),
            "years": years,
            "topics": self.topics(),
            "context_tweets": rows("context"),
            "users": duck.only_value(self.db, "SELECT count(DISTINCT id) FROM users"),
            "user_snapshots": rows("users"),
            "links": duck.only_value(self.db, "SELECT count(*) FROM network"),
            "files": len(files),
            "bytes": sum(file.stat().st_size for file in files),
        }


@contextmanager
def reading(root: str | Path, *, memory: int) -> Iterator[Archive]:
    folder = schema.open_archive(root)
    with folder.reading() as index, duck.connect(memory) as db:
        yield Archive(folder.root, index, db)


# SQL that turns the archive's rows into JSON, in the shape of the v2 API.


def _iso(column: str) -> str:
    return f"strftime(make_timestamp(epoch_us({column})), '%Y-%m-%dT%H:%M:%S.000Z')"


def _metrics(names: tuple[str, ...]) -> str:
    listed = ", ".join(names)
    return f"CASE WHEN coalesce({listed}) IS NOT NULL THEN struct_pack({listed}) END"


POINTERS = ", ".join(
    f"{{type: '{kind}', id: {reference.tweet_column}::VARCHAR}}"
    for kind, reference in REFERENCES.items()
)
IS_GUESS = f"hashtag_source % {FROM_ORIGINAL} <> {FROM_ENTITIES}"
# Merging into an empty object leaves out the fields that are null.
TWEET_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, author_id: author_id::VARCHAR, created_at: {_iso("created_at")},
    text: text, lang: lang, source: source, conversation_id: conversation_id::VARCHAR,
    in_reply_to_user_id: in_reply_to_user_id::VARCHAR,
    referenced_tweets: nullif([each FOR each IN [{POINTERS}] IF each.id IS NOT NULL], []),
    edit_history_tweet_ids: edit_history_tweet_ids::VARCHAR[],
    public_metrics: {_metrics(TWEET_METRICS)},
    entities: {{
        hashtags: [{{tag: each}} FOR each IN hashtags], from_text: nullif({IS_GUESS}, false)
    }},
    topics: topics, is_context: nullif(is_context, false)
}}))"""
USER_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, username: username, name: name, location: location, verified: verified,
    created_at: {_iso("created_at")}, public_metrics: {_metrics(USER_METRICS)},
    last_seen: {_iso("last_seen")}
}}))"""
