"""gzip, bzip2, xz and Zstandard.

A compressed file is a series of members. A collector that is killed and restarted leaves one that
is cut off, and then goes on with a new one. The libraries give up there, so members are found here.
"""

import re
from collections.abc import Callable, Generator, Iterator
from itertools import chain, pairwise, repeat
from operator import methodcaller
from typing import Any, NamedTuple

from tweet_reader.model.errors import Refusal
from tweet_reader.system import optional_library

STEP = 1 << 20  # The most bytes that go into a decompressor at a time, or come out.
FIRST_STEPS = (8 << 10, 64 << 10)  # A fault spoils its whole step, which in a small file is all.
LONGEST_START = 10  # Bytes.
LARGEST_WINDOW = 31  # Zstandard's, as a power of two. Large dumps are made with --long=31.


class LostData(NamedTuple):
    """Marks the place between two blocks of text where compressed data was corrupt."""

    skipped: int  # Compressed bytes.

    def __str__(self) -> str:
        return f"compressed data ends early or is corrupt; {self.skipped} bytes were skipped"


Block = bytes | LostData


class Compression(NamedTuple):
    """One compression format: how to recognise it, and how to make its decompressor."""

    mark: bytes  # The first bytes of each member,
    start: re.Pattern[bytes]  # and all that is known of its start.
    modules: tuple[str, ...]  # Any of these has the decompressor. The last can be installed.
    decompressor: Callable[[Any], Any]  # Makes one from that module.
    has_skippable_frames: bool = False
    is_slow: bool = False  # Whether unpacking a table takes about as long as parsing it, or longer.

    def new_decompressor(self) -> Any:
        module = optional_library(*self.modules)
        if not module:
            cure = f"run: python -m pip install {self.modules[-1]}"
            raise Refusal(f"reading this kind of compression needs a package; {cure}")
        return self.decompressor(module)

    def may_cut_a_start(self, block: bytes) -> bool:
        tail = block[1 - LONGEST_START :]
        beginnings = tuple(self.mark[:length] for length in range(1, len(self.mark)))
        return self.mark in tail or tail.endswith(beginnings)


def _zstandard_decompressor(zstd: Any) -> Any:
    limit = zstd.DecompressionParameter.window_log_max
    return zstd.ZstdDecompressor(options={limit: LARGEST_WINDOW})


GZIP = Compression(
    mark=b"\x1f\x8b\x08",
    # A gzip header: the magic number, the usual flags, a time, a level and an operating system.
    start=re.compile(rb"\x1f\x8b\x08[\0\1\4\x08\t\x0c\x10\x18](?s:....)[\0\2\4][\0-\x13\xff]"),
    modules=("zlib_ng.zlib_ng", "zlib"),
    decompressor=methodcaller("decompressobj", 31),  # With gzip's header.
)
BZIP2 = Compression(
    mark=b"BZh",
    start=re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    modules=("bz2",),
    decompressor=methodcaller("BZ2Decompressor"),
    is_slow=True,
)
XZ = Compression(
    mark=b"\xfd7z",
    start=re.compile(rb"\xfd7zXZ\0"),
    modules=("lzma",),
    decompressor=methodcaller("LZMADecompressor"),
    is_slow=True,
)
ZSTANDARD = Compression(
    mark=b"\x28\xb5\x2f",
    start=re.compile(rb"\x28\xb5\x2f\xfd"),
    modules=("compression.zstd", "backports.zstd"),
    decompressor=_zstandard_decompressor,
    has_skippable_frames=True,
)
# A frame of Zstandard's that holds no text, such as an index. One may also come first.
SKIPPABLE_START = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
SKIPPABLE_FIRST_BYTE = re.compile(rb"[\x50-\x5f]")


def compression_of(head: bytes) -> Compression | None:
    """Return the compression whose magic number starts some bytes, or None."""
    for compression in (GZIP, BZIP2, XZ, ZSTANDARD):
        if compression.start.match(head):
            return compression
    return ZSTANDARD if SKIPPABLE_START.match(head) else None


def unpack(blocks: Iterator[bytes], compression: Compression) -> Iterator[Block]:
    """Yield each member's text. After one that is cut off or corrupt, go on with the next."""
    unpacker = Unpacker(compression)
    for piece in _pieces_of(blocks, compression):
        if unpacker.starts_member(piece):
            yield from unpacker.end_member()
            unpacker.begin_member()
        yield from unpacker.take(piece)
    yield from unpacker.end_member()


def _pieces_of(blocks: Iterator[bytes], compression: Compression) -> Iterator[bytes]:
    """Cut blocks so that whatever looks like a member's start is at the start of a piece."""
    steps = chain(FIRST_STEPS, repeat(STEP))
    for block, step in zip(blocks, steps, strict=False):
        while compression.may_cut_a_start(block):
            more = next(blocks, b"")
            if not more:
                break
            block += more
        starts = {match.start() for match in compression.start.finditer(block)}
        for begin, end in pairwise(sorted({0, *starts, len(block)})):
            for at in range(begin, end, step):
                yield block[at : min(at + step, end)]


class Unpacker:
    """Decompresses a file member by member, and counts the bytes that it has to skip."""

    def __init__(self, compression: Compression) -> None:
        self.compression = compression
        self.member: Any = None  # The decompressor, while a member is under way.
        self.is_skippable = False  # Whether that member is a frame that may hold any bytes.
        self.skipped = 0  # Bytes since the last that gave any text.

    def starts_member(self, piece: bytes) -> bool:
        if not self.compression.start.match(piece):
            return False
        if self.member is None:
            return True
        if self.is_skippable:
            return False
        try:  # Within a member, those bytes are mere chance unless text follows them.
            return b"\1" not in self.compression.new_decompressor().decompress(piece, STEP)
        except Exception:  # Each library has its own.
            return False

    def begin_member(self, *, is_skippable: bool = False) -> None:
        self.member = self.compression.new_decompressor()
        self.is_skippable = is_skippable
        self.skipped = 0

    def end_member(self) -> Iterator[LostData]:
        if self.member is not None or self.skipped:
            yield LostData(self.skipped)

    def take(self, piece: bytes) -> Iterator[bytes]:
        while piece:
            if self.member is None and self.starts_skippable_frame(piece):
                self.begin_member(is_skippable=True)
            if self.member is None:
                self.skip(piece)
                return
            self.skipped += len(piece)
            try:
                piece = yield from self.decompress(piece)
            except Exception:  # Each library has its own.
                self.member = None
                self.skipped = max(self.skipped, len(piece))
                return

    def starts_skippable_frame(self, piece: bytes) -> bool:
        """A skippable frame is trusted only right after a whole member. In corrupt data its header
        could be chance, and its length would then skip good text."""
        may_follow = self.compression.has_skippable_frames and not self.skipped
        return may_follow and bool(SKIPPABLE_FIRST_BYTE.match(piece))

    def decompress(self, piece: bytes) -> Generator[bytes, None, bytes]:
        """Yield a piece's text. Return what it holds after the member's end."""
        while not self.member.eof:
            text = self.member.decompress(piece, STEP)
            if not text:
                break
            self.skipped = 0
            yield text
            piece = getattr(self.member, "unconsumed_tail", b"")  # The others keep theirs.
        if not self.member.eof:
            return b""
        rest: bytes = self.member.unused_data
        self.member = None
        self.skipped = 0
        return rest

    def skip(self, data: bytes) -> None:
        """Count bytes that lie outside any member. Zeros right after one are only padding."""
        if not self.skipped:
            data = data.lstrip(b"\0")
        self.skipped += len(data)
