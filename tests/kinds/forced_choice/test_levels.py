import polars as pl
import pytest
from scipy.stats import binomtest

import dagster_taste as taste
from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS


def verdict(kind, correct, total, **settings):
    rows = pl.DataFrame(
        {"Panelist": range(total), "Correct": [int(n < correct) for n in range(total)]}
    )
    return taste.analyse(rows, {"kind": kind, **settings}).tables["product_differences"]["verdict"][
        0
    ]


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_at_the_default_margin_a_fifth_of_people_notice(kind):
    protocol = PROTOCOLS[kind]
    noticing = (protocol.chance(protocol.default_margin) - protocol.guessing) / (
        1 - protocol.guessing
    )
    assert noticing == pytest.approx(0.2, abs=0.003)


def test_the_level_is_that_of_the_exact_test():
    assert (
        0.025
        < binomtest(32, 51, alternative="greater").pvalue
        < 0.05
        < binomtest(31, 51, alternative="greater").pvalue
    )
    assert verdict("2-afc", 32, 51, alpha=0.025) == verdict("2-afc", 31, 51) == "inconclusive"
    assert verdict("2-afc", 32, 51) == "different"
