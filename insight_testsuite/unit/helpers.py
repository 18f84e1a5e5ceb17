"""Invented tweets, and ways to run the commands as real processes."""

import contextlib
import fcntl
import io
import json
import os
import pty
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path
from unittest import mock

from average_degree import Reader
from tweet_reader.files.json_values import quick_decoder
from tweet_reader.model.summary import LateTweets
from tweet_reader.model.tweet import TweetParser
from tweet_reader.system import optional_library
from tweet_tools.analysis.calendar import Length, Schedule
from tweet_tools.analysis.degree_series import ReportingWindow, series_lines, sizes_at_ticks

PROJECT = Path(__file__).resolve().parents[2]
SRC = PROJECT / "src"
T0 = 1458841800  # 2016-03-24T17:50:00Z


def v1_time(second):
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(T0 + second))


def iso_time(second):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(T0 + second))


def entities(tags, key="text"):
    return {"hashtags": [{key: tag} for tag in (tags.split() if isinstance(tags, str) else tags)]}


def v1(second, tags="", **more):
    return {"created_at": v1_time(second), "text": "Hello", "entities": entities(tags), **more}


def v2(second, tags="", **more):
    tweet = {"id": str(1000 + second), "author_id": "7", "created_at": iso_time(second)}
    return {**tweet, "text": "Hello", "entities": entities(tags, "tag"), **more}


def post(second, tags="", text="Hello", **more):
    facets = [{"features": [{"tag": tag}]} for tag in tags.split()]
    record = {"createdAt": "2001-01-01T00:00:00Z", "text": text, "facets": facets, **more}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": record}
    return {"time_us": (T0 + second) * 10**6 + 5, "kind": "commit", "commit": commit}


def jsonl(*records):
    lines = (item if isinstance(item, bytes) else json.dumps(item).encode() for item in records)
    return b"".join(line + b"\n" for line in lines)


def save(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(*records))
    return path


def random_stream(rng, length=120, steps=(0, 0, 1, 1, 5, 30, 60, 61, 400), tags="abcdefgAB"):
    """Return (second, tags) pairs that crowd the window's edge, from both sides."""
    clock, tweets = 0, []
    for _ in range(length):
        clock += rng.choice(steps)
        lag = rng.choice([0, 0, 0, 0, 1, 30, 59, 60, 61, 200])
        tweets.append((clock - lag, rng.choices(tags, k=rng.randrange(5))))
    return tweets


READ_MORE_KEYS = ("hashtag_trends", "degree_plot", "tweets_cleaned")
QUICK_DECODER = "from tweet_reader.files import json_values; json_values.SMALL_INPUT = 0"


def command(*args, module="average_degree", setup="", without=()):
    """Return the words that run a command, perhaps after some code or without some libraries."""
    if module in READ_MORE_KEYS:  # Decode as a large input is decoded, so a missing key shows.
        setup += f"\n{QUICK_DECODER}\nsys.argv[0] = '{module}.py'"
    if not setup and not without:
        return [sys.executable, str(SRC / f"{module}.py"), *map(str, args)]
    code = (
        f"import sys; sys.path.insert(0, {str(SRC)!r})\n"
        f"sys.modules.update(dict.fromkeys({list(without)}))\n"
        f"{setup}\nfrom {module} import main\nsys.exit(main())"
    )
    return [sys.executable, "-c", code, *map(str, args)]


def run(*args, module="average_degree", setup="", without=(), **how):
    return finished(command(*args, module=module, setup=setup, without=without), **how)


def run_here(module, *args):
    """Run a store's command in this process, which is quicker. Return its standard error."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch("sys.argv", [module.__name__, *map(str, args)]))
        stack.enter_context(mock.patch("sys.meta_path", list(sys.meta_path)))
        for name in ("gc.disable", "gc.freeze", "signal.signal", "sys.setswitchinterval"):
            stack.enter_context(mock.patch(name))
        said = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        status = module.main()
    assert status == 0, said.getvalue()
    return said.getvalue()


def finished(words, status=0, **how):
    """Run a process to its end, which must be an orderly one with this status."""
    done = subprocess.run(words, capture_output=True, timeout=how.pop("timeout", 120), **how)
    done.out, done.err = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.err and "unexpected" not in done.err, done.err
    assert done.returncode == status, done.err
    if status == 1:
        assert done.err.count("\n") >= 1
    return done


def on_terminal(*args, width=200, status=0, input=None, cwd=None, **how):
    """Run a command whose output and messages go to a terminal. Return what that shows."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    env = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
    shown = b""
    with subprocess.Popen(command(*args, **how), cwd=cwd, env=env, **streams) as process:
        os.close(theirs)
        process.stdin.write(input or b"")
        process.stdin.close()
        with contextlib.suppress(OSError):  # Which is how a terminal ends.
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    assert process.returncode == status, shown
    return shown.decode().replace("\r\n", "\n")


def file_size_limit(size):
    """Return setup code after which writes fail as on a full disk."""
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def kill_at(step):
    """Return setup code after which the process dies at its nth rename, removal or sync."""
    return f"""
import itertools, os
import pathlib  # First, because in Python 3.10 it would take the wrappers for methods.
steps = itertools.count()
def fatal(function):
    def call(*args, **more):
        if not more and next(steps) == {step}:
            os.kill(os.getpid(), 9)
        return function(*args, **more)
    return call
os.replace, os.unlink, os.fsync = map(fatal, (os.replace, os.unlink, os.fsync))
"""


def is_killed(step, *args, module, setup=""):
    """Run a command that dies at its nth step. Return whether it had that many."""
    words = command(*args, module=module, setup=setup + kill_at(step))
    done = subprocess.run(words, capture_output=True)
    assert done.returncode in (0, -9), done.stderr
    return done.returncode == -9


# Setup code after which even root is bound by a file's permissions: it drops its capabilities.
WITHOUT_PRIVILEGES = """
import ctypes, os
if os.geteuid() == 0:
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    assert ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)()) == 0
"""


def snapshot(folder):
    """Return each visible file's identity, which changes if it is rewritten."""
    files = [path for path in folder.rglob("*") if path.is_file() and "/." not in str(path)]
    return {str(p.relative_to(folder)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in files}


def read(source, **options):
    """Return the rows and the tally of a `Reader`."""
    with Reader(source if isinstance(source, list) else str(source), **options) as reader:
        return [row for rows in reader for row in rows], reader.tally


def seen(source, **options):
    """Return each tweet's second and hashtags."""
    return [(time - T0, " ".join(tags)) for time, tags, _ in read(source, **options)[0]]


def without_extras(*args, **how):
    """Run `average-degree` as if only networkx were installed."""
    return run(*args, without=["msgspec", "zlib_ng"], **how)


def forget_decoders():
    quick_decoder.cache_clear()
    optional_library.cache_clear()


def live(*args, **how):
    """Start a command on a pipe that stays open."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command(*args, **how), bufsize=0, **pipes)


def by(author, second, tags, **more):
    return v1(second, tags, user={"id": author}, **more)


def without_entities(count):
    return [{"created_at": iso_time(n), "text": f"#a #b{n}"} for n in range(count)]


def series_of(rows, step, seconds, ignore_case=False, late=None):
    """Return the CSV that `average-degree --every` writes for some rows."""
    schedule = Schedule(Length(step), Length(seconds))
    window = ReportingWindow(seconds, ignore_case, late or LateTweets())
    return "".join(series_lines(sizes_at_ticks(schedule, window, rows)))


def read_tweets(source, **options):
    """Return a `Tweet` for each record, with its text."""
    return read(source, parser=TweetParser(keeps_text=True), **options)[0]
