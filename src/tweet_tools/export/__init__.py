"""How results are written, so that text stays text: as CSV, graph files, a table, or ASCII."""
