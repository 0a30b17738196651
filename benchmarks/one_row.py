"""Times each change to one row of the task that `large_changes.py` has made, in one process.

It runs under release 0.2.0 too. A command's start-up would hide what the change itself costs.
"""

import contextlib
import io
import json
import resource
import sys
import time
from pathlib import Path

from keyvalidation.cli.root import run
from keyvalidation.store.project import open_project

try:
    from keyvalidation.decisions.desk import decide_row
    from keyvalidation.decisions.undo import undo_action
    from keyvalidation.labeling.queue.assigning import assign_items
    from keyvalidation.labeling.queue.saving import Save, save_labels
except ImportError:  # where release 0.2.0 has them
    from keyvalidation.labeling.queue import assign_items
    from keyvalidation.labeling.saving import Save, save_labels
    from keyvalidation.voting.desk import decide_row, undo_action

ROOT, ROUNDS, WHY = Path(sys.argv[1]), int(sys.argv[2]), ("--reason", "timing")


def command(*arguments):
    with contextlib.redirect_stdout(printed := io.StringIO()):
        assert run(["-C", str(ROOT), *arguments, "--json"]) == 0, arguments
    return json.loads(printed.getvalue())


def signed_in(name, role):
    link = command("people", "add", name, "--role", role)["link"]
    return open_project(ROOT).signed_in(link.rpartition("/")[2])


def changes(number, dev, at_desk, annotator):
    """Yield each change with its name. Row `number` is disputed, and `dev` is frozen."""
    disputed, card = f"m{number}", assign_items(annotator, "t", 1).cards[0]
    edit = ("--set", f"input=The mended text of {dev}.", "--label-again", *WHY)
    for name, *arguments in (
        ("Edit", "edit", dev, *edit),
        ("Undo the edit", "undo-edit", dev),
        ("Correct a key", "correct", disputed, "--key", "yes", *WHY),
        ("Undo the decision", "undo-decision", disputed, *WHY),
        ("Drop", "drop", dev, *WHY),
        ("Restore", "restore", dev, *WHY),
        ("Send to review", "review", dev, *WHY),
    ):
        yield name, lambda given=arguments: command("row", given[0], "t", *given[1:])
    yield "Decide at a desk", lambda: decide_row(at_desk, "t", disputed, "yes", "timing")
    yield "Undo at a desk", lambda: undo_action(at_desk, "t", disputed)
    save = Save(receipt=f"receipt {number}", card=card.id, value="yes", guideline=1)
    yield "Save a label", lambda: save_labels(annotator, "t", [save])
    yield "Forget", lambda: command("forget", "t", dev)


def main():
    people = signed_in("simulated-m", "maintainer"), signed_in("simulated-a", "annotator")
    with (ROOT / "datasets/t/v1/dev.jsonl").open() as file:
        frozen = [json.loads(next(file))["id"] for _ in range(ROUNDS)]
    found = {}
    for number, dev in enumerate(frozen):
        for name, change in changes(number, dev, *people):
            began = time.perf_counter()
            change()
            found[name] = min(time.perf_counter() - began, found.get(name, float("inf")))
    print(json.dumps([found, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


main()
