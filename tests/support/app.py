"""The served app, and a browser to use it with."""

import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from urllib.parse import urlencode

from playwright.sync_api import expect

from annotate.places import PLACES
from support.shell import COMMAND
from support.widgets import PATIENCE_SECONDS, follow_reruns, settled, unfold

expect.set_options(timeout=PATIENCE_SECONDS * 1000)
BROWSER = os.environ.get("ANSWERKEY_BROWSER", "chromium")
_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
_QUIET = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright's own requests share connections, which the server closes after five idle seconds.
# One that it was just closing is reset. A browser would send the request again, and so does this.
AS_A_BROWSER = {"max_retries": 2}
MORE = "Images, redaction, grouping and bad rows"
PAGES = {each.title: each.path for own in PLACES.values() for each in own}


def find_browser():
    found = filter(None, map(shutil.which, _PROGRAMS[BROWSER]))
    return os.environ.get(BROWSER.upper()) or next(found, None)


def launch(playwright):
    if BROWSER == "firefox":  # this channel drives an ordinary Firefox, through WebDriver BiDi
        return playwright.firefox.launch(channel="moz-firefox", executable_path=find_browser())
    return playwright.chromium.launch(executable_path=find_browser(), args=_QUIET)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


def answers(url):
    try:
        urllib.request.urlopen(url, timeout=2).close()
    except OSError:
        return False
    return True


class App:
    def __init__(self, root, browser=None, port=None, path="", environment=None):
        self.root, self.browser, self.port = root, browser, port or free_port()
        self.url = f"http://127.0.0.1:{self.port}{path}"
        self.contexts, self.script_errors, self.environment = [], [], environment
        self.start()
        self.wait()

    def start(self):
        command = [*COMMAND, "-C", self.root, "serve", "--port", str(self.port)]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=self.environment, cwd=self.root
        )

    def wait(self):
        wait_until(lambda: answers(f"{self.url}/health"))

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self):
        self.start()
        self.wait()

    def close_pages(self):
        while self.contexts:
            context = self.contexts.pop()
            for page in context.pages:
                page.unroute_all(behavior="ignoreErrors")
            context.close()

    def close(self):
        self.close_pages()
        self.kill()

    def visitor(self, **options):
        """A page with cookies of its own."""
        context = self.browser.new_context(
            **{"viewport": {"width": 1280, "height": 800}, **options}
        )
        context.on("weberror", lambda problem: self.script_errors.append(str(problem.error)))
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("page", follow_reruns)
        self.contexts.append(context)
        return context.new_page()

    def join(self, token, page=None):
        page = page or self.visitor()
        page.goto(f"{self.url}/join/{token}")
        return page

    def workbench(self, token, page=None):
        page = self.join(token, page)
        expect(page.locator(".ak-panel").first).to_be_visible()
        return page


def on_screen(page):
    return page.locator(".ak-panel .ak-text").first.text_content()


def expect_saved(page):
    expect(page.locator(".ak-saving")).to_have_text("All saved")


def lose_answers(page, routes):
    """Every other request to these routes reaches the server, and then fails in the page."""
    page.evaluate(
        """(routes) => {
          const send = fetch;
          let count = 0;
          window.fetch = async (url, options) => {
            const response = await send(url, options);
            if (RegExp(routes).test(url) && count++ % 2 === 0) throw new TypeError("lost");
            return response;
          };
        }""",
        routes,
    )


def delay_script(page, name):
    """This script of ui/ starts two seconds after the page asks for it, as on a slow connection."""

    def relay(route):
        response = route.fetch(**AS_A_BROWSER)
        pause = "await new Promise((done) => setTimeout(done, 2000));\n"
        route.fulfill(response=response, body=pause + response.text())

    page.route(f"**/ui/{name}.js", relay)


def go_to(page, title):
    """By its place in the sidebar and then its tab, as a person does."""
    place = next(name for name, own in PLACES.items() if title in [each.title for each in own])
    heading, tabs = page.locator("h2.ak-heading").first, page.locator(".st-key-tabs")
    expect(heading.or_(page.locator(".ak-panel")).first).to_be_visible()
    settled(page)
    if not (tab := tabs.get_by_role("link", name=title, exact=True)).count():
        page.locator(".st-key-places").get_by_role("link", name=place).click()
        expect(heading).to_contain_text(
            re.compile("|".join(f"^{each.title} " for each in PLACES[place]))
        )
        settled(page)
    if not heading.text_content().startswith(f"{title} ") or tab.count():
        tab.click()
    expect(heading).to_contain_text(title)
    settled(page)


def open_address(page, title, **query):
    """A page that does not apply to the task has no tab, but it has its address."""
    expect(page.locator("h2.ak-heading")).to_be_visible()
    base = page.evaluate("new URL('.', location.href).href")
    task = page.evaluate("new URLSearchParams(location.search).get('task')")
    page.goto(
        f"{base}{PAGES[title].removeprefix('overview')}?{urlencode({'task': task or ''} | query)}"
    )
    expect(page.locator("h2.ak-heading")).to_contain_text(title)
    settled(page)


def add_task(page, name):
    """Begin a task without a file. The caller fills in the rest, and presses “Add the task”."""
    unfold(page, "Or add a task without a file")
    page.get_by_label("Name of the task").fill(name)


class Wire:
    """Everything that a page asks for, and all that it receives apart from scripts, styles and fonts."""

    def __init__(self, page):
        self.page, self.urls, self._documents, self._responses, self._frames = (
            page,
            [],
            set(),
            [],
            [],
        )
        page.on("request", self._request)
        page.on("websocket", lambda socket: socket.on("framereceived", self._frame))
        page.route(lambda url: "/static/" not in url and "/ui/" not in url, self._relay)

    def _request(self, request):
        self.urls.append(request.url)
        if request.is_navigation_request():
            self._documents.add(request.url)

    def _relay(self, route):
        """The page gets an answer only after it is recorded."""
        if route.request.is_navigation_request():
            return route.continue_()
        response = route.fetch(**AS_A_BROWSER)
        self._responses.append(response.body())
        return route.fulfill(response=response)

    def _frame(self, payload):
        self._frames.append(payload.encode() if isinstance(payload, str) else payload)

    @property
    def received(self):
        documents = [
            self.page.request.get(url, **AS_A_BROWSER).body() for url in sorted(self._documents)
        ]
        assert documents and self._responses and self._frames
        return b"\n".join(documents + self._responses + self._frames).decode(errors="replace")
