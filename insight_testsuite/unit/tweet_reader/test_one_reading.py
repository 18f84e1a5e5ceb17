"""A file gives the same rows however it is read, wherever in it the deciding evidence lies.

Each maker returns a file's content, and for each tweet what must be read of it.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import pandas
import pytest

from average_degree import Failure, Parser
from helpers import T0, entities, iso_time, jsonl, post, read, v1_time
from tweet_reader.system import optional_library

LENGTH = 2600  # Tweets: more than are examined, and more than a page of flat JSON.
NEW_YEAR = 1451606400 - T0  # 1 January 2016.
DAY = 86400
PACKERS = [gzip, bz2, lzma, optional_library("compression.zstd", "backports.zstd")]


class Tweet(NamedTuple):
    second: int
    tags: tuple
    id: str | None = None
    is_retweet: bool = False

    @property
    def text(self):
        return " ".join(["Hello", *(f"#{tag}" for tag in self.tags)])


def random_tweets(rng):
    """Return tweets out of order, of which none has a hashtag down to a random depth."""
    depth = random_depth(rng)
    return [
        Tweet(rng.randrange(9999), tuple(rng.sample("abcdé", rng.randrange(4) * (n >= depth))))
        for n in range(LENGTH)
    ]


def random_depth(rng):
    return rng.choice([rng.randrange(300), rng.randrange(LENGTH), rng.randrange(1500, LENGTH)])


def in_time_order(tweets):
    return sorted(tweets, key=lambda tweet: tweet.second)


def bare(tweet):
    return {"created_at": iso_time(tweet.second), "text": tweet.text}


def with_entities_from(depth, tweets):
    """The APIs leave `entities` out where a tweet has none, so some tweets lack them."""
    return [
        bare(tweet) | ({"entities": entities(tweet.tags)} if n >= depth and n % 3 else {})
        for n, tweet in enumerate(tweets)
    ]


def as_csv(rows, rng, line_end=None):
    text = io.StringIO()
    line_end = line_end or rng.choice(["\n", "\r\n", "\n\n", "\r\r\n"])
    csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=line_end).writerows(rows)
    return text.getvalue().encode()


def v1_stream(rng):
    tweets = random_tweets(rng)
    records = with_entities_from(rng.randrange(900), tweets)
    for record, tweet in zip(records, tweets, strict=True):
        record["created_at"] = v1_time(tweet.second)
    return jsonl(*records), tweets


def v2_stream(rng):
    tweets = random_tweets(rng)
    users = {"users": [{"id": "7", "public_metrics": {"tweet_count": 1}}]}
    records = with_entities_from(random_depth(rng), tweets)
    return jsonl(*({"data": record, "includes": users} for record in records)), tweets


def v2_pages(rng):
    tweets = random_tweets(rng)
    records = with_entities_from(random_depth(rng), tweets)
    pages = [{"data": records[at : at + 100]} for at in range(0, LENGTH, 100)]
    return jsonl(*pages), in_time_order(tweets)


def jetstream(rng):
    tweets = random_tweets(rng)
    return jsonl(*(post(t.second, " ".join(t.tags), text="#no") for t in tweets)), tweets


def stripped(rng):
    tweets = random_tweets(rng)
    return jsonl(*map(bare, tweets)), in_time_order(tweets)


def stripped_array(rng):
    tweets = random_tweets(rng)
    text = json.dumps(list(map(bare, tweets)), indent=rng.choice([None, 1]))
    return text.encode(), in_time_order(tweets)


def flat_with_an_optional_list(rng):
    tweets = random_tweets(rng)
    time_key, text_key = rng.choice([("date", "content"), ("created_at", "text")])
    depth = random_depth(rng)
    records = []
    for n, tweet in enumerate(tweets):
        records.append({time_key: iso_time(tweet.second), text_key: tweet.text})
        if n >= depth and rng.random() < 0.1:
            records[-1]["hashtags"] = ["listed"]
            tweets[n] = tweet._replace(tags=("listed", *tweet.tags))
    return jsonl(*records), in_time_order(tweets)


def flat_from_two_tools(rng):
    tweets = random_tweets(rng)
    depth = random_depth(rng) + 1
    records = [{"date": iso_time(t.second), "content": t.text} for t in tweets[:depth]]
    records += [{"timestamp": T0 + t.second, "tweet": t.text} for t in tweets[depth:]]
    return jsonl(*records), in_time_order(tweets)


def dated_rows(rng):
    """The first rows are in ISO or of 1 January, and only one has a day above 12."""
    tweets = random_tweets(rng)
    plain, telling = random_depth(rng), random_depth(rng)
    spelling = rng.choice(["%d/%m/%Y %H:%M:%S", "%m/%d/%Y %H:%M:%S"])
    first_spelling = rng.choice([spelling, "%Y-%m-%d %H:%M:%S"])
    rows = []
    for n, tweet in enumerate(tweets):
        day = 20 if n == telling else rng.randrange(12) * (n >= plain)
        tweets[n] = tweet._replace(second=NEW_YEAR + day * DAY + tweet.second)
        form = spelling if n >= plain or n == telling else first_spelling
        rows.append([time.strftime(form, time.gmtime(T0 + tweets[n].second)), tweet.text])
    return rows, in_time_order(tweets)


def csv_of_dates(rng):
    rows, tweets = dated_rows(rng)
    return as_csv([["date", "text"], *rows], rng), tweets


def flat_of_dates(rng):
    rows, tweets = dated_rows(rng)
    return jsonl(*({"date": date, "text": text} for date, text in rows)), tweets


def parquet_of_dates(rng):
    rows, tweets = dated_rows(rng)
    frame = pandas.DataFrame(rows, columns=["date", "text"])
    return frame.to_parquet(row_group_size=rng.randrange(100, LENGTH)), tweets


def csv_of_flags_or_counts(rng):
    tweets = random_tweets(rng)
    first_one = random_depth(rng)
    cells = [rng.randrange(2) * (n >= first_one) for n in range(LENGTH)]
    if rng.random() < 0.5:
        cells[random_depth(rng)] = 7
    else:
        tweets = [t._replace(is_retweet=bool(c)) for t, c in zip(tweets, cells, strict=True)]
    rows = [[T0 + t.second, t.text, cell] for t, cell in zip(tweets, cells, strict=True)]
    return as_csv([["time", "text", "retweet"], *rows], rng), in_time_order(tweets)


def csv_of_long_ids(rng):
    """Unless a spreadsheet has rounded them all, the first long id is the only exact one."""
    tweets = random_tweets(rng)
    depth = min(random_depth(rng), LENGTH - 3)
    are_rounded = rng.random() < 0.5
    rows = []
    for n, tweet in enumerate(tweets):
        number = (
            str(n + 1) if n < depth else str(10**18 + n * 10**4 + (n == depth) * (not are_rounded))
        )
        rows.append([number, T0 + tweet.second, tweet.text])
        tweets[n] = tweet._replace(id=None if are_rounded and n >= depth else number)
    return as_csv([["id", "time", "text"], *rows], rng), in_time_order(tweets)


def csv_with_rows_in_its_cells(rng):
    """Wherever a worker starts, it may well be inside a text that quotes a table."""
    tweets = random_tweets(rng)[:400]
    rows = []
    for tweet in tweets:
        quoted = f"{T0},a row\n" * rng.choice([0, 9, 9, 9, 300])
        rows.append(f'{T0 + tweet.second},"Look:\n\n{quoted}{tweet.text}"\n')
    return "".join(["time,text\n", *rows]).encode(), in_time_order(tweets)


MAKERS = [
    *(v1_stream, v2_stream, v2_pages, jetstream, stripped, stripped_array),
    *(flat_with_an_optional_list, flat_from_two_tools, flat_of_dates, parquet_of_dates),
    *(csv_of_dates, csv_of_flags_or_counts, csv_of_long_ids, csv_with_rows_in_its_cells),
]


def id_and_retweet(tweet):
    return tweet.get("id"), bool(tweet.get("retweeted_status"))


def tweets_in(source, extract, **options):
    rows, tally = read(source, parser=Parser(("id",), extract), **options)
    assert not tally.damaged
    return [Tweet(time - T0, tags, *value or ()) for time, tags, value in rows]


def through_a_pipe(content, rng, reading):
    """Return what a function reads from a real pipe, which brings the content in random pieces."""
    their_end, our_end = os.pipe()
    piece = rng.choice([61, 999, 1 << 20])

    def write():
        with suppress(BrokenPipeError), open(our_end, "wb") as pipe:
            for at in range(0, len(content), piece):
                pipe.write(content[at : at + piece])
                pipe.flush()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        return reading(f"/dev/fd/{their_end}")
    finally:
        os.close(their_end)
        writer.join()


def each_way(content, rng, reading, tmp_path, monkeypatch):
    """Yield what a function reads of some content, in each way that it can come."""
    packed = rng.choice(PACKERS).compress(content)
    for data, jobs in [(content, 1), (content, 2), (content, 3), (packed, 2)]:
        monkeypatch.setattr("tweet_reader.parallel.SHARE", rng.randrange(2000, 40_000))
        monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", rng.choice([40, 999, 1 << 20]))
        monkeypatch.setattr("tweet_reader.files.lines.SPAN_CHUNK", rng.choice([99, 1 << 17]))
        (tmp_path / "in").write_bytes(data)
        yield reading(tmp_path / "in", jobs=jobs)
    for data in (content, packed):
        yield through_a_pipe(data, rng, reading)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", MAKERS, ids=lambda make: make.__name__)
def test_the_right_rows_every_way(make, seed, tmp_path, monkeypatch, small_chunks):
    rng = random.Random(f"{make.__name__} {seed}")
    content, expected = make(rng)
    extract = id_and_retweet if seed % 3 else None
    if not extract:
        expected = [Tweet(tweet.second, tweet.tags) for tweet in expected]

    def reading(source, **options):
        return tweets_in(source, extract, **options)

    for found in each_way(content, rng, reading, tmp_path, monkeypatch):
        assert found == expected


@pytest.mark.parametrize("seed", range(25))
def test_the_same_damage_or_refusal_every_way(seed, tmp_path, monkeypatch, small_chunks):
    """Whatever stray quotes and dates make of a table, they make it for every worker."""
    rng = random.Random(seed)
    dates = rng.choice([["01/01/2016"], ["01/02/2016"], ["01/02/2016", "01/13/2016"]])
    lines = [f"{rng.choice(dates)},#a" for _ in range(LENGTH)]
    for _ in range(rng.choice([2, 9, 200])):
        harm = rng.choice(['01/01/2016,"open', '01/01/2016,shut"', '"', "", "soon,#a"])
        lines[rng.randrange(LENGTH)] = harm
    if rng.random() < 0.3:
        lines[random_depth(rng)] = "13/01/2016,#a"

    def reading(source, **options):
        try:
            rows, tally = read(source, **options)
        except Failure as failure:
            return str(failure).replace(str(source), "")
        return rows, tally.damaged, [fault.replace(str(source), "") for fault in tally.faults]

    content = "\n".join(["date,text", *lines]).encode()
    first, *others = each_way(content, rng, reading, tmp_path, monkeypatch)
    assert others == [first] * 5
