"""Which tweets count, for the table and the picture alike: those that pass, and each once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from shlex import quote

from average_degree import Failure
from tweet_reader.reader import Reader
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.voices import Tweet, Voices, tags_of, time_of, tweets_of
from tweet_tools.export.escaping import escape

LIVE_PATIENCE = 1000  # Tweets of a pipe, by which a filter's field must have come.
CLEARING = 10_000  # At least so many tweets pass between two clearings of what is old.
NEARLY_ALL = 0.8
LEADING = 20  # Hashtags that the remarks look at.
REMEMBERED = 5000  # Hashtags that are counted to find those.


class Repeats:
    """Tells a tweet that has come before, by its id and its second."""

    def __init__(self) -> None:
        self.ids: defaultdict[int, set[str]] = defaultdict(set)  # By second.

    def new_among(self, tweets: list[Tweet]) -> list[Tweet]:
        new = []
        for tweet in tweets:
            if tweet.id:
                ids = self.ids[tweet.time]
                if tweet.id in ids:
                    continue
                ids.add(tweet.id)
            new.append(tweet)
        return new

    def forget_before(self, time: int) -> None:
        for second in [second for second in self.ids if second < time]:
            del self.ids[second]


@dataclass
class Selection:
    filters: Filters
    read: int = 0
    passed: int = 0
    repeats: int = 0
    repeats_without_id: int = 0  # The reader has dropped them, since it knows their files.
    uses: Counter[str] = field(default_factory=Counter)  # Of the leading hashtags.

    def filtered(self, reader: Reader) -> Iterator[list[Tweet]]:
        """Yield the tweets that pass the filters. The reader must have the `PARSER` of `voices`."""
        unmet = self.filters.needs()
        for rows in reader:
            tweets = tweets_of(rows)
            self.read += len(tweets)
            unmet = [need for need in unmet if not need.is_met_by(tweets)]
            if unmet and reader.live and self.read >= LIVE_PATIENCE:
                break
            tweets = self.filters.apply(tweets)
            self.passed += len(tweets)
            if tweets:
                yield tweets
        self.repeats_without_id = reader.tally.repeats
        if unmet and self.read:
            option, role, _ = unmet[0]
            cure = f"leave it out, or name the field with --column {role}=NAME"
            raise Failure(f"{option} needs a {role} field, which no tweet has; {cure}")

    def distinct(self, batches: Iterable[list[Tweet]], seconds: int) -> Iterator[list[Tweet]]:
        """Yield each tweet once, with its voice. What is older than the window is forgotten."""
        repeats = Repeats()
        voices = Voices(seconds)
        until_clearing = CLEARING
        for tweets in batches:
            new = repeats.new_among(tweets)
            self.repeats += len(tweets) - len(new)
            tagged = [tweet for tweet in new if tweet.tags]
            for tweet in tagged:
                voices.settle(tweet)
            self.count_uses(tagged)
            yield new
            until_clearing -= len(tweets)
            if until_clearing < 0:
                clock = max(map(time_of, tweets))  # The window's is at least that.
                repeats.forget_before(clock - seconds)  # A repeat of those would be late.
                voices.forget(clock)
                until_clearing = CLEARING + 3 * (len(repeats.ids) + len(voices.latest))

    def count_uses(self, tweets: list[Tweet]) -> None:
        self.uses.update(chain.from_iterable(map(tags_of, tweets)))
        if len(self.uses) > 10 * REMEMBERED:
            self.uses = Counter(dict(self.uses.most_common(REMEMBERED)))

    def remarks(self) -> Iterator[str]:
        """Yield what was left out, and what the user may want to leave out or join."""
        counted = self.passed - self.repeats
        repeats = self.repeats + self.repeats_without_id
        if repeats or self.passed < self.read:
            yield f"left out by filters: {self.read - self.passed}, as repeats: {repeats}"
        spellings: dict[str, list[str]] = {}
        for tag, _ in self.uses.most_common(LEADING):
            spellings.setdefault(tag.casefold(), []).append(tag)
        for tags in spellings.values():
            share = sum(self.uses[tag] for tag in tags) / counted
            if share >= NEARLY_ALL and counted >= 10:
                tag = escape(tags[0])
                cure = f"if it was the query, add --exclude {quote(tag)}"
                yield f"#{tag} is in {min(share, 1):.0%} of the tweets; {cure}"
        split = [tags for tags in spellings.values() if len(tags) > 1]
        for tags in split[:2]:
            spelt = " and ".join("#" + escape(tag) for tag in tags[:3])
            yield f"{spelt} differ only in case; to count them as one, add --ignore-case"
