"""A set with criteria, frozen with a recorded judge, and bots whose replies simulated people check."""

import json
from dataclasses import dataclass

from support.criteria import ONE_CRITERION, reply_to, reviewed_task, truth
from support.shell import Workspace, read_lines


def right_unless(is_mistaken):
    """A judge that gives the true answer on a criterion, apart from on these rows."""
    flipped = {"yes": "no", "no": "yes"}
    return lambda n, answer: flipped[answer] if is_mistaken(n) else answer


def lenient(n, answer):
    return "yes"


PERFECT, GOOD = right_unless(lambda n: False), right_unless(lambda n: n % 11 == 1)


@dataclass
class JudgedSet:
    ak: Workspace
    questions: tuple

    def judge_logs(self, rows, judge):
        for name in self.questions:
            verdicts = [
                {"item": row["id"], "judge": "j", "verdict": judge(n, truth(row["response"])[name])}
                for n, row in enumerate(rows)
            ]
            path = self.ak.file("on-logs.jsonl", verdicts)
            self.ak("judge", "t", "--question", name, "--verdicts", path)

    def score(self, name, invents, judge, *flags, is_late=lambda n: False, code=0, called="j"):
        """Score a bot's recorded replies to every row, with a judge's recorded verdicts."""
        replies, verdicts = [], []
        for n in range(self.ak("status", "t")["items"]):
            own, reply = {"id": f"r{n}", "model": name}, reply_to(n, invents(n), is_late(n), name)
            replies.append(own | {"reply": reply})
            verdicts += [
                own | {"judge": called, "question": at, "verdict": judge(n, truth(reply)[at])}
                for at in self.questions
            ]
        files = ("--replies", self.ak.file("replies.jsonl", replies))
        files += ("--verdicts", self.ak.file("verdicts.jsonl", verdicts))
        return self.ak("score", "t", *files, *flags, code=code)

    def sample(self, size, *flags):
        self.ak("audit", "t", "--decide", size, "--out", self.ak.folder / "sample.jsonl", *flags)
        return read_lines(self.ak.folder / "sample.jsonl")

    def answered(self, lines):
        columns = {"correct": "criterion:correct", "grounded": "grounded"}
        return [
            each | {columns[at]: truth(each["reply"])[at] for at in self.questions}
            for each in lines
        ]

    def decide(self, lines, *flags):
        return self.ak("audit", "t", "--decisions", self.ak.file("decided.jsonl", lines), *flags)

    def check(self, size, *flags):
        return self.decide(self.answered(self.sample(size, *flags)))

    def entry(self, name):
        return next(each for each in self.ak("board", "t")["models"] if each["model"] == name)

    def on_card(self, card):
        """What a careful person gives on a card of the desk."""
        return json.dumps({at: truth(card.panels[-1].text)[at] for at in self.questions})


def judged_set(ak, judge=GOOD, count=120, form=ONE_CRITERION, heldout=0):
    found = JudgedSet(ak, ("grounded",) if form == ONE_CRITERION else ("correct", "grounded"))
    found.judge_logs(reviewed_task(ak, count, form), judge)
    ak.freeze("--heldout", heldout)
    return found
