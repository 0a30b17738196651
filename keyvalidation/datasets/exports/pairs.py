"""Chosen and rejected responses, for preference training."""

from keyvalidation.content.types import question_text
from keyvalidation.datasets.criteria import criteria_names, form_of, kind_of
from keyvalidation.datasets.exports.attached import with_placeholders
from keyvalidation.datasets.exports.bundle import Bundle
from keyvalidation.datasets.folder import json_lines
from keyvalidation.errors import AnswerkeyError


def write(bundle: Bundle) -> None:
    manifest = bundle.dataset.manifest
    form, question = form_of(manifest), next(iter(criteria_names(manifest)), None)
    kind = form.kinds[question] if form and question else kind_of(manifest)
    if not (preferences := kind.preferences):
        raise AnswerkeyError(
            "Chosen and rejected pairs come from a pairwise task. Choose another format.",
            code="wrong_kind",
        )
    scores = {
        row.id: preferences.score(
            row.evidence["findings"][question]["answer"] if question else row.key
        )
        for row in bundle.rows
    }
    decided = [row for row in bundle.rows if scores[row.id] != 0.5]
    bundle.note(len(bundle.rows) - len(decided), "left out, because they are ties.")
    bundle.rows, lines = decided, []
    for row in decided:
        first, second = preferences.responses(row.item)
        chosen, rejected = (first, second) if scores[row.id] else (second, first)
        texts = {"prompt": question_text(row.item), "chosen": chosen, "rejected": rejected}
        lines.append(
            {
                "id": row.id,
                "canary": row.canary,
                **with_placeholders(row, texts),
                **bundle.paths(row),
            }
        )
    bundle.files["pairs.jsonl"] = json_lines(lines)
    bundle.note_tools_left_out()
    bundle.note_placeholders()
    bundle.notes.append("A model that is trained on these pairs can no longer be tested on them.")
    bundle.describe("pairs.jsonl has id, prompt, chosen and rejected.")
