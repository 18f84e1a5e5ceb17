"""A folder of files that changes all at once, or not at all.

A writer puts new files under `.staging`, commits by renaming one journal into place, and then
moves them. Whoever finds a journal finishes the move. Readers hold a shared lock and the mover an
exclusive one, so that no reader sees a move half done.
"""

import fcntl
import filecmp
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from average_degree import Failure, Json
from tweet_reader.files.store_files import INDEX, JOURNAL, READERS_LOCK

STAGING = ".staging"
WRITER_LOCK = ".writer.lock"
TRIAL = ".trial"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Change:
    """The files that one writer will put in place and remove."""

    def __init__(self, root: Path, index: Json) -> None:
        self.root = root
        self.index = index  # Change the index in place. It is committed with the files.
        self.new = root / STAGING / "new"
        self.scratch = root / STAGING / "scratch"
        self.retired: set[str] = set()  # Removed, unless a new file has the same name.
        self.scratch.mkdir(parents=True)

    def stage(self, name: str) -> Path:
        """Return where to write the file that will be `name`."""
        (self.new / name).parent.mkdir(parents=True, exist_ok=True)
        return self.new / name

    def locate(self, name: str) -> Path:
        """Return where a file is: staged by this change, or else in place."""
        staged = self.new / name
        return staged if staged.exists() else self.root / name

    def write_journal(self) -> Path:
        """Make the staged files durable, and list those that differ from what is there."""
        self.stage(INDEX).write_text(json.dumps(self.index, indent=1, sort_keys=True) + "\n")
        staged = {str(path.relative_to(self.new)) for path in self.new.rglob("*") if path.is_file()}
        moves = []
        for name in sorted(staged):
            old, new = self.root / name, self.new / name
            if not (old.exists() and filecmp.cmp(old, new, shallow=False)):
                _sync(new)
                moves.append(name)
        removals = sorted(self.retired - staged)
        self.rehearse(moves, removals)
        journal = self.root / STAGING / JOURNAL
        journal.write_text(json.dumps({"move": moves, "remove": removals}))
        for path in (journal, *{(self.new / name).parent for name in moves}):
            _sync(path)
        return journal

    def rehearse(self, moves: list[str], removals: list[str]) -> None:
        """Fail now if a step would fail after the commit, when that would block every query."""
        targets = [self.root / name for name in moves]
        targets += filter(os.path.lexists, [self.root / name for name in removals])
        for target in filter(Path.is_dir, targets):
            raise Failure(f"{target} is a folder, where a file belongs; move it away")
        trial = self.root / STAGING / TRIAL
        trial.touch()
        for folder in sorted({target.parent for target in targets}):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                trial.rename(folder / TRIAL)
                (folder / TRIAL).rename(trial)
            except OSError as error:
                cure = "it must be writable, and on the store's disk. Nothing has changed"
                raise Failure(f"cannot write to {folder} ({error.strerror}); {cure}") from None


class Folder:
    """A store of one kind, with an `index.json` that says so. Its version may be an older one."""

    def __init__(self, root: str | Path, kind: str, version: int) -> None:
        self.root = Path(root).resolve()
        self.kind = kind
        self.version = version

    def load_index(self) -> Json:
        try:
            index: Json = json.loads((self.root / INDEX).read_bytes())
            kind, version = index["format"], index["version"]
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            kind = version = None
        if kind != self.kind:
            cure = "check the path, and that it comes first among the arguments"
            raise Failure(f"{self.root} is not a valid {self.kind}; {cure}")
        if version not in range(1, self.version + 1):
            cure = f"this program reads up to version {self.version}, so upgrade it"
            raise Failure(f"{self.root} has format version {version}; {cure}")
        return index

    @contextmanager
    def locked(self, name: str, mode: int) -> Iterator[None]:
        with open(self.root / name, "rb" if mode == fcntl.LOCK_SH else "ab") as file:
            try:
                fcntl.flock(file, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                if name == WRITER_LOCK:
                    raise Failure(f"another writer is using {self.root}; try again later") from None
                if os.isatty(2):
                    print(f"Waiting for another command on {self.root}", file=sys.stderr)
                fcntl.flock(file, mode)
            yield

    def finish(self, journal: Path | None = None) -> None:
        """Commit a journal, if given one, and carry out the one that is committed, if any."""
        with self.locked(READERS_LOCK, fcntl.LOCK_EX):
            if journal:
                os.replace(journal, self.root / JOURNAL)
                _sync(self.root)
            if (self.root / JOURNAL).exists():
                self.carry_out(self.root / JOURNAL)

    def carry_out(self, journal: Path) -> None:
        """Do what a journal says, as far as it is not done, and then remove it."""
        plan = json.loads(journal.read_bytes())
        paths = [self.root / name for name in plan["move"] + plan["remove"]]
        if any(".." in path.parts or not path.is_relative_to(self.root) for path in paths):
            raise Failure(f"{journal} names files outside the store; restore a copy")
        for name in plan["move"]:
            staged = self.root / STAGING / "new" / name
            if staged.exists():
                os.replace(staged, self.root / name)
        for name in plan["remove"]:
            (self.root / name).unlink(missing_ok=True)
            with suppress(OSError):  # The folder may still have other files.
                os.removedirs((self.root / name).parent)
        for parent in filter(Path.exists, {path.parent for path in paths}):
            _sync(parent)
        os.unlink(journal)
        _sync(self.root)

    def has_visible_files(self) -> bool:
        files = filter(Path.is_file, self.root.rglob("*"))
        return any(not file.name.startswith(".") for file in files)

    @contextmanager
    def reading(self) -> Iterator[Json]:
        """Give the index. The files stay as they are until the block ends."""
        while (self.root / READERS_LOCK).exists():
            with self.locked(READERS_LOCK, fcntl.LOCK_SH):
                if not (self.root / JOURNAL).exists():
                    yield self.load_index()
                    return
            self.finish()
        yield self.load_index()  # A copy made without the hidden files.

    @contextmanager
    def writing(self, empty: Json) -> Iterator[Change]:
        """Give a change, and commit it if the block succeeds. A new store's index is `empty`."""
        self.root.mkdir(parents=True, exist_ok=True)
        if any(self.root.iterdir()) and not (self.root / WRITER_LOCK).exists():
            self.load_index()  # Leave no lock in a folder that is not ours.
        with self.locked(WRITER_LOCK, fcntl.LOCK_EX):
            if (self.root / JOURNAL).exists():
                self.finish()
            shutil.rmtree(self.root / STAGING, ignore_errors=True)
            index = {"format": self.kind, "version": self.version, **empty}
            if self.has_visible_files():
                index = self.load_index()
            try:
                change = Change(self.root, index)
                yield change
                shutil.rmtree(change.scratch)
                self.finish(change.write_journal())
            finally:
                if not (self.root / JOURNAL).exists():
                    shutil.rmtree(self.root / STAGING, ignore_errors=True)
