"""Reach into JSON that may have anything in any place."""

from typing import Any

from average_degree import Json


def dig(value: Any, *keys: str) -> Json:
    """Return the object at the end of some keys, or an empty one.

    >>> dig({"a": {"b": {"c": 1}}}, "a", "b"), dig({"a": 5}, "a", "b")
    ({'c': 1}, {})
    """
    for key in keys:
        if type(value) is not dict:
            return {}
        value = value.get(key)
    return value if type(value) is dict else {}


def objects(record: Json, *keys: str) -> list[Json]:
    """Return the objects in the lists under some keys."""
    found = []
    for key in keys:
        items = record.get(key)
        if type(items) is list:
            found += [item for item in items if type(item) is dict]
    return found


def is_array_of_objects(value: Any) -> bool:
    return type(value) is list and len(value) > 0 and type(value[0]) is dict


def within(places: str, *keys: str) -> list[str]:
    """Return dotted keys.

    >>> within("user author", "id")
    ['user.id', 'author.id']
    """
    return [f"{place}.{key}" for place in places.split() for key in keys]
