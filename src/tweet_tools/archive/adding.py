"""`add`, once it is known which sources are to be read: take them in, then merge."""

from __future__ import annotations

import os
from collections.abc import Mapping

import average_degree as core
from tweet_tools.archive.intake import WANT, Intake, join_small_files, take_in
from tweet_tools.store.folder import Change
from tweet_tools.store.pool import read_all
from tweet_tools.store.sources import is_pickle

PICKLES_AT_ONCE = 100 << 20  # Bytes on disk. In memory they take several times that.


def add_files(
    change: Change, topics: Mapping[str, list[str]], parser: core.Parser, memory: int, quiet: bool
) -> list[Intake]:
    """Stage what some files hold, each under its topics. Return what became of each."""
    sizes = [os.path.getsize(path) for path in topics if is_pickle(path) and os.path.isfile(path)]
    workers = max(1, min(core.CORES, 4, PICKLES_AT_ONCE // max([1, *sizes])))
    jobs = [
        Intake(path, change.scratch / str(n), topics[path], parser) for n, path in enumerate(topics)
    ]
    intakes = list(read_all(take_in, jobs, workers, quiet))
    rejected = sum(intake.rejected["tweets"] for intake in intakes)
    if rejected and not any(intake.taken["tweets"] for intake in intakes):
        cure = "if the fields have other names, give --column id=NAME and --column author=NAME"
        raise core.Failure(f"none of the {rejected} tweets could be stored, {WANT}; {cure}")
    join_small_files(change.scratch)
    from tweet_tools.archive.merge import merge  # Only now, so that no worker carries DuckDB.

    merge(change, sum(intake.taken.total() for intake in intakes), memory, quiet)
    return intakes
