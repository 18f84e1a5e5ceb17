"""`tweet-archive add`: read the sources that need it, merge them in, and report.

pyarrow and DuckDB are slow to load, so they are imported only if some source has to be read.
"""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_reader.files.store_files import archive_files, is_as_listed, is_lost
from tweet_reader.model.summary import name_files_without_tweets, sum_of_tallies
from tweet_reader.system import CORES
from tweet_tools.archive import schema, upgrade
from tweet_tools.archive.added import AddedSource, AddedSources, SourceFile
from tweet_tools.archive.keys import key_of_source
from tweet_tools.cli.subcommands import Summary
from tweet_tools.export.text import storable
from tweet_tools.store.folder import Change
from tweet_tools.store.readings import VagueRecords
from tweet_tools.store.sources import is_pickle, read_all

if TYPE_CHECKING:
    from tweet_tools.archive.arrivals import SourceFacts
    from tweet_tools.archive.intake import Intake

PICKLES_AT_ONCE = 100 << 20  # Bytes on disk. In memory they take several times that.
MAX_WORKERS = 4
WHY_REJECTED = "because they lack a numeric id, a numeric author or a time in a pickle"
FORGETS_MAY_BE_LOST = (
    "the list of what was forgotten may be incomplete; run your forget commands again"
)


class Staged(NamedTuple):
    """What the summary says of a merge."""

    skipped: Counter[str]  # The forgotten rows, by table.
    removed: int  # The stored tweets that the sources have shown to be forgotten.
    notes: list[str]


@dataclass(kw_only=True)
class AddRun:
    """One run of `tweet-archive add`."""

    change: Change
    added: AddedSources
    sources: list[SourceFile]
    is_repair: bool
    memory: int  # DuckDB's, in MB. Python, pyarrow and a bucket's worth of rows come on top.
    quiet: bool
    unread: list[str]  # A line on each source that failed.
    # In a repair: the files that are whole but not as listed, with the table of each.
    replaced_files: dict[str, str] = field(default_factory=dict)

    def run(self) -> Summary:
        """Stage the whole change."""
        summary = self.repair() if self.is_repair else self.add()
        self.added.save_in(self.change)
        upgrade.finish_index(self.change)
        return summary

    def add(self) -> Summary:
        """Stage what the new and changed sources hold."""
        index = self.change.index
        archive_files(self.change.root, index, schema.all_files(index))  # None may be lost.
        before = schema.count_tweets(index)
        new = [source for source in self.sources if not source.is_unchanged]
        summary = self.read(new)
        unchanged = len(self.sources) - len(new)
        if unchanged:
            summary.lines.append(f"unchanged sources, not read again: {unchanged}")
        summary.lines.append(self.growth_since(before))
        return summary

    def repair(self) -> Summary:
        """Drop lost files from the index, and stage what every source holds."""
        from tweet_tools.archive.buckets import rebuild_lost_links

        index = self.change.index
        before_loss = schema.count_tweets(index)
        forgotten = schema.files(index, "forgotten")
        dropped = self.drop_lost_buckets()
        has_lost_forgets = forgotten != schema.files(index, "forgotten")
        before = schema.count_tweets(index)
        if dropped:
            self.added.mark_all_as_partial()
        summary = self.read(self.sources)
        if dropped and self.unread:  # After the commit, a lost file could no longer be restored.
            raise Failure(f"{self.unread[0]}; a repair needs every source. Nothing has changed")
        rebuilt = rebuild_lost_links(self.change)
        warnings = [FORGETS_MAY_BE_LOST] if has_lost_forgets else []
        shortfall = before_loss - schema.count_tweets(index)
        if shortfall > 0:
            warnings.append(
                f"fewer tweets than before the loss: {shortfall}; add their sources too"
            )
        lines = [*dropped, *rebuilt, *summary.lines, self.growth_since(before), *warnings]
        return Summary(lines, [*summary.warnings, *warnings])

    def drop_lost_buckets(self) -> list[str]:
        """Take the files that are not as listed out of the index. Return a line on each."""
        change = self.change
        lines = []
        for shelf in sorted(change.index["shelves"]):
            kept = []
            for bucket in schema.buckets(change.index, shelf):
                name = bucket.name(shelf)
                if is_as_listed(change.root, change.index, name):
                    kept.append(bucket)
                    continue
                change.retired |= bucket.file_names(shelf)
                table, _, _ = shelf.partition("/")
                if is_lost(change.root / name) or table == "origins":
                    lines.append(f"dropped the lost {name} (rows: {bucket.rows})")
                else:
                    self.replaced_files[str(change.root / name)] = table
                    lines.append(
                        f"kept the rows of {name}, which has been replaced by another file"
                    )
            schema.set_buckets(change.index, shelf, kept)
        return lines

    def read(self, sources: list[SourceFile]) -> Summary:
        if not sources and not self.replaced_files:
            return Summary([])
        all_intakes = self.take_in_all(sources)
        intakes = all_intakes[: len(sources)]
        is_all = len(sources) == len(self.sources) > 0
        if is_all and all(intake.passed_over for intake in intakes):
            raise Failure(intakes[0].passed_over)
        rejected = sum(intake.rejected["tweets"] for intake in intakes)
        if rejected and not any(intake.taken["tweets"] for intake in intakes):
            raise Failure(f"none of the {rejected} tweets could be stored, {WHY_REJECTED}")
        staged = self.stage(sources, all_intakes)
        self.unread += [intake.unread for intake in all_intakes if intake.unread]
        return _report(intakes, staged)

    def take_in_all(self, sources: list[SourceFile]) -> list[Intake]:
        """Read some sources, and then any replaced files. Return what became of each, in order."""
        from tweet_tools.archive.intake import Intake, take_in
        from tweet_tools.archive.last_rows import unfinished_row

        scratch = self.change.scratch
        jobs = []
        for number, source in enumerate(sources):
            topics = source.all_topics(is_repair=self.is_repair)
            jobs.append(
                Intake(
                    path=source.path,
                    number=number,
                    scratch=scratch,
                    topics=topics,
                    options=source.options,
                    unfinished=unfinished_row(source, scratch),
                )
            )
        for number, (path, table) in enumerate(self.replaced_files.items(), len(sources)):
            jobs.append(
                Intake(path=path, number=number, scratch=scratch, topics=[], only_table=table)
            )
        intakes = read_all(take_in, jobs, workers=_workers_for(sources), quiet=self.quiet)
        return sorted(intakes, key=lambda intake: intake.number)

    def stage(self, sources: list[SourceFile], intakes: list[Intake]) -> Staged:
        """Merge what the files held."""
        from tweet_tools.archive.intake import join_small_files

        join_small_files(self.change.scratch)
        # Only now, so that no worker carries DuckDB.
        from tweet_tools.archive import accounts
        from tweet_tools.archive.arrivals import Arrivals
        from tweet_tools.archive.last_rows import finish_last_rows
        from tweet_tools.archive.merge import merge
        from tweet_tools.store import duck

        facts = []
        new_keys: dict[int, int] = {}
        # Origins are stored by path, so those of a rotated source have been overwritten.
        with_origins = set(self.added.by_path.values())
        for source, intake in zip(sources, intakes, strict=False):
            if intake.is_done:
                last = source.continued()  # Asked after the reading, in case of a rotation.
                new_keys |= self.record(source, intake, last)
                facts.append(_facts_of(source, intake, last, has_origins=last in with_origins))

        with duck.connect(self.memory, self.change.scratch) as db:
            arrivals = Arrivals.of(self.change, db, facts)
            arrivals.rename(new_keys)
            if any(intake.has_row_numbers for intake in intakes):
                arrivals.follow_row_numbers()
            upgrade.match_older_rows(arrivals)
            finish_last_rows(arrivals)
            arrivals.replace_earlier_readings()
            arrivals.correct_earlier_readings()
            arrivals.finish()
            incoming = sum(intake.taken.total() for intake in intakes)
            merge(self.change, db, incoming, quiet=self.quiet)
            files = map(self.change.locate, schema.files(self.change.index, "tweets"))
            duck.view(db, "tweets", files, schema.TWEET)
            notes = accounts.links_without_target(db, "true", [])
        return Staged(skipped=arrivals.skipped, removed=arrivals.removed, notes=notes)

    def record(
        self, source: SourceFile, intake: Intake, last: AddedSource | None
    ) -> dict[int, int]:
        """Note a reading in the index. Return the new keys of any rows that repeat stored ones."""
        vague_files = replace(last.vague_files) if last else VagueRecords()
        if source.last and source.last is not last:  # The file may only have been edited.
            vague_files.latest = vague_files.latest + source.last.vague_files.latest
        new_keys = vague_files.take_in(self.change, intake.vague_files, self.added.vague_files())
        intake.rename(new_keys)
        if source.reading:
            may_end_in_half_row = intake.last_row and not source.ends_with_whole_line()
            added = AddedSource(
                path=os.path.realpath(source.path),
                reading=source.reading,
                topics=intake.topics,
                gave_tweets=intake.taken["tweets"] > 0,
                has_real_ids=intake.taken["tweets"] > intake.without_real_id,
                last_row=intake.last_row if may_end_in_half_row else None,
                vague_files=vague_files,
            )
            self.added.put(added, continued=last)
        return new_keys

    def growth_since(self, before: int) -> str:
        after = schema.count_tweets(self.change.index)
        return f"new tweets: {after - before}, now in the archive: {after}"


def _facts_of(
    source: SourceFile, intake: Intake, last: AddedSource | None, *, has_origins: bool
) -> SourceFacts:
    """`last` is the record of the source's last reading, if it still has all that it had then."""
    from tweet_tools.archive.arrivals import SourceFacts

    options = source.options
    facts = SourceFacts(
        source_number=intake.number,
        path=storable(source.path),
        key=key_of_source(os.path.realpath(source.path)) if source.reading else None,
        chooses_hashtags=options.choose_hashtags,
    )
    if not last:
        return facts
    has_other_ids = options.column_for("id") != last.reading.options.column_for("id")
    facts = facts._replace(
        earlier_key=key_of_source(last.path) if has_origins else None,
        has_new_rules=not last.reading.is_current_under(options),
        has_new_id_column=last.has_real_ids and has_other_ids,
        has_new_options=options != last.reading.options,
        has_new_encoding=options.encoding != last.reading.options.encoding,
    )
    if not intake.unfinished:
        return facts
    return facts._replace(
        unfinished_key=intake.unfinished.key,
        unfinished_author=intake.unfinished.author_key,
        # Other options may make other rows damaged, and so put another tweet in its place.
        finished_key=None if facts.has_new_options else intake.finished_key,
    )


def _workers_for(sources: list[SourceFile]) -> int:
    largest_pickle = 1
    for source in sources:
        if is_pickle(source.path) and os.path.isfile(source.path):
            largest_pickle = max(largest_pickle, os.path.getsize(source.path))
    return max(1, min(CORES, MAX_WORKERS, PICKLES_AT_ONCE // largest_pickle))


def _report(intakes: list[Intake], staged: Staged) -> Summary:
    """Say what was read, and what was not kept."""
    taken = sum((intake.taken for intake in intakes), Counter[str]())
    rejected = sum((intake.rejected for intake in intakes), Counter[str]())
    misfits = sum((intake.misfits for intake in intakes), Counter[str]())
    dropped = Counter(name for intake in intakes for name in sorted(intake.dropped))
    tally = sum_of_tallies(intake.tally for intake in intakes)
    read = _by_table(taken)
    lines = [*tally.faults, f"read {read}, notices: {tally.notices}, damaged: {tally.damaged}"]
    lines += [remark.text for remark in tally.remarks if remark.is_about_fields]
    passed_over = [intake.path for intake in intakes if intake.passed_over]
    if passed_over:
        lines.append(name_files_without_tweets(passed_over))
    if taken["forgotten"]:
        lines.append("What the added archives have forgotten is now forgotten here too.")
    if staged.skipped.total():
        lines.append(f"skipped because they were forgotten: {_by_table(staged.skipped)}")
    if staged.removed:
        lines.append(f"stored tweets removed, because a `forget` covers them: {staged.removed}")
    losses = {
        f"not stored, {WHY_REJECTED}": rejected,
        "values stored as null, because they do not fit their column": misfits,
        "columns not kept, with the number of sources that have them": dropped,
    }
    for title, counts in losses.items():
        if counts:
            listed = ", ".join(f"{name!a}: {count}" for name, count in counts.items())
            lines.append(f"{title}: {listed}")
    warnings = [tally.warning()]
    if rejected["tweets"]:
        warnings.append(f"tweets not stored, {WHY_REJECTED}: {rejected['tweets']}")
    return Summary(lines + staged.notes, warnings)


def _by_table(rows: Counter[str]) -> str:
    """Format counts of rows for the summary. The rows of `users` are called profile copies, because
    an account's profile comes with many of its tweets."""
    return f"tweets: {rows['tweets']}, context: {rows['context']}, profile copies: {rows['users']}"
