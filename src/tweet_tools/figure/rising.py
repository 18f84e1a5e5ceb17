"""The names of rising hashtags, above the volume."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from tweet_tools.analysis.lengths import DAY
from tweet_tools.figure.contents import Point
from tweet_tools.figure.style import BLACK, Lettering, label_of

MAX_RISING = 10
HEIGHTS = (1, 0.87, 0.74)  # Of the rows of names, as shares of the panel's.
OVERHANG = 9  # Pixels by which a name may pass the panel's right edge.


class Riser(NamedTuple):
    tag: str
    score: float
    point: Point


def highest_risers(points: Sequence[Point]) -> list[Riser]:
    """Return the hashtags that rose most, each at the point where it rose most."""
    best: dict[str, Riser] = {}
    for point in points:
        for tag, score in point.rising:
            if tag not in best or score > best[tag].score:
                best[tag] = Riser(tag, score, point)
    return nlargest(MAX_RISING, best.values(), key=attrgetter("score"))


def name_risers(axes: Axes, risers: list[Riser], lettering: Lettering) -> None:
    """Write each hashtag beside a stem from its point, in the highest place that is free."""
    names: list[Bbox] = []
    stems: dict[Point, Bbox] = {}
    frame = axes.get_window_extent()
    _, top = axes.get_ylim()
    for tag, _, point in risers:
        day = point.time / DAY
        foot = point.tweets or 0
        label = label_of(tag)
        text = axes.text(
            day, 0, f" {label} ", color=BLACK, family=lettering.families, size="small", va="top"
        )
        other_stems = [stem for other, stem in stems.items() if other != point]
        for side, share in product(("left", "right"), HEIGHTS):
            height = share * top
            text.set(y=height, ha=side)
            box = text.get_window_extent()
            stem = Bbox(axes.transData.transform([(day, foot), (day, height)])).padded(0.5)
            is_hidden = box.count_overlaps(names + other_stems)
            hides_a_name = point not in stems and stem.count_overlaps(names)
            is_inside = frame.x0 <= box.x0 and box.x1 <= frame.x1 + OVERHANG
            if is_inside and not is_hidden and not hides_a_name:
                axes.plot((day, day), (foot, height), color=BLACK, linewidth=0.6)
                stems.setdefault(point, stem)
                names.append(box.padded(-0.12 * box.height))
                lettering.drawn(label)
                break
        else:
            text.remove()
