import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from support.app import App, expect_saved, free_port, go_to, wait_until
from support.oidc_provider import OidcProvider
from support.shell import texts
from support.widgets import upload

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


@contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def with_settings(ak, text):
    path = ak.root / "answerkey.toml"
    path.write_text(
        f"{text}\n{path.read_text()}" if "[" not in text else f"{path.read_text()}\n{text}"
    )


def documented_proxy(folder, port, app_port):
    """The configuration in docs/deploying.md, with this test's ports and certificate."""
    certificate = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=127.0.0.1",
    ]
    subprocess.run(
        [*certificate, "-keyout", "key.pem", "-out", "cert.pem"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    (site,) = re.findall(
        r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text("utf-8"), re.DOTALL
    )
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{app_port}")
    site = re.sub(r".*:8502.*\n", "", site).replace("/etc/tls", str(folder))
    paths = "".join(
        f"{name}_temp_path {folder};"
        for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    text = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    text += f"http {{ access_log off; {paths} {site} }}"
    (folder / "nginx.conf").write_text(text)
    return [NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]


@pytest.mark.skipif(not NGINX, reason="nginx is needed: install it (`apt install nginx-light`).")
def test_behind_a_tls_proxy_under_a_sub_path(ak, browser):
    port = free_port()
    public = f"https://127.0.0.1:{port}/evals"
    with_settings(ak, f'public_url = "{public}"')
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    link, lead = (
        ak("people", "add", "first")["link"],
        ak("people", "add", "lead", "--role", "maintainer")["link"],
    )
    with (
        closing(App(ak.root, browser, path="/evals")) as app,
        running(documented_proxy(ak.folder, port, app.port)),
    ):
        page = app.visitor(ignore_https_errors=True)
        wait_until(lambda: (ak.folder / "pid").exists())
        page.goto(link)
        expect(page.locator(".ak-panel").first).to_be_visible()
        page.keyboard.press("1")
        expect(page.locator(".ak-progress")).to_contain_text("1 done")
        expect_saved(page)
        (cookie,) = [
            each for each in page.context.cookies() if each["name"].startswith("answerkey")
        ]
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (
            True,
            True,
            "Lax",
            "/evals/",
        )
        with httpx.Client(
            verify=False, trust_env=False, cookies={cookie["name"]: cookie["value"]}
        ) as client:
            assert client.get(f"{public}/health").text == "ok"
            for origin in ("https://other.example", f"http://127.0.0.1:{port}", "null"):
                refused = client.post(f"{public}/api/tasks", json={}, headers={"Origin": origin})
                assert (refused.status_code, refused.text) == (
                    403,
                    "Other sites cannot use this app.",
                )
        page.goto(lead)
        go_to(page, "Files")
        page.reload()
        upload(page, ak.file("d.csv", [("item", "label"), ("m1", "no")]), "Import decisions")
        page.get_by_role("button", name="Import these decisions").click()
        page.get_by_role("button", name="Yes, go ahead").click()
        expect(page.get_by_text("Resolved 1 row")).to_be_visible()
        assert app.script_errors == [] and len(ak.exported()) == 1


def test_links_name_the_port_on_which_the_app_is_served(ak, browser):
    early = ak("people", "add", "lead", "--role", "maintainer")["link"]
    with closing(App(ak.root, browser)) as one, closing(App(ak.root, browser)) as other:
        assert ak("people", "add", "first")["link"].startswith(f"{other.url}/join/")
        page = one.join(early.rpartition("/")[2])
        go_to(page, "People")
        page.get_by_role("button", name="Reissue the link").click()
        expect(page.get_by_test_id("stCode")).to_contain_text(f"{one.url}/join/")
        said = one.process.stdout.readline()
        assert "may start with http://127.0.0.1:8501" in said and f"that to {one.url}" in said


@pytest.mark.parametrize("claim", ["email_verified", "xms_edov"])
def test_oidc_signs_in_only_known_people_until_they_are_revoked(ak, browser, monkeypatch, claim):
    provider = OidcProvider("answerkey", "secret-of-the-test")
    section = f'[oidc]\nissuer = "{provider.issuer}"\nclient_id = "answerkey"\n'
    section += 'verified_by = "xms_edov"\n' if claim == "xms_edov" else ""
    with_settings(ak, section + 'client_secret_env = "OIDC_SECRET"')
    monkeypatch.setenv("OIDC_SECRET", "secret-of-the-test")
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    ak("people", "add", "first", "--email", "First@example.org")
    with closing(provider), closing(App(ak.root, browser)) as app:

        def sign_in(email, verified):
            provider.claims = {"email": email, claim: verified}
            page = app.visitor()
            page.goto(app.url)
            page.get_by_role("button", name="Sign in with your organisation").click()
            return page

        expect(sign_in("other@example.org", True).get_by_role("alert")).to_contain_text(
            "Nobody in this project"
        )
        expect(sign_in("first@example.org", False).get_by_role("alert")).to_contain_text(
            "not verified"
        )
        page = sign_in("first@example.org", True)
        expect(page.locator(".ak-panel").first).to_be_visible()
        page.keyboard.press("1")
        wait_until(lambda: [row["annotator"] for row in ak.exported()] == ["first"])
        ak("people", "revoke", "first")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("Nobody in this project")
