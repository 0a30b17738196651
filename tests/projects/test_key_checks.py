import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference

from keyvalidation.errors import AnswerkeyError
from keyvalidation.projects.checked_files import kept_file
from keyvalidation.reports.keys.key_check_files import COLUMNS
from support.model_server import adds_correctly, error
from support.shell import answerkey, read_lines, sums

MODELS = ("--models", "v1,v2,v3")


@pytest.fixture
def check(ak, server):
    ak.models(server.url, "v1", "v2", "v3", extra="retries = 0")

    def run(file, *flags, code=0):
        out = file.with_name(f"checked-{file.name}")
        return ak("check-keys", file, *MODELS, "--out", out, *flags, code=code)

    return run


def out_of(found):
    return Path(found["out"])


def review(ak, found, *decisions):
    file = ak.file("decisions.csv", [("item", "label", "action", "reason"), *decisions])
    ak("resolve", found["task"], "--from", file)


def with_wrong_key(count=4):
    return [{**row, "key": "5"} if row["id"] == "q2" else row for row in sums(count)]


@pytest.mark.parametrize("simulated", [[], ["v1", "v3"]])
def test_a_check_says_which_voters_are_simulated(ak, simulated):
    replies = [
        {"id": row["id"], "model": model, "reply": row["key"], "simulated": model in simulated}
        for row in sums(4)
        for model in ("v1", "v2", "v3")
    ]
    recorded = ("--replies", ak.file("replies.jsonl", replies), "--out", ak.folder / "o.jsonl")
    said = ak.run("check-keys", ak.file("q.jsonl", sums(4)), *MODELS, *recorded).out
    assert "4 kept" in said
    assert ("simulated voters: v1, v3." in said) if simulated else "simulated voters" not in said


def test_one_command_needs_no_project_and_resumes(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    (tmp_path / "q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in with_wrong_key()))
    command = (
        "check-keys",
        "q.jsonl",
        "--models",
        "openai/a,openai/b,openai/c",
        "--out",
        "o.jsonl",
    )
    command += ("--api-base", server.url, "--json")
    assert answerkey(*command, "--dry-run").json["calls"] == 12
    assert [each.name for each in tmp_path.iterdir()] == ["q.jsonl"] and not server.calls
    server.answer = lambda call: error(401) if call.number == 3 else adds_correctly(call)
    half = answerkey(*command)
    assert (
        half.code == 1 and read_lines(tmp_path / "o.jsonl")[3]["answerkey_status"] == "incomplete"
    )
    server.answer = adds_correctly
    left = answerkey(*command, "--dry-run").json["calls"]
    found = answerkey(*command).json
    assert (found["rows"], found["kept"], found["suspects"], found["calls"]) == (4, 3, ["q2"], left)
    assert 3 <= left < 12 and answerkey(*command).json["calls"] == 0
    assert answerkey("-C", "o.answerkey", "status", found["task"], "--json").json["contested"] == 1


def test_a_file_that_is_refused_leaves_nothing_and_costs_nothing(
    ak, server, check, tmp_path, monkeypatch
):
    letters = ak.file("a.jsonl", [{"input": f"Which, {n}?", "key": "B"} for n in range(4)])
    assert "--options" in check(letters, code=2)["error"]
    assert "--key" in check(ak.file("b.csv", "input,result\nOne?,1\n"), code=2)["error"]
    good = ak.file("c.jsonl", sums(2))
    assert "this check needs" in ak.refuses("check-keys", good, *MODELS, "--out", good)
    assert "should end in" in ak.refuses("check-keys", good, *MODELS, "--out", tmp_path / "c.xlsx")
    assert "exactly 3" in ak.refuses(
        "check-keys", good, "--models", "v1", "--out", tmp_path / "d.csv"
    )
    assert ak("status") == [] and not server.calls
    monkeypatch.chdir(tmp_path)
    assert answerkey("check-keys", good, "--models", "x", "--out", "e.csv").code == 2
    assert not (tmp_path / "e.answerkey").exists()


def test_a_spreadsheets_text_keeps_every_character(ak, check):
    lines = [
        "Sums – May",
        "",
        "Input;Key;Note",
        '"What is 1 + 1?";2;"café; x\ny"',
        "What is 2 + 2?;5",
        ";;",
    ]
    lines += ["What is 3 + 3?;;later", "What is 4 + 4?;8;a;b;c"]
    file = ak.file("q.csv", "\r\n".join(lines).encode("cp1252"))
    found = check(file, "--encoding", "cp1252")
    assert [found[name] for name in ("kept", "contested", "no_key", "unreadable")] == [1, 1, 1, 1]
    lines[2] += ";" + ";".join(COLUMNS)
    lines[3] += ";kept;;;"
    lines[4] += ';;contested;4;1;"3 models answer ""4"", and none gives the key."'
    lines[6] += ";no key;;;The row has no key to check."
    assert out_of(found).read_bytes() == "\r\n".join(lines).encode("cp1252")


def test_a_checked_file_can_be_checked_again_at_no_cost(ak, check):
    rows = [("input", "key"), *((row["input"], row["key"]) for row in with_wrong_key())]
    first = out_of(check(ak.file("q.csv", rows)))
    again = check(first)
    assert (again["calls"], out_of(again).read_bytes()) == (0, first.read_bytes())


@pytest.mark.parametrize(
    ("fields", "flags", "corrected"),
    [
        ({"options": ["3", "4"], "key": "a"}, (), "b"),
        ({"options": ["three", "four"], "key": 0}, (), 1),
        ({"options": ["three", "four"], "key": "1"}, ("--key-index", 1), "2"),
        ({"options": ["three", "four"], "key": "three"}, (), "four"),
        ({"options": ["three", "four"], "key": [0]}, (), [1]),
        ({"key": "Add them.\n#### 5"}, (), "Add them.\n#### 4"),
        ({"key": 5}, (), 4),
        ({"options": ["three", "four"], "key": "(A)"}, (), "(B)"),
        ({"options": ["three", "four"], "key": "A. three"}, (), "B. four"),
        ({"key": {"value": 5, "unit": "m"}}, ("--key", "key.value"), {"value": 4, "unit": "m"}),
    ],
)
def test_a_correction_is_written_in_the_files_own_notation(
    ak, server, check, fields, flags, corrected
):
    right = "B" if "options" in fields else "4"
    server.answer = lambda call: f"ANSWER: {right}"
    file = ak.file("q.jsonl", [{"input": "What is 2 + 2?", **fields}])
    found = check(file, *flags)
    assert read_lines(out_of(found))[0]["key"] == fields["key"]
    review(ak, found, ("1", right, "", "a slip"))
    (row,) = read_lines(out_of(check(file, *flags)))
    assert (row["key"], row["answerkey_status"], row["answerkey_rank"]) == (
        corrected,
        "corrected",
        None,
    )
    assert "a slip" in row["answerkey_reason"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.json", lambda rows: json.dumps(rows, indent=2)),
        ("q.json", lambda rows: json.dumps(rows)),
        ("q.json", lambda rows: json.dumps({"version": 1, "data": rows}, indent=4)),
        ("q.jsonl.gz", lambda rows: "\r\n\r\n".join(map(json.dumps, rows))),
    ],
)
def test_json_comes_back_in_its_own_layout(ak, check, name, text):
    rows, pack = with_wrong_key(), gzip.compress if name.endswith(".gz") else bytes
    found = check(file := ak.file(name, pack(text(rows).encode())))
    review(ak, found, ("q2", "4", "", "a slip"))
    data = out_of(check(file)).read_bytes()
    added = [dict(zip(COLUMNS, ("kept", None, None, None), strict=True))] * 4
    added[2] = dict(zip(COLUMNS, ("corrected", "4", None, 'The key was "5". a slip'), strict=True))
    expected = text([row | more for row, more in zip(sums(4), added, strict=True)])
    assert (gzip.decompress(data) if name.endswith(".gz") else data).decode() == expected


def test_parquet_keeps_its_types(ak, check):
    frame = (
        pd.DataFrame(with_wrong_key())
        .astype({"key": "int32"})
        .assign(at=pd.Timestamp("2024-01-02"))
    )
    frame.to_parquet(file := ak.folder / "q.parquet")
    review(ak, check(file), ("q2", "4", "", "a slip"))
    saved = pd.read_parquet(file)
    saved.loc[2, "key"] = 4
    pd.testing.assert_frame_equal(pd.read_parquet(out_of(check(file)))[frame.columns], saved)


def test_a_workbook_comes_back_with_its_other_columns_and_sheets(ak, server, check):
    book = openpyxl.Workbook()
    book.active.append(["About", 1, "=B1*2"])
    chart = BarChart()
    chart.add_data(Reference(book.active, 2, 1))
    book.active.add_chart(chart)
    sheet = book.create_sheet("Sums & more")
    for row in (["A title"], [], ["input", "key", "twice"]):
        sheet.append(row)
    for n, key in enumerate([0, 3, 5]):
        sheet.append([f"What is {n} + {n}?", key, f"=B{n + 4}*2"])
    sheet["H5"].fill = sheet["B5"].fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    book.save(file := ak.folder / "q.xlsx")
    server.answer = lambda call: "ANSWER: =SUM(A1)" if call.number == 2 else adds_correctly(call)
    review(ak, check(file), ("2", "2", "", "a slip"))
    out = out_of(check(file))
    sheet = openpyxl.load_workbook(out)["Sums & more"]
    assert [each.value for each in sheet[3]][:7] == ["input", "key", "twice", *COLUMNS]
    assert [each.value for each in sheet[5]][1:4] == [2, "=B5*2", "corrected"]
    assert sheet["B5"].fill.start_color.rgb.endswith("FFFF00")
    assert all(each.data_type != "f" for each in sheet[6][3:])
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(out) as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet2.xml",
            "xl/workbook.xml",  # which now asks for its formulas to be worked out
        ]


def test_models_text_stays_text_in_the_copy_and_the_report(ak, server, check):
    server.answer = lambda call: "ANSWER: =cmd|<script>x</script>"
    found = check(ak.file("q.csv", [("input", "key"), ("<img src=x> Who?", "Ann Lee")]))
    row = next(csv.DictReader(io.StringIO(out_of(found).read_text())))
    assert row["answerkey_suggested_key"].startswith("'=cmd")
    report = (ak.folder / "checked-q.report.html").read_text()
    assert "&lt;img src=x&gt; Who?" in report and "<script" not in report and "//" not in report


def test_an_edited_file_keeps_its_decisions_and_pays_only_for_what_changed(ak, check):
    rows = with_wrong_key()
    review(ak, check(ak.file("q.jsonl", rows)), ("q2", "", "drop", "unclear"))
    found = check(ak.file("q.jsonl", [*sums(1, start=9), *rows]))
    assert (found["calls"], found["dropped"], found["kept"], found["suspects"]) == (3, 1, 4, [])


def test_a_flaw_makes_a_kept_row_a_suspect_and_the_status_stays(ak, server, check):
    server.answer = lambda call: "ANSWER: A"
    rows = [{"input": "Which?", "options": ["oak", "oak"], "key": "A"}]
    for flags in ((), ("--review-kept",)):
        found = check(ak.file("q.jsonl", rows), *flags)
        assert (found["kept"], found["suspects"]) == (1, ["1"])
        assert ak("status", found["task"])["contested"] == len(flags)


@pytest.mark.both_databases
def test_the_projects_copy_goes_when_a_row_is_erased(ak, check):
    task = check(file := ak.file("q.jsonl", sums(3)))["task"]
    with kept_file(ak.project, task) as items:
        assert items.file.data() == file.read_bytes()
    ak("forget", task, "q1")
    assert (check(file)["withheld"], check(file)["calls"]) == (1, 0)
    with pytest.raises(AnswerkeyError, match="keeps no copy"), kept_file(ak.project, task):
        pass


def test_the_latest_decision_follows_a_row_through_other_flags_and_back(ak, check):
    file = ak.file("q.jsonl", [{**row, "topic": "sums"} for row in with_wrong_key()])
    plain, by_topic = check(file), check(file, "--stratum", "topic")
    review(ak, plain, ("q2", "4", "", "a slip"))
    assert read_lines(out_of(check(file, "--stratum", "topic")))[2]["key"] == "4"
    review(ak, by_topic, ("q2", "", "drop", "unclear after all"))
    assert check(file)["dropped"] == 1
    assert "came over" not in ak.run("check-keys", file, *MODELS, "--out", out_of(plain)).out


def test_what_no_check_wrote_is_kept_and_a_checks_own_copy_is_not(ak, check):
    file = ak.file("q.jsonl", with_wrong_key())
    out = out_of(found := check(file))
    review(ak, found, ("q2", "4", "", "a slip"))
    assert not any("before-" in each for each in check(file)["warnings"])
    out.write_text("my notes")
    assert "before-1." in check(file)["warnings"][-1]
    assert out.with_name(f"before-1.{out.name}").read_text() == "my notes"


def test_a_note_beside_a_sheets_table_does_not_keep_its_row_from_being_checked(ak, check):
    book = openpyxl.Workbook()
    for row in (
        ["input", "key"],
        ["What is 2 + 2?", "5", None, "ask about this"],
        ["What is 3 + 3?", "6"],
    ):
        book.active.append(row)
    book.save(file := ak.folder / "q.xlsx")
    sheet = openpyxl.load_workbook(out_of(check(file))).active
    assert [cell.value for cell in sheet[2]][3:5] == ["ask about this", "contested"]


def test_recorded_replies_that_name_no_row_get_a_warning(ak, check):
    file = ak.file("q.jsonl", [{"input": f"What is {n} + 1?", "key": n + 1} for n in range(3)])
    replies = [
        {"id": n, "model": model, "reply": f"{n + 1}"}
        for n in range(3)
        for model in ("v1", "v2", "v3")
    ]
    found = check(file, "--replies", ak.file("r.jsonl", replies), code=1)
    assert any("ids that no row has: 0." in each for each in found["warnings"])


def test_under_a_cap_the_voters_take_turns(ak, server):
    ak.models(server.url, "v1", "v2", "v3", extra="price = { input = 1000, output = 1000 }")
    file, out = ak.file("q.jsonl", sums(40)), ak.folder / "o.jsonl"
    whole = ak("check-keys", ak.file("one.jsonl", sums(1, start=50)), *MODELS, "--out", out)[
        "spent"
    ]
    found = ak("check-keys", file, *MODELS, "--out", out, "--max-cost", 8 * whole, code=1)
    assert found["kept"] >= found["calls"] // 3 - 1 > 0
