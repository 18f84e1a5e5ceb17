"""Seeded, invented tweets in the shapes that the APIs send."""

import csv
import io
import json
import random
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

from prose import as_retweet, log_uniform, some_biography, some_name, some_tags, some_text

Json = dict[str, Any]
START = 1_458_841_870
FIRST_MILLISECOND = 1_288_834_974_657  # Of ids.
COLOURS = ("background", "link", "sidebar_border", "sidebar_fill", "text")


def v1_time(seconds: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(seconds))


def iso_time(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(seconds))


def line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def v1_user(rng: random.Random) -> Json:
    number = log_uniform(rng, 10**6)
    picture = f"pictures.example.com/profile_images/{number:018}/portrait_normal.jpg"
    backdrop = "pictures.example.com/images/themes/theme1/bg.png"
    counts = ("followers", "friends", "listed", "favourites", "statuses")
    flags = "protected verified geo_enabled contributors_enabled is_translator default_profile"
    return {
        "id": number,
        "id_str": str(number),
        "name": f"User {number}",
        "screen_name": f"user{number}",
        "location": "Somewhere",
        "description": some_biography(rng),
        **{f"{name}_count": rng.randrange(9999) for name in counts},
        **dict.fromkeys(flags.split(), False),
        **dict.fromkeys("url utc_offset time_zone following notifications".split()),
        "created_at": v1_time(1_200_000_000 + number),
        **{f"profile_{name}_color": "C0DEED" for name in COLOURS},
        "profile_background_image_url": "http://" + backdrop,
        "profile_background_image_url_https": "https://" + backdrop,
        "profile_image_url": "http://" + picture,
        "profile_image_url_https": "https://" + picture,
        "profile_banner_url": f"https://pictures.example.com/profile_banners/{number}/1450000000",
    }


def v1_tweet(rng: random.Random, seconds: int, tags: list[str]) -> Json:
    number = seconds << 28 | rng.getrandbits(28)
    replies = ("status_id", "status_id_str", "user_id", "user_id_str", "screen_name")
    link = f"example.com/articles/{number}"
    return {
        "created_at": v1_time(seconds),
        "id": number,
        "id_str": str(number),
        "text": some_text(rng, tags),
        "source": '<a href="https://example.com/download/phone" rel="nofollow">A phone</a>',
        "truncated": False,
        **{f"in_reply_to_{name}": None for name in replies},
        "user": v1_user(rng),
        **dict.fromkeys(["geo", "coordinates", "place", "contributors"]),
        "is_quote_status": False,
        "retweet_count": 0,
        "favorite_count": 0,
        "entities": {
            "hashtags": [{"text": tag, "indices": [9, 18]} for tag in tags],
            "urls": [{"expanded_url": "https://" + link, "display_url": link, "indices": [0, 8]}],
            "user_mentions": [],
            "symbols": [],
        },
        "favorited": False,
        "retweeted": False,
        "filter_level": "low",
        "lang": "en",
    }


def stream(seed: int, rate: float = 50) -> Iterator[bytes]:
    """A v1.1 stream: 3 KB a tweet, with nested retweets, limit notices and slight disorder."""
    rng = random.Random(seed)
    for index in count():
        seconds = START + int(index / rate) - rng.choices([0, 1, 3, 70], [970, 20, 9, 1])[0]
        tags = some_tags(rng)
        tweet = v1_tweet(rng, seconds, tags)
        if rng.random() < 0.4:
            tweet["retweeted_status"] = v1_tweet(rng, seconds - rng.randrange(9999), tags)
        yield line(tweet | {"timestamp_ms": f"{seconds}000"})
        if rng.random() < 0.03:
            yield line({"limit": {"track": index, "timestamp_ms": f"{seconds}000"}})


def dense(seed: int, rate: float = 1000) -> Iterator[bytes]:
    """Bare tweets with 2 to 6 hashtags each, so that the graph is the cost."""
    rng = random.Random(seed)
    for index in count():
        seconds = START + int(index / rate)
        tags = [{"text": f"tag{log_uniform(rng, 50_000)}"} for _ in range(rng.randint(2, 6))]
        times = {"created_at": v1_time(seconds), "timestamp_ms": f"{seconds}000"}
        yield line(times | {"entities": {"hashtags": tags}})


def pages(seed: int) -> Iterator[bytes]:
    """v2 search pages of 100 tweets, newest first."""
    rng = random.Random(seed)

    def tweet(seconds: int) -> Json:
        tags = some_tags(rng)
        return {
            "id": str(seconds << 28 | rng.getrandbits(28)),
            "author_id": str(log_uniform(rng, 10**6)),
            "created_at": iso_time(seconds),
            "text": some_text(rng, tags),
            "entities": {"hashtags": [{"start": 0, "end": 5, "tag": tag} for tag in tags]},
            "context_annotations": [{"domain": {"description": some_text(rng, [])}}] * 6,
        }

    for page in count():
        data = [tweet(START - page * 10 - index // 10) for index in range(100)]
        originals = [tweet(START - 10**7) for _ in range(40)]
        for retweet, original in zip(data[::2], originals, strict=False):
            retweet["referenced_tweets"] = [{"type": "retweeted", "id": original["id"]}]
        users = [v1_user(rng) for _ in range(100)]
        yield line({"data": data, "includes": {"tweets": originals, "users": users}, "meta": {}})


def table_rows(seed: int, rate: float = 10) -> Iterator[Json]:
    """Rows as people scrape them: newest first, a third retweets, hashtags only in the text."""
    rng = random.Random(seed)
    retweets: deque[str] = deque(maxlen=5000)  # Of the latest tweets, which others may repeat.
    for index in count():
        milliseconds = 1000 * START - int(1000 * index / rate)
        author = some_name(rng)
        if retweets and rng.random() < 1 / 3:
            text = retweets[-log_uniform(rng, len(retweets))]
        else:
            text = some_text(rng, some_tags(rng))
            retweets.append(as_retweet(author, text))
        yield {
            "id": (milliseconds - FIRST_MILLISECOND) << 22 | rng.getrandbits(22),
            "created_at": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(milliseconds // 1000)),
            "username": author,
            "text": text,
            "lang": rng.choice(["en", "en", "es", "ja"]),
            "description": some_biography(rng),
            "location": rng.choice(["", "Somewhere", "Elsewhere, far away"]),
            "likes": rng.randrange(99),
        }


def csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


ID_KINDS = ("true ids", "false ids", "local times", "no ids")


def table(seed: int, kind: str = "true ids") -> Iterator[bytes]:
    """A table with one of the `ID_KINDS`. False ids are counted down, as in anonymised data."""
    first_id = (1000 * (START - 400) - FIRST_MILLISECOND) << 22
    for index, row in enumerate(table_rows(seed, rate=1 if kind == "false ids" else 10)):
        if kind == "false ids":
            row["id"] = first_id - index
        elif kind == "local times":
            row["created_at"] = datetime.fromisoformat(row["created_at"]) + timedelta(hours=2)
        elif kind == "no ids":
            del row["id"]
        if index == 0:
            yield csv_line(row.keys())
        yield csv_line(row.values())


def repeated(sample: Path, rate: float = 50) -> Iterator[bytes]:
    """A file of real v1.1 tweets, over and over, with advancing times."""
    records = [json.loads(text) for text in sample.read_bytes().splitlines() if text.strip()]
    for index in count():
        record, seconds = records[index % len(records)], START + int(index / rate)
        if "created_at" in record:
            record |= {"created_at": v1_time(seconds), "timestamp_ms": f"{seconds}000"}
        yield line(record)


def half_damaged(lines: Iterable[bytes], seed: int) -> Iterator[bytes]:
    rng = random.Random(seed)
    for text in lines:
        yield text if rng.random() < 0.5 else text[: rng.randrange(1, len(text) - 2)] + b"\n"


def save(path: Path, lines: Iterable[bytes], size: float = 1e99, most: int | None = None) -> Path:
    """Write lines until there are `size` bytes or `most` lines."""
    with open(path, "wb") as file:
        for text in islice(lines, most):
            if (size := size - file.write(text)) <= 0:
                break
    return path
