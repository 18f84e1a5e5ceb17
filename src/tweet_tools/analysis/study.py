"""One run of `hashtag-trends`, from a command line or from Python: its tweets and its rows."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from average_degree import END_OF_TIME, HashtagWindow
from tweet_reader.reader import Reader
from tweet_tools.analysis.lengths import Length
from tweet_tools.analysis.schedule import Spacing
from tweet_tools.analysis.selection import Selection
from tweet_tools.analysis.steps import round_step
from tweet_tools.analysis.trends import Trends
from tweet_tools.analysis.voices import Tweet, time_of

JUST_NOW = 600  # Seconds.
LIVE_STEP = Length(60)
Batches = Iterable[list[Tweet]]


@dataclass
class Study:
    reader: Reader
    selection: Selection
    spacing: Spacing
    doubts: list[str] = field(default_factory=list)  # Even a notebook is warned of these.

    @cached_property
    def window(self) -> HashtagWindow:
        """The summary tells of its late tweets, and of times that are too coarse for it."""
        return HashtagWindow(END_OF_TIME)

    def passing(self) -> Iterator[list[Tweet]]:
        yield from self.selection.filtered(self.reader, self.spacing.zone)
        unmet = self.selection.excluded.unmet()
        if unmet:
            self.doubt(f"--exclude-author matched no tweet: {' '.join(unmet)}")

    def all_tweets(self) -> Iterator[list[Tweet]]:
        """Yield each tweet once, however late it comes."""
        return self.selection.distinct(self.passing(), END_OF_TIME)

    def trends(self) -> Iterator[Trends]:
        """Yield the trends at each tick. The step is chosen if need be."""
        batches: Batches = self.passing()
        step = self.spacing.step
        if not step:
            step, batches = self.choose_step(iter(batches))
            self.reader.tally.note(f"A row every {step}; choose another step with --every.")
        schedule = self.spacing.schedule(step)
        trends = Trends(self.window, schedule)
        for _ in trends.ticks(self.selection.distinct(batches, schedule.longest)):
            yield trends

    def choose_step(self, batches: Iterator[list[Tweet]]) -> tuple[Length, Batches]:
        """Return a round step, and the tweets. Unless they are happening now, it takes them all."""
        held = list(islice(batches, 1))
        if self.reader.live and held:
            newest = held[0][-1]
            if abs(newest.time - time.time()) < JUST_NOW:
                return LIVE_STEP, chain(held, batches)
        held += batches
        return round_step(map(time_of, chain.from_iterable(held)), self.spacing), held

    def doubt(self, text: str) -> None:
        self.doubts.append(text)
        self.reader.tally.note(text)

    def note(self, remarks: Iterable[str]) -> None:
        for remark in remarks:
            self.reader.tally.note(remark)
