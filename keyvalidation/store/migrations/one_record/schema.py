"""The new tables and columns, and references that cascade."""

from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa
from alembic import op

Record = dict[str, Any]
_OWNERS = {"tasks", "items", "sources", "judges", "runs", "acts", "sampled_rows"}


def reflected() -> Mapping[str, sa.Table]:
    metadata = sa.MetaData()
    metadata.reflect(
        op.get_bind(), only=lambda name, _: not name.startswith(("search_i", "procras"))
    )
    for column in (each for table in metadata.tables.values() for each in table.columns):
        if isinstance(column.type, sa.JSON):
            column.type = sa.JSON(none_as_null=True)
    return metadata.tables


def read(table: sa.Table, *conditions: Any) -> list[Record]:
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


def add_tables_and_columns() -> None:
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


def cascade_deletes() -> None:
    """Make every reference to an owner cascade. An item may now have no task."""
    database, tables = op.get_bind(), reflected()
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
