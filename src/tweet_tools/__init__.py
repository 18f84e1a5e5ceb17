"""What the companion commands are made of. docs/code.md has the map."""
