"""One record: acts and decisions, labels by their identities, work set aside in place, cascades."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from keyvalidation.content.types import Content, Scheme, subject_of
from keyvalidation.questions import KINDS
from keyvalidation.questions.choices import Choices

revision = "0013"
down_revision = "0012"

Record = dict[str, Any]
_REPLACED = (
    *("desk_actions", "resolutions", "finding_decisions", "reply_decisions"),
    *("set_aside", "item_edits", "merged_values"),
)
_OWNERS = {"tasks", "items", "sources", "judges", "runs", "acts", "sampled_rows"}
_ACTS = {"bulk": "bulk", "contamination": "bulk", "majority": "majorities", "file": "decision_file"}
_FILLED_IN = (
    *(", with no further reason given.", "Decided in a file that gave no reason."),
    *("without a look at each.", "Most opinions agree."),
)
_UNDOING = ("The edit before was undone.", "The edit was made again.")
_IN_DOUBT = "The vote kept this row, but its key is in doubt."
_CHANGES_ROWS = "('labelled', 'resolved', 'undid', 'revised', 'excluded', 'forgot', 'edited')"


def upgrade() -> None:
    tables = _reflected()
    old = {name: _read(tables[name]) for name in _REPLACED}
    for name in _REPLACED:
        op.drop_table(name)
    _add_tables_and_columns()
    _cascade_deletes()
    _Conversion(_reflected(), old).run()
    for table, name in (
        *(("guidelines", "label_change"), ("sampled_rows", "spot_key")),
        ("sources", "knows_repeats"),
    ):
        op.drop_column(table, name)


def _reflected() -> Mapping[str, sa.Table]:
    metadata = sa.MetaData()
    metadata.reflect(
        op.get_bind(), only=lambda name, _: not name.startswith(("search_i", "procras"))
    )
    for column in (each for table in metadata.tables.values() for each in table.columns):
        if isinstance(column.type, sa.JSON):
            column.type = sa.JSON(none_as_null=True)
    return metadata.tables


def _read(table: sa.Table, *conditions: Any) -> list[Record]:
    query = sa.select(table).where(*conditions).order_by(*table.primary_key)
    return [dict(each) for each in op.get_bind().execute(query).mappings()]


def _columns(kind: Any, names: str) -> Iterator[sa.Column[Any]]:
    """A name that ends in ? may be null."""
    return (sa.Column(each.rstrip("?"), kind, nullable=each[-1] == "?") for each in names.split())


def _create(name: str, integers: str, texts: str, *more: Any, **references: str) -> None:
    """Each of the `references` has an index, unless it is to a person or starts another index."""
    keys = ["id"] if integers.startswith("id ") else list(references)
    op.create_table(
        name,
        *_columns(sa.Integer, integers),
        *_columns(sa.String, texts),
        *more,
        sa.PrimaryKeyConstraint(*keys, name=f"pk_{name}"),
        *(
            sa.ForeignKeyConstraint([column], [f"{table}.id"], name=f"fk_{name}_{column}")
            for column, table in references.items()
        ),
        sqlite_autoincrement=name in ("acts", "decisions", "reply_decisions"),
    )
    for column in references.keys() - {"task_id", "person_id", keys[0]}:
        op.create_index(f"ix_{name}_{column}", name, [column])


def _add_tables_and_columns() -> None:
    _create(
        "acts",
        "id task_id? person_id? last_label voided_by?",
        "kind desk? receipt?",
        *_columns(sa.JSON, "details"),
        *_columns(sa.Float, "created_at"),
        sa.UniqueConstraint("receipt", name="uq_acts_receipt"),
        task_id="tasks",
        person_id="people",
    )
    _create(
        "decisions",
        "id act_id item_id round extra_labels voided_by?",
        "question kind stage method key? match? reason undo_reason?",
        *_columns(sa.Boolean, "is_stated"),
        act_id="acts",
        item_id="items",
    )
    _create(
        "reply_decisions",
        "id act_id voided_by?",
        "task row basis answer_hash answer subject method",
        *_columns(sa.Boolean, "correct"),
        *_columns(sa.Float, "grade?"),
        act_id="acts",
    )
    _create("departures", "item_id act_id round", "", item_id="items", act_id="acts")
    _create(
        "item_edits",
        "id act_id item_id labels_set_aside?",
        "reason who",
        *_columns(sa.JSON, "before"),
        *_columns(sa.Boolean, "is_undo"),
        act_id="acts",
        item_id="items",
    )
    op.create_index("ix_acts_task_id_kind", "acts", ["task_id", "kind"])
    op.create_index("ix_reply_decisions_task_row", "reply_decisions", ["task", "row"])
    op.create_index("ix_reply_decisions_subject", "reply_decisions", ["subject"])
    for table, kind, names in (
        *((each, sa.Integer, "voided_by?") for each in ("items", "labels", "judgements", "rounds")),
        *((each, sa.Integer, "decision_id?") for each in ("sampled_rows", "findings")),
        ("labels", sa.Integer, "act_id?"),
        ("sampled_rows", sa.String, "key_identity?"),
        ("sampled_rows", sa.Float, "changed_at?"),
    ):
        op.add_column(table, next(_columns(kind, names)))
    for table, name, kind, default in (
        ("tasks", "revision", sa.Integer, "0"),
        ("guidelines", "base", sa.Integer, "1"),
        ("guidelines", "choices", sa.JSON, "{}"),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.execute("ALTER TABLE items RENAME COLUMN released_key TO exact_key")
    void = sa.text("voided_by IS NOT NULL")
    op.create_index(
        "ix_items_voided_by", "items", ["voided_by"], sqlite_where=void, postgresql_where=void
    )
    op.execute("DELETE FROM search_progress WHERE task_id NOT IN (SELECT id FROM tasks)")


def _cascade_deletes() -> None:
    """Make every reference to an owner cascade. An item may now have no task."""
    database, tables = op.get_bind(), _reflected()
    is_sqlite = database.dialect.name == "sqlite"
    (of_item,) = (
        each for each in tables["findings"].foreign_key_constraints if "item_id" in each.column_keys
    )
    added = {
        ("findings", "item_id"): "sampled_rows.item_id",
        ("items", "voided_by"): "acts.id",
        ("search_progress", "task_id"): "tasks.id",
    }
    tables["findings"].constraints.remove(of_item)
    tables["items"].c.task_id.nullable = True
    for (name, column), target in added.items():
        tables[name].append_constraint(
            sa.ForeignKeyConstraint([column], [target], f"fk_{name}_{column}")
        )
    cascading = [
        each
        for table in tables["items"].metadata.sorted_tables
        for each in table.constraints
        if isinstance(each, sa.ForeignKeyConstraint)
        if each.referred_table.name in _OWNERS
        or (each.referred_table.name == "replies" and table.name != "scores")
    ]
    for each in cascading:
        each.ondelete = "CASCADE"
    if is_sqlite:
        _rebuild(list(dict.fromkeys(each.table for each in cascading)))
        return
    op.alter_column("items", "task_id", nullable=True)
    database.execute(sa.schema.DropConstraint(of_item))
    for each in cascading:
        database.execute(sa.schema.DropConstraint(each, if_exists=True))
        database.execute(sa.schema.AddConstraint(each))


def _rebuild(tables: list[sa.Table]) -> None:
    """SQLite cannot change a constraint, so these tables, owners first, are made again."""
    run = op.get_bind().exec_driver_sql
    counting = {
        name for (name,) in run("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
    }
    for table in tables:
        for index in table.indexes:
            run(f'DROP INDEX "{index.name}"')
        run(f"ALTER TABLE {table.name} RENAME TO old_{table.name}")
    for table in tables:
        name, columns = table.name, ", ".join(f'"{each.name}"' for each in table.columns)
        table.dialect_options["sqlite"]["autoincrement"] = name in counting
        table.create(op.get_bind())
        run(f"UPDATE sqlite_sequence SET name = '{name}' WHERE name = 'old_{name}'")
        run(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
    for table in reversed(tables):
        run(f"DROP TABLE old_{table.name}")


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    """A value is one label, or a JSON list of labels or of highlights."""
    if not (value and names and value.startswith(('["', "[{"))) or value in names:
        return names.get(value, value)
    members: list[Any] = [
        each | {"label": names.get(each["label"], each["label"])}
        if isinstance(each, dict)
        else names.get(each, each)
        for each in json.loads(value)
    ]
    members = sorted(set(members)) if isinstance(members[0], str) else members
    return json.dumps(members, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


class _Names:
    """A task's guidelines, with the `Choices` that its changes to labels come to."""

    def __init__(self, guidelines: list[Record], originals: Mapping[Any, tuple[int, Any]]) -> None:
        self.versions, self._originals = {each["version"]: each for each in guidelines}, originals
        self.latest = guidelines[-1]
        for each in guidelines:
            version, change = each["version"], each["label_change"] or {}
            before = self.versions.get(change.get("from", version - 1))
            each["choices"] = dict(before["choices"]) if before else {}
            each["base"] = before["base"] if before and change else version
            if before and not change:
                each["choices"] |= dict(self._carried(before, each))
            elif "is_merge" in change:
                own = each["choices"].get(question := change["question"] or "", Choices())
                if change["old"] and change["new"]:
                    own = (own.merged if change["is_merge"] else own.renamed)(
                        change["old"], change["new"]
                    )
                each["choices"][question] = own.offering(self._labels(each)[question], version)
        self.has_renames = any(each.names for each in self.latest["choices"].values())

    @staticmethod
    def _labels(guideline: Record) -> dict[str, list[str]]:
        questions = (guideline["form"] or {}).get("questions", ())
        return {each["name"]: each.get("labels", []) for each in questions} or {
            "": guideline["labels"]
        }

    @staticmethod
    def _key(guideline: Record) -> str:
        questions = (guideline["form"] or {}).get("questions", ())
        return next((each["name"] for each in questions if each.get("key")), "")

    def _carried(self, before: Record, now: Record) -> Iterator[tuple[str, Choices]]:
        earlier = self._labels(before)
        for name, labels in self._labels(now).items():
            was = self._key(before) if name not in earlier and name == self._key(now) else name
            kept = before["choices"].get(was, Choices())
            if was not in earlier or set(earlier[was]) != set(labels):
                kept = replace(kept.offering(labels, now["version"]), since=now["version"])
            yield name, kept

    def at(self, when: float) -> Record:
        return [
            each
            for each in self.versions.values()
            if each["created_at"] <= when or each["version"] == 1
        ][-1]

    def choices(self, question: str | None, guideline: Record | None = None) -> Choices:
        guideline = guideline or self.latest
        found: Choices = guideline["choices"].get(question or self._key(guideline), Choices())
        return found

    def identified(
        self, value: Any, question: str | None, then: Record | None = None, place: Any = None
    ) -> Any:
        """`value` has the names of the guideline `then`. A merge kept what its `place` held before."""
        if isinstance(value, dict):
            return {
                name: self.identified(each, name, then, (*place, name))
                for name, each in value.items()
            }
        own = self.choices(question, then)
        if found := self._originals.get(place):
            before = self.versions[self.versions[found[0]]["label_change"]["from"]]
            original = _renamed(found[1], self.choices(question, before).identities)
            if _renamed(original, own.names) == value:
                return original
        return _renamed(value, own.identities)


class _Conversion:
    def __init__(self, tables: Mapping[str, sa.Table], old: dict[str, list[Record]]) -> None:
        self.tables, self.old, self.database = tables, old, op.get_bind()
        self.decisions: list[Record] = []  # in their old form, each with its task and time
        originals: dict[Any, tuple[int, Any]] = {}
        for each in reversed(old["merged_values"]):
            (table, key, column), before = each["place"], each["values"][0]
            for name, value in before.items() if isinstance(before, dict) else [(None, before)]:
                originals[(table, *key, column, *filter(None, [name]))] = each["version"], value
        by_task = groupby(_read(tables["guidelines"]), lambda each: each["task_id"])
        self.names = {task: _Names(list(own), originals) for task, own in by_task}

    def run(self) -> None:
        self.update("sampled_rows", {}, changed_at=0)
        for task, names in self.names.items():
            self.store_choices(task, names)
        for table in ("resolutions", "finding_decisions"):
            for each in self.old[table]:
                self.note_decision(each, self.task_of(each["item_id"]))
        self.note_requests()
        self.convert_edits()
        self.convert_undone_imports()
        self.store_decisions()
        self.store_reply_decisions()
        self.settle_earlier_releases()

    def insert(self, table: str, **values: Any) -> int:
        known = {name: each for name, each in values.items() if name in self.tables[table].c}
        key = self.database.execute(self.tables[table].insert(), known).inserted_primary_key
        return int(key[0]) if key else 0

    def update(self, table: str, where: Mapping[str, Any], **values: Any) -> None:
        own = self.tables[table]
        self.database.execute(own.update().filter_by(**where).values(values))

    def task_of(self, item: int) -> int:
        items = self.tables["items"]
        return int(
            self.database.execute(sa.select(items.c.task_id).where(items.c.id == item)).scalar_one()
        )

    def act(self, task: int | None, kind: str, when: float, **more: Any) -> int:
        return self.insert(
            "acts",
            task_id=task,
            kind=kind,
            created_at=when,
            **{"details": {}, "last_label": 0} | more,
        )

    def store_choices(self, task: int, names: _Names) -> None:
        standing: list[Record] = []  # the changes to labels since the last whole revision
        for version, each in names.versions.items():
            choices = {name: own.as_json() for name, own in each["choices"].items()}
            self.update(
                "guidelines",
                {"task_id": task, "version": version},
                base=each["base"],
                choices=choices,
            )
            change = each["label_change"]
            standing = (
                [*standing, each]
                if change and "is_merge" in change
                else standing[: -1 if change else 0]
            )
        for each in standing:
            change = each["label_change"]
            action = (
                "merged"
                if change["is_merge"]
                else "added"
                if not change["old"]
                else "renamed"
                if change["new"]
                else "removed"
            )
            details = {"action": action, "old": change["old"], "new": change["new"]}
            details |= {"question": change["question"] or "", "guideline": change["from"]}
            self.act(task, "label_change", each["created_at"], details=details)
        if names.has_renames:
            self.identify_values(task, names)

    def identify_values(self, task: int, names: _Names) -> None:
        items, judges = self.tables["items"], self.tables["judges"]
        own = sa.select(items.c.id).where(items.c.task_id == task)
        asked = {each["id"]: each["question"] for each in _read(judges, judges.c.task_id == task)}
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
            for each in _read(table, table.c.get("item_id", items.c.id).in_(own)):
                where = {column.name: each[column.name] for column in table.primary_key}
                question = asked.get(each.get("judge_id"))
                values = {
                    column: names.identified(
                        each[column], question, None, (kind, *where.values(), column)
                    )
                    for column in (["part"] if each.get("part") else columns)
                }
                if name == "sampled_rows":  # the row is derived again before it is next counted
                    identity = None if values["key"] == each["key"] else values["key"]
                    values = {"key_identity": identity, "outcome": None, "changed_at": None}
                if any(each[column] != value for column, value in values.items()):
                    self.update(name, where, **values)

    def note_decision(
        self, old: Record, task: int, then: Record | None = None, **more: Any
    ) -> None:
        place = (
            ("FindingDecision", old["id"], "value")
            if "question" in old
            else ("Resolution", old["id"], "key")
        )
        key = self.names[task].identified(old.get(place[2]), old.get("question"), then, place)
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
        asks = {
            each["item_id"]: each
            for each in self.old["desk_actions"]
            if not (each["resolution_id"] or each["undone_at"])
        }
        wanted = (
            (rows.c.extra_labels > 0) | rows.c.challenge.is_not(None) | rows.c.spot_key.is_not(None)
        )
        for row in _read(rows, wanted):
            if row["spot_key"] and (row["challenge"] or row["why"] == "resolution"):
                key = self.names[row["task_id"]].identified(
                    row["spot_key"], None, None, ("Row", row["item_id"], "spot_key")
                )
                self.note_request(
                    row, "review", "It was drawn at random.", 0, method="spot check", key=key
                )
            if row["extra_labels"]:
                ask = asks.get(row["item_id"], {})
                more = {name: ask.get(name) for name in ("person_id", "receipt")}
                more |= {"extra_labels": row["extra_labels"], "desk": ask.get("stage")}
                self.note_request(
                    row,
                    "another_label",
                    "A further label is wanted.",
                    ask.get("created_at", 0),
                    **more,
                )
            if row["challenge"]:
                self.note_request(row, "review", row["challenge"], time.time())

    def put_back(self, task: int, item: int, work: Record, act: int, when: float) -> None:
        """Store the work of a snapshot as void facts."""
        names, labels = self.names[task], self.tables["labels"]
        then = names.at(when)
        for each in work.get("labels", ()):
            same = _read(
                labels,
                labels.c.item_id == item,
                labels.c.round == each["round"],
                labels.c.person_id == each["person_id"],
            )
            each |= {
                name: names.identified(each[name], None, then, ("Label", each["id"], name))
                for name in ("value", "answers")
            }
            each["revision"] = max((other["revision"] for other in same), default=0) + 1
            if _read(labels, labels.c.id == each["id"]):  # a restored backup has used the id again
                each["id"] = self.database.scalar(sa.select(sa.func.max(labels.c.id) + 1))
            self.insert("labels", **each, item_id=item, voided_by=act)
        for each in (*work.get("resolutions", ()), *work.get("finding_decisions", ())):
            is_exercise = each["method"] == "exercise"
            self.note_decision(
                each,
                task,
                then,
                item_id=item,
                set_aside_by=None if is_exercise else act,
                receipt=None,
            )

    def convert_edits(self) -> None:
        """An undo put the work of the edit before it back, so that snapshot is only a copy."""
        edits = sorted(self.old["item_edits"], key=lambda each: (each["item_id"], each["id"]))
        for each, after in zip(edits, [*edits[1:], None], strict=False):
            task, when, work = self.task_of(each["item_id"]), each["created_at"], each.pop("work")
            act = self.act(task, "edit", when)
            if work and not (
                after and after["item_id"] == each["item_id"] and after["reason"] in _UNDOING
            ):
                self.put_back(task, each["item_id"], work, act, when)
            turns = {(own["person_id"], own["round"]) for own in (work or {}).get("labels", ())}
            each |= {"labels_set_aside": None if work is None else len(turns), "act_id": act}
            each.pop("id")
            self.insert("item_edits", **each, is_undo=each["reason"] == _UNDOING[0])

    def convert_undone_imports(self) -> None:
        sources = self.tables["sources"]
        undone = _read(sources, sources.c.undone_at.is_not(None))
        for each in self.old["set_aside"]:
            task = each["task_id"]
            last = max(
                (own["created_at"] for part in each["work"].values() for own in part), default=0
            )
            times = (
                own["undone_at"]
                for own in undone
                if own["task_id"] == task and own["undone_at"] >= last
            )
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
        at_desks = {each["resolution_id"]: each for each in self.old["desk_actions"]}
        rows = self.tables["sampled_rows"]
        cuts = dict(
            self.database.execute(
                sa.select(rows.c.item_id, rows.c.adjudicated_after).where(
                    rows.c.adjudicated_after.is_not(None)
                )
            ).all()
        )
        last: Any = None
        act, last_time = 0, 0.0
        for each in sorted(self.decisions, key=lambda each: each["created_at"]):
            task, when, question = each["task"], each["created_at"], each.get("question", "")
            if (
                "last_label" in each
                and "set_aside_by" not in each
                and (desk := at_desks.get(each["id"]))
            ):
                each |= {"desk": desk["stage"], "receipt": desk["receipt"]}
            elif question and each["receipt"]:
                each["desk"] = f"question:{question}"
            undo = each.get("undone_at") and self.act(task, "undo", each["undone_at"])
            kind = _ACTS.get(each["method"], "decision")
            own = {name: each.get(name) for name in ("person_id", "desk", "receipt")}
            own["last_label"] = each.get("last_label", cuts.get(each["item_id"], 0))
            same = (task, each["method"], own, each["method"] == "bulk" and each["reason"])
            if kind == "decision":
                act = self.act(task, kind, when, voided_by=undo, **own)
            elif same != last or when - last_time > 2:
                act = self.act(task, kind, when, details={"file": "a file"}, **own)
            last, last_time = same, when
            each |= {
                "act_id": act,
                "question": question,
                "voided_by": undo or each.get("set_aside_by"),
            }
            each["is_stated"] = each["kind"] != "another_label" and not each["reason"].endswith(
                _FILLED_IN
            )
            each.pop("id", None)
            made = self.insert("decisions", **{"stage": "dispute", "extra_labels": 0} | each)
            if each["kind"] == "answer" and not each["voided_by"]:
                self.point_to(made, each)

    def point_to(self, decision: int, made: Record) -> None:
        """A form's row with a decided key is derived again, since its findings may contradict that."""
        where = {"item_id": made["item_id"], "why": "resolution"}
        if made["question"]:
            self.update("findings", where | {"question": made["question"]}, decision_id=decision)
            return
        again = (
            {"outcome": None, "changed_at": None} if self.names[made["task"]].latest["form"] else {}
        )
        self.update("sampled_rows", where, decision_id=decision, **again)
        if made["key"] is not None:
            self.update(
                "sampled_rows",
                where | {"why": "rejected", "round": made["round"]},
                decision_id=decision,
            )

    def store_reply_decisions(self) -> None:
        """An undo was a further decision, which left the answer open."""
        tasks = {each["name"]: each["id"] for each in _read(self.tables["tasks"])}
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
            same.append(
                act := self.act(task, "decision", when, desk=own["receipt"] and "replies", **own)
            )
            each.pop("id")
            self.insert("reply_decisions", **each, act_id=act, answer_hash=each["form"])
        self.update("runs", {}, decided=0)

    def settle_earlier_releases(self) -> None:
        run, items = self.database.exec_driver_sql, self.tables["items"]
        # 0.1.0 checked text keys as exact text, and the rows that it froze keep that.
        for each in _read(items, items.c.exact_key.is_not(None)):
            check = KINDS["answer"].prompting.check(
                each["exact_key"], Content(**each["content"]), Scheme()
            )
            if each["check"] or check.type not in ("written", "math", "json_value", "tool_calls"):
                self.update("items", {"id": each["id"]}, exact_key=None)
        # It could also store a reply after its item had been erased.
        erased = set(run("SELECT subject FROM erasures").scalars())
        if erased:
            erased -= {subject_of(each["content"]) for each in _read(items)}
        replies, scores = self.tables["replies"], self.tables["scores"]
        for subject in erased:
            own = sa.select(replies.c.id).where(replies.c.subject == subject)
            blank = dict.fromkeys(("reply_id", "answer", "suspicion", "findings", "fields"))
            self.database.execute(
                scores.update()
                .where(scores.c.reply_id.in_(own))
                .values(**blank, reason="its reply was erased")
            )
            self.database.execute(replies.delete().where(replies.c.subject == subject))
        # Whether rows had changed since a freeze was read from the history.
        run(
            "UPDATE versions SET checked_at = 1 WHERE EXISTS (SELECT 1 FROM history JOIN tasks "
            f"ON name = task WHERE tasks.id = task_id AND action IN {_CHANGES_ROWS} "
            "AND history.created_at > COALESCE(checked_at, versions.created_at))"
        )
