"""Text files that are not read as tweets. They are refused or passed over."""

import re
from dataclasses import dataclass

from tweet_reader.columns.guess.own_tables import OWN_TABLE, is_own_table
from tweet_reader.files.file_kinds import (
    SAVE_AS_CSV,
    TEXT_KEY,
    describe_start,
    is_binary,
    shows_tweets,
)
from tweet_reader.formats.api.api_json import ApiJson
from tweet_reader.formats.base import FileSample, Layout
from tweet_reader.formats.tables import csv_syntax
from tweet_reader.model.errors import Refusal
from tweet_reader.model.parser import Parser

# This project's own output, which may lie beside the tweets.


CLEANED_LINE = rb"[ -\x7f]* \(timestamp: [^()\n]*\)\r?\n"


def examine_own_output(sample: FileSample, parser: Parser) -> Layout | None:
    """Recognise our own output. The file is still searched for JSON tweets, which a mistaken `>>`
    may have appended."""
    if re.match(CLEANED_LINE, sample.head):
        return ApiJson(is_collection=False, why_not_tweets="it is the output of tweets-cleaned")
    if sample.starts_like_json:
        return None
    for header in csv_syntax.possible_headers(csv_syntax.first_lines(sample.head)[:1]):
        if is_own_table(header.names):
            return ApiJson(is_collection=False, why_not_tweets=OWN_TABLE)
    return None


# Forms that may hold tweets, but cannot be read. The message says how to convert each.


STARTS = {
    rb"\s*(\[\s*)?(\{u?'|Status\(|b'\{)": "Python's repr, not JSON; write it with json.dumps",
    rb'\s*"\{\\"': "JSON that was encoded twice; undo that with jq -r .",
    rb'\s*\{\s*("[^"]*"\s*:\s*\{\s*"0"\s*:|"columns"\s*:\s*\[)': (
        "pandas' column layout; save it with to_json(orient='records') or to_csv"
    ),
}


def examine_unreadable(sample: FileSample, parser: Parser) -> None:
    """Refuse a form that can be converted to JSON Lines, and say how to convert it."""
    for start, what in STARTS.items():
        if re.match(start, sample.head):
            raise Refusal(f"it is {what}")


# A file that no other format has taken. The APIs' JSON may still follow a long preamble.


@dataclass(frozen=True, kw_only=True)
class Unreadable(ApiJson):
    """A file that may hold tweets, in no known format. Each line that is no tweet is damage."""


def examine_unknown(sample: FileSample, parser: Parser) -> Layout:
    """Refuse a binary file. In any other, look for lines of the APIs' JSON."""
    head = sample.head
    if is_binary(head):
        raise Refusal(f"it is binary data; {SAVE_AS_CSV}, or move it out of the input")
    is_broken = sample.starts_like_json or not head.strip() or sample.has_loss
    is_log = sample.name.endswith(".log") and not TEXT_KEY.search(head)
    if is_broken or (shows_tweets(head) and not is_log):
        return Unreadable(is_collection=False)
    return ApiJson(is_collection=False, why_not_tweets=describe_start(head))
