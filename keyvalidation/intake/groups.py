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
        statement = update(Row).where(col(Row.item_id) == bindparam("row"))
        values = [{"row": row, "new": new} for row, new in changes.items()]
        session.connection().execute(statement.values(group=bindparam("new")), values)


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
    changes, joined, straddling = dict[int, str](), 0, set[int]()
    for component in components.values():
        exacts = {exact for _, exact, _, _ in component}
        frozen = [group for _, _, group, split in component if split]
        is_bridge = len({split for *_, split in component if split}) > 1
        joint = BRIDGE if is_bridge else min(frozen or exacts)
        joined += len(exacts) - 1
        for item_id, _, group, split in component:
            if is_bridge:
                straddling.add(item_id)
            if group != joint and not (split and joint == BRIDGE):
                changes[item_id] = joint
    return Grouping(changes, joined, straddling)


def _rows(session: Session, task_id: int, joining: Collection[int]) -> Iterator[Any]:
    query = select(Row.item_id, Row.group, Row.split, Item.content).join(Item)
    yield from session.connection().execute(query.where(Row.task_id == task_id))
    for batch in batches(joining):
        contents = select(Item.id, Item.content).where(col(Item.id).in_(batch))
        for item_id, content in session.exec(contents):
            yield item_id, exact_group(content), None, content


def _texts(content: Mapping[str, Any]) -> tuple[str, str]:
    """The input, and what stands beside it."""
    asked = input_panels(Content(content["input"]))[-1].text
    return asked, "\n".join([content.get("context") or "", *content.get("options", ())])
