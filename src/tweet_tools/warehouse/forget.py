"""Take sources out of the warehouse. Tweets that others also brought stay."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from average_degree import Failure
from tweet_reader.files.store_files import is_lost
from tweet_tools.store.sources import local_path
from tweet_tools.warehouse import cleaned_texts
from tweet_tools.warehouse.catalog import URI, Catalog, SourceEntry
from tweet_tools.warehouse.days import rebuild
from tweet_tools.warehouse.engine import Engine
from tweet_tools.warehouse.query import count_tweets, span_of
from tweet_tools.warehouse.update import Update, require_files


class WarehouseRemoval(NamedTuple):
    """What `forget` is about to do."""

    sources: dict[str, SourceEntry]
    texts: list[Path]  # What `--cleaned` wrote for them.
    things: list[str]  # Both, in words.
    warnings: list[str]


def plan(root: Path, catalog: Catalog, engine: Engine, given: Sequence[str]) -> WarehouseRemoval:
    """Return what forgetting some paths would remove. Nothing is changed."""
    names = [_as_recorded(catalog, local_path(name)) for name in given]
    paths = {path for name in names for path in _sources_under(catalog, name)}
    sources = {path: catalog.sources[path] for path in sorted(paths)}
    intact = {}
    for path, entry in sources.items():
        if not any(is_lost(root / name) for name in entry.file_names()):
            intact[path] = entry
    counts = count_tweets(root, intact, engine)
    texts, missing = cleaned_texts.texts_from(sources.values(), root)
    things = [_in_words(path, entry, counts.get(path)) for path, entry in sources.items()]
    things += [f"the cleaned text {text}" for text in texts]
    cure = "if it was moved, delete it yourself"
    warnings = [f"could not find the cleaned text {text}; {cure}" for text in missing]
    for path, entry in catalog.sources.items():
        if path not in paths and any(_paths_under(name, entry.former_paths) for name in names):
            warnings.append(f"a source has moved to {path}, and stays; forget it under that path")
    return WarehouseRemoval(sources, texts, things, warnings)


def _in_words(path: str, entry: SourceEntry, tweets: int | None) -> str:
    if entry.first is None:
        return f"{path} (no tweets)"
    facts = "{first} to {last}".format_map(span_of(entry))
    if tweets is not None:
        facts += f"; tweets with a pair: {tweets}"
    return f"{path} ({facts})"


def carry_out(update: Update, removal: WarehouseRemoval) -> int:
    """Stage the warehouse's part of a removal. Return the number of days rebuilt."""
    take_out(update, removal.sources)
    require_files(update.catalog, update.change.locate)
    return rebuild(update)


def take_out(update: Update, paths: Iterable[str]) -> None:
    """Remove some sources, and mark their days to be built again."""
    for path in paths:
        entry = update.catalog.sources.pop(path)
        update.change.retired.update(entry.file_names())
        update.changed_days |= entry.days_among(update.catalog.days)


def _as_recorded(catalog: Catalog, name: str) -> str:
    if not URI.match(name) and name not in catalog.sources:
        name = os.path.realpath(name)
    if name == "/":  # As from "$UNSET/".
        raise Failure("/ would be every source; is a shell variable unset?")
    return name


def _paths_under(name: str, paths: Iterable[str]) -> list[str]:
    as_folder = name.rstrip("/") + "/"
    return [path for path in paths if path == name or path.startswith(as_folder)]


def _sources_under(catalog: Catalog, name: str) -> list[str]:
    found = _paths_under(name, catalog.sources)
    former_paths = (path for entry in catalog.sources.values() for path in entry.former_paths)
    if found or _paths_under(name, former_paths):
        return found
    known = sorted(catalog.sources) or ["none"]
    if len(known) > 5:
        known[5:] = ["…"]
    raise Failure(f"{name} is not a source of this warehouse, which has: {', '.join(known)}")
