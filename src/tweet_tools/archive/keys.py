"""The 64-bit keys by which the archive sorts and joins tweets and accounts.

| key | stands for |
|---|---|
| 0 or more | the id itself, as Twitter's are |
| from -1 to `FIRST_HANDLE` | any other id, such as a URI; or a tweet that has no real id |
| below `FIRST_HANDLE` | an account of which only the handle is known |
| `NO_ACCOUNT` | an unknown author |

Copies of a tweet merge by taking the larger value, so the better known author wins.
"""

import os

from tweet_reader.model.duplicates import key_of_bytes
from tweet_reader.model.ids import END_OF_IDS, NEGATIVE_KEY, REAL_ID_DIGITS

LARGEST_KEY = END_OF_IDS - 1
FIRST_HANDLE = -(2**62)
NO_ACCOUNT = -LARGEST_KEY
SHORTEST_REAL_ID = 10 ** (REAL_ID_DIGITS - 1)  # A smaller number may be a row number.


def key_of_id(given: str) -> int:
    """
    >>> key_of_id("783214"), key_of_id("did:example:ann")
    (783214, -1627875529836499128)
    """
    if given.isascii() and given.isdigit() and len(given) < 20:
        number = int(given)
        if number <= LARGEST_KEY:
            return number
    return key_of_bytes(given.encode(errors="surrogatepass"))


def key_of_argument(text: str) -> int:
    """Return the key that a user means by an id, or by a negative key itself."""
    return int(text) if NEGATIVE_KEY.fullmatch(text) else key_of_id(text)


def key_of_handle(handle: str) -> int:
    """Return the key of an account that is known only by its handle."""
    return FIRST_HANDLE + key_of_bytes(handle.lower().encode(errors="surrogatepass"))


def key_of_source(real_path: str) -> int:
    """Return the key under which the table `origins` lists a source's tweets."""
    return key_of_bytes(os.fsencode(real_path))
