"""Temporary files that cannot fill the disk."""

import shutil
import tempfile
from typing import IO

from tweet_reader.errors import Refusal

MAX_SPILL = 100 << 30


def spill(file: IO[bytes], data: bytes, *, cure: str) -> None:
    """Write to a temporary file, which may take half the free space and at most 100 GB."""
    folder = tempfile.gettempdir()
    if file.tell() > min(shutil.disk_usage(folder).free, MAX_SPILL):
        raise Refusal(f"too large to set aside in {folder}; {cure}")
    file.write(data)
