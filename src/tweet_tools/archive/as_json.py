"""SQL that turns the archive's rows into JSON, in the shape of the v2 API."""

from tweet_reader.model.hashtags import FROM_ENTITIES, FROM_ORIGINAL
from tweet_tools.archive.accounts import latest_handles
from tweet_tools.archive.schema import REFERENCES, TWEET_METRICS, USER_METRICS

# The handles for the tweets that do not have their own, as a pickle's do not.
LATEST_NAMES = f"""
CREATE OR REPLACE TABLE names AS
    {latest_handles("SELECT unnest([author_id, retweeted_user_id]) {chosen}")}"""
WITH_NAMES = """
LEFT JOIN names authors ON authors.account = author_id
LEFT JOIN names retweeted ON retweeted.account = retweeted_user_id"""


def _iso(column: str) -> str:
    return f"strftime(make_timestamp(epoch_us({column})), '%Y-%m-%dT%H:%M:%S.000Z')"


def _metrics(names: tuple[str, ...]) -> str:
    listed = ", ".join(names)
    return f"CASE WHEN coalesce({listed}) IS NOT NULL THEN struct_pack({listed}) END"


def _id_in(column: str) -> str:
    """Return SQL for the id that a key stands for, or null if the source gave none."""
    return f"CASE WHEN {column} >= 0 THEN {column}::VARCHAR ELSE given_{column} END"


def _account(column: str, handle: str) -> str:
    profile = f"{{id: {_id_in(column)}, username: {handle}}}"
    return f"CASE WHEN {handle} IS NOT NULL THEN {profile} END"


POINTERS = ", ".join(
    f"{{type: '{kind}', id: {_id_in(reference.tweet_column)}}}"
    for kind, reference in REFERENCES.items()
)
IS_GUESS = f"hashtag_source % {FROM_ORIGINAL} <> {FROM_ENTITIES}"
AUTHOR = _account("author_id", "coalesce(author_handle, authors.username)")
RETWEETED_AUTHOR = _account("retweeted_user_id", "coalesce(retweeted_handle, retweeted.username)")
# `referenced_tweets` has no place for an original's author, or for a retweet whose original is
# not known.
ORIGINAL = f"""CASE
    WHEN retweeted_user_id IS NOT NULL OR retweeted_handle IS NOT NULL
        OR is_retweet AND retweeted_id IS NULL
    THEN {{
        id: {_id_in("retweeted_id")}, author_id: {_id_in("retweeted_user_id")},
        author: {RETWEETED_AUTHOR}
    }} END"""
# Merging into an empty object leaves out the fields that are null.
TWEET_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: {_id_in("id")}, author_id: {_id_in("author_id")}, created_at: {_iso("created_at")},
    text: text, lang: lang, source: source, conversation_id: {_id_in("conversation_id")},
    in_reply_to_user_id: {_id_in("in_reply_to_user_id")},
    referenced_tweets: nullif([each FOR each IN [{POINTERS}] IF each.id IS NOT NULL], []),
    edit_history_tweet_ids: edit_history_tweet_ids::VARCHAR[],
    public_metrics: {_metrics(TWEET_METRICS)},
    entities: {{
        hashtags: [{{tag: each}} FOR each IN hashtags], from_text: nullif({IS_GUESS}, false)
    }},
    topics: topics, is_context: nullif(is_context, false),
    author: {AUTHOR}, retweeted_status: {ORIGINAL},
    is_retweet: CASE WHEN text IS NULL AND NOT is_retweet THEN false END,
    archive_key: CASE WHEN id < 0 THEN id::VARCHAR END
}}))"""
USER_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: {_id_in("id")}, username: username, name: name, location: location, verified: verified,
    created_at: {_iso("created_at")}, public_metrics: {_metrics(USER_METRICS)},
    last_seen: {_iso("last_seen")}
}}))"""
