"""What tools call each field. A spelling is one word here, and an earlier one is preferred.

Names are compared without case, spaces or punctuation. No name of an account's time, an
original's or a collection's may stand under "time".
"""

import re
from functools import lru_cache

NAMES = {
    "time": """
        tweet_created_at tweet_created tweet_created_ts tweet_creation_date tweet_timestamp
        tweet_datetime tweet_date tweet_time tweet_posted_time tweet_posted_time_utc
        status_created_at post_date post_time posted_at posted_time posted_on time_posted
        date_posted created_at created_at_utc created_at_iso created created_utc created_time
        created_date created_on date_created time_created creation_date creation_time
        timestamp_utc timestamp datetime datetime_utc date_utc utc date publish_date
        published_at published_date published indexed_at timestamp_ms timestamp_epochs
        time_utc time fecha datum tanggal""",
    "clock": "time tweet_time time_utc post_time created_time hour hora",  # Beside a day alone.
    "offset": "timezone utc_offset offset tz",
    "hashtags": """
        extended_tweet.entities.hashtags note_tweet.entities.hashtags extended_tweet note_tweet
        note_post long_object hashtags tweet_hashtags hashtag_list hashtags_list hashtags_text
        hashtag_entities entities.hashtags entities entities_str twitter_entities tags""",
    "text": """
        extended_tweet.full_text note_tweet.text extended_tweet note_tweet note_post long_object
        full_text tweet_full_text raw_content original_text original_tweet text tweet_text
        tweet_content tweet tweets content body rendered_content embedded_text status_text
        post_text message texto""",
    "id": """
        tweet_id_str tweet_id status_id id_str post_id rest_id id uri""",
    "author_id": """
        author_id user_id_str user_id user.id_str from_user_id_str from_user_id account_id
        external_author_id actor_id did""",
    "author": """
        screen_name user_screen_name author_username author_screen_name handle user_handle
        acct preferred_username username from_user user author account actor""",
    "language": "lang language tweet_lang tweet_language twitter_lang iso_language_code langs",
    # What a retweet repeats: whole, in fields of its own, or only as a flag.
    "original": "retweeted_status retweeted_tweet reblog",
    "original_hashtags": """
        retweeted_status.extended_tweet.entities.hashtags retweeted_status.entities.hashtags
        retweeted_status.hashtags""",
    "original_text": """
        retweeted_status.extended_tweet.full_text retweeted_status.full_text
        retweeted_status.text retweet_text""",
    "original_id": """
        retweeted_status.id_str retweeted_status.id referenced_tweets.retweeted.id retweeted_id
        retweet_status_id retweet_tweetid retweeted_tweet_id retweet_id""",
    "original_author_id": """
        retweeted_status.user.id_str retweeted_status.user.id retweeted_user_id retweet_user_id""",
    "original_author": """
        retweeted_status.user.screen_name retweeted_username retweeted_user retweet_screen_name""",
    "retweet": "is_retweet retweet post_type tweet_type",
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """
    >>> plain("Tweet Id") == plain("tweet_id") == plain("tweetId")
    True
    """
    return re.sub(r"[\W_]", "", name).casefold()


SPELLINGS = {role: list(dict.fromkeys(map(plain, NAMES[role].split()))) for role in NAMES}
