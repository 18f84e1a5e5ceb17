"""Make a `Tweet` of a record in the shape of the APIs."""

from average_degree import Json, Tags
from tweet_reader.columns.convert.to_tweets import add_handles_from_page
from tweet_reader.formats.api.api_records import full_text, hashtag_source_of
from tweet_reader.model.batch import TweetAndValue
from tweet_reader.model.duplicates import fingerprint_of
from tweet_reader.model.ids import NEGATIVE_KEY, as_id, has_api_fields, id_of, is_real_id
from tweet_reader.model.tweet import Tweet, TweetParser, as_handle, as_language, complete


def row_of(parser: TweetParser, time: int, tags: Tags, record: Json) -> Tweet | TweetAndValue:
    """Return as much of a tweet as the parser wants."""
    if parser.needs_only_pairs and len(tags) < 2:
        return Tweet(time, tags, has_real_id=True)  # The tweet will need no key.
    if parser.needs_only_identity and not parser.extract:
        identified = _identified_quickly(time, tags, record)
        if identified:
            return identified
    tweet = tweet_of_json(time, tags, record)
    complete(tweet, keeps_text=parser.keeps_text)
    if not parser.keeps_language:
        tweet.language = None
    return TweetAndValue(tweet, parser.extract(record)) if parser.extract else tweet


def _identified_quickly(time: int, tags: Tags, record: Json) -> Tweet | None:
    """Return a tweet without its author and its text, if those are not needed to identify it."""
    has_only_time_and_entities = len(record) == 2 and "entities" in record
    if has_only_time_and_entities:
        tweet = Tweet(time, tags)
        tweet.fingerprint = fingerprint_of(tweet)
        return tweet
    tweet_id = id_of(record)
    if tweet_id and is_real_id(tweet_id):
        return Tweet(time, tags, id=tweet_id, has_real_id=True)
    return None


def tweet_of_json(time: int, tags: Tags, record: Json) -> Tweet:
    """Return what a record's fields say of its tweet. `complete` must follow."""
    source = hashtag_source_of(record)
    author_id, handle = _author_of(record)
    language = as_language(record.get("lang"))
    text: str | None = full_text(record)
    if not text and record.get("text") != "":
        text = None
    tweet = Tweet(time, tags, source, id_of(record), author_id, handle, language, text)
    if tweet.id:
        tweet.has_real_id = has_api_fields(record)
    original = record.get("retweeted_status")
    if type(original) is dict:
        tweet.is_retweet = True
        tweet.original_id = id_of(original)
        tweet.original_author_id, tweet.original_author_handle = _author_of(original)
    elif original is not None:
        tweet.is_retweet = False
    elif record.get("is_retweet") is False:
        tweet.is_retweet = False
    if "includes" in record:
        add_handles_from_page(tweet, record)
    if "archive_key" in record and NEGATIVE_KEY.fullmatch(str(record["archive_key"])):
        tweet.key = int(record["archive_key"])
        tweet.has_real_id = False  # Unless `complete` finds that the id looks real by itself.
    return tweet


def _author_of(record: Json) -> tuple[str | None, str | None]:
    """Return the id and the handle of a tweet's author."""
    author_id = as_id(record["author_id"]) if "author_id" in record else None
    user = record.get("user") or record.get("author")
    if not user and "user" not in record:
        user = record.get("username")
    if type(user) is not dict:
        return author_id, as_handle(user)
    return author_id or id_of(user), as_handle(user.get("screen_name") or user.get("username"))
