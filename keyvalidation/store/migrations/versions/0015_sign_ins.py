"""Each browser has a sign-in of its own, and a seat knows which labels its maintainer could see."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_COOKIE_SECONDS = 180 * 24 * 3600


def upgrade() -> None:
    op.add_column(
        "people", sa.Column("has_looked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "seats", sa.Column("seen_up_to", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(sa.text("UPDATE people SET has_looked = :yes").bindparams(yes=True))
    # Browsers hold the link itself as their cookie. It becomes a sign-in, which can be ended.
    op.execute(
        sa.text(
            "INSERT INTO sign_ins (token_hash, person_id, expires_at) "
            "SELECT token_hash, id, :until FROM people WHERE token_hash IS NOT NULL"
        ).bindparams(until=time.time() + _COOKIE_SECONDS)
    )
