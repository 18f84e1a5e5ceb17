"""What is computed from tweets: the series, voices, filters and trends."""
