"""One run of the analysis, which the tables, the picture and the notebook functions share.

    read → remove duplicates → find gaps → link accounts → complete retweets → filter
         → unify spellings → count

Start at `TrendsRun.tweets`. After reading, the steps run in one of two ways. `whole_input` holds
every tweet, so that each step sees all of them. That is how a collection is analysed, and any input
of --by, --baseline or the picture. `stream` takes a stream list by list, and no result may depend
on where a list ends.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import chain, islice
from shlex import quote

from average_degree import END_OF_TIME, Failure
from tweet_reader.model.batch import Batch, Remark
from tweet_reader.model.duplicates import (
    FileOverlap,
    SeenTweets,
    copies_by_id,
    copies_by_text,
    merge_copies,
)
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import DAY, precision_of
from tweet_reader.model.tweet import Tweet, TweetParser
from tweet_reader.reader import FileBatches, Reader
from tweet_reader.system import optional_library, showing_step
from tweet_tools.analysis.accounts import Accounts
from tweet_tools.analysis.calendar import Length, Schedule, WindowOptions, round_step
from tweet_tools.analysis.counts import NEARLY_ALL, tags_of, time_of
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.gaps import Gap, GapFinder, remarks_on_gaps
from tweet_tools.analysis.retweets import RecentOriginals, complete_retweets, infer_retweets
from tweet_tools.analysis.selection import FieldCheck, Selection
from tweet_tools.analysis.spellings import FirstSpellings, use_commonest_spellings
from tweet_tools.analysis.texts import LettersParser
from tweet_tools.analysis.topics import Topics
from tweet_tools.analysis.window_table import RollingWindow
from tweet_tools.export.text import escape

Batches = Iterable[list[Tweet]]
JUST_NOW = 600  # Seconds. A pipe whose tweets are this new is taken for a live stream.
LIVE_STEP = Length(60)
CLEARING = 10_000  # At least so many tweets of a stream pass before old ids are forgotten again.
DATES_ALONE = (
    "the tweets have dates without times, which this zone would move to the day before; "
    "leave out --timezone"
)


def tweet_parser(*, keeps_language: bool = True, by: str | None = None) -> Parser:
    """Return the parser for the `Reader` of a `TrendsRun`. `by` names the table to be made."""
    if not optional_library("msgspec"):
        raise Failure("msgspec is missing; run: python -m pip install msgspec")
    parser_class = LettersParser if by == "text" else TweetParser
    return parser_class(keeps_text=True, keeps_language=keeps_language or by == "tweet")


class TrendsRun:
    """Takes the tweets of a reader through the steps, and keeps what the summary says of them."""

    def __init__(self, reader: Reader, filters: Filters, window_options: WindowOptions) -> None:
        self.reader = reader
        self.filters = filters
        self.window_options = window_options
        self.window_seconds = END_OF_TIME  # A stream forgets what no window this long can need.
        self.records: list[Tweet] = []  # For `whole_input`: all that has been read.
        self.is_collection = False  # Whether the reader sorts the input. Its first tweet tells.
        self.has_whole_input = False  # Whether `whole_input` has been called.
        self.has_inferred_retweets = False  # Whether repeated texts were taken for retweets.
        self.newest = 0  # The time of the newest tweet that has passed the filters.
        self.overlap = FileOverlap()
        self.field_check = FieldCheck(filters, is_live=reader.live)
        self.gap_finder = GapFinder()
        self.accounts = Accounts()
        self.selection = Selection(filters)
        self.totals = RunTotals(filters)
        self.warnings: list[str] = []  # A notebook is told of these too.

    @property
    def limits_memory(self) -> bool:
        """Whether a stream's old ids, times and spellings are dropped, as its windows move on."""
        return self.window_seconds < END_OF_TIME

    @property
    def precision(self) -> int:
        """The seconds to which the times are rounded. It is known at the end of the input."""
        return max(self.reader.tally.resolution, precision_of(self.gap_finder.divisor or 1))

    @cached_property
    def gaps(self) -> list[Gap]:
        """The possible gaps in collecting. They are known at the end of the input."""
        return self.gap_finder.gaps(self.precision)

    def tweets(self) -> Iterator[list[Tweet]]:
        """Yield the tweets that count: a collection's in one list, and a stream's as they come."""
        records = self.start_reading()
        if self.is_collection:
            self.hold(records)
            batches: Batches = [self.whole_input()]
        else:
            batches = self.stream(records)
        yield from filter(None, batches)

    def start_reading(self) -> Batches:
        """Return the records in their order, once the first have shown if they are a collection."""
        files = self.reader.by_file()
        prepared = (file._replace(batches=self.prepare_file(file)) for file in files)
        records = self.reader.in_order(prepared)
        first = list(islice(records, 1))
        self.is_collection = self.reader.is_sorted
        return chain(first, records)

    def prepare_file(self, file: FileBatches) -> Iterator[Batch]:
        """Do the steps that need to know a tweet's file. Also identify the accounts, because the
        workers are still parsing now, and after the sort only this process works."""
        batches = file.batches
        if self.field_check.required:
            batches = self.field_check.watch(file.name, batches)
        if self.reader.has_several_files:
            batches = self.overlap.without_repeats(batches)
        for batch in batches:
            self.accounts.identify(batch.rows)
            yield batch

    def read_all(self) -> None:
        """Read the input to its end, for `whole_input`, whether it is a collection or a stream."""
        self.hold(self.start_reading())

    def hold(self, batches: Batches) -> None:
        """Keep all the records. After Ctrl-C, `records` has those that had come by then."""
        for tweets in batches:
            self.records += tweets

    def whole_input(self) -> list[Tweet]:
        """Take all the held records through the steps, and return the tweets that count."""
        self.has_whole_input = True
        self.check_dates(self.records)
        tweets = self.without_copies(self.records)
        self.gap_finder.add(list(map(time_of, tweets)))
        self.accounts.link_originals(tweets)
        complete_retweets(tweets)
        if not self.filters.no_infer_retweets:
            self.infer_retweets_and_warn(tweets)
        self.field_check.fail_if_missing(self.accounts)
        tweets = self.apply_filters(tweets)
        self.report_unmatched_filters()
        tagged = list(filter(tags_of, tweets))
        if self.filters.unifies_spellings:
            use_commonest_spellings(tagged)
        self.totals.add(tweets, tagged)
        return tweets

    def stream(self, records: Batches) -> Iterator[list[Tweet]]:
        """Take each list of a stream through the steps. Its accounts are linked later, where its
        tweets are counted."""
        originals = RecentOriginals()
        spellings = FirstSpellings()
        tweets: list[Tweet] = []
        for tweets in self.first_copies(records):
            self.check_dates(tweets)
            self.gap_finder.add(list(map(time_of, tweets)))
            if self.limits_memory:
                self.gap_finder.forget_old_times()
            originals.complete_retweets(tweets, limits_memory=self.limits_memory)
            self.field_check.fail_if_missing()
            passing = self.apply_filters(tweets)
            tagged = list(filter(tags_of, passing))
            if self.filters.unifies_spellings:
                seconds = 2 * self.window_seconds if self.limits_memory else END_OF_TIME
                spellings.unify(tagged, seconds)
            self.totals.add(passing, tagged)
            yield passing
        self.check_dates(tweets)  # Under --order file, only a file's end shows that it has dates.
        self.field_check.fail_if_missing()
        self.report_unmatched_filters()

    def check_dates(self, tweets: list[Tweet]) -> None:
        """Refuse a zone west of UTC if the input has dates without times."""
        if tweets and self.reader.tally.resolution >= DAY:
            if self.window_options.zone.offset_at(tweets[0].time) < 0:
                raise Failure(DATES_ALONE)

    def without_copies(self, records: list[Tweet]) -> list[Tweet]:
        """Return each tweet of a whole input once, with its author linked."""
        tweets, merged = merge_copies(records, copies_by_id(records))
        self.accounts.identify(merged)
        self.accounts.link_handles(tweets)
        tweets, merged = merge_copies(tweets, copies_by_text(tweets))
        self.accounts.identify(merged)
        self.accounts.link_handles(merged)
        self.totals.duplicates += len(records) - len(tweets)
        return tweets

    def first_copies(self, batches: Batches) -> Iterator[list[Tweet]]:
        """Yield each tweet of a stream once. No list is empty."""
        seen = SeenTweets()
        until_clearing = CLEARING
        for tweets in batches:
            distinct = seen.first_copies(tweets)
            self.totals.duplicates += len(tweets) - len(distinct)
            if distinct:
                yield distinct
            until_clearing -= len(tweets)
            if until_clearing < 0 and self.limits_memory:
                seen.forget(self.outdated_seconds(seen.keys_by_second, now=tweets[-1].time))
                until_clearing = CLEARING + 3 * len(seen.keys_by_second)

    def outdated_seconds(self, seconds: Iterable[int], now: int) -> list[int]:
        """Return the seconds from which a copy would be late, or would be filtered out again."""
        outdated = []
        for second in seconds:
            is_late = second < self.newest - self.window_seconds
            is_filtered_out = self.newest < second < now - self.window_seconds
            if is_late or is_filtered_out:
                outdated.append(second)
        return outdated

    def infer_retweets_and_warn(self, tweets: list[Tweet]) -> None:
        inferred = infer_retweets(tweets)
        if inferred:
            self.has_inferred_retweets = True
            self.warn(
                f"{inferred} of {len(tweets)} tweets repeat another account's text, and hardly any "
                "is marked as a retweet, so those repeats were counted as retweets. To count them "
                "as original tweets, add --no-infer-retweets."
            )

    def apply_filters(self, tweets: list[Tweet]) -> list[Tweet]:
        """Return the tweets that pass the filters, and count the others."""
        passing = self.selection.apply(tweets, is_whole_input=self.has_whole_input)
        self.totals.filtered_out += len(tweets) - len(passing)
        if passing:
            latest = passing[-1] if self.is_collection else max(passing, key=time_of)
            self.newest = max(self.newest, latest.time)
        return passing

    def report_unmatched_filters(self) -> None:
        for warning in self.selection.warnings():
            self.warn(warning)
        self.note(self.selection.remarks())

    def windows(self, batches: Batches) -> Iterator[RollingWindow]:
        """Yield the window at each tick of the table. If the user gave no step, one is chosen."""
        step = self.window_options.step
        if not step:
            step, batches = self.choose_step(iter(batches))
            self.note([f"A row every {step}; choose another step with --every."])
        schedule = self.window_options.schedule(step)
        self.window_seconds = schedule.longest
        batches = iter(batches)
        first = list(islice(batches, 1))  # Only then is `has_whole_input` known.
        window = self.rolling_window(schedule)
        for _ in window.ticks(chain(first, batches)):
            yield window

    def rolling_window(self, schedule: Schedule) -> RollingWindow:
        """Return an empty window. It links accounts itself, unless `whole_input` has done so."""
        return RollingWindow(schedule, self.reader.tally, is_linked=self.has_whole_input)

    def choose_step(self, batches: Iterator[list[Tweet]]) -> tuple[Length, Batches]:
        """Return a round step, and the tweets. Unless they are happening now, it takes them all."""
        held = list(islice(batches, 1))
        if self.reader.live and held and abs(self.newest - time.time()) < JUST_NOW:
            return LIVE_STEP, chain(held, batches)
        held += batches
        return round_step(map(time_of, chain.from_iterable(held)), self.window_options), held

    def showing_step(self, step: str) -> AbstractContextManager[None]:
        """Name a long step on the terminal, where the reader's progress bar was."""
        return showing_step(step, quiet=self.reader.quiet)

    def warn(self, text: str) -> None:
        """Add a warning to the summary. A notebook gets it as a Python warning."""
        self.warnings.append(text)
        self.caution([text])

    def caution(self, remarks: Iterable[str]) -> None:
        """Add warnings to the summary. Unlike `warn`, this does not tell a notebook."""
        for remark in remarks:
            self.reader.tally.add_remark(Remark(remark))

    def note(self, remarks: Iterable[str]) -> None:
        """Add lines that warn of nothing to the summary."""
        for remark in remarks:
            self.reader.tally.note(remark)

    def note_totals(self) -> None:
        """Add to the summary what was left out, the likely query and any gaps."""
        self.note(self.totals.remarks(duplicates_without_id=self.overlap.dropped))
        self.caution(self.totals.likely_queries())
        self.caution(remarks_on_gaps(self.gaps, self.window_options.zone))


class Corpus:
    """All the tweets of a run, after its filters. Call `TrendsRun.read_all` first."""

    def __init__(self, run: TrendsRun) -> None:
        self.run = run
        self.as_read = run.whole_input()  # In this order, some tweets of a stream may be late.

    @cached_property
    def tweets(self) -> list[Tweet]:
        """All the tweets, in time order."""
        if self.run.is_collection:
            return self.as_read
        return sorted(self.as_read, key=time_of)

    @cached_property
    def tagged(self) -> list[Tweet]:
        """The tweets that have hashtags, in time order."""
        return list(filter(tags_of, self.tweets))

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.tagged)


LEADING = 20  # Hashtags that the remarks look at.
REMEMBERED = 5000  # Hashtags that are counted to find those.


class RunTotals:
    """What the summary says of the tweets: what was left out, and what perhaps should be."""

    def __init__(self, filters: Filters) -> None:
        self.filters = filters
        self.duplicates = 0
        self.filtered_out = 0
        self.counted = 0
        self.long_lists = 0
        self.uses = Counter[str]()  # Of the leading hashtags.

    def add(self, tweets: list[Tweet], tagged: list[Tweet]) -> None:
        self.counted += len(tweets)
        self.long_lists += len([tweet for tweet in tweets if tweet.is_long_list])
        self.uses.update(chain.from_iterable(map(tags_of, tagged)))
        if len(self.uses) > 10 * REMEMBERED:
            self.uses = Counter(dict(self.uses.most_common(REMEMBERED)))

    def remarks(self, duplicates_without_id: int) -> Iterator[str]:
        repeats = self.duplicates + duplicates_without_id
        if repeats or self.filtered_out:
            yield f"left out by filters: {self.filtered_out}, as repeats: {repeats}"
        if self.long_lists:
            long = f"tweets with {self.filters.long_list} or more hashtags"
            yield f"{long}, which share one voice: {self.long_lists}"

    def likely_queries(self) -> Iterator[str]:
        """Yield a line for each hashtag that is in nearly all tweets."""
        spellings: dict[str, list[str]] = {}
        for tag, _ in self.uses.most_common(LEADING):
            spellings.setdefault(tag.casefold(), []).append(tag)
        for tags in spellings.values():
            share = sum(self.uses[tag] for tag in tags) / self.counted
            if share >= NEARLY_ALL and self.counted >= 10:
                tag = escape(tags[0])
                cure = f"if it was the query, add --exclude {quote(tag)}"
                yield f"#{tag} is in {min(share, 1):.0%} of the tweets; {cure}"
