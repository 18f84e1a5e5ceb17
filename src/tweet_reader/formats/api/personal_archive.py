"""The archive that X gives a user: the parts that hold its tweets, their author and long texts."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from average_degree import Damaged, Json, parse_time
from tweet_reader.files import zips
from tweet_reader.files.json_values import Numbered, object_at
from tweet_reader.files.lines import MAX_RECORD
from tweet_reader.model.hashtags import find_hashtags

SAME_START = 10  # Characters.
PART_WITH_TWEETS = re.compile(rb"\.(community_|deleted_)?tweets?(\b|_\d)")  # Not `tweet_headers`.


def with_owner_and_notes(values: Iterable[Numbered], path: str) -> Iterator[Numbered]:
    """Give the tweets of one part what other parts tell: their author, and long posts' texts."""
    owner = _owner_of(path)
    notes = _notes_beside(path)
    for number, value in values:
        tweet = object_at(value, "tweet") or object_at(value)
        if owner and "full_text" in tweet:
            tweet.setdefault("user", owner)
        if notes and type(tweet.get("full_text")) is str and "…" in tweet["full_text"]:
            _add_note(tweet, notes)
        yield number, value


def _part_beside(path: str, name: str) -> list[Any]:
    """Return the records of another part of an archive, if that is there and whole."""
    if not zips.exists(path):  # Standard input has nothing beside it.
        return []
    other = os.path.join(os.path.dirname(path), name)
    with suppress(OSError, ValueError, RecursionError), zips.open_file(other) as file:
        _, _, array = file.read(MAX_RECORD).partition(b"=")
        records = json.loads(array.rstrip(b"; \r\n"))
        if type(records) is list:
            return records
    return []


def _owner_of(path: str) -> Json | None:
    """Return the author of all the tweets in a part, as v1.1's `user`."""
    for record in _part_beside(path, "account.js"):
        account = object_at(record, "account")
        return {
            "id_str": account.get("accountId"),
            "screen_name": account.get("username"),
            "name": account.get("accountDisplayName"),
            "created_at": account.get("createdAt"),
        }
    return None


def _notes_beside(path: str) -> dict[int, str]:
    """Return the whole texts of long posts. They have no tweet's id, so go by their seconds."""
    notes = {}
    for record in _part_beside(path, "note-tweet.js"):
        note = object_at(record, "noteTweet")
        with suppress(Damaged):
            notes[parse_time(str(note.get("createdAt")))] = str(object_at(note, "core").get("text"))
    return notes


def _add_note(tweet: Json, notes: dict[int, str]) -> None:
    try:
        time = parse_time(str(tweet.get("created_at")))
    except Damaged:
        return
    import html  # Here, because it is slow to import.

    start = html.unescape(tweet["full_text"])  # A tweet has `&amp;` where its note has `&`.
    for second in (time, time - 1, time + 1):
        if second in notes and html.unescape(notes[second])[:SAME_START] in start:
            whole = notes[second]
            entities = {"hashtags": list(find_hashtags(whole))}
            tweet["note_tweet"] = {"text": whole, "entities": entities}
            return
