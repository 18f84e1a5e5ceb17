"""Write OUT safely: never half written, and never over the user's data."""

from __future__ import annotations

import filecmp
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from average_degree import Failure, move_aside
from tweet_reader.files.file_kinds import ZIP_MARK
from tweet_reader.files.lines import to_text
from tweet_reader.files.packaging import read_blocks
from tweet_reader.model.errors import NoTweets
from tweet_tools.cli.errors import say, with_controls_escaped

if TYPE_CHECKING:
    from tweet_reader.reader import Reader

DESCRIPTOR = re.compile(r"-|/dev/std(out|err)|/(dev|proc/self)/fd/\d+")
INSPECTED = 1 << 20  # Bytes of an existing OUT.
IsOwn = Callable[[Path], bool]  # Whether a file is of the kind that this command writes there.


def starts_with(pattern: bytes) -> IsOwn:
    """Return a test that recognises a command's output by its first bytes, such as its header."""

    def is_own(path: Path) -> bool:
        with open(path, "rb") as file:
            return bool(re.match(pattern, file.read(INSPECTED)))

    return is_own


@contextmanager
def open_output(
    path: str, reader: Reader | None = None, *, is_own: IsOwn | None = None
) -> Iterator[BinaryIO]:
    """Open OUT. A file is replaced only if the block succeeds, or at a live run's first tweet.

    An earlier file is kept as OUT.1, unless it is empty or `is_own` recognises it.
    """
    is_device = os.path.exists(path) and not os.path.isfile(path)
    if path == "-":
        with open(1, "ab", closefd=False) as file:
            yield with_controls_escaped(file, is_text=True)
    elif is_device or DESCRIPTOR.fullmatch(path):
        with open(path, "ab") as file:
            may_be_a_picture = not DESCRIPTOR.fullmatch(path)  # A picture's name has an ending.
            yield with_controls_escaped(file, is_text=not may_be_a_picture)
    else:
        with _open_file(path, reader, is_own) as output:
            yield output


@contextmanager
def _open_file(path: str, reader: Reader | None, is_own: IsOwn | None) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not os.access(target, os.W_OK):
        raise Failure(f"{path} is read-only; choose another OUT")
    is_written = False
    earlier = None
    try:
        if reader and reader.live and reader.wait_for_tweet():  # A pipe cannot be read again.
            if _has_content(target):
                earlier = move_aside(target)
            is_written = True
            with _durable_file(target, mode_from=earlier) as file:
                yield file
        elif reader and reader.live and target.exists():  # The pipe brought no tweet.
            with open(os.devnull, "wb") as file:
                yield file
        else:
            with _replacement_for(target) as file:
                yield file
                file.flush()  # A full disk must show before anything is moved.
                if _has_content(target) and not (is_own and is_own(target)):
                    say(f"What {path} held before is now in {move_aside(target)}")
            is_written = True
    except NoTweets:
        open(target, "ab").close()  # The challenge's harness compares files, so there must be one.
        raise
    finally:
        if reader:
            reader.tally.note(f"output: {path}" if is_written else f"{path} was left as it was")
        if earlier and filecmp.cmp(earlier, target, shallow=False):
            earlier.unlink()
        elif earlier:
            say(f"What {path} held before is now in {earlier}")


def _has_content(target: Path) -> bool:
    return target.exists() and target.stat().st_size > 0


@contextmanager
def _replacement_for(target: Path) -> Iterator[BinaryIO]:
    """Give a hidden file, which takes the target's place if the block succeeds."""
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with _durable_file(draft, mode_from=target) as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _durable_file(path: Path, *, mode_from: Path | None) -> Iterator[BinaryIO]:
    with open(path, "wb") as file:
        if mode_from and mode_from.exists():
            shutil.copymode(mode_from, path)
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_texts(path: str, texts: Iterable[str], reader: Reader, *, is_own: IsOwn) -> None:
    """Write texts to OUT; and in a live run, each as soon as it is there."""
    with open_output(path, reader, is_own=is_own) as out:
        for text in texts:
            out.write(text.encode())
            if reader.live:
                out.flush()


# Refusing an OUT whose replacement would lose data.


SIGN_OF_DATA = r"""(?xs)
    [\0-\t\udc80-\udcff].{3}  # Binary, or tabs; but not a letter that the last byte cuts.
    | \A\W*[{[<]              # JSON or XML.
    | \A%PDF                  # Even one without a binary part.
    | p0\n                    # A pickle as text.
    | [,;|]\S                 # A row of a table.
    | \# | created_at         # Tweets.
    """
DELIMITER = re.compile(r"[,;|]")


def protect_tweets(path: str, *, inputs: Collection[str], is_own: IsOwn) -> None:
    """Refuse an OUT that lies among some real paths, or that holds tweets or other data.

    Such an OUT is most likely a slip, as when the arguments are swapped. The command's own output
    and plain text pass.
    """
    target = Path(os.path.realpath("/dev/stdout" if path == "-" else path))
    if any(str(place) in inputs for place in (target, *target.parents)):
        raise Failure(f"{path} is the input, or lies inside it; choose another OUT")
    if DESCRIPTOR.fullmatch(path) or not target.is_file():
        return
    if not _may_be_replaced(target, is_own):
        raise Failure(f"{path} looks like tweets or other data; remove it, or choose another OUT")


def _may_be_replaced(target: Path, is_own: IsOwn) -> bool:
    if _holds_only_numbers(target):  # As after the challenge's last run, so that is told quickly.
        return True
    if starts_with(re.escape(ZIP_MARK))(target):  # Any workbook would be taken for tweets below.
        return is_own(target)
    from tweet_reader.detect import FileContent, probe  # Here, because most runs do not need it.

    finding = probe(str(target))
    if finding is FileContent.TWEETS:
        return False
    if is_own(target):
        return True
    with open(target, "rb") as file:
        head = file.read(INSPECTED)
    return finding is FileContent.NOTHING and _is_plain_text(to_text(head))


def _holds_only_numbers(target: Path) -> bool:
    with open(target, "rb") as file:
        return not any(block.translate(None, b"0123456789.\r\n") for block in read_blocks(file))


def _is_plain_text(text: str) -> bool:
    lines_with_delimiters = list(filter(DELIMITER.search, text.split("\n")))
    return len(lines_with_delimiters) < 2 and not re.search(SIGN_OF_DATA, text)
