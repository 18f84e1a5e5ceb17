import bz2
import gzip
import lzma
import random
import re
import struct
import zlib

import pytest

from average_degree import Failure
from helpers import jsonl, read, run, save, seen, v1, without_extras
from tweet_reader.files.packaging import read_ahead
from tweet_reader.system import optional_library

zstd = optional_library("compression.zstd", "backports.zstd")
each_kind = pytest.mark.parametrize("kind", [gzip, bz2, lzma, zstd], ids=lambda m: m.__name__)


def tweets(first, count, noise=0):
    rng = random.Random(first)
    return jsonl(
        *(v1(n, "a b", text=rng.randbytes(noise).hex()) for n in range(first, first + count))
    )


def seconds(path):
    return [second for second, _ in seen(path)]


@each_kind
def test_known_by_its_first_bytes_under_any_name_and_on_a_pipe(kind, tmp_path):
    (tmp_path / "in.txt").write_bytes(packed := kind.compress(tweets(0, 3)))
    assert (
        without_extras(tmp_path / "in.txt", "-").out
        == without_extras("-", "-", input=packed).out
        == "1.00\n" * 3
    )
    assert len(seen(save(tmp_path / "plain.gz", v1(0)))) == 1


@each_kind
@pytest.mark.parametrize("harm", ["cut", "corrupt"])
def test_tweets_before_a_fault_are_kept(kind, harm, tmp_path):
    packed = kind.compress(tweets(0, 2000, 500))
    at = len(packed) * 19 // 20
    (tmp_path / "in").write_bytes(
        packed[:at] + (b"\xff" * 64 + packed[at + 64 :]) * (harm != "cut")
    )
    rows, tally = read(tmp_path / "in")
    assert len(rows) > 1500 and (tally.damaged == 1 or (harm != "cut" and tally.damaged))


@each_kind
@pytest.mark.parametrize("at", [0, 4, 12])
def test_corrupt_second_member_is_reported_and_the_third_is_read(kind, at, tmp_path):
    first, second, third = (kind.compress(tweets(n, 50)) for n in (0, 50, 100))
    (tmp_path / "in").write_bytes(first + second[:at] + b"\xff" * 9 + second[at + 9 :] + third)
    rows, tally = read(tmp_path / "in")
    assert seconds(tmp_path / "in") == [*range(50), *range(100, 150)] and tally.damaged == 1
    assert re.search(rf"in:51: .* {len(second)} bytes were skipped", tally.faults[0])


@each_kind
def test_padding_between_members_is_valid(kind, tmp_path):
    (tmp_path / "in").write_bytes(b"".join(kind.compress(tweets(n, 9)) + bytes(8) for n in (0, 9)))
    assert seconds(tmp_path / "in") == [*range(18)] and not read(tmp_path / "in")[1].damaged


@pytest.mark.parametrize("seed", range(20))
def test_restarted_collector_loses_no_whole_tweet_and_gains_none(seed, tmp_path, monkeypatch):
    rng, data, expected = random.Random(seed), b"", b""
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", rng.choice([50, 999, 1 << 20]))
    for restart in range(4):
        packed = gzip.compress(tweets(restart * 1000, 1000, rng.choice([0, 9])))
        data += (packed := packed[: rng.randrange(999, len(packed))] if restart < 3 else packed)
        expected += zlib.decompressobj(31).decompress(packed).rpartition(b"\n")[0] + b"\n"
    (tmp_path / "in").write_bytes(data)
    rows, tally = read(tmp_path / "in")
    assert rows == read(save(tmp_path / "whole", expected))[0] and tally.damaged == 3


@each_kind
def test_restart_within_any_kind_of_member(kind, tmp_path):
    cut = kind.compress(tweets(0, 50))
    (tmp_path / "in").write_bytes(cut[: len(cut) // 2] + kind.compress(tweets(50, 50)))
    assert seconds(tmp_path / "in")[-50:] == [*range(50, 100)]
    assert read(tmp_path / "in")[1].damaged == 1


def test_bytes_that_only_look_like_a_members_start_are_none(tmp_path):
    chance = gzip.compress(b"", mtime=0)[:10] + b"\x07"
    text = tweets(0, 5) + jsonl(v1(5, text="@")).replace(b"@", chance) + tweets(6, 5)
    (tmp_path / "in").write_bytes(gzip.compress(text, compresslevel=0))
    assert seconds(tmp_path / "in") == [*range(11)]


def skippable(content, kind=0):
    return struct.pack("<II", 0x184D2A50 + kind, len(content)) + content


@pytest.mark.parametrize("block", [1, 3, 50, 1 << 20])
def test_skippable_frames_anywhere_and_with_anything_in_them(block, tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", block)
    text = tweets(0, 9)
    decoy = zstd.compress(tweets(500, 9))
    frames = [skippable(b"size"), zstd.compress(text[:99]), skippable(decoy, 15), skippable(b"")]
    (tmp_path / "in").write_bytes(
        b"".join([*frames, zstd.compress(text[99:]), skippable(b"index")])
    )
    assert seconds(tmp_path / "in") == [*range(9)] and not read(tmp_path / "in")[1].damaged


def test_zstandard_with_the_largest_window(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(tweets(0, 9)) + packer.flush()
    with pytest.raises(zstd.ZstdError):
        zstd.decompress(packed)
    (tmp_path / "in").write_bytes(packed)
    assert seconds(tmp_path / "in") == [*range(9)]


@each_kind
def test_compressed_twice_is_refused(kind, tmp_path):
    (tmp_path / "in").write_bytes(kind.compress(gzip.compress(tweets(0, 9), compresslevel=0)))
    with pytest.raises(Failure, match="in: it is compressed twice"):
        read(tmp_path / "in")


def test_long_stream_is_read_ahead_in_order_and_its_errors_arrive(tmp_path):
    text = tweets(0, 6000, 200)
    assert (
        run("-", "-", "--every", 999, input=gzip.compress(text)).out
        == run(save(tmp_path / "in", text), "-", "--every", 999).out
    )

    def failing():
        yield from [b"x"] * 99
        raise OSError(5, "the disk")

    with pytest.raises(OSError, match="the disk"):
        list(read_ahead(failing()))


def test_missing_zstandard_names_the_package():
    missing = ["backports", "backports.zstd", "compression.zstd"]
    done = run("-", "-", input=zstd.compress(tweets(0, 1)), without=missing, status=1)
    assert (
        "-: reading this kind of compression" in done.err
        and "pip install backports.zstd" in done.err
    )
