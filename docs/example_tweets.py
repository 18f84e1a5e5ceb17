"""Print the invented tweets of the tutorial, as a CSV: a town's evening, with spammers
at 18:40, a retweet storm at 19:20, and a power cut that everyone talks about from 20:00."""

import csv
import random
import sys
from datetime import datetime, timedelta

TOPICS = [
    "football derby goal HarbourFC penalty halftime",
    "dinner ramen recipe baking sourdough",
    "jazz livemusic encore vinyl",
    "commute tram delays cycling",
    "books poetry library",
]
POWER_CUT = "powercut thunder candles lightning staysafe flooding tram derby delays hail"
REMARKS = [
    "The lights just went out in {street}",
    "Is it only us, or is all of {street} dark?",
    "No power in {street} since that last flash",
    "Reading by torchlight in {street} tonight",
    "The traffic lights are off at {street}, take care",
]
STREETS = "Anchor Bell Cable Dock Ferry Gull Kiln Mill Net Quay Rope Salt Tide Wharf".split()
SPAM = "win free deal crypto bonus prize offer cash promo gift sale lucky coupon jackpot rich bet"
SPAMMERS = {2500: "dealbot", 2650: "dealbot2", 2800: "luckydeals"}  # By when they post.
STORM = "RT @mayor: The new bridge opens on Monday #bridge #opening #riverside #harbourtown"

rng = random.Random(5)
table = csv.writer(sys.stdout, lineterminator="\n")
table.writerow(["date", "username", "text"])


def tweet(second, text, author=None):
    time = datetime(2016, 3, 24, 18) + timedelta(seconds=second)
    table.writerow([time, author or f"neighbour{rng.randrange(3000)}", text])


def chatter(topic, counts):
    words = topic.split()
    tags = rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=rng.choice(counts))
    return " ".join("#" + tag for tag in ["harbourtown", *tags])


def remark(second):
    choose = random.Random(second).choice
    street = f"{choose(STREETS)} {choose(['Street', 'Lane', 'Road'])}"
    return choose(REMARKS).format(street=street)


for second in range(3 * 3600):
    if second % 6 == 0 or second == 3 * 3600 - 1:
        tweet(second, chatter(rng.choice(TOPICS), [0, 1, 1, 2]))
    if second in SPAMMERS:
        tweet(second, " ".join("#" + tag for tag in SPAM.split()), SPAMMERS[second])
    if second > 4800 and rng.random() < 0.9 * 2 ** -((second - 4800) / 400):
        tweet(second, STORM)
    if second > 7200 and rng.random() < 0.3 * 2 ** -((second - 7200) / 900):
        tweet(second, f"{remark(second)} {chatter(POWER_CUT, [1, 2, 2, 3])}")
