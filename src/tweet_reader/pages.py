"""From a page of a table, in any format, to a batch of rows."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter
from typing import Any

from average_degree import Damaged, Json, check_hashtag_limit
from tweet_reader.batch import Batch, Remark
from tweet_reader.fields.cells import BadCell
from tweet_reader.fields.conventions import Conventions
from tweet_reader.fields.date_order import DateOrder
from tweet_reader.fields.evidence import Evidence
from tweet_reader.fields.hashtags import Listed
from tweet_reader.fields.iso_time import format_time
from tweet_reader.fields.page import Page
from tweet_reader.fields.time_column import TimeColumn
from tweet_reader.fields.times import Times
from tweet_reader.fields.timing import GRAINS
from tweet_reader.fields.tweet_columns import TweetColumns
from tweet_reader.fields.tweets import tweets_in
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
OFFSETS_FROM_IDS = "Some times had no offset, and were not in UTC; the tweets' ids gave it."
ROUNDED_IDS = "A spreadsheet has rounded the ids, so they are not used to tell tweets apart."
spelt_time = lru_cache(maxsize=4096)(format_time)


def batch_of(
    page: Page, column: TimeColumn, conventions: Conventions, evidence: Evidence, parser: Parser
) -> Batch:
    """Read a page that the evidence settles."""
    times, ids_gave_offsets = column.in_utc(evidence.date_order)
    table = TweetColumns(
        columns=evidence.without_false_cells(page).columns,
        roles=page.roles,
        records=page.records or [{}] * len(page),
        reads_text=conventions.reads_text,
        tells_of_retweets=conventions.tells_of_retweets,
    )
    hashtags = table.hashtags()
    damage = damaged_rows(times, column.texts, hashtags)
    values = values_without_tweets(table, parser)
    if values is None:
        tweets = map(with_time, tweets_in(table), times)
        batch = parser.take(in_order(page, tweets, damage))
    else:
        tags = [some or () for some in hashtags]
        batch = batch_of_rows(page, list(zip(times, tags, values, strict=True)), damage)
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


def values_without_tweets(table: TweetColumns, parser: Parser) -> Iterable[Any] | None:
    """Return each row's third value, or None if only whole tweets can give it."""
    if not parser.needs_tweets:
        return [None] * len(table.records)
    if parser.extract_all and not table.has_reposters:
        return parser.extract_all(table)
    return None


def damaged_rows(times: Times, time_texts: list[str], hashtags: list[Listed]) -> dict[int, Damaged]:
    damage = {}
    rows_with_hashtags = compress(count(), hashtags)
    for row in rows_with_hashtags:
        tags = hashtags[row]
        if isinstance(tags, BadCell):
            damage[row] = Damaged(f"its hashtags are {tags}")
        elif tags:
            try:
                check_hashtag_limit(tags)
            except Damaged as too_many:
                damage[row] = Damaged(*too_many.args)  # Its traceback would hold on to the page.
    for row in [row for row, time in enumerate(times) if time is None]:
        cure = "see --time-format, --column time=NAME and --column offset=NAME"
        damage[row] = Damaged(f"no readable time in {time_texts[row]!a:.50}; {cure}")
    return damage


def in_order(page: Page, items: Iterable[Any], damage: dict[int, Damaged]) -> list[Numbered]:
    """Return each row's item or its damage, with the page's bad lines, in the order of lines."""
    numbered: list[Numbered] = [(number, Damaged(cause)) for number, cause in page.bad_lines]
    checked = (damage.get(row, item) for row, item in enumerate(items))
    numbered += zip(page.numbers, checked, strict=True)
    return sorted(numbered, key=itemgetter(0))


def batch_of_rows(page: Page, rows: list[Any], damage: dict[int, Damaged]) -> Batch:
    if not damage and not page.bad_lines:
        return Batch(rows)
    batch = Batch()
    for number, item in in_order(page, rows, damage):
        if isinstance(item, Damaged):
            batch.add_fault(number, item)
        else:
            batch.rows.append(item)
    return batch


def with_time(tweet: Json, time: int | None) -> Json:
    if time is not None:  # Or else its row is damaged.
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
