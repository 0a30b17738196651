"""The rows that were read to tune a judge, and each version's try at the measuring rows."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("judges", sa.Column("tried", sa.Integer))
    op.add_column("judges", sa.Column("opened_at", sa.Float))
    item = sa.ForeignKey("items.id", name="fk_tuning_rows_item_id", ondelete="CASCADE")
    op.create_table(
        "tuning_rows",
        sa.Column("item_id", sa.Integer, item, nullable=False),
        sa.PrimaryKeyConstraint("item_id", name="pk_tuning_rows"),
    )
