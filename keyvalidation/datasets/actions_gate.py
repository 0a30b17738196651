"""Whether the tools that a form of runs counts as actions are tools that its runs call."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from keyvalidation.checks.calls.transcripts import calls_with_results, transcript_in
from keyvalidation.datasets.check_gate import CheckedRow
from keyvalidation.questions.forms import RunSettings


def unknown_actions(run: RunSettings, rows: Iterable[CheckedRow]) -> list[str]:
    """Return the names that no run calls or defines. A misspelt one would leave its tool unchecked."""
    tools = set[str]()
    for content in (each.sampled.item.content for each in rows):
        calls = calls_with_results(transcript_in(content.get("response")) or ())
        tools |= {each.name for each in calls}
        tools |= {each["function"]["name"] for each in content.get("tools", ())}
    return [name for name in run.actions if not any(fnmatchcase(each, name) for each in tools)]
