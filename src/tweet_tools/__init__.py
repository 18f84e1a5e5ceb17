"""The code behind the commands. docs/code.md has the map."""
