"""Finding the column of a table that names its pictures, although the column's name does not say so.

An import never attaches such a column by itself. A start proposes it, and shows that choice.
"""

import re
from collections.abc import Sequence
from contextlib import closing

from keyvalidation.intake.attaching.cells import is_picture_name, sources_in
from keyvalidation.intake.attaching.choosing import TABLE_FORMATS
from keyvalidation.intake.attaching.roles import read_name
from keyvalidation.intake.formats.files import is_url
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.embedded import is_embedded
from keyvalidation.intake.reading.records import Record

# Such a column may say where the answer is found, which people and models must not see.
_EVIDENCE = re.compile(
    r"source|origin|evidence|proof|support|cite|retriev|hidden|(?<![a-z])(?:src|refs?|id)(?![a-z])"
    r"|reference",
    re.IGNORECASE,
)


def names_files(records: Sequence[Record], column: str) -> bool:
    """Whether most of a column's filled cells give images or PDFs."""
    cells = [found[0] for each in records if (found := sources_in(each.fields.get(column)))]
    may_link = read_name(column).says_picture
    given = (
        is_embedded(one) or is_picture_name(one) or (may_link and is_url(one)) for one in cells
    )
    return 2 * sum(given) > len(cells)


def column_to_attach(file: InputFile, records: Sequence[Record], of_files: list[str]) -> str | None:
    """Return the one column among `of_files` that the questions need, if its files are at hand.

    A log's paths are never followed, since its users may have written them.
    """
    names = {each: read_name(each) for each in of_files}
    asked = [each for each, name in names.items() if not (name.says_answer or name.is_beside)]
    if len(asked) != 1 or any(each.format not in TABLE_FORMATS for each in records):
        return None
    column = asked[0]
    if names[column].says_picture or _EVIDENCE.search(column):  # the first is found by itself
        return None
    with closing(file.folder()) as folder:
        is_at_hand = any(
            is_picture_name(path) and not is_url(path) and folder.has(file.start_of(each), path)
            for each in records
            for path in sources_in(each.fields.get(column))
        )
    return column if is_at_hand else None
