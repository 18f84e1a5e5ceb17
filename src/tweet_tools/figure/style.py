"""The picture's colours, fonts and words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from matplotlib import font_manager, ft2font

from average_degree import UNITS
from tweet_reader.fields.iso_time import format_time
from tweet_tools.export.escaping import escape

BLUE = "#2f6690"
ORANGE = "#d1600f"
GREEN = "#1b7837"
GREY = "#9aa5b1"
DARK = "#444444"
DAY = UNITS["d"]  # matplotlib counts time in days.
FONT = "DejaVu Sans"
MAX_LABEL_LENGTH = 24
STYLE: Any = {
    "text.usetex": False,
    "text.parse_math": False,  # A "$" in a hashtag is a dollar sign.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "degree-plot",  # The same tweets give the same bytes.
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "timezone": "UTC",
}


def spell_time(time: int) -> tuple[str, str]:
    """Return the day and the clock, in UTC."""
    day, clock = format_time(time).removesuffix("Z").split("T")
    return day, clock


def spell_duration(seconds: int) -> str:
    for unit, name in (("d", "day"), ("h", "hour"), ("m", "minute")):
        if seconds > 60 and seconds % UNITS[unit] == 0:
            return f"{seconds // UNITS[unit]}-{name}"
    return f"{seconds}-second"


def spell_gap(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours // 24:,} days" if hours >= 48 else f"{hours} h {minutes} min"


def fonts_for(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that cover the labels, and the characters that none has."""
    families: list[str] = []
    missing = set("".join(labels))
    for path in font_files():
        with suppress(RuntimeError, OSError, NotImplementedError):  # Not a font that can be drawn.
            font = ft2font.FT2Font(path)
            held = {sign for sign in missing if font.get_char_index(ord(sign))}
            if held and font.scalable:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= held
        if not missing:
            break
    return families or [FONT], missing


def font_files() -> Iterator[str]:
    """Yield our own font, which does for most labels; and only then search for others."""

    def plainest_first(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        return "sans" not in name, "regular" not in name, name

    yield str(font_manager.findfont(FONT))
    yield from sorted(font_manager.findSystemFonts(), key=plainest_first)


def label_of(tag: str) -> str:
    text = "#" + escape(tag)
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


class Lettering:
    """Finds fonts for users' text, and remembers if some letter has none."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.families, self.missing = fonts_for(texts)
        self.families += [FONT, "sans-serif"]  # The last is for whoever opens an SVG elsewhere.
        self.lacking = False

    def drawn(self, text: str) -> None:
        self.lacking |= not self.missing.isdisjoint(text)

    @property
    def remark(self) -> str:
        if self.lacking:
            return "No installed font has all the letters; install the Noto fonts."
        return ""
