"""A project folder, and the one door to its database, at which roles are enforced."""

import getpass
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, select

from keyvalidation.checks.types.own import own_checks
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.files import require_empty, write_whole
from keyvalidation.hashing import sha256
from keyvalidation.store import database, settings
from keyvalidation.store.address import last_address
from keyvalidation.store.database import Database
from keyvalidation.store.locks import WHOLE_PROJECT, Locks, whole_task
from keyvalidation.store.query_results import ProjectResults
from keyvalidation.store.schema import stored_revision
from keyvalidation.store.seats import note_open_seats
from keyvalidation.store.settings import Settings, read_settings
from keyvalidation.store.tables import Person, Role, Seat, SignIn, Task
from keyvalidation.store.upgrades import upgraded

SCRATCH_FOLDER = ".answerkey"
_PAUSE_SECONDS = 0.003
_BY_LINK = select(Person).where(Person.token_hash == bindparam("hashed"))
_BY_SIGN_IN = (
    select(Person)
    .join(SignIn)
    .where(SignIn.token_hash == bindparam("hashed"), SignIn.expires_at > bindparam("now"))
)
_FINDING = {False: _BY_LINK, True: _BY_SIGN_IN}  # by whether the actor is a browser
_LOCKING = {by: each.with_for_update(key_share=True, of=Person) for by, each in _FINDING.items()}


@dataclass(eq=False)
class Visit:
    """One request by a browser, or one drawing of its page."""

    as_of: float | None = None  # the moment at which its sign-in must have been good. None is now


@dataclass(frozen=True)
class Project:
    """A project as one actor may use it.

    With no token, the actor is whoever has the files, and counts as a maintainer. With one, each
    transaction checks the token and the role afresh, so revoking a link takes effect at once.
    Unless its use case says otherwise, a reading transaction is for viewers and maintainers, and
    a writing one is for maintainers.
    """

    root: Path
    database: Database
    token: str | None = field(default=None, repr=False)
    origin: str | None = None  # the address at which the actor's browser reached the app
    handle: str | None = None  # of the person for whom the actor's page was opened
    visit: Visit | None = None  # if so, the token is a sign-in's, and otherwise a personal link's
    joined: Session | None = None

    def __post_init__(self) -> None:
        use_checks_of(self.root)

    @property
    def settings(self) -> Settings:
        return _settings_in(self.root)

    @property
    def address(self) -> str:
        """What personal links start with."""
        return self.settings.public_url or self.origin or last_address(self.root)

    def reached_at(self, origin: str | None) -> "Project":
        return replace(self, origin=origin)

    def signed_in(self, token: str) -> "Project":
        """Return the project as the owner of this personal link may use it."""
        return replace(self, token=token, visit=None)

    def in_browser(self, cookie: str) -> "Project":
        return replace(self, token=cookie, visit=Visit())

    def outlast_sign_in(self) -> None:
        """Let work that has begun go on after its person signs out. Revoking their link still ends it."""
        if self.visit:
            self.visit.as_of = time.time()

    def within(self, session: Session) -> "Project":
        """Return a project whose use cases join this open transaction, and commit nothing."""
        return replace(self, joined=session)

    @contextmanager
    def read(self, role: Role | None = Role.VIEWER) -> Iterator[Session]:
        """A read that leads to a model call, or shows more than results and dev rows, names its role."""
        with nullcontext(self.joined) if self.joined else self.database.read() as session:
            self._admit(session, role)
            yield session

    @contextmanager
    def write(
        self, locks: Locks = WHOLE_PROJECT, role: Role = Role.MAINTAINER
    ) -> Iterator[Session]:
        """An annotator's transactions go one at a time, so that their tabs keep apart."""
        with nullcontext(self.joined) if self.joined else self.database.write(locks) as session:
            self._admit(session, role, _LOCKING if role == Role.ANNOTATOR else _FINDING)
            if locks == WHOLE_PROJECT:
                note_open_seats(session)
            yield session

    @contextmanager
    def write_task(self, name: str) -> Iterator[Session]:
        """A transaction that changes one task, and nothing that tasks share."""
        with self.write(whole_task(name)) as session:
            note_open_seats(session, name)
            yield session

    @contextmanager
    def write_batch(self, locks: Locks, role: Role = Role.MAINTAINER) -> Iterator[Session]:
        """One of many short transactions. A pause follows, in which a waiting writer gets its turn."""
        with self.write(locks, role) as session:
            yield session
        time.sleep(_PAUSE_SECONDS)

    def derive(self, locks: Locks) -> AbstractContextManager[Session]:
        """A short transaction that stores only what follows from the record, so any reader may open it."""
        return self.write_batch(locks, Role.VIEWER)

    def join(self, session: Session, role: Role | None) -> Person:
        """Admit this actor to a writing transaction that another has opened."""
        self._admit(session, role, _LOCKING)
        person: Person = session.info["person"]
        return person

    def _admit(
        self, session: Session, role: Role | None, queries: Mapping[bool, Any] = _FINDING
    ) -> None:
        if self.token is None and role in (Role.MAINTAINER, Role.VIEWER):
            return
        now = (self.visit and self.visit.as_of) or time.time()
        asked = {"hashed": hash_token(self.token or ""), "now": now}
        person = session.exec(queries[bool(self.visit)], params=asked).first()
        if person is None and self.visit:
            raise Denied(
                "You have signed out, or your link was revoked. Open your own link again.",
                code="bad_link",
            )
        if person is None:
            raise Denied(
                "This link is not valid, or was revoked. Ask a maintainer for a new one.",
                code="bad_link",
            )
        if self.handle not in (None, person.handle):
            raise Denied(
                "This browser is now signed in as someone else. Open your own link again.",
                code="other_person",
            )
        if role and not _may_act_as(session, person, role):
            who = "maintainers and viewers" if role == Role.VIEWER else f"{role}s"
            raise Denied(f"Only {who} may do this.", code="wrong_role")
        # A maintainer who reads is still a maintainer, to whom a task may be closed.
        session.info["person"] = person
        session.info["role"] = Role(person.role) if role == Role.VIEWER else role


def _may_act_as(session: Session, person: Person, role: Role) -> bool:
    if person.role != Role.MAINTAINER or role != Role.ANNOTATOR:
        return person.role in (role, Role.MAINTAINER)
    return bool(session.exec(select(Seat.task_id).where(Seat.person_id == person.id)).first())


def _settings_in(root: Path) -> Settings:
    path = root / settings.FILE_NAME
    return read_settings(path) if path.exists() else Settings()


def use_checks_of(root: Path | None) -> None:
    """Let checks name the functions of this project, or else of the working directory's."""
    if root := root or _find_root(None):
        own_checks.use(root, lambda: _settings_in(root).checks)


def hash_token(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough to make a stolen table useless."""
    return sha256(token.encode())


def actor(session: Session) -> Person | None:
    """Return the person who opened the transaction, or None at the command line."""
    person: Person | None = session.info.get("person")
    return person


def act_as(session: Session, person: Person) -> None:
    """In a transaction that several people have joined, say whose work follows."""
    session.info["person"] = person


def is_viewer(session: Session) -> bool:
    person = actor(session)
    return person is not None and person.role == Role.VIEWER


def actor_name(session: Session) -> str:
    """A viewer has no name in the record, so no use in the ledger is theirs, not even an earlier one."""
    if person := actor(session):
        return "" if is_viewer(session) else person.name
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "command line"


def create_project(root: Path, text: str = settings.TEMPLATE, url: str | None = None) -> Project:
    """Make a project in `root`. Settings that are already there are kept.

    If the database at `url` holds a project, this folder becomes one more way in to it.
    """
    root = root.absolute()
    has_settings = (root / settings.FILE_NAME).exists()
    named = read_settings(root / settings.FILE_NAME).database if has_settings else url
    if has_settings and (url not in (None, named) or _is_set_up(root, named)):
        raise AnswerkeyError(
            f"{root} is already a project.", code="project_exists", folder=str(root)
        )
    project = Project(root, _database(root, named, may_be_new=True))
    if not has_settings:
        write_whole(root / settings.FILE_NAME, text.encode())
    return project


def _is_set_up(root: Path, url: str | None) -> bool:
    if url is None:
        return (root / database.FILE_NAME).exists()
    with closing(Database(url)) as found, found.read() as session:
        return stored_revision(session.connection(), url) is not None


def open_project(folder: Path | None) -> Project:
    """The project in `folder`; with none given, the one that holds the working directory."""
    root = _find_root(folder)
    if root is None:
        raise AnswerkeyError(
            f"{folder or Path.cwd()} is not a project: it has no {settings.FILE_NAME}.",
            code="no_project",
        )
    if not _has_database(root):
        raise AnswerkeyError(
            f"{root}: the project's {database.FILE_NAME} is missing.",
            code="no_database",
            folder=str(root),
        )
    return Project(root, _database(root, read_settings(root / settings.FILE_NAME).database))


def project_or_scratch(folder: Path | None) -> Project:
    """The runner's project. Where there is no project database, replies are kept in .answerkey/."""
    root = _find_root(folder)
    if root and _has_database(root):
        return open_project(root)
    root = root or (folder or Path.cwd()).absolute()
    return Project(root, _database(root / SCRATCH_FOLDER, None, may_be_new=True))


@contextmanager
def project_or_new(folder: Path | None, otherwise: Path) -> Iterator[Project]:
    """The project in `folder` or the working directory, or else one in `otherwise`.

    Settings with no database beside them are copied there. A project that is made here goes again
    if the block fails before it has a task.
    """
    root = _find_root(folder)
    if root and _has_database(root):
        yield open_project(root)
        return
    place = folder if folder and not root else otherwise
    text = (root / settings.FILE_NAME).read_bytes() if root else None
    if is_new := not (place / settings.FILE_NAME).exists():
        require_empty(place)
    was_there = place.exists()
    if text is not None:
        write_whole(place / settings.FILE_NAME, text)
    project = create_project(place) if is_new else open_project(place)
    try:
        yield project
    except BaseException:
        with project.read() as session:
            is_unused = is_new and not session.exec(select(Task.id)).first()
        if is_unused:
            project.database.close()
            shutil.rmtree(place)
            if was_there:
                place.mkdir()
        raise


@contextmanager
def temporary_project(settings_from: Path | None = None) -> Iterator[Project]:
    """An empty database that lasts as long as the block, with the settings of that folder or this."""
    with (
        tempfile.TemporaryDirectory() as name,
        closing(_database(Path(name), None, may_be_new=True)) as found,
    ):
        yield Project(_find_root(settings_from) or Path(name), found)


def existing_project(folder: Path | None, otherwise: Path) -> Project | None:
    """What `project_or_new` would give, if that has been made already."""
    roots = (root for each in (folder, otherwise) if (root := _find_root(each)))
    return next((open_project(root) for root in roots if _has_database(root)), None)


def _has_database(root: Path) -> bool:
    return (
        bool(read_settings(root / settings.FILE_NAME).database)
        or (root / database.FILE_NAME).exists()
    )


def _find_root(folder: Path | None) -> Path | None:
    for root in [folder.absolute()] if folder else [Path.cwd(), *Path.cwd().parents]:
        if (root / settings.FILE_NAME).is_file():
            return root
    return None


def _database(folder: Path, url: str | None, may_be_new: bool = False) -> Database:
    found = Database(url or folder / database.FILE_NAME)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AnswerkeyError(
            f"{folder}: cannot be made a folder ({error.strerror}). Choose another place.",
            code="unwritable",
        ) from error
    ProjectResults(found := upgraded(found, folder, may_be_new))
    return found
