"""Tweets and users as Parquet, by year and author. The format is in docs/archive.md."""
