import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect

from keyvalidation.errors import Denied
from keyvalidation.people.directory import whoami
from keyvalidation.people.signing_in import end_sign_in, sign_in
from keyvalidation.projects.jobs import JobEnding, latest_job, start_job
from support.app import App, go_to, wait_until
from support.oidc_provider import OidcProvider
from support.widgets import settled


def about_to_add_a_maintainer(page):
    go_to(page, "People")
    page.get_by_label("Name", exact=True).fill("intruder")
    page.get_by_text("maintainer", exact=True).last.click()
    settled(page)
    return page.get_by_role("button", name="Add", exact=True)


def names(ak):
    return [each["name"] for each in ak("people", "list") if each["name"] != "first-maintainer"]


def test_sign_out_ends_every_tab_of_that_browser_and_no_other_browser(ak, app):
    token = ak.token("lead", "maintainer")
    tab, elsewhere = app.join(token), app.join(token)
    assert token not in str(tab.context.cookies())
    add = about_to_add_a_maintainer(tab)
    other = app.join(token, tab.context.new_page())
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_text("Open your personal link")).to_be_visible()
    add.click()
    expect(tab.get_by_text("You have signed out")).to_be_visible()
    assert names(ak) == ["lead"]
    about_to_add_a_maintainer(elsewhere).click()
    wait_until(lambda: names(ak) == ["lead", "intruder"])


def test_another_tab_does_not_sign_in_again_by_the_provider_s_old_claims(ak, browser, monkeypatch):
    provider = OidcProvider("answerkey", "secret-of-the-test")
    provider.claims = {"email": "lead@example.org", "email_verified": True}
    with (ak.root / "answerkey.toml").open("a") as settings:
        settings.write(f'\n[oidc]\nissuer = "{provider.issuer}"\nclient_id = "answerkey"\n')
        settings.write('client_secret_env = "OIDC_SECRET"\n')
    monkeypatch.setenv("OIDC_SECRET", "secret-of-the-test")
    ak("people", "add", "lead", "--role", "maintainer", "--email", "lead@example.org")
    with closing(provider), closing(App(ak.root, browser)) as app:
        (tab := app.visitor()).goto(app.url)
        tab.get_by_role("button", name="Sign in with your organisation").click()
        add = about_to_add_a_maintainer(tab)
        (other := tab.context.new_page()).goto(app.url)
        other.get_by_role("button", name="Sign out").click()
        expect(other.get_by_role("button", name="Sign in with your organisation")).to_be_visible()
        add.click()
        expect(tab.get_by_role("button", name="Sign in with your organisation")).to_be_visible()
        assert names(ak) == ["lead"]


def browser_of(ak, token, before=""):
    return ak.project.in_browser(sign_in(ak.project.in_browser(before), token))


@pytest.mark.both_databases
def test_a_link_is_no_cookie_and_another_person_s_link_ends_the_first_sign_in(ak):
    token = ak.token("lead", "maintainer")
    first = browser_of(ak, token)
    assert whoami(browser_of(ak, ak.token("next"), first.token)).name == "next"
    for ended in (first, ak.project.in_browser(token)):
        with pytest.raises(Denied, match="signed out"):
            whoami(ended)
    with pytest.raises(Denied, match="not valid"):
        browser_of(ak, first.token)


def test_a_job_outlasts_sign_out_but_not_a_revoked_link(ak):
    page, signed_out = browser_of(ak, ak.token("lead", "maintainer")), threading.Event()

    def work(_):
        signed_out.wait()
        return JobEnding(whoami(page).name)

    start_job(page, "t", "vote", work)
    end_sign_in(ak.project.in_browser(page.token))
    signed_out.set()
    wait_until(lambda: latest_job(ak.project, "t", "vote").state != "running")
    assert latest_job(ak.project, "t", "vote").said == "lead"
    ak("people", "revoke", "lead")
    with pytest.raises(Denied):
        whoami(page)
