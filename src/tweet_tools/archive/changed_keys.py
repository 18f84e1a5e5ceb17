"""Keep a forgotten tweet out of the archive when a new reading gives it another key.

A tweet without a real id has a key that is made from its time, author, text and hashtags. Other
options or a newer reader can change those, and of a forgotten tweet the archive has only the old
key. So `add` recognises the tweet by elimination. For example, a file had 50 keys that it no longer
gives, and has 50 new ones. If 49 of the new tweets are stored under their old keys, the last one is
the forgotten tweet. Where that does not work out, `add` stops.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from tweet_reader.model.times import LARGEST_OFFSET, QUARTER_HOUR
from tweet_tools.archive.forgotten import TWEET, USER, as_option
from tweet_tools.archive.keys import NO_ACCOUNT
from tweet_tools.archive.upgrade import IS_OLDER
from tweet_tools.store import duck

if TYPE_CHECKING:
    from tweet_tools.archive.arrivals import Arrivals

CONTENTS = "id, epoch(created_at)::BIGINT AS time, author_id, coalesce(text, '') AS text"
START = f"""
CREATE VIEW new_keys AS SELECT source_number, tweet_id AS id FROM {{origins}};
CREATE VIEW new_contents AS
    SELECT source_number, {CONTENTS} FROM {{rows}} SEMI JOIN new_keys USING (source_number, id);
CREATE VIEW stored_contents AS SELECT {CONTENTS}, reader_version FROM stored_tweets WHERE id < 0;
CREATE VIEW forgotten_keys AS
    SELECT id, request FROM old_forgotten WHERE kind = '{TWEET}' AND id < 0;
"""

# A source that is read again, and still has all that it had at its last reading.

COMPARE_READINGS = """
CREATE VIEW old_keys AS
    SELECT source_number, tweet_id AS id FROM stored_origins JOIN sources ON earlier_key = id;

-- A last row that has been finished is known by its place, and has been settled already.
CREATE TABLE lost_keys AS FROM old_keys EXCEPT FROM new_keys
    EXCEPT SELECT source_number, unfinished_key FROM sources WHERE finished_key IS NOT NULL;
CREATE TABLE gained_keys AS FROM new_keys EXCEPT FROM old_keys
    EXCEPT SELECT source_number, finished_key FROM sources;
CREATE VIEW lost_forgotten AS FROM lost_keys JOIN forgotten_keys USING (id);

-- A request to forget a user still covers that user's tweets under their new keys. A request is
-- open if it covers fewer of the gained keys than it did of the lost ones.
CREATE TABLE open_requests AS
    SELECT source_number, request
    FROM (SELECT source_number, request, count(*) AS lost FROM lost_forgotten GROUP BY ALL)
    LEFT JOIN (
        SELECT source_number, request, count(*) AS gained
        FROM gained_keys JOIN unwanted USING (id) GROUP BY ALL
    ) USING (source_number, request)
    WHERE coalesce(gained, 0) < lost;
"""
ELIMINATE = """
CREATE VIEW before AS FROM lost_keys JOIN stored_contents USING (id);
CREATE VIEW after AS FROM new_contents SEMI JOIN gained_keys USING (source_number, id);
CREATE VIEW with_other_time_or_text AS
    FROM before ANTI JOIN after USING (source_number, time, text);
CREATE TABLE left_over AS
    SELECT DISTINCT source_number, id FROM after
    ANTI JOIN before USING (source_number, time, text)
    ANTI JOIN with_other_time_or_text USING (source_number, time)
    ANTI JOIN with_other_time_or_text USING (source_number, text);
"""


def _counts_differ(one: str, other: str) -> str:
    """Return SQL for whether two tables have different numbers of keys of the source `r`."""
    keys = "SELECT count(DISTINCT id) FROM {} t WHERE t.source_number = r.source_number"
    return f"({keys.format(one)}) <> ({keys.format(other)})"


NOT_RECOGNISED = f"""
SELECT source_number, request FROM open_requests r
WHERE {_counts_differ("lost_keys", "gained_keys")}
    OR {_counts_differ("lost_forgotten", "left_over")}"""
# It is not known which tweet belongs to which request, so each tweet is recorded under every one.
FORGET_LEFT_OVER = f"""
INSERT INTO unwanted
    SELECT id, '{TWEET}', request FROM left_over JOIN open_requests USING (source_number)"""

# Another source, such as a copy or a pipe, that has tweets which an older reader has stored.

COMPARE_SOURCES = f"""
CREATE VIEW older_contents AS FROM stored_contents WHERE {IS_OLDER};
CREATE TABLE same_tweets AS
    SELECT source_number, n.id, o.id AS old_id FROM new_contents n JOIN older_contents o USING (id)
    UNION SELECT source_number, n.id, o.id FROM new_contents n JOIN older_contents o
        ON n.text = o.text AND n.time % {QUARTER_HOUR} = o.time % {QUARTER_HOUR}
        WHERE n.text <> '' AND abs(n.time - o.time) <= {LARGEST_OFFSET}
    UNION SELECT source_number, n.id, o.id
        FROM new_contents n JOIN older_contents o USING (time, author_id)
        WHERE author_id <> {NO_ACCOUNT};
"""
NO_ORIGIN = 0  # Stands for all the pipes and archives that were added.
FORGOTTEN_IN_OVERLAP = f"""
WITH overlapping AS (
    SELECT DISTINCT source_number, coalesce(o.id, {NO_ORIGIN}) AS origin
    FROM same_tweets LEFT JOIN stored_origins o ON tweet_id = old_id
), missing AS (
    SELECT request, coalesce(o.id, {NO_ORIGIN}) AS origin
    FROM forgotten_keys f LEFT JOIN stored_origins o ON tweet_id = f.id
    WHERE request NOT LIKE '{USER} %' AND f.id NOT IN (SELECT id FROM new_keys)
), unknown AS (
    FROM new_keys ANTI JOIN same_tweets USING (source_number, id)
    ANTI JOIN stored_contents USING (id) ANTI JOIN unwanted USING (id)
)
SELECT source_number, request FROM overlapping JOIN missing USING (origin)
SEMI JOIN unknown USING (source_number)
WHERE origin NOT IN (SELECT earlier_key FROM sources WHERE earlier_key IS NOT NULL)"""

MAY_COME_BACK = "forgotten tweets could come back, because they have no real id, and"
FORGET_AGAIN = "run `tweet-archive unforget ARCHIVE {}`, add this file, and forget them again"


def keep_forgotten(arrivals: Arrivals) -> bool:
    """Add to `unwanted` the new keys of forgotten tweets, or fail if those cannot be found.

    `forgotten.find` has already added the incoming tweets that the requests cover by themselves.
    Return whether any request has lost track of some of its tweets, and so needed this.
    """
    db = arrivals.db
    db.execute(START.format(origins=arrivals.views["origins"], rows=arrivals.views["tweets"]))
    if not duck.has_rows(db, "FROM forgotten_keys"):
        return False
    db.execute(COMPARE_READINGS)
    has_open_requests = duck.has_rows(db, "FROM open_requests")
    if has_open_requests:
        db.execute(ELIMINATE)
        _refuse_if_any(
            arrivals,
            f"FROM ({NOT_RECOGNISED}) JOIN sources USING (source_number) WHERE has_new_options",
            "these options give them other keys; give the options that you gave before, or",
        )
        _refuse_if_any(
            arrivals,
            NOT_RECOGNISED,
            "the file now gives them other keys, as it can after an upgrade. To go on,",
        )
        db.execute(FORGET_LEFT_OVER)
    db.execute(COMPARE_SOURCES)
    _refuse_if_any(
        arrivals,
        FORGOTTEN_IN_OVERLAP,
        "this version may give them other keys than the older one that stored a part of this file. "
        "First add their source again. If you cannot,",
    )
    return has_open_requests


def _refuse_if_any(arrivals: Arrivals, requests: str, cause: str) -> None:
    """Fail if a query gives some source's number and a request. Say how to lift the requests."""
    query = f"SELECT DISTINCT request FROM ({requests}) ORDER BY request"
    options = [as_option(request) for (request,) in duck.rows(arrivals.db, query)]
    if options:
        complaint = f"{MAY_COME_BACK} {cause} {FORGET_AGAIN.format(' '.join(options))}"
        arrivals.refuse_if_any(f"SELECT source_number FROM ({requests})", complaint)
