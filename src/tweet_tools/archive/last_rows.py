"""Take back what the unfinished last row of a table gave, once the file has grown.

`add` may catch a collector in the middle of a row, and cannot tell that from a file that only lacks
its last line break:

    2021-03-04 05:06:07,Wet again #rain,an           then
    2021-03-04 05:06:07,Wet again #rain,ann          now

So it records the tweet of such a row. If the grown file no longer gives a tweet with that key, the
tweet is removed. If it does, the tweet is only corrected, since another source may have it too.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from tweet_reader.files.packaging import BLOCK, is_plain_lines
from tweet_reader.formats.base import JSON_START
from tweet_tools.archive.added import LastRow, SourceFile
from tweet_tools.archive.forgotten import TWEET, USER
from tweet_tools.archive.intake import Intake, take_in
from tweet_tools.archive.keys import FIRST_HANDLE, NO_ACCOUNT
from tweet_tools.archive.schema import KEYED, REFERENCES
from tweet_tools.store.readings import Reading

if TYPE_CHECKING:
    from tweet_tools.archive.arrivals import Arrivals


def unfinished_row(source: SourceFile, scratch: Path) -> LastRow | None:
    """Return the last row of a source's last reading, if the file may have finished it since."""
    last = source.continued()
    if not last or not source.reading or last.reading.size == source.reading.size:
        return None
    if last.reading.start is None:  # Version 2.0.0 recorded no `start` and no last row.
        return _last_row_of(source.path, last.reading, scratch)
    return last.last_row


def _last_row_of(path: str, earlier: Reading, scratch: Path) -> LastRow | None:
    """If an earlier reading ended inside a table's row, read a copy of what the file had then."""
    with open(path, "rb") as file, tempfile.TemporaryDirectory(dir=scratch) as folder:
        is_table = is_plain_lines(path) and not JSON_START.match(file.peek())
        last_byte = os.pread(file.fileno(), 1, max(earlier.size - 1, 0))
        if not is_table or last_byte == b"\n":
            return None
        copy = Path(folder, os.path.basename(path))
        with open(copy, "wb") as out:
            for start in range(0, earlier.size, BLOCK):
                out.write(file.read(min(BLOCK, earlier.size - start)))
        intake = Intake(
            path=str(copy), number=0, scratch=Path(folder), topics=[], options=earlier.options
        )
        return take_in(intake, jobs=None, quiet=True).last_row


START = """
CREATE VIEW unfinished AS FROM sources WHERE unfinished_key IS NOT NULL;
CREATE TABLE kept_keys AS
    SELECT id FROM {rows} WHERE id IN (SELECT unfinished_key FROM unfinished);
CREATE VIEW withdrawn AS FROM unfinished WHERE unfinished_key NOT IN (FROM kept_keys);
CREATE TABLE finished AS
    SELECT n.*, unfinished_key, unfinished_author FROM {rows} n JOIN unfinished u
    ON n.source_number = u.source_number AND id = coalesce(finished_key, unfinished_key);
CREATE VIEW with_other_author AS FROM finished WHERE author_id <> unfinished_author;
"""
# A request to forget a tweet passes to the finished row. A request to forget the half row's author
# does not, because that `ann` may now be `anna`; the finished row is judged by itself.
FOLLOW_REQUESTS = f"""
INSERT INTO in_forgotten
    SELECT finished_key, kind, request FROM stored_forgotten JOIN withdrawn ON id = unfinished_key
    WHERE kind = '{TWEET}' AND request NOT LIKE '{USER} %' AND finished_key IS NOT NULL;
INSERT INTO dropped_forgotten
    SELECT tweet.* FROM with_other_author n
    JOIN stored_forgotten tweet ON tweet.id = n.unfinished_key AND tweet.kind = '{TWEET}'
    JOIN stored_forgotten author ON author.id = n.unfinished_author AND author.kind <> '{TWEET}'
    WHERE tweet.request = author.request;
"""
# Copies merge by taking the larger key. That prefers a whole number to a cut one, but a hash of a
# cut handle or address may be the larger.
CORRECT_HASH = f"""
UPDATE taken_tweets o SET {{key}} = n.{{key}} FROM finished n
WHERE o.id = n.id AND o.{{key}} < 0 AND n.{{key}} <> {NO_ACCOUNT}
    AND (o.{{key}} < {FIRST_HANDLE}) = (n.{{key}} < {FIRST_HANDLE})"""
HASHED = [name for name in (*KEYED, "quoted_user_id") if name != "id"]
# Replies, retweets and quotes have taken their target from the unfinished tweet.
TOOK_CUT_AUTHOR = "o.{tweet_column} = n.unfinished_key AND o.{user_column} = n.unfinished_author"
CUT_PROFILES = """
CREATE TABLE cut_profiles AS
    SELECT u.id, username FROM stored_users u JOIN finished n ON u.id = unfinished_author
    WHERE last_seen = n.created_at AND starts_with(author_handle, username)
        AND (u.id <> author_id OR username <> author_handle)
    EXCEPT SELECT author_id, author_handle FROM stored
    WHERE id NOT IN (SELECT unfinished_key FROM unfinished);
INSERT INTO dropped_users SELECT id FROM cut_profiles;
"""
WITH_OTHER_PROFILES = """
FROM {rows} UNION ALL
SELECT *, NULL FROM stored_users
SEMI JOIN cut_profiles USING (id) ANTI JOIN cut_profiles c USING (id, username)"""


def finish_last_rows(arrivals: Arrivals) -> None:
    """Remove the tweets that unfinished rows gave, or take them out to be corrected."""
    from tweet_tools.store import duck  # Only now, so that no worker carries DuckDB.

    db = arrivals.db
    if not duck.has_rows(db, "FROM sources WHERE unfinished_key IS NOT NULL"):
        return
    db.execute(START.format(rows=arrivals.views["tweets"]))
    db.execute(FOLLOW_REQUESTS)
    arrivals.replace("SELECT unfinished_key FROM withdrawn")
    arrivals.take_out("FROM kept_keys")
    for key in HASHED:
        db.execute(CORRECT_HASH.format(key=key))
    for reference in REFERENCES.values():
        test = TOOK_CUT_AUTHOR.format_map(reference._asdict())
        others = f"SELECT o.id FROM stored_tweets o JOIN with_other_author n ON {test}"
        arrivals.take_out(others)
        db.execute(f"""UPDATE taken_tweets o SET {reference.user_column} = n.author_id
            FROM with_other_author n WHERE {test}""")
    db.execute(CUT_PROFILES)
    arrivals.change("users", WITH_OTHER_PROFILES)
