"""Images, through Pillow: upright, without their location, and no larger than asked.

An image with an orientation, GPS tags, a maker's note, XMP, IPTC, a text field named for a location
or a motion photo's video is saved again with only its pixels and colours. Any other JPEG, PNG, GIF
or WebP is kept byte for byte, with whatever other text a program wrote into it.
"""

import re
import warnings
from io import BytesIO
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from keyvalidation.errors import AnswerkeyError
from keyvalidation.media.limits import MAX_FILE_BYTES, MAX_PIXELS, too_large, unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

_SHOWN_AS_IS = ("JPEG", "PNG", "GIF", "WEBP")  # by every browser
_READ = (*_SHOWN_AS_IS, "BMP", "TIFF", "AVIF")
_ORIENTATION, _GPS, _EXIF, _MAKER_NOTE = 0x0112, 0x8825, 0x8769, 0x927C
_MAY_NAME_A_PLACE = re.compile(
    "xmp|photoshop|raw profile type|makernote|gps|location|latitude|longitude", re.IGNORECASE
)
_TOO_MANY_PIXELS = f"has more than the limit of {MAX_PIXELS // 10**6} million pixels"
_QUALITY = 92


class Picture(NamedTuple):
    data: bytes
    media_type: str
    width: int
    height: int


def cleaned_image(data: bytes) -> Picture:
    """Return the file itself, or a new one if it is turned, may hold a place, or is of a rare type."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with opened(data) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large(_TOO_MANY_PIXELS)
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                raise unreadable("is a TIFF with several pages. Save it as a PDF.")
            found = Picture(data, f"image/{image.format}".lower(), *image.size)
            if image.format in _SHOWN_AS_IS and not _needs_cleaning(image, data):
                image.draft(None, (1, 1))
                image.load()  # which finds a file that was cut short
                return found
            is_photo = image.format in ("JPEG", "MPO", "AVIF", "WEBP")
            ImageOps.exif_transpose(image, in_place=True)
            return _within(image, is_photo, MAX_FILE_BYTES)
    except (Image.DecompressionBombError, MemoryError):
        raise too_large(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        message = "is not an image or a PDF that can be read. Save it as JPEG, PNG or PDF."
        raise unreadable(message) from None
    except AnswerkeyError:
        raise
    except Exception as error:  # Pillow's decoders raise many types on a damaged file
        raise unreadable(f"is a damaged image ({error}). Save it again.") from None


def fitted(data: bytes, longest: int, most_bytes: int, types: tuple[str, ...] = ()) -> Picture:
    """Return a kept image as it is, or a still copy within these limits and of one of these types.

    What is transparent gets a background. A server that ignores transparency would show it as black.
    """
    with opened(data) as image:
        found = Picture(data, f"image/{image.format}".lower(), *image.size)
        fits = max(image.size) <= longest and len(data) <= most_bytes
        is_still = not getattr(image, "is_animated", False)
        is_taken = not types or found.media_type in types
        if fits and is_still and is_taken and not _is_see_through(image):
            return found
        is_photo = image.format == "JPEG"
        image.draft(None, (longest, longest))
        smaller = in_a_usual_mode(image)
        smaller.thumbnail((longest, longest))
        return _within(on_a_background(smaller), is_photo, most_bytes)


def _is_see_through(image: "Image") -> bool:
    """Most screenshots have an alpha channel, and make no use of it."""
    if not image.has_transparency_data:
        return False
    return image.convert("RGBA").getchannel("A").getextrema() != (255, 255)


def on_a_background(image: "Image") -> "Image":
    """It is white, unless most of what borders on it is light, as in a chart for a dark page."""
    from PIL import Image, ImageChops, ImageFilter

    if image.mode != "RGBA":
        return image
    if not _is_see_through(image):
        return image.convert("RGB")
    ink = image.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
    edge = ImageChops.subtract(ink, ink.filter(ImageFilter.MinFilter(3)))
    shades = image.convert("L").histogram(edge)
    colour = "#202020" if sum(shades[215:]) > sum(shades[:215]) else "white"
    (sheet := Image.new("RGB", image.size, colour)).paste(image, mask=image)
    return sheet


def opened(data: bytes) -> "Image":
    from PIL import Image

    warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of its own limit
    return Image.open(BytesIO(data), formats=_READ)


def _needs_cleaning(image: "Image", data: bytes) -> bool:
    names = [*getattr(image, "text", ()), *image.info]  # `text` reads what follows a PNG's pixels
    exif = image.getexif()
    has_place = _GPS in exif or _MAKER_NOTE in exif.get_ifd(_EXIF)
    has_place |= any(_MAY_NAME_A_PLACE.search(str(name)) for name in names)
    if image.format == "JPEG":  # a motion photo's video follows its end
        has_place |= len(data.rpartition(b"\xff\xd9")[2].strip(b"\0\r\n ")) > 8
    return has_place or exif.get(_ORIENTATION, 1) != 1


def in_a_usual_mode(image: "Image") -> "Image":
    if image.mode.startswith("I"):  # 16 bits, which a conversion would cut off at 255
        return image.convert("I").point(lambda value: value / 256).convert("L")
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _within(image: "Image", is_photo: bool, most_bytes: int) -> Picture:
    """Save the pixels alone. What is too large loses first a little quality, and then size."""
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    image = in_a_usual_mode(image)
    kind = "JPEG" if is_photo and image.mode != "RGBA" else "PNG"
    while True:
        image.info = {}
        image.save(saved := BytesIO(), kind, quality=_QUALITY, icc_profile=profile)
        if saved.tell() <= most_bytes:
            return Picture(saved.getvalue(), f"image/{kind}".lower(), *image.size)
        if kind == "JPEG":
            scale = 0.9 * sqrt(most_bytes / saved.tell())
            image = image.resize([max(1, int(side * scale)) for side in image.size])
        image, kind, profile = on_a_background(image), "JPEG", None
