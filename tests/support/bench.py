"""One served project, in which each test has tasks and people of its own, and its pages."""

import re
from contextlib import contextmanager
from itertools import count

from playwright.sync_api import expect

from keyvalidation.questions import KINDS
from keyvalidation.tasks.current import load_task
from keyvalidation.tasks.rows import rows_where
from keyvalidation.validation.challenges import challenge_keys
from support.app import AS_A_BROWSER, expect_saved
from support.forms import form_task

REACTION_MS = 450  # a card that appears by itself takes no act before this
FIELD = ".ak-question :is(input, textarea)"
PAINTED = "(name) => [...CSS.highlights.get(name) ?? []].map((range) => range.toString())"


@contextmanager
def stopped_clock(page, minutes_later=0.2):
    """Keys count as pressed in one instant, however busy the machine. The page's clock is fake."""
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 60 * minutes_later)
    yield
    page.clock.resume()


class Studio:
    def __init__(self, ak, app):
        self.ak, self.app, self._numbers = ak, app, count()

    def name(self, stem):
        return f"{stem}-{next(self._numbers)}"

    def person(self, role="annotator", **options):
        """A signed-in browser with no page of the app loaded yet, and the person's name."""
        name, page = self.name(role), self.app.visitor(**options)
        page.request.get(
            f"{self.app.url}/join/{self.ak.token(name, role)}", max_redirects=0, **AS_A_BROWSER
        )
        return page, name

    def benches(self, kinds, count=6, page=None, **fields):
        """The workbench on a new task of each kind in turn, all in one page."""
        tasks = {self.name(kind.name): kind for kind in kinds}
        for task, kind in tasks.items():
            kind.add_task(self.ak, task, count, **fields)
        page = page or self.person()[0]
        for place, (task, kind) in enumerate(tasks.items()):
            if place:
                page.get_by_label("Task").select_option(task)
            else:
                page.goto(f"{self.app.url}/?task={task}")
            yield Bench(self.ak, page, task, kind).ready()

    def bench(self, kind, count=6, page=None, **fields):
        return next(self.benches([kind], count, page, **fields))

    def form_bench(self, form, rows, **options):
        """The workbench on a new task with this form. `options` are the browser's."""
        form_task(self.ak, form, rows, name=(task := self.name("form")))
        page, _ = self.person(**options)
        page.goto(f"{self.app.url}/?task={task}")
        return Bench(self.ak, page, task, None).ready()

    def waiting_rows(self, kind, stage, count=6, **fields):
        """A new task whose rows all wait at that desk. On review, the key is `kind.first`."""
        task = self.name(kind.name)
        if stage == "review":
            kind.add_task(self.ak, task, count, "--annotators", 0, key=kind.first.value, **fields)
            challenge_keys(self.ak.project, task, {f"m{n}": "Look again." for n in range(count)})
        else:
            kind.add_task(self.ak, task, count, **fields)
            said = (("person-x", kind.first.value), ("person-y", kind.second.value))
            self.ak.labels(*[(f"m{n}", *each) for n in range(count) for each in said], name=task)
        return task

    def desk(self, task, stage, kind=None, page=None):
        name = None
        if page is None:
            page, name = self.person("maintainer")
        page.goto(f"{self.app.url}/{'review' if stage == 'review' else 'adjudicate'}?task={task}")
        return Desk(self.ak, page, task, kind, name).ready()


class _Page:
    def __init__(self, ak, page, task, kind):
        self.ak, self.page, self.task, self.kind = ak, page, task, kind
        self.root, self.status = page.locator(".ak"), page.locator(".ak-saving")
        self.banner, self.field = page.locator(".ak-banner"), page.locator(FIELD)

    def ready(self):
        expect(self.page.locator(".ak-panel").first).to_be_visible()
        return self

    def reload(self):
        self.page.reload()
        return self.ready()

    @property
    def mode(self):
        return self.root.get_attribute("data-mode")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def shortcut(self, key):
        """As its button says to press it."""
        while self.mode in ("answering", "noting"):
            self.press("Escape")
        self.press("Escape", key)

    def shortcuts(self, keys):
        for key in keys:
            self.shortcut(key)

    def open_note(self):
        if self.page.locator("kbd.ak-off").count():  # Esc would clear the search
            self.root.locator("button[aria-keyshortcuts=N]").click()
        else:
            self.shortcut("n")

    def write_note(self, text):
        self.open_note()
        self.type(f"{text}\n")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def click_item(self):
        self.page.locator(".ak-panels").click(position={"x": 5, "y": 5})


class Bench(_Page):
    @property
    def item(self):
        return (
            "m" + re.search(r"message (\d+)\.", self.page.locator(".ak-panels").text_content())[1]
        )

    @property
    def note(self):
        return self.page.get_by_label("Note", exact=True)

    def stored(self):
        """By item, each label or pass with its note. A pair's label names the side as shown."""
        rows = self.ak.exported(name=self.task)
        swap_sides = KINDS[self.kind.kind].layout.swap_sides
        return {
            row["item"]: (
                row["passed"] or swap_sides(row["label"], bool(row["swapped"])),
                row["note"],
            )
            for row in rows
        }

    def saved(self):
        expect_saved(self.page)
        return self.stored()


class Desk(_Page):
    def __init__(self, ak, page, task, kind, person):
        super().__init__(ak, page, task, kind)
        self.person, self.reason = person, page.get_by_role("textbox", name="Reason")
        self.count = page.locator(".ak-progress")

    @property
    def item(self):
        return self.root.get_attribute("data-item")

    def expect_item(self, item):
        expect(self.root).to_have_attribute("data-item", item)

    def stored(self):
        """By item, the key and the reason of each decision that stands."""
        with self.ak.project.read() as session:
            return {
                case.item.name: (case.resolution.key, case.resolution.reason)
                for case in rows_where(session, load_task(session, self.task))
                if case.resolution
            }

    def saved(self):
        expect(self.status).not_to_contain_text("waiting")
        return self.stored()

    def answers(self):
        """By item, what is settled on each of a form's findings."""
        with self.ak.project.read() as session:
            rows = rows_where(session, load_task(session, self.task))
            return {each.item.name: each.answers for each in rows}

    def keys(self):
        return {item: key for item, (key, _) in self.saved().items()}
