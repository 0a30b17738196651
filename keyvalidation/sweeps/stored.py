"""Replies in the database, under the hash of their request and their repeat number."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import insert
from sqlmodel import Session, col, select

from keyvalidation.models.completion import Completion
from keyvalidation.store.tables import Reply

Request = tuple[str, int]
Replies = Mapping[Request, tuple[str, str, Completion]]  # each with its model's id and its subject


@dataclass(frozen=True)
class Stored:
    id: int
    text: str


def find_stored(session: Session, requests: list[Request]) -> dict[Request, Stored]:
    query = select(Reply.request, Reply.repeat, Reply.id, Reply.text).where(
        col(Reply.request).in_({request for request, _ in requests})
    )
    return {
        (request, repeat): Stored(reply_id, text)
        for request, repeat, reply_id, text in session.exec(query)
    }


def store_replies(session: Session, replies: Replies) -> dict[Request, Stored]:
    known = find_stored(session, list(replies))  # another sweep may have made the same call
    fresh = [
        {name: value for name, value in vars(completion).items() if name != "is_stored"}
        | {"request": request[0], "repeat": request[1], "model": model, "subject": subject}
        for request, (model, subject, completion) in replies.items()
        if request not in known and not completion.is_stored
    ]
    if fresh:
        session.connection().execute(insert(Reply), fresh)
    return find_stored(session, list(replies))
