import csv
import json
import shutil
import subprocess
import sys

from support.shell import sums
from support.source import ROOT

LAST = "    rank_is_open: Annotated[bool, Metric()]\n"
ADDED = '    lead: Annotated[int, Metric("Lead", value=lambda each: 1234 * each.correct)]\n'
# It prints the terminal's text, the JSON, the API's table and the page's HTML, and writes the files.
EVERY_SURFACE = """
import sys
from pathlib import Path
from unittest.mock import patch

from annotate.pages import board
from annotate.view import View
from keyvalidation import open_project
from keyvalidation.cli.root import run
from keyvalidation.store.tables import Person, Role

root = sys.argv[1]
for suffix in ("md", "csv", "html"):
    run(["-C", root, "board", "t", "--out", f"board.{suffix}"])
print("=====")
run(["-C", root, "board", "t", "--json"])
print("=====")
print(open_project(root).task("t").board().to_frame().to_csv())
print("=====")
project = open_project(root)._project
with patch("streamlit.html", print), patch("streamlit.session_state", {"task": "t"}):
    board.show(View(project, Person(name="m", role=Role.MAINTAINER), ["t"], [], []))
"""


def test_one_added_metric_reaches_the_terminal_the_json_the_api_the_page_and_the_files(
    ak, tmp_path
):
    ak.frozen(sums(2), "--heldout", 0)
    replies = [{"id": f"q{n}", "model": "m", "reply": f"ANSWER: {2 * n}"} for n in range(2)]
    ak("score", "t", "--replies", ak.file("replies.jsonl", replies))
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "keyvalidation", copy / "keyvalidation")
    shutil.copytree(ROOT / "data", copy / "data")
    metrics = copy / "keyvalidation/reports/scores/board_metrics.py"
    metrics.write_text(metrics.read_text("utf-8").replace(LAST, LAST + ADDED), "utf-8")

    command = [sys.executable, "-c", EVERY_SURFACE, ak.root]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    terminal, printed, frame, page = done.stdout.split("=====\n")
    files = {each.suffix: each.read_text("utf-8") for each in copy.glob("board.*")}
    for text in (terminal, page, files[".md"], files[".html"]):
        assert "Lead" in text and "2,468" in text
    assert json.loads(printed)["models"][0]["lead"] == 2468
    for table in (frame, files[".csv"]):
        assert next(csv.DictReader(table.splitlines()))["lead"] == "2468"
