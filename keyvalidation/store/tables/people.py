"""People, the rows that they are given, and the history."""

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field

from keyvalidation.store.tables.base import (
    IDS_NEVER_REUSED,
    Table,
    id_field,
    now_field,
    part_of,
)
from keyvalidation.wording import marked


class Person(Table, table=True):
    __tablename__ = "people"

    id: int = id_field()
    name: str = Field(unique=True)
    role: str
    handle: str = Field(unique=True)  # random; names this person's unsaved labels in a browser
    token_hash: str | None = Field(default=None, unique=True)
    email: str | None = Field(default=None, unique=True)  # for OIDC
    simulated: bool = False
    has_looked: bool = False  # they may have seen whatever was open to them
    revoked_at: float | None = None
    created_at: float = now_field()

    @property
    def shown(self) -> str:
        return marked(self.name, self.simulated)


class SignIn(Table, table=True):
    """What a browser's cookie holds. Signing out makes it expire."""

    __tablename__ = "sign_ins"

    token_hash: str = Field(primary_key=True)
    person_id: int = Field(foreign_key="people.id")
    expires_at: float


class Exclusion(Table, table=True):
    __tablename__ = "exclusions"

    task_id: int = part_of("tasks.id", primary_key=True)
    person_id: int = Field(foreign_key="people.id", primary_key=True)
    reason: str
    created_at: float = now_field()


class Assignment(Table, table=True):
    """A row given to a person. It holds a place until `held_until`, and stays on record after."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("item_id", "round", "person_id"),
        Index(None, "person_id", "held_until"),
        IDS_NEVER_REUSED,
    )

    id: int = id_field()
    item_id: int = part_of("items.id")
    person_id: int = Field(foreign_key="people.id")
    round: int
    swapped: bool
    held_until: float
    reviews: str | None = None  # a colleague's value, which is shown in place of the form


class Event(Table, table=True):
    __tablename__ = "history"

    id: int = id_field()
    task: str | None = Field(default=None, index=True)
    who: str
    action: str = Field(index=True)
    what: str
    created_at: float = now_field()
