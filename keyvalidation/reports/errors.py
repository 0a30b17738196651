"""Telling a person how to put an error right, in the terms of the place where they met it."""

import shlex
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.reports.blocks import Surface, joined
from keyvalidation.reports.datasets import failed_gates, gates_json
from keyvalidation.reports.erasure import forgotten_json, forgotten_lines, redacted_lines
from keyvalidation.reports.output import json_of

_READING = "under “If the file cannot be read as it is”, where the page has that"
_AS_IS = "tick “Go on, although it looks misread”"
_LAYOUT = "under “If the table is laid out otherwise”"

# By the error's code: the fix in a terminal, and on a page. Braces take the error's facts.
FIXES = {
    "all_need_judges": ("Score them with `answerkey run`.", "Score them on the Run page."),
    "already_on_postgres": ("To move it, use `backup` and `restore --database`.", ""),
    "annotator_columns": (
        "Name the annotators, as in --annotator-columns {typed[columns]}.",
        f"Name the annotators' columns {_LAYOUT}, as in {{columns}}.",
    ),
    "annotators_in_rows": (
        "If so, give --layout annotators-in-rows; if not, --layout wide.",
        f"Choose the layout {_LAYOUT}.",
    ),
    "bad_rows": (
        "Correct the file, or leave them out with --skip-bad.",
        "Correct the file, or tick “Leave out bad rows”.",
    ),
    "bad_attachment": (
        "To import the text alone, give --image none.",
        "To import the text alone, tick “Attach nothing”.",
    ),
    "counts_have_no_names": ("To measure its agreement, use `answerkey agreement FILE`.", ""),
    "criterion_needed": (
        "Give --question NAME, or in a file of verdicts a column “question”.",
        "Choose the Question.",
    ),
    "private_host": ("If that host is yours, name it with --fetch-from.", ""),
    "decimal_unclear": (
        "Say which with --decimal comma or --decimal point.",
        f"Save the file with commas between its columns, or choose the Decimal {_READING}.",
    ),
    "design_needed": ("Give --baseline, --discordance, --pilot or --win-rate.", ""),
    "dev_only_export": ("Leave out --split.", ""),
    "difference_or_rows": ("Use --difference or --rows.", ""),
    "encoding_unclear": (
        "Save the file as UTF-8, or name its encoding, as in --encoding cp1251.",
        f"Save the file as UTF-8, or give its Encoding {_READING}.",
    ),
    "gap_unclear": (
        "If it marks a missing label, name it as the file writes it, as in --gap NA.",
        "",
    ),
    "heldout_used": (
        "To use them again, say why with --reason TEXT.",
        "To use them again, give a reason.",
    ),
    "whole_runs": (
        "`answerkey steps TASK` makes tests of single steps.",
        "Findings makes tests of single steps.",
    ),
    "id_taken": (
        "If the column does not identify rows, give --unmap id.",
        "If the column does not identify rows, clear the column for id.",
    ),
    "import_frozen": (
        "Use `answerkey row drop {task} --import {number} --reason TEXT`.",
        "Its count in the list of imports leads to them.",
    ),
    "no_such_act": ("See `answerkey undo {task}`.", "Reload the page."),
    "no_such_drop": ("See `answerkey drops list {task}`.", ""),
    "not_opened": ("To open it for an hour, use `answerkey row show TASK ID --heldout`.", ""),
    "index_unclear": (
        "Say which with --key-index 0 or --key-index 1, or give its letter.",
        "Say which under “Keys are”, or give its letter.",
    ),
    "item_repeats": (
        "If each row is an item of its own, give --annotator-columns; if each is one label, "
        "--item, --annotator and --label.",
        "",
    ),
    "judge_server": (
        "Add it to answerkey.toml under that name, or give --api-base URL.",
        "Add it on the Models page under that name.",
    ),
    "weak_judge": (
        "Improve it or choose another, with `answerkey judge`.",
        "Improve it or choose another, on the Judges page.",
    ),
    "judge_incomplete": ("Use `answerkey judge TASK --models NAME`.", "Do so under “Ask judges”."),
    "judge_untried": ("Try it with --tune NAME --instructions FILE.", ""),
    "measuring_row": ("--tune NAME alone lists the tuning rows that it gets wrong.", ""),
    "verdicts_on_criteria": ("Give them to `answerkey score` with --verdicts FILE.", ""),
    "judge_needed": ("Name one with --judge MODEL.", "Choose one under “Judges”."),
    "labels_needed": (
        "For a new task, give them as --labels first,second.",
        "Write one on each line.",
    ),
    "labels_unwanted": ("Leave out --labels.", "Leave the labels empty."),
    "long_columns": (
        "Name its columns with --item, --annotator and --label, or the annotators with --annotator-columns.",
        f"Name its item, annotator and label columns {_LAYOUT}.",
    ),
    "has_keys": (
        "To test them, run `answerkey check-keys {typed[path]} --models A,B,C`. To have people "
        "label the rows all the same, give --kind, --labels or --form.",
        "",
    ),
    "size_needed": ("Say how many it should have in all, with either -n N or --all.", ""),
    "voters_unknown": ("Name three, as in --models A,B,C.", ""),
    "missing_column": ("Rename the column in the file.",) * 2,
    "mistyped_column": ("Correct the flag that names it.", "Choose another column."),
    "no_chats": (
        "Export logs that hold the messages, or read the file as it is with --format plain.",
        "Export logs that hold the messages.",
    ),
    "no_database": (
        "Put it back, use `answerkey restore`, or start an empty one with `answerkey init {folder}`.",
        "",
    ),
    "no_items": ("Add some with `answerkey import {task} FILE`.", "Add some on the Import page."),
    "no_project": (
        "Name one with `answerkey -C DIR …`, or make one with `answerkey init DIR`.",
        "",
    ),
    "no_rows_for_round": (
        "Sample more, or label the same rows again with --rows same.",
        "Sample more, or start a round on the same rows.",
    ),
    "no_runs": ("Use `answerkey run` or `score`.", "Score models on the Run page."),
    "no_scorer_review": ("Make one with --to-task.", ""),
    "no_such_person": ("See `answerkey people list`.", ""),
    "no_tasks": ("Add it with `answerkey task add`.", "Add it on the Home page."),
    "no_text": ("The flag for that is --encoding.", ""),
    "no_usable_row": ("No row is usable.",) * 2,
    "needs_postgres": ("For workers, first use `answerkey move URL`.", ""),
    "not_frozen": ("Make one with `answerkey freeze {task}`.", "Make one on the Freeze page."),
    "not_intact": (
        "In the project that froze it, delete the folder "
        "and run `answerkey verify TASK@vN` to write it again.",
        "Once the folder is deleted from the server, it is written again.",
    ),
    "not_judged": ("Use `answerkey judge` first.", "Ask one on the Judges page."),
    "costs_labels": (
        "To go on, give --yes. With --rows fresh, a round that passed its gates keeps its rows.",
        "",
    ),
    "not_voted_on": ("Go on with `answerkey freeze {task}`.", "Go on to the Freeze page."),
    "nothing_chosen": ("Give TASK and ID, or --containing TEXT.", ""),
    "nothing_ready": (
        "`answerkey status {task}` gives the next step.",
        "The Home page gives the next step.",
    ),
    "nothing_to_judge": ("For those, use --runs A,B.", "Pair those on the Compare page."),
    "nothing_to_run": ("Name it with --model, --python or --endpoint.", "Choose a model."),
    "options_needed": ("Name them with --options.", "Choose the columns for options."),
    "person_exists": (
        "For a new link, use `answerkey people reissue`.",
        "For a new link, press “Reissue the link”.",
    ),
    "project_exists": ("Use it with `answerkey -C {folder} …`.", ""),
    "question_needed": (
        "Say which belongs to this task with --question.",
        f"Name the Question {_READING}.",
    ),
    "reason_needed": ("Give --reason.", "Give one."),
    "same_family": (
        "Choose another judge or, to go on and say so: --waive family --reason TEXT",
        "Choose another judge or, where the page offers it, allow this one and give a reason.",
    ),
    "no_keys": ("Name their column with --key.", "Choose the column for key."),
    "letters_without_options": (
        "Name the options' columns, as in --options A,B,C,D.",
        "Choose the columns for options.",
    ),
    "whole_solutions": (
        "Name a column of final answers with --key.",
        "Choose a column of final answers.",
    ),
    "sample_too_small": (
        "The smallest that works is -n {least}.",
        "The smallest that works is {least}.",
    ),
    "several_right": (
        "If an answer must name them all, give --several.",
        "If an answer must name them all, tick “Several options may be right”.",
    ),
    "sheet_unclear": (
        'Name one with --sheet, several with --sheet "A,B", or give --sheet all.',
        "Choose one, several or all under Sheets. If there is no such list, save the sheet alone.",
    ),
    "strata_fixed": ("Leave out --by.", ""),
    "constant_key": (
        "See that --key names the right column. If it does, give --as-is.",
        f"See that the column for key is the right one. If it is, {_AS_IS}.",
    ),
    "constant_option": (
        "If the file lists the right option in one place, give --shuffle. To keep the order, give --as-is.",
        f"If the file lists the right option in one place, tick “Shuffle the options”. If not, {_AS_IS}.",
    ),
    "empty_lists": (
        "If their answers are in another column, name both, as in --key {column},OTHER. If they have "
        "none, give --map '[]=cannot be determined', or --map '[]=' to leave them to people.",
        "If their answers are in another column, type both as the column for key, as in {column},OTHER. "
        "If they have none, write []=cannot be determined under “Read keys as”.",
    ),
    "read_before": (
        "To read it anew, first use `answerkey imports undo {task} {number}`. To have both, give --as-is.",
        f"To read it anew, first undo that import. To have both, {_AS_IS}.",
    ),
    "read_without_files": (
        "To have each once, find that import with `answerkey imports list {task}`, and first take it "
        "out with `imports undo`. If these are other rows, give --as-is.",
        f"To have each once, first undo that import. If these are other rows, {_AS_IS}.",
    ),
    "files_left_out": (
        "Keep the files that the questions need in the table's folder, and name each of their columns "
        "with --image COLUMN, adding --fetch-urls for URLs. To go on without these, give --as-is.",
        "If the questions need them, upload a zip of the table with its files, and choose the column "
        f"under “Columns of images or PDFs”. If not, {_AS_IS}.",
    ),
    "columns_tied": ("Name the one that holds it, as in --{field} {typed[column]}.", ""),
    "chat_elsewhere": (
        "To read that, give --input {typed[path]}, and name its reply with --response.",
        "To read that, choose plain as the Format, and type {path} as the column for input.",
    ),
    "repeated_column": (
        "If the file has no header, give --no-header.",
        f"If the file has no header, say so {_READING}.",
    ),
    "mixed_records": (
        "To read only such records, give --where {typed[condition]}.",
        "To read only such records, write {condition} under “Only rows with”.",
    ),
    "header_is_data": (
        "If the file has no header, give --no-header. Its columns are then named 1, 2, 3…",
        f"If the file has no header, say so {_READING}.",
    ),
    "label_columns": (
        "If so, give --item {typed[item]} --annotator {typed[annotator]} --label {typed[columns]}. "
        "If each of those is an annotator, name them with --annotator-columns.",
        f"If so, choose {{item}} for item and {{annotator}} for annotator {_LAYOUT}, "
        "and type {columns} for label.",
    ),
    "raw_input": (
        "Name the question, as in --input {typed[path]}, and any --context or --options; or make a text "
        "of several, as in --input '{{one}} {{two}}'. "
        "If the JSON is the input, give --as-is.",
        f"Choose the text in it for input, such as {{path}}. If the JSON is the input, {_AS_IS}.",
    ),
    "verdict_column": (
        "To import only the other rows, give --where {typed[condition]}. If that column is the key, give "
        "--key {typed[column]}, and if it is about something else, --as-is.",
        f"Write {{condition}} under “Only rows with”, or choose that column for key. "
        f"If it is about something else, {_AS_IS}.",
    ),
    "verdict_on_labels": (
        "If it is what each person said, give --label {typed[column]}. To read only the other rows, give "
        "--where {typed[condition]}, and if it is about something else, --as-is.",
        f"If it is what each person said, choose it as the column for label {_LAYOUT}. To read only "
        f"the other rows, write {{condition}} under “Only rows with”. "
        f"If it is about something else, {_AS_IS}.",
    ),
    "records_unclear": (
        "Say which, as in --records {typed[path]}.",
        "Choose one under “Records at”.",
    ),
    "join_column": ("Name the column that both files have with --id.", "Choose the column for id."),
    "plain_needed": ("Use --format plain, with --input and --key.", "Choose plain as the Format."),
    "reply_columns": (
        "Name the columns with --id, --reply and --model-column. To score the replies of one model that "
        "the file does not name, give --model NAME.",
        f"Rename the column in the file, or choose it {_LAYOUT}, where the page has that.",
    ),
    "verdict_columns": (
        "Name the columns with --item, --judge and --verdict.",
        f"Choose the columns {_LAYOUT}.",
    ),
    "no_labels": (
        "If a column holds them, name it with --label, and the others with --item and --annotator.",
        f"If a column holds them, choose it {_LAYOUT}.",
    ),
    "scale_needed": ("List the labels in order, as in --scale low,medium,high.", ""),
    "unmapped_label": (
        "To read one value as another, give --map FROM=TO.",
        "To read one value as another, write FROM=TO under “Read keys as”.",
    ),
    "table_of_counts": (
        "If so, give --layout counts; if each column is an annotator, --layout wide.",
        f"If each column is an annotator, choose the wide layout {_LAYOUT}.",
    ),
    "unmapped_column": (
        "Name the column to use with the flag of the field's name, as in --input text. "
        "If it is a table with no header, give --no-header.",
        "Choose the column for that field.",
    ),
    "voter": (
        "To score it regardless, and say so on the board: --waive voter --reason TEXT",
        "To score it regardless, tick “Score a model although it voted” and give a reason.",
    ),
    "voters_needed": ("Give --writer and --voters.", ""),
}


def explain(error: AnswerkeyError, surface: Surface) -> str:
    """The error's message, and then its fix. A refused file's bad rows add their own fixes."""
    if error.code == "gates_failed":
        return "\n".join([str(error), *failed_gates(error.facts["gates"], surface)])
    if "forgotten" in error.facts:
        return "\n".join([*forgotten_lines(error.facts["forgotten"], done=True), str(error)])
    if "redacted" in error.facts:
        return "\n".join([*redacted_lines(error.facts["redacted"], done=True), str(error)])
    codes = [*error.facts.get("causes", ()), error.code]
    if "causes" in error.facts:  # only a file's labels can be mapped
        codes = ["unmapped_label" if each == "unknown_label" else each for each in codes]
    typed = {name: shlex.quote(each) for name, each in error.facts.items() if isinstance(each, str)}
    fixes = [
        FIXES[code][surface].format(**error.facts, typed=typed) for code in codes if code in FIXES
    ]
    option = error.facts.get("option") if surface == Surface.TERMINAL else None
    return joined(f"--{option}:" if option else None, str(error), *fixes)


def error_json(error: AnswerkeyError) -> dict[str, Any]:
    facts = {name: value for name, value in error.facts.items() if value is not None}
    if "gates" in facts:
        facts["gates"] = gates_json(facts["gates"])
    if "forgotten" in facts:
        facts["forgotten"] = forgotten_json(facts["forgotten"])
    if "redacted" in facts:
        facts["redacted"] = json_of(facts["redacted"])
    return {"error": explain(error, Surface.TERMINAL), "code": error.code, **facts}
