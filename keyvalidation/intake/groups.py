"""Joining sampled rows into groups, which never straddle the split."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.content.types import Content, exact_group, input_panels
from keyvalidation.hashing import digest
from keyvalidation.intake.near_duplicates import NearDuplicates
from keyvalidation.store.database import batches
from keyvalidation.store.tables import BRIDGE, Item, Row

MAX_ROWS = 200_000  # in a larger sample, only rows with equal inputs are grouped


@dataclass(frozen=True)
class Grouping:
    changes: dict[int, str]  # by item, its new group
    near_duplicates: int  # rows that joined a group without being equal to one in it
    straddling: set[int]  # items that are linked to both a dev row and a held-out one


def regroup(session: Session, task_id: int) -> None:
    store_groups(session, find_groups(session, task_id).changes)


def store_groups(session: Session, changes: Mapping[int, str]) -> None:
    if changes:
        statement = (
            update(Row).where(col(Row.item_id) == bindparam("row")).values(group=bindparam("new"))
        )
        session.connection().execute(
            statement, [{"row": row, "new": new} for row, new in changes.items()]
        )


def find_groups(session: Session, task_id: int, joining: Collection[int] = ()) -> Grouping:
    """Work out every row's group, as it will be once the `joining` items are rows too."""
    from scipy.cluster.hierarchy import DisjointSet

    links = DisjointSet()
    near_duplicates = NearDuplicates(
        " ".join(_texts(content)) for _, _, _, content in _rows(session, task_id, joining)
    )
    members: list[tuple[int, str, str, str | None]] = []
    longer: list[tuple[str, str]] = []
    for item_id, group, split, content in _rows(session, task_id, joining):
        asked, beside = _texts(content)
        exact, rest = exact_group(content), near_duplicates.form(beside)
        for same in (exact, digest([near_duplicates.form(asked), rest]), group if split else exact):
            links.add(same)
            links.merge(exact, same)
        longer += [(exact, digest([form, rest])) for form in near_duplicates.shorter_forms(asked)]
        members.append((item_id, exact, group, split))
    for exact, shorter in longer:
        if shorter in links:
            links.merge(exact, shorter)
    components = defaultdict(list)
    for member in members:
        components[links[member[1]]].append(member)
    return Grouping(
        dict(change for component in components.values() for change in _changes(component)),
        sum(len({exact for _, exact, _, _ in each}) - 1 for each in components.values()),
        {
            item_id
            for each in components.values()
            if len({split for *_, split in each if split}) > 1
            for item_id, *_ in each
        },
    )


def _changes(component: list[tuple[int, str, str, str | None]]) -> Iterator[tuple[int, str]]:
    splits = {split for _, _, _, split in component if split}
    frozen = [group for _, _, group, split in component if split]
    joint = BRIDGE if len(splits) > 1 else min(frozen or [exact for _, exact, _, _ in component])
    for item_id, _, group, split in component:
        if group != joint and not (split and joint == BRIDGE):
            yield item_id, joint


def _rows(session: Session, task_id: int, joining: Collection[int]) -> Iterator[Any]:
    query = select(Row.item_id, Row.group, Row.split, Item.content).join(Item)
    yield from session.connection().execute(query.where(Row.task_id == task_id))
    for batch in batches(joining):
        for item_id, content in session.exec(
            select(Item.id, Item.content).where(col(Item.id).in_(batch))
        ):
            yield item_id, exact_group(content), None, content


def _texts(content: Mapping[str, Any]) -> tuple[str, str]:
    """The input, and what stands beside it."""
    asked = input_panels(Content(content["input"]))[-1].text
    return asked, "\n".join([content.get("context") or "", *content.get("options", ())])
