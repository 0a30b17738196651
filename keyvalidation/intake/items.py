"""From a file's record to an item."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from hashlib import sha256
from itertools import chain, islice
from typing import Any

from pydantic_core import to_json

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.content.parts import DATABASE, files_of, with_attachments
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.hashing import canonical
from keyvalidation.intake.columns import HIDDEN_FIELDS, Columns, item_fields, needed_columns
from keyvalidation.intake.doubts import KeyShapes
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.formats.requests import has_messages
from keyvalidation.intake.formats.responses import is_provider_response
from keyvalidation.intake.formats.tools import read_tools
from keyvalidation.intake.item_keys import stored_key
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.option_columns import OptionColumns
from keyvalidation.intake.published.assertions import assertions_in, key_and_check
from keyvalidation.intake.published.calls import calls_key
from keyvalidation.intake.published.habits import Habits, Question
from keyvalidation.intake.published.keys import (
    Key,
    Notation,
    as_index,
    indexed,
    winner_of,
    written_key,
)
from keyvalidation.intake.published.options import Options, read_options, relettered, shuffled
from keyvalidation.intake.reading.records import (
    ReadOptions,
    Record,
    as_literal,
    as_structure,
    as_text,
    column_form,
    columns_in,
    missing_field,
    with_value,
)
from keyvalidation.intake.runs import as_run
from keyvalidation.intake.stops import Suspicions
from keyvalidation.questions.answer_keys import check_of
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.wording import quoted

MAX_ID_CHARACTERS = 300
_GLANCE = 20  # records, for whether a file has options
_SURVEY = 5000  # and for how its keys name them
_ABOUT_THE_KEY = frozenset(("options", "key", "check"))


class ItemMaker:
    """`mapping` gives the column of each field that does not go by its own name."""

    def __init__(
        self,
        task: CurrentTask,
        mapping: Mapping[str, str],
        losses: Losses,
        unmapped: Collection[str] = (),
        habits: Habits = Habits(),  # noqa: B008 (it is frozen)
        options: ReadOptions = ReadOptions(),  # noqa: B008
    ) -> None:
        self._task, self._kind, self._mapping, self.habits = task, task.kind, mapping, habits
        self._losses, self._options, self._given_habits = losses, options, habits
        unmapped = {column_form(name) for name in unmapped}
        for name in unmapped:
            optional = set(item_fields(task.kind)) - {"input", *task.kind.fields, *mapping}
            require_known("unmap", name, sorted(optional))
        if not (task.form or "response" in (*mapping, *task.kind.fields)):
            unmapped.add("response")  # without a form, a column of that name is metadata
        self.fields = [name for name in item_fields(task.kind) if name not in unmapped]
        self._texts = task.kind.fields or [name for name in self.fields if name == "response"]
        self._layouts: dict[tuple[str, ...], Columns] = {}
        self.option_columns = OptionColumns()
        self.suspicions = Suspicions()
        self.notations, self.shapes = Counter[Notation](), KeyShapes()
        self._shows = bool(task.record.shown)
        shown = {column_form(name) for name in task.record.shown}
        self._shows_tools = "tools" in shown
        for field, column in mapping.items():
            if field not in self.fields:
                raise AnswerkeyError(
                    f"The field {field} does not apply to a {self._kind.name} task. Leave it out.",
                    code="does_not_apply",
                    option=field,
                )
            parts = {column_form(each) for each in (column, *columns_in(column))}
            if field in HIDDEN_FIELDS and shown & parts:
                raise AnswerkeyError(
                    f"The task shows the column {quoted(column)} to annotators, "
                    f"so it cannot be the hidden {field}. Use another column.",
                    code="must_stay_hidden",
                )

    @property
    def needs(self) -> list[str]:
        return needed_columns(self._kind, self._mapping)

    def surveyed(self, records: Iterator[Record]) -> Iterator[Record]:
        """The same records, after the first have shown how the file writes its options and keys."""
        self.habits, self.option_columns, self._layouts = self._given_habits, OptionColumns(), {}
        head = list(islice(records, _GLANCE))
        if "options" in self.fields:
            self._find_option_columns([each for each in head if not each.problem])
        if any(self._questions(head)):
            head += islice(records, _SURVEY)
            self.habits = self.habits.in_light_of(list(self._questions(head)))
        elif not all(each.problem or "options" in self._values(each) for each in head):
            self._refuse_idle_habits()
        return chain(head, records)

    def _refuse_idle_habits(self) -> None:
        is_idle_index = self.habits.first_index is not None and not self._task.scheme.labels
        if is_idle_index or self.habits.several or self.habits.shuffle:
            raise AnswerkeyError(
                "This is for rows with options, and none were found.",
                code="options_needed",
                option="key-index"
                if is_idle_index
                else "several"
                if self.habits.several
                else "shuffle",
            )

    def _find_option_columns(self, head: list[Record]) -> None:
        if head:
            given, keys = (
                self._mapping.get("options"),
                [self._values(one).get("key") for one in head],
            )
            self.option_columns = OptionColumns.among(head, self._layout(head[0]), given, keys)
            self.habits = replace(
                self.habits, shuffle=self.habits.shuffle or bool(self.option_columns.right)
            )
        self._layouts.clear()

    def _questions(self, records: Sequence[Record]) -> Iterator[Question]:
        for values in (self._values(each) for each in records if not each.problem):
            with suppress(AnswerkeyError):  # it is reported when its turn comes
                if options := _options_in(values):
                    yield options, None if values.get("check") else values.get("key")

    def _values(self, record: Record, layout: Columns | None = None) -> dict[str, Any]:
        values = (layout or self._layout(record)).values(record.fields)
        if self.option_columns.right:
            values |= {"options": self.option_columns.marked(record), "key": None}
        elif self._options.maps and "key" in values:
            values["key"] = self._options.mapped(values["key"])
        return values

    def key_column(self, record: Record) -> str | None:
        layout = self._layout(record)
        return (layout.named | layout.paths).get("key")

    def key_as_given(self, record: Record) -> tuple[Key, Options | None]:
        values = self._values(record)
        return self._given_key(record, values, options := _options_in(values)), options

    def _given_key(self, record: Record, values: dict[str, Any], options: Options | None) -> Key:
        value, first = values.get("key"), self.habits.first_index
        if options:
            is_checked = values.get("check")
            return Key(as_text(value)) if is_checked else self.habits.key_among(options, value)
        if "check" in self._kind.optional_fields:
            if values.get("check") or record.database:
                return Key(as_text(value))
            if value in ([], "[]") and record.text("is_impossible").lower() == "true":  # SQuAD 2.0
                return Key(ABSTENTION, Notation.UNANSWERABLE)
            if isinstance(value, str) and not value.lstrip().startswith("["):
                return written_key(value)
            tools = [each["function"]["name"] for each in read_tools(values.get("tools"), Losses())]
            return calls_key(value, self.key_column(record) or "", tools) or written_key(value)
        if value in ([], "[]") and not self._kind.values.takes_several:
            return Key("")
        if first is not None and (index := as_index(as_text(value))) is not None:
            place, notation = indexed(index, first, len(labels := self._task.scheme.labels))
            return Key(labels[place], notation)
        if self._kind.preferences and "key" in self.fields:
            return winner_of(record, value, values.get("model_a"), values.get("model_b"))
        return Key(as_text(value))

    def make(
        self, record: Record, otherwise: str = "", identities: Mapping[str, str] | None = None
    ) -> NewItem:
        """Where the file has no ids, the item is named `otherwise`, or else after its content."""
        fields, layout = record.fields, self._layout(record)
        values = self._values(record, layout)
        content = self._content(values)
        self.suspicions.add_input(content["input"], self._mapping.get("input", "input"))
        if record.database:
            content[DATABASE] = record.database.to_json()
        key = check = None
        if self._kind.preferences or not _ABOUT_THE_KEY.isdisjoint(values):
            key, check = self._key_and_options(record, values, content)
            key = self._task.identified(key, identities)
        meta = {}
        for column in layout.metadata:
            if (value := fields[column]) is not None:
                meta[column] = value if type(value) is str else as_text(value)
        if "tools" in content and not self._shows_tools:
            meta.pop(layout.tools or "", None)
        identity: list[Any] = [key, check] if key else []
        for field in layout.kept:
            if text := as_text(values[field]).strip():
                meta[field] = text
                identity.append([field, text])
        if self._shows:
            identity.append(self._task.shown(meta))
        # `_content` fixes the order of its fields, so only chat messages and tools need sorting.
        is_flat = isinstance(content["input"], str) and not ("tools" in content or record.database)
        body = to_json(content) if is_flat else canonical(content).encode()
        digest = sha256(body + to_json(identity) if identity else body).hexdigest()[:32]
        if record.attachments:  # their marks are in the digest already
            content = with_attachments(content, record.attachments)
            body = canonical(content).encode()
        if key and not check and _is_calls(key, content):  # an item from before is still the same
            body = canonical(content | {"as_chat": True}).encode()
        name = as_text(values["id"]).strip() if "id" in values else otherwise.strip()
        if "id" in values and (problem := _id_problem(name)):
            raise AnswerkeyError(problem, code="bad_id")
        stored_name, stored_meta = name or digest[:16], to_json(meta)
        whole = int.from_bytes(sha256(stored_name.encode() + stored_meta).digest()[:16])
        return NewItem(
            stored_name,
            body.decode(),
            key,
            check,
            stored_meta.decode(),
            digest,
            bool(name),
            whole,
            files=files_of(content) if record.attachments or record.database else (),
        )

    def _key_and_options(
        self, record: Record, values: dict[str, Any], content: dict[str, Any]
    ) -> tuple[str | None, str | None]:
        """Return the key and the check, and put any options into the content."""
        options = _options_in(values)
        if not (options or "key" in values or "check" in values or self._kind.preferences):
            return None, None
        column = self.key_column(record)
        given = self._asserted(values, column, record.format) or self._given_key(
            record, values, options
        )
        if options and self.habits.shuffle and not values.get("check"):
            options, letters = shuffled(options, as_text(values["input"]))
            given = replace(given, text=relettered(given.text, letters))
        if options:
            content["options"] = options.texts
        if options and self.habits.several and not values.get("check"):
            content["several"] = True
        key, check = stored_key(
            self._task, record, given.text, values.get("check"), content, "check" in self.fields
        )
        if given.notation and (key or given.notation in (Notation.ASSERTIONS, Notation.NO_CHECK)):
            self.notations[given.notation] += not self.option_columns.right
        if self._options.maps and column and values["key"] != record.get(column):
            self.notations[Notation.MAPPED] += 1
        if column and not (key or check or given.notation):
            self.notations[Notation.EMPTY] += 1
        if key and not check:
            self.suspicions.add_key(key, bool(options), record.fields, column)
            if key.startswith(("{", "[{")) and not (given.notation or "tools" in content):
                self.notations[Notation.OBJECT] += 1
            self.suspicions.lists += given.notation == Notation.LIST
        if key and not check and "check" in self._kind.optional_fields:
            self.shapes.add(content, key)
        return key, check

    def _asserted(self, values: dict[str, Any], column: str | None, format: str) -> Key | None:
        """Where the key is promptfoo's assertions, put their check among the values."""
        if values.get("check") or not (
            assertions := assertions_in(values.get("key"), column or "", format)
        ):
            return None
        text, check = key_and_check(assertions) or ("", None)
        if check and "check" not in self.fields:
            text, check = check["value"] if check["type"] == "text" else "", None
        values["check"] = check
        if text and not check:
            values["key"] = text
            return None
        return Key("", Notation.ASSERTIONS if check else Notation.NO_CHECK)

    def remake(
        self, record: Record, otherwise: str = "", identities: Mapping[str, str] | None = None
    ) -> NewItem | None:
        """Make another form of a record that has been counted already, if it can be read."""
        quiet = copy(self)
        quiet._losses, quiet.notations, quiet.shapes = Losses(), Counter(), KeyShapes()
        quiet.suspicions = Suspicions()
        with suppress(AnswerkeyError):
            return quiet.make(record, otherwise, identities)
        return None

    def texts_alone(self, record: Record) -> Record:
        """Return a record without its key and its check, and without an id that cannot be one."""
        layout, fields = self._layout(record), record.fields
        columns, values = layout.named | layout.paths, layout.values(fields)
        for name in {"key", "check"} & values.keys() & columns.keys():
            fields = with_value(fields, columns[name], "")
        if "id" in values and _id_problem(as_text(values["id"]).strip()):
            fields = with_value(fields, columns["id"], "?")
        return replace(record, fields=fields)

    def _layout(self, record: Record) -> Columns:
        if not (layout := self._layouts.get(names := tuple(record.fields))):
            if len(self._layouts) > 1000:
                self._layouts.clear()
            layout = Columns.among(names, self.fields, self._mapping, self.option_columns.names)
            self._layouts[names] = layout
        return layout

    def _content(self, values: dict[str, Any]) -> dict[str, Any]:
        given, tools = values.get("input"), values.get("tools")
        content: dict[str, Any] = {"input": given}
        if tools or type(given) is not str or given.lstrip()[:1] in "[{":  # or is empty
            reader = MessageReader(self._losses)
            content["input"] = _input(given, reader)
            if (tools or reader.tools) and (functions := reader.tools_with(tools)):
                content["tools"] = functions
        if "context" in values and (context := as_text(values["context"])):
            content["context"] = context
        if self._task.form and self._task.form.run:
            return content | as_run(content["input"], values.get("response"))
        for field in self._texts:
            if field not in self._kind.fields and values.get(field) in (None, ""):
                continue
            if field not in values:
                raise missing_field(field)
            content[field] = as_text(values[field])
            if content[field].startswith("{") and is_provider_response(values[field]):
                self._losses[Loss.JSON_RESPONSES] += 1
        return content


def _is_calls(key: str, content: Mapping[str, Any]) -> bool:
    return "tools" in content and "options" not in content and check_of(key).type == "tool_calls"


def _id_problem(name: str) -> str | None:
    if not name:
        return "the id is empty. Fill it in, or give no row an id."
    if len(name) > MAX_ID_CHARACTERS or "\0" in name:
        return f"an id is plain text of at most {MAX_ID_CHARACTERS} characters. Shorten it."
    return None


def _input(value: Any, reader: MessageReader) -> str | list[dict[str, Any]]:
    text = value if type(value) is str else as_text(value)
    opening = text.lstrip()[:1]
    if not opening or value == []:
        raise AnswerkeyError(
            "the input is empty. Fill it in, or remove the row.", code="empty_field"
        )
    if opening == "{" and has_messages(value):  # a whole request, in a column of a table
        reader.losses[Loss.JSON_INPUTS] += 1
    if opening != "[":
        return text
    # BFCL gives a list of messages for each of a user's turns.
    turns = as_literal(value) if text.startswith("[{'") else as_structure(value)
    is_one_turn = isinstance(turns, list) and len(turns) == 1
    return reader.messages(turns) or (is_one_turn and reader.messages(turns[0])) or text


def _options_in(values: Mapping[str, Any]) -> Options | None:
    given = values.get("options")
    return None if given in (None, "", [], "[]") else read_options(given)
