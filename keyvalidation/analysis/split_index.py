"""A split's rows and each run's marks on them, as arrays, for the board and the comparisons."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sqlmodel import Session, col, select

from keyvalidation.analysis.deciding.sample import Draw, Mark, decided_sample, stored_marks
from keyvalidation.analysis.judge_agreement import is_shown_to_guess
from keyvalidation.analysis.judged_scores import Distrust, JudgedRun, without_judge
from keyvalidation.analysis.label_scores import LabelTally
from keyvalidation.analysis.partings import calls_in_run
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.judges import ALL_CRITERIA
from keyvalidation.datasets.unshown import RowOutline, SplitOutline, value_hash
from keyvalidation.inference.completion import BLOCKED
from keyvalidation.memory import Memory
from keyvalidation.runs.revisions import remembered
from keyvalidation.runs.stored import ScoredReply
from keyvalidation.splits import SPLITS
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate, with_unseen
from keyvalidation.stats.rates import mean_rate
from keyvalidation.stats.table import Mask, coded
from keyvalidation.store.tables import Reply, Run, Score
from keyvalidation.tasks.access import is_held_out

_CHECKSUM = 2**40  # small enough for sums to be exact in floating point
_WITH_FIELDS = ("json_value", "fields")
_indexes = Memory(3)
_MEMBER = re.compile(r"(?<![^.])\d+(?![^.])")  # of an array, in a field's path


class SplitIndex:
    """Get one from `split_index`, since making it reads the whole split."""

    def __init__(self, dataset: FrozenVersion, split: str) -> None:
        self._identity = dataset.identity, split
        self._outline, self._split = SplitOutline(dataset, split), split
        self._dataset, self.criteria = dataset, criteria_names(dataset.manifest)
        self._rows = rows = self._outline.rows
        self.places = {row.id: place for place, row in enumerate(rows)}
        self._takes_several = any(row.check_type == "labels" for row in rows)
        # A pair's task has labels, but its checks are of another type.
        has_labels = self._takes_several or (rows and all(row.labels for row in rows))
        self.labels = dataset.manifest["guideline"]["labels"] if has_labels else []
        self.size, self.groups = len(rows), coded(row.group for row in rows)
        self._strata = coded(row.stratum for row in rows)
        self.weights = np.array([row.weight for row in rows])
        self.in_gate = self._where(lambda row: row.in_gate)
        self.incomplete = self._where(lambda row: row.is_incomplete)
        # A judge picked some rows for the logged bot's faults, so they would count against that bot.
        self.picked: Mask = (self.weights == 0) & bool(self.criteria) & self.weights.any()
        self.counted: Mask = ~self.picked
        codes = {name: code for code, name in enumerate(dict.fromkeys(row.stratum for row in rows))}
        self.strata: dict[str, Mask] = {
            name: (self._strata == codes[name]) & self.counted for name in sorted(codes)
        }
        self.findings = {
            (each["name"], label): found
            for each in dataset.manifest.get("form", {}).get("questions", ())
            for label in each.get("labels", ())
            if (found := self._with_finding(each["name"], label)).any()
        }
        self.unseen_traffic = self._unseen_traffic(dataset, split)

    def _where(self, holds: Callable[[RowOutline], bool]) -> Mask:
        return np.fromiter(map(holds, self._rows), dtype=bool)

    def _with_finding(self, question: str, label: str) -> Mask:
        return self._where(lambda row: (question, label) in row.findings)

    def _unseen_traffic(self, dataset: FrozenVersion, split: str) -> float:
        """The share of all traffic by which the split's weights, scaled up to both splits, fall
        short. That is large where the sample has missed the most common inputs."""
        sizes, seen = dataset.manifest["strata"], []
        for name, rows in self.strata.items():
            in_both = sum(sizes[name][each] for each in SPLITS)
            seen.append(float(self.weights[rows].sum()) * in_both / sizes[name][split])
        return round(max(1 - sum(seen) / sum(each["traffic"] for each in sizes.values()), 0), 4)

    @property
    def ranked_on(self) -> Mask:
        """The rows that decide the rank: all but a sanity gate's, which is only passed or failed."""
        return self.counted if self.in_gate.all() else self.counted & ~self.in_gate

    def scores_of(
        self, session: Session, run: Run, draw: Draw | None, rescored: Sequence[ScoredReply] = ()
    ) -> RunScores:
        """Read a run's marks on these rows. It may be of another version, whose other rows are left out."""
        is_guessing = is_shown_to_guess(session, self._dataset, run)
        terms = (
            self._identity,
            repr(draw),
            is_guessing,
            repr([Mark.of(one.score) for one in rescored]),
        )
        return remembered(
            session, run, terms, lambda: self._scores(session, run, draw, rescored, is_guessing)
        )

    def _scores(
        self,
        session: Session,
        run: Run,
        draw: Draw | None,
        rescored: Sequence[ScoredReply],
        is_guessing: bool,
    ) -> RunScores:
        marks, blocked = list(_marks_of(session, run, rescored)), _blocked_replies(session, run)
        if self.criteria:
            found = self._on_criteria(run, marks, draw)
        else:
            found = self._by_keys(marks, draw, is_guessing)
        found.labels = LabelTally(self.labels, self._takes_several)
        self._describe(
            found, map(without_judge, marks) if found.sets_judge_aside else marks, blocked
        )
        if (run.dataset, run.rows) == (self._dataset.digest, self.size):  # it was to ask every row
            found.missing = np.maximum(run.repeats - found.asked, 0)
        with_judged = bool(self.criteria) or found.sets_judge_aside
        if with_judged or found.undecided.any():
            for row, text in _unsettled_replies(session, run, rescored, with_judged):
                if row in self.places:
                    found.wordings[self.places[row]] += 1 + hash(text.strip()) % _CHECKSUM
        for each in found.criteria.values():
            each.blocked, each.missing, each.wordings = found.blocked, found.missing, found.wordings
        return found

    def _on_criteria(self, run: Run, marks: Sequence[Mark], draw: Draw | None) -> RunScores:
        errors = {name: ErrorRates.from_json(own) for name, own in (run.judge_errors or {}).items()}
        judged = JudgedRun(
            marks, self.places, self.groups, draw.plan(run.name, marks) if draw else None
        )
        found = judged.scores(errors.get(ALL_CRITERIA))
        found.criteria = {name: judged.scores(errors.get(name), name) for name in self.criteria}
        return found

    def _by_keys(self, marks: Sequence[Mark], draw: Draw | None, is_guessing: bool) -> RunScores:
        is_guessing = is_guessing and any(
            one.judged is not None and not one.by_people for one in marks
        )
        counted = map(without_judge, marks) if is_guessing else marks
        found = RunScores.of(counted, self.places, self.groups)
        if is_guessing:
            found.sets_judge_aside, found.distrust = True, Distrust.GUESSING
        if draw and not all(each.by_people for each in marks):
            found.sample, found.sample_lacking = decided_sample(marks, draw, self.places)
        return found

    def _describe(self, found: RunScores, marks: Iterable[Mark], blocked: Collection[int]) -> None:
        """Count what the replies show beside their verdicts."""
        alike = defaultdict[tuple[Any, ...], list[int]](list)
        for mark in marks:
            if (place := self.places.get(mark.row)) is None:
                continue
            row, is_right = self._rows[place], mark.verdict == "correct"
            if is_blocked := mark.reply_id in blocked and not (is_right or mark.undecided):
                found.blocked[place] += 1
            if self.labels:
                alike[row.labels, mark.answer, is_right, is_blocked or bool(mark.undecided)].append(
                    place
                )
            if mark.fields and row.check_type in _WITH_FIELDS and not is_held_out(self._split):
                for name, is_met in _by_name(mark.fields).items():
                    counts = found.fields.setdefault(name, [0, 0])
                    counts[:] = counts[0] + is_met, counts[1] + 1
            if mark.fault and not is_blocked:
                found.faults[mark.fault] += 1
            if mark.verdict == "wrong":
                found.answered_instead += row.abstains
                found.declined += mark.answer == ABSTENTION
                for name, wrong in row.traps:
                    if wrong == value_hash(mark.answer or ""):
                        found.traps[name] += 1
        for outcome, places in alike.items():
            found.labels.add(places, *outcome)

    @cached_property
    def baseline(self) -> tuple[Estimate, str | None]:
        """Return the best constant answer's score, and that answer unless the rows are held out."""
        reply, passed = self._outline.best_constant()
        if not passed:
            return Estimate.undefined("only a judge could score a constant answer here"), None
        score = mean_rate(np.fromiter(passed.values(), float), self.groups[self.among(passed)])
        if reply and (calls := calls_in_run(reply, {})) is not None:
            reply = "; ".join(calls) or "a run with no action"
        return score, reply and reply.removeprefix("ANSWER: ")

    def weighted_to_traffic(self, run_scores: RunScores) -> Estimate:
        return with_unseen(run_scores.score(self.counted, self.weights), self.unseen_traffic)

    def mean_over_strata(self, run_scores: RunScores) -> Estimate:
        scored = np.bincount(self._strata, (run_scores.asked > 0) & self.counted)
        return run_scores.score(self.counted, 1 / np.maximum(scored, 1)[self._strata])

    def among(self, ids: Collection[str]) -> Mask:
        return self._where(lambda row: row.id in ids)

    def with_label(self, label: str) -> Mask:
        rows = np.zeros(self.size, bool)
        rows[self._places_by_label.get(label, [])] = True
        return rows

    @cached_property
    def _places_by_label(self) -> dict[str, list[int]]:
        found = defaultdict[str, list[int]](list)
        for place, row in enumerate(self._rows):
            for label in row.labels:
                found[label].append(place)
        return found

    def labels_of(self, row_id: str) -> Sequence[str]:
        return self._rows[self.places[row_id]].labels

    def named(self, rows: Mask) -> list[str]:
        """Return the ids of these rows. Held-out rows are never named."""
        places = () if is_held_out(self._split) else np.flatnonzero(rows)
        return [self._rows[each].id for each in places]


def split_index(dataset: FrozenVersion, split: str) -> SplitIndex:
    return _indexes.recall((dataset.identity, split), lambda: SplitIndex(dataset, split))


def _marks_of(session: Session, run: Run, rescored: Sequence[ScoredReply]) -> Iterator[Mark]:
    replaced = {each.score.row for each in rescored}
    yield from (each for each in stored_marks(session, run) if each.row not in replaced)
    yield from (Mark.of(each.score) for each in rescored)


def _blocked_replies(session: Session, run: Run) -> set[int]:
    query = select(Reply.id).join(Score).where(Score.run_id == run.id, Score.verdict != "correct")
    return set(session.exec(query.where(col(Reply.ending).in_(BLOCKED))))


def _unsettled_replies(
    session: Session, run: Run, rescored: Sequence[ScoredReply], with_judged: bool
) -> Iterator[tuple[str, str]]:
    """Yield the undecided replies and, `with_judged`, those that only a judge has decided.

    An erased reply gets a text that is like no other run's.
    """
    is_open: Any = col(Score.undecided).is_(True)
    if with_judged:
        is_open |= col(Score.judged).is_not(None) & col(Score.by_people).is_(None)
    query = select(Score.row, Reply.text).outerjoin(Reply)
    query = query.where(Score.run_id == run.id, is_open)
    replaced = {each.score.row for each in rescored}
    for row, text in session.exec(query.execution_options(yield_per=1000)):
        if row not in replaced:
            yield row, f"\0{run.id}" if text is None else text
    for each in rescored:
        is_judged = with_judged and each.score.judged is not None and not each.score.by_people
        if each.reply and (each.score.undecided or is_judged):
            yield each.score.row, each.reply.text


def _by_name(fields: Mapping[str, bool]) -> dict[str, bool]:
    """A reply counts once for an array, and is right if all of the members are."""
    found: dict[str, bool] = {}
    for path, is_met in fields.items():
        name = field_name(path)
        found[name] = found.get(name, True) and is_met
    return found


def field_name(path: str) -> str:
    """Name a field by its path, in which the members of an array share one name."""
    return _MEMBER.sub("*", path)
