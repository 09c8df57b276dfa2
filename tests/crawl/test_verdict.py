import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.crawl.verdict import judge
from webcrawl.web.reasons import Cause, Gap, GapClass, Outcome

gaps = st.lists(
    st.builds(
        Gap,
        st.sampled_from(Cause),
        st.just("why"),
        st.integers(1, 9),
        retry=st.booleans(),
        outcome=st.none() | st.just(Outcome.FAILED),
        may_hide_pages=st.booleans(),
    ),
    max_size=5,
)


@given(gaps)
def test_the_status_is_0_only_if_every_gap_is_wished_or_needless(gaps):
    verdict = judge(gaps, fetched=3)
    is_harmless = all(gap.cause.gap_class in (GapClass.WISHED, GapClass.NEEDLESS) for gap in gaps)
    assert (verdict.status == 0) == is_harmless == verdict.headline.startswith("complete")


@given(gaps, gaps)
def test_more_gaps_never_allow_more(some, more):
    before, after = judge(some), judge(some + more)
    gravity = [0, 3, 4, 1].index
    assert gravity(after.status) >= gravity(before.status)
    assert (after.may_remove, after.may_replace_export) <= (before.may_remove, before.may_replace_export)


def test_a_cause_cannot_be_made_without_a_class():
    with pytest.raises(TypeError, match="gap_class"):
        Cause.__new_member__(Cause, "new_kind")
    assert all(Cause.named(cause.value) is cause for cause in Cause)


@pytest.mark.parametrize(
    ("retries", "advice"), [([True], "tries again"), ([False], "will not help"), ([True, False], "only a part")]
)
def test_the_headline_says_whether_another_try_can_help(retries, advice):
    assert advice in judge([Gap(Cause.HTTP_STATUS, "no", retry=each) for each in retries]).headline


def test_the_headline_says_when_most_was_left_out():
    denied = [Gap(Cause.PATTERN, "matches deny", 40, outcome=Outcome.OUTSIDE)]
    assert judge(denied, fetched=40).headline == "complete"
    assert judge(denied, fetched=3).headline.startswith("complete, but 40 of the 43 URLs seen were left out")
