"""Knowing one record in two readings: with its files, and without some of them.

The two have different subjects, but the same words. Words alone prove little, since a bot may ask
the same of every receipt, so the record's id or its metadata tells the rest.

So a forgotten item does not always bar a later record with its words. If it had files, it bars
those with the same files or with none. If it lacked its files, it bars those with none and the one
with its id, or else its metadata. It bars any other too, unless both have ids or the project has
those words with another picture. If it was chosen by text in those words, or was erased by release
0.2.0 or earlier, it bars all.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from sqlmodel import Session, col, select

from keyvalidation.content.parts import attachments_of, has_lost_a_part, without_marks
from keyvalidation.content.types import TEXT_FIELDS, subject_of, written_in
from keyvalidation.hashing import digest
from keyvalidation.intake.attaching.placing import without_placeholders
from keyvalidation.intake.new_item import NewItem
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.tables import Erasure, FileHolder, Item, ItemEdit, Occurrence

# What the record of erasures holds beside the subjects. Each entry goes on with a hash of words.
_WITH = "with"  # they were erased with files. Further entries end in the hash of each file
_WITHOUT = "without"  # they were erased from an item that may have lacked files of its record
_RECORD = "record"  # it ends in what tells that record from others
_NAMED = "named"  # every such item had an id
_COMMON = "common"  # other pictures came with the same words


def words_of(content: Mapping[str, Any]) -> str:
    """Return a hash of an item's texts, which is the same with its files and without them."""
    texts = (" ".join(written_in(content.get(name))) for name in TEXT_FIELDS)
    return digest([without_placeholders(without_marks(each)).split() for each in texts])[:32]


def _files(content: Mapping[str, Any]) -> set[str]:
    return {each.sha256 for each in attachments_of(content)}


def _identity(name: str | None, meta: Mapping[str, Any]) -> str:
    return digest(name or meta)[:32] if name or meta else ""


class ErasedItem(NamedTuple):
    content: Mapping[str, Any]
    name: str | None  # if its record gave it one
    meta: Mapping[str, Any]
    for_its_words: bool  # they hold the text that was to be erased


def erasure_entries(items: Collection[ErasedItem], common: Collection[str]) -> Iterator[str]:
    """Yield what keeps the other readings of these items out. `common` words stay with other files."""
    lacking = defaultdict[str, list[ErasedItem]](list)
    for item in items:
        words, files = words_of(item.content), _files(item.content)
        has_lost = has_lost_a_part(item.content)
        if files or has_lost:
            yield f"{_WITH} {words}"
            yield from (f"{_WITH} {words} {each}" for each in files)
        if has_lost or not files or item.for_its_words:
            lacking[words].append(item)
    for words, own in lacking.items():
        yield f"{_WITHOUT} {words}"
        known = filter(None, (_identity(each.name, each.meta) for each in own))
        yield from (f"{_RECORD} {words} {each}" for each in known)
        if any(each.for_its_words for each in own):
            continue
        if all(each.name for each in own):
            yield f"{_NAMED} {words}"
        if words in common:
            yield f"{_COMMON} {words}"


class Erasures:
    """What `forget` has barred from imports."""

    def __init__(self, session: Session) -> None:
        self._entries = set(session.exec(select(Erasure.subject)))
        self._has_files = any(each.startswith(f"{_WITH} ") for each in self._entries)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def bar(self, item: NewItem) -> bool:
        former = item.former.every_form() if item.former else []
        return any(self._bars(item, each) for each in (item, *item.other_forms)) or any(
            self._bars(item, each, is_former=True) for each in former
        )

    def _bars(self, item: NewItem, form: NewItem, is_former: bool = False) -> bool:
        entries, content = self._entries, json.loads(form.content)
        is_erased = subject_of(content) in entries
        if is_erased and not (is_former and item.files):
            return True
        if not (item.files or self._has_files):
            return False
        words = words_of(content)
        if f"{_WITH} {words}" in entries and all(
            f"{_WITH} {words} {each.sha256}" in entries for each in item.files
        ):
            return True
        if not item.files or f"{_WITHOUT} {words}" not in entries:
            return is_erased  # by a release that kept only the subject
        own = _identity(form.name if form.named else None, json.loads(form.meta))
        is_other = f"{_COMMON} {words}" in entries or (
            form.named and f"{_NAMED} {words}" in entries
        )
        return f"{_RECORD} {words} {own}" in entries or not is_other


class FullerItem(NamedTuple):
    id: int
    name: str
    digest: str
    key: str | None
    files: set[str]


class FullerItems:
    """A task's items with files, for knowing their records when those come again without them."""

    def __init__(self, task_id: int, newest: int) -> None:
        self._own = items_of(task_id), col(Item.id) <= newest
        self._found: dict[tuple[str, str | int], list[FullerItem]] | None = None

    def take(self, session: Session, item: NewItem, stamp: int) -> FullerItem | None:
        """Return the item with this id, or else with a request at this time that is not yet taken."""
        if self._found is None:
            self._found = self._read(session)
        if not self._found:
            return None
        words, files = words_of(json.loads(item.content)), {each.sha256 for each in item.files}
        same = self._found.get((words, item.name if item.named else stamp), [])
        found = next((each for each in same if each.key == item.key and files < each.files), None)
        if found and not item.named:
            same.remove(found)
        return found

    def _read(self, session: Session) -> dict[tuple[str, str | int], list[FullerItem]]:
        edits = select(ItemEdit.item_id, ItemEdit.before).join(Item).where(*self._own)
        unedited = dict(session.exec(edits.order_by(col(ItemEdit.id).desc())).all())
        columns = Item.id, Item.name, Item.digest, Item.key, Item.content
        query = (
            select(*columns, Occurrence.stamp, Occurrence.requests)  # type: ignore[call-overload]
            .outerjoin(Occurrence, col(Occurrence.item_id) == Item.id)
            .where(*self._own, col(Item.id).in_(select(FileHolder.item_id)))
        )
        found = defaultdict[tuple[str, str | int], list[FullerItem]](list)
        for row in session.exec(query.execution_options(yield_per=5000)):
            content = unedited.get(row.id, row.content)
            item = FullerItem(row.id, row.name, row.digest, row.key, _files(content))
            same = found[words_of(content), row.stamp or row.name]
            same += [item] * ((row.requests or 1) - same.count(item))  # imports may overlap
        return found
