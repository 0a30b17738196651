"""The example project."""

from keyvalidation.demo.project import open_demo
from keyvalidation.demo.story import tell_story

__all__ = ["open_demo", "tell_story"]
