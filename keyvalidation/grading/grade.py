"""A reply's verdict, for a vote and a run alike: by people, else by the rules, else by a judge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from keyvalidation.checks import Verdict, check_reply
from keyvalidation.checks.base import ACCEPTED_BY_PEOPLE, REJECTED_BY_PEOPLE, VerdictName
from keyvalidation.checks.questions import NO_FINDINGS, Findings
from keyvalidation.checks.registry import lacks_findings, needs_judge, with_findings
from keyvalidation.checks.types.rubric import RubricCheck
from keyvalidation.store.tables import ReplyDecision

_NO_VERDICT = Verdict("unreadable", None, None, "the judge gave no verdict", undecided=True)


@dataclass(frozen=True)
class Grade:
    """What each step made of a reply. A step has nothing if the reply never came before it."""

    by_rules: Verdict | None = None  # a rubric's rules take its judge's findings
    by_judge: Verdict | None = None
    by_people: Verdict | None = None

    @property
    def verdict(self) -> Verdict | None:
        """None while a rubric waits for its judge."""
        return self.by_people or self.by_judge or self.by_rules


def grade(
    check: Mapping[str, Any], reply: str, findings: Findings | None, decision: ReplyDecision | None
) -> Grade:
    """Grade a reply by its check, any `findings` of a judge, and any `decision` by people."""
    by_people = _by_people(check, decision, reply) if decision else None
    if lacks_findings(check, reply, findings):
        return Grade(_NO_VERDICT if findings == NO_FINDINGS else None, by_people=by_people)
    is_rubric = findings is not None and needs_judge(check)
    by_rules = check_reply(with_findings(check, findings) if is_rubric else check, reply)
    if findings and by_rules.undecided:
        return Grade(by_rules, check_reply(with_findings(check, findings), reply), by_people)
    is_judged = is_rubric and findings and not (by_rules.fault or by_rules.undecided)
    return Grade(by_rules, by_rules if is_judged else None, by_people)


def _by_people(check: Mapping[str, Any], decision: ReplyDecision, reply: str) -> Verdict:
    """A reply that people only passed meets every criterion. One that they failed misses an unknown one."""
    if decision.answers:
        rubric = RubricCheck.model_validate(check)
        return rubric.with_actions(rubric.by_answers(decision.answers), reply)
    names = criteria_in(check)
    is_known = names and (decision.correct or not names[1:])
    fields = dict.fromkeys(names, decision.correct) if is_known else None
    name: VerdictName = "correct" if decision.correct else "wrong"
    reason = ACCEPTED_BY_PEOPLE if decision.correct else REJECTED_BY_PEOPLE
    answer = decision.answer[:200]
    return Verdict(name, answer, None, reason, decision.grade, fields=fields, by_people=True)


def criteria_in(check: Mapping[str, Any]) -> list[str]:
    """Name the form's criteria that a check consists of. Any other check has none."""
    criteria = check.get("criteria", ()) if check["type"] == "rubric" else ()
    return [each["name"] for each in criteria if isinstance(each, dict) and each.get("name")]
