"""What the commands are made of. docs/code.md has the map."""
