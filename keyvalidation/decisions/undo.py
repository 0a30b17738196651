"""Taking an act back. Whatever it was, its facts stop counting, and the rows are derived again."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, func
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.decisions.desk import (
    CRITERION,
    QUESTION,
    REPLIES,
    entry_name,
    row_at_desk,
    split_entry,
    task_at,
    what_happened,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import void_verdicts
from keyvalidation.labeling.guidelines import add_guideline
from keyvalidation.labeling.label_changes import (
    LabelChange,
    change_in_words,
    count_changed_values,
    require_unused,
)
from keyvalidation.labeling.rounds import admit_after_undo, take_back_round
from keyvalidation.people.directory import display_names, signed_in_person
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project, actor
from keyvalidation.store.tables import (
    Act,
    ActKind,
    Decision,
    DecisionKind,
    Guideline,
    Item,
    Label,
    ReplyDecision,
    Version,
)
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, load_task, write_task
from keyvalidation.tasks.record import begin_act, count_labels, void
from keyvalidation.tasks.rows import STANDS, RowWithLabels, load_rows, row_ids
from keyvalidation.tasks.settle import settle
from keyvalidation.validation.tally import recount_row
from keyvalidation.wording import counted

MOST_UNDOABLE = 50
OF_THE_GUIDELINE = (ActKind.REVISION, ActKind.LABEL_CHANGE)
IN_BULK = (ActKind.LABEL_FILE, ActKind.DECISION_FILE, ActKind.MAJORITIES, ActKind.BULK)
_STANDS = col(Act.voided_by).is_(None)


@dataclass(frozen=True)
class ListedAct:
    number: int
    kind: str
    when: float
    who: str | None  # None at the command line
    what: str


@dataclass(frozen=True)
class Undoable:
    receipt: str
    item: str
    reason: str  # as the person typed it, for when the row comes back


def list_acts(
    project: Project, task_name: str, kinds: tuple[ActKind, ...] = (*OF_THE_GUIDELINE, *IN_BULK)
) -> list[ListedAct]:
    """List the latest acts on many rows that stand, newest first."""
    with project.read() as session:
        task, people = load_task(session, task_name), display_names(session)
        listed = []
        for act in _latest(session, task, col(Act.kind).in_(kinds)):
            who = people.get(act.person_id or 0)
            listed.append(ListedAct(act.id, act.kind, act.created_at, who, _what(session, act)))
        return listed


def undo_act(project: Project, task_name: str, number: int) -> str:
    """Take back one of the acts that `list_acts` gives, and say which it was."""
    with project.write_task(task_name) as session:
        task, kinds = load_task(session, task_name), (*OF_THE_GUIDELINE, *IN_BULK)
        if not (found := _latest(session, task, Act.id == number, col(Act.kind).in_(kinds))):
            raise AnswerkeyError(
                f"{task.name} has no act {number} that stands.", code="no_such_act", task=task.name
            )
        take_back(session, task, found[0], what := _what(session, found[0]))
        return what


def undo_merge(project: Project, task_name: str) -> LabelChange:
    """Part the labels that were merged last. Labels given since stay as they are."""
    with write_task(project, task_name) as (session, task):
        acts = _latest(session, task, col(Act.kind).in_(OF_THE_GUIDELINE))
        merge = next((each for each in acts if "guideline" in each.details), None)
        if not merge or (made := merge.details).get("action") != "merged":
            raise AnswerkeyError(
                "A merge can be undone only while it is the last change to the guideline, and none is.",
                code="nothing_to_undo",
            )
        take_back(session, task, merge, _what(session, merge))
        before, now = (
            each.about(made["question"]) for each in (task, load_task(session, task_name))
        )
        labels, values = list(now.scheme.labels), count_changed_values(session, before, now)
        return LabelChange(
            "unmerged", made["old"], made["new"], labels, now.guideline.version, values
        )


def take_back(session: Session, task: CurrentTask, act: Act, what: str) -> None:
    """Undo an act, unless later work rests on it. `what` names it in the history."""
    _require_last(session, task, act)
    undo = begin_act(session, task.id, ActKind.UNDO, details={"of": act.id})
    act.voided_by = undo.id
    add_history(session, task.name, "undid", what)
    if "guideline" in act.details:
        earlier = session.get_one(Guideline, (task.id, act.details["guideline"]))
        task = add_guideline(session, task, **earlier.model_dump(exclude={"version", "created_at"}))
        if "round" not in act.details:
            task.round.guideline = act.details.get("started_with", task.round.guideline)
    if "round" in act.details:
        take_back_round(session, task, act, undo)
    if act.kind in OF_THE_GUIDELINE:
        settle(session, task, row_ids(session, task))
    elif act.kind == ActKind.LABEL_FILE:
        void(session, task, undo, Label, Label.task_id == task.id, Label.act_id == act.id)
    elif not void_verdicts(session, act, undo):
        void(session, task, undo, Decision, Decision.act_id == act.id)
    admit_after_undo(session, load_task(session, task.name))


def _require_last(session: Session, task: CurrentTask, act: Act) -> None:
    """Refuse while later work rests on the act."""
    made, later = act.details, None
    if act.kind in OF_THE_GUIDELINE:
        parts = made.keys() & {"guideline", "round"}
        since = _latest(session, task, Act.id > act.id, col(Act.kind).in_(OF_THE_GUIDELINE))
        later = next((each for each in since if parts & each.details.keys()), None)
    elif act.kind == ActKind.LABEL_FILE and task.form:  # a later file's cards copy its answers
        own: Any = aliased(Label)
        same = [own.item_id == Label.item_id, own.person_id == Label.person_id]
        same.append(own.act_id == act.id)
        files = select(Label.act_id).where(Label.task_id == task.id, STANDS, exists().where(*same))
        later = next(iter(_latest(session, task, Act.id > act.id, col(Act.id).in_(files))), None)
    if later:
        raise AnswerkeyError(
            f"Act {later.id} ({_what(session, later)}) came later, and rests on this one. Undo that first.",
            code="later_act",
        )
    if made.get("action") == "added":
        require_unused(session, task.about(made["question"]), made["new"], made.get("used", 0))
    given_since = select(Label.id).where(
        Label.task_id == task.id, Label.id > act.last_label, STANDS
    )
    if made.get("asks_otherwise") and session.exec(given_since).first():
        raise AnswerkeyError(
            "People have answered the new questions since. Revise the form again instead.",
            code="later_act",
        )


def _latest(session: Session, task: CurrentTask, *conditions: Any) -> list[Act]:
    query = select(Act).where(Act.task_id == task.id, _STANDS, *conditions)
    return list(session.exec(query.order_by(col(Act.id).desc()).limit(MOST_UNDOABLE)))


def _what(session: Session, act: Act) -> str:
    """Name an act. The history stores these words."""
    made = act.details
    if act.kind == ActKind.LABEL_CHANGE:
        return change_in_words(made)
    if act.kind == ActKind.REVISION:
        parts = {
            "guideline": "the revision that replaced guideline {}",
            "round": "the start of round {}",
        }
        return " and ".join(text.format(made[name]) for name, text in parts.items() if name in made)
    if act.kind == ActKind.LABEL_FILE:
        count = count_labels(session, Label.task_id == act.task_id, Label.act_id == act.id)
        return f"the import of {counted(count, 'label')} from {made['file']}"
    on_rows = select(func.count(), func.count(col(Decision.key))).where(Decision.act_id == act.id)
    count, with_keys = session.exec(on_rows).one()
    if act.kind == ActKind.BULK:
        rows = select(func.count(col(Decision.item_id).distinct())).where(Decision.act_id == act.id)
        count = session.exec(rows).one()  # a row may have a decision on each criterion
        return f"the {'keeping' if with_keys else 'drop'} of {counted(count, 'row')} at once"
    if act.kind == ActKind.MAJORITIES:
        return f"the settling of {counted(count, 'dispute')} by majority"
    count += session.exec(select(func.count()).where(ReplyDecision.act_id == act.id)).one()
    return f"the import of {counted(count, 'decision')} from {made['file']}"


def undo_action(project: Project, task_name: str, item: str, receipt: str | None = None) -> None:
    """Take back this person's own action at a desk: the one with that receipt, or their latest."""
    with write_task(project, task_name) as (session, task):
        item, _ = split_entry(task, item)
        named = select(Item.id).where(Item.task_id == task.id, Item.name == item)
        on_item = select(Decision.act_id).where(col(Decision.item_id).in_(named))
        wanted = Act.receipt == receipt if receipt else col(Act.id).in_(on_item)
        # The sum keeps SQLite from starting at all of the task's acts.
        own = (col(Act.task_id) + 0 == task.id, Act.person_id == signed_in_person(session).id)
        query = select(Act).where(*own, col(Act.desk).is_not(None), wanted)
        if not (act := session.exec(query.order_by(col(Act.id).desc())).first()):
            raise AnswerkeyError(
                "No decision of yours on this row was saved.", code="nothing_to_undo"
            )
        if act.voided_by:
            return
        if act.desk != REPLIES:
            recount_row(session, task, item)
            asked = task_at(session, task_name, act.desk)
            sampled = row_at_desk(session, asked, item)
            if act.created_at < _last_freeze(session, task):
                raise AnswerkeyError(
                    "A version has been frozen since. Undo reaches back only that far.",
                    code="frozen_since",
                )
            if not _is_last_word(sampled, act):
                raise AnswerkeyError(what_happened(session, asked, sampled), code="row_changed")
        elif act not in own_answers(session, task.name).values():
            raise AnswerkeyError("This answer has been decided again since.", code="row_changed")
        take_back(session, task, act, f"the decision on {act.details.get('on', item)}")


def undoable_actions(
    session: Session, task: CurrentTask, desk: str, access: Access | None
) -> list[Undoable]:
    """List this person's actions at a desk that still stand, since the last freeze, oldest first."""
    if not (person := actor(session)):
        return []
    since = _last_freeze(session, task)
    is_here = col(Act.desk) == desk
    if desk == "dispute":  # a dispute may have been decided on one question alone
        is_here |= col(Act.desk).startswith(QUESTION)
    elif desk == "review" and task.criteria:
        is_here = col(Act.desk).startswith(CRITERION)
    own = (Act.person_id == person.id, is_here, Act.created_at >= since)
    acts = {each.id: each for each in _latest(session, task, *own)}
    ids = set(session.exec(select(Decision.item_id).where(col(Decision.act_id).in_(acts))))
    found = {}
    for sampled in load_rows(session, task, ids, access):
        for made in sampled.history:
            if (act := acts.get(made.act_id)) and _is_last_word(sampled, act):
                typed = made.reason if made.is_stated else ""
                name = entry_name(sampled.item.name, made.question if desk == "review" else "")
                found[act.id] = Undoable(act.receipt or "", name, typed)
    return [found[each] for each in sorted(found)]


def own_answers(session: Session, task_name: str) -> dict[tuple[str, str], Act]:
    """Return, by row and answer, this person's decisions at the desk that stand, oldest first."""
    later = aliased(ReplyDecision)
    same = (
        getattr(later, name) == getattr(ReplyDecision, name)
        for name in ("task", "row", "basis", "answer_hash")
    )
    is_replaced = exists().where(
        *same, col(later.id) > ReplyDecision.id, col(later.voided_by).is_(None)
    )
    person = signed_in_person(session)
    own = (Act.person_id == person.id, Act.desk == REPLIES, _STANDS, ~is_replaced)
    query = select(ReplyDecision, Act).join(Act).where(ReplyDecision.task == task_name, *own)
    return {
        (made.row, made.answer_hash): act for made, act in session.exec(query.order_by(col(Act.id)))
    }


def _is_last_word(sampled: RowWithLabels, act: Act) -> bool:
    questions = {each.question for each in sampled.history if each.act_id == act.id}
    return bool(questions) and all(_is_last_on(sampled, each, act) for each in questions)


def _is_last_on(sampled: RowWithLabels, question: str, act: Act) -> bool:
    if not (made := sampled.decisions(question, None)) or made[-1].act_id != act.id:
        return False
    if made[-1].kind == DecisionKind.ANOTHER_LABEL:
        return bool(sampled.row.extra_labels and sampled.row.needed)
    return made[-1].round == sampled.row.round or made[-1].id == sampled.row.decision_id


def _last_freeze(session: Session, task: CurrentTask) -> float:
    query = select(func.max(Version.created_at)).where(Version.task_id == task.id)
    return session.exec(query).one() or 0.0
