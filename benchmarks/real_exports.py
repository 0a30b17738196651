"""Run each export in the real tool, against a simulated model on loopback, and compare with our score.

Usage: python benchmarks/real_exports.py [FORMAT…]. promptfoo needs Node.js 22 and npm on the PATH.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path

from harness import PEERS, peer
from PIL import Image

from support.criteria import frozen_set
from support.media import document, picture, pictured, task_of
from support.model_server import ModelServer
from support.shell import Workspace, sums

TEMPLATES = [
    "{{ 7 * 7 }}",
    "{% raw %} {% endraw %} {% if",
    "{# x #} #}",
    "file://rows.jsonl",
    "${x} {0} 中文 {{{line}}}",
]
REPLIES = [
    "ANSWER: {}",
    "**Final answer:** ${}.00",
    "It is not {}.",
    "ANSWER: {} or 3",
    "so \\boxed{{{}}}\n\nDone.",
    "ANSWER: 1",
    "<think>{}",
]


# Rows that follow the sums: each key, with a right reply and a wrong one.
OTHER_KEYS = [
    ("Lisbon", "It is in Lisbon, on the Tagus.", "It is not Lisbon."),
    ("2x+2", r"So \boxed{2(x+1)}", r"So \boxed{2x}"),
    ({"total": 12.5}, '```json\n{"total": 12.50}\n```', '{"total": 12}'),
]
SUMS = 35
FIGURES = ("accuracy", "at_least", "undecided")


def answer(call):
    if call.number < SUMS:
        return REPLIES[call.number % len(REPLIES)].format(2 * call.number)
    return OTHER_KEYS[call.number % 3][1 + call.number % 2]


def plain_answer(call):
    if call.number < SUMS:
        return f"ANSWER: {2 * call.number + (call.number % 5 == 0)}"
    return OTHER_KEYS[call.number % 3][1]


def tool(command, folder, url, allowed=(0,)):
    quiet = ("PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE", "PROMPTFOO_DISABLE_SHARING")
    quiet += ("PROMPTFOO_DISABLE_REMOTE_GENERATION", "HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE")
    settings = {
        **dict.fromkeys(quiet, "1"),
        **dict.fromkeys(("HF_HOME", "PROMPTFOO_CONFIG_DIR"), str(folder.parent / "caches")),
        **dict.fromkeys(("OPENAI_API_KEY", "LOCAL_API_KEY"), "none"),
        **dict.fromkeys(("OPENAI_BASE_URL", "LOCAL_BASE_URL"), url),
        "PROMPTFOO_PYTHON": str(BIN / "python"),
        "PYTHONPATH": "",
        "ANSWERKEY_JUDGE_API_BASE": url,
    }
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )
    if done.returncode not in allowed:
        sys.exit(done.stdout[-3000:] + done.stderr[-3000:])
    return done.stdout


def inspect(folder, url):
    tool(
        [
            BIN / "inspect",
            "eval",
            "task.py",
            "--model",
            "openai-api/local/m",
            "--log-format",
            "json",
        ],
        folder,
        url,
    )
    log = json.loads(next(folder.glob("logs/*.json")).read_text())
    metrics = log["results"]["scores"][0]["metrics"]
    return [metrics[each]["value"] for each in FIGURES]


def lm_eval(folder, url):
    name, given = re.search(
        r"--tasks (\S+).*_args (.*)…", (folder / "README.md").read_text()
    ).groups()
    model = [
        "--model",
        "local-chat-completions",
        "--model_args",
        f"{given}model=m,base_url={url}/chat/completions",
    ]
    tool(
        [
            BIN / "lm_eval",
            "--include_path",
            ".",
            "--tasks",
            name,
            "--apply_chat_template",
            *model,
            "--output_path",
            "out",
        ],
        folder,
        url,
    )
    results = json.loads(next(folder.glob("out/*/results*.json")).read_text())["results"][name]
    return [results[f"{each},none"] for each in FIGURES]


def promptfoo(folder, url):
    program = PEERS / "promptfoo/node_modules/.bin/promptfoo"
    if not program.exists():
        subprocess.run(["npm", "install", "--prefix", PEERS / "promptfoo", "promptfoo"], check=True)
    tool([program, "validate"], folder, url)
    tool(
        [program, "eval", "--providers", "openai:chat:m", "--no-cache", "-o", "out.json"],
        folder,
        url,
        (0, 100),
    )
    results = json.loads((folder / "out.json").read_text())["results"]
    total = sum(results["stats"][each] for each in ("successes", "failures", "errors"))
    undecided = results["prompts"][0]["metrics"]["namedScores"]["undecided"]
    return [results["stats"]["successes"] / total, undecided / total]


def is_same(ours, theirs):
    """Our null is their NaN. promptfoo has no accuracy, only the last two figures."""
    return all(
        (other is None or math.isnan(other)) if one is None else abs(one - other) < 1e-9
        for one, other in zip(ours[-len(theirs) :], theirs, strict=True)
    )


def asked(server):
    """lm-eval saves an image again, and puts it first, so what is compared is its pixels."""
    return sorted(
        (
            " ".join(call.prompt.replace("<image>", "").split()) if call.files else call.prompt,
            [Image.open(BytesIO(each)).tobytes() for each in call.files],
        )
        for call in server.calls
    )


def beside_each_tool(ak, server, name, *model):
    """Run a model here and from each export. Return the number of tools that differ."""
    server.calls.clear()
    entry = next(each for each in ak("run", "t", *model)["models"] if each["model"].endswith(name))
    prompts, misses = asked(server), 0
    rows = sum(entry[each] for each in ("correct", "wrong", "unreadable"))
    ours = [entry["accuracy"]["value"], entry["correct"] / rows, entry["undecided"] / rows]
    for export in EXPORTS:
        server.calls.clear()
        ak("export", "t", "--format", export, "--out", folder := ak.folder / f"{export}-{name}")
        theirs = TOOLS[export](folder, server.url)
        same = asked(server) == prompts
        said = "are the same" if same else "DIFFER"
        print(f"{export}, {name}: {theirs}, ours {ours}; the prompts {said}", flush=True)
        misses += not (is_same(ours, theirs) and same)
    return misses


def with_keys(ak, server):
    rows = [{**row, "context": TEMPLATES[n % len(TEMPLATES)]} for n, row in enumerate(sums(SUMS))]
    rows += [{**row, "key": OTHER_KEYS[n % 3][0]} for n, row in enumerate(sums(12, SUMS), SUMS)]
    ak.frozen(rows)
    misses = 0
    for name, server.answer in {"rambling": answer, "plain": plain_answer}.items():
        model = "--model", f"openai/{name}", "--api-base", server.url
        misses += beside_each_tool(ak, server, name, *model)
    ak("export", "t", "--format", "huggingface", "--out", ak.folder / "hub")
    load = "import datasets, os; print(len(datasets.load_dataset(os.getcwd())['dev']))"
    loaded = int(tool([BIN / "python", "-c", load], ak.folder / "hub", server.url))
    print(f"datasets.load_dataset: {loaded} rows of {len(server.calls)}")
    return misses + (loaded != len(server.calls))


def with_pictures(ak, server):
    files = [*map(picture, range(5)), document(1)]
    task_of(ak, pictured(ak, files))
    ak.freeze("--heldout", 0)
    server.answer = lambda call: f"ANSWER: {len(call.files)}"
    misses = beside_each_tool(ak, server, "m", "--model", "openai/m", "--api-base", server.url)
    ak("forget", "t", "p5")
    ak.freeze()
    ak("export", "t", "--format", "huggingface", "--out", ak.folder / "hub")
    load = (
        "import datasets, os; print(datasets.load_dataset(os.getcwd())['dev'][0]['images'][0].size)"
    )
    size = tool([BIN / "python", "-c", load], ak.folder / "hub", server.url).strip()
    print(f"datasets.load_dataset: an image of {size}")
    return misses + (size != "(320, 240)")


def with_a_judge(ak, server):
    """The tools call their model `m`, and a simulated bot writes by its name."""
    judges = dict.fromkeys(("one", "two", "three"), 0.9)
    frozen_set(ak, server, "m", accuracy=judges, invents={"m": lambda number: number % 4 == 0})
    return beside_each_tool(ak, server, "m", "--model", "m")


TOOLS = {"inspect": inspect, "lm-eval": lm_eval, "promptfoo": promptfoo}
EXPORTS = sys.argv[1:] or list(TOOLS)
BIN = peer(
    "harnesses",
    "inspect-ai>=0.3,<0.4",
    "openai",
    "lm-eval[api]>=0.4,<0.5",
    "datasets",
    "math-verify",
    "litellm",
    "pillow",
)
differing = 0
for trial in (with_pictures, with_a_judge, with_keys):
    with tempfile.TemporaryDirectory() as scratch:
        differing += trial(Workspace(Path(scratch)), ModelServer(answer))
sys.exit(differing > 0)
