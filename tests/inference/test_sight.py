"""What models, judges and applications are sent of a row's attachments. All of them are simulated."""

import base64
import json
from contextlib import suppress
from io import BytesIO
from threading import Event

import pytest
from PIL import Image

from keyvalidation.content.messages import with_files
from keyvalidation.datasets.gates import GATES
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.completion import CallFailed
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import LiveModel
from keyvalidation.inference.servers import KEYED_PROVIDERS
from keyvalidation.media import admitted
from support.criteria import ONE_CRITERION, review
from support.forms import form_task
from support.media import attach, document, picture, pictured, recognising, saved, task_of
from support.model_server import Raw, error, reply
from support.shell import Workspace, answerkey, sums
from support.workers import workers

FILES = [picture(n) for n in range(6)]


@pytest.fixture
def frozen(ak, server):
    server.answer = recognising(FILES)
    task_of(ak, pictured(ak, FILES))
    return ak.freeze("--heldout", 0)


def frozen_with(ak, *files):
    task_of(ak, pictured(ak, files))
    return ak.freeze("--heldout", 0)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter", "hosted_vllm"])
def test_each_call_carries_its_own_rows_picture_and_is_paid_for_once(ak, server, frozen, provider):
    ak.models(server.origin if provider == "anthropic" else server.url, "m", provider=provider)
    for _ in range(2):
        assert ak("run", "t", "--model", "m")["models"][0]["correct"] == len(server.calls) == 6
    assert all(len(call.files) == 1 and "[image" not in call.prompt for call in server.calls)


@pytest.mark.slow
def test_litellm_drops_no_picture_on_its_way_to_a_model_that_is_taken_to_see(ak, server):
    file, refused = admitted(FILES[0])[0], set()
    prompt, server.answer = [{"role": "user", "content": file.mark}], lambda call: error(400)
    task_of(ak, pictured(ak, FILES[:1]))
    for provider in KEYED_PROVIDERS:
        name = "anthropic.claude-3-5-sonnet-20240620-v1:0" if provider == "bedrock" else "m"
        model = find_model(ak.project, f"{provider}/{name}", api_base=server.url, vision=True)
        server.calls.clear()
        with suppress(CallFailed):
            LiveModel(model).respond(ModelRequest("", prompt, attachments=[vars(file)]), Event())
        refused |= set() if server.calls else {provider}
        sent = (base64.b64encode(FILES[0]).decode() in str(one.body) for one in server.calls[-1:])
        assert all(sent), provider
    assert refused == {"deepseek", "sambanova", "text-completion-openai"}


def test_a_folder_is_run_without_its_project(ak, server, frozen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = answerkey("run", frozen, "--model", "openai/m", "--api-base", server.url, "--json")
    assert done.json["models"][0]["correct"] == 6


def test_voters_see_and_a_vote_without_images_finds_the_rows_that_need_none(ak, server):
    server.answer = recognising(FILES)
    task_of(ak, pictured(ak, FILES))
    ak.models(server.url, "a", "b", "c")
    assert ak("vote", "t", "--models", "a,b,c")["kept"] == 6
    flags = ("vote", "t", "--models", "a,b,c", "--without-images")
    assert ak(*flags, "--dry-run")["calls"] == 3  # the six prompts are then the same
    voted = ak(*flags)
    assert (voted["kept"], voted["calls"]) == (6, 3)
    found = {"rows": 6, "answerable": 1, "ids": ["p0"], "correct": dict.fromkeys("abc", 1)}
    assert voted["without_images"] == found
    assert not server.calls[-1].files and "[image left out]" in server.calls[-1].prompt
    assert "on 1 of 6 rows" in ak.run(*flags).out


def test_a_vote_without_images_names_no_held_out_row(ak, server):
    server.answer = lambda call: "ANSWER: 1"
    task_of(ak, [row | {"key": "1"} for row in pictured(ak, FILES)])
    ak.freeze("--heldout", 0.5)
    ak.models(server.url, "a", "b", "c")
    found = ak("vote", "t", "--models", "a,b,c", "--without-images")["without_images"]
    assert (found["answerable"], len(found["ids"])) == (6, 3)


def test_a_vote_without_images_is_refused_where_there_are_none(ak, server):
    ak.task(sums(3), "--annotators", 0)
    ak.models(server.url, "a", "b", "c")
    assert "has none" in ak.refuses("vote", "t", "--models", "a,b,c", "--without-images")
    assert not server.calls


def test_a_model_that_cannot_see_is_refused_before_any_call(ak, server, frozen):
    ak.models(server.url, "gpt-4", "a", "b")
    ak.models(server.url, "told", extra="vision = false")
    for command in (
        ("run", "t", "--model", "a", "--model", "gpt-4"),
        ("run", "t", "--model", "told", "--dry-run"),
        ("vote", "t", "--models", "a,b,gpt-4"),
        ("vote", "t", "--models", "a,b,told", "--dry-run"),
    ):
        assert "cannot see images" in ak.refuses(*command)
    assert not server.calls
    ak.models(server.url, "gpt-4-0613", extra="vision = true")
    assert ak("run", "t", "--model", "gpt-4-0613")["complete"]


def test_a_pdf_goes_whole_or_as_pages_and_the_run_says_which(ak, server):
    frozen_with(ak, data := document(1))
    server.answer = lambda call: "ANSWER: 0"
    ak.models(server.url, "gpt-4o", "plain")
    assert not ak("run", "t", "--model", "gpt-4o")["warnings"]
    assert server.calls[0].files == [data]
    (warning,) = ak("run", "t", "--model", "plain")["warnings"]
    assert "plain got the pages of a PDF as images" in warning
    pages = [Image.open(BytesIO(each)) for each in server.calls[1].files]
    assert [(each.format, each.height) for each in pages] == [("JPEG", 2000)] * 3
    board = ak("board", "t")
    assert board["as_pages"] == ["plain"] and any("pages of PDFs" in one for one in board["notes"])


def test_pictures_are_brought_within_the_providers_limits(ak, server):
    heavy = saved(Image.effect_noise((2600, 2000), 15))
    assert len(heavy) > 3_750_000
    frozen_with(ak, heavy, picture(1, size=(9000, 300)), picture(2, "GIF"))
    server.answer = lambda call: "ANSWER: 0"
    ak.models(server.url, "m")
    ak("run", "t", "--model", "m")
    sent = [call.files[0] for call in server.calls]
    assert max(map(len, sent)) <= 3_750_000
    shapes = {(image.format, image.width) for image in map(Image.open, map(BytesIO, sent))}
    assert shapes == {("JPEG", 2600), ("PNG", 5000), ("PNG", 320)}


def test_more_pages_than_a_provider_takes_is_no_wrong_answer(ak, server):
    frozen_with(ak, document(1, pages=6), FILES[1])
    server.answer = recognising(FILES)
    ak.models(server.url, "m", provider="groq")
    (entry,) = ak("run", "t", "--model", "m")["models"]
    assert (entry["correct"], entry["wrong"], len(server.calls)) == (1, 0, 1)
    assert any("went past its context" in each for each in ak("board", "t")["notes"])


def test_a_forecast_and_a_cap_count_images(ak, server, frozen):
    ak.models(server.url, "gpt-4o-mini")
    tokens = 2833 + 5667  # for one tile
    cost = ak("run", "t", "--model", "gpt-4o-mini", "--dry-run")["cost"]
    assert cost == pytest.approx(6 * (tokens * 0.15 + 200 * 0.6) / 1e6, rel=0.02)
    server.answer = lambda call: reply(call, "ANSWER: 1", usage=(6000, 5))
    ak.models(server.url, "dear", extra="price = { input = 100, output = 0 }")  # $0.60 a call
    capped = ak("run", "t", "--model", "dear", "--max-cost", 2, code=1)
    assert 0 < capped["spent"] == pytest.approx(0.6 * len(server.calls)) and capped["spent"] <= 2


def test_an_application_gets_the_files_as_they_are_stored(ak, server):
    frozen_with(ak, data := document(1))
    server.answer = lambda call: Raw(200, {"reply": "ANSWER: 0"})
    with (ak.root / "answerkey.toml").open("a") as file:
        file.write(f'[models.app]\nendpoint = "{server.url}"\n')
    ak("run", "t", "--model", "app")
    (call,), (found, _) = server.calls, admitted(data)
    (listed,) = call.body["attachments"]
    assert call.files == [data] == [base64.b64decode(listed["data"])]
    assert listed["mark"] == found.mark in call.body["input"]


def test_a_judge_sees_the_picture_and_no_mark_in_a_reply_brings_another(ak, server, tmp_path):
    check = {"type": "rubric", "criteria": ["It describes the picture."]}
    task_of(ak, [row | {"key": "", "check": check} for row in pictured(ak, FILES[:2])])
    folder, marks = ak.freeze("--heldout", 0), [admitted(each)[0].mark for each in FILES[:2]]
    verdict = json.dumps({"reason": "It does.", "verdict": "yes"})
    server.answer = lambda call: verdict if call.model == "j" else f"Boxes. {' '.join(marks)}"
    other = Workspace(tmp_path / "other")  # which has the files only in the folder
    other.models(server.url, "m", "j")
    assert other("run", folder, "--model", "m", "--judge", "j")["models"][0]["correct"] == 2
    seen = [set(call.files) for call in server.calls if call.model == "j"]
    assert len(seen) == 2 and all({each} in seen for each in FILES[:2])
    other.project.database.close()


def test_a_judge_of_pairs_sees_two_generated_images_in_both_orders(ak, server):
    ak.task([{"id": "x", "input": "Draw boxes.", "a": "One:", "b": "Two:"}], kind="pairwise")
    attach(ak.project, "x", FILES[0], field="a")
    attach(ak.project, "x", FILES[1], field="b")
    server.answer = lambda call: json.dumps({"verdict": "AB"[call.files.index(FILES[0])]})
    ak.models(server.url, "j", "gpt-4")
    assert "cannot see" in ak.refuses("judge", "t", "--models", "gpt-4")
    ak("judge", "t", "--models", "j")
    assert sorted(list(map(FILES.index, call.files)) for call in server.calls) == [[0, 1], [1, 0]]


def test_a_judge_between_two_runs_sees_each_rows_picture(ak, server, frozen, tmp_path):
    other = Workspace(tmp_path / "other")
    other.models(server.url, "m", "n", "j")
    server.answer = lambda call: (
        '{"verdict": "tie"}' if call.model == "j" else f"I am {call.model}."
    )
    other("run", frozen, "--model", "m", "--model", "n")
    server.calls.clear()
    other("judge", frozen, "--runs", "m,n", "--models", "j")
    assert sorted(FILES.index(*call.files) for call in server.calls) == sorted([*range(6)] * 2)
    other.project.database.close()


def test_a_new_generator_gets_no_score_from_a_judge_that_would_read_its_picture_as_text(ak, server):
    rows = [
        {"id": row["id"], "input": f"Draw {n} boxes.", "response": row["image"]}
        for n, row in enumerate(pictured(ak, FILES))
    ]
    form_task(ak, ONE_CRITERION, rows)
    review(ak, rows)
    ak.freeze("--heldout", 0, waive=GATES)
    ak.models(server.url, "m", "j")
    assert "scores only text" in ak.refuses("run", "t", "--model", "m", "--judge", "j")
    assert not server.calls


def test_an_applications_picture_is_a_failed_call(ak, server, frozen):
    server.answer = lambda call: Raw(200, {"reply": "data:image/png;base64,AAAA"})
    done = ak("run", "t", "--endpoint", server.url, code=1)
    assert done["models"][0]["failed"] == 6 and "gave a file" in done["warnings"][0]


def test_checking_keys_without_images_names_the_rows(ak, server):
    server.answer = recognising(FILES)
    file, voters = ak.file("q.jsonl", pictured(ak, FILES)), "openai/a,openai/b,openai/c"
    flags = ("--models", voters, "--api-base", server.url, "--out", ak.folder / "out.jsonl")
    found = ak("check-keys", file, *flags, "--without-images")
    assert found["kept"] == 6 and found["without_images"]["ids"] == ["p0"]


def test_a_file_in_anothers_turn_goes_in_the_users_next():
    file = admitted(FILES[0])[0]
    prompt = [
        {"role": "system", "content": f"The logo: {file.mark}"},
        {"role": "user", "content": "Look."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": 1}, {"id": 2}]},
        {"role": "tool", "content": file.mark},
        {"role": "tool", "content": "Done."},
        {"role": "assistant", "content": "Seen."},
        {"role": "user", "content": f"{file.mark}\n"},
    ]
    named = [{"type": "text", "text": file.mark}, "file"]
    assert with_files(prompt, [file], lambda _: ["file"]) == [
        prompt[0],
        {"role": "user", "content": [*named, {"type": "text", "text": "Look."}]},
        *prompt[2:5],
        {"role": "user", "content": named},
        prompt[5],
        {"role": "user", "content": ["file"]},
    ]


def test_a_worker_sends_files_from_the_database(tmp_path, postgres, server):
    team, server.answer = Workspace(tmp_path, postgres.new_database()), recognising(FILES)
    task_of(team, pictured(team, FILES))
    team.freeze("--heldout", 0)
    team.models(server.url, "m", extra='api_key_env = "SIGHT_KEY"')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGHT_KEY", "of the worker")
        with workers(team, 1):
            patch.setenv("SIGHT_KEY", "of the command")
            assert team("run", "t", "--model", "m")["models"][0]["correct"] == 6
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer of the worker"}
    team.project.database.close()


def blind(call):
    return error(400, "This model does not support image input") if call.files else "ANSWER: 1"


@pytest.mark.parametrize(("pictures", "plain"), [(1, 0), (9, 0), (12, 3)])
def test_a_model_that_rejects_every_picture_is_at_fault_however_few(ak, server, pictures, plain):
    server.answer = blind
    task_of(ak, pictured(ak, [picture(n) for n in range(pictures)]) + sums(plain))
    ak.freeze("--heldout", 0)
    ak.models(server.url, "m")
    for _ in range(2):
        done = ak.run("run", "t", "--model", "m")
        assert done.code == 1 and f"leaves out {pictures} call" in done.out
        assert done.err.count("vision = false") == 1 and "credit" not in done.err
        assert "does not support image input" in done.err


def test_one_rejected_picture_among_answered_ones_is_its_rows_own(ak, server, frozen):
    server.answer = lambda call: error(400) if FILES[0] in call.files else "ANSWER: 1"
    ak.models(server.url, "m")
    for _ in range(2):
        assert "rejected 1 prompt" in ak("run", "t", "--model", "m")["warnings"][0]


def test_a_voter_that_saw_in_an_earlier_vote_is_not_taken_for_blind(ak, server):
    server.answer = recognising(FILES)
    first, second = pictured(ak, FILES[:2])
    task_of(ak, [first])
    ak.models(server.url, "a", "b", "c")
    ak("vote", "t", "--models", "a,b,c")
    ak.add([second])
    server.answer = blind
    done = ak.run("vote", "t", "--models", "a,b,c")
    assert done.code == 0 and "rejected 1 prompt" in done.err
