"""Changing a row in ways that leave its key certain."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from random import Random
from string import ascii_uppercase
from typing import Any

from keyvalidation.checks.types.number import written_number
from keyvalidation.content.types import Content, Prompt
from keyvalidation.datasets.criteria import form_of, kind_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.grounding.formulas import NUMBER, value_of
from keyvalidation.grounding.rows import LANGUAGES
from keyvalidation.grounding.world import World
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.questions.forms import prompt_for
from keyvalidation.questions.guideline import scheme_from

_ABOUT_OPTIONS = re.compile(
    r"\b(?:above|below|both|neither|former|latter)\b|(?-i:\b[A-E]\b,? (?:and|or) [A-E]\b)|以上|上述",
    re.IGNORECASE,
)
_IN_TEXT = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_HEADING = re.compile(r"^# (Guideline|Context|Input|Conversation|Task)$", re.MULTILINE)


@dataclass(frozen=True)
class Variant:
    content: Content
    check: Mapping[str, Any]
    relaid: bool = False

    @classmethod
    def of(cls, row: FrozenRow) -> "Variant":
        own: dict[str, Any] = {
            name: value for name, value in row.item.items() if name in Content.__dataclass_fields__
        }
        return cls(Content(**own), row.check)

    @property
    def texts(self) -> dict[str, str]:
        """The texts that may be changed. A conversation has none, nor has a row with an attachment."""
        content = self.content
        if not isinstance(content.input, str) or content.attachments:
            return {}
        return {"input": content.input, **({"context": content.context} if content.context else {})}

    def with_texts(self, texts: Mapping[str, Any]) -> "Variant":
        return replace(self, content=replace(self.content, **texts))

    def ask(self, dataset: FrozenVersion, name: str) -> ModelRequest:
        manifest, content = dataset.manifest, self.content
        form = form_of(manifest)
        scheme = replace(
            scheme_from(manifest["guideline"]["text"], manifest["guideline"]["labels"]),
            ask=form.key.ask if form and form.key else "",
            language=manifest.get("prompts", "en"),
        )
        prompt = prompt_for(kind_of(manifest), form, content, scheme)
        parts = {part: getattr(content, part) for part in ("input", "context", "options")}
        given = {part: value for part, value in parts.items() if value}
        prompt = _relaid(prompt) if self.relaid else prompt
        may_call = kind_of(manifest).prompting.offers_tools(given)
        return ModelRequest(
            name,
            prompt,
            content=given,
            tools=content.tools,
            may_call_tools=may_call,
            attachments=content.attachments,
            folder=str(dataset.path),
        )


def _relaid(prompt: Prompt) -> Prompt:
    text = _HEADING.sub(lambda match: f"=== {match[1].upper()} ===", prompt[-1]["content"])
    text = f"Read all of this, then do the task at its end.\n\n{text}"
    return [*prompt[:-1], {**prompt[-1], "content": text}]


def reformatted(row: FrozenRow, random: Random) -> Variant | None:
    """Return the row laid out another way, unless it is open-ended."""
    return None if row.item.get("open_ended") else replace(Variant.of(row), relaid=True)


def shuffled_options(row: FrozenRow, random: Random) -> Variant | None:
    """The right option always moves. Options that speak of each other cannot."""
    options = row.item.get("options")
    if not options or row.check["type"] != "choice" or any(map(_ABOUT_OPTIONS.search, options)):
        return None
    right, order = ascii_uppercase.index(row.check["value"]), list(range(len(options)))
    while order[right] == right:
        random.shuffle(order)
    moved = [options[each] for each in order]
    check = {**row.check, "value": ascii_uppercase[order.index(right)], "options": moved}
    return Variant(replace(Variant.of(row).content, options=moved), check)


def swapped_entities(row: FrozenRow, random: Random) -> Variant | None:
    """A variant with other names, for a row that lists `entities` on which its key does not depend."""
    variant = Variant.of(row)
    texts = variant.texts.values()
    names = [name for name in row.item.get("entities", ()) if any(name in text for text in texts)]
    if not names or row.check["type"] not in ("number", "abstain"):
        return None
    world = World(LANGUAGES["en" if "".join(names).isascii() else "zh"], random)
    new: dict[str, str] = {}
    for name in names:
        if any(other in name for other in names if other != name):
            continue  # a longer name that holds a shorter one keeps that likeness
        taken, sites = " ".join([*texts, *new.values()]), (world.any_site() for _ in range(200))
        new[name] = next((site for site in sites if site not in taken), name)
    pattern = re.compile("|".join(rf"(?<![A-Za-z]){re.escape(name)}(?![a-z])" for name in new))
    renamed = partial(pattern.sub, lambda match: new[match[0]])
    return variant.with_texts({part: renamed(text) for part, text in variant.texts.items()})


def changed_numbers(row: FrozenRow, random: Random) -> Variant | None:
    """A variant with other numbers, for a row whose `formula` gives its key from those in its text."""
    variant, formula = Variant.of(row), row.item.get("formula", "")
    key, used = value_of(formula), set(map(Decimal, NUMBER.findall(formula)))
    if key is None or row.check["type"] != "number" or written_number(row.check["value"]) != key:
        return None
    present = [_number(each) for text in variant.texts.values() for each in _IN_TEXT.findall(text)]
    free = sorted(each for each in used if present.count(each) == 1 and each >= 2)
    for _ in range(50 if free else 0):
        new = {
            old: (old * random.randint(60, 160) / 100).quantize(old)
            for old in free
            if random.random() < 0.7
        }
        changed = value_of(_with_numbers(formula, new))
        is_clear = len({*new.values()} - {*present, Decimal(1)}) == len(new)
        if changed and changed != key and (changed > 0) == (key > 0) and is_clear:
            texts = {part: _with_numbers(text, new) for part, text in variant.texts.items()}
            return replace(variant.with_texts(texts), check={**row.check, "value": f"{changed:f}"})
    return None


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


def _with_numbers(text: str, new: Mapping[Decimal, Decimal]) -> str:
    def written(match: re.Match[str]) -> str:
        number = new.get(_number(match[0]))
        return match[0] if number is None else format(number, ",f" if "," in match[0] else "f")

    return _IN_TEXT.sub(written, text)


CERTAIN: dict[str, Callable[[FrozenRow, Random], Variant | None]] = {
    "shuffled options": shuffled_options,
    "swapped entities": swapped_entities,
    "changed numbers": changed_numbers,
    "reformatted": reformatted,
}
