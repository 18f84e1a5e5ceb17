import itertools
import random
from collections import Counter

import networkx
import pytest

from hashtag_trends import table
from helpers import T0, by, run, save, v1
from talks import spelt

DAY = 86400
LIST = "a b c d e"


def brute_force(written):
    """Compare each tweet with each. A tweet is a second, an account and a set."""
    graph, linking = networkx.Graph(), set()
    for (m, one), (n, other) in itertools.combinations(enumerate(written), 2):
        is_same_list = one[2] == other[2] and len(one[2]) >= 5
        if is_same_list and one[1] != other[1] and abs(one[0] - other[0]) <= DAY:
            graph.add_edge(one[1], other[1])
            linking |= {m, n}
    for members in networkx.connected_components(graph):
        tweets = [written[n] for n in linking if written[n][1] in members]
        uses = Counter(tag for _, _, tags in tweets for tag in tags)
        counts = Counter(account for _, account, _ in tweets)
        if len(members) >= 3:
            yield {
                "accounts": len(members),
                "tweets": len(tweets),
                "first": spelt(T0 + min(second for second, _, _ in tweets)),
                "last": spelt(T0 + max(second for second, _, _ in tweets)),
                "hashtags": " ".join(sorted(uses, key=lambda tag: (-uses[tag], tag))),
                "members": " ".join(sorted(members, key=lambda name: (-counts[name], name))),
            }


@pytest.mark.parametrize("seed", range(20))
def test_rings_equal_brute_force(seed, tmp_path):
    rng = random.Random(seed)
    records, written = [], []
    for _ in range(250):
        gang = rng.randrange(6)
        second = rng.randrange(40) * DAY // 2 + rng.choice([0, 0, 1])
        account = f"g{gang}u{rng.choice([1, 1, 1, 1, 2, 3, 4, 5])}"
        tags = [f"t{gang}{n}" for n in rng.sample(range(6), rng.choice([4, 5, 5, 6]))]
        record = v1(second, tags, user={"screen_name": account})
        if rng.random() < 0.2:
            record["text"] = "RT @someone: Hello"
        else:
            written += [(second, account, frozenset(tags))]
        records.append(record)
    found = list(table(save(tmp_path / "in", *records), by="ring"))
    expected = brute_force(written)
    assert found == sorted(expected, key=lambda r: (-r["accounts"], -r["tweets"], r["members"]))
    assert found


def test_case_and_order_do_not_hide_a_ring_and_equal_tweets_both_count(tmp_path):
    tweets = [by(1, 0, LIST), by(1, 0, LIST), by(2, 1, LIST.upper()), by(3, 2, LIST[::-1])]
    (ring,) = table(save(tmp_path / "in", *tweets), by="ring")
    assert (ring["tweets"], ring["members"]) == (4, "1 2 3")


def test_account_is_one_by_id_and_by_handle_and_two_ids_are_two(tmp_path):
    users = [{"id": 1, "screen_name": "Ann Lee"}, {"screen_name": "ann lee"}, {"id": 2}]
    tweets = [v1(0, LIST, user=user) for user in users]
    assert list(table(save(tmp_path / "in", *tweets), by="ring")) == []
    namesake = v1(1, LIST, user={"id": 3, "screen_name": "Ann Lee"})
    (ring,) = table(save(tmp_path / "in", *tweets, namesake), by="ring")
    assert ring["members"] == "Ann_Lee 2 Ann_Lee"


def test_rings_need_authors_and_say_if_retweets_cannot_be_told(tmp_path):
    source = save(tmp_path / "in", v1(0, LIST))
    assert "author field" in run(source, "--by", "ring", module="hashtag_trends", status=1).err
    rows = "".join(f"2016-03-24 17:50:0{n},{name},{LIST}\n" for n, name in enumerate("xyz"))
    (source := tmp_path / "t.csv").write_text("date,username,hashtags\n" + rows)
    with pytest.warns(UserWarning, match="No field tells which tweets are retweets"):
        assert len(list(table(source, by="ring"))) == 1


def test_excluded_hashtags_count_towards_the_five(tmp_path):
    ring = [by(n, n, "a b c d " + query) for n, query in enumerate(["query", "Query", "QUERY"], 1)]
    too_short = [by(n, n, "p q r query") for n in (4, 5, 6)]
    (found,) = table(save(tmp_path / "in", *ring, *too_short), by="ring", exclude="query")
    assert (found["members"], found["hashtags"]) == ("1 2 3", "a b c d")
