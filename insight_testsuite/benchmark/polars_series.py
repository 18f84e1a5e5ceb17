"""The job of `pandas_series.py` in polars, which hands Python only the rows with edges. IN OUT."""

import sys
from itertools import combinations

import networkx
import polars

path = sys.argv[1]
if path.endswith(".xlsx"):
    frame = polars.read_excel(path).lazy()
elif path.endswith(".jsonl"):
    frame = polars.scan_ndjson(path)
elif path.endswith(".parquet"):
    frame = polars.scan_parquet(path)
else:
    frame = polars.scan_csv(path)
time = polars.col("created_at")
if frame.collect_schema()["created_at"] == polars.String:
    time = time.str.to_datetime()
frame = frame.select(tick=time.dt.truncate("10m"), tags=polars.col("text").str.extract_all(r"#\w+"))
joining = frame.filter(polars.col("tags").list.len() > 1)
with open(sys.argv[2], "w") as out:
    for tick, tags in joining.group_by("tick").agg("tags").sort("tick").collect().iter_rows():
        graph = networkx.Graph(pair for some in tags for pair in combinations(set(some), 2))
        print(tick, len(graph), graph.number_of_edges(), sep=",", file=out)
