#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["networkx>=3.0", "msgspec>=0.18", "tqdm>=4.60"]
# ///
"""Write the rolling average degree of a hashtag graph, one line per tweet.

    python average_degree.py tweets.txt output.txt

Two hashtags are joined when a tweet holds both, until the newest such tweet is over 60 s old.
Only networkx is required: msgspec makes reading faster, and tqdm shows progress.

This file follows the data: records, parsing, files, window, output, command line.
"""

from __future__ import annotations

import argparse
import bz2
import codecs
import gc
import gzip
import io
import json
import lzma
import mmap
import os
import re
import signal
import stat
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from errno import EACCES, ENOENT, ENOSPC
from functools import cache, lru_cache, partial
from heapq import heappop, heappush
from importlib.util import find_spec
from itertools import chain, combinations, cycle, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict

if TYPE_CHECKING:
    from multiprocessing import Process
    from multiprocessing.connection import Connection

Json = dict[str, Any]
Tags = tuple[str, ...]
Row = tuple[int, Tags, Any]  # A tweet's time, its hashtags, and whatever `extract` made of it.
Point = tuple[int, int, int]  # A tick, and the graph's nodes and edges at that tick.


class Failure(Exception):
    """Ends the run. Its message is one line that gives the cause and the cure."""


class Damaged(ValueError):
    """One record cannot be used. The run goes on."""


class NoTweets(Failure):
    """The input held damaged records and nothing else."""


# Records: from one JSON value to tweets, each with a time and hashtags.

FORMATS = "Twitter v1.1, X API v2 or Bluesky Jetstream JSON, plain or as .gz, .bz2 or .xz"
NOTICES = {"limit", "delete", "scrub_geo", "status_withheld", "user_withheld", "disconnect"}
NOTICES |= {"warning", "errors", "meta", "action", "kind", "commit", "payload"}
SEARCH_KEYS = ("author_id", "metadata", "full_text")  # The streaming API sends none of these.
TWEET_MARKS = {"created_at", "entities", "extended_tweet", "note_tweet"}
MAX_HASHTAGS = 500
YEAR_2200 = 7_258_118_400

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = r"(?P<H>[01]?\d|2[0-3]):(?P<M>[0-5]\d):(?P<S>[0-5]\d)(?:[.,]\d+)? *"
ZONE = r"(?:Z|UTC|GMT|(?P<zH>[+-]\d\d):?(?P<zM>[0-5]\d)?)?"
V1_TIME = re.compile(rf"\w+ +(?P<m>[a-z]+) +(?P<d>\d\d?) +{CLOCK}{ZONE} +(?P<Y>\d{{4}})", re.I)
ISO_TIME = re.compile(rf"(?P<Y>\d{{4}})-(?P<m>\d\d?)-(?P<d>\d\d?)[T ]{CLOCK}{ZONE}", re.I)


@lru_cache(maxsize=4096)
def midnight(year: str, month: str, day: str, hours: str | None, minutes: str | None) -> int:
    """Return when a day starts, in a zone that is so many hours and minutes from UTC."""
    number = int(month) if month.isdigit() else MONTHS.index(month.lower()) + 1
    text = f"{year}-{number:02}-{day:0>2}T00:00{hours or '+00'}:{minutes or '00'}"
    return int(datetime.fromisoformat(text).timestamp())


@lru_cache(maxsize=4096)
def parse_time(text: str) -> int:
    """Return whole seconds since 1970, whatever the locale and the time zone.

    >>> parse_time("Thu Mar 24 17:51:10 +0000 2016"), parse_time("2016-03-24T18:51:10.9+01:00")
    (1458841870, 1458841870)
    """
    spelt = str(text).strip()
    if match := V1_TIME.fullmatch(spelt) or ISO_TIME.fullmatch(spelt):
        try:
            time = midnight(*match.group("Y", "m", "d", "zH", "zM"))
        except ValueError:
            time = YEAR_2200  # No such day.
        time += int(match["H"]) * 3600 + int(match["M"]) * 60 + int(match["S"])
        if 0 <= time < YEAR_2200:
            return time
    raise Damaged(f"no readable time between 1970 and 2200 in {text!a:.50}")


def format_time(time: int) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat()[:19] + "Z"


def is_tweet(original: Any) -> bool:
    """Return whether a retweet's original is really there, and not just pointed to by its id."""
    return isinstance(original, dict) and not TWEET_MARKS.isdisjoint(original)


def hashtags(tweet: Json) -> Tags:
    """Return a tweet's distinct hashtags, from the one place that lists them all."""
    if (original := tweet.get("retweeted_status")) and is_tweet(original):
        tweet = original
    if (longer := tweet.get("extended_tweet")) is None:
        longer = tweet.get("note_tweet")
    if longer is None or (entities := longer.get("entities")) is None:
        entities = tweet.get("entities")
    if not entities or not (entries := entities.get("hashtags")):
        return ()
    if isinstance(entries, str):
        raise Damaged("its hashtags are not a list")
    tags = {}
    for entry in [entries] if isinstance(entries, dict) else entries:
        tag = entry.get("text") or entry.get("tag") if isinstance(entry, dict) else entry
        if tag and isinstance(tag, str):
            tags[tag] = True
    return tuple(tags)


def objects(value: Any) -> list[Json]:
    """Return the objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def link_retweet(tweet: Json, included: dict[str, Json]) -> None:
    """Put a v2 retweet's original, or else its pointer to it, where v1.1 has it."""
    for reference in objects(tweet.get("referenced_tweets")):
        if reference.get("type") == "retweeted":
            tweet["retweeted_status"] = included.get(str(reference.get("id")), reference)


def unwrap(record: Any) -> list[Any]:
    """Return what a record that is not itself a tweet holds. A notice holds nothing.

    A v2 tweet learns what came with it (`__includes`), and whether that was a page (`__paged`).
    """
    if isinstance(record, list) and (not record or isinstance(record[0], dict)):
        return record
    if not isinstance(record, dict):
        raise Damaged("not a JSON object")
    if isinstance(data := record.get("data"), list | dict) and "__paged" not in record:
        tweets = data if isinstance(data, list) else [data]
        includes = record.get("includes") or {}
        included = {str(other.get("id")): other for other in objects(includes.get("tweets"))}
        for tweet in objects(tweets):
            link_retweet(tweet, included)
            tweet["__includes"], tweet["__paged"] = includes, tweets is data
        return tweets
    event = record.get("commit", record.get("payload"))
    if isinstance(event, dict) and event.get("operation") == "create":
        if event.get("collection") == "app.bsky.feed.post":
            return [bluesky_tweet(event, record.get("time_us"))]
    if NOTICES.isdisjoint(record) or record.get("entities") is not None:
        raise Damaged("no created_at")
    return []


def bluesky_tweet(event: Json, time_us: int | None) -> Json:
    """Reshape a post as a tweet, at the server's time: `createdAt` is its author's claim."""
    post = event.get("record") or {}
    facets = objects(post.get("facets"))
    tags = [feature.get("tag") for facet in facets for feature in objects(facet.get("features"))]
    return {
        "created_at": event.get("time") if time_us is None else format_time(time_us // 10**6),
        "text": post.get("text"),
        "entities": {"hashtags": tags + (post.get("tags") or [])},
    }


def is_search_result(tweet: Json) -> bool:
    return bool(tweet.get("__paged", any(tweet.get(key) is not None for key in SEARCH_KEYS)))


# Parsing: from lines to rows, decoding no more than is needed.


def within(places: Iterable[str], keys: Sequence[str]) -> list[str]:
    """Return the dotted path of each key in each place."""
    return [place + key for place in places for key in keys]


TAG_KEYS = within(
    ["", "extended_tweet.", "note_tweet."], ["entities.hashtags.text", "entities.hashtags.tag"]
)


def record_keys(schema: Sequence[str]) -> list[str]:
    """Return every key that the functions above read, and `schema` wherever a tweet can be."""
    own = ["created_at", *TAG_KEYS, *schema]
    references = within(["referenced_tweets."], ["type", "id", *own])
    tweet = [*own, *references, *within(["retweeted_status."], own), *SEARCH_KEYS]
    post = ["operation", "collection", "time", "record.text", "record.tags"]
    return [
        *within(["", "data."], [*tweet, *NOTICES]),
        *within(["includes.tweets."], ["id", *own]),
        *within(["commit.", "payload."], [*post, "record.facets.features.tag"]),
        "time_us",
    ]


@cache
def shape_of(keys: frozenset[str]) -> Any:
    """Return a type that has msgspec decode these dotted keys and skip all the others."""
    if not keys:
        return Any
    children: dict[str, set[str]] = {}
    for key in keys:
        name, _, rest = key.partition(".")
        children.setdefault(name, set()).add(rest)
    fields = {name: shape_of(frozenset(rest - {""})) for name, rest in children.items()}
    shape = TypedDict("shape", fields, total=False) | str | None  # type: ignore[operator]
    return shape | list[shape]  # type: ignore[valid-type]


# Python's json has the last word on what parses. Unlike msgspec it takes half an emoji, NaN and
# raw control characters. Digits are cut where int() would refuse them.
LENIENT: Json = {"strict": False, "parse_constant": lambda _: None}
raw_decode = json.JSONDecoder(**LENIENT, parse_int=lambda digits: int(digits[:600])).raw_decode
SPACE = " \t\r\n\ufeff"
GAP = re.compile(f"[{SPACE}]*")
ARRAY_STEP = re.compile(rf"[{SPACE}]*([,\]]?)[{SPACE}]*")
ARRAY_START = re.compile(rf"\[[{SPACE}]*(?={{)")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")  # Distinct bytes stay distinct hashtags.


@cache
def quick_decoder(schema: tuple[str, ...]) -> Callable[[bytes], Any]:
    """Return the fastest function at hand that decodes one well-formed JSON value."""
    try:
        import msgspec
    except ImportError:
        decode = json.JSONDecoder(**LENIENT).decode
        return lambda line: decode(to_text(line))
    return msgspec.json.Decoder(shape_of(frozenset(record_keys(schema)))).decode


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Yield each value in a text, or in its arrays of objects, with the offset where it starts."""
    end, in_array = 0, False
    while (start := GAP.match(text, end).end()) < len(text) or in_array:  # type: ignore[union-attr]
        if not in_array and (bracket := ARRAY_START.match(text, start)):
            start, in_array = bracket.end(), True
        value, end = raw_decode(text, start)
        yield start, value
        if in_array:
            if not (step := ARRAY_STEP.match(text, end)) or not step[1]:
                raise json.JSONDecodeError("Expecting ',' or ']'", text, end)
            end, in_array = step.end(), step[1] == ","


@dataclass
class Batch:
    """What some consecutive lines held."""

    start: bytes = b""  # How they start.
    size: int = 0  # Their bytes, for the progress bar.
    rows: list[Row] = field(default_factory=list)
    damage: list[tuple[int, int, str]] = field(default_factory=list)  # (line, rows before, cause)
    notices: int = 0
    lines: int = 0  # The lines in `damage` count from 1 within the batch.
    searched: bool = False  # Whether the first tweet is a search result.

    def reject(self, line: int, cause: str) -> None:
        self.damage.append((line, len(self.rows), cause))


@dataclass(frozen=True)
class Parser:
    """Turns lines into rows. It travels to worker processes, so its functions must pickle."""

    schema: tuple[str, ...] = ()  # Dotted keys that the functions need, as in "user.name".
    extract: Callable[[Json], Any] | None = None  # Makes a row's third value; may raise Damaged.
    find_tags: Callable[[Json], Tags] = hashtags

    def take(self, record: Any, line: int, batch: Batch) -> None:
        """Count a record in the batch: as its tweets, as a notice or as damage."""
        try:
            created_at = record.get("created_at") if isinstance(record, dict) else None
            if created_at is None or record.get("action") is not None:
                contents = unwrap(record)
                batch.notices += not contents
                for inner in contents:
                    self.take(inner, line, batch)
                return
            if "referenced_tweets" in record and "__paged" not in record:
                link_retweet(record, {})
            time, tags = parse_time(created_at), self.find_tags(record)
            if len(tags) > MAX_HASHTAGS:
                raise Damaged(f"over {MAX_HASHTAGS} distinct hashtags")
            if not batch.rows:
                batch.searched = is_search_result(record)
            batch.rows.append((time, tags, self.extract and self.extract(record)))
        except Damaged as cause:
            batch.reject(line, str(cause))
        except (AttributeError, TypeError, ValueError, OverflowError, OSError, RecursionError):
            batch.reject(line, "a field holds the wrong kind of value")

    def parse_lines(self, lines: Iterable[bytes], batch: Batch) -> Batch:
        """Parse JSON Lines. A line counts only if all of it parses."""
        decode, take, number = quick_decoder(self.schema), self.take, 0
        for number, line in enumerate(lines, 1):
            try:
                record = decode(line)
            except Exception:
                try:
                    if (text := to_text(line).strip(SPACE)) and text[-1] not in "}]":
                        raise ValueError  # Cut off: no need to parse it twice.
                    values = list(json_values(text))
                except (ValueError, RecursionError):
                    batch.reject(number, "not JSON, or cut off")
                    continue
                for _, record in values:
                    take(record, number, batch)
            else:
                take(record, number, batch)
        batch.lines = number
        return batch

    def parse_document(self, data: bytes, name: str) -> Batch:
        """Parse a whole array or indented file."""
        if not (batch := self.parse_lines([data], Batch())).damage:
            return batch
        batch = Batch()  # Once more, to find the line of each fault.
        text, line, counted = to_text(data), 1, 0
        try:
            for start, record in json_values(text):
                line, counted = line + text.count("\n", counted, start), start
                self.take(record, line, batch)
        except (json.JSONDecodeError, RecursionError) as error:
            place = f"{name}:{getattr(error, 'lineno', line)}"
            raise Failure(f"{place}: the JSON breaks off: {error}; repair it there") from None
        return batch


# Files: from a path or a stream to batches of rows, in order.

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BLOCK = 128 << 10  # One read from a stream: small enough to stay in the processor's cache.
CHUNK = 8 << 20  # One worker's share of a large file.
MAX_RECORD = 256 << 20
TOO_LONG = "one record is over the limit of 256 MB; write a tweet per line, as jq -c '.[]' does"
DOCUMENT = re.compile(rb"[\s\xef\xbb\xbf]*(\[\s*\{|\[\s+\]|\{[ \t\r]*\n)")  # To be parsed whole.
UNDECIDED = re.compile(rb"[\s\xef\xbb\xbf]{,9999}(\[\s{,9999}|\{[ \t\r]{,9999})?")
Part = tuple[str, int, int | None]  # A path and a range of bytes. No end means all of the file.


def utf8_blocks(stream: Any, name: str) -> Iterator[bytes]:
    """Yield a stream's text as it arrives. Its name tells of compression, its mark of UTF-16."""
    if opener := OPENERS.get(Path(name).suffix.lower()):
        stream = opener(stream)
    head = stream.read(4)
    blocks: Iterator[bytes] = chain([head], iter(partial(stream.read1, BLOCK), b""))
    if (encoding := json.detect_encoding(head)) in ("utf-16", "utf-32"):
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding, "replace"))
    yield from blocks


def parse_stream(parser: Parser, stream: BinaryIO, name: str) -> Iterator[Batch]:
    """Parse a binary stream to its end, each line as soon as it is complete."""
    pending = bytearray()  # Read, but not yet parsed.
    whole = None  # Whether the file is one document; None until its start has told.
    fault = None
    try:
        for block in utf8_blocks(stream, name):
            if whole is None:
                block, pending = bytes(pending) + block, bytearray()
                whole = None if UNDECIDED.fullmatch(block) else bool(DOCUMENT.match(block))
            lines = io.BytesIO(block).readlines() if whole is False else [block]
            pending += lines[0]
            if len(pending) > MAX_RECORD + pending.endswith(b"\n"):
                raise Failure(f"{name}: {TOO_LONG}")
            if whole is False and pending.endswith(b"\n"):
                lines[0] = bytes(pending)
                pending = bytearray(b"" if block.endswith(b"\n") else lines.pop())
                yield parser.parse_lines(lines, Batch(lines[0][:60], len(block)))
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        if getattr(error, "errno", None):
            raise  # The disk is at fault, not the file.
        fault = f"compressed data ends early or is corrupt ({error})"
    rest = bytes(pending)
    batch = parser.parse_document(rest, name) if whole else parser.parse_lines([rest], Batch())
    if fault:  # It stands in for the line that it cut off.
        batch.damage[:] = batch.damage if whole else []
        batch.reject(rest.count(b"\n") + 1, fault)
    batch.start = rest[:60]
    yield batch


def parse_range(parser: Parser, file: BinaryIO, start: int, end: int) -> Batch:
    """Parse the lines that start within a range of a file's bytes."""
    if start:
        file.seek(start - 1)
        start += len(file.readline(end - start + 1)) - 1
    if start >= end:
        return Batch()
    file.seek(end - 1)
    end += len(file.readline(MAX_RECORD + 1)) - 1
    base = start - start % mmap.ALLOCATIONGRANULARITY
    with mmap.mmap(file.fileno(), end - base, offset=base, access=mmap.ACCESS_COPY) as view:
        if len(view) - view.rfind(b"\n", 0, len(view) - 1) - 2 > MAX_RECORD:
            raise Failure(f"{file.name}: {TOO_LONG}")
        view.seek(start - base)
        return parser.parse_lines(iter(view.readline, b""), Batch(view[:60], end - start))


def parse_part(parser: Parser, part: Part, stream: BinaryIO | None = None) -> Iterator[Batch]:
    path, start, end = part
    with nullcontext(stream) if stream else open(path, "rb") as file:
        if end is not None:
            yield parse_range(parser, file, start, end)
            return
        done = 0
        for batch in parse_stream(parser, file, path):
            if file.seekable():  # Progress is in bytes on disk, not in bytes of text.
                batch.size, done = file.tell() - done, file.tell()
            yield batch


def split_file(path: str) -> list[Part]:
    """Cut a large file of plain UTF-8 lines into ranges. Any other file is one part."""
    if (size := os.path.getsize(path)) > CHUNK and Path(path).suffix.lower() not in OPENERS:
        with open(path, "rb") as file:
            head = file.read(BLOCK)
        if json.detect_encoding(head) not in ("utf-16", "utf-32") and not DOCUMENT.match(head):
            return [(path, at, min(at + CHUNK, size)) for at in range(0, size, CHUNK)]
    return [(path, 0, None)]


def list_files(path: Path, seen: set[Path]) -> Iterator[str]:
    """Yield a folder's files in path order: none that is hidden, and none twice through links."""
    if (real := path.resolve()) not in seen:
        seen.add(real)
        if path.is_dir():
            for child in sorted(path.iterdir()):
                if not child.name.startswith("."):
                    yield from list_files(child, seen)
        elif path.is_file() or not path.exists():  # A broken link must fail, not vanish.
            yield str(path)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def work(parser: Parser, parts: list[Part], pipe: Connection, other_end: Connection) -> None:
    """Send each part's batches, then an empty list. A full pipe is what bounds the read-ahead."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()  # So that sending fails, and this process ends, if its parent dies.
    with suppress(ConnectionError):
        try:
            for part in parts:
                batches = parse_part(parser, part)
                while some := list(islice(batches, 256)):
                    pipe.send(some)
                pipe.send([])
        except Exception as error:
            pipe.send(error)


def receive(pipe: Connection) -> Iterator[Batch]:
    """Yield the batches of a worker's next part."""
    try:
        while isinstance(message := pipe.recv(), list) and message:
            yield from message
    except (EOFError, OSError):
        raise Failure("a parsing process died; if memory is short, try --jobs 1") from None
    if message:
        raise message


@dataclass
class Reader:
    """The tweets of a file, a folder or "-". Inside a `with` block, it yields lists of rows."""

    source: str
    parser: Parser = Parser()
    order: str | None = None  # "file" or "time"; None until the first tweet has told.
    strict: bool = False
    jobs: int | None = None
    quiet: bool = True
    stream: BinaryIO | None = None  # To be read in place of the source, which then only names it.

    def __post_init__(self) -> None:
        place = 0 if self.source == "-" else self.source
        mode = stat.S_IFIFO if self.stream else os.stat(place).st_mode
        self.live = not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))  # It cannot be read again.
        self.files, self.size = [self.source], 0
        if self.source == "-":
            self.stream, self.order = sys.stdin.buffer, self.order or "file"
        elif not self.live:
            self.files = list(list_files(Path(self.source), set()))
            self.size = sum(map(os.path.getsize, self.files))
        elif not self.stream:  # A named pipe.
            self.order = self.order or "file"
        self.tally = Tally()
        self.workers: list[Process] = []

    def __enter__(self) -> Reader:
        """Start the workers now, so that they parse while the caller gets ready."""
        jobs = self.jobs or min(usable_cores(), 8, self.size // CHUNK)
        self.parts: list[Part] = [(path, 0, None) for path in self.files]
        self.batches: Iterator[Iterator[Batch]] = (
            parse_part(self.parser, part, self.stream) for part in self.parts
        )
        if jobs > 1 and self.size > CHUNK:
            parts = [part for path in self.files for part in split_file(path)]
            pipes = [self.start_worker(parts[i::jobs]) for i in range(min(jobs, len(parts)))]
            self.parts, self.batches = parts, map(receive, cycle(pipes))
        return self

    def start_worker(self, parts: list[Part]) -> Connection:
        from multiprocessing import Pipe, Process

        ours, theirs = Pipe()
        worker = Process(target=work, args=(self.parser, parts, theirs, ours), daemon=True)
        worker.start()
        self.workers.append(worker)
        theirs.close()
        return ours

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.kill()
            worker.join()

    def __iter__(self) -> Iterator[list[Row]]:
        held: list[Row] = []
        with progress_bar(self.quiet, self.size or None, "B") as advance:
            for (path, _, _), batches in zip(self.parts, self.batches, strict=False):
                for batch in batches:
                    advance(batch.size)
                    if self.strict and batch.damage:
                        del batch.rows[batch.damage[0][1] :]
                    self.tally.add(batch, path)
                    if self.order is None and batch.rows:
                        self.order = "time" if batch.searched else "file"
                    if self.order == "time":
                        held += batch.rows
                    elif batch.rows:
                        yield batch.rows
                    if self.strict and batch.damage:
                        raise Failure(f"{self.tally.faults[0]}; without --strict it is passed over")
        self.tally.require_tweets()
        held.sort(key=itemgetter(0))
        yield from (held[at : at + 4096] for at in range(0, len(held), 4096))


@dataclass
class Tally:
    """What has been read so far."""

    tweets: int = 0
    notices: int = 0
    damaged: int = 0
    faults: list[str] = field(default_factory=list)  # The first five, as FILE:LINE: cause.
    start: bytes = b""  # How the input starts.
    tagged: bool = False  # Whether any tweet had a hashtag.
    path: str = ""  # The latest file, and the lines read from it.
    lines: int = 0

    def add(self, batch: Batch, path: str) -> None:
        before = self.lines if path == self.path else 0
        for line, _, cause in batch.damage[: 5 - len(self.faults)]:
            self.faults.append(f"{path}:{before + line}: {cause}")
        self.path, self.lines = path, before + batch.lines
        self.tweets += len(batch.rows)
        self.notices += batch.notices
        self.damaged += len(batch.damage)
        self.start = self.start or batch.start
        self.tagged = self.tagged or any(row[1] for row in batch.rows)

    def require_tweets(self) -> None:
        if self.damaged and not self.tweets:
            starts = f"the input starts {to_text(self.start)!a}"
            raise NoTweets(f"no tweets ({self.faults[0]}); {starts}; give {FORMATS}")

    def summary(self, late: int = 0, order: str | None = None) -> str:
        counts = f"tweets: {self.tweets}, late: {late}, notices: {self.notices}"
        lines = [*self.faults, f"{counts}, damaged: {self.damaged}"]
        if order == "time":
            lines.append("The tweets were taken in time order; --order file keeps the file's.")
        if self.tweets and not self.tagged:
            lines.append("No tweet had any hashtag: were they stored without their entities?")
        if late * 20 > self.tweets:
            lines.append(
                "Over 1 in 20 tweets were late. Is the input newest first, are files out of order, "
                "or is one tweet dated far in the future? Try --order time."
            )
        return "\n".join(lines)


# Window: from rows to a graph and its average degree.


def hundredths(nodes: int, edges: int) -> int:
    """Return 2 * edges / nodes, truncated in integer arithmetic: as a float, 2.3 is 2.2999…"""
    return 200 * edges // nodes if nodes else 0


def format_degree(nodes: int, edges: int) -> str:
    whole, fraction = divmod(hundredths(nodes, edges), 100)
    return f"{whole}.{fraction:02}"


class HashtagWindow:
    """The hashtag graph of the last `seconds` seconds. An edge exactly that old is still in it.

    >>> window = HashtagWindow(60)
    >>> window.add(0, ["Spark", "Apache"])
    >>> window.add(5, ["Apache", "Hadoop", "Storm"])
    >>> window.average_degree, window.graph.degree["Apache"]
    ('2.00', 3)
    """

    def __init__(self, seconds: int = 60, ignore_case: bool = False) -> None:
        try:
            import networkx  # Here, because reading does not need it and it is slow to import.
        except ImportError:
            raise Failure("networkx is missing; run: python -m pip install networkx") from None
        self.seconds, self.ignore_case = seconds, ignore_case
        self.graph: networkx.Graph[str] = networkx.Graph()  # Each edge has its `last_seen`.
        self.edges = 0  # The graph's edges, which networkx would count node by node.
        self.clock = 0  # The newest time so far.
        self.late = 0  # Tweets that were already older than the window.
        self._tweets: dict[int, list[Collection[str]]] = {}  # Those with a pair, by time.
        self._times: list[int] = []  # A heap of the keys of `_tweets`.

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
        tags = tuple(dict.fromkeys(map(str.casefold, tags) if self.ignore_case else tags))
        if len(tags) < 2:
            return
        if time not in self._tweets:
            self._tweets[time] = []
            heappush(self._times, time)
        self._tweets[time].append(tags)
        graph = self.graph
        for a, b in combinations(tags, 2):
            if not graph.has_edge(a, b):
                graph.add_edge(a, b, last_seen=time)
                self.edges += 1
            elif (edge := graph.get_edge_data(a, b))["last_seen"] < time:
                edge["last_seen"] = time

    def advance(self, time: int) -> None:
        """Move the clock forward, and undo the tweets that fall out of the window."""
        self.clock = max(self.clock, time)
        graph, degree = self.graph, self.graph.degree
        while self._times and self._times[0] < self.clock - self.seconds:
            expired = heappop(self._times)
            for tags in self._tweets.pop(expired):
                for a, b in combinations(tags, 2):
                    if (edge := graph.get_edge_data(a, b)) and edge["last_seen"] == expired:
                        graph.remove_edge(a, b)
                        self.edges -= 1
                for tag in tags:
                    if tag in graph and not degree[tag]:
                        graph.remove_node(tag)


def degree_lines(window: HashtagWindow, rows: Iterable[Row]) -> str:
    """Feed the window, and return the average degree after each row, a line each."""
    lines, line = [], window.average_degree + "\n"
    for time, tags, _ in rows:
        if time != window.clock or len(tags) > 1:  # Most tweets can change nothing.
            window.add(time, tags)
            line = window.average_degree + "\n"
        lines.append(line)
    return "".join(lines)


def sample_every(step: int, window: HashtagWindow, rows: Iterable[Row]) -> Iterator[Point]:
    """Feed the window, and describe it at each multiple of `step` as the clock gets there."""
    tick = 0  # The next one due, once there has been a tweet.
    for time, tags, _ in rows:
        while tick <= time:
            if tick:
                window.advance(tick)
                yield tick, len(window.graph), window.edges
            tick = tick + step if window.edges else (time // step + 1) * step
        window.add(time, tags)
    if tick:
        window.advance(tick)
        yield tick, len(window.graph), window.edges


def series_lines(points: Iterable[Point]) -> Iterator[str]:
    """Yield the CSV of a series. Of a run of empty graphs, only the first gets a row."""
    yield "time,nodes,edges,average_degree\n"
    before = None
    for tick, nodes, edges in points:
        if edges or before != 0:
            yield f"{format_time(tick)},{nodes},{edges},{format_degree(nodes, edges)}\n"
        before = edges


# Output: never over tweets, and never half written.

DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")
PACKED = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"PAR1")


def protect_tweets(path: str, sources: Iterable[str], ours: str | None = None) -> None:
    """Refuse an OUT that is or may be tweets. The pattern `ours` knows an earlier output."""
    target = Path(os.path.realpath("/dev/stdout" if path == "-" else path))
    for source in sources:
        if source != "-" and target.is_relative_to(os.path.realpath(source)):
            if os.path.isdir(source) or target.is_file():
                raise Failure(f"{path} is the input, or lies inside it; choose another OUT")
    if target.is_file() and os.path.getsize(target) and not is_descriptor(path):
        with open(target, "rb") as file:
            head = file.read(4096)
        text = head.decode(json.detect_encoding(head), "replace").lstrip(SPACE)
        packed = head.startswith(PACKED) or target.suffix.lower() in OPENERS
        if packed or text.startswith(("{", "[")) or "created_at" in text:
            if not (ours and re.match(ours, text)):
                raise Failure(f"{path} looks like tweets; give IN first, then another OUT")


def is_descriptor(path: str) -> bool:
    return path == "-" or bool(DESCRIPTOR.fullmatch(path))


@contextmanager
def open_output(path: str, live: bool = False) -> Iterator[BinaryIO]:
    """Open OUT. A regular file is replaced only if the block succeeds, unless the run is live."""
    if is_descriptor(path) or (os.path.exists(path) and not os.path.isfile(path)):
        with open(1 if path == "-" else path, "ab", closefd=path != "-") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not os.access(target, os.W_OK):
        raise Failure(f"{path} is read-only; choose another OUT")
    draft = target if live else target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "wb") as file:
            if target.exists() and not live:
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except NoTweets:
        open(target, "ab").close()  # The challenge's harness compares files, so there must be one.
        raise
    finally:
        if not live:
            draft.unlink(missing_ok=True)


@contextmanager
def progress_bar(quiet: bool, total: int | None, unit: str) -> Iterator[Callable[[int], Any]]:
    """Give a function that counts work done. After a second, a terminal shows it as a bar."""
    if quiet or not os.isatty(2) or not find_spec("tqdm"):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, unit_scale=True, delay=1, leave=False) as bar:
        yield bar.update


# Command line.

EXAMPLES = """examples:
  average-degree tweets.txt output.txt
  average-degree hourly_files/ series.csv --every 10m --window 1h
  cat live | average-degree - - --every 10s

D is seconds, or a number and a unit: 90s, 10m, 2h, 7d."""
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
CURES = {ENOENT: "check the path", ENOSPC: "free some space", EACCES: "check its permissions"}


def duration(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12})([smhd]?)", text)
    if not match or (seconds := int(match[1]) * UNITS[match[2]]) > YEAR_2200:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 90, 10m, 2h or 7d (to 230 years)")
    return seconds


def positive(text: str, convert: Callable[[str], int] = int) -> int:
    if (number := convert(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} must be more than 0")
    return number


def command_line(about: str | None, examples: str, **out: Any) -> argparse.ArgumentParser:
    """Return the arguments of any command that reads tweets into a window."""
    parser = argparse.ArgumentParser(
        description=about and about.splitlines()[0],
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("source", metavar="IN", help=f"a file, a folder, or - for standard input: {FORMATS}")
    add("out", metavar="OUT", **(out or {"help": "a file, or - for standard output"}))
    add("--window", metavar="D", type=duration, help="how long an edge lives (default: 60s)")
    add("--order", choices=["file", "time"], help="default: time for search results, else file")
    add("--ignore-case", action="store_true", help="compare hashtags case-folded")
    add("--strict", action="store_true", help="stop at the first damaged record")
    add("--jobs", metavar="N", type=positive, help="parsing processes (default: as needed)")
    add("--quiet", action="store_true", help="no summary and no progress bar")
    return parser


def open_reader(args: argparse.Namespace, parser: Parser) -> Reader:
    quiet = args.quiet or (args.out == "-" and os.isatty(1))  # A bar would garble the lines.
    return Reader(args.source, parser, args.order, args.strict, args.jobs, quiet)


def open_window(args: argparse.Namespace, step: int = 0) -> HashtagWindow:
    return HashtagWindow(max(60, step) if args.window is None else args.window, args.ignore_case)


def run(command: Callable[[argparse.Namespace], str], parser: argparse.ArgumentParser) -> int:
    """Run a command and print its summary, or else one line. Return the exit status."""
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"{parser.prog}: terminated"))
    gc.disable()  # Nothing here makes cycles, and looking for them takes a third of the time.
    try:
        if (summary := command(args)) and not args.quiet:
            print(summary, file=sys.stderr)
        return 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except OSError as error:
        cure = CURES.get(error.errno or 0, "check the paths and the disk")
        message = f"{error}; {cure}"
    except MemoryError:
        message = "out of memory; try a shorter --window, or --order file"
    except Exception as error:
        message = str(error) if isinstance(error, Failure) else f"unexpected {error!r}"
    finally:
        gc.freeze()  # Nor need Python take the graph apart on its way out.
    print(f"{parser.prog}: {message}", file=sys.stderr)
    return 1


def write_degrees(args: argparse.Namespace) -> str:
    reader = open_reader(args, Parser())
    protect_tweets(args.out, [args.source, *reader.files])
    with reader:
        window = open_window(args, args.every or 0)
        if args.every:
            texts = series_lines(sample_every(args.every, window, chain.from_iterable(reader)))
        else:
            texts = (degree_lines(window, rows) for rows in reader)
        with open_output(args.out, reader.live) as out:
            for text in texts:
                out.write(text.encode())
                if reader.live:
                    out.flush()
    return reader.tally.summary(window.late, reader.order)


def main() -> int:
    parser = command_line(__doc__, EXAMPLES)
    parser.add_argument(
        "--every",
        metavar="D",
        type=lambda text: positive(text, duration),
        help="write a CSV with a row every D; the default window is then at least D",
    )
    return run(write_degrees, parser)


if __name__ == "__main__":
    sys.exit(main())
