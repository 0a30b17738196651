"""Using Streamlit's widgets no sooner than they are ready, however slow the machine is."""

import time
from weakref import WeakKeyDictionary

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

# It only bounds a failure. A page that first imports LiteLLM has taken 30 s on a busy machine.
PATIENCE_SECONDS = 120
# An animation that follows a scroll bar, or that never ends, is not waited for.
_IS_STILL = """async () => {
  let hasScrolled = false;
  const note = () => { hasScrolled = true; };
  addEventListener("scroll", note, true);
  for (const wait of [requestAnimationFrame, setTimeout, requestAnimationFrame]) {
    await new Promise((done) => wait(done));
  }
  removeEventListener("scroll", note, true);
  const moves = (each) =>
    each.playState === "running" && Number.isFinite(each.effect.getComputedTiming().endTime);
  const isDrawn = document.querySelector("[data-test-script-state=notRunning]");
  const isStale = document.querySelector("[data-stale=true]");
  return isDrawn && !isStale && !hasScrolled && !document.getAnimations().some(moves);
}"""
_NOTE_THE_LIST = """() => addEventListener(
  "pointerup",
  ({ target }) => { window.wasListOpen = !!target.closest("[role=option]:not([data-exiting] *)"); },
  { capture: true, once: true },
)"""


class _Reruns:
    """Whether the server owes a page a run. The page says "running" only once that has begun."""

    def __init__(self, page):
        self.state = "ended"
        page.on("websocket", self._follow)

    def _follow(self, socket):
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)
        socket.on("close", self._closed)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        if message.HasField("file_urls_request"):  # a run is asked for when the file has arrived
            self.state = "uploading"
        elif message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.state = "asked"

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session") and self.state == "asked":
            self.state = "begun"
        elif message.HasField("script_finished") and self.state == "begun":
            is_early = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            self.state = "begun" if is_early else "ended"

    def _closed(self, _):
        self.state = "ended"


_reruns = WeakKeyDictionary()


def follow_reruns(page):
    _reruns[page] = _Reruns(page)


def settled(page):
    """Wait until every run that the page asked for is drawn, and nothing on it moves."""
    reruns, deadline = _reruns[page], time.monotonic() + PATIENCE_SECONDS
    while True:
        had_ended = reruns.state == "ended"
        if page.evaluate(_IS_STILL) and had_ended and reruns.state == "ended":
            return
        assert time.monotonic() < deadline, f"the page did not settle (run: {reruns.state})"
        page.wait_for_timeout(20)


def choose(page, label, option, typed=None):
    """Any scroll closes a list, which ignores a click as it fades. It is then opened again."""
    box = page.get_by_role("combobox", name=label).first
    for _ in range(3):
        settled(page)
        box.scroll_into_view_if_needed()
        settled(page)
        box.click()
        if typed:
            box.fill(typed)
        if _is_taken(page, option):
            break
        page.keyboard.press("Escape")
    else:
        raise AssertionError(f"{label} did not offer {option}")
    settled(page)
    if page.locator("input[role=combobox][aria-expanded=true]:focus").count():
        page.keyboard.press("Escape")  # a list of several choices stays open


def _is_taken(page, option):
    page.evaluate(_NOTE_THE_LIST)
    try:
        page.get_by_role("option", name=option, exact=True).first.click(timeout=8000)
    except PlaywrightTimeout:
        return False
    return page.evaluate("wasListOpen")


def press(page, name):
    settled(page)
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, path, label=""):
    settled(page)
    box = page.get_by_test_id("stFileUploader").filter(has_text=label).first
    box.locator("input[type=file]").set_input_files(path)
    expect(box).to_contain_text(path.suffix)
    settled(page)


def unfold(page, title):
    """Open a folded section, unless the page has done so."""
    expect(summary := page.locator("summary", has_text=title)).to_be_visible()
    settled(page)
    if summary.evaluate("summary => !summary.parentElement.open"):
        summary.click()
        expect(summary.locator("..")).to_have_js_property("open", True)
        settled(page)


def open_tab(page, name):
    settled(page)
    page.get_by_role("tab", name=name, exact=True).click()
