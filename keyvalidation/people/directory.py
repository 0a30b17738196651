"""Finding, adding and listing people."""

import secrets
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.project import Project, actor, is_viewer
from keyvalidation.store.tables import Person, Role
from keyvalidation.wording import marked, quoted, suggestion

MAX_NAME_CHARACTERS = 100


@dataclass(frozen=True)
class ListedPerson:
    name: str
    role: str
    access: str  # active, revoked or no link
    simulated: bool

    @property
    def shown(self) -> str:
        return marked(self.name, self.simulated)


def list_people(project: Project) -> list[ListedPerson]:
    with project.read(Role.MAINTAINER) as session:
        return [
            _listing(person) for person in session.exec(select(Person).order_by(col(Person.id)))
        ]


def whoami(project: Project) -> Person:
    with project.read(role=None) as session:
        return signed_in_person(session)


def is_only_viewing(project: Project) -> bool:
    """Whether the actor is a viewer. Anyone who may not read the project at all is refused."""
    with project.read() as session:
        return is_viewer(session)


def signed_in_person(session: Session) -> Person:
    person = actor(session)
    assert person, "a transaction for anyone but a maintainer always has a person"
    return person


def display_names(session: Session) -> dict[int, str]:
    """Names by id, marked where the person is simulated."""
    return {person.id: person.shown for person in session.exec(select(Person))}


def person_named(session: Session, name: str) -> Person | None:
    wanted = name.strip().casefold()
    return next(
        (each for each in session.exec(select(Person)).all() if each.name.casefold() == wanted),
        None,
    )


def find_person(session: Session, name: str) -> Person:
    if person := person_named(session, name):
        return person
    close = suggestion(name, session.exec(select(Person.name)).all())
    raise AnswerkeyError(f"There is nobody named {quoted(name)}.{close}", code="no_such_person")


def new_person(session: Session, name: str, role: Role, simulated: bool) -> Person:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not "".join(name.split()).isprintable():
        raise AnswerkeyError(
            f"{quoted(name)} cannot be a name. Use 1 to {MAX_NAME_CHARACTERS} printable characters.",
            code="bad_name",
        )
    person = Person(name=name, role=role, handle=secrets.token_hex(8), simulated=simulated)
    session.add(person)
    session.flush()
    return person


def _listing(person: Person) -> ListedPerson:
    access = "active" if person.token_hash else "revoked" if person.revoked_at else "no link"
    return ListedPerson(person.name, person.role, access, person.simulated)
