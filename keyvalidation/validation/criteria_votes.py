"""The vote on a form's criteria. Each voter judges the logged reply, so its ballots are its card too."""

from collections.abc import Iterable, Sequence

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.items import ItemsToJudge, as_it_stands, judge_items
from keyvalidation.grading.judging.models import same_family_warning
from keyvalidation.grading.judging.recorded import store_recorded
from keyvalidation.inference.cap import Budget
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.inference.responders import Responder
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge, Row, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import load_items, row_ids

_SETTLED = Row.state == State.SETTLED


def ballots_to_ask(
    project: Project, session: Session, task: CurrentTask, voters: Sequence[Responder]
) -> list[ItemsToJudge]:
    """A voter gets no instructions or examples, since those could carry people's labels."""
    rows = row_ids(session, task, _SETTLED)
    authors = roster.candidates_of(project, session, task.criteria[0])
    return [
        ItemsToJudge(
            own,
            voter,
            roster.make_brief(session, own),
            rows,
            caution=same_family_warning([voter.identity], authors),
            access=UNSHOWN,
        )
        for own in task.criteria
        for voter in voters
    ]


def vote_on_criteria(
    project: Project,
    task: CurrentTask,
    voters: Sequence[Responder],
    watch: OnProgress | None,
    budget: Budget | None,
) -> Progress:
    """Ask the voters. Each becomes its judge's current version, unless that one has been tuned."""
    if recorded := [each for each in voters if isinstance(each, RecordedModel)]:
        with project.write_task(task.name) as session:
            _store_recorded_ballots(session, task, [each for each in recorded if each.replies])
        return Progress(0)
    with project.read() as session:
        work = ballots_to_ask(project, session, task, voters)
    ids, progress = judge_items(project, work, watch, budget)
    with project.write_task(task.name) as session:
        for own, judge in zip(work, (session.get_one(Judge, each) for each in ids), strict=True):
            if not as_it_stands(session, own.task, own.model, ()).brief.is_tuned:
                roster.promote_judge(session, own.task, judge)
    return progress


def voters_judging_otherwise(
    session: Session, task: CurrentTask, voters: Iterable[Responder]
) -> list[str]:
    """Name the voters that have answered the criteria as they stand, but only with other settings."""
    own = task.criteria[0]
    brief, versions = roster.make_brief(session, own), roster.versions_of(session, own)
    earlier = [each for each in versions if each.brief == brief.fingerprint]
    return sorted(
        voter.identity.shown
        for voter in voters
        if (terms := {one.terms for one in earlier if one.identity["name"] == voter.identity.name})
        if not voter.immediate and roster.terms_of(voter, brief, None) not in terms
    )


def _store_recorded_ballots(
    session: Session, task: CurrentTask, voters: Sequence[RecordedModel]
) -> None:
    """Read recorded replies as the voters' verdicts. They have no column for a question."""
    own, *others = task.criteria
    if others and voters:
        raise AnswerkeyError(
            f"{task.name} has several criteria, and a file of replies answers only one. Import the "
            "voters' verdicts on each as a judge's, and name those judges in the vote.",
            code="does_not_apply",
            option="replies",
        )
    brief, rows = roster.make_brief(session, own), row_ids(session, task, _SETTLED)
    for voter in voters:
        verdicts = {}
        for item in load_items(session, own, rows, UNSHOWN):
            for place, (part, asked) in enumerate(brief.questions(own.content(item)).items()):
                if reply := voter.replies.get(ReplySlot(item.name, swapped=place > 0)):
                    verdicts[item.id, part] = asked.read(reply.text)
        judge = roster.register_judge(session, own, voter.identity, roster.RECORDED)
        store_recorded(session, own, judge.id, verdicts)


def recorded_voters(session: Session, task: CurrentTask, names: Sequence[str]) -> list[Responder]:
    """Return these judges as voters, if files have given the verdicts of all on every criterion."""
    found = [
        {
            each.name: each
            for each in roster.task_judges(session, own)
            if each.terms == roster.RECORDED
        }
        for own in task.criteria
    ]
    if not (found and all(name in own for own in found for name in names)):
        return []
    return [RecordedModel(roster.identity_of(found[0][name]), {}) for name in names]
