"""Replacing values wherever a task has stored them, within one transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.checks import parse_check
from keyvalidation.content.likeness import likeness
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.grading.judging.roster import proposals_subject
from keyvalidation.grading.reply_decisions import basis_of, stated_answer
from keyvalidation.intake import groups
from keyvalidation.intake.redaction.policy import has_answer
from keyvalidation.intake.redaction.redactor import Found, Redactor
from keyvalidation.intake.strata import Strata, latest_sample
from keyvalidation.projects.erasure import quotations, reach
from keyvalidation.projects.erasure.rewriting import Rewriter
from keyvalidation.store.database import batches
from keyvalidation.store.erasures import record_redactions
from keyvalidation.store.search import clear_index
from keyvalidation.store.tables import MADE_FROM, Item, Label, ReplyDecision, Row, Vote
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import row_ids
from keyvalidation.tasks.settle import settle
from keyvalidation.validation.voters import all_voters

_TEXTS = ("content", "meta", "key", "check", "exact_key")


class ChangedItem(NamedTuple):
    """An item's columns in `_TEXTS`."""

    before: dict[str, Any]
    after: dict[str, Any]


class TaskRedaction:
    """`read` finds what would change in the items, and `write` changes them and all that quotes them."""

    def __init__(self, session: Session, task: CurrentTask, redactor: Redactor) -> None:
        self.session, self.task, self.plain = session, task, Rewriter(task, redactor)
        self.changed: dict[int, ChangedItem] = {}
        self.by_item: dict[int, Rewriter] = {}
        self.by_name: dict[str, Rewriter] = defaultdict(lambda: self.plain)
        self.by_subject: dict[str, Rewriter] = {}
        self.new_subjects: dict[str, str] = {}
        self.values = Counter[str]()  # that were replaced in the items, by kind
        self.ids = self.labels = self.replies = 0  # the ids hold a value, and stay as they are
        self._earlier = reach.earlier_contents(session)
        self._decided = session.exec(
            select(ReplyDecision).where(ReplyDecision.task == task.name)
        ).all()
        self._decided_rows = {each.row for each in self._decided}
        self._bases: dict[str, tuple[str, Mapping[str, Any]]] = {}  # the new one, and its check

    def read(self, items: Iterable[Any], source: "TaskRedaction | None" = None) -> None:
        """Items that were made from those of a `source` lose the values that those held, too."""
        for item in items:
            made_from = item.meta.get(MADE_FROM)
            found = dict(source.by_subject[made_from].found) if source else {}
            contents = [item.content, *self._earlier.get(item.id, ())]
            rewriter = self._rewriter(item, contents, found)
            self.by_item[item.id] = self.by_name[item.name] = rewriter
            self.ids += self.plain.text(item.name) != item.name
            is_moved = source is not None and made_from in source.new_subjects
            if rewriter is not self.plain or is_moved:
                self._note_change(item, rewriter, source.new_subjects if source else {})
            now = (
                self.changed[item.id].after["content"] if item.id in self.changed else item.content
            )
            for content, new in zip(contents, [now, *map(rewriter.own, contents[1:])], strict=True):
                self.by_subject[subject := subject_of(content)] = rewriter
                if new is not content and (new_subject := subject_of(new)) != subject:
                    self.new_subjects[subject] = new_subject

    def _rewriter(self, item: Any, contents: list[Any], found: Found) -> Rewriter:
        whole = [*contents, item.meta, item.key, item.check]
        is_answered = has_answer(self.task, item.key, item.check)
        if self.plain.redactor.value(whole, lambda: is_answered, found) is whole and not found:
            return self.plain
        return replace(self.plain, has_answer=is_answered, found=found, contents=contents)

    def _note_change(self, item: Any, rewriter: Rewriter, new_sources: Mapping[str, str]) -> None:
        counts = rewriter.redactor.counts
        counts.clear()
        old = {name: getattr(item, name) for name in _TEXTS}
        new = {name: rewriter.own(old[name]) for name in ("content", "meta")}
        new |= {"key": rewriter.answer(item.key), "check": rewriter.check(item.check)}
        self.values += counts
        new["exact_key"] = rewriter.answer(item.exact_key)
        if source := item.meta.get(MADE_FROM):
            new["meta"] = new["meta"] | {MADE_FROM: new_sources.get(source, source)}
        if new != old:
            self.changed[item.id] = ChangedItem(old, new)

    def frozen_row(self, row: FrozenRow) -> FrozenRow:
        """Redact a row of one of the task's versions. Decisions on its answers then follow it."""
        new = row if row.is_erased else self.by_name[row.id].frozen(row)
        if row.id in self._decided_rows:
            self._bases[basis_of(row.item, row.check)] = basis_of(new.item, new.check), new.check
        return new

    def write(self) -> bool:
        """Say whether anything changed. An item keeps its digest, by which its file is known again."""
        session = self.session
        self._move_decisions_on_answers()
        storing = update(Item).where(col(Item.id) == bindparam("item"))
        for batch in batches(each.after | {"item": at} for at, each in self.changed.items()):
            session.connection().execute(storing, batch)
        if self.changed:
            clear_index(session)
        self._keep_votes()
        work = quotations.redact_work(session, self.by_item)
        self.labels = len(work[Label])
        found = {at: one for each in self.by_item.values() for at, one in each.found.items()}
        of_any_item = replace(self.plain, found=found)
        has_told_judges = quotations.redact_instructions(session, of_any_item)
        by_subject = self.by_subject | {proposals_subject(self.task): of_any_item}
        self.replies = quotations.redact_replies(session, by_subject, self.new_subjects)
        reach.drop_calls(session, set(self.new_subjects))
        record_redactions(session, self.new_subjects)
        touched = {*self.changed, *(item_id for each in work.values() for item_id in each)}
        settle(session, self.task, sorted(touched.intersection(row_ids(session, self.task))))
        self._regroup()
        return bool(touched or self.replies or has_told_judges)

    def new_strata_values(self) -> dict[str, str]:
        """Return what has become of each changed value of the field that the task was sampled by."""
        sample = latest_sample(self.session, self.task.id)
        if not sample or (strata := Strata(**sample.strata)).derived:
            return {}
        read = strata.reader()
        pairs = (
            (read(each.before["meta"]), read(each.after["meta"])) for each in self.changed.values()
        )
        return {old: new for old, new in pairs if old != new}

    def _keep_votes(self) -> None:
        """A vote stands while its prompt does, so it gets the prompt that has placeholders."""
        voters = all_voters(self.task)
        for batch in batches(self.changed if voters else ()):
            for vote in self.session.exec(select(Vote).where(col(Vote.item_id).in_(batch))).all():
                before, after = (Item(**each) for each in self.changed[vote.item_id])
                asked = {
                    voter.asked(then.prompt(before, vote.swapped)): (voter, then)
                    for voter in voters
                    if voter.name == vote.voter
                    for then in self.task.under_each_label_set
                }
                if vote.asked in asked:
                    voter, then = asked[vote.asked]
                    vote.asked = voter.asked(then.prompt(after, vote.swapped))
        self.session.flush()

    def _move_decisions_on_answers(self) -> None:
        """Such a decision is filed under hashes of the item, its key and the answer."""
        for names in batches(self._decided_rows):
            query = select(Item, Row.key).join(Row).where(Row.task_id == self.task.id)
            for item, key in self.session.exec(query.where(col(Item.name).in_(names))).all():
                if key and item.id in self.by_item:
                    after = Item(**self.changed[item.id].after) if item.id in self.changed else item
                    old = self.task.check(item, key).to_json()
                    new = self.task.check(after, self.by_item[item.id].answer(key) or key).to_json()
                    self._bases[basis_of(item.content, old)] = basis_of(after.content, new), new
        for each in (each for each in self._decided if each.subject in self.by_subject):
            answer = self.by_subject[each.subject].text(each.answer)
            each.basis, check = self._bases.get(each.basis, (each.basis, None))
            if check and answer != each.answer:
                each.answer_hash = stated_answer(parse_check(check), answer).answer_hash
            each.answer = answer
            each.subject = self.new_subjects.get(each.subject, each.subject)

    def _regroup(self) -> None:
        """Rows of other tasks that were copies of an item stay so, and stay held out with it."""
        session = self.session
        pairs = (
            (likeness(each.before["content"]), likeness(each.after["content"]))
            for each in self.changed.values()
        )
        if not (new_for := {old: new for old, new in pairs if old != new}):
            return
        rows = session.exec(select(Row.item_id, Row.likeness)).all()
        if values := [{"row": row, "new": new_for[old]} for row, old in rows if old in new_for]:
            statement = update(Row).where(col(Row.item_id) == bindparam("row"))
            session.connection().execute(statement.values(likeness=bindparam("new")), values)
        if 0 < len(row_ids(session, self.task)) <= groups.MAX_ROWS:
            groups.regroup(session, self.task.id)
