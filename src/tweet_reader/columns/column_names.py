"""The roles that columns have by their names, and by the user's --column options.

Names are compared without case, spaces or punctuation, and an earlier name in a list is preferred.
For the time, the text, the hashtags, the id and the author, a name only ranks the columns whose
cells fit; see `guess_columns`. The other roles are known by name alone.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

from average_degree import Json
from tweet_reader.model.cells import Columns, is_blank
from tweet_reader.model.errors import Refusal

NAMES = {
    "time": """
        tweet_created_at tweet_created tweet_created_ts tweet_creation_date tweet_timestamp
        tweet_datetime tweet_date tweet_time tweet_posted_time tweet_posted_time_utc
        status_created_at post_date post_time posted_at posted_time posted_on time_posted
        date_posted created_at created_at_utc created_at_iso created created_utc created_time
        created_date created_on date_created time_created creation_date creation_time
        timestamp_utc timestamp datetime datetime_utc date_utc utc date publish_date
        published_at published_date published indexed_at timestamp_ms timestamp_epochs
        time_utc time fecha datum tanggal""",
    "clock": "time tweet_time time_utc post_time created_time hour hora",  # Beside a day alone.
    "offset": "timezone utc_offset offset tz",
    "hashtags": """
        extended_tweet.entities.hashtags note_tweet.entities.hashtags extended_tweet note_tweet
        note_post long_object hashtags tweet_hashtags hashtag_list hashtags_list hashtags_text
        hashtag_entities entities.hashtags entities entities_str twitter_entities tags""",
    "text": """
        extended_tweet.full_text note_tweet.text extended_tweet note_tweet note_post long_object
        full_text tweet_full_text extended_text extended_full_text text_full long_text raw_content
        original_text original_tweet text tweet_text tweet_content tweet tweets content body
        rendered_content embedded_text status_text post_text message texto""",
    "id": "tweet_id_str tweet_id status_id id_str post_id rest_id id uri message_id",
    "author_id": """
        author_id user_id_str user_id user.id_str from_user_id_str from_user_id account_id
        external_author_id actor_id user_did did""",
    "author": """
        screen_name user_screen_name author_username author_screen_name handle user_handle
        acct account.acct preferred_username username from_user user author account actor
        vertex_1""",
    "language": "lang language tweet_lang tweet_language twitter_lang iso_language_code langs",
    # A retweet's original: as a whole object, in separate fields, or only as a flag.
    "original": "retweeted_status retweeted_tweet reblog retweet_of retweet_from retweeted_from",
    "original_hashtags": """
        retweeted_status.extended_tweet.entities.hashtags retweeted_status.entities.hashtags
        retweeted_status.hashtags""",
    "original_text": """
        retweeted_status.extended_tweet.full_text retweeted_status.full_text
        retweeted_status.text retweet_text retweeted_text retweet_full_text rt_text user_rt""",
    "original_id": """
        retweeted_status.id_str retweeted_status.id referenced_tweets.retweeted.id retweeted_id
        retweet_status_id retweet_tweetid retweeted_tweet_id retweet_id repost_id reposted_id
        reblog.uri reblog_of_id reblog.id rt_id rt_source""",
    "original_author_id": """
        retweeted_status.user.id_str retweeted_status.user.id retweeted_user_id retweet_user_id
        retweeted_author_id rt_user_id user_rt_id""",
    "original_author": """
        retweeted_status.user.screen_name retweeted_username retweeted_user retweet_screen_name
        retweeted_screen_name retweet_username rt_screen_name""",
    "references": "referenced_tweets referenced_posts",  # A list, as in the v2 API.
    # Retweets and quotes share these fields. They describe an original only if a flag says retweet.
    "referred_text": "sourcetweet_text referenced_tweet_text",
    "referred_id": "sourcetweet_id retweet_or_quote_id referenced_tweet_id",
    "referred_author_id": "sourcetweet_author_id retweet_or_quote_user_id",
    "referred_author": "retweet_or_quote_screen_name",
    # Where these are filled, the row's other fields are the original's.
    "repost_time": "repost_timestamp_utc repost_created_at",
    "reposter_id": "repost_by_user_did",
    "reposter": "repost_by_user_handle",
    "retweet": "is_retweet is_repost is_rt retweet rt post_type tweet_type sourcetweet_type",
}
# Each of these roles is a key of the APIs' tweets. It is read only if a parser's schema has it.
DETAIL_NAMES = {
    "in_reply_to_status_id": """
        in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id in_reply_to_id
        reply_to_status_id reply_to_tweet_id reply_to_sid reply_to_id replied_to_id reply_id
        referenced_tweets.replied_to.id to_tweetid to_post_uri""",
    "in_reply_to_user_id": """
        in_reply_to_user_id_str in_reply_to_user_id in_reply_to_account_id reply_to_user_id
        reply_to_uid to_userid""",
    "in_reply_to_username": """
        in_reply_to_screen_name in_reply_to_username reply_to_screen_name reply_to_sn to_username
        replied_user replied_author""",
    "quoted_status_id": """
        quoted_status_id_str quoted_status_id referenced_tweets.quoted.id quoted_tweet_tweetid
        quoted_tweet_id quoted_id quote_id quote_tweet_id quoted_uri quote_url""",
    "quoted_user_id": "quoted_status.user.id_str quoted_user_id quoted_author_id quote_author_id",
    "quoted_username": """
        quoted_status.user.screen_name quoted_screen_name quoted_username quoted_user quoted_author
        quote_author quote_url""",
    "quoted_tweet": "quoted_status quoted_tweet",  # As a whole object.
    "conversation_id": "conversation_id_str conversation_id to_root_post_uri",
    "retweet_count": """
        public_metrics.retweet_count public_metrics.repost_count retweet_count retweets_count
        tweet_retweet_count repost_count reblogs_count n_retweets retweets reposts""",
    "favorite_count": """
        public_metrics.like_count like_count likes_count favorite_count favourite_count
        tweet_like_count tweet_favorite_count tweet_favourite_count n_likes likes favorites""",
    "reply_count": "public_metrics.reply_count reply_count replies_count n_replies replies",
    "quote_count": "public_metrics.quote_count quote_count quotes_count quotes",
    "impression_count": """
        public_metrics.impression_count impression_count view_count views_count impressions
        views""",
    "source": "source status_source source_name source_label tweet_client_name",
    "public_metrics": "public_metrics",
    "edit_history_tweet_ids": "edit_history_tweet_ids edit_history_post_ids edit_history_tweets",
    "user.name": "author.name user_display_name from_user_realname display_name",
    "user.location": "author.location user_location user_reported_location",
    "user.followers_count": """
        author.public_metrics.followers_count user_followers_count user_followers
        from_user_followercount followers_count follower_count followers""",
    "user.friends_count": """
        author.public_metrics.following_count user_friends_count user_friends
        from_user_friendcount friends_count following_count""",
    "user.statuses_count": """
        author.public_metrics.tweet_count user_statuses_count user_tweets from_user_tweetcount
        statuses_count""",
    "user.listed_count": "author.public_metrics.listed_count user_listed_count listed_count",
}
# What tells two columns of one name apart: our own `id#4`, pandas' `id.1`, a join's `id_x`.
DUPLICATE_SUFFIX = re.compile(r"(#\d+|\.\d|[._][xy])$")
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")


@lru_cache(maxsize=4096)
def normalised(name: str) -> str:
    """
    >>> normalised("Tweet Id") == normalised("tweet_id") == normalised("tweetId.1")
    True
    """
    return re.sub(r"[\W_]", "", DUPLICATE_SUFFIX.sub("", name)).casefold()


def words_of(name: str) -> str:
    """
    >>> words_of("replyToSN_2")
    'reply to sn'
    """
    return " ".join(WORD.findall(DUPLICATE_SUFFIX.sub("", name))).casefold()


@lru_cache(maxsize=256)
def spellings(role: str) -> list[str]:
    """Return the known names of a role, normalised, the best first."""
    names = NAMES.get(role) or DETAIL_NAMES[role]
    return list(dict.fromkeys(map(normalised, names.split())))


# A column such as `type` marks the rows in which it says "retweet", whatever its other rows say.
SUGGESTS_KIND = re.compile(r"typ|tipo|kind|relation|engagement|categor")
RETWEET_KIND = re.compile(r"(?i)\s*re(tweet|post)(ed)?\s*")


@lru_cache(maxsize=4096)
def suggests_kind(name: str) -> bool:
    """Return whether a column may give each row's kind, such as "retweet" under `type`."""
    return bool(SUGGESTS_KIND.search(words_of(name)))


# From names to roles.


Roles = dict[str, list[str]]  # Each role's fields, the best first. A role without any is left out.
ORIGINALS_ROLES = [role for role in NAMES if role.startswith(("original", "refer", "repost"))]
# What --column takes. The field gets the first of these roles, and no other field has any of them.
OPTIONS = {
    "time": ["time"],
    "clock": ["clock"],
    "offset": ["offset"],
    "hashtags": ["hashtags"],
    "text": ["text"],
    "id": ["id"],
    "author": ["author", "author_id"],
    "language": ["language"],
    "retweet": [*ORIGINALS_ROLES, "retweet", "voice"],
}
ALIASES = {"lang": "language", "date": "time", "retweetof": "retweet", "user": "author"}


# The columns of `hashtag-trends --by tweet`. Each has the role of its name, and nothing is guessed.
OWN_TWEET_COLUMNS = ("id", "time", "author", "voice", "retweet", "language", "hashtags", "text")


def roles_of_own_tweets(names: Collection[str]) -> Roles:
    """Return the roles in a table of tweets that we wrote, and none for any other table."""
    if not all(name in names for name in OWN_TWEET_COLUMNS):
        return {}
    return {name: [name] for name in OWN_TWEET_COLUMNS}


def is_own_tweet_table(roles: Roles) -> bool:
    """Return whether a table is read as one of `--by tweet`. No other has the role `voice`."""
    return "voice" in roles


def parse_options(columns: Sequence[str]) -> dict[str, str]:
    """Read each ROLE=NAME. An empty NAME says that the file has no such field."""
    chosen: dict[str, str] = {}
    for option in columns:
        spelt, sign, name = option.partition("=")
        role = ALIASES.get(normalised(spelt), normalised(spelt))
        if not sign or role not in OPTIONS:
            raise Refusal(
                f"--column {option} is not ROLE=NAME; the roles are: {', '.join(OPTIONS)}"
            )
        if chosen.get(role, name) != name:
            raise Refusal(f"--column names two fields for the role {role}; give one")
        chosen[role] = name
    return chosen


def _fields_named(names: Sequence[str], name: str) -> list[str]:
    """Return the fields that the user means by a name or a number.

    >>> _fields_named(["Date", "Tweet"], "date"), _fields_named(["Date", "Tweet"], "2")
    (['Date'], ['Tweet'])
    """
    if not name:
        return []
    if name in names:
        return [name]
    if name.isdecimal() and len(name) < 9:
        return list(names[int(name) - 1 : int(name)])
    return [field for field in names if normalised(field) == normalised(name)]


def chosen_roles(names: Sequence[str], columns: Sequence[str]) -> Roles:
    """Return the roles that the user has settled, also those that no field is to have."""
    roles: Roles = {}
    for option, name in parse_options(columns).items():
        fields = _fields_named(names, name)
        if name and not fields:
            continue  # This may be a record within the tweet, or one that lacks the field.
        first, *others = OPTIONS[option]
        roles[first] = fields
        for role in others:
            roles[role] = []
    return roles


def named_roles(names: Iterable[str], wanted: Iterable[str]) -> Roles:
    """Return those of the wanted roles for which a field has a known name."""
    by_spelling: dict[str, list[str]] = {}
    for name in names:
        by_spelling.setdefault(normalised(name), []).append(name)
    roles: Roles = {}
    for role in wanted:
        for spelling in filter(by_spelling.__contains__, spellings(role)):
            roles.setdefault(role, []).extend(by_spelling[spelling])
    return roles


@lru_cache(maxsize=1024)
def find_roles(names: tuple[str, ...], columns: tuple[str, ...] = ()) -> Roles:
    """Return the roles of some fields, by their names and by the user's --column options.

    >>> find_roles(("Date", "Tweet", "what"), ("text=what",))
    {'time': ['Date'], 'text': ['what']}
    """
    return _without_empty(named_roles(names, NAMES) | chosen_roles(names, columns))


def _without_empty(roles: Roles) -> Roles:
    return {role: fields for role, fields in roles.items() if fields}


def with_later_fields(roles: Roles, names: list[str], *, fixed: Collection[str]) -> Roles:
    """Add by their names the fields that a file's first records lack, except to the fixed roles.

    >>> with_later_fields({"text": ["text"]}, ["body", "full_text"], fixed=[])
    {'text': ['full_text', 'text', 'body']}
    """
    roles = roles.copy()
    for role, later in find_roles(tuple(names)).items():
        if role in fixed:
            continue
        examined = roles.get(role, [])
        ranked = named_roles([*examined[:1], *later], [role])[role]
        better = list(takewhile(later.__contains__, ranked))
        roles[role] = [*better, *examined, *later[len(better) :]]
    return roles


def used_fields(roles: Roles) -> list[str]:
    """Return each field that has a role, once."""
    return list(dict.fromkeys(name for fields in roles.values() for name in fields))


def names_in(records: list[Json]) -> tuple[str, ...]:
    """Return every key that some records have."""
    distinct_shapes = dict.fromkeys(map(tuple, records))
    return tuple(dict.fromkeys(name for keys in distinct_shapes for name in keys))


def columns_of(records: list[Json], names: Iterable[str]) -> Columns:
    """Return some keys of JSON records as columns. A missing value is None."""
    return {name: [record.get(name) for record in records] for name in names}


def first_filled(columns: Columns, fields: Sequence[str]) -> list[Any]:
    """Return for each row its first cell that is not blank. Without fields there are no rows."""
    if not fields:
        return []
    best, *others = fields
    cells = columns[best]
    for name in others:
        cells = list(map(_filled_in, cells, columns[name]))
    return cells


def _filled_in(cell: Any, fallback: Any) -> Any:
    """Return a cell, or the fallback if the cell is blank and the record has that other field."""
    if fallback is not None and is_blank(cell):
        return fallback
    return cell


def holds_tweets(roles: Roles) -> bool:
    """Return whether some fields can make a tweet: a time, and a text or hashtags."""
    return "time" in roles and ("text" in roles or "hashtags" in roles)


def is_named_as_tweet(record: Json) -> bool:
    """Return whether a JSON record has known names for a time and for a text."""
    roles = find_roles(tuple(record))
    return "time" in roles and any(type(record[name]) is str for name in roles.get("text", ()))


def missing_optional_names(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Return the names that --column gives and no field has, except for the time and the text."""
    chosen = parse_options(columns)
    optional = [name for role, name in chosen.items() if name and role not in ("time", "text")]
    return [name for name in optional if not _fields_named(names, name)]


def require_named_fields(names: Sequence[str], columns: Sequence[str]) -> None:
    """Refuse a --column that names none of a file's fields, or several."""
    for name in filter(None, parse_options(columns).values()):
        fields = _fields_named(names, name)
        if not fields:
            raise missing_field_error(name, names)
        if len(fields) > 1:
            raise Refusal(
                f"{name!r} may be any of {quoted_names(fields)}; give --column one of those names"
            )


def missing_field_error(name: str, names: Sequence[str]) -> Refusal:
    return Refusal(f"no field {name!r} among {quoted_names(names)}")


def what_is_lacking(names: Sequence[str], role: str) -> str:
    """Return the message for a table in which no field has a role that it needs."""
    cure = f"name it with --column {role}=NAME"
    if role == "text":
        cure += ", or name its hashtags with --column hashtags=NAME"
    return f"found no tweet's {role} among the fields {quoted_names(names)}; {cure}"


def quoted_names(names: Sequence[str]) -> str:
    """Return the first 25 names in quotes, for a message."""
    shown = [repr(name[:80]) for name in names[:25]]
    if len(names) > 25:
        shown.append("…")
    return ", ".join(shown)


LINKS = (
    *("in_reply_to_status_id", "in_reply_to_user_id"),
    *("quoted_status_id", "quoted_user_id", "conversation_id"),
)
