"""Whether a model can see, and how a prompt's attachments reach it.

Every model gets the same pictures, within the limits that the providers have in common.
The figures come from their docs: 3.75 MB for an image from Bedrock's, 14 MB for a request's files
from Gemini's 20 MB after base64, and 5,000 pixels on a side from OpenAI's 30,000 patches. Anthropic
allows only 2,000 if a request has more than 20 images. Each provider's own limits come from its docs
too, and a row that is past them is blocked with no call. No hosted provider has been tried.

A PDF goes whole to a model that reads them, and otherwise as a JPEG of each page, 2,000 pixels on
its longer side. A forecast counts an image by GPT-4o's tiles, as 1,120 tokens for Gemini, and
otherwise as a token for 750 pixels. A whole PDF adds 2,250 tokens for each page's text.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from math import ceil
from typing import NamedTuple

from keyvalidation.content.messages import SentPart, sent_part, with_files
from keyvalidation.content.parts import PDF, Attachment
from keyvalidation.content.types import Prompt
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import Model
from keyvalidation.inference.completion import Blocked, CallFailed
from keyvalidation.inference.library import load_library
from keyvalidation.inference.ollama import ollama_sees
from keyvalidation.inference.prices import listing_of, listings_named
from keyvalidation.inference.servers import provider_of
from keyvalidation.media.documents import PAGE_SIDE, page_images
from keyvalidation.media.images import fitted
from keyvalidation.media.limits import MISSING_FONT

_TYPES = ("image/jpeg", "image/png")
_IMAGE_BYTES = 3_750_000
_SIDE, _SIDE_AMONG_MANY, _MANY = 5000, 2000, 20
_PAGE_TEXT_TOKENS, _MOST_PAGE_TEXT_TOKENS = 2250, 10_000
_MOST_TOKENS_OF_A_SMALL_IMAGE, _FEWEST_PIXELS_PER_TOKEN = 6500, 400
_decoding = threading.Semaphore(2)  # a large photo takes 200 MB while it is made smaller


class _Limits(NamedTuple):
    """Of one request. Sizes are before base64, which adds a third, and leave room for the text."""

    size: int = 14_000_000
    images: int = 500
    document_size: int = 14_000_000
    documents: int = 100


_LIMITS = {
    "anthropic": _Limits(images=100),
    "bedrock": _Limits(images=20, document_size=4_500_000, documents=5),
    "groq": _Limits(size=2_800_000, images=5),
}


# LiteLLM drops the images from a request to these, with no error.
_TEXT_ONLY = (
    "text-completion-openai docker_model_runner heroku nlp_cloud replicate sambanova".split()
)


def _loses_images(model: Model) -> bool:
    provider = provider_of(model.id).name if model.settings.id else ""
    is_blind = provider == "deepseek" and not load_library().supports_vision(model.id)
    return is_blind or provider in _TEXT_ONLY


def cannot_see(model: Model) -> AnswerkeyError:
    fix = f"set {model.setting('vision = true')}"
    if _loses_images(model):
        fix = "name it openai/MODEL, with its provider's api_base"
    return AnswerkeyError(
        f"{model.name} cannot see images, and the rows have images or PDFs. Use another model, "
        f"or if it can see, {fix}.",
        code="cannot_see",
    )


class Sight:
    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def sees(self) -> bool:
        """A model that nothing is known of is sent the pictures, and its server may refuse them."""
        model = self._model
        if _loses_images(model):
            return False
        if (said := model.settings.vision) is not None or (said := ollama_sees(model)) is not None:
            return said
        known = [each.get("supports_vision") for each in listings_named(model.id)]
        return not known or any(known)

    def draws_pages(self, files: Sequence[Attachment]) -> bool:
        """Whether a prompt's PDFs go as images: the model cannot read them, or they are too large."""
        if not (documents := [each for each in files if each.kind == "document"]):
            return False
        limits, sizes = self._limits, [each.size for each in documents]
        room = limits.size if len(documents) == len(files) else limits.size // 2
        fits = max(sizes) <= limits.document_size and sum(sizes) <= room
        return not (self._reads_pdf and fits and len(documents) <= limits.documents)

    def sent(
        self, prompt: Prompt, files: Sequence[Attachment], read: Callable[[Attachment], bytes]
    ) -> Prompt:
        """`files` has each attachment as often as it stands in the prompt."""
        as_pages = self.draws_pages(files)
        whole = [each for each in files if each.kind == "document" and not as_pages]
        count, most = sum(each.pages for each in files if each not in whole), self._limits.images
        if count > most:
            said = f"it has {count} images and pages, and the provider takes {most} in a request"
            raise Blocked(said, "too long")
        room = self._limits.size - sum(each.size for each in whole)
        side = _SIDE_AMONG_MANY if count > _MANY else _SIDE

        def image(data: bytes) -> SentPart:
            with _decoding:
                picture = fitted(data, side, min(_IMAGE_BYTES, room // count), _TYPES)
            return sent_part(picture.media_type, picture.data)

        def parts(file: Attachment) -> list[SentPart]:
            if file.kind == "image":
                return [image(read(file))]
            if not as_pages:
                return [sent_part(PDF, read(file))]
            return list(map(image, page_images(read(file), range(file.pages))))

        try:
            return with_files(prompt, files, parts)
        except AnswerkeyError as error:
            if error.code not in ("bad_attachment", "attachment_too_large", MISSING_FONT):
                raise
            raise CallFailed(f"its attachment {error}") from None

    def usual_tokens(self, files: Sequence[Attachment]) -> float:
        text = 0 if self.draws_pages(files) else _PAGE_TEXT_TOKENS
        return sum(
            each.pages * (self._image_tokens(each) + text * (each.kind == "document"))
            for each in files
        )

    def most_tokens(self, files: Sequence[Attachment]) -> int:
        """Some models enlarge a small image, and some read every patch of a large one."""

        def of_a_page(file: Attachment) -> int:
            pixels = min(file.width * file.height, _SIDE**2)
            if file.kind == "document":  # whose later pages may have another shape
                pixels = PAGE_SIDE**2
            by_area = pixels // _FEWEST_PIXELS_PER_TOKEN
            return max(_MOST_TOKENS_OF_A_SMALL_IMAGE, by_area, self._in_tiles(8))

        text = 0 if self.draws_pages(files) else _MOST_PAGE_TEXT_TOKENS
        return sum(one.pages * (of_a_page(one) + text * (one.kind == "document")) for one in files)

    def _image_tokens(self, file: Attachment) -> float:
        sides = file.width, file.height
        scale = min(1, 2048 / max(sides), 768 / min(sides))
        if tokens := self._in_tiles(ceil(sides[0] * scale / 512) * ceil(sides[1] * scale / 512)):
            return tokens
        return 1120 if "gemini" in self._model.id else min(file.width * file.height / 750, 4784)

    def _in_tiles(self, tiles: int) -> int:
        """GPT-4o charges by the tile, and its mini model 33 times as many tokens."""
        if "gpt-4o-mini" in self._model.id:
            return 2833 + 5667 * tiles
        return 85 + 170 * tiles if "gpt-4o" in self._model.id else 0

    @cached_property
    def _reads_pdf(self) -> bool:
        model = self._model
        if model.settings.pdf is not None:
            return model.settings.pdf
        return model.identity.simulated or bool(listing_of(model).get("supports_pdf_input"))

    @cached_property
    def _limits(self) -> _Limits:
        return _LIMITS.get(provider_of(self._model.id).name, _Limits())
