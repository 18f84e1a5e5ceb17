"""A progress bar, where there is a terminal to show it and tqdm to draw it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tweet_reader.optional import library

Advance = Callable[[int], object]  # Counts some work as done.


@contextmanager
def progress_bar(*, quiet: bool, unit: str, total: int | None = None) -> Iterator[Advance]:
    """Give a function that counts work done. After a second, that shows as a bar."""
    is_watched = not quiet and os.isatty(2)
    if is_watched and library("tqdm"):
        bar = library("tqdm").tqdm(total=total, unit=unit, unit_scale=True, delay=1, leave=False)
        with bar:
            yield bar.update
    else:
        yield lambda _: None
