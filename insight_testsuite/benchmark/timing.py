"""Time whole processes in turn, check what they did, and print ratios."""

import hashlib
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process has to do the measuring.
STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp("bash", ["bash", *sys.argv[2:]], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss, file=report)
sys.exit(status != 0)
"""


def shell(*words: object) -> str:
    return shlex.join(map(str, words))


@dataclass
class Entry:
    """One command in a race."""

    name: str
    command: str
    output: Path | None = None  # A file that it must write.
    agrees: bool = False  # Whether that file must equal that of each other entry that agrees.
    before: Callable[[], object] = lambda: None  # Not timed.
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0  # The peak of its largest process.

    def run(self) -> str | None:
        """Run once. Return the digest of an output that must agree."""
        self.before()
        if self.output:
            self.output.unlink(missing_ok=True)
        os.sync()
        with tempfile.NamedTemporaryFile("r") as report:
            words = [sys.executable, "-S", "-c", STOPWATCH, report.name, "-o", "pipefail", "-c"]
            done = subprocess.run([*words, self.command], capture_output=True, errors="replace")
            if done.returncode or (self.output and not self.output.stat().st_size):
                sys.exit(f"{self.name} failed: {self.command}\n{done.stderr[-2000:]}")
            seconds, peak = map(float, report.read().split())
        self.seconds.append(seconds)
        self.megabytes = max(self.megabytes, peak / (1e6 if sys.platform == "darwin" else 1e3))
        if self.output and self.agrees:
            return hashlib.sha256(self.output.read_bytes()).hexdigest()
        return None


def twin_of(entry: Entry, ours: Path, theirs: Path) -> Entry | None:
    """Return the same command on another checkout's source, if that can run it."""
    twin = replace(entry, command=entry.command.replace(str(ours), str(theirs)), seconds=[])
    with suppress(SystemExit):
        if twin.command != entry.command:
            twin.run()
            return replace(twin, seconds=[], agrees=False)
    return None


def race(title: str, entries: list[Entry], rounds: int, twins: list[Entry | None]) -> None:
    """Print each entry's median time, and its speed as a multiple of the first entry's and of its
    twin's."""
    digests = {entry.run() for _ in range(rounds) for entry in entries + twins if entry} - {None}
    if len(digests) > 1:
        sys.exit(f"{title}: outputs that must agree differ")
    heads = [title, "seconds", "speed", "peak MB", *["against the checkout"] * bool(twins)]
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    baseline = statistics.median(entries[0].seconds)
    for entry, twin in zip_longest(entries, twins):
        seconds = statistics.median(entry.seconds)
        cells = [f"{seconds:.2f}", f"{baseline / seconds:.2f}×", f"{entry.megabytes:.0f}"]
        if twins:
            cells.append(f"{statistics.median(twin.seconds) / seconds:.2f}×" if twin else "")
        print("|", " | ".join([entry.name, *cells]), "|", flush=True)
