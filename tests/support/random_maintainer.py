"""A simulated maintainer who also labels, and goes between their own rows and the desks at random.

The model follows docs/labelling.md. From the page it takes only which row is on screen.
"""

import random
from collections import Counter
from dataclasses import dataclass, field

from playwright.sync_api import expect

from keyvalidation.labeling.team import give_tasks
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import rows_where
from support.bench import REACTION_MS, Bench, Desk
from support.forms import form_task, give
from support.kinds import KINDS, NUMBERS
from support.shell import texts

SAVING = "**/api/{save,decide,undo}"
WORDS = ["dog", "we", "sad", "ask", "quiz", "keep", "zoo"]  # their letters are the desk's shortcuts
FAULTED = {"correct": "no", "grounded": "no", "where": "[]", "problem": "refused"}


@dataclass
class DeskModel:
    task: str
    stage: str
    widget: str  # written, one or card
    meant: dict = field(default_factory=dict)  # by row, its key or its answers, and the reason
    decided: list = field(default_factory=list)
    texts: dict = field(default_factory=dict)  # by row, what is typed and not saved
    reasons: dict = field(default_factory=dict)


class RandomMaintainer:
    def __init__(self, studio, seed, actions):
        self.studio, self.random = studio, random.Random(seed)
        self.counts, self.log, self.labels, self.is_cut_off = Counter(), [], {}, False
        self.page, name = studio.person("maintainer")
        size, own = 10 + actions // 3, studio.name("own")
        self.models = [
            DeskModel(studio.waiting_rows(NUMBERS, "dispute", size), "dispute", "written"),
            DeskModel(studio.waiting_rows(NUMBERS, "review", size), "review", "written"),
            DeskModel(studio.waiting_rows(KINDS["label"], "dispute", size), "dispute", "one"),
            DeskModel(self._disputed_cards(size), "dispute", "card"),
        ]
        KINDS["answer"].add_task(studio.ak, own, size)
        give_tasks(studio.ak.project, name, [own])
        self.bench = Bench(studio.ak, self.page, own, KINDS["answer"])
        self._go_to(self.models[0])
        for _ in range(actions):
            self._step()

    def check(self):
        """Compare the record with the model, and return the number of labels and decisions."""
        self._reconnect()
        self._go_to(None)
        assert self.bench.saved() == self.labels
        for model in self.models:
            self._go_to(model)
            expect(self.desk.status).not_to_contain_text("waiting")
            expect(self.desk.banner).to_be_hidden()
            assert self._stored(model) == model.meant, model.task
        return len(self.labels) + sum(len(model.meant) for model in self.models)

    def _disputed_cards(self, size):
        ak, task = self.studio.ak, self.studio.name("form")
        form_task(ak, "rag", texts(size, response="It is so."), name=task)
        said = (("x", FAULTED), ("y", {"correct": "yes", "grounded": "yes"}))
        give(ak, *[(f"m{n}", *each) for n in range(size) for each in said], name=task)
        return task

    def _stored(self, model):
        found = {}
        with read_task(self.studio.ak.project, model.task) as (session, task):
            for row in rows_where(session, task):
                made = [
                    each for each in row.history if not each.voided_by and each.kind == "answer"
                ]
                if made:
                    keys = {each.question: each.key for each in made}
                    reason = made[0].reason if made[0].is_stated else ""
                    found[row.item.name] = (keys.get("", keys), reason)
        return found

    def _step(self):
        weights = {self._move: 2, self._reload: 0.5, self._cut_off_or_reconnect: 1.5}
        if model := self.model:
            weights |= {
                self._decide: 6,
                self._type: 3 * (model.widget == "written"),
                self._drop: 1.5,
                self._later: 1.5,
                self._undo: 2.5 * bool(model.decided),
                self._write_reason: 2,
                self._click_elsewhere: 1,
            }
        else:
            weights[self._label] = 8
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.log.append((model and model.task, self.item, action.__name__))
        action()
        self.counts[action.__name__.strip("_").replace("_", " ")] += 1
        if self.model:
            seen = (self.desk.item, self.page.get_by_label("Reason", exact=True).input_value())
            assert seen == (self.item, self.model.reasons.get(self.item, "")), self.log[-12:]

    def _go_to(self, model):
        self.model, url = model, self.studio.app.url
        if model:
            path = "review" if model.stage == "review" else "adjudicate"
            self.page.goto(f"{url}/{path}?task={model.task}")
            self.desk = Desk(self.studio.ak, self.page, model.task, None, None)
        else:
            self.page.goto(f"{url}/label?task={self.bench.task}")
        expect(self.page.locator(".ak")).to_be_visible()
        waiting = self.page.evaluate("Object.keys(localStorage).map((key) => key.split(':')[0])")
        self.counts["labels and decisions waiting"] += {"answerkey", "answerkey-desk"} <= {*waiting}
        self._arrive(by_itself=True)

    def _arrive(self, by_itself=False):
        if by_itself or not self.page.locator(".ak-panel").count():
            waits = self.page.get_by_text("until your decisions are saved").or_(
                self.page.locator(".ak-empty").filter(has_text="waiting for the server")
            )
            expect(self.page.locator(".ak-panel").or_(waits).first).to_be_visible()
            if waits.count():
                self._reconnect()
            self.bench.ready()
            self.page.wait_for_timeout(REACTION_MS)
        self.item = self.desk.item if self.model else self.bench.item
        assert self.item not in (self.model.meant if self.model else self.labels), self.log[-12:]

    def _reconnect(self):
        self.page.unroute(SAVING)
        self.is_cut_off = False

    def _shortcut(self, key):
        """Press the keys that the button shows."""
        cap = self.page.locator(f".ak kbd[data-key={key.upper()}]").first
        self.desk.press(*["Escape"] * cap.text_content().startswith("Esc"), key)

    def _gave(self, key):
        model = self.model
        model.meant[self.item] = (key, model.reasons.get(self.item, ""))
        model.decided.append(self.item)
        model.texts.pop(self.item, None)
        self._arrive()

    # The actions.

    def _move(self):
        self._go_to(self.random.choice([*self.models, None, None]))

    def _reload(self):
        self._go_to(self.model)

    def _cut_off_or_reconnect(self):
        if self.is_cut_off:
            self._reconnect()
        else:
            self.page.route(SAVING, lambda route: route.abort())
            self.is_cut_off = True

    def _label(self):
        self.labels[self.item] = (word := self.random.choice(WORDS), "")
        self.bench.type(f"{word}\n")
        self._arrive()

    def _type(self):
        word, typed = self.random.choice(WORDS), self.model.texts
        self.desk.type(word)
        typed[self.item] = typed.get(self.item, "") + word
        expect(self.desk.field).to_have_value(typed[self.item])

    def _decide(self):
        if self.model.widget == "card":
            return self._decide_card()
        place = self.random.randrange(2 if self.model.stage == "dispute" else 1)
        if self.model.widget == "one":
            self.desk.press(self.random.choice(["12", "qw"])[place])
            return self._gave("pq"[place])
        if self.random.random() < 0.3:
            self._shortcut("qw"[place])
            return self._gave(("1532", "1600")[place])
        self._type()
        self.desk.press("Enter")
        return self._gave(self.model.texts[self.item])

    def _decide_card(self):
        """The keys pass over the questions that only one person was asked, whose answers stand."""
        answers = {name: self.random.choice(["yes", "no"]) for name in ("correct", "grounded")}
        self.desk.type("".join("12"[each == "no"] for each in answers.values()))
        if answers["correct"] == "no":
            self.counts["corrections"] += 1
            self.desk.type(word := self.random.choice(WORDS))
            self.desk.press("Control+Enter")
            answers["reference"] = word
        self._gave(answers)

    def _drop(self):
        self._shortcut("d")
        self._gave(None)

    def _later(self):
        self._shortcut("s")
        self._arrive()

    def _undo(self):
        self._shortcut("z")
        del self.model.meant[item := self.model.decided.pop()]
        self._arrive()
        assert self.item == item, self.log[-12:]

    def _write_reason(self):
        self._shortcut("n")
        self.desk.type(f"{(word := self.random.choice(WORDS))}\n")
        self.model.reasons[self.item] = self.model.reasons.get(self.item, "") + word

    def _click_elsewhere(self):
        self.desk.press("Escape")
        self.desk.click_item()
