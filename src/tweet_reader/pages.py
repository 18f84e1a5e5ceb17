"""From the pages of a table, in any format, to batches of rows."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import IO, Any

from average_degree import MAX_HASHTAGS, Damaged, Json
from tweet_reader.batch import Batch, Remark
from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import BadCell, is_blank
from tweet_reader.fields.conventions import GRAINS, Conventions, Page, Times
from tweet_reader.fields.hashtags import listed_tags, written_tags
from tweet_reader.fields.iso_time import format_time
from tweet_reader.fields.roles import first_filled
from tweet_reader.fields.time_fields import time_texts
from tweet_reader.fields.tweets import TweetMaker
from tweet_reader.parser import Parser
from tweet_reader.raw.json_text import Numbered
from tweet_reader.raw.spill import spill

WAITING_IN_MEMORY = 16 << 20  # Bytes.
SHOWN_ROLES = ("hashtags", "text", "id", "author_id", "author", "language", "original", "retweet")
spelt_time = lru_cache(maxsize=4096)(format_time)


def batches_of(pages: Iterable[Page], known: Conventions, parser: Parser) -> Iterator[Batch]:
    """Yield a batch for each page. While the conventions are in doubt, pages wait on disk."""
    with tempfile.SpooledTemporaryFile(WAITING_IN_MEMORY) as waiting:
        for page in pages:
            known, times = known.after(page)
            if known.are_settled:
                yield from release(waiting, known, parser)
                yield batch_of(page, times, known, parser)
            else:
                cure = "give --time-format, or --column hashtags= to use the text"
                spill(waiting, pickle.dumps(page), cure=cure)
        if known.date_order.doubt:
            raise Refusal(known.date_order.doubt)
        yield from release(waiting, known, parser)


def release(waiting: IO[bytes], known: Conventions, parser: Parser) -> Iterator[Batch]:
    end = waiting.tell()
    waiting.seek(0)
    while waiting.tell() < end:
        page = pickle.load(waiting)
        known, times = known.after(page)
        yield batch_of(page, times, known, parser)
    waiting.seek(0)


def batch_of(page: Page, times: Times, known: Conventions, parser: Parser) -> Batch:
    tags = None
    if not (parser.needs_tweets or page.bad_lines or None in times):
        tags = hashtags_alone(page, known)
    if tags:
        rows: list[Any] = list(zip(times, tags, repeat(None)))
        batch = Batch(rows)
    else:
        batch = parser.take(records_of(page, times, known))
    batch.notices += page.notices
    if any(times):
        batch.remarks = remarks_on(page, known)
    return batch


def hashtags_alone(page: Page, known: Conventions) -> list[Any] | None:
    """Return each row's hashtags without making tweets, which is much quicker. Return None if an
    original may have better ones, or if a row is damaged."""
    originals_roles = ["original", "original_hashtags"]
    if not known.lists_hashtags:
        originals_roles.append("original_text")
    fields = [name for role in originals_roles for name in page.roles.get(role, ())]
    if not all(map(is_blank, first_filled(page.columns, fields))):
        return None
    listed = listed_tags(page.columns, page.roles.get("hashtags", ()), len(page))
    if BadCell in set(map(type, listed)):
        return None
    tags: list[Any]
    if known.lists_hashtags:
        tags = [some or () for some in listed]
    else:
        tags = written_tags(first_filled(page.columns, page.roles.get("text", ())))
    return tags if max(map(len, tags), default=0) <= MAX_HASHTAGS else None


def records_of(page: Page, times: Times, known: Conventions) -> list[Numbered]:
    """Return a page's tweets and its damage, in the order of their lines."""
    maker = TweetMaker(
        page.columns,
        page.roles,
        records=page.records or [{}] * len(page),
        from_text=not known.lists_hashtags,
    )
    texts = [""] * len(page)
    if page.numbers and "time" in page.roles:
        texts = time_texts(page.columns, known.time_fields)
    records: list[Numbered] = [(number, Damaged(cause)) for number, cause in page.bad_lines]
    records += zip(page.numbers, map(with_time, maker.tweets(), times, texts), strict=True)
    return sorted(records, key=itemgetter(0))


def with_time(tweet: Json | BadCell, time: int | None, time_text: str) -> Json | Damaged:
    if time is None:
        cure = "see --time-format and --column time=NAME"
        return Damaged(f"no readable time in {time_text!a:.50}; {cure}")
    if isinstance(tweet, BadCell):
        return Damaged(f"its hashtags are {tweet}")
    tweet["created_at"] = spelt_time(time)
    return tweet


def remarks_on(page: Page, known: Conventions) -> list[Remark]:
    used = {"time": " + ".join(known.time_fields)}
    if len(known.date_order.possible) == 1:
        used["time"] += f" ({known.date_order.possible[0]})"
    for role in SHOWN_ROLES:
        if role in page.roles:
            used[role] = page.roles[role][0]
    if not known.lists_hashtags:
        used["hashtags"] = "(from the text)"
    fields = ", ".join(f"{role}={name}" for role, name in used.items())
    remarks = [Remark(f"fields: {fields}", names_fields=True)]
    if known.grain:
        coarse = f"The times are whole {GRAINS[known.grain]}, which is coarser than the window"
        remarks.append(Remark(f"{coarse}; choose a longer --window.", below_window=known.grain))
    return remarks
