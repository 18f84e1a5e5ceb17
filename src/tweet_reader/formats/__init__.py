"""One module for each format. `base.py` says what such a module must have."""
