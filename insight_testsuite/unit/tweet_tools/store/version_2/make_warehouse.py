"""Make the warehouse in this folder, with the release that wrote version 2.

git worktree add /tmp/release 1a04127 && python make_warehouse.py /tmp/release/src

It is version 1's, migrated after its sources had vanished, so it has their old counts. One more
source was then rolled up, and again after it had grown.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = Path("/tmp/version-2-tweets")  # The warehouse's index names it.
TWEETS = [
    {"id": 1, "created_at": "2016-04-02T17:50:00Z", "entities": {"hashtags": ["x", "y"]}},
    {"id": 2, "created_at": "2016-04-03T17:50:00Z", "entities": {"hashtags": ["y", "z"]}},
]

if __name__ == "__main__":
    shutil.rmtree(HERE / "warehouse", ignore_errors=True)
    shutil.copytree(HERE.with_name("version_1") / "warehouse", HERE / "warehouse")
    for count in (1, 2):
        SOURCE.write_text("".join(json.dumps(tweet) + "\n" for tweet in TWEETS[:count]))
        program = Path(sys.argv[1], "edge_warehouse.py")
        subprocess.run([sys.executable, program, "rollup", HERE / "warehouse", SOURCE], check=True)
    SOURCE.unlink()
