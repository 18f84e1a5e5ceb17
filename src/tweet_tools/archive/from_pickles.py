"""Turn the DataFrames of a pickled crawl into the archive's columns."""

from collections import Counter
from typing import Any, NamedTuple

from average_degree import Failure
from tweet_reader.formats.api.api_records import checked_hashtags
from tweet_reader.model.cells import BadCell, is_blank, parse_literal
from tweet_reader.model.hashtags import FROM_ENTITIES, FROM_TEXT, find_hashtags
from tweet_tools.archive.safe_pickle import Frame, as_list, load_frames, wholly_plain
from tweet_tools.archive.schema import (
    NEWER_METRICS,
    REFERENCES,
    REQUIRED,
    TWEET_METRICS,
    USER_METRICS,
)
from tweet_tools.export.text import storable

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
    "entities.from_text": "from_text",
}
KEPT_OF_USERS = {
    **{name: name for name in [*USER_NAMES.split(), "public_metrics"]},
    **{column: name for column, name in METRICS.items() if name in USER_METRICS},
}
KEPT = {None: KEPT_OF_TWEETS, "tweets": KEPT_OF_TWEETS, "users": KEPT_OF_USERS}
NESTED = ("public_metrics", "entities", "listed", "referenced_tweets", "edit_history_tweet_ids")


def _read_text(cell: Any) -> Any:
    """Read a list or a dict that went through CSV. What cannot be read stays, as a misfit."""
    try:
        return None if is_blank(cell) else parse_literal(cell)
    except BadCell:
        return cell


def _nested_cells(column: Any) -> list[Any]:
    cells = as_list(column)
    if str in set(map(type, cells)):
        return [_read_text(cell) if type(cell) is str else cell for cell in cells]
    return cells


def _reference_columns(cells: list[Any], misfits: Counter[str]) -> Frame:
    """Spread lists of `{type, id}` over a column per type."""
    ids: dict[str, list[Any]] = {kind: [None] * len(cells) for kind in REFERENCES}
    for row, cell in enumerate(cells):
        if cell and type(cell) is not float:
            try:
                for reference in cell:
                    ids[reference["type"]][row] = reference["id"]
            except (KeyError, TypeError):
                misfits["referenced_tweets"] += 1
    return {REFERENCES[kind].tweet_column: column for kind, column in ids.items()}


def _metric_columns(cells: list[Any], kept: dict[str, str]) -> Frame:
    """Spread dicts of counts as `json_normalize` would have."""
    dicts: list[Frame] = [wholly_plain(cell) if type(cell) is dict else {} for cell in cells]
    keys = [key for key in set().union(*dicts) if f"public_metrics.{key}" in kept]
    return {f"public_metrics.{key}": [each.get(key) for each in dicts] for key in keys}


def _hashtag_columns(loose: Frame, rows: int) -> Frame:
    """Take each tweet's hashtags from its entities if it has any, and else from its text."""
    texts = as_list(loose.get("text", [None] * rows))
    tags: list[Any] = [find_hashtags(text) if type(text) is str else () for text in texts]
    sources = [FROM_TEXT] * rows

    def take_listed(row: int, entries: Any, *, from_text: Any) -> None:
        found = checked_hashtags({"entities": {"hashtags": wholly_plain(entries)}})
        if found is not None:
            tags[row] = list(map(storable, found))
            sources[row] = FROM_TEXT if from_text is True else FROM_ENTITIES

    for row, entities in enumerate(loose.pop("entities", ())):
        if type(entities) is dict:
            take_listed(row, entities.get("hashtags"), from_text=entities.get("from_text"))
    marks = as_list(loose.pop("from_text", [None] * rows))
    for row, entries in enumerate(loose.pop("listed", ())):
        if type(entries) is list:
            take_listed(row, entries, from_text=marks[row])
    return {"hashtags": tags, "hashtag_source": sources}


def _renamed(frame: Frame, kept: dict[str, str]) -> Frame:
    if "public_metrics" in frame:
        spread = _metric_columns(_nested_cells(frame["public_metrics"]), kept)
        frame = {**spread, **frame}
    loose: Frame = {}
    for name, column in frame.items():
        if name not in kept:
            continue
        our_name = kept[name]
        if our_name in NESTED:
            column = _nested_cells(column)
        if our_name in loose:  # Both spellings, in a frame joined from two.
            pairs = zip(as_list(loose[our_name]), as_list(column), strict=True)
            column = [other if is_blank(one) else one for one, other in pairs]
        loose[our_name] = column
    return loose


class PickleContents(NamedTuple):
    """What one pickle holds."""

    tables: dict[str, Frame]  # The loose columns for each of the archive's tables.
    dropped: list[str]  # The names of the columns that are not kept.


def read_crawl(path: str, misfits: Counter[str]) -> PickleContents:
    frames = load_frames(path, KEPT)
    if frames and TABLES.keys().isdisjoint(frames):
        raise Failure(
            "it holds neither a DataFrame nor a dict of users and tweets; save the tweets as one "
            "DataFrame"
        )
    crawl = PickleContents(tables={}, dropped=[])
    for key, frame in frames.items():
        if key not in TABLES:
            crawl.dropped.append(f"{key}.*")
            continue
        lengths = {len(column) for column in frame.values() if column is not None}
        if not frame or lengths == {0}:
            continue
        missing = [name for name in REQUIRED[TABLES[key]] if name not in frame]
        if missing:
            raise Failure(f"its {key or 'tweets'} lack the column {' and '.join(missing)}")
        (rows,) = lengths
        loose = _renamed(frame, KEPT[key])
        if key != "users":
            loose |= _reference_columns(loose.pop("referenced_tweets", [None] * rows), misfits)
            loose |= _hashtag_columns(loose, rows)
        crawl.tables[TABLES[key]] = loose
        crawl.dropped.extend(name for name in frame if name not in KEPT[key])
    return crawl
