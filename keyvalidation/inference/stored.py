"""Replies in the database, under the hash of their request and their repeat number."""

import time
from collections.abc import Container, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.inference.completion import UNANSWERED, Completion
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.store.database import batches, insert_many
from keyvalidation.store.engines import json_text
from keyvalidation.store.project import Project
from keyvalidation.store.tables import FileHolder, Judgement, Reply, Vote

_FIGURES = ("input_tokens", "output_tokens", "cached_tokens", "cost", "seconds")
_COLUMNS = ("request", "repeat", "model", "subject", "text", "ending", "response", "created_at")
_figures_of = attrgetter(*_FIGURES)
_FINDING = select(Reply.request, Reply.repeat, Reply.id, Reply.text, Reply.ending).where(  # type: ignore[call-overload]
    col(Reply.request).in_(bindparam("requests", expanding=True))
)
ReplyKey = tuple[str, int]
Replies = Mapping[ReplyKey, tuple[str, str, Completion]]  # each with its model's id and its subject


class StoredReply(NamedTuple):
    id: int
    text: str
    ending: str

    def serves(self, responder: Responder) -> bool:
        """A rejection costs nothing and may not last, so it never stands in for a call."""
        is_open = self.ending == "rejected" or (self.ending == "empty" and responder.owes_text)
        return responder.immediate or not is_open


def find_stored(session: Session, keys: list[ReplyKey]) -> dict[ReplyKey, StoredReply]:
    found = session.connection().execute(_FINDING, {"requests": list({key for key, _ in keys})})
    return {(key, repeat): StoredReply(*reply) for key, repeat, *reply in found.all()}


def has_seen_files(session: Session, model_id: str) -> bool:
    """Whether a model has voted on or judged an item with attachments. Later sweeps leave those out."""
    answers = select(Reply.id).where(Reply.model == model_id, col(Reply.ending).not_in(UNANSWERED))
    with_files = select(FileHolder.item_id)
    queries = (
        answers.join(table, col(table.reply_id) == Reply.id).where(
            col(table.item_id).in_(with_files)
        )
        for table in (Vote, Judgement)
    )
    return any(session.exec(query.limit(1)).first() for query in queries)


def with_stored(
    project: Project, responder: Responder, requests: Iterable[ModelRequest]
) -> Iterator[tuple[ModelRequest, ReplyKey, StoredReply | None]]:
    """Yield each request with its key, and its reply if that is stored."""
    for batch in batches(requests, 500):
        keys = [(responder.fingerprint(each), each.repeat) for each in batch]
        with project.read() as session:
            stored = find_stored(session, keys)
        for request, key in zip(batch, keys, strict=True):
            reply = stored.get(key)
            yield request, key, reply if reply and reply.serves(responder) else None


def store_replies(
    session: Session, replies: Replies, erased: Container[str]
) -> dict[ReplyKey, StoredReply]:
    """Store replies. One takes the place of an empty reply or a rejection, but of no other."""
    called = [key for key, (*_, each) in replies.items() if each.seconds is not None]
    found, fresh = find_stored(session, called) if called else {}, []
    now = time.time()
    for key, (model, subject, completion) in sorted(replies.items()):
        if completion.is_stored or subject in erased:
            continue
        ending, response = completion.ending, completion.response
        if earlier := found.get(key):
            endings = (earlier.ending, completion.ending)
            if endings == ("empty", "empty"):
                if not completion.response:  # an application's, for which that is an answer
                    continue
                ending = "twice empty"
            if earlier.ending in ("empty", "rejected") and endings != ("rejected", "rejected"):
                _retire(session, earlier.id)
        sent = None if response is None else json_text(response)
        said = (completion.text, ending, sent, now)
        fresh.append((*key, model, subject, *said, *_figures_of(completion)))
    # Another sweep may have made the same call. Then its reply stands.
    insert_many(session.connection(), Reply.__tablename__, _COLUMNS + _FIGURES, fresh, "DO NOTHING")
    return find_stored(session, list(replies))


def _retire(session: Session, reply_id: int) -> None:
    """No request finds the reply again. It stays, since a score or a vote may refer to it."""
    named = update(Reply).where(col(Reply.id) == reply_id)
    session.exec(named.values(request=f"retired {reply_id}"))
