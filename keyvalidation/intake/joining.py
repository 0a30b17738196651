"""Adding the columns of a second file to each record, by id."""

from collections.abc import Iterable, Iterator

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record, find_column
from keyvalidation.wording import quoted


def joined_by_id(records: Iterable[Record], other: InputFile, column: str) -> Iterator[Record]:
    """A record that the other file lacks is a bad row. Where both have a column, the first's stands."""
    by_id: dict[str, Record] = {}
    for each in other.records([column]):
        with each.blamed():
            if by_id.setdefault(name := each.required(column), each).fields != each.fields:
                raise AnswerkeyError(
                    f"an earlier row has the id {quoted(name)}. Keep one.",
                    code="conflicting_records",
                )
    for record in records:
        if not record.problem and (found := by_id.get(name := record.text(column).strip())):
            added = (one for one in found.fields if not find_column(record.fields, one))
            record.fields = record.fields | {one: found.fields[one] for one in added}
        elif not record.problem:
            said = f"{other.name} has no row with the id {quoted(name)}. Add one, or remove this."
            record.reject(AnswerkeyError(said, code="unknown_ids"))
        yield record
