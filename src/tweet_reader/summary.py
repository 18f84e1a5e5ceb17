"""The counts of what was read, and the summary that the commands print."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from average_degree import NAMED_FAULTS, HashtagWindow
from tweet_reader.batch import Remark
from tweet_reader.times import format_time

MANY_LATE = 20


@dataclass
class Tally:
    tweets: int = 0
    notices: int = 0
    damaged: int = 0
    repeats: int = 0  # Of the tweets: those that were dropped by a parser's `sameness`.
    faults: list[str] = field(default_factory=list)  # The first few, as FILE:LINE: cause.
    tagged: bool = False  # Whether any tweet had a hashtag.
    remarks: list[Remark] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        self.tweets += other.tweets
        self.notices += other.notices
        self.damaged += other.damaged
        self.repeats += other.repeats
        self.faults += other.faults[: NAMED_FAULTS - len(self.faults)]
        self.tagged |= other.tagged
        for remark in other.remarks:
            self.add_remark(remark)

    @property
    def resolution(self) -> int:
        """The seconds to which the coarsest file's times are rounded, or 0."""
        return max((remark.below_window or 0 for remark in self.remarks), default=0)

    def add_remark(self, remark: Remark) -> None:
        if remark not in self.remarks:
            self.remarks.append(remark)

    def note(self, text: str) -> None:
        self.add_remark(Remark(text))

    def warning(self) -> str:
        """Return the line that even --quiet prints, or nothing."""
        return f"damaged: {self.damaged}, the first at {self.faults[0]}" if self.damaged else ""

    def summary(self, window: HashtagWindow | None = None) -> str:
        late = window.late if window else 0
        counts = f"tweets: {self.tweets}, late: {late}, notices: {self.notices}"
        lines = [*self.faults, f"{counts}, damaged: {self.damaged}"]
        if self.tweets and not self.tagged:
            lines.append("No tweet had any hashtag: were they stored without their entities?")
        if window and late >= MANY_LATE:
            lines.append(advice_on_late_tweets(window))
        for remark in self.remarks:
            if remark.below_window is None or (window and window.seconds < remark.below_window):
                lines.append(remark.text)
        return "\n".join(lines)


def sum_of_tallies(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.add(tally)
    return whole


def advice_on_late_tweets(window: HashtagWindow) -> str:
    time, clock = map(format_time, window.first_late)
    return (
        f"The first late tweet is from {time}, when the clock stood at {clock}. Is the input "
        "newest first or joined out of order, or a tweet dated far ahead? Try --order time."
    )


def name_files_without_tweets(paths: list[str]) -> str:
    return f"files without tweets ({len(paths)}): {', '.join(paths[:20])}"
