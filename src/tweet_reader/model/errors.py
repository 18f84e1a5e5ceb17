"""The ways in which a whole file can fail. One bad record is `Damaged`, and fails nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from average_degree import Failure


class NoTweets(Failure):
    """The input is not a file of tweets that can be read."""


class OtherFile(NoTweets):
    """The input is plainly something else, such as a README. Beside tweets, it is passed over."""


class LostFile(Failure):
    """A file that an archive's index lists is missing, cut short, or not the one that it lists."""


class Refusal(Exception):
    """A file cannot be read. Raised by code that does not know its name; see `errors_naming`."""


class NotTweets(Refusal):
    """A file plainly holds no tweets. Raised by code that does not know its name."""


@contextmanager
def errors_naming(name: str) -> Iterator[None]:
    """Turn a refusal within the block into a failure that names the file."""
    try:
        yield
    except NotTweets as refusal:
        raise OtherFile(f"{name}: {refusal}") from None
    except Refusal as refusal:
        raise NoTweets(f"{name}: {refusal}") from None
