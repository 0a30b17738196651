"""A seeded walk through what people can do to runs and to their steps. The reviewers are simulated."""

import json
import random
from collections import Counter

from keyvalidation.store.tables import State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import rows_where
from support.agents import mark, review, run

SHARES = {
    "review": 8,
    "undo_review": 2,
    "drop": 1,
    "rename": 2,
    "forget": 1,
    "freeze": 2,
    "undo_import": 1,
    "make_steps": 6,
}


class StepsWalk:
    """`reviews` has each file that stands: by run, its wrong turn and the correction, or None."""

    def __init__(self, ak, seed):
        self.ak, self.random, self.done = ak, random.Random(seed), Counter()
        self.runs, self.steps = "t", None
        self.reviews, self.gone = [], set()
        ak("task", "add", "t", "--form", "agent")
        ak.add([run(n) for n in range(10)])
        self.review()

    def walk(self):
        steps = list(Counter(SHARES).elements()) * 2
        for step in self.random.sample(steps, len(steps)):
            self.done[step] += getattr(self, step)() is not False
            self.check_sides()

    def rows(self, name):
        with read_task(self.ak.project, name) as (session, task):
            return [
                (each, task.check(each.item, each.row.key).to_json() if each.row.key else None)
                for each in rows_where(session, task, access=UNSHOWN)
            ]

    def visible(self):
        return [int(each["item"][3:]) for each in self.ak("row", "find", self.runs)["rows"]]

    def review(self):
        choices = [None, (5, "Ask."), (7, "Own up."), (5, "A"), (3, "C")]
        given = {n: self.random.choice(choices) for n in self.random.sample(self.visible(), 2)}
        marks = {
            n: mark(own[0], own[1] if own[1][1:] else f'cancel {{"order": "{own[1]}"}}')
            for n, own in given.items()
            if own
        }
        acts = len(self.ak("undo", self.runs))
        review(self.ak, marks, [n for n in given if n not in marks], name=self.runs)
        if len(listed := self.ak("undo", self.runs)) > acts:
            self.reviews.append((max(each["number"] for each in listed), given))

    def undo_review(self):
        if (
            not self.reviews[1:]
            or self.ak.run("undo", self.runs, self.reviews[-1][0], "--yes").code
        ):
            return False
        return self.reviews.pop()

    def drop(self):
        n = self.random.choice(self.visible())
        if n in self.gone:
            return False
        self.ak("row", "drop", self.runs, f"run{n}", "--reason", "It is a test.")
        return self.gone.add(n)

    def forget(self):
        self.gone.add(n := self.random.choice(self.visible()))
        self.ak("forget", self.runs, f"run{n}")
        assert not self.steps or f"run{n}" not in {
            each.item.meta["run"] for each, _ in self.rows(self.steps)
        }

    def rename(self):
        which = self.random.choice(["runs", "steps"] if self.steps else ["runs"])
        self.ak(
            "task", "rename", getattr(self, which), name := f"{which}{self.random.randrange(10**6)}"
        )
        setattr(self, which, name)

    def freeze(self):
        gates = ("vote", "strata", "agreement", "settled")
        waivers = [part for gate in gates for part in ("--waive", gate)]
        name = self.random.choice([self.runs, self.steps or self.runs])
        return not self.ak.run(
            "freeze", name, *waivers, "--reason", "a test", "--heldout", 0.2
        ).code

    def undo_import(self):
        if not self.steps:
            return False
        last = self.ak("imports", "list", self.steps)[-1]["number"]
        return not self.ak.run("imports", "undo", self.steps, last, "--yes").code

    def make_steps(self):
        """The rows are then just what the standing reviews give, and a second time changes nothing."""
        latest = {
            n: own for _, given in self.reviews for n, own in given.items() if n not in self.gone
        }
        good = ["--good"] * (self.random.random() < 0.4)
        if (made := self.ak.run("steps", self.runs, *good, "--json")).code:
            assert not (self.steps or any(latest.values())), made.err
            return False
        assert self.steps in (None, made.json["task"])
        self.steps = made.json["task"]
        again = self.ak("steps", self.runs, *good)
        assert (again["added"], again["changed"], again["dropped"]) == (0, 0, 0)
        standing = {
            (int(each.item.meta["run"][3:]), int(each.item.meta["turn"])): check
            for each, check in self.rows(self.steps)
            if each.row.state != State.DROPPED
        }
        for n, own in latest.items():
            if own:
                check = standing.pop((n, own[0]))
                assert own[1] == (check.get("words") or check["calls"][0]["arguments"]["order"])
            else:
                found = [standing.pop((n, turn), None) for turn in (3, 5)]
                assert "faulted" not in json.dumps(found) and (all(found) or not good)
        assert not standing
        return None

    def check_sides(self):
        """No run is shown in one task while the other holds it out."""
        sides, shown = {}, set()
        for name in filter(None, [self.runs, self.steps]):
            shown |= {
                each["item"].partition("-")[0] for each in self.ak("row", "find", name)["rows"]
            }
            for each, _ in self.rows(name):
                if each.row.split:
                    run_name = each.item.meta.get("run", each.item.name)
                    assert sides.setdefault(run_name, each.row.split) == each.row.split
        assert not shown & {name for name, side in sides.items() if side == "heldout"}
