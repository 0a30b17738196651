"""Imports and samples."""

from collections.abc import Iterator

from keyvalidation.intake.formats.losses import Loss
from keyvalidation.intake.importing import ImportResult
from keyvalidation.intake.reading.text import CONFIDENT, FoundEncoding
from keyvalidation.intake.sampling import SampleResult
from keyvalidation.reports.blocks import Surface, TextTable, joined, to_rows
from keyvalidation.reports.output import Output
from keyvalidation.reports.reading import FirstRowJson, attached_files, reading_notes
from keyvalidation.reports.traffic import NOTABLE_SHARE, group_sentences, traffic_reach
from keyvalidation.stats.power import USUAL_DISCORDANCE, detectable_paired
from keyvalidation.wording import counted, listed, points, quoted

# What an import could not take from a log: the noun that it counts, and its sentence.
_LOSSES = {
    Loss.IMAGES: ("image", "Left out {}."),
    Loss.FILES: ("attachment", "Left out {} (audio, video or other files)."),
    Loss.UNKNOWN_PARTS: ("message part", "Left out {} that could not be read."),
    Loss.PROVIDER_STEPS: ("step", "Left out {} that the provider ran itself, such as a search."),
    Loss.OTHER_TOOLS: ("tool", "Left out {} with no definition of a function."),
    Loss.UNREAD_CALLS: ("call", "Skipped {} whose input is missing or could not be read."),
    Loss.JSON_INPUTS: ("input", "Kept {} as raw JSON."),
    Loss.JSON_RESPONSES: ("response", "Kept {} as raw JSON."),
    Loss.FAILED_CALLS: ("call", "{} failed or gave no response."),
    Loss.CUT_BY_LOGGER: ("record", "The text of {} was cut by the logger."),
    Loss.EARLIER_TURNS: ("reference", "Left out {} to earlier turns that only the provider holds."),
    Loss.NO_PROMPT: (
        "test",
        "No one prompt was found for {}, so each input lists all of its variables. "
        "If that is not the question, name the input's column, or write its template.",
    ),
    Loss.MISSING_LABELS: ("record", "{} had no label for the question."),
    Loss.UNSURE_LABELS: (
        "answer",
        "Left out {} that Argilla's file cannot tell from drafts. "
        "Export with records.to_list(flatten=True) or to_datasets(), which can.",
    ),
}


class ImportJson(Output):
    imported: int
    duplicates: int
    rejected: int
    skipped: int
    forgotten: int
    images: int
    documents: int
    labels: int
    returned: int
    nested: int
    counted_before: int
    format: str
    redacted: dict[str, int]
    personal: dict[str, int]
    rejected_file: str | None
    losses: dict[str, int]
    first_row: FirstRowJson | None
    notes: list[str]
    warnings: list[str]


class SampleJson(Output):
    sampled: int
    added: int
    strata: dict[str, int]
    traffic: dict[str, int]
    draw: str
    unseen_traffic: float
    near_duplicates: int | None
    groups: int | None
    notes: list[str]


def sample_json(result: SampleResult, is_plan: bool = False) -> SampleJson:
    found = result.grouped
    return SampleJson.of(
        result,
        near_duplicates=found and found.near_duplicates,
        groups=found and found.groups,
        notes=[] if is_plan else list(_sample_notes(result)),
    )


def import_json(result: ImportResult, warnings: list[str]) -> ImportJson:
    notes = list(reading_notes(result.reading))
    first, redactions = result.reading.first, result.reading.redactions
    files = result.reading.attached
    return ImportJson.of(
        result,
        redactions,
        images=files.images,
        documents=files.documents,
        first_row=first,
        notes=notes,
        warnings=warnings,
    )


def import_sentence(result: ImportResult, is_plan: bool = False) -> str:
    verb = "Would import" if is_plan else "Imported"
    said = f"{verb} {counted(result.imported, 'item')} ({result.format} format)"
    if files := attached_files(result.reading.attached):
        said += f" with {files}"
    if result.labels:
        said += f" and {counted(result.labels, 'label')}"
    said += f"; {counted(result.duplicates, 'duplicate')}."
    if result.returned:
        said += f" {counted(result.returned, 'label')} from before an import was undone came back."
    if result.counted_before:
        said += f" Counted once: {counted(result.counted_before, 'request')} that an earlier import has too."
    if result.nested:
        said += f" Skipped {counted(result.nested, 'span')} that repeat a call."
    if result.grouped:
        said += "".join(f" {each}" for each in group_sentences(result.grouped))
    if result.forgotten:
        said += f" Kept out {counted(result.forgotten, 'record')} of forgotten items."
    if result.skipped:
        said += f" Skipped {counted(result.skipped, 'record')} with no chat in them."
    for loss, (noun, sentence) in _LOSSES.items():
        if loss in result.losses:
            said += " " + sentence.format(counted(result.losses[loss], noun))
    if result.redacted:
        said += (
            f" Redacted: {listed((f'{n:,} {kind}' for kind, n in result.redacted.items()), 50)}."
        )
    if result.rejected:
        said += f" Left out {counted(result.rejected, 'bad row')}"
        said += f": see {result.rejected_file}" if result.rejected_file else "."
    return said


def sample_table(result: SampleResult) -> TextTable:
    rows = [
        [name, to_rows(rows, stratum=name), f"{own:.1%}", f"{all_:.1%}"]
        for name, rows, own, all_ in result.shares
    ]
    return TextTable(["Stratum", "Rows", "Of the sample", "Of traffic"], rows)


def sample_sentence(result: SampleResult, wanted: int | None = None) -> str:
    said = f"The sample has {counted(result.sampled, 'row')}"
    said += "." if result.added == result.sampled else f", {result.added:,} of them new."
    if wanted and result.sampled < wanted:
        said += f" That is fewer than {wanted:,}, since no other item can be drawn."
    elif wanted and result.added > wanted:
        said += f" That is more than {wanted:,}, so that each stratum has enough to be scored."
    return joined(said, *_sample_notes(result))


def _sample_notes(result: SampleResult) -> Iterator[str]:
    yield from group_sentences(result.grouped)
    if result.unseen_traffic >= NOTABLE_SHARE:
        yield traffic_reach(result.unseen_traffic)


def sample_reach(rows: int, heldout: float, surface: Surface = Surface.PAGE) -> str:
    """What a sample of this size will be able to show."""
    dev = max(round(rows * (1 - heldout)), 1)
    if (
        smallest := detectable_paired(dev, USUAL_DISCORDANCE)
    ) is None or smallest > USUAL_DISCORDANCE:
        return "So few rows cannot show any difference between two models. Sample more, or import more first."
    where = "`answerkey power`" if surface == Surface.TERMINAL else "The Power page"
    return (
        f"With {heldout:.0%} held out, the {counted(dev, 'dev row')} can detect about {points(smallest)} "
        f"between two models that differ on {USUAL_DISCORDANCE:.0%} of rows. {where} has other cases."
    )


def encoding_notice(name: str, encoding: FoundEncoding, surface: Surface) -> str:
    said = f"{name} was read as {encoding.name}"
    if not encoding.example:
        return f"{said}."
    guess = "" if encoding.confidence >= CONFIDENT else ", which is only a guess"
    fix = "name its --encoding" if surface == Surface.TERMINAL else "save it as UTF-8"
    return f"{said}{guess}: {quoted(encoding.example)}. If that looks wrong, {fix}."
