"""Holding a vote: asking the voters about each settled row that still lacks a reply."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import func
from sqlmodel import col, select

from keyvalidation.grading.judging.items import forecast_items
from keyvalidation.grading.judging.replies import JudgePanel, with_judges
from keyvalidation.inference.budget import Forecast, Work, forecast
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.recorded import RecordedModel
from keyvalidation.inference.responders import (
    Responder,
    of_unknown_family,
)
from keyvalidation.inference.sweep import sweep
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Outcome, Row, State
from keyvalidation.tasks.current import CurrentTask, load_task, read_task, write_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.rows import row_ids
from keyvalidation.validation.ballots import ballots_on, why_undecided
from keyvalidation.validation.casting import (
    VoteRequests,
    judged_checks,
    rows_lacking,
    store_votes,
    voters_asked_otherwise,
)
from keyvalidation.validation.criteria_votes import (
    ballots_to_ask,
    vote_on_criteria,
    voters_judging_otherwise,
)
from keyvalidation.validation.judged_votes import judge_votes
from keyvalidation.validation.learning import ReviewOutlook, review_outlook
from keyvalidation.validation.ranking import rank_keys
from keyvalidation.validation.review import desk_order, doubted_rows
from keyvalidation.validation.second_look import look_again, possible_looks
from keyvalidation.validation.tally import bring_up_to_date
from keyvalidation.validation.vote_request import (
    VoteRequest,
    find_voters,
    judges_of_vote,
    named_or_default_judges,
    second_lookers,
    takes_judges,
    votes_on_images,
)
from keyvalidation.validation.voter_agreement import BallotCount, count_ballots
from keyvalidation.validation.voters import (
    Voter,
    all_voters,
    current_voters,
    have_answered,
    require_three,
    set_voters,
    unseat_silent,
    with_voters,
)
from keyvalidation.validation.without_images import RowsWithoutImages, WithoutImages


@dataclass(frozen=True)
class VoteResult:
    """The counts are of all the task's settled rows; `progress` is of this sweep."""

    kept: int
    contested: int
    undecided: int
    incomplete: int
    reviewed: int
    review: list[str]
    progress: Progress
    skipped_replies: int
    unknown_ids: list[str]  # of recorded replies, that name no item
    voters: list[Voter]
    caution: str | None  # about its judges
    judges_idle: bool  # judges were named, and no reply needed them
    unjudged: int  # calls to judges that failed or were never made
    silenced: Mapping[tuple[str, str], int]  # replies with no answer, by voter and ending
    undecided_by: Mapping[str | None, int]  # rows, by each cause that `why_undecided` gives
    unknown_families: list[str]
    further_models: int  # whose recorded replies inform the order of review
    doubted: list[str]  # kept rows that are suspect all the same
    outlook: ReviewOutlook
    old_votes: Mapping[str, int]  # that stand because new calls failed or were cut off, by voter
    unseated: list[str]  # new voters that never replied, so that the earlier three are back
    without_images: WithoutImages | None
    ballots: BallotCount = field(repr=False, compare=False)  # which gives the voters' agreement

    @property
    def falls_short(self) -> bool:
        return bool(self.incomplete or self.unjudged or self.old_votes or self.unseated)


def forecast_vote(
    project: Project,
    task_name: str,
    request: VoteRequest,
    paid: Project | None = None,
    max_cost: float | None = None,
) -> Forecast:
    """`paid` holds the stored replies, where the task is in a project that was made for the forecast."""
    paid = paid or project
    responders, _ = find_voters(project, task_name, request)
    judges = named_or_default_judges(project, request, responders, is_needed=False)[0]
    unseen = _without_images(project, task_name, request, responders)
    with read_task(project, task_name) as (session, task):
        if task.criteria:
            require_three(responders)
            budget_for(max_cost, responders)
            live = [each for each in responders if not each.immediate]
            return forecast_items(paid, ballots_to_ask(project, session, task, live))
        chosen = current_voters(as_if := with_voters(session, task, responders))
        ids, lacking = rows_lacking(session, as_if, responders)
        held_out = held_out_items(session, task.id)
        checks = judged_checks(session, task) if judges else {}
    hidden = {name for name, item_id in ids.items() if item_id in held_out}
    work = partial(_work, project, task, responders, chosen, lacking)
    found = with_judges(
        paid, forecast(paid, work(), hidden), work(), checks, JudgePanel(judges), {}
    )
    lookers = second_lookers(project, request)
    budget_for(max_cost, [*responders, *(judges if takes_judges(task) else ()), *lookers])
    for model in lookers:
        looks = forecast(paid, [(model, possible_looks(project, task, request.look_at_kept))], ())
        found = found.plus(looks, by_judges=True)
    return found.plus(forecast(paid, unseen.work, ids)) if unseen else found


def _without_images(
    project: Project, task_name: str, request: VoteRequest, voters: Sequence[Responder]
) -> RowsWithoutImages | None:
    return RowsWithoutImages(project, task_name, voters) if request.without_images else None


def _work(
    project: Project,
    task: CurrentTask,
    responders: list[Responder],
    chosen: list[Voter],
    lacking: dict[str, list[int]],
) -> Work:
    requests = VoteRequests(project, task)
    return [
        (responder, requests.of(voter, lacking[voter.name]))
        for responder, voter in zip(responders, chosen, strict=True)
    ]


def hold_vote(
    project: Project,
    task_name: str,
    request: VoteRequest,
    watch: OnProgress | None = None,
    max_cost: float | None = None,
) -> VoteResult:
    responders, recorded = find_voters(project, task_name, request)
    judges, caution = judges_of_vote(project, task_name, request, responders)
    lookers = second_lookers(project, request)
    for responder in (*responders, *judges, *lookers):
        responder.prepare()  # a mistyped name must not replace the voters
    budget = budget_for(max_cost, [*responders, *judges, *lookers])
    for responder in (
        (*responders, *judges, *lookers) if votes_on_images(project, task_name) else ()
    ):
        responder.require_sight()
    unseen = _without_images(project, task_name, request, responders)
    with write_task(project, task_name) as (session, task):
        earlier = all_voters(task)
        chosen = set_voters(session, task, responders)
        if caution and judges:
            add_history(session, task_name, "waived", "the family rule, for the vote's judges")
    old_votes = Counter[str]()
    if task.criteria:
        progress = vote_on_criteria(project, task, responders, watch, budget)
    else:
        progress = _ask_voters(project, task, responders, chosen, watch, budget, old_votes)
    with project.write_task(task_name) as session:
        unseated = unseat_silent(session, load_task(session, task_name), earlier)
    to_judge, judging = 0, Progress(0)
    if judges:
        to_judge, judging = judge_votes(project, task, judges, watch, budget)
        progress.add(judging)
    further = [each for each in recorded if each not in responders]
    counted = _count_and_rank(project, task_name, further)
    for model in lookers:
        progress.add(look_again(project, task, model, request.look_at_kept, watch, budget))
        counted = _count_and_rank(project, task_name, [])
    without_images, asking = unseen.ask(watch, budget) if unseen else (None, Progress(0))
    progress.add(asking)
    with read_task(project, task_name) as (session, task):
        doubted, outlook = list(doubted_rows(session, task)), review_outlook(session, task)
        counts = select(Row.outcome, func.count()).where(Row.task_id == task.id)
        count = dict(session.exec(counts.group_by(col(Row.outcome))).all())
        review = list(desk_order(session, task, "review"))
        settled = select(Item.name).join(Row).where(Row.task_id == task.id)
        ids = set(session.exec(settled.where(Row.state == State.SETTLED)) if recorded else ())
        named = {slot.row for each in recorded for slot in each.replies} - ids
        items = session.exec(select(Item.name).where(items_of(task.id))) if named else ()
        unknown = sorted(named - set(items))
        open_rows = row_ids(session, task, Row.outcome == Outcome.INCOMPLETE)
        ballots = (
            each for *_, own in ballots_on(session, task, open_rows) for each in own if each.missing
        )
        silenced = Counter((each.voter.shown, each.silenced) for each in ballots if each.silenced)
        undecided = ballots_on(
            session, task, row_ids(session, task, Row.outcome == Outcome.UNDECIDED)
        )
        undecided_by = Counter(cause for *_, own in undecided for cause in why_undecided(own))
    used = sum(each.count_for(ids) for each in responders if isinstance(each, RecordedModel))
    return VoteResult(
        kept=count.get(Outcome.KEPT, 0),
        contested=count.get(Outcome.CONTESTED, 0),
        undecided=count.get(Outcome.UNDECIDED, 0),
        incomplete=count.get(Outcome.INCOMPLETE, 0) + count.get(Outcome.UNVOTED, 0),
        reviewed=count.get(Outcome.REVIEWED, 0),
        review=review,
        progress=progress,
        skipped_replies=sum(len(each.replies) for each in recorded) - used,
        unknown_ids=unknown,
        old_votes=old_votes,
        unseated=unseated,
        without_images=without_images,
        ballots=counted,
        further_models=len(further),
        doubted=doubted,
        outlook=outlook,
        voters=chosen,
        caution=caution,
        unjudged=judging.failed,
        silenced=silenced,
        undecided_by=undecided_by,
        unknown_families=of_unknown_family([*responders, *judges]),
        judges_idle=bool(request.judges) and not to_judge,
    )


def _ask_voters(
    project: Project,
    task: CurrentTask,
    responders: list[Responder],
    chosen: list[Voter],
    watch: OnProgress | None,
    budget: Budget | None,
    old_votes: Counter[str],
) -> Progress:
    with project.read() as session:
        ids, lacking = rows_lacking(session, task, responders)
        answering = have_answered(session, task)
    for responder in responders:
        responder.has_answered = responder.identity.name in answering
    voters = {voter.name: voter for voter in chosen}
    return sweep(
        project,
        _work(project, task, responders, chosen, lacking),
        sum(len(lacking[voter.name]) * len(voter.orders) for voter in chosen),
        lambda session, answered: old_votes.update(store_votes(session, voters, ids, answered)),
        watch,
        budget,
        whole_task(task.name),
    )


def _count_and_rank(
    project: Project, task_name: str, further: Sequence[RecordedModel]
) -> BallotCount:
    with project.read() as session:
        task = load_task(session, task_name)
    count = (
        count_ballots(project, task_name) if task.criteria else rank_keys(project, task, further)
    )
    bring_up_to_date(project, task_name)
    return count


def changed_voters(project: Project, task_name: str, request: VoteRequest) -> list[str]:
    """The voters whose settings have changed, so that the vote would ask them again."""
    if request.replies:
        return []
    responders, _ = find_voters(project, task_name, request)
    with read_task(project, task_name) as (session, task):
        seated = {(each.name, each.id) for each in current_voters(task)}
        by_name = {
            each.identity.name: each
            for each in responders
            if (each.identity.name, each.identity.id) in seated
        }
        if task.criteria:
            return voters_judging_otherwise(session, task, by_name.values())
        return sorted(voters_asked_otherwise(session, task, by_name))
