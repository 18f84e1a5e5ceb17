"""The apostrophes that keep a spreadsheet from running the texts of our CSV files as formulas."""

import re

STARTS_FORMULA = r"(?='*[-=+@\t\r])"
# A spreadsheet that splits at semicolons ignores our quotes, unless they start the line. It then
# starts a cell after each semicolon and each line break. No formula starts with `-)`.
STARTS_CELL = r"(?<=[;\n\r])"
STARTS_LATER_FORMULA = r"""(?=['"]*(?:[=+@\t]|-(?!\))))"""
FORMULA = re.compile(STARTS_FORMULA)
LATER_FORMULA = re.compile(STARTS_CELL + STARTS_LATER_FORMULA)
ADDED_APOSTROPHE = re.compile(rf"\A'{STARTS_FORMULA}|{STARTS_CELL}'{STARTS_LATER_FORMULA}")


def with_apostrophes(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run.

    >>> print(with_apostrophes("=1+1"), with_apostrophes("a;=1+1 ;-)"))
    '=1+1 a;'=1+1 ;-)
    """
    if FORMULA.match(text):
        text = "'" + text
    if ";" in text or "\n" in text or "\r" in text:
        text = LATER_FORMULA.sub("'", text)
    return text


def without_apostrophes(text: str) -> str:
    """Undo `with_apostrophes`."""
    return ADDED_APOSTROPHE.sub("", text) if "'" in text else text
