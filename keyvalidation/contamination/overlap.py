"""A dataset's rows in a corpus, or its dev rows among its held-out ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from keyvalidation.contamination.corpus import Corpus
from keyvalidation.contamination.findings import ACROSS_SPLITS, OVERLAP, Finding, Flag
from keyvalidation.contamination.search import COMMON, LONGEST, Search, squeezed
from keyvalidation.content.types import question_text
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
    name: str  # input, context, or both
    exact_only: bool


class _Rows:
    """A row's input and its context are each looked for, since a copy may set them apart."""

    def __init__(self, dataset: FrozenVersion, splits: Iterable[str], whole: bool = False) -> None:
        self.count, self._whole = 0, whole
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
            texts = {"input": asked_text(row.item), "context": row.item.get("context")}
            for name, text in ({"text": question_text(row.item)} if self._whole else texts).items():
                beside = name == "input" and bool(texts["context"])
                if text:
                    part = _Part(row.id, split, row.group, name, beside)
                    self._by_text[squeezed(text)[:LONGEST]].append(part)

    def scan_held_out(self, rows: Iterable[FrozenRow]) -> None:
        list(self.search.scan(HELDOUT, (question_text(row.item) for row in rows)))

    def finding(
        self, subject: str, where: str, notes: Iterable[str], hidden: bool = False
    ) -> Finding:
        flags, shared = dict[str, Flag](), dict[str, Flag]()
        for place, match in sorted(self.search.found.items(), key=lambda each: each[1].share):
            into = shared if match.closeness == "partial" else flags
            source = "a held-out row" if hidden else f"{match.source}, line {match.line:,}"
            for part in self.parts[place]:
                if match.closeness == "exact" or not part.exact_only:
                    why = f"{match.closeness} match of {match.share:.0%} of its {part.name} in {source}"
                    passage = None if hidden or is_held_out(part.split) else match.passage
                    into[part.id] = Flag(part.id, part.split, why, passage)
        places = filter(self.search.can_find, range(len(self.parts)))
        findable = {part.id for place in places for part in self.parts[place]}
        unseen = self.count - len(findable)
        leads = [shared[name] for name in sorted(shared.keys() - flags.keys())]
        said = [f"{len(flags):,} of {counted(self.count, 'row')} found {where}."]
        if leads:
            said.append(f"{len(leads):,} more only share a passage with it, and are not flagged.")
        if unseen:
            rows = counted(unseen, "row is", "rows are")
            said.append(f"{rows} too short or too like the rest to look for.")
        found = [flags[name] for name in sorted(flags)]
        sentence = " ".join([*said, *notes])
        return Finding(OVERLAP, subject, len(findable), bool(flags), sentence, found, leads=leads)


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
    """Search the held-out rows for dev rows. Return None if there are none to search."""
    if dataset.dev_only or not dataset.manifest["rows"][HELDOUT]:
        return None
    rows = _Rows(dataset, [DEV], whole=True)
    feed_search(dataset, HELDOUT, rows.scan_held_out)
    return rows.finding(ACROSS_SPLITS, "among the held-out ones", (), hidden=True)
