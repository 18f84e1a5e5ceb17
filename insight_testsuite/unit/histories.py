"""Invented tweets for random histories of the stores. Each comes in several versions."""

import random

from archives import YEAR, pointer, row
from helpers import entities
from warehouses import DAY

ORIGINALS, TWEETS, AUTHORS = 12, 40, 7


def version_of(number, rng, *, is_corrected=False):
    """Return a tweet, perhaps with hashtags only in its text. Its entities may have fewer."""
    own = random.Random(number)
    tags = own.sample("abcdefg", own.randrange(5))
    listed = tags[: own.randrange(1, 5)]
    second = own.choice([0, 0, DAY, YEAR]) + own.randrange(200)
    author = number % AUTHORS + 1
    tweet = row(number, author, second, f"é{number} " + " ".join(f"#{tag}" for tag in tags))
    tweet["author"] = {"id": str(author), "username": rng.choice(["old", "new"]) + str(author)}
    if is_corrected or rng.random() < 0.4:
        tweet["entities"] = entities(listed, "tag")
    if number > ORIGINALS:
        kind = own.choice(["retweeted", "retweeted", "quoted", "replied_to"])
        target = own.randrange(1, ORIGINALS + 1)
        tweet["referenced_tweets"] = pointer(kind, target)
        if kind == "replied_to":
            tweet["in_reply_to_user_id"] = str(target % AUTHORS + 1)
    if rng.random() < 0.1:
        tweet["is_context"] = True
    return tweet
