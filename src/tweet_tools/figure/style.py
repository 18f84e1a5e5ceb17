"""The picture's colours, fonts and words."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from matplotlib import font_manager, ft2font

from average_degree import UNITS, format_time
from tweet_tools.escaping import escape

BLUE, ORANGE, GREEN, GREY, DARK = "#2f6690", "#d1600f", "#1b7837", "#9aa5b1", "#444444"
FONT = "DejaVu Sans"
MAX_LABEL_LENGTH = 24
NEAR: Any = "offset points"
HALO = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4}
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


def spell_time(time: int) -> str:
    return format_time(time).replace("T", " ").replace("Z", " UTC")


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

    def plainest(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        return "sans" not in name, "regular" not in name, name

    families: list[str] = []
    missing = set("".join(labels))
    paths = [str(font_manager.findfont(FONT))]
    for path in paths:
        with suppress(RuntimeError, OSError, NotImplementedError):  # Not a font that can be drawn.
            font = ft2font.FT2Font(path)
            if font.scalable and (held := {c for c in missing if font.get_char_index(ord(c))}):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= held
        if not missing:
            break
        if len(paths) == 1:  # Most labels need no search.
            paths += sorted(font_manager.findSystemFonts(), key=plainest)
    return families or [FONT], missing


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
        return "No installed font has all the letters; install the Noto fonts." * self.lacking
