#!/usr/bin/env python3
"""Write the rolling average degree of a hashtag graph, one line per tweet.

    python average_degree.py tweets.txt output.txt

Two hashtags are joined when a tweet holds both, until the newest such tweet is over 60 s old.
Only networkx is required: msgspec and zlib-ng add speed, and `tweet_formats` other tools' files.

The challenge's answer is (1) the window and (2) the program that feeds it. The rest gets tweets in
and lines out: (3) records, (4) parsing, (5) bytes, (6) files, (7) the reader, (8) output.
"""

from __future__ import annotations

import argparse
import codecs
import filecmp
import gc
import io
import json
import mmap
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cache, lru_cache, partial
from heapq import heappop, heappush
from importlib import import_module
from itertools import chain, combinations, compress, count, cycle, islice, pairwise
from operator import itemgetter, methodcaller
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any, BinaryIO, NamedTuple, TypedDict, cast

__all__ = ["Damaged", "Failure", "HashtagWindow", "Parser", "Reader", "parse_stream", "parse_time"]

Json = dict[str, Any]
Tags = tuple[str, ...]
Row = tuple[int, Tags, Any]  # A tweet's time, its hashtags, and whatever `extract` made of it.
Sample = tuple[int, int, int]  # A tick, and the graph's nodes and edges at that tick.

# 1. The window.


class HashtagWindow:
    """The hashtag graph of the last `seconds` seconds. An edge exactly that old is still in it.

    >>> window = HashtagWindow(60)
    >>> window.add(0, ["Spark", "Apache"])
    >>> window.add(5, ["Apache", "Hadoop", "Storm"])
    >>> window.average_degree, window.graph.degree["Apache"]
    ('2.00', 3)
    """

    def __init__(self, seconds: int = 60, ignore_case: bool = False) -> None:
        if isinstance(seconds, str) or seconds < 0:
            raise TypeError(f"a window is a number of seconds, such as 300, not {seconds!r}")
        try:
            import networkx  # Here, because reading does not need it and it is slow to import.
        except ImportError:
            raise Failure("networkx is missing; run: python -m pip install networkx") from None
        self.seconds, self.ignore_case = seconds, ignore_case
        self.graph: networkx.Graph[str] = networkx.Graph()  # Each edge has its `last_seen`.
        self.edges = 0  # The graph's edges, which networkx would count node by node.
        self.clock = 0  # The newest time so far.
        self.late = 0  # Tweets that were already older than the window.
        self.first_late = (0, 0)  # The time of the first of those, and the clock then.
        self._tweets: dict[int, list[Tags]] = {}  # Those with a pair, by time.
        self._times: list[int] = []  # A heap of the keys of `_tweets`.

    @property
    def average_degree(self) -> str:
        return format_degree(len(self.graph), self.edges)

    def add(self, time: int, tags: Collection[str]) -> None:
        """Move the clock, and join each pair of a tweet's hashtags unless it is late."""
        if time > self.clock:
            self.advance(time)
        elif time < self.clock - self.seconds:
            self.first_late = self.first_late if self.late else (time, self.clock)
            self.late += 1
            return
        tags = tuple(dict.fromkeys(map(str.casefold, tags) if self.ignore_case else tags))
        if len(tags) < 2:
            return
        if time not in self._tweets:
            heappush(self._times, time)
        self._tweets.setdefault(time, []).append(tags)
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
        while self._times and self._times[0] < self.clock - self.seconds:
            graph, degree, expired = self.graph, self.graph.degree, heappop(self._times)
            for tags in self._tweets.pop(expired):
                for a, b in combinations(tags, 2):
                    if (edge := graph.get_edge_data(a, b)) and edge["last_seen"] == expired:
                        graph.remove_edge(a, b)
                        self.edges -= 1
                for tag in tags:
                    if tag in graph and not degree[tag]:
                        graph.remove_node(tag)


def format_degree(nodes: int, edges: int) -> str:
    """Return 2 * edges / nodes, truncated in integer arithmetic: as a float, 2.3 is 2.2999…"""
    whole, hundredths = divmod(200 * edges // nodes if nodes else 0, 100)
    return f"{whole}.{hundredths:02}"


# 2. The program.


def write_degrees(args: argparse.Namespace) -> None:
    """Read IN into the window, and write a line for each tweet or, with --every, a time series."""
    with session(args, DEGREES_START, Parser(), args.every or 0) as (reader, window):
        with open_output(args.out, reader) as out:
            if args.every:
                texts = series_lines(sample_every(args.every, window, chain.from_iterable(reader)))
            else:
                texts = (degree_lines(window, rows) for rows in reader)
            for text in texts:
                out.write(text.encode())
                if reader.live:
                    out.flush()


def degree_lines(window: HashtagWindow, rows: Iterable[Row]) -> str:
    """Feed the window, and return the average degree after each row, a line each."""
    lines, line = [], window.average_degree + "\n"
    for time, tags, _ in rows:
        if time != window.clock or len(tags) > 1:  # Most tweets can change nothing.
            window.add(time, tags)
            line = window.average_degree + "\n"
        lines.append(line)
    return "".join(lines)


def sample_every(step: int, window: HashtagWindow, rows: Iterable[Row]) -> Iterator[Sample]:
    """Feed the window, and describe it at each multiple of `step` as the clock gets there."""
    tick = 0  # The next one due, once there has been a tweet.
    for time, tags, _ in rows:
        while tick <= time:
            if tick:
                window.advance(tick)
                yield tick, len(window.graph), window.edges
            tick = tick + step if window.edges else (time // step + 1) * step
        if time != window.clock or len(tags) > 1:
            window.add(time, tags)
    if tick:
        window.advance(tick)
        yield tick, len(window.graph), window.edges


def series_lines(samples: Iterable[Sample]) -> Iterator[str]:
    """Yield the CSV of a series. Of a run of empty graphs, only the first gets a row."""
    yield "time,nodes,edges,average_degree\n"
    before = None
    for tick, nodes, edges in samples:
        if edges or before != 0:
            yield f"{format_time(tick)},{nodes},{edges},{format_degree(nodes, edges)}\n"
        before = edges


# 3. Records.


class Failure(Exception):
    """Ends the run. Its message is one line that gives the cause and the cure."""


class NoTweets(Failure):
    """The input held damaged records and nothing else."""


class Damaged(ValueError):
    """One record cannot be used. The run goes on."""


MAX_HASHTAGS = 500
END_OF_TIME = 7_258_118_400  # The year 2200.
NOTICES = """limit delete scrub_geo status_withheld user_withheld disconnect warning info friends
    drop undrop withheld tweet_edit post_edit user_delete user_undelete user_suspend user_unsuspend
    user_protect user_unprotect user_profile_modification kind commit payload error""".split()
DATED = {"action", "event", "screen_name", "username"}  # Notices that have a `created_at` too.
REFERENCES = ("referenced_tweets", "referenced_posts")
UNUSUAL = {*DATED, *REFERENCES}  # A tweet with none of these has no need of `unwrap`.
CONTENT = re.compile(r"(?i).*(text|content|tags)$|(body|tweets?|retweeted_status)$")  # As keys.
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
CLOCK = r"(?P<T>(?:[01]?\d|2[0-3]):\d\d:\d\d)(?:[.,]\d+)? *"
ZONE = r"(?:Z|UTC|GMT|(?P<H>[+-]\d\d):?(?P<M>[0-5]\d)?)?"
V1_TIME = re.compile(rf"\w+ +(?P<m>[a-z]+) +(?P<d>\d\d?) +{CLOCK}{ZONE} +(?P<Y>\d{{4}})", re.I)
ISO_TIME = re.compile(rf"(?P<Y>\d{{4}})-(?P<m>\d\d?)-(?P<d>\d\d?)[T ]{CLOCK}{ZONE}", re.I)


@lru_cache(maxsize=4096)
def parse_time(text: str) -> int:
    """Return whole seconds since 1970, from Twitter's spelling or ISO 8601, in any locale."""
    with suppress(ValueError):  # No such day.
        if text[13:17:3] == "::" and "00" < text[17:19] < "60" and text[18:19].isdigit():
            return parse_time(f"{text[:17]}00{text[19:]}") + int(text[17:19])  # A minute is cached.
        if match := V1_TIME.fullmatch(text.strip()) or ISO_TIME.fullmatch(text.strip()):
            month = name if (name := match["m"]).isdigit() else MONTHS.index(name.lower()) + 1
            iso = "{Y}-{0:0>2}-{d:0>2}T{T:0>8}{H:+>3}:{M}".format(month, **match.groupdict("00"))
            if 0 <= (time := int(datetime.fromisoformat(iso).timestamp())) < END_OF_TIME:
                return time
    raise Damaged(f"no readable time between 1970 and 2200 in {text!a:.50}")


def format_time(time: int) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat()[:19] + "Z"


def listed_hashtags(tweet: Json) -> Tags | None:
    """Return the distinct hashtags in a tweet's own entities, or None if it has no entities."""
    longer = tweet.get("extended_tweet") or tweet.get("note_tweet") or tweet.get("note_post")
    if type(longer) is not dict or (entities := longer.get("entities")) is None:
        entities = tweet.get("entities")
    if not (entries := entities.get("hashtags") if type(entities) is dict else entities):
        return None if entities is None else ()
    if type(entries) not in (list, dict) or entries is entities:
        raise Damaged("its entities hold no list of hashtags")
    entries = [entries] if type(entries) is dict else entries
    tags = [(e.get("text") or e.get("tag")) if type(e) is dict else e for e in entries]
    return tuple({tag: None for tag in tags if tag and type(tag) is str})


def hashtags(tweet: Json, find: Callable[[Json], Any] = listed_hashtags) -> Any:
    """A retweet's own hashtags are cut short: take its original's, unless `find` gives None."""
    original = tweet.get("retweeted_status")
    tags = find(original) if original and isinstance(original, dict) else None
    return (find(tweet) or ()) if tags is None else tags


def inner(record: Json, key: str) -> Json:
    return value if isinstance(value := record.get(key), dict) else {}


def objects(record: Json, *keys: str) -> list[Json]:
    """Return the objects in the lists under some keys."""
    return [o for k in keys if type(record.get(k)) is list for o in record[k] if type(o) is dict]


def is_notice(record: Json, marks: Iterable[str]) -> bool:
    """Return whether a record has one of the marks, and nothing of a tweet in it."""
    keys = {key for key, value in record.items() if value is not None and key[:1] != "_"}
    reply = {"title", "detail"} <= keys or set() < keys <= {"errors", "meta"}
    parts = [record, inner(record, "entities"), inner(record, "payload"), *objects(record, *keys)]
    content = (type(part[key]) for part in parts for key in filter(CONTENT.match, part))
    return (reply or not keys.isdisjoint(marks)) and {str, list, dict}.isdisjoint(content)


def unwrap(record: Any, originals: Json | None = None) -> Iterator[Json | Damaged | None]:
    """Yield the tweets in a JSON value, None for a notice, and any damage. A v2 retweet gets its
    original as `retweeted_status`, and any v2 tweet its page's `includes`."""
    if type(record) is list and (not record or type(record[0]) is dict):
        yield from chain(*map(unwrap, record)) if record else [None]
    elif type(record) is not dict:
        yield record if isinstance(record, Damaged) else Damaged("not a JSON object")
    elif record.get("created_at") is not None:
        for link in () if UNUSUAL.isdisjoint(record) else objects(record, *REFERENCES):
            if link.get("type") == "retweeted" and not record.get("retweeted_status"):
                record["retweeted_status"] = (originals or {}).get(str(link.get("id")), link)
        tweet = record if type(record["created_at"]) is str else Damaged("created_at is not text")
        yield tweet if DATED.isdisjoint(record) or not is_notice(record, DATED) else None
    elif isinstance(data := record.get("data"), list | dict) and originals is None:
        includes = inner(record, "includes")
        originals = {str(other.get("id")): other for other in objects(includes, "tweets", "posts")}
        for item in data if data and isinstance(data, list) else [data]:
            if type(item) is dict:
                item["includes"] = includes or None
            yield from unwrap(item, originals)
    elif post := bluesky_tweet(record):
        yield post
    else:
        yield None if is_notice(record, chain(NOTICES, DATED)) else Damaged("no created_at")


def bluesky_tweet(frame: Json) -> Json | None:
    """Reshape a new post as a tweet, at the server's time: `createdAt` is its author's claim."""
    event = inner(frame, "commit") or inner(frame, "payload")
    if (event.get("operation"), event.get("collection")) != ("create", "app.bsky.feed.post"):
        return None
    post, time = inner(event, "record"), str(event.get("time"))
    if isinstance(micros := frame.get("time_us"), int | float) and 0 <= micros < END_OF_TIME * 1e6:
        time = format_time(int(micros) // 10**6)
    tags = [f.get("tag") for facet in objects(post, "facets") for f in objects(facet, "features")]
    tags += post["tags"] if isinstance(post.get("tags"), list) else []
    tweet = {"created_at": time, "text": post.get("text"), "entities": {"hashtags": tags}}
    return tweet | {"user": {"id": frame.get("did", event.get("did"))}, "lang": post.get("langs")}


# 4. Parsing.

Record = tuple[int, Any]  # A line's number, and a JSON value on it or else its Damaged.
SPACE = " \t\r\n\ufeff"
GAP = re.compile(rf"[{SPACE}]*(\[[{SPACE}]*(?={{))?")  # Between values, perhaps opening an array.
ARRAY_STEP = re.compile(rf"[{SPACE}]*(?:(,)[{SPACE}]*|\])")
# Python's json has the last word on what parses. Unlike msgspec it takes half an emoji, NaN and
# raw control characters. Digits are cut where int() would refuse them.
LENIENT: Json = {"strict": False, "parse_constant": lambda _: None}
raw_decode = json.JSONDecoder(**LENIENT, parse_int=lambda digits: int(digits[:600])).raw_decode
to_text = methodcaller("decode", "utf-8", "surrogateescape")  # Distinct bytes stay distinct.


def within(places: str, *keys: str) -> list[str]:
    return [f"{place}.{key}" for place in places.split() for key in keys]


def record_keys(schema: Sequence[str]) -> list[str]:
    """Return the dotted keys that part 3 reads, and `schema`, wherever a tweet can be."""
    tags, marks = within("entities.hashtags", "text", "tag"), ["limit.track", "delete.status"]
    own = [*tags, *within("extended_tweet note_tweet note_post", *tags), *schema]
    links = within("referenced_tweets referenced_posts", "type", "id", *own)
    tweet = ["created_at", *own, *links, *within("retweeted_status", *own), *DATED, *marks]
    return [*tweet, *within("data", *tweet), *within("includes.tweets includes.posts", "id", *own)]


@cache
def shape_of(*keys: str) -> Any:
    """Return a type that has msgspec decode these dotted keys, whole, and skip all the others."""
    children: dict[str, list[str]] = {}
    for name, _, rest in (key.partition(".") for key in keys):
        children.setdefault(name, []).append(rest)
    fields = {name: Any if "" in rest else shape_of(*rest) for name, rest in children.items()}
    shape = TypedDict("shape", fields, total=False) | str | None  # type: ignore[operator]
    return Any if "" in keys else shape | list[shape]  # type: ignore[valid-type]


@cache
def quick_decoders(schema: tuple[str, ...]) -> list[Callable[[bytes], Any]]:
    """Return the fastest functions at hand that decode a value: for the schema, and whole."""
    if msgspec := library("msgspec.json"):
        return [msgspec.Decoder(shape_of(*record_keys(schema))).decode, msgspec.decode]
    decode = json.JSONDecoder(**LENIENT).decode
    return [lambda line: decode(to_text(line))] * 2


@cache
def library(*names: str) -> Any:
    """Return the first of some optional modules that can be imported, or None."""
    for name in names:
        with suppress(ImportError):
            return import_module(name)


def json_values(text: str, name: str = "") -> Iterator[Record]:
    """Yield each value in a text, or in its arrays of objects, with the line where it starts."""
    line, start, end, step = 1, 0, 0, None  # A step is what leads to an array's next item.
    try:
        while (step and step[1]) or ((step := GAP.match(text, end)) and step.end() < len(text)):
            line, start = line + text.count("\n", start, step.end()), step.end()
            value, end = raw_decode(text, start)
            yield line, value
            if step[1] and not (step := ARRAY_STEP.match(text, end)):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, end)
            end = max(end, step.end())
    except (json.JSONDecodeError, RecursionError) as error:
        place = f"{name}:{getattr(error, 'lineno', line)}"
        raise Failure(f"{place}: the JSON breaks off: {error}; repair it there") from None


def is_plain(value: Any) -> bool:
    """Return whether a value is tweets, amid a stream's notices. If not, any key may matter."""
    if isinstance(value := value.get("data", value) if type(value) is dict else value, list):
        return all(is_plain(one) or inner(one, "limit") or inner(one, "delete") for one in value)
    return "created_at" in value and DATED.isdisjoint(value)


def line_records(lines: Iterable[bytes], schema: tuple[str, ...]) -> Iterator[Record]:
    """Yield the values on each line, which counts only if all of it parses."""
    decode, decode_whole = quick_decoders(schema)
    for number, line in enumerate(lines, 1):
        try:
            record = decode(line)
            plain = "created_at" in record and record.keys().isdisjoint(DATED)
            yield number, record if plain or is_plain(record) else decode_whole(line)
        except Exception:
            text = to_text(line).strip(SPACE)
            values = [(1, Damaged(m[1] if (m := LOST.search(text)) else "not JSON, or cut off"))]
            with suppress(Failure):
                values = list(json_values(text)) if text[-1:] in "}]" else values
            yield from ((number, value) for _, value in values)


class Fault(NamedTuple):
    line: int  # Counted from 1 within its batch.
    rows_before: int
    cause: str


@dataclass
class Batch:
    """What some consecutive lines held."""

    lines: int = 0
    size: int = 0  # Their bytes, for the progress bar.
    rows: list[Row] = field(default_factory=list)
    damage: list[Fault] = field(default_factory=list)
    notices: int = 0
    start: bytes = b""  # How their file starts.
    collection: bool = False  # Whether their file is no stream, and so must be sorted.
    remarks: dict[str, int] = field(default_factory=dict)  # For windows under so many seconds.


@dataclass(frozen=True)
class Parser:
    """Turns records into rows. It travels to worker processes, so its functions must pickle."""

    schema: tuple[str, ...] = ()  # Dotted keys that the functions need, as in "user.name".
    extract: Callable[[Json], Any] | None = None  # Makes a row's third value; may raise Damaged.
    find_tags: Callable[[Json], Tags] = hashtags
    columns: Sequence[str] = ()  # For other tools' files: each ROLE=NAME,
    time_format: str | None = None  # and how times are spelt.

    def take(self, records: Iterable[Record], batch: Batch) -> Batch:
        """Count each record in the batch: as its tweets, as a notice or as damage."""
        find_tags, extract, rows, last = self.find_tags, self.extract, batch.rows, object()
        for line, record in records:
            if record == last:  # In a busy second, most tweets differ in no key that was decoded.
                rows.append(rows[-1])
                continue
            bare = type(record) is dict and type(record.get("created_at")) is str
            for item in (record,) if bare and record.keys().isdisjoint(UNUSUAL) else unwrap(record):
                try:
                    if isinstance(item, dict):
                        time, tags = parse_time(item["created_at"]), find_tags(item)
                        if len(tags) <= MAX_HASHTAGS:
                            rows.append((time, tags, extract and extract(item)))
                            last = last if extract else item
                            continue
                        item = Damaged(f"over {MAX_HASHTAGS} distinct hashtags")
                except Damaged as damage:
                    item = damage
                batch.notices += item is None
                batch.damage += [Fault(line, len(rows), str(item))] if item else []
        return batch

    def parse(self, lines: list[bytes], whole: bool, name: str, known: Iterable[Record]) -> Batch:
        batch = self.take(known or line_records(lines, self.schema), Batch(len(lines)))
        if whole and batch.damage:  # Once more, to find the line of each fault.
            return self.take(json_values(to_text(lines[0]), name), Batch())
        return batch


# 5. Bytes.

Text = tuple[list[bytes], bool]  # Some lines; and whether that is a whole file, as one "line".
BLOCK = 1 << 20  # One read from a stream.
MAX_RECORD = 256 << 20
TOO_LONG = "one record is over the limit of 256 MB; write a tweet per line, as jq -c '.[]' does"
DOCUMENT = re.compile(rb"[\s\xef\xbb\xbf]*(\[\s*\{|\[\s+\]|\{[ \t\r]*\n)")  # To be parsed whole.
TOO_SHORT = re.compile(rb"(?s:.{,9})|.{,262}|[\s\xef\xbb\xbf]{,9999}(\[\s{,9999}|\{[ \t\r]{,99})?")
BUNDLE = re.compile(rb"PK\x03\x04|(?s:.{257})ustar[\0 ]")  # A zip or a tar.
LOST = re.compile(r"\0(compressed data .*)")  # How `unpack` ends a line that it cannot finish.
GZIP = rb"\x1f\x8b\x08[\0\1\4\x08\t\x0c\x10\x18](?s:....)[\0\2\4][\0-\x13\xff]"
PACKINGS = {  # How a member starts, its decompressor, and the modules that may have that.
    re.compile(GZIP): ("decompressobj", "zlib_ng.zlib_ng", "zlib"),
    re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"): ("BZ2Decompressor", "bz2"),
    re.compile(rb"\xfd7zXZ\0"): ("LZMADecompressor", "lzma"),
    re.compile(rb"\x28\xb5\x2f\xfd"): ("ZstdDecompressor", "compression.zstd", "backports.zstd"),
}


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return enough of a stream's start to tell what it is, and all its blocks."""
    head = b""
    while TOO_SHORT.fullmatch(head) and (block := next(blocks, None)) is not None:
        head += block
    return head, chain([head], blocks)


def pieces(blocks: Iterator[bytes], start: re.Pattern[bytes], first: bytes) -> Iterator[bytes]:
    """Cut before each member's start, and at first finely, since a fault spoils a whole piece."""
    for block, step in zip(blocks, chain([8192, 65536], cycle([2**20])), strict=False):
        while first in block[-9:] and (more := next(blocks, b"")):
            block += more
        cuts = sorted({0, *(match.start() for match in start.finditer(block)), len(block)})
        for a, b in pairwise(cuts):
            yield from (block[at : min(at + step, b)] for at in range(a, b, step))


def unpack(pieces: Iterator[bytes], start: re.Pattern[bytes]) -> Iterator[bytes]:
    """Yield each member's text. After one that is cut off or corrupt, go on with the next."""
    name, *modules = PACKINGS[start]
    if not (module := library(*modules)):
        raise Failure(f"this compression needs a package; run: python -m pip install {modules[-1]}")
    new = partial(getattr(module, name), *[31] * ("zlib" in modules))  # 31: with gzip's header.
    member, skipped = cast(Any, None), 0  # The bytes since the last text.
    for piece in chain(pieces, [b""]):
        running, starts = member and not member.eof, None
        with suppress(Exception):  # Within a member, a start is mere chance unless text follows.
            starts = start.match(piece) and not (running and b"\1" in new().decompress(piece))
        if (starts or not piece) and (running or skipped):
            yield b"\0compressed data ends early or is corrupt; %d bytes were skipped\n" % skipped
        member, skipped, running = (new(), 0, True) if starts else (member, skipped, running)
        skipped += (size := len(piece if running or skipped else piece.lstrip(b"\0")))  # Padding.
        try:
            while running and not member.eof and (text := member.decompress(piece, BLOCK)):
                piece, skipped = getattr(member, "unconsumed_tail", b""), 0
                yield text
            skipped = len(member.unused_data.lstrip(b"\0")) if running and member.eof else skipped
        except Exception:  # Each library has its own.
            member, skipped = None, max(skipped, size)


def read_texts(stream: Any, name: str, size: int = 0) -> Iterator[Text]:
    """Yield a stream's lines in UTF-8 as they arrive, or at its end a file to be parsed whole."""
    head, blocks = peek(iter(partial(getattr(stream, "read1", stream.read), size or BLOCK), b""))
    if start := next((start for start in PACKINGS if start.match(head)), None):
        head, blocks = peek(unpack(pieces(blocks, start, head[:1]), start))
    if BUNDLE.match(head):
        raise NoTweets(f"{name} is a zip, a tar or a workbook; unpack it, or save the sheet as CSV")
    if (encoding := json.detect_encoding(head)) in ("utf-16", "utf-32"):
        head, blocks = peek(map(str.encode, codecs.iterdecode(blocks, encoding, "replace")))
    whole, pending = bool(DOCUMENT.match(head)), bytearray()
    for block in filter(None, blocks if size else read_ahead(blocks, stream)):
        lines = [block] if whole else io.BytesIO(block).readlines()
        pending += lines[0]
        if len(pending) > MAX_RECORD + pending.endswith(b"\n"):
            raise Failure(f"{name}: {TOO_LONG}")
        if not whole and pending.endswith(b"\n"):
            lines[0] = bytes(pending)
            pending = bytearray(b"" if block.endswith(b"\n") else lines.pop())
            yield lines, False
    if pending:
        yield [bytes(pending)], whole


def read_ahead(blocks: Iterator[bytes], stream: Any) -> Iterator[bytes]:
    """Once a stream proves long, read and unpack it on a thread while the caller parses."""
    with suppress(Exception):  # A wider pipe, where there is one and the system allows it.
        library("fcntl").fcntl(stream, library("fcntl").F_SETPIPE_SZ, BLOCK)
    yield from islice(blocks, 40 if CORES > 1 else None)
    for block in islice(blocks, 1):
        queue: Queue[Any] = Queue(4)
        Thread(target=send, args=(chain([block], blocks), queue.put), daemon=True).start()
        yield from receive(queue.get)


def send(items: Iterable[Any], put: Callable[[Any], None]) -> None:
    """Pass items to another thread or process, and then None, or the error that ended them."""
    try:
        for item in chain(items, [None]):
            put(item)
    except Exception as error:
        put(error)


def receive(get: Callable[[], Any]) -> Iterator[Any]:
    try:
        while (item := get()) is not None and not isinstance(item, Exception):
            yield item
    except (EOFError, OSError):
        item = Failure("a parsing process died; if memory is short, try --jobs 1")
    if item:
        raise item


# 6. Files.

FORMATS = "Twitter v1.1, X API v2 or Bluesky Jetstream JSON"
CHUNK = 8 << 20  # One worker's share of a large file.
SEARCH_KEYS = ("author_id", "metadata", "full_text")  # The streaming API sends none of these.
CLUES = (*SEARCH_KEYS, "id_str", "user.id", "timestamp_ms")
TAG_IN_TEXT = re.compile(rb'text"\s*:\s*"(?:[^"\\]|\\.)*?(#\d*[^\0-@]|\\uff03|\xef\xbc\x83)')
OTHER_FIELD = re.compile(rb'(?i)"([\w.]*hashtag\w*|tags|\w*content|body|tweet\w*|message)"\s*:')
OTHER_FILE = re.compile(rb'(?i)^PAR1|"tweet archive"|(created|date|time)\w*("|\t|[,;]\S|\r?\n)')
ARCHIVE = b'"format": "tweet archive"'
Span = tuple[int, int] | None  # A range of a file's bytes, or else all of them.
Part = tuple[str, Span, bool]  # A path, a span, and whether the file may be another tool's.
Opening = tuple[list[tuple[Text, list[Record]]], int, bool, bool]  # A lone line is decoded once.


def examine(texts: Iterator[Text], parser: Parser, name: str, live: bool = False) -> Opening:
    """Read to a file's first tweet or, if that leaves doubt, to its thousandth. Return what was
    read, that tweet's time, whether the file is a collection, and whether it may be foreign."""
    read, look, keeper = list[Any](), Batch(), Parser(parser.schema + CLUES, extract=dict)

    def records() -> Iterator[Any]:
        """Take one more tweet or fault into `look`, and yield the record that it is from."""
        while not (live and look.rows) and look.lines < 10**5 and (text := next(texts, None)):
            look.lines += len(text[0])
            values = line_records(text[0], keeper.schema)
            read.append((text, kept := list(values) if len(text[0]) == 1 else []))
            for _, record in kept or values:
                for item in filter(None, unwrap(record)):
                    keeper.take([(0, item)], look)
                    yield record if type(record) is dict else {}

    found = islice(records(), 1000)
    if (wrapper := next((record for record in found if look.rows), None)) is None:
        return read, 0, False, bool(look.damage)
    data, (time, tags, first), foreign = wrapper.get("data"), look.rows[0], cast(Any, False)
    if not (tags or "entities" in first) and all("entities" not in look.rows[-1][2] for _ in found):
        head = b"".join(line for (lines, _), _ in read for line in lines)
        written = len(look.rows) >= 10 and TAG_IN_TEXT.search(head)
        foreign = written or parser.columns or OTHER_FIELD.search(head)
    elif not data and "author_id" in first:  # Half of a v2 page, with its `includes` apart?
        twin = re.sub(r"data_(\d*\.json)$", r"users_\1", name)
        apart = twin != name and os.path.exists(twin)
        foreign = apart or any(objects(record, "users", "tweets") for record in found)
    search = ("metadata", "full_text") if live or data else SEARCH_KEYS  # v2 streams have authors.
    collection = type(data) is list or any(first.get(key) is not None for key in search)
    if not (live or collection or "timestamp_ms" in first) and "id_str" in first:  # A timeline?
        ten = next((look.rows for _ in found if len(look.rows) >= 10), look.rows)[:10]
        times = [s for s, _, t in ten if "id_str" in t and "user" in t and "timestamp_ms" not in t]
        collection = len(times) == 10 and all(a > b for a, b in pairwise(times))
    return read, time, collection, bool(foreign)


def parse_stream(parser: Parser, stream: BinaryIO, name: str, span: Span = None) -> Iterator[Batch]:
    """Parse a binary stream to its end, each line as soon as it is complete."""
    texts, live, done = read_texts(stream, name), not stream.seekable(), 0
    read, time, collection, foreign = examine(texts, parser, name, live)
    head, theirs = b"".join(read[0][0][0]) if read else b"", None
    if foreign and (formats := library("tweet_formats")):  # It may decline.
        theirs = formats.read(sys.modules[__name__], parser, read, texts, name, span)
    elif foreign and (time or OTHER_FILE.search(head) and (head[:1] != b"{" or b"}" in head[-3:])):
        cure = "for other formats, install this script's project: python -m pip install ."
        raise NoTweets(f"{name} starts {to_text(head[:60])!a}, unlike {FORMATS}; {cure}")
    ours = (parser.parse(*text, name, some) for text, some in chain(read, zip(texts, cycle([()]))))
    for batch in theirs or (() if span and span[0] else ours):
        batch.start, batch.collection = head[:60], collection or bool(theirs)
        if not (live or batch.size):  # Progress is in bytes on disk, not in bytes of text.
            batch.size, done = stream.tell() - done, stream.tell()
        yield batch


def parse_part(parser: Parser, path: str, span: Span, foreign: bool) -> Iterator[Batch]:
    """Parse a file, or the lines that start within a span of it."""
    stdin: Any = path == "-" and getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    with nullcontext(stdin) if stdin else open(path, "rb", buffering=0) as file:
        if foreign or not span:
            yield from parse_stream(parser, file, path, span)
            return
        view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start, end = (at and (view.find(b"\n", at - 1) + 1 or len(view)) for at in span)
        if end - view.rfind(b"\n", 0, end - 1) - 2 > MAX_RECORD:
            raise Failure(f"{path}: {TOO_LONG}")
        (view := mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ)).seek(start)
        lines = compress(iter(view.readline, b""), numbers := count(1))  # Counts them as they pass.
        batch = parser.take(line_records(lines, parser.schema), Batch(size=end - start))
        batch.lines = next(numbers) - 1
        yield batch


def list_files(path: str, seen: set[str], real: str = "") -> Iterator[str]:
    """Yield a folder's files in path order: none that is hidden, and none twice through links."""
    if (real := real or os.path.realpath(path)) not in seen:
        seen.add(real)
        if os.path.isfile(path) or not os.path.exists(path):  # A broken link must fail, not vanish.
            yield path
        elif (index := Path(path, "index.json")).is_file() and ARCHIVE in index.read_bytes():
            yield str(index)  # It stands for all of a tweet archive.
        elif os.path.isdir(path):
            for name in sorted(name for name in os.listdir(path) if name[0] != "."):
                link = os.path.islink(child := os.path.join(path, name))
                yield from list_files(child, seen, "" if link else os.path.join(real, name))


# 7. The reader.

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
LATE = """The first late tweet is from {}, when the clock stood at {}. \
Is the input newest first or joined out of order, or a tweet dated far ahead? Try --order time."""
UNCUT = [*PACKINGS, DOCUMENT, re.compile(b"\xff\xfe|\xfe\xff")]  # Files that cannot be split.


def work(parser: Parser, parts: list[Part], pipe: Any, other_end: Any) -> None:
    """Send each part's batches, many at a time. A full pipe is what bounds the read-ahead."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()  # So that sending fails, and this process ends, if its parent dies.
    with suppress(ConnectionError):
        for batches in (parse_part(parser, *part) for part in parts):
            send(([batch, *islice(batches, 127)] for batch in batches), pipe.send)


@contextmanager
def parsing(parser: Parser, parts: list[Part], jobs: int) -> Iterator[Iterator[Iterator[Batch]]]:
    """Give each part's batches in turn. Several jobs start at once, while the caller gets ready."""
    workers = {}  # By our end of each one's pipe.
    try:
        for first in range(min(jobs, len(parts)) if jobs > 1 else 0):
            ours, theirs = (processes := library("multiprocessing")).Pipe()
            share = parser, parts[first::jobs], theirs, ours
            workers[ours] = processes.Process(target=work, args=share, daemon=True)
            workers[ours].start()
            theirs.close()
        received = (chain.from_iterable(receive(pipe.recv)) for pipe in cycle(workers))
        yield received if workers else (parse_part(parser, *part) for part in parts)
    finally:
        for worker in filter(methodcaller("is_alive"), workers.values()):
            worker.kill()
            worker.join()


@dataclass
class Tally:
    tweets: int = 0
    notices: int = 0
    damaged: int = 0
    faults: list[str] = field(default_factory=list)  # The first five, as FILE:LINE: cause.
    tagged: bool = False  # Whether any tweet had a hashtag.
    remarks: dict[str, int] = field(default_factory=dict)  # As in a batch.

    def add(self, other: Tally) -> None:
        self.tweets += other.tweets
        self.notices += other.notices
        self.damaged += other.damaged
        self.faults += other.faults[: 5 - len(self.faults)]
        self.tagged |= other.tagged
        self.remarks |= other.remarks

    def note(self, remark: str) -> None:
        self.remarks[remark] = END_OF_TIME + 1

    def summary(self, window: HashtagWindow | None = None) -> str:
        late, seconds = (window.late, window.seconds) if window else (0, END_OF_TIME)
        counts = f"tweets: {self.tweets}, late: {late}, notices: {self.notices}"
        lines = [*self.faults, f"{counts}, damaged: {self.damaged}"]
        if self.tweets and not self.tagged:
            lines.append("No tweet had any hashtag: were they stored without their entities?")
        if window and late >= 20:
            lines.append(LATE.format(*map(format_time, window.first_late)))
        return "\n".join(lines + [text for text, under in self.remarks.items() if seconds < under])


@dataclass
class Reader:
    """The tweets of files, folders or "-". Inside a `with` block, it yields lists of rows, once."""

    source: str | list[str]
    parser: Parser = Parser()
    order: str | None = None  # "file" or "time"; None leaves it to what the files are.
    strict: bool = False
    jobs: int | None = None
    quiet: bool = True
    files: list[str] = field(default_factory=list, init=False)
    places: set[str] = field(default_factory=set, init=False)  # Real paths of those, and folders.
    live: bool = field(default=False, init=False)  # Whether it is a pipe, which cannot be reread.
    tally: Tally = field(default_factory=Tally, init=False)
    _parsing: Any = field(default=None, init=False)
    _rows: Iterator[list[Row]] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        for name in map(str, self.source if isinstance(self.source, list) else [self.source]):
            if name == "-" and os.path.isfile(real := os.path.realpath("/dev/stdin")):
                name = name if os.lseek(0, 0, os.SEEK_CUR) else real
            os.stat(place := 0 if name == "-" else name)  # It must be there.
            self.live |= (pipe := not (os.path.isfile(place) or os.path.isdir(place)))
            self.files += [name] if pipe or name == "-" else list_files(name, self.places)

    def __enter__(self) -> Reader:
        sizes = {f: 0 if self.live or f == "-" else os.path.getsize(f) for f in self.files}
        total = sum(sizes.values())
        jobs = (self.jobs or min(CORES, 8, total // CHUNK)) if total > CHUNK else 1
        parts, limits = self._plan(sizes, jobs)
        self._parsing = parsing(self.parser, parts, jobs)
        batches = self._count(zip(parts, self._parsing.__enter__(), strict=False), total)
        self._rows = filter(None, self._arrange(batches, limits))
        return self

    def __exit__(self, *_: object) -> None:
        self._rows = None
        self._parsing.__exit__(None, None, None)

    def __iter__(self) -> Iterator[list[Row]]:
        rows, self._rows = self._rows, None
        if rows is None:
            raise RuntimeError("a Reader is read once, inside `with Reader(…) as reader:`")
        return rows

    def wait_for_tweet(self) -> bool:
        self._rows = self._rows and chain(list(islice(self._rows, 1)), self._rows)
        return bool(self.tally.tweets)

    def _plan(self, sizes: dict[str, int], jobs: int) -> tuple[list[Part], dict[str, int]]:
        """Return the parts in the order of reading, and for each file when the next one starts."""
        parts, starts = dict[str, list[Part]](), dict[str, int]()
        self.order = self.order or ("time" if len(sizes) > 1 and self.live else None)
        for path, size in sizes.items():
            with open(path if size else os.devnull, "rb") as file:
                large = jobs > 1 and size > CHUNK and not any(p.match(file.peek()) for p in UNCUT)
                if large or (len(sizes) > 1 and not self.order):
                    _, time, sort, other = examine(read_texts(file, path, 4096), self.parser, path)
                    starts[path] = 0 if other else time  # Another tool's file may settle the order.
                    self.order = self.order or ("time" if sort else None)
            spans = pairwise([*range(0, size, CHUNK), size]) if large else []
            parts[path] = [(path, span, other) for span in spans] or [(path, None, False)]
        paths = list(sizes) if self.order else sorted(sizes, key=lambda path: starts.get(path, 0))
        limits = {} if self.order else {a: starts[b] for a, b in pairwise(paths)}
        return [part for path in paths for part in parts[path]], limits

    def _count(self, parts: Iterable[tuple[Part, Any]], size: int) -> Iterator[tuple[str, Batch]]:
        lines, tweets, start = Counter[str](), Counter[str](), b""  # So far, by file.
        with progress_bar(self.quiet, size or None, "B") as advance:
            for path, batch in ((part[0], batch) for part, batches in parts for batch in batches):
                advance(batch.size)
                if self.strict and batch.damage:
                    del batch.rows[batch.damage[0].rows_before :]
                faults = [f"{path}:{lines[path] + f.line}: {f.cause}" for f in batch.damage[:5]]
                tagged = self.tally.tagged or any(row[1] for row in batch.rows)
                counts = len(batch.rows), batch.notices, len(batch.damage)
                self.tally.add(Tally(*counts, faults, tagged, batch.remarks))
                lines[path], tweets[path] = lines[path] + batch.lines, tweets[path] + counts[0]
                start = start or batch.start
                yield path, batch
                if self.strict and faults:
                    raise Failure(f"{faults[0]}; without --strict it is passed over")
        if self.tally.damaged and not self.tally.tweets:
            starts = f"the input starts {to_text(start)!a}; give {FORMATS}, or a table of tweets"
            raise NoTweets(f"no tweets ({self.tally.faults[0]}); {starts}")
        if len(self.files) > 1 and (empty := [path for path in self.files if not tweets[path]]):
            self.tally.note(f"files without tweets ({len(empty)}): {', '.join(empty[:20])}")

    def _arrange(self, batches: Iterable[tuple[str, Batch]], limits: Json) -> Iterator[list[Row]]:
        """Sort a collection. Of streams, hold back only the rows after the next file's start."""
        held: list[tuple[int, int, Row]] = []  # A heap, by each row's own file's clock.
        collected, numbers, clocks = list[Row](), count(), Counter[str]()
        for path, batch in batches:
            rows, limit = batch.rows, limits.get(path, END_OF_TIME)
            self.order = self.order or ("time" if batch.collection and rows else None)
            if self.order == "time":
                collected += rows
                continue
            if held or (path in limits and any(row[0] > limit for row in rows)):
                for row in rows:
                    clocks[path] = max(clocks[path], row[0])
                    heappush(held, (clocks[path], next(numbers), row))
                rows = []
                while held and held[0][0] <= min(clocks[path], limit):
                    rows.append(heappop(held)[2])
            yield rows
        if collected:
            self.tally.note("The tweets were taken in time order; --order file keeps the file's.")
        rows = [row for *_, row in sorted(held)] + sorted(collected, key=itemgetter(0))
        yield from (rows[at : at + 4096] for at in range(0, len(rows), 4096))


# 8. Output, which is never over data and never half written; and the command line.

DEGREES_START = rb"\d+\.\d\d\r?\n|time,nodes,edges,average_degree\r?\n"
DESCRIPTOR = re.compile(r"-|/dev/std(out|err)|/(dev|proc/self)/fd/\d+")
# What plain text has none of: binary, JSON, a pickle as text, a table, a hashtag, a tweet's time.
DATA = re.compile(r"(?s)[\0-\t\udc80-\udcff].{3}|\A\W*[{[]|p0\n|[,;](\S|.*\n.*[,;])|#|created_at")
EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  average-degree tweets.txt output.txt
  average-degree hourly_files/ series.csv --every 10m --window 1h"""
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
CURES = {2: "check the path", 13: "check its permissions", 28: "free some space"}  # By errno.


def protect_tweets(path: str, places: Collection[str], ours: bytes) -> None:
    """Refuse an OUT that is input, or that is neither plain text nor starts as `ours` does."""
    target = Path(os.path.realpath("/dev/stdout" if path == "-" else path))
    if any(str(place) in places for place in (target, *target.parents)):
        raise Failure(f"{path} is the input, or lies inside it; choose another OUT")
    if target.is_file() and not DESCRIPTOR.fullmatch(path):
        with open(target, "rb") as file:
            if not re.match(ours, head := file.read(BLOCK)) and DATA.search(to_text(head)):
                raise Failure(f"{path} looks like tweets or other data; remove it, or rename OUT")


@contextmanager
def open_output(path: str, reader: Reader | None = None) -> Iterator[BinaryIO]:
    """Open OUT. A file is replaced only if the block succeeds, or at a live run's first tweet."""
    if DESCRIPTOR.fullmatch(path) or (os.path.exists(path) and not os.path.isfile(path)):
        with open(1 if path == "-" else path, "ab", closefd=path != "-") as file:
            yield file
        return
    target, tally = Path(os.path.realpath(path)), reader.tally if reader else Tally()
    target.parent.mkdir(parents=True, exist_ok=True)
    if (old := target.exists() and target.stat()) and not os.access(target, os.W_OK):
        raise Failure(f"{path} is read-only; choose another OUT")
    draft, earlier = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp"), None
    try:
        if reader and reader.live and reader.wait_for_tweet():
            free = next(n for n in count(1) if not os.path.lexists(f"{target}.{n}"))
            draft, earlier = target, old and old.st_size and target.rename(f"{target}.{free}")
        with open(draft, "wb") as file:
            draft.chmod((old or draft.stat()).st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not (old and reader and reader.live):  # A pipe that brought no tweet leaves OUT alone.
            draft = draft.replace(target)
    except NoTweets:
        open(target, "ab").close()  # The challenge's harness compares files, so there must be one.
        raise
    finally:
        tally.note(f"output: {path}" if draft == target else f"{path} was left as it was")
        if draft != target or (earlier and filecmp.cmp(earlier, target, shallow=False)):
            (earlier or draft).unlink(missing_ok=True)
        elif earlier:
            tally.note(f"What {path} held before is now in {earlier}")


@contextmanager
def progress_bar(quiet: bool, total: int | None, unit: str) -> Iterator[Callable[[int], Any]]:
    """Give a function that counts work done. After a second, a terminal shows it as a bar."""
    if quiet or not os.isatty(2) or not (tqdm := library("tqdm")):
        yield lambda _: None
    else:
        with tqdm.tqdm(total=total, unit=unit, unit_scale=True, delay=1, leave=False) as bar:
            yield bar.update


def duration(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12})([smhd]?)", text)
    if not match or (seconds := int(match[1]) * UNITS[match[2]]) > END_OF_TIME:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 90, 10m, 2h or 7d (to 230 years)")
    return seconds


def positive(text: str, convert: Callable[[str], int] = int) -> int:
    if (number := convert(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} must be more than 0")
    return number


def command_line(about: str | None, examples: str) -> argparse.ArgumentParser:
    """Return the options of any command that reads tweets into a window."""
    summary, raw = about and about.splitlines()[0], argparse.RawDescriptionHelpFormatter
    add = (parser := argparse.ArgumentParser(None, None, summary, examples, [], raw)).add_argument
    add("--window", metavar="D", type=duration, help="how long an edge lives (default: 60s)")
    add("--order", choices=["file", "time"], help="default: time for a collection, else file")
    add("--ignore-case", action="store_true", help="compare hashtags case-folded")
    add("--strict", action="store_true", help="stop at the first damaged record")
    add("--jobs", metavar="N", type=positive, help="parsing processes (default: as needed)")
    add("--quiet", action="store_true", help="no summary and no progress bar")
    add("--column", metavar="ROLE=NAME", action="append", default=[], help="as in time=posted")
    add("--time-format", metavar="FORMAT", help="how a table spells times, as for strptime")
    return parser


@contextmanager
def session(args: Any, ours: bytes, parser: Parser, step: int | None) -> Iterator[Any]:
    """Guard OUT, and give IN's reader and a window. End with the summary, unless the run fails."""
    quiet = args.quiet or (args.out == "-" and os.isatty(1))  # A bar would garble the lines.
    parser = replace(parser, columns=args.column, time_format=args.time_format)
    reader = Reader(args.source, parser, args.order, args.strict, args.jobs, quiet)
    protect_tweets(args.out, reader.places, ours)
    seconds, window = max(60, step or 0) if args.window is None else args.window, None
    try:
        with reader:
            window = None if step is None else HashtagWindow(seconds, args.ignore_case)
            yield reader, window
    finally:  # Ctrl-C is how a live run ends.
        if not args.quiet and sys.exc_info()[0] in (None, reader.live and KeyboardInterrupt):
            print(reader.tally.summary(window), file=sys.stderr)


def run(command: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser) -> int:
    """Run a command, and say in one line why it failed. Return the exit status."""
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"{parser.prog}: terminated"))
    sys.setswitchinterval(1e-5)  # So that a thread that reads ahead need not wait for its turn.
    gc.disable()  # Nothing here makes cycles, and looking for them takes a third of the time.
    try:
        command(args)
        return 0
    except (KeyboardInterrupt, BrokenPipeError) as stop:
        return 130 if isinstance(stop, KeyboardInterrupt) else 1
    except OSError as error:
        message = f"{error}; {CURES.get(error.errno or 0, 'check the paths and the disk')}"
    except MemoryError:
        message = "out of memory; try a shorter --window, or --order file"
    except Exception as error:
        message = str(error) if isinstance(error, Failure) else f"unexpected {error!r}"
    finally:
        gc.freeze()  # Nor need Python take the graph apart on its way out.
    print(f"{parser.prog}: {message}", file=sys.stderr)
    return 1


def main() -> int:
    add = (parser := command_line(__doc__, EXAMPLES)).add_argument
    add("source", metavar="IN", help=f"a file, a folder or -, with {FORMATS}, CSV or the like")
    add("out", metavar="OUT", help="a file, or - for standard output")
    add("--every", metavar="D", type=partial(positive, convert=duration), help="write a series")
    return run(write_degrees, parser)


if __name__ == "__main__":
    sys.exit(main())
