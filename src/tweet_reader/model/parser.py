"""`Parser`, which says what a reader's rows hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar

from average_degree import Damaged, Json, Tags, check_hashtag_limit, hashtags
from tweet_reader.files.packaging import parse_encoding
from tweet_reader.formats.api.api_records import (
    UNUSUAL_KEYS,
    Item,
    Notice,
    add_written_entities,
    unwrap,
    unwrap_with_reposts,
)
from tweet_reader.model.times import (
    OFFSET_AFTER_CLOCK,
    Times,
    format_time,
    offset_in_zone,
    parse_time_by_minute,
    parse_zone,
)

if TYPE_CHECKING:
    from tweet_reader.columns.convert.tweet_columns import TweetColumns
    from tweet_reader.files.json_values import Numbered

from tweet_reader.model.batch import Batch, tags_of, time_of


@dataclass(frozen=True)
class Parser:
    """Turns records into rows. A parser is sent to worker processes, so it must pickle."""

    schema: tuple[str, ...] = ()  # Dotted keys that the functions need, as in "user.name".
    extract: Callable[[Json], Any] | None = None  # Makes a row's third value; may raise Damaged.
    find_tags: Callable[[Json], Tags] = hashtags
    columns: Sequence[str] = ()  # For other tools' files: each ROLE=NAME,
    time_format: str | None = None  # and how times are spelt.
    input_timezone: str | None = None  # The zone of times that have no offset, in any file.
    # Whether a collection's rows may be left out where they cannot change a series of degrees.
    only_edges: bool = False
    encoding: str | None = None  # Of the text files that are not in UTF-8.

    time_of: ClassVar[Any] = time_of  # Of one of this parser's rows.
    hashtags_of: ClassVar[Any] = tags_of
    links_accounts: ClassVar[bool] = False  # Whether a later tweet can change what a row means.
    takes_reposts: ClassVar[bool] = False  # Whether Jetstream's reposts are tweets, or notices.

    def __post_init__(self) -> None:
        if self.input_timezone is not None:
            parse_zone(self.input_timezone)  # A wrong name fails now, and not in a worker.
        if self.encoding is not None:
            parse_encoding(self.encoding)

    @property
    def needs_dicts(self) -> bool:
        """Whether the parser has functions of its own, which need each table row as a dict."""
        return self.extract is not None or self.find_tags is not hashtags

    @property
    def needs_all_fields(self) -> bool:
        """Whether the parser wants more of a tweet than its time and its hashtags."""
        return self.needs_dicts

    def items_in(self, record: Any) -> Iterator[Item]:
        """Return the tweets, the notices and the damage in a JSON value."""
        return unwrap_with_reposts(record) if self.takes_reposts else unwrap(record)

    def in_utc(self, time: int, tweet: Json) -> int:
        """Apply the user's zone to the time of a tweet in JSON, if that has no offset."""
        if not self.input_timezone or OFFSET_AFTER_CLOCK.search(tweet["created_at"]):
            return time
        time -= offset_in_zone(parse_zone(self.input_timezone), time)
        tweet["created_at"] = format_time(time)  # The cleaner and the archive read this.
        return time

    def row_of(self, time: int, tags: Tags, tweet: Json) -> Any:
        """Return the row of one tweet in JSON."""
        return time, tags, self.extract(tweet) if self.extract else None

    def rows_of_table(self, table: TweetColumns, times: Times, tags: list[Tags]) -> list[Any]:
        """Return the rows of a page of a table, unless `needs_dicts`. Some may be damaged."""
        return list(zip(times, tags, repeat(None)))

    def dicts_of_table(self, table: TweetColumns, times: Times, tags: list[Tags]) -> list[Json]:
        """Return the rows of a page of a table as tweets in JSON, if `needs_dicts`."""
        from tweet_reader.columns.convert.to_json import (
            tweets_in,  # Here, because JSON needs no tables.
        )

        return tweets_in(table)

    def take(self, records: Iterable[Numbered]) -> Batch:
        """Sort records into tweets, notices and damage.

        Every tweet passes through this loop, so the loop makes as few calls as it can.
        """
        batch = Batch()
        rows = batch.rows
        find_tags = self.find_tags
        row_of = self.row_of if self.needs_all_fields else None
        may_be_local = bool(self.input_timezone)
        latest = object()  # The tweet of the last row, if an equal one may share that.
        for line, record in records:
            if record == latest:  # In a busy second, most tweets differ in no key that was decoded.
                rows.append(rows[-1])
                continue
            is_dated = type(record) is dict and type(record.get("created_at")) is str
            is_bare_tweet = is_dated and record.keys().isdisjoint(UNUSUAL_KEYS)
            for item in (record,) if is_bare_tweet else self.items_in(record):
                if type(item) is dict:
                    try:
                        time = parse_time_by_minute(item["created_at"])
                        if may_be_local:
                            time = self.in_utc(time, item)
                        if item.get("entities") is None:
                            add_written_entities(item)
                        tags = find_tags(item)
                        if tags:
                            check_hashtag_limit(tags)
                    except Damaged as damage:
                        batch.add_fault(line, damage)
                        batch.bad_rows += 1
                        continue
                    if not row_of:
                        rows.append((time, tags, None))
                        latest = item
                        continue
                    try:
                        rows.append(row_of(time, tags, item))
                    except Damaged as damage:
                        batch.add_fault(line, damage)
                        batch.rejected += 1
                elif isinstance(item, Notice):
                    batch.notices += 1
                else:
                    batch.add_fault(line, item)
        return batch
