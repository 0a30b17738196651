"""A simulated reviewer who fills in a form at random, and a model of what they mean.

The model follows the page's own help. From the page it takes only which item is on screen.
"""

import json
import random
from collections import Counter
from copy import deepcopy

from playwright.sync_api import expect

from support.bench import REACTION_MS, Bench
from support.forms import KEYED_FORM, form_task
from support.shell import texts

ORDER = ("correct", "grounded", "where", "problem", "reference")
WHEN = {"where": "grounded", "problem": "correct", "reference": "correct"}  # that one is "no"
PROBLEMS = ("invented a fact", "misread the context", "missed the question")
SENTENCES = ("First 😀 part.", "第二句。", "Last part.")
RESPONSE = " ".join(SENTENCES)
LOOK = """() => {
  const forms = [...document.querySelectorAll(".ak-form")];
  return [forms.map((each) => !each.hidden), forms.findIndex((each) => each.matches(".ak-asking"))];
}"""


class RandomReviewer:
    def __init__(self, studio, seed, actions, outage_every=200):
        self.app, self.random, self.counts, self.log = (
            studio.app,
            random.Random(seed),
            Counter(),
            [],
        )
        form_task(
            studio.ak,
            KEYED_FORM,
            texts(30 + actions // 3, response=RESPONSE),
            name=(task := studio.name("form")),
        )
        self.page, _ = studio.person()
        self.page.goto(f"{self.app.url}/?task={task}")
        self.bench = Bench(studio.ak, self.page, task, None)
        self.meant, self.work, self.places = {}, {}, {}
        self.is_down = False
        self._arrive()
        for step in range(actions):
            self._step(step % outage_every - outage_every // 2)
        self._restart()

    def check(self):
        """Compare the export with the model, and return the number of cards."""
        expect(self.bench.status).not_to_contain_text("waiting")
        stored = {}
        for line in self.bench.ak.exported(name=self.bench.task):
            value, question = line["label"], line["question"]
            if question in ("where", "problem"):
                value = {
                    each["text"] if question == "where" else each for each in json.loads(value)
                }
            stored.setdefault(line["item"], {}).update({question: value} if question else {})
        assert stored == self.meant
        return len(stored)

    @property
    def answers(self):
        return self.work.setdefault(self.name, {})

    @property
    def asked(self):
        return [each for each in ORDER if each not in WHEN or self.answers.get(WHEN[each]) == "no"]

    def _step(self, phase):
        if phase == 0:
            self.app.kill()
            self.is_down = True
            self.counts["outages"] += 1
        elif phase == 15:
            self._restart()
        weights = {
            self._answer: 14,
            self._mark: 10 * (self.question == "where"),
            self._click_a_choice: 2,
            self._enter: 4,
            self._previous: 2,
            self._finish: 1,
            self._skip: 0.5,
            self._back: 1 if self.bench.button("Back").is_enabled() else 0,
            self._reload: 0 if self.is_down else 0.6,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.log.append((self.name, self.question, action.__name__))
        action()
        self.counts[action.__name__.strip("_")] += 1
        expected = [[each in self.asked for each in ORDER], ORDER.index(self.question)]
        assert (self.bench.item, self.page.evaluate(LOOK)) == (self.name, expected), self.log[-12:]

    def _restart(self):
        if self.is_down:
            self.app.restart()
            self.is_down = False

    def _arrive(self, by_itself=True):
        if not self.page.locator(".ak-panel").count():
            self._restart()
            by_itself = True
        self.bench.ready()
        self.page.wait_for_timeout(REACTION_MS if by_itself else 0)
        self.name = self.bench.item
        has_draft = self.answers != self.meant.get(self.name, {})
        self.question = self.places[self.name] if has_draft else ORDER[0]

    def _leave(self):
        self.places[self.name] = self.question

    def _save(self, answers):
        self.meant[self.name], self.work[self.name] = deepcopy(answers), deepcopy(answers)
        self._arrive()

    def _go_on(self):
        later = [each for each in self.asked if ORDER.index(each) > ORDER.index(self.question)]
        if left := later or [each for each in self.asked if each not in self.answers]:
            self.question = left[0]
        else:
            self._save({each: self.answers[each] for each in self.asked})

    def _shortcut(self, key):
        needs_escape = self.question == "reference" or (key == "s" and "reference" in self.asked)
        self.bench.press(*["Escape"] * needs_escape, key)

    # The actions.

    def _answer(self):
        if self.question == "reference":
            self.bench.press("Control+a")
            self.answers["reference"] = self.random.choice(["sun", "p1 x", "Say 2.\n\nSo."])
            self.bench.type(self.answers["reference"])
        elif self.question == "problem" and self.random.random() < 0.8:
            self.bench.press(str((place := self.random.randrange(3)) + 1))
            ticks = self.answers.pop("problem", set()) ^ {PROBLEMS[place]}
            self.answers.update({"problem": ticks} if ticks else {})
        elif self.question in WHEN:
            self.bench.press("x")
            self.answers[self.question] = set()
            self._go_on()
        else:
            self.answers[self.question] = self.random.choice(["yes", "no"])
            self.bench.press("1" if self.answers[self.question] == "yes" else "2")
            self._go_on()

    def _mark(self):
        place = self.random.randrange(3)
        self.bench.press(*["ArrowDown"] * (place + 1), "1", "Escape")
        self.answers["where"] = self.answers.get("where", set()) | {SENTENCES[place]}

    def _click_a_choice(self):
        place, value = self.random.randrange(2), self.random.choice(["yes", "no"])
        self.page.locator(".ak-form").nth(place).get_by_role("button", name=value).click()
        self.question = ORDER[place]
        self.answers[self.question] = value
        self._go_on()

    def _enter(self):
        self.bench.press("Control+Enter" if self.question == "reference" else "Enter")
        if self.question in self.answers:
            self._go_on()

    def _previous(self):
        self._shortcut("p")
        self.question = self.asked[max(self.asked.index(self.question) - 1, 0)]

    def _finish(self):
        self.bench.button("Save the card").click()
        if lacking := [each for each in self.asked if each not in self.answers]:
            self.question = lacking[0]
        else:
            self._save({each: self.answers[each] for each in self.asked})

    def _skip(self):
        self._shortcut("s")
        self._save({})

    def _back(self):
        self._leave()
        self.bench.button("Back").click()
        self._arrive(by_itself=False)

    def _reload(self):
        self._leave()
        self.page.reload()
        self._arrive()
