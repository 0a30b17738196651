"""Make backup.zip and before.json. Run it in a checkout of release 0.2.0, with tests/ on the path.

The project has work that 0.2.0 kept in snapshots, and every sort of decision. All of it is simulated.
"""

import json
import tempfile
from pathlib import Path

from keyvalidation.analysis import reply_desk
from keyvalidation.datasets.versions import open_version
from keyvalidation.voting import desk, finding_desk
from keyvalidation.voting.review_queue import QueueOrder
from support import forms
from support.shell import Annotator, Workspace

HERE = Path(__file__).parent
COLOURS = ("red", "green", "blue")


def items(start, stop):
    return [
        {"id": f"m{n}", "input": f"Are {forms.GOODS[n]} {COLOURS[n % 3]}?"}
        for n in range(start, stop)
    ]


def label(ak, numbers, slips=()):
    lines = [
        (f"m{n}", who, COLOURS[(n + (who == "y" and n in slips)) % 3])
        for n in numbers
        for who in "xy"
    ]
    ak.labels(*lines, flags=("--source", "simulated"))


def replies(ak, answers, *models):
    lines = [
        {"id": name, "model": each, "reply": text, "simulated": True}
        for name, text in answers.items()
        for each in models
    ]
    return ak.file("replies.jsonl", lines)


def colours(ak, lead):
    ak.task(items(0, 15), "--labels", ",".join(COLOURS), kind="label")
    label(ak, range(14), slips=(9, 10))
    ak.add(items(15, 18))
    label(ak, range(15, 18))
    ak("imports", "undo", "t", 2, "--yes")
    token = ak.token("z")
    desk.decide_row(lead, "t", "m9", "red", "It is plain.", receipt="receipt-9")
    desk.send_to_another_annotator(lead, "t", "m10", receipt="receipt-10")
    said = {f"m{n}": f"ANSWER: {COLOURS[n % 3]}" for n in range(14)}
    ak("vote", "t", "--models", "v1,v2,v3", "--replies", replies(ak, said, "v1", "v2", "v3"))
    ak("row", "review", "t", "m1", "--reason", "Look again.")
    ak("row", "drop", "t", "m4", "m5", "--reason", "vague")
    ak("row", "edit", "t", "m0", "--set", "input=Is it?", "--label-again", "--reason", "a typo")
    card = Annotator(ak.project.signed_in(token), "t").deal()[0]
    ak("labels", "rename", "t", "red", "crimson")
    ak("labels", "rename", "t", "blue", "green")
    return {"token": token, "card": card.id}


def bot(ak, lead):
    forms.form_task(ak, rows=forms.replies(6), name="bot")
    cards = [(f"r{n}", who, forms.answers(n)) for n in range(6) for who in "xy"]
    cards[3] = ("r1", "y", {"correct": "yes", "grounded": "no"})
    forms.give(ak, *cards, name="bot")
    finding_desk.decide_finding(lead, "bot", "grounded", "r1", "yes", receipt="receipt-1")
    waivers = [part for gate in ("vote", "strata", "agreement") for part in ("--waive", gate)]
    ak("freeze", "bot", *waivers, "--reason", "a test", "--heldout", 0)
    ak(
        "score",
        "bot",
        "--replies",
        replies(ak, {f"r{n}": "It depends on the shop." for n in range(6)}, "m"),
    )
    dataset = open_version(ak.project, "bot")
    for number, card in enumerate(
        reply_desk.read_answer_queue(lead, dataset, QueueOrder()).cards[:2]
    ):
        reply_desk.decide_answer(lead, dataset, card.item, "right", f"receipt-answer-{number}")
    reply_desk.undo_answer(lead, "receipt-answer-0")
    return ak("freeze", "bot", *waivers, "--reason", "a test", "--heldout", 0)["digest"]


with tempfile.TemporaryDirectory() as scratch:
    ak = Workspace(Path(scratch))
    lead = ak.project.signed_in(token := ak.token("lead", "maintainer"))
    before = {"lead": token, "waiting": colours(ak, lead), "digest": bot(ak, lead)}
    before |= {
        "rows": {name: ak("rows", name) for name in ("t", "bot")},
        "withdrawn": items(15, 18),
    }
    ak("backup", "--out", HERE / "backup.zip")
(HERE / "before.json").write_text(json.dumps(before, ensure_ascii=False) + "\n", "utf-8")
