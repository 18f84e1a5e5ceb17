"""Text files that are not read as tweets. They are refused or passed over."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tweet_reader.batch import Parser
from tweet_reader.cells import Columns, as_texts
from tweet_reader.errors import Refusal
from tweet_reader.file_kinds import SAVE_AS_CSV, TEXT_KEY, describe_start, is_binary, shows_tweets
from tweet_reader.formats import csv_syntax
from tweet_reader.formats.api_json import ApiJson
from tweet_reader.formats.base import FileSample, Layout

# This project's own output, which may lie beside the tweets.


OWN_TABLE = "it is a table of results"
OWN_COLUMNS = (  # A table that has these is ours, whatever else it has.
    {"time", "nodes", "edges", "average_degree"},  # A series, or the trends.
    {"voices", "top_account", "top_share"},  # The trends by hashtag or topic,
    {"tweets", "retweets", "writers", "top_account"},  # by text,
    {"account", "tweets", "retweets", "retweeted", "first", "last"},  # by account,
    {"accounts", "first", "last", "hashtags", "members"},  # and by ring.
    {"tag_a", "tag_b"},  # The warehouse's pairs,
    {"seconds", "tags", "copies"},  # and its tweets.
)
# The columns that `hashtag-trends --show` can choose. A file of tweets may have the common ones.
COMMON_COLUMNS = set(
    "time id text hashtag hashtags topic account tweets retweets retweeted authors".split()
)
TELLTALE_COLUMNS = set(
    """start nodes edges average_degree shared_degree largest_component top rising partial
    degree_low degree_high shared_low shared_high voices top_account top_share first last writers
    accounts members""".split()
)
COUNT = r"\d{1,9}(\.0)?"  # Shorter than a tweet's id. A workbook may give it as a float.
EDGE_LIST_COLUMNS = {"source", "target", "kind", "weight", "type"}  # Each list has some of these.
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


def is_own_table(names: Iterable[str]) -> bool:
    columns = set(names)
    is_edge_list = {"source", "target"} <= columns <= EDGE_LIST_COLUMNS
    return is_edge_list or is_table_of_trends(columns) or any(map(columns.issuperset, OWN_COLUMNS))


def is_table_of_trends(columns: set[str]) -> bool:
    """Return whether a table has only columns of our results, and not just those of tweets."""
    return columns <= COMMON_COLUMNS | TELLTALE_COLUMNS and not columns <= COMMON_COLUMNS


def is_table_of_counts(first_rows: Columns) -> bool:
    """Return whether a table such as `time,tweets,text` is ours. Its header could be that of a
    file of tweets, but its column `tweets` has counts."""
    if "tweets" not in first_rows or not first_rows.keys() <= COMMON_COLUMNS:
        return False
    cells = as_texts(first_rows["tweets"])
    return bool(cells) and all(re.fullmatch(COUNT, cell) for cell in cells)


# Forms that may hold tweets, but cannot be read. The message says how to convert each.


STARTS = {
    rb"\s*(\[\s*)?(\{u?'|Status\(|b'\{)": "Python's repr, not JSON; write it with json.dumps",
    rb'\s*"\{\\"': "JSON that was encoded twice; undo that with jq -r .",
    rb'\s*\{\s*("[^"]*"\s*:\s*\{\s*"0"\s*:|"columns"\s*:\s*\[)': (
        "pandas' column layout; save it with to_json(orient='records') or to_csv"
    ),
}


def examine_unreadable(sample: FileSample, parser: Parser) -> None:
    for start, what in STARTS.items():
        if re.match(start, sample.head):
            raise Refusal(f"it is {what}")


# A file that no other format has taken. The APIs' JSON may still follow a long preamble.


@dataclass(frozen=True, kw_only=True)
class Unreadable(ApiJson):
    """A file that may hold tweets, in no known format. Each line that is no tweet is damage."""


def examine_unknown(sample: FileSample, parser: Parser) -> Layout:
    head = sample.head
    if is_binary(head):
        raise Refusal(f"it is binary data; {SAVE_AS_CSV}, or move it out of the input")
    is_broken = sample.starts_like_json or not head.strip() or sample.has_loss
    is_log = sample.name.endswith(".log") and not TEXT_KEY.search(head)
    if is_broken or (shows_tweets(head) and not is_log):
        return Unreadable(is_collection=False)
    return ApiJson(is_collection=False, why_not_tweets=describe_start(head))
