"""Files whose reading is decided late, each at two sizes: time and memory must grow in step."""

import random
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import count

import invent
import prose
from invent import Json
from script_races import PROJECT, SCRIPT, Races, Track, size
from timing import Entry, shell

NEW_YEAR = 1_451_606_400
WITHOUT_HASHTAGS = 1500  # The first tweets.
OLD_LINES = 40_000


def bare_tweets(seed: int) -> Iterator[tuple[Json, list[str]]]:
    """Yield tweets without entities, each with its hashtags."""
    rng = random.Random(seed)
    for index in count():
        tags = prose.some_tags(rng) if index >= WITHOUT_HASHTAGS else []
        tweet = {
            "id": str(index + 1),
            "created_at": invent.iso_time(invent.START + index // 50),
            "text": prose.some_text(rng, tags),
        }
        yield tweet, tags


def events(seed: int) -> Iterator[bytes]:
    includes = {"users": [{"id": "7", "public_metrics": {"tweet_count": 1}}]}
    for tweet, _ in bare_tweets(seed):
        yield invent.line({"data": tweet, "includes": includes})


def stripped(seed: int) -> Iterator[bytes]:
    for tweet, _ in bare_tweets(seed):
        yield invent.line(tweet)


def optional_key(seed: int) -> Iterator[bytes]:
    for tweet, tags in bare_tweets(seed):
        record = {"date": tweet["created_at"], "content": tweet["text"]}
        if tags:
            record["hashtags"] = tags
        yield invent.line(record)


def dated_rows(date_format: str, seed: int) -> Iterator[bytes]:
    """A tweet a minute. The first day above 12 comes after 17,000 rows."""
    yield b"date,text\n"
    for index, (tweet, _) in enumerate(bare_tweets(seed)):
        moment = time.gmtime(NEW_YEAR + 60 * index + index % 60)
        spelt = time.strftime(f"{date_format} %H:%M:%S", moment)
        yield invent.csv_line([spelt, tweet["text"]])


def empty_lines(seed: int) -> Iterator[bytes]:
    for row in invent.table(seed):
        yield row + b"\n"


SHAPES = {
    "v2 events without entities": events,
    "bare tweets without entities": stripped,
    "flat JSON with an optional key": optional_key,
    "CSV of `dd/mm/yyyy` from 1 January": partial(dated_rows, "%d/%m/%Y"),
    "the same CSV in ISO 8601": partial(dated_rows, "%Y-%m-%d"),
    "CSV with an empty line after each row": empty_lines,
}


def growth(track: Track) -> Races:
    for title, lines in SHAPES.items():
        small = invent.save(track.folder / "small", lines(track.seed), track.scale * 2e7)
        large = invent.save(track.folder / "large", lines(track.seed), track.scale * 2e8)
        entries = [
            track.ours(size(small), small, agrees=False),
            track.ours(size(large), large),
            track.ours(f"{size(large)}, `--jobs 1`", large, "--jobs", 1),
        ]
        yield title, entries
    call = shell(sys.executable, SCRIPT, PROJECT / "tweet_input/tweets.txt", track.out)
    entries = []
    for lines_of_text in (OLD_LINES, 10 * OLD_LINES):
        old_text = "Old, and long\n" + "A line of plain words\n" * lines_of_text
        write = partial(track.out.write_text, old_text)
        entries.append(Entry(f"{lines_of_text:,} lines", call, before=write))
    yield "an old text as OUT", entries


RACES = {"growth": growth}
