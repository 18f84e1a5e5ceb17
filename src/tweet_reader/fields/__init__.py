"""What a record means: which field has which role, and a tweet's time, hashtags and authors."""
