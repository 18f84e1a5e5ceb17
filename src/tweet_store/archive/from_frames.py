"""A pickled crawl's frames, under the archive's column names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from average_degree import Failure
from tweet_store.archive.layout import COUNTS, FROM_TEXT, REFERENCES, REQUIRED, USER_COUNTS
from tweet_store.archive.pickles import Frame, as_list, load_frames
from tweets_cleaned import find_hashtags

NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(.+)_keywords_alpha_beta_\d+")
TABLES = {None: "tweets", "tweets": "context", "users": "users"}  # By a frame's key in its file.

TWEET_NAMES = "id author_id created_at text lang source conversation_id in_reply_to_user_id"
USER_NAMES = "id username name location verified created_at"
KEPT_OF_TWEETS = {
    **{name: name for name in [*TWEET_NAMES.split(), "referenced_tweets"]},
    **{f"public_metrics.{name}": name for name in COUNTS},
    **dict.fromkeys(["edit_history_tweets", "edit_history_tweet_ids"], "edit_history_tweet_ids"),
}
KEPT_OF_USERS = {
    **{name: name for name in USER_NAMES.split()},
    **{f"public_metrics.{name}": name for name in USER_COUNTS},
}


def topics_of(path: str) -> list[str]:
    return [match[1]] if (match := NAME.match(Path(path).name)) else []


def reference_columns(cells: list[Any]) -> Frame:
    """Spread lists of `{type, id}` over a column per type. A cell of another shape is left
    as a misfit in one of them, so that it is counted."""
    ids: dict[str, list[Any]] = {kind: [None] * len(cells) for kind in REFERENCES}
    for row, cell in enumerate(cells):
        if cell and type(cell) is not float:
            try:
                for reference in cell:
                    ids[reference["type"]][row] = reference["id"]
            except (KeyError, TypeError):
                ids["quoted"][row] = ids["quoted"][row] or [cell]
    return {REFERENCES[kind][0]: column for kind, column in ids.items()}


def renamed(frame: Frame, kept: dict[str, str]) -> Frame:
    loose: Frame = {}
    for name, column in frame.items():
        if (ours := kept.get(name)) in loose:  # Both spellings, in a frame joined from two.
            pairs = zip(as_list(loose[ours]), as_list(column), strict=True)
            loose[ours] = [one if isinstance(one, list) else other for one, other in pairs]
        elif ours:
            loose[ours] = column
    return loose


def read_frames(path: str) -> Iterator[tuple[str, Frame, list[str]]]:
    """Yield each frame's table, its loose columns, and the names of the columns not kept."""
    frames = load_frames(path)
    if frames and TABLES.keys().isdisjoint(frames):
        raise Failure("it holds neither a DataFrame nor a dict of users and tweets")
    for key, frame in frames.items():
        if key not in TABLES:
            yield "", {}, [f"{key}.*"]
            continue
        if not any(map(len, frame.values())):
            continue
        table = TABLES[key]
        kept = KEPT_OF_USERS if table == "users" else KEPT_OF_TWEETS
        if missing := [name for name in REQUIRED[table] if name not in frame]:
            raise Failure(f"its {key or 'tweets'} lack the column {' and '.join(missing)}")
        loose = renamed(frame, kept)
        if table != "users":
            nothing = [None] * len(frame["id"])
            loose |= reference_columns(as_list(loose.pop("referenced_tweets", nothing)))
            texts = as_list(loose.get("text", nothing))
            loose["hashtags"] = [find_hashtags(t) if type(t) is str else () for t in texts]
            loose["hashtag_source"] = [FROM_TEXT] * len(texts)
        yield table, loose, [name for name in frame if name not in kept]
