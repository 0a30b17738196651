"""Asking before an action that changes much, and stopping one that takes long."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from annotate import widgets

_STOPPED = "work that was stopped"


def confirmed(label: str, plan: Callable[[], str], about: object, disabled: bool = False) -> bool:
    """Draw a button that first says what it would do."""
    is_asked = st.button(label, key=f"button {label} {about}", disabled=disabled)
    return agreed(is_asked, plan, (label, about))


def agreed(is_asked: bool, plan: Callable[[], str], about: object) -> bool:
    """Say the plan, and ask. If it has changed by the answer, ask again. An empty one needs no answer."""
    name = f"asking {about}"
    if is_asked:
        st.session_state[name] = ""
    if (told := st.session_state.pop(name, None)) is None:
        return False
    if not (said := plan()):
        return True
    widgets.notice(said, "warning")
    with st.container(horizontal=True):
        yes = st.button("Yes, go ahead", key=f"yes {name}", type="primary")
        if st.button("Cancel", key=f"no {name}"):
            st.rerun()
    if yes and said == told:
        return True
    st.session_state[name] = said
    return False


@dataclass
class _Work:
    if_stopped: str
    has_ended: threading.Event = field(default_factory=threading.Event)
    is_done: bool = False


@contextmanager
def stoppable(
    line: Callable[[int], str], total: int | None = None, if_stopped: str = "Nothing was changed."
) -> Iterator[Callable[[int], None]]:
    """Progress and a Stop button, for work that ends whole or not at all.

    Any click starts the page again, and Streamlit then raises an exception from the progress function.
    """
    work, place = _Work(if_stopped), st.empty()
    with place.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Stop", key="stop the work", on_click=st.session_state.update, args=({_STOPPED: work},)
        )
        shown = st.empty()

    def progress(done: int) -> None:
        if total:
            shown.progress(min(done / total, 1.0), line(done))
        else:
            shown.text(line(done))

    try:
        progress(0)
        yield progress
        work.is_done = True
    except Exception:
        place.empty()
        raise
    finally:
        work.has_ended.set()
    place.empty()


def was_stopped() -> bool:
    """Say how work that was told to stop has ended. It may have been past stopping."""
    if not (work := st.session_state.pop(_STOPPED, None)):
        return False
    work.has_ended.wait()
    if work.is_done:
        widgets.notice("It was too late to stop: the work is done.", "warning")
    else:
        widgets.notice(f"Stopped. {work.if_stopped}")
    return True
