"""One module for each format. `base` says what such a module must have."""

from importlib import import_module

from tweet_reader.batch import Parser
from tweet_reader.formats.base import Examine, FileSample, Layout

# Each is a module and its function. They are tried in this order, and imported only then.
FORMATS = (
    "server_events.examine",
    "api_json.examine",
    "parquet.examine",
    "workbook.examine",
    "archive.examine",
    "not_tweets.examine_own_output",
    "not_tweets.examine_unreadable",
    "csv_table.examine",
    "flat_json.examine",
    "not_tweets.examine_unknown",
)


def recognise(sample: FileSample, parser: Parser) -> Layout:
    for name in FORMATS:
        module, function = name.split(".")
        examine: Examine = getattr(import_module(f"{__name__}.{module}"), function)
        layout = examine(sample, parser)
        if layout:
            return layout
    raise AssertionError("the last format takes any file")
