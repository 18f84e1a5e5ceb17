"""What a request to forget covers. `forget` asks this of the archive, and `add` of each source.

The table `forgotten` holds only keys and hashes. Each has a `kind`, and the `request` that led to
it, such as `user 7`, by which it can be lifted again.
"""

from tweet_reader.model.hashtags import RETWEET
from tweet_reader.model.ids import REAL_ID_DIGITS, URI
from tweet_reader.model.times import DAY
from tweet_tools.archive.keys import FIRST_HANDLE, NO_ACCOUNT, SHORTEST_REAL_ID, key_of_handle
from tweet_tools.archive.schema import FORGOTTEN_TWEET, REPLACED_TWEET
from tweet_tools.store import duck

# The kinds.
TWEET = FORGOTTEN_TWEET
USER = "user"  # An account's id; or its handle, if no id was known.
HANDLE = "handle"  # Of an account whose id is known. It covers only tweets that give no id.
CONTENTS = "contents"  # Of a tweet from an older reader, which a newer one may give another key.
WORDS = "words"  # A hash of a tweet's text and its author's handle, as a retweet repeats them.
COPY = "copy"  # A hash of the author, time and text that a tweet shares with a copy without its id.
REPLACED = REPLACED_TWEET


def as_option(request: str) -> str:
    """Return the option of `forget` and `unforget` that names a request.

    >>> as_option("user 7"), as_option("tweet -5")
    ('--user=7', '--id=-5')
    """
    kind, _, key = request.partition(" ")
    return f"--user={key}" if kind == USER else f"--id={key}"


def handle_in(text: str) -> str:
    """Return SQL for the account that a text retweets, or null."""
    return f"nullif(regexp_extract({text}, '^{RETWEET.pattern}', 1), '')"


def _hash_of(*parts: str) -> str:
    """Return SQL for a hash of some values. Archives keep it, so it must never change."""
    return f"(md5_number(concat_ws(' ', {', '.join(parts)})) >> 66)::BIGINT"


def _with_plain_spaces(text: str) -> str:
    """Return SQL for a text that is trimmed, and has one space for each run of white space."""
    return rf"trim(regexp_replace({text}, '[\s\pZ]+', ' ', 'g'))"


# Accounts, and their own tweets.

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
# Forgetting a handle also forgets its account's id, if the request has no id yet. Forgetting an id
# also forgets the account's handles, except those that other accounts have had too.
LINK_ACCOUNTS = f"""
CREATE OR REPLACE VIEW owners AS
    SELECT DISTINCT id, handle_key FROM named JOIN handle_keys USING (handle)
    WHERE id >= {FIRST_HANDLE};
CREATE OR REPLACE VIEW sole_owners AS
    FROM owners QUALIFY count(*) OVER (PARTITION BY handle_key) = 1;
INSERT INTO unwanted
    SELECT o.id, kind, request FROM sole_owners o JOIN unwanted u ON u.id = handle_key
    WHERE kind = '{USER}' AND request NOT IN (
        SELECT request FROM unwanted WHERE kind = '{USER}' AND id >= {FIRST_HANDLE});
INSERT INTO unwanted
    SELECT handle_key, '{HANDLE}', request FROM sole_owners JOIN unwanted USING (id)
    WHERE kind = '{USER}';
"""
KEY_OF_CONTENTS = _hash_of(
    "epoch_us(created_at)", "coalesce(nullif(text, ''), list_sort(hashtags)::VARCHAR)"
)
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

# Many tables say what a row retweets only by its text, as in `RT @ann: Wet aga…`. While the
# original is at hand, any start of its text will do. For later sources there are only hashes: of
# the whole text, and of the few ways in which Twitter has cut a text for a retweet.

LONGEST_RETWEET = 140  # Characters, where `&amp;` counts as one.
# A cut text leaves room for `…`, `...` or ` ...`, and does not part a letter from its accent.
UNUSED_LENGTHS = [1, 2, 3, 4]
ELLIPSIS = r" ?(…|\.\.\.|<U\+2026>)$"  # R writes the last.
LAST_LINK = r"\s+https?://\S+$"  # A retweet may lack the link to its original's picture.


def _unescaped(text: str) -> str:
    return f"replace(replace(replace({text}, '&lt;', '<'), '&gt;', '>'), '&amp;', '&')"


def _as_compared(words: str) -> str:
    """Return SQL for a text as retweets are compared: with plain spaces, and no final ellipsis."""
    return f"regexp_replace({_with_plain_spaces(words)}, '{ELLIPSIS}', '')"


RETWEETED_WORDS = _unescaped(f"regexp_replace(text, '^{RETWEET.pattern}:? ?', '')")
RETWEET_PARTS = f"""
    lower({RETWEETED_HANDLE}) AS handle, {_as_compared(RETWEETED_WORDS)} AS words,
    regexp_matches(text, '{ELLIPSIS}') AS is_cut"""
TEXTS = f"""
CREATE OR REPLACE VIEW retweets_by_words AS
    SELECT id, {RETWEET_PARTS} FROM candidates
    WHERE coalesce(retweeted_id BETWEEN 0 AND {SHORTEST_REAL_ID}, true)
        AND text <> '' AND {RETWEETED_HANDLE} IS NOT NULL;

-- A forgotten handle covers all its retweets already.
CREATE OR REPLACE TABLE originals_gone AS
    SELECT DISTINCT lower(handle) AS handle, {_unescaped("text")} AS text, t.request
    FROM candidates c JOIN unwanted_tweets t USING (id) JOIN named ON named.id = author_id
    LEFT JOIN handle_keys USING (handle)
    ANTI JOIN gone_users u ON u.id = handle_key AND u.request = t.request
    WHERE c.text <> '';
"""
BY_START = f"""
INSERT INTO unwanted
    SELECT id, '{TWEET}', request FROM retweets_by_words r
    JOIN (SELECT *, {_as_compared("text")} AS whole FROM originals_gone) o
    ON o.handle = r.handle AND left(whole, 10) = left(words, 10)
    WHERE is_cut AND starts_with(whole, words)"""
KEY_OF_WORDS = _hash_of("handle", "words")
REMEMBER_WORDS = f"""
INSERT INTO unwanted
WITH retweets_of_gone AS MATERIALIZED (
    SELECT request, {RETWEET_PARTS} FROM candidates JOIN unwanted_tweets u ON u.id = retweeted_id
), originals AS (
    SELECT *, {LONGEST_RETWEET} - length('RT @' || handle || ': ') AS room FROM originals_gone
), forms AS (
    SELECT handle, request, text AS form FROM originals
    UNION SELECT handle, request, regexp_replace(text, '{LAST_LINK}', '') FROM originals
    UNION SELECT handle, request, left(text, room - unnest({UNUSED_LENGTHS}))
        FROM originals WHERE length(text) > room
)
SELECT DISTINCT {KEY_OF_WORDS}, '{WORDS}', request FROM (
    SELECT handle, {_as_compared("form")} AS words, request FROM forms
    -- The archive may know a forgotten tweet only from its retweets.
    UNION SELECT handle, words, request FROM retweets_of_gone
) WHERE handle IS NOT NULL AND words <> ''
"""
BY_WORDS = f"""
INSERT INTO unwanted
    SELECT r.id, '{TWEET}', request FROM retweets_by_words r
    JOIN unwanted u ON u.id = {KEY_OF_WORDS} WHERE kind = '{WORDS}'"""

# A spreadsheet's copy of a tweet may have a rounded id and a shorter time. The rule for such copies
# is that of `duplicates.copies_by_text`, which needs both records. Here one of the two is gone, so
# the forgotten tweet leaves a hash for each name and time that a copy may have:
#
# - The name is the author's id or handle. A copy without an author looks under `anybody`, and a
#   tweet without an author is also listed under `nobody`, where copies with an author look.
# - The precision is `own` for the tweet's time, and `cut` for that time cut to its minute or day.

HAS_REAL_ID = f"""(id >= 0 OR alias IS NOT NULL
    OR regexp_full_match(coalesce(given_id, ''), '{URI.pattern}|\\d{{{REAL_ID_DIGITS},}}'))"""
COMPARED_FIELDS = f"""
    id, author_id, author_handle, epoch(created_at)::BIGINT AS time,
    CASE WHEN text <> '' THEN md5({_with_plain_spaces("text")})
        ELSE concat_ws(' ', time, list_sort(hashtags)) END AS contents"""
CAN_BE_COMPARED = f"(text <> '' OR author_id <> {NO_ACCOUNT} AND time % {DAY} <> 0)"
COARSER_TIMES = f"unnest([time - time % 60, time - time % {DAY}])"
OWN_NAMES = f"""
    SELECT id, author_id::VARCHAR AS name FROM records WHERE author_id >= {FIRST_HANDLE}
    UNION SELECT id, '@' || lower(author_handle) FROM records WHERE author_handle IS NOT NULL"""
KEY_OF_COPY = _hash_of("name", "precision", "time", "contents")
REMEMBER_COPIES = f"""
INSERT INTO unwanted
WITH records AS MATERIALIZED (
    SELECT {COMPARED_FIELDS}, request
    FROM candidates JOIN (SELECT DISTINCT * FROM unwanted_tweets) USING (id)
    WHERE {HAS_REAL_ID} AND {CAN_BE_COMPARED}
), names AS (
    {OWN_NAMES}
    UNION SELECT r.id, '@' || lower(handle) FROM records r JOIN named ON named.id = author_id
    UNION SELECT r.id, named.id::VARCHAR FROM records r
        JOIN named ON lower(handle) = lower(author_handle)
        WHERE author_id < {FIRST_HANDLE} AND named.id >= {FIRST_HANDLE}
)
SELECT DISTINCT {KEY_OF_COPY}, '{COPY}', request FROM (
    SELECT name, 'own' AS precision, time, contents, request FROM records JOIN names USING (id)
    UNION ALL SELECT name, 'cut', {COARSER_TIMES}, contents, request
        FROM records JOIN names USING (id)
    UNION ALL SELECT 'anybody', 'own', time, contents, request FROM records
    UNION ALL SELECT 'nobody', 'own', time, contents, request
        FROM records WHERE author_id = {NO_ACCOUNT}
)"""
COPIES = f"""
CREATE OR REPLACE TABLE copies AS
WITH records AS MATERIALIZED (
    SELECT {COMPARED_FIELDS} FROM candidates
    WHERE id < 0 AND NOT {HAS_REAL_ID} AND {CAN_BE_COMPARED}  -- The first test only saves time.
), names AS (
    {OWN_NAMES}
), named_records AS (
    FROM records JOIN names USING (id)
), lookups AS (
    SELECT id, name, unnest(['own', 'cut']) AS precision, time, contents FROM named_records
    UNION ALL SELECT id, name, 'own', {COARSER_TIMES}, contents FROM named_records
    UNION ALL SELECT id, CASE WHEN author_id = {NO_ACCOUNT} THEN 'anybody' ELSE 'nobody' END,
        'own', time, contents FROM records
)
SELECT DISTINCT lookups.id, request FROM lookups JOIN unwanted u ON u.id = {KEY_OF_COPY}
WHERE kind = '{COPY}';
INSERT INTO unwanted SELECT id, '{TWEET}', request FROM copies;
"""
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
    db.execute(TEXTS)
    if duck.has_rows(db, "FROM originals_gone"):
        db.execute(BY_START)
    db.execute(ALIASES)
    db.execute(REMEMBER_WORDS)
    if duck.has_rows(db, f"FROM unwanted WHERE kind = '{WORDS}'"):
        db.execute(BY_WORDS)
    for step in (RETWEETS, REMEMBER_COPIES, COPIES):
        db.execute(step)
    if duck.has_rows(db, "FROM copies"):  # Other rows of their table may retweet them.
        db.execute(RETWEETS)
    db.execute(ALIASES)
    db.execute(END)
