"""The formats that are read as tables: CSV, workbooks, Parquet, flat JSON and the archive."""
