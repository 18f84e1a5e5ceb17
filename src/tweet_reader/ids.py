"""The ids of tweets and accounts. Since November 2010, a tweet's id also holds its time in UTC."""

from __future__ import annotations

from typing import Any

from tweet_reader.cells import as_id
from tweet_reader.times import DAY, LARGEST_OFFSET, QUARTER_HOUR, Readings, Times

FIRST_MILLISECOND = 1288834974657
SERIAL_BITS = 22  # They follow the milliseconds.
FIRST_TIMED_ID = 10**13  # Smaller ones were only counted up.
END_OF_IDS = 2**63
LONG_ID = 17  # Digits, as tweets' ids have had since December 2010. Few other numbers are as long.
SLACK = 2  # Seconds by which an id and its tweet's time may differ.
LONGEST_LAG = 30  # Seconds. A time may be rounded up, or be that at which the tweet arrived.


def id_times(cells: list[Any]) -> Times:
    """Return the second that each id holds. An id that was rounded to 15 digits still has it.

    >>> id_times(["713060436591427584", "7.13060436591428E+17", "20", ""])
    [1458841830, 1458841830, None, None]
    """
    try:
        numbers = list(map(int, cells))  # Most columns are clean.
    except (ValueError, TypeError, OverflowError):
        numbers = list(map(number_in, cells))
    return list(map(time_in, numbers))


def time_in(number: int) -> int | None:
    if not FIRST_TIMED_ID <= number < END_OF_IDS:
        return None
    return ((number >> SERIAL_BITS) + FIRST_MILLISECOND) // 1000


def number_in(cell: Any) -> int:
    try:
        return int(as_id(cell) or float(cell))
    except (ValueError, TypeError, OverflowError):
        return 0


def offset_from(id_time: int, time: int) -> int | None:
    """Return by how many seconds a time is ahead of its id's, if that can be a zone's offset.

    >>> offset_from(1000, 1000 + 7200), offset_from(1000, 1300)
    (7200, None)
    """
    offset = round((time - id_time) / QUARTER_HOUR) * QUARTER_HOUR
    if abs(offset) > LARGEST_OFFSET:
        return None
    lag = time - offset - id_time
    lacks_seconds = time % 60 == 0
    earliest = -60 if lacks_seconds else -SLACK
    return offset if earliest <= lag <= LONGEST_LAG else None


def agrees(id_time: int, time: int) -> bool:
    """Return whether a time can be an id's, in some zone. Midnight may stand for a whole day."""
    if time % DAY == 0:
        return -LARGEST_OFFSET <= id_time - time < DAY + LARGEST_OFFSET
    return offset_from(id_time, time) is not None


def agreeing_readings(id_time: int, found: Readings) -> Readings:
    return {order: time for order, time in found.items() if agrees(id_time, time)}
