"""One run of `add`: which of its sources are read, and what it reports."""

from __future__ import annotations

from dataclasses import dataclass

from average_degree import Failure
from tweet_reader.batch import Parser
from tweet_reader.store_files import archive_files
from tweet_tools.archive import layout
from tweet_tools.archive.added import Offer, mark_all_as_partial
from tweet_tools.command.subcommands import Summary
from tweet_tools.store.folder import Change


@dataclass(kw_only=True)
class Addition:
    change: Change
    offers: list[Offer]
    parser: Parser  # With the user's --column and --time-format.
    memory: int
    quiet: bool
    unread: list[str]  # A line on each source that failed.

    def add(self) -> Summary:
        """Stage what the new and changed sources hold."""
        index = self.change.index
        archive_files(self.change.root, layout.all_files(index))  # None may be lost.
        before = layout.count_tweets(index)
        new = [offer for offer in self.offers if not offer.is_in(index)]
        summary = self.read(new)
        unchanged = len(self.offers) - len(new)
        if unchanged:
            summary.lines.append(f"unchanged sources, not read again: {unchanged}")
        summary.lines.append(self.growth_since(before))
        return summary

    def repair(self) -> Summary:
        """Drop lost files from the index, and stage what every source holds."""
        from tweet_tools.archive import repair  # Only now, because it is slow to import.

        index = self.change.index
        before_loss = layout.count_tweets(index)
        dropped = repair.drop_lost_buckets(self.change)
        before = layout.count_tweets(index)
        if dropped:
            mark_all_as_partial(index)
        summary = self.read([offer.with_earlier_topics(index) for offer in self.offers])
        if dropped and self.unread:  # After the commit, a lost file could no longer be restored.
            raise Failure(f"{self.unread[0]}; a repair needs every source. Nothing has changed")
        rebuilt = repair.rebuild_lost_links(self.change)
        lines = [*dropped, *rebuilt, *summary.lines, self.growth_since(before)]
        warnings = list(summary.warnings)
        shortfall = before_loss - layout.count_tweets(index)
        if shortfall > 0:
            lines.append(f"fewer tweets than before the loss: {shortfall}; add their sources too")
            warnings.append(lines[-1])
        return Summary(lines, warnings)

    def read(self, offers: list[Offer]) -> Summary:
        if not offers:
            return Summary([])
        from tweet_tools.archive import adding  # Only now, because it is slow to import.

        intakes = adding.take_in_all(self.change, offers, self.parser, quiet=self.quiet)
        if len(offers) == len(self.offers) and all(intake.passed_over for intake in intakes):
            raise Failure(intakes[0].passed_over)
        adding.stage(self.change, offers, intakes, memory=self.memory, quiet=self.quiet)
        self.unread += [intake.unread for intake in intakes if intake.unread]
        return adding.report(intakes)

    def growth_since(self, before: int) -> str:
        after = layout.count_tweets(self.change.index)
        return f"new tweets: {after - before}, now in the archive: {after}"
