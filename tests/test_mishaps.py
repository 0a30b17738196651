"""A seeded walk through a project's life, with mishaps. The people and the provider are simulated.

After every step nothing finished has gone, each key follows from its evidence, and each held-out
score has its line in the ledger.
"""

import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from sqlmodel import col, select

from keyvalidation.intake.redaction import policy
from keyvalidation.people import directory
from keyvalidation.store import tables
from support import record_walk
from support.criteria_walk import CriteriaWalk
from support.model_server import adds_correctly, error, reply
from support.record_walk import RecordWalk
from support.shell import read_lines, sums
from support.steps_walk import StepsWalk

STEPS = 96
WAIVERS = [
    part for gate in ("agreement", "strata", "settled", "vote") for part in ("--waive", gate)
]
# People's later decision changes a verdict, and not what the rules made of the reply.
_AS_IT_WAS_SCORED = tables.Score.pool
PAIRS = [{"id": f"p{n}", "input": f"What is {n}?", "a": "one", "b": "two"} for n in range(6)]


@pytest.fixture(autouse=True)
def seeded_secrets(monkeypatch):
    """People's handles order their queues, and the redaction's salt is in every prompt."""
    draws = random.Random(0)
    seeded = SimpleNamespace(token_hex=lambda size: draws.randbytes(size).hex())
    for module in (directory, policy):
        monkeypatch.setattr(module, "secrets", seeded)


class Walk:
    """It keeps its own account of what was said and finished, to hold the project against."""

    def __init__(self, ak, server, seed):
        self.ak, self.server, self.random = ak, server, random.Random(seed)
        self.imported, self.items, self.erased = 0, [], set()
        self.labels, self.excluded, self.decided = {}, set(), {}
        self.versions, self.finished, self.whole_names = [], set(), set()
        self.held_out_candidates, self.judged = set(), 0
        self.done = Counter()
        ak.models(server.url, "v1", "v2", "v3", "m", "j", extra="retries = 0")
        ak("task", "add", "t", "--kind", "answer", "--annotators", 3)
        ak.task(PAIRS, name="pairs", kind="pairwise")
        for step in (self.add_items, self.label, self.label, self.label, self.label):
            step()

    def command(self, *arguments):
        """Its output, or None if it was refused. A fault raises."""
        result = self.ak.run(*arguments, "--json")
        assert result.code in (0, 1, 2) and "fault in answerkey" not in result.err, result.err
        return result.json if result.out.strip() and "error" not in result.json else None

    def provider(self, answer):
        """For one command it is sound, or fails now and then, or is down."""
        share = self.random.choice([0, 0, 0.3, 1])
        fault = self.random.choice(
            [
                lambda call: error(500),
                lambda call: error(401),
                lambda call: reply(call, "ANS", "error"),
            ]
        )
        failing = {n for n in range(self.imported + len(PAIRS)) if self.random.random() < share}
        self.server.answer = lambda call: (fault if call.number in failing else answer)(call)

    def add_items(self):
        rows = [{"id": row["id"], "input": row["input"]} for row in sums(6, self.imported)]
        self.ak.add(rows)
        self.imported += len(rows)
        self.items += [row["id"] for row in rows]
        return True

    def label(self):
        counts = Counter(who for _, who in self.labels)
        who = min(
            (each for each in "uvwxyz" if each not in self.excluded),
            key=lambda each: counts[each] > 0 and self.random.random() + 1,
        )
        new = {
            (item, who): str(2 * int(item[1:]) + (self.random.random() < 0.2))
            for item in self.items
            if (item, who) not in self.labels
        }
        if new:
            self.ak.labels(*((*slot, value) for slot, value in new.items()))
        self.labels |= new
        return new

    def exclude(self):
        if len(self.excluded) < 3:
            who = self.random.choice(sorted({who for _, who in self.labels} - self.excluded))
            self.excluded.add(who)
            return self.ak("people", "exclude", who, "t", "--reason", "careless")
        return None

    def majority(self):
        return self.ak("resolve", "t", "--majority")["resolved"]

    def decide(self):
        item = self.random.choice(self.items)
        key = self.decided[item] = self.random.choice([None, "7", str(2 * int(item[1:]))])
        line = (item, key or "", "correct" if key else "drop", f"reason {self.done.total()}")
        return self.ak.decide(line, header=("item", "label", "action", "reason"))

    def vote(self):
        self.provider(adds_correctly)
        return self.command("vote", "t", "--models", "v1,v2,v3")

    def freeze(self):
        made = self.command("freeze", "t", *WAIVERS, "--reason", "a test", "--heldout", 0.4)
        if made and made["changed"]:
            self.versions.append(self.ak.root / "datasets/t" / f"v{made['version']}")
            for split in ("dev", "heldout"):
                for row in read_lines(self.versions[-1] / f"{split}.jsonl"):
                    assert row["key"] == self.key_by_account(row["id"])
        return made

    def run(self, *flags):
        self.provider(
            lambda call: adds_correctly(call) if call.number % 3 else f"{2 * call.number} or 1"
        )
        system = self.random.choice(["Be brief.", "Be careful."])
        with (self.ak.root / "answerkey.toml").open("r+") as file:
            text = file.read().replace("Be brief.", system).replace("Be careful.", system)
            file.seek(0)
            file.write(
                text
                if system in text
                else text.replace("[models.m]", f'[models.m]\nsystem = "{system}"')
            )
            file.truncate()
        return self.scoring(system, "run", "--model", "m", *flags)

    def run_afresh(self):
        return self.run("--fresh")

    def decide_replies(self):
        """People find every open reply right, on either side of the split."""
        if not self.versions:
            return None
        path = self.ak.folder / f"open-{self.done.total()}-{self.random.random()}.jsonl"
        asked = ("audit", self.versions[-1], "--split", self.random.choice(["dev", "heldout"]))
        if not self.command(*asked, "--decide", "all", "--out", path, "--reason", "again"):
            return None
        lines = [each | {"correct": True} for each in read_lines(path)]
        return not lines or self.command(*asked, "--decisions", self.ak.file(path.name, lines))

    def trend(self):
        """It takes the board's score for a run of the newest version, if that is all that it covers."""
        if not self.versions or not (board := self.command("board", self.versions[-1])):
            return None
        found = self.ak("trend", "t", "--since", board["version"])
        for entry in (each for each in board["models"] if each["complete"]):
            assert entry["accuracy"] in [each["accuracy"] for each in found["runs"]]
        return self.ak("trend", "t")

    def upload(self):
        count, slip = self.random.choice([3, self.imported]), self.random.randrange(2)
        rows = [
            {"id": f"q{n}", "model": "m", "reply": f"ANSWER: {2 * n + slip}"} for n in range(count)
        ]
        return self.scoring(slip, "score", "--replies", self.ak.file("replies.jsonl", rows))

    def scoring(self, candidate, command, *flags):
        if not self.versions:
            return None
        folder, split = (
            self.random.choice(self.versions[-2:]),
            self.random.choice(["dev", "heldout"]),
        )
        found = self.command(command, folder, *flags, "--split", split, "--reason", "again")
        if found and split == "heldout":
            self.held_out_candidates.add((found["version"], candidate))
        return found

    def rescore(self):
        return self.versions and self.command("rescore", self.versions[-1])

    def judge(self):
        self.provider(lambda call: json.dumps({"reason": "simulated", "verdict": "A"}))
        return self.command(
            "judge", "pairs", "--models", "j", "--max-length", self.random.choice([1, 2, 50])
        )

    def verdict_file(self):
        line = (self.random.choice(PAIRS)["id"], "j", "tie")
        return self.command(
            "judge",
            "pairs",
            "--verdicts",
            self.ak.file("v.csv", [("item", "judge", "verdict"), line]),
        )

    def erase(self):
        item = self.items.pop(self.random.randrange(len(self.items)))
        self.erased.add(item)
        return self.ak("forget", "t", item)

    def key_by_account(self, item):
        """A person's decision, or else what most of the people who still count say."""
        if item in self.decided:
            return self.decided[item]
        said = Counter(
            value
            for (own, who), value in self.labels.items()
            if own == item and who not in self.excluded
        )
        return next((key for key, count in said.items() if count > max(said.total() / 2, 1)), None)

    def check(self):
        with self.ak.project.read() as session:
            self.check_keys(session)
            self.check_nothing_has_gone(session)
            self.check_ledger(session)
            erased = select(tables.Erasure.subject)
            assert not session.exec(
                select(tables.Reply).where(col(tables.Reply.subject).in_(erased))
            ).all()

    def check_keys(self, session):
        for name, row in session.exec(select(tables.Item.name, tables.Row).join(tables.Row)):
            if row.key is not None or name in self.decided:
                assert row.key == self.key_by_account(name), name

    def check_nothing_has_gone(self, session):
        names = dict(session.exec(select(tables.Item.id, tables.Item.name)).all())
        finished, whole_names = set(), set()
        for run in session.exec(select(tables.Run)).all():
            own = (tables.Score.run_id == run.id, tables.Score.verdict != "failed")
            verdicts = frozenset(
                session.exec(select(tables.Score.row, _AS_IT_WAS_SCORED).where(*own))
            )
            if len(verdicts) == run.rows:
                finished.add(("run", run.dataset, run.split, verdicts))
                if not run.shelved:
                    whole_names.add((run.dataset, run.split, run.name))
        for each in session.exec(
            select(tables.Judgement).where(col(tables.Judgement.value).is_not(None))
        ):
            finished.add((names[each.item_id], "verdict", each.judge_id, each.part))
        for each in session.exec(select(tables.Vote).where(col(tables.Vote.reply_id).is_not(None))):
            finished.add((names[each.item_id], "vote", each.voter, each.reply_id))
        for each in session.exec(select(tables.Decision).where(tables.Decision.method == "file")):
            finished.add((names[each.item_id], "decision", each.key, each.reason, each.voided_by))
        assert {each for each in self.finished if each[0] not in self.erased} <= finished
        assert self.whole_names <= whole_names
        self.finished, self.whole_names = finished, whole_names
        shown = select(tables.Judgement).join(tables.Judge).where(~col(tables.Judge.shelved))
        judged = sum(each.value is not None for each in session.exec(shown))
        assert judged >= self.judged
        self.judged = judged

    def check_ledger(self, session):
        uses = Counter(
            session.exec(select(tables.HeldoutUse.version).where(tables.HeldoutUse.detail == "m"))
        )
        assert uses >= Counter(version for version, _ in self.held_out_candidates)
        versions = {
            each.manifest["digest"]: each.number for each in session.exec(select(tables.Version))
        }
        scored = session.exec(select(tables.Run.dataset).where(tables.Run.split == "heldout"))
        assert all(uses[versions[each]] for each in scored)


SHARES = {
    "add_items": 1,
    "label": 4,
    "exclude": 1,
    "majority": 2,
    "decide": 2,
    "vote": 2,
    "freeze": 4,
    "run": 4,
    "run_afresh": 1,
    "decide_replies": 2,
    "trend": 1,
    "upload": 3,
    "rescore": 1,
    "judge": 2,
    "verdict_file": 1,
    "erase": 1,
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_no_mishap_loses_finished_work_or_parts_a_key_from_its_evidence(ak, server, seed):
    walk = Walk(ak, server, seed)
    steps = list(Counter(SHARES).elements()) * (STEPS // sum(SHARES.values()))
    walk.random.shuffle(steps)
    for step in steps:
        walk.done[step] += bool(getattr(walk, step)())
        walk.check()
    assert all(walk.done.values()), walk.done
    assert walk.whole_names and walk.held_out_candidates


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_the_record_holds_through_renames_edits_decisions_and_undoing(ak, seed):
    walk = RecordWalk(ak, seed)
    walk.walk(sum(record_walk.SHARES.values()) * 2)
    assert walk.done["and back"] and len(+walk.done) > len(record_walk.SHARES) * 0.8, walk.done


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_criteria_and_their_judges_hold_through_the_same(ak, server, seed):
    walk = CriteriaWalk(ak, seed, server)
    walk.walk(sum(walk.shares.values()) * 2)
    assert walk.done["and back"] and len(+walk.done) > len(walk.shares) * 0.8, walk.done


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_steps_follow_their_runs_through_reviews_renames_freezes_and_undoing(ak, seed):
    walk = StepsWalk(ak, seed)
    walk.walk()
    assert walk.done["make_steps"] > 5 and len(+walk.done) > 6, walk.done
