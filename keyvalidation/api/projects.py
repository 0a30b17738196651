"""A project and its tasks, for users' own programs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from keyvalidation.analysis import comparing
from keyvalidation.analysis.board import read_board
from keyvalidation.api import deciding, results
from keyvalidation.api.findings import FindingsMade, Watched, read_findings, watch
from keyvalidation.api.judges import JudgingMethods
from keyvalidation.api.results import with_advice
from keyvalidation.api.standalone import Names, as_list, import_request, table_request
from keyvalidation.api.tables import Table, as_file
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions.in_bulk import resolve_by_majority, resolve_from_file
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.sampling import SampleRequest
from keyvalidation.labeling.agreement.detail import task_detail
from keyvalidation.labeling.form_files import form_in
from keyvalidation.labeling.label_files import LabelSource, import_labels
from keyvalidation.labeling.tables.layouts import LayoutName
from keyvalidation.labeling.tasks import add_task, list_tasks, task_kind
from keyvalidation.projects.items import import_items, sample_task
from keyvalidation.projects.listing import ListedRow, list_rows
from keyvalidation.projects.new_version import make_version
from keyvalidation.projects.status import task_status
from keyvalidation.projects.steps import StepsMade, make_steps
from keyvalidation.projects.watching import USUAL_PER_WEEK, WatchRequest
from keyvalidation.reports import datasets, intake, projects
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.keys import voting
from keyvalidation.reports.labels import labeling
from keyvalidation.reports.labels.agreement import agreement_blocks, agreement_json
from keyvalidation.reports.reading import reading_blocks, reading_warnings
from keyvalidation.reports.scores import board, comparisons
from keyvalidation.reports.scores.runs import other_scorer_sentence, run_json
from keyvalidation.runs.candidates import find_candidates, function_candidate
from keyvalidation.runs.other_scorer import other_scorers
from keyvalidation.runs.plan import RunPlan, plan_run, plan_scoring
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.running import run_models
from keyvalidation.store import project as store
from keyvalidation.store.settings import FILE_NAME
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest

Split = Literal["dev", "heldout"]


@with_advice()
def open_project(
    path: str | os.PathLike[str] | None = None, *, create: bool = False
) -> "EvalProject":
    """The project in that folder, or the one that holds the working directory."""
    folder = None if path is None else Path(path)
    if create and not ((folder or Path.cwd()) / FILE_NAME).exists():
        return EvalProject(store.create_project(folder or Path.cwd()))
    return EvalProject(store.open_project(folder))


class EvalProject:
    """A project, whose folder is its `path`."""

    def __init__(self, project: store.Project) -> None:
        self._project, self.path = project, project.root

    def __repr__(self) -> str:
        return f"EvalProject({str(self.path)!r})"

    def tasks(self) -> list[str]:
        """Return the names of its tasks."""
        return list_tasks(self._project)

    def task(self, name: str) -> "EvalTask":
        """Return the `EvalTask` of this name."""
        task_kind(self._project, name)  # which refuses a name that no task has
        return EvalTask(self._project, name)

    @with_advice()
    def add_task(
        self,
        name: str,
        kind: str = "",
        *,
        form: str | os.PathLike[str] | None = None,
        labels: Sequence[str] = (),
        guideline: str = "",
        annotators: int = 2,
    ) -> "EvalTask":
        """Add a task of this `kind`, or with a `form`: a starting form's name, or a file's path."""
        if bool(form) == bool(kind) or (form and labels):
            raise AnswerkeyError(
                "Give either a kind, with any labels, or a form.", code="bad_value"
            )
        given = form_in(InputFile(Path(form))) if form else None
        text, asked = guideline or (given.guideline if given else ""), given.form if given else None
        add_task(self._project, name, kind, as_list(labels), text, annotators, form=asked)
        return EvalTask(self._project, name)


class EvalTask(JudgingMethods):
    """Each method does what the command of its name does. Scores are on the latest version."""

    def __init__(self, project: store.Project, name: str) -> None:
        self._project, self.name = project, name

    def __repr__(self) -> str:
        return f"EvalTask({self.name!r})"

    def status(self) -> results.TaskStatus:
        found = task_status(self._project, self.name)
        step = projects.next_step(found)
        return results.TaskStatus.of(found, next=step)._shown_as(
            projects.status_summary(found), projects.counts_table(found), f"Next: {step.sentence}"
        )

    @with_advice()
    def import_items(
        self,
        frame: Table,
        *,
        key_index: int | None = None,
        several: bool = False,
        shuffle: bool = False,
        as_is: bool = False,
        unmap: Names = (),
        skip_bad: bool = False,
        redact: Names = (),
        redact_pattern: Names = (),
        time: str | None = None,
        group: str | None = None,
        image: Names = (),
        fetch_urls: bool = False,
        fetch_from: Names = (),
        **columns: Names,
    ) -> results.Imported:
        """`columns` name the fields, as in input="question" or options=["A", "B"]."""
        request = import_request(
            frame,
            columns,
            Habits(key_index, several, shuffle=shuffle),
            as_is,
            unmap,
            skip_bad,
            redact,
            redact_pattern,
            image,
            fetch_urls,
            fetch_from,
        )
        request = replace(request, time=time, group=group)
        found = import_items(self._project, self.name, request)
        printed = intake.import_json(found, reading_warnings(found.reading, Surface.TERMINAL))
        return results.Imported.of(printed)._shown_as(
            intake.import_sentence(found), *reading_blocks(found.reading)
        )

    @with_advice()
    def sample(
        self, n: int | None = None, *, by: str | None = None, seed: int = 0
    ) -> results.Sampled:
        """Draw a stratified sample of `n` rows. Without `n`, every item is taken."""
        found = sample_task(self._project, self.name, SampleRequest(n, by, seed))
        return results.Sampled.of(intake.sample_json(found))._shown_as(
            intake.sample_sentence(found), intake.sample_table(found)
        )

    @with_advice()
    def rows(self, state: str | None = None) -> pd.DataFrame:
        """The sampled rows with their labels, apart from those that are held out."""
        found = list_rows(self._project, self.name, state, False, None)
        return pd.DataFrame(map(astuple, found), columns=[each.name for each in fields(ListedRow)])

    @with_advice()
    def import_labels(
        self,
        frame: Table,
        *,
        source: LabelSource = "imported",
        layout: LayoutName | None = None,
        item: str | None = None,
        annotator: str | None = None,
        label: str | None = None,
        annotator_columns: Names = (),
        gap: Names = (),
        question: str | None = None,
        as_is: bool = False,
    ) -> results.LabelsImported:
        """Add a table of labels, as `labels import` does."""
        require_known("source", source, get_args(LabelSource))
        request = table_request(layout, item, annotator, label, annotator_columns, gap, as_is)
        found = import_labels(self._project, self.name, as_file(frame), source, request, question)
        return results.LabelsImported.of(labeling.label_import_json(found))._shown_as(
            labeling.label_import_sentence(found)
        )

    @with_advice()
    def agreement(self) -> results.Agreed:
        detail = task_detail(self._project, self.name, None)
        return results.Agreed.of(agreement_json(detail))._shown_as(*agreement_blocks(detail))

    @with_advice()
    def findings(self, *, time: str | None = None) -> FindingsMade:
        return read_findings(self._project, self.name, time)

    @with_advice()
    def steps(self, *, good: bool = False, name: str | None = None) -> StepsMade:
        """Make a task of the steps that people marked in this one's runs, or bring it up to date."""
        return make_steps(self._project, self.name, good, name)

    @with_advice()
    def watch(self, *, per_week: int = USUAL_PER_WEEK, max_cost: float | None = None) -> Watched:
        """Have the task's judge read the logs that have been imported."""
        return watch(self._project, self.name, WatchRequest(per_week, max_cost))

    @with_advice()
    def resolve(self, decisions: Table | None = None) -> results.Decided:
        """Decide rows from a table. Without one, settle the disputes that have a majority."""
        if decisions is None:
            found = resolve_by_majority(self._project, self.name)
        else:
            found = resolve_from_file(self._project, self.name, as_file(decisions))
        return results.Decided.of(found, warning=None)._shown_as(voting.resolved_sentence(found))

    @with_advice()
    def vote(
        self,
        models: Sequence[str],
        *,
        replies: Table | None = None,
        judge: Names = (),
        max_cost: float | None = None,
        without_images: bool = False,
    ) -> results.Voted:
        request = VoteRequest(
            as_list(models),
            None if replies is None else as_file(replies),
            judges=as_list(judge),
            without_images=without_images,
        )
        found = hold_vote(self._project, self.name, request, max_cost=max_cost)
        voters, warnings = (
            found.ballots.agreement(),
            list(voting.vote_warnings(found)),
        )
        return results.Voted.of(voters, found, found.progress, warnings=warnings)._shown_as(
            voting.vote_sentence(found),
            voting.without_images_sentence(found.without_images),
            *voting.voter_blocks(voters),
        )

    @with_advice()
    def freeze(
        self,
        *,
        heldout: float | None = None,
        seed: int = 0,
        waive: Names = (),
        reason: str | None = None,
    ) -> results.Frozen:
        version = make_version(
            self._project, self.name, FreezeRequest(heldout, seed, as_list(waive), reason)
        )
        made = version.made
        return results.Frozen.of(made, gates=datasets.gates_json(made.gates))._shown_as(
            datasets.freeze_sentence(made),
            datasets.carried_sentence(version),
            *datasets.version_warnings(version),
            datasets.gates_table(made.gates),
        )

    @with_advice()
    def run(
        self,
        models: Names | Mapping[str, Callable[[dict[str, Any]], object]],
        *,
        split: Split = "dev",
        judge: Names = (),
        max_cost: float | None = None,
        reason: str | None = None,
        fresh: bool = False,
    ) -> results.RunStandings:
        """`models` are names, or your own functions by name."""
        project = self._project
        if isinstance(models, Mapping):
            candidates = [function_candidate(project, name, each) for name, each in models.items()]
        else:
            candidates = find_candidates(project, as_list(models), None, None, None, {}, {})
        judges = find_judges(project, as_list(judge))
        request = RunRequest(split, max_cost=max_cost, reason=reason, judges=judges, fresh=fresh)
        return self._scored(plan_run(self._version, candidates, request))

    @with_advice()
    def score(
        self,
        replies: Table,
        *,
        split: Split = "dev",
        verdicts: Table | None = None,
        judge: Names = (),
        max_cost: float | None = None,
        reason: str | None = None,
    ) -> results.RunStandings:
        request = RunRequest(
            split,
            reason=reason,
            max_cost=max_cost,
            judges=find_judges(self._project, as_list(judge)),
            verdicts=None if verdicts is None else as_file(verdicts),
        )
        return self._scored(
            plan_scoring(self._project, self._version, as_file(replies), request, ())
        )

    @with_advice()
    def board(self, *, split: Split = "dev") -> results.Standings:
        found = read_board(self._project, self._version, split)
        return results.Standings.of(board.board_json(found))._shown_as(*board.board_blocks(found))

    @with_advice()
    def replies_to_decide(
        self,
        size: int | None = 100,
        *,
        models: Names = (),
        split: Split = "dev",
        reason: str | None = None,
    ) -> pd.DataFrame:
        """A random sample of each run's replies for people to fill in or, with None, all open ones."""
        chosen = as_list(models)
        return deciding.sample_frame(self._project, self._version, split, size, chosen, reason)

    @with_advice()
    def decide_replies(self, decisions: Table, *, split: Split = "dev") -> results.DecidedStandings:
        """Read a table from `replies_to_decide` that people have filled in."""
        return deciding.take_decisions(self._project, self._version, split, decisions)

    @with_advice()
    def compare(self, a: str, b: Names, *, split: Split = "dev") -> results.Compared:
        found = comparing.compare(self._project, self._version, a, as_list(b), (), False, split)
        return results.Compared.of(comparisons.compare_json(found))._shown_as(
            *comparisons.comparison_blocks(found, self._version)
        )

    @property
    def _version(self) -> FrozenVersion:
        return open_version(self._project, self.name, None)

    def _scored(self, plan: RunPlan) -> results.RunStandings:
        ran = run_models(self._project, plan, None)
        found = read_board(self._project, plan.dataset, plan.request.split, attempts=ran.attempts)
        others = other_scorers(self._project, ran)
        return results.RunStandings.of(run_json(ran, found, others))._shown_as(
            *board.board_blocks(found), *map(other_scorer_sentence, others)
        )
