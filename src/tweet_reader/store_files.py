"""The names in a store's folder that both the reader and the stores must know."""

import os

INDEX = "index.json"
JOURNAL = ".journal"
READERS_LOCK = ".readers.lock"
ARCHIVE_FORMAT = "tweet archive"
ARCHIVE_VERSION = 1


def is_archive_index(path: str) -> bool:
    if os.path.basename(path) != INDEX or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return f'"format": "{ARCHIVE_FORMAT}"'.encode() in file.read(99)  # It is the first key.


def bucket_name(shelf: str, first: int, last: int) -> str:
    return f"{shelf}/bucket_{first}_{last}.parquet"
