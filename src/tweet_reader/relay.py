"""Pass an iterator's items from one thread or process to another, with any error that ends them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


CORES = usable_cores()


class End(NamedTuple):
    """Follows the last item."""

    error: Exception | None


def send(items: Iterable[Any], put: Callable[[Any], None]) -> None:
    try:
        for item in items:
            put(item)
    except Exception as error:
        put(End(error))
    else:
        put(End(error=None))


def receive(get: Callable[[], Any]) -> Iterator[Any]:
    while True:
        item = get()
        if isinstance(item, End):
            break
        yield item
    if item.error:
        raise item.error
