import zlib
from io import BytesIO

import pypdfium2
import pytest
from PIL import Image, PngImagePlugin

from keyvalidation.content.parts import attached_in, parts_of, with_attachments
from keyvalidation.errors import AnswerkeyError
from keyvalidation.media import admitted
from keyvalidation.media.documents import page_images
from keyvalidation.media.images import fitted
from support.media import document, drawing, picture, saved


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP"])
def test_a_plain_image_is_kept_byte_for_byte(kind):
    found, kept = admitted(data := picture(1, kind))
    assert kept == data
    assert (found.media_type, found.width, found.height) == (f"image/{kind.lower()}", 320, 240)


@pytest.mark.parametrize("kind", ["BMP", "TIFF"])
def test_a_type_that_browsers_may_not_show_becomes_a_png_of_the_same_pixels(kind):
    found, kept = admitted(picture(1, kind))
    assert found.media_type == "image/png"
    assert Image.open(BytesIO(kept)).tobytes() == drawing(1).tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_is_turned_upright_and_loses_its_location(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (51.0, 30.0, 12.0), 27: b"Trafalgar"}
    sideways = drawing(1).transpose(Image.Transpose.ROTATE_90)
    data = saved(sideways, kind, exif=exif.tobytes())
    found, kept = admitted(data)
    assert b"Trafalgar" in data and b"Trafalgar" not in kept
    image = Image.open(BytesIO(kept))
    assert image.size == (found.width, found.height) == (320, 240) and not image.getexif()
    corners = zip(*(each.resize((2, 2)).tobytes() for each in (image, drawing(1))), strict=True)
    assert all(abs(one - other) < 8 for one, other in corners)
    assert admitted(kept) == (found, kept)


def test_a_location_in_xmp_goes_too():
    xmp, info = '<x:xmpmeta exif:GPSLatitude="51,30N"/>', PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", xmp)
    for data in (picture(1, "JPEG", xmp=xmp.encode()), picture(1, pnginfo=info)):
        assert b"GPSLatitude" in data and b"GPSLatitude" not in admitted(data)[1]


@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize("name", ["exif:GPSLatitude", "Location", "geo:longitude", "Software"])
def test_a_location_in_the_text_of_a_png_goes_too(name, is_last):
    (exif := Image.Exif())[0x0112] = 1
    plain, body = picture(1, exif=exif), b"tEXt" + name.encode() + b"\0Trafalgar"
    chunk = (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
    at = plain.rindex(b"IEND" if is_last else b"IDAT") - 4
    kept = admitted(plain[:at] + chunk + plain[at:])[1]
    assert (b"Trafalgar" in kept) == (name == "Software")


def test_a_location_goes_from_a_motion_photos_video_and_from_a_photo_in_a_pdf():
    (exif := Image.Exif())[0x8825] = {1: "N", 27: b"Trafalgar"}
    photo, pdf = picture(1, "JPEG", exif=exif), pypdfium2.PdfDocument.new()
    (image := pypdfium2.PdfImage.new(pdf)).load_jpeg(BytesIO(photo), inline=True)
    image.set_matrix(pypdfium2.PdfMatrix().scale(320, 240))
    (page := pdf.new_page(320, 240)).insert_obj(image)
    page.gen_content()
    pdf.save(scan := BytesIO())
    for data in (picture(1, "JPEG") + b"\0\0\0\x18ftypmp42 Trafalgar", scan.getvalue()):
        assert b"Trafalgar" in data and b"Trafalgar" not in (kept := admitted(data)[1])
    assert list(page_images(kept, [0], 320)) == list(page_images(data, [0], 320))


def test_a_document_is_measured_and_drawn():
    found, kept = admitted(data := document(1))
    assert (found.kind, found.pages, found.height, kept) == ("document", 3, 2000, data)
    pages = list(page_images(data, range(3), 500))
    assert [Image.open(BytesIO(each)).height for each in pages] == [500] * 3
    assert len(set(pages)) == 3


def vast_pdf():
    """Its one page unpacks to 140 MB of lines to draw."""
    lines = zlib.compress(b"0 0 m 1 1 l S " * 10**7)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>",
        b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(lines), lines),
    ]
    body = b"".join(b"%d 0 obj%b endobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>"


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not an image or a PDF"),
        (lambda: b"", "not an image or a PDF"),
        (lambda: picture(1, "JPEG")[:3000], "damaged image"),
        (lambda: picture(1)[:600], "damaged image"),
        (lambda: document(1)[:900], "damaged PDF"),
        (lambda: document(1, pages=101), "101 pages"),
        pytest.param(vast_pdf, "too much memory or time", marks=pytest.mark.slow),
        (lambda: saved(Image.new("1", (8000, 7000))), "50 million pixels"),
        (lambda: saved(Image.new("1", (20000, 20000))), "50 million pixels"),
        (lambda: picture(1) + bytes(20_000_000), "20 MB"),
        (lambda: picture(1, "TIFF", save_all=True, append_images=[drawing(2)]), "as a PDF"),
    ],
)
def test_a_file_that_cannot_be_taken_is_refused_with_its_cause(data, said):
    with pytest.raises(AnswerkeyError, match=said):
        admitted(data())


def test_an_image_is_fitted_only_when_it_must_be():
    data = saved(Image.effect_noise((900, 600), 80).convert("RGB"))
    assert fitted(data, 900, len(data)).data == data
    assert fitted(data, 300, len(data))[1:] == ("image/png", 300, 200)
    assert len(fitted(data, 900, 20_000).data) <= 20_000
    assert fitted(picture(1, "GIF"), 900, 10**6, ("image/png",)).media_type == "image/png"


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("GIF", "RGBA")])
@pytest.mark.parametrize(("ink", "shades"), [("black", [255, 0]), ("white", [32, 255])])
def test_a_line_on_nothing_gets_a_background_that_shows_it(kind, mode, ink, shades):
    chart = Image.new("RGBA", (40, 40))
    chart.paste(ink, (0, 10, 40, 20))
    sent = Image.open(BytesIO(fitted(saved(chart.convert(mode), kind), 900, 10**6).data))
    assert [sent.convert("L").getpixel((5, down)) for down in (5, 15)] == shades
    opaque = saved(drawing(1).convert("RGBA"))
    assert fitted(opaque, 900, 10**6).data == opaque


def test_a_mark_is_text_unless_the_item_lists_its_attachment():
    own, other = admitted(picture(1))[0], admitted(picture(2))[0]
    text = f"Is {own.mark} like {other.mark}?"
    assert parts_of(text, [own]) == ["Is ", own, f" like {other.mark}?"]
    assert attached_in([{"content": text}, text], [own]) == [own, own]
    assert with_attachments({"input": "None."}, [own]) == {"input": "None."}
