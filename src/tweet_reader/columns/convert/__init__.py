"""Convert a table's cells to times, hashtags and tweets, as its schema says."""
