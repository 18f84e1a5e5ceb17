"""Print the invented tweets behind the README's picture: a town's evening, with a storm.

python docs/example_tweets.py | degree-plot - docs/example.png --window 10m
"""

import json
import random
from datetime import datetime, timedelta

TOPICS = [
    "football derby goal HarbourFC penalty halftime",
    "dinner ramen recipe baking sourdough",
    "jazz livemusic encore vinyl",
    "commute tram delays cycling",
    "books poetry library",
]
STORM = "storm thunder lightning powercut flooding rain hail staysafe candles delays derby tram"

rng = random.Random(4)
for second in range(0, 3 * 3600, 6):
    stormy = rng.random() < 0.8 * 2 ** -(((second - 6600) / 700) ** 2)
    words = (STORM if stormy else rng.choice(TOPICS)).split()
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    tags = rng.choices(words, weights, k=rng.choice([2, 3, 4] if stormy else [0, 1, 1, 2]))
    time = datetime(2016, 3, 24, 18) + timedelta(seconds=second)
    print(json.dumps({"created_at": time.isoformat(), "entities": {"hashtags": tags}}))
