"""Make the stores in this folder, with the release that wrote them.

git worktree add /tmp/release 1a04127 && python make_misread.py /tmp/release/src

That release took the table's local times for UTC, dropped its replies and likes, and gave the
Bluesky post no id.
"""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLACE = Path("/tmp/misread-stores")  # The stores' indexes name their sources there.
COMMANDS = [
    ["tweet_archive.py", "add", "archive", "table.csv", "--topic", "floods"],
    ["edge_warehouse.py", "rollup", "warehouse", "table.csv", "posts.jsonl"],
]

if __name__ == "__main__":
    PLACE.mkdir()
    for name in ("table.csv", "posts.jsonl"):
        shutil.copy(HERE / name, PLACE)
    for program, *words in COMMANDS:
        subprocess.run([sys.executable, Path(sys.argv[1], program), *words], cwd=PLACE, check=True)
    for name in ("archive", "warehouse"):
        shutil.rmtree(HERE / name, ignore_errors=True)
        shutil.copytree(PLACE / name, HERE / name, ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(PLACE)
