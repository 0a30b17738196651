"""A configuration for promptfoo.

It renders variables and prompts as Nunjucks templates, and loads a variable that starts with
file://. So a test holds only a line number, and the prompt is escaped where it is fetched.
"""

import json

from keyvalidation.datasets.exports.bundle import Bundle

_PROMPT = """\
const lines = require("fs").readFileSync(require("path").join(__dirname, "rows.jsonl"), "utf8").split("\\n");

// promptfoo renders what this returns as a template, so whatever would open a tag is quoted.
const literal = (text) => text.replace(/\\{(?=[{%#])|#(?=\\})/g, (mark) => `{{ '${mark}' }}`);

module.exports = ({ vars }) =>
  JSON.parse(lines[vars.line]).prompt.map((turn) => ({ ...turn, content: literal(turn.content) }));
"""
_SCORER = """

def get_assert(output, context):
    reply = output if isinstance(output, str) else json.dumps(output)
    found = verdict_on(ROWS[int(context["vars"]["line"])], reply)
    passed = found.verdict == "correct"
    counts = {"undecided": float(found.undecided)}
    return {"pass": passed, "score": float(passed), "reason": why(found), "namedScores": counts}
"""
_UNDECIDED = (
    "Those fail, so the pass rate is the least that the score can be. `undecided` counts them."
)


def write(bundle: Bundle) -> None:
    bundle.add_scorer("scorer.py", _SCORER, _UNDECIDED)
    config = {
        "description": bundle.name,
        "prompts": ["file://prompt.cjs"],
        "providers": ["echo"],
        "defaultTest": {"assert": [{"type": "python", "value": "file://scorer.py"}]},
        "tests": [{"vars": {"line": line}} for line in range(len(bundle.rows))],
    }
    bundle.files["prompt.cjs"] = _PROMPT.encode()
    bundle.files["promptfooconfig.json"] = json.dumps(config, indent=1).encode()
    bundle.notes.append(
        "promptfoo puts a model's thinking before its reply, and asks for at most 1,024 tokens. "
        "To score as answerkey does, set showThinking to false and raise max_tokens in the "
        "provider's config."
    )
    bundle.describe(f"pip install {bundle.requirements}\npromptfoo eval --providers PROVIDER:MODEL")
