"""Review MMLU-Redux's suspect keys with a simulated reviewer, to see what the order learns.

Usage: python benchmarks/simulated_review.py FOLDER, which holds that set's three files.
The reviewer drops each row whose key that project's annotators found wrong, and keeps the others.
"""

import csv
import sys
import tempfile
from pathlib import Path

import pandas as pd
from public_figures import VOTERS

from keyvalidation import check_keys, open_project
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.store.project import open_project as open_store
from keyvalidation.validation.challenges import challenge_doubted

STOPS = (29, 58, 145)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    with (data / "review.csv").open(newline="") as file:
        wrong = {row["id"] for row in csv.DictReader(file) if row["finding"] == "wrong_groundtruth"}
    with tempfile.TemporaryDirectory() as folder:
        found = check_keys(
            data / "questions.jsonl",
            VOTERS.split(","),
            replies=data / "replies.csv",
            folder=folder,
            stratum="subject",
        )
        project, task, seen = open_store(Path(folder)), open_project(folder).task(found.task), set()
        challenge_doubted(project, found.task)
        while len(seen) < STOPS[-1]:
            seen.add(item := read_review_queue(project, found.task, "review").items[0].item)
            task.resolve(
                pd.DataFrame([{"item": item, "action": "drop" if item in wrong else "keep"}])
            )
            if len(seen) in STOPS:
                fixed = wrong.intersection(found.suspects[: len(seen)])
                print(
                    f"{len(seen)} rows: {len(fixed)} wrong keys in the fixed order, "
                    f"{len(wrong & seen)} with learning."
                )


if __name__ == "__main__":
    main()
