"""Records with something wrong in them."""

import copy
import json

ODD = [None, 0, 1, -1.5, True, "", "x", [], [[]], [{}], [{"x": 1}], {}, {"x": 1}, 10**30, "\ud83d"]
NOISE = [b"", b"\n", b"\0", b"\xff", b'"', b"\\", b"{", b"}", b"]", b",", b"[" * 3000, b"NaN"]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def with_odd_value(record, rng):
    changed = copy.deepcopy(record)
    holder, key = rng.choice(list(places(changed)))
    holder[key] = copy.deepcopy(rng.choice(ODD))
    return changed


def mutant(record, rng):
    """Return a record's line with up to two odd values, and perhaps some noise."""
    for _ in range(rng.randrange(3)):
        record = with_odd_value(record, rng)
    line = json.dumps(record).encode()
    if rng.random() < 0.3:
        at = rng.randrange(1, len(line))
        line = line[:at] + rng.choice(NOISE) + line[at + rng.choice([0, 1, 9999]) :]
    return line
