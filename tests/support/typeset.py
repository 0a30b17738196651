"""PDFs with text, in fonts that they do not embed."""

STANDARD_FONTS = (
    *("Helvetica", "Helvetica-BoldOblique", "Times-Roman", "Times-Italic", "Courier"),
    *("Symbol", "ZapfDingbats"),
)
# Its "A" is U+0378, which Unicode has not assigned, so no machine has a font for it.
RARE_FONT = "/Subtype/Type1/BaseFont/RareScript/Encoding<</Differences[65/uni0378]>>"
SCAN = "q 400 0 0 300 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def line(text, settings=""):
    return f"q BT /F 12 Tf 20 200 Td {settings} {text} Tj ET Q"


def typeset(*pages, font=RARE_FONT, field=""):
    """Each page is a content stream, in which /F is the font. `field` is a form field's."""

    def stream(text, more=""):
        return f"<<{more}/Length {len(text)}>>\nstream\n{text}\nendstream"

    resources = "/Resources<</Font<</F 3 0 R>>/ExtGState<</Clear<</ca 0>>>>>>"
    kids = " ".join(f"{6 + 2 * at} 0 R" for at in range(len(pages)))
    form, annotations = ("/AcroForm<</Fields[4 0 R]>>", "/Annots[4 0 R]") if field else ("", "")
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Type/Font{font}>>",
        "<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/F 4/Rect[0 0 400 300]/AP<</N 5 0 R>>>>",
        stream(field, f"/Type/XObject/Subtype/Form/BBox[0 0 400 300]{resources}"),
    ]
    for at, page in enumerate(pages):
        own = f"/MediaBox[0 0 400 300]/Contents {7 + 2 * at} 0 R{resources}{annotations}"
        objects += [f"<</Type/Page/Parent 2 0 R{own}>>", stream(page)]
    text, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + trailer).encode()
