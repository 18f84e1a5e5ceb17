"""The warehouse's baseline: the same idea, keyed by the hashtags' text.

Usage: WAREHOUSE OUT WINDOW STEP, in minutes. It writes only the ticks at which something changes.
"""

import sys
import tempfile

import duckdb

warehouse, out = sys.argv[1:3]
window, step = map(int, sys.argv[3:])
QUERY = f"""
WITH seen AS (
    SELECT tag_a, tag_b,
        (make_date(year, month, day) - DATE '1970-01-01') * 1440 + hour * 60 + minute AS t
    FROM edge
), lives AS (
    SELECT t, lag(t) OVER (PARTITION BY tag_a, tag_b ORDER BY t) AS p, 0 AS nodes, 1 AS edges
    FROM seen
    UNION ALL
    SELECT t, lag(t) OVER (PARTITION BY tag ORDER BY t), 1, 0
    FROM (SELECT tag_a AS tag, t FROM seen UNION SELECT tag_b, t FROM seen)
), changes AS (
    SELECT if(sign = 1, greatest(t, p + {window}), t + {window}) // {step} + 1 AS tick,
        sum(sign * nodes) AS nodes, sum(sign * edges) AS edges
    FROM lives, (VALUES (1), (-1)) signs(sign) GROUP BY tick
)
SELECT tick, sum(nodes) OVER (ORDER BY tick), sum(edges) OVER (ORDER BY tick)
FROM changes ORDER BY tick
"""

with tempfile.TemporaryDirectory() as spill:
    limits = {"memory_limit": "1000MB", "max_temp_directory_size": "20GB", "temp_directory": spill}
    db = duckdb.connect(config=limits | {"autoinstall_known_extensions": False})
    db.read_parquet(f"{warehouse}/edge/*/*/*/*.parquet", hive_partitioning=True).create_view("edge")
    db.sql(QUERY).write_csv(out)
