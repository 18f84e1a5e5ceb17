"""Any file of tweets as rows of time, hashtags and a value. docs/input.md says what is read.

files → a description of each → batches of rows → order → the caller

`description` examines a file, with `raw` for its bytes and `formats` for its records. `fields`
says what a record means. `workers` reads the files, `order` arranges their rows, `tally` counts
them, and `reader` puts those together.
"""
