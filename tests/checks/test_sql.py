import pytest

from keyvalidation.checks import check_reply, parse_check
from keyvalidation.checks.sql import results
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import sha256
from support.databases import HEAVY, PARCELS, database


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    path = database(
        tmp_path_factory.mktemp("sql") / "shop.db", f"PRAGMA journal_mode=WAL; {PARCELS}"
    )
    name = sha256(path.read_bytes())
    path.rename(path.with_name(f"{name}.sqlite"))
    results.offer_folder(path.parent)
    return lambda key: parse_check({"type": "sql", "value": key, "database": name})


@pytest.mark.parametrize(
    "reply",
    [
        "select p.name from parcels p where not weight <= 10 order by 1 desc;",
        "First I tried:\n```sql\nSELECT 1\n```\nBetter:\n```sql\n-- heavy ones\n{}\n```\nThat is all.",
        "ANSWER: {}",
        "**Answer:** `{}`",
        "The query is:\n{};\nIt lists them.",
        "Use {}\n\nThis lists the heavy ones.",
        "SELECT name\n\nFROM parcels\n\nWHERE weight > 10",
        '{{"sql": "{}"}}',
        '{{"name": "run_query", "arguments": "{{\\"query\\": \\"{}\\"}}"}}',
        "{}\nThis lists the heavy ones.",
        "SELECT name\nFrom parcels\nWhere weight > 10.",
        "SQLQuery: {}\nSQLResult: [('rug',)]\nAnswer: The rug.",
        "[SQL]{}[/SQL]",
        '<tool_call>{{"name": "run", "arguments": {{"query": "{}"}}}}</tool_call>',
        'Here:\n```json\n{{"sql_query": "{}"}}\n```',
        '{{"sql": "SELECT 1"}} was wrong.\n```sql\n{}\n```',
        '```python\ncursor.execute("{}")\n```',
        "```python\nquery = '''\n{}\n'''\nrun(query)\n```",
        "It is:\n{} AND name != 'select one'",
        "WITH big AS (SELECT * FROM parcels WHERE weight > 10) SELECT name FROM big",
        'SELECT value FROM json_each(\'["rug", "safe", "piano"]\')',
    ],
)
def test_a_query_with_the_keys_rows_is_right_wherever_it_stands(keyed, reply):
    assert keyed(HEAVY).apply(reply.format(HEAVY)).verdict == "correct"


@pytest.mark.parametrize(
    ("key", "reply", "fault"),
    [
        ("SELECT name, weight FROM parcels", "SELECT weight, name FROM parcels", None),
        ("SELECT 1, 2 UNION SELECT 2, 1", "SELECT 1, 1 UNION SELECT 2, 2", "other rows"),
        (
            "SELECT 1, 2 UNION SELECT 2, 3 UNION SELECT 3, 1",
            "SELECT 2, 1 UNION SELECT 3, 2 UNION SELECT 1, 3",
            None,
        ),
        ("SELECT 0.1 + 0.2, 2", "SELECT 0.3, 2.0", None),
        ("SELECT 12345678901", "SELECT 12345678902.0", "other rows"),
        ("SELECT 123456789.12", "SELECT 123456789.13", "other rows"),
        ("SELECT CAST(x'4ae9' AS TEXT)", "SELECT CAST(x'4ae8' AS TEXT)", "other rows"),
        ("SELECT 1 WHERE 0", "SELECT 1, 2 WHERE 0", "other columns"),
        ("SELECT 'id'", "SELECT name FROM pragma_table_info('towns') LIMIT 1", None),
        ("SELECT NULL", "SELECT 'NULL'", "other rows"),
        ("SELECT weight FROM parcels", "SELECT DISTINCT weight FROM parcels", "other rows"),
        (HEAVY, HEAVY.replace("name", "name, weight"), "other columns"),
        (f"{HEAVY} ORDER BY name", f"{HEAVY} ORDER BY name DESC", "wrong order"),
        (f"SELECT * FROM ({HEAVY} ORDER BY name)", f"{HEAVY} ORDER BY name DESC", None),
        (HEAVY, "SELECT nme FROM parcels", "query fails"),
    ],
)
def test_results_are_compared_by_their_rows(keyed, key, reply, fault):
    found = keyed(key).apply(reply)
    assert (found.verdict, found.fault) == ("wrong" if fault else "correct", fault)


def test_a_key_that_leaves_the_rows_or_their_order_to_chance_fails_no_reply_for_that(keyed):
    top = "SELECT name FROM parcels ORDER BY weight DESC{} LIMIT 1"
    verdicts = [keyed(top.format("")).apply(top.format(each)) for each in (", name", ", name DESC")]
    assert sorted(each.undecided for each in verdicts) == [False, True]
    inner = f"SELECT weight, name FROM parcels WHERE name = ({top.format('')})"
    assert keyed(top.format("")).cuts_a_tie and keyed(inner).cuts_a_tie
    assert not keyed(top.format(", name")).cuts_a_tie
    assert not keyed("SELECT weight FROM parcels ORDER BY weight DESC LIMIT 1").cuts_a_tie
    by_weight = "SELECT name FROM parcels ORDER BY weight"
    assert keyed(by_weight).apply(f"{by_weight}, name DESC").undecided
    assert keyed("SELECT date('now')").apply("SELECT '2001-01-01'").undecided
    assert keyed("SELECT nme FROM parcels").apply(HEAVY).undecided


def test_a_tie_in_the_key_excuses_only_what_it_could_give(keyed):
    by_weight = "SELECT name FROM parcels ORDER BY weight"
    assert keyed(f"{by_weight} DESC").apply(by_weight).fault == "wrong order"
    assert keyed(f"{by_weight} DESC LIMIT 1").apply(f"{by_weight} LIMIT 1").fault == "other rows"
    assert keyed("SELECT date('now')").apply(HEAVY).fault == "other rows"
    joined = "SELECT group_concat(name) FROM ({})"
    assert keyed(joined.format(by_weight)).apply(joined.format(f"{by_weight} DESC")).undecided


def test_a_key_with_a_redacted_value_decides_nothing(keyed):
    key = keyed("SELECT name FROM parcels WHERE name = '[EMAIL_1b0c6f8e]'")
    assert "redacted" in key.result.error and key.apply(f"{HEAVY} AND 0").undecided


def test_a_query_that_runs_into_its_sentence_is_not_called_wrong(keyed):
    assert keyed(HEAVY).apply(f"Run {HEAVY} to see them all.").verdict == "unreadable"


def test_a_full_text_index_can_be_searched_and_not_changed(tmp_path):
    made = "CREATE VIRTUAL TABLE faq USING fts5(text); INSERT INTO faq VALUES ('lost rug'), ('tax')"
    name = sha256((path := database(tmp_path / "faq.db", made)).read_bytes())
    path.rename(path.with_name(f"{name}.sqlite"))
    results.offer_folder(tmp_path)
    assert results.result_of(name, "DELETE FROM faq").error == "it does more than read"
    found = results.result_of(name, "SELECT text FROM faq WHERE faq MATCH 'rug' ORDER BY rank")
    assert found.first_rows == [["lost rug"]]


def test_a_query_only_reads_and_reaches_no_other_file(keyed, tmp_path):
    other, made = database(tmp_path / "other.db"), tmp_path / "made.db"
    for query in (
        "DELETE FROM parcels",
        "WITH x AS (SELECT 1) DELETE FROM parcels",
        f"ATTACH DATABASE '{other}' AS other",
        f"VACUUM INTO '{made}'",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        "UPDATE sqlite_master SET sql = ''",
        f"SELECT load_extension('{other}')",
        f"{HEAVY}; DROP TABLE parcels",
    ):
        assert keyed(HEAVY).apply(f"```sql\n{query}\n```").fault == "query fails", query
    assert not made.exists()
    assert keyed("SELECT 6").apply("SELECT count(name) FROM parcels").verdict == "correct"


def test_a_query_is_bounded_in_rows_memory_and_time(keyed, monkeypatch):
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT {} FROM n"
    assert "over 200,000 rows" in keyed(HEAVY).apply(endless.format("x")).reason
    assert "memory" in keyed(HEAVY).apply(endless.format("zeroblob(9000000)")).reason
    monkeypatch.setattr(results._PROCESS, "seconds", 1)
    assert keyed(HEAVY).apply(endless.format("max(x)")).undecided
    monkeypatch.undo()
    assert keyed(HEAVY).apply(f"{HEAVY} AND 1").verdict == "correct"


def test_a_reply_with_no_query_declines_or_is_unreadable(keyed):
    assert keyed(HEAVY).apply("ANSWER: CANNOT BE DETERMINED").declined
    assert keyed(HEAVY).apply("The rug, the piano and the safe.").verdict == "unreadable"


def test_a_database_that_is_nowhere_is_named():
    with pytest.raises(AnswerkeyError, match="in no open project or dataset"):
        check_reply({"type": "sql", "value": HEAVY, "database": "0" * 64}, HEAVY)


JOINED = (
    "SELECT T1.name FROM parcels AS T1 JOIN towns AS T2 ON T1.town = T2.id "
    "WHERE T2.name = 'Oslo' AND T1.weight > 10 ORDER BY T1.weight"
)


@pytest.mark.parametrize(
    ("key", "reply", "is_same"),
    [
        (
            JOINED,
            "select p.name as parcel from parcels p inner join towns on towns.id = p.town\n"
            'where 10 < p.weight and towns.name = "Oslo" order by p.weight asc -- done',
            True,
        ),
        (HEAVY, "SELECT parcels.name FROM parcels WHERE (parcels.weight > 10)", True),
        ("SELECT a FROM t WHERE b <> 1", "SELECT a FROM t WHERE b != 1", True),
        (JOINED, JOINED.replace("SELECT T1", "SELECT T2"), False),
        (JOINED, JOINED.replace("Oslo", "oslo"), False),
        (JOINED, JOINED.replace(" JOIN", " LEFT JOIN"), False),
        (JOINED, f"{JOINED} DESC", False),
        (HEAVY, HEAVY.replace(">", ">="), False),
        ("SELECT a || b FROM t", "SELECT b || a FROM t", False),
        ("SELECT a FROM t WHERE (a OR b) AND c", "SELECT a FROM t WHERE a OR b AND c", False),
        (
            "SELECT x.a FROM t x JOIN t y ON x.b = y.c",
            "SELECT y.a FROM t x JOIN t y ON x.b = y.c",
            False,
        ),
        ("SELECT a AS b FROM t ORDER BY b", "SELECT a FROM t ORDER BY b", False),
    ],
)
def test_without_a_database_only_the_same_query_is_right_and_none_is_wrong(key, reply, is_same):
    found = check_reply({"type": "written", "value": key}, reply)
    assert (found.verdict == "correct", found.undecided) == (is_same, not is_same)
