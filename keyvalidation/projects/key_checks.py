"""Making a task from a file, only to have its keys checked.

The task is named after the file's content. So the same file resumes, and an edited one starts a
task of its own, which pays for no reply again and takes over the latest decisions on unchanged rows.
"""

import json
import re
import secrets
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sqlmodel import Session, select

from keyvalidation.content.parts import MARK, with_texts
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest, sha256
from keyvalidation.inference.budget import Forecast
from keyvalidation.intake.attaching.cells import is_picture_name, sources_in
from keyvalidation.intake.bad_rows import refusal
from keyvalidation.intake.columns import needed_columns
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.formats.files import is_url
from keyvalidation.intake.importing import Importer, ImportResult
from keyvalidation.intake.item_reading import ItemReader
from keyvalidation.intake.keyed_files import format_to_check
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.embedded import EMBEDDED
from keyvalidation.intake.reading.records import BAD_RECORD, Record
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.intake.rewriting.own_form import own_form
from keyvalidation.intake.sampling import SampleRequest, plan_sample, prepare_draw, store_draw
from keyvalidation.labeling.rounds import admit_new_rows
from keyvalidation.labeling.tasks import add_task
from keyvalidation.projects.carried_decisions import carry_over
from keyvalidation.projects.check_votes import vote_choices
from keyvalidation.projects.checked_files import MOST_KEPT_BYTES, Original, files_of, is_barred
from keyvalidation.projects.proposals import task_name_for
from keyvalidation.projects.read_files import ReadFile, ReadRequest
from keyvalidation.questions import KINDS, find_kind
from keyvalidation.questions.base import Kind
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.project import Project, temporary_project
from keyvalidation.store.tables import CheckedFile, Item, Row, State
from keyvalidation.tasks.current import CurrentTask, load_task, task_names
from keyvalidation.tasks.held_out import is_any_held_out
from keyvalidation.validation.vote import forecast_vote
from keyvalidation.validation.vote_request import VoteRequest, require_models
from keyvalidation.wording import counted, encodable, listed

DEFAULT_KIND = "answer"
_MOST_BAD = 0.2  # of the rows. With more, it is the reading of the file that is wrong
# These are always part of a task's name. Any other counts only where the user has set it.
_ALWAYS_NAMED = {
    *("encoding", "separator", "decimal", "sheet", "no_header"),
    *("first_index", "several", "digits_are_text"),
}
_UNUSABLE = {
    "letters_without_options": "The keys are letters, but the rows have no options",
    "whole_solutions": "The keys look like whole solutions",
}


@dataclass(frozen=True)
class KeyCheckRequest:
    items: ImportRequest
    kind: str | None = None  # by default `label` where there are labels, and otherwise `answer`
    labels: Sequence[str] = ()
    guideline: str = ""
    markers: Sequence[str] = ()


@dataclass(frozen=True)
class PreparedCheck:
    task: str
    items: ImportRequest  # as the file was read
    reading: Reading
    carried_over: int  # decisions, from checks of earlier states of the file


class _CheckImporter(Importer):
    """An import that keeps what it has read."""

    def __init__(self, session: Session, task: CurrentTask, request: ImportRequest) -> None:
        super().__init__(session, task, request)
        self.found = ReadFile(self.redaction, self.maker.needs)

    def every_record(self, keeps_given: bool = True) -> Iterator[tuple[Record, NewItem | None]]:
        return self.found.keeping(self.maker, super().every_record(keeps_given))


def prepare_check(
    project: Project,
    request: KeyCheckRequest,
    vote: VoteRequest | None,
    max_cost: float | None = None,
) -> PreparedCheck:
    """The vote is not held here, but one that cannot be held leaves no task behind.

    Its choices and its cap are stored, so that a page can finish it.
    """
    kind, items = _kind(request), _as_checked(request)
    data, reading = items.file.data(), _reading(items)
    about = [sha256(data), reading, kind.name, request.labels, request.guideline, request.markers]
    name = f"{task_name_for(items.file.name)}-{digest([*about, items.redact, items.redact_patterns])[:8]}"
    if vote:
        require_models(project, vote)
    name, items = _as_read_now(project, name, items)
    with project.write_task(name) as session:
        if is_new := name not in task_names(session):
            add_task(
                project.within(session),
                name,
                kind.name,
                request.labels,
                request.guideline,
                0,
                request.markers,
            )
        task = load_task(session, name)
        importer = _CheckImporter(session, task, items)
        result = importer.run(session)
        _require_readable(request, importer)
        items = replace(items, known_files=importer.attacher.files.linked)
        items = ReadRequest(**vars(items), found=importer.found)
        original = Original(
            items.file.name, reading["options"], sha256(data), importer.found.sheets
        )
        reading["format"] = items.format
        noted = {"original": asdict(original), **(vote_choices(vote, max_cost) if vote else {})}
        if not is_new:
            if copy := session.get(CheckedFile, task.id):
                copy.reading = copy.reading | noted
            return PreparedCheck(name, items, result.reading, carry_over(session, task))
        plan = plan_sample(session, task, SampleRequest(None))
        # Until a freeze makes them again, groups matter to a check only for what they hold out.
        store_draw(session, task, prepare_draw(session, task, plan, is_any_held_out(session)))
        admit_new_rows(session, task)
        _require_keys(session, task, importer, result)
        carried = carry_over(session, task)
        if items.known_files:
            reading["files"] = {link: each.to_json() for link, each in items.known_files.items()}
        copy = CheckedFile(task_id=task.id, name=items.file.name, reading=reading | noted)
        may_keep = len(data) <= MOST_KEPT_BYTES and not result.forgotten
        if may_keep and any(result.redacted.values()):
            if not original.sheets[1:]:  # JSON Lines would not keep the sheets apart
                with closing(ItemReader(session, task, items)) as reader:
                    _keep_redacted(copy, reader)
        elif may_keep and not is_barred(session, original):
            copy.compressed = zlib.compress(data)
        session.add(copy)
    return PreparedCheck(name, items, result.reading, carried)


def has_own_form(request: KeyCheckRequest) -> bool:
    """Whether the file can come back in its own form, and not only as a flat table."""
    return own_form(_as_checked(request), _needs(request)) is not None


def _needs(request: KeyCheckRequest) -> list[str]:
    return needed_columns(_kind(request), request.items.mapping)


def _as_checked(request: KeyCheckRequest) -> ImportRequest:
    if (items := request.items).file.join:
        raise AnswerkeyError(
            "A check gives one file back, with its keys corrected, so the keys must be in that file. "
            "Import the two into a task, and vote on that.",
            code="does_not_apply",
            option="join",
        )
    items = replace(items, file=items.file.sole_table())
    _require_one_file(items.file)
    format = format_to_check(items, _needs(request))
    return replace(items, format=format, numbered=True, labels_are_keys=True, skip_bad=True)


def _as_read_now(project: Project, name: str, items: ImportRequest) -> tuple[str, ImportRequest]:
    """The same table is another file to check, once a picture that it names has changed or come.

    So it is if it now gives other items, in another format or in a later release.
    """
    with project.read() as session:
        if name not in task_names(session):
            return name, items
        task = load_task(session, name)
        copy = session.get(CheckedFile, task.id)
        before = files_of(copy) if copy else {}
        stored = dict(session.exec(select(Item.name, Item.digest).where(items_of(task.id))).all())
        digests: dict[str, str] = {}
        with closing(ItemReader(session, task, items)) as reader:
            for _, item in reader.items():
                known = item.as_stored(stored)
                digests.setdefault(known.name, known.digest)
    if (now := reader.attacher.files.linked) != before:
        hashes = sorted((link, each.sha256) for link, each in now.items())
        return f"{name[:-8]}{digest([name, hashes])[:8]}", items
    if digests.items() <= stored.items():
        return name, replace(items, known_files=now)
    return _as_read_now(project, f"{name[:-8]}{digest([name])[:8]}", items)


def _keep_redacted(copy: CheckedFile, importer: ItemReader) -> None:
    """The file's own bytes hold what was redacted, so its records are kept instead, as JSON Lines."""
    lines, decimal = [], None
    for record, _ in importer.every_record(keeps_given=True):
        fields = _redacted_around_files(importer, record)
        spelled = {name: getattr(each, "text", each) for name, each in fields.items()}
        is_lost = record.problem and record.code == BAD_RECORD  # it keeps its place all the same
        lines.append("unreadable" if is_lost else json.dumps(spelled, ensure_ascii=False))
        decimal = "point" if record.origin.decimal == "point" else "comma"
    copy.name = f"{task_name_for(copy.name)}.jsonl"
    maps = dict(importer.request.file.options.maps)
    copy.reading = copy.reading | {"options": {"decimal": decimal, "maps": maps}}
    copy.compressed = zlib.compress(encodable("\n".join([*lines, ""])).encode())


def _redacted_around_files(importer: ItemReader, record: Record) -> dict[str, Any]:
    """Return a record as the file gave it, redacted apart from its files and their paths."""
    given, held = record.given or record.fields, dict[str, str]()

    def set_aside(found: re.Match[str]) -> str:
        held[mark := f"[image {secrets.token_hex(8)}]"] = found[0]  # no rule changes a mark
        return mark

    def is_of_paths(name: str) -> bool:
        sources = (
            sources_in(given[name]) if name in importer.attacher.tally.attached.columns else []
        )
        return bool(sources) and all(is_picture_name(each) or is_url(each) for each in sources)

    light = with_texts(given, lambda text: EMBEDDED.sub(set_aside, text))
    fields = importer.redaction.redacted(replace(record, fields=light)).fields
    fields = with_texts(
        fields, lambda text: MARK.sub(lambda each: held.get(each[0], each[0]), text)
    )
    return {name: given[name] if is_of_paths(name) else each for name, each in fields.items()}


def preview_check(project: Project, request: KeyCheckRequest, rows: int) -> Reading:
    """How the file's first rows would be read."""
    items = replace(_as_checked(request), limit=rows)
    with project.write_task(name := f"trial-{secrets.token_hex(4)}") as session:
        task = add_task(project.within(session), name, _kind(request).name, request.labels, "", 0)
        reading = (importer := Importer(session, task, items)).run(session).reading
        _require_readable(request, importer)
        session.rollback()
    return reading


def forecast_check(
    project: Project | None,
    settings_from: Path | None,
    request: KeyCheckRequest,
    vote: VoteRequest,
    max_cost: float | None = None,
) -> tuple[Reading, Forecast]:
    """It leaves no task behind. Replies that `project` has stored cost nothing."""
    with temporary_project(settings_from if project is None else project.root) as trial:
        prepared = prepare_check(trial, request, None)
        return prepared.reading, forecast_vote(trial, prepared.task, vote, project, max_cost)


def _kind(request: KeyCheckRequest) -> Kind:
    kind = find_kind(request.kind or ("label" if request.labels else DEFAULT_KIND))
    if not kind.voted:
        voted = listed(name for name, each in KINDS.items() if each.voted)
        raise AnswerkeyError(
            f"Models cannot check the keys of a {kind.name} task. They can those of: {voted}.",
            code="wrong_kind",
        )
    return kind


def _require_readable(request: KeyCheckRequest, importer: Importer) -> None:
    """A few bad rows are findings like any other."""
    if not request.items.skip_bad and len(importer.bad) > max(_MOST_BAD * importer.records, 1):
        raise refusal(importer.bad, importer.redaction, may_skip=True)


def _require_one_file(file: InputFile) -> None:
    if not (file.table or file.path.is_file()):
        is_missing = str(file.path) != "-" and not file.path.exists()
        what = "is no such file" if is_missing else "is no one file to give back"
        raise AnswerkeyError(f"{file.path}: there {what}. Name a file.", code="unreadable_file")


def _reading(items: ImportRequest) -> dict[str, Any]:
    """Return what is stored of the request, and names the task. A choice that is not made adds nothing."""

    def named(choices: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in choices.items() if each or name in _ALWAYS_NAMED}

    return {
        "options": named(asdict(items.file.options)),
        "mapping": dict(items.mapping),
        "unmapped": sorted(items.unmapped),
        "habits": named(asdict(items.habits)),
        **named({"images": list(items.images), "question": items.question}),
    }


def _require_keys(
    session: Session, task: CurrentTask, importer: Importer, result: ImportResult
) -> None:
    """No call is paid for where every row would be contested, or none could be."""
    name = importer.request.file.name
    settled = select(Row.item_id).where(Row.task_id == task.id, Row.state == State.SETTLED)
    if not session.exec(settled.limit(1)).first():
        raise AnswerkeyError(f"{name}: no row has a key.", code="no_keys")
    for doubt in result.reading.doubts:
        if doubt.code in _UNUSABLE and 2 * doubt.rows > importer.records:
            raise AnswerkeyError(
                f"{name}: {_UNUSABLE[doubt.code]}, so no model can give them "
                f"({counted(doubt.rows, 'row')}).",
                code=doubt.code,
            )
