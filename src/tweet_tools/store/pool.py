"""Read many sources side by side, each in a process of its own."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children, parent_process
from typing import Protocol, TypeVar

from average_degree import Failure
from tweet_reader.packaging import is_plain_lines
from tweet_reader.paths import is_pipe
from tweet_reader.system import progress_bar
from tweet_tools.store.sources import is_pickle

LARGE = 32 << 20  # From here on, a JSON file is better split among the reader's own workers.


class HasPath(Protocol):
    path: str


Job = TypeVar("Job", bound=HasPath)


def follow_parent() -> None:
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
        if len(jobs) == 1 or is_pipe(job.path) or is_large_and_plain(job.path):
            yield read(job, jobs=None, quiet=quiet)
        else:
            pooled.append(job)
    if not pooled:
        return
    with (
        ProcessPoolExecutor(min(workers, len(pooled)), initializer=follow_parent) as pool,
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


def is_large_and_plain(path: str) -> bool:
    try:
        return os.path.getsize(path) > LARGE and not is_pickle(path) and is_plain_lines(path)
    except OSError:
        return False  # Reading it will name the fault.
