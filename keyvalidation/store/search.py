"""The index of items' words: FTS5 on SQLite, and a GIN index on PostgreSQL.

Words are found here and not by the database, so that both find the same. The index is derived:
searches fill it bit by bit, and it is in no backup. An entry whose item has gone is
harmless, since an id is never used again.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Integer, column, table, text
from sqlmodel import Session, delete

from keyvalidation.store.engines import is_postgres
from keyvalidation.store.tables import SearchProgress

INDEX = table("search_index", column("rowid", Integer))
_SHORTEST_BEGINNING = 3  # letters. A shorter word must match whole
_LONGEST_WORD = 60
_MOST_WORDS = 20_000  # distinct ones of one item; PostgreSQL's entry holds 1 MB
# Scripts that are written without spaces are indexed by each character and each pair of them.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")


def plain_form(given: str) -> str:
    """The text without case, accents or full-width forms."""
    if given.isascii():
        return given.lower()
    return unicodedata.normalize(
        "NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", given))
    ).casefold()


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def entry_for(task_id: int, *values: object) -> str:
    """The words of these JSON values, and one that stands for the task."""
    words = [f"§{task_id}"]
    for run, word in _WORD.findall(plain_form(" ".join(_texts_in(list(values))))):
        words += [*run, *_pairs(run)] if run else [word[:_LONGEST_WORD]]
    return " ".join(list(dict.fromkeys(words))[:_MOST_WORDS])


def add_entries(session: Session, entries: Sequence[tuple[int, str]]) -> None:
    connection = session.connection()
    values = (
        "%s, array_to_tsvector(string_to_array(%s, ' '))" if is_postgres(connection) else "?, ?"
    )
    connection.exec_driver_sql(
        f"INSERT INTO search_index (rowid, words) VALUES ({values})", list(entries)
    )


def remove_entry(session: Session, item_id: int, entry: str) -> None:
    """FTS5 keeps no copy of an entry, so it must be told what that was."""
    connection = session.connection()
    statement = (
        "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', :id, :words)"
    )
    if is_postgres(connection):
        statement = "DELETE FROM search_index WHERE rowid = :id"
    connection.execute(text(statement), {"id": item_id, "words": entry})


def clear_index(session: Session) -> None:
    connection = session.connection()
    connection.exec_driver_sql(
        "DELETE FROM search_index"
        if is_postgres(connection)
        else "INSERT INTO search_index (search_index) VALUES ('delete-all')"
    )
    session.exec(delete(SearchProgress))


def search_terms(typed: str) -> list[tuple[str, bool]]:
    """Each word that an item must hold, and whether a longer word may begin with it."""
    terms = []
    for run, word in _WORD.findall(plain_form(typed)):
        if run:
            terms += [(each, False) for each in _pairs(run) or [run]]
        else:
            terms.append((word[:_LONGEST_WORD], len(word) >= _SHORTEST_BEGINNING))
    return list(dict.fromkeys(terms))


def holding(session: Session, task_id: int, typed: str) -> ColumnElement[bool]:
    """The condition on `INDEX` that an item holds every word. Terms are only letters and digits."""
    terms = [*search_terms(typed), (f"§{task_id}", False)]
    condition: Any
    if is_postgres(session.connection()):
        query = " & ".join(f"'{word}'{':*' if is_open else ''}" for word, is_open in terms)
        condition = text("search_index.words @@ CAST(:words AS tsquery)")
    else:
        query = " ".join(f'"{word}"{"*" if is_open else ""}' for word, is_open in terms)
        condition = text("search_index MATCH :words")
    found: ColumnElement[bool] = condition.bindparams(words=query)
    return found
