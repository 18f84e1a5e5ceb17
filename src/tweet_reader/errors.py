"""The ways in which a whole file can fail. One bad record is `Damaged`, and fails nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from average_degree import Failure


class NoTweets(Failure):
    """The input is not a file of tweets that can be read."""


class OnlyDamage(NoTweets):
    """The input was read to its end, and held damaged records and nothing else."""


class Refusal(Exception):
    """Why a file cannot be read, from code that does not know the file's name."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn a refusal within the block into a failure that names the file."""
    try:
        yield
    except Refusal as refusal:
        raise NoTweets(f"{name}: {refusal}") from None
