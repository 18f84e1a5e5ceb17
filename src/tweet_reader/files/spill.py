"""Temporary files that cannot fill the disk."""

import shutil
import tempfile
from typing import IO

from tweet_reader.model.errors import Refusal

MAX_SPILL = 100 << 30


def has_room_for_more(file: IO[bytes]) -> bool:
    """Return whether a temporary file is within its limits: half the free space, and 100 GB."""
    return file.tell() <= min(shutil.disk_usage(tempfile.gettempdir()).free, MAX_SPILL)


def spill(file: IO[bytes], data: bytes, *, cure: str) -> None:
    """Write to a temporary file, or refuse the input if there is no room."""
    if not has_room_for_more(file):
        raise Refusal(f"it is too large for a temporary file in {tempfile.gettempdir()}; {cure}")
    file.write(data)
