"""A judge has versions and examples, and one table holds its verdicts on items and on replies."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from alembic import op

from keyvalidation.store.migrations.one_record.schema import read, reflected

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    old = reflected()
    judges, votes = read(old["judges"]), read(old["votes"], old["votes"].c.judges.is_not(None))
    op.execute("CREATE TABLE old_judgements AS SELECT * FROM judgements")
    op.drop_table("judgements")
    op.drop_table("judges")
    _create_tables()
    op.add_column("tasks", sa.Column("judge", sa.String))
    op.add_column("findings", sa.Column("outcome", sa.String))
    op.add_column("runs", sa.Column("judge_errors", sa.JSON))
    op.drop_column("votes", "findings")
    tables, versions = reflected(), Counter[tuple[int, str, str]]()
    for judge in judges:
        name = _plain_name(judge)
        versions[own := (judge["task_id"], judge["question"], name)] += 1
        fields = {each: value for each, value in judge.items() if each != "id"}
        new = _add_judge(tables, fields | {"name": name, "version": versions[own]})
        op.execute(
            "INSERT INTO judgements (judge_id, item_id, part, value, reply_id, error, voided_by, "
            f"\"row\") SELECT {new}, item_id, part, value, reply_id, error, voided_by, '' "
            f"FROM old_judgements WHERE judge_id = {judge['id']}"
        )
    op.drop_table("old_judgements")
    _move_findings(tables, votes)


def _refers(table: str, column: str, owner: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{owner}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer, key, **options)


def _create_tables() -> None:
    op.create_table(
        "judges",
        sa.Column("id", sa.Integer, nullable=False),
        _refers("judges", "task_id", "tasks"),
        *(
            sa.Column(name, sa.String, nullable=False)
            for name in ("question", "name", "terms", "instructions")
        ),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("shelved", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("identity", "tuned_on")),
        sa.Column("settings", sa.JSON),
        *(sa.Column(name, sa.String) for name in ("server", "brief", "caution")),
        sa.Column("max_length", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_judges"),
        sa.UniqueConstraint(
            "task_id", "question", "name", "version", name="uq_judges_task_id_question_name_version"
        ),
    )
    op.create_table(
        "judge_examples",
        _refers("judge_examples", "judge_id", "judges", nullable=False),
        _refers("judge_examples", "item_id", "items", nullable=False),
        sa.Column("why", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("judge_id", "item_id", name="pk_judge_examples"),
    )
    op.create_table(
        "judgements",
        sa.Column("id", sa.Integer, nullable=False),
        _refers("judgements", "judge_id", "judges", nullable=False),
        _refers("judgements", "item_id", "items"),
        _refers("judgements", "about_reply", "replies"),
        _refers("judgements", "reply_id", "replies"),
        *(sa.Column(name, sa.String, nullable=False) for name in ("row", "part")),
        *(sa.Column(name, sa.String) for name in ("value", "error")),
        sa.Column("voided_by", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_judgements"),
        sa.UniqueConstraint(
            "item_id", "judge_id", "part", name="uq_judgements_item_id_judge_id_part"
        ),
    )
    for column in ("judge_id", "about_reply", "reply_id"):
        op.create_index(f"ix_judgements_{column}", "judgements", [column])
    op.create_index("ix_judge_examples_item_id", "judge_examples", ["item_id"])


def _plain_name(judge: Mapping[str, Any]) -> str:
    """A name held its question and, while it was shelved, its terms."""
    name: str = judge["name"].removesuffix(f"@{judge['terms']}")
    model, question = judge["identity"]["name"], judge["question"]
    return name.replace(f"{model} on {question}", model, 1) if question else name


def _add_judge(tables: Mapping[str, sa.Table], fields: Mapping[str, Any]) -> int:
    added = tables["judges"].insert().values(instructions="", tuned_on=[], **fields)
    return int(op.get_bind().execute(added.returning(tables["judges"].c.id)).scalar_one())


def _move_findings(tables: Mapping[str, sa.Table], votes: list[dict[str, Any]]) -> None:
    """A vote held what its judges came to together, which now stands as the verdict of each."""
    items, ids = tables["items"], dict[str, int]()
    for vote in votes:
        is_judged = vote["findings"] is not None and vote["reply_id"]
        row = op.get_bind().scalar(sa.select(items.c.name).filter_by(id=vote["item_id"]))
        for name in vote["judges"] if is_judged else ():
            if name not in ids:
                own = {"question": "", "name": name, "terms": "", "version": 1, "shelved": False}
                ids[name] = _add_judge(tables, own | {"identity": {"name": name, "id": name}})
            about = {"judge_id": ids[name], "about_reply": vote["reply_id"], "row": row}
            found = {part: "yes" if met else "no" for part, met in vote["findings"].items()}
            # No findings meant no readable verdict.
            for part, value in found.items() or [("", None)]:
                said = {"part": part, "value": value}
                op.execute(tables["judgements"].insert().values(about | said))
        slot = {name: vote[name] for name in ("item_id", "voter", "swapped")}
        judges = [ids[name] for name in vote["judges"]] if is_judged else None
        op.execute(tables["votes"].update().filter_by(**slot).values(judges=judges))
