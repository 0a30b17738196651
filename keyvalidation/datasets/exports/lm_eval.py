"""A task for lm-evaluation-harness.

A conversation is joined into one turn. A reply gets 1,024 tokens, or down to 256 where that fits
every prompt into a context of 2,048.
"""

from keyvalidation.datasets.exports.bundle import Bundle
from keyvalidation.hashing import canonical

_SMALL_CONTEXT = 2048  # tokens. The harness also assumes it of any model behind an API
_REPLY_TOKENS = (1024, 512, 256)
_CONFIG = """\
task: {name}
custom_dataset: !function scorer.load
test_split: test
output_type: generate_until
doc_to_text: !function scorer.text
{images}doc_to_target: !function scorer.target
process_results: !function scorer.score
generation_kwargs:
  until: []
  do_sample: false
  max_gen_toks: {tokens}
metric_list:
  - metric: accuracy
    aggregation: !function scorer.accuracy_of
    higher_is_better: true
  - metric: at_least
    aggregation: mean
    higher_is_better: true
  - metric: undecided
    aggregation: mean
    higher_is_better: false
metadata:
  version: {version}
"""
# Functions, because the harness renders a string as a Jinja template.
_SCORER = """
from io import BytesIO  # noqa: E402

def load(**_):
    import datasets

    docs = [{"line": line, "id": row["id"]} for line, row in enumerate(ROWS)]
    return datasets.DatasetDict({"test": datasets.Dataset.from_list(docs)})


def parts(turn):
    return [{"text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"]


def text(doc):
    turns = ROWS[doc["line"]]["prompt"]
    texts = ["".join(each.get("text", "<image>") for each in parts(turn)) for turn in turns]
    if len(turns) == 1:
        return texts[0]
    return "\\n\\n".join(f"[{turn['role']}]\\n{said}" for turn, said in zip(turns, texts))


def images(doc):
    from PIL import Image

    every = (each for turn in ROWS[doc["line"]]["prompt"] for each in parts(turn))
    paths = [HERE / each["image"] for each in every if "image" in each]
    return [Image.open(BytesIO(path.read_bytes())) for path in paths]


def target(doc):
    return ROWS[doc["line"]]["key"]


def score(doc, results):
    found = verdict_on(ROWS[doc["line"]], results[0] or "")
    right, undecided = float(found.verdict == "correct"), float(found.undecided)
    return {"accuracy": (right, undecided), "at_least": right, "undecided": undecided}
"""


def _reply_tokens(bundle: Bundle) -> int:
    """The harness takes these from the context, and cuts the start off a prompt to fit the rest."""
    longest = max(len(canonical(row.prompt).encode()) for row in bundle.rows) // 3
    return next((n for n in _REPLY_TOKENS if longest + n <= _SMALL_CONTEXT), _REPLY_TOKENS[0])


def write(bundle: Bundle) -> None:
    bundle.add_scorer("scorer.py", _SCORER)
    with_images = sum(bool(row.attachments) for row in bundle.rows)
    images = "doc_to_image: !function scorer.images\n" if with_images else ""
    tokens = _reply_tokens(bundle)
    config = _CONFIG.format(
        name=bundle.name, tokens=tokens, version=bundle.dataset.version, images=images
    )
    most = max(sum(each.pages for each in row.attachments) for row in bundle.rows)
    bundle.note(
        with_images,
        "their images need a multimodal --model, such as openai-chat-completions, which sends only "
        "the first of a row unless it is given max_images.",
    )
    bundle.files["task.yaml"] = config.encode()
    bundle.note(sum(len(row.prompt) > 1 for row in bundle.rows), "their turns are joined into one.")
    bundle.notes.append(
        f"The harness asks at temperature 0, for at most {tokens:,} tokens. For a model that "
        "reasons at length, give more with --gen_kwargs max_gen_toks=N."
    )
    bundle.describe(
        f"pip install 'lm-eval[api]' {bundle.requirements}\n"
        f"lm_eval --include_path . --tasks {bundle.name} --apply_chat_template --model … --model_args "
        + (f"max_images={most},…" if most else "…")
    )
