"""Infer a table's schema from its first rows, and check that against the later rows."""
