"""Reading what models said, from a plain table or from any log or export that an import knows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

from keyvalidation.intake.formats import LogReader
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.grid import require_columns
from keyvalidation.intake.reading.records import AnyOf, Record, has_columns


def outputs_in(
    file: InputFile,
    fields: Sequence[str],
    also_called: Mapping[str, str],
    unnamed: str | None = None,
) -> Iterator[Record]:
    """Yield records with `fields`, which are an id, who spoke and what was said, under those names.

    Where the file does not say who spoke, it was `unnamed`, or a log is named after its file.
    A call that failed gives no record.
    """
    row, who, said = fields
    given = {name: each for name, each in file.columns.items() if name not in ("input", "key")}
    spelled = {name: AnyOf(name, also_called.get(name, name)) for name in fields}
    needs = [given.get(name) or spelled[name] for name in (row, said)]
    reader = LogReader(
        file,
        file.format,
        mapping={"id" if name == row else name: each for name, each in given.items()},
        keeps_calls=True,
        is_plain=lambda own: has_columns(list(own), [given.get(said, said)]),
    )

    @lru_cache(maxsize=64)
    def columns_among(present: tuple[str, ...], is_logged: bool) -> dict[str, str]:
        found = dict(given)
        for name in (name for name in fields if name not in given):
            others = ("id",) if name == row else ("model",) if name == who else ("response",)
            columns = (*spelled[name].names, *(others if is_logged else ()))
            if column := next((one for one in columns if has_columns(present, [one])), None):
                found[name] = column
        return found

    for place, record in enumerate(_with_labels(reader, needs, said, who)):
        if not record.problem:
            columns = columns_among(tuple(record.fields), bool(record.format))
            own = {name: record.get(each) for name, each in columns.items()}
            if record.format and own.get(said) is None:
                continue
            if not own.get(who) and (record.format or (unnamed and who not in own)):
                own[who] = unnamed or _named_after(file, record)
            own |= {said: file.options.mapped(own[said])} if said in own else {}
            if not own.items() <= record.fields.items():
                record = replace(record, fields={**record.fields, **own})
            if not place:
                require_columns(record, fields, f"{said}_columns")
        yield record


def _with_labels(reader: LogReader, needs: Sequence[str], said: str, who: str) -> Iterator[Record]:
    """In a labelling tool's export, those who spoke are its annotators."""
    for record in reader.records(needs, f"{said}_columns", is_checked=False):
        if not reader.labels:
            yield record
        for _, given in reader.labels:
            more = {who: given.annotator, said: given.value, "question": given.question}
            yield replace(record, fields=record.fields | more)
        reader.labels.clear()


def _named_after(file: InputFile, record: Record) -> str:
    """lm-evaluation-harness puts each model's samples into a folder with its name."""
    path = PurePath(file.path.absolute(), record.origin.name if file.is_folder else "")
    return path.parent.name if path.name.startswith("samples_") else path.name.partition(".json")[0]
