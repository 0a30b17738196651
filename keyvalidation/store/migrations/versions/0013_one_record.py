"""One record: acts and decisions, labels by their identities, work set aside in place, cascades."""

from collections.abc import Mapping

import sqlalchemy as sa
from alembic import op

from keyvalidation.content.types import Content, Scheme, subject_of
from keyvalidation.questions import KINDS
from keyvalidation.store.migrations.one_record import schema
from keyvalidation.store.migrations.one_record.facts import Conversion
from keyvalidation.store.migrations.one_record.schema import read

revision = "0013"
down_revision = "0012"

_REPLACED = (
    *("desk_actions", "resolutions", "finding_decisions", "reply_decisions"),
    *("set_aside", "item_edits", "merged_values"),
)
_CHANGES_ROWS = "('labelled', 'resolved', 'undid', 'revised', 'excluded', 'forgot', 'edited')"


def upgrade() -> None:
    tables = schema.reflected()
    old = {name: read(tables[name]) for name in _REPLACED}
    for name in _REPLACED:
        op.drop_table(name)
    schema.add_tables_and_columns()
    schema.cascade_deletes()
    Conversion(tables := schema.reflected(), old).run()
    _keep_only_exact_keys_that_differ(tables["items"])
    _erase_replies_left_behind(tables)
    op.execute(  # whether rows had changed since a freeze was read from the history
        "UPDATE versions SET checked_at = 1 WHERE EXISTS (SELECT 1 FROM history JOIN tasks "
        f"ON name = task WHERE tasks.id = task_id AND action IN {_CHANGES_ROWS} "
        "AND history.created_at > COALESCE(checked_at, versions.created_at))"
    )
    op.drop_column("guidelines", "label_change")
    op.drop_column("sampled_rows", "spot_key")
    op.drop_column("sources", "knows_repeats")


def _keep_only_exact_keys_that_differ(items: sa.Table) -> None:
    """Release 0.1.0 checked text keys as exact text, and the rows that it froze keep that."""
    for each in read(items, items.c.exact_key.is_not(None)):
        content = Content(**each["content"])
        check = KINDS["answer"].prompting.check(each["exact_key"], content, Scheme())
        if each["check"] or check.type not in ("written", "math", "json_value", "tool_calls"):
            op.execute(items.update().filter_by(id=each["id"]).values(exact_key=None))


def _erase_replies_left_behind(tables: Mapping[str, sa.Table]) -> None:
    """Release 0.1.0 could store a reply after its item had been erased."""
    replies, scores = tables["replies"], tables["scores"]
    if erased := {each["subject"] for each in read(tables["erasures"])}:
        erased -= set(map(subject_of, op.get_bind().scalars(sa.select(tables["items"].c.content))))
    blank = dict.fromkeys(("reply_id", "answer", "suspicion", "findings", "fields"))
    for subject in erased:
        own = scores.c.reply_id.in_(sa.select(replies.c.id).filter_by(subject=subject))
        op.execute(scores.update().where(own).values(**blank, reason="its reply was erased"))
        op.execute(replies.delete().filter_by(subject=subject))
