"""Which tweets count, for the table and the picture alike: those that pass, and each once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from shlex import quote

from average_degree import END_OF_TIME, Failure
from tweet_reader.batch import Parser
from tweet_reader.reader import Reader
from tweet_tools.analysis.accounts import NAMING_PARSER
from tweet_tools.analysis.exclusion import ExcludedAuthors
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.lengths import DAY
from tweet_tools.analysis.spellings import Spellings
from tweet_tools.analysis.voices import PARSER, Tweet, Voices, tags_of, time_of, tweets_of
from tweet_tools.analysis.zone import Zone
from tweet_tools.export.escaping import escape

LIVE_PATIENCE = 1000  # Tweets of a pipe, by which a filter's field must have come.
CLEARING = 10_000  # At least so many tweets pass between two clearings of what is old.
NEARLY_ALL = 0.8
LEADING = 20  # Hashtags that the remarks look at.
REMEMBERED = 5000  # Hashtags that are counted to find those.
DATES_ALONE = (
    "the tweets have dates without times, which this zone would move to the day before; "
    "leave out --timezone"
)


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


class Selection:
    def __init__(self, filters: Filters) -> None:
        self.filters = filters
        self.excluded = ExcludedAuthors(filters.exclude_author)
        self.read = 0
        self.passed = 0
        self.repeats = 0
        self.repeats_without_id = 0  # The reader has dropped them, since it knows their files.
        self.long_lists = 0
        self.uses = Counter[str]()  # Of the leading hashtags.

    @property
    def parser(self) -> Parser:
        """The least that the reader must make of each tweet."""
        return NAMING_PARSER if self.filters.exclude_author else PARSER

    def filtered(self, reader: Reader, zone: Zone) -> Iterator[list[Tweet]]:
        """Yield the tweets that pass the filters."""
        unmet = self.filters.needs()
        for rows in reader:
            tweets = tweets_of(rows)
            if zone.offset_at(tweets[0].time) < 0 and reader.tally.grain >= DAY:
                raise Failure(DATES_ALONE)
            self.read += len(tweets)
            unmet = [need for need in unmet if not any(map(need.is_met_by, tweets))]
            if unmet and reader.live and self.read >= LIVE_PATIENCE:
                break
            if self.filters.exclude_author:  # First, so that it learns from every tweet.
                tweets = list(filter(self.excluded.keeps, tweets))
            tweets = self.filters.apply(tweets)
            self.passed += len(tweets)
            if tweets:
                yield tweets
        self.repeats_without_id = reader.tally.repeats
        if unmet and self.read:
            raise Failure(unmet[0].complaint)

    def distinct(
        self, batches: Iterable[list[Tweet]], seconds: int, *, keeps_spellings: bool = False
    ) -> Iterator[list[Tweet]]:
        """Yield each tweet once, with its voice and its hashtags as they are shown. What neither a
        window of so many seconds nor the one before it needs is forgotten."""
        spellings = Spellings(END_OF_TIME if keeps_spellings else 2 * seconds)
        repeats = Repeats()
        voices = Voices(seconds)
        until_clearing = CLEARING
        for tweets in batches:
            new = repeats.new_among(tweets)
            self.repeats += len(tweets) - len(new)
            tagged = [tweet for tweet in new if tweet.tags]
            if self.filters.shows_first_spelling:
                spellings.respell(tagged)
            for tweet in tagged:
                voices.settle(tweet)
            self.long_lists += len([tweet for tweet in new if tweet.is_long_list])
            self.count_uses(tagged)
            yield new
            until_clearing -= len(tweets)
            if until_clearing < 0 and seconds < END_OF_TIME:
                clock = max(map(time_of, tweets))  # The window's is at least that.
                repeats.forget_before(clock - seconds)  # A repeat of those would be late.
                voices.forget(clock)
                until_clearing = CLEARING + 3 * (len(repeats.ids) + len(voices.latest))

    def count_uses(self, tweets: list[Tweet]) -> None:
        self.uses.update(chain.from_iterable(map(tags_of, tweets)))
        if len(self.uses) > 10 * REMEMBERED:
            self.uses = Counter(dict(self.uses.most_common(REMEMBERED)))

    def remarks(self) -> Iterator[str]:
        """Yield what was left out, and what the user may want to leave out."""
        counted = self.passed - self.repeats
        repeats = self.repeats + self.repeats_without_id
        if repeats or self.passed < self.read:
            yield f"left out by filters: {self.read - self.passed}, as repeats: {repeats}"
        if self.long_lists:
            long = f"tweets with {self.filters.long_list} or more hashtags"
            yield f"{long}, which share one voice: {self.long_lists}"
        spellings: dict[str, list[str]] = {}
        for tag, _ in self.uses.most_common(LEADING):
            spellings.setdefault(tag.casefold(), []).append(tag)
        for tags in spellings.values():
            share = sum(self.uses[tag] for tag in tags) / counted
            if share >= NEARLY_ALL and counted >= 10:
                tag = escape(tags[0])
                cure = f"if it was the query, add --exclude {quote(tag)}"
                yield f"#{tag} is in {min(share, 1):.0%} of the tweets; {cure}"
