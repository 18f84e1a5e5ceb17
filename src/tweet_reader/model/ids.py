"""What counts as the id of a tweet or an account, and the time that a tweet's id holds."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from average_degree import Json
from tweet_reader.model.cells import NUMBER, are_all_text, is_blank, unboxed
from tweet_reader.model.times import (
    DAY,
    LARGEST_OFFSET,
    QUARTER_HOUR,
    Readings,
    Times,
    with_day_and_month_swapped,
)

# R and spreadsheet users protect ids as x123, '123' or ="123". pandas writes them as 123.0.
GUARDED_ID = re.compile(r"""[x'="]*(?P<digits>\d+)(?P<fraction>\.0)?["']?""")
LINK_TO_TWEET = re.compile(r"\S*(/status|twitter\.com/\w+/statuses)/(?P<id>\d+)([/?]\S*)?")
URI = re.compile(r"[A-Za-z][\w+.-]*:\S+")
SERVER_IN_ADDRESS = re.compile(r"https?://(?P<server>[^/\s]+)/")
NEGATIVE_KEY = re.compile(r"-[1-9][0-9]{0,17}|-[1-8][0-9]{18}")  # As the stores make them.
COPIED_TEXT = "#text"  # With a number, it stands for the unknown original of unmarked retweets.
FLOAT_DIGITS = 15  # A float or a spreadsheet keeps no more.
ROUNDING_ZEROS = "0" * 10  # An id that ends in these was once shown as 1.37759E+18.
REAL_ID_DIGITS = 8  # A shorter number may be a row number.


def as_id(value: Any) -> str | None:
    """Return an id as text, or None for a blank, a placeholder or an id that has lost digits.

    >>> as_id("x11"), as_id(13.0), as_id("did:a"), as_id("/ann/status/5")
    ('11', '13', 'did:a', '5')
    >>> as_id("0"), as_id(-1), as_id("1.37759E+18"), as_id(1377590000000000000)
    (None, None, None, None)
    """
    if type(value) is str and value.isdigit():
        return _exact_id(value)
    if type(value) is int and value > 0:
        return _exact_id(str(value))
    value = unboxed(value)
    if type(value) not in (str, int, float) or is_blank(value):
        return None
    text = str(value).strip()
    guarded = GUARDED_ID.fullmatch(text)
    if guarded:
        has_lost_digits = guarded["fraction"] and len(guarded["digits"]) > FLOAT_DIGITS
        return None if has_lost_digits else _exact_id(guarded["digits"])
    link = LINK_TO_TWEET.fullmatch(text)
    if link:
        return _exact_id(link["id"])
    return None if NUMBER.fullmatch(text) else text


def _exact_id(digits: str) -> str | None:
    if digits[-1] != "0":
        return digits
    is_false = digits.endswith(ROUNDING_ZEROS) or not digits.strip("0")
    return None if is_false else digits


def as_ids(cells: list[Any]) -> list[str | None]:
    """Return `as_id` of each cell. Most columns hold only exact ids, and stay as they are."""
    if set(map(type, cells)) == {int}:
        cells = list(map(str, cells))
    if cells and are_all_text(cells) and all(map(str.isdigit, cells)):
        if _exact_id(min(cells)) and ROUNDING_ZEROS not in " ".join(cells):
            return cells
    return list(map(as_id, cells))


def id_of(record: Json) -> str | None:
    """Return the id of a tweet or a user in JSON. `id` may have been rounded, and `id_str` not."""
    value = record.get("id_str") or record.get("id")
    # A shortcut for most ids. Digits can be a placeholder or a rounded id only if they end in 0.
    if type(value) is str and value.isdigit() and value[-1] != "0":
        return value
    return None if value is None else as_id(value)


def is_real_id(tweet_id: str) -> bool:
    """Return whether an id surely names one tweet, unlike a row number that every file reuses.

    >>> is_real_id("713060436591427584"), is_real_id("at://did:a/post/3k"), is_real_id("17")
    (True, True, False)
    """
    if tweet_id.isdigit():
        return len(tweet_id) >= REAL_ID_DIGITS
    return bool(URI.fullmatch(tweet_id))


class MastodonAccount(NamedTuple):
    """An account of Mastodon's, under names that are the same on every server."""

    id: str
    handle: str


def mastodon_account(acct: str, address: Any) -> MastodonAccount | None:
    """Return an account from its `acct`, and the address of one of its posts or of its profile.

    Each server numbers accounts for itself, and writes its own without `@server`. A handle may have
    another domain than the server, so the id takes the server from the address.

    >>> mastodon_account("Ann", "https://a.example/users/Ann/statuses/1")
    MastodonAccount(id='ann@a.example', handle='Ann@a.example')
    >>> mastodon_account("ann@example.org", "https://a.example/users/ann/statuses/1")
    MastodonAccount(id='ann@a.example', handle='ann@example.org')
    """
    name, _, domain = acct.partition("@")
    match = SERVER_IN_ADDRESS.match(address) if type(address) is str else None
    server = match["server"] if match else domain
    if not name or not server:
        return None
    return MastodonAccount(id=f"{name}@{server}".lower(), handle=f"{name}@{domain or server}")


def has_api_fields(record: Json) -> bool:
    """Return whether a JSON record came from an API. Its id is then real, however short."""
    if record.get("author_id") is not None:
        return True
    if type(record.get("user")) is dict:
        return True
    entities = record.get("entities")
    return type(entities) is dict and "from_text" not in entities  # The reader itself adds those.


# Since November 2010, a tweet's id holds the time at which it was posted, in UTC.

FIRST_MILLISECOND = 1288834974657
SERIAL_BITS = 22  # The lowest bits of an id. The milliseconds stand above them.
FIRST_TIMED_ID = 10**13  # Smaller ones were only counted up.
END_OF_IDS = 2**63
LONG_ID = 17  # Digits, as tweets' ids have had since December 2010. Few other numbers are as long.
SLACK = 2  # Seconds by which an id and its tweet's time may differ.
NEAR = 2 * DAY  # Enough for any zone and a date alone, but not for a swapped day and month.
LONGEST_LAG = 30  # Seconds. A time may be rounded up, or be that at which the tweet arrived.


IDS_PER_SECOND = 1000 << SERIAL_BITS
ID_OF_1970 = -(FIRST_MILLISECOND << SERIAL_BITS)
ROUNDING_STEP = int("1" + ROUNDING_ZEROS)  # Ids that are this far apart differ by over 2 seconds.
FLOAT_ERROR = 1024  # A float that stands for a round id may be off by this much.


def id_numbers(cells: list[Any]) -> list[int]:
    """Return each id as a number, even if it was rounded. A cell without an id gives 0."""
    try:
        return list(map(int, cells))  # Most columns are clean.
    except (ValueError, TypeError, OverflowError):
        if not are_all_text(cells):
            return list(map(number_in, cells))
    numbers = {cell: number_in(cell) for cell in set(cells)}  # Rounded ids repeat.
    return [numbers[cell] for cell in cells]


def holds_time(number: int) -> bool:
    """Return whether a number is in the range of the ids that hold a time."""
    return FIRST_TIMED_ID <= number < END_OF_IDS


def second_of_id(number: int) -> int:
    return ((number >> SERIAL_BITS) + FIRST_MILLISECOND) // 1000


def id_times(numbers: list[int]) -> Times:
    """Return the second that each id holds. An id of 15 digits still has it, but one of 6 has not.

    >>> id_times(id_numbers(["713060436591427584", "7.13060436591428E+17", "7.1306E+17", "20", ""]))
    [1458841830, 1458841830, None, None, None]
    """
    return list(map(_second_in, numbers))


def may_have_rounded(numbers: list[int]) -> bool:
    """Return whether some id may have been rounded. If not, all of them are exact."""
    step = ROUNDING_STEP // 10  # This flags a few exact ids too, but Python divides by it faster.
    remainders = [number % step for number in numbers]
    return min(remainders) <= FLOAT_ERROR or max(remainders) >= step - FLOAT_ERROR


def _second_in(number: int) -> int | None:
    is_rounded = (number + FLOAT_ERROR) % ROUNDING_STEP <= 2 * FLOAT_ERROR
    if is_rounded or not FIRST_TIMED_ID <= number < END_OF_IDS:
        return None
    return second_of_id(number)


def lags_behind_ids(times: Times, numbers: list[int]) -> list[int]:
    """Return how much later each time is than its id's. Without either, the lag is decades."""
    return [
        (time or 0) - ((number >> SERIAL_BITS) + FIRST_MILLISECOND) // 1000  # `second_of_id`.
        for time, number in zip(times, numbers, strict=True)
    ]


def is_near(number: int, time: int) -> bool:
    """Return whether an id's time is within two days of a time."""
    return holds_time(number) and abs(second_of_id(number) - time) <= NEAR


def number_in(cell: Any) -> int:
    """Return the id in a cell as a number, even if it was rounded; or 0."""
    try:
        return int(as_id(cell) or float(cell))
    except (ValueError, TypeError, OverflowError):
        return 0


def offset_from(id_time: int, time: int) -> int | None:
    """Return by how many seconds a time is ahead of its id's, if that can be a zone's offset.

    >>> offset_from(1000, 1000 + 7200), offset_from(1000, 1300)
    (7200, None)
    """
    return offset_of_lag(time - id_time, time % 60 == 0)


@lru_cache(maxsize=1024)
def offset_of_lag(lag: int, lacks_seconds: bool) -> int | None:
    """Return the zone's offset that explains why a time is `lag` seconds after its id's."""
    offset = round(lag / QUARTER_HOUR) * QUARTER_HOUR
    if abs(offset) > LARGEST_OFFSET:
        return None
    earliest = -60 if lacks_seconds else -SLACK
    return offset if earliest <= lag - offset <= LONGEST_LAG else None


def agrees(number: int, time: int) -> bool:
    """Return whether a time can be an id's, in some zone. Midnight may stand for a whole day."""
    second = _second_in(number)
    if second and time % DAY:
        return offset_from(second, time) is not None
    if not holds_time(number):
        return False
    lag = second_of_id(number) - time
    margin = LARGEST_OFFSET if second else LARGEST_OFFSET + _rounding_error(number)
    return -margin <= lag < margin + (0 if time % DAY else DAY)


@lru_cache(maxsize=1024)
def _rounding_error(number: int) -> int:
    """Return the most seconds by which a rounded id can be off.

    >>> _rounding_error(int(1.37639e18)) // 60
    19
    """
    digits = str(round(number, -len(ROUNDING_ZEROS)))
    step = 10 ** (len(digits) - len(digits.rstrip("0")))
    return int(step // 2 // IDS_PER_SECOND)


def is_within_a_minute(number: int) -> bool:
    """Return whether an id that looks rounded still has its time to the minute, which is enough to
    tell a zone. About one exact id in five million looks rounded by chance."""
    return holds_time(number) and _rounding_error(number) < 60


def agreeing_readings(number: int, found: Readings) -> Readings:
    """Return those meanings of an ambiguous date that agree with an id."""
    return {order: time for order, time in found.items() if agrees(number, time)}


def can_be_time_of(number: int, found: Readings) -> bool:
    """Return whether an id agrees with some reading of a time, if need be with its day and month
    swapped. A spreadsheet swaps those where it takes the date for another country's."""
    times = set(found.values())
    return any(
        agrees(number, time) or agrees(number, with_day_and_month_swapped(time)) for time in times
    )
