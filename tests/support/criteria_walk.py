"""The walk through a task's record, on a form with criteria. Its people and models are simulated."""

import json
import re
import secrets
from functools import partial

from keyvalidation.analysis.deciding.checking import read_checks, save_check, undo_check
from keyvalidation.decisions.queue import QueueOrder
from keyvalidation.hashing import stable_hash
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest
from keyvalidation.judges.assessment import assess_judges
from keyvalidation.judges.opening import items_behind
from keyvalidation.projects.items import import_items, sample_task
from keyvalidation.rows import changes
from keyvalidation.tasks.current import read_task
from support.forms import GOODS
from support.record_rules import Rules, current_task
from support.record_walk import PEOPLE, SHARES, RecordWalk
from support.shell import read_lines

JUDGES = ("v1", "v2", "v3")


class CriteriaRules(Rules):
    def check(self):
        """Each judge has one current version, and each count on its card opens that many rows."""
        super().check()
        cards = [
            (found.question, card)
            for found in assess_judges(self.ak.project, "t")
            for card in found.judges
        ]
        assert len({(question, card.judge) for question, card in cards}) == len(cards)
        with read_task(self.ak.project, "t") as (session, task):
            for question, card in cards:
                assert len(items_behind(session, task, question, card.judge, None)) == card.compared

    def check_frozen(self, folder):
        """The logged reply meets a criterion just if people's answer passes, in today's names."""
        rows, task = self._take_snapshot()["rows"], current_task(self.ak)
        held_out = read_lines(folder / "heldout.jsonl")
        for row in (*read_lines(folder / "dev.jsonl"), *held_out):
            answers = rows[row["id"]]["findings"]
            assert row["check"]["reviewed"]["met"] == {
                own.finding: own.passes(answers[own.finding][1]) for own in task.criteria
            }
        assert not [row for row in held_out if "examples" in row["evidence"]]


class CriteriaWalk(RecordWalk):
    kinds, rules_class = ("form",), CriteriaRules
    shares = SHARES | {"decide_replies": 0, "run": 2, "watch": 2, "label_file": 12}
    shares |= {"tune": 4, "choose": 2, "check_replies": 3}

    def __init__(self, ak, seed, server):
        self.server, server.answer = server, self.answer
        ak.models(server.url, *JUDGES, "bot")
        super().__init__(ak, seed)

    def questions(self, labels):
        return [
            {"name": "right", "kind": "label", "labels": ["yes", "no"], "pass": ["yes"]},
            {"name": "colour", "kind": "label", "labels": labels, "pass": [labels[0]]},
            {"name": "fix", "kind": "text", "optional": True, "when": {"right": "no"}},
        ]

    def answers(self, number, questions):
        return {name: self.value(labels, number) for name, labels in questions.items() if labels}

    def answer(self, call):
        """A judge mostly gives people's usual answer."""
        if "impartial judge" not in call.prompt:
            return f"{stable_hash(call.prompt) % 20 + 10} days, I think"
        choices = sorted(set(re.findall(r"\w+", call.prompt.rpartition('"verdict": ')[2])) - {"or"})
        number = int((re.findall(r"(\d+) days", call.prompt) or [10])[-1]) - 10
        number += stable_hash(call.model, call.prompt) % 8 == 0
        return json.dumps({"reason": "Simulated.", "verdict": choices[number % len(choices)]})

    def desks(self):
        return [*super().desks(), "review:right", "review:colour"]

    def correct(self):
        item, key = self.item(), self.random.choice(self.labels())
        self.there_and_back(
            partial(changes.correct_key, self.project, "t", item, key, "wrong", question="colour"),
            lambda _: changes.undo_decision(self.project, "t", item, "a slip"),
        )

    def command(self, *arguments):
        """Run a command twice. The second time it pays for nothing, and sends nothing new."""
        first = self.ak.run(*arguments)
        calls = len(self.server.calls)
        assert (self.ak.run(*arguments).code, len(self.server.calls)) == (first.code, calls)
        return first.code == 0

    def vote(self):
        return self.command("vote", "t", "--models", ",".join(JUDGES))

    def judge(self, *flags):
        return self.ak.run("judge", "t", "--question", "colour", *flags).code == 0

    def tune(self):
        name, text = self.random.choice(JUDGES), f"Mind rule {self.random.randrange(3)}."
        change = self.random.choice(
            [("--instructions", self.ak.file("told.md", text)), ("--example", self.item())]
        )
        is_tried = self.judge("--tune", name, *change)
        self.judge("--use", f"{name}@{self.random.choice(['1', 'latest', 'latest'])}")
        return is_tried

    def choose(self):
        flags = self.random.choice([["--no-choice"], *(["--choose", each] for each in JUDGES)])
        return self.ak.run("judge", "t", *flags).code == 0

    def replies(self, *models):
        """They are scored at each freeze, by the version's judge."""
        lines = [{"id": name, "model": "m", "reply": "Some days."} for name in self.rules.items]
        return self.ak.file("replies.jsonl", lines)

    def run(self):
        return self.command("run", "t", "--model", "bot")

    def check_replies(self):
        """Two annotators' hands never overlap, and an undone check leaves the board as it was."""
        size, out = self.random.choice([5, 10]), self.ak.folder / "sample.csv"
        if self.ak.run("audit", "t", "--decide", size, "--out", out).code:
            return False
        people = list(map(self.person, self.random.sample(PEOPLE, 2)))
        hands = [read_checks(each, "t", QueueOrder()).cards for each in people]
        assert not {one.item for one in hands[0]} & {one.item for one in hands[1]}
        for card in hands[0]:
            before, receipt = self.rules.board(), secrets.token_hex(8)
            given = {one.name: self.random.choice(one.form.choices).value for one in card.questions}
            for _ in range(2):
                save_check(people[0], "t", card.item, json.dumps(given), receipt)
            if self.random.random() < 0.4:
                undo_check(people[0], "t", receipt)
                assert self.rules.board() == before
        return bool(hands[0])

    def watch(self):
        """New logs are judged, and their faults are picked. Then the sample takes all the rest."""
        if 4 * (len(self.files) + 1) > len(GOODS):
            return False
        file = InputFile(self.ak.file("new.jsonl", self.next_file()))
        import_items(self.project, "t", ImportRequest(file))
        self.done["judged new logs"] += self.command("watch", "t")
        self.ak.run("watch", "t", "--faults", 2)
        sample_task(self.project, "t", SampleRequest(None))
        return None
