"""Race the project's commands against baselines, and print the results as Markdown tables.

Inputs are made in a scratch folder and deleted afterwards. --scale 1 needs about 5 GB there.
"""

import argparse
import tempfile
from pathlib import Path

import companion_races
import growth_races
import script_races
import store_races
import table_races
from timing import race, twin_of

RACES = {
    **script_races.RACES,
    **table_races.RACES,
    **companion_races.RACES,
    **growth_races.RACES,
    **store_races.RACES,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("races", nargs="*", metavar="RACE", help=f"of {', '.join(RACES)}, all (default: stream)")
    add("--scale", type=float, default=1, help="of the inputs; 1 is 1 GB of tweets")
    add("--seed", type=int, default=1)
    add("--rounds", type=int, default=3)
    add("--real", type=Path, metavar="FILE", help="v1.1 tweets to repeat in place of invented ones")
    add("--real-table", type=Path, metavar="CSV", help="with the invented table's columns")
    add("--peer", action="append", default=[], metavar="COMMAND", help="is run as COMMAND IN OUT")
    add("--against", type=Path, metavar="CHECKOUT", help="also time that checkout's commands")
    args = parser.parse_args()
    names = list(RACES) if args.races == ["all"] else args.races or ["stream"]
    if unknown := set(names) - set(RACES):
        parser.error(f"no such race: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="degree-bench-") as scratch:
        track = script_races.Track(
            Path(scratch), args.scale, args.seed, args.real, args.real_table, args.peer
        )
        for name in names:
            for title, entries, *repeat in RACES[name](track):
                ours, theirs = script_races.SCRIPT.parent, args.against and args.against / "src"
                twins = [twin_of(entry, ours, theirs) for entry in entries if theirs]
                race(title, entries, args.rounds * (repeat[0] if repeat else 1), twins)


if __name__ == "__main__":
    main()
