"""Run a command, and say in one line why it failed."""

from __future__ import annotations

import argparse
import errno
import gc
import signal
import sys
from collections.abc import Callable
from importlib.util import find_spec

from average_degree import Failure
from tweet_tools.command.terminal import say

CURES: dict[int | None, str] = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions",
    errno.ENOSPC: "free some space",
}


class WrongCall(ValueError):
    """Options that do not go together."""


def run(command: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser) -> int:
    """Return the exit status."""
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"{parser.prog}: terminated"))
    sys.setswitchinterval(1e-5)  # So that a thread that reads ahead need not wait for its turn.
    gc.disable()  # Nothing here makes cycles, and looking for them takes a third of the time.
    try:
        command(args)
    except KeyboardInterrupt:
        return 130
    except WrongCall as error:
        parser.error(str(error))
    except BrokenPipeError:
        return 1
    except Exception as error:
        say(f"{parser.prog}: {explain(error)}")
        return 1
    finally:
        gc.freeze()  # Nor need Python take the graph apart on its way out.
    return 0


def explain(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}; {CURES.get(error.errno, 'check the paths and the disk')}"
    if isinstance(error, MemoryError):
        return "out of memory; try a shorter --window, or --order file"
    return f"unexpected {error!r}"


def require(*modules: str, extra: str) -> None:
    """Fail with the line that installs an extra, unless its modules can be imported."""
    for module in modules:
        if not find_spec(module):
            cure = f"in the project's folder, run: python -m pip install '.[{extra}]'"
            raise Failure(f"{module} is missing; {cure}")
