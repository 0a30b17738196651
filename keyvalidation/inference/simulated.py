"""Simulated models, which LiteLLM calls as the provider `simulated/`. The demo uses them.

Such a model takes the parameters `script`, a JSON file, `accuracy` and `hard_accuracy` (see
`script.py`), `instead`, which maps an answer to the one given in its place, and `styles`, in each
of which {} stands for its answer.
"""

import json
from base64 import b64decode
from functools import lru_cache
from pathlib import Path
from typing import Any

import litellm
from litellm.llms.custom_llm import CustomLLM, CustomLLMError
from litellm.types.utils import ModelResponse

from keyvalidation.content.parts import Attachment
from keyvalidation.hashing import sha256, stable_hash
from keyvalidation.inference.catalog import SIMULATED
from keyvalidation.inference.script import scripted_answer

_CHARACTERS_PER_TOKEN = 4


class _Simulation(CustomLLM):
    def completion(self, *_: Any, **call: Any) -> ModelResponse:
        prompt = "\n".join(_read_out(message["content"]) for message in call["messages"])
        parameters = call["optional_params"]
        try:
            script = _read(str(parameters["script"]))
        except (KeyError, OSError, ValueError) as error:
            raise CustomLLMError(404, "a simulated model needs a readable script") from error
        accuracy = float(parameters.get("accuracy", 1))
        hard = float(parameters.get("hard_accuracy", accuracy))
        answer = scripted_answer(call["model"], prompt, script, accuracy, hard)
        answer = parameters.get("instead", {}).get(answer, answer)
        styles = parameters.get("styles") or ["ANSWER: {}"]
        style = str(styles[stable_hash(call["model"], prompt) % len(styles)])
        text = "This reply is simulated.\n" + style.replace("{}", answer)
        given, written = (len(each) // _CHARACTERS_PER_TOKEN + 1 for each in (prompt, text))
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        used = {
            "prompt_tokens": given,
            "completion_tokens": written,
            "total_tokens": given + written,
        }
        return ModelResponse(model=call["model"], choices=[choice], usage=used)


def _read_out(content: Any) -> str:
    """A file reads as its mark, so a script can tell which one was sent."""
    texts = []
    for part in content if isinstance(content, list) else [{"text": content}]:
        if url := part.get("image_url", {}).get("url") or part.get("file", {}).get("file_data"):
            media_type, _, data = url.removeprefix("data:").partition(";base64,")
            texts.append(Attachment(sha256(b64decode(data)), media_type, 0, 0, 0).mark)
        else:
            texts.append(str(part.get("text")))
    return "".join(texts)


def register() -> None:
    """Add the simulated models to LiteLLM, as a provider."""
    litellm.custom_provider_map.append({"provider": SIMULATED, "custom_handler": _Simulation()})
    litellm.utils.custom_llm_setup()  # type: ignore[no-untyped-call]


@lru_cache(maxsize=4)
def _read(path: str) -> list[dict[str, Any]]:
    return list(json.loads(Path(path).read_bytes()))
