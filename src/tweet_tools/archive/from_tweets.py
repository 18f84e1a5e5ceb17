"""Turn tweets into the archive's columns. This runs inside the reader and its workers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from average_degree import Damaged, Json
from tweet_reader.files.json_values import dotted_keys, objects_in_lists
from tweet_reader.formats.api.api_records import (
    HASHTAG_KEYS,
    LONG_FORMS,
    TEXT_KEYS,
    account_in_uri,
    best_hashtags,
    is_from_archive,
)
from tweet_reader.formats.api.api_records import REFERENCES as REFERENCE_KEYS
from tweet_reader.formats.api.to_tweets import tweet_of_json
from tweet_reader.model.batch import Batch, TweetAndValue
from tweet_reader.model.cells import Columns
from tweet_reader.model.ids import as_id, id_of
from tweet_reader.model.times import parse_time_by_minute
from tweet_reader.model.tweet import Record, Tweet, TweetList, TweetParser, complete
from tweet_tools.archive import schema
from tweet_tools.archive.arrow_columns import TypedTable, to_string, typed_table
from tweet_tools.archive.keys import NO_ACCOUNT, key_of_handle, key_of_id
from tweet_tools.archive.schema import KEYED, NEWER_METRICS, REFERENCES, TWEET_METRICS, USER_METRICS
from tweet_tools.export.text import storable
from tweet_tools.store.readings import FieldOptions

LARGE_BATCH = 1000  # Tweets: enough to be worth the fixed cost of typing each column.

# In the order of `TWEET_METRICS` and `USER_METRICS`.
V1_TWEET_METRICS = "retweet_count reply_count favorite_count quote_count impression_count".split()
V1_USER_METRICS = "followers_count friends_count statuses_count listed_count".split()
COPIED = ("created_at", "lang", "source", "conversation_id")
PROFILE = ("name", "location", "verified", "created_at")
HISTORY = ("edit_history_tweet_ids", "edit_history_post_ids")
NAMES = ("name", "screen_name", "username")
IDS = ("id", "in_reply_to_user_id", "in_reply_to_status_id", "quoted_status_id")
USER_KEYS = ["id", "id_str", *NAMES, *PROFILE, *V1_USER_METRICS, "public_metrics"]
TWEET_KEYS = [
    *IDS,
    *(f"{key}_str" for key in IDS),
    *HASHTAG_KEYS,
    *dotted_keys(LONG_FORMS, *HASHTAG_KEYS),
    *dotted_keys(" ".join(REFERENCE_KEYS), "type", "id"),
    *dotted_keys("user author", *USER_KEYS),
    *("author_id", "public_metrics", "topics", *COPIED, *HISTORY, *V1_TWEET_METRICS, *TEXT_KEYS),
]
# As `tweet-archive tweets` prints them.
OUR_MARKS = ("entities.from_text", "is_context", "is_retweet", "archive_key")
# The keys under which a table's row may give the handle of the account that it points to.
TARGET_HANDLES = {
    "in_reply_to_user_id": "in_reply_to_username",
    "quoted_user_id": "quoted_username",
}
# A handle, or a link to one of its tweets. `/i/status/20` names no account.
HANDLE = re.compile(r"(@|https?://[^/]+/(?!i/))?(?P<name>\w[\w.@-]*)(/status/\S+)?")
SCHEMA = (
    *TWEET_KEYS,
    *("quoted_tweet", "quoted_user_id", *TARGET_HANDLES.values()),
    *OUR_MARKS,
    *dotted_keys("quoted_status", *TWEET_KEYS),
    *dotted_keys("includes.users", *USER_KEYS),
)
CHECKED = {  # By table, the columns whose values this module has made itself.
    **dict.fromkeys(
        schema.TWEET_TABLES,
        {*KEYED, "quoted_user_id", "alias", "created_at", "is_retweet", "hashtag_source"},
    ),
    "users": {"id", "last_seen"},
}
KEYS_WITH_CONTEXT = {"quoted_status", "retweeted_status", "includes", *REFERENCE_KEYS}
TAKEN = "taken by the archive"  # The key that marks a page's `includes` once they are stored.


@dataclass
class TableBatch(Batch):
    """A batch that has its tweets as the archive's tables.

    Its rows are only the tweets that still need a key. Their `id` is null in the table.
    """

    in_tables: int = 0  # Tweets.
    loose: dict[str, Columns] = field(default_factory=dict)
    typed: dict[str, TypedTable] = field(default_factory=dict)

    @property
    def tweets(self) -> int:
        return self.in_tables

    @property
    def collected(self) -> int:
        """The number of collected tweets in the batch. Context tweets do not count."""
        if self.typed:
            return len(self.typed["tweets"].table)
        return len(self.loose["tweets"]["id"]) if self.loose else 0

    def key_at(self, column: str, row: int) -> int:
        """Return a key of one of its collected tweets."""
        if self.typed:
            return int(self.typed["tweets"].table[column][row].as_py())
        return int(self.loose["tweets"][column][row])


class ParsedRecords(NamedTuple):
    """Some tweets as the analysis sees them, and their JSON, which has the other fields."""

    tweets: list[Tweet]
    records: list[Json]

    def add(self, tweet: Tweet, record: Json) -> None:
        self.tweets.append(tweet)
        self.records.append(record)


class TableParser(TweetParser):
    """Asks for each tweet with its JSON, and makes each batch a `TableBatch`."""

    needs_only_details: ClassVar[bool] = True
    links_accounts: ClassVar[bool] = False

    @classmethod
    def under(cls, options: FieldOptions) -> TableParser:
        """Return the parser for a source that is read with some options."""
        return cls(SCHEMA, extract=_unchanged, keeps_text=True, **options.as_keywords())

    def finish(self, batch: Batch) -> TableBatch:
        tables = TableBatch(**vars(batch), in_tables=len(batch.rows))
        tables.rows = TweetList()
        if batch.rows:
            _add_to_tables(tables, batch.rows)
        if tables.tweets >= LARGE_BATCH:  # Loose values are slow to send between processes.
            tables.typed = {name: typed(name, columns) for name, columns in tables.loose.items()}
            tables.loose = {}
        return tables


def _unchanged(record: Json) -> Json:
    return record


def extend(held: Columns, more: Columns) -> None:
    """Append some rows. A column that one side lacks is null there."""
    before = len(held.get("id", ()))
    for name, cells in more.items():
        column = held.setdefault(name, [])
        column += [None] * (before - len(column))
        column += cells
    for name in held.keys() - more.keys():
        held[name] += [None] * len(more["id"])


def typed(name: str, loose: dict[str, Any]) -> TypedTable:
    return typed_table(loose, schema.COLUMNS[name], checked=CHECKED[name])


class Profile(Record):
    """An account's profile, and the time of the newest collected tweet that it came with."""

    record: Json
    given_id: str | None
    handle: str | None
    last_seen: int | None

    def has_same_contents(self, other: Profile) -> bool:
        return self.record == other.record and self.handle == other.handle


def _add_to_tables(batch: TableBatch, rows: list[TweetAndValue]) -> None:
    """Add the columns of some tweets, and of the context and the users that came with them."""
    collected = ParsedRecords([], [])
    context = ParsedRecords([], [])
    latest_context: dict[str | None, tuple[Tweet, Json]] = {}  # By id.
    profiles: list[Profile] = []
    for tweet, record in rows:
        time = tweet.time
        if record.get("is_context") is not True:
            collected.add(tweet, record)
        elif tweet.has_real_id:
            context.add(tweet, record)
        _add_author(profiles, tweet, record, time)
        for other in _context_in(record, profiles, time):
            parsed, earlier = latest_context.get(id_of(other), (None, None))
            if other != earlier:  # The retweets of one original all bring it.
                parsed = _parse_context(other)
                if parsed:
                    context.add(parsed, other)
                    latest_context[parsed.id] = parsed, other
            if parsed:
                _add_author(profiles, parsed, other, time)
    tables = {
        "tweets": _tweet_columns(collected, profiles) | _aliases_of(collected.tweets),
        "context": _tweet_columns(context, profiles),
        "users": _user_columns(_distinct(profiles)),
    }
    for name, columns in tables.items():
        filled = {key: cells for key, cells in columns.items() if key == "id" or _has_any(cells)}
        extend(batch.loose.setdefault(name, {}), filled)
    for tweet in collected.tweets:
        if not tweet.has_real_id:
            tweet.text = None  # So that it is not sent twice.
            batch.rows.append(tweet)


def _has_any(cells: list[Any]) -> bool:
    """Return whether any cell is not None. `any` is quick, but misses values such as 0."""
    return any(cells) or cells.count(None) < len(cells)


def _context_in(record: Json, profiles: list[Profile], time: int) -> list[Json]:
    """Return the other tweets that came with a tweet. Add the users of its page to `profiles`."""
    if record.keys().isdisjoint(KEYS_WITH_CONTEXT):
        return []
    others = [record.get("quoted_status"), record.get("retweeted_status")]
    if not record.keys().isdisjoint(REFERENCE_KEYS):
        others += objects_in_lists(record, *REFERENCE_KEYS)
    includes = record.get("includes")
    if type(includes) is dict and TAKEN not in includes:  # A page's tweets share them.
        includes[TAKEN] = True
        others += objects_in_lists(includes, "tweets", "posts")
        for user in objects_in_lists(includes, "users"):
            given_id = id_of(user)
            if given_id and any(map(user.get, NAMES)):
                handle = user.get("username") or user.get("screen_name")
                profiles.append(Profile(user, given_id, handle, time))
    return [other for other in others if type(other) is dict and "created_at" in other]


def _parse_context(record: Json) -> Tweet | None:
    """Return a tweet that came within another, unless it lacks a time or a real id."""
    try:
        time = parse_time_by_minute(str(record["created_at"]))
    except Damaged:
        return None
    tags, source = best_hashtags(record)
    tweet = tweet_of_json(time, tags, record)
    complete(tweet, keeps_text=True)
    tweet.hashtag_source = source  # `hashtag_source_of` would trust malformed entities.
    return tweet if tweet.has_real_id else None


def _add_author(profiles: list[Profile], tweet: Tweet, record: Json, time: int) -> None:
    user = record.get("user") or record.get("author")
    if type(user) is not dict:
        user = {}
    if tweet.author_handle or (tweet.author_id and user.get("name")):
        is_only_a_name = not user or is_from_archive(record)  # Never the newest profile.
        last_seen = None if is_only_a_name else time
        if user or "includes" not in record:  # A page has the whole profile.
            profiles.append(Profile(user, tweet.author_id, tweet.author_handle, last_seen))


def _distinct(profiles: list[Profile]) -> list[Profile]:
    """Drop consecutive equal copies of a profile, and keep their newest time."""
    kept: list[Profile] = []
    places: dict[object, int] = {}
    for profile in profiles:
        account = profile.given_id or profile.handle
        place = places.get(account)
        if place is None or not kept[place].has_same_contents(profile):
            places[account] = len(kept)
            kept.append(profile)
        elif (profile.last_seen or 0) > (kept[place].last_seen or 0):
            kept[place] = profile
    return kept


def _column(records: list[Json], key: str, fallback: str = "") -> list[Any]:
    """Return each record's value for `key`, or for `fallback` where that is empty."""
    if fallback:
        return [record.get(key) or record.get(fallback) for record in records]
    return [record.get(key) for record in records]


def _ids(records: list[Json], key: str) -> list[str | None]:
    """Return ids, from their strings if there are any: a number may have been a float."""
    values = _column(records, f"{key}_str", key)
    return [None if value is None else as_id(value) for value in values]


def _tweet_columns(parsed: ParsedRecords, profiles: list[Profile]) -> Columns:
    """Return the columns of some tweets. Add to `profiles` the handles that they point to."""
    tweets, records = parsed
    ids = [tweet.id for tweet in tweets]
    columns: Columns = {
        "created_at": [tweet.time for tweet in tweets],
        "text": [tweet.text for tweet in tweets],
        "lang": [tweet.language for tweet in tweets],
        "hashtags": [list(map(storable, tweet.hashtags)) for tweet in tweets],
        "hashtag_source": [tweet.hashtag_source for tweet in tweets],
        "author_handle": [tweet.author_handle for tweet in tweets],
        "retweeted_handle": [tweet.original_author_handle for tweet in tweets],
        "is_retweet": [tweet.is_retweet for tweet in tweets],
        "source": _column(records, "source"),
        "edit_history_tweet_ids": _column(records, *HISTORY),
        "topics": [_topics_of(topics) if topics else None for topics in _column(records, "topics")],
        **_metric_columns(records, TWEET_METRICS, V1_TWEET_METRICS),
        **_key_columns("id", ids),
        **_key_columns("author_id", [tweet.author_id for tweet in tweets]),
        **_key_columns("retweeted_user_id", [tweet.original_author_id for tweet in tweets]),
    }
    for name, targets in _pointers_of(tweets, records).items():
        columns |= _key_columns(name, targets)
    columns.pop("given_quoted_user_id", None)  # The archive has no such column.
    profiles += _point_to_handles(columns, tweets, records)
    for row, tweet in enumerate(tweets):
        if not tweet.has_real_id:
            columns["id"][row] = None  # The intake fills in its key.
        if not tweet.author_id:
            _use_handles(columns, row, tweet)
    if None in columns["id"]:
        columns["given_id"] = list(map(_given_id, ids, columns["id"]))
    return columns


def _use_handles(columns: Columns, row: int, tweet: Tweet) -> None:
    """Where a source has no ids of accounts, their handles give the keys."""
    handle = tweet.author_handle
    columns["author_id"][row] = key_of_handle(handle) if handle else NO_ACCOUNT
    if tweet.original_author_handle and not tweet.original_author_id:
        columns["retweeted_user_id"][row] = key_of_handle(tweet.original_author_handle)


def _point_to_handles(
    columns: Columns, tweets: list[Tweet], records: list[Json]
) -> Iterator[Profile]:
    """Where a reply or a quote has only its target's handle, that gives the key. No column of a
    tweet holds the handle itself, so yield a profile with it."""
    for name, key in TARGET_HANDLES.items():
        for row, cell in enumerate(_column(records, key)):
            handle = HANDLE.fullmatch(cell) if type(cell) is str else None
            if handle and columns[name][row] is None and not tweets[row].is_retweet:
                columns[name][row] = key_of_handle(handle["name"])
                yield Profile({}, None, handle["name"], None)


def _key_columns(name: str, ids: list[str | None]) -> Columns:
    """Return the keys of some ids; and the ids themselves, if any of them differs from its key."""
    keys = [key_of_id(given) if given else None for given in ids]
    columns: Columns = {name: keys}
    if min(filter(None, keys), default=0) < 0:
        columns[f"given_{name}"] = list(map(_given_id, ids, keys))
    return columns


def _given_id(given: str | None, key: int | None) -> str | None:
    """Return the value for a `given_` column: the id, or None if the key already is the id."""
    return given if key is None or key < 0 else None


def _aliases_of(tweets: list[Tweet]) -> Columns:
    aliases = [tweet.fingerprint if tweet.has_real_id else None for tweet in tweets]
    return {"alias": aliases} if any(aliases) else {}


def _user_columns(profiles: list[Profile]) -> Columns:
    records = [profile.record for profile in profiles]
    columns = _key_columns("id", [profile.given_id for profile in profiles])
    for row, profile in enumerate(profiles):
        if not profile.given_id:
            columns["id"][row] = key_of_handle(profile.handle or "")
    return {
        **columns,
        "username": [profile.handle for profile in profiles],
        "last_seen": [profile.last_seen for profile in profiles],
        **{name: _column(records, name) for name in PROFILE},
        **_metric_columns(records, USER_METRICS, V1_USER_METRICS),
    }


def _pointers_of(tweets: list[Tweet], records: list[Json]) -> dict[str, list[str | None]]:
    """Return, by column, the ids of what each tweet replies to, retweets or quotes."""
    pointers = {
        "conversation_id": _ids(records, "conversation_id"),
        "in_reply_to_user_id": _ids(records, "in_reply_to_user_id"),
        "replied_to_id": _ids(records, "in_reply_to_status_id"),
        "retweeted_id": [tweet.original_id for tweet in tweets],
        "quoted_id": _ids(records, "quoted_status_id"),
        "quoted_user_id": _ids(records, "quoted_user_id"),
    }
    for row, (tweet, record) in enumerate(zip(tweets, records, strict=True)):
        if tweet.is_retweet:  # A v1.1 retweet of a quote repeats the quote's fields.
            pointers["quoted_id"][row] = None
            pointers["quoted_user_id"][row] = None
        elif type(record.get("quoted_status")) is dict and not pointers["quoted_id"][row]:
            pointers["quoted_id"][row] = id_of(record["quoted_status"])
        if not record.keys().isdisjoint(REFERENCE_KEYS):
            for link in objects_in_lists(record, *REFERENCE_KEYS):
                reference = REFERENCES.get(str(link.get("type")))
                if reference:
                    pointers[reference.tweet_column][row] = id_of(link)
        if tweet.id and tweet.id.startswith("http"):
            _drop_local_numbers(pointers, row)
    for posts, accounts in (REFERENCES["replied_to"], REFERENCES["quoted"]):
        for row, post in enumerate(pointers[posts]):
            if post and not pointers[accounts][row]:  # Bluesky's URIs name their accounts.
                pointers[accounts][row] = account_in_uri(post)
    return pointers


def _drop_local_numbers(pointers: dict[str, list[str | None]], row: int) -> None:
    """A number in a post of Mastodon's holds only on one server, and could be a tweet's id."""
    for ids in pointers.values():
        if (ids[row] or "").isdigit():
            ids[row] = None


def _metric_columns(records: list[Json], names: Sequence[str], v1_names: Sequence[str]) -> Columns:
    columns = {name: _column(records, old) for name, old in zip(names, v1_names, strict=True)}
    for row, metrics in enumerate(_column(records, "public_metrics")):
        if type(metrics) is dict:
            for key, count in metrics.items():
                name = NEWER_METRICS.get(key, key)
                if name in columns:
                    columns[name][row] = count
    return columns


def _topics_of(topics: Any) -> list[str] | None:
    """Return the topics that `tweet-archive tweets` wrote."""
    if type(topics) is not list:
        return None
    names = [name for name in map(to_string, topics) if name]
    return names or None
