"""What the reader takes from the system: optional libraries, cores, Ctrl-C and a terminal."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

# Libraries that add speed or a format. The reader also works without them.


@cache
def optional_library(*names: str) -> Any:
    """Return the first of some modules that can be imported, or None."""
    for name in names:
        with suppress(ImportError):
            return import_module(name)
    return None


# Passing items from one thread or process to another, with any error that ends them.


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


CORES = _usable_cores()


class EndOfItems(NamedTuple):
    """The message that follows the last item."""

    error: Exception | None


def send(items: Iterable[Any], put: Callable[[Any], None]) -> None:
    """Put each item, and then an `EndOfItems` with any error that stopped them."""
    try:
        for item in items:
            put(item)
    except Exception as error:
        put(EndOfItems(error))
    else:
        put(EndOfItems(error=None))


def receive(get: Callable[[], Any]) -> Iterator[Any]:
    """Yield the items that `send` puts, and raise the error that stopped them."""
    while True:
        item = get()
        if isinstance(item, EndOfItems):
            break
        yield item
    if item.error:
        raise item.error


# Ctrl-C while a collection arrives on a pipe.


Item = TypeVar("Item")


class Interruption:
    """Makes Ctrl-C end a pipe's input, so that the tweets which wait to be sorted are not lost.

    The first Ctrl-C then raises nothing, and the caller checks `has_happened` when it has finished.
    A second one stops the process as usual.
    """

    def __init__(self) -> None:
        self.has_happened = False
        self.is_waiting_for_input = False

    def ending(self, items: Iterator[Item]) -> Iterator[Item]:
        """Yield the items up to the first Ctrl-C."""
        self.start_watching()
        try:
            while not self.has_happened:
                self.is_waiting_for_input = True
                item = next(items, None)
                self.is_waiting_for_input = False
                if item is None:
                    return
                yield item
        except KeyboardInterrupt:
            if not self.has_happened:  # Ctrl-C came after `stop_watching`.
                raise
        finally:
            self.stop_watching()

    def on_signal(self, *_: object) -> None:
        self.has_happened = True
        self.stop_watching()
        if self.is_waiting_for_input:
            raise KeyboardInterrupt  # Only an exception ends a read that is blocked.

    def start_watching(self) -> None:
        is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if is_default and not self.has_happened:
            signal.signal(signal.SIGINT, self.on_signal)

    def stop_watching(self) -> None:
        if signal.getsignal(signal.SIGINT) == self.on_signal:
            signal.signal(signal.SIGINT, signal.default_int_handler)


# A progress bar, if there is a terminal to show it and tqdm to draw it.


Advance = Callable[[int], object]  # Counts some work as done.


@contextmanager
def progress_bar(*, quiet: bool, unit: str, total: int | None = None) -> Iterator[Advance]:
    """Give a function that counts work done. After a second, that shows as a bar."""
    if _shows_progress(quiet):
        bar = optional_library("tqdm").tqdm(
            total=total, unit=unit, unit_scale=True, delay=1, leave=False
        )
        with bar:
            yield bar.update
    else:
        yield lambda _: None


@contextmanager
def showing_step(step: str, *, quiet: bool) -> Iterator[None]:
    """Show what is being done, such as "finding topics", until the block ends."""
    if _shows_progress(quiet):
        with optional_library("tqdm").tqdm(desc=step, bar_format="{desc}...", leave=False):
            yield
    else:
        yield


def _shows_progress(quiet: bool) -> bool:
    return not quiet and os.isatty(2) and bool(optional_library("tqdm"))
