"""The legend of each panel. A legend stands above its panel, where it can hide nothing."""

from collections.abc import Sequence
from typing import Any, Literal

from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tweet_tools.export.text import letters_in
from tweet_tools.plot import labels, style
from tweet_tools.plot.data import LeadingTopic, PlotData
from tweet_tools.plot.style import Fonts, TopicStyle, label_of, looks_of, small_font

USUAL_COLUMNS = {"volume": 3, "degree": 3, "topics": 2, "graph": 2}
LONGEST_TOPIC = 46  # Letters.
LETTER = 0.6  # The usual width of a letter, in ems.
HANDLE = 6  # Letters that a key's mark and the space around it take.


class Legends:
    """Makes the legends of one picture. A brief legend has shorter words, and may lack a title."""

    def __init__(
        self, contents: PlotData, panels: Sequence[str], lettering: Fonts, *, is_brief: bool
    ) -> None:
        self.contents = contents
        self.panels = panels
        self.lettering = lettering
        self.is_brief = is_brief

    def add(self, figure: Figure, panel: str, width: float) -> Legend | None:
        """Add a panel's legend, in as many columns as fit into a width in points."""
        keys = self.keys_of(panel, width)
        has_title = panel == "topics" and not self.is_brief
        title = " ".join(labels.coverage_in_words(self.contents)) if has_title else None
        most = len(keys) if self.is_brief else min(len(keys), USUAL_COLUMNS[panel])
        for columns in range(most, 0, -1):
            legend = figure.legend(
                handles=keys,
                ncols=columns,
                title=title,
                title_fontsize=small_font(),
                alignment="left",
                prop={"family": self.lettering.families, "size": small_font()},
                labelspacing=0.35,
                loc="lower left",
                frameon=False,
                borderpad=0,
                borderaxespad=0,
                columnspacing=1.2,
                handlelength=1.3,
                handletextpad=0.6,
            )
            if columns == 1 or legend.get_window_extent().width * 72 / figure.dpi <= width:
                return legend
            legend.remove()
        return None

    def keys_of(self, panel: str, width: float) -> list[Any]:
        if panel == "volume":
            keys = self.volume_keys()
        elif panel == "degree":
            keys = self.degree_keys()
        elif panel == "topics" or "topics" not in self.panels:  # Topics explain the dots too.
            keys = self.topic_keys(width)
        else:
            keys = []
        has_gaps = any(self.contents.gaps_in(panel, part) for part in self.contents.stretches)
        if has_gaps and panel == self.panels[0]:
            label = self.words("possible gap in collecting", briefly="possible gap")
            keys.append(Patch(label=label, **style.HATCH))
        return keys

    def words(self, in_full: str, *, briefly: str) -> str:
        return briefly if self.is_brief else in_full

    def volume_keys(self) -> list[Any]:
        volume = self.contents.volume
        assert volume
        keys = [Patch(label=labels.volume_key(volume), **style.TWEETS)]
        if any(each.retweets for each in volume.bins):
            label = self.words("of which retweets", briefly="retweets")
            keys.append(Patch(label=label, **style.RETWEETS))
        return keys

    def degree_keys(self) -> list[Any]:
        points = self.contents.points
        keys: list[Any] = []
        if points[0].shared is not None:
            in_full = "shared degree (links of two or more voices)"
            label = self.words(in_full, briefly="shared degree")
            keys.append(Line2D([], [], label=label, **style.SHARED))
        if points[0].band:
            in_full = "its range in random samples of the same size"
            keys.append(Patch(label=self.words(in_full, briefly="its baseline"), **style.BAND))
        keys.append(Line2D([], [], label="average degree", **style.AVERAGE))
        if any(point.rising for point in points):
            label = self.words("rising hashtag", briefly="rising")
            keys.append(Line2D([], [], label=label, **style.STEM))
        if any(point.partial for point in points):
            label = self.words("partial window", briefly="partial")
            keys.append(Patch(label=label, **style.SHADE))
        if "graph" in self.panels and self.contents.marked_window:
            keys.append(Patch(label="drawn below", **style.MARK))
        return keys

    def topic_keys(self, width: float) -> list[Any]:
        topics = self.contents.topics
        looks = looks_of(topics)
        letters = min(width / 2 / (LETTER * small_font()) - HANDLE, LONGEST_TOPIC)
        line: Literal["solid", "none"] = "solid" if "topics" in self.panels else "none"
        keys = [self.key(_name_of(topic, letters), looks[topic.name], line) for topic in topics]
        if keys and "graph" in self.panels:
            label = self.words("any other hashtag, in the graph", briefly="other")
            keys.append(self.key(label, style.OTHER_TOPICS, "none"))
        return keys

    def key(self, label: str, look: TopicStyle, line: Literal["solid", "none"]) -> Line2D:
        self.lettering.drawn(label)
        return Line2D([], [], label=label, color=look.colour, marker=look.marker, linestyle=line)


def _name_of(topic: LeadingTopic, letters: float) -> str:
    tags = list(map(label_of, topic.leading_tags))
    while len(tags) > 1 and letters_in(" ".join(tags)) > letters:
        tags.pop()
    return " ".join(tags)
