from itertools import product

import numpy as np
import pytest
from scipy import stats

from dagster_taste.stats.subsets import p_above


def test_it_is_the_mid_p_of_flipping_signs():
    values = np.array([0, 1, 1, 2, 3, 0, 4])
    sums = [np.dot(signs, values - 1) for signs in product((-1, 1), repeat=7)]
    seen = np.sum(values - 1)
    expected = np.mean(np.less(sums, seen)) + np.mean(np.equal(sums, seen)) / 2
    assert p_above([values, []], np.ones(2)) == pytest.approx([expected, np.nan], nan_ok=True)


@pytest.mark.parametrize("size", [10, 40])
def test_it_is_close_to_a_t_test_and_rises_with_any_value(size):
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 1, (600, size))
    found = p_above(samples, np.zeros(600))
    assert found == pytest.approx(
        stats.ttest_1samp(samples, 0, axis=1, alternative="less").pvalue, abs=0.1
    )
    samples[:, 0] += rng.exponential(10, 600)
    assert (p_above(samples, np.zeros(600)) >= found).all()
