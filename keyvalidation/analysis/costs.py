"""What a run cost: in time, and in money at the prices that are configured now."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from sqlalchemy import func, select
from sqlmodel import Session, col

from keyvalidation.runs.revisions import once_a_revision
from keyvalidation.runs.scoring import FAILED
from keyvalidation.store.settings import ModelSettings, Price
from keyvalidation.store.tables import Reply, Run, Score


def cost_of(session: Session, run: Run, models: Mapping[str, ModelSettings]) -> float | None:
    """Return a run's cost, or None if any part is unknown. A configured price overrules a reply's own."""
    costs = []
    for model_id, has_tokens, unpriced, cost, *tokens in _usage(session, run):
        if has_tokens and (price := _price(models, run.name, model_id)):
            costs.append(price.of(*tokens))
        elif unpriced:
            return None
        else:
            costs.append(float(cost))
    return round(sum(costs), 10) if costs else None


@once_a_revision
def _usage(session: Session, run: Run) -> Sequence[Sequence[Any]]:
    """Sum a run's costs and tokens by model. There are none once a reply has been erased."""
    own, database = col(Score.run_id) == run.id, session.connection()
    erased = (col(Score.verdict) != FAILED, col(Score.reply_id).is_(None))
    if database.scalar(select(col(Score.row)).where(own, *erased).limit(1)) is not None:
        return []
    is_counted = col(Reply.input_tokens).is_not(None)
    figures = (Reply.cost, Reply.input_tokens, Reply.output_tokens, Reply.cached_tokens)
    query = (
        select(col(Reply.model), is_counted, func.count() - func.count(col(Reply.cost)))
        .add_columns(*(func.coalesce(func.sum(each), 0) for each in figures))
        .where(col(Reply.id).in_(select(col(Score.reply_id)).where(own)))
        .group_by(col(Reply.model), is_counted)
    )
    return database.execute(query).all()


@once_a_revision
def median_seconds(session: Session, run: Run) -> float | None:
    """Return the usual time of a run's calls. Recorded replies have none."""
    timed = select(col(Reply.seconds)).join(Score).where(col(Score.run_id) == run.id)
    found = session.connection().scalars(timed.where(col(Reply.seconds).is_not(None)))
    seconds = [each for each in found if each is not None]
    return median(seconds) if seconds else None


def reply_cost(reply: Reply, run: Run, models: Mapping[str, ModelSettings]) -> float | None:
    """Return one reply's part of `cost_of`."""
    if reply.input_tokens is not None and (price := _price(models, run.name, reply.model)):
        return price.of(reply.input_tokens, reply.output_tokens or 0, reply.cached_tokens or 0)
    return reply.cost


def _price(models: Mapping[str, ModelSettings], run_name: str, model_id: str) -> Price | None:
    """One model may be configured twice, at two providers. A run's name starts with its entry's."""
    same = {name: each.price for name, each in models.items() if each.id == model_id}
    name = re.split(r"\+| \(", run_name)[0]
    return same[name] if name in same else next(iter(same.values())) if len(same) == 1 else None
