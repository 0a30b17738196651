"""Attachments in text, in HTML and in a report."""

import base64
import re
from io import BytesIO

from PIL import Image

from keyvalidation.content.display import brief
from keyvalidation.demo.receipts import invoice, receipt
from keyvalidation.media import admitted
from keyvalidation.reports.figures import EmbeddedFigures, text_html
from support.illustrated import illustrated_task
from support.media import document, picture

UNLISTED = "[image 0123456789abcdef]"


def embedded(html):
    found = re.findall(r'src="data:image/\w+;base64,([^"]+)"', html)
    return [Image.open(BytesIO(base64.b64decode(each))) for each in found]


def test_only_a_listed_mark_is_put_in_brief():
    image, pdf = admitted(picture(1))[0], admitted(document(1))[0]
    said = brief(f"{image.mark} {UNLISTED} {pdf.mark}", [image, pdf])
    assert said == f"[image] {UNLISTED} [document, 3 pages]"


def test_highlights_keep_their_offsets_on_both_sides_of_a_picture():
    image = admitted(picture(1))[0]
    text = f"<b> one {image.mark} two {UNLISTED}"

    def html(*ranges):
        return text_html(text, [image], ranges, lambda _: "<img>")

    two = text.index("two")
    assert (
        html((two, two + 3), (4, 7))
        == f"&lt;b&gt; <mark>one</mark> <img> <mark>two</mark> {UNLISTED}"
    )
    assert (
        html((4, two))
        == f"&lt;b&gt; <mark>one </mark><mark><img></mark><mark> </mark>two {UNLISTED}"
    )


def test_a_file_takes_the_first_pages_of_a_document_and_stops_when_it_is_full():
    pdf, data = admitted(document(1, pages=5))
    draw = EmbeddedFigures(lambda _: data, room=1000)
    first, second = draw(pdf), draw(pdf)
    assert [each.height for each in embedded(first)] == [1000] * 3 and "2 more pages" in first
    assert not embedded(second) and "no room for more" in second


def test_the_terminal_names_an_attachment_without_its_hash(ak):
    rows = [{"id": "r", "input": "Which <q>?", "options": ["<a>", "None"], "key": "A"}]
    illustrated_task(ak, rows, {"q": picture(1), "a": picture(2)}, "--annotators", 0)
    said = ak.run("rows", "t").out + ak.run("row", "show", "t", "r").out
    assert "Which [image]?" in said and "Key: A. [image]" in said and "[image " not in said


def test_the_report_on_keys_holds_a_suspects_picture_and_may_load_nothing(ak):
    rows = [
        {"id": f"q{n}", "input": "How many?", "key": "12", "file": f"{n}.jpg"} for n in range(2)
    ]
    for n in range(2):
        ak.file(f"{n}.jpg", picture(n, "JPEG", (3000, 1500 + 300 * n)))
    replies = [
        {"id": f"q{n}", "model": model, "reply": f"ANSWER: {12 + n}", "simulated": True}
        for n in range(2)
        for model in "abc"
    ]
    recorded = ("--models", "a,b,c", "--replies", ak.file("replies.jsonl", replies))
    out = ("--out", ak.folder / "checked.jsonl", "--report", ak.folder / "report.html")
    ak("check-keys", ak.file("rows.jsonl", rows), "--image", "file", *recorded, *out)
    html = (ak.folder / "report.html").read_text()
    assert [each.size for each in embedded(html)] == [(1000, 600)]
    assert "default-src 'none'; img-src data:" in html


def test_the_demos_receipts_and_invoice_are_the_same_each_time():
    assert receipt(1) == receipt(1) != receipt(5)
    assert invoice(0) == invoice(0) and admitted(invoice(0))[0].pages == 3
