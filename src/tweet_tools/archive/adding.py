"""`add`, once it is known which sources are to be read: take them in, merge, and report."""

from __future__ import annotations

import os
from collections import Counter

from average_degree import Failure
from tweet_reader.batch import Parser
from tweet_reader.summary import name_files_without_tweets, total
from tweet_reader.system import CORES
from tweet_tools.archive.added import Offer
from tweet_tools.archive.intake import Intake, join_small_files, take_in
from tweet_tools.archive.layout import SOURCE_TABLES
from tweet_tools.command.subcommands import Summary
from tweet_tools.store.folder import Change
from tweet_tools.store.pool import read_all
from tweet_tools.store.sources import is_pickle

PICKLES_AT_ONCE = 100 << 20  # Bytes on disk. In memory they take several times that.
MAX_WORKERS = 4
WANT = "for want of a numeric id, a numeric author or a time"


def take_in_all(
    change: Change, offers: list[Offer], parser: Parser, *, quiet: bool
) -> list[Intake]:
    """Read some files, each under its topics. Return what became of each."""
    jobs = [
        Intake(offer.path, change.scratch / str(number), offer.topics, parser)
        for number, offer in enumerate(offers)
    ]
    return list(read_all(take_in, jobs, workers=workers_for(offers), quiet=quiet))


def stage(
    change: Change, offers: list[Offer], intakes: list[Intake], *, memory: int, quiet: bool
) -> None:
    """Merge what the files held, and note in the index which need not be read again."""
    rejected = sum(intake.rejected["tweets"] for intake in intakes)
    if rejected and not any(intake.taken["tweets"] for intake in intakes):
        cure = "if the fields have other names, give --column id=NAME and --column author=NAME"
        raise Failure(f"none of the {rejected} tweets could be stored, {WANT}; {cure}")
    join_small_files(change.scratch)
    from tweet_tools.archive.merge import merge  # Only now, so that no worker carries DuckDB.

    incoming = sum(intake.taken.total() for intake in intakes)
    merge(change, incoming, memory=memory, quiet=quiet)
    done = {intake.path for intake in intakes if intake.is_done}
    for offer in offers:
        if offer.path in done:
            offer.enter_in(change.index)


def workers_for(offers: list[Offer]) -> int:
    largest_pickle = 1
    for offer in offers:
        if is_pickle(offer.path) and os.path.isfile(offer.path):
            largest_pickle = max(largest_pickle, os.path.getsize(offer.path))
    return max(1, min(CORES, MAX_WORKERS, PICKLES_AT_ONCE // largest_pickle))


def report(intakes: list[Intake]) -> Summary:
    """Say what was read, and what was not kept."""
    taken = sum((intake.taken for intake in intakes), Counter[str]())
    rejected = sum((intake.rejected for intake in intakes), Counter[str]())
    misfits = sum((intake.misfits for intake in intakes), Counter[str]())
    dropped = Counter(name for intake in intakes for name in sorted(intake.dropped))
    tally = total(intake.tally for intake in intakes)
    read = ", ".join(f"{name}: {taken[name]}" for name in SOURCE_TABLES)
    lines = [*tally.faults, f"read {read}, notices: {tally.notices}, damaged: {tally.damaged}"]
    lines += [remark.text for remark in tally.remarks if remark.is_on_fields]
    passed_over = [intake.path for intake in intakes if intake.passed_over]
    if passed_over:
        lines.append(name_files_without_tweets(passed_over))
    losses = {
        f"not stored, {WANT}": rejected,
        "values stored as null, because they do not fit their column": misfits,
        "columns not kept, with the number of sources that have them": dropped,
    }
    for title, counts in losses.items():
        if counts:
            listed = ", ".join(f"{name!a}: {count}" for name, count in counts.items())
            lines.append(f"{title}: {listed}")
    warnings = [tally.warning()]
    if rejected["tweets"]:
        warnings.append(f"tweets not stored, {WANT}: {rejected['tweets']}")
    return Summary(lines, warnings)
