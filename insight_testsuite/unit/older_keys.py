"""Sources that version 2.0.0 misread, and the archive and the warehouse that it made of them.

To make the stores again, run this in the folder of the tests:

    git worktree add /tmp/b5bbe1e b5bbe1e
    PYTHONPATH=../../src python older_keys.py /tmp/b5bbe1e
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from sheets import as_csv, spelt, tweet_id

STORES = Path(__file__).resolve().parent / "tweet_tools/store/older_keys"
PLACE = Path("/tmp/older-keys")  # The indexes name it.
SECRET = "secret"  # Each forgotten tweet has this word.


def table(header, *rows, encoding="utf-8"):
    return as_csv([header.split(","), *rows]).decode().encode(encoding)


GLUED = table(
    "date,username,text",
    [spelt(1), "ann", "Wet again #rain #river"],
    [spelt(2), "bob", "My secret #rain #floodpic.twitter.com/Ab3"],
    [spelt(3), "cy", "Boots on #mud #riverpic.twitter.com/Cd4"],
)
SOURCES = {
    "glued.csv": GLUED,
    "listed.csv": table(
        "date,username,text,hashtags",
        [spelt(11), "ann", "Look at the #hail. And the #wind", "['#hail.', '#wind']"],
        [spelt(11), "bob", "A secret in the #snow! And #ice", "['#snow!', '#ice']"],
    ),
    "zone.csv": table(
        "Date (GMT+7),username,text",
        [spelt(21, hours=7), "ann", "Hot today #sun #heat"],
        [spelt(22, hours=7), "bob", "Hot and secret #sun #dust"],
    ),
    "user.csv": table(
        "date,username,text",
        [spelt(31), "ann", "Calm at last #sea #sky"],
        [spelt(32), "dee", "Her secret #sea #sandpic.twitter.com/Ef5"],
    ),
    "handle.csv": table(
        "id,date,username,text",
        [tweet_id(41), spelt(41), "x1999", "An old handle #fog #mist"],
        [tweet_id(42), spelt(42), "ann", "A plain handle #fog #dew"],
    ),
    "cyrillic.csv": table(
        "date,username,text",
        [spelt(51), "ann", "Опять идёт сильный #дождь #Москва"],
        [spelt(52), "bob", "Это большой secret #дождь #погода"],
        encoding="cp1251",
    ),
    "japanese.csv": table(
        "id,date,username,text",
        [tweet_id(61), spelt(61), "花子", "A start that is long and only in ASCII #雨 #東京 #rain"],
        encoding="cp932",
    ),
}
ENCODINGS = {"cyrillic.csv": "cp1251", "japanese.csv": "cp932"}
PIPED = GLUED.replace(b"2016-", b"2015-")


def write_sources(folder):
    for name, content in SOURCES.items():
        (folder / name).write_bytes(content)


def make(checkout):
    def run(module, *args, **how):
        words = [sys.executable, Path(checkout, "src", module), *args]
        return subprocess.run(words, cwd=PLACE, check=True, stdout=subprocess.PIPE, **how).stdout

    PLACE.mkdir()
    write_sources(PLACE)
    run("edge_warehouse.py", "rollup", "warehouse", *SOURCES)
    run("tweet_archive.py", "add", "archive", *SOURCES)
    run("tweet_archive.py", "add", "archive", "-", input=PIPED)
    run("tweet_archive.py", "forget", "archive", "--user", "dee")
    for tweet in map(json.loads, run("tweet_archive.py", "tweets", "archive").splitlines()):
        if SECRET in tweet["text"]:
            run("tweet_archive.py", "forget", "archive", f"--id={tweet['archive_key']}")
    shutil.rmtree(STORES, ignore_errors=True)
    shutil.copytree(PLACE, STORES, ignore=shutil.ignore_patterns(".*", "*.csv"))
    shutil.rmtree(PLACE)


if __name__ == "__main__":
    make(sys.argv[1])
