"""The baseline for `hashtag-trends --every 10m`: its columns in pandas. IN OUT.

It is a researcher's script, and skips our finer rules: cut hashtags, links, and long lists.
"""

import sys

import networkx
import pandas

from pandas_files import read

STEP = pandas.Timedelta("10min")


def degree(pairs: pandas.DataFrame) -> float:
    nodes = len(set(pairs["tag_x"]) | set(pairs["tag_y"]))
    return round(2 * len(pairs) / nodes, 2) if nodes else 0.0


def rising(now: pandas.Series, before: pandas.Series, share: float) -> str:
    """Each series has the voices of each hashtag."""
    both = now + before.reindex(now.index, fill_value=0)
    scores = (now - both * share) / (both * share * (1 - share)) ** 0.5
    return " ".join(scores[scores >= 3].nlargest(3).index)


frame = read(sys.argv[1]).drop_duplicates("id")
frame["time"] = pandas.to_datetime(frame["created_at"])
frame["start"] = frame["time"].dt.floor(STEP)
frame["retweet"] = frame["text"].str.startswith("RT @")
retweeted = frame["text"][frame["retweet"]].str.extract(r"^RT @(\w+)", expand=False)
frame["voice"] = retweeted.reindex(frame.index).fillna(frame["username"]).str.lower()
counts = frame.groupby("start").agg(
    tweets=("id", "size"), retweets=("retweet", "sum"), authors=("username", "nunique")
)
originals = counts["tweets"] - counts["retweets"]

tagged = frame[frame["text"].str.contains("#", regex=False)]
uses = tagged[["id", "start", "voice"]].assign(
    tag=tagged["text"].str.lower().str.findall(r"#(\w+)")
)
uses = uses.explode("tag").dropna().drop_duplicates(["id", "tag"])
tags = uses.groupby(["start", "tag"])["voice"].agg(["size", "nunique"])
pairs = uses.merge(uses[["id", "tag"]], on="id")
pairs = pairs[pairs["tag_x"] < pairs["tag_y"]]
edges = pairs.groupby(["start", "tag_x", "tag_y"])["voice"].nunique().reset_index()

first, last = frame["time"].min(), frame["time"].max()
rows = []
for start, its_edges in edges.groupby("start"):
    graph = networkx.from_pandas_edgelist(its_edges, "tag_x", "tag_y")
    its_tags = tags.loc[start]
    earlier = start - STEP
    risen = ""
    if earlier >= first and earlier in tags.index:
        share = max(0.5, originals[start] / (originals[start] + originals[earlier]))
        risen = rising(its_tags["nunique"], tags.loc[earlier]["nunique"], share)
    row = {
        "time": start + STEP,
        "nodes": len(graph),
        "edges": len(its_edges),
        "average_degree": round(2 * len(its_edges) / len(graph), 2),
        "shared_degree": degree(its_edges[its_edges["voice"] > 1]),
        **counts.loc[start],
        "largest_component": max(map(len, networkx.connected_components(graph))),
        "top": " ".join(f"{tag}:{count}" for tag, count in its_tags["size"].nlargest(5).items()),
        "rising": risen,
        "partial": int(start < first or start + STEP > last),
        "start": start,
    }
    rows.append(row)
pandas.DataFrame(rows).to_csv(sys.argv[2], index=False)
