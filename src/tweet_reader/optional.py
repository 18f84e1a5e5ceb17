"""Libraries that add speed or a format, and that the reader can do without."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any


@cache
def library(*names: str) -> Any:
    """Return the first of some modules that can be imported, or None."""
    for name in names:
        with suppress(ImportError):
            return import_module(name)
    return None
