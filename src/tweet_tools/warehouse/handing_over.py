"""Read sources, and hand their tweets to DuckDB as JSON, which holds any hashtag."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from tweet_reader.system import CORES
from tweet_tools.store.pool import read_all
from tweet_tools.warehouse.mapping import Mapped, Source, map_file, map_tweets

MAX_WORKERS = 8


def save_files(files: list[Source], scratch: Path, *, quiet: bool) -> list[Source]:
    """Return the sources, with what reading has noted in them."""
    read = partial(save_file, scratch)
    return list(read_all(read, files, workers=min(CORES, MAX_WORKERS), quiet=quiet))


def save_file(scratch: Path, source: Source, *, jobs: int | None, quiet: bool) -> Source:
    save(source, map_file(source, jobs=jobs, quiet=quiet), scratch)
    return source


def save_archive(source: Source, rows: Iterable[Any], scratch: Path) -> None:
    save(source, map_tweets(source, rows, are_storable=True), scratch)


def save(source: Source, tweets: Iterable[Mapped], scratch: Path) -> None:
    with open(scratch / f"{source.id}.jsonl", "w") as file:
        for piece in tweets:
            columns = {"source": source.id, **piece._asdict()}
            file.write(json.dumps(columns, check_circular=False) + "\n")
