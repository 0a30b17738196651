"""Keys that are queries on a row's database."""

from keyvalidation.checks.sql.reading import is_query, query_in
from keyvalidation.checks.sql.syntax import MOST_CHARACTERS
from keyvalidation.checks.types.sql import SqlCheck
from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError
from keyvalidation.wording import quoted


def asks_for_a_query(content: Content) -> bool:
    return bool(content.database) and not (content.options or content.open_ended)


def query_check(key: str, content: Content) -> SqlCheck | None:
    """Return the check of a key that is a query on its row's database."""
    if not (content.database and asks_for_a_query(content) and is_query(key)):
        return None
    return SqlCheck(value=key, database=content.database["sha256"])


def parse_query(text: str) -> str:
    found = query_in(text) if text.lstrip().startswith("```") else None
    query = found[0] if found else text.strip()
    if not is_query(query) or len(query) > MOST_CHARACTERS or "\0" in query:
        raise AnswerkeyError(
            f"The row has a database, so its key is a query of up to {MOST_CHARACTERS:,} characters, "
            f"and {quoted(text)} is not one. Start with SELECT or WITH.",
            code="bad_answer",
        )
    return query
