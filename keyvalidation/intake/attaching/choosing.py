"""Which columns hold an item's files: those that the user names, or else those that clearly do.

A column clearly does if it holds the files themselves, if its name says picture and it names
images, or if it is `file_name` in a table called `metadata`. So does a response or an option that
has paths in at least half of its cells. Paths are judged by the first 200 rows. A column such as
`solution_image` or `mask` is not attached, since it may give the answer away.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from keyvalidation.intake.attaching.cells import is_picture_name, label_studio_paths, sources_in
from keyvalidation.intake.attaching.left_out import TRAINING_FORMATS
from keyvalidation.intake.attaching.placing import has_placeholder
from keyvalidation.intake.attaching.roles import Roles, read_name
from keyvalidation.intake.attaching.waiting import WaitingFiles
from keyvalidation.intake.formats.files import is_url
from keyvalidation.intake.reading import IMAGE_FOLDER_TABLE, InputFile
from keyvalidation.intake.reading.embedded import is_embedded
from keyvalidation.intake.reading.records import Record, column_form

NO_IMAGES = "none"  # in place of a column: nothing is attached
TABLE_FORMATS = ("", "label-studio", "argilla")  # whose cells a maintainer wrote, and no end user


class _Evidence(NamedTuple):
    """What a column's cell in one record shows."""

    names_files: bool
    can_get: bool
    is_expected: bool  # the question needs it, whether or not it can be had


class FileColumns:
    """A column of paths is judged once, by the first records, so a file missing later is a bad row."""

    def __init__(
        self,
        named: Sequence[str],
        file: InputFile,
        files: WaitingFiles,
        roles: Callable[[Record], Roles],
    ) -> None:
        self.is_off = NO_IMAGES in named
        self.named = [each for each in named if each != NO_IMAGES]
        self._forms = set(map(column_form, self.named))
        self._file, self._files, self._roles = file, files, roles
        self._judged: dict[tuple[str, str], bool] = {}
        self.head: Sequence[Record] = ()

    def sources(self, record: Record, cell: object) -> list[str]:
        found = sources_in(cell)
        if record.format != "label-studio":
            return found
        start = self._file.start_of(record)
        return [
            next(
                (path for path in label_studio_paths(each) if self._files.can_get(start, path)),
                each,
            )
            for each in found
        ]

    def is_named(self, column: str) -> bool:
        return column_form(column) in self._forms

    def holds_files(self, record: Record, column: str, sources: Sequence[str]) -> bool:
        """Whether a column that would be metadata has files of the question."""
        if self.named:
            return self.is_named(column)
        name, is_table = read_name(column), record.format in TABLE_FORMATS
        if (
            name.says_answer
            or name.is_beside
            or not (is_table or record.format in TRAINING_FORMATS)
        ):
            return False
        if any(map(is_embedded, sources)):
            return is_table or name.says_picture
        return self._says_picture(record, column) and self._judge(record, column, is_text=False)

    def is_of_paths(self, record: Record, column: str) -> bool:
        """Whether one of an item's own texts is given as paths or URLs."""
        roles = self._roles(record)
        if record.format not in TABLE_FORMATS or self.is_off:
            return False
        may_be = column in (*roles.responses, *roles.options) or self._says_picture(record, column)
        return self.is_named(column) or (may_be and self._judge(record, column, is_text=True))

    def _says_picture(self, record: Record, column: str) -> bool:
        is_image_folder = IMAGE_FOLDER_TABLE.search(record.origin.name)
        is_listed = is_image_folder and column.endswith(("file_name", "file_names"))
        return bool(is_listed) or read_name(column).says_picture

    def _judge(self, record: Record, column: str, is_text: bool) -> bool:
        if (key := (record.format, column)) not in self._judged:
            alike = (
                each for each in self.head if not each.problem and each.format == record.format
            )
            found = [
                one
                for each in (record, *(one for one in alike if one is not record))
                if (one := self._evidence(each, column))
            ]
            if is_text:  # an answer may well be the name of a file
                is_mostly = 2 * sum(each.names_files for each in found) >= len(found)
                self._judged[key] = is_mostly and any(
                    each.names_files and each.can_get for each in found
                )
            else:
                self._judged[key] = any(each.can_get or each.is_expected for each in found)
        return self._judged[key]

    def _evidence(self, record: Record, column: str) -> _Evidence | None:
        if not (sources := self.sources(record, record.get(column))):
            return None
        first, start = sources[0], self._file.start_of(record)
        if is_embedded(first):
            return _Evidence(True, True, False)
        is_table = record.format in TABLE_FORMATS
        names_files = is_picture_name(first) or (
            " " not in first if is_url(first) else self._files.is_picture(start, first)
        )
        # A training set is often read without its folder of images, for its text alone.
        may_expect = names_files and (is_url(first) or is_table)
        asked = [record.get(each) for each in self._roles(record).asked]
        can_get = any(self._files.can_get(start, each) for each in sources if names_files)
        if is_url(first) and not read_name(column).says_picture:
            can_get = can_get and is_picture_name(first)
        is_needed = (is_table and _names_an_image(column, first)) or has_placeholder(asked)
        return _Evidence(names_files, can_get, may_expect and is_needed)


def _names_an_image(column: str, source: str) -> bool:
    """A PDF does not count, since its name often only says where a question came from."""
    if is_picture_name(source):
        return not source.partition("?")[0].lower().endswith(".pdf")
    return is_url(source) and not read_name(column).family
