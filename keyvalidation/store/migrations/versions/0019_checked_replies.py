"""People answer a form's criteria about replies, in samples of planned sizes that annotators share."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("reply_decisions", sa.Column("answers", sa.JSON))
    op.add_column("reply_draws", sa.Column("looks", sa.JSON))
    task = sa.ForeignKey("tasks.id", name="fk_reply_holds_task_id", ondelete="CASCADE")
    person = sa.ForeignKey("people.id", name="fk_reply_holds_person_id")
    op.create_table(
        "reply_holds",
        sa.Column("task_id", sa.Integer, task, nullable=False),
        sa.Column("card", sa.String, nullable=False),
        sa.Column("person_id", sa.Integer, person, nullable=False),
        sa.Column("held_until", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("task_id", "card", name="pk_reply_holds"),
    )
