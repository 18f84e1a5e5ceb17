"""Run a command, and report a failure in one line that is safe to print on a terminal."""

import argparse
import errno
import gc
import io
import os
import re
import stat
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, BinaryIO, cast

from average_degree import Failure, prepare_process
from tweet_tools.export.text import UNFIT_FOR_TERMINAL, escape

CURES: dict[int | None, str] = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions",
    errno.ENOSPC: "free some space",
}


class WrongCall(ValueError):
    """Options that do not go together."""


def run_command(
    command: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser
) -> int:
    """Return the exit status."""
    prepare_process(parser.prog)
    args = parser.parse_args()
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
        say(f"{parser.prog}: {_explain(error)}")
        return 1
    finally:
        gc.freeze()  # Nor need Python take the graph apart on its way out.
    return 0


def _explain(error: Exception) -> str:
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


# A terminal would obey the control characters in a user's file, so they are spelt out.


CONTROLS = re.compile(rb"[\0-\t\v-\x1f\x7f]|\xc2[\x80-\x9f]")  # In UTF-8, but for the line feed.
ESCAPES = (re.compile(rb"\x1b"), re.compile(rb"\xc2[\x80-\x9f]"))  # Each starts a command.


def say(message: str) -> None:
    """Print some lines on standard error."""
    print(escape_controls(message), file=sys.stderr)


def escape_controls(message: str) -> str:
    return "\n".join(escape(line, UNFIT_FOR_TERMINAL) for line in message.split("\n"))


def with_controls_escaped(file: BinaryIO, *, is_text: bool) -> BinaryIO:
    """Wrap an output so that it spells out control characters.

    A terminal gets none of them. A pipe may lead to a terminal or to a program, so it loses only
    those that start a terminal's commands.
    """
    if file.isatty():
        return cast(BinaryIO, EscapingWriter(file, CONTROLS))
    if is_text and not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return cast(BinaryIO, EscapingWriter(file, *ESCAPES))
    return file


class EscapingWriter(io.RawIOBase):
    """Writes some characters as `\\u001b`, which in JSON means the same."""

    def __init__(self, file: BinaryIO, *unfit: re.Pattern[bytes]) -> None:
        self.file = file
        self.unfit = unfit

    def write(self, data: Any, /) -> int:
        spelt = data
        for pattern in self.unfit:
            spelt = pattern.sub(lambda match: b"\\u%04x" % match[0][-1], spelt)
        self.file.write(spelt)
        return len(data)

    def flush(self) -> None:
        if not self.file.closed:
            self.file.flush()
