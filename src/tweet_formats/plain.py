"""Make plain tweets of rows: the shape that the script reads, with whatever is known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from tweet_formats.cells import BadCell, as_hashtags, as_id, as_object, as_text, is_blank
from tweet_formats.fields import Roles, find_roles, first_filled
from tweet_formats.source import Json
from tweet_formats.text import Tags, find_hashtags, retweeted_name

Columns = dict[str, list[Any]]
YES = {"true", "t", "yes", "1", "1.0", "retweet", "retweeted", "repost", "rt"}
ORIGINAL = ("id", "author_id", "author", "hashtags", "text")


def columns_of(records: list[Json], options: tuple[str, ...] = ()) -> tuple[Columns, list[str]]:
    """Return the columns that play a role in some records, and the names of all."""
    names = list({name: None for keys in dict.fromkeys(map(tuple, records)) for name in keys})
    used = {name for fields in find_roles(tuple(names), options).values() for name in fields}
    return {n: [record.get(n) for record in records] for n in names if n in used}, names


def listed_tags(columns: Columns, fields: Sequence[str], rows: int) -> list[Tags | BadCell | None]:
    """Return each row's hashtags from the first of the fields that tells of them."""

    def read(cell: Any) -> Tags | BadCell | None:
        try:
            return as_hashtags(cell)
        except BadCell as error:
            return error

    found: list[Tags | BadCell | None] = [None] * rows
    for cells in (columns[name] for name in fields):
        if set(map(type, cells)) == {str}:  # Most are the same few.
            tags = list(map({cell: read(cell) for cell in set(cells)}.__getitem__, cells))
        else:
            tags = list(map(read, cells))
        found = [b if a is None else a for a, b in zip(found, tags, strict=True)]
    return found


def written_tags(cells: list[Any]) -> list[Tags]:
    texts = cells if set(map(type, cells)) == {str} else [as_text(cell) or "" for cell in cells]
    return [find_hashtags(as_text(t) or "") if "#" in t or "＃" in t else () for t in texts]


def ids_of(cells: list[Any]) -> list[str | None]:
    """A spreadsheet keeps 15 digits, and fills up with zeros: such ids are none."""
    ids = [cell if type(cell) is str and cell.isdigit() else as_id(cell) for cell in cells]
    long = {each for each in ids if each and len(each) > 17 and each.isdigit()}
    if len(long) > 2 and all(each.endswith("000") for each in long):
        return [None if each in long else each for each in ids]
    return ids


def user_of(cell: Any, number: str | None) -> Json | None:
    """Return an author from an id, and from a cell with a name, an id or a whole profile."""
    if profile := as_object(cell) or {}:
        roles = find_roles(tuple(profile))
        ids, names = roles.get("author_id", []) + roles.get("id", []), roles.get("author")
        number = number or (as_id(profile[ids[0]]) if ids else None)
        cell = names and profile[names[0]]
    elif not (number or str(cell)[:2].isalpha()) and (text := as_id(cell)) and text.isdigit():
        number, cell = text, None
    name = cell.strip().removeprefix("@") if type(cell) is str and not is_blank(cell) else None
    if number or name:
        return profile | {"id": number, "id_str": number, "screen_name": name}
    return None


def original_of(cell: Any) -> Json | None:
    """Read a cell that holds a whole original, or says yes, or gives its id or its author."""
    if is_blank(cell) or (whole := as_object(cell)) is not None:
        return None if is_blank(cell) else whole or None
    if (text := str(cell).strip().lower()) in YES or text in ("0", "0.0", "no", "[]"):
        return {"id": None} if text in YES else None
    return {"id": text} if text.isdigit() else {"author": cell} if len(text) < 99 else {"id": None}


def originals_of(columns: Columns, roles: Roles, texts: list[Any]) -> list[Json | None]:
    """Return what each row retweets, as a record of its own."""
    found = list(map(original_of, first_filled(columns, roles.get("original", ())) or []))
    found = found or [None] * len(texts)
    for role in ORIGINAL:
        for row, cell in enumerate(first_filled(columns, roles.get(f"original_{role}", ())) or []):
            if not is_blank(cell) and cell not in (0, -1, "0", "-1"):
                found[row] = {role: cell} | (found[row] or {})
    for cells in (columns[name] for name in roles.get("retweet", ())):
        flags = [str(cell).strip().lower() for cell in cells]
        is_count = any(flag.isdecimal() and int(flag[:9]) > 1 for flag in set(flags))
        if not is_count:
            for row in (row for row, flag in enumerate(flags) if flag in YES):
                found[row] = found[row] or {"id": None}
    for row, text in enumerate(texts):
        if text and (name := retweeted_name(text)) and not any((found[row] or {}).values()):
            found[row] = {"author": name} | (found[row] or {})
    return found


def plain_tweets(
    columns: Columns, roles: Roles, records: list[Json] | None, from_text: bool, top: bool = True
) -> list[Json | BadCell]:
    """Return a tweet for each row, as yet without its time. A record keeps its other keys.

    `retweeted_status` is False where a field says that it is no retweet, and None if none tells.
    `entities.from_text` says that the hashtags were found in the text.
    """
    rows = len(records) if records is not None else max(map(len, columns.values()), default=0)

    def cells(role: str) -> list[Any]:
        return first_filled(columns, roles.get(role, ())) or [None] * rows

    texts = list(map(as_text, cells("text")))
    tags = listed_tags(columns, roles.get("hashtags", ()), rows)
    if from_text:
        tags = [a or b or a for a, b in zip(tags, written_tags(texts), strict=True)]
    originals: list[Any] = originals_of(columns, roles, texts) if top else [None] * rows
    if known := list(filter(None, originals)):
        theirs, names = columns_of(known)
        made = iter(plain_tweets(theirs, find_roles(tuple(names)), known, from_text, top=False))
        originals = [original and next(made) for original in originals]
    users = map(user_of, cells("author"), ids_of(cells("author_id")))
    tweets: list[Json | BadCell] = []
    no_original = False if roles.keys() & {"original", "original_id", "retweet"} else None
    origin: Json = {"from_text": True} if from_text else {}
    bases: Iterable[Json] = records or repeat({})
    parts = bases, ids_of(cells("id")), users, texts, tags, cells("language")
    for record, number, user, text, own, language, original in zip(*parts, originals, strict=False):
        entities = None
        if own is not None or top:
            entities = {"hashtags": list(own) if type(own) is tuple else [], **origin}
            entities = (as_object(record.get("entities")) or {}) | entities if record else entities
        tweet = {
            **record,
            "id": number,
            "id_str": number,
            "user": user,
            "text": text,
            "lang": None if is_blank(language) else language,
            "author_id": user and user["id"],
            "retweeted_status": original if type(original) is dict else no_original,
            "entities": entities,
        }
        tweets.append(own if isinstance(own, BadCell) else tweet)
    return tweets
