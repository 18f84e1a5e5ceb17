"""Treat hashtags that differ only in case as one, and choose the spelling in which it is shown."""

from collections import Counter
from itertools import chain

from average_degree import END_OF_TIME
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.counts import tags_of

KEPT = 50_000  # So many of the most recently used spellings are never forgotten.


def use_commonest_spellings(tweets: list[Tweet]) -> None:
    """Give each hashtag of a whole input its commonest spelling. A tie goes to the earlier."""
    uses = Counter(chain.from_iterable(map(tags_of, tweets)))
    commonest: dict[str, str] = {}  # By the case-folded spelling.
    shown = {}  # By each spelling. The tweets then share these strings, which are quicker to count.
    for spelling, _ in uses.most_common():
        shown[spelling] = commonest.setdefault(spelling.casefold(), spelling)
    for tweet in tweets:
        if len(tweet.hashtags) == 1:  # As most have.
            tweet.hashtags = (shown[tweet.hashtags[0]],)
        else:
            tweet.hashtags = tuple(dict.fromkeys([shown[tag] for tag in tweet.hashtags]))


class FirstSpellings:
    """Gives each hashtag of a stream the spelling that came first, because only the end of the
    input can tell which spelling is the commonest."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}  # By the case-folded spelling.
        self.last_used: dict[str, int] = {}  # Likewise, the clock at its last use.
        self.clock = 0
        self.room = 2 * KEPT

    def unify(self, tweets: list[Tweet], seconds: int) -> None:
        """A hashtag that has not been used for so many seconds may be forgotten."""
        for tweet in tweets:
            if tweet.time > self.clock:
                self.clock = tweet.time
            tags = {}  # By the folded spelling, so that each is there once.
            for tag in tweet.hashtags:
                folded = tag.casefold()
                self.last_used[folded] = self.clock
                tags[folded] = self.first.setdefault(folded, tag)
            tweet.hashtags = tuple(tags.values())
            if len(self.first) > self.room and seconds < END_OF_TIME:
                self.forget(before=self.clock - seconds)

    def forget(self, before: int) -> None:
        last_of_kept = sorted(self.last_used.values())[-KEPT]
        oldest = min(last_of_kept, before)
        self.last_used = {tag: time for tag, time in self.last_used.items() if time >= oldest}
        self.first = {tag: self.first[tag] for tag in self.last_used}
        self.room = 2 * len(self.first)
