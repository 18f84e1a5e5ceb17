"""A zip is a folder: its files have paths such as `tweets.zip/2016/march.csv`.

Nothing is unpacked to disk. A file's stated size can be trusted, because reading stops there.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, BinaryIO, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from tweet_reader.files.file_kinds import ZIP_MARK, is_document
from tweet_reader.model.errors import Refusal

ANY_ZIP_MAY_HOLD = 100 << 20  # Bytes. A larger one may also hold
MOST_GROWTH = 100  # so many times its own size.
GROWS_TOO_MUCH = "it would unpack to over 100 MB, and over 100 times its size"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}
ODS_PARTS = {"content.xml", "META-INF/manifest.xml"}
STORED_OR_DEFLATED = (0, 8)  # Python unpacks other methods without a bound on memory.
ENCRYPTED = 1  # A flag.


def read_directory(source: str | IO[bytes]) -> ZipFile:
    """Open a zip, or refuse it if it is damaged."""
    try:
        return ZipFile(source)
    except (BadZipFile, NotImplementedError, ValueError):
        raise Refusal("it is not a whole zip or workbook; fetch it again") from None


def _zip_at(path: str) -> ZipFile:
    """Open a zip. Each process keeps its latest one open, because the directory may be long."""
    stat = os.stat(path)
    return _open_zip(path, (os.getpid(), stat.st_ino, stat.st_size, stat.st_ctime_ns))


@lru_cache(maxsize=1)
def _open_zip(path: str, stamp: object) -> ZipFile:
    return read_directory(path)


@lru_cache(maxsize=1)
def _members_by_name(zip_file: ZipFile) -> dict[str, ZipInfo]:
    return {_name_of(member): member for member in zip_file.infolist()}


def _name_of(member: ZipInfo) -> str:
    """Return a file's path within its zip. PowerShell 5 separates folders with backslashes."""
    return member.filename.replace("\\", "/")


def is_workbook(zip_file: ZipFile) -> bool:
    names = set(zip_file.namelist())
    return not WORKBOOK_PARTS.isdisjoint(names) or ODS_PARTS <= names


def unpacked_size(zip_file: ZipFile) -> int:
    return sum(member.file_size for member in zip_file.infolist())


def grows_too_much(zip_file: ZipFile, size: int) -> bool:
    """Return whether a zip of `size` bytes would unpack to more than its limit."""
    return unpacked_size(zip_file) > most_unpacked(size)


def most_unpacked(size: int) -> int:
    """Return the most bytes to which a zip of `size` bytes may unpack."""
    return max(ANY_ZIP_MAY_HOLD, MOST_GROWTH * size)


def members_of(path: str) -> list[str] | None:
    """Return the paths of a zip's files, but not the hidden ones. Any other file gives None."""
    with open(path, "rb", buffering=0) as file:
        if file.read(len(ZIP_MARK)) != ZIP_MARK or is_document(path):
            return None
    zip_file = _zip_at(path)
    if is_workbook(zip_file):
        return None
    if grows_too_much(zip_file, os.path.getsize(path)):
        raise Refusal(f"{GROWS_TOO_MUCH}; unpack it yourself")
    names = list(filter(is_visible_file, map(_name_of, zip_file.infolist())))
    if len(set(names)) < len(names):
        raise Refusal("it has two files of one name; unpack it, and keep the right one")
    return [f"{path}/{name}" for name in sorted(names, key=lambda name: name.split("/"))]


def is_visible_file(name: str) -> bool:
    parts = [part for part in name.split("/") if part not in (".", "..")]
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return not is_hidden and not name.endswith("/")


def zip_around(path: str) -> str | None:
    """Return the zip in which a path lies, which is a file where a folder should be."""
    place = path
    while place and not os.path.lexists(place):
        place = os.path.dirname(place)
    return place if place != path and os.path.isfile(place) else None


def _member_at(path: str, zip_path: str) -> ZipInfo:
    try:
        return _members_by_name(_zip_at(zip_path))[path[len(zip_path) + 1 :]]
    except KeyError:
        raise FileNotFoundError(path) from None


def size_of(path: str) -> int:
    """Return the size of a file on disk, or the unpacked size of one in a zip."""
    zip_path = zip_around(path)
    return _member_at(path, zip_path).file_size if zip_path else os.path.getsize(path)


def exists(path: str) -> bool:
    try:
        size_of(path)
    except OSError:
        return False
    return True


@contextmanager
def open_file(path: str, buffering: int = -1) -> Iterator[BinaryIO]:
    """Open a file for reading, on disk or in a zip."""
    zip_path = zip_around(path)
    if not zip_path:
        with open(path, "rb", buffering) as file:
            yield file
        return
    member = _member_at(path, zip_path)
    if member.flag_bits & ENCRYPTED or member.compress_type not in STORED_OR_DEFLATED:
        raise Refusal("it has a password, or is packed in a way that is not read; unpack the zip")
    try:
        with _zip_at(zip_path).open(member) as stream:
            yield cast(BinaryIO, stream)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise Refusal("the zip is corrupt there; fetch it again") from None
