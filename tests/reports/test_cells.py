"""Cells and tables that a page shows otherwise than the terminal does."""

import pytest

from keyvalidation.reports.blocks import Badge, When, cell_text, drawn, html_cell, table_of
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import ago, moment

NOW = 1_800_000_000


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (-5, "just now"),
        (59, "just now"),
        (60, "1 minute ago"),
        (7199, "1 hour ago"),
        (6 * 86_400, "6 days ago"),
        (7 * 86_400, "on 8 January 2027"),
    ],
)
def test_a_time_is_given_in_words(seconds, said):
    assert ago(moment(NOW - seconds), NOW) == said


def test_only_our_own_times_and_states_are_dressed_up():
    written = "2020-03-01T10:00:00+00:00"
    assert ">on 1 March 2020</time>" in html_cell(When(written), str)
    assert 'ak-error">wrong<' in html_cell(Badge("wrong"), str)
    assert [html_cell(each, str) for each in (written, "wrong")] == [written, "wrong"]
    assert [cell_text(each) for each in (When(written), Badge("wrong"))] == [written, "wrong"]


def test_a_table_that_is_cut_says_so():
    table, said = drawn([table_of(range(1200), {"Number": str}, most=3)])
    assert (len(table.rows), said) == (3, "These are the first 3 of 1,200.")
    assert len(drawn([table_of(range(3), {"Number": str}, most=3)])) == 1


def test_a_figure_that_rounds_to_nothing_has_no_sign():
    assert Estimate(-1e-9, -1e-9, 0.1).as_percent() == "0.0% (0.0% to 10.0%)"
