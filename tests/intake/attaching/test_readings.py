"""One record, read with its files and without them, as imports and `forget` know it."""

import pytest

from support.attaching import kept_files, mark, put, url
from support.items import imported, stored
from support.media import picture

PICTURES = [picture(seed) for seed in range(5)]
PROMPT, OWN = "Extract the total.", "I live at 5 Elm Street. What is my total?"
NONE = ("--image", "none")
ANSWER = ("--kind", "answer")


def logged(number, text=PROMPT, source=None, **more):
    image = {"type": "image_url", "image_url": {"url": source or url(PICTURES[number])}}
    return {
        "messages": [{"role": "user", "content": [{"type": "text", "text": text}, image]}]
    } | more


def cut_off(number, **more):
    return logged(number, source=url(PICTURES[number])[:150], **more)


def at(second):
    return {"timestamp": f"2026-03-02T10:00:{second:02}Z"}


def table(ak, *rows):
    put(ak.folder, {f"{number}.png": each for number, each in enumerate(PICTURES)})
    return [dict(zip(("id", "input", "image"), each, strict=True)) for each in rows]


def fileless(ak):
    return [name for name, each in stored(ak).items() if "attachments" not in each.content]


def test_forgetting_a_record_without_its_picture_bars_no_other_with_the_same_prompt(ak):
    imported(ak, [logged(0, id="a"), cut_off(1, id="b")], kind=ANSWER)
    ak("forget", "t", "b")
    result = imported(ak, [logged(0, id="a"), logged(1, id="b"), logged(2, id="c"), logged(3)])
    assert (result["imported"], result["duplicates"], result["forgotten"]) == (2, 1, 1)
    assert kept_files(ak) == {PICTURES[0], PICTURES[2], PICTURES[3]}


def test_an_id_tells_other_records_from_the_forgotten_one_before_any_has_a_picture(ak):
    imported(ak, table(ak, ("a", PROMPT, "0.png")), *NONE, kind=ANSWER)
    ak("forget", "t", "a")
    result = imported(ak, table(ak, ("a", PROMPT, "0.png"), ("b", PROMPT, "1.png")))
    assert (result["forgotten"], kept_files(ak)) == (1, {PICTURES[1]})


def test_without_ids_a_record_is_known_by_its_metadata(ak):
    imported(ak, [logged(0, **at(0)), cut_off(1, **at(1))], kind=ANSWER)
    ak("forget", "t", *fileless(ak))
    result = imported(ak, [logged(1, **at(1)), logged(2, **at(2))])
    assert (result["forgotten"], kept_files(ak)) == (1, {PICTURES[0], PICTURES[2]})


@pytest.mark.parametrize("first", [(), NONE])
def test_words_that_were_forgotten_for_their_text_come_back_with_no_picture(ak, first):
    imported(ak, [logged(0, OWN, id="a")], *first, kind=ANSWER)
    ak("forget", "--containing", "5 elm street")
    again = [logged(0, OWN, id="a"), logged(1, OWN, id="b"), logged(2, OWN)]
    assert [imported(ak, again, *flags)["forgotten"] for flags in ((), NONE)] == [3, 3]
    assert stored(ak) == {}


@pytest.mark.parametrize("text", [OWN, f"{OWN} <image1> Thanks."])
@pytest.mark.parametrize(("first", "then"), [((), NONE), (NONE, ())])
def test_a_forgotten_row_stays_out_however_its_table_is_read(ak, text, first, then):
    rows = table(ak, ("a", text, "0.png"), ("b", PROMPT, "1.png"))
    imported(ak, rows, *first, kind=ANSWER)
    ak("forget", "t", "a")
    result = imported(ak, rows, *then)
    assert (result["forgotten"], result["duplicates"], list(stored(ak))) == (1, 1, ["b"])


def test_a_row_that_was_forgotten_with_its_url_unfetched_stays_out_with_its_picture(ak):
    imported(
        ak, table(ak, ("a", OWN, "https://example.org/0.png")), "--image", "image", kind=ANSWER
    )
    ak("forget", "t", "a")
    assert imported(ak, table(ak, ("a", OWN, "0.png")))["forgotten"] == 1


def test_forgetting_one_receipt_bars_no_other_with_a_picture(ak):
    imported(ak, [logged(0)], kind=ANSWER)
    ak("forget", "t", *stored(ak))
    result = imported(ak, [logged(0), cut_off(0), logged(1)])
    assert (result["forgotten"], kept_files(ak)) == (2, {PICTURES[1]})


def test_the_item_that_a_record_made_without_its_picture_is_forgotten_with_it(ak):
    records = [logged(0, OWN), logged(1), logged(2)]
    imported(ak, records, *NONE, kind=ANSWER)
    imported(ak, records, "--as-is")
    names = {
        each: name
        for name, item in stored(ak).items()
        for each in PICTURES
        if mark(each) in str(item.content)
    }
    assert len(ak("forget", "t", names[PICTURES[0]])["items"]["t"]) == 2
    assert ak("forget", "t", names[PICTURES[1]])["items"] == {"t": [names[PICTURES[1]]]}
    assert "Elm" not in str([each.content for each in stored(ak).values()])


def undone_with_labels(ak, rows, *flags):
    imported(ak, rows, *flags, kind=ANSWER)
    ak("sample", "t", "--all")
    labels = [("item", "annotator", "label"), *((each["id"], "xan", "9.50") for each in rows)]
    ak("labels", "import", "t", ak.file("labels.csv", labels), "--source", "simulated")
    ak("imports", "undo", "t", 1, "--yes")


def test_an_item_of_an_undone_import_is_forgotten_by_its_id(ak):
    rows = table(ak, ("a", OWN, "0.png"), ("b", PROMPT, "1.png"))
    undone_with_labels(ak, rows)
    gone = ak("forget", "t", "a")
    assert (gone["labels"], gone["attachments"], kept_files(ak)) == (1, 1, {PICTURES[1]})
    assert imported(ak, rows)["forgotten"] == 1


def test_forgetting_reaches_the_same_record_in_an_undone_import_and_no_other(ak):
    rows = table(ak, ("a", PROMPT, "0.png"), ("b", PROMPT, "1.png"), ("c", OWN, "2.png"))
    undone_with_labels(ak, rows, *NONE)
    imported(ak, [*rows[:2], rows[2] | {"input": "Another record with that id."}])
    assert [ak("forget", "t", each)["labels"] for each in "ac"] == [1, 0]
    assert ak("forget", "--containing", "Elm Street")["labels"] == 1


def test_only_what_people_wrote_is_searched(ak):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "find", "arguments": '{"zip": 90210}'},
    }
    record = logged(0, "One\nend.", id="a")
    record["messages"] += [{"role": "assistant", "tool_calls": [call]}, *cut_off(1)["messages"]]
    imported(ak, [record], kind=ANSWER)
    (file,) = stored(ak)["a"].content["attachments"]

    def finds(text):
        return bool(ak("forget", "--containing", text, "--dry-run")["items"])

    own = "height", "image", "png", file["sha256"][2:8], str(file["size"]), "left out"
    assert not any(map(finds, (*own, "content", "assistant", "function", "nend")))
    assert all(map(finds, ("one\nEND", "90210", "find", "the total")))


@pytest.mark.parametrize("ids", [False, True])
def test_a_log_that_comes_again_without_its_pictures_counts_once(ak, ids):
    more = [at(min(each, 1)) | ({"id": f"r{each}"} if ids else {}) for each in range(3)]
    imported(ak, [logged(each, **more[each]) for each in range(3)], kind=ANSWER)
    again = [
        logged(each, source=f"https://example.org/{each}.png", **more[each]) for each in range(3)
    ]
    assert imported(ak, again)["imported"] == 0
    assert [each.traffic for each in stored(ak).values()] == [1, 1, 1]
    later = logged(3, source="https://example.org/3.png", **at(3))
    assert imported(ak, [*again, later])["imported"] == len(fileless(ak)) == 1


@pytest.mark.parametrize("change", [{"input": OWN}, {"key": "7"}, {"image": "1.png"}])
def test_an_id_with_other_content_still_clashes(ak, change):
    (row,) = table(ak, ("a", PROMPT, "0.png"))
    imported(ak, [row], kind=ANSWER)
    flags = () if "image" in change else NONE
    assert "already taken" in ak.run("import", "t", ak.file("b.jsonl", [row | change]), *flags).err


def test_an_edited_row_is_known_without_its_picture(ak):
    rows = table(ak, ("a", PROMPT, "0.png"))
    imported(ak, rows, kind=ANSWER)
    for text in ("Give the total. [image]", "Give the sum. [image]"):
        ak(
            "row",
            "edit",
            "t",
            "a",
            "--set",
            f"input={text}",
            "--reason",
            "clearer",
            "--keep-labels",
        )
    assert imported(ak, rows, *NONE)["duplicates"] == 1
