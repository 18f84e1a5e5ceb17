"""Make the stores in this folder, whose warehouses have the flaws that the two releases left.

git worktree add /tmp/first 489a293 && git worktree add /tmp/second 1a04127
python make_flawed.py /tmp/first/src /tmp/second/src

| warehouse | its history |
| version_1 | The first release rolled up `log`, which repeats some tweets, with `--cleaned`. |
| migrated | The second release then migrated that. |
| grown | Or it did so after `log` had become `longer`. |
| moved | Or after it had been renamed `log.1`. |
| of_archive | It rolled up `archive`, before and after that got the original of a cut retweet. |
| of_cut | The first release rolled it up before that. |
| of_parts | The second rolled up `archive`, and its context as a source too. |
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLACE = Path("/tmp/flawed-stores")  # The indexes name it.
KEPT = "version_1 migrated grown moved of_archive of_cut of_parts archive log longer text".split()


def tweet(number, tags, **more):
    return {
        "id": str(number),
        "created_at": f"2016-03-24T17:5{number}:00Z",
        "author_id": str(number % 3 + 1),
        "text": "Invented é",
        "entities": {"hashtags": [{"tag": tag} for tag in tags.split()]},
        **more,
    }


def save(name, *tweets):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in tweets))


def first_release(*args):
    code = "import sys; from tweet_store.warehouse.cli import main; sys.exit(main())"
    environment = os.environ | {"PYTHONPATH": sys.argv[1]}
    subprocess.run([sys.executable, "-c", code, *args], env=environment, check=True)


def second_release(program, *args):
    subprocess.run([sys.executable, f"{sys.argv[2]}/{program}.py", *args], check=True)


def migrate(name, source):
    second_release("edge_warehouse", "rollup", shutil.copytree("version_1", name), source)


def make_from_log():
    tweets = [tweet(number, tags) for number, tags in enumerate(["a b", "b c d", "a d", "c e"], 1)]
    tweets += tweets[1:3]
    save("log", *tweets)
    save("longer", *tweets, tweet(5, "e f"))
    first_release("rollup", "version_1", "log", "--cleaned", "text")
    migrate("migrated", "log")
    os.rename("log", "log.1")
    migrate("moved", "log.1")
    shutil.copy("longer", "log")
    migrate("grown", "log")
    os.replace("log.1", "log")


def make_from_archive():
    save("cut", tweet(2, "a flo", referenced_tweets=[{"type": "retweeted", "id": "1"}]))
    includes = {"tweets": [tweet(1, "a flood")], "users": [{"id": "2", "username": "gauge"}]}
    save("original", {"data": [tweet(3, "x y")], "includes": includes})
    for source in ("cut", "original"):
        second_release("tweet_archive", "add", "archive", source, "--topic", source)
        second_release("edge_warehouse", "rollup", "of_archive", "archive")
        if source == "cut":
            first_release("rollup", "of_cut", "archive")
    second_release("edge_warehouse", "rollup", "of_parts", "archive/index.json", "archive/context")


if __name__ == "__main__":
    PLACE.mkdir()
    os.chdir(PLACE)
    make_from_log()
    make_from_archive()
    for name in KEPT:
        shutil.rmtree(HERE / name, ignore_errors=True)
        shutil.move(name, HERE / name)
    shutil.rmtree(PLACE)
