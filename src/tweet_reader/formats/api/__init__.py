"""The JSON of the APIs, their event streams, and X's personal archive."""
