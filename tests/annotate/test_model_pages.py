"""What the pages let a maintainer send, and to which server."""

from playwright.sync_api import expect

from support.app import go_to
from support.shell import sums
from support.widgets import choose


def test_the_models_page_sends_a_key_only_to_its_own_server(ak, app, server):
    ak.models(server.url, "m", extra='api_key_env = "TEAM_KEY"')
    page = app.join(ak.token("lead", "maintainer"))
    go_to(page, "Models")
    choose(page, "Provider", "Your own server, in OpenAI's format")
    page.get_by_label("Model name").fill("new")
    page.keyboard.press("Enter")
    choose(page, "Variable that holds its API key", "TEAM_KEY")
    for address, said in (
        (f"{server.origin}/elsewhere/v1", "may send a key to another server"),
        (server.url, "Saved new"),
    ):
        assert list(ak.project.settings.models) == ["m"]
        page.get_by_label("Its server's address").fill(address)
        page.get_by_role("button", name="Add it, and try it").click()
        expect(page.get_by_text(said)).to_be_visible()
    assert ak.project.settings.models["new"].api_key_env == "TEAM_KEY"


def test_a_pages_forecast_names_the_server(ak, app, server):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "m")
    page = app.join(ak.token("lead", "maintainer"))
    for title, label in (("Run", "Models"), ("Contamination", "A model to test")):
        go_to(page, title)
        if title != "Run":  # which starts with the only model that it can offer
            choose(page, label, "m")
        page.get_by_role("button", name="Show a prompt and the cost").click()
        expect(page.get_by_text(f"Rows would go to {server.origin}, for m.")).to_be_visible()
    assert server.calls == []
