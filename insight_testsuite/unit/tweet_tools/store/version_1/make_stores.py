"""Make the stores in this folder from invented tweets, with the release that wrote version 1.

git worktree add /tmp/release 489a293 && python make_stores.py /tmp/release/src
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLACE = Path("/tmp/version-1-tweets")  # The warehouse's index names it.
START = 1458841800
QUERIES = {
    "edge.csv": ["warehouse", "sql", "select * from edge order by all"],
    "degree.csv": ["warehouse", "degree", "-", "--window", "1d", "--every", "6h"],
    "tweets.jsonl": ["archive", "tweets"],
    "user.json": ["archive", "user", "@user2"],
    "info.json": ["archive", "info"],
}


def invent(rng, number, second):
    author = rng.randrange(1, 6)
    return {
        "created_at": time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(START + second)),
        "id": number,
        "text": "Invented",
        "user": {"id": author, "screen_name": f"user{author}", "statuses_count": number // 50},
        "entities": {"hashtags": [{"text": t} for t in rng.sample("abcdefgé", rng.randrange(4))]},
    }


def release(store, command, *args):
    code = f"import sys; from tweet_store.{store}.cli import main; sys.exit(main())"
    words = [sys.executable, "-c", code, command, HERE / store, *args]
    return subprocess.check_output(words, env=os.environ | {"PYTHONPATH": sys.argv[1]})


if __name__ == "__main__":
    for name in ("tweets", "answers", "archive", "warehouse"):
        shutil.rmtree(HERE / name, ignore_errors=True)
    PLACE.mkdir()
    rng = random.Random(1)
    for part, name in enumerate(["early", "middle", "late"]):  # Neighbours share a day.
        seconds = sorted(part * 80_000 + rng.randrange(100) * 790 for _ in range(20))
        tweets = [invent(rng, 100 * (part + 1) + n, second) for n, second in enumerate(seconds)]
        tweets[3]["retweeted_status"] = invent(rng, part + 1, -60)
        (PLACE / name).write_text("".join(json.dumps(tweet) + "\n" for tweet in tweets))
        release("archive", "add", PLACE / name, "--topic", name)
    release("warehouse", "rollup", PLACE)
    shutil.move(PLACE, HERE / "tweets")
    (HERE / "answers").mkdir()
    for name, words in QUERIES.items():
        (HERE / "answers" / name).write_bytes(release(*words))
