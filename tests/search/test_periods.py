import pytest

from webcrawl.search.queries.periods import first_day, last_day


@pytest.mark.parametrize(
    "typed",
    [
        "2020-01-31", "2020/1/31", "20200131", "31.01.2020", "31/1/2020", "01/31/2020", "31 Jan 2020", "31-JAN-2020",
        "January 31st, 2020", " 2020-01-31T10:00:00Z ", "2020-01-31 00:00", "2020年1月31日",
    ],
)  # fmt: skip
def test_spellings_of_a_day(typed):
    assert str(first_day(typed)) == str(last_day(typed)) == "2020-01-31"


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("2020", "2020-01-01", "2020-12-31"),
        ("2020-02", "2020-02-01", "2020-02-29"),
        ("Sept 2021", "2021-09-01", "2021-09-30"),
        ("01.02.2020", "2020-02-01", "2020-02-01"),
    ],
)
def test_periods(typed, first, last):
    assert (str(first_day(typed)), str(last_day(typed))) == (first, last)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("01/02/2020", "ambiguous"),
        ("2021-02-29", "no such date"),
        ("2020-00-10", "no such date"),
        ("31/01/20", "whole year"),
        ("yesterday", "expected a date"),
        ("Jan Feb 2020", "expected a date"),
    ],
)
def test_what_is_not_one_date_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        first_day(typed)
