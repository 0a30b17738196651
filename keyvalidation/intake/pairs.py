"""Building pairs from several models' responses to the same inputs.

The budget is spread evenly over the pairs of models, then over the inputs, and which model is `a`
alternates.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest, stable_hash
from keyvalidation.intake.formats.base import Fields, without
from keyvalidation.intake.reading.records import Record
from keyvalidation.questions.base import Kind
from keyvalidation.wording import quoted

Match = tuple[str, str]  # two models
SOURCE_FIELDS = ("input", "model", "response")


def can_build(kind: Kind) -> bool:
    """Whether the kind's items have just the fields that `build_pairs` makes."""
    return kind.fields == ("a", "b")


def build_pairs(
    records: Iterable[Record], mapping: Mapping[str, str], budget: int, seed: int
) -> Iterator[Record]:
    """Build up to `budget` records of a pairwise task, from records of input, model and response."""
    column = {name: mapping.get(name, name) for name in ("input", "context", "model", "response")}
    responses: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        model = record.text(column["model"]).strip()
        if not record.problem and not model:
            record.problem = f"{quoted(column['model'])} is empty. Fill it in, or remove the row."
        if record.problem:
            yield record
            continue
        asked = digest([record.text(column["input"]), record.text(column["context"])])
        # Of a model's several responses to one input, one is drawn.
        known = responses[asked].get(model, record)
        responses[asked][model] = min(
            known, record, key=lambda each: stable_hash(seed, each.text(column["response"]))
        )
    chosen = balanced({asked: sorted(models) for asked, models in responses.items()}, budget, seed)
    if not chosen:
        raise AnswerkeyError(
            "No input has responses from two models, so there is nothing to pair.",
            code="nothing_to_pair",
        )
    for asked, (first, second) in chosen:
        a, b = responses[asked][first], responses[asked][second]
        fields = _pair(a, b, asked, first, second, column)
        files = [*a.attachments, *b.attachments]
        yield Record(
            a.origin, a.number, fields, attachments=files, former=_former(fields, a, b, column)
        )


def _former(pair: Fields, a: Record, b: Record, column: Mapping[str, str]) -> Fields | None:
    """Return the pair as it was before files were attached, when its input gave it another id."""
    if not (a.former or b.former):
        return None
    a, b = (replace(each, fields=each.former or each.fields) for each in (a, b))
    asked = digest([a.text(column["input"]), a.text(column["context"])])
    return _pair(a, b, asked, pair["model_a"], pair["model_b"], column)


def _pair(
    a: Record, b: Record, asked: str, first: str, second: str, column: Mapping[str, str]
) -> Fields:
    return {
        **without(a.fields, column["model"], column["response"]),
        "id": f"pair-{digest([asked, first, second])[:12]}",
        "a": a.text(column["response"]),
        "b": b.text(column["response"]),
        "model_a": first,
        "model_b": second,
    }


def balanced(
    models_by_input: Mapping[str, list[str]], budget: int, seed: int
) -> list[tuple[str, Match]]:
    """Each step takes the least compared two models, on the least used input that has both."""
    free: dict[Match, list[tuple[int, int, str]]] = defaultdict(list)
    for asked, models in models_by_input.items():
        for match in combinations(models, 2):
            heapq.heappush(free[match], (0, stable_hash(seed, asked, match), asked))
    played, games, uses = Counter[Match](), Counter[str](), Counter[str]()
    luck = {match: stable_hash(seed, match) for match in free}
    chosen: list[tuple[str, Match]] = []
    while free and len(chosen) < budget:
        match = min(free, key=lambda two: (played[two], games[two[0]] + games[two[1]], luck[two]))
        inputs = free[match]
        while inputs[0][0] != uses[inputs[0][2]]:  # used by other models since it was queued
            heapq.heapreplace(inputs, (uses[inputs[0][2]], *inputs[0][1:]))
        asked = heapq.heappop(inputs)[2]
        if not inputs:
            del free[match]
        turned = (played[match] + luck[match]) % 2  # each model is `a` half the time
        chosen.append((asked, (match[turned], match[1 - turned])))
        played[match] += 1
        games.update(match)
        uses[asked] += 1
    return chosen
