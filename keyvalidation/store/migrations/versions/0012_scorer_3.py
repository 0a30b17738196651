"""Bring stored votes and decisions under the rules of scorer 3."""

import sqlalchemy as sa
from alembic import op

from keyvalidation.checks.reading.markup import fold
from keyvalidation.checks.verbatim import decided_form
from keyvalidation.hashing import digest

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute(  # votes on frozen rows stay as they are
        "UPDATE sampled_rows SET outcome = NULL "
        "WHERE side IS NULL AND outcome IN ('kept', 'contested', 'undecided')"
    )
    # A decision on code now holds only for that case and indentation.
    database = op.get_bind()
    stored = database.execute(sa.text("SELECT id, form, answer FROM reply_decisions")).all()
    for decision, form, answer in stored:
        for is_listed in (False, True):
            if form == digest([fold(answer), is_listed])[:24]:
                new = {"id": decision, "form": digest([decided_form(answer), is_listed])[:24]}
                database.execute(
                    sa.text("UPDATE reply_decisions SET form = :form WHERE id = :id"), new
                )
