import hashlib
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest

from keyvalidation import AnswerkeyError, load_dataset
from support.shell import answerkey, in_own_process, read_lines, sums

DOCS = Path(__file__).parents[2] / "docs"
CHINESE = [
    {"id": "甲", "input": "三加四等于几？\u2028请回答。", "key": "7", "stratum": "算术"},
    {
        "id": "乙",
        "input": "法国的首都是哪里？\r\n😀",
        "key": "巴黎",
        "check": {"type": "text", "value": "巴黎"},
        "stratum": "地理",
    },
    {
        "id": "丙",
        "input": "明天的气温是多少？",
        "context": "今天 20 度。",
        "key": "无法确定",
        "stratum": "地理",
    },
]


def test_the_hash_of_a_dataset_with_chinese_text_is_pinned(ak):
    data = (ak.frozen(CHINESE, "--heldout", 0) / "dev.jsonl").read_bytes()
    assert "巴黎".encode() in data and len(data.decode().splitlines()) == 3
    assert (
        hashlib.sha256(data).hexdigest()
        == "4fbf97e2f74b36fbfc081d14481535bd33107b54c0a4916fc65b1748f2a829f8"
    )


def test_the_specification_is_enough_to_verify_a_folder(ak):
    folder = ak.frozen(CHINESE)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    (script,) = re.findall(r"```sh\n(.*?)```", (DOCS / "format.md").read_text("utf-8"), re.DOTALL)
    printed = subprocess.check_output(["sh", "-c", script], cwd=folder, text=True)
    assert set(re.findall("[0-9a-f]{64}", printed)) == {
        manifest["digest"],
        *manifest["files"].values(),
    }


def test_versions_meet_the_schemas_and_name_no_person_or_folder(ak):
    ak.task([{"id": row["id"], "input": row["input"]} for row in sums(30)])
    ak.labels(
        *[
            (f"q{n}", who, 2 * n + (n == 3 and who == "Odile"))
            for n in range(30)
            for who in ("Odile", "Piet")
        ]
    )
    ak.decide(("q3", "6", "odile slipped, see /home/piet/notes/q3.txt"))
    voters = [f"openai//srv/models/{name}" for name in "xyz"]
    replies = [
        {"id": f"q{n}", "model": model, "reply": str(2 * n)} for n in range(30) for model in voters
    ]
    ak("vote", "t", "--models", ",".join(voters), "--replies", ak.file("votes.jsonl", replies))
    first = ak.freeze()
    ak.token("slipped")
    assert ak.freeze() == first
    ak.decide(("q4", "", "vague", "drop"), header=("item", "label", "reason", "action"))
    folder = ak.freeze()
    schemas = {
        name: json.loads((DOCS / f"{name}.schema.json").read_bytes())
        for name in ("row", "manifest")
    }
    manifest = load_dataset(folder).manifest
    jsonschema.validate(manifest, schemas["manifest"])
    assert {
        *manifest,
        *"form prompts judge judges attachments databases in_both_splits incomplete".split(),
    } == set(schemas["manifest"]["properties"])
    for row in read_lines(folder / "dev.jsonl"):
        jsonschema.validate(row, schemas["row"])
    everything = "".join(path.read_text() for path in folder.iterdir())
    assert not re.search(
        "odile|piet|/home|/srv|" + re.escape(str(ak.folder)), everything, re.IGNORECASE
    )
    card = (folder / "README.md").read_text()
    assert load_dataset(folder.with_name("v1")).manifest["canary"] in card
    assert "1 removed" in card and "smallest detectable" in card and "vague" in card


@pytest.mark.skipif(not shutil.which("git"), reason="git is needed: install it.")
def test_a_checkout_with_converted_line_endings_verifies(ak):
    source = shutil.copytree(ak.frozen(CHINESE), ak.folder / "repository")
    git = [
        "git",
        "-c",
        "core.autocrlf=true",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
    ]
    for step in (["init"], ["add", "."], ["commit", "-m", "v1"], ["clone", ".", "../clone"]):
        subprocess.run([*git, *step], cwd=source, check=True, capture_output=True)
    assert b"\r\n" in (ak.folder / "clone/dev.jsonl").read_bytes()
    assert load_dataset(ak.folder / "clone").digest == load_dataset(source).digest


def test_verify_names_every_fault_at_once(ak):
    folder = ak.frozen(sums(10))
    for name in ("manifest.json", "dev.jsonl"):
        (folder / name).write_bytes((folder / name).read_bytes() + b"\n")
    (folder / "heldout.jsonl").rename(folder / "other.jsonl")
    found = ak("verify", folder, code=1)
    assert [found[fault] for fault in ("changed", "missing", "extra")] == [
        ["manifest.json", "dev.jsonl"],
        ["heldout.jsonl"],
        ["other.jsonl"],
    ]


def test_a_diff_names_dev_rows_and_only_counts_held_out_ones(ak):
    first = ak.frozen(sums(20))
    dev, heldout = (read_lines(first / f"{split}.jsonl")[0] for split in ("dev", "heldout"))
    ak.decide((dev["id"], "1001", "a slip"), (heldout["id"], "1002", "another"))
    ak.add(sums(5, start=20))
    ak.freeze()
    shutil.rmtree(first)
    found = ak("diff", "t")
    assert found["counts"] == {"dev": {"added": 4, "key": 1}, "heldout": {"added": 1, "key": 1}}
    (corrected,) = [each for each in found["rows"] if each["fields"] == ["key"]]
    assert [corrected[name] for name in ("id", "old_key", "new_key", "reason")] == [
        dev["id"],
        dev["key"],
        "1001",
        "a slip",
    ]
    assert "1002" in ak.run("diff", "t@v1", "t@v2", "--heldout").out
    assert [each["what"] for each in ak("ledger", "t")] == ["compare them with v1"]


@pytest.mark.slow
def test_freezes_at_once_make_one_whole_version(ak):
    ak.task(sums(200), "--annotators", 0)
    command = ["-C", ak.root, "freeze", "t", "--waive", "vote", "--reason", "a test", "--json"]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: in_own_process(*command), range(3)))
    assert sorted((each.code, each.json["changed"]) for each in results) == [
        (0, False),
        (0, False),
        (0, True),
    ]
    assert [path.name for path in (ak.root / "datasets/t").iterdir()] == ["v1"]
    assert answerkey("verify", ak.root / "datasets/t/v1").code == 0


def test_the_api_scores_replies_and_gives_a_frame(ak):
    dataset = load_dataset(ak.frozen(sums(4), "--heldout", 0))
    scores = dataset.score({"q0": "0", "q1": "3", "q2": ""})
    assert (scores.correct, scores.wrong, scores.unreadable, scores.failed) == (1, 1, 1, 1)
    assert scores.accuracy.low < scores.accuracy.value == 1 / 3
    assert dataset.to_frame()["key"].tolist() == ["0", "2", "4", "6"]
    with pytest.raises(AnswerkeyError, match="q9"):
        dataset.score({"q9": "1"})


def test_the_documented_pytest_gate_passes_a_good_model_and_stops_a_bad_one(ak, monkeypatch):
    shutil.copytree(ak.frozen(sums(60)), ak.folder / "datasets/routing/v1")
    monkeypatch.chdir(ak.folder)
    page = (DOCS / "automating.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (example,) = [each for each in examples if "def test_" in each]
    names = {"my_model": lambda prompt: str(2 * int(re.search(r"\d+", prompt[0]["content"])[0]))}
    exec(example, names)
    names["test_routing"]()
    names["my_model"] = lambda prompt: "2"
    with pytest.raises(AssertionError):
        names["test_routing"]()
