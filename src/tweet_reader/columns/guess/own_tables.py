"""Recognise the tables of results that this project writes. They may lie beside the tweets."""

import re
from collections.abc import Iterable

from tweet_reader.model.cells import Columns, as_texts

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


def is_own_table(names: Iterable[str]) -> bool:
    """Return whether a header is that of a table of results or of an edge list."""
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
