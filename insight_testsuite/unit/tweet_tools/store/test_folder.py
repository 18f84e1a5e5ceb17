"""The commit that the archive and the warehouse share."""

import json
import threading

import pytest

from average_degree import Failure
from tweet_tools.store.folder import Folder


def put(folder, text):
    with folder.writing({}) as change:
        change.stage("a/file").write_text(text)


def test_second_writer_is_refused(tmp_path):
    folder = Folder(tmp_path, "box", 1)
    with folder.writing({}), pytest.raises(Failure, match="another writer"):
        put(folder, "second")
    put(folder, "later")


def test_files_do_not_move_under_a_reader(tmp_path):
    put(folder := Folder(tmp_path, "box", 1), "before")
    writer = threading.Thread(target=put, args=(folder, "after"))
    with folder.reading():
        writer.start()
        writer.join(0.3)
        assert (tmp_path / "a/file").read_text() == "before"
    writer.join()
    assert (tmp_path / "a/file").read_text() == "after"


@pytest.mark.parametrize(
    "kind, version, cause", [("box", 1, "version 2"), ("crate", 2, "not a valid crate")]
)
def test_other_version_or_kind_is_refused(kind, version, cause, tmp_path):
    put(Folder(tmp_path, "box", 2), "newer")
    other = Folder(tmp_path, kind, version)
    for block in (other.reading(), other.writing({})):
        with pytest.raises(Failure, match=cause), block:
            pass


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("x")
    with pytest.raises(Failure, match="not a valid box"):
        put(Folder(tmp_path, "box", 1), "x")
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_journal_cannot_reach_outside(tmp_path):
    put(folder := Folder(tmp_path / "box", "box", 1), "x")
    (tmp_path / "keep").write_text("x")
    (tmp_path / "box/.journal").write_text(json.dumps({"move": [], "remove": ["../keep"]}))
    with pytest.raises(Failure, match="outside"), folder.reading():
        pass
    assert (tmp_path / "keep").exists()
