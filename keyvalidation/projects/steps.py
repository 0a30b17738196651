"""Step tests: a task whose rows are the steps that people marked in another task's runs.

Held-out runs give steps too. A step has its run's likeness, so it is held out from the moment that
it is a row, and nothing of it is given back.

Making it again adds new steps, follows changed corrections, and drops the rows whose marks have
gone. A row that a maintainer has decided stays as it is. `forget` and `redact` on a run reach its
steps.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, select

from keyvalidation.content.parts import attached_in
from keyvalidation.content.runs import conversation_of, tools_seen
from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, digest
from keyvalidation.intake.formats import PLAIN
from keyvalidation.intake.importing import Importer
from keyvalidation.intake.reading import MadeFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest, plan_sample, prepare_draw, store_draw
from keyvalidation.labeling.rounds import admit_new_rows
from keyvalidation.labeling.tasks import add_task
from keyvalidation.projects.marked_steps import GOOD, RunStep, marked_steps
from keyvalidation.store.project import Project
from keyvalidation.store.tables import BRIDGE, MADE_FROM, ActKind, Row, State, Task
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act
from keyvalidation.tasks.rows import RowWithLabels, rows_where

METHOD = "steps"  # of the decisions that keep a row in line with its run
_GROUP, _TURN = "run's group", "turn"  # in a step's metadata


@dataclass(frozen=True)
class StepsMade:
    task: str
    rows: int  # that it has now, apart from dropped ones
    added: int
    changed: int
    dropped: int
    left: int  # rows that differ from their runs, but that a maintainer has decided
    in_words: int  # of the marked steps, which need a judge or people
    uncorrected: int  # likewise
    disputed: int  # runs whose marks wait for a decision
    unusable: int  # marks on what is no step of the agent, or comes before the request
    tools_inferred: bool  # the log has no definitions of its tools


def make_steps(
    project: Project, task_name: str, good: bool = False, name: str | None = None
) -> StepsMade:
    """Make the task of steps, or bring it in line with the runs. `good` adds the calls of good runs."""
    with project.write() as session:
        source = load_task(session, task_name)
        if not (source.form and source.form.step_questions):
            raise AnswerkeyError(
                f"No question of {source.name} marks turns, so it has no steps. "
                "Review the runs in a task with the agent form.",
                code="does_not_apply",
            )
        runs = list(rows_where(session, source, Row.state != State.DROPPED, access=UNSHOWN))
        found, counts = marked_steps(source, runs)
        wanted = {
            (subject_of(each.run.item.content), str(each.turn)): each for each in reversed(found)
        }
        task = _task_of_steps(session, source, name)
        rows = list(rows_where(session, task, access=UNSHOWN)) if task else []
        own = {
            (one.item.meta[MADE_FROM], one.item.meta[_TURN]): one
            for one in rows
            if MADE_FROM in one.item.meta
        }
        new = [each for at, each in wanted.items() if at not in own and (good or each.kind != GOOD)]
        if not (task or new):
            raise _nothing_marked(source, counts["disputed"])
        task = task or _new_task(project.within(session), source, name)
        counts += _follow_runs(session, task, [(row, wanted.get(at)) for at, row in own.items()])
        tools = _tools_of(runs, found)
        added = _add(session, source, task, new[::-1], tools, {each.item.name for each in rows})
        standing = select(Row.item_id).where(Row.task_id == task.id, Row.state != State.DROPPED)
        marked = [each.check for each in wanted.values() if each.kind != GOOD]
        return StepsMade(
            task.name,
            len(session.exec(standing).all()),
            added,
            changed=counts["changed"],
            dropped=counts["dropped"],
            left=counts["left"],
            in_words=sum(bool(each.words) for each in marked),
            uncorrected=sum(not (each.words or each.calls) for each in marked),
            disputed=counts["disputed"],
            unusable=counts["unusable"],
            tools_inferred=bool(tools)
            and any(not each.run.item.content.get("tools") for each in new),
        )


def _nothing_marked(source: CurrentTask, disputed: int) -> AnswerkeyError:
    fix = "Decide the disputed marks first" if disputed else "Have people review its runs first"
    return AnswerkeyError(
        f"No wrong step has been settled in {source.name}. {fix}.",
        code="nothing_ready",
        task=source.name,
    )


def _identity(source: CurrentTask) -> str:
    """It outlasts a rename, and is not that of a later task with the same id."""
    return digest([source.id, round(source.record.created_at, 3)])[:12]


def _task_of_steps(session: Session, source: CurrentTask, name: str | None) -> CurrentTask | None:
    found = session.exec(select(Task.name).where(Task.steps_of == _identity(source))).first()
    if found and name not in (None, found):
        raise AnswerkeyError(
            f"The steps of {source.name} are in {found}. Leave the name out, or rename that task.",
            code="does_not_apply",
            option="name",
        )
    return load_task(session, found) if found else None


def _new_task(project: Project, source: CurrentTask, name: str | None) -> CurrentTask:
    """People have agreed on its keys already, so it has no annotators."""
    record = source.record
    try:
        task = add_task(
            project,
            name or f"{source.name[:58]}-steps",
            "answer",
            annotators=0,
            shown=record.shown,
            language=record.language,
        )
    except AnswerkeyError as error:
        raise AnswerkeyError(str(error), code=error.code, option="name") from error
    task.record.steps_of, task.record.group_by = _identity(source), _GROUP
    task.record.redaction = record.redaction
    return task


def _follow_runs(
    session: Session, task: CurrentTask, rows: Sequence[tuple[RowWithLabels, RunStep | None]]
) -> Counter[str]:
    """Drop the rows whose marks have gone, and give the others their runs' latest corrections."""
    counts, decisions = Counter[str](), []
    for sampled, step in rows:
        key = sampled.row.key if sampled.row.state != State.DROPPED else None
        now = _bare(task.check(sampled.item, key).to_json()) if key else None
        if now == (wanted := _bare(step.check.to_json()) if step else None):
            continue
        if sampled.resolution and sampled.resolution.method != METHOD:
            counts["left"] += bool(key)
            continue
        counts["changed" if step else "dropped"] += 1
        reason = (
            "The reviewers' correction has changed."
            if step
            else "Its run no longer gives this step."
        )
        decisions.append(
            NewDecision(
                sampled.item.id, canonical(wanted) if wanted else None, reason, "dispute", False
            )
        )
    if decisions:
        act = begin_act(
            session, task.id, ActKind.DECISION_FILE, details={"file": "the reviewed runs"}
        )
        add_decisions(session, task, act, decisions, METHOD)
    return counts


def _bare(check: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in check.items() if name not in ("defaults", "markers")}


def _tools_of(runs: Sequence[RowWithLabels], steps: Sequence[RunStep]) -> list[dict[str, Any]]:
    """A model cannot call a tool that it is not offered. Every step gets the same, so none is a hint."""
    corrections = [
        {"role": "assistant", "tool_calls": [call.example() for call in each.check.calls]}
        for each in steps
    ]
    contents = (each.item.content for each in runs)
    return tools_seen(
        [*(conversation_of(one["input"], one.get("response")) for one in contents), corrections]
    )


def _add(
    session: Session,
    source: CurrentTask,
    task: CurrentTask,
    steps: Sequence[RunStep],
    tools: list[dict[str, Any]],
    taken: set[str],
) -> int:
    if not steps:
        return 0
    records = [_record(source, each, tools, taken) for each in steps]
    files = [
        list(dict.fromkeys(attached_in(record, source.content(each.run.item).attached)))
        for each, record in zip(steps, records, strict=True)
    ]
    file = replace(MadeFile.of(f"steps of {source.name}", records), attached=files)
    request = ImportRequest(file, format=PLAIN, credit=_credit(steps), images=["none"], as_is=True)
    added = Importer(session, task, request).run(session).imported
    if added:
        plan = plan_sample(session, task := load_task(session, task.name), SampleRequest(size=None))
        store_draw(session, task, prepare_draw(session, task, plan))
        admit_new_rows(session, task)
    return added


def _record(
    source: CurrentTask, step: RunStep, tools: list[dict[str, Any]], taken: set[str]
) -> dict[str, Any]:
    item, subject = step.run.item, subject_of(step.run.item.content)
    name = f"{item.name[:270]}-turn-{step.turn}"
    return source.shown(item.meta) | {
        "id": f"{name}-{subject[:6]}" if name in taken else name,
        "input": step.before,
        "context": item.content.get("context"),
        "tools": item.content.get("tools") or tools,
        "check": step.check.to_json(),
        "stratum": step.kind,
        "run": item.name,
        _TURN: str(step.turn),
        _GROUP: step.run.row.group if step.run.row.group != BRIDGE else item.name,
        MADE_FROM: subject,
    }


def _credit(steps: Sequence[RunStep]) -> str:
    sources = {label.source for each in steps for label in each.run.labels}
    who = {"simulated": "simulated reviewers", "model": "models"}
    names = sorted({who.get(each, "reviewers") for each in sources}) or ["a maintainer"]
    return f"The steps were marked and corrected by {' and '.join(names)}."
