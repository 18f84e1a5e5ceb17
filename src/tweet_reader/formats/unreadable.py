"""Texts that may well hold tweets, in a form that is not read. Each is refused with its cure."""

import re

from tweet_reader.errors import Refusal
from tweet_reader.parser import Parser
from tweet_reader.raw.sample import Sample

STARTS = {
    rb"\s*(\[\s*)?(\{u?'|Status\(|b'\{)": "Python's repr, not JSON; write it with json.dumps",
    rb'\s*"\{\\"': "JSON that was encoded twice; undo that with jq -r .",
    rb'\s*\{\s*("[^"]*"\s*:\s*\{\s*"0"\s*:|"columns"\s*:\s*\[)': (
        "pandas' column layout; save it with to_json(orient='records') or to_csv"
    ),
}


def examine(sample: Sample, parser: Parser) -> None:
    for start, what in STARTS.items():
        if re.match(start, sample.head):
            raise Refusal(f"it is {what}")
