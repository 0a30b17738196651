"""Trying a check while it is being written."""

from dataclasses import dataclass

from keyvalidation.checks import Verdict
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.probe import fault_in
from keyvalidation.checks.registry import needs_judge, types_in
from keyvalidation.checks.types.written import WrittenCheck
from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.questions.answer_keys import as_asked, check_of, key_of
from keyvalidation.store.project import Project, is_viewer
from keyvalidation.tasks.current import load_task


@dataclass(frozen=True)
class TriedCheck:
    key: str  # to be saved as the label
    expected: str
    verdict: Verdict | None


def try_check(
    project: Project, task_name: str, given: str, question: str, reply: str
) -> TriedCheck:
    """`given` is a key, as a rule a check's JSON. A check that could not be frozen is refused now."""
    with project.read(None) as session:
        if is_viewer(session):  # a project's own check runs a program
            raise Denied("Only annotators and maintainers may do this.", code="wrong_role")
        task = load_task(session, task_name)
    content = Content(question, context="any")  # a row's own is looked at when the key is saved
    check = check_of(as_asked(task.kind.values.parse(given, content, task.scheme), question))
    if isinstance(check, WrittenCheck) and not (check.aliases or check.accepted or check.rejected):
        plain = task.kind.values.parse(check.value, content, task.scheme)
        check = check_of(as_asked(plain, question))
    key, fields = key_of(check), check.to_json()
    check = check.with_question(question)
    if "citations" not in types_in(fields):  # which needs its row's context
        check = check.for_row(None, task.scheme.markers)
    if fault := fault_in(check):
        raise AnswerkeyError(f"This check is unsound: {fault}.", code="bad_check")
    can_try = reply.strip() and not needs_judge(fields)
    return TriedCheck(key, expected_by(check), check.apply(reply) if can_try else None)
