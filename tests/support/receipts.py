"""Receipts from one template, and copies of pictures as people make them."""

import random
from functools import cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from support.media import saved

GOODS = ("Coffee", "Bagel", "Juice", "Soup", "Cake")
_font = cache(ImageFont.load_default)


def receipt(seed, total=None):
    """Only its figures differ from the others'. With a `total`, only that does."""
    chance, image = random.Random(seed), Image.new("RGB", (480, 680), "white")
    pen, prices = ImageDraw.Draw(image), [chance.randrange(100, 1000) / 100 for _ in GOODS]
    pen.text((120, 30), "CORNER CAFE", "black", _font(34))
    for line, (name, price) in enumerate(zip(GOODS, prices, strict=True)):
        pen.text((40, 150 + 50 * line), name, "black", _font(20))
        pen.text((370, 150 + 50 * line), f"{price:.2f}", "black", _font(20))
    pen.line((40, 440, 440, 440), "black", 2)
    pen.text((40, 470), "Total", "black", _font(20))
    pen.text((360, 470), f"{total or sum(prices):.2f}", "black", _font(20))
    return image


def copy_of(data, scale=1.0, kind="JPEG", resample=Image.Resampling.BICUBIC, **options):
    image = Image.open(BytesIO(data)).convert("RGB")
    size = [max(1, int(side * scale)) for side in image.size]
    return saved(image.resize(size, resample), kind, **options)
