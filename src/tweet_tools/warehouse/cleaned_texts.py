"""The folder of `--cleaned`: a text for each source, what sources held earlier, and a total.

The folder lies outside the warehouse's commit. So the files themselves say what is there, and after
a kill at any step the next rollup comes to the same end.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Container, Iterable, Iterator
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from tweet_reader.files.store_files import last_bytes
from tweet_tools.cli.output import open_output, starts_with
from tweet_tools.export import cleaning
from tweet_tools.warehouse.catalog import PIPE, URI, Catalog, CleanedText, SourceEntry
from tweet_tools.warehouse.read_sources import Source

TOTAL = "total.txt"
is_total = starts_with(cleaning.COUNT_LINE)
# Such as `log.0123456789ab.txt`. A text that was kept after a rotation ends in `.1.txt`.
TEXT_NAME = re.compile(r"(?s)(?P<stem>.*\.[0-9a-f]{12})(\.\d+)?\.txt")


def text_of(source_path: str, folder: Path) -> Path:
    """Return a file that no other source shares, even one with the same name in another folder."""
    name = "pipe" if source_path.startswith(PIPE) else Path(source_path).name.lstrip(".")[:50]
    return folder / f"{name}.{hashlib.sha256(os.fsencode(source_path)).hexdigest()[:12]}.txt"


def _texts_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.txt") if TEXT_NAME.fullmatch(path.name))


def _lines_of(text: Path) -> Iterator[bytes]:
    """Yield the tweets' lines. An empty line parts them from the count."""
    with open(text, "rb") as file:
        yield from takewhile(bytes.strip, file)


def _unicode_count(text: Path) -> int | None:
    """Return the number on a text's last line. A file without that is none of ours."""
    match = re.search(cleaning.COUNT_LINE + rb"\Z", last_bytes(text, 99))
    return int(match["count"]) if match else None


def _holds(whole: Path, part: Path) -> bool:
    """Return whether one text has all the lines of another, in their order."""
    unseen = _lines_of(whole)
    return all(line in unseen for line in _lines_of(part))


def put_in_place(
    sources: Iterable[Source], catalog: Catalog, folder: Path, *, root: Path, remade: Container[str]
) -> None:
    """Move the texts of sources from scratch to the folder.

    No line that was there is lost, unless its source is in `remade`: that one has been read again
    with all that it had then.
    """
    placed = set()
    rotated: dict[Path, SourceEntry] = {}  # By the text that was set aside.
    for source in sources:
        if source.cleaned:
            entry = catalog.sources[source.path]
            draft = Path(source.cleaned)
            text = text_of(source.path, folder)
            if text.exists() and source.path not in remade and not _holds(draft, text):
                rotated[_set_aside(text)] = entry
            output = open_output(str(text), is_own=cleaning.is_cleaned_text)
            with open(draft, "rb") as file, output as out:
                shutil.copyfileobj(file, out)
            draft.unlink()
            relative_path = os.path.relpath(text, root)
            entry.cleaned[str(text)] = CleanedText(
                reading=source.reading, relative_path=relative_path
            )
            placed.add(text)

    current = _texts_of_present_sources(catalog, folder)
    former = set(_texts_in(folder)).difference(current, placed)
    _remove_if_held(former, holders=placed)
    removed = {str(text) for text in former if not text.exists()}
    for entry in catalog.sources.values():
        if entry.former_paths or entry.has_moved_away:  # Another text has those lines now.
            for path in removed.intersection(entry.cleaned):
                del entry.cleaned[path]
    for earlier, entry in rotated.items():  # A rotated log may be here under its new name.
        others = [text for text in current.keys() - placed if current[text].overlaps(entry)]
        _remove_if_held([earlier], holders=others)
    _write_total(folder)


def _set_aside(text: Path) -> Path:
    names = (text.with_suffix(f".{number}.txt") for number in count(1))
    return text.rename(next(name for name in names if not os.path.lexists(name)))


def _texts_of_present_sources(catalog: Catalog, folder: Path) -> dict[Path, SourceEntry]:
    texts = {}
    for path, entry in catalog.sources.items():
        text = text_of(path, folder)
        is_present = URI.match(path) or os.path.exists(path)
        if text.exists() and is_present and not entry.has_moved_away:
            texts[text] = entry
    return texts


def _remove_if_held(texts: Iterable[Path], *, holders: Collection[Path]) -> None:
    """Remove each text that lives on within another, as after its source was renamed or packed."""
    if not holders:
        return
    by_first_line: dict[bytes, list[Path]] = {}
    for text in texts:
        if text.exists() and _unicode_count(text) is not None:
            by_first_line.setdefault(next(_lines_of(text), b"\n"), []).append(text)
    if not by_first_line:
        return
    first_lines = set(by_first_line)
    for holder in holders:
        with open(holder, "rb") as file:
            found = first_lines.intersection(file)
        for first_line in found:
            for text in by_first_line[first_line]:
                if text.exists() and _holds(holder, text):
                    text.unlink()


def _write_total(folder: Path) -> None:
    total = sum(_unicode_count(text) or 0 for text in _texts_in(folder))
    with open_output(str(folder / TOTAL), is_own=is_total) as out:
        out.write(cleaning.count_line(total).lstrip())


class FoundTexts(NamedTuple):
    """What was cleaned from some sources."""

    found: list[Path]  # With their earlier texts.
    missing: list[Path]  # As the index has them.


def texts_from(entries: Iterable[SourceEntry], root: Path) -> FoundTexts:
    texts = FoundTexts(found=[], missing=[])
    texts_in = cache(_texts_by_latest)
    for entry in entries:
        found_before = len(texts.found)
        for path, record in entry.cleaned.items():
            for place in _possible_places(Path(path), record, root):
                found = texts_in(place.parent).get(place.name, [])
                texts.found.extend(text for text in found if text not in texts.found[found_before:])
                if found:
                    break
            else:
                texts.missing.append(Path(path))
    return texts


def _texts_by_latest(folder: Path) -> dict[str, list[Path]]:
    """Return a folder's texts, under the name that the latest text of their source has."""
    groups: dict[str, list[Path]] = {}
    for text in _texts_in(folder):
        if _unicode_count(text) is not None:
            groups.setdefault(TEXT_NAME.sub(r"\g<stem>.txt", text.name), []).append(text)
    return groups


def _possible_places(text: Path, record: CleanedText, root: Path) -> Iterator[Path]:
    """Yield where a text may be now, the likeliest first. It may have moved with the warehouse."""
    if record.relative_path:
        yield Path(os.path.normpath(root / record.relative_path))
    yield text
    for start in range(1, len(text.parts) - 1):  # Each end of its path that has its folder's name.
        for folder in (root, *root.parents):
            yield folder.joinpath(*text.parts[start:])


def remove(texts: Collection[Path]) -> None:
    for text in texts:
        text.unlink()
    for folder in {text.parent for text in texts}:
        _write_total(folder)
