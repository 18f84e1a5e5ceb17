"""Spell out the characters that a file format cannot hold."""

import re

SPELT_OUT = r"\\(?=u[0-9a-f]{4})"  # A backslash that would be taken for one of ours.
UNFIT_FOR_UTF8 = re.compile(rf"[\ud800-\udfff]|{SPELT_OUT}")
STILL_UNFIT_FOR_XML = re.compile(r"[\0-\x1f\ud800-\udfff\ufffe\uffff]")  # Of what was `storable`.
UNFIT_FOR_XML = re.compile(f"{STILL_UNFIT_FOR_XML.pattern}|{SPELT_OUT}")
UNFIT_FOR_TERMINAL = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def escape(text: str, unfit: re.Pattern[str] = UNFIT_FOR_XML) -> str:
    r"""Spell out what XML cannot hold. Different texts stay different.

    >>> print(escape("a\0"), escape("\ud83d"), escape(r"a\u0000"), escape("café"))
    a\u0000 \ud83d a\u005cu0000 café
    """
    return unfit.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def storable(text: str) -> str:
    """Spell out only what UTF-8, and so Parquet, cannot hold: half an emoji, or a stray byte."""
    if text.isprintable() and "\\" not in text:  # Most text is, and this is much quicker.
        return text
    return escape(text, UNFIT_FOR_UTF8)
