"""A dataset's rows in a corpus, or its dev rows among its held-out ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from keyvalidation.contamination.corpus import Corpus
from keyvalidation.contamination.findings import ACROSS_SPLITS, OVERLAP, Finding, Flag
from keyvalidation.contamination.search import COMMON, Search
from keyvalidation.content.copies import CopySearch
from keyvalidation.content.squeezing import LONGEST, squeezed
from keyvalidation.content.types import exact_group, question_text
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.unshown import feed_search
from keyvalidation.hashing import digest
from keyvalidation.intake.terms import asked_text
from keyvalidation.splits import DEV, HELDOUT, SPLITS
from keyvalidation.tasks.access import is_held_out
from keyvalidation.wording import counted


@dataclass(frozen=True)
class _Part:
    id: str
    split: str
    group: str
    name: str  # input or context
    exact_only: bool


class _Rows:
    """A row's input and its context are each looked for, since a copy may set them apart."""

    def __init__(self, dataset: FrozenVersion, splits: Iterable[str]) -> None:
        self.count = 0
        self._by_text = defaultdict[bytes, list[_Part]](list)
        for split in splits:
            feed_search(dataset, split, partial(self._add, split))
        # A question or a document that many rows share says nothing about any one of them.
        own = {
            text: each
            for text, each in self._by_text.items()
            if len({part.group for part in each}) <= COMMON
        }
        self.parts, self.search = list(own.values()), Search(list(own))

    def _add(self, split: str, rows: Iterable[FrozenRow]) -> None:
        for row in rows:
            self.count += 1
            item = row.words
            texts = {"input": asked_text(item), "context": item.get("context")}
            for name, text in texts.items():
                beside = name == "input" and bool(texts["context"])
                if text:
                    part = _Part(row.id, split, row.group, name, beside)
                    self._by_text[squeezed(text)[:LONGEST]].append(part)

    def finding(self, subject: str, where: str, notes: Iterable[str]) -> Finding:
        flags, shared = dict[str, Flag](), dict[str, Flag]()
        for place, match in sorted(self.search.found.items(), key=lambda each: each[1].share):
            into = shared if match.closeness == "partial" else flags
            source = f"{match.source}, line {match.line:,}"
            for part in self.parts[place]:
                if match.closeness == "exact" or not part.exact_only:
                    why = f"{match.closeness} match of {match.share:.0%} of its {part.name} in {source}"
                    passage = None if is_held_out(part.split) else match.passage
                    into[part.id] = Flag(part.id, part.split, why, passage)
        places = filter(self.search.can_find, range(len(self.parts)))
        findable = {part.id for place in places for part in self.parts[place]}
        return _finding(subject, where, self.count, len(findable), flags, shared, notes)


def _finding(
    subject: str,
    where: str,
    rows: int,
    findable: int,
    flags: Mapping[str, Flag],
    shared: Mapping[str, Flag],
    notes: Iterable[str] = (),
) -> Finding:
    leads = [shared[name] for name in sorted(shared.keys() - flags.keys())]
    said = [f"{len(flags):,} of {counted(rows, 'row')} found {where}."]
    if leads:
        said.append(f"{len(leads):,} more only share a passage with it, and are not flagged.")
    if unseen := rows - findable:
        said.append(
            f"{counted(unseen, 'row is', 'rows are')} too short or too like the rest to look for."
        )
    found = [flags[name] for name in sorted(flags)]
    sentence = " ".join([*said, *notes])
    return Finding(OVERLAP, subject, findable, bool(flags), sentence, found, leads=leads)


def corpus_overlap(
    dataset: FrozenVersion, corpus: Corpus, progress: Callable[[int], None] = lambda _: None
) -> Finding:
    """Search a corpus for the rows of both splits."""
    rows = _Rows(dataset, [DEV] if dataset.dev_only else SPLITS)
    for name, blocks in corpus.files():
        for read in rows.search.scan(name, blocks):
            progress(read)
    where = f"in {counted(rows.search.read, 'character')}"
    found = rows.finding(corpus.path.absolute().name, where, corpus.notes)
    return replace(found, source=digest(str(corpus.path.resolve())))


def split_overlap(dataset: FrozenVersion) -> Finding | None:
    """Search each split for the other's rows. Return None if no row is held out."""
    if dataset.dev_only or not dataset.manifest["rows"][HELDOUT]:
        return None
    texts, identities = list[str](), list[str]()
    names = [row.id for row in dataset.rows(DEV)]
    for split in (DEV, HELDOUT):
        feed_search(dataset, split, partial(_add_texts, texts, identities))
    search, flags, shared = CopySearch(texts, identities), dict[str, Flag](), dict[str, Flag]()
    copies = search.copies(lambda one, other: (one < len(names)) != (other < len(names)))
    for copy in sorted(copies, key=lambda each: each.share):
        is_dev = copy.row < len(names)
        what = "its text in a held-out row" if is_dev else "a held-out row in its text"
        name = names[copy.row if is_dev else copy.holder]
        into = shared if copy.closeness == "partial" else flags
        into[name] = Flag(name, DEV, f"{copy.closeness} match of {copy.share:.0%} of {what}", None)
    findable = sum(map(search.can_find, range(len(names))))
    return _finding(ACROSS_SPLITS, "among the held-out ones", len(names), findable, flags, shared)


def _add_texts(texts: list[str], identities: list[str], rows: Iterable[FrozenRow]) -> None:
    for row in rows:
        texts.append(question_text(row.item))
        identities.append(exact_group(row.item))
