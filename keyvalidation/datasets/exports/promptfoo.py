"""A configuration for promptfoo.

It renders variables and prompts as Nunjucks templates, and loads a variable that starts with
file://. So a test holds only a line number, and the prompt is escaped where it is fetched.
"""

import json

from keyvalidation.datasets.exports.bundle import Bundle

_PROMPT = """\
const read = (name, encoding) => require("fs").readFileSync(require("path").join(__dirname, name), encoding);
const lines = read("rows.jsonl", "utf8").split("\\n");

// promptfoo renders what this returns as a template, so whatever would open a tag is quoted.
const literal = (text) => text.replace(/\\{(?=[{%#])|#(?=\\})/g, (mark) => `{{ '${mark}' }}`);

const part = ({ text, image }) => {
  if (!image) return { type: "text", text: literal(text) };
  const type = image.split(".").pop().replace("jpg", "jpeg");
  return { type: "image_url", image_url: { url: `data:image/${type};base64,${read(image, "base64")}` } };
};

module.exports = ({ vars }) =>
  JSON.parse(lines[vars.line]).prompt.map(({ role, content }) => ({
    role,
    content: Array.isArray(content) ? content.map(part) : literal(content),
  }));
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
    bundle.note(
        sum(bool(row.attachments) for row in bundle.rows),
        "their images are in OpenAI's layout, so use a provider that takes it.",
    )
    bundle.describe(f"pip install {bundle.requirements}\npromptfoo eval --providers PROVIDER:MODEL")
