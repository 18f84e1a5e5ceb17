"""Whatever its history, a store answers as a fresh one that was built from the same tweets."""

import copy
import itertools
import json
import random
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

import edge_warehouse
import tweet_archive
from archives import YEAR, contents, pointer, quickly, row, tweets
from helpers import entities, is_killed, run_here, save
from warehouses import DAY, edge_rows

SMALL_BUCKETS = "from tweet_tools.archive import schema; schema.MAX_ROWS = 12"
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


class Added(NamedTuple):
    tweet: dict
    topics: set


@dataclass
class Model:
    """The tweets that each store should have."""

    archived: list = field(default_factory=list)
    profiles: list = field(default_factory=list)  # Tweets that are gone, but for their authors.
    rolled_up: dict = field(default_factory=dict)  # By path.

    def forget(self, is_gone):
        gone = [added.tweet for added in self.archived if is_gone(added.tweet)]
        kept = [added for added in self.archived if not is_gone(added.tweet)]
        collected = [added for added in kept if "is_context" not in added.tweet]
        for (tweet, topics), original in itertools.product(collected, gone):
            if tweet.get("referenced_tweets") == pointer("retweeted", original["id"]):
                left = {key: original.get(key) for key in ("text", "entities")}
                kept.append(Added(tweet | {"retweeted_status": left}, topics))  # Hashtags stay.
        self.archived = kept
        self.profiles += gone


class History:
    def __init__(self, folder, rng, call):
        self.folder, self.rng, self.call = folder, rng, call
        self.archive, self.warehouse = folder / "archive", folder / "warehouse"
        self.model = Model()
        self.logs = {}
        self.names = itertools.count()
        self.kills = False

    def new_path(self):
        return self.folder / str(next(self.names))

    def some_tweets(self, **how):
        numbers = self.rng.choices(range(1, TWEETS + 1), k=12)
        return [version_of(number, self.rng, **how) for number in numbers]

    def archive_is(self, model):
        records = [tweet | {"topics": sorted(topics)} for tweet, topics in model.archived]
        records += [tweet | {"id": "0", "is_context": True} for tweet in model.profiles]
        quickly("add", fresh := self.new_path(), save(self.new_path(), *records))
        expected = contents(fresh)
        expected["context"] = [tweet for tweet in expected["context"] if tweet["id"]]
        return contents(self.archive) == expected

    def warehouse_is(self, model):
        sources = [save(self.new_path(), *records) for records in model.rolled_up.values()]
        self.call("rollup", fresh := self.new_path(), "/dev/null", *sources)
        return self.answers(self.warehouse) == self.answers(fresh)

    def answers(self, store):
        sources = json.loads(self.call("info", store))["sources"]
        facts = sorted(
            str([source["first"], source["last"], source["tweets"]]) for source in sources
        )
        series = self.call("degree", store, "-", "--every", "1m", "--window", "2m")
        return edge_rows(self.call, store), facts, series

    def step(self, module, args, change_model):
        """Run a command. If it is killed, the store is as before or after, and it is run again."""
        store_is = self.archive_is if module is tweet_archive else self.warehouse_is
        before = copy.deepcopy(self.model)
        change_model(self.model)
        if self.kills:
            step = self.rng.randrange(16)
            is_killed(step, *args, module=module.__name__, setup=SMALL_BUCKETS)
            if store_is(self.model):
                return
            assert store_is(before)
        run_here(module, *args)
        assert store_is(self.model)

    def take_in(self, path, records):
        """Save a log, and give it to both stores."""
        if self.logs.get(path) != records:
            save(path, *records)
        self.logs[path] = records
        topic = self.rng.choice("pq")
        added = [Added(each, set() if "is_context" in each else {topic}) for each in records]
        args = "add", self.archive, path, "--topic", topic
        self.step(tweet_archive, args, lambda model: model.archived.extend(added))
        args = "rollup", self.warehouse, path
        self.step(
            edge_warehouse, args, lambda model: model.rolled_up.setdefault(path, []).extend(records)
        )

    def any_log(self):
        return self.rng.choice(sorted(self.logs))

    def add(self):
        self.take_in(self.new_path(), self.some_tweets())

    def add_again(self):
        path = self.any_log()
        self.take_in(path, self.logs[path])

    def grow(self):
        path = self.any_log()
        self.take_in(path, self.logs[path] + self.some_tweets())

    def rotate(self):
        self.take_in(self.any_log(), self.some_tweets())

    def correct(self):
        self.roll_up_archive()
        self.take_in(self.new_path(), self.some_tweets(is_corrected=True))
        self.roll_up_archive()

    def roll_up_archive(self):
        def replace(model):
            earlier = model.rolled_up.get(self.archive, [])
            by_id = {tweet["id"]: tweet for tweet in earlier + tweets(self.archive)}
            model.rolled_up[self.archive] = list(by_id.values())

        self.step(edge_warehouse, ("rollup", self.warehouse, self.archive), replace)

    def forget_ids(self):
        ids = [str(number) for number in self.rng.sample(range(1, TWEETS + 1), 8)]
        args = "forget", self.archive, *(f"--id={number}" for number in ids)
        self.step(tweet_archive, args, lambda model: model.forget(lambda t: t["id"] in ids))

    def forget_user(self):
        user = str(self.rng.randrange(AUTHORS) + 1)

        def remove(model):
            model.forget(lambda tweet: tweet["author_id"] == user)
            model.profiles = [tweet for tweet in model.profiles if tweet["author_id"] != user]

        self.step(tweet_archive, ("forget", self.archive, "--user", user), remove)

    def forget_topic(self):
        def unlabel(model):
            model.archived = [Added(tweet, topics - {topic}) for tweet, topics in model.archived]

        self.add()
        topic = max(topic for added in self.model.archived for topic in added.topics)
        self.step(tweet_archive, ("forget", self.archive, "--topic", topic), unlabel)

    def forget_source(self):
        self.add()
        path = self.rng.choice(sorted(self.model.rolled_up))
        args = "forget", self.warehouse, path
        self.step(edge_warehouse, args, lambda model: model.rolled_up.pop(path))


ACTS = "add_again grow rotate correct forget_ids forget_user forget_topic forget_source".split()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_a_fresh_build(seed, tmp_path, call, small_buckets):
    rng = random.Random(seed)
    history = History(tmp_path, rng, call)
    history.add()
    history.add()
    for act in [*rng.sample(ACTS, len(ACTS)), "add_again", "correct"]:
        history.kills = rng.random() < 0.25
        getattr(history, act)()
    assert len(tweets(history.archive)) > 12 and edge_rows(call, history.warehouse)
