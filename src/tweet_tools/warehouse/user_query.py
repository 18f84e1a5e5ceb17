"""A user's SQL, as one subquery, so that it can be no statement that writes."""

import re

from average_degree import Failure
from tweet_tools.warehouse.engine import Engine

TOKEN = re.compile(
    r"""'[^']*' | "[^"]*" | `[^`]*`                   # A string, or a quoted name.
    | (?P<idle> --[^\n]* | /\*.*?\*/ | ; )            # A comment, or a semicolon.
    | \S""",
    re.VERBOSE | re.DOTALL,
)


def as_subquery(engine: Engine, query: str) -> str:
    """Drop any final semicolons and comments. The engine has the last word on what is left."""
    ends = [token.end() for token in TOKEN.finditer(query) if not token["idle"]]
    sql = f"SELECT * FROM (\n{query[: max(ends, default=0)]}\n) AS answer"
    if not ends or not engine.is_one_statement(sql):
        raise Failure("give exactly one query, such as: select count(*) from edge")
    return sql
