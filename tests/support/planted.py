"""Invented secrets. They are put together here, so that no scanner takes this file for a leak."""

import base64
import zlib

from sqlalchemy import select

from keyvalidation.store.tables import Table

API_KEY = "sk-" + "proj-" + "a1B2c3D4" * 4
CARD = " ".join(["4111"] + ["1111"] * 3)
BARE_CARD = "5555" * 3 + "4444"
PASSWORD = "hunter" + "2!x"
BASIC = base64.b64encode(b"ann:" + PASSWORD.encode()).decode()
TOKEN = "mF9" + "b5f41JqM" * 3
KEY_BODY = "MIIEvQ" + "IBADANBgkq" * 5


def private_key(name="RSA ", is_cut=False):
    begin, end = (f"-----{word} {name}PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
    return "\n".join([begin, KEY_BODY, KEY_BODY, *([] if is_cut else ["Ab==", end])])


def everything_in(ak):
    """Return all that the project holds, as text: its files, and its tables with nothing packed."""
    parts = [path.read_bytes() for path in ak.root.rglob("*") if path.is_file()]
    with ak.project.read() as session:
        for table in Table.metadata.sorted_tables:
            for row in session.connection().execute(select(table)):
                parts += [
                    zlib.decompress(each) if isinstance(each, bytes) else repr(each).encode()
                    for each in row
                ]
    return b"\n".join(parts).decode(errors="replace")
