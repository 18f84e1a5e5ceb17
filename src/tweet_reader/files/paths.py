"""The files that a path stands for: those of a folder, a zip or an archive."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from average_degree import Failure
from tweet_reader.files import zips
from tweet_reader.files.store_files import (
    INDEX,
    archive_around,
    is_archive_index,
    is_archives_start,
)
from tweet_reader.model.errors import Refusal, errors_naming

# academictwitteR saves each v2 page as two files: its tweets, and its `includes`.
TWEETS_FILE = re.compile(r"data_(?P<ending>\d*\.json)$")
INCLUDES_FILE = re.compile(r"\busers_\d*\.json$")
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_pipe(path: str) -> bool:
    """Return whether a path is there, and is neither a file nor a folder. "-" counts as a pipe."""
    if path == "-":
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def with_whole_archives(paths: Sequence[str], *, allow_parts: bool) -> list[str]:
    """Make `ARCHIVE/*` mean `ARCHIVE`: as mere files, its context would count as collected tweets.

    If parts are allowed, files of one table may be given without their archive.
    """
    kept = []
    tables = set()
    real_paths = None  # Slow to find, and seldom needed.
    for path in paths:
        archive = None if path == "-" else archive_around(path)
        if archive is None:
            kept.append(path)
            continue
        real_paths = real_paths or set(map(os.path.realpath, paths))
        if not real_paths.isdisjoint([str(archive), str(archive / INDEX)]):
            continue
        tables.add(Path(path).resolve().relative_to(archive).parts[0])
        if not allow_parts or len(tables) > 1:
            raise Failure(f"{path} is only a part of an archive; give the archive: {archive}")
        kept.append(path)
    return kept


def list_files(path: str, seen: set[str]) -> list[str]:
    """Return a folder's files in path order: none that is hidden, and none twice through links.
    The real path of each file and folder is added to `seen`."""
    return without_viewers(list(_walk(path, os.path.realpath(path), seen)))


def _walk(path: str, real_path: str, seen: set[str]) -> Iterator[str]:
    if real_path in seen:
        return
    seen.add(real_path)
    index = os.path.join(path, INDEX)
    if os.path.isfile(path) or not os.path.exists(path):  # A broken link must fail, not vanish.
        yield path
    elif is_archive_index(index):
        yield index  # The index stands for the whole archive.
    elif os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            if name.startswith("."):
                continue
            child = os.path.join(path, name)
            if os.path.islink(child):
                yield from _walk(child, os.path.realpath(child), seen)
            else:  # Asking the system for every real path would be slow.
                yield from _walk(child, os.path.join(real_path, name), seen)


def with_zips_as_folders(paths: list[str]) -> list[str]:
    """Replace each zip among some paths by the files inside it."""
    files = []
    for path in paths:
        with errors_naming(path):
            members = zips.members_of(path) if os.path.isfile(path) else None
            if members and any(map(_is_zipped_index, members)):
                raise Refusal("it holds a tweet archive; unpack it")
        files += without_viewers(members) if members else [path]
    return files


def _is_zipped_index(path: str) -> bool:
    if os.path.basename(path) != INDEX:
        return False
    with zips.open_file(path) as file:
        return is_archives_start(file)


def partitions_of(path: str) -> dict[str, str]:
    """Return the columns that the folders right above a file stand for.

    >>> partitions_of("/a=1/tweets/lang=en/day=2016-03-24%2017/part-0.parquet")
    {'day': '2016-03-24 17', 'lang': 'en'}
    """
    columns: dict[str, str] = {}
    if is_pipe(path):
        return columns
    for folder in Path(os.path.abspath(path)).parents:
        name, sign, value = folder.name.partition("=")
        if not name or not sign:
            break
        columns.setdefault(name, "" if value == NO_PARTITION else unquote(value))
    return columns


def redirected_file() -> str | None:
    """Return the file behind `< file`, if nothing has been read from it yet."""
    path = os.path.realpath("/dev/stdin")
    if os.path.isfile(path) and os.lseek(0, 0, os.SEEK_CUR) == 0:
        return path
    return None


def includes_file_of(path: str) -> str | None:
    """
    >>> includes_file_of("crawl/data_12.json"), includes_file_of("tweets.json")
    ('crawl/users_12.json', None)
    """
    other = TWEETS_FILE.sub(r"users_\g<ending>", path)
    return None if other == path else other


def is_includes_file(path: str) -> bool:
    """Return whether a file is named as academictwitteR names a page's `includes`."""
    return bool(INCLUDES_FILE.search(path))


# The files of X's personal archive that are not read.

# By the file that marks an archive: what lies beside it, and is not read.
VIEWERS = {
    "data/manifest.js": r"(assets|data/\w+_media)/.*|Your archive\.html",
    # Archives before 2018 have each tweet again in `tweets.csv`.
    "data/js/tweet_index.js": r"(css|img|js|lib)/.*|index\.html|tweets\.csv|data/js/\w+\.js",
}
DELETED_PART = re.compile(r"deleted-tweets?(-part\d+)?\.js")


def without_viewers(paths: list[str]) -> list[str]:
    """Leave out the files that display an archive in a browser. Their code can look like tweets."""
    for mark, viewer in VIEWERS.items():
        roots = [path.removesuffix(mark) for path in paths if path.endswith(f"/{mark}")]
        for root in roots:
            pattern = re.compile(f"{re.escape(root)}({viewer})")
            paths = [path for path in paths if not pattern.fullmatch(path)]
    return paths


def deleted_tweets_among(files: Iterable[str], given: Iterable[str]) -> list[str]:
    """Return the parts with tweets that the owner has deleted, unless the user has named them."""
    parts = [file for file in files if DELETED_PART.fullmatch(os.path.basename(file))]
    named = set(map(os.path.realpath, given)) if parts else set()
    return [part for part in parts if os.path.realpath(part) not in named]
