"""Say what the reader would make of a file, at less cost than reading it."""

from __future__ import annotations

from enum import Enum, auto

from average_degree import Failure
from tweet_reader.description import Description, examine_file
from tweet_reader.errors import OtherFile
from tweet_reader.formats.api_json import ApiJson
from tweet_reader.formats.api_lines import records_in
from tweet_reader.formats.unknown import Unreadable
from tweet_reader.parser import Parser
from tweet_reader.raw.lines import Chunk
from tweet_reader.raw.packaging import apply_packaging, chunks_of, read_blocks


class Finding(Enum):
    TWEETS = auto()  # It would be read, as tweets or as a table of them.
    UNREADABLE = auto()  # It would fail a run, because it may hold tweets.
    NOTHING = auto()  # It would be passed over, or is empty.


def probe(path: str) -> Finding:
    """Parquet, a workbook and a zip count as tweets, since only reading them would tell."""
    try:
        description = examine_file(path, Parser())
        layout = description.layout
        if not isinstance(layout, ApiJson):
            return Finding.NOTHING if layout.seems_other else Finding.TWEETS
        if layout.first_time is not None or has_later_tweet(path, description):
            return Finding.TWEETS
        return Finding.UNREADABLE if isinstance(layout, Unreadable) else Finding.NOTHING
    except OtherFile:
        return Finding.NOTHING
    except Failure:
        return Finding.UNREADABLE


def has_later_tweet(path: str, description: Description) -> bool:
    """Look beyond what was examined. Only a line with a brace can hold a tweet."""
    with open(path, "rb") as file:
        blocks = apply_packaging(read_blocks(file), description.packaging)
        for chunk in chunks_of(blocks, description.packaging, path):
            lines = [line for line in chunk.lines if b"{" in line]
            if Parser().take(records_in(Chunk(lines), schema=())).tweets:
                return True
    return False
