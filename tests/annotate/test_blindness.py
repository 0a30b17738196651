import re
from itertools import product

import pytest
from playwright.sync_api import expect

from support.app import AS_A_BROWSER, PAGES, Wire, expect_saved, go_to
from support.forms import KEYED_FORM, answers, form_task, give, replies
from support.shell import texts
from support.widgets import open_tab, settled

HOSTILE = (
    '<img src="/leak-1" onerror="document.title=1"> '
    "![x](/leak-2) [y](/leak-3) $a^2$ *b* :red[c] -> <b>d</b>"
)


def test_an_annotator_receives_no_label_key_vote_or_model_name(ak, app, server):
    rows = [
        {"id": f"SECRET-id-{n}", "input": f"question {n}", "key": "SECRET-key", "x": "SECRET"}
        for n in range(3)
    ]
    ak.task(rows, "--annotators", 1)
    ak.labels(("SECRET-id-0", "SECRET-person", "SECRET-key"))
    server.answer = lambda call: "ANSWER: SECRET-vote"
    ak.models(server.url, "SECRET-1", "SECRET-2", "SECRET-3")
    assert ak("vote", "t", "--models", "SECRET-1,SECRET-2,SECRET-3")["review"] == ["SECRET-id-0"]
    ak("round", "start", "t", "--rows", "same")
    ak("round", "open", "t")
    ak.task(
        texts(2, a="x", b="y", model_a="SECRET-a", model_b="SECRET-b"),
        name="pairs",
        kind="pairwise",
    )
    page = app.visitor()
    wire = Wire(page)
    app.workbench(ak.token("first"), page)
    page.keyboard.type("mine\nmine\nmine\n", delay=20)
    page.get_by_role("button", name="Go on with pairs").click()
    expect(page.get_by_role("button", name="Tie")).to_be_visible()
    page.keyboard.type("m1")
    expect_saved(page)
    for path in PAGES.values():
        page.goto(f"{app.url}/{path}?task=t")
        expect(page.get_by_text("No items are left")).to_be_visible()
        expect(page.locator(".st-key-places")).to_have_count(0)
        page.wait_for_load_state("networkidle")
    assert "question 0" in wire.received and "message 1." in wire.received
    assert "secret" not in wire.received.lower()


@pytest.mark.parametrize("who", ["annotator", "revoked", "no link"])
def test_only_a_maintainer_gets_a_maintainers_actions(ak, app, who):
    ak.task(texts(1))
    ak.labels(("m0", "x", "SECRET"), ("m0", "y", "other"))
    page, person = app.visitor(), "nobody"
    if who != "no link":
        token = ak.token("first", "annotator" if who == "annotator" else "maintainer")
        page.goto(f"{app.url}/join/{token}")
        with ak.project.signed_in(token).read(role=None) as session:
            person = session.info["person"].handle
    if who == "revoked":
        ak("people", "revoke", "first")
        assert page.goto(f"{app.url}/join/{token}").status == 403
    ask = {
        "person": person,
        "task": "t",
        "item": "m0",
        "stage": "dispute",
        "key": "1",
        "reason": "r",
    }
    routes = ["docket", "decide", "undo", "another"] + ["tasks", "recent", "guideline"] * (
        who != "annotator"
    )
    for route in routes:
        response = page.request.post(f"{app.url}/api/{route}", data=ask, **AS_A_BROWSER)
        assert (response.status, list(response.json())) == (403, ["error"])
    wire = Wire(page)
    page.goto(f"{app.url}/adjudicate")
    said = {
        "annotator": "nothing to label",
        "revoked": "was revoked",
        "no link": "Open your personal link",
    }
    expect(page.get_by_text(said[who])).to_be_visible()
    assert "SECRET" not in wire.received and "message 0" not in wire.received
    assert ak("status", "t")["disputed"] == 1


def test_the_cookie_is_hidden_from_scripts_and_other_sites_cannot_use_it(ak, app):
    page = app.join(ak.token("lead", "maintainer"))
    (cookie,) = [each for each in page.context.cookies() if each["name"].startswith("answerkey")]
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert page.url.rstrip("/") == app.url
    response = page.request.post(
        f"{app.url}/api/format", data={}, headers={"Origin": "http://127.0.0.1:1"}, **AS_A_BROWSER
    )
    assert (response.status, response.text()) == (403, "Other sites cannot use this app.")


def test_markup_appears_literally_on_every_page_and_causes_no_request(ak, app):
    guideline = ak.file("guideline.md", HOSTILE)
    label = HOSTILE.replace('"', "'")
    rows = [
        {"id": f"{HOSTILE}{n}", "input": HOSTILE, "context": str(n), "stratum": HOSTILE}
        for n in range(4)
    ]
    ak.task(rows, "--labels", f"{label},plain", "--guideline", guideline, kind="label")
    ids = [row["id"] for row in rows]
    given = [(ids[0], label, "plain"), (ids[1], label, label), (ids[2], label, label)]
    ak.labels(
        *[
            (item, who, each)
            for item, *pair in given
            for who, each in zip([label[:99], "y"], pair, strict=True)
        ]
    )
    replies = [
        {
            "id": ids[n],
            "model": f"{label}{model}",
            "reply": f"{HOSTILE}\nANSWER: {'plain' if n == 1 else label}",
        }
        for n in (1, 2)
        for model in "ABCD"
    ]
    file = ak.file("replies.jsonl", replies)
    ak("vote", "t", "--models", ",".join(label + model for model in "ABC"), "--replies", file)
    ak(
        "freeze",
        "t",
        "--heldout",
        0,
        *"--waive agreement --waive strata --waive settled --reason".split(),
        HOSTILE,
    )
    ak("score", "t", "--replies", file, "--model", f"{label}D")
    ak(
        "score",
        "t",
        "--replies",
        file,
        "--model",
        f"{label}C",
        "--waive",
        "voter",
        "--reason",
        HOSTILE,
    )
    ak("contamination", "t", "--corpus", guideline)
    pairs = [
        {
            "id": "p",
            "input": HOSTILE,
            "a": HOSTILE,
            "b": "b",
            "model_a": HOSTILE,
            "model_b": "m",
            "key": "a",
        }
    ]
    ak.task(pairs, "--annotators", 0, name="pairs", kind="pairwise")
    ak(
        "judge",
        "pairs",
        "--verdicts",
        ak.file("verdicts.jsonl", [{"item": "p", "judge": HOSTILE, "verdict": "b"}]),
    )

    bench, lead = app.visitor(), app.visitor()
    wires = Wire(bench), Wire(lead)
    app.workbench(ak.token("first"), bench)
    expect(bench.locator(".ak-panel .ak-text").last).to_have_text(HOSTILE)
    bench.keyboard.press("m")
    expect(bench.locator(".ak-panel .ak-formatted").last).to_contain_text('<img src="/leak-1"')
    expect(bench.get_by_role("complementary")).to_contain_text("![x](/leak-2)")
    app.join(ak.token("lead", "maintainer"), lead)
    for title in [
        "Sample",
        "Agreement",
        "Guideline",
        "Adjudicate",
        "Vote",
        "Review",
        "Freeze",
        "Versions",
        "Board",
        "Audit",
        "Replay",
        "People",
        "Compare",
        "Contamination",
        "History",
        "Rank",
        "Judges",
    ]:
        if title == "Rank":
            lead.goto(f"{app.url}/power?task=pairs")
        go_to(lead, title)
        if title == "Agreement":
            open_tab(lead, "Annotators")
        expect(lead.get_by_test_id("stMain")).to_contain_text(
            "![x](/leak-2) [y](/leak-3) $a^2$ *b* :red[c]"
        )
        expect(lead.locator("[data-stale=true]")).to_have_count(0)
        expect(lead.locator("img[src*=leak], a[href^='/leak'], .katex")).to_have_count(0)
    for wire in wires:
        assert not [url for url in wire.urls if "leak" in url or app.url not in url]
    assert (bench.title(), lead.title()) == ("answerkey", "Judges · pairs · answerkey")


@pytest.mark.parametrize("role", ["annotator", "maintainer"])
def test_whoever_labels_a_form_receives_no_answer_to_any_of_its_questions(ak, app, server, role):
    free = '[[questions]]\nname = "why"\nkind = "text"\noptional = true\n'
    form_task(
        ak,
        KEYED_FORM.replace("[chinese]", f"{free}[chinese]"),
        replies(7),
    )
    theirs = {**answers(0), "reference": "SECRET-key", "why": "SECRET-text"}
    give(ak, ("r0", "x", theirs), ("r0", "y", theirs), ("r3", "x", {**theirs, "where": "[]"}))
    give(ak, ("r6", "x", {**theirs, "where": "[]"}), ("r6", "y", answers(1)))
    ak(
        "known",
        "add",
        "t",
        ak.file("k.csv", "item,question,label,why\nr1,reference,SECRET,SECRET\n"),
        "--for",
        "attention",
    )
    server.answer = lambda call: "ANSWER: SECRET-vote"
    ak.models(server.url, "one", "two", "three")
    ak("vote", "t", "--models", "one,two,three")
    ak.decide(("r0", "SECRET-key", "SECRET"))
    ak.freeze(waive=["vote", "strata", "settled", "agreement"])
    token, page = ak.token("first", role), app.visitor()
    ak("people", "tasks", "first", "t")
    wire = Wire(page)
    app.join(token, page)
    for path in ["label", *PAGES.values()]:
        page.goto(f"{app.url}/{path}?task=t")
        expect(page.locator(".ak-panel, h2.ak-heading").first).to_be_visible()
        settled(page)
    assert (
        "What should it have said?" in wire.received and "Can I return speakers?" in wire.received
    )
    assert "secret" not in wire.received.lower() and not re.search(
        r'"(own|lesson)":\{', wire.received
    )
    with ak.project.signed_in(token).read(role=None) as session:
        ask = {
            "person": session.info["person"].handle,
            "task": "t",
            "item": "r6",
            "key": "yes",
            "reason": "",
        }
    for route, stage in product(
        ("docket", "decide", "undo"), ("dispute", "review", "replies", "review:correct")
    ):
        response = page.request.post(
            f"{app.url}/api/{route}", data={**ask, "stage": stage}, **AS_A_BROWSER
        )
        assert response.status == 403, (route, stage)
