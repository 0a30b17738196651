"""Chosen and rejected responses, for preference training."""

from keyvalidation.content.types import question_text
from keyvalidation.datasets.exports.bundle import Bundle
from keyvalidation.datasets.folder import json_lines
from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions import KINDS


def write(bundle: Bundle) -> None:
    if not (preferences := KINDS[bundle.dataset.manifest["kind"]].preferences):
        raise AnswerkeyError(
            "Chosen and rejected pairs come from a pairwise task. Choose another format.",
            code="wrong_kind",
        )
    decided = [row for row in bundle.rows if preferences.score(row.key) != 0.5]
    bundle.note(len(bundle.rows) - len(decided), "left out, because they are ties.")
    bundle.rows, lines = decided, []
    for row in decided:
        first, second = preferences.responses(row.item)
        chosen, rejected = (first, second) if preferences.score(row.key) else (second, first)
        texts = {"prompt": question_text(row.item), "chosen": chosen, "rejected": rejected}
        lines.append({"id": row.id, "canary": row.canary, **texts})
    bundle.files["pairs.jsonl"] = json_lines(lines)
    bundle.note_tools_left_out()
    bundle.notes.append("A model that is trained on these pairs can no longer be tested on them.")
    bundle.describe("pairs.jsonl has id, prompt, chosen and rejected.")
