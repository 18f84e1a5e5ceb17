"""SQL that makes the archive's rows into JSON, in the shape of the v2 API."""

from tweet_tools.archive.layout import (
    FROM_ENTITIES,
    FROM_ORIGINAL,
    REFERENCES,
    TWEET_METRICS,
    USER_METRICS,
)


def iso(column: str) -> str:
    return f"strftime(make_timestamp(epoch_us({column})), '%Y-%m-%dT%H:%M:%S.000Z')"


def metrics(names: tuple[str, ...]) -> str:
    listed = ", ".join(names)
    return f"CASE WHEN coalesce({listed}) IS NOT NULL THEN struct_pack({listed}) END"


POINTERS = ", ".join(
    f"{{type: '{kind}', id: {reference.tweet_column}::VARCHAR}}"
    for kind, reference in REFERENCES.items()
)
IS_GUESS = f"hashtag_source % {FROM_ORIGINAL} <> {FROM_ENTITIES}"
# Merging into an empty object leaves out the fields that are null.
TWEET_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, author_id: author_id::VARCHAR, created_at: {iso("created_at")},
    text: text, lang: lang, source: source, conversation_id: conversation_id::VARCHAR,
    in_reply_to_user_id: in_reply_to_user_id::VARCHAR,
    referenced_tweets: nullif([each FOR each IN [{POINTERS}] IF each.id IS NOT NULL], []),
    edit_history_tweet_ids: edit_history_tweet_ids::VARCHAR[],
    public_metrics: {metrics(TWEET_METRICS)},
    entities: {{
        hashtags: [{{tag: each}} FOR each IN hashtags], from_text: nullif({IS_GUESS}, false)
    }},
    topics: topics, is_context: nullif(is_context, false)
}}))"""
USER_JSON = f"""json_merge_patch('{{}}', to_json({{
    id: id::VARCHAR, username: username, name: name, location: location, verified: verified,
    created_at: {iso("created_at")}, public_metrics: {metrics(USER_METRICS)},
    last_seen: {iso("last_seen")}
}}))"""
