"""The `sql` check: a reply's query must return what the key's does.

A reply is undecided where the key leaves its rows or their order to a tie, uses group_concat, or
depends on the date or on chance. A tie is found by sorting on every column one way and then the
other, which misses one that is hidden in a bare column beside max().
"""

import re
from collections import Counter
from functools import cached_property
from typing import Literal

from pydantic import Field

from keyvalidation.checks.base import Fault, KeyedCheck, Text, Verdict, declined, undecided
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.refusals import is_a_refusal
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.sql.engine import HASHED_ROWS
from keyvalidation.checks.sql.reading import is_query, query_in
from keyvalidation.checks.sql.results import QueryResult, result_of
from keyvalidation.checks.sql.syntax import MOST_CHARACTERS, sorts, with_limit, with_ties_broken
from keyvalidation.wording import PLACEHOLDER, counted

_UNSTEADY = re.compile(
    r"'now'|\bcurrent_(?:date|time)|\b(?:random|date|datetime)\(\s*\)", re.IGNORECASE
)
_JOINS_TEXTS = re.compile(r"\b(?:group_concat|string_agg|json_group_\w+)\s*\(", re.IGNORECASE)


class SqlCheck(KeyedCheck):
    """The reply's query must return the key's rows.

    Columns may stand in any order, and so may rows unless the key sorts them. `database` is the
    SHA-256 of an attached SQLite file, so an import makes this check from a key.
    """

    type: Literal["sql"] = "sql"
    value: Text
    database: str = Field(pattern="^[0-9a-f]{64}$")

    @property
    def key(self) -> str:
        return self.value

    @property
    def tells_replies_apart(self) -> bool:
        return False  # many queries give the same rows

    @property
    def result(self) -> QueryResult:
        if PLACEHOLDER.search(self.value):
            return QueryResult(error="it holds a redacted value, and its database is not redacted")
        return result_of(self.database, self.value)

    def meaning(self, answer: str) -> str:
        if not is_query(answer):
            return answer
        if (found := result_of(self.database, answer)).error:
            return answer
        return found.in_order if sorts(answer) and found.count > 1 else found.in_any_order

    @cached_property
    def _with_ties_broken(self) -> list[QueryResult]:
        variants = with_ties_broken(self.value, len((own := self.result).columns))
        found = (result_of(self.database, each) for each in variants)
        return [own, *(each for each in found if not each.error)]

    @property
    def cuts_a_tie(self) -> bool:
        """Whether its LIMIT leaves out rows that have as good a claim as those that it keeps."""
        return (
            not self.result.error and len({one.in_any_order for one in self._with_ties_broken}) > 1
        )

    def by_rules(self, text: str) -> Verdict:
        if not (found := query_in(text, self.markers)):
            if ABSTENTION in text.upper() or is_a_refusal(text):
                return declined(None)
            raise Unreadable("the reply has no query")
        query, span = found
        if len(query) > MOST_CHARACTERS or "\0" in query:
            raise Unreadable(f"the query is not text of up to {MOST_CHARACTERS:,} characters")
        if (wanted := self.result).error:
            return undecided(f"the key fails: {wanted.error}", query, span)
        if (got := result_of(self.database, query)).is_too_large:
            return undecided(f"the query was stopped: {got.error}", query, span)
        if "syntax error" in got.error and span and text.startswith(".", span[1]):
            raise Unreadable("the query cannot be told from the sentence around it")
        if got.error:
            return Verdict("wrong", query, span, f"it fails: {got.error}", fault=Fault.QUERY_FAILS)
        has_the_rows = got.in_any_order == wanted.in_any_order
        if has_the_rows and (got.in_order == wanted.in_order or not sorts(self.value)):
            return Verdict("correct", query, span, "it returns the key's rows")
        if doubt := self._doubt(query, wanted, got):
            return undecided(doubt, query, span)
        fault, reason = _difference(wanted, got, has_the_rows)
        return Verdict("wrong", query, span, reason, fault=fault)

    def _doubt(self, query: str, wanted: QueryResult, got: QueryResult) -> str | None:
        """Say why a result that differs from the key's may be right all the same."""
        if len(got.columns) != len(wanted.columns):
            return None
        if _UNSTEADY.search(self.value) and (got.count == wanted.count or _UNSTEADY.search(query)):
            return "the key's result depends on when it is run"
        if got.count != wanted.count:
            return None
        if got.in_any_order == wanted.in_any_order:
            has_ties = len({each.in_order for each in self._with_ties_broken}) > 1
            why = "only the order differs, and the key's has ties"
        elif _JOINS_TEXTS.search(self.value) and _JOINS_TEXTS.search(query):
            return "the key joins texts, in an order that SQLite may choose"
        else:
            has_ties, why = self.cuts_a_tie, "it returns other rows, but the key's LIMIT cuts a tie"
        return why if has_ties and self._ties_may_give(got) else None

    def _ties_may_give(self, got: QueryResult) -> bool:
        """A tie ends where both ways to break it have given the same rows. No row can cross that."""
        longer = with_limit(self.value, HASHED_ROWS)
        variants = with_ties_broken(longer, len(got.columns)) if longer else ()
        if len(variants) != 2:
            return True
        one, other = (result_of(self.database, each).first_hashes for each in variants)
        return all(
            Counter(got.first_hashes[:end]) <= Counter(one[:end])
            for end in range(1, min(len(one), len(other)) + 1)
            if Counter(one[:end]) == Counter(other[:end])
        )

    def right_replies(self) -> list[str]:
        return [f"```sql\n{self.value}\n```"]


def _difference(wanted: QueryResult, got: QueryResult, has_the_rows: bool) -> tuple[Fault, str]:
    if has_the_rows:
        return Fault.ORDER, "it returns the key's rows in another order"
    if len(got.columns) != len(wanted.columns):
        given = counted(len(got.columns), "column")
        return Fault.COLUMNS, f"it returns {given}, and the key {len(wanted.columns)}"
    if got.count != wanted.count:
        return Fault.ROWS, f"it returns {counted(got.count, 'row')}, and the key {wanted.count:,}"
    return Fault.ROWS, "it returns other rows than the key"
