"""What annotators wrote in their own words: searching it, grouping it, and making labels of the groups."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, select

from keyvalidation.checks.reading.markup import fold
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.terms import terms
from keyvalidation.labeling.form_drafts import as_form
from keyvalidation.labeling.guidelines import Revision, revise_guideline
from keyvalidation.labeling.rounds import RoundRows
from keyvalidation.questions.forms import checked_form
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Label, Row
from keyvalidation.tasks.current import StoredLabel, read_task
from keyvalidation.tasks.rows import STANDS, excluded_people, labels_where, rows_where

NOTE = "note"  # in place of a question
_TERMS_SHOWN = 3


@dataclass(frozen=True)
class WrittenNote:
    item: str
    question: str
    text: str


@dataclass(frozen=True)
class NoteGroup:
    terms: list[str]  # that most of its notes share
    notes: list[WrittenNote]


@dataclass(frozen=True)
class GroupedNotes:
    groups: list[NoteGroup]  # the largest first
    alone: list[WrittenNote]  # that are like no other


def find_notes(project: Project, task_name: str, search: str = "") -> list[WrittenNote]:
    """Notes and free text of any round that hold every word of `search`. None is on a held-out row."""
    with read_task(project, task_name) as (session, task):
        free = [name for name, own in task.questions.items() if own.kind.agreement == "none"]
        written = select(Label.item_id).where(
            Label.task_id == task.id, *([] if free else [Label.note != ""])
        )
        latest = defaultdict[int, dict[tuple[int, int], StoredLabel]](dict)
        counting = (STANDS, col(Label.person_id).not_in(excluded_people(session, task)))
        given = labels_where(session, task, col(Label.item_id).in_(written), *counting)
        for label in given:
            latest[label.item_id][label.round, label.person_id] = label
        notes = []
        for sampled in rows_where(session, task, col(Row.item_id).in_(written)):
            for label in latest[sampled.item.id].values():
                texts = [
                    (NOTE, label.note),
                    *((name, task.answers_of(label).get(name)) for name in free),
                ]
                notes += [
                    WrittenNote(sampled.item.name, name, text) for name, text in texts if text
                ]
    wanted = [fold(word) for word in search.split()]
    return [each for each in notes if all(word in fold(each.text) for word in wanted)]


def group_notes(notes: Sequence[WrittenNote]) -> GroupedNotes:
    """Group notes by the likeness of their words, weighed by TF-IDF."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

    from keyvalidation.analysis.reviews.linkage import linked_groups

    words = {
        text: [term for term in terms(text) if term not in ENGLISH_STOP_WORDS]
        for text in dict.fromkeys(each.text for each in notes)
    }
    texts = sorted(text for text in words if words[text])
    group_of: dict[str, object] = {text: text for text in words}
    if len(texts) > 1:
        # The first five letters stand for a word, so that "invented" meets "invents".
        vectors = TfidfVectorizer(
            analyzer=lambda text: [term[:5] for term in words[text]]
        ).fit_transform(texts)
        group_of |= zip(texts, linked_groups(vectors).tolist(), strict=True)
    members: dict[object, list[WrittenNote]] = {}
    for note in notes:
        members.setdefault(group_of[note.text], []).append(note)
    groups = []
    for own in sorted((each for each in members.values() if each[1:]), key=len, reverse=True):
        shared = Counter(term for note in own for term in dict.fromkeys(words[note.text]))
        groups.append(NoteGroup([term for term, _ in shared.most_common(_TERMS_SHOWN)], own))
    return GroupedNotes(groups, [each[0] for each in members.values() if not each[1:]])


def name_groups(
    project: Project,
    task_name: str,
    question: str,
    names: Sequence[str],
    rows: RoundRows = "same",
    confirmed: bool = False,
) -> Revision:
    """Add the names as labels of a question, which is made if it is new, and start a round that asks it."""
    if not (names := [each.strip() for each in names if each.strip()]):
        raise AnswerkeyError("Name at least one group.", code="labels_needed")
    with read_task(project, task_name) as (_, task):
        form = as_form(task)
    questions = {each.name.casefold(): each.model_dump() for each in form.questions}
    new = {"name": question, "ask": "Which of these apply?", "kind": "multilabel", "labels": ()}
    own = questions.setdefault(question.strip().casefold(), new)
    known = set(map(fold, own["labels"]))
    if not (added := [each for each in dict.fromkeys(names) if fold(each) not in known]):
        raise AnswerkeyError(f"{question} already has these labels.", code="bad_labels")
    own["labels"] = [*own["labels"], *added]
    if own is new and len(added) == 1:
        own["labels"].append("something else")
    revised = checked_form({"questions": list(questions.values()), "chinese": form.chinese})
    return revise_guideline(
        project,
        task_name,
        new_round=rows,
        form=revised,
        based_on=task.guideline.version,
        confirmed=confirmed,
    )
