"""Read any file of tweets. docs/input.md says which formats, and docs/code.md has the map."""
