"""What one cell means: nothing, a list, an object, an id, a text or some hashtags."""

from __future__ import annotations

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from tweet_formats.text import Tags

BLANK = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "\\n", "false"}
NO_HASHTAGS = {"true", "no hashtags", "character(0)", "list()", "set()", "[nan]", "[none]", "[na]"}
SEPARATORS = re.compile(r"""[\s,;|#＃'"\[\](){}]+""")
NEEDS_PARSING = re.compile(r"""\{.*:|\\|[\[ ][ub]['"]""", re.S)
NO_ENTITIES = re.compile(r"""\{u?['"]hashtags['"]: ?\[\]""")
NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")
ID = re.compile(r"""[x'="]*(\d+)(\.0)?"?""")  # R and spreadsheet users guard ids in these ways.


class BadCell(ValueError):
    """A cell spoils its row."""


def is_blank(cell: Any) -> bool:
    if type(cell) is str:
        return len(cell) < 9 and cell.strip().lower() in BLANK
    return cell is None or cell is False or cell != cell


def literal(node: ast.AST) -> Any:
    """Return the data in a Python expression. Nothing is run: a call or a name is None."""
    if isinstance(node, ast.Constant):
        return node.value.decode(errors="replace") if type(node.value) is bytes else node.value
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return list(map(literal, node.elts))
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(literal(key)): literal(value) for key, value in pairs if key}
    if isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "") == "array":
        return literal(node.args[0])  # How numpy shows a list.
    return None


def structure(cell: str) -> Any:
    """Read a cell of JSON or of Python's spelling.

    >>> structure("[{'text': u'a', 'at': print(1)}]")
    [{'text': 'a', 'at': None}]
    """
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return literal(ast.parse(cell.strip(), mode="eval").body)
    raise BadCell(f"neither JSON nor a Python literal: {cell!a:.50}")


def as_object(cell: Any) -> dict[str, Any] | None:
    if type(cell) is str and cell[:1] == "{":
        with suppress(BadCell):
            cell = structure(cell)
    return cell if type(cell) is dict else None


def unboxed(cell: Any) -> Any:
    """Take a value out of mongoexport's `{"$date": …}` and the like."""
    while type(cell) is dict and len(cell) == 1 and next(iter(cell))[:1] == "$":
        (cell,) = cell.values()
    return cell


def as_id(cell: Any) -> str | None:
    """Return an id as text. One that has been through a float has lost digits, and is none."""
    if is_blank(cell := unboxed(cell)) or type(cell) not in (str, int, float):
        return None
    if match := ID.fullmatch(text := str(cell).strip()):
        return match[1] if match[1] != "0" and not (match[2] and len(match[1]) > 15) else None
    return None if NUMBER.fullmatch(text) else text


def as_text(cell: Any) -> str | None:
    if type(cell) is not str:
        cell = as_object(cell) or {}
        texts = (cell.get(key) for key in ("full_text", "text", "body"))
        return next((text for text in texts if type(text) is str), None)
    if cell.startswith(("b'", 'b"', "{'", '{"')):  # Python's encoded text, or a whole tweet.
        with suppress(BadCell):
            if (inner := structure(cell)) and type(inner) is dict:
                return as_text(inner)
            return inner if type(inner) is str else cell
    return cell


def as_hashtags(cell: Any) -> Tags | None:
    """Return the distinct hashtags in a cell, or None if it says nothing of them.

    >>> as_hashtags("#a|b, c"), as_hashtags('{"hashtags": [{"tag": "a"}]}'), as_hashtags("NA")
    (('a', 'b', 'c'), ('a',), None)
    """
    if type(cell) is str:
        cell = cell.strip()
        if is_blank(cell) or cell.lower() in NO_HASHTAGS or NUMBER.fullmatch(cell):
            return None
        if NO_ENTITIES.match(cell):
            return ()
        if cell[0] in "[{(" and NEEDS_PARSING.search(cell):
            cell = structure(cell)
        else:
            cell = SEPARATORS.split(cell.removeprefix("c(").removeprefix("list("))
    if type(cell) is dict:
        if entities := cell.get("entities") or cell.get("twitter_entities"):
            return as_hashtags(entities) if type(entities) is dict else None
        if "hashtags" not in cell and as_text(cell):  # A longer text, without entities.
            return None
        cell = cell.get("hashtags") or []
    if type(cell) is not list:
        return None
    entries = (
        entry.get("text") or entry.get("tag") or entry.get("name") if type(entry) is dict else entry
        for entry in cell
    )
    tags = (entry.strip().lstrip("#＃") for entry in entries if type(entry) is str)
    return tuple(dict.fromkeys(filter(None, tags)))
