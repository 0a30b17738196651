"""Items and frozen versions hold images and PDFs."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column(
        "runs", sa.Column("as_pages", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "attached_files",
        sa.Column("sha256", sa.String, nullable=False),
        sa.Column("sketch", sa.String),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_attached_files"),
    )
    file = sa.ForeignKey("attached_files.sha256", name="fk_file_holders_sha256")
    item = sa.ForeignKey("items.id", name="fk_file_holders_item_id", ondelete="CASCADE")
    task = sa.ForeignKey("tasks.id", name="fk_file_holders_task_id", ondelete="CASCADE")
    op.create_table(
        "file_holders",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("sha256", sa.String, file, nullable=False),
        sa.Column("item_id", sa.Integer, item),
        sa.Column("task_id", sa.Integer, task),
        sa.Column("version", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_file_holders"),
    )
    for columns in (["sha256"], ["item_id"], ["task_id", "version"]):
        op.create_index(f"ix_file_holders_{'_'.join(columns)}", "file_holders", columns)
