"""A simulated annotator who does things at random, and a model of what they mean by them.

The model follows the page's own help. From the page it takes only which item is on screen, and
whether there is one to go back to.
"""

import random
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from playwright.sync_api import Error, expect

from keyvalidation.hashing import canonical
from support.bench import REACTION_MS, Bench
from support.kinds import KINDS, MANY

OUTAGE_SECONDS = 6
KEPT_AFTER_RELOAD = 30
ABSTENTION = "CANNOT BE DETERMINED"
NONE = "None of these"
PASSES = {
    "s": ("Skip", "skipped"),
    "f": ("Ambiguous", "ambiguous"),
    "u": ("Unanswerable", "unanswerable"),
}
REFUSED = "3,5"  # it could be a decimal or a list
WORDS = ["1532", "sun", "fun", "7", "x1", "north", "m2g", "?5", "unsure 21"]
LOOK = """() => ({
  item: /message (\\d+)\\./.exec(document.querySelector(".ak-panels").textContent)?.[1],
  text: document.querySelector(".ak-question :is(input, textarea)")?.value ?? "",
  note: document.querySelector("textarea").value,
  ticks: [...document.querySelectorAll(".ak-chosen span")].map((each) => each.textContent),
})"""


@dataclass(frozen=True)
class Work:
    """What the fields and the boxes of one card hold."""

    text: str = ""
    ticks: frozenset = frozenset()
    note: str = ""


@dataclass
class Item:
    meant: tuple | None = None  # the label or pass, and the note, that the export should have
    given: Work = Work()  # as it was last saved, or refused
    work: Work = Work()
    refused: bool = False
    in_note: bool = False  # a reload came in the middle of its note


@dataclass
class Task:
    bench: Bench
    items: dict = field(default_factory=dict)
    order: list = field(default_factory=list)  # the items that were given something
    had_refusal: bool = False


class RandomAnnotator:
    def __init__(self, studio, seed, actions, kinds=tuple(KINDS), outage_every=250):
        self.app, self.random, self.outage_every = studio.app, random.Random(seed), outage_every
        self.page, _ = studio.person()
        size = 30 + actions // 4
        benches = studio.benches([KINDS[name] for name in kinds], size, self.page)
        self.tasks = [Task(bench) for bench in benches]
        self.task, self.counts, self.log = self.tasks[-1], Counter(), []
        self.down_since = None
        self._arrive()
        for step in range(1, actions + 1):
            self._step(step)
        self._restart()

    @property
    def bench(self):
        return self.task.bench

    @property
    def kind(self):
        return self.bench.kind

    @property
    def item(self):
        return self.task.items.setdefault(self.name, Item())

    def check(self):
        """Compare the export and the headline with the model, and return the number of labels."""
        expect(self.bench.status).not_to_contain_text("waiting")
        for task in self.tasks:
            meant = {name: item.meant for name, item in task.items.items() if item.meant}
            assert task.bench.stored() == meant, task.bench.task
        is_all_saved = not any(
            item.refused or (item.work != item.given and (item.meant or task is not self.task))
            for task in self.tasks
            for item in task.items.values()
        )
        assert (self.bench.status.text_content() == "All saved") == is_all_saved
        return sum(bool(item.meant) for task in self.tasks for item in task.items.values())

    def _step(self, step):
        phase = step % self.outage_every - self.outage_every // 2
        if phase == 0:
            self.app.kill()
            self.down_since = time.monotonic()
            self.counts["outages"] += 1
        elif phase == 8 and self.down_since:
            self._wait_out_the_outage()
        elif phase == 24:
            self._restart()
        weights = {
            self._answer: 10,
            self._save: 5,
            self._pass: 2,
            self._say_none: 0 if self.kind.widget == "one" else 1,
            self._write_note: 3,
            self._back: 3 if self.bench.button("Back").is_enabled() else 0,
            self._forward: 4 if self.name in self.task.order else 0,
            self._click_elsewhere: 3,
            self._press_idle_key: 3,
            self._look_at_help: 1,
            self._reload: 0.6,
            self._switch_task: 0 if self.down_since else 1,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.log.append((step, self.kind.name, self.name, self.mode, action.__name__))
        action()
        self.counts[action.__name__.strip("_").replace("_", " ")] += 1
        self.counts["actions in an outage"] += bool(self.down_since)
        seen, work = self.page.evaluate(LOOK), self.item.work
        ticks = set(seen["ticks"]) if self.kind.widget == "any" else set()
        found = (f"m{seen['item']}", Work(seen["text"], frozenset(ticks), seen["note"]))
        assert found == (self.name, work), (found, self.name, work, self.log[-12:])

    # What follows keeps the model in step with the page.

    def _arrive(self):
        if not self.page.evaluate(LOOK).get("item"):
            if self.down_since:
                self._wait_out_the_outage()
                if not self.page.evaluate(LOOK).get("item"):
                    self.bench.type("1s2\n")  # with no item, keys mean nothing
                    self.counts["keys with no item"] += 4
                self._restart()
            self.bench.ready()
            self.page.wait_for_timeout(REACTION_MS)
        self.name = self.bench.item
        self.mode = "noting" if self.item.in_note else self._starting_mode
        self.item.in_note = False
        self.is_untouched = True
        self.replaces = self.item.work.text == self.item.given.text

    @property
    def _starting_mode(self):
        return "answering" if self.kind.has_field else "reading"

    def _wait_out_the_outage(self):
        left = OUTAGE_SECONDS - (time.monotonic() - self.down_since)
        self.page.wait_for_timeout(max(left, 0) * 1000)

    def _restart(self):
        if self.down_since:
            self._wait_out_the_outage()
            self.app.restart()
            self.down_since = None

    def _edit(self, **parts):
        self.item.work = replace(self.item.work, **parts)
        self.is_untouched &= "note" in parts

    def _gave(self, value, text="", ticks=frozenset()):
        item = self.item
        item.given = item.work = Work(text, ticks, item.work.note)
        item.refused = bool(re.fullmatch(r"3,5(\d|\d{3,})?", value))
        if not item.refused:
            item.meant = (value, item.work.note)
        self.task.had_refusal |= item.refused
        self.counts["refusals"] += item.refused
        if self.name not in self.task.order:
            self.task.order.append(self.name)
        self._arrive()

    def _end_note(self):
        """On an item that has its label, a finished note is saved at once."""
        item = self.item
        if self.mode == "noting" and item.work.note != item.given.note:
            if item.refused:
                return  # it waits for the label to be put right
            if item.meant:
                item.meant = (item.meant[0], item.work.note)
                item.given = replace(item.given, note=item.work.note)

    def _finish_note(self):
        if self.mode == "noting":
            self.bench.press("Enter")
            self._end_note()
            self.mode = self._starting_mode

    def _by_mouse(self):
        return self.random.random() < 0.3

    def _use(self, button, key):
        """Click a button, or press what it says."""
        if self._by_mouse():
            return self.bench.button(button).click()
        while self.mode != "reading":
            self._escape()
        return self.bench.press(*["Escape"] * self.kind.has_field, key)

    def _escape(self):
        self.bench.press("Escape")
        self._end_note()
        self.mode = self._starting_mode if self.mode == "noting" else "reading"

    # The actions.

    def _answer(self):
        self._finish_note()
        if self.kind.widget == "written":
            return self._type_answer()
        place, labels = self.random.randrange(3), self.kind.labels
        if self._by_mouse():
            self.page.locator(".ak-choices > *").nth(place).click()
        else:
            self.bench.type(f"{MANY[place]}\n" if self.kind.has_field else str(place + 1))
        if self.kind.widget == "any":
            self.mode = self._starting_mode
            return self._edit(ticks=(self.item.work.ticks - {NONE}) ^ {labels[place]})
        named = {"options": "ABC", "rating": "123", "pairwise": ["a", "b", "tie"]}
        return self._gave(named.get(self.kind.name, labels)[place])

    def _type_answer(self):
        is_whole = self.replaces or not self.item.work.text
        word = REFUSED if is_whole and self.random.random() < 0.3 else self.random.choice(WORDS)
        if self.mode == "reading" and not word[0].isdigit():
            self.bench.press("Enter")
        self.bench.type(word)
        self._edit(text=word if self.replaces else self.item.work.text + word)
        self.mode, self.replaces = "answering", False
        if self.random.random() < 0.5:
            self._save()

    def _save(self):
        self._finish_note()
        if self.is_untouched and (self.item.work.text or self.item.work.ticks):
            self.page.wait_for_timeout(REACTION_MS)  # they read what is there before saving it
        if self.kind.widget != "one" and self._by_mouse():
            self.bench.button("Save").click()
        else:
            self.bench.press(*["Enter"] * (2 if self.mode != self._starting_mode else 1))
            self.mode = self._starting_mode
        work = self.item.work
        if work.text:
            self._gave(work.text, text=work.text)
        elif work.ticks:
            self._gave(canonical(sorted(work.ticks - {NONE})), ticks=work.ticks)

    def _pass(self):
        key = self.random.choice(list(PASSES))
        self._use(PASSES[key][0], key)
        self._gave(PASSES[key][1])

    def _say_none(self):
        if self.kind.widget == "any":
            self._use(NONE, "x")
            self._gave("[]", ticks=frozenset({NONE}))
        elif self.kind.widget == "written":
            self._use("Cannot be determined", "x")
            self._gave(ABSTENTION, text=ABSTENTION)

    def _write_note(self):
        if self.mode != "noting":
            self._use("Note", "n")
            self.mode = "noting"
        word = (" " if self.item.work.note else "") + self.random.choice(WORDS)
        self.bench.type(word)
        self._edit(note=self.item.work.note + word)
        if self.random.random() < 0.5:
            self._finish_note()

    def _back(self):
        self._move(-1, "Back", "ArrowLeft")

    def _forward(self):
        self._move(1, "Forward", "ArrowRight")

    def _move(self, step, button, key):
        order, left = self.task.order, self.name
        place = (order.index(left) if left in order else len(order)) + step
        self._use(button, key)
        self._end_note()
        self._arrive()
        if self.task.had_refusal:  # after a reload, an item stands where it was first accepted
            assert self.name != left and (step > 0 or self.name in order), self.log[-12:]
        elif (
            min(place, place - step) < len(order) - KEPT_AFTER_RELOAD
        ):  # older ones may be left out
            assert (order.index(self.name) - place) * step >= 0, self.log[-12:]
        elif place < len(order):
            assert self.name == order[place], self.log[-12:]
        else:
            assert self.name not in order, self.log[-12:]

    def _click_elsewhere(self):
        target = self.random.choice(
            [".ak-panel .ak-text", ".ak-guideline", ".ak-progress", ".ak-panel h2"]
        )
        self.page.locator(target).first.click()

    def _press_idle_key(self):
        """These keys say nothing about an item."""
        keys = ["PageDown", "PageUp", "Shift", "Escape"]
        if self.mode == "reading" or (self.mode == "answering" and not self.item.work.text):
            keys += ["Space", "End"]
        key = self.random.choice(keys)
        if key == "Escape":
            self._escape()
        else:
            self.bench.press(key)

    def _look_at_help(self):
        self._use("Help", "?")
        self.bench.type("1s")
        self.bench.press("Escape")
        if self.mode == "reading":
            self.mode = self._starting_mode

    def _reload(self):
        url = self.page.url
        self.item.in_note = self.mode == "noting" and self.item.work != self.item.given
        if self.down_since:
            self._wait_out_the_outage()
            with suppress(Error):
                self.page.reload()
            self._restart()
            self.counts["reloads in an outage"] += 1
        try:
            self.page.goto(url)
        except Error as error:  # Chromium's error page reloads itself once the server is back
            if "interrupted by another navigation" not in error.message:
                raise
            self.page.wait_for_url(url)
        self.bench.ready()
        self._arrive()

    def _switch_task(self):
        others = [each for each in self.tasks if each is not self.task]
        weights = [4 if each.bench.kind.widget == "written" else 1 for each in others]
        (task,) = self.random.choices(others, weights)
        self.page.get_by_label("Task").select_option(task.bench.task)
        self._end_note()
        self.task = task
        self.bench.ready()
        self._arrive()
