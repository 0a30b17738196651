"""A statement that the database refuses is no outage."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import text

from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.store.database import DatabaseFault
from support.shell import texts


def execute(ak, statement):
    with ak.project.write() as session:
        session.connection().execute(text(statement))


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO erasures VALUES ('a'), ('a')",
        "INSERT INTO erasures VALUES (NULL)",
        "SELECT nothing_here FROM erasures",
    ],
)
def test_a_refused_statement_is_called_a_fault(ak, statement):
    with pytest.raises(DatabaseFault, match="Trying again will not help") as raised:
        execute(ak, statement)
    assert "free space" not in str(raised.value)


@pytest.mark.both_databases
def test_a_label_that_the_database_refuses_holds_up_no_other(ak):
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    execute(ak, "CREATE UNIQUE INDEX one_of_each ON labels (value)")
    person = ak.annotator("first")
    saves = [
        Save(receipt=f"receipt-{place}", card=card.id, value=value, guideline=1)
        for place, (card, value) in enumerate(zip(person.deal(), ["yes", "yes", "no"], strict=True))
    ]
    result = save_labels(person.project, "t", saves)
    assert (result.saved, list(result.refused)) == (["receipt-0", "receipt-2"], ["receipt-1"])
    assert sorted(each["label"] for each in ak.exported()) == ["no", "yes"]


def test_the_workbench_reports_a_fault_and_does_not_send_it_again(ak, app):
    ak.task(texts(4), "--labels", "yes,no", kind="label")
    execute(ak, "CREATE UNIQUE INDEX one_of_each ON labels (value)")
    page, statuses = app.workbench(ak.token("first")), []
    page.on(
        "response", lambda each: each.url.endswith("/api/save") and statuses.append(each.status)
    )
    page.wait_for_timeout(450)
    page.keyboard.type("112", delay=100)
    expect(page.locator(".ak-banner")).to_contain_text("The database refused this")
    expect(page.locator(".ak-saving")).not_to_contain_text("waiting")
    assert set(statuses) == {200} and len(ak.exported()) == 2
