"""A zip is a folder; and a personal archive, as X gives it."""

import gzip
import json
import zipfile

import pytest

from average_degree import Failure
from helpers import iso_time, jsonl, read, run, seen, v1, v2
from sheets import TEXTS, as_csv, as_parquet, rows_of, times, whole_tweets, written, zipped

TABLE = rows_of({"date": times(), "text": TEXTS})
RETWEET = v2(300, "a", referenced_tweets=[{"type": "retweeted", "id": "5"}])
FILES = {
    "b/stream": jsonl(*(v1(n, f"a{n} b") for n in range(400))),
    "b/more.gz": gzip.compress(jsonl(v1(500, "c d"), b"cut")),
    "lang=en/table.csv": as_csv(TABLE),
    "table.parquet": as_parquet(TABLE),
    "r/data_1.json": jsonl([RETWEET]),
    "r/users_1.json": jsonl({"tweets": [v2(0, "x y", id="5")]}),
    "README.md": b"#a #b",
    "notes.docx": zipped({"word/document.xml": b"\0"}),
    "empty": b"",
    ".hidden": b"\0\1\2",
}


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip_gives_what_its_folder_gives(method, jobs, tmp_path, small_chunks, monkeypatch):
    for name, content in FILES.items():
        written(tmp_path / "folder" / name, content)
    extras = {"__MACOSX/b/stream": b"\0\1\2", "b/": b""}
    source = written(tmp_path / "zip", zipped(FILES | extras, method))
    monkeypatch.setattr("tempfile.TemporaryFile", None)  # Nothing is unpacked to disk.
    rows, tally = read(source, jobs=jobs)
    expected, folders = read(tmp_path / "folder")
    assert rows == expected and len(rows) == 410
    assert tally.summary() == folders.summary().replace(str(tmp_path / "folder"), str(source))


def test_zip_in_a_folder_and_with_a_relative_path(tmp_path):
    written(
        tmp_path / "in/a.zip", zipped({"./x": jsonl(v1(0, "a b")), "../y": jsonl(v1(1, "b c"))})
    )
    assert run("in", "-", cwd=tmp_path).out == run("a.zip", "-", cwd=tmp_path / "in").out
    assert seen(tmp_path) == [(0, "a b"), (1, "b c")]


def test_zip_that_has_changed_is_read_anew(tmp_path):
    for tags in ("a b", "c d"):
        assert seen(written(tmp_path / "in", zipped({"x": jsonl(v1(0, tags))}))) == [(0, tags)]


def with_password(content):
    flags = content.rindex(b"PK\1\2") + 8
    return content[:flags] + b"\1" + content[flags + 1 :]


ONE = {"x": FILES["b/stream"]}
REFUSED = {
    "cut off": (zipped(ONE)[:-30], "in: it is not a whole zip"),
    "corrupt": (zipped(ONE, zipfile.ZIP_STORED).replace(b"a399", b"a933"), "in/x: .*corrupt"),
    "password": (with_password(zipped(ONE)), "in/x: it has a password"),
    "bzip2": (zipped(ONE, zipfile.ZIP_BZIP2), "in/x: .*unpack"),
    "nested": (zipped({"y": zipped(ONE, zipfile.ZIP_STORED)}), "in/y: .*unpack it"),
    "twins": (zipped({"twin1": b"", "twin2": b""}).replace(b"twin2", b"twin1"), "two files"),
    "unreadable": (zipped(ONE | {"y": b"SQLite format 3"}), "in/y: .*SQLite"),
    "no tweets": (zipped({"README": b"Hello"}), "no tweets"),
    "only folders": (zipped({"a/": b""}), "no files"),
    "store": (zipped({"a/index.json": b'{"format": "tweet archive"}'}), "tweet archive; unpack"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name, tmp_path):
    content, cause = REFUSED[name]
    with pytest.raises(Failure, match=cause):
        read(written(tmp_path / "in", content))


def test_zip_on_a_pipe_is_refused():
    assert (
        "cannot be read from a pipe"
        in run("-", "-", input=zipped(ONE, zipfile.ZIP_STORED), status=1).err
    )


def test_zip_over_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.zips.ANY_ZIP_MAY_HOLD", 1000)
    assert len(seen(written(tmp_path / "in", zipped(ONE)))) == 400
    with pytest.raises(Failure, match="over 100 times its size"):
        read(written(tmp_path / "in", zipped({"x": jsonl(v1(0)) * 9999})))


def part(name, *records):
    return f"window.YTD.{name} = {json.dumps(records, indent=2)}".encode()


def own(second, tags, text="Hello"):
    return {"tweet": v1(second, tags, id_str=str(second), full_text=text)}


NOTE = {"createdAt": iso_time(59), "core": {"text": "A long post that goes on #c #d"}}
OTHER = {"createdAt": iso_time(60), "core": {"text": "The next one of its thread #x #y"}}
DOWNLOAD = {
    "Your archive.html": b'<script>{"text": "#a"}</script>',
    "assets/js/main.js": b'var a = {"text": "#a", "full_text": 1}',
    "assets/fonts/a.eot": b"\0\1\2\3",
    "data/README.txt": b"About",
    "data/manifest.js": b'window.__THAR_CONFIG = {"text": 1}',
    "data/account.js": part("account.part0", {"account": {"accountId": "7", "username": "ann"}}),
    "data/tweets.js": part("tweets.part0", own(60, "", "A long post that… https://t.example/1")),
    "data/tweets-part1.js": part("tweets.part1", own(1, "a b")),
    "data/tweet-headers.js": part("tweet_headers.part0", {"tweet": v1(1)}),
    "data/note-tweet.js": part("note_tweet.part0", {"noteTweet": NOTE}, {"noteTweet": OTHER}),
    "data/like.js": part("like.part0", {"like": {"fullText": "#x #y"}}),
    "data/deleted-tweets.js": part("deleted_tweets.part0"),
    "data/tweets_media/1.bin": b"\0\1\2\3",
}


def test_personal_archive_as_it_is_downloaded_or_unpacked(tmp_path):
    for name, content in DOWNLOAD.items():
        written(tmp_path / "folder" / name, content)
    for source in (written(tmp_path / "zip", zipped(DOWNLOAD)), tmp_path / "folder"):
        assert seen(source) == [(1, "a b"), (60, "c d")]
        authors = {(t["author_id"], t["user"]["screen_name"]) for t in whole_tweets(source)}
        assert authors == {("7", "ann")}
        summary = run("add", f"{source}-archive", source, module="tweet_archive").err
        assert "new tweets: 2," in summary


def test_deleted_tweets_count_only_if_their_file_is_given(tmp_path):
    files = DOWNLOAD | {"data/deleted-tweets.js": part("deleted_tweets.part0", own(5, "x y"))}
    for name, content in files.items():
        written(tmp_path / "folder" / name, content)
    for source in (written(tmp_path / "zip", zipped(files)), tmp_path / "folder"):
        for module, words in [
            ("average_degree", [source, "-"]),
            ("tweet_archive", ["add", f"{source}-archive", source]),
            ("edge_warehouse", ["rollup", f"{source}-warehouse", source]),
        ]:
            summary = run(*words, module=module).err
            assert "tweets: 2," in summary
            assert f"by name (1): {source}/data/deleted-tweets.js" in summary
    deleted = tmp_path / "folder/data/deleted-tweets.js"
    assert seen(deleted) == [(5, "x y")]
    assert len(seen([tmp_path / "folder", deleted])) == 3


def test_personal_archive_zipped_with_backslashes(tmp_path):
    files = {name.replace("/", "\\"): content for name, content in DOWNLOAD.items()}
    source = written(tmp_path / "zip", zipped(files))
    assert seen(source) == [(1, "a b"), (60, "c d")]
    assert {tweet["author_id"] for tweet in whole_tweets(source)} == {"7"}


def test_long_post_that_starts_with_an_ampersand(tmp_path):
    note = {"createdAt": iso_time(60), "core": {"text": "Q&A on the river today #c #d"}}
    written(tmp_path / "tweets.js", part("tweets.part0", own(60, "", "Q&amp;A on the river…")))
    written(tmp_path / "note-tweet.js", part("note_tweet.part0", {"noteTweet": note}))
    assert seen(tmp_path) == [(60, "c d")]


def test_table_that_was_put_beside_a_personal_archive_is_read(tmp_path):
    source = written(tmp_path / "in", zipped(DOWNLOAD | {"tweets.csv": as_csv(TABLE)}))
    assert len(seen(source)) == 2 + len(TEXTS)


def test_older_personal_archive_gives_each_tweet_once(tmp_path):
    files = {
        "tweets.csv": as_csv([["timestamp", "text"], [iso_time(0), "#a #b"]]),
        "data/js/tweet_index.js": b"var tweet_index = []",
        "data/js/tweets/2016_03.js": b"Grailbird.data.tweets_2016_03 = \n" + jsonl([v1(0, "a b")]),
    }
    assert seen(written(tmp_path / "in", zipped(files))) == [(0, "a b")]
