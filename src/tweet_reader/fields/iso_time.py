"""The one spelling in which times are written."""

from datetime import datetime, timezone


def format_time(time: int) -> str:
    """
    >>> format_time(1458841870)
    '2016-03-24T17:51:10Z'
    """
    return datetime.fromtimestamp(time, timezone.utc).isoformat()[:19] + "Z"
