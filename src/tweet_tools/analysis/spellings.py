"""Hashtags that differ only in case are one, in the spelling that came first."""

from __future__ import annotations

from tweet_tools.analysis.voices import Tweet

KEPT = 50_000  # So many of the most recently used are never forgotten.


class Spellings:
    """Whether a spelling is forgotten depends on the tweets alone, not on how they are batched."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds  # For so long after its last use, a hashtag may still be counted.
        self.first: dict[str, str] = {}  # By the folded spelling.
        self.last_used: dict[str, int] = {}  # Likewise, the clock at its last use.
        self.clock = 0
        self.room = 2 * KEPT

    def respell(self, tweets: list[Tweet]) -> None:
        for tweet in tweets:
            if tweet.time > self.clock:
                self.clock = tweet.time
            tags = {}  # By the folded spelling, so that each is there once.
            for tag in tweet.tags:
                folded = tag.casefold()
                self.last_used[folded] = self.clock
                tags[folded] = self.first.setdefault(folded, tag)
            tweet.tags = tuple(tags.values())
            if len(self.first) > self.room:
                self.forget()

    def forget(self) -> None:
        last_of_kept = sorted(self.last_used.values())[-KEPT]
        oldest = min(last_of_kept, self.clock - self.seconds)
        self.last_used = {tag: time for tag, time in self.last_used.items() if time >= oldest}
        self.first = {tag: self.first[tag] for tag in self.last_used}
        self.room = 2 * len(self.first)
