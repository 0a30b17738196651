"""Files in the forms that tables and logs give them, and a look at what an import kept."""

import base64
import zipfile

import pyarrow.parquet
from sqlmodel import select

from keyvalidation.content.parts import attachments_of
from keyvalidation.media import admitted
from keyvalidation.store.tables import AttachedFile
from support.media import document, picture

ONE, TWO, THREE = (picture(seed) for seed in range(3))
PDF = document(0)


def mark(data):
    return admitted(data)[0].mark


def b64(data):
    return base64.b64encode(data).decode()


def url(data, kind="image/png"):
    return f"data:{kind};base64,{b64(data)}"


def marks_of(item):
    return [each.mark for each in attachments_of(item.content)]


def kept_files(ak):
    with ak.project.read() as session:
        return set(session.exec(select(AttachedFile.data)))


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def parquet(rows, **options):
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(rows), out := pyarrow.BufferOutputStream(), **options
    )
    return out.getvalue().to_pybytes()
