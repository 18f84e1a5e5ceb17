"""What all of the reader shares: tweets, ids, hashtags, times, batches and errors."""
