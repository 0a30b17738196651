"""Who gets an attachment's bytes from the served app, and in what form."""

from contextlib import closing
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image

from keyvalidation.rows.story import open_held_out
from keyvalidation.tasks.ledger import open_for_deciding
from support.app import App
from support.illustrated import Client, illustrated_task
from support.media import document, picture
from support.shell import Annotator, read_lines

pytestmark = pytest.mark.slow
WORDS = "amber birch cedar delta ember fjord".split()


@pytest.fixture
def server(ak):
    with closing(App(ak.root)) as app:
        yield app


def pictured_rows(ak, *flags, **fields):
    rows = [{"id": word, "input": f"Which {word}? <{word}>", **fields} for word in WORDS]
    return illustrated_task(ak, rows, {word: picture(word) for word in WORDS}, *flags)


def words_on(cards):
    return {word for word in WORDS for card in cards if word in card.panels[0].text}


@pytest.mark.both_databases
def test_an_annotator_gets_the_pictures_of_their_own_cards_until_they_are_shut_out(ak, server):
    files, token = pictured_rows(ak), ak.token("first")
    client, annotator = Client(server, token), Annotator(ak.project.signed_in(token), "t")
    assert client.sees(files) == Client(server).sees(files) == set()
    cards = annotator.deal(2)
    annotator.save(cards[0], "1")
    assert client.sees(files) == words_on(cards) and len(cards) == 2
    assert Client(server, ak.token("second")).sees(files) == set()

    closed = files[min(set(WORDS) - words_on(cards))]
    unknown = client.fetch(replace(closed, sha256="0" * 64))
    assert (client.fetch(closed).status, client.fetch(closed).body) == (404, unknown.body)

    client.get("sign-out", b"")
    assert client.sees(files) == set()
    client = Client(server, token)
    assert client.sees(files) == words_on(cards)
    ak("people", "revoke", "first")
    assert {client.fetch(each).status for each in files.values()} == {403}


def test_a_maintainer_who_labels_gets_only_their_cards_until_they_have_finished(ak, server):
    files = pictured_rows(ak)
    token = ak.token("lead", "maintainer")
    ak("people", "tasks", "lead", "t")
    client, annotator = Client(server, token), Annotator(ak.project.signed_in(token), "t")
    assert client.sees(files) == set()
    cards = annotator.deal(1)
    assert client.sees(files) == words_on(cards)
    annotator.label_all("1")
    assert client.sees(files) == set(WORDS)


@pytest.mark.both_databases
def test_a_held_out_picture_needs_an_entry_in_the_ledger_by_the_same_person(ak, server):
    files, tokens = pictured_rows(ak), [ak.token(name, "maintainer") for name in "abc"]
    labeller = ak.token("first")
    Annotator(ak.project.signed_in(labeller), "t").label_all("1")
    ak.annotator("second").label_all("1")
    folder = ak.freeze("--heldout", 0.5, waive=("vote", "strata", "agreement"))
    dev = {row["id"] for row in read_lines(folder / "dev.jsonl")}
    one, clients = min(set(WORDS) - dev), [Client(server, each) for each in tokens]
    assert [each.sees(files) for each in (*clients, Client(server, labeller))] == [dev] * 4
    assert ak("ledger", "t") == []

    open_held_out(ak.project.signed_in(tokens[0]), "t", one, None)
    open_for_deciding(ak.project.signed_in(tokens[1]), "t", 1, "a test")
    assert [each.sees(files) for each in clients] == [dev | {one}, set(WORDS), dev]
    open_held_out(ak.project.signed_in(tokens[2]), "t", None, "a test")
    assert clients[2].sees(files) == set(WORDS)


def test_a_picture_that_was_shown_is_gone_once_its_row_is_forgotten(ak, server):
    files, client = pictured_rows(ak), Client(server, ak.token("lead", "maintainer"))
    assert client.sees(files) == set(WORDS)
    ak("forget", "t", "amber")
    assert client.sees(files) == set(WORDS[1:])


def test_only_images_are_sent_and_nothing_may_keep_or_run_them(ak, server):
    page = b"<script>document.title = 'ran'</script>"
    given = {
        "large": picture(1, "JPEG", (4000, 3000)),
        "odd": picture(2) + page,
        "pdf": document(3),
    }
    files = illustrated_task(ak, [{"input": "<large> <odd> <pdf>"}], given)
    client = Client(server, ak.token("lead", "maintainer"))

    def sent(name, page, size):
        response = client.fetch(files[name], page, size)
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Cache-Control"] == "no-store"
        assert any(
            "sandbox" in each for each in response.headers.get_all("Content-Security-Policy")
        )
        return response.headers["Content-Type"], max(Image.open(BytesIO(response.body)).size)

    assert [sent("large", 1, size)[1] for size in ("small", "card", "full")] == [240, 1600, 4000]
    assert sent("odd", 1, "full") == ("image/png", 320)
    assert [sent("pdf", 3, size) for size in ("card", "full")] == [
        ("image/jpeg", 1600),
        ("image/jpeg", 4000),
    ]
    for page, size in ((0, "card"), (4, "card"), (1, "original")):
        assert client.fetch(files["pdf"], page, size).status == 404
