"""From the columns of any table to tweets: infer the schema, then read the rows with it."""
