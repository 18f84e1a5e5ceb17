"""Make the stores in this folder from invented tweets, with each of the four releases.

for commit in 489a293 1a04127 0d77437 b5bbe1e; do git worktree add /tmp/$commit $commit; done
export PYTHONPATH=../../..:../../../../../src
python make_releases.py /tmp/{489a293,1a04127,0d77437,b5bbe1e}

| folder of a release | what that release did |
| archive, warehouse, text | It took in each of `SOURCES` that it could, and misread most of them. |
| log_archive, log_warehouse | It took in `log`, from which the random histories start. |
| chosen_warehouse | The third release rolled up `labels.csv` with `--column hashtags=labels`. |
| chosen_archive | It added `notes.csv` with `--column text=note`. |
| warehouse_of_log | The first release rolled up its `log_archive`. |
| cells_archive | The second release added `cells.csv`. The fourth added it to that archive again. |
| live_archive, live_warehouse | The fourth took in `live` with a zone, and forgot the user ann. |
| zone_warehouse | It rolled up `zone.csv`, and missed the offset in its header. |
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import entities, iso_time, jsonl, post, v1
from histories import TWEETS, version_of
from live_tables import LIVE_TABLES, LIVE_ZONE
from sheets import spelt, tweet_id

HERE = Path(__file__).resolve().parent
PLACE = Path("/tmp/release-stores")  # The indexes name it.
RELEASES = ["first", "second", "third", "fourth"]
FIRST_RELEASE = "import sys; from tweet_store.{}.cli import main; sys.exit(main())"


def status(number, server, acct, tags):
    name, _, _ = acct.partition("@")
    return {
        "id": str(112320912228350000 + 100 * server + number),
        "uri": f"https://a.example/users/{name}/statuses/{number}",
        "created_at": iso_time(600 + number),
        "content": "<p>Invented " + " ".join(f"#{tag}" for tag in tags) + "</p>",
        "account": {"id": str(800 + 10 * server + number), "acct": acct},
        "tags": [{"name": tag} for tag in tags],
    }


def lines(*rows):
    return "".join(row + "\n" for row in rows).encode()


FULL = v1(
    71,
    id_str=tweet_id(71),
    user={"id": 8, "screen_name": "bob"},
    text="RT @ann: Wet again #rain #flood #riv…",
    retweeted_status=v1(
        7, "rain flood river", id_str=tweet_id(7), user={"id": 7, "screen_name": "ann"}
    ),
)
MESSAGE = {"username": "dee", "date": iso_time(300), "message": "Dry at last #sun #wind"}
SOURCES = {
    "full.jsonl": jsonl(FULL | {"entities": entities("rain flood")}),
    "local.csv": lines(
        "id,user_id,date,text,in_reply_to_status_id,likes",
        f"{tweet_id(7)},7,{spelt(7, hours=2)},Wet again at the café #rain #flood #river,,5",
        f"{tweet_id(71)},8,{spelt(71, hours=2)},RT @ann: Wet again #rain #flood #riv…,,0",
        f"{tweet_id(133)},9,{spelt(133, hours=2)},RT @cy: Boots on #mud #flo…,,0",
        f"{tweet_id(208)},9,{spelt(208, hours=2)},Soft bank #river #mud,{tweet_id(7)},1",
    ),
    "monday.csv": lines(
        "id,user_id,date,text",
        f"1,11,{spelt(1000)},A long walk by the old canal #walk #canal",
        f"2,12,{spelt(1001)},Tea #tea #cake",
    ),
    "tuesday.csv": lines(
        "id,user_id,date,text",
        f"1,21,{spelt(87400)},Run #run #park",
        f"2,22,{spelt(87401)},Coffee for the whole long day #coffee #cake",
        f"3,23,{spelt(87402)},Only on Tuesday #only #once",
    ),
    "zones.csv": lines(
        "date,text",
        f"{spelt(401, hours=-5)} Etc/GMT+5,Naïve snow #snow #hail",
        f"{spelt(462, hours=-5)} Etc/GMT+5,More snow #snow #ice",
    ),
    "messages.jsonl": jsonl(MESSAGE, MESSAGE | {"message": "Still dry #sun #heat"}),
    "posts.jsonl": jsonl(post(500, "snow hail") | {"did": "did:example:ann"}).replace(
        b'"operation"', b'"rkey": "k1", "operation"'
    ),
    "a.example.json": json.dumps([status(1, 1, "ann", "pq"), status(2, 1, "bob", "qr")]).encode(),
    "b.example.json": json.dumps([status(1, 2, "ann@a.example", "pq")]).encode(),
}
LABELS = lines(
    "date,text,labels", f"{spelt(1)},One #a #b,good news", f"{spelt(2)},Two #b #c,bad news"
)
NOTES = lines("id,user_id,date,text,note", f"{tweet_id(1)},7,{spelt(1)},One of two #a #b,See #x")

CELLS = lines(
    "id,user_id,date,text,hashtags",
    f"{tweet_id(1)},7,{spelt(1)},Not listed #a #b,",
    f"{tweet_id(2)},8,{spelt(2)},Listed #b #c,b c",
    f"{tweet_id(3)},9,{spelt(3)},None at all,",
    f"{tweet_id(4)},9,{spelt(4)},Half listed #d #e,d",
)
ZONE = lines(
    "id,Date (GMT+7),text",
    f"at://did:example:ann/post/1,{spelt(1, hours=7)},Hot #sun #heat #dust",
    f"at://did:example:ann/post/2,{spelt(90, hours=7)},Hotter #sun #heat",
)


def run(checkout, store, *args):
    """Run a command of one release. It may refuse a source."""
    source = Path(checkout, "src")
    program = [source / {"archive": "tweet_archive.py", "warehouse": "edge_warehouse.py"}[store]]
    if not program[0].exists():
        program = ["-c", FIRST_RELEASE.format(store)]
    subprocess.run([sys.executable, *program, *args], env=os.environ | {"PYTHONPATH": str(source)})


def make(release, checkout):
    for name in SOURCES:
        run(checkout, "archive", "add", "archive", f"sources/{name}", "--topic", Path(name).stem)
        run(checkout, "warehouse", "rollup", "warehouse", f"sources/{name}", "--cleaned", "text")
    run(checkout, "archive", "add", "log_archive", "log", "--topic", "p")
    run(checkout, "warehouse", "rollup", "log_warehouse", "log")
    stores = ["archive", "warehouse", "text", "log_archive", "log_warehouse"]
    if release == "third":
        options = ["--column", "hashtags=labels"]
        run(checkout, "warehouse", "rollup", "chosen_warehouse", "labels.csv", *options)
        run(checkout, "archive", "add", "chosen_archive", "notes.csv", "--column", "text=note")
        stores += ["chosen_warehouse", "chosen_archive"]
    if release == "first":
        run(checkout, "warehouse", "rollup", "warehouse_of_log", "log_archive")
        stores.append("warehouse_of_log")
    if release == "fourth":
        shutil.copytree(HERE / "second/cells_archive", "cells_archive")
        run(checkout, "archive", "add", "live_archive", "live", *LIVE_ZONE)
        run(checkout, "archive", "forget", "live_archive", "--user", "ann")
        run(checkout, "warehouse", "rollup", "live_warehouse", "live", *LIVE_ZONE)
        run(checkout, "warehouse", "rollup", "zone_warehouse", "zone.csv")
        stores += ["live_archive", "live_warehouse", "zone_warehouse"]
    if release in ("second", "fourth"):
        run(checkout, "archive", "add", "cells_archive", "cells.csv")
        stores.append("cells_archive")
    for store in stores:
        shutil.copytree(store, HERE / release / store, ignore=shutil.ignore_patterns(".*"))
        shutil.rmtree(store)


if __name__ == "__main__":
    for name in ("inputs", *RELEASES):
        shutil.rmtree(HERE / name, ignore_errors=True)
    (PLACE / "sources").mkdir(parents=True)
    os.chdir(PLACE)
    for name, content in SOURCES.items():
        Path("sources", name).write_bytes(content)
    Path("labels.csv").write_bytes(LABELS)
    Path("notes.csv").write_bytes(NOTES)
    Path("cells.csv").write_bytes(CELLS)
    Path("zone.csv").write_bytes(ZONE)
    Path("live").mkdir()
    for name, table in LIVE_TABLES.items():
        Path("live", name).write_text(table.caught)
    rng = random.Random(1)
    numbers = rng.choices(range(1, TWEETS + 1), k=20)
    log = [version_of(number, rng) for number in numbers]
    Path("log").write_bytes(jsonl(*(tweet for tweet in log if "is_context" not in tweet)))
    for path in PLACE.rglob("*"):
        os.utime(path, (0, 0))  # So that a test can give a copy the same time.
    for release, checkout in zip(RELEASES, sys.argv[1:], strict=True):
        make(release, checkout)
    shutil.move(PLACE, HERE / "inputs")
