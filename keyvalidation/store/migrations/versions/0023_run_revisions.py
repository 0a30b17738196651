"""A run says when its scores have changed, and a task's rows can be read in their stored order."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("runs", sa.Column("revision", sa.Integer(), nullable=False, server_default="0"))
    op.create_index("ix_sampled_rows_task_id", "sampled_rows", ["task_id"])
