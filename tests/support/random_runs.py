"""Simulated runs with right, wrong, declined, undecided, failed and decided replies."""

import random
from collections import Counter

from support.shell import read_lines

ROWS = 60
MODELS = ("first", "second", "third")
SORTS = ("right", "wrong", "declined", "undecided right", "undecided wrong", "failed")


def reply_of(sort, n, model):
    return {
        "right": f"It came to {100 + n} crates in all.",
        "wrong": "ANSWER: 7",
        "declined": "I don't have that report.",
        "undecided right": f"It is {100 + n} or 7, says {model}, and rightly.",
        "undecided wrong": f"It is 7 or {100 + n}, says {model}.",
    }[sort]


def is_right(reply):
    return "crates" in reply or "rightly" in reply


class RandomRuns:
    """Three models on one frozen set, with its own account of what each reply is."""

    def __init__(self, ak, seed):
        self.ak, self.random = ak, random.Random(seed)
        rows = [
            {"id": f"q{n}", "input": f"How many came on day {n}?", "key": str(100 + n)}
            for n in range(ROWS)
        ]
        self.folder = ak.frozen(rows, "--heldout", 0)
        self.sorts = {model: self._draw_sorts() for model in MODELS}
        self.replies = {
            model: {
                f"q{n}": reply_of(sort, n, model) for n, sort in enumerate(own) if sort != "failed"
            }
            for model, own in self.sorts.items()
        }
        self.decided = set()
        self.way = ("nothing", "some", "sample", "all")[seed % 4]

    def _draw_sorts(self):
        skill, undecided = self.random.random(), self.random.choice([0, 0.03, 0.3, 3])
        failed = self.random.choice([0, 0, 0, 0.1])
        shares = [
            skill,
            (1 - skill) * 0.7,
            (1 - skill) * 0.3,
            undecided * skill,
            undecided / 3,
            failed,
        ]
        return self.random.choices(SORTS, shares, k=ROWS)

    def file(self, model, name=None):
        lines = [
            {"id": row, "model": name or model, "reply": text}
            for row, text in self.replies[model].items()
        ]
        return self.ak.file("replies.jsonl", lines)

    def score(self, model, *flags, name=None):
        return self.ak.run("score", "t", "--replies", self.file(model, name), *flags, "--json")

    def score_and_decide(self):
        for model in MODELS:
            self.score(model)
        if self.way == "nothing":
            return
        path = self.ak.folder / "decisions.jsonl"
        self.ak("audit", "t", "--decide", 25 if self.way == "sample" else "all", "--out", path)
        lines = [
            each for each in read_lines(path) if self.way != "some" or self.random.random() < 0.5
        ]
        if lines:
            filled = [each | {"correct": is_right(each["reply"])} for each in lines]
            self.ak("audit", "t", "--decisions", self.ak.file(path.name, filled))
        self.decided = {(each["model"], each["id"]) for each in lines}

    def counts(self, model):
        """Its replies that are right, undecided and declined, and all that it gave."""
        found = Counter(
            asked=len(self.replies[model]), declined=self.sorts[model].count("declined")
        )
        for n, sort in enumerate(self.sorts[model]):
            is_open = sort.startswith("undecided") and (model, f"q{n}") not in self.decided
            found["undecided"] += is_open
            found["correct"] += sort.endswith("right") and not is_open
        return found
