"""Settle what the rows that `add` has read mean for the archive, before they are merged.

In the usual run there is nothing to settle. Otherwise a row may get another key, correct or replace
a stored row, or be left out because it was forgotten.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from average_degree import Failure
from tweet_reader.files.store_files import archive_files
from tweet_reader.model.hashtags import FROM_ORIGINAL, FROM_TEXT
from tweet_reader.model.ids import FIRST_TIMED_ID, ID_OF_1970, IDS_PER_SECOND, ROUNDING_STEP, SLACK
from tweet_reader.model.times import DAY, QUARTER_HOUR
from tweet_tools.archive import changed_keys, forgotten, schema
from tweet_tools.archive.keys import FIRST_HANDLE
from tweet_tools.archive.schema import COLUMNS, SOURCE_TABLES, TWEET_TABLES, rank
from tweet_tools.archive.upgrade import IS_OLDER
from tweet_tools.store import duck
from tweet_tools.store.folder import Change

NEW_ARCHIVE = "add all the sources to a new archive"


class SourceFacts(NamedTuple):
    """What is known of one source of a run. These are the rows of the table `sources`."""

    source_number: int
    path: str
    key: int | None  # Under which its origins are stored. A pipe and an archive have none.
    chooses_hashtags: bool  # Whether its options say which column gives the hashtags.
    # The other facts are for a source that still has all that it had at its last reading.
    earlier_key: int | None = None  # The `key` of that reading, if its origins are still stored.
    has_new_rules: bool = False  # Whether that reading had another reader, or other options.
    has_new_id_column: bool = False  # Whether it had real ids, and the user has now chosen others.
    has_new_options: bool = False
    has_new_encoding: bool = False
    # The keys that a half-written last row gave at that reading, and the key of the tweet that the
    # row gives now; see `last_rows`.
    unfinished_key: int | None = None
    unfinished_author: int | None = None
    finished_key: int | None = None


FACT_TYPES = dict.fromkeys(SourceFacts._fields, "BOOLEAN") | {
    "path": "VARCHAR",
    **dict.fromkeys(("source_number", "key", "earlier_key"), "BIGINT"),
    **dict.fromkeys(("unfinished_key", "unfinished_author", "finished_key"), "BIGINT"),
}
SCRATCH_COLUMNS = {name: columns for name, columns in COLUMNS.items() if name != "network"} | {
    "origins": {"tweet_id": "BIGINT"}
}
START = """
CREATE TABLE dropped (id BIGINT);
CREATE TABLE dropped_users (id BIGINT);
CREATE TABLE in_forgotten AS SELECT * EXCLUDE (source_number) FROM read_forgotten;
CREATE TABLE taken_tweets AS FROM stored_tweets LIMIT 0;
CREATE TABLE taken_context AS FROM stored_context LIMIT 0;
CREATE VIEW stored AS FROM stored_tweets UNION ALL FROM stored_context;
CREATE VIEW read_sources AS SELECT unnest([key, earlier_key]) AS id FROM sources;
CREATE TABLE dropped_forgotten AS FROM stored_forgotten LIMIT 0;
CREATE VIEW old_forgotten AS
    FROM stored_forgotten ANTI JOIN dropped_forgotten USING (id, kind, request);
"""


@dataclass
class Arrivals:
    """The rows that one run of `add` has read, as views in a database.

    `stored_TABLE` has the archive's rows. A stored row that must change or move is taken out: its
    key goes into `dropped`, and its new version into `taken_TABLE`, which comes in with the rest.
    """

    root: Path  # Of the archive.
    db: duck.Connection
    views: dict[str, str]  # By table, the view of the rows that come in. Each step may replace it.
    skipped: Counter[str] = field(default_factory=Counter)  # Forgotten rows, by table.
    removed: int = 0  # Stored tweets that turn out to be covered by a request to forget.
    view_numbers: count[int] = field(default_factory=count)

    @classmethod
    def of(cls, change: Change, db: duck.Connection, sources: Sequence[SourceFacts]) -> Arrivals:
        for table, columns in SCRATCH_COLUMNS.items():
            arrived = change.scratch.glob(f"*/{table}-*.parquet")
            stored = archive_files(change.root, change.index, schema.files(change.index, table))
            duck.view(db, f"read_{table}", arrived, columns | {"source_number": "BIGINT"})
            duck.view(db, f"stored_{table}", stored, COLUMNS[table])
        duck.make_table(db, "sources", FACT_TYPES, sources)
        db.execute(START)
        return cls(change.root, db, views={table: f"read_{table}" for table in SCRATCH_COLUMNS})

    @property
    def all_tweets(self) -> str:
        """SQL for the collected and the context tweets that come in."""
        return f"(FROM {self.views['tweets']} UNION ALL FROM {self.views['context']})"

    def change(self, table: str, query: str) -> None:
        """Replace a table's incoming rows by a query on them, in which `{rows}` stands for them."""
        name = f"{table}_{next(self.view_numbers)}"
        self.db.execute(f"CREATE VIEW {name} AS {query.replace('{rows}', self.views[table])}")
        self.views[table] = name

    def take_out(self, keys: str) -> None:
        """Have the stored tweets with some keys come in again, unless they were dropped before."""
        self.db.execute(f"CREATE OR REPLACE TABLE to_take AS ({keys}) EXCEPT FROM dropped")
        for table in TWEET_TABLES:
            rows = f"FROM stored_{table} WHERE id IN (FROM to_take)"
            self.db.execute(f"INSERT INTO taken_{table} {rows}")
        self.db.execute("INSERT INTO dropped FROM to_take")

    def replace(self, keys: str) -> None:
        """Drop the stored tweets with some keys, because they now have others."""
        self.db.execute(f"""
            INSERT INTO dropped {keys};
            INSERT INTO in_forgotten SELECT *, '{forgotten.REPLACED}', '' FROM ({keys})""")

    def refuse_if_any(self, sources: str, complaint: str) -> None:
        """Fail if a query gives the number of some source."""
        query = f"SELECT path FROM sources WHERE source_number IN ({sources}) ORDER BY path LIMIT 1"
        for (path,) in duck.rows(self.db, query):
            raise Failure(f"{path}: {complaint}. Nothing has changed")

    def rename(self, changes: dict[int, int]) -> None:
        """Give some incoming tweets other keys."""
        if not changes:
            return
        duck.make_table(self.db, "renamed", {"old": "BIGINT", "new": "BIGINT"}, changes.items())
        for table, key in (("tweets", "id"), ("origins", "tweet_id")):
            joined = f"{{rows}} t LEFT JOIN renamed ON old = {key}"
            self.change(table, f"SELECT t.* REPLACE (coalesce(new, {key}) AS {key}) FROM {joined}")

    def follow_row_numbers(self) -> None:
        """Where a row points to another of its source by a row number, point to that row's key."""
        rows = self.views["tweets"]
        pointers = [
            name
            for name in schema.TWEET_POINTERS
            if duck.has_rows(self.db, f"FROM {rows} WHERE {name} IS NOT NULL")
        ]
        if pointers:
            self.db.execute(NUMBERED.format(rows=rows))
        for name in pointers:
            self.change("tweets", FOLLOW.replace("{pointer}", name))

    def replace_earlier_readings(self) -> None:
        """Drop the tweets without a real id that a source gave before and now gives otherwise."""
        self.db.execute(OUTDATED.format(origins=self.views["origins"]))
        if duck.has_rows(self.db, "FROM sources WHERE has_new_id_column"):
            self.refuse_if_any(WITH_OTHER_IDS.format(rows=self.views["tweets"]), IDS_DIFFER)
        self.replace("SELECT DISTINCT id FROM outdated")

    def correct_earlier_readings(self) -> None:
        """Let a better reading of a tweet correct what an earlier reading got wrong."""
        if not any(duck.has_rows(self.db, rows) for rows in REASONS_TO_CORRECT):
            return
        self.db.execute(CORRECTIONS.format(rows=self.all_tweets))
        self.take_out("SELECT id FROM corrections")
        self.refuse_if_any(WITH_OTHER_HASHTAGS, HASHTAGS_DIFFER)
        for table in TWEET_TABLES:
            corrected = CORRECTED.replace("{rows}", f"taken_{table}")
            self.db.execute(f"CREATE OR REPLACE TABLE taken_{table} AS {corrected}")

    def finish(self) -> None:
        """Make the views `in_TABLE`, with the stored rows that come in again."""
        for table in TWEET_TABLES:
            self.change(table, f"FROM {{rows}} UNION ALL SELECT *, NULL FROM taken_{table}")
        self.follow_aliases()
        self.skip_forgotten()
        for table in SOURCE_TABLES:
            rows = f"SELECT * EXCLUDE (source_number) FROM {self.views[table]}"
            self.db.execute(f"CREATE VIEW in_{table} AS {rows}")
        origins = f"{self.views['origins']} JOIN sources USING (source_number)"
        self.db.execute(f"""CREATE VIEW in_origins AS
            SELECT key AS id, tweet_id FROM {origins} WHERE key IS NOT NULL""")

    def follow_aliases(self) -> None:
        """Join a table's row to the API's copy of its tweet, where the two have a short id."""
        self.db.execute(ALIASES.format(rows=self.views["tweets"]))
        if not duck.has_rows(self.db, "FROM aliases"):
            return
        self.take_out("SELECT id FROM stored_tweets SEMI JOIN aliases ON aliases.alias = id")
        self.replace("SELECT id FROM stored_tweets SEMI JOIN aliases ON aliases.alias = id")
        self.change("tweets", WITH_REAL_IDS)

    def skip_forgotten(self) -> None:
        """Leave out what was forgotten. A new source may show that stored rows must go too."""
        self.db.execute(START_UNWANTED)
        if not duck.has_rows(self.db, "FROM unwanted"):
            return
        forgotten.find(self.db, tweets=self.all_tweets, users=self.views["users"])
        if duck.has_rows(self.db, NEWLY_UNWANTED):
            self.db.execute(START_UNWANTED)  # Only the whole archive shows who owns a handle.
            self.find_forgotten_everywhere()
        if changed_keys.keep_forgotten(self):
            self.find_forgotten_everywhere()
        if duck.has_rows(self.db, NEWLY_UNWANTED):
            self.refuse_to_delete_for_other_archives()
            self.removed = duck.only_value(self.db, COUNT_STORED_AND_GONE)
            self.take_out(f"SELECT id FROM stored WHERE {forgotten.QUOTES_GONE}")
            self.db.execute(DROP_UNWANTED)
        for table in SOURCE_TABLES:
            gone = "gone_users" if table == "users" else "gone"
            query = (
                f"SELECT count(source_number) FROM {self.views[table]} SEMI JOIN {gone} USING (id)"
            )
            self.skipped[table] = duck.only_value(self.db, query)
            self.change(table, forgotten.ROWS_LEFT[table])

    def find_forgotten_everywhere(self) -> None:
        forgotten.find(
            self.db,
            tweets=f"(FROM {self.all_tweets} UNION ALL BY NAME FROM stored)",
            users=f"(FROM {self.views['users']} UNION ALL BY NAME FROM stored_users)",
        )

    def refuse_to_delete_for_other_archives(self) -> None:
        """Fail if a request that comes with another archive covers something that is stored."""
        for index, requests in duck.rows(self.db, HELD_FOR_OTHERS):
            other = str(Path(index).parent)
            command = shlex.join(["tweet-archive", "forget", str(self.root), "--same-as", other])
            examples = " ".join(map(forgotten.as_option, requests))
            raise Failure(
                f"{other} has forgotten tweets or accounts that this archive holds, such as "
                f"{examples}, and `add` does not delete them. Run `{command}`, and add it again. "
                "Nothing has changed"
            )


# What was forgotten.

START_UNWANTED = f"""
CREATE OR REPLACE TABLE unwanted AS
    FROM (FROM old_forgotten UNION FROM in_forgotten) WHERE kind <> '{forgotten.REPLACED}'"""
NEWLY_UNWANTED = "FROM unwanted EXCEPT FROM old_forgotten"
HELD_FOR_OTHERS = """
WITH taken_over AS (
    SELECT DISTINCT path, request FROM read_forgotten JOIN sources USING (source_number)
    WHERE request NOT IN (SELECT request FROM stored_forgotten)
), held AS (
    SELECT request FROM unwanted_tweets SEMI JOIN stored USING (id)
    UNION SELECT request FROM gone_users SEMI JOIN stored_users USING (id)
)
SELECT path, min(request, 3) FROM taken_over JOIN held USING (request) GROUP BY path ORDER BY path
"""
COUNT_STORED_AND_GONE = "SELECT count(*) FROM stored_tweets SEMI JOIN gone USING (id)"
DROP_UNWANTED = f"""
INSERT INTO dropped SELECT id FROM gone;
INSERT INTO dropped_users SELECT id FROM gone_users;
INSERT INTO in_forgotten {NEWLY_UNWANTED};
"""

# Row numbers, and short ids.

NUMBERED = """
CREATE TABLE numbered AS
    SELECT source_number, given_id AS number, min(id) AS key FROM {rows}
    WHERE given_id IS NOT NULL GROUP BY ALL HAVING min(id) = max(id)"""
FOLLOW = """
SELECT t.* REPLACE (
    coalesce(key, {pointer}) AS {pointer}, coalesce(number, given_{pointer}) AS given_{pointer})
FROM {rows} t LEFT JOIN numbered n
ON n.source_number = t.source_number AND number = coalesce(given_{pointer}, {pointer}::VARCHAR)"""
ALIASES = """
CREATE TABLE aliases AS
    SELECT DISTINCT alias, id AS real_id
    FROM (SELECT id, alias FROM {rows} UNION ALL SELECT id, alias FROM stored_tweets)
    WHERE alias IS NOT NULL"""
WITH_REAL_IDS = """
SELECT t.* REPLACE (
    coalesce(real_id, id) AS id,
    CASE WHEN real_id >= 0 THEN NULL ELSE given_id END AS given_id)
FROM {rows} t LEFT JOIN aliases ON aliases.alias = id"""

# A source that is read again, after it has grown or under new rules.

OUTDATED = """
CREATE TABLE outdated AS
    SELECT tweet_id AS id FROM stored_origins JOIN sources ON earlier_key = id
    WHERE tweet_id NOT IN (SELECT tweet_id FROM {origins})"""
WITH_OTHER_IDS = """
SELECT source_number FROM {rows} JOIN sources USING (source_number)
WHERE has_new_id_column AND id NOT IN (SELECT id FROM stored UNION SELECT id FROM stored_forgotten)
"""
IDS_DIFFER = (
    "its tweets are stored under the ids of another column, and would count twice; give the "
    f"--column id=NAME that you gave before, or {NEW_ARCHIVE}"
)

REASONS_TO_CORRECT = (
    "FROM sources WHERE has_new_rules OR unfinished_key IS NOT NULL",
    f"FROM stored WHERE {IS_OLDER}",
)
# The best new copy of each tweet that is to be corrected. In what follows, `n` is that new copy
# and `o` the stored one, which may have come from another source and be the fuller of the two.
CORRECTIONS = f"""
CREATE TABLE corrections AS
    SELECT id, source_number, created_at, author_id, given_author_id, author_handle,
        hashtags, hashtag_source, CASE WHEN has_new_encoding THEN text END AS decoded_text,
        length(text) AS text_length, left(left(text, -3), 30) AS text_start,
        coalesce(is_retweet, retweeted_id IS NOT NULL) AS is_retweet, retweeted_id,
        given_retweeted_id, retweeted_user_id, given_retweeted_user_id, retweeted_handle
    FROM {{rows}} JOIN sources USING (source_number)
    WHERE NOT {IS_OLDER} AND (
        has_new_rules AND id IN (SELECT id FROM stored)
        OR id IN (SELECT id FROM stored WHERE {IS_OLDER} UNION ALL SELECT id FROM taken_tweets))
    QUALIFY 1 = row_number() OVER (
        PARTITION BY id
        ORDER BY {rank("hashtag_source")} DESC, len(hashtags) DESC, text_length DESC)
"""
HAS_MISREAD_TEXT = "NOT coalesce(starts_with(o.text, left(n.decoded_text, -3)), true)"
IS_CUT = f"""coalesce(n.text_length, 0) < length(o.text) AND NOT {HAS_MISREAD_TEXT}
    AND starts_with(o.text, coalesce(n.text_start, ''))"""
IS_NO_RETWEET = f"NOT n.is_retweet AND {forgotten.handle_in('o.text')} IS NULL"
# An older reader's `hashtag_source` cannot be trusted: one took an empty cell for `entities`.
HAS_MORE_HASHTAGS = f"""{IS_OLDER} AND n.id IS NOT NULL AND (
    len(o.hashtags) = 0
    OR len(n.hashtags) > len(o.hashtags) AND list_has_all(n.hashtags, o.hashtags))"""
TAKES_HASHTAGS = f"""(
    {HAS_MORE_HASHTAGS}
    OR {IS_NO_RETWEET} AND o.hashtag_source >= {FROM_ORIGINAL}
    OR {rank("n.hashtag_source")} > {rank("o.hashtag_source")}
    OR n.hashtag_source = o.hashtag_source AND NOT coalesce({IS_CUT}, false))"""
OLD_TIME = "epoch(o.created_at)::BIGINT"
NEW_TIME = "epoch(n.created_at)::BIGINT"
KEEPS_TIME = f"""(
    {NEW_TIME} = {OLD_TIME} - {OLD_TIME} % 60
    OR {NEW_TIME} = {OLD_TIME} - {OLD_TIME} % {DAY} AND {OLD_TIME} % {QUARTER_HOUR} <> 0
    OR o.id >= {FIRST_TIMED_ID}
        AND abs((o.id::HUGEINT - {ID_OF_1970}) // {IDS_PER_SECOND} - {OLD_TIME}) <= {SLACK})"""
HAS_OTHER_ORIGINAL = f"""(
    {IS_NO_RETWEET} OR n.retweeted_id <> o.retweeted_id OR o.retweeted_id % {ROUNDING_STEP} = 0)"""
RETWEET_FIELDS = ", ".join(
    f"""CASE WHEN n.id IS NOT NULL AND {HAS_OTHER_ORIGINAL} THEN n.{name}
        ELSE coalesce(n.{name}, o.{name}) END AS {name}"""
    for name in (
        *("retweeted_id", "given_retweeted_id"),
        *("retweeted_user_id", "given_retweeted_user_id", "retweeted_handle"),
    )
)
# Older readers took a rounded id for an exact one, the handle x1999 for an id, a profile in quotes
# for a handle, and one of Mastodon's addresses for an account of its own.
HAS_MISREAD_AUTHOR = f"""n.id IS NOT NULL AND (
    o.author_id % {ROUNDING_STEP} = 0
    OR n.author_handle = 'x' || o.author_id
    OR o.author_handle LIKE '"{{%' OR o.given_author_id LIKE '%/ap/users/%'
    OR n.decoded_text IS NOT NULL AND o.author_id < {FIRST_HANDLE})"""
AUTHOR_FIELDS = ", ".join(
    f"CASE WHEN {HAS_MISREAD_AUTHOR} THEN n.{name} ELSE o.{name} END AS {name}"
    for name in ("author_id", "given_author_id", "author_handle")
)
CORRECTED = f"""
SELECT o.* REPLACE (
    CASE WHEN n.id IS NULL OR {KEEPS_TIME} THEN o.created_at ELSE n.created_at END AS created_at,
    CASE WHEN {HAS_MISREAD_TEXT} THEN n.decoded_text ELSE o.text END AS text,
    {AUTHOR_FIELDS},
    CASE WHEN {TAKES_HASHTAGS} THEN n.hashtags ELSE o.hashtags END AS hashtags,
    CASE WHEN {TAKES_HASHTAGS} THEN n.hashtag_source ELSE o.hashtag_source END AS hashtag_source,
    CASE WHEN {IS_NO_RETWEET} THEN NULL ELSE o.is_retweet END AS is_retweet,
    {RETWEET_FIELDS})
FROM {{rows}} o LEFT JOIN corrections n ON n.id = o.id"""
HAS_SAME_TEXT = "n.text_length = length(o.text) AND starts_with(o.text, n.text_start)"
LOSES_ALL_HASHTAGS = f"""{TAKES_HASHTAGS} AND NOT list_has_any(o.hashtags, n.hashtags)
    AND NOT coalesce(o.hashtag_source = {FROM_TEXT} AND {HAS_SAME_TEXT}, false)"""
WITH_OTHER_HASHTAGS = f"""
SELECT source_number FROM taken_tweets o JOIN corrections n ON n.id = o.id
JOIN sources USING (source_number)
WHERE len(o.hashtags) > 0 AND NOT has_new_options AND NOT chooses_hashtags
    AND o.id NOT IN (SELECT unfinished_key FROM sources WHERE unfinished_key IS NOT NULL)
GROUP BY source_number
HAVING 2 * count_if({LOSES_ALL_HASHTAGS}) > count(*)"""
HASHTAGS_DIFFER = (
    "most of its stored tweets would keep none of their hashtags, so it was probably added with "
    "another column; say which is right with --column text=NAME or --column hashtags=NAME"
)
