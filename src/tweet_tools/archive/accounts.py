"""SQL for the archive's accounts: their profiles, their handles, and the network between them.

An account that some sources know only by its handle has a key for that, and another for its id.
"""

from collections.abc import Sequence
from typing import Any

from tweet_reader.formats.api.api_records import POST_URI
from tweet_tools.archive import forgotten, schema
from tweet_tools.archive.keys import FIRST_HANDLE
from tweet_tools.store import duck

# Snapshots go by `last_seen`. One without it goes among them by its count of tweets, which grows
# unless tweets are deleted; so it is compared with the highest count that the others had reached.
SNAPSHOTS = """
SELECT *, CASE WHEN last_seen IS NULL THEN tweet_count
    ELSE max(tweet_count) OVER (PARTITION BY id ORDER BY last_seen NULLS LAST) END AS reached
FROM users WHERE {chosen}"""
TIE_BREAKERS = ["tweet_count", "followers_count", *schema.USER]
OLDEST_FIRST = ", ".join(f"{key} NULLS FIRST" for key in ["reached", "last_seen", *TIE_BREAKERS])


# No column has the id behind a negative `quoted_user_id`, but the quoted post's URI has it.
GIVEN_QUOTED_USER = f"nullif(regexp_extract(given_quoted_id, '^{POST_URI.pattern}', 1), '')"


def _names_in_tweets(retweeted_handle: str) -> str:
    return f"""
        SELECT unnest([author_id, retweeted_user_id, in_reply_to_user_id, quoted_user_id]) AS id,
            unnest([given_author_id, given_retweeted_user_id, given_in_reply_to_user_id,
                {GIVEN_QUOTED_USER}]),
            unnest([author_handle, {retweeted_handle}, NULL, NULL])
        FROM (FROM tweets UNION ALL FROM context)"""


def same_accounts(names: str) -> str:
    """Return SQL for each key of a handle, with the id of the one account that has had it."""
    return f"""
        SELECT min(id) AS handle_key, max(id) AS id FROM ({names}) WHERE handle IS NOT NULL
        GROUP BY lower(handle) HAVING count(DISTINCT id) = 2
            AND min(id) < {FIRST_HANDLE} AND max(id) >= {FIRST_HANDLE}"""


def latest_handles(accounts: str) -> str:
    """Return SQL for the `account` and the latest `username` of each key that a query gives."""
    snapshots = SNAPSHOTS.format(chosen=f"id IN ({accounts}) AND username IS NOT NULL")
    return f"""
        SELECT id AS account, username FROM ({snapshots})
        QUALIFY lead(id) OVER (PARTITION BY id ORDER BY {OLDEST_FIRST}) IS NULL"""


PROFILE_NAMES = "SELECT id, given_id, username AS handle FROM users"
ALL_NAMES = f"{PROFILE_NAMES} UNION ALL {_names_in_tweets(forgotten.RETWEETED_HANDLE)}"

# The network.

WITHOUT_TARGET = """
SELECT count(*) FILTER (
        replied_to_id IS NOT NULL AND in_reply_to_user_id IS NULL AND retweeted_id IS NULL),
    count(*) FILTER ((is_retweet OR retweeted_id IS NOT NULL) AND retweeted_user_id IS NULL),
    count(*) FILTER (quoted_id IS NOT NULL AND quoted_user_id IS NULL)
FROM tweets WHERE {chosen}"""
ACCOUNTS = f"""
CREATE TABLE accounts AS
    SELECT DISTINCT * FROM ({PROFILE_NAMES} UNION ALL {_names_in_tweets("retweeted_handle")})
    WHERE coalesce(given_id, handle) IS NOT NULL;
CREATE TABLE same AS {same_accounts("FROM accounts")}"""
LINKS = """
CREATE TABLE links AS
    SELECT source_id, target_id, kind, count(*) AS weight FROM (
        SELECT coalesce(s.id, source_id) AS source_id, coalesce(t.id, target_id) AS target_id,
            kind, tweet_id
        FROM network
        LEFT JOIN same s ON s.handle_key = source_id LEFT JOIN same t ON t.handle_key = target_id
    ) WHERE {chosen} GROUP BY ALL"""
NODES = f"""
CREATE TABLE nodes AS
    WITH ends AS (SELECT source_id AS id FROM links UNION SELECT target_id FROM links),
    profiles AS ({latest_handles("FROM ends")}),
    others AS (
        SELECT id, max(given_id) AS given_id, min(handle) AS handle FROM accounts GROUP BY id
    )
    SELECT id,
        CASE WHEN id >= 0 THEN id::VARCHAR ELSE coalesce(given_id, lower(handle), id::VARCHAR) END
            AS name,
        coalesce(username, handle, name) AS label
    FROM ends LEFT JOIN others USING (id) LEFT JOIN profiles ON account = id"""
EDGES = """
SELECT sources.name, targets.name, kind, weight
FROM links JOIN nodes sources ON sources.id = source_id JOIN nodes targets ON targets.id = target_id
ORDER BY source_id, target_id, kind"""


def links_without_target(db: duck.Connection, chosen: str, values: Sequence[Any]) -> list[str]:
    """Return a line on the links that the network lacks of the chosen `tweets`, if it lacks any."""
    query = WITHOUT_TARGET.format(chosen=chosen)
    ((replies, retweets, quotes),) = duck.rows(db, query, values)
    total = replies + retweets + quotes
    kinds = f"replies: {replies}, retweets: {retweets}, quotes: {quotes}"
    line = f"links left out of the network, because their target is not known: {total} ({kinds})"
    return [line] if total else []
