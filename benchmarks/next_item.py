"""Key press to next item, beside Potato: one browser, the same items, the same stopwatch.

`--alone` leaves Potato out.

It times 60 presses in Chromium. The photo has 1,600 by 1,200 pixels.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from harness import peer, percentile
from PIL import Image
from playwright.sync_api import sync_playwright

from support.app import App, answers, free_port, launch, wait_until
from support.forms import form_task
from support.illustrated import illustrated_task
from support.media import drawing, saved
from support.shell import Workspace, texts

PRESSES = 60

# From the key press until the frame with the next item has been drawn, across a page load if need be.
STOPWATCH = """
const clock = () => performance.timeOrigin + performance.now();
const shown = () => /message \\d+\\./.exec(document.querySelector(ITEM)?.textContent)?.[0];
addEventListener("keydown", (event) => {
  if (event.key !== ADVANCE) return;
  sessionStorage.press = JSON.stringify([performance.timeOrigin + event.timeStamp, shown()]);
}, true);
new MutationObserver(() => {
  if (!sessionStorage.press) return;
  const [started, before] = JSON.parse(sessionStorage.press);
  if (!shown() || shown() === before) return;
  delete sessionStorage.press;
  const drawn = new MessageChannel();
  drawn.port1.onmessage = () => (sessionStorage.lap = clock() - started);
  requestAnimationFrame(() => drawn.port2.postMessage(0));
}).observe(document, {childList: true, subtree: true, characterData: true});
"""


def laps(cards):
    """Time each page, with its keys, in turn, so that a busy moment slows them all alike."""
    times = {name: [] for name in cards}
    for _ in range(PRESSES):
        for name, (page, keys) in cards.items():
            page.wait_for_load_state()
            page.wait_for_timeout(700)
            for key in keys:
                page.keyboard.press(key)
            lap = page.wait_for_function("sessionStorage.lap", polling=200)
            times[name].append(float(lap.json_value()))
            page.evaluate("delete sessionStorage.lap")
    return times


def with_stopwatch(page, item, advance):
    page.add_init_script(f"{{const ITEM = {item!r}, ADVANCE = {advance!r}; {STOPWATCH}}}")
    return page


def photo(seed):
    """A generated JPEG of 1,600 by 1,200 pixels, the most that a card is sent, and of about 320 kB."""
    grain = Image.effect_noise((800, 600), 40).resize((1600, 1200)).convert("RGB")
    return saved(Image.blend(drawing(seed, grain.size), grain, 0.25), "JPEG", quality=80)


def ours(browser, folder):
    """On the starting form, a card's last key is timed. No card takes a label before its photo has loaded."""
    ak, items, labels = Workspace(folder), texts(200), ("--labels", "one,two,three")
    form_task(ak, "rag", [each | {"response": "A reply."} for each in items], name="form")
    with_photos = [each | {"input": f"{each['input']} <{each['id']}>"} for each in items[:80]]
    photos = {each["id"]: photo(each["id"]) for each in with_photos}
    illustrated_task(ak, with_photos, photos, *labels, name="photo", kind="label")
    ak.task(items, *labels, name="plain", kind="label")  # last, since Potato reads its file

    def opened(task):
        token = ak.token(task)
        ak("people", "tasks", task, task)
        return app.workbench(token, with_stopwatch(app.visitor(), ".ak-panels", "1"))

    with closing(App(ak.root, browser)) as app:
        return laps(
            {
                "answerkey": (opened("plain"), "1"),
                "answerkey, on a form": (opened("form"), "11"),
                "answerkey, with a photo": (opened("photo"), "1"),
            }
        )


def potato(browser, folder):
    """Potato takes one key to label and another to advance. Only the second is timed."""
    scheme = {"annotation_type": "radio", "name": "label", "description": "Which label fits?"}
    config = {
        "annotation_task_name": "benchmark",
        "task_dir": ".",
        "output_annotation_dir": "out",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "input"},
        "user_config": {"allow_all_users": True},
        "annotation_schemes": [
            {**scheme, "labels": ["one", "two", "three"], "sequential_key_binding": True}
        ],
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    port, program = free_port(), peer("potato", "potato-annotation==2.12.*") / "potato"
    flags = ["--host", "127.0.0.1", "--port", str(port), "--require-password", "false"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([program, "start", "config.yaml", *flags], cwd=folder, **quiet)
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        page = with_stopwatch(browser.new_page(), "#instance-text", "ArrowRight")
        page.goto(f"http://127.0.0.1:{port}")
        page.locator("input[name=email]").first.fill("first")
        page.keyboard.press("Enter")
        page.wait_for_selector("#instance-text")
        return laps({"Potato": (page, ["1", "ArrowRight"])})
    finally:
        server.kill()
        server.wait()


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright)
        times = ours(browser, Path(folder))
        if "--alone" not in sys.argv:
            times |= potato(browser, Path(folder))
    for name, each in times.items():
        print(
            f"{name}: median {median(each):.1f} ms, 95th percentile {percentile(each, 0.95):.1f} ms"
        )
    plain = median(times.pop("answerkey"))
    for name, each in times.items():
        print(f"{name} takes {median(each) / plain:.1f} times as long as a plain card")


if __name__ == "__main__":
    main()
