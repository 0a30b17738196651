"""Making a project, and serving it."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import DatabaseUrl, current_project
from keyvalidation.cli.output import terminal
from keyvalidation.labeling.team import first_maintainer
from keyvalidation.people.directory import list_people
from keyvalidation.projects.settings_file import with_database
from keyvalidation.reports.blocks import TextTable
from keyvalidation.reports.labels.labeling import invitation_text
from keyvalidation.store.address import LOOPBACK, address_of, remember_address
from keyvalidation.store.project import Project, create_project
from keyvalidation.store.settings import DEFAULT_PORT, TEMPLATE

commands = Commands()
Port = Annotated[int, Option("The port to listen on.", min=1, max=65535)]


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], database: DatabaseUrl = None
) -> None:
    """Make a project in a folder."""
    root = create_project(folder, with_database(TEMPLATE, database), database).root
    program = f"answerkey -C {shlex.quote(str(folder))}"
    terminal.show(
        {"path": root},
        f"Made a project in {root}.",
        f"Next: Drop a file on the app's first page. ({program} serve)",
        f"Or start from it here. ({program} start FILE)",
    )


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("answerkey-demo"),
    serve: Annotated[bool, Option("Start the app afterwards.", name="--serve/--no-serve")] = True,
    port: Port = DEFAULT_PORT,
) -> None:
    """Build an example project, with simulated annotators and models, and serve it."""
    from keyvalidation.demo.project import open_demo
    from keyvalidation.demo.story import demo_result
    from keyvalidation.reports.demo import tell_story

    if serve:
        _require_free(LOOPBACK, port)
    project, people = open_demo(folder, terminal.say)
    address = address_of(LOOPBACK, port)
    remember_address(project.root, address)
    links = {each.name: f"{address}/join/{each.token}" for each in people}
    terminal.show(
        {"path": project.root, "links": links},
        f"The demo is in {project.root}. Its inputs are generated or model-written, and its "
        "annotators and models are simulated.\n",
        *(tell_story(result) if (result := demo_result(project)) else ()),
        TextTable(["Sign in as", "Link"], list(links.items())),
        "Open each link in its own browser profile or private window.",
        "" if serve else f"Start the app with: answerkey -C {folder} serve --port {port}",
    )
    if serve:
        _start_app(project, LOOPBACK, port)


@commands.command(takes_json=False)
def serve(
    port: Port = DEFAULT_PORT,
    host: Annotated[str, Option("The address to listen on.")] = LOOPBACK,
) -> None:
    """Start the app for annotators and maintainers."""
    project = current_project().reached_at(address_of(host, port))
    _require_free(host, port)
    earlier = project.reached_at(None).address
    remember_address(project.root, address_of(host, port))
    if earlier != project.address and any(each.access == "active" for each in list_people(project)):
        terminal.say(
            f"Links made so far may start with {earlier}. Before opening one, change that to "
            f"{project.address}, or its token goes to whatever listens there."
        )
    if first := first_maintainer(project):
        terminal.say(invitation_text(first))
    terminal.say(
        "People sign in with their own links, from the People page or `answerkey people add`."
    )
    _start_app(project, host, port)


def _require_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, UnicodeError) as error:
        why = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise UsageError(
            f"Cannot listen on {host}, port {port} ({why}). Choose another with --port or --host."
        ) from error


def _start_app(project: Project, host: str, port: int) -> None:
    """The app is a process of its own, so that the core never imports Streamlit."""
    project.database.close()
    terminal.say(f"Serving on http://{host}:{port}{project.settings.base_path}. Ctrl-C stops it.")
    command = [sys.executable, "-P", "-m", "annotate", str(project.root), host, str(port)]
    if os.name == "posix":
        os.execv(sys.executable, command)
    raise typer.Exit(subprocess.call(command))
