"""The graph that is drawn or written: a window's edges, and its leading hashtags without any."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.counts import by_hashtag, graph_of, most_used_tags, time_of
from tweet_tools.analysis.topics import Topics
from tweet_tools.export.graph_files import GraphRows
from tweet_tools.plot.data import PlotSettings, ShownWindow
from tweet_tools.plot.labels import filters_in_words

if TYPE_CHECKING:
    import networkx

ALWAYS_SHOWN = 20  # Hashtags.
NODE_COLUMNS = {"uses": "long", "topic": "string"}
SPAN_COLUMNS = {"first_seen": "long", "last_seen": "long"}
EDGE_COLUMNS = {"weight": "long", "voices": "long", **SPAN_COLUMNS}


def shown_graph(shown: ShownWindow | None, topics: Topics) -> networkx.Graph[str]:
    """Return `graph_of` the tweets, with the lone hashtags, and with a `topic` on each node."""
    tweets = shown.tweets if shown else []
    graph = graph_of(tweets)
    for tag, uses in most_used_tags(tweets, ALWAYS_SHOWN).items():
        graph.add_node(tag, uses=uses)
    for tag, attributes in graph.nodes(data=True):
        attributes["topic"] = topics.of_tag.get(tag, "")
    return graph


def _add_spans(graph: networkx.Graph[str], tweets: list[Tweet]) -> None:
    """Give each node `first_seen` and `last_seen`: those of its edges, or else of its uses."""
    uses = by_hashtag(tweets)
    for tag, attributes in graph.nodes(data=True):
        times = [edge[name] for edge in graph[tag].values() for name in SPAN_COLUMNS]
        if not times:
            times = list(map(time_of, uses[tag]))
        attributes.update(first_seen=min(times), last_seen=max(times))


def graph_rows(shown: ShownWindow | None, topics: Topics, settings: PlotSettings) -> GraphRows:
    graph = shown_graph(shown, topics)
    about = {"window": str(settings.window)}
    node_columns = NODE_COLUMNS
    if shown:
        about["start"] = settings.zone.spell(shown.start)
        about["end"] = settings.zone.spell(shown.end)
    if shown and shown.is_whole_period:
        about["window"] = "all"
        _add_spans(graph, shown.tweets)
        node_columns = NODE_COLUMNS | SPAN_COLUMNS
    about["filters"] = filters_in_words(settings)
    return GraphRows(
        nodes=((tag, tag, *map(node.get, node_columns)) for tag, node in graph.nodes(data=True)),
        node_columns=node_columns,
        edges=((a, b, *map(edge.get, EDGE_COLUMNS)) for a, b, edge in graph.edges(data=True)),
        edge_columns=EDGE_COLUMNS,
        has_timeline=bool(shown and shown.is_whole_period),
        about=about,
    )
