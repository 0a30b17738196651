"""Drop the costs of self-hosted models, which nobody was charged."""

from alembic import op

revision = "0014"
down_revision = "0013"

_SELF_HOSTED = ("hosted_vllm", "llamafile", "lm_studio", "ollama", "ollama_chat")


def upgrade() -> None:
    # They were priced as another provider's model of that name. A configured price still applies.
    op.execute(
        "UPDATE replies SET cost = NULL WHERE input_tokens IS NOT NULL AND ("
        + " OR ".join(f"model LIKE '{provider}/%'" for provider in _SELF_HOSTED)
        + ")"
    )
