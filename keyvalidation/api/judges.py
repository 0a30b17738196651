"""A task's judges, for users' own programs. Each result has the fields of `judge --json`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from keyvalidation.api.results import _Result, with_advice
from keyvalidation.api.standalone import Names, as_list
from keyvalidation.api.tables import Table, as_file
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.items import JudgeRequest, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.grading.judging.recorded import import_verdicts
from keyvalidation.judges import versions
from keyvalidation.judges.assessment import assess_judges
from keyvalidation.judges.comparison import compare_judges
from keyvalidation.judges.confirming import confirm_judge
from keyvalidation.judges.improving import improve_judge
from keyvalidation.judges.trying import JudgeCalls, Mending, try_version
from keyvalidation.judges.tuning import read_tuning_sheet
from keyvalidation.reports.blocks import Block
from keyvalidation.reports.output import JsonObject
from keyvalidation.reports.scores import judge_cards, judge_tuning
from keyvalidation.reports.scores.board_metrics import flat_figures
from keyvalidation.reports.scores.judges import judge_blocks, judges_json, judging_warnings
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project


class Judged(_Result, extra="allow"):
    """Its fields depend on what was asked for, as the command's do."""

    warnings: list[str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each judge, or for each mistake."""
        fields = dict(self)
        return pd.DataFrame(map(_flat, fields.get("judges", fields.get("mistakes", [fields]))))


def _flat(fields: Mapping[str, Any]) -> JsonObject:
    plain = Estimate | str | int | float | None
    parts = (flat_figures(name, each) for name, each in fields.items() if isinstance(each, plain))
    return {name: each for part in parts for name, each in part.items()}


def _result(fields: JsonObject, blocks: list[Block], warnings: Names = ()) -> Judged:
    return Judged.model_validate(fields | {"warnings": list(warnings)})._shown_as(*blocks)


@dataclass(frozen=True)
class _Asked:
    project: Project
    task: str
    question: str | None
    max_cost: float | None

    def calls(self, judge: str) -> JudgeCalls:
        return JudgeCalls(judge, self.question, self.max_cost)

    def cards(self, warnings: Names = ()) -> Judged:
        found = assess_judges(self.project, self.task, self.question)
        freeze = versions.next_freeze(self.project, self.task)
        return _result(judges_json(found, freeze), judge_blocks(found, freeze), warnings)

    def compare(self, judges: Names) -> Judged:
        found = compare_judges(self.project, self.task, self.question, as_list(judges))
        return _result(judge_tuning.comparison_json(found), judge_tuning.comparison_blocks(found))

    def tune(self, judge: str, mending: Mending) -> Judged:
        if mending == Mending(dropped=[]):
            sheet = read_tuning_sheet(self.project, self.task, self.question, judge)
            return _result(judge_tuning.sheet_json(sheet), list(judge_tuning.sheet_blocks(sheet)))
        tried = try_version(self.project, self.task, self.calls(judge), mending)
        blocks = judge_tuning.comparison_blocks(tried.comparison)
        return _result(judge_tuning.tried_json(tried), blocks, sweep_warnings(tried.progress))

    def improve(self, judge: str, writer: str | None) -> Judged:
        found = improve_judge(self.project, self.task, self.calls(judge), writer)
        blocks = judge_tuning.improvement_blocks(found)
        warnings = judge_tuning.improvement_warnings(found)
        return _result(judge_tuning.improvement_json(found), blocks, warnings)

    def confirm(self, judge: str, reason: str | None) -> Judged:
        found = confirm_judge(self.project, self.task, self.calls(judge), reason)
        blocks = judge_cards.confirmation_blocks(found)
        return _result(judge_cards.confirmation_json(found), blocks, sweep_warnings(found.progress))


class JudgingMethods:
    """The part of `EvalTask` that deals with its judges."""

    _project: Project
    name: str

    @with_advice()
    def judge(
        self,
        models: Names | None = None,
        *,
        verdicts: Table | None = None,
        question: str | None = None,
        compare: Names | None = None,
        tune: str | None = None,
        instructions: str | None = None,
        example: Names | Mapping[str, str | None] = (),
        drop_example: Names = (),
        improve: str | None = None,
        writer: str | None = None,
        confirm: str | None = None,
        use: str | None = None,
        choose: str | None = None,
        no_choice: bool = False,
        every_item: bool = False,
        max_length: int | None = None,
        max_cost: float | None = None,
        waive: Names = (),
        reason: str | None = None,
    ) -> Judged:
        """With no argument, return the judges' cards.

        `example` may give a reason for each id, and `every_item` stands for `--all`.
        """
        project, asked = self._project, _Asked(self._project, self.name, question, max_cost)
        reasons = example if isinstance(example, Mapping) else dict.fromkeys(as_list(example))
        mending = Mending(instructions, reasons, as_list(drop_example))
        acts = (models, verdicts, compare, tune, improve, confirm, use, choose, no_choice or None)
        is_stray = (tune is None and mending != Mending(dropped=[])) or (writer and not improve)
        if sum(each is not None for each in acts) > 1 or is_stray:
            raise AnswerkeyError(
                "Give only one of models, verdicts, compare, tune, improve, confirm, use, choose and "
                "no_choice. Instructions and examples go with tune, and a writer with improve.",
                code="does_not_apply",
            )
        if compare is not None:
            return asked.compare(compare)
        if tune is not None:
            return asked.tune(tune, mending)
        if improve is not None:
            return asked.improve(improve, writer)
        if confirm is not None:
            return asked.confirm(confirm, reason)
        if models is not None:
            waiver = reason if "family" in as_list(waive) else None
            request = JudgeRequest(every_item, max_length, max_cost, waiver, question)
            result = judge_task(project, self.name, find_judges(project, as_list(models)), request)
            return asked.cards(judging_warnings(result))
        if verdicts is not None:
            import_verdicts(project, self.name, as_file(verdicts), question)
        elif use is not None:
            versions.use_version(project, self.name, question, use)
        elif choose is not None or no_choice:
            versions.choose_judge(project, self.name, choose)
        return asked.cards()
