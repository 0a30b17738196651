"""What must hold after each step of a walk through a task's record."""

import copy
import json
import re
import zlib
from collections import Counter

from sqlalchemy import update
from sqlmodel import col, select

from keyvalidation.analysis.reviews.findings import task_findings
from keyvalidation.content.parts import attachments_of, with_attachments
from keyvalidation.datasets.counts import count_rows
from keyvalidation.datasets.folder import attached_paths
from keyvalidation.intake.occurrences import traffic_by_day
from keyvalidation.intake.strata import latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.labeling.agreement.detail import task_detail
from keyvalidation.labeling.agreement.insights import annotator_reports
from keyvalidation.labeling.agreement.rounds import round_table
from keyvalidation.people.directory import display_names
from keyvalidation.projects.imports import list_imports
from keyvalidation.projects.status import task_status
from keyvalidation.reports.blocks import Link, TextTable
from keyvalidation.reports.changes import drops_table, imports_table
from keyvalidation.reports.labels.agreement import breakdowns
from keyvalidation.reports.labels.findings import answers_table
from keyvalidation.reports.labels.labeling import annotators_table
from keyvalidation.reports.projects import counts_table
from keyvalidation.rows.changes import bulk_drops
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import RowQuery
from keyvalidation.store.tables import AttachedFile, Item, ItemEdit, Label, Row, VersionFile
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import load_task, read_task
from keyvalidation.tasks.rows import decisions_on, labels_where, row_ids, rows_where
from keyvalidation.tasks.settle import derive
from keyvalidation.validation.tally import recount
from support.planted import tables_of
from support.shell import read_lines


def current_task(ak):
    with ak.project.read() as session:
        return load_task(session, "t")


def links(*blocks):
    tables = (each for each in blocks if isinstance(each, TextTable))
    return [cell for each in tables for row in each.rows for cell in row if isinstance(cell, Link)]


def require_equal(what, before, now):
    differing = {
        name: (before.get(name), now[name]) for name in now if before.get(name) != now[name]
    }
    assert not differing, f"{what}: {differing}"


def members(value):
    return json.loads(value) if value.startswith("[") else [value]


class Meanings:
    """The walk's own account of what each label means. A meaning is a number, with a name or none."""

    def __init__(self, labels, question):
        self.question, self.count = question, len(labels)
        self.names = dict(enumerate(labels))  # after a merge, the first with a name is its heir
        self._before, self._keys = {}, {}

    def copy(self):
        return copy.copy(self.names)

    def of(self, value):
        return value and [
            next(key for key, name in self.names.items() if name == each) for each in members(value)
        ]

    def read(self, meant):
        """Return the names that these must have now, or None if one is no longer on offer."""
        return {self.names[each] for each in meant} if self.names.keys() >= set(meant) else None

    def follow(self, task, result, acts, before):
        labels = task.about(self.question).scheme.labels
        if getattr(result, "action", None) in ("renamed", "merged"):
            in_order = sorted(self.names.items(), key=lambda each: each[1] == result.old)
            self.names = {key: result.new if name == result.old else name for key, name in in_order}
        self.names = {key: name for key, name in self.names.items() if name in labels}
        for name in set(labels) - set(self.names.values()):
            self.count += 1
            self.names[self.count] = name
        if self.names != before:
            self._before |= dict.fromkeys(acts, before)

    def take_back(self, act):
        self.names = self._before.pop(act, self.names)

    def in_todays_names(self, row, labels):
        if "key" not in row:
            return row
        if row["id"] not in self._keys:
            self._keys[row["id"]] = self.of(row["key"])
        names = self.read(self._keys[row["id"]])
        return (
            row | {"key": min(names)}
            if names
            else {name: row[name] for name in row if name != "key"}
        )


class Rules:
    def __init__(self, ak, meanings):
        self.ak, self.meanings, self._meant, self.snapshot = ak, meanings, {}, None
        self.snapshot = self._take_snapshot()

    @property
    def items(self):
        return list(self.snapshot["rows"])

    def edited(self):
        with self.ak.project.read() as session:
            return sorted(
                session.exec(select(Item.name).join(ItemEdit).where(col(Item.task_id).is_not(None)))
            )

    def counts(self):
        with self.ak.project.write() as session:
            recount(session, task := load_task(session, "t"))
            return count_rows(session, task)

    def board(self):
        found = self.ak.run("board", "t", "--json")
        return found.json["models"] if found.code == 0 else None

    def check(self):
        self.note_meanings()
        self.snapshot = self._take_snapshot()
        self._check_stored_state()
        self._check_weights_and_groups()
        self._check_links()
        self._check_files()

    def _check_files(self):
        """A file is stored just as long as an item, an earlier text of one or a version lists it."""
        with self.ak.project.read() as session:
            contents = [*session.exec(select(Item.content)), *session.exec(select(ItemEdit.before))]
            listed = {each.sha256 for content in contents for each in attachments_of(content)}
            for data in session.exec(select(VersionFile).where(VersionFile.name.like("%.jsonl"))):
                listed |= set(
                    attached_paths("", zlib.decompress(data.compressed).splitlines()).values()
                )
            assert set(session.exec(select(AttachedFile.sha256))) == listed
        assert all(with_attachments(each, attachments_of(each)) == each for each in contents)

    def require_as_before(self, but_for_text=False):
        now = self._take_snapshot()
        if but_for_text:
            for name, row in self.snapshot["rows"].items():
                row["content"] = now["rows"][name]["content"]
        for name, row in now["rows"].items():
            require_equal(name, self.snapshot["rows"].get(name, {}), row)
        require_equal("the task", self.snapshot, now)

    def require_nowhere(self, pattern):
        assert not re.search(pattern, tables_of(self.ak))

    def require_work_is_back(self, rows):
        """An imported key may have lost its label meanwhile, and an unlabelled row may be drawn anew."""
        now = self._take_snapshot()["rows"]
        for name, row in rows.items():
            if row["labels"] and row["imported"] == now[name]["imported"]:
                require_equal(name, row, now[name])

    def _take_snapshot(self):
        with self.ak.project.write() as session:
            recount(session, task := load_task(session, "t"))
            rows = {
                each.item.name: {
                    **{
                        name: getattr(each.row, name)
                        for name in (
                            "round",
                            "state",
                            "why",
                            "key",
                            "needed",
                            "outcome",
                            "challenge",
                        )
                    },
                    "content": each.item.content,
                    "imported": each.item.key,
                    "labels": [label.id for label in each.labels],
                    "measured": [label.id for label in each.independent_labels],
                    "findings": {
                        name: (own.state, own.value) for name, own in each.findings.items()
                    },
                }
                for each in rows_where(session, task, access=UNSHOWN)
            }
            table, people = round_table(session, task), display_names(session)
            measured = rows_where(session, task, Row.round == task.round.number, access=UNSHOWN)
            assert task.form or sorted(
                zip(table.item.tolist(), table.annotator.tolist(), strict=True)
            ) == sorted(
                (table.items.index(each.item.id), table.annotators.index(people[label.person_id]))
                for each in measured
                for label in each.independent_labels
                if label.value is not None
            )
            asked = task.guideline.model_dump(include={"text", "labels", "form"})
            return {"rows": rows, "asked": asked, "round": (task.round.number, task.round.size)}

    def note_meanings(self, newest=None):
        """No label or decision has changed its meaning. A new one means what it reads as, or `newest`."""
        with self.ak.project.read() as session:
            task = load_task(session, "t").about(self.meanings.question)
            ids = session.exec(select(Item.id)).all()
            said = {
                ("label", each.id): task.value_of(each)
                for each in labels_where(session, task, Label.task_id == task.id)
            }
            said |= {
                ("decision", each.id): each.key
                for each in decisions_on(session, task, ids)
                if each.question == task.finding
            }
        self._meant = {name: meant for name, meant in self._meant.items() if name in said}
        for name, value in said.items():
            if value and name not in self._meant:
                self._meant[name] = newest or self.meanings.of(value)
            if value and (names := self.meanings.read(self._meant[name])):
                assert set(members(value)) == names, name

    def _check_stored_state(self):
        """It equals the state that is derived afresh, and no key names a label that has gone."""
        with self.ak.project.write() as session:
            task = load_task(session, "t")
            stored = {each.item.id: each for each in rows_where(session, task, access=UNSHOWN)}
            for each in derive(session, task, row_ids(session, task)):
                own = stored[each.stored.item_id]
                require_equal(own.item.name, own.row._asdict(), each.columns)
                findings = {
                    name: (now.state, now.why, now.key)
                    for name, now in each.findings.items()
                    if now.why != "labels"
                }
                assert {
                    name: (was.state, was.why, was.value) for name, was in own.findings.items()
                } == findings
                assert own.row.key is None or task.is_value(own.item, own.row.key)
                assert task.fits(
                    own.item, {name: was.value for name, was in own.findings.items() if was.value}
                )
            session.exec(update(Row).values(outcome=None))
            recount(session, task)
            outcomes = dict(session.exec(select(Row.item_id, Row.outcome)).all())
            assert outcomes == {item_id: each.row.outcome for item_id, each in stored.items()}
            session.rollback()

    def _check_weights_and_groups(self):
        """Every item is sampled and is one request, and no group is on both sides of the split."""
        with read_task(self.ak.project, "t") as (session, task):
            if sample := latest_sample(session, task.id):
                weights = task_weights(session, sample)
                assert set(weights.of.values()) <= {1} and not weights.unseen()
            assert sum(traffic_by_day(session, task.id).values()) == task.record.items
            sides = session.exec(
                select(Row.group, Row.split).where(Row.split.is_not(None)).distinct()
            )
            assert max(Counter(group for group, _ in sides).values(), default=1) == 1

    def _check_links(self):
        """Every count equals the rows behind its link, once the held-out ones have been opened."""
        project = self.ak.project
        found = links(
            counts_table(task_status(project, "t")),
            *map(answers_table, task_findings(project, "t").questions),
            *breakdowns(task_detail(project, "t")),
            annotators_table(annotator_reports(project, "t")),
            drops_table(bulk_drops(project, "t")),
            imports_table(list_imports(project, "t")),
        )
        query = RowQuery(project, "t", RowFilter())
        with read_task(project, "t") as (session, task):
            for link in (each for each in found if each.page == "rows"):
                query.wanted = RowFilter.of(link.query)
                assert len(query.ids(session, task, UNSHOWN)) == link.value, link.query

    def check_frozen(self, folder):
        """Each row has its key of now, and no finding contradicts it."""
        rows = self._take_snapshot()["rows"]
        for row in (*read_lines(folder / "dev.jsonl"), *read_lines(folder / "heldout.jsonl")):
            if not self.meanings.question:
                value = row["check"]["value"]
                assert members(rows[row["id"]]["key"]) == (
                    value if isinstance(value, list) else [value]
                )
            elif right := row["evidence"]["findings"].get("right"):
                is_logged = rows[row["id"]]["key"] == row["item"]["response"]
                assert (right["answer"] == "yes") == is_logged, row
