"""What holds on every page: its answer comes first, it is accessible, and a viewer only reads."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from annotate.places import PLACES
from keyvalidation.labeling.tasks import list_tasks, task_traits
from keyvalidation.store.project import open_project
from support.accessibility import serious_faults
from support.app import App
from support.shell import answerkey
from support.widgets import settled

PAGES = [each for own in PLACES.values() for each in own]
# A list and the desks are their own answer.
WITHOUT_A_LEAD = {"overview", "rows", "adjudicate", "review", "decide"}
FOR_READING = (
    *("Download", "Next", "Previous", "See ", "Read the replies", "Compare two", "Results"),
    *("Find one", "Share"),
)


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("demo") / "project"
    links = answerkey("demo", root, "--no-serve", "--json").json["links"]
    viewer = answerkey("-C", root, "people", "add", "reader", "--role", "viewer", "--json").json
    with closing(App(root, browser)) as app:
        app.tokens = {
            role: link.rpartition("/")[2]
            for role, link in {**links, "viewer": viewer["link"]}.items()
        }
        yield app
        assert app.script_errors == []


@pytest.fixture
def demo(served):
    yield served
    served.close_pages()


def visit(page, app, pages):
    """Open each page, on the router or else on the first task that has it, and each of its tabs."""
    project = open_project(app.root)
    traits = {name: task_traits(project, name) for name in ["router", *list_tasks(project)]}
    for each in pages:
        task = next((name for name, own in traits.items() if each.applies(own)), "router")
        page.goto(f"{app.url}/{each.path.removeprefix('overview')}?task={task}")
        expect(page.locator("h2.ak-heading")).to_contain_text(each.title)
        settled(page)
        expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # widgets load their code late
        yield each
        for tab in page.get_by_role("tab").all()[1:]:
            tab.click()
            expect(tab).to_have_attribute("aria-selected", "true")
            settled(page)
            yield each


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_each_page_opens_on_its_answer_fits_its_window_and_is_accessible(demo, theme, width):
    page = demo.visitor(color_scheme=theme, viewport={"width": width, "height": 800})
    main = demo.join(demo.tokens["maintainer"], page).get_by_test_id("stMain")
    for each in visit(page, demo, PAGES):
        assert serious_faults(page) == [], each.title
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth + 1"), each.title
        expect(page.locator(".ak-notice.ak-error, [data-testid=stException]")).to_have_count(0)
        if each.path not in WITHOUT_A_LEAD and "tab=" not in page.url:
            expect(page.locator(".ak-answer").first, each.title).to_be_in_viewport()
    page.locator(".ak-answer").evaluate("answer => answer.style.opacity = 0.2")
    assert serious_faults(page)[0].startswith("color-contrast")  # so the check can fail


def test_a_viewer_is_offered_only_what_reads(demo):
    page = demo.join(demo.tokens["viewer"])
    main = page.get_by_test_id("stMain")
    for each in visit(page, demo, [each for each in PAGES if each.for_viewers]):
        expect(page.locator(".ak-notice.ak-error, [data-testid=stException]")).to_have_count(0)
        buttons = main.locator(":is(.stButton, .stFormSubmitButton, .stPopover) button p")
        offered = filter(None, buttons.all_inner_texts())
        assert [text for text in offered if not text.startswith(FOR_READING)] == [], each.title
        expect(main.locator("input[type=file], .ak-pick")).to_have_count(0)
    page.goto(f"{demo.url}/people")
    expect(page.locator("h2.ak-heading")).to_contain_text("Home")
    expect(page.locator(".st-key-places")).not_to_contain_text("Set up")
