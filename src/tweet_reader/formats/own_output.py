"""What this project's commands write. It may lie beside the tweets, and is never taken for them."""

import re
from collections.abc import Iterable

from tweet_reader.formats.api_json import ApiJson
from tweet_reader.formats.protocol import Layout
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.sample import Sample

OWN_TABLE = "it is a table of results"
OWN_COLUMNS = (  # A table that has these is ours, whatever else it has.
    {"time", "nodes", "edges", "average_degree"},  # A series, or the trends.
    {"voices", "top_account", "top_share"},  # The trends by hashtag or topic,
    {"accounts", "first", "last", "hashtags", "members"},  # and by ring.
    {"tag_a", "tag_b"},  # The warehouse's pairs,
    {"seconds", "tags", "copies"},  # and its tweets.
)
EDGE_LIST_COLUMNS = {"source", "target", "kind", "weight", "type"}  # Each list has some of these.
CLEANED_LINE = rb"[ -\x7f]* \(timestamp: [^()\n]*\)\r?\n"


def examine(sample: Sample, parser: Parser) -> Layout | None:
    """Such a file is still searched for the APIs' JSON, which a slip may have appended to it."""
    if re.match(CLEANED_LINE, sample.head):
        return ApiJson(is_collection=False, seems_other="it is the output of tweets-cleaned")
    if sample.starts_like_json:
        return None
    for header in csv_text.possible_headers(csv_text.first_lines(sample.head)[:1]):
        if is_own_table(header.names):
            return ApiJson(is_collection=False, seems_other=OWN_TABLE)
    return None


def is_own_table(names: Iterable[str]) -> bool:
    columns = set(names)
    is_edge_list = {"source", "target"} <= columns <= EDGE_LIST_COLUMNS
    return is_edge_list or any(map(columns.issuperset, OWN_COLUMNS))
