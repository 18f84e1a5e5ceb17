"""The rules by brute force: slow, plain, and sharing no code with the product."""

from datetime import datetime, timezone
from fractions import Fraction
from math import floor


def graph(tweets, since, until):
    """Return the nodes and edges of the tweets with since <= time < until."""
    edges = {
        (a, b)
        for time, tags in tweets
        if since <= time < until
        for a in tags
        for b in tags
        if a < b
    }
    return {tag for edge in edges for tag in edge}, edges


def degree(nodes, edges):
    digits = str(floor(Fraction(2 * len(edges), len(nodes) or 1) * 100)).zfill(3)
    return f"{digits[:-2]}.{digits[-2:]}"


def graphs(tweets, window):
    """Yield the graph after each tweet."""
    for read in range(1, len(tweets) + 1):
        clock = max(time for time, _ in tweets[:read])
        yield graph(tweets[:read], clock - window, clock + 1)


def csv(rows):
    """Format (tick, nodes, edges) rows, with one row for each run of empty graphs."""
    lines = ["time,nodes,edges,average_degree"]
    for index, (tick, nodes, edges) in enumerate(rows):
        if edges or index == 0 or rows[index - 1][2]:
            stamp = datetime.fromtimestamp(tick, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
            lines.append(f"{stamp},{len(nodes)},{len(edges)},{degree(nodes, edges)}")
    return "".join(line + "\n" for line in lines)


def series(tweets, window, step):
    rows, newest = [], max(time for time, _ in tweets)
    for tick in range(tweets[0][0] // step * step + step, newest + step + 1, step):
        read = next((i for i, (time, _) in enumerate(tweets) if time >= tick), len(tweets))
        rows.append((tick, *graph(tweets[:read], tick - window, tick)))
    return csv(rows)
