"""What a query's text shows: how it sorts, and whether another is the same one written differently.

Two queries are the same if they differ in layout, case, aliases, INNER, ASC, or the order of the
terms around =, AND and OR. The dialects are SQLite, PostgreSQL, T-SQL and BigQuery.
"""

import logging
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlglot import exp

MOST_CHARACTERS = 20_000
_DIALECTS = ("sqlite", "postgres", "tsql", "bigquery")  # the first that reads a key is its own


def _parsed(query: str, dialect: str = "sqlite") -> "exp.Query | None":
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # it would print a model's text
    try:
        statements = sqlglot.parse(query, dialect) if len(query) <= MOST_CHARACTERS else []
    except Exception:  # beside its own errors, sqlglot lets others through on odd input
        return None
    found = [each for each in statements if each and each.key != "semicolon"]
    return found[0] if len(found) == 1 and isinstance(found[0], exp.Query) else None


@lru_cache(maxsize=4096)
def sorts(query: str) -> bool:
    """Whether the query itself says in which order its rows come."""
    tree = _parsed(query)
    return bool(tree.args.get("order")) if tree else "order by" in " ".join(query.lower().split())


@lru_cache(maxsize=4096)
def with_ties_broken(query: str, columns: int) -> tuple[str, ...]:
    """Return the query with its ties broken one way and the other, if it sorts or has a LIMIT."""
    from sqlglot import exp

    variants = []
    for descending in (False, True):
        tree = _parsed(query)
        parts = tree.find_all(exp.Select, exp.SetOperation) if tree else ()
        for part in [one for one in parts if one.args.get("limit") or one.args.get("order")]:
            count = columns if part is tree else len(part.selects)
            places = (f"{at} {'DESC' if descending else 'ASC'}" for at in range(1, count + 1))
            part.order_by(*places, dialect="sqlite", copy=False)
            variants.append(tree)
    return tuple(dict.fromkeys(each.sql("sqlite") for each in variants if each))


@lru_cache(maxsize=4096)
def with_limit(query: str, rows: int) -> str | None:
    """Return the query with this LIMIT in place of its own, unless it skips rows or has one inside."""
    from sqlglot import exp

    tree = _parsed(query)
    if not tree or any(one is not tree.args.get("limit") for one in tree.find_all(exp.Limit)):
        return None
    return None if tree.find(exp.Offset) else tree.limit(rows).sql("sqlite")


@lru_cache(maxsize=4096)
def is_same_query(key: str, query: str) -> bool:
    """Whether the two differ only in layout, case, aliases, or the order of terms that commute."""
    dialect = next((each for each in _DIALECTS if _parsed(key, each)), None)
    one, other = (_parsed(each, dialect) if dialect else None for each in (key, query))
    try:
        return bool(one and other) and _normal(one, dialect) == _normal(other, dialect)
    except Exception:  # as in `_parsed`
        return False


def _normal(tree: Any, dialect: str | None) -> str:
    from sqlglot import exp

    for name in tree.find_all(exp.Identifier):
        if not name.quoted:
            name.set("this", name.name.lower())
    _without_aliases(tree)
    for join in tree.find_all(exp.Join):
        if join.kind in ("INNER", "OUTER"):
            join.set("kind", None)
    for term in tree.find_all(exp.Ordered):
        term.set("desc", term.args.get("desc") or None)
    for node in reversed(list(tree.walk())):
        node.comments = None
        _in_one_order(node, dialect)
    return str(tree.sql(dialect))


def _without_aliases(tree: Any) -> None:
    """A table's alias gives way to its name, and a result's to its expression, where that is sure."""
    from sqlglot import exp
    from sqlglot.optimizer.scope import traverse_scope

    scopes, tables = traverse_scope(tree), [each.name for each in tree.find_all(exp.Table)]
    renamed = []
    for scope in scopes:
        for column in scope.find_all(exp.Column):
            owner: Any = scope
            while owner and column.table not in owner.selected_sources:
                owner = owner.parent
            source = owner.selected_sources[column.table][0] if owner else None
            if source and owner is scope and len(scope.selected_sources) == 1 and not scope.parent:
                renamed.append((column, None))
            elif isinstance(source, exp.Table) and tables.count(source.name) == 1:
                renamed.append((column, source.this.copy()))
    _without_result_names(tree)
    for column, table in renamed:
        column.set("table", table)
    for each in tree.find_all(exp.Table):
        if tables.count(each.name) == 1 and not each.alias_column_names:
            each.set("alias", None)


def _without_result_names(tree: Any) -> None:
    """A name that nothing else in the query uses is only a heading."""
    from sqlglot import exp

    used = {each.name for each in tree.find_all(exp.Column)}
    for each in list(tree.expressions if isinstance(tree, exp.Select) else ()):
        if isinstance(each, exp.Alias) and each.alias not in used:
            each.replace(each.this)


def _in_one_order(node: Any, dialect: str | None) -> None:
    from sqlglot import exp

    def text(each: Any) -> str:
        return str(each.sql(dialect))

    mirrored = {exp.GT: exp.LT, exp.GTE: exp.LTE}
    right = node.args.get("expression") if isinstance(node, exp.Predicate) else None
    is_bare = isinstance(right, exp.Column) and not right.table and dialect == "sqlite"
    if right and is_bare and right.this.args.get("quoted"):
        right.replace(exp.Literal.string(right.name))  # as SQLite reads "France"
    if type(node) in mirrored:
        node.replace(mirrored[type(node)](this=node.expression, expression=node.this))
    elif isinstance(node, exp.EQ | exp.NEQ) and not isinstance(node.expression, exp.Any | exp.All):
        left, right = sorted((node.this, node.expression), key=text)
        node.replace(type(node)(this=left, expression=right))
    elif isinstance(node, exp.And | exp.Or) and not node.same_parent:
        join = exp.and_ if isinstance(node, exp.And) else exp.or_
        node.replace(join(*sorted(node.flatten(), key=text)))
    elif isinstance(node, exp.Paren) and isinstance(node.parent, exp.Where | exp.Having):
        node.replace(node.this)
