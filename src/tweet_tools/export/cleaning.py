"""A tweet's text: whole, as a line of plain ASCII, and as a source of hashtags."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from average_degree import Json, Tags
from tweet_reader.files.json_values import object_at
from tweet_reader.formats.api.api_records import full_text, written_hashtags
from tweet_reader.formats.not_tweets import CLEANED_LINE
from tweet_tools.cli.output import starts_with

TO_SPACES = bytes.maketrans(b"\t\n\r\f\v", b"     ")
OTHER_CONTROLS = bytes(set(range(0x20)) - set(b"\t\n\r\f\v"))
# A tweet's line, and whether its text held a character above 0x7F. Workers send one for each tweet.
Cleaned = tuple[bytes, bool]
FindTags = Callable[[Json], Tags]


def _as_ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore").translate(TO_SPACES, OTHER_CONTROLS)


def cleaned_line(tweet: Json) -> Cleaned:
    return clean(raw_line(tweet))


def raw_line(tweet: Json) -> str:
    """Return a tweet's text and timestamp as one line, before it is cleaned."""
    return f"{full_text(tweet)} (timestamp: {tweet['created_at']})"


def clean(line: str) -> Cleaned:
    """Return a line in ASCII, and whether it had any other character."""
    return _as_ascii(line) + b"\n", not line.isascii()


def write_cleaned(cleaned: Iterable[Cleaned], out: BinaryIO) -> int:
    """Write some tweets' lines. Return how many of the tweets held unicode."""
    lines = []
    count = 0
    for line, held_unicode in cleaned:
        lines.append(line)
        count += held_unicode
    out.write(b"".join(lines))
    return count


def count_line(count: int) -> bytes:
    """Return the last line of a cleaned text, which counts the tweets that had Unicode."""
    return b"\n%d tweets contained unicode.\n" % count


COUNT_LINE = rb"(?P<count>\d+) tweets contained unicode\.\n"


def is_cleaned_text(path: Path) -> bool:
    """Return whether a file starts as the cleaner's output does, with a tweet or the count."""
    return starts_with(CLEANED_LINE + rb"|\n" + COUNT_LINE)(path)


def text_hashtags(tweet: Json) -> Tags:
    """Return the hashtags in the text of a retweet's original, or else in the tweet's own."""
    original = object_at(tweet, "retweeted_status")
    return written_hashtags(original) or written_hashtags(tweet) or ()


def cleaned_hashtags(find_tags: FindTags, tweet: Json) -> Tags:
    """Return a tweet's distinct hashtags as its cleaned text would spell them.

    >>> cleaned_hashtags(text_hashtags, {"text": "#café #caf #東京_ #東京2020"})
    ('caf', '2020')
    """
    tags: dict[str, None] = {}
    for tag in find_tags(tweet):
        cleaned = _as_ascii(tag).decode()
        if any(map(str.isalnum, cleaned)):
            tags[cleaned] = None
    return tuple(tags)
