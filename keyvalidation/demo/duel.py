"""The demo's pairs: three simulated writers reply to each message, and judges choose between them."""

from collections.abc import Iterator
from itertools import cycle, permutations
from typing import Any

from keyvalidation.intake.reading import InputFile, MadeFile
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import rows_where
from keyvalidation.wording import marked

# From the best to the worst.
_WRITERS = {
    "direct": "I have passed this to our {} team. They will answer you today.",
    "wordy": (
        "Thank you so much for getting in touch with us! We truly value every customer, and we are "
        "sorry for any inconvenience. Matters of {} are important to us, and someone may look into it."
    ),
    "curt": "See the help pages on {}.",
}


def paired_replies(file: InputFile) -> InputFile:
    rank, rows = list(_WRITERS).index, []
    matches = cycle(permutations(_WRITERS, 2))
    for record, writers in zip(file.records(["input"]), matches, strict=False):
        fields, better = record.fields, "a" if rank(writers[0]) < rank(writers[1]) else "b"
        row = {"id": fields["id"], "input": fields["input"], "script_better": better}
        for side, writer in zip("ab", writers, strict=True):
            row[side] = _WRITERS[writer].format(fields["script_team"])
            row[f"model_{side}"] = marked(writer, True)
        rows.append(row)
    return MadeFile.of("simulated replies", rows)


def judges_entries(project: Project, task_name: str) -> Iterator[dict[str, Any]]:
    """A pair is hard where the worse reply is the longer."""
    with read_task(project, task_name) as (session, task):
        assert task.kind.judging
        for item in (each.item for each in rows_where(session, task)):
            better = item.meta["script_better"]
            is_hard = better == min("ab", key=lambda side: len(item.content[side]))
            questions = task.kind.judging.questions(task.content(item), task.scheme)
            for order, question in questions.items():
                answer, slip = "AB" if order[0] == better else "BA"
                yield {"when": [question.text], "answer": answer, "slips": [slip], "hard": is_hard}
