"""Lists in one cell."""

from collections.abc import Iterable


def spaced(items: Iterable[str]) -> str:
    """Join some hashtags or accounts, so that splitting at spaces gives as many again.

    >>> spaced(["ann", "Bob Ross"])
    'ann Bob_Ross'
    """
    return " ".join("_".join(item.split()) for item in items)
