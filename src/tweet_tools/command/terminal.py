"""Keep a file's control characters from a terminal, which would obey them."""

from __future__ import annotations

import io
import os
import re
import stat
import sys
from typing import Any, BinaryIO, cast

from tweet_tools.export.escaping import UNFIT_FOR_TERMINAL, escape

CONTROLS = re.compile(rb"[\0-\t\v-\x1f\x7f]|\xc2[\x80-\x9f]")  # In UTF-8, but for the line feed.
ESCAPES = (re.compile(rb"\x1b"), re.compile(rb"\xc2[\x80-\x9f]"))  # Those that start a command.


def say(message: str) -> None:
    """Print some lines on standard error."""
    print(harmless(message), file=sys.stderr)


def harmless(message: str) -> str:
    return "\n".join(escape(line, UNFIT_FOR_TERMINAL) for line in message.split("\n"))


def guarded(file: BinaryIO, *, is_text: bool) -> BinaryIO:
    """Spell out all control characters for a terminal. A pipe may end at one, as with `| head`, or
    at a program, so its text loses only the escapes."""
    if file.isatty():
        return cast(BinaryIO, SpellingOut(file, CONTROLS))
    if is_text and not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return cast(BinaryIO, SpellingOut(file, *ESCAPES))
    return file


class SpellingOut(io.RawIOBase):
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
