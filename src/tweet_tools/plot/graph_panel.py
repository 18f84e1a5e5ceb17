"""The lower panel: lay out and draw the graph of one window."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from heapq import nlargest
from typing import Any, NamedTuple

import networkx
import numpy
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from tweet_tools.analysis.counts import most_used
from tweet_tools.export.text import letters_in
from tweet_tools.plot.data import Inches
from tweet_tools.plot.style import (
    FONT_SIZE,
    GREY,
    OTHER_TOPICS,
    Fonts,
    TopicStyle,
    font_size,
    label_of,
    zoom,
)

# Layout. Lengths are in inches, as they would be at the usual font size.


MAX_NODES = 70
MAX_EDGES = 500
LINE = 0.3  # The height of a dot with its label.
MARGIN = 0.22  # Between clusters, so that none seems to go on in the next.
TOPIC_PULL = 2.5
Places = dict[str, tuple[float, float]]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Cluster(NamedTuple):
    """A connected part of the graph."""

    tags: list[str]
    widths: Any  # Of their labels, as an array.

    def size(self, panel: Inches, scale: float) -> Inches:
        scale = min(scale, 1 + len(self.tags) / 12)  # Small ones stay small.
        natural = self.natural_size(panel)
        return Inches(natural.width * scale, natural.height * scale)

    def natural_size(self, panel: Inches) -> Inches:
        if len(self.tags) == 1:
            return Inches(float(self.widths.sum()), 0.8 * LINE)
        if len(self.tags) == 2:
            return Inches(max(1.2, float(self.widths.sum()) + 0.2), 1.4 * LINE)
        area = float((self.widths + 0.15).sum()) * LINE * 2.6
        width = max(math.sqrt(area * panel.width / panel.height), float(self.widths.max()) * 1.7)
        return Inches(width, max(area / width, 2.4 * LINE))


def _lay_out(
    graph: networkx.Graph[str], panel: Inches, width_of: Callable[[str], float]
) -> tuple[networkx.Graph[str], Places]:
    """Return as much of the graph as fits with its labels, and a place for each of its nodes."""
    for limit in range(MAX_NODES, 0, -4):
        part = _leading_part(graph, limit)
        clusters = _clusters_of(part, width_of)
        least_scale = 0.79 if limit > 4 else 0  # The last try must fit, however small.
        for scale in numpy.arange(2, least_scale, -0.04):
            boxes = _pack([cluster.size(panel, scale) for cluster in clusters], panel)
            if boxes:
                return part, _place_clusters(part, clusters, boxes, panel)
    return networkx.Graph(), {}


def _leading_part(graph: networkx.Graph[str], limit: int) -> networkx.Graph[str]:
    """Return the hashtags in most tweets, each with any one neighbour, and the heaviest edges."""
    uses = {tag: graph.nodes[tag]["uses"] for tag in graph}
    # For each chosen hashtag, the one that it is most used with; or itself, if it has no edge.
    partners: dict[str, str] = {}

    def closest_to(tag: str) -> str:
        edges = graph[tag]
        return max(
            edges, key=lambda n: (n in partners, edges[n]["weight"], uses[n], n), default=tag
        )

    for tag in most_used(uses, limit):
        if len(partners) >= limit:
            break
        closest = closest_to(tag)
        partners.setdefault(tag, closest)
        partners.setdefault(closest, tag)
    tags = list(partners)
    edges = [(a, b) for place, a in enumerate(tags) for b in tags[:place] if graph.has_edge(a, b)]
    heaviest = nlargest(MAX_EDGES, edges, key=lambda edge: graph.edges[edge]["weight"])
    joining = [(tag, partner) for tag, partner in partners.items() if tag != partner]
    part: networkx.Graph[str] = networkx.Graph()
    part.add_nodes_from((tag, graph.nodes[tag]) for tag in tags)
    part.add_edges_from((*edge, graph.edges[edge]) for edge in [*heaviest, *joining])
    return part


def _clusters_of(graph: networkx.Graph[str], width_of: Callable[[str], float]) -> list[Cluster]:
    """Return the largest first, each in the graph's order, so that every run draws the same."""
    clusters = []
    for component in sorted(networkx.connected_components(graph), key=len, reverse=True):
        tags = [tag for tag in graph if tag in component]
        clusters.append(Cluster(tags, numpy.array(list(map(width_of, tags)))))
    return clusters


def _pack(sizes: list[Inches], panel: Inches) -> list[Box] | None:
    """Return a box of each size, placed from the panel's top left; or None, if they don't fit."""
    free = [Box(0.0, 0.0, panel.width + MARGIN, panel.height + MARGIN)]
    boxes = []
    for size in sizes:
        width = size.width + MARGIN
        height = size.height + MARGIN
        fitting = [room for room in free if room.width >= width and room.height >= height]
        if not fitting:
            return None
        room = min(fitting, key=lambda room: (room.y, room.x))
        free.remove(room)
        boxes.append(Box(room.x, room.y, size.width, size.height))
        beside = Box(room.x + width, room.y, room.width - width, height)
        below = Box(room.x, room.y + height, room.width, room.height - height)
        if beside.width > 1.5 and len(boxes) == 1:  # A column beside the largest.
            beside = beside._replace(height=room.height)
            below = below._replace(width=width)
        free += [beside, below]
    return boxes


def _place_clusters(
    graph: networkx.Graph[str], clusters: list[Cluster], boxes: list[Box], panel: Inches
) -> Places:
    """Fill each box with its cluster, and centre them all in the panel."""
    far_corners = numpy.array([(box.x + box.width, box.y + box.height) for box in boxes])
    origin = (numpy.array(panel) - far_corners.max(axis=0)) / 2
    places: Places = {}
    for cluster, box, corner in zip(clusters, boxes, far_corners, strict=True):
        size = Inches(box.width, box.height)
        points = _spread(_shape(graph, cluster.tags), cluster.widths, size)
        points = points + origin + corner - numpy.array(size) / 2
        for tag, (x, y) in zip(cluster.tags, points, strict=True):
            places[tag] = (x, panel.height - y)
    return places


def _shape(graph: networkx.Graph[str], tags: list[str]) -> Any:
    """Return a point in [-1, 1]² for each hashtag of a connected cluster."""
    if len(tags) == 1:
        return numpy.zeros((1, 2))
    if len(tags) == 2:
        return numpy.array([(-1.0, 1), (1, -1)])  # Aslant, so that pairs never line up as a chain.
    cluster: networkx.Graph[str] = networkx.Graph()
    cluster.add_nodes_from(tags)
    for a, b in graph.edges(tags):
        cluster.add_edge(a, b, weight=_spring_between(graph, a, b))
    if networkx.density(cluster) == 1:
        places = networkx.circular_layout(cluster)
        points = numpy.array([places[tag][::-1] for tag in tags])
    else:
        distance = 1.5 / math.sqrt(len(tags))
        places = networkx.spring_layout(cluster, k=distance, iterations=200, seed=1)
        points = numpy.array([places[tag] for tag in tags])
        points -= points.mean(axis=0)
        _, _, main_axes = numpy.linalg.svd(points, full_matrices=False)
        points = points @ main_axes.T  # The long side goes across.
    low, high = points.min(axis=0), points.max(axis=0)
    return (2 * points - low - high) / numpy.maximum(high - low, 0.3)


def _spring_between(graph: networkx.Graph[str], a: str, b: str) -> float:
    """Return an edge's strength in the layout: weak between hubs, and strong within a topic."""
    strength = 1 / min(graph.degree[a], graph.degree[b])
    topics = {graph.nodes[a]["topic"], graph.nodes[b]["topic"]}
    if "" in topics:
        return strength
    return strength * TOPIC_PULL if len(topics) == 1 else strength / TOPIC_PULL


def _spread(points: Any, widths: Any, size: Inches) -> Any:
    """Scale a shape to fill a box about the origin, and nudge apart labels that would overlap."""
    count = len(widths)
    play = numpy.stack([size.width - widths, [size.height - LINE] * count], axis=1)
    limits = numpy.maximum(play, 0) / 2  # How far from the middle each label may go.
    points = points * limits.mean(axis=0)
    room_across = (widths[:, None] + widths) / 2 + 0.04
    room = numpy.stack([room_across, numpy.full((count, count), LINE)], axis=2)  # For each pair.
    for _ in range(150):
        apart = (points[:, None] - points) / room
        distance = (apart**4).sum(axis=2, keepdims=True) ** 0.25 + 1e-6  # Nearly as for boxes.
        push = (apart / distance * numpy.maximum(1 - distance, 0) * room).sum(axis=1)
        points = numpy.clip(points + 0.4 * push, -limits, limits)
    return points


# Drawing.


OVERHANG = 3  # Points by which a label may pass the top or the bottom of the panel.
HALO = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4}
DOTS: Any = {"edgecolors": "white", "linewidths": 0.6, "zorder": 2, "clip_on": False}


class Side(NamedTuple):
    """Where a label may stand, seen from its dot."""

    horizontal_alignment: str
    vertical_alignment: str
    right: int
    up: int


SIDES = [
    Side("center", "bottom", right=0, up=1),
    Side("center", "top", right=0, up=-1),
    Side("left", "center", right=1, up=0),
    Side("right", "center", right=-1, up=0),
]


class DrawnEdge(NamedTuple):
    ends: list[tuple[float, float]]
    weight: int
    voices: int


def draw_network(
    axes: Axes, graph: networkx.Graph[str], looks: dict[str, TopicStyle], lettering: Fonts
) -> set[str]:
    """Draw the most used hashtags, each with the look of its topic. Return those."""
    pixels = axes.get_window_extent()
    width = pixels.width / axes.figure.dpi / zoom()
    height = pixels.height / axes.figure.dpi / zoom()
    axes.set(xlim=(0, width), ylim=(-0.05, height - 0.05))
    part, places = _lay_out(graph, Inches(width, height - 0.15), _label_width)
    if part:
        _draw_edges(axes, part, places)
        uses = {tag: part.nodes[tag]["uses"] for tag in part}
        most = max(10, *uses.values())
        sizes = {tag: (22 + 180 * count / most) * zoom() ** 2 for tag, count in uses.items()}
        _draw_dots(axes, part, places, sizes, looks)
        _draw_labels(axes, places, sizes, lettering)
    return set(part)


def _label_width(tag: str) -> float:
    """Return an estimate in inches."""
    letter = FONT_SIZE / 72 * 0.58
    return letter * letters_in(label_of(tag))


def _draw_dots(
    axes: Axes,
    part: networkx.Graph[str],
    places: Places,
    sizes: dict[str, float],
    looks: dict[str, TopicStyle],
) -> None:
    by_look = defaultdict(list)
    for tag in part:
        by_look[looks.get(part.nodes[tag]["topic"], OTHER_TOPICS)].append(tag)
    for number, (look, tags) in enumerate(by_look.items(), 1):
        across, up = zip(*map(places.__getitem__, tags), strict=True)
        areas = [sizes[tag] * look.scale for tag in tags]
        axes.scatter(
            across, up, areas, look.colour, marker=look.marker, gid=f"dots-{number}", **DOTS
        )


def _draw_edges(axes: Axes, part: networkx.Graph[str], places: Places) -> None:
    links = [
        DrawnEdge([places[a], places[b]], edge["weight"], edge["voices"])
        for a, b, edge in part.edges(data=True)
    ]
    links.sort(key=lambda link: link.weight)
    heaviest = max([8, *(link.weight for link in links)])

    def draw(some: list[DrawnEdge], *, name: str, colour: str, alpha: float) -> None:
        crowding = min(1, max(0.5, 12 / math.sqrt(len(some) + 1)))
        lines = LineCollection(
            [link.ends for link in some],
            linewidths=[(0.3 + 2.7 * math.sqrt(link.weight / heaviest)) * zoom() for link in some],
            colors=colour,
            alpha=alpha * crowding,
            zorder=1,
            gid=name,
        )
        axes.add_collection(lines)

    of_one_voice = [link for link in links if link.voices <= 1]
    shared = [link for link in links if link.voices > 1]
    draw(of_one_voice, name="one-voice", colour=GREY, alpha=0.3)
    draw(shared, name="shared-links", colour="#555555", alpha=0.65)


def _draw_labels(axes: Axes, places: Places, sizes: dict[str, float], lettering: Fonts) -> None:
    """Label the hashtags, the most used first, wherever there is still room."""
    taken: list[Bbox] = []
    frame = axes.get_window_extent().padded(OVERHANG * axes.figure.dpi / 72)
    largest = max(sizes.values())
    for tag in sorted(sizes, key=sizes.__getitem__, reverse=True):
        label = label_of(tag)
        text = axes.annotate(
            label,
            places[tag],
            xytext=(0, 0),
            textcoords="offset points",
            bbox=HALO,
            family=lettering.families,
            size=font_size(0.82 + 0.25 * sizes[tag] / largest),
        )
        gap = math.sqrt(sizes[tag]) / 2 + 1  # The dot's radius, and a point.
        for side in SIDES:
            position = (side.right * gap, side.up * gap)
            text.set(ha=side.horizontal_alignment, va=side.vertical_alignment, position=position)
            box = text.get_window_extent()
            is_on_page = 0 < box.x0 < box.x1 < axes.figure.bbox.x1
            is_in_panel = frame.y0 <= box.y0 and box.y1 <= frame.y1
            if is_on_page and is_in_panel and not box.count_overlaps(taken):
                taken.append(box)
                lettering.drawn(label)
                break
        else:
            text.remove()
