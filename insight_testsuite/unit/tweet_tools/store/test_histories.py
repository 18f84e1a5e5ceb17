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
from archives import contents, pointer, quickly, refusal, row, tweets
from helpers import is_killed, run_here, save
from histories import AUTHORS, TWEETS, version_of
from sheets import tweet_id
from warehouses import RELEASES, edge_rows, restore_release

SMALL_BUCKETS = "from tweet_tools.archive import schema; schema.MAX_ROWS = 12"


class Added(NamedTuple):
    tweet: dict
    topics: set


@dataclass
class Model:
    """The tweets that each store should have."""

    archived: list = field(default_factory=list)
    profiles: list = field(default_factory=list)  # Tweets that are gone, but for their authors.
    rolled_up: dict = field(default_factory=dict)  # By path.
    forgotten: dict = field(default_factory=dict)  # By option, the ids that it has covered.

    @property
    def forgotten_ids(self):
        return set().union(*self.forgotten.values())

    def take(self, added):
        self.archived += added
        self.apply_forgets()

    def forget(self, options):
        for option in options:
            self.forgotten.setdefault(option, set())
        self.apply_forgets()

    def apply_forgets(self):
        for option, ids in self.forgotten.items():
            name, _, value = option.partition("=")
            if name == "--id":
                ids.add(value)
            else:
                ids.update(tweet["id"] for tweet, _ in self.archived if tweet["author_id"] == value)
            pointers = [pointer("retweeted", number) for number in ids]
            for tweet, _ in self.archived:
                if tweet.get("referenced_tweets") in pointers:
                    ids.add(tweet["id"])
        gone = self.forgotten_ids
        self.profiles += [tweet for tweet, _ in self.archived if tweet["id"] in gone]
        self.profiles = [
            tweet for tweet in self.profiles if f"--user={tweet['author_id']}" not in self.forgotten
        ]
        self.archived = [added for added in self.archived if added.tweet["id"] not in gone]


class History:
    def __init__(self, folder, rng, call):
        self.folder, self.rng, self.call = folder, rng, call
        self.archive, self.warehouse = folder / "archive", folder / "warehouse"
        self.model = Model()
        self.logs = {}
        self.topics = {}  # By log. A file keeps its topics for as long as it is unchanged.
        self.names = itertools.count()
        self.kills = False

    def new_path(self):
        return self.folder / str(next(self.names))

    def some_tweets(self, **how):
        numbers = self.rng.choices(range(1, TWEETS + 1), k=12)
        return [version_of(number, self.rng, **how) for number in numbers]

    def archive_is(self, model):
        fresh = self.new_path()
        records = [tweet for tweet, _ in model.archived]
        records += [tweet | {"id": "0", "is_context": True} for tweet in model.profiles]
        quickly("add", fresh, save(self.new_path(), *records))
        for topic in "pq":
            records = [tweet for tweet, topics in model.archived if topic in topics]
            quickly("add", fresh, save(self.new_path(), *records), "--topic", topic)
        return contents(self.archive) == contents(fresh)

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

    def take_in(self, path, records, topics="pq", moved_from=None):
        """Save a log, and give it to both stores."""
        if self.logs.get(path) != records:
            save(path, *records)
            self.topics[path] = set()
        self.logs[path] = records
        topic = self.rng.choice(topics)
        self.topics[path] = kept = self.topics.get(path, set()) | {topic}
        added = [Added(each, set() if "is_context" in each else kept) for each in records]
        args = "add", self.archive, path, "--topic", topic
        self.step(tweet_archive, args, lambda model: model.take(added))

        def roll_up(model):
            if moved_from:
                del model.rolled_up[moved_from]
            if moved_from and moved_from.exists():
                model.rolled_up[moved_from] = []
            model.rolled_up.setdefault(path, []).extend(records)

        self.step(edge_warehouse, ("rollup", self.warehouse, path), roll_up)

    def start_from(self, release):
        """Take over a release's stores, and give them their unchanged source once more."""
        restore_release(release, self.folder)
        self.archive = self.folder / "log_archive"
        self.warehouse = self.folder / "log_warehouse"
        log = self.folder / "log"
        self.logs[log] = list(map(json.loads, log.read_text().splitlines()))
        self.take_in(log, self.logs[log], topics="p")

    def any_log(self):
        return self.rng.choice(sorted(self.logs))

    def add(self):
        self.take_in(path := self.new_path(), self.some_tweets())
        return path

    def add_again(self):
        path = self.any_log()
        self.take_in(path, self.logs[path])

    def grow(self):
        path = self.any_log()
        self.take_in(path, self.logs[path] + self.some_tweets())

    def rotate(self):
        self.take_in(self.any_log(), self.some_tweets())

    def move(self):
        """Rename a log, which may have grown. Its old path may then get other contents."""
        old, new = self.add(), self.new_path()
        records = self.logs.pop(old)
        old.rename(new)
        self.logs[new], self.topics[new] = records, self.topics.pop(old)
        is_rotated = self.rng.random() < 0.5
        if is_rotated:
            save(old, *self.some_tweets())
        self.take_in(new, records + self.some_tweets()[: self.rng.choice([0, 5])], moved_from=old)
        if is_rotated:
            self.take_in(old, self.some_tweets())

    def move_archive(self):
        self.roll_up_archive()
        old = self.archive
        self.archive = old.rename(self.new_path())
        self.forget_ids()
        self.roll_up_archive(moved_from=old)

    def merge(self):
        """Add another archive, which has forgotten a user."""
        other, records = self.new_path(), self.some_tweets()
        author = self.rng.choice([tweet["author_id"] for tweet, _ in self.model.archived])
        option = f"--user={author}"
        quickly("add", other, save(self.new_path(), *records))
        quickly("forget", other, option)
        assert "--same-as" in refusal("add", self.archive, other)
        assert self.archive_is(self.model)

        theirs = Model()
        theirs.take([Added(tweet, set()) for tweet in records])
        theirs.forget([option])

        def take_over(model):
            model.forgotten[option] = set(theirs.forgotten[option])
            model.apply_forgets()

        def add(model):
            model.profiles += theirs.profiles
            model.take(theirs.archived)

        args = "forget", self.archive, "--same-as", other
        self.step(tweet_archive, args, take_over)
        self.step(tweet_archive, ("add", self.archive, other), add)

    def cut_last_row(self):
        """Give both stores a table that ends inside a row, and then all of it, perhaps renamed."""
        seconds = [1000 * next(self.names) + second for second in range(5)]
        records = [row(tweet_id(s), 77, s, f"#a #b #t{s}") for s in seconds]
        for record in records:
            record["author"] = {"id": "77", "username": "writer"}
        columns = self.rng.sample(["id", "author_id", "created_at", "text", "username"], 5)
        rows = [[(each["author"] | each)[name] for name in columns] for each in records]
        lines = [",".join(cells) + "\n" for cells in [columns, *rows]]
        old = path = self.new_path()
        path.write_text("".join(lines[:5])[: -self.rng.randint(1, 5)])
        quickly("add", self.archive, path)
        self.call("rollup", self.warehouse, path)
        if self.rng.random() < 0.5:
            path = old.rename(self.new_path())
        path.write_text("".join(lines))

        self.kills = False  # The model does not know the half row.
        added = [Added(record, set()) for record in records]
        self.step(tweet_archive, ("add", self.archive, path), lambda model: model.take(added))
        args = "rollup", self.warehouse, path
        self.step(edge_warehouse, args, lambda model: model.rolled_up.update({path: records}))

    def correct(self):
        self.roll_up_archive()
        self.take_in(self.new_path(), self.some_tweets(is_corrected=True))
        self.roll_up_archive()

    def roll_up_archive(self, moved_from=None):
        def replace(model):
            earlier = model.rolled_up.pop(moved_from or self.archive, [])
            earlier = [tweet for tweet in earlier if tweet["id"] not in model.forgotten_ids]
            by_id = {tweet["id"]: tweet for tweet in earlier + tweets(self.archive)}
            model.rolled_up[self.archive] = list(by_id.values())

        self.step(edge_warehouse, ("rollup", self.warehouse, self.archive), replace)

    def forget(self, options):
        args = "forget", self.archive, *options
        self.step(tweet_archive, args, lambda model: model.forget(options))
        quickly(*args)  # It may have removed nothing, and then a kill would have gone unnoticed.

    def forget_ids(self):
        self.forget([f"--id={number}" for number in self.rng.sample(range(1, TWEETS + 1), 5)])

    def forget_user(self):
        self.forget([f"--user={self.rng.randrange(AUTHORS) + 1}"])

    def unforget(self):
        self.forget_user()
        self.roll_up_archive()
        option = self.rng.choice(sorted(self.model.forgotten))
        args = "unforget", self.archive, option
        self.kills = False  # The tweets alone would not tell whether it had been done.
        self.step(tweet_archive, args, lambda model: model.forgotten.pop(option))
        self.add_again()

    def forget_topic(self):
        def unlabel(model):
            model.archived = [Added(tweet, topics - {topic}) for tweet, topics in model.archived]

        self.add()
        topic = max(topic for added in self.model.archived for topic in added.topics)
        self.step(tweet_archive, ("forget", self.archive, "--topic", topic), unlabel)
        self.topics = {path: topics - {topic} for path, topics in self.topics.items()}

    def forget_source(self):
        self.add()
        path = self.rng.choice(sorted(self.model.rolled_up))
        args = "forget", self.warehouse, path
        self.step(edge_warehouse, args, lambda model: model.rolled_up.pop(path))


ACTS = """add_again grow rotate correct forget_ids forget_user unforget forget_topic
    forget_source move move_archive merge cut_last_row""".split()


@pytest.mark.parametrize("seed, release", list(enumerate([None, *RELEASES, "fourth"])))
def test_any_history_equals_a_fresh_build(seed, release, tmp_path, call, small_buckets):
    rng = random.Random(seed)
    history = History(tmp_path, rng, call)
    if release:
        history.start_from(release)
    else:
        history.add()
    history.add()
    history.roll_up_archive()
    for act in [*rng.sample(ACTS, len(ACTS)), "add_again", "correct"]:
        history.kills = rng.random() < 0.25
        getattr(history, act)()
    assert len(tweets(history.archive)) > 12 and edge_rows(call, history.warehouse)
