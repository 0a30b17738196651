"""Small images and PDFs, and items that hold them."""

import random
from io import BytesIO

from PIL import Image, ImageDraw
from sqlmodel import select

from keyvalidation.content.parts import attachments_of, with_attachments
from keyvalidation.media import admitted
from keyvalidation.store.attachments import attach_to_items
from keyvalidation.store.tables import Item


def drawing(seed, size=(320, 240)):
    """Coloured boxes, which differ for each seed."""
    chance, image = random.Random(seed), Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    for _ in range(12):
        left, top = chance.randrange(size[0]), chance.randrange(size[1])
        box = (left, top, left + size[0] // 4, top + size[1] // 4)
        pen.rectangle(box, fill=tuple(chance.randrange(256) for _ in range(3)))
    return image


def saved(image, kind="PNG", **options):
    image.save(data := BytesIO(), kind, **options)
    return data.getvalue()


def picture(seed, kind="PNG", size=(320, 240), **options):
    return saved(drawing(seed, size), kind, **options)


def document(seed, pages=3):
    first, *rest = (drawing(f"{seed} {page}", (300, 420)) for page in range(pages))
    return saved(first, "PDF", save_all=True, append_images=rest, creationDate=None, modDate=None)


def attach(project, name, *files, field="input"):
    """Add files to the end of a stored item's text."""
    taken = dict(map(admitted, files))
    with project.write() as session:
        item = session.exec(select(Item).where(Item.name == name)).one()
        text = "\n".join([item.content[field], *(each.mark for each in taken)])
        item.content = with_attachments(
            {**item.content, field: text}, [*attachments_of(item.content), *taken]
        )
        data = {each.sha256: kept for each, kept in taken.items()}
        attach_to_items(session, [(item.id, each) for each in data], data.get)
    return list(taken)


def pictured(ak, files, question="Which number is this?"):
    """Rows that differ only in their file. The key of each is its place in the list."""
    names = [f"file-{n}.{'pdf' if data[:4] == b'%PDF' else 'png'}" for n, data in enumerate(files)]
    return [
        {"id": f"p{n}", "input": question, "key": str(n), "image": ak.file(name, data).name}
        for n, (name, data) in enumerate(zip(names, files, strict=True))
    ]


def task_of(ak, rows, *flags, kind="answer"):
    ak("task", "add", "t", "--kind", kind, *flags or ("--annotators", 0))
    ak("import", "t", ak.file("items.jsonl", rows), "--image", "image")
    ak("sample", "t", "--all")


def recognising(files):
    """A simulated model that answers with the place of the file that it was sent."""
    return lambda call: f"ANSWER: {files.index(call.files[0]) if call.files else 0}"
