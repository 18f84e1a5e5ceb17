"""What both the reader and the stores must know of a store's folder."""

import os
import shlex
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from average_degree import Json
from tweet_reader.model.errors import LostFile
from tweet_reader.system import optional_library

INDEX = "index.json"
JOURNAL = ".journal"
READERS_LOCK = ".readers.lock"
ARCHIVE_FORMAT = "tweet archive"
ARCHIVE_VERSION = 2
ARCHIVE_TABLES = ("tweets", "context", "users", "network", "forgotten", "origins", "rows")
CHECKS = "parquet_checks"  # The key in an archive's index for each file's `footer_check`.
PARQUET_MARK = b"PAR1"  # At both ends of a file.
FILE_END = 4096  # Bytes.


def is_archive_index(path: str) -> bool:
    """Return whether a path is the `index.json` of a tweet archive."""
    if os.path.basename(path) != INDEX or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return is_archives_start(file)


def is_archives_start(index: BinaryIO) -> bool:
    return f'"format": "{ARCHIVE_FORMAT}"'.encode() in index.read(99)  # `format` is the first key.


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
    except FileNotFoundError:  # A file without read permission is not lost.
        return None
    return end if end.endswith(PARQUET_MARK) else None


def is_lost(path: Path) -> bool:
    """Return whether a Parquet file is missing or cut short."""
    return end_of_parquet(path) is None


def footer_check(path: Path) -> int | None:
    """Return the CRC-32 of a Parquet file's footer, which has its columns' sizes and ranges."""
    end = end_of_parquet(path)
    if end is None:
        return None
    footer_size = int.from_bytes(end[-8:-4], "little")  # The size stands before `PAR1`.
    return zlib.crc32(last_bytes(path, footer_size + 8))


def is_as_listed(root: Path, index: Json, name: str) -> bool:
    """Return whether a file of an archive is there, and is no other, such as a backup's."""
    check = footer_check(root / name)
    if check is None:
        return False
    if CHECKS in index:
        return bool(check == index[CHECKS].get(name))
    return _has_listed_rows(root, index, name)  # Version 1 recorded no more than that.


def _has_listed_rows(root: Path, index: Json, name: str) -> bool:
    shelf = os.path.dirname(name)
    parquet = optional_library("pyarrow.parquet")  # An installation for Spark may lack it.
    for bucket in index["shelves"].get(shelf, ()):
        if parquet and bucket_name(shelf, bucket["first"], bucket["last"]) == name:
            return bool(parquet.read_metadata(root / name).num_rows == bucket["rows"])
    return True


def archive_files(root: Path, index: Json, names: Iterable[str]) -> list[Path]:
    """Return the paths of some files that an archive's index lists. Each must be as listed."""
    paths = []
    for name in names:
        path = root / name
        if not is_as_listed(root, index, name):
            fault = (
                "is missing or cut short" if is_lost(path) else "has been replaced by another file"
            )
            repair = f"tweet-archive add {shlex.quote(str(root))} SOURCE... --repair"
            raise LostFile(f"{path} {fault}; restore it, or run: {repair}")
        paths.append(path)
    return paths


def bucket_name(shelf: str, first: int, last: int) -> str:
    """Return the path, within an archive, of the file for a range of keys."""
    return f"{shelf}/bucket_{first}_{last}.parquet"
