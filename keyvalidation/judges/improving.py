"""Having a model mend a judge's instructions.

It reads only tuning rows, and its drafts compete on those. The best gets one try at the measuring
rows, and is kept only if it is significantly better there.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.items import forecast_items, judge_items
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.budget import Forecast, forecast
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.judges import proposals
from keyvalidation.judges.comparison import MOST_FAILED, JudgeComparison, rights_of, weights_of
from keyvalidation.judges.judged_items import load_judged_task
from keyvalidation.judges.trying import JudgeCalls, Tuner, bring_current, load_tuner, measure
from keyvalidation.judges.tuning import Mistake, find_mistakes, note_shown
from keyvalidation.judges.versions import find_version, use_version
from keyvalidation.questions.briefs import Brief
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge
from keyvalidation.tasks.current import read_task

ROUNDS = 3
DEFAULT_CAP = 2.0  # US dollars
ImprovementOutcome = Literal["kept", "not better", "no draft", "no mistakes", "incomplete"]


@dataclass(frozen=True)
class Improvement:
    """`comparison` has the new version first. There is none if no draft earned a try."""

    task: str
    question: str | None
    judge: str
    simulated: bool
    outcome: ImprovementOutcome
    version: int  # that is now the current one
    tries: int
    drafts: int
    unusable: int  # proposals that could not be read, or that quoted a row
    instructions: str | None  # of the version that was tried
    comparison: JudgeComparison | None
    cap: float | None  # None where a model has no known price
    progress: Progress


@dataclass(frozen=True)
class _Draft:
    brief: Brief
    score: float  # on the tuning rows
    mistakes: list[Mistake]


@dataclass
class _Search:
    project: Project
    tuner: Tuner
    writer: Responder
    cap: float | None
    budget: Budget | None
    watch: OnProgress | None = None
    progress: Progress = field(default_factory=lambda: Progress(0))
    drafts: int = 0
    unusable: int = 0
    is_cut_short: bool = False

    def count(self, progress: Progress) -> None:
        self.progress.add(progress)
        self.is_cut_short |= (
            bool(progress.unasked) or progress.failed > MOST_FAILED * progress.total
        )

    def best_after(self, start: _Draft) -> _Draft:
        best, rejected = start, list[str]()
        for turn in range(ROUNDS):
            if self.is_cut_short or not best.mistakes:
                break
            if best is not start and not self._can_afford_another_round(best):
                break
            if (instructions := self._propose(best, turn, rejected)) is None:
                continue
            draft = self.ask(replace(best.brief, instructions=instructions))
            self.drafts += 1
            if draft.score > best.score:
                best, rejected = draft, []
            else:
                rejected.append(instructions)
        return best

    def ask(self, brief: Brief) -> _Draft:
        work = self.tuner.asking(brief, self.tuner.parts.tuning)
        with self.project.write_task(work.task.name) as session:
            known = [each.id for each in roster.versions_of(session, work.task)]
            if (judge := work.register(session)).id not in known:
                judge.tried = 0
        (judge_id,), progress = judge_items(self.project, [work], self.watch, self.budget)
        self.count(progress)
        return self.scored(brief, judge_id)

    def scored(self, brief: Brief, judge_id: int) -> _Draft:
        task, tuning = self.tuner.task, self.tuner.parts.tuning
        with self.project.read() as session:
            judge = session.get_one(Judge, judge_id)
            judged_task = load_judged_task(session, task, [judge], tuning)
            rows = [each for each in judged_task.items if each.people]
            rights, weights = rights_of(judged_task, judge, rows), weights_of(judged_task, rows)
            score = float((rights if weights is None else rights * weights).sum())
            return _Draft(brief, round(score, 9), find_mistakes(session, task, judge, tuning))

    def _propose(self, best: _Draft, turn: int, rejected: list[str]) -> str | None:
        cases, answers = proposals.cases_to_show(best.mistakes, turn), list[Answered]()
        subject = roster.proposals_subject(self.tuner.task)
        request = proposals.proposal_request(best.brief, cases, rejected, subject)
        work = [(self.writer, [replace(request, repeat=self.unusable)])]
        self.count(
            sweep(
                self.project, work, 1, lambda _, own: answers.extend(own), self.watch, self.budget
            )
        )
        if not (reply := answers[-1].reply):
            return None
        text = proposals.read_proposal(reply.text) if reply.ending != "cut off" else None
        if text is None or proposals.quotes_a_case(text, best.brief, cases):
            self.unusable += 1
            return None
        return None if text in (best.brief.instructions, *rejected) else text

    def _can_afford_another_round(self, best: _Draft) -> bool:
        """A further round must leave enough for the try that the best draft has earned."""
        if self.cap is None:
            return True
        unasked = replace(best.brief, instructions=f"{best.brief.instructions}\n(another draft)")
        needed = forecast_items(self.project, [self.tuner.asking(unasked)]).cost or 0
        return self.progress.spent + self.progress.assumed + needed <= self.cap


def _search(project: Project, task_name: str, calls: JudgeCalls, writer: str | None) -> _Search:
    with read_task(project, task_name) as (session, task):
        tuner = load_tuner(project, session, task, calls)
    models = [tuner.current.model, *find_judges(project, filter(None, [writer]), **calls.access)]
    # A default cap cannot be kept for a model with no price. The rounds still bound its calls.
    is_priced = all(each.worst_case(ModelRequest("", [])) for each in models)
    cap = DEFAULT_CAP if calls.max_cost is None and is_priced else calls.max_cost
    return _Search(project, tuner, models[-1], cap, budget_for(cap, models))


def forecast_improving(
    project: Project, task_name: str, calls: JudgeCalls, writer: str | None = None
) -> Forecast:
    """Forecast the most that it can ask: every round, and then the try."""
    search = _search(project, task_name, calls, writer)
    tuner, start = search.tuner, search.tuner.start
    with project.read() as session:
        judge = find_version(session, tuner.task, calls.reference)
        mistakes = find_mistakes(session, tuner.task, judge, tuner.parts.tuning)
    note_shown(project, tuner.task, tuner.parts.tuning)
    request = proposals.proposal_request(start, proposals.cases_to_show(mistakes, 0), (), "")
    asked = [(search.writer, [replace(request, repeat=turn) for turn in range(ROUNDS)])]
    unwritten = (f"{start.instructions}\nDraft {turn}. {'word ' * 300}" for turn in range(ROUNDS))
    briefs = [replace(start, instructions=each) for each in unwritten]
    work = [tuner.asking(each, tuner.parts.tuning) for each in briefs]
    work += [tuner.asking(briefs[-1], tuner.parts.measuring), tuner.current]
    return forecast(project, asked, hidden=()).plus(forecast_items(project, work))


def improve_judge(
    project: Project,
    task_name: str,
    calls: JudgeCalls,
    writer: str | None = None,
    watch: OnProgress | None = None,
) -> Improvement:
    """`writer` is the model that writes the instructions: by default, the judge's own."""
    search = replace(_search(project, task_name, calls, writer), watch=watch)
    tuner, task = search.tuner, search.tuner.task
    for model in (tuner.current.model, search.writer):
        model.prepare()
    note_shown(project, task, tuner.parts.tuning)
    standing, progress = bring_current(project, tuner, watch, search.budget)
    search.count(progress)
    start = current = search.scored(tuner.current.brief, standing)
    if tuner.start.fingerprint != current.brief.fingerprint and not search.is_cut_short:
        start = search.ask(tuner.start)
    best, compared = search.best_after(start), None
    outcome: ImprovementOutcome = "no draft" if current.mistakes else "no mistakes"
    if best.score > current.score and not search.is_cut_short:
        tried = measure(project, tuner, best.brief, standing, watch, search.budget)
        search.count(tried.progress)
        compared, outcome = tried.comparison, "not better"
        if compared.better is (new := compared.judges[0]) and not search.is_cut_short:
            use_version(project, task_name, calls.question, new.reference)
            outcome = "kept"
    with project.read() as session:
        now = roster.current_version(session, task, session.get_one(Judge, standing).name)
        return Improvement(
            task=task.name,
            question=task.asked_name or None,
            judge=now.name,
            simulated=tuner.current.model.identity.simulated,
            outcome="incomplete" if search.is_cut_short else outcome,
            version=now.version,
            tries=roster.tries_of(session, task, now.name),
            drafts=search.drafts,
            unusable=search.unusable,
            instructions=best.brief.instructions if compared else None,
            comparison=compared,
            cap=search.cap,
            progress=search.progress,
        )
