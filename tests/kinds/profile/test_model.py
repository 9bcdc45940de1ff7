"""The parts of the profiling analysis that need no sampler."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

from dagster_taste.analyses.profiling.model.consensus import (
    Means,
    camps,
    consensus,
    unpooled_reach,
)
from dagster_taste.analyses.profiling.model.contrasts import reduce_scores
from dagster_taste.analyses.profiling.model.effects import Shapes, product_shapes
from dagster_taste.analyses.profiling.model.levels import fit_levels
from dagster_taste.kinds.profile.simulator import Breaks, Variation, simulate_profile, sized_design
from dagster_taste.stats.intervals import letters, pair_verdict


def reduced(simulated, *changes):
    return reduce_scores(simulated.rows.with_columns(*changes), simulated.settings)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.integers(0, 1000), st.integers(3, 6), st.integers(1, 3))
def test_contrasts_ignore_levels_and_sittings(seed, products, replicates):
    design = sized_design(4, products, replicates)
    simulated = simulate_profile(design, ["a"], seed, breaks=Breaks(dropped=0.1))
    shifted = pl.col("score") + pl.struct("panelist", "session").hash() % 7
    for before, after in zip(
        reduced(simulated).attributes[0].series,
        reduced(simulated, shifted).attributes[0].series,
        strict=True,
    ):
        np.testing.assert_allclose(before.y, after.y, atol=1e-9)


def test_one_product_a_sitting_is_compared_within_the_panelist():
    simulated = simulate_profile(sized_design(4, 3, 2), ["a"], 0)
    panel = reduced(simulated, (pl.col("session") + pl.col("product")).alias("session"))
    for series in panel.attributes[0].series:
        assert series.y @ series.y == pytest.approx(6 * series.scores.var())


def test_large_sitting_effects_are_whitened_when_sittings_do_not_connect():
    half = (pl.col("product") > "Product 3").cast(pl.String)
    design = sized_design(30, 6, 2).with_columns(session=pl.col("session") + half)
    variation = Variation(sitting=2.5, disagreement=0, log_noise=0, per_attribute=0)
    simulated = simulate_profile(design, ["a"], 0, variation=variation, effects=np.zeros((6, 1)))
    y = np.concatenate([series.y for series in reduced(simulated).attributes[0].series])
    assert y.std() == pytest.approx(1, abs=0.15)


def test_the_unpooled_interval_is_the_paired_t_interval_in_a_complete_design():
    simulated = simulate_profile(sized_design(8, 2, 2), ["a"], 0)
    series = reduced(simulated, pl.lit(None, pl.Int64).alias("position")).attributes[0].series
    means = simulated.rows.pivot(
        "product", index="panelist", values="score", aggregate_function="mean"
    )
    interval = stats.ttest_rel(means["Product 1"], means["Product 2"]).confidence_interval()
    assert unpooled_reach(series, 2)[0] == pytest.approx(np.abs(interval).max(), rel=1e-3)


@pytest.mark.parametrize(("backwards", "split"), [(0, False), (1, False), (2, False), (5, True)])
def test_a_split_panel_is_told_from_a_few_reversed_panelists(backwards, split):
    simulated = simulate_profile(
        sized_design(12, 6, 2),
        ["a"],
        0,
        variation=Variation(product=2.5),
        faults=("reversed",) * backwards,
    )
    found, few = camps(reduced(simulated).attributes[0], 6)
    assert (found, len(few)) == (split, 0 if split else backwards)


def test_levels_recover_their_simulated_truth():
    rng = np.random.default_rng(0)
    panelist, level = np.repeat(np.arange(300), 3), rng.normal(0, 1, 300)
    mean = 5 + level[panelist] + rng.normal(0, 0.5, 900) + rng.normal(0, 0.3, 900)
    fit = fit_levels(panelist, mean, np.full(900, 0.09), 2000, rng)
    assert fit.grand_mean.mean() == pytest.approx(mean.mean(), abs=0.01)
    assert fit.grand_mean.std() == pytest.approx(np.sqrt((1 + 0.34 / 3) / 300), rel=0.15)
    assert fit.level_sd.mean() == pytest.approx(level.std(), rel=0.1)
    assert fit.sitting_sd.mean() == pytest.approx(0.5, rel=0.1)
    assert np.corrcoef(fit.level, level)[0, 1] > 0.93


@settings(derandomize=True, max_examples=100)
@given(st.sets(st.sampled_from(list(combinations(range(7), 2)))))
def test_products_share_a_letter_exactly_when_not_different(different):
    lettered = letters(range(7), sorted(different))
    assert lettered[0].startswith("a")
    for a, b in combinations(range(7), 2):
        assert set(lettered[a]).isdisjoint(lettered[b]) == ((a, b) in different)


def test_pair_verdicts():
    lo, hi = np.array([[0.1, 0.2], [-0.4, 0.4], [-0.4, 0.6], [-2, -1], [np.nan, np.nan]]).T
    expected = ["different", "similar", "inconclusive", "different", "inconclusive"]
    assert pair_verdict(lo, hi, 0.5).tolist() == expected


def test_the_consensus_is_the_plain_means_with_the_error_of_the_two_way_anova():
    simulated = simulate_profile(sized_design(8, 4, 2), ["a"], 0, faults=("noisy",))
    attribute = reduced(simulated, pl.lit(None, pl.Int64).alias("position")).attributes[0]
    fit = consensus(attribute, 4, True, np.ones(8))
    wide = simulated.rows.pivot(
        "product", index="panelist", values="score", aggregate_function="mean", sort_columns=True
    )
    table = wide.drop("panelist").to_numpy()
    effects = table.mean(axis=0) - table.mean()
    interaction = table - table.mean(axis=1, keepdims=True) - effects
    np.testing.assert_allclose(
        fit.unit * fit.product.directions @ fit.product.estimate, effects, atol=1e-3
    )
    np.testing.assert_allclose(
        fit.unit * fit.product.se, np.sqrt(np.sum(interaction**2) / 21 / 8), rtol=1e-3
    )


def test_effects_are_drawn_from_the_dense_normal_posterior():
    rng, directions = np.random.default_rng(0), linalg.helmert(5).T
    means, root = (
        Means(directions, rng.normal(size=4), rng.uniform(0.3, 1, 4)),
        rng.normal(size=(5, 5)),
    )
    ones = np.ones(20_000)
    drawn = Shapes.of(means, (root @ root.T)[None]).draw(
        np.zeros(len(ones), int), 0.5 * ones, 1.2 * ones, rng
    )
    prior, information = 0.25 * directions.T @ root @ root.T @ directions, (1.2 * means.se) ** -2
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.diag(information))
    np.testing.assert_allclose(
        drawn.mean(axis=0), directions @ covariance @ (information * means.estimate), atol=0.02
    )
    np.testing.assert_allclose(np.cov(drawn.T), directions @ covariance @ directions.T, atol=0.02)


def test_a_faint_pattern_is_trusted_more_when_other_attributes_share_it():
    directions, se = linalg.helmert(8).T, np.ones(7)
    pattern, other = 3 * np.eye(7)[0], 3 * np.eye(7)[6]

    def kept(elsewhere):
        shapes = product_shapes([Means(directions, x, se) for x in (pattern, *[3 * elsewhere] * 5)])
        ones = np.ones(4000)
        closest = np.zeros(len(ones), int)
        drawn = shapes[0].draw(closest, ones / shapes[0].sd[0], ones, np.random.default_rng(0))
        return drawn.mean(axis=0) @ directions[:, 0] / 3

    assert kept(other) < 0.55 < 0.7 < kept(pattern)
