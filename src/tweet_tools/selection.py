"""Which tweets count, for the table and the picture alike: the filters, and each tweet once."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import chain
from operator import itemgetter
from shlex import quote
from typing import Any

import average_degree as core
from average_degree import Failure, Reader, Row, Tags
from tweet_tools import voices
from tweet_tools.arguments import add_period
from tweet_tools.escaping import escape
from tweet_tools.voices import IS_RETWEET, LANGUAGE, Tweet

PARSER = core.Parser(voices.SCHEMA, voices.describe)
NEARLY_ALL = 0.8
LEADING, REMEMBERED = 20, 5000  # Hashtags that the remarks look at; and that are counted for them.


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exclude", metavar="TAG", action="append", default=[], help="leave this hashtag out")
    add("--max-hashtags", metavar="N", type=core.positive, help="leave out tweets with more")
    add("--no-retweets", action="store_true", help="leave out retweets")
    add("--lang", metavar="CODE", action="append", default=[], help="only this language")
    add_period(parser)


def languages_of(value: Any) -> list[str]:
    """Return a tweet's languages in lower case, each also without its region."""
    values = value if type(value) is list else [value]
    names = [name.lower() for name in values if type(name) is str]
    return names + [name.partition("-")[0] for name in names]


@dataclass
class Selection:
    exclude: Sequence[str] = ()
    max_hashtags: int | None = None
    no_retweets: bool = False
    lang: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    ignore_case: bool = False
    read: int = field(default=0, init=False)
    kept: int = field(default=0, init=False)
    repeats: int = field(default=0, init=False)
    uses: Counter[str] = field(default_factory=Counter, init=False)  # Of the leading hashtags.

    @classmethod
    def of(cls, args: argparse.Namespace) -> Selection:
        return cls(**{each.name: getattr(args, each.name) for each in fields(cls) if each.init})

    def filtered(self, reader: Reader) -> Iterator[list[Row]]:
        """Yield the rows that pass the filters, with their hashtags as they are to be compared."""
        excluded = {tag.lstrip("#＃").casefold() for tag in self.exclude}
        languages = {name.lower() for names in self.lang for name in names.split(",")}
        period = range(self.since or 0, core.END_OF_TIME if self.until is None else self.until)
        lacking = {"--lang": LANGUAGE} if languages else {}  # Each filter, until its value is seen.
        lacking |= {"--no-retweets": IS_RETWEET} if self.no_retweets else {}

        def compared(tags: Tags) -> Tags:
            return tuple(dict.fromkeys(map(str.casefold, tags)))

        for rows in reader:
            self.read += len(rows)
            lacking = {k: at for k, at in lacking.items() if all(r[2][at] is None for r in rows)}
            if lacking and reader.live and self.read >= 1000:
                break
            if len(period) < core.END_OF_TIME:
                rows = [row for row in rows if row[0] in period]
            if languages:
                rows = [r for r in rows if not languages.isdisjoint(languages_of(r[2][LANGUAGE]))]
            if self.no_retweets:
                rows = [row for row in rows if not row[2][IS_RETWEET]]
            if self.ignore_case:
                rows = [(time, tags and compared(tags), about) for time, tags, about in rows]
            if self.max_hashtags is not None:
                rows = [row for row in rows if len(row[1]) <= self.max_hashtags]
            if excluded:
                rows = [
                    (time, tags and tuple(t for t in tags if t.casefold() not in excluded), about)
                    for time, tags, about in rows
                ]
            self.kept += len(rows)
            if rows and "--lang" not in lacking:
                yield rows
        for option in lacking if self.read else ():
            what = "language" if option == "--lang" else "retweet"
            cure = f"leave it out, or name the field with --column {what}=NAME"
            raise Failure(f"{option} needs a {what} field, which no tweet has; {cure}")

    def distinct(self, batches: Iterable[list[Row]], seconds: int) -> Iterator[list[Tweet]]:
        """Yield each tweet once, with its voice. What is older than the window is forgotten."""
        seen: defaultdict[int, set[str]] = defaultdict(set)  # The ids of each second.
        authors: dict[str, tuple[int, str]] = {}  # For each @name: when it last wrote, and its id.
        clock = own_voices = 0
        room = 10_000  # Tweets until the next clearing out.
        for rows in batches:
            tweets: list[Tweet] = []
            for time, tags, (number, author, name, voice, retweet, _) in rows:
                if number:
                    if number in (ids := seen[time]):
                        continue
                    ids.add(number)
                if tags:
                    if not voice:
                        voice = own_voices = own_voices + 1
                    elif not retweet:
                        authors[name] = time, author
                    elif voice in authors and authors[voice][0] >= time - seconds:
                        voice = authors[voice][1]  # `RT @name` is the voice of that name's id.
                tweets.append((time, tags, author, voice, retweet is True))
            self.repeats += len(rows) - len(tweets)
            self.count_uses(tweets)
            yield tweets
            clock = max(clock, max(map(itemgetter(0), rows)))
            if (room := room - len(rows)) < 0:
                for second in [second for second in seen if second < clock - seconds]:
                    del seen[second]
                authors = {k: v for k, v in authors.items() if v[0] >= clock - 2 * seconds}
                room = 10_000 + 3 * (len(seen) + len(authors))

    def count_uses(self, tweets: list[Tweet]) -> None:
        self.uses.update(chain.from_iterable(map(itemgetter(1), tweets)))
        if len(self.uses) > 10 * REMEMBERED:
            self.uses = Counter(dict(self.uses.most_common(REMEMBERED)))

    def remarks(self) -> Iterator[str]:
        """Yield what was left out, and what the user may want to leave out or join."""
        tweets = self.kept - self.repeats
        if tweets < self.read:
            yield f"left out by filters: {self.read - self.kept}, as repeats: {self.repeats}"
        spellings: dict[str, list[str]] = {}
        for tag, _ in self.uses.most_common(LEADING):
            spellings.setdefault(tag.casefold(), []).append(tag)
        for tags in spellings.values():
            share = sum(self.uses[tag] for tag in tags) / tweets
            if share >= NEARLY_ALL and tweets >= 10:
                cure = f"if it was the query, add --exclude {quote(tag := escape(tags[0]))}"
                yield f"#{tag} is in {min(share, 1):.0%} of the tweets; {cure}"
        for tags in [tags for tags in spellings.values() if tags[1:]][:2]:
            spelt = " and ".join("#" + escape(tag) for tag in tags[:3])
            yield f"{spelt} differ only in case; to count them as one, add --ignore-case"
