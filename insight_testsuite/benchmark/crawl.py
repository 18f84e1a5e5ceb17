"""A seeded, invented crawl: pandas pickles of tweets, with their users and context."""

import random
from pathlib import Path

import pandas

import invent
import prose
from invent import Json

NAN = float("nan")
START, SPAN = 1_600_000_000, 400 * 86400
METRICS = ("retweet", "reply", "like", "quote", "impression")


def user_id(rng: random.Random) -> str:
    return str((prose.log_uniform(rng, 10**6) + rng.randrange(300)) * 1_000_003 % 2**31)


def tweet(rng: random.Random, seconds: int) -> Json:
    number = str(seconds << 30 | rng.getrandbits(30))
    return {
        "conversation_id": number,
        "lang": rng.choice(["en", "en", "es", "de"]),
        "created_at": invent.iso_time(seconds),
        "id": number,
        "edit_history_tweets": [number],
        "referenced_tweets": NAN,
        "text": prose.some_text(rng, prose.some_tags(rng)),
        "author_id": user_id(rng),
        **{f"public_metrics.{name}_count": prose.log_uniform(rng, 999) for name in METRICS},
        "in_reply_to_user_id": NAN,
    }


def user(rng: random.Random, number: str) -> Json:
    counts = ("followers", "following", "tweet", "listed")
    return {
        "name": f"User {number}",
        "username": f"user{number}",
        "verified": False,
        "id": number,
        "created_at": invent.iso_time(1_200_000_000 + int(number) % 10**8),
        **{f"public_metrics.{name}_count": int(number) % 997 for name in counts},
        "location": rng.choice([NAN, "Somewhere"]),
    }


def save(folder: Path, tweets: int, seed: int, each: int = 30_000) -> str:
    """Write files of `each` tweets, of which 2% repeat the file before. Return an author's id."""
    folder.mkdir()
    rng, rows, files = random.Random(seed), [], max(tweets // each, 1)
    pandas.set_option("future.infer_string", False)  # Crawls date from before pandas 3.
    for number in range(files):
        start, repeats = START + SPAN * number // files, rows[: each // 50]
        times = sorted(start + rng.randrange(SPAN // files) for _ in range(each - len(repeats)))
        rows = [tweet(rng, seconds) for seconds in reversed(times)]
        context = [tweet(rng, start - rng.randrange(9999)) for _ in range(each // 20)]
        for row in rng.sample(rows, len(rows) // 2):
            kind = rng.choice(["retweeted", "retweeted", "replied_to", "quoted"])
            target = rng.choice(context)
            row["referenced_tweets"] = [{"type": kind, "id": target["id"]}]
            if kind == "replied_to":
                row["in_reply_to_user_id"] = target["author_id"]
        users = [user(rng, author) for author in sorted({row["author_id"] for row in rows[::5]})]
        topic = rng.choice(["flood_risk", "elections"])
        stem = folder / f"2020-09-13_2021-10-18_{topic}_keywords_alpha_beta_{number}"
        pandas.DataFrame(rows + repeats).to_pickle(f"{stem}.pickle4", protocol=4)
        includes = {"users": pandas.DataFrame(users), "tweets": pandas.DataFrame(context)}
        pandas.to_pickle(includes, f"{stem}.ipickle4", protocol=4)
    return rows[0]["author_id"]
