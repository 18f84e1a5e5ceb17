"""A table's rows as dicts in the shape of Twitter's v1.1 API, for a `Parser` that needs JSON.

`retweeted_status` is False if a column says that the tweet is no retweet, and None if none says.
`entities.from_text` is set if no column listed hashtags, so that only the text gave them.
"""

from typing import Any

from average_degree import Json
from tweet_reader.columns.column_names import DETAIL_NAMES, LINKS, Roles, first_filled
from tweet_reader.columns.convert.tweet_columns import Originals, TweetColumns, user_of
from tweet_reader.model.cells import BadCell, Columns, as_list, as_object, without_blanks
from tweet_reader.model.hashtags import FROM_TEXT, retweeted_handle
from tweet_reader.model.ids import as_id


def json_of_table(table: TweetColumns, *, only_details: bool) -> list[Json]:
    """Return a tweet for each row, as yet without its time.

    With `only_details`, each tweet says what it quotes, and may lack the fields of a `Tweet`.
    """
    if not only_details:
        return _whole_tweets(table)
    may_nest_tweets = any(table.records) or "original" in table.roles or table.has_reposters
    tweets = _whole_tweets(table) if may_nest_tweets else _authors_and_details(table)
    _add_quoted_tweets(tweets, table)
    return tweets


def _whole_tweets(table: TweetColumns) -> list[Json]:
    rows, originals = _with_originals_from_texts(table)
    no_retweets = [None] * len(rows)
    # An original that says nothing of hashtags has no entities, so its retweet keeps its own.
    whole_originals = _assembled(originals, no_retweets, may_lack_entities=True)
    no_original = False if table.tells_of_retweets else None
    by_row: list[Any] = [no_original] * len(table.records)
    for row, original, tags in zip(rows, whole_originals, originals.own_hashtags, strict=True):
        if not isinstance(tags, BadCell):
            by_row[row] = original
    return _assembled(table, by_row, may_lack_entities=False)


def _with_originals_from_texts(table: TweetColumns) -> Originals:
    """Give an original to each `RT @name` of which the columns say nothing more."""
    rows, originals = table.originals
    by_row = dict(zip(rows, originals.records, strict=True))
    for row, text in enumerate(table.texts):
        handle = retweeted_handle(text or "")
        original = by_row.get(row, {})
        if handle and not any(original.values()):
            by_row[row] = {"author": handle} | original
    return table.as_originals(by_row)


def _assembled(table: TweetColumns, originals: list[Any], *, may_lack_entities: bool) -> list[Json]:
    """Return each row as a dict. A JSON record keeps the keys that have no role."""
    rows = zip(
        table.records,
        table.ids("id"),
        _users_in(table),
        table.texts,
        _entities_in(table, may_lack_entities=may_lack_entities),
        table.languages(),
        originals,
        strict=True,
    )
    tweets = []
    for record, number, user, text, entities, language, original in rows:
        tweet = {
            **record,
            "id": number,
            "id_str": number,
            "user": user,
            "author_id": user["id"] if user else None,
            "text": text,
            "lang": language,
            "retweeted_status": original,
            "entities": entities,
        }
        tweets.append(tweet)
    _add_details(tweets, table.columns, table.roles)
    if table.has_reposters:
        return list(map(_as_reposted, tweets, table.reposters()))
    return tweets


def _users_in(table: TweetColumns) -> list[Json | None]:
    users = list(map(user_of, table.cells("author"), table.ids("author_id")))
    if any(table.addresses):
        for user, number, handle in zip(users, *table.authors(), strict=True):
            if user:
                user |= {"id": number, "id_str": number, "screen_name": handle}
    return users


def _entities_in(table: TweetColumns, *, may_lack_entities: bool) -> list[Json | None]:
    rows = zip(table.records, table.own_hashtags, table.own_hashtag_sources(), strict=True)
    found: list[Json | None] = []
    for record, tags, source in rows:
        if isinstance(tags, BadCell) or (tags is None and may_lack_entities):
            found.append(None)
            continue
        entities: Json = {"hashtags": list(tags) if tags else []}
        if source == FROM_TEXT:
            entities["from_text"] = True
        if "entities" in record:
            entities = (as_object(record["entities"]) or {}) | entities
        found.append(entities)
    return found


def _as_reposted(tweet: Json, reposter: Json | None) -> Json:
    """Return a row that has a reposter as a retweet, whose original is the rest of the row."""
    if not reposter:
        return tweet
    own = {"id": None, "id_str": None, "user": reposter, "author_id": reposter["id"]}
    return tweet | own | {"retweeted_status": tweet}


# Details that only the archive keeps: replies, quotes, counts and profiles.

KEYS = {role: role for role in DETAIL_NAMES} | {"references": "referenced_tweets"}
QUOTE_KEYS = ("quoted_status_id", "quoted_user_id", "quoted_username")
LONGEST_COUNT = 18  # Digits.


def _authors_and_details(table: TweetColumns) -> list[Json]:
    """Return for each row only its author and its details, which is quicker than a whole tweet."""
    tweets: list[Json] = [{"user": user, "entities": {}} for user in _users_in(table)]
    _add_details(tweets, table.columns, table.roles)
    return tweets


def _add_details(tweets: list[Json], columns: Columns, roles: Roles) -> None:
    """Give each row's tweet its details, under the APIs' keys."""
    for role in filter(roles.__contains__, KEYS):
        holder, _, key = KEYS[role].rpartition(".")
        values = _values_of(key, first_filled(columns, roles[role]))
        for tweet, value in zip(tweets, values, strict=True):
            if not holder:
                tweet[key] = value
            elif tweet[holder] and value is not None:
                tweet[holder][key] = value


def _add_quoted_tweets(tweets: list[Json], table: TweetColumns) -> None:
    """Fill in what each row quotes, from a whole object or from the columns that retweets share."""
    quoted = {}
    for row, cell in enumerate(first_filled(table.columns, table.roles.get("quoted_tweet", ()))):
        if whole := as_object(cell):
            quoted[row] = whole
    shared = [role for role in ("id", "author_id", "author") if f"referred_{role}" in table.roles]
    for name in table.roles.get("retweet", ()) if shared else ():
        referred = {role: table.cells(f"referred_{role}") for role in shared}
        for row, kind in enumerate(table.columns[name]):
            if str(kind).lower() in ("quote", "quoted"):
                quoted[row] = {role: cells[row] for role, cells in referred.items()}
    if not quoted:
        return
    rows, found = table.as_originals(quoted)
    for row, *values in zip(rows, found.ids("id"), *found.authors(), strict=True):
        for key, value in zip(QUOTE_KEYS, values, strict=True):
            tweets[row][key] = tweets[row].get(key) or value


def _values_of(key: str, cells: list[Any]) -> list[Any]:
    cells = without_blanks(cells)
    if key in LINKS:
        return [as_id(cell) if cell else None for cell in cells]
    if key.endswith("_count"):
        return list(map(_as_count, cells))
    if key == "public_metrics":
        return list(map(as_object, cells))
    if key in ("referenced_tweets", "edit_history_tweet_ids"):
        return [as_list(cell) or None for cell in cells]
    return cells


def _as_count(cell: Any) -> Any:
    """Return a cell as a whole number. Any other cell stays as it is, for the caller to report.

    >>> _as_count("12.0"), _as_count("1.2K")
    (12, '1.2K')
    """
    digits = cell.strip().removesuffix(".0") if type(cell) is str else ""
    return int(digits) if digits.isdecimal() and len(digits) <= LONGEST_COUNT else cell
