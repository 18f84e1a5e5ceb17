#!/usr/bin/env python3
"""Write the rolling average degree of a hashtag graph, one line per tweet.

    python average_degree.py tweets.txt output.txt [--window 60]

Two hashtags are joined when a tweet holds both, until the newest such tweet is over 60 s old.

Copied anywhere, this file does that whole job with only networkx, on the JSON Lines of Twitter's
v1.1 stream. Inside its project, and so in `run.sh`, `main` runs a faster command instead. That
command reads any file of tweets, and feeds the same `HashtagWindow` that is defined here.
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
    time: int  # Whole seconds since 1970.
    tags: Tags


# The loop.


def average_degrees(tweets: Iterable[StreamTweet], window: HashtagWindow) -> Iterator[str]:
    """Yield a line for each tweet: the average degree once the window has taken it."""
    for tweet in tweets:
        window.add(tweet.time, tweet.tags)
        yield window.average_degree + "\n"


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
NAMED_FAULTS = 5  # The rest are only counted.
STREAM_NOTICES = set(
    "limit delete scrub_geo status_withheld user_withheld disconnect warning info friends".split()
)


class Stream:
    """The tweets of a file, in its order. Notices and damaged lines are counted and skipped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tweets = self.notices = self.damaged = 0
        self._check = StreamCheck(path)

    def __iter__(self) -> Iterator[StreamTweet]:
        with self._open() as file:
            for number, line in enumerate(file, 1):
                yield from self._tweets_on(line, number)
        self._check.at_end(has_only_damage=self.damaged > 0 and self.tweets == 0)

    def _open(self) -> TextIO:
        with self.path.open("rb") as file:
            mark = file.read(2)
        if mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # As PowerShell's `>` writes.
            return self.path.open(encoding="utf-16", errors="replace", newline="\n")
        return self.path.open(encoding="utf-8", errors="surrogateescape", newline="\n")

    def _tweets_on(self, line: str, number: int) -> Iterator[StreamTweet]:
        if self.tweets + self.notices + self.damaged == 0:
            self._check.first_line(line)
        try:
            records = json_values(line)
        except Damaged as damage:
            self._count_damage(number, damage)
            return
        for record in records:
            if is_stream_notice(record):
                self.notices += 1
                continue
            try:
                yield self._tweet_of(record)
            except Damaged as damage:
                self._count_damage(number, damage)

    def _tweet_of(self, record: Any) -> StreamTweet:
        self._check.record(record)
        if type(record) is not dict or type(record.get("created_at")) is not str:
            raise Damaged("no created_at")
        tweet = StreamTweet(parse_time(record["created_at"]), hashtags(record))
        check_hashtag_limit(tweet.tags)
        self._check.order(record, tweet.time)
        self.tweets += 1
        return tweet

    def _count_damage(self, number: int, damage: Damaged) -> None:
        self.damaged += 1
        if self.damaged <= NAMED_FAULTS:
            print(f"{self.path}:{number}: {damage}", file=sys.stderr)


def json_values(line: str) -> list[Any]:
    """Return the values on a line. All of it must parse: a broken tweet may hold a whole one."""
    line = line.strip(SPACE)
    if line and not line.endswith(("}", "]")):
        raise Damaged("not JSON, or cut off")
    values = []
    position = 0
    while position < len(line):
        try:
            value, end = JSON_DECODER.raw_decode(line, position)
        except (ValueError, RecursionError):
            raise Damaged("not JSON, or cut off") from None
        values.append(value)
        position = after_spaces(line, end)
    return values


def after_spaces(text: str, position: int) -> int:
    spaces = SPACES.match(text, position)
    return spaces.end() if spaces else position


def is_stream_notice(record: Any) -> bool:
    if type(record) is not dict or not record:
        return False
    is_event = "event" in record and "target" in record  # Such as a like, in a user's stream.
    return is_event or record.keys() <= STREAM_NOTICES


# Parsing: a tweet's time and hashtags.

END_OF_TIME = 7_258_118_400  # The year 2200.
MAX_HASHTAGS = 500  # In one tweet, whose edges grow with the square of that number.
MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES, 1)}
SECONDS = {f":{second:02}": second for second in range(60)}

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
    # Both spellings usually have their seconds in this place. Each minute is then parsed once.
    second = SECONDS.get(text[16:19])
    try:
        if second is not None and text[13] == ":":
            time = seconds_since_1970(f"{text[:16]}:00{text[19:]}") + second
        else:
            time = seconds_since_1970(text)
        if 0 <= time < END_OF_TIME:
            return time
    except ValueError:
        pass
    raise Damaged(f"no readable time between 1970 and 2200 in {text!a:.50}")


@lru_cache(maxsize=4096)
def seconds_since_1970(text: str) -> int:
    match = TWITTER_TIME.fullmatch(text.strip()) or ISO_TIME.fullmatch(text.strip())
    if not match:
        raise ValueError(text)
    part = match.groupdict(default="0")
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
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def main() -> NoReturn:
    """Run the project's faster command if it is there, and else this file alone.

    It exits rather than returns, because a zipapp would drop the status.
    """
    if find_spec("tweet_reader") and find_spec("tweet_tools"):
        from tweet_tools.cli.run import run_in_full

        sys.exit(run_in_full())
    sys.exit(run_alone())


def run_alone() -> int:
    """Run this file by itself, and return its exit status."""
    parser = argparse.ArgumentParser(description=SUMMARY)
    parser.add_argument("--version", action="version", version=RELEASE)
    parser.add_argument(
        "source", metavar="IN", type=not_empty, help="a file with one JSON tweet per line"
    )
    parser.add_argument("out", metavar="OUT", type=not_empty, help="the file to write")
    about_window = "the window's length, such as 90 or 10m (default: 60s)"
    parser.add_argument(
        "--window", metavar="D", type=duration, default=DEFAULT_SECONDS, help=about_window
    )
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
    if sys.stderr is None:  # It is closed, and `print` would use standard output instead.
        sys.stderr = open(os.devnull, "w", errors="replace")
    for number in signal.Signals:
        is_ignored = signal.getsignal(number) == signal.SIG_IGN  # As under nohup.
        if number.name in ("SIGTERM", "SIGHUP") and not is_ignored:
            signal.signal(number, lambda *_: sys.exit(f"{name}: terminated"))


def write_whole(out: Path, lines: Iterable[str]) -> None:
    """Write all the lines or none, and never over anything but an earlier result."""
    refuse_to_overwrite_data(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("w", newline="\n") as file:
            if out.exists():
                shutil.copymode(out, draft)
            file.writelines(lines)
        if out.exists() and not holds_only_degrees(out):
            print(f"What {out} held before is now in {move_aside(out)}", file=sys.stderr)
        draft.replace(out)
    except Failure:
        out.open("ab").close()  # The challenge's harness compares files, so there must be one.
        raise
    finally:
        draft.unlink(missing_ok=True)


def holds_only_degrees(path: Path) -> bool:
    """Return whether a file is empty, or has a number such as 1.66 on every line."""
    with path.open("rb") as file:
        while lines := file.readlines(1 << 20):
            if not all(DEGREE_LINE.fullmatch(line) for line in set(lines)):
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
    homes = {"Reader": "reader", "Parser": "batch", "parse_stream": "detect"}
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not find_spec("tweet_reader"):
        raise ImportError(f"{name} is not in this file; install its project: pip install .")
    return getattr(import_module(f"tweet_reader.{homes[name]}"), name)


# Refusing other files, for which this file alone would give a wrong number or lose data.

FOR_THE_REST = (
    "this file alone takes the v1.1 stream's JSON Lines, as IN OUT [--window D]. For more, run it "
    "in its project's src/ folder, or install the project: python -m pip install ."
)
# Keys of search results, profiles, other APIs and other tools. The stream's tweets have none.
FOREIGN_KEYS = """metadata full_text author_id referenced_tweets referenced_posts data commit
    payload screen_name username action event""".split()
TIMELINE_TWEETS = 10  # So many, each older than the last, are surely no stream's.
ARRAY_OR_INDENTED = re.compile(r"\[\s*(\{|$)|\{$")
BINARY = re.compile(r"[^{]*[^\0][\0-\x08]")  # A control character before the first brace.
HASH_SIGN = re.compile("[#＃]")
HASHTAGS_KEY = re.compile("hashtag|^tags$", re.IGNORECASE)
AUTHOR_KEY = re.compile(
    r"(?i)(user|author|screen|user_screen)_?(name|handle)|user_?id|author|handle"
)
PLAIN_LINE = re.compile(rb"[\w .]*\r?\n?")  # A number or a few words: no tweet, no table.


class StreamCheck:
    """Refuses a file that is no v1.1 stream, as soon as that shows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.previous_time: int | None = None  # Of the tweets that may be a timeline's,
        self.steps_back = 0  # and how much more often their time has fallen than risen.

    def first_line(self, line: str) -> None:
        start = line.strip(SPACE)
        if ARRAY_OR_INDENTED.match(start) or BINARY.match(start):
            self.refuse("is not JSON Lines")

    def record(self, record: Any) -> None:
        if is_foreign(record):
            self.refuse("holds search results, or another API's or tool's records")

    def order(self, tweet: Json, time: int) -> None:
        if not is_from_rest_api(tweet):
            return
        if self.previous_time is not None and time != self.previous_time:
            self.steps_back += 1 if time < self.previous_time else -1
        self.previous_time = time
        if self.steps_back >= TIMELINE_TWEETS - 1:
            self.refuse("is a timeline, with its newest tweets first")

    def at_end(self, *, has_only_damage: bool) -> None:
        if self.steps_back > 0:
            self.refuse("is a timeline, with its newest tweets first")
        if has_only_damage:
            self.refuse("has no readable tweets")

    def refuse(self, why: str) -> NoReturn:
        raise Failure(f"{self.path} {why}; {FOR_THE_REST}")


def is_from_rest_api(tweet: Json) -> bool:
    """A timeline's tweets differ from the stream's only in this, and in their order."""
    return "id_str" in tweet and "user" in tweet and "timestamp_ms" not in tweet


def is_foreign(record: Any) -> bool:
    """Return whether a record may hold tweets that this file would miss or misread."""
    if type(record) is list:
        return any(type(item) is dict for item in record)
    if type(record) is not dict:
        return False
    if any(record.get(key) is not None for key in FOREIGN_KEYS):
        return True
    if "created_at" in record and names_author_at_top_level(record):
        return True
    if "created_at" not in record or record.get("entities") is not None:
        return False
    return bool(HASH_SIGN.search(repr(record))) or any(map(HASHTAGS_KEY.search, record))


def names_author_at_top_level(tweet: Json) -> bool:
    """The APIs put a tweet's author in an object. Other tools write a key such as `username`."""
    if type(tweet.get("user")) is dict or type(tweet.get("author")) is dict:
        return False
    return any(map(AUTHOR_KEY.fullmatch, tweet))


def regular_file(name: str) -> Path:
    is_stream = name == "-" or name.startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if is_stream or (os.path.exists(name) and not os.path.isfile(name)):
        raise Failure(f"{name} is not a regular file; {FOR_THE_REST}")
    return Path(name)


def refuse_to_overwrite_data(out: Path) -> None:
    if out.exists():
        with out.open("rb") as old:
            if not all(PLAIN_LINE.fullmatch(line) for line in old):
                raise Failure(
                    f"{out} looks like tweets or other data; remove it, or choose another OUT"
                )


if __name__ == "__main__":
    main()
