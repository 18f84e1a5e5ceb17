"""From bytes to lines, and from lines to JSON values or cells. Nothing here looks into a tweet."""
