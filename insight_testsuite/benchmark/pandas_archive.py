"""The archive's baseline: a first `add` as a plain pandas script. Usage: CRAWL OUT.

It does a little less: its hashtag pattern is naive, and it has no checks and no safe commit.
"""

import re
import sys
from pathlib import Path

import pandas

crawl, out = map(Path, sys.argv[1:])


def typed(frame: pandas.DataFrame) -> pandas.DataFrame:
    for name in {"id", "author_id", "conversation_id", "in_reply_to_user_id"} & set(frame):
        frame[name] = frame[name].astype("string").astype("Int64")
    frame["created_at"] = pandas.to_datetime(frame["created_at"], format="ISO8601")
    if "text" in frame:
        frame["hashtags"] = frame["text"].str.findall(r"#(\w+)")
    return frame


def write_buckets(frame: pandas.DataFrame, folder: Path, key: str) -> None:
    folder.mkdir(parents=True)
    keys, start = frame[key].to_numpy("int64"), 0
    while start < len(keys):
        end = start + 100_000
        if end < len(keys):
            end = max(keys.searchsorted(keys[end]), keys.searchsorted(keys[start], "right"))
        part = frame.iloc[start:end]
        part.to_parquet(folder / f"bucket_{keys[start]}_{part[key].iloc[-1]}.parquet", index=False)
        start = end


frames = [
    pandas.read_pickle(path).assign(topic=re.search(r"\d_(\D+)_keywords", path.name)[1])
    for path in crawl.glob("*.pickle4")
]
includes = [pandas.read_pickle(path) for path in crawl.glob("*.ipickle4")]
tweets = typed(pandas.concat(frames, ignore_index=True))
context = typed(pandas.concat([each["tweets"] for each in includes], ignore_index=True))
users = typed(pandas.concat([each["users"] for each in includes], ignore_index=True))
del frames, includes

counts = [name for name in tweets if name.startswith("public_metrics")]
copies = tweets[tweets.duplicated("id", keep=False)].groupby("id")
tweets = tweets.drop_duplicates("id").set_index("id")
tweets.update(copies[counts].max())
topics = copies["topic"].agg(lambda names: sorted(set(names))).to_dict()
tweets["topic"] = [topics.get(number, [name]) for number, name in tweets["topic"].items()]
context = context.drop_duplicates("id").set_index("id")
context = context[~context.index.isin(tweets.index)]

known = pandas.concat([tweets, context])[["author_id", "hashtags"]]
pointers = tweets["referenced_tweets"].dropna().explode()
links = pandas.DataFrame(pointers.tolist(), index=pointers.index).rename(columns={"id": "target"})
links["target"] = links["target"].astype("int64")
links = links.join(known, on="target", how="inner")
tweets.update(links.loc[links["type"] == "retweeted", ["hashtags"]])
links = links[["type", "author_id"]].rename(columns={"author_id": "target_id"})
links = links.join(tweets[["author_id", "created_at"]])

for name, table in {"tweets": tweets, "network": links}.items():
    table = table.reset_index().sort_values(["author_id", "created_at"])
    for year, rows in table.groupby(table["created_at"].dt.year):
        write_buckets(rows, out / name / str(year), "author_id")
write_buckets(context.reset_index().sort_values("id"), out / "context", "id")
write_buckets(users.drop_duplicates().sort_values("id"), out / "users", "id")
