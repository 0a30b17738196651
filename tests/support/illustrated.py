"""Tasks whose items have attachments, and asking the served app for them."""

import json
import urllib.error
import urllib.request
from http.cookiejar import CookieJar

from sqlmodel import select

from keyvalidation.content.parts import attachments_of, with_attachments
from keyvalidation.media import admitted
from keyvalidation.store.attachments import attach_to_items
from keyvalidation.store.tables import Item
from keyvalidation.tasks.current import task_id_of


def add_illustrated(ak, name, rows, files):
    """Import rows, in whose texts <x> stands for files["x"], and sample them. Return each attachment."""
    ak("import", name, ak.file("items.jsonl", rows))
    taken = {own: admitted(data) for own, data in files.items()}
    data = {each.sha256: kept for each, kept in taken.values()}
    with ak.project.write() as session:
        for item in session.exec(select(Item).where(Item.task_id == task_id_of(session, name))):
            text = json.dumps(item.content)
            for own, (each, _) in taken.items():
                text = text.replace(f"<{own}>", each.mark)
            item.content = with_attachments(json.loads(text), [each for each, _ in taken.values()])
            held = [(item.id, each.sha256) for each in attachments_of(item.content)]
            attach_to_items(session, held, data.get)
    ak("sample", name, "--all")
    return {own: each for own, (each, _) in taken.items()}


def illustrated_task(ak, rows, files, *flags, name="t", kind="answer"):
    ak("task", "add", name, "--kind", kind, *flags)
    return add_illustrated(ak, name, rows, files)


class Client:
    """Plain HTTP with cookies of its own."""

    def __init__(self, app, token=None):
        self.url = app.url
        cookies = urllib.request.HTTPCookieProcessor(CookieJar())
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
        if token:
            assert self.get(f"join/{token}").status == 200

    def get(self, path, data=None):
        try:
            response = self._opener.open(f"{self.url}/{path}", data)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            response.body = response.read()
        return response

    def fetch(self, attachment, page=1, size="card"):
        return self.get(f"attachments/{attachment.sha256}/{page}/{size}")

    def sees(self, attachments):
        """Return the names of those that it is sent."""
        return {name for name, each in attachments.items() if self.fetch(each).status == 200}
