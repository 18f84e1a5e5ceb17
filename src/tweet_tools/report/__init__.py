"""The report that `degree-plot` writes as one HTML page."""
