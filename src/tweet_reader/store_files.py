"""What both the reader and the stores must know of a store's folder."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from tweet_reader.errors import LostFile

INDEX = "index.json"
JOURNAL = ".journal"
READERS_LOCK = ".readers.lock"
ARCHIVE_FORMAT = "tweet archive"
ARCHIVE_VERSION = 1
ARCHIVE_TABLES = ("tweets", "context", "users", "network")
PARQUET_MARK = b"PAR1"  # At both ends of a file.
FILE_END = 4096  # Bytes.


def is_archive_index(path: str) -> bool:
    if os.path.basename(path) != INDEX or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return is_archives_start(file)


def is_archives_start(index: BinaryIO) -> bool:
    return f'"format": "{ARCHIVE_FORMAT}"'.encode() in index.read(99)  # It is the first key.


def archive_around(path: str) -> Path | None:
    """Return the archive of which a path is a table, or a part of one."""
    real_path = Path(os.path.realpath(path))
    for place in (real_path, *real_path.parents):
        if place.name in ARCHIVE_TABLES and is_archive_index(str(place.parent / INDEX)):
            return place.parent
    return None


def last_bytes(path: Path, count: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - count))
        return file.read()


def end_of_parquet(path: Path) -> bytes | None:
    """Return the last bytes of a Parquet file, or None if it is missing or cut short."""
    try:
        end = last_bytes(path, FILE_END)
    except FileNotFoundError:  # One that merely may not be read is not lost.
        return None
    return end if end.endswith(PARQUET_MARK) else None


def is_lost(path: Path) -> bool:
    return end_of_parquet(path) is None


def archive_files(root: Path, names: Iterable[str]) -> list[Path]:
    """Return the paths of some files that an archive's index lists. None may be lost."""
    paths = [root / name for name in names]
    for path in filter(is_lost, paths):
        repair = f"tweet-archive add {shlex.quote(str(root))} SOURCE... --repair"
        raise LostFile(f"{path} is missing or cut short; restore it, or run: {repair}")
    return paths


def bucket_name(shelf: str, first: int, last: int) -> str:
    return f"{shelf}/bucket_{first}_{last}.parquet"
