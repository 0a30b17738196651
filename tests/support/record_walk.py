"""A seeded walk through all that people can do to a task. The people and the models are simulated.

`tests/support/record_rules.py` has what must hold after each step.
"""

import json
import random
import secrets
from collections import Counter
from contextlib import suppress
from functools import partial

from keyvalidation.analysis.deciding.desk import decide_answer, read_answer_queue
from keyvalidation.datasets.freeze import freeze
from keyvalidation.datasets.gates import GATES
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.decisions import desk, in_bulk, undo
from keyvalidation.decisions.cards import decide_card
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import ReadOptions
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest
from keyvalidation.labeling import label_changes, team
from keyvalidation.labeling.guidelines import revise_guideline
from keyvalidation.labeling.label_files import import_labels
from keyvalidation.labeling.queue.assigning import assign_items
from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.labeling.rounds import open_round, start_round
from keyvalidation.labeling.tasks import add_task
from keyvalidation.projects import backups, imports
from keyvalidation.projects.erasure.forgetting import forget
from keyvalidation.projects.erasure.redacting import redact
from keyvalidation.projects.items import import_items, sample_task
from keyvalidation.projects.previews import preview
from keyvalidation.questions.forms import checked_form
from keyvalidation.rows import changes, editing
from keyvalidation.rows.story import open_held_out
from keyvalidation.store.database import DatabaseFault
from keyvalidation.store.project import open_project
from keyvalidation.validation.challenges import spot_check
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from support.forms import GOODS
from support.media import picture
from support.record_rules import Meanings, Rules, current_task

NAMES = ("red", "green", "blue", "amber", "plum")
PEOPLE = ("xan", "yul", "zed")
KINDS = ("label", "form", "multilabel")
SHARES = {
    "import_more": 2,
    "undo_import": 2,
    "import_again": 2,
    "import_without_pictures": 1,
    "group_by": 1,
    "import_by_codes": 2,
    "label_file": 8,
    "take_cards": 3,
    "save_cards": 4,
    "rename": 4,
    "merge": 2,
    "unmerge": 2,
    "add_label": 2,
    "remove_label": 1,
    "edit": 3,
    "undo_edit": 3,
    "exclude": 1,
    "include": 2,
    "majority": 3,
    "at_a_desk": 12,
    "undo_at_a_desk": 3,
    "open_held_out_rows": 1,
    "correct": 2,
    "change_rows": 3,
    "undo_decision": 1,
    "spot_check": 1,
    "revise": 2,
    "new_round": 2,
    "open_round": 2,
    "undo_any": 4,
    "vote": 4,
    "freeze": 2,
    "decide_replies": 2,
    "back_up_and_restore": 1,
    "forget": 1,
    "redact": 2,
}


class RecordWalk:
    kinds, shares, rules_class = KINDS, SHARES, Rules

    def __init__(self, ak, seed):
        self.ak, self.random = ak, random.Random(seed)
        self.kind = self.kinds[seed % len(self.kinds)]
        self.question = "colour" if self.kind == "form" else None
        form = self.form_with(NAMES[:3], False) if self.question else None
        add_task(ak.project, "t", self.kind, NAMES[:3], pilot=4 if seed % 2 else None, form=form)
        self.tokens = {name: ak.token(name) for name in PEOPLE} | {
            "lead": ak.token("lead", "maintainer")
        }
        self.meanings = Meanings(NAMES[:3], self.question)
        self.rules, self.done = self.rules_class(ak, self.meanings), Counter()
        self.files, self.cards, self.actions = [], [], []
        for step in ("import_more", "import_more", "label_file", "label_file"):
            self.take(step)

    def questions(self, labels):
        fix = {"kind": "answer", "key": True, "otherwise": "response"}
        return [
            {"name": "right", "kind": "label", "labels": ["yes", "no"]},
            {"name": "colour", "kind": "multilabel", "labels": labels, "when": {"right": "no"}},
            {"name": "fix", "when": {"right": "no"}, **fix},
        ]

    def form_with(self, labels, is_longer):
        more = [{"name": "polite", "kind": "label", "labels": ["yes", "no"]}]
        return checked_form({"questions": self.questions(labels) + more * is_longer})

    def walk(self, steps):
        names, every = [], [*Counter(self.shares).elements()]
        for _ in range(steps):
            names = names or self.random.sample(every, len(every))
            self.take(names.pop())

    def take(self, step):
        """A step that is refused changes nothing."""
        try:
            self.done[step] += getattr(self, step)() is not False
        except DatabaseFault:
            raise
        except AnswerkeyError:
            self.rules.require_as_before()
        else:
            self.rules.check()

    def there_and_back(self, act, take_back):
        """Do an act, and now and then undo it at once, which must leave all as it was."""
        result = act()
        if self.random.random() < 0.4:
            self.rules.note_meanings()
            take_back(result)
            self.rules.require_as_before()
            self.done["and back"] += 1
        return result

    def listed(self, act):
        """Do an act that `undo` lists. Its preview changes nothing, and is true."""
        earlier, before = (
            {each.number for each in undo.list_acts(self.project, "t")},
            self.meanings.copy(),
        )
        foreseen = preview(self.project, "t", act)
        self.rules.require_as_before()

        def do():
            act(self.project)
            assert foreseen.after == self.rules.counts()
            made = [
                each.number
                for each in undo.list_acts(self.project, "t")[:1]
                if each.number not in earlier
            ]
            self.meanings.follow(current_task(self.ak), foreseen.result, made, before)
            return made

        return bool(self.there_and_back(do, lambda made: [self.undo(each) for each in made]))

    def undo(self, number):
        undo.undo_act(self.project, "t", number)
        self.meanings.take_back(number)

    @property
    def project(self):
        return self.ak.project

    def person(self, name):
        return self.project.signed_in(self.tokens[name])

    def item(self):
        return self.random.choice(self.rules.items or ["none"])

    def labels(self):
        return list(current_task(self.ak).about(self.question).scheme.labels)

    def value(self, choices, number):
        """People mostly agree, on what the item's number says."""
        usual = sorted(choices)[number % len(choices)]
        return usual if self.random.random() < 0.7 else self.random.choice(choices)

    def answers(self, number, questions):
        """`questions` gives the labels on offer, by name."""
        given = {name: self.value(labels, number) for name, labels in questions.items() if labels}
        if not self.question:
            return given
        if given["right"] == "yes":
            return {name: each for name, each in given.items() if name != "colour"}
        return given | {"fix": f"{number + self.random.choice([50, 50, 50, 70])} days"}

    def import_more(self):
        return len(self.files) < 5 and self.import_file(self.next_file())

    def next_file(self):
        start = 4 * len(self.files)
        rows = [
            {"id": f"r{n}", "input": f"How long for {GOODS[n]}?", "response": f"{n + 10} days"}
            | ({"context": f"From {GOODS[n]}@example.org, order {n}"} if n % 3 else {})
            | {"pair": n % 10, "date": f"2026-03-{n + 1:02}"}
            | ({"key": self.value(self.labels(), n)} if n % 4 == 0 and not self.question else {})
            | {"image": self.ak.file(f"{n % 7}.png", picture(n % 7)).name if n % 3 == 1 else ""}
            for n in range(start, start + 4)
        ]
        self.files.append(rows)
        return rows

    def import_file(self, rows, group=None, image="image"):
        """The file's keys are in the names of today, if their labels are still on offer."""
        rows = [self.meanings.in_todays_names(row, self.labels()) for row in rows]
        file = InputFile(self.ak.file("items.jsonl", rows))
        import_items(self.project, "t", ImportRequest(file, group=group, images=[image]))
        sample_task(self.project, "t", SampleRequest(None))

    def import_again(self):
        return self.import_file(self.random.choice(self.files))

    def import_without_pictures(self):
        """Only a file that is in already, so that no item may come of it."""
        rows = self.random.choice(self.files)
        if not {row["id"] for row in rows} <= (before := set(self.rules.items)):
            return False
        self.import_file(rows, image="none")
        self.rules.check()
        assert set(self.rules.items) == before
        return None

    def import_by_codes(self):
        """The last import's map reads its file as before, though a label has since changed."""
        if self.question or len(self.files) > 4:
            return False
        first, *rest = self.next_file()
        codes = {"c": self.meanings.in_todays_names(first, self.labels())["key"]}
        path = self.ak.file("coded.jsonl", [first | {"key": "c"}, *rest])
        request = ImportRequest(InputFile(path, ReadOptions(maps=codes)), images=["image"])
        import_items(self.project, "t", request)
        sample_task(self.project, "t", SampleRequest(None))
        self.rules.check()
        self.take(self.random.choice(["rename", "merge"]))
        again = self.ak("import", "t", path)
        assert (again["imported"], again["duplicates"]) == (0, 4)
        return None

    def group_by(self):
        return self.import_file(
            self.random.choice(self.files), self.random.choice(["pair", "none"])
        )

    def undo_import(self):
        found = [each for each in imports.list_imports(self.project, "t") if not each.undone]
        if not found:
            return False
        rows, number = self.rules.snapshot["rows"], self.random.choice(found).number
        imports.undo_import(self.project, "t", number)
        self.rules.check()
        gone = rows.keys() - self.rules.snapshot["rows"].keys()
        if gone and self.random.random() < 0.5:
            self.import_file([row for file in self.files for row in file if row["id"] in gone])
            self.rules.require_work_is_back({name: rows[name] for name in gone})
        return None

    def label_file(self):
        task = current_task(self.ak)
        questions = {name: list(own.scheme.labels) for name, own in task.questions.items()}
        lines = [
            (item, who, name, value)
            for who in self.random.sample(PEOPLE, self.random.choice([1, 2, 2]))
            for item in self.rules.items
            if self.random.random() < 0.7
            for name, value in self.answers(int(item[1:]), questions).items()
        ]
        path = self.ak.file("labels.csv", [("item", "annotator", "question", "label"), *lines])
        return self.listed(
            partial(import_labels, task_name="t", file=InputFile(path), source="simulated")
        )

    def take_cards(self):
        """The labels wait in a browser, whatever is renamed or revised meanwhile."""
        who = self.random.choice(PEOPLE)
        for card in assign_items(self.person(who), "t", 3).cards:
            forms = {each.name: each.form for each in card.questions} or {"": card.form}
            given = self.answers(
                card.id,
                {
                    name: [each.value for each in form.choices if form.widget != "written"]
                    for name, form in forms.items()
                },
            )
            passed = self.random.choice([None] * 6 + ["skipped", "ambiguous"])
            value = None if passed else json.dumps(given) if self.question else given[""]
            fields = {"card": card.id, "value": value, "passed": passed, "offered": card.guideline}
            self.cards.append((who, fields, self.meanings.of(given.get(self.question or ""))))

    def save_cards(self):
        cards, self.cards = self.cards, []
        for who, fields, meant in cards:
            save = Save(
                receipt=secrets.token_hex(8),
                guideline=current_task(self.ak).guideline.version,
                **fields,
            )
            if save_labels(self.person(who), "t", [save, save]).saved:
                self.rules.note_meanings(None if fields["passed"] else meant)
        return bool(cards)

    def change_label(self, change, *names):
        return self.listed(lambda project: change(project, "t", *names, question=self.question))

    def unused_name(self):
        return self.random.choice(
            [each for each in (*NAMES, "teal") if each not in self.labels()] or ["red"]
        )

    def rename(self):
        return self.change_label(
            partial(label_changes.rename_label, may_merge=False),
            self.random.choice(self.labels()),
            self.unused_name(),
        )

    def merge(self):
        return self.change_label(label_changes.rename_label, *self.random.sample(self.labels(), 2))

    def add_label(self):
        return self.change_label(label_changes.add_label, self.unused_name())

    def remove_label(self):
        return self.change_label(label_changes.remove_label, self.labels()[-1])

    def unmerge(self):
        listed = undo.list_acts(self.project, "t")
        undo.undo_merge(self.project, "t")
        (number,) = {each.number for each in listed} - {
            each.number for each in undo.list_acts(self.project, "t")
        }
        self.meanings.take_back(number)

    def edit(self):
        item, text = self.item(), f"And for {self.random.getrandbits(48):x}?"
        keeps = self.random.random() < 0.5
        edit = partial(editing.edit_item, self.project, "t", item, {"input": text}, "a typo", keeps)
        self.there_and_back(edit, lambda _: editing.undo_edit(self.project, "t", item))

    def undo_edit(self):
        """Undoing an undo makes the edit again."""
        again = partial(
            editing.undo_edit,
            self.project,
            "t",
            self.random.choice(self.rules.edited() or ["none"]),
        )
        self.there_and_back(again, lambda _: again())

    def exclude(self):
        who = self.random.choice(PEOPLE)
        exclude = partial(team.exclude_person, self.project, "t", who, "careless")
        self.there_and_back(exclude, lambda _: team.include_person(self.project, "t", who))

    def include(self):
        return bool(
            [
                team.include_person(self.project, "t", each)
                for each in team.list_exclusions(self.project, "t")
            ]
        )

    def majority(self):
        return self.listed(partial(in_bulk.resolve_by_majority, task_name="t"))

    def desks(self):
        return ["dispute", "review"]

    def open_held_out_rows(self):
        open_held_out(self.person("lead"), "t", None, "to decide them")

    def answers_on(self, card):
        """What the card starts with, or now and then any answer that it offers."""
        answers = {}
        for each in card.questions:
            offered = [one.value for one in each.opinions if one.value]
            offered += [one.value for one in each.form.choices if each.form.widget == "one"]
            keeps = not offered or (each.is_settled and self.random.random() < 0.8)
            answers[each.name] = each.value if keeps else self.random.choice(offered)
        return answers

    def at_a_desk(self):
        lead, receipt, desks = self.person("lead"), secrets.token_hex(8), self.desks()
        for name in self.random.sample(desks, len(desks)):
            if waiting := read_review_queue(lead, "t", name).items:
                break
        else:
            return False
        row = self.random.choice(waiting)
        offered = [
            each.value for each in (*row.labels, *row.votes, *row.form.choices) if each.value
        ]
        key = self.random.choice([*offered, *offered, *(one.name for one in row.questions), None])
        act = partial(
            desk.decide_row,
            lead,
            "t",
            row.item,
            key,
            self.random.choice(["", "plain"]),
            row.version,
            receipt,
            desk=name,
        )
        if row.questions and key is not None:
            given = (self.answers_on(row), "plain", row.version, receipt)
            act = partial(decide_card, lead, "t", row.item, *given)
        if row.can_ask_another and self.random.random() < 0.3:
            act = partial(desk.send_to_another_annotator, lead, "t", row.item, row.version, receipt)
        self.actions.append((row.item, receipt))
        self.there_and_back(
            lambda: (act(), act()), lambda _: undo.undo_action(lead, "t", row.item, receipt)
        )
        self.done[f"at the desk {name}"] += 1
        return None

    def undo_at_a_desk(self):
        return bool(self.actions) and undo.undo_action(
            self.person("lead"), "t", *self.actions.pop(self.random.randrange(len(self.actions)))
        )

    def correct(self):
        item = self.item()
        key = (
            f"{self.random.randrange(10, 30)} days"
            if self.question
            else self.random.choice(self.labels())
        )
        correct = partial(changes.correct_key, self.project, "t", item, key, "it was wrong")
        self.there_and_back(
            correct, lambda _: changes.undo_decision(self.project, "t", item, "a slip")
        )

    def undo_decision(self):
        decided = [
            name for name, row in self.rules.snapshot["rows"].items() if row["why"] == "resolution"
        ]
        changes.undo_decision(self.project, "t", self.random.choice(decided or ["none"]), "a slip")

    def change_rows(self):
        action, chosen = (
            self.random.choice(["drop", "restore", "review"]),
            [self.item() for _ in range(3)],
        )
        change = partial(
            changes.change_rows, task_name="t", action=action, chosen=chosen, reason="the same"
        )
        is_in_bulk = action == "drop" and change(self.project, dry_run=True).rows > 1
        return self.listed(change) if is_in_bulk else change(self.project)

    def spot_check(self):
        spot_check(self.project, "t", 1)

    def revise(self):
        task, labels = current_task(self.ak), self.random.sample(NAMES, 3)
        other = {"labels": labels}
        if self.question:
            labels = self.random.choice([labels, self.labels()])
            other = {"form": self.form_with(labels, "polite" not in task.questions)}
        text = {"text": self.random.choice(["Be fair.", "Be strict."])}
        rows = self.random.choice([None, None, "same", "fresh"])
        fields = self.random.choice([text, other]) | {"new_round": rows, "confirmed": True}
        return self.listed(partial(revise_guideline, task_name="t", **fields))

    def new_round(self):
        rows, size = self.random.choice(["fresh", "same", "all"]), self.random.choice([None, 5])
        return self.listed(partial(start_round, task_name="t", rows=rows, size=size))

    def open_round(self):
        open_round(self.project, "t")

    def undo_any(self):
        found = undo.list_acts(self.project, "t")[:4]
        return bool(found) and self.undo(self.random.choice(found).number)

    def replies(self, *models):
        """Most give the key. Some hedge, which leaves them to people."""
        lines = []
        for name, row in self.rules.snapshot["rows"].items():
            key = (
                ", ".join(json.loads(row["key"]))
                if self.kind == "multilabel" and row["key"]
                else row["key"]
            )
            other = "some days or none" if self.question else self.random.choice(self.labels())
            for model in models:
                said = f"ANSWER: {key}" if self.random.random() < 0.6 else f"It is {other}"
                lines.append({"id": name, "model": model, "reply": said, "simulated": True})
        return self.ak.file("replies.jsonl", lines)

    def vote(self):
        voters = ("v1", "v2", "v3")
        hold_vote(self.project, "t", VoteRequest(voters, InputFile(self.replies(*voters))))

    def freeze(self):
        """It waits a while, since an import with a frozen row can no longer be undone."""
        if self.done.total() < 40:
            return False
        made = freeze(self.project, "t", FreezeRequest(0.2, waive=GATES, reason="a test"))
        self.rules.check_frozen(made.path)
        self.ak.run("score", made.path, "--replies", self.replies("m"))
        return None

    def decide_replies(self):
        if not list_versions(self.project, "t"):
            return False
        lead, dataset, receipt = (
            self.person("lead"),
            open_version(self.project, "t"),
            secrets.token_hex(8),
        )
        if not (cards := read_answer_queue(lead, dataset, QueueOrder()).cards):
            return False
        name, value = self.random.choice(cards).item, self.random.choice(["right", "not right"])
        self.actions.append((name, receipt))
        decide = partial(decide_answer, lead, dataset, name, value, receipt)
        return self.there_and_back(decide, lambda _: undo.undo_action(lead, "t", name, receipt))

    def back_up_and_restore(self):
        """The walk goes on in the restored project."""
        path, folder = self.ak.folder / "backup.zip", self.ak.folder / secrets.token_hex(4)
        board = self.rules.board()
        backups.back_up(self.project, path)
        backups.restore(path, folder)
        self.project.database.close()
        self.ak.root, self.ak.project = folder, open_project(folder)
        self.rules.require_as_before()
        assert self.rules.board() == board

    def forget(self):
        item = self.item()
        forget(self.project, "t", [item], None, dry_run=False)
        with suppress(StopIteration):
            file = next(file for file in self.files if any(row["id"] == item for row in file))
            file[:] = [row for row in file if row["id"] != item]

    def redact(self):
        """Each time it takes something else, so that it comes at every stage of a row's life."""
        patterns = [[rf"order (?:{self.random.randrange(20)})\b"], [self.random.choice(GOODS[:20])]]
        kinds, patterns = self.random.choice([(["email"], []), *(([], each) for each in patterns)])
        act = partial(redact, self.project, "t", kinds, patterns)
        foreseen, board = act(dry_run=True), self.rules.board()
        self.rules.require_as_before()
        assert act(dry_run=False) == foreseen
        self.rules.require_as_before(but_for_text=True)
        self.rules.require_nowhere(patterns[0] if patterns else r"\w@example")
        assert self.rules.board() == board and not act(dry_run=True).items
