"""What the archive and the warehouse share: their folder, sources, processes and DuckDB."""
