"""Find a command's sources, and say why one could not be read."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import average_degree as core
from average_degree import Failure

UNREADABLE = (Failure, OSError)
PICKLE = re.compile(r"\.(i?pickle4|pickle|pkl)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def why_unread(path: str, error: Exception) -> str:
    """Return a line on a source that failed. A full disk is no fault of the source's: raise it."""
    if isinstance(error, OSError) and error.errno in FULL:
        raise error
    return str(error) if str(error).startswith(path) else f"{path}: {error}"


def total(tallies: Iterable[core.Tally]) -> core.Tally:
    whole = core.Tally()
    for tally in tallies:
        whole.add(tally)
    return whole


def find_files(sources: Sequence[str], store: Path) -> tuple[list[str], list[str]]:
    """Return each file once, without the store's own; and a line on each path that failed."""
    files: list[str] = []
    unread: list[str] = []
    seen = {str(store)}
    for source in sources:
        if is_pipe(source):
            files.append(source)
        elif Path(source).resolve().is_relative_to(store):
            raise Failure(f"{source} lies inside what is being written; give the store first")
        else:
            try:
                files += list(core.list_files(source, seen))
            except OSError as error:
                unread.append(why_unread(source, error))
    return files, unread


def is_pipe(path: str) -> bool:
    return path == "-" or os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def is_pickle(path: str) -> bool:
    return bool(PICKLE.search(path))


def archive_at(path: str) -> Path | None:
    """Return the archive that a path from `find_files` stands for, if it stands for one."""
    if os.path.basename(path) == "index.json" and os.path.isfile(path):
        with open(path, "rb") as file:
            return Path(path).parent.resolve() if core.ARCHIVE in file.read(99) else None
    return None


def holds_no_tweets(error: Exception) -> bool:
    """Return whether a file was read to its end and is all damage, as a README is."""
    return isinstance(error, core.NoTweets) and str(error).startswith("no tweets")
