"""One module for each format. `protocol` says what such a module must have."""

from importlib import import_module

from tweet_reader.formats.protocol import Examine, Layout
from tweet_reader.parser import Parser
from tweet_reader.raw.sample import Sample

# They are asked in this order, and each is imported only when its turn comes.
FORMATS = (
    "api_json",
    "parquet",
    "workbook",
    "archive",
    "own_output",
    "unreadable",
    "csv_table",
    "flat_json",
    "unknown",
)


def recognise(sample: Sample, parser: Parser) -> Layout:
    for name in FORMATS:
        examine: Examine = import_module(f"{__name__}.{name}").examine
        layout = examine(sample, parser)
        if layout:
            return layout
    raise AssertionError("the last format takes any file")
