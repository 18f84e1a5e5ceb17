"""A pickled crawl's frames, under the archive's column names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from average_degree import Failure
from tweet_formats.cells import BadCell, is_blank, structure
from tweet_formats.text import find_hashtags
from tweet_tools.archive.from_json import NEWER_METRICS, checked_hashtags
from tweet_tools.archive.layout import (
    FROM_ENTITIES,
    FROM_TEXT,
    REFERENCES,
    REQUIRED,
    TWEET_METRICS,
    USER_METRICS,
)
from tweet_tools.archive.pickles import Frame, as_list, load_frames, wholly_plain
from tweet_tools.escaping import storable

TABLES = {None: "tweets", "tweets": "context", "users": "users"}  # By a frame's key in its file.

TWEET_NAMES = "id author_id created_at text lang source conversation_id in_reply_to_user_id"
USER_NAMES = "id username name location verified created_at"
HISTORY = ["edit_history_tweets", "edit_history_tweet_ids", "edit_history_post_ids"]
METRICS = {f"public_metrics.{name}": name for name in (*TWEET_METRICS, *USER_METRICS)}
METRICS |= {f"public_metrics.{newer}": name for newer, name in NEWER_METRICS.items()}
KEPT_OF_TWEETS = {
    **{name: name for name in [*TWEET_NAMES.split(), "public_metrics", "entities"]},
    **{column: name for column, name in METRICS.items() if name in TWEET_METRICS},
    **dict.fromkeys(["referenced_tweets", "referenced_posts"], "referenced_tweets"),
    **dict.fromkeys(HISTORY, "edit_history_tweet_ids"),
    "entities.hashtags": "listed",
}
KEPT_OF_USERS = {
    **{name: name for name in [*USER_NAMES.split(), "public_metrics"]},
    **{column: name for column, name in METRICS.items() if name in USER_METRICS},
}
KEPT = {None: KEPT_OF_TWEETS, "tweets": KEPT_OF_TWEETS, "users": KEPT_OF_USERS}
NESTED = ("public_metrics", "entities", "listed", "referenced_tweets", "edit_history_tweet_ids")


def read_text(cell: Any) -> Any:
    """Read a list or a dict that went through CSV. What cannot be read stays, as a misfit."""
    try:
        return None if is_blank(cell) else structure(cell)
    except BadCell:
        return cell


def nested_cells(column: Any) -> list[Any]:
    cells = as_list(column)
    if str in set(map(type, cells)):
        return [read_text(cell) if type(cell) is str else cell for cell in cells]
    return cells


def reference_columns(cells: list[Any], misfits: Counter[str]) -> Frame:
    """Spread lists of `{type, id}` over a column per type."""
    ids: dict[str, list[Any]] = {kind: [None] * len(cells) for kind in REFERENCES}
    for row, cell in enumerate(cells):
        if cell and type(cell) is not float:
            try:
                for reference in cell:
                    ids[reference["type"]][row] = reference["id"]
            except (KeyError, TypeError):
                misfits["referenced_tweets"] += 1
    return {REFERENCES[kind][0]: column for kind, column in ids.items()}


def metric_columns(cells: list[Any], kept: dict[str, str]) -> Frame:
    """Spread dicts of counts as `json_normalize` would have."""
    dicts: list[Frame] = [wholly_plain(cell) if type(cell) is dict else {} for cell in cells]
    keys = [key for key in set().union(*dicts) if f"public_metrics.{key}" in kept]
    return {f"public_metrics.{key}": [each.get(key) for each in dicts] for key in keys}


def hashtag_columns(loose: Frame, rows: int) -> Frame:
    """Take each tweet's hashtags from its entities if it has any, and else from its text."""
    texts, sources = as_list(loose.get("text", [None] * rows)), [FROM_TEXT] * rows
    tags: list[Any] = [find_hashtags(text) if type(text) is str else () for text in texts]
    lists = ({"hashtags": cell} if type(cell) is list else None for cell in loose.pop("listed", ()))
    for row, entities in chain(enumerate(loose.pop("entities", ())), enumerate(lists)):
        if type(entities) is dict:
            listed = {"hashtags": wholly_plain(entities.get("hashtags"))}
            if (found := checked_hashtags({"entities": listed})) is not None:
                tags[row], sources[row] = list(map(storable, found)), FROM_ENTITIES
    return {"hashtags": tags, "hashtag_source": sources}


def renamed(frame: Frame, kept: dict[str, str]) -> Frame:
    if "public_metrics" in frame:
        spread = metric_columns(nested_cells(frame["public_metrics"]), kept)
        frame = {**spread, **frame}
    loose: Frame = {}
    for name, column in frame.items():
        if ours := kept.get(name):
            column = nested_cells(column) if ours in NESTED else column
            if ours in loose:  # Both spellings, in a frame joined from two.
                pairs = zip(as_list(loose[ours]), as_list(column), strict=True)
                column = [other if is_blank(one) else one for one, other in pairs]
            loose[ours] = column
    return loose


def read_frames(path: str, misfits: Counter[str]) -> Iterator[tuple[str, Frame, list[str]]]:
    """Yield each frame's table, its loose columns, and the names of the columns not kept."""
    frames = load_frames(path, KEPT)
    if frames and TABLES.keys().isdisjoint(frames):
        raise Failure("it holds neither a DataFrame nor a dict of users and tweets")
    for key, frame in frames.items():
        if key not in TABLES:
            yield "", {}, [f"{key}.*"]
            continue
        lengths = [len(column) for column in frame.values() if column is not None]
        if not frame or lengths[:1] == [0]:
            continue
        if missing := [name for name in REQUIRED[TABLES[key]] if name not in frame]:
            raise Failure(f"its {key or 'tweets'} lack the column {' and '.join(missing)}")
        loose = renamed(frame, KEPT[key])
        if key != "users":
            loose |= reference_columns(loose.pop("referenced_tweets", [None] * lengths[0]), misfits)
            loose |= hashtag_columns(loose, lengths[0])
        yield TABLES[key], loose, [name for name in frame if name not in KEPT[key]]
