"""The baseline: parse each line, and do nothing else."""

import json
import sys

with open(sys.argv[1], "rb") as lines:
    for line in lines:
        try:
            json.loads(line)
        except ValueError:
            pass
