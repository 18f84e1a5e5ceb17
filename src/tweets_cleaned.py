#!/usr/bin/env python3
"""Write each tweet's text as one line of plain ASCII, and count those that held more.

python tweets_cleaned.py tweets.txt ft1.txt --degrees ft2.txt
"""

from __future__ import annotations

import argparse
import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from itertools import chain, groupby
from typing import BinaryIO

import average_degree as core
from average_degree import Json, Row, Tags

TEXT_KEYS = ("text", "full_text", "extended_tweet.full_text", "note_tweet.text")
TO_SPACES = bytes.maketrans(b"\t\n\r\f\v", b"     ")
OTHER_CONTROLS = bytes(set(range(0x20)) - set(b"\t\n\r\f\v"))
EARLIER_OUTPUT = r".*\(timestamp: .*\)\n"  # It may well start with "[", as a JSON array does.

# Signs that some script writes inside a word: joiners, middle dots, geresh, tsheg and the like.
IN_WORD = (
    "\u200c\u200d\u00b7\u05be\u05f3\u05f4\u0f0b\u0f0c\u3003\u301c\u309b\u309c\u30a0\u30fb\uff5e"
)
EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"  # Unicode calls them marks, but they belong to no word.

EXAMPLES = """examples:
  tweets-cleaned tweets.txt ft1.txt
  zcat tweets.gz | tweets-cleaned - ft1.txt --degrees ft2.txt
  tweets-cleaned no_entities.jsonl ft1.txt --degrees ft2.txt --tags-from-text"""


def full_text(tweet: Json) -> str:
    """Return a tweet's own text, from the field that has all of it."""
    extended, note = tweet.get("extended_tweet"), tweet.get("note_tweet")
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
    out.write(b"".join([line for line, _ in values]))
    return sum(held for _, held in values)


def count_line(count: int) -> bytes:
    return b"\n%d tweets contained unicode.\n" % count


@cache
def tag_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return a pattern for a run of hashtags such as `#a#b`, and one for a link."""
    points = chain(range(0x300, 0x20000), range(0xE0100, 0xE01F0))  # All marks lie here.
    marks = [
        p for p in points if unicodedata.category(chr(p))[0] == "M" and chr(p) not in EMOJI_MARKS
    ]
    runs = [[p for _, p in run] for _, run in groupby(enumerate(marks), lambda m: m[1] - m[0])]
    letter = r"\w" + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
    tags = rf"[#＃](?<![&{letter}].)[#＃{letter}{IN_WORD}]*"
    link = r"https?://[!-~]*|(?<![\w#＃.-])[a-z0-9-]+(?:\.[a-z0-9-]+)+[/?][!-~]*"
    return re.compile(tags), re.compile(link, re.IGNORECASE)


def find_hashtags(text: str) -> Tags:
    """Return the distinct hashtags in a text, without their `#`.

    >>> find_hashtags("##a #b#c, ＃日本 #2016 it&#39;s https://example.com/#top #_")
    ('a', 'b', 'c', '日本')
    """
    if "#" not in text and "＃" not in text:
        return ()
    tags, link = tag_patterns()
    if "/" in text or "?" in text:
        text = link.sub(" ", text)
    words = "#".join(tags.findall(text)).replace("＃", "#").split("#")
    found = (word.rstrip("·・") for word in words if any(map(str.isalpha, word)))
    return tuple(dict.fromkeys(found))


def text_hashtags(tweet: Json) -> Tags:
    """Return the hashtags in a tweet's text or, since a retweet's is cut short, its original's."""
    original = tweet.get("retweeted_status")
    return find_hashtags((isinstance(original, dict) and full_text(original)) or full_text(tweet))


def clean(args: argparse.Namespace) -> str:
    find_tags = text_hashtags if args.tags_from_text else core.hashtags
    reader = core.open_reader(args, core.Parser(TEXT_KEYS, cleaned_line, find_tags))
    paths = [args.out, args.degrees] if args.degrees else [args.out]
    for path in paths:
        core.protect_tweets(path, [args.source, *reader.files], EARLIER_OUTPUT)
    if args.degrees and os.path.realpath(args.out) == os.path.realpath(args.degrees) != os.devnull:
        raise core.Failure("OUT and --degrees are the same file; give each its own")
    with reader, ExitStack() as stack:
        window = core.open_window(args) if args.degrees else None
        files = [stack.enter_context(core.open_output(path, reader.live)) for path in paths]
        count = 0
        for rows in reader:
            count += write_cleaned(rows, files[0])
            if window:
                files[1].write(core.degree_lines(window, rows).encode())
            for file in files:
                file.flush()
        files[0].write(count_line(count))
        files[0].flush()  # A full disk must show before either file is replaced.
    return reader.tally.summary(window.late if window else 0, reader.order)


def main() -> int:
    parser = core.command_line(__doc__, EXAMPLES)
    add = parser.add_argument
    add("--degrees", metavar="FILE", help="also write the rolling average degree, in the same pass")
    add("--tags-from-text", action="store_true", help="take that graph's hashtags from the text")
    return core.run(clean, parser)


if __name__ == "__main__":
    sys.exit(main())
