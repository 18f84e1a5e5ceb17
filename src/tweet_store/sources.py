"""Find a command's sources, and read many of them side by side."""

from __future__ import annotations

import errno
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children, parent_process
from pathlib import Path
from typing import Protocol, TypeVar

import average_degree as core
from average_degree import Failure

UNREADABLE = (Failure, OSError)
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LARGE = 32 << 20  # From here on, a JSON file is better split among the reader's own workers.


class HasPath(Protocol):
    path: str


Job = TypeVar("Job", bound=HasPath)


def why_unread(path: str, error: Exception) -> str:
    """Return a line on a source that failed. A full disk is no fault of the source's: raise it."""
    if isinstance(error, OSError) and error.errno in FULL:
        raise error
    return str(error) if str(error).startswith(path) else f"{path}: {error}"


def total(tallies: Iterable[core.Tally]) -> core.Tally:
    whole = core.Tally()
    for tally in tallies:
        whole.tweets += tally.tweets
        whole.notices += tally.notices
        whole.damaged += tally.damaged
        whole.faults += tally.faults[: 5 - len(whole.faults)]
        whole.start = whole.start or (tally.start if tally.damaged else b"")
        whole.tagged |= tally.tagged
    return whole


def find_files(sources: Sequence[str], store: Path) -> tuple[list[str], list[str]]:
    """Return each file once, without the store's own; and a line on each path that failed."""
    files: list[str] = []
    unread: list[str] = []
    seen = {store}

    for source in sources:
        if is_pipe(source):
            files.append(source)
        elif Path(source).resolve().is_relative_to(store):
            raise Failure(f"{source} lies inside what is being written; give the store first")
        else:
            try:
                files += list(core.list_files(Path(source), seen))
            except OSError as error:
                unread.append(why_unread(source, error))
    return files, unread


def is_pipe(path: str) -> bool:
    return path == "-" or (
        os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    )


def is_pickle(path: str) -> bool:
    return path.lower().endswith((".pickle4", ".ipickle4", ".pickle", ".pkl"))


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, so as not to outlive it with its lock."""

    def watch() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def read_all(read: Callable[..., Job], jobs: list[Job], workers: int, quiet: bool) -> Iterator[Job]:
    """Yield `read(job)` for each job, run in a pool; or `read(job, None, quiet)`, run here, for
    those that are better left to the reader: pipes, and large files that it can split."""
    pooled = []
    for job in jobs:
        if len(jobs) == 1 or is_pipe(job.path) or splits(job.path):
            yield read(job, None, quiet)
        else:
            pooled.append(job)
    if not pooled:
        return
    with (
        ProcessPoolExecutor(min(workers, len(pooled)), initializer=follow_parent) as pool,
        core.progress_bar(quiet, len(pooled), " files") as advance,
    ):
        try:
            # Not `pool.map`: on a failure it cancels futures, which the kill below then trips over.
            for future in [pool.submit(read, job) for job in pooled]:
                yield future.result()
                advance(1)
        except BrokenProcessPool:
            raise Failure("a reading process died; give fewer sources to find the cause") from None
        finally:
            for worker in active_children():
                worker.kill()


def splits(path: str) -> bool:
    try:
        return not is_pickle(path) and len(core.split_file(path)) > LARGE // core.CHUNK
    except OSError:
        return False  # Reading it will name the fault.
