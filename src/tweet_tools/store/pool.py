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

import average_degree as core
from average_degree import Failure
from tweet_tools.store.sources import is_pickle, is_pipe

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
        with open(path, "rb") as file:
            plain = not any(start.match(file.peek()) for start in core.UNCUT)
        return plain and not is_pickle(path) and os.path.getsize(path) > LARGE
    except OSError:
        return False  # Reading it will name the fault.
