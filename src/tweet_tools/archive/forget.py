"""`forget` takes tweets and users out of the archive, or a topic off its tweets.

`unforget` lets `add` take those tweets and users again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from average_degree import Failure
from tweet_tools.archive import forgotten, upgrade
from tweet_tools.archive.added import AddedSources
from tweet_tools.archive.forgotten import GONE_USERS, HANDLE, QUOTES_GONE, TWEET, USER
from tweet_tools.archive.keys import key_of_argument, key_of_handle
from tweet_tools.archive.merge import RewriteQueries, rewrite
from tweet_tools.archive.query import Archive, reading
from tweet_tools.archive.schema import COLUMNS, YEAR, open_archive
from tweet_tools.export.text import storable
from tweet_tools.store import duck

NAMED = 5  # Ids, in a message about many.


@dataclass(frozen=True, kw_only=True)
class ForgetRequest:
    """What the user has named: either topics, or users and tweets."""

    topics: Sequence[str] = ()
    users: Sequence[str]
    ids: Sequence[str]
    archives: Sequence[str] = ()  # Whose requests are to be carried out here too.


@dataclass(kw_only=True)
class ArchiveRemoval:
    """What `forget` or `unforget` is about to do."""

    queries: RewriteQueries  # For the database in which it was planned.
    things: list[str]  # What goes, in words.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Even --quiet prints these.


Planner = Callable[[Archive, ForgetRequest, AddedSources], ArchiveRemoval]


def carry_out(
    root: str, plan: Planner, request: ForgetRequest, *, dry_run: bool, memory: int, quiet: bool
) -> ArchiveRemoval:
    if dry_run:
        with reading(root, memory=memory) as archive:
            return plan(archive, request, AddedSources.of(archive.root, archive.index))
    folder = open_archive(root)
    folder.load_index()  # Fail if there is no archive yet.
    with folder.writing({}) as change, duck.connect(memory, change.scratch) as db:
        added = AddedSources.of(change.root, change.index)
        removal = plan(Archive(folder.root, change.index, db), request, added)
        rewrite(change, db, removal.queries, quiet=quiet)
        added.save_in(change)
        upgrade.finish_index(change)
    return removal


def plan_to_forget(archive: Archive, request: ForgetRequest, added: AddedSources) -> ArchiveRemoval:
    for table in COLUMNS:
        archive.use(table)
    if request.topics:
        removal = _plan_for_topics(archive, request.topics)
        added.remove_topics(request.topics)
    else:
        removal = _plan_for_tweets(archive, request)
    for name in archive.unlisted_files():
        cure = "so it is left as it is, and may still hold the data; delete it"
        removal.warnings.append(f"{archive.root / name} is not in the index, {cure}")
    return removal


# Tweets and users. `asked` has what the user gave, each with its key.


ASKED = {"given": "VARCHAR", "key": "BIGINT", "kind": "VARCHAR"}
REQUEST = "kind || ' ' || key"
FIND_ASKED = f"""
CREATE VIEW stored AS FROM tweets UNION ALL FROM context;
CREATE VIEW asked_ids AS FROM asked WHERE kind = '{TWEET}';
CREATE TABLE matches AS
    SELECT given, id FROM asked_ids JOIN stored ON id = key
    UNION SELECT given, id FROM asked_ids JOIN stored ON given_id = given;
CREATE TABLE unwanted AS
    SELECT coalesce(id, key) AS id, kind, {REQUEST} AS request
    FROM asked LEFT JOIN matches ON matches.given = asked.given AND kind = '{TWEET}';
"""
AMBIGUOUS = "SELECT given, count(*) FROM matches GROUP BY ALL HAVING count(*) > 1 ORDER BY ALL"

IS_GONE = "id IN (FROM gone)"
REPLIES_TO_GONE = f"(replied_to_id IN (FROM gone) OR in_reply_to_user_id IN {GONE_USERS})"
ROWS_LEFT = {
    **{table: rows.replace("{rows}", "job") for table, rows in forgotten.ROWS_LEFT.items()},
    "forgotten": "FROM job UNION FROM unwanted",
}
WITHOUT_TWEETS = RewriteQueries(
    touched=f"""
        SELECT 'tweets/' || {YEAR}, author_id FROM tweets WHERE {IS_GONE} OR {QUOTES_GONE}
        UNION ALL SELECT 'context', id FROM context WHERE {IS_GONE} OR {QUOTES_GONE}
        UNION ALL SELECT 'users', id FROM users SEMI JOIN gone_users USING (id)
        UNION ALL SELECT 'forgotten', id FROM unwanted""",
    rows=ROWS_LEFT,
)
REMOVED = {
    "tweets": f"FROM tweets WHERE {IS_GONE}",
    "context tweets": f"FROM context WHERE {IS_GONE}",
    "links": f"""
        FROM network WHERE tweet_id IN (FROM gone)
            OR kind = 'quoted' AND tweet_id IN (SELECT id FROM tweets WHERE {QUOTES_GONE})""",
    "profile snapshots": "FROM users SEMI JOIN gone_users USING (id)",
}
NOTED = {
    "others' retweets among those tweets": f"""
        FROM tweets WHERE {IS_GONE} AND author_id NOT IN {GONE_USERS}
            AND id NOT IN (SELECT id FROM matches UNION SELECT id FROM copies)
            AND (is_retweet OR retweeted_id IS NOT NULL OR {forgotten.RETWEETED_HANDLE} <> '')""",
    "copies without a real id among those tweets": f"""
        FROM tweets SEMI JOIN copies USING (id) WHERE author_id NOT IN {GONE_USERS}""",
    "others' replies to them, which stay": f"FROM tweets WHERE {REPLIES_TO_GONE} AND NOT {IS_GONE}",
    "others' quotes of them, which stay": f"FROM tweets WHERE {QUOTES_GONE} AND NOT {IS_GONE}",
}
NOT_FOUND = {
    "ids not in the archive": "FROM asked_ids ANTI JOIN matches USING (given)",
    "users with no tweet or profile": f"""
        FROM asked WHERE kind = '{USER}'
            AND key NOT IN (SELECT id FROM users UNION SELECT author_id FROM stored)""",
}
SHARED_HANDLES = f"""
SELECT DISTINCT lower(handle) FROM named JOIN handle_keys USING (handle)
WHERE id IN {GONE_USERS} AND handle_key NOT IN {GONE_USERS} ORDER BY ALL"""


def _plan_for_tweets(archive: Archive, request: ForgetRequest) -> ArchiveRemoval:
    db = archive.db
    asked = {(storable(given), key_of_argument(given), TWEET) for given in request.ids}
    asked |= {(storable(user), _key_of_user(archive, user), USER) for user in request.users}
    duck.make_table(db, "asked", ASKED, asked)
    db.execute(FIND_ASKED)
    for given, count in duck.rows(db, AMBIGUOUS):
        cure = f"give the `archive_key` that `tweets --id {given}` prints for the one that you mean"
        raise Failure(f"the id {given} names {count} tweets; {cure}. Nothing has changed")
    for other in request.archives:
        _take_over_requests(db, other)
    forgotten.find(db, tweets="stored", users="users")
    upgrade.remember_contents(db)

    removed = ", ".join(f"{name}: {_count(db, rows)}" for name, rows in REMOVED.items())
    removal = ArchiveRemoval(queries=WITHOUT_TWEETS, things=[removed])
    for title, rows in NOTED.items():
        count = _count(db, rows)
        if count:
            removal.notes.append(f"{title}: {count}")
    for title, rows in NOT_FOUND.items():
        removal.notes += _listed(db, title, rows)
    for (handle,) in duck.rows(db, SHARED_HANDLES):
        removal.warnings.append(
            f"other accounts have had the name @{handle}, so tweets that give only that name were "
            "kept"
        )
    removal.notes.append("Your source files are not changed, and still hold these tweets.")
    return removal


def _take_over_requests(db: duck.Connection, root: str) -> None:
    folder = open_archive(root)
    with folder.reading() as index:
        files = Archive(folder.root, index, db).files("forgotten")
        duck.view(db, "other", files, COLUMNS["forgotten"])
        db.execute(f"INSERT INTO unwanted FROM other WHERE kind <> '{forgotten.REPLACED}'")


def _key_of_user(archive: Archive, user: str) -> int:
    """A handle that was forgotten before is no longer stored, but it is no mistake."""
    key = key_of_handle(user.removeprefix("@"))
    was_forgotten = duck.has_rows(archive.db, f"FROM forgotten WHERE id = {key:d}")
    return archive.user_key(user, search_tweets=True, otherwise=key if was_forgotten else None)


def _count(db: duck.Connection, rows: str) -> int:
    return int(duck.only_value(db, f"SELECT count(*) FROM ({rows})"))


def _listed(db: duck.Connection, title: str, asked: str) -> list[str]:
    """Return a line on some rows of `asked`, if there are any."""
    count = _count(db, asked)
    first = duck.rows(db, f"SELECT given FROM ({asked}) ORDER BY key LIMIT {NAMED}")
    return [f"{title} ({count}): {', '.join(given for (given,) in first)}"] if count else []


# Topics.


HAS_TOPIC = "list_has_any(topics, getvariable('topics'))"
OTHER_TOPICS = "[each FOR each IN topics IF NOT list_contains(getvariable('topics'), each)]"
WITHOUT_TOPICS = RewriteQueries(
    touched=f"SELECT 'tweets/' || {YEAR}, author_id FROM tweets WHERE {HAS_TOPIC}",
    rows={"tweets": f"SELECT * REPLACE ({OTHER_TOPICS} AS topics) FROM job"},
)


def _plan_for_topics(archive: Archive, topics: Sequence[str]) -> ArchiveRemoval:
    counts = archive.known_topics(topics)
    archive.db.execute("SET VARIABLE topics = ?", [list(counts)])
    things = [f"the topic {topic!r} from tweets: {count}" for topic, count in counts.items()]
    return ArchiveRemoval(queries=WITHOUT_TOPICS, things=things)


# `unforget`. A user may be named by the id or by any handle, whichever was given to `forget`.


FIND_LIFTED = f"""
CREATE TABLE lifted AS
    SELECT given, {REQUEST} AS request FROM asked WHERE {REQUEST} IN (SELECT request FROM forgotten)
    UNION SELECT given, request FROM asked a JOIN forgotten f ON id = key
    WHERE a.kind = '{USER}' AND f.kind IN ('{USER}', '{HANDLE}');
CREATE VIEW still_forgotten AS FROM forgotten ANTI JOIN lifted USING (request);
"""
WITHOUT_REQUESTS = RewriteQueries(
    touched="SELECT 'forgotten', id FROM forgotten SEMI JOIN lifted USING (request)",
    rows={"forgotten": "FROM job ANTI JOIN lifted USING (request)"},
)
STILL_FORGOTTEN = f"""
FROM asked WHERE kind = '{TWEET}' AND key IN (SELECT id FROM still_forgotten WHERE kind = '{TWEET}')
"""
NEVER_FORGOTTEN = f"FROM asked ANTI JOIN lifted USING (given) EXCEPT {STILL_FORGOTTEN}"


def plan_to_unforget(
    archive: Archive, request: ForgetRequest, added: AddedSources
) -> ArchiveRemoval:
    db = archive.db
    archive.use("forgotten")
    asked = {(storable(given), key_of_argument(given), TWEET) for given in request.ids}
    for user in request.users:
        asked.add((storable(user), key_of_argument(user.removeprefix("@")), USER))
        asked.add((storable(user), key_of_handle(user.removeprefix("@")), USER))
    duck.make_table(db, "asked", ASKED, asked)
    db.execute(FIND_LIFTED)
    count = _count(db, "SELECT DISTINCT request FROM lifted")
    removal = ArchiveRemoval(queries=WITHOUT_REQUESTS, things=[f"requests to forget: {count}"])
    if count:
        added.mark_all_as_partial()
        removal.notes.append("add their sources again to bring the tweets back")
    never = f"SELECT given, min(key) AS key FROM ({NEVER_FORGOTTEN}) GROUP BY given"
    removal.notes += _listed(db, "not forgotten", never)
    title = "still forgotten, because their author or their original is"
    removal.warnings += _listed(db, title, STILL_FORGOTTEN)
    return removal
