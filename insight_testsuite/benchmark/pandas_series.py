"""The baseline for the degree of a table: what a researcher would write in pandas. IN OUT."""

import sys
from itertools import combinations

import networkx
import pandas

from pandas_files import read

frame = read(sys.argv[1])
frame["tick"] = pandas.to_datetime(frame["created_at"]).dt.floor("10min")
frame["tags"] = frame["text"].str.findall(r"#(\w+)")
with open(sys.argv[2], "w") as out:
    for tick, tags in frame.groupby("tick")["tags"]:
        graph = networkx.Graph(pair for some in tags for pair in combinations(set(some), 2))
        print(tick, len(graph), graph.number_of_edges(), sep=",", file=out)
