"""Hashtag pairs by minute, on DuckDB or Spark. The format is in docs/warehouse.md."""
