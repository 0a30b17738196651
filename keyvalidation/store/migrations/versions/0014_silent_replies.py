"""Count again the votes in which a silent voter was against, and drop costs that nobody was charged."""

from alembic import op

revision = "0014"
down_revision = "0013"

_SELF_HOSTED = ("hosted_vllm", "llamafile", "lm_studio", "ollama", "ollama_chat")


def upgrade() -> None:
    op.execute(  # votes on frozen rows stay as they are
        "UPDATE sampled_rows SET outcome = NULL "
        "WHERE side IS NULL AND outcome IN ('contested', 'undecided') AND item_id IN ("
        "SELECT item_id FROM votes JOIN replies ON replies.id = reply_id "
        "WHERE ending IN ('empty', 'refused', 'filtered', 'too long'))"
    )
    # They were priced as another provider's model of that name. A configured price still applies.
    op.execute(
        "UPDATE replies SET cost = NULL WHERE input_tokens IS NOT NULL AND ("
        + " OR ".join(f"model LIKE '{provider}/%'" for provider in _SELF_HOSTED)
        + ")"
    )
