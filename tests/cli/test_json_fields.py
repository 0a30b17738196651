"""Results are printed as they are, so a new field of one would reach users' programs unseen.

After a change that is meant, run this with ANSWERKEY_PIN_JSON=1 to write json_fields.json again.
"""

import json
import os
import shlex
from collections import defaultdict
from pathlib import Path

from support import agents, release
from support.criteria import ONE_CRITERION, logs, review, truth
from support.forms import form_task
from support.shell import sums

PINNED = Path(__file__).with_name("json_fields.json")

# They run in this order, on the project that a release stores.
LINES = """
people add z
people tasks z t
people role z viewer
people role z annotator
spot-check t -n 2
vote t --models v1,v2,v3 --replies replies.jsonl
vote t --models v1,v2,v3 --replies replies.jsonl --dry-run
check-keys sums.jsonl --models v1,v2,v3 --replies replies.jsonl --out checked.jsonl
score t --replies misread.jsonl
audit t
audit t --decide all --out open.csv
audit t --decisions decided.csv
compare t@v1 m n --by-stratum
trend t
contamination t --corpus sums.jsonl
export t --format dev --out exported
check checks.jsonl
row edit t q1 --set input=Other --reason why --keep-labels
row correct t q1 --key 9 --reason why
row show t q1 --heldout --reason why
freeze t --waive vote --waive strata --waive settled --waive agreement --reason why
diff t
rescore t --from t@v1
import t texts.jsonl
status t
models check toy
row drop t q1 q2 --reason why
drops list t
undo t
guideline revise t guideline.md --rows same --dry-run
guideline revise t guideline.md --rows same --yes
guideline show t
round start t --rows same
round list t
start texts.jsonl --task begun --dry-run
start texts.jsonl --task begun --people p1,p2
task add u --kind label --labels yes,no
import u texts.jsonl
known list p
score bot --replies bot.jsonl
sample u --all
sample u -n 5 --shrink
labels import u given.csv
labels add u maybe
notes u
resolve u --majority
freeze u --waive vote --waive strata --waive settled --waive agreement --reason why --heldout 0
score u --replies said.jsonl
audit u --to-task scorer
audit u --from-task scorer
contamination u --corpus texts.jsonl
row correct u m2 --key no --reason why
freeze u --waive vote --waive strata --waive settled --waive agreement --reason why --heldout 0
rescore u --from u@v1
task set u --annotators 3
task rename u w
import w sums.jsonl --unmap key
imports undo w 2 --yes
task delete w --yes
judge c --verdicts judged.csv
judge c --compare sharp,kind
judge c --choose sharp
freeze c --waive vote --reason why --heldout 0
score c --replies new.jsonl --verdicts verdicts.csv
compare c logged new
watch c
findings c
steps runs
forget t q5
redact t all
backup --out backup.zip
""".strip().splitlines()


def write_inputs(ak):
    replies = ("ANSWER: {} or 99", "ANSWER: {}\n\nQuestion: And 70 + 7?\nANSWER: 77", "ANSWER: 77")
    misread = [
        {
            "id": f"q{n}",
            "model": model,
            "reply": replies[n % 3].format(2 * n),
        }
        for n in range(10)
        for model in ("m", "n", "o")
    ]
    ak.file("misread.jsonl", misread)
    ak.file(
        "sums.jsonl", [each | {"input": f"{n} 加 {n} 等于几？"} for n, each in enumerate(sums(10))]
    )
    ak.file("decided.csv", [("id", "model", "correct"), ("q1", "m", "yes")])
    ak.file("checks.jsonl", [{"id": "a", "check": {"type": "number", "value": 1}, "reply": "1"}])
    ak.file("guideline.md", "Add the numbers.")
    texts = [" ".join(f"word{n}x{at}" for at in range(30)) for n in range(6)]
    ak.file("texts.jsonl", [{"id": f"m{n}", "input": text} for n, text in enumerate(texts)])
    ak.file("known.csv", [("item", "label", "why"), ("m0", "yes", "It is.")])
    given = [
        (f"m{n}", who, "no" if (n, who) == (1, "y") else "yes", f"late parcel {who}")
        for n in range(6)
        for who in "xy"
    ]
    ak.file("given.csv", [("item", "annotator", "label", "note"), *given])
    said = [
        {"id": f"m{n}", "model": model, "reply": "ANSWER: no"} for n in range(6) for model in "mno"
    ]
    ak.file("said.jsonl", said)
    ak.file("bot.jsonl", [{"id": f"r{n}", "model": "m", "reply": "No."} for n in range(6)])
    with (ak.root / "answerkey.toml").open("a") as settings:
        settings.write('\n[models.toy]\npython = "builtins:str"\n')


def practise(ak):
    ak("task", "add", "p", "--kind", "label", "--labels", "yes,no")
    ak("import", "p", "texts.jsonl")
    ak("known", "add", "p", "known.csv", "--for", "practice")
    ak("sample", "p", "--all")
    ak.annotator("learner", "p").label_all("yes")


def with_runs(ak):
    ak("task", "add", "runs", "--form", "agent")
    ak.add([agents.run(1)], "runs")
    agents.review(ak, {1: agents.mark(5, "Ask first.")}, name="runs")


def with_criteria(ak):
    """The judges' verdicts are recorded. The last ten logs are not sampled."""
    rows = logs(40)
    form_task(ak, ONE_CRITERION, rows[:30], name="c")
    review(ak, rows[:30], name="c")
    ak("import", "c", ak.file("later.jsonl", rows[30:]))
    said = [(row["id"], truth(row["response"])["grounded"]) for row in rows]
    lines = [(at, *each) for at, own in said for each in (("sharp", own), ("kind", "yes"))]
    ak.file("judged.csv", [("id", "judge", "verdict"), *lines])
    ak.file("new.jsonl", [{"id": at, "model": "new", "reply": f"On {at}."} for at, _ in said[:30]])
    verdicts = [(at, "new", "sharp", own) for at, own in said[:30]]
    ak.file("verdicts.csv", [("id", "model", "judge", "verdict"), *verdicts])


def objects(value, place="$"):
    """Each object in a JSON value, with its place."""
    if isinstance(value, list):
        for member in value:
            yield from objects(member, f"{place}[]")
    elif isinstance(value, dict) and list(value) != ["value", "low", "high", "reason"]:
        yield place, value
        for name, member in value.items():
            yield from objects(member, f"{place}.{name}")


def test_commands_print_the_pinned_fields_and_no_others(ak, monkeypatch):
    release.build(ak)
    write_inputs(ak)
    monkeypatch.chdir(ak.folder)
    practise(ak)
    with_criteria(ak)
    with_runs(ak)
    names = defaultdict(lambda: defaultdict(set))
    for line in [*release.EVERY_REPORT, *LINES]:
        result = ak.run(*shlex.split(line), "--json")
        assert result.code in (0, 1), f"{line}: {result.err}"
        for place, each in objects(result.json):
            names[line][place] |= set(each)
    found = {
        line: {place: " ".join(sorted(own)) for place, own in sorted(places.items())}
        for line, places in names.items()
    }
    if os.environ.get("ANSWERKEY_PIN_JSON"):
        PINNED.write_text(json.dumps(found, ensure_ascii=False, indent=1) + "\n", "utf-8")
    assert found == json.loads(PINNED.read_bytes())
