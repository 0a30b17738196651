"""Votes are counted again under the rules of scorer 3. Those on frozen rows stay as they are."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute(
        "UPDATE sampled_rows SET outcome = NULL "
        "WHERE side IS NULL AND outcome IN ('kept', 'contested', 'undecided')"
    )
