"""Which part of a graph to draw, and where each hashtag goes. Lengths are in inches."""

from __future__ import annotations

import math
from collections.abc import Callable
from heapq import nlargest
from typing import Any

import networkx
import numpy

MAX_NODES, MAX_EDGES = 70, 500
LINE = 0.3  # The height of a dot with its label.
MARGIN = 0.22  # Between clusters, so that none seems to go on in the next.
Places = dict[str, tuple[float, float]]
Size = tuple[float, float]


def most_used(graph: networkx.Graph[str], limit: int) -> networkx.Graph[str]:
    """Return the hashtags in most tweets, each with a neighbour, and their heaviest edges."""
    uses = {tag: graph.nodes[tag]["uses"] for tag in graph}
    chosen: dict[str, str] = {}  # Each with the neighbour that it is most often used with.
    for tag in sorted(graph, key=lambda tag: (-uses[tag], tag)):
        if len(chosen) >= limit:
            break
        closest = max(graph[tag], key=lambda n: (n in chosen, graph[tag][n]["weight"], uses[n], n))
        chosen.setdefault(tag, closest)
        chosen.setdefault(closest, tag)
    tags = list(chosen)
    edges = [(a, b) for at, a in enumerate(tags) for b in tags[:at] if graph.has_edge(a, b)]
    heaviest = nlargest(MAX_EDGES, edges, key=lambda edge: graph.edges[edge]["weight"])
    part: networkx.Graph[str] = networkx.Graph()
    part.add_nodes_from((tag, graph.nodes[tag]) for tag in tags)
    part.add_edges_from((*edge, graph.edges[edge]) for edge in [*heaviest, *chosen.items()])
    return part


def shape(graph: networkx.Graph[str], tags: list[str]) -> Any:
    """Return a point in [-1, 1]² for each hashtag of a connected cluster."""
    if len(tags) == 2:
        return numpy.array([(-1.0, 1), (1, -1)])  # Aslant, so that pairs never line up as a chain.
    cluster: networkx.Graph[str] = networkx.Graph()
    cluster.add_nodes_from(tags)
    for a, b in graph.edges(tags):  # Weak springs between hubs keep them from clumping.
        cluster.add_edge(a, b, weight=min(graph.degree[a], graph.degree[b]) ** -1.0)
    if networkx.density(cluster) == 1:
        places = networkx.circular_layout(cluster)
        points = numpy.array([places[tag][::-1] for tag in tags])
    else:
        k = 1.5 / math.sqrt(len(tags))
        places = networkx.spring_layout(cluster, k=k, iterations=200, seed=1)
        points = numpy.array([places[tag] for tag in tags])
        points -= points.mean(axis=0)
        points = points @ numpy.linalg.svd(points, full_matrices=False)[2].T  # Long side across.
    low, high = points.min(axis=0), points.max(axis=0)
    return (2 * points - low - high) / numpy.maximum(high - low, 0.3)


def spread(points: Any, widths: Any, size: Size) -> Any:
    """Scale a shape to fill a box about the origin, and nudge apart labels that would overlap."""
    limits = (
        numpy.maximum(numpy.stack([size[0] - widths, [size[1] - LINE] * len(widths)], 1), 0) / 2
    )
    points = points * limits.mean(axis=0)
    room = numpy.stack(
        [(widths[:, None] + widths) / 2 + 0.04, numpy.full((len(widths),) * 2, LINE)], 2
    )
    for _ in range(150):
        apart = (points[:, None] - points) / room
        distance = (apart**4).sum(axis=2, keepdims=True) ** 0.25 + 1e-6
        push = (apart / distance * numpy.maximum(1 - distance, 0) * room).sum(axis=1)
        points = numpy.clip(points + 0.4 * push, -limits, limits)
    return points


def natural_size(widths: Any, panel: Size) -> Size:
    if len(widths) == 2:
        return max(1.2, float(widths.sum()) + 0.2), 1.4 * LINE
    area = float((widths + 0.15).sum()) * LINE * 2.6
    across = max(math.sqrt(area * panel[0] / panel[1]), float(widths.max()) * 1.7)
    return across, max(area / across, 2.4 * LINE)


def pack(sizes: list[Size], panel: Size) -> list[Size] | None:
    """Return each box's top left corner, counted from the panel's, or None if they don't fit."""
    free, corners = [(0.0, 0.0, panel[0] + MARGIN, panel[1] + MARGIN)], []
    for width, height in ((w + MARGIN, h + MARGIN) for w, h in sizes):
        if not (fitting := [box for box in free if box[2] >= width and box[3] >= height]):
            return None
        free.remove(box := min(fitting, key=lambda box: (box[1], box[0])))
        x, y, across, down = box
        corners.append((x, y))
        if across - width > 1.5 and len(corners) == 1:  # A column beside the largest.
            free += [(x + width, y, across - width, down), (x, y + height, width, down - height)]
        else:
            free += [(x + width, y, across - width, height), (x, y + height, across, down - height)]
    return corners


def lay_out(
    graph: networkx.Graph[str], panel: Size, width_of: Callable[[str], float]
) -> tuple[networkx.Graph[str], Places]:
    """Return as much of the graph as fits with its labels, and a place for each of its nodes."""
    for limit in range(MAX_NODES, 0, -4):
        part = most_used(graph, limit)
        groups = [[t for t in part if t in group] for group in networkx.connected_components(part)]
        groups.sort(key=len, reverse=True)
        widths = [numpy.array(list(map(width_of, tags))) for tags in groups]
        natural = [natural_size(some, panel) for some in widths]
        for scale in numpy.arange(2, 0.79 if limit > 4 else 0, -0.04):
            scales = [min(scale, 1 + len(tags) / 12) for tags in groups]  # Small ones stay small.
            sizes = [(w * s, h * s) for (w, h), s in zip(natural, scales, strict=True)]
            if corners := pack(sizes, panel):
                ends = numpy.array(corners) + sizes
                origin = (numpy.array(panel) - ends.max(axis=0)) / 2
                places: Places = {}
                for tags, some, size, end in zip(groups, widths, sizes, ends, strict=True):
                    points = (
                        spread(shape(part, tags), some, size) + origin + end - numpy.array(size) / 2
                    )
                    places |= {t: (x, panel[1] - y) for t, (x, y) in zip(tags, points, strict=True)}
                return part, places
    return networkx.Graph(), {}
