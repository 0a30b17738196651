"""Rows with pictures, for the benchmarks of faults."""

from base64 import b64encode
from hashlib import sha256
from itertools import count

from sqlmodel import select

from keyvalidation.content.parts import attachments_of
from keyvalidation.store.tables import AttachedFile, FileHolder, Item
from support.media import picture

_seeds = count()


def with_pictures(rows):
    drawn = (b64encode(picture(next(_seeds))).decode() for _ in rows)
    return [
        row | {"image": f"data:image/png;base64,{data}"}
        for row, data in zip(rows, drawn, strict=True)
    ]


def require_pictures(ak):
    """See that each item holds the whole bytes of every picture that it names, and count those."""
    with ak.project.read() as session:
        named = {
            (item, each.sha256)
            for item, content in session.exec(select(Item.id, Item.content))
            for each in attachments_of(content)
        }
        held = set(map(tuple, session.exec(select(FileHolder.item_id, FileHolder.sha256))))
        stored = {sha256(data).hexdigest() for data in session.exec(select(AttachedFile.data))}
    assert named and named <= held and {each for _, each in named} <= stored
    return len(named)
