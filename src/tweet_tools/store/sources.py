"""Find a command's sources, and say why one could not be read."""

from __future__ import annotations

import errno
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from average_degree import Failure
from tweet_reader.paths import is_pipe, list_files, with_whole_archives
from tweet_reader.store_files import is_archive_index

UNREADABLE = (Failure, OSError)
PICKLE = re.compile(r"\.(i?pickle4|pickle|pkl)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Found(NamedTuple):
    files: list[str]
    unread: list[str]  # A line on each path that failed.


def find_files(sources: Sequence[str], store: Path) -> Found:
    """Return each file once, without the store's own."""
    found = Found(files=[], unread=[])
    seen = {str(store)}
    for source in with_whole_archives(sources, allow_parts=False):
        if is_pipe(source):
            found.files.append(source)
        elif Path(source).resolve().is_relative_to(store):
            raise Failure(f"{source} lies inside what is being written; give the store first")
        else:
            try:
                found.files.extend(list_files(source, seen))
            except OSError as error:
                found.unread.append(why_unread(source, error))
    return found


def why_unread(path: str, error: Exception) -> str:
    """Return a line on a source that failed. A full disk is no fault of the source's: raise it."""
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        raise error
    return str(error) if str(error).startswith(path) else f"{path}: {error}"


def is_pickle(path: str) -> bool:
    return bool(PICKLE.search(path))


def archive_at(path: str) -> Path | None:
    """Return the archive that a path from `find_files` stands for, if it stands for one."""
    return Path(path).parent.resolve() if is_archive_index(path) else None
