#!/usr/bin/env python3
"""Write the rolling average degree of a hashtag graph, one line per tweet.

    python average_degree.py tweets.txt output.txt [--window 60]

Two hashtags are joined when a tweet holds both, until the newest such tweet is over 60 s old.

Copied anywhere, this file does that whole job with only networkx, on the JSON Lines of Twitter's
v1.1 stream. Inside its project, and so in `run.sh`, the same `average_degrees` and `HashtagWindow`
run: only the reading, which is faster and takes any file of tweets, and the options differ.
"""

from __future__ import annotations

import argparse
import codecs
import json
import os
import re
import shutil
import signal
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from heapq import heappop, heappush
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations, count
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO

__version__ = "2.1.0"

Json = dict[str, Any]
Tags = tuple[str, ...]
DEFAULT_SECONDS = 60  # The length of the window.


class Failure(Exception):
    """Ends the run. Its message is one line that gives the cause and the cure."""


class Damaged(ValueError):
    """One record cannot be used. The run goes on."""


class StreamTweet(NamedTuple):
    """All that the graph needs of a tweet."""

    time: int  # Whole seconds since 1970.
    tags: Tags


# The loop.


def average_degrees(tweets: Iterable[tuple[int, Tags]], window: HashtagWindow) -> Iterator[str]:
    """Yield a line for each tweet: the average degree once the window has taken it."""
    line = window.average_degree + "\n"
    for time, tags in tweets:
        if time != window.clock or len(tags) > 1:  # Most tweets move no clock and join no hashtags.
            window.add(time, tags)
            line = window.average_degree + "\n"
        yield line


# The window.


class HashtagWindow:
    """The hashtag graph of the last `seconds` seconds. An edge exactly that old is still in it.

    >>> window = HashtagWindow(60)
    >>> window.add(0, ["Spark", "Apache"])
    >>> window.add(5, ["Apache", "Hadoop", "Storm"])
    >>> window.average_degree
    '2.00'
    >>> window.advance(61)
    >>> sorted(window.graph)
    ['Apache', 'Hadoop', 'Storm']
    """

    def __init__(self, seconds: int = DEFAULT_SECONDS, ignore_case: bool = False) -> None:
        if isinstance(seconds, str) or seconds < 0:
            raise TypeError(f"a window is a number of seconds, such as 300, not {seconds!r}")
        try:
            import networkx  # Here, because it is slow to import and reading does not need it.
        except ImportError:
            raise Failure("networkx is missing; run: python -m pip install networkx") from None
        self.seconds = seconds
        self.ignore_case = ignore_case
        # Each edge has its `last_seen`, and each node has at least one edge.
        self.graph: networkx.Graph[str] = networkx.Graph()
        self.edges = 0  # Counted here, because networkx would visit every node to count them.
        self.clock = 0  # The newest time so far.
        self.late = 0  # Tweets that came when they were already older than the window.
        self._tweets: dict[int, list[Tags]] = {}  # By time, those that joined any hashtags.
        self._times: list[int] = []  # The keys of `_tweets` as a heap, so the oldest is first.

    @property
    def average_degree(self) -> str:
        """The degree as the command writes it, such as "1.66"."""
        return format_degree(len(self.graph), self.edges)

    def add(self, time: int, tags: Collection[str]) -> None:
        """Move the clock, and join each pair of a tweet's hashtags unless it is late."""
        if time > self.clock:
            self.advance(time)
        elif time < self.clock - self.seconds:
            self.late += 1
            return
        if self.ignore_case:
            tags = [tag.casefold() for tag in tags]
        distinct = tuple(dict.fromkeys(tags))
        if len(distinct) > 1:
            self._join(time, distinct)

    def advance(self, time: int) -> None:
        """Move the clock forward, and undo the tweets that fall out of the window."""
        if time > self.clock:
            self.clock = time
        while self._times and self._times[0] < self.clock - self.seconds:
            expired = heappop(self._times)
            for tags in self._tweets.pop(expired):
                self._undo(expired, tags)

    def clear(self) -> None:
        """Undo all tweets at once, which is quicker than one by one. The clock stays."""
        self.graph.clear()
        self.edges = 0
        self._tweets.clear()
        self._times.clear()

    def _join(self, time: int, tags: Tags) -> None:
        if time not in self._tweets:
            self._tweets[time] = []
            heappush(self._times, time)
        self._tweets[time].append(tags)
        graph = self.graph
        for a, b in combinations(tags, 2):
            if graph.has_edge(a, b):
                edge = graph.get_edge_data(a, b)
                if time > edge["last_seen"]:
                    edge["last_seen"] = time
            else:
                graph.add_edge(a, b, last_seen=time)
                self.edges += 1

    def _undo(self, time: int, tags: Tags) -> None:
        """Remove a tweet's edges, except those that a newer tweet has renewed."""
        graph = self.graph
        for a, b in combinations(tags, 2):
            edge = graph.get_edge_data(a, b)
            if edge and edge["last_seen"] == time:
                graph.remove_edge(a, b)
                self.edges -= 1
        for tag in tags:
            if tag in graph and graph.degree[tag] == 0:
                graph.remove_node(tag)


def format_degree(nodes: int, edges: int) -> str:
    """Return 2 * edges / nodes, cut to two decimals. A float would turn 2.30 into 2.29.

    >>> format_degree(nodes=6, edges=5), format_degree(nodes=20, edges=23)
    ('1.66', '2.30')
    """
    if nodes == 0:
        return "0.00"
    whole, hundredths = divmod(200 * edges // nodes, 100)
    return f"{whole}.{hundredths:02}"


# Parsing: from lines to tweets.

SPACE = " \t\r\n\ufeff"  # With the byte-order mark, which joined files have in their middle.
SPACES = re.compile(f"[{SPACE}]*")
JSON_DECODER = json.JSONDecoder(
    strict=False,  # A text may hold raw control characters.
    parse_constant=lambda _: None,  # pandas writes NaN for a missing value.
    parse_int=lambda digits: int(digits[:600]),  # Python may refuse a longer number.
)
NAMED_FAULTS = 5  # Damaged lines after these are only counted.
FOR_THE_REST = (
    "this file alone takes the v1.1 stream's JSON Lines, as IN OUT [--window D]. For more, run it "
    "in its project's src/ folder, or install the project: python -m pip install ."
)
# What the stream sends. Any other input is refused, because it could give a wrong number.
STREAM_NOTICES = set(
    "limit delete scrub_geo status_withheld user_withheld disconnect warning info friends".split()
)
TWEET_KEY = re.compile(
    r"""created_at | timestamp_ms | id | id_str | text | user | lang | source | geo | coordinates
    | place | entities | extended_(entities|tweet) | retweeted(_status)? | quoted_status\w* | scopes
    | in_reply_to_\w+ | \w+_count | is_quote_status | favorited | truncated | display_text_range
    | contributors | possibly_sensitive\w* | filter_level | withheld_\w+ | edit_\w+ | editable
    | _\w+  # A database adds keys such as `_id`.""",
    re.VERBOSE,
)
# An array, indented JSON or a tar file has some lines that would pass for the stream's.
OTHER_START = re.compile(r"\[\s*(\{|$) | \{$ | [^{]*[^\0][\0-\x08]", re.VERBOSE)
TIMELINE_TWEETS = 10  # So many tweets, each older than the last, are surely no stream's.


class Stream:
    """The tweets of a file, in its order. Notices and damaged lines are counted and skipped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tweets = self.notices = self.damaged = 0
        self._last_time: int | None = None  # Of the tweets that may be a timeline's.
        self._steps_back = 0  # How much more often their time has fallen than risen.

    def __iter__(self) -> Iterator[StreamTweet]:
        with self._open() as file:
            for number, line in enumerate(file, 1):
                yield from self._tweets_on(line.strip(SPACE), number)
        self._check_order(most_steps_back=0)
        if self.damaged and not self.tweets:
            self._refuse("has no readable tweets")

    def _open(self) -> TextIO:
        with self.path.open("rb") as file:
            mark = file.read(2)
        if mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # As PowerShell's `>` writes.
            return self.path.open(encoding="utf-16", errors="replace", newline="\n")
        return self.path.open(encoding="utf-8", errors="surrogateescape", newline="\n")

    def _tweets_on(self, line: str, number: int) -> Iterator[StreamTweet]:
        if self.tweets + self.notices + self.damaged == 0 and OTHER_START.match(line):
            self._refuse("is not JSON Lines")
        for record in values_on_line(line):
            if is_stream_notice(record):
                self.notices += 1
                continue
            try:
                yield self._tweet_of(record)
            except Damaged as damage:
                self.damaged += 1
                if self.damaged <= NAMED_FAULTS:
                    print(f"{self.path}:{number}: {damage}", file=sys.stderr)

    def _tweet_of(self, record: Any) -> StreamTweet:
        if isinstance(record, Damaged):
            raise record
        if not has_streams_shape(record) and re.search("(?i)created_?at", repr(record)):
            self._refuse("has a record that the stream does not send, such as a search result")
        if type(record) is not dict or type(record.get("created_at")) is not str:
            raise Damaged("no created_at")
        tweet = StreamTweet(parse_time(record["created_at"]), hashtags(record))
        check_hashtag_limit(tweet.tags)
        if is_from_rest_api(record):
            if self._last_time is not None and tweet.time != self._last_time:
                self._steps_back += 1 if tweet.time < self._last_time else -1
            self._last_time = tweet.time
            self._check_order(most_steps_back=TIMELINE_TWEETS - 2)
        self.tweets += 1
        return tweet

    def _check_order(self, most_steps_back: int) -> None:
        if self._steps_back > most_steps_back:
            self._refuse("is a timeline, with its newest tweets first")

    def _refuse(self, why: str) -> NoReturn:
        raise Failure(f"{self.path} {why}; {FOR_THE_REST}")


def values_on_line(line: str) -> list[Any]:
    """Return the values on a line, or else one `Damaged`: a broken tweet may hold a whole one."""
    line = line.strip(SPACE)
    if line and not line.endswith(("}", "]")):
        return [Damaged("not JSON, or cut off")]
    values = []
    position = 0
    while position < len(line):
        try:
            value, end = JSON_DECODER.raw_decode(line, position)
        except (ValueError, RecursionError):
            return [Damaged("not JSON, or cut off")]
        values.append(value)
        position = after_spaces(line, end)
    return values


def after_spaces(text: str, position: int) -> int:
    """Return the first position from this one on that has no white space."""
    spaces = SPACES.match(text, position)
    return spaces.end() if spaces else position


def is_stream_notice(record: Any) -> bool:
    """Return whether a record is one of the stream's own messages, such as `limit`."""
    if type(record) is not dict or not record:
        return False
    is_event = "event" in record and "target" in record  # Such as a like, in a user's stream.
    return is_event or record.keys() <= STREAM_NOTICES


def has_streams_shape(record: Any) -> bool:
    """Return whether a record has only the keys of the stream's tweets, and lists its hashtags."""
    if type(record) is not dict or not all(map(TWEET_KEY.fullmatch, record)):
        return False
    return record.get("entities") is not None or not re.search("[#＃]", repr(record))


def is_from_rest_api(tweet: Json) -> bool:
    """A timeline's tweets differ from the stream's only in this, and in their order."""
    return "id_str" in tweet and "user" in tweet and "timestamp_ms" not in tweet


# Parsing: a tweet's time and hashtags.

END_OF_TIME = 7_258_118_400  # The year 2200.
MAX_HASHTAGS = 500  # In one tweet, whose edges grow with the square of that number.
MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES, 1)}

CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,]\d+)? *"
ZONE = r"(?:Z|UTC|GMT|(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>[0-5]\d)?)?"
YEAR, DAY = r"(?P<year>\d{4})", r"(?P<day>\d\d?)"
TWITTER_TIME = re.compile(rf"\w+ +(?P<month>[a-z]+) +{DAY} +{CLOCK}{ZONE} +{YEAR}", re.IGNORECASE)
ISO_TIME = re.compile(rf"{YEAR}-(?P<month>\d\d?)-{DAY}[T ]{CLOCK}{ZONE}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def parse_time(text: str) -> int:
    """Return whole seconds since 1970, from Twitter's spelling or ISO 8601, in any locale.

    >>> parse_time("Thu Mar 24 17:51:10 +0000 2016"), parse_time("2016-03-24T18:51:10+01:00")
    (1458841870, 1458841870)
    """
    match = TWITTER_TIME.fullmatch(text.strip()) or ISO_TIME.fullmatch(text.strip())
    if match:
        with suppress(ValueError):  # Such as 30 February.
            time = seconds_since_1970(match.groupdict(default="0"))
            if 0 <= time < END_OF_TIME:
                return time
    raise Damaged(f"no readable time between 1970 and 2200 in {text!a:.50}")


def seconds_since_1970(part: dict[str, str]) -> int:
    """Return the time in the named groups of `TWITTER_TIME` or `ISO_TIME`."""
    month = MONTHS.get(part["month"].lower()) or int(part["month"])
    offset = timedelta(minutes=60 * int(part["hours"]) + int(part["minutes"]))
    zone = timezone(-offset if part["sign"] == "-" else offset)
    day = int(part["year"]), month, int(part["day"])
    clock = int(part["hour"]), int(part["minute"]), int(part["second"])
    return int(datetime(*day, *clock, tzinfo=zone).timestamp())


def hashtags(tweet: Json) -> Tags:
    """Return a tweet's hashtags. A retweet's are often cut short, so its original's come first."""
    original = tweet.get("retweeted_status")
    if original and type(original) is dict:
        tags = listed_hashtags(original)
        if tags is not None:
            return tags
    return listed_hashtags(tweet) or ()


def listed_hashtags(tweet: Json) -> Tags | None:
    """Return the distinct hashtags in a tweet's own entities, or None if it has no entities."""
    entities = tweet.get("entities")
    long_form = tweet.get("extended_tweet") or tweet.get("note_tweet") or tweet.get("note_post")
    if type(long_form) is dict and long_form.get("entities") is not None:
        entities = long_form["entities"]
    if entities is None:
        return None
    entries = entities.get("hashtags") if type(entities) is dict else entities
    if not entries:
        return ()
    if type(entries) is dict:
        entries = [entries]
    if type(entities) is not dict or type(entries) is not list:
        raise Damaged("its entities have no list of hashtags")
    tags = []
    for entry in entries:
        if type(entry) is dict:
            entry = entry.get("text") or entry.get("tag")
        if entry and type(entry) is str:
            tags.append(entry)
    return tuple(dict.fromkeys(tags))


def check_hashtag_limit(tags: Tags) -> None:
    if len(tags) > MAX_HASHTAGS:
        raise Damaged(f"over {MAX_HASHTAGS} distinct hashtags")


# The command line.

RELEASE = f"hashtag-average-degree {__version__}"
SUMMARY = "Write the rolling average degree of a hashtag graph, one line per tweet."
DEGREE_LINE = re.compile(rb"\d+\.\d\d\r?\n?")
PLAIN_LINE = re.compile(rb"[\w .]*\r?\n?")  # A number or a few words: no tweet, no table.
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def main() -> NoReturn:
    """Run the full command, if the project is there. A zipapp would drop a returned status."""
    if find_spec("tweet_reader") and find_spec("tweet_tools"):
        from tweet_tools.cli.run import run_in_full

        sys.exit(run_in_full())
    sys.exit(run_alone())


def run_alone() -> int:
    """Run this file by itself, and return its exit status."""
    parser = argparse.ArgumentParser(description=SUMMARY)
    add = parser.add_argument
    add("source", metavar="IN", type=not_empty, help="a file with one JSON tweet per line")
    add("out", metavar="OUT", type=not_empty, help="the file to write")
    about_window = "the window's length, such as 90 or 10m (default: 60s)"
    add("--window", metavar="D", type=duration, default=DEFAULT_SECONDS, help=about_window)
    add("--version", action="version", version=RELEASE)
    prepare_process(parser.prog)
    args, unknown = parser.parse_known_args()
    if unknown:
        parser.error(f"unknown option: {' '.join(unknown)}; {FOR_THE_REST}")
    try:
        window = HashtagWindow(args.window)
        stream = Stream(regular_file(args.source))
        write_whole(regular_file(args.out).resolve(), average_degrees(stream, window))
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    counts = f"tweets: {stream.tweets}, late: {window.late}, notices: {stream.notices}"
    print(f"{counts}, damaged: {stream.damaged}", file=sys.stderr)
    return 0


def prepare_process(name: str) -> None:
    """Keep messages out of the output, and remove temporary files if the process is told to end."""
    if sys.stderr is None:  # Standard error is closed, and `print` would use standard output.
        sys.stderr = open(os.devnull, "w", errors="replace")
    for number in signal.Signals:
        is_ignored = signal.getsignal(number) == signal.SIG_IGN  # As under nohup.
        if number.name in ("SIGTERM", "SIGHUP") and not is_ignored:
            signal.signal(number, lambda *_: sys.exit(f"{name}: terminated"))


def regular_file(name: str) -> Path:
    """Return a path, unless it is a pipe, a device or a folder."""
    is_stream = name == "-" or name.startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if is_stream or (os.path.exists(name) and not os.path.isfile(name)):
        raise Failure(f"{name} is not a regular file; {FOR_THE_REST}")
    return Path(name)


def write_whole(out: Path, lines: Iterable[str]) -> None:
    """Write all the lines or none, and never over anything but an earlier result."""
    if out.exists() and not has_only_lines(out, PLAIN_LINE):
        raise Failure(f"{out} looks like tweets or other data; remove it, or choose another OUT")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("w", newline="\n") as file:
            if out.exists():
                shutil.copymode(out, draft)
            file.writelines(lines)
        if out.exists() and not has_only_lines(out, DEGREE_LINE):
            print(f"What {out} held before is now in {move_aside(out)}", file=sys.stderr)
        draft.replace(out)
    except Failure:
        out.open("ab").close()  # The challenge's harness compares files, so there must be one.
        raise
    finally:
        draft.unlink(missing_ok=True)


def has_only_lines(path: Path, pattern: re.Pattern[bytes]) -> bool:
    """Return whether a file is empty, or each of its lines matches a pattern."""
    with path.open("rb") as file:
        while lines := file.readlines(1 << 20):
            if not all(map(pattern.fullmatch, set(lines))):
                return False
    return True


def move_aside(path: Path) -> Path:
    """Rename a file to the first free name of NAME.1, NAME.2 and so on, and return that."""
    names = (f"{path}.{number}" for number in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def duration(text: str) -> int:
    """Return the seconds in a length of time.

    >>> duration("90"), duration("10m")
    (90, 600)
    """
    match = re.fullmatch(r"(?P<number>\d{1,12})(?P<unit>[smhd]?)", text)
    if match:
        seconds = int(match["number"]) * UNITS[match["unit"]]
        if seconds <= END_OF_TIME:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not like 90, 10m, 2h or 7d (at most 230 years)")


def not_empty(text: str) -> str:
    """Refuse what an unset shell variable leaves. As a path, it would mean the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("the value is empty; is a shell variable unset?")
    return text


def __getattr__(name: str) -> Any:
    """Lend the project's reader, as in `from average_degree import Reader`."""
    homes = {"Reader": "reader", "Parser": "model.parser", "parse_stream": "detect"}
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not find_spec("tweet_reader"):
        raise ImportError(f"{name} is not in this file; install its project: pip install .")
    return getattr(import_module(f"tweet_reader.{homes[name]}"), name)


if __name__ == "__main__":
    main()
