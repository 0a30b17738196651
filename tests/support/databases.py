"""A small invented database."""

import sqlite3
from contextlib import closing

PARCELS = """
CREATE TABLE towns (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE parcels (name TEXT, weight REAL, town INTEGER REFERENCES towns);
INSERT INTO towns VALUES (1, 'Oslo'), (2, 'Lima'), (3, 'Pune');
INSERT INTO parcels VALUES ('lamp', 4, 1), ('rug', 12, 1), ('piano', 200, 2), ('safe', 200, 2),
                           ('pen', 0.1, 2), ('vase', 4, NULL);
"""
HEAVY = "SELECT name FROM parcels WHERE weight > 10"


def database(path, script=PARCELS):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def sql_rows(ak, keys, **fields):
    """`keys` are by question."""
    if not (path := ak.folder / "shop.sqlite").exists():
        database(path)
    return [
        {"id": f"q{n}", "input": question, "key": key, "database": path.name, **fields}
        for n, (question, key) in enumerate(keys.items())
    ]
