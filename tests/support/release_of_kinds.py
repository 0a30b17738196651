"""A second project that a release stores, with criteria, a judge, pictures, SQL and an agent's runs.

Every label, model and reply in it is simulated.
"""

import shutil

from keyvalidation import load_dataset
from support import agents, criteria, databases, media
from support.shell import answerkey

TASKS = ("t", "pictures", "queries", "runs")
RUN = ("run", "t", "--model", "bot")


def build(ak, server):
    criteria.frozen_set(ak, server, "bot", count=45)
    ak(*RUN)
    pictures = media.pictured(ak, [media.picture(n, size=(40, 30)) for n in range(3)])
    queries = databases.sql_rows(ak, {"Which parcels are heavy?": databases.HEAVY})
    for name, rows in (("pictures", pictures), ("queries", queries)):
        ak.task(rows, "--annotators", 0, name=name)
    ak("task", "add", "runs", "--form", "agent")
    ak.add([agents.run(n) for n in range(4)], "runs")
    marks = {n: agents.mark(5, f'cancel {{"order": "A{n}"}}') for n in (1, 3)}
    agents.review(ak, marks, (0, 2), people="xy", name="runs")
    for name in TASKS[1:]:
        agents.freeze(ak, name, "--heldout", 0, "--waive", "judge")


def frozen_facts(folder):
    dataset = load_dataset(folder)
    keyed = [row for row in dataset.rows() if row.check["type"] != "rubric"]
    return {
        "format": dataset.manifest["format"],
        "digest": dataset.digest,
        "checks": sorted({row.check["type"] for row in dataset.rows()}),
        "files": sum(len(row.attachments) for row in dataset.rows()),
        "pass_their_key": sum(row.score(row.key).verdict == "correct" for row in keyed),
    }


def stored_facts(root):
    """What was put in or paid for. Opening a version writes its folder again from the database."""

    def report(*line):
        return answerkey("-C", root, *line, "--json").json

    found = {name: report("verify", name)["digest"] for name in TASKS}
    found["labels"] = [[each["labels"] for each in report("rows", name)] for name in ("t", "runs")]
    found["scores"] = scores(root, "t")
    return found


def scores(place, dataset):
    models = answerkey("-C", place, "board", dataset, "--json").json["models"]
    return sorted([each["model"], each["correct"], each["wrong"]] for each in models)


def store(ak, target):
    """Write the project's backup, its versions and a dev copy with runs, and return the facts."""
    promised = {"facts": stored_facts(ak.root), "frozen": {}}
    for name in TASKS:
        folder = shutil.copytree(ak.root / "datasets" / name / "v1", target / "kinds" / name)
        promised["frozen"][name] = frozen_facts(folder)
    ak("backup", "--out", target / "kinds/backup.zip")
    ak("export", "t", "--format", "dev", "--out", target / "kinds/dev-copy")
    return promised
