"""The demo's reviews of a support bot and of an agent. Each leaves some work for a visitor."""

import json
from collections.abc import Callable, Sequence

from keyvalidation.datasets.freeze import freeze
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.decisions.in_bulk import resolve_contested
from keyvalidation.demo import agent, support_bot
from keyvalidation.demo.logs import LoggedCase, judge_entries, label_rows
from keyvalidation.demo.scripts import CREDIT
from keyvalidation.demo.simulation import ANNOTATORS, score
from keyvalidation.files import write_whole
from keyvalidation.intake.links import NO_GROUPS
from keyvalidation.intake.reading import MadeFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.sampling import SampleRequest
from keyvalidation.judges.versions import choose_judge
from keyvalidation.labeling.form_files import starting_form
from keyvalidation.labeling.label_files import import_labels
from keyvalidation.labeling.tasks import add_task
from keyvalidation.projects.items import import_items, sample_task
from keyvalidation.store.project import Project
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest

BOT_TASK, OPEN_BOT_TASK, AGENT_TASK = "support-bot", "support-bot-review", "agent-runs"
_JUDGES = ("careful-judge", "quick-judge", "lenient-judge")
# The numbers of the cases in each part.
_FROZEN, _DISPUTED, _UNLABELLED = range(56), range(56, 60), range(60, 66)
_REVIEWED_RUNS, _UNLABELLED_RUNS = range(9), range(9, 13)


def simulate_reviews(project: Project, lead: Project, say: Callable[[str], None]) -> None:
    """Take the bot's logs to a board with a judge, and review most of the agent's runs."""
    logs = [support_bot.logged_case(each) for each in range(_UNLABELLED.stop)]
    runs = [agent.logged_run(each) for each in range(_UNLABELLED_RUNS.stop)]
    _write_scripts(project, logs, runs)
    say(f"Simulated reviewers and judges are reading the replies of {BOT_TASK}…")
    _add(project, BOT_TASK, "rag", frozen := [logs[each] for each in _FROZEN])
    _review(project, BOT_TASK, frozen)
    hold_vote(project, BOT_TASK, VoteRequest(list(_JUDGES)))
    resolve_contested(lead, BOT_TASK, "keep", "A simulated maintainer kept the reviewers' answers.")
    choose_judge(lead, BOT_TASK, _JUDGES[0])
    freeze(lead, BOT_TASK, FreezeRequest())
    score(project, BOT_TASK, ["new-bot"])
    _import(project, BOT_TASK, disputed := [logs[each] for each in _DISPUTED])
    _review(project, BOT_TASK, disputed, _differently)
    _add(project, OPEN_BOT_TASK, "rag", [logs[each] for each in _UNLABELLED])
    say(f"Simulated reviewers are reading {AGENT_TASK}…")
    _add(project, AGENT_TASK, "agent", runs)
    _review(project, AGENT_TASK, [runs[each] for each in _REVIEWED_RUNS])


def _write_scripts(
    project: Project, logs: Sequence[LoggedCase], runs: Sequence[LoggedCase]
) -> None:
    numbers = range(len(logs))
    replies = [*logs, *(each for at in numbers for each in support_bot.successors_replies(at))]
    of_replies, of_runs = (starting_form(name).form for name in ("rag", "agent"))
    judged = [*((each, of_replies) for each in replies), *((each, of_runs) for each in runs)]
    scripts = {
        "simulated-judges.json": [entry for each in judged for entry in judge_entries(*each)],
        "simulated-bot.json": list(map(support_bot.bot_entry, numbers)),
    }
    for name, entries in scripts.items():
        write_whole(project.root / name, json.dumps(entries, indent=1).encode())


def _add(project: Project, task: str, form: str, cases: Sequence[LoggedCase]) -> None:
    start = starting_form(form)
    add_task(project, task, "label", guideline=start.guideline, form=start.form)
    _import(project, task, cases)


def _import(project: Project, task: str, cases: Sequence[LoggedCase]) -> None:
    """The few articles serve every customer, so rows that share one are not made a group."""
    file = MadeFile.of("simulated logs", [each.row for each in cases])
    import_items(project, task, ImportRequest(file, credit=CREDIT, group=NO_GROUPS))
    sample_task(project, task, SampleRequest(size=None))


def _review(
    project: Project,
    task: str,
    cases: Sequence[LoggedCase],
    second: Callable[[LoggedCase], dict[str, str]] = lambda each: each.answers,
) -> None:
    given = (
        (each, dict(zip(ANNOTATORS, (each.answers, second(each)), strict=True))) for each in cases
    )
    rows = [row for each in given for row in label_rows(*each)]
    import_labels(project, task, MadeFile.of("simulated reviews", rows), "simulated")


def _differently(case: LoggedCase) -> dict[str, str]:
    """The second reviewer takes an invented claim for a wrong reply, and doubts a closing line."""
    reply = case.row["response"]
    if "where" in case.answers:
        (mark,) = json.loads(case.answers["where"])
        reference = reply[: mark["start"]].rstrip() + reply[mark["end"] :]
        problem = json.dumps(["invented a fact"])
        return case.answers | {"correct": "no", "problem": problem, "reference": reference}
    where = json.dumps([{"start": reply.rindex("\n") + 1, "end": len(reply)}])
    return case.answers | {"grounded": "no", "where": where}
