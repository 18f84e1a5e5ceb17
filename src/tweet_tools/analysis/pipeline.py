"""One run of the analysis, from the reader to the tweets that count."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from shlex import quote

from average_degree import END_OF_TIME, Failure, HashtagWindow
from tweet_reader.batch import Parser
from tweet_reader.reader import Reader
from tweet_tools.analysis.accounts import (
    NAMING_PARSER,
    PARSER,
    Tweet,
    Voices,
    tags_of,
    time_of,
    tweets_of,
)
from tweet_tools.analysis.calendar import DAY, Length, WindowOptions, Zone, round_step
from tweet_tools.analysis.counts import NEARLY_ALL
from tweet_tools.analysis.filters import ExcludedAuthors, Filters
from tweet_tools.analysis.window_table import RollingWindow
from tweet_tools.export.text import escape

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


LIVE_PATIENCE = 1000  # Tweets of a pipe, by which a filter's field must have come.
CLEARING = 10_000  # At least so many tweets pass between two clearings of what is old.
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
            if zone.offset_at(tweets[0].time) < 0 and reader.tally.resolution >= DAY:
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


JUST_NOW = 600  # Seconds.
LIVE_STEP = Length(60)
Batches = Iterable[list[Tweet]]


@dataclass
class TrendsRun:
    reader: Reader
    selection: Selection
    window_options: WindowOptions
    doubts: list[str] = field(default_factory=list)  # Even a notebook is warned of these.

    @cached_property
    def window(self) -> HashtagWindow:
        """The summary tells of its late tweets, and of times that are too coarse for it."""
        return HashtagWindow(END_OF_TIME)

    def passing(self) -> Iterator[list[Tweet]]:
        yield from self.selection.filtered(self.reader, self.window_options.zone)
        unmet = self.selection.excluded.unmet()
        if unmet:
            self.doubt(f"--exclude-author matched no tweet: {' '.join(unmet)}")

    def all_tweets(self) -> Iterator[list[Tweet]]:
        """Yield each tweet once, however late it comes."""
        return self.selection.distinct(self.passing(), END_OF_TIME)

    def trends(self) -> Iterator[RollingWindow]:
        """Yield the trends at each tick. The step is chosen if need be."""
        batches: Batches = self.passing()
        step = self.window_options.step
        if not step:
            step, batches = self.choose_step(iter(batches))
            self.reader.tally.note(f"A row every {step}; choose another step with --every.")
        schedule = self.window_options.schedule(step)
        trends = RollingWindow(self.window, schedule)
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
        return round_step(map(time_of, chain.from_iterable(held)), self.window_options), held

    def doubt(self, text: str) -> None:
        self.doubts.append(text)
        self.reader.tally.note(text)

    def note(self, remarks: Iterable[str]) -> None:
        for remark in remarks:
            self.reader.tally.note(remark)


class Corpus:
    """Nothing is late here: a tweet counts at its time, whenever it came."""

    def __init__(self) -> None:
        self.as_read: list[Tweet] = []
        self.newest = 0  # The time of any tweet, with hashtags or not.

    def add(self, tweets: list[Tweet]) -> None:
        self.as_read += filter(tags_of, tweets)
        self.newest = max(self.newest, max(map(time_of, tweets), default=0))

    def add_all(self, batches: Iterable[list[Tweet]]) -> None:
        for tweets in batches:
            self.add(tweets)

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            self.add(tweets)
            yield tweets

    @cached_property
    def tweets(self) -> list[Tweet]:
        """Each once and in time order, with the voices that the whole input gives them."""
        distinct = Repeats().new_among(self.as_read)
        voices = Voices(END_OF_TIME)
        for tweet in distinct:
            if not tweet.is_retweet:
                voices.remember(tweet)
        settled = []
        for tweet in distinct:
            voice = voices.of_retweet(tweet) if tweet.is_retweet else tweet.voice
            settled.append(tweet if voice == tweet.voice else replace(tweet, voice=voice))
        return sorted(settled, key=time_of)
