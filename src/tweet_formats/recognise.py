"""Tell from a file's start which reader takes it, or say why none can."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tweet_formats import fields, parquet
from tweet_formats.records import JAVASCRIPT, Records
from tweet_formats.source import Page, Source
from tweet_formats.tables import Table, find_table
from tweet_formats.times import readings
from tweet_formats.tweets import Reading

REFUSED = {
    rb"\xd0\xcf\x11\xe0": "a spreadsheet workbook; save the sheet as CSV",
    rb"SQLite format": "an SQLite database; export its table of tweets as CSV",
    rb"\x80[\2-\5]": "a pickle; add it to an archive with tweet-archive, or save it as CSV",
    rb"\s*(\[\s*)?(\{u?'|Status\(|b'\{)": "Python's repr, not JSON; write it with json.dumps",
    rb'\s*"\{\\"': "JSON that was encoded twice; undo that with jq -r .",
    rb'\s*\{\s*("[^"]*"\s*:\s*\{\s*"0"\s*:|"columns"\s*:\s*\[)': (
        "pandas' column layout; save it with to_json(orient='records') or to_csv"
    ),
}


def batches_of(source: Source) -> Iterator[Any] | None:
    try:
        fields.parse_options(options := tuple(source.parser.columns))
    except ValueError as error:
        source.refuse(str(error))
    if (head := source.head).startswith(b"PAR1"):
        return parquet.file_batches(source)
    if source.name.endswith("index.json") and source.script.ARCHIVE in head[:99]:
        return parquet.archive_batches(source)
    for start, what in REFUSED.items():
        if re.match(start, head):
            source.refuse(f"it is {what}")
    if JAVASCRIPT.match(head) or re.match(rb"\s*(\{|\[\s*[{\]])", head):
        return Records(source).batches()
    if isinstance(table := find_table(source), Table):
        if missing := fields.missing_columns(table.names, options):
            source.refuse(f"no field {missing[0]!r} among {fields.spell(table.names)}")
        return table.batches()
    if re.search(rb'^\{".*\}\s*$', head, re.M):  # JSON Lines, after a title or some damage.
        return Records(source).batches()
    if not table:
        return None
    if any(map(readings, table)):
        source.refuse("its first row is no header; add a line that names the columns")
    roles = fields.find_roles(tuple(table), options)
    if "text" in roles or "hashtags" in roles or re.search(rb"\s#\w", head):
        source.refuse(fields.what_is_lacking(table, roles))
    # A table of something else may lie beside the tweets.
    page = Page(faults=[(1, fields.what_is_lacking(table, roles))])
    return Reading(source).batches([] if source.follows else [page])
