"""From a page of a table, in any format, to a batch of rows."""

from __future__ import annotations

from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from average_degree import MAX_HASHTAGS, Damaged, Json
from tweet_reader.batch import Batch, Remark
from tweet_reader.fields.cells import BadCell, is_blank
from tweet_reader.fields.conventions import Conventions
from tweet_reader.fields.date_order import DateOrder
from tweet_reader.fields.evidence import Evidence
from tweet_reader.fields.hashtags import listed_tags, texts_that_add, with_written_tags
from tweet_reader.fields.iso_time import format_time
from tweet_reader.fields.page import Page
from tweet_reader.fields.roles import first_filled
from tweet_reader.fields.time_column import TimeColumn
from tweet_reader.fields.times import Times
from tweet_reader.fields.timing import GRAINS
from tweet_reader.fields.tweets import TweetMaker
from tweet_reader.parser import Parser
from tweet_reader.raw.json_text import Numbered

# As the summary calls them, each with the roles whose best fields it shows.
SHOWN_ROLES = {
    "text": ["text"],
    "hashtags": ["hashtags"],
    "id": ["id"],
    "author": ["author_id", "author"],
    "language": ["language"],
    "retweet": ["original", "original_id", "references", "reposter_id", "retweet"],
}
# With these, a row's hashtags may be its original's.
HOLD_ORIGINALS = ["original", "original_hashtags", "original_text", "referred_text", "references"]
OFFSETS_FROM_IDS = "Some times had no offset, and were not in UTC; the tweets' ids gave it."
ROUNDED_IDS = "A spreadsheet has rounded the ids, so they are not used to tell tweets apart."
spelt_time = lru_cache(maxsize=4096)(format_time)


def batch_of(
    page: Page, column: TimeColumn, conventions: Conventions, evidence: Evidence, parser: Parser
) -> Batch:
    """Read a page that the evidence settles."""
    times, ids_gave_offsets = column.in_utc(evidence.date_order)
    tags = None
    if not (parser.needs_tweets or page.bad_lines or None in times):
        tags = hashtags_alone(page, conventions)
    if tags:
        rows: list[Any] = list(zip(times, tags, repeat(None)))
        batch = Batch(rows)
    else:
        page = evidence.without_false_cells(page)
        batch = parser.take(records_of(page, times, column.texts, conventions))
    batch.notices += page.notices
    batch.bad_rows = len(batch.damage) - batch.rejected
    if page.records is not None:  # In JSON, a bad line is no row: it may be any other record.
        batch.bad_rows -= len(page.bad_lines)
    if any(times):
        order = evidence.date_order if column.by_order else DateOrder()
        batch.remarks = remarks_on(page, conventions, order)
        if ids_gave_offsets:
            batch.remarks.append(Remark(OFFSETS_FROM_IDS, is_on_fields=True))
        rounded = filter(evidence.has_rounded_ids, page.roles.get("id", [])[:1])
        if conventions.has_rounded_ids or any(rounded):
            batch.remarks.append(Remark(ROUNDED_IDS, is_on_fields=True))
    return batch


def hashtags_alone(page: Page, conventions: Conventions) -> list[Any] | None:
    """Return each row's hashtags without making tweets, which is much quicker. Return None if an
    original may have better ones, or if a row is damaged."""
    fields = [name for role in HOLD_ORIGINALS for name in page.roles.get(role, ())]
    if not all(map(is_blank, first_filled(page.columns, fields))):
        return None
    listed = listed_tags(page.columns, page.roles.get("hashtags", ()), len(page))
    if BadCell in set(map(type, listed)):
        return None
    if conventions.reads_text:
        listed = with_written_tags(listed, texts_that_add(page.columns, page.roles, listed))
    tags: list[Any] = [some or () for some in listed]
    return tags if max(map(len, tags), default=0) <= MAX_HASHTAGS else None


def records_of(
    page: Page, times: Times, time_texts: list[str], conventions: Conventions
) -> list[Numbered]:
    """Return a page's tweets and its damage, in the order of their lines."""
    maker = TweetMaker(
        page.columns,
        page.roles,
        records=page.records or [{}] * len(page),
        reads_text=conventions.reads_text,
        tells_of_retweets=conventions.tells_of_retweets,
    )
    records: list[Numbered] = [(number, Damaged(cause)) for number, cause in page.bad_lines]
    records += zip(page.numbers, map(with_time, maker.tweets(), times, time_texts), strict=True)
    return sorted(records, key=itemgetter(0))


def with_time(tweet: Json | BadCell, time: int | None, time_text: str) -> Json | Damaged:
    if time is None:
        cure = "see --time-format, --column time=NAME and --column offset=NAME"
        return Damaged(f"no readable time in {time_text!a:.50}; {cure}")
    if isinstance(tweet, BadCell):
        return Damaged(f"its hashtags are {tweet}")
    tweet["created_at"] = spelt_time(time)
    return tweet


def remarks_on(page: Page, conventions: Conventions, order: DateOrder) -> list[Remark]:
    used = {"time": conventions.timing.describe(order.possible[0] if order.is_settled else None)}
    missing = []
    for shown, roles in SHOWN_ROLES.items():
        fields = dict.fromkeys(page.roles[role][0] for role in roles if role in page.roles)
        if fields:
            used[shown] = " + ".join(fields)
        elif shown == "hashtags":
            used[shown] = "(from the text)"
        else:
            missing.append(shown)
    line = "fields: " + ", ".join(f"{role}={name}" for role, name in used.items())
    if missing:
        line += f"; not found: {', '.join(missing)}"
    remarks = [Remark(line, is_on_fields=True)]
    grain = conventions.timing.grain
    if grain:
        coarse = f"The times are whole {GRAINS[grain]}, which is coarser than the window"
        remarks.append(Remark(f"{coarse}; choose a longer --window.", below_window=grain))
    return remarks
