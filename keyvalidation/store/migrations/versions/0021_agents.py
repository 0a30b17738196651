"""Scores say what went wrong, queries keep their results, and votes come under the rules of scorer 4."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("steps_of", sa.String))
    op.add_column("scores", sa.Column("fault", sa.String))
    op.add_column(
        "runs", sa.Column("without_thinking", sa.Integer, nullable=False, server_default="0")
    )
    file = sa.ForeignKey(
        "attached_files.sha256", name="fk_query_results_sha256", ondelete="CASCADE"
    )
    op.create_table(
        "query_results",
        sa.Column("sha256", sa.String, file, nullable=False),
        sa.Column("query", sa.String, nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("sha256", "query", name="pk_query_results"),
    )
    op.execute(  # votes on frozen rows stay as they are
        "UPDATE sampled_rows SET outcome = NULL "
        "WHERE side IS NULL AND outcome IN ('kept', 'contested', 'undecided')"
    )
