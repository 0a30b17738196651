from annotate.formatting import guideline_html, item_html


def test_a_guideline_wraps_as_markdown_does_and_an_item_keeps_its_line_breaks():
    text = "A reply is right\nif it answers."
    assert "<br" not in guideline_html(text)
    assert "<br" in item_html(text)
