"""A tweet's text: whole, as a line of plain ASCII, and as a source of hashtags."""

from collections.abc import Iterable
from operator import itemgetter
from typing import BinaryIO

import average_degree as core
from average_degree import Json, Row, Tags
from tweet_formats.text import find_hashtags

TEXT_KEYS = ("text", "full_text", "extended_tweet.full_text", "note_tweet.text", "note_post.text")
TO_SPACES = bytes.maketrans(b"\t\n\r\f\v", b"     ")
OTHER_CONTROLS = bytes(set(range(0x20)) - set(b"\t\n\r\f\v"))
CLEANED_START = rb".*\(timestamp: .*\)\n"


def full_text(tweet: Json) -> str:
    """Return a tweet's own text, from the field that has all of it."""
    extended = tweet.get("extended_tweet")
    note = tweet.get("note_tweet") or tweet.get("note_post")
    for text in (
        isinstance(extended, dict) and extended.get("full_text"),
        tweet.get("full_text"),
        isinstance(note, dict) and note.get("text"),
        tweet.get("text"),
    ):
        if text and isinstance(text, str):
            return text
    return ""


def cleaned_line(tweet: Json) -> tuple[bytes, bool]:
    """Return a tweet's line, and whether its text held a character above 0x7F."""
    text = full_text(tweet)
    line = f"{text} (timestamp: {tweet['created_at']})".encode("ascii", "ignore")
    return line.translate(TO_SPACES, OTHER_CONTROLS) + b"\n", not text.isascii()


def write_cleaned(rows: Iterable[Row], out: BinaryIO) -> int:
    """Write rows made by `cleaned_line`. Return how many of the tweets held unicode."""
    values = [row[2] for row in rows]
    out.write(b"".join(map(itemgetter(0), values)))
    return sum(map(itemgetter(1), values))


def count_line(count: int) -> bytes:
    return b"\n%d tweets contained unicode.\n" % count


def written_hashtags(tweet: Json) -> Tags | None:
    """Return the hashtags in a tweet's own text. None leaves the answer to its retweet."""
    return find_hashtags(full_text(tweet)) or None


def text_hashtags(tweet: Json) -> Tags:
    return tuple(core.hashtags(tweet, written_hashtags))
