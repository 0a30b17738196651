"""Chosen and rejected responses, for preference training."""

from keyvalidation.datasets.exports.bundle import Bundle
from keyvalidation.datasets.folder import json_lines
from keyvalidation.errors import AnswerkeyError
from keyvalidation.kinds import KINDS
from keyvalidation.kinds.content import question_text


def write(bundle: Bundle) -> None:
    if not KINDS[bundle.dataset.manifest["kind"]].has_sides:
        raise AnswerkeyError(
            "Chosen and rejected pairs come from a pairwise task. Choose another --format."
        )
    decided = [row for row in bundle.rows if row.key in ("a", "b")]
    bundle.note(len(bundle.rows) - len(decided), "left out, because they are ties.")
    bundle.rows = decided
    bundle.files["pairs.jsonl"] = json_lines(
        {
            "id": row.id,
            "prompt": question_text(row.item),
            "chosen": row.item[row.key],
            "rejected": row.item["b" if row.key == "a" else "a"],
            "canary": row.canary,
        }
        for row in decided
    )
    bundle.notes.append("A model that is trained on these pairs can no longer be tested on them.")
    bundle.describe("pairs.jsonl has id, prompt, chosen and rejected.")
