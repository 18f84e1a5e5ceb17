"""Parse one cell of a table, or one loosely typed JSON value: blank, a list, an object or text."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from average_degree import Json

Columns = dict[str, list[Any]]  # The cells of some rows, under each field's name.
BLANK = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "\\n", "false"}
# What a spreadsheet leaves of a text that starts with =, +, - or @, in its commoner languages.
SPREADSHEET_ERRORS = set(
    """#NAME? #VALUE! #REF! #DIV/0! #NUM! #NULL! #N/A #SPILL! #ERROR! #¿NOMBRE? #¡VALOR! #VALOR!
    #NOM? #VALEUR! #NOME? #VALORE! #WERT! #NAAM? #WAARDE! #NAZWA? #AD? #ИМЯ? #ЗНАЧ!""".split()
)
NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")


class BadCell(ValueError):
    """A cell cannot be parsed, so its row is damaged."""


def is_blank(cell: Any) -> bool:
    """Return whether a cell is empty, or says so as `NA`, `null` or `#N/A` do."""
    if type(cell) is str:
        return len(cell) < 10 and (cell.strip().lower() in BLANK or cell in SPREADSHEET_ERRORS)
    is_nan = cell != cell
    return cell is None or cell is False or is_nan


def are_all_text(cells: list[Any]) -> bool:
    return set(map(type, cells)) <= {str}


def without_blanks(cells: list[Any]) -> list[Any]:
    """Return None for each blank cell. Equal texts become one object, which is quick to send."""
    if not are_all_text(cells):
        return [None if is_blank(cell) else cell for cell in cells]
    filled = {cell: cell for cell in set(cells) if not is_blank(cell)}
    return list(map(filled.get, cells))


def parse_literal(cell: str) -> Any:
    """Read a cell of JSON or of Python's spelling.

    >>> parse_literal("[{'text': u'a', 'at': print(1)}]")
    [{'text': 'a', 'at': None}]
    """
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _literal(ast.parse(cell.strip(), mode="eval").body)
    raise BadCell(f"neither JSON nor a Python literal: {cell!a:.50}")


def _literal(node: ast.AST) -> Any:
    """Return the data in a Python expression. Nothing is run: a call or a name is None."""
    match node:
        case ast.Constant(value=bytes(data)):
            return data.decode(errors="replace")
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return list(map(_literal, items))
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_literal(key)): _literal(value) for key, value in pairs if key}
        case ast.Call(func=ast.Name(id="array"), args=[first, *_]):  # How numpy shows a list.
            return _literal(first)
    return None


def unquoted(cell: str) -> str:
    """Return what is inside a cell that is a JSON string around a list or an object.

    >>> print(unquoted('''"['a', 'b']"'''), unquoted('"a"'))
    ['a', 'b'] "a"
    """
    if cell.startswith(('"[', '"{')):
        with suppress(ValueError):
            return str(json.loads(cell, strict=False))
    return cell


def _parse_bracketed(bracket: str, cell: Any) -> Any:
    """Parse a cell if it starts with a bracket, `[` or `{`. Return any other cell unparsed."""
    if type(cell) is str:
        cell = unquoted(cell)
        if cell.startswith(bracket):
            with suppress(BadCell):
                return parse_literal(cell)
    return cell


def as_object(cell: Any) -> Json | None:
    """Return the object that a cell holds or spells, or None."""
    value = _parse_bracketed("{", cell)
    return value if type(value) is dict else None


def as_list(cell: Any) -> list[Any]:
    """Return the list that a cell holds or spells, or an empty one."""
    value = _parse_bracketed("[", cell)
    return value if type(value) is list else []


def unboxed(cell: Any) -> Any:
    """Take a value out of mongoexport's `{"$date": …}` and the like."""
    while type(cell) is dict and len(cell) == 1:
        ((key, value),) = cell.items()
        if not key.startswith("$"):
            break
        cell = value
    return cell


def as_texts(cells: list[Any]) -> list[str]:
    """Return each cell as a string. A missing cell is ""."""
    if are_all_text(cells):
        return cells
    return ["" if cell is None else str(cell) for cell in map(unboxed, cells)]


def as_text(cell: Any) -> str | None:
    """Return the text in a cell, which may be Python's encoded text, or a whole tweet."""
    if type(cell) is str:
        if cell.startswith(("b'", 'b"', "{'", '{"')):
            return _text_within(cell)
        return cell
    if type(cell) is dict:
        for key in ("full_text", "text", "body"):
            text = cell.get(key)
            if type(text) is str:
                return text
    return None


def _text_within(cell: str) -> str | None:
    try:
        content = parse_literal(cell)
    except BadCell:
        return cell
    if content and type(content) is dict:
        return as_text(content)
    return content if type(content) is str else cell
