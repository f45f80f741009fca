import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrai.stats.false_discoveries import null_share, q_values


@given(st.integers(0, 1000))
def test_q_values_follow_equation_8_and_are_never_zero(seed):
    rng = np.random.default_rng(seed)
    real, null = (rng.normal(size=30) + 4 * (np.arange(30) < 8)).round(1), rng.normal(size=(20, 30)).round(1)
    rates = {d: null_share(real, null) * ((null >= d).sum() + 1) / 20 / (real >= d).sum() for d in real}
    expected = [min(1, *(rate for d, rate in rates.items() if d <= value)) for value in real]
    np.testing.assert_allclose(q_values(real, null), expected)
    assert min(expected) > 0


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_about_one_null_cohort_in_twenty_has_a_hit(correlation):
    rng = np.random.default_rng(0)
    cohorts = correlation**0.5 * rng.normal(size=(1500, 21, 10)).repeat(10, 2) + (1 - correlation) ** 0.5 * rng.normal(
        size=(1500, 21, 100)
    )
    assert 0.03 < np.mean([(q_values(one[0], one[1:]) <= 0.05).any() for one in cohorts]) < 0.085
