"""Other tools' files as plain tweets. docs/input.md says what is read.

`average_degree` calls `read` for a file that may not be its own. Each reader here makes pages of
cells (`tables`, `parquet`, `records`); `fields` finds their roles, and `tweets` makes the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


def read(script: Any, parser: Any, opening: list[Any], *file: Any) -> Iterator[Any] | None:
    """Return a file's batches, or None if it is no file of tweets. See `Source` for the rest."""
    from tweet_formats.recognise import batches_of  # Here, so that `text` alone is quick to import.
    from tweet_formats.source import Source

    return batches_of(Source(script, parser, [text for text, _ in opening], *file))
