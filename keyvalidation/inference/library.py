"""Loading LiteLLM."""

import gc
import logging
import os
import warnings
from functools import cache
from typing import Any

_ENVIRONMENT = {
    # Without these it fetches its prices, Anthropic's headers and tokenizers from the web.
    "LITELLM_OFFLINE_MODE": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",  # otherwise it loads any .env nearby
}


@cache
def load_library() -> Any:
    """Import LiteLLM, which takes seconds, and keep it from contacting anything but the models."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import litellm

    from keyvalidation.inference.simulated import register

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # its messages can hold keys
    warnings.filterwarnings("ignore", module="pydantic")  # about LiteLLM's own types
    register()
    gc.freeze()  # or each full collection walks its million objects, and stalls every call
    return litellm
