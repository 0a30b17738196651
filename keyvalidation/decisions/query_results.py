"""The results of a row's queries, side by side at a desk."""

from collections import defaultdict
from collections.abc import Iterable

from keyvalidation.checks.types.sql import SqlCheck
from keyvalidation.content.code import Piece
from keyvalidation.content.display import DisplayedTurn
from keyvalidation.content.types import Content, Panel
from keyvalidation.questions.queries import query_check
from keyvalidation.wording import counted


def result_panels(content: Content, said: Iterable[tuple[str, str | None]]) -> list[Panel]:
    """Return a panel for each different result. `said` has who gave each answer."""
    alike = defaultdict[str, list[tuple[str, SqlCheck]]](list)
    for who, answer in said:
        if check := query_check(answer or "", content):
            alike[check.meaning(check.value)].append((who, check))
    return [
        Panel(
            ", ".join(dict.fromkeys(who for who, _ in own)),
            _turns(own[0][1]),
            paired=True,
            holds="result",
        )
        for own in alike.values()
    ]


def _turns(check: SqlCheck) -> list[DisplayedTurn]:
    query, result = DisplayedTurn("", check.value, [Piece("code", check.value)]), check.result
    if result.error:
        return [query, DisplayedTurn("It fails", result.error)]
    shown = len(result.first_rows)
    title = counted(result.count, "row") + (
        f", of which the first {shown}" if shown < result.count else ""
    )
    return [query, DisplayedTurn(title, "", table=[result.columns, *result.first_rows])]
