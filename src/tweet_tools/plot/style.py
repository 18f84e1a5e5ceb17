"""The picture's colours, markers and fonts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from unicodedata import bidirectional

import matplotlib
from matplotlib import font_manager, ft2font

from tweet_tools.export.text import escape
from tweet_tools.plot.data import LeadingTopic

# Colour means a topic, so all else is grey.
GREY = "#9a9a9a"
DARK = "#444444"
BLACK = "#111111"
FONT = "DejaVu Sans"
FONT_SIZE = 9  # In points, unless the picture is small.
SMALLEST_FONT = 7  # Journals accept no less.
MAX_LABEL_LENGTH = 24
STYLE: Any = {
    "text.usetex": False,
    "text.parse_math": False,  # A "$" in a hashtag is a dollar sign.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "degree-plot",  # The same tweets give the same bytes.
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# The marks of the panels over time, which their legends repeat.
SHADE: Any = {"facecolor": "#f3f3f3", "linewidth": 0, "zorder": 0}
BAND: Any = {"color": "#d4d4d4", "linewidth": 1.5, "zorder": 0.4}  # Visible even if low = high.
HATCH: Any = {"facecolor": "none", "edgecolor": "#d0d0d0", "hatch": "////", "linewidth": 0.3}
MARK: Any = {"color": DARK, "linewidth": 1.5, "zorder": 0.5}  # A strip, to hide no shade.
TWEETS: Any = {"color": "#b4b4b4", "linewidth": 0.5}  # The outline shows a bar under a pixel wide.
RETWEETS: Any = {"color": "#666666", "linewidth": 0.5}
AVERAGE: Any = {"color": "#8c8c8c"}
SHARED: Any = {"color": BLACK}
STEM: Any = {"color": BLACK, "linewidth": 0.6, "linestyle": "dotted", "zorder": 4}


class TopicStyle(NamedTuple):
    """How one topic is drawn."""

    colour: str
    marker: str
    scale: float  # Gives the marker the area of a circle.


# Okabe and Ito's colours, which colour-blind readers can tell apart; and shapes, for print in grey.
TOPIC_LOOKS = [
    TopicStyle("#0072b2", "o", scale=1),
    TopicStyle("#d55e00", "s", scale=0.79),
    TopicStyle("#009e73", "^", scale=1.57),
    TopicStyle("#e69f00", "D", scale=0.79),
    TopicStyle("#56b4e9", "v", scale=1.57),
]
OTHER_TOPICS = TopicStyle("#a8a8a8", "o", scale=1)


def zoom() -> float:
    """Return the factor by which a small picture shrinks its letters, lines and dots."""
    return font_size() / FONT_SIZE


def font_size(share: float = 1) -> float:
    """Return a share of the picture's usual font size in points, but never too small a size."""
    return max(float(matplotlib.rcParams["font.size"]) * share, SMALLEST_FONT)


def small_font() -> float:
    return font_size(5 / 6)


def sized_style(points: float) -> Any:
    share = points / FONT_SIZE
    lines = {"lines.linewidth": 1.2 * share, "lines.markersize": 4.5 * share}
    return STYLE | lines | {"font.size": points}


def looks_of(topics: Sequence[LeadingTopic]) -> dict[str, TopicStyle]:
    return {topic.name: look for topic, look in zip(topics, TOPIC_LOOKS, strict=False)}


def _fonts_for(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that cover the labels, and the characters that none has."""
    families: list[str] = []
    missing = set("".join(labels))
    for path in _font_files():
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


def _font_files() -> Iterator[str]:
    """Yield our own font, which does for most labels; and only then search for others."""

    def plainest_first(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        return "sans" not in name, "regular" not in name, name

    yield str(font_manager.findfont(FONT))
    yield from sorted(font_manager.findSystemFonts(), key=plainest_first)


def label_of(tag: str) -> str:
    text = "#" + escape(tag)
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


RIGHT_TO_LEFT = {"R", "AL"}  # Unicode's classes for letters such as Hebrew's and Arabic's.
FIRST_WITH_RIGHT_TO_LEFT = (3, 11)  # Of matplotlib's versions.


class Fonts:
    """Finds fonts for users' text, and remembers which letters were drawn."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.families, self.missing = _fonts_for(texts)
        self.families += [FONT, "sans-serif"]  # The last is for whoever opens an SVG elsewhere.
        self.letters: set[str] = set()

    def drawn(self, text: str) -> None:
        self.letters.update(text)

    def remark(self, form: str) -> str:
        """Return a line for each way in which the text of a picture in some format is wrong."""
        lines = []
        if not self.missing.isdisjoint(self.letters):
            lines.append("No installed font has all the letters; install the Noto fonts.")
        has_right_to_left = not RIGHT_TO_LEFT.isdisjoint(map(bidirectional, self.letters))
        is_too_old = matplotlib.__version_info__[:2] < FIRST_WITH_RIGHT_TO_LEFT
        if has_right_to_left and is_too_old and form != "svg":  # A viewer lays out an SVG's text.
            lines.append(
                "This matplotlib draws Hebrew and Arabic backwards; install version 3.11 or later, "
                "or save the picture as SVG."
            )
        return "\n".join(lines)
