"""What a caller wants of each tweet, and the loop that makes rows of records."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from average_degree import Damaged, Json, Tags, check_hashtag_limit, hashtags, parse_time
from tweet_reader.batch import Batch
from tweet_reader.fields.api_records import UNUSUAL_KEYS, Notice, unwrap
from tweet_reader.fields.written_entities import add_written_entities
from tweet_reader.repeats import Sameness

if TYPE_CHECKING:
    from tweet_reader.fields.tweet_columns import TweetColumns
    from tweet_reader.raw.json_text import Numbered

# A tweet's id, its author's id, and its author's name. Every tweet has one, so it is a bare tuple.
Byline = tuple[str | None, str | None, str | None]


@dataclass(frozen=True)
class Parser:
    """Turns records into rows. It travels to worker processes, so its functions must pickle."""

    schema: tuple[str, ...] = ()  # Dotted keys that the functions need, as in "user.name".
    extract: Callable[[Json], Any] | None = None  # Makes a row's third value; may raise Damaged.
    find_tags: Callable[[Json], Tags] = hashtags
    columns: Sequence[str] = ()  # For other tools' files: each ROLE=NAME,
    time_format: str | None = None  # and how times are spelt.
    sameness: Sameness | None = None  # If given, it tells the tweets that an earlier file had.
    # If given, it makes the values of `extract` for some rows of a table, which then need not
    # become tweets. That is much quicker.
    extract_all: Callable[[TweetColumns], Iterable[Any]] | None = None
    # Whether a collection's rows may be left out where they cannot change a series of degrees.
    only_edges: bool = False

    @property
    def needs_tweets(self) -> bool:
        """Whether it has functions of its own. If not, a format may make rows directly."""
        return self.extract is not None or self.find_tags is not hashtags

    def take(self, records: Iterable[Numbered]) -> Batch:
        """Count each record: as its tweets, as a notice or as damage. Every tweet passes through
        this loop, so it makes as few calls as it can."""
        batch = Batch()
        rows, find_tags, extract = batch.rows, self.find_tags, self.extract
        latest = object()  # The tweet of the last row, if an equal one may share that.
        for line, record in records:
            if record == latest:  # In a busy second, most tweets differ in no key that was decoded.
                rows.append(rows[-1])
                continue
            is_dated = type(record) is dict and type(record.get("created_at")) is str
            is_bare_tweet = is_dated and record.keys().isdisjoint(UNUSUAL_KEYS)
            for item in (record,) if is_bare_tweet else unwrap(record):
                if type(item) is dict:
                    try:
                        time = parse_time(item["created_at"])
                        if item.get("entities") is None:
                            add_written_entities(item)
                        tags = find_tags(item)
                        if tags:
                            check_hashtag_limit(tags)
                    except Damaged as damage:
                        batch.add_fault(line, damage)
                        batch.bad_rows += 1
                        continue
                    if not extract:
                        rows.append((time, tags, None))
                        latest = item
                        continue
                    try:
                        rows.append((time, tags, extract(item)))
                    except Damaged as damage:
                        batch.add_fault(line, damage)
                        batch.rejected += 1
                elif isinstance(item, Notice):
                    batch.notices += 1
                else:
                    batch.add_fault(line, item)
        return batch
