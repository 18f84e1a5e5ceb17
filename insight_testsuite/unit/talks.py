"""Invented conversations with what is true of them, and the table's rules by brute force."""

import itertools
import signal
from collections import Counter
from typing import NamedTuple

from helpers import T0, by, iso_time, jsonl, live, v1, wait_for

RULES = [{}, {"match_case": True, "long_list": 0}, {"long_list": 3, "exclude": "u"}]
TABLE_WITHOUT_START = (
    "time,nodes,edges,average_degree,shared_degree,tweets,retweets,authors,largest_component,"
    "top,rising,partial\n"
    "2016-03-24T17:52:00Z,6,6,2.00,1.00,5,0,,6,Apache:3 Spark:3,,1\n"
    "2016-03-24T17:53:00Z,5,3,1.20,0.00,3,0,,3,Apache:2 Flink:1,,1\n"
)


class Said(NamedTuple):
    time: int
    tags: list
    author: object
    voice: object
    account: object  # Whose words it carries, as that is shown.
    is_retweet: bool
    is_long: bool = False


def spelt(time):
    return iso_time(time - T0).replace(".000", "")


def random_talk(rng):
    """Return records, and what each says. A few are late, and a few are long lists."""
    records, tweets, clock, topic = [], [], 0, "abc"
    for number in range(1, 700):
        clock += rng.choices([0, 1, 20, 500], [70, 25, 4, 0.5])[0]
        topic = "".join(rng.sample("abcdeABéÉ", 3)) if rng.random() < 0.02 else topic
        second, author = clock - rng.choices([0, 3, 90], [90, 7, 3])[0], rng.randrange(1, 60)
        tags = rng.sample(topic, rng.randrange(3)) + rng.sample("uvwxyz", rng.random() < 0.2)
        if rng.random() < 0.05:
            tags = rng.sample("aAbuvwxyz", rng.randint(5, 7))
        source, kind = rng.randrange(1, 6), rng.choice("oooooanit")
        record, voice, account = by(author, second, tags, id=number), author, str(author)
        if kind == "n":
            del record["user"]
            author, voice, account = None, ("own", number), None
        elif kind == "a":
            record["retweeted_status"], voice, account = by(source, -999, tags), source, str(source)
        elif kind == "i":
            record["retweeted_status"] = {"id": 1000 + source}
            voice, account = ("tweet", source), None
        elif kind == "t":
            record["text"] = f"RT @name{source}: Hello"
            voice, account = ("name", source), f"name{source}"
        records.append(record)
        tweets.append(Said(T0 + second, tags, author, voice, account, kind in "ait"))
    return records, tweets


def as_counted(tweets, match_case=False, long_list=6, exclude=None, commonest=False):
    """Apply the rules of case and of long lists. The spelling is the first or the commonest."""
    spellings, counted = {}, []
    if commonest:
        for tag, _ in Counter(tag for tweet in tweets for tag in tweet.tags).most_common():
            spellings.setdefault(tag.casefold(), tag)
    for tweet in tweets:
        tags = tweet.tags
        if not match_case:
            tags = {spellings.setdefault(tag.casefold(), tag) for tag in tags}
        is_long = 0 < long_list <= len(tags)
        counted.append(tweet._replace(tags=set(tags) - {exclude}, is_long=is_long))
    return counted


def voices(tweets):
    short = {tweet.voice for tweet in tweets if not tweet.is_long}
    return len(short) + any(tweet.voice not in short for tweet in tweets)


def by_pair(tweets):
    pairs = {}
    for tweet in tweets:
        for pair in itertools.combinations(sorted(tweet.tags), 2):
            pairs.setdefault(pair, []).append(tweet)
    return pairs


class Planted(NamedTuple):
    records: list
    topics: list  # A set of hashtags for each.
    ring: set


def planted_talk(rng, start=0, step=20):
    """Four topics under one query, some strays between them, a storm and a ring of spammers."""
    topics = [[f"{name}{rank}" for rank in range(7)] for name in ("vote", "rain", "goal", "jazz")]
    records, ring = [], set()
    for number in range(1, 900):
        second, author, more = start + step * number, rng.randrange(1, 300), {}
        topic = rng.choices(topics, [4, 3, 2, 1.5])[0]
        tags = ["query", *rng.sample(topic, rng.randint(1, 3))]
        if number % 15 == 0:
            tags.append(rng.choice(rng.choice(topics)))
        elif number % 7 == 0:
            tags = ["query", "vote0", "jazz0", "storm", "thunder", "hail"]
            more = {"retweeted_status": by(999, start, tags)}
        elif number % 50 == 1:
            author, tags = 500 + number % 7, "win free deal cash gift prize".split()
            ring.add(str(author))
        records.append(by(author, second, tags, id=number, **more))
    return Planted(records, list(map(set, topics)), ring)


def _telling_of(time, path):
    """Return setup code that makes a file whenever a batch ends with a tweet of this time."""
    return f"""
from tweet_tools.analysis.accounts import Accounts
identify = Accounts.identify
def identify_and_tell(self, tweets):
    if tweets and tweets[-1].time == {time}:
        open({str(path)!r}, "w").close()
    identify(self, tweets)
Accounts.identify = identify_and_tell"""


def interrupt_live_run(*args, module, first, later, folder):
    """Pipe the `first` tweets to a command, and press Ctrl-C once it has taken them in.

    To find that out, tweets with the hashtags `later` follow until two batches have passed.
    """
    sign = folder / "read"
    with live("-", *args, module=module, setup=_telling_of(T0 + 9, sign)) as process:
        process.stdin.write(jsonl(*first))
        for _ in range(2):
            wait_for(lambda: process.stdin.write(jsonl(v1(9, later))) and sign.exists())
            sign.unlink()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
