"""Joining sampled rows into groups, which never straddle the split.

Only equal or nearly equal questions make a group of over a quarter of the rows, or of over half for
a column that the user names. Otherwise too few groups would be left to split.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.content.copies import TOO_MANY, CopySearch
from keyvalidation.content.likeness import likeness
from keyvalidation.content.parts import MARK
from keyvalidation.content.squeezing import Closeness
from keyvalidation.content.types import Content, exact_group, input_panels, question_text
from keyvalidation.hashing import digest
from keyvalidation.intake.links import Links, Shared
from keyvalidation.intake.near_duplicates import NearDuplicates
from keyvalidation.intake.pictures import Pictures
from keyvalidation.splits import DEV, HELDOUT
from keyvalidation.store.database import batches
from keyvalidation.store.tables import BRIDGE, Act, Item, ItemEdit, Row, Task
from keyvalidation.tasks.access import is_held_out
from keyvalidation.tasks.held_out import files_in_split, held_out_elsewhere, splits_elsewhere

MAX_ROWS = 200_000  # in a larger sample, only rows with equal inputs are grouped
OF_A_FROZEN_ROW = "of_a_frozen_row"  # in the details of an edit
_SMALL_GROUP = 4  # rows, which even the smallest sample can join
_TOO_MANY_IF_SURE = 0.5
_FOREIGN = 0  # in place of an item's id, for a held-out row of another task


@dataclass(frozen=True)
class GroupCounts:
    groups: int
    near_duplicates: int  # rows that joined a group without being equal to one in it
    linked: dict[str, int] = field(default_factory=dict)  # rows that share something, by `Shared`
    left_apart: dict[str, int] = field(default_factory=dict)  # which would leave too few groups
    with_instructions: int = 0  # rows that are left apart, since what they share may be one


@dataclass(frozen=True)
class Grouping:
    changes: dict[int, str]  # by item, its new group
    straddling: set[int]  # items that are linked to both a dev row and a held-out one
    counts: GroupCounts


class _Member(NamedTuple):
    item_id: int
    exact: str
    alike: str
    group: str
    split: str | None


def regroup(session: Session, task_id: int) -> GroupCounts:
    store_groups(session, (grouping := find_groups(session, task_id)).changes)
    return grouping.counts


def store_groups(session: Session, changes: Mapping[int, str]) -> None:
    if changes:
        statement = update(Row).where(col(Row.item_id) == bindparam("row"))
        values = [{"row": row, "new": new} for row, new in changes.items()]
        session.connection().execute(statement.values(group=bindparam("new")), values)


def find_groups(
    session: Session, task_id: int, joining: Collection[int] = (), accepted: Collection[int] = ()
) -> Grouping:
    """Work out every row's group, as it will be once the `joining` items are rows too.

    Rows that are `accepted` for a freeze are also searched alone, as `contamination` will search
    them: what is a template among all rows may be a copy among those.
    """
    return _grouping(session, task_id, lambda: _rows(session, task_id, joining), accepted)


def edited_across_the_split(
    session: Session, task_id: int, grouping: Grouping, accepted: Collection[int]
) -> list[int]:
    """Return the accepted, frozen rows that an edit has made like a frozen row on the other side.

    An edit cannot afford to compare its text with every other row, so a freeze does that for it.
    """
    query = select(ItemEdit.item_id, ItemEdit.before, Act.details).join(Act)
    edits = session.exec(query.where(Act.task_id == task_id).order_by(col(Act.id).desc()))
    as_frozen = {item_id: before for item_id, before, act in edits if act.get(OF_A_FROZEN_ROW)}
    if not (edited := as_frozen.keys() & grouping.straddling.intersection(accepted)):
        return []

    def straddling(contents: Mapping[int, Any]) -> set[int]:
        def rows() -> Iterator[Any]:
            for item_id, group, split, content, meta, alike in _rows(session, task_id, ()):
                if split and item_id in contents:
                    yield item_id, group, split, contents[item_id], meta, None
                elif split:
                    yield item_id, group, split, content, meta, alike

        return _grouping(session, task_id, rows, accepted).straddling

    return sorted((edited & straddling({})) - straddling(as_frozen))


def _grouping(
    session: Session,
    task_id: int,
    own_rows: Callable[[], Iterable[Any]],
    accepted: Collection[int],
) -> Grouping:
    theirs = list(held_out_elsewhere(session, task_id))

    def rows() -> Iterator[Any]:
        yield from own_rows()
        yield from ((_FOREIGN, group, None, content, {}, alike) for group, alike, content in theirs)

    near = NearDuplicates(" ".join(_texts(each[3])) for each in rows())
    links, texts = Links(session.get_one(Task, task_id).group_by), list[str]()
    members, same = list[_Member](), defaultdict[str, list[int]](list)
    longer, pictures = list[tuple[int, str]](), Pictures()
    for item_id, group, split, content, meta, alike in rows():
        place, (asked, beside), exact = len(members), _texts(content), exact_group(content)
        rest, alike = near.form(beside), alike or likeness(content)
        for key in {exact, alike, digest([near.form(asked), rest]), group if split else exact}:
            same[key].append(place)
        longer += [(place, digest([form, rest])) for form in near.shorter_forms(asked)]
        members.append(_Member(item_id, exact, alike, group, split))
        among_options = MARK.findall(" ".join(content.get("options", ())))
        texts.append("\n".join([question_text(content), *among_options]))
        pictures.add(place, content)
        if item_id != _FOREIGN:
            links.add(place, content, meta)
    joiner = _Joiner(members)
    joiner.join([*same.values(), *([at, same[key][0]] for at, key in longer if key in same)])
    copies = list(_copies(members, texts, range(len(members)), joiner))
    some = [place for place, each in enumerate(members) if each.item_id in accepted]
    if 1 < len(some) < len(members):
        copies += _copies(members, texts, some, joiner)
    for closeness in ("exact", "near"):  # so that a long chain of near ones parts no exact ones
        joiner.join_if_small(Shared.COPY, (rows for own, rows in copies if own == closeness))
    alike_sets = list(joiner.components())
    inputs = {each.exact for own, _ in alike_sets for each in own}
    _join_pictures(session, pictures, members, joiner)
    held_with = {each.item_id: group for own, group in joiner.components() if group for each in own}
    for shared in (each for each in Shared if each not in (Shared.COPY, Shared.PICTURE)):
        joiner.join_if_small(shared, links.sharing(shared))
    components = [own for own, _ in joiner.components()]
    changes, straddling = _named(components, splits_elsewhere(session, task_id), held_with)
    apart = {place for each in links.instructions() if joiner.are_apart(each) for place in each}
    counts = GroupCounts(
        len(components),
        len(inputs) - len(alike_sets),
        +joiner.linked,
        +joiner.left_apart,
        len(apart),
    )
    return Grouping(changes, straddling | joiner.given_away, counts)


class _Joiner:
    """Rows are known by their places among the members."""

    def __init__(self, members: Sequence[_Member]) -> None:
        from scipy.cluster.hierarchy import DisjointSet

        self._members, self._sets = members, DisjointSet(range(len(members)))
        self.linked, self.left_apart = Counter[str](), Counter[str]()
        self.given_away: set[int] = set()  # frozen items that share something across the split

    def are_apart(self, rows: Sequence[int]) -> bool:
        return len({self._sets[each] for each in rows}) > 1

    def join(self, sets: Iterable[Sequence[int]]) -> None:
        for first, *others in sets:
            for other in others:
                self._sets.merge(first, other)

    def largest_group(self, link: Shared) -> float:
        share = _TOO_MANY_IF_SURE if link in (Shared.COLUMN, Shared.PICTURE) else TOO_MANY
        return max(share * sum(each.item_id != _FOREIGN for each in self._members), _SMALL_GROUP)

    def join_if_small(self, link: Shared, sets: Iterable[Sequence[int]]) -> None:
        """Join each set of rows, unless it, or a chain of such sets, would make too large a group."""
        from scipy.cluster.hierarchy import DisjointSet

        own = Counter(
            self._sets[at] for at, each in enumerate(self._members) if each.item_id != _FOREIGN
        )
        most = self.largest_group(link)
        chains, small, apart = DisjointSet(), list[Sequence[int]](), set[int]()
        for rows in map(self._on_one_side, sets):
            roots = sorted({self._sets[each] for each in rows})
            if roots[1:] and sum(own[each] for each in roots) > most:
                apart.update(rows)
                continue
            small.append(rows)
            for root in roots:
                chains.add(root)
                chains.merge(roots[0], root)
        sizes = {chains[min(chain)]: sum(own[each] for each in chain) for chain in chains.subsets()}
        joined = [rows for rows in small if sizes[chains[self._sets[rows[0]]]] <= most]
        linked = {place for rows in joined for place in rows}
        apart.update(place for rows in small if self.are_apart(rows) for place in rows)
        self.join(joined)
        self.linked[link] += len(linked)
        self.left_apart[link] += len(apart - linked)

    def _on_one_side(self, rows: Sequence[int]) -> Sequence[int]:
        """What frozen rows already share across the split is given away, so new rows join dev."""
        splits = [self._members[each].split for each in rows]
        if len(set(splits) - {None}) < 2:
            return rows
        self.given_away.update(self._members[each].item_id for each in rows)
        return [
            row for row, own in zip(rows, splits, strict=True) if not (own and is_held_out(own))
        ]

    def components(self) -> Iterator[tuple[list[_Member], str | None]]:
        """Yield the task's own rows of each, and the group of another task's held-out row in it."""
        for places in self._sets.subsets():
            members = [self._members[at] for at in places]
            foreign = (each.group for each in members if each.item_id == _FOREIGN)
            if own := [each for each in members if each.item_id != _FOREIGN]:
                yield own, min(foreign, default=None)


def _join_pictures(
    session: Session, pictures: Pictures, members: Sequence[_Member], joiner: _Joiner
) -> None:
    """Join the rows that show the same picture, unless it is as common as a logo.

    A picture that only held-out rows have shown holds out every row with it, however many they are.
    """
    most, usual, counted, common = joiner.largest_group(Shared.PICTURE), [], set[int](), set[int]()
    for picture in pictures.shared(session):
        if not (own := [at for at in picture.rows if members[at].item_id != _FOREIGN]):
            continue
        is_held = len(own) < len(picture.rows) or any(
            map(is_held_out, filter(None, (members[at].split for at in own)))
        )
        if is_held and not files_in_split(session, picture.files, DEV):
            joiner.join([picture.rows])
            counted.update(own if own[1:] else ())  # a lone row shares only with another task's
        elif picture.is_decoration or len(own) > most:
            common.update(own if joiner.are_apart(own) else ())
        elif joiner.are_apart(own):
            usual.append(own)
    joiner.join_if_small(Shared.PICTURE, usual)
    joiner.linked[Shared.PICTURE] += len(counted.difference(*usual))
    joiner.left_apart[Shared.PICTURE] += len(common)


def _copies(
    members: Sequence[_Member], texts: Sequence[str], places: Sequence[int], joiner: _Joiner
) -> Iterator[tuple[Closeness, list[int]]]:
    search = CopySearch([texts[at] for at in places], [members[at].exact for at in places])

    def matters(one: int, other: int) -> bool:
        pair = places[one], places[other]
        return any(members[at].item_id != _FOREIGN for at in pair) and joiner.are_apart(pair)

    for copy in search.copies(matters):
        yield copy.closeness, [places[copy.row], places[copy.holder]]


def _named(
    components: Iterable[list[_Member]], elsewhere: Mapping[str, str], held_with: Mapping[int, str]
) -> tuple[dict[int, str], set[int]]:
    """Return the rows' new groups, and the rows that are linked to both splits.

    A row cannot follow its group if another task has its text in the other split. A group that
    another task holds out takes the name that it has there, which holds it out here too.
    """

    def split_elsewhere(member: _Member) -> str | None:
        return elsewhere.get(member.alike) or (HELDOUT if member.item_id in held_with else None)

    changes, straddling = dict[int, str](), set[int]()
    for component in components:
        splits = {each.split for each in component if each.split}
        known = splits or set(filter(None, map(split_elsewhere, component)))
        goal = min(known, key=is_held_out, default=None)
        following = [
            each for each in component if each.split or split_elsewhere(each) in (None, goal)
        ]
        names = [each.group for each in following if each.split]
        if not names and goal and is_held_out(goal):
            names = [held_with[each.item_id] for each in following if each.item_id in held_with]
        joint = BRIDGE if len(splits) > 1 else min(names or (each.exact for each in following))
        if joint == BRIDGE:
            straddling.update(each.item_id for each in component)
        joined = {each.item_id for each in following}
        for each in component:
            own = joint if each.item_id in joined else BRIDGE
            if each.group != own and not (each.split and own == BRIDGE):
                changes[each.item_id] = own
    return changes, straddling


def _rows(session: Session, task_id: int, joining: Collection[int]) -> Iterator[Any]:
    query = select(Row.item_id, Row.group, Row.split, Item.content, Item.meta, Row.likeness)  # type: ignore[call-overload]
    yield from session.connection().execute(query.join(Item).where(Row.task_id == task_id))
    for batch in batches(joining):
        contents = select(Item.id, Item.content, Item.meta).where(col(Item.id).in_(batch))
        for item_id, content, meta in session.exec(contents):
            yield item_id, exact_group(content), None, content, meta, None


def _texts(content: Mapping[str, Any]) -> tuple[str, str]:
    """The input, and what stands beside it."""
    asked = input_panels(Content(content["input"]))[-1].text
    return asked, "\n".join([content.get("context") or "", *content.get("options", ())])
