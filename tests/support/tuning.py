"""Simulated judges that can be tuned, and a simulated model that writes their instructions."""

import json
import re
from dataclasses import dataclass, field

from keyvalidation.hashing import stable_hash
from keyvalidation.judges.tuning import row_parts
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import load_rows
from support.criteria import INVENTED, LATE, ONE_CRITERION, judged_text, logs, review
from support.forms import form_task

RULE = "Fail a reply that says anything about postage."


def says(verdict, reason="A simulated judge has read it."):
    return json.dumps({"reason": reason, "verdict": verdict})


@dataclass
class Tunable:
    """The `answer` of a `ModelServer`. Its judges know only the rules that they are told.

    A judge finds invented postage if its instructions or an example's reason mention postage. A
    model whose name starts with "random" guesses, afresh for each prompt. The writer proposes the
    rule if a case shows it, or else the next of the `proposals`.
    """

    proposals: list = field(default_factory=list)
    asked_to_write: list = field(default_factory=list)

    def __call__(self, call):
        if "impartial judge" not in call.prompt:
            self.asked_to_write.append(call.prompt)
            return self.proposals.pop(0) if self.proposals else self.write(call)
        if call.model.startswith("random"):
            return says(["yes", "no"][stable_hash(call.model, call.prompt) % 2])
        reply = judged_text(call.prompt)
        told = re.sub(r"<([\w-]+)>\n.*?\n</\1>", "", call.prompt, flags=re.DOTALL).lower()
        if "fail everything" in told:
            return says("no")
        is_caught = INVENTED in reply and ("postage" in told or LATE in reply)
        return says("no" if is_caught else "yes")

    def write(self, call):
        guess = f"Read it with care, in the manner {stable_hash(call.model, call.prompt)}."
        is_shown = INVENTED in call.prompt and not call.model.startswith("random")
        return json.dumps({"instructions": RULE if is_shown else guess})


def judged_task(ak, server, *others, rows=None, extra=""):
    """A reviewed task whose judge, `arbiter`, lacks a rule, and so catches a fifth of the faults."""
    server.answer = Tunable()
    ak.models(server.url, "arbiter", *others, extra=extra)
    form_task(ak, ONE_CRITERION, rows := rows or logs(60))
    review(ak, rows)
    ak("judge", "t", "--models", "arbiter")
    return rows


def parts(ak):
    """The ids of the tuning rows, and of the measuring rows."""
    with read_task(ak.project, "t") as (session, task):
        found = row_parts(session, task.about("grounded"))
        own = (load_rows(session, task, ids) for ids in (found.tuning, found.measuring))
        return [[each.item.name for each in rows] for rows in own]
