"""Each item's requests, each row's chance of being drawn and its likeness, and the held-out share."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from alembic import op

from keyvalidation.content.likeness import likeness
from keyvalidation.intake.strata import Member, Strata, take_census
from keyvalidation.intake.weights import DrawnRow, chances_after_draw
from keyvalidation.store.migrations.one_record.schema import read, reflected

revision = "0016"
down_revision = "0015"

_HELD_OUT = sa.text("side = 'heldout'")
_NUMBERS = (
    "(SELECT id, task_id, first_item, last_item, undone_at, ROW_NUMBER() OVER "
    "(PARTITION BY task_id ORDER BY id) AS number FROM sources)"
)
_HAS_AN_ID = "items.name != SUBSTR(items.digest, 1, 16)"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("group_by", sa.String))
    op.add_column("tasks", sa.Column("heldout", sa.Float))
    op.add_column("sources", sa.Column("time_column", sa.String))
    op.add_column(
        "sampled_rows", sa.Column("likeness", sa.String, nullable=False, server_default="")
    )
    op.add_column("sampled_rows", sa.Column("chance", sa.Float, nullable=False, server_default="1"))
    where: dict[str, Any] = {"sqlite_where": _HELD_OUT, "postgresql_where": _HELD_OUT}
    op.drop_index("ix_sampled_rows_task_id_group")
    for column in ("group", "likeness"):
        op.create_index(f"ix_sampled_rows_{column}", "sampled_rows", [column], **where)
    _list_occurrences()
    tables = reflected()
    for version in read(tables["versions"], tables["versions"].c.number == 1):
        asked = version["manifest"]["split"]["heldout"]
        op.execute(tables["tasks"].update().filter_by(id=version["task_id"]).values(heldout=asked))
    samples = defaultdict(list)
    for sample in read(tables["samples"]):
        samples[sample["task_id"]].append(sample)
    for own in samples.values():
        _fill_in_rows(tables, own)
    op.add_column(
        "sources", sa.Column("is_undoable", sa.Boolean, nullable=False, server_default=sa.true())
    )
    op.execute("UPDATE sources SET is_undoable = (first_item IS NOT NULL)")
    op.drop_column("sources", "first_item")
    op.drop_column("sources", "last_item")


def _list_occurrences() -> None:
    """No times were kept, so an import's requests for an item are one count."""
    op.create_table(
        "occurrences",
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("id", "task_id", "item_id")),
        sa.Column("source", sa.Integer, nullable=False),
        sa.Column("day", sa.Integer),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sa.Column("requests", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_occurrences"),
        *(
            sa.ForeignKeyConstraint(
                [f"{name}_id"], [f"{name}s.id"], f"fk_occurrences_{name}_id", ondelete="CASCADE"
            )
            for name in ("task", "item")
        ),
    )
    op.create_index("ix_occurrences_item_id", "occurrences", ["item_id"])
    op.create_index("ix_occurrences_task_id_source", "occurrences", ["task_id", "source"])
    insert = (
        "INSERT INTO occurrences (task_id, item_id, source, stamp, requests) SELECT items.task_id, "
        f"items.id, number, CASE WHEN {_HAS_AN_ID} THEN 0 ELSE -number END"
    )
    op.execute(
        f"{insert}, repeats.traffic FROM repeats JOIN items ON items.id = item_id "
        f"JOIN {_NUMBERS} AS numbers ON numbers.id = source_id WHERE items.task_id IS NOT NULL"
    )
    later = "COALESCE((SELECT SUM(traffic) FROM repeats WHERE item_id = items.id), 0)"
    own = f"SELECT MIN(number) FROM {_NUMBERS} AS own WHERE own.task_id = items.task_id"
    added_by = (  # an upgrade could not always tell which import added an item
        f"COALESCE(({own} AND undone_at IS NULL AND items.id BETWEEN first_item AND last_item), "
        f"({own} AND first_item IS NULL))"
    )
    op.execute(
        f"{insert}, items.traffic - {later} FROM items JOIN {_NUMBERS} AS numbers "
        f"ON numbers.task_id = items.task_id AND number = {added_by}"
    )
    op.drop_table("repeats")


def _fill_in_rows(tables: Mapping[str, sa.Table], samples: list[dict[str, Any]]) -> None:
    """The times of the imports and of the draws show which items waited for each draw."""
    rows, items, sources = tables["sampled_rows"], tables["items"], tables["sources"]
    sample, database = samples[-1], op.get_bind()
    strata, task_id = Strata(**sample["strata"]), sample["task_id"]
    value_in, column = strata.reader(), items.c.content if strata.derived else items.c.meta
    query = sa.select(items.c.id, column, items.c.traffic).where(items.c.task_id == task_id)
    pool = [Member(each[0], "", value_in(each[1]), each[2]) for each in database.execute(query)]
    query = sa.select(items.c.id, rows.c.stratum, items.c.traffic, items.c.content)
    found: Any = database.execute(query.join_from(rows, items).where(rows.c.task_id == task_id))
    alike = {DrawnRow(item, name, count, 0): likeness(text) for item, name, count, text in found}
    newest, imports = (
        max((each.id for each in pool), default=0),
        read(sources, sources.c.task_id == task_id),
    )
    ends = {
        max(
            (
                one["last_item"] or newest
                for one in imports
                if one["created_at"] <= each["created_at"]
            ),
            default=newest,
        )
        for each in samples
    }
    waves = defaultdict(set)
    for row in alike:
        waves[row.stratum].add(min((end for end in ends if end >= row.item_id), default=newest))
    strata = replace(strata, waves={name: sorted(own) for name, own in waves.items()})
    census = take_census(pool, strata)[1]
    chances = chances_after_draw(strata, census, alike, dict.fromkeys(waves, 1))
    values = [
        {"row": row.item_id, "alike": each, "new": chances[row.item_id]}
        for row, each in alike.items()
    ]
    if values:
        own = rows.update().where(rows.c.item_id == sa.bindparam("row"))
        database.execute(
            own.values(likeness=sa.bindparam("alike"), chance=sa.bindparam("new")), values
        )
    latest = tables["samples"].update().filter_by(id=sample["id"])
    op.execute(latest.values(strata=vars(strata), census=vars(census)))
