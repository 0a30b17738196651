"""Decisions of four sorts become acts and facts, and work in snapshots goes back in its place."""

import time
from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from keyvalidation.store.migrations.one_record.names import LabelNames
from keyvalidation.store.migrations.one_record.schema import Record, read

_ACTS = {"bulk": "bulk", "contamination": "bulk", "majority": "majorities", "file": "decision_file"}
_FILLED_IN = (
    *(", with no further reason given.", "Decided in a file that gave no reason."),
    *("without a look at each.", "Most opinions agree."),
)
_UNDOING = ("The edit before was undone.", "The edit was made again.")
_AT_RANDOM, _WANTED = "It was drawn at random.", "A further label is wanted."
_IN_DOUBT = "The vote kept this row, but its key is in doubt."


class Conversion:
    def __init__(self, tables: Mapping[str, sa.Table], old: dict[str, list[Record]]) -> None:
        self.tables, self.old, self.database = tables, old, op.get_bind()
        self.decisions: list[Record] = []  # in their old form, each with its task and time
        originals: dict[Any, tuple[int, Any]] = {}
        for each in reversed(old["merged_values"]):
            (table, key, column), before = each["place"], each["values"][0]
            for name, value in before.items() if isinstance(before, dict) else [(None, before)]:
                originals[(table, *key, column, *filter(None, [name]))] = each["version"], value
        by_task = groupby(read(tables["guidelines"]), lambda each: each["task_id"])
        self.names = {task: LabelNames(list(own), originals) for task, own in by_task}

    def run(self) -> None:
        self.update("sampled_rows", {}, changed_at=0)
        for task, names in self.names.items():
            self.store_choices(task, names)
        at_desks = {each["resolution_id"]: each for each in self.old["desk_actions"]}
        for each in self.old["resolutions"]:
            if action := at_desks.get(each["id"]):
                each |= {"desk": action["stage"], "receipt": action["receipt"]}
        for each in (*self.old["resolutions"], *self.old["finding_decisions"]):
            self.note_decision(each, self.task_of(each["item_id"]))
        self.note_requests()
        self.convert_edits()
        self.convert_undone_imports()
        self.store_decisions()
        self.store_reply_decisions()

    def insert(self, table: str, **values: Any) -> int:
        known = {name: each for name, each in values.items() if name in self.tables[table].c}
        key = self.database.execute(self.tables[table].insert(), known).inserted_primary_key
        return int(key[0]) if key else 0

    def update(self, table: str, where: Mapping[str, Any], **values: Any) -> None:
        own = self.tables[table]
        self.database.execute(own.update().filter_by(**where).values(values))

    def task_of(self, item: int) -> int:
        items = self.tables["items"]
        return int(self.database.scalar(sa.select(items.c.task_id).where(items.c.id == item)) or 0)

    def act(self, task: int | None, kind: str, when: float, **more: Any) -> int:
        fields: Record = {"details": {}, "last_label": 0} | more
        return self.insert("acts", task_id=task, kind=kind, created_at=when, **fields)

    def store_choices(self, task: int, names: LabelNames) -> None:
        standing: list[Record] = []  # the changes to labels since the last whole revision
        for version, each in names.versions.items():
            choices = {name: own.as_json() for name, own in each["choices"].items()}
            where = {"task_id": task, "version": version}
            self.update("guidelines", where, base=each["base"], choices=choices)
            if not (change := each["label_change"]):
                standing.clear()
            elif "is_merge" in change:
                standing.append(each)
            else:  # it took a merge back
                standing.pop()
        for each in standing:
            change = each["label_change"]
            action = "merged" if change["is_merge"] else "renamed"
            if not (change["old"] and change["new"]):
                action = "added" if change["new"] else "removed"
            details = {"action": action, "old": change["old"], "new": change["new"]}
            details |= {"question": change["question"] or "", "guideline": change["from"]}
            self.act(task, "label_change", each["created_at"], details=details)
        if names.has_renames:
            self.identify_values(task, names)

    def identify_values(self, task: int, names: LabelNames) -> None:
        items, judges = self.tables["items"], self.tables["judges"]
        own = sa.select(items.c.id).where(items.c.task_id == task)
        asked = {each["id"]: each["question"] for each in read(judges, judges.c.task_id == task)}
        for name, kind, columns in (
            ("labels", "Label", ("value", "answers")),
            ("items", "Item", ("key",)),
            ("exercises", "Exercise", ("answers",)),
            ("exercise_attempts", "ExerciseAttempt", ("answers",)),
            ("judgements", "Judgement", ("value",)),
            ("key_doubts", "", ("key", "suggested")),
            ("sampled_rows", "", ("key",)),
        ):
            table = self.tables[name]
            for each in read(table, table.c.get("item_id", items.c.id).in_(own)):
                where = {column.name: each[column.name] for column in table.primary_key}
                question = asked.get(each.get("judge_id"))
                values = {}
                for column in ["part"] if each.get("part") else columns:
                    place = (kind, *where.values(), column)
                    values[column] = names.identified(each[column], question, None, place)
                if name == "sampled_rows":  # the row is derived again before it is next counted
                    identity = None if values["key"] == each["key"] else values["key"]
                    values = {"key_identity": identity, "outcome": None, "changed_at": None}
                if any(each[column] != value for column, value in values.items()):
                    self.update(name, where, **values)

    def note_decision(
        self, old: Record, task: int, then: Record | None = None, **more: Any
    ) -> None:
        table, column = ("FindingDecision", "value") if "question" in old else ("Resolution", "key")
        place = (table, old["id"], column)
        key = self.names[task].identified(old[column], old.get("question"), then, place)
        made = old | {"task": task, "key": key, "kind": "answer"} | more
        if old.get("challenge") and not (old["undone_at"] or more):  # an undo brings it back
            self.note_request(made, "review", old["challenge"], old["created_at"] - 1e-4)
        self.decisions.append(made)

    def note_request(self, row: Record, kind: str, reason: str, when: float, **more: Any) -> None:
        method = "doubt" if reason == _IN_DOUBT else "person"
        made = {name: row[name] for name in ("item_id", "round")} | {"kind": kind, "method": method}
        made |= {"task": self.task_of(row["item_id"]), "reason": reason, "created_at": when}
        self.decisions.append(made | more)

    def note_requests(self) -> None:
        """Requests for a review or for another label were columns of their rows."""
        rows = self.tables["sampled_rows"]
        standing = (each for each in self.old["desk_actions"] if not each["undone_at"])
        asks = {each["item_id"]: each for each in standing if not each["resolution_id"]}
        is_sent = rows.c.challenge.is_not(None) | rows.c.spot_key.is_not(None)
        for row in read(rows, is_sent | (rows.c.extra_labels > 0)):
            if row["spot_key"] and (row["challenge"] or row["why"] == "resolution"):
                place = ("Row", row["item_id"], "spot_key")
                key = self.names[row["task_id"]].identified(row["spot_key"], None, None, place)
                self.note_request(row, "review", _AT_RANDOM, 0, method="spot check", key=key)
            if row["extra_labels"]:
                ask = asks.get(row["item_id"], {})
                more = {name: ask.get(name) for name in ("person_id", "receipt")}
                more |= {"extra_labels": row["extra_labels"], "desk": ask.get("stage")}
                more["last_label"] = row["adjudicated_after"] or 0
                self.note_request(row, "another_label", _WANTED, ask.get("created_at", 0), **more)
            if row["challenge"]:
                self.note_request(row, "review", row["challenge"], time.time())

    def put_back(self, task: int, item: int, work: Record, act: int, when: float) -> None:
        """Store the work of a snapshot as void facts."""
        names, labels = self.names[task], self.tables["labels"]
        then = names.at(when)
        for each in work.get("labels", ()):
            turn = (labels.c[name] == each[name] for name in ("round", "person_id"))
            same = read(labels, labels.c.item_id == item, *turn)
            each |= {
                name: names.identified(each[name], None, then, ("Label", each["id"], name))
                for name in ("value", "answers")
            }
            each["revision"] = max((other["revision"] for other in same), default=0) + 1
            if read(labels, labels.c.id == each["id"]):  # a restored backup has used the id again
                each["id"] = self.database.scalar(sa.select(sa.func.max(labels.c.id) + 1))
            self.insert("labels", **each, item_id=item, voided_by=act)
        for each in (*work.get("resolutions", ()), *work.get("finding_decisions", ())):
            by = None if each["method"] == "exercise" else act
            self.note_decision(each, task, then, item_id=item, set_aside_by=by, receipt=None)

    def convert_edits(self) -> None:
        """An undo put the work of the edit before it back, so that snapshot is only a copy."""
        edits = sorted(self.old["item_edits"], key=lambda each: (each["item_id"], each["id"]))
        for each, after in zip(edits, [*edits[1:], None], strict=False):
            task, when, work = self.task_of(each["item_id"]), each["created_at"], each.pop("work")
            act = self.act(task, "edit", when)
            is_undone = (
                after and after["item_id"] == each["item_id"] and after["reason"] in _UNDOING
            )
            if work and not is_undone:
                self.put_back(task, each["item_id"], work, act, when)
            turns = {(own["person_id"], own["round"]) for own in (work or {}).get("labels", ())}
            each |= {"labels_set_aside": None if work is None else len(turns), "act_id": act}
            each.pop("id")
            self.insert("item_edits", **each, is_undo=each["reason"] == _UNDOING[0])

    def convert_undone_imports(self) -> None:
        sources = self.tables["sources"]
        undone = read(sources, sources.c.undone_at.is_not(None))
        for each in self.old["set_aside"]:
            task = each["task_id"]
            worked = [own["created_at"] for part in each["work"].values() for own in part]
            times = [own["undone_at"] for own in undone if own["task_id"] == task]
            times = [own for own in times if own >= max(worked, default=0)]
            act = self.act(task, "withdrawal", when := min(times, default=time.time()))
            own = {name: each[name] for name in ("name", "content", "meta")}
            item = self.insert("items", **own, digest="", traffic=1, voided_by=act)
            self.put_back(task, item, each["work"], act, when)
            if each["round"] is not None:
                self.insert("departures", item_id=item, act_id=act, round=each["round"])
        if self.database.dialect.name == "postgresql":
            self.database.exec_driver_sql(
                "SELECT setval('labels_id_seq', GREATEST(max(id), nextval('labels_id_seq'))) FROM labels"
            )

    def store_decisions(self) -> None:
        """Decisions that were made in bulk, in the same way and within moments, were one act."""
        last: Any = None
        act, last_time = 0, 0.0
        for each in sorted(self.decisions, key=lambda each: each["created_at"]):
            task, when, question = each["task"], each["created_at"], each.get("question", "")
            if question and each["receipt"]:
                each["desk"] = f"question:{question}"
            undo = each.get("undone_at") and self.act(task, "undo", each["undone_at"])
            kind = _ACTS.get(each["method"], "decision")
            own = {name: each.get(name) for name in ("person_id", "desk", "receipt")}
            own["last_label"] = (
                each["last_label"] if "last_label" in each else self.last_label(each)
            )
            same = (task, each["method"], own, each["method"] == "bulk" and each["reason"])
            if kind == "decision":
                act = self.act(task, kind, when, voided_by=undo, **own)
            elif same != last or when - last_time > 2:
                act = self.act(task, kind, when, details={"file": "a file"}, **own)
            last, last_time = same, when
            each |= {"act_id": act, "question": question}
            each["voided_by"] = undo or each.get("set_aside_by")
            each["is_stated"] = not each["reason"].endswith((*_FILLED_IN, _WANTED))
            each.pop("id", None)
            made = self.insert("decisions", **{"stage": "dispute", "extra_labels": 0} | each)
            if each["kind"] == "answer" and not each["voided_by"]:
                self.point_to(made, each)

    def last_label(self, made: Record) -> int:
        """Return the last label before a decision on a finding, which only its row recorded."""
        rows = self.tables["sampled_rows"].c
        own = (rows.item_id == made["item_id"], rows.round == made["round"])
        cut = self.database.scalar(sa.select(rows.adjudicated_after).where(*own))
        if cut is not None and "set_aside_by" not in made:
            return int(cut)
        labels = self.tables["labels"].c
        earlier = (labels.item_id == made["item_id"], labels.created_at <= made["created_at"])
        return self.database.scalar(sa.select(sa.func.max(labels.id)).where(*earlier)) or 0

    def point_to(self, decision: int, made: Record) -> None:
        """A form's row with a decided key is derived again, since its findings may contradict that."""
        where = {"item_id": made["item_id"], "why": "resolution"}
        if made["question"]:
            self.update("findings", where | {"question": made["question"]}, decision_id=decision)
            return
        self.update("sampled_rows", where, decision_id=decision)
        if self.names[made["task"]].latest["form"]:
            self.update("sampled_rows", where, outcome=None, changed_at=None)
        if made["key"] is not None:
            rejected = where | {"why": "rejected", "round": made["round"]}
            self.update("sampled_rows", rejected, decision_id=decision)

    def store_reply_decisions(self) -> None:
        """An undo was a further decision, which left the answer open."""
        tasks = {each["name"]: each["id"] for each in read(self.tables["tasks"])}
        earlier = defaultdict[Any, list[int]](list)
        for each in self.old["reply_decisions"]:
            task, when = tasks.get(each["task"]), each["created_at"]
            same = earlier[each["task"], each["row"], each["basis"], each["form"]]
            if each["correct"] is None:
                undo = self.act(task, "undo", when)
                while same:
                    self.update("acts", {"id": (act := same.pop())}, voided_by=undo)
                    self.update("reply_decisions", {"act_id": act}, voided_by=undo)
                continue
            own = {name: each[name] for name in ("person_id", "receipt")}
            act = self.act(task, "decision", when, desk=own["receipt"] and "replies", **own)
            same.append(act)
            each.pop("id")
            self.insert("reply_decisions", **each, act_id=act, answer_hash=each["form"])
        self.update("runs", {}, decided=0)
