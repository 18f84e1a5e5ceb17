"""From a path to lines and JSON values: folders, zips, compression and encodings."""
