"""A sample's strata quote its items: the values of a field, or the typical words of a cluster."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from sqlmodel import Session, col, select

from keyvalidation.intake.strata import LONG_TAIL, Strata, members, value_form
from keyvalidation.intake.terms import asked_text, terms
from keyvalidation.store.tables import Item, Row, Sample


def mend_strata(session: Session, task_id: int, new_values: Mapping[str, str]) -> None:
    """Take out of the strata what no item holds any more. A row keeps its stratum while that lasts."""
    query = select(Sample).where(Sample.task_id == task_id).order_by(col(Sample.id))
    if not (samples := session.exec(query).all()):
        return
    strata = before = Strata(**samples[-1].strata)
    if strata.clusters:
        strata, new_values = _without_lost_terms(session, task_id, strata)
    values = {each.id: each.value for each in members(session, task_id, strata)}
    held = set(map(value_form, set(values.values())))
    forms = {value_form(old): value_form(new) for old, new in new_values.items()}
    names = {value_form(old): new for old, new in new_values.items()}
    named = {
        now: names.get(form, name)
        for form, name in strata.named.items()
        if (now := forms.get(form, form)) in held
    }
    pooled = [now for form in strata.pooled if (now := forms.get(form, form)) in held]
    kept = {*named.values(), LONG_TAIL}
    renamed = ((names.get(value_form(name), name), ends) for name, ends in strata.waves.items())
    waves = {name: ends for name, ends in renamed if name in kept}
    if (strata := replace(strata, named=named, pooled=pooled, waves=waves)) == before:
        return
    for sample in samples:  # only the latest is read
        sample.strata, sample.census = vars(strata), {}
    lost = col(Row.stratum).in_(set(before.named.values()) - set(named.values()))
    placing = strata.extended(Counter(values.values()))
    for row in session.exec(select(Row).where(Row.task_id == task_id, lost)).all():
        row.stratum = placing.stratum(values[row.item_id])


def _without_lost_terms(
    session: Session, task_id: int, strata: Strata
) -> tuple[Strata, dict[str, str]]:
    """Also return the new name of each cluster that was named by such a term."""
    lost = {term for weights in strata.clusters.values() for term in weights}
    contents = select(Item.content).where(Item.task_id == task_id)
    for content in session.exec(contents.execution_options(yield_per=5000)):
        lost.difference_update(terms(asked_text(content)))
    clusters, names = {}, {}
    for number, (name, weights) in enumerate(strata.clusters.items(), 1):
        own = re.sub(r" \(\d+\)$", "", name).split(", ")
        if lost.intersection(own):
            kept = ", ".join(term for term in own if term not in lost)
            names[name] = f"{kept} ({number})".strip()
        kept_weights = {term: weight for term, weight in weights.items() if term not in lost}
        clusters[names.get(name, name)] = kept_weights
    return replace(strata, clusters=clusters), names
