"""Tweets at rest: a Parquet archive, and a warehouse of hashtag pairs."""
