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


def tables_of(ak):
    """Return the project's tables as text, with nothing packed. The rules of redaction are left out."""
    with ak.project.read() as session:
        return "\n".join(
            zlib.decompress(each).decode() if name == "compressed" and each else repr(each)
            for table in Table.metadata.sorted_tables
            for row in session.connection().execute(select(table))
            for name, each in row._mapping.items()
            if name != "redaction"
        )


def everything_in(ak):
    """Return the project's tables and the bytes of its files, as text."""
    files = [path.read_bytes() for path in ak.root.rglob("*") if path.is_file()]
    return tables_of(ak) + b"\n".join(files).decode(errors="replace")
