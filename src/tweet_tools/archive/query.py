"""Query the archive. Whatever a user typed reaches DuckDB as a parameter."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from average_degree import Failure, Json
from tweet_reader.files.store_files import archive_files
from tweet_reader.model.ids import NEGATIVE_KEY, URI
from tweet_tools.archive import accounts, forgotten, schema
from tweet_tools.archive.as_json import LATEST_NAMES, TWEET_JSON, USER_JSON, WITH_NAMES
from tweet_tools.archive.keys import FIRST_HANDLE, key_of_argument, key_of_handle, key_of_id
from tweet_tools.archive.schema import TWEET
from tweet_tools.export.graph_files import GraphRows
from tweet_tools.export.text import storable
from tweet_tools.store import duck
from tweet_tools.store.folder import STAGING

Tests = dict[str, Sequence[Any]]  # Conditions in SQL, each with the values of its parameters.


def _all_of(tests: Tests) -> str:
    return " AND ".join(tests) or "true"


def _values_of(tests: Tests) -> list[Any]:
    return [value for values in tests.values() for value in values]


def _among(numbers: Sequence[object]) -> str:
    """Return SQL's `IN` with a parameter for each number, which is much quicker than one list."""
    return f"IN ({', '.join('?' for _ in numbers)})"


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

MAY_BE_SPELLINGS = """
SELECT DISTINCT tag FROM (SELECT unnest(hashtags) AS tag FROM (FROM tweets UNION ALL FROM context))
WHERE strlen(tag) > length(tag) OR list_contains(?::VARCHAR[], lower(tag))"""
REQUESTS = f"""
SELECT split_part(request, ' ', 1), count(DISTINCT request) FROM forgotten
WHERE kind <> '{forgotten.REPLACED}' GROUP BY ALL"""


@dataclass
class Archive:
    """An archive that is open for queries."""

    root: Path
    index: Json
    db: duck.Connection

    def use(self, table: str, keys: Sequence[int] = ()) -> list[Path]:
        """Make a table a view of its files, or of those that can hold some keys. Return them."""
        files = self.files(table, keys)
        duck.view(self.db, table, files, schema.COLUMNS[table])
        return files

    def files(self, table: str, keys: Sequence[int] = ()) -> list[Path]:
        return archive_files(self.root, self.index, schema.files(self.index, table, keys))

    def unlisted_files(self) -> list[str]:
        """Return the Parquet files in the folder that the index does not list, and their copies."""
        found = {str(path.relative_to(self.root)) for path in self.root.rglob("*.parquet*")}
        unlisted = found.difference(schema.all_files(self.index))
        return sorted(name for name in unlisted if not name.startswith(f"{STAGING}/"))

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
        ids: Sequence[str] = (),
        conversations: Sequence[str] = (),
        users: Sequence[int] = (),  # If given, only their tweets will be tested.
    ) -> Tests:
        """Return the tests for tweets of a period, that match something in each list given."""
        tests: Tests = {}
        if topics:
            tests["list_has_any(topics, ?)"] = [list(self.known_topics(topics))]
        if hashtags:
            wanted = [storable(tag.removeprefix("#")) for tag in hashtags]
            if not match_case:
                wanted = self.spellings_of(wanted, users)
            tests["list_has_any(hashtags, ?::VARCHAR[])"] = [wanted]
        if since is not None:
            tests["created_at >= to_timestamp(?)"] = [since]
        if until is not None:
            tests["created_at < to_timestamp(?)"] = [until]
        if ids:
            keys = self.tweet_keys(ids)
            tests[f"id {_among(keys)}"] = keys
        if conversations:
            keys = self.tweet_keys(conversations)
            self.db.execute(THREAD, [keys])
            tests[f"coalesce(conversation_id {_among(keys)}, id IN (FROM thread))"] = keys
        return tests

    def spellings_of(self, hashtags: Sequence[str], users: Sequence[int]) -> list[str]:
        """Return the stored hashtags that differ from some only in case. DuckDB cannot fold it."""
        self.use("tweets", users)
        self.use("context")
        wanted = {tag.casefold() for tag in hashtags}
        candidates = duck.rows(self.db, MAY_BE_SPELLINGS, [list(wanted)])
        return [tag for (tag,) in candidates if tag.casefold() in wanted]

    def tweet_keys(self, ids: Sequence[str]) -> list[int]:
        """Return the keys of the tweets with some ids. A row number may be that of many."""
        self.use("tweets")
        self.use("context")
        query = f"SELECT id FROM (FROM tweets UNION ALL FROM context) WHERE given_id {_among(ids)}"
        numbered = duck.rows(self.db, query, list(map(storable, ids)))
        return [*map(key_of_argument, ids), *(key for (key,) in numbered)]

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
        collected = self.files("tweets", users)
        self.use("users")
        years = set(map(schema.year_of, collected))
        context = []
        if with_context:
            context = self.use("context")
            in_context = duck.rows(self.db, f"SELECT DISTINCT {schema.YEAR} FROM context")
            years.update(year for (year,) in in_context)
        for year in sorted(years):
            # One scan of both kinds of file, because DuckDB runs out of memory on sorting a union.
            files = [path for path in collected if schema.year_of(path) == year] + context
            rows = duck.with_file_names(self.db, files, TWEET).filter(schema.within_year(year))
            rows.select(f"*, {IS_CONTEXT} AS is_context").create_view("of_year")
            chosen = f"FROM of_year WHERE {_all_of(tests)}"
            self.db.execute(LATEST_NAMES.format(chosen=chosen), _values_of(tests))
            query = f"SELECT {TWEET_JSON} FROM ({chosen}) {WITH_NAMES} ORDER BY created_at, id"
            for (line,) in duck.rows(self.db, query, _values_of(tests)):
                yield line

    def user_key(
        self, user: str, *, search_tweets: bool = False, otherwise: int | None = None
    ) -> int:
        """Return the key of a user who is given by id or by handle."""
        if user.isdecimal() or NEGATIVE_KEY.fullmatch(user) or URI.fullmatch(user):
            return key_of_argument(user)
        name = user.removeprefix("@")
        self.use("users")
        owners = self.owners_of(name, accounts.PROFILE_NAMES)
        if search_tweets or not owners:
            self.use("tweets")
            self.use("context")
            owners = self.owners_of(name, accounts.ALL_NAMES)
        with_ids = [key for key in owners if key is not None and key >= FIRST_HANDLE]
        if len(with_ids) > 1:
            users = ", ".join(map(str, with_ids))
            raise Failure(f"the users {users} have had the name {name!r}; give an id")
        if with_ids:
            return with_ids[0]
        if owners:
            return key_of_handle(name)
        if "@" in name:  # Mastodon's accounts are known by such names.
            return key_of_id(name.lower())
        if otherwise is None:
            raise Failure(f"no stored tweet or profile has the name {name!r}; give an id")
        return otherwise

    def owners_of(self, name: str, names: str) -> list[int | None]:
        """Return the keys of the accounts that have had a handle, or that have it as their id."""
        matches = "lower(handle) = lower($1) OR given_id IN ($1, lower($1))"
        query = f"SELECT DISTINCT id FROM ({names}) WHERE {matches} ORDER BY id"
        return [key for (key,) in duck.rows(self.db, query, [storable(name)])]

    def user_keys(self, users: Iterable[str]) -> list[int]:
        """Return the keys of some users: by their ids, and by their handles where that is all."""
        keys = list(map(self.user_key, users))
        has_handle_keys = any(
            each.first < FIRST_HANDLE for each in schema.buckets(self.index, "users")
        )
        if not keys or not has_handle_keys:
            return keys
        self.use("users")
        same_accounts = accounts.same_accounts(accounts.PROFILE_NAMES)
        query = f"SELECT handle_key FROM ({same_accounts}) WHERE id {_among(keys)}"
        return keys + [key for (key,) in duck.rows(self.db, query, keys)]

    def user(self, user: str) -> Json:
        key = self.user_key(user)
        self.use("users", [key])
        own = accounts.SNAPSHOTS.format(chosen="id = ?")
        query = f"SELECT {USER_JSON} FROM ({own}) ORDER BY {accounts.OLDEST_FIRST}"
        snapshots = [json.loads(text) for (text,) in duck.rows(self.db, query, [key])]
        if not snapshots:
            raise Failure(f"no profile of user {user} is stored; add a source that has one")
        return {**snapshots[-1], "snapshots": snapshots}

    def network(self, users: Sequence[int], tests: Tests) -> GraphRows:
        """Return the links of some tweets, or those from and to some users, counted by kind."""
        for table in ("network", "users", "tweets", "context"):
            self.use(table)
        chosen = "true"
        values = _values_of(tests)
        if tests:
            chosen += f" AND tweet_id IN (SELECT id FROM tweets WHERE {_all_of(tests)})"
        if users:
            chosen += f" AND (source_id {_among(users)} OR target_id {_among(users)})"
            values += [*users, *users]
        self.db.execute(accounts.ACCOUNTS)
        self.db.execute(accounts.LINKS.format(chosen=chosen), values)
        self.db.execute(accounts.NODES)
        return GraphRows(
            nodes=duck.rows(self.db, "SELECT name, label FROM nodes ORDER BY id"),
            edges=duck.rows(self.db, accounts.EDGES),
            edge_columns={"kind": "string", "weight": "long"},
            is_directed=True,
        )

    def links_without_target(self, users: Sequence[int], tests: Tests) -> list[str]:
        """Return a line on the links that `network` leaves out, if there are any."""
        if users:
            tests = tests | {f"author_id {_among(users)}": users}
        self.use("tweets")
        return accounts.links_without_target(self.db, _all_of(tests), _values_of(tests))

    def info(self) -> Json:
        def rows(shelf: str) -> int:
            return sum(bucket.rows for bucket in schema.buckets(self.index, shelf))

        files = archive_files(self.root, self.index, schema.all_files(self.index))
        for table in ("users", "network", "forgotten"):
            self.use(table)
        shelves = schema.shelves(self.index, "tweets")
        years = {shelf.removeprefix("tweets/"): rows(shelf) for shelf in shelves}
        facts = {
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
        requests = dict(duck.rows(self.db, REQUESTS))
        if requests:
            facts["forgotten"] = {"ids": requests.get("tweet", 0), "users": requests.get("user", 0)}
        unlisted = self.unlisted_files()
        if unlisted:
            facts["unlisted_files"] = unlisted
        return facts


@contextmanager
def reading(root: str | Path, *, memory: int) -> Iterator[Archive]:
    """Open an archive for queries. No writer moves its files within the block."""
    folder = schema.open_archive(root)
    with folder.reading() as index, duck.connect(memory) as db:
        yield Archive(folder.root, index, db)
