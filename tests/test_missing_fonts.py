"""A PDF whose text cannot be drawn is refused, and no other is."""

import pytest

from keyvalidation.errors import AnswerkeyError
from keyvalidation.media import admitted
from keyvalidation.media.documents import page_images
from support.attaching import url
from support.typeset import SCAN, STANDARD_FONTS, line, typeset

LOST = line("(A 123)")


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(typeset(LOST), id="among others"),
        pytest.param(typeset(line("(A)")), id="placed by itself"),
        pytest.param(typeset(line("(123)"), LOST), id="on a later page"),
        pytest.param(typeset(f"{SCAN} {LOST}"), id="over a picture"),
        pytest.param(typeset(line("(123)"), field=LOST), id="in a field"),
    ],
)
def test_a_character_that_no_font_has_refuses_the_pdf(data):
    with pytest.raises(AnswerkeyError, match=r"RareScript.*Install a font"):
        admitted(data)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(line("(Total 123)"), id="a stand-in has it"),
        pytest.param(line("( )"), id="a space"),
        pytest.param(line("(A 123)", "3 Tr"), id="invisible"),
        pytest.param(line("(A)", "/Clear gs"), id="transparent"),
        pytest.param(f"{LOST} {SCAN}", id="under a scan"),
        pytest.param(line("(A 123)", "900 0 Td"), id="off the page"),
    ],
)
def test_a_page_that_loses_nothing_visible_is_taken(page):
    assert admitted(typeset(page))[0].pages == 1


@pytest.mark.parametrize("name", [*STANDARD_FONTS, "Arial", "Calibri"])
def test_latin_text_needs_no_embedded_font(name):
    font = f"/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding"
    assert (
        admitted(typeset(line(f"<{bytes(range(256)).hex()}>", "/F 1 Tf"), font=font))[0].pages == 1
    )


def test_a_machine_without_the_font_draws_no_page_with_a_gap():
    with pytest.raises(AnswerkeyError, match="RareScript"):
        list(page_images(typeset(LOST), [0]))


def test_such_a_pdf_in_a_message_makes_a_bad_row(ak):
    part = {"type": "file", "file": {"file_data": url(typeset(LOST), "application/pdf")}}
    record = {"messages": [{"role": "user", "content": [part]}], "response": "123"}
    ak("task", "add", "t", "--kind", "rating")
    assert "RareScript" in ak.refuses("import", "t", ak.file("log.jsonl", [record]))
