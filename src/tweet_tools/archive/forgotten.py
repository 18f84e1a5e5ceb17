"""What a request to forget covers. `forget` asks this of the archive, and `add` of each source.

The table `forgotten` holds only keys. Each has a `kind`, and the `request` that led to it, such as
`user 7`, by which it can be lifted again.
"""

from __future__ import annotations

from tweet_reader.hashtags import RETWEET
from tweet_tools.archive.keys import FIRST_HANDLE, SHORTEST_REAL_ID, key_of_handle
from tweet_tools.archive.schema import FORGOTTEN_TWEET, REPLACED_TWEET
from tweet_tools.store import duck

# The kinds.
TWEET = FORGOTTEN_TWEET
USER = "user"  # An account's id; or its handle, if no id was known.
HANDLE = "handle"  # Of an account whose id is known. It covers only tweets that give no id.
CONTENTS = "contents"  # Of a tweet from an older reader, which a newer one may give another key.
REPLACED = REPLACED_TWEET


def handle_in(text: str) -> str:
    """Return SQL for the account that a text retweets, or null."""
    return f"nullif(regexp_extract({text}, '^{RETWEET.pattern}', 1), '')"


RETWEETED_HANDLE = f"coalesce(retweeted_handle, {handle_in('text')})"
# Each key of an account, with each handle that it has had. The key is null if a tweet names an
# account only in its text.
NAMED = f"""
CREATE OR REPLACE TABLE named AS
    FROM (
        SELECT id, username AS handle FROM {{users}}
        UNION SELECT author_id, author_handle FROM candidates
        UNION SELECT retweeted_user_id, {RETWEETED_HANDLE} FROM candidates
    ) WHERE handle IS NOT NULL"""
# A forgotten handle brings its id along. An id brings its handles, unless others have had them too.
LINK_ACCOUNTS = f"""
CREATE OR REPLACE VIEW owners AS
    SELECT DISTINCT id, handle_key FROM named JOIN handle_keys USING (handle)
    WHERE id >= {FIRST_HANDLE};
CREATE OR REPLACE VIEW sole_owners AS
    FROM owners QUALIFY count(*) OVER (PARTITION BY handle_key) = 1;
INSERT INTO unwanted
    SELECT o.id, kind, request FROM sole_owners o JOIN unwanted u ON u.id = handle_key
    WHERE kind = '{USER}';
INSERT INTO unwanted
    SELECT handle_key, '{HANDLE}', request FROM sole_owners JOIN unwanted USING (id)
    WHERE kind = '{USER}';
"""
KEY_OF_CONTENTS = """(md5_number(concat_ws(
    ' ', epoch_us(created_at), coalesce(nullif(text, ''), list_sort(hashtags)::VARCHAR)
)) >> 66)::BIGINT"""
OWN = f"""
CREATE OR REPLACE TABLE gone_users AS
    SELECT DISTINCT id, request FROM unwanted WHERE kind IN ('{USER}', '{HANDLE}');
CREATE OR REPLACE VIEW unwanted_tweets AS SELECT id, request FROM unwanted WHERE kind = '{TWEET}';
INSERT INTO unwanted
    SELECT c.id, '{TWEET}', request FROM candidates c JOIN gone_users u ON u.id = author_id
    UNION SELECT c.id, '{TWEET}', request FROM candidates c JOIN unwanted_tweets u ON u.id = alias;
"""
BY_CONTENTS = f"""
INSERT INTO unwanted
    SELECT c.id, '{TWEET}', request FROM candidates c JOIN unwanted u ON u.id = {KEY_OF_CONTENTS}
    WHERE kind = '{CONTENTS}' AND c.id < 0"""
# Many tables say what a row retweets only by its text, which may be cut short.
ORIGINALS = """
CREATE OR REPLACE TABLE originals_gone AS
    SELECT DISTINCT lower(handle) AS handle, text, request
    FROM candidates c JOIN unwanted_tweets USING (id) JOIN named ON named.id = author_id
    ANTI JOIN gone_users u ON u.id = author_id AND u.request = unwanted_tweets.request
    WHERE text <> ''"""
BY_TEXT = f"""
INSERT INTO unwanted
WITH retweets AS (
    SELECT id, lower({RETWEETED_HANDLE}) AS handle,
        regexp_replace(text, '^{RETWEET.pattern}:? ?', '') AS words,
        regexp_replace(words, ' ?(…|\\.\\.\\.)$', '') AS start
    FROM candidates WHERE coalesce(retweeted_id BETWEEN 0 AND {SHORTEST_REAL_ID}, true)
        AND lower({RETWEETED_HANDLE}) IN (SELECT handle FROM originals_gone)
)
SELECT id, '{TWEET}', request FROM retweets r JOIN originals_gone o
ON o.handle = r.handle AND left(o.text, 10) = left(words, 10)
    AND (o.text = words OR start <> words AND starts_with(o.text, start))"""
ALIASES = f"""
INSERT INTO unwanted
    SELECT alias, '{TWEET}', request FROM candidates JOIN unwanted_tweets USING (id)
    WHERE alias IS NOT NULL"""
RETWEETS = f"""
INSERT INTO unwanted SELECT id, '{TWEET}', request FROM (
    SELECT c.id, request FROM candidates c JOIN unwanted_tweets u ON u.id = retweeted_id
    UNION SELECT c.id, request FROM candidates c JOIN gone_users u ON u.id = retweeted_user_id
    UNION SELECT c.id, request FROM candidates c
        JOIN handle_keys ON handle = {RETWEETED_HANDLE} JOIN gone_users u ON u.id = handle_key
        WHERE retweeted_user_id IS NULL
)"""
END = """
CREATE OR REPLACE TABLE unwanted AS SELECT DISTINCT * FROM unwanted;
CREATE OR REPLACE TABLE gone AS SELECT DISTINCT id FROM unwanted_tweets;
"""

# What is left of some `{rows}` after that. The quoted user was copied from the quoted tweet, so it
# goes with that, and so does the link. The user who is replied to comes from the reply, and stays.
GONE_USERS = "(SELECT id FROM gone_users)"
QUOTES_GONE = f"(quoted_id IN (FROM gone) OR quoted_user_id IN {GONE_USERS})"
TWEETS_LEFT = f"""
SELECT * REPLACE (CASE WHEN {QUOTES_GONE} THEN NULL ELSE quoted_user_id END AS quoted_user_id)
FROM {{rows}} ANTI JOIN gone USING (id)"""
ROWS_LEFT = {
    "tweets": TWEETS_LEFT,
    "context": TWEETS_LEFT,
    "users": "FROM {rows} ANTI JOIN gone_users USING (id)",
}


def find(db: duck.Connection, *, tweets: str, users: str) -> None:
    """Add to the table `unwanted` all that its rows cover among some tweets and profiles.

    Afterwards the tables `gone` and `gone_users` have the keys of the tweets and the accounts.
    """
    db.execute(f"CREATE OR REPLACE VIEW candidates AS FROM {tweets}")
    db.execute(NAMED.replace("{users}", users))
    kinds = {kind for (kind,) in duck.rows(db, "SELECT DISTINCT kind FROM unwanted")}
    handles = []
    if USER in kinds:
        handles = [handle for (handle,) in duck.rows(db, "SELECT DISTINCT handle FROM named")]
    keys = [(handle, key_of_handle(handle)) for handle in handles]
    duck.make_table(db, "handle_keys", {"handle": "VARCHAR", "handle_key": "BIGINT"}, keys)
    db.execute(LINK_ACCOUNTS)
    db.execute(OWN)
    if CONTENTS in kinds:
        db.execute(BY_CONTENTS)
    db.execute(ORIGINALS)
    if duck.has_rows(db, "FROM originals_gone"):
        db.execute(BY_TEXT)
    for step in (ALIASES, RETWEETS, ALIASES, END):
        db.execute(step)
