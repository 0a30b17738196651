"""Writing the script that the demo's simulated annotators and models read from."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from keyvalidation.content.types import Panel
from keyvalidation.grounding.puzzles import HARD
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import rows_where

FINISHED_TASK = "numeric-grounding"
ROUTER_TASK, DUEL_TASK, RECEIPTS_TASK = "router", "reply-duel", "receipts"
SCORED = ("large", "medium", "small")
CREDIT = "Model-written for the answerkey demo."
SCRIPT_FILE = "simulated-script.json"


def as_seen(panels: Iterable[Panel]) -> list[str]:
    return [f"{panel.title}\n{panel.text}\n" for panel in panels]


def script_entries(project: Project, task_name: str, field: str) -> Iterator[dict[str, Any]]:
    """An entry for each row, and for each order of a pair. `field` holds the answer to give."""
    with read_task(project, task_name) as (session, task):
        for sampled in rows_where(session, task):
            meta, content, kind = sampled.item.meta, task.content(sampled.item), task.kind
            question = kind.prompting.instruction(content, task.scheme).splitlines()[0]
            slip = meta.get("script_slip")
            for swapped in kind.layout.orders:
                answer = kind.layout.swap_sides(meta.get("true key") or meta[field], swapped)
                others = [label for label in task.scheme.labels if label != answer]
                yield {
                    "item": sampled.item.name,
                    "when": [*as_seen(kind.layout.panels(content, swapped)), question],
                    "answer": answer,
                    "slips": [slip] if slip else others or list(json.loads(meta["traps"]).values()),
                    "hard": bool(slip) or meta.get("stratum") == HARD,
                    "planted": "true key" in meta and sampled.item.key,
                }
