"""Find the sources of a store's command, read them in parallel, and say why one failed."""

import errno
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children, parent_process
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar
from urllib.parse import unquote, urlsplit

from average_degree import Failure
from tweet_reader.files.packaging import is_plain_lines
from tweet_reader.files.paths import deleted_tweets_among, is_pipe, list_files, with_whole_archives
from tweet_reader.files.store_files import is_archive_index
from tweet_reader.model.summary import name_deleted_tweets
from tweet_reader.system import progress_bar

UNREADABLE = (Failure, OSError)
PICKLE = re.compile(r"\.(i?pickle4|pickle|pkl)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FoundFiles(NamedTuple):
    """The files of some sources, and the sources that could not be listed."""

    files: list[str]
    unread: list[str]  # A line on each path that failed.
    notes: list[str]  # For the summary, on the files that are skipped.


def find_files(sources: Sequence[str], store: Path) -> FoundFiles:
    """Return each file once, without the store's own."""
    found = FoundFiles(files=[], unread=[], notes=[])
    seen = {str(store)}
    for source in with_whole_archives(sources, allow_parts=False):
        if is_pipe(source):
            found.files.append(source)
        elif Path(source).resolve().is_relative_to(store):
            raise Failure(
                f"{source} lies inside the folder that is being written; give that folder first, "
                "and then the sources"
            )
        else:
            try:
                found.files.extend(list_files(source, seen))
            except OSError as error:
                found.unread.append(why_unread(source, error))
    deleted = deleted_tweets_among(found.files, given=sources)
    if deleted:
        found.files[:] = [file for file in found.files if file not in deleted]
        found.notes.append(name_deleted_tweets(deleted))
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


# Reading many sources side by side, each in a process of its own.


LARGE = 32 << 20  # From here on, a JSON file is better split among the reader's own workers.


class HasPath(Protocol):
    path: str


Job = TypeVar("Job", bound=HasPath)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, so as not to outlive it with its lock."""

    def watch() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def read_all(
    read: Callable[..., Job], jobs: list[Job], *, workers: int, quiet: bool
) -> Iterator[Job]:
    """Yield `read(job, jobs=…, quiet=…)` for each job. Most run in a pool. Pipes, and large files
    that the reader can share among workers of its own, run here."""
    pooled = []
    for job in jobs:
        if len(jobs) == 1 or is_pipe(job.path) or _is_large_and_plain(job.path):
            yield read(job, jobs=None, quiet=quiet)
        else:
            pooled.append(job)
    if not pooled:
        return
    with (
        ProcessPoolExecutor(min(workers, len(pooled)), initializer=_follow_parent) as pool,
        progress_bar(quiet=quiet, unit=" files", total=len(pooled)) as advance,
    ):
        try:
            # Not `pool.map`: on a failure it cancels futures, which the kill below then trips over.
            futures = [pool.submit(read, job, jobs=1, quiet=True) for job in pooled]
            for future in futures:
                yield future.result()
                advance(1)
        except BrokenProcessPool:
            raise Failure("a reading process died; give fewer sources to find the cause") from None
        finally:
            for worker in active_children():
                worker.kill()


def _is_large_and_plain(path: str) -> bool:
    try:
        return os.path.getsize(path) > LARGE and not is_pickle(path) and is_plain_lines(path)
    except OSError:
        return False  # Reading it will name the fault.


def local_path(name: str) -> str:
    if not name.startswith("file://"):
        return name
    path = unquote(urlsplit(name).path)
    if not path:
        raise Failure(f"{name} has an empty path; is a shell variable unset?")
    return path
