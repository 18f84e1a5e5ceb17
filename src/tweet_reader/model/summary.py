"""The counts of what was read, and the summary that the commands print."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from average_degree import END_OF_TIME, NAMED_FAULTS
from tweet_reader.model.batch import Remark
from tweet_reader.model.times import format_time

MANY_LATE = 20


@dataclass
class LateTweets:
    """The tweets that came when they were already older than the window."""

    count: int = 0
    first_time: int = 0  # Of the first of them,
    first_clock: int = 0  # and the time of the newest tweet then.

    def add(self, time: int, clock: int) -> None:
        """Count a late tweet, given its time and the window's clock."""
        if self.count == 0:
            self.first_time = time
            self.first_clock = clock
        self.count += 1

    def advice(self) -> str:
        """Return the summary's line on the likely causes."""
        time = format_time(self.first_time)
        clock = format_time(self.first_clock)
        return (
            f"The first late tweet is from {time}, and came after one from {clock}. The input may "
            "be newest first or joined out of order, or one tweet may be dated far ahead. Try "
            "--order time."
        )


@dataclass
class Tally:
    """The counts of one run, and its remarks for the user."""

    tweets: int = 0
    notices: int = 0
    damaged: int = 0
    faults: list[str] = field(default_factory=list)  # The first few, as FILE:LINE: cause.
    tagged: bool = False  # Whether any tweet had a hashtag.
    remarks: list[Remark] = field(default_factory=list)
    # A command that keeps a window fills in these two.
    late: LateTweets = field(default_factory=LateTweets)
    window_seconds: int = END_OF_TIME

    def add(self, other: Tally) -> None:
        self.tweets += other.tweets
        self.notices += other.notices
        self.damaged += other.damaged
        self.faults += other.faults[: NAMED_FAULTS - len(self.faults)]
        self.tagged |= other.tagged
        for remark in other.remarks:
            self.add_remark(remark)

    @property
    def resolution(self) -> int:
        """The seconds to which the coarsest file's times are rounded, or 0."""
        return max((remark.below_window or 0 for remark in self.remarks), default=0)

    def add_remark(self, remark: Remark) -> None:
        """Add a line to the summary, unless the summary has it already."""
        if remark not in self.remarks:
            self.remarks.append(remark)

    def note(self, text: str) -> None:
        """Add a line that warns of nothing."""
        self.add_remark(Remark(text, is_routine=True))

    def warning(self) -> str:
        """Return the line that even --quiet prints, or nothing."""
        return f"damaged: {self.damaged}, the first at {self.faults[0]}" if self.damaged else ""

    def summary(self) -> str:
        return "\n".join(line.text for line in self.lines())

    def lines(self) -> Iterator[Remark]:
        """Yield the lines of the summary."""
        yield from map(Remark, self.faults)
        counts = f"tweets: {self.tweets}, late: {self.late.count}, notices: {self.notices}"
        is_all_counted = not self.damaged and not self.late.count
        yield Remark(f"{counts}, damaged: {self.damaged}", is_routine=is_all_counted)
        if self.tweets and not self.tagged:
            yield Remark(
                "No tweet had any hashtag. Check that the tweets were saved with their entities "
                "or their text."
            )
        if self.late.count >= MANY_LATE:
            yield Remark(self.late.advice())
        for remark in self.remarks:
            if remark.below_window is None or self.window_seconds < remark.below_window:
                yield remark


def sum_of_tallies(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.add(tally)
    return whole


def name_files_without_tweets(paths: list[str]) -> str:
    return list_of_paths("files without tweets", paths)


def list_of_paths(label: str, paths: list[str]) -> str:
    """Return a line with a label, the number of some paths, and the first 20 of them."""
    return f"{label} ({len(paths)}): {', '.join(paths[:20])}"


def name_deleted_tweets(paths: list[str]) -> str:
    return list_of_paths("files of deleted tweets, skipped unless you give them by name", paths)
