import numpy as np
import polars as pl
import pytest
from scipy import stats

from dagster_taste.analyses.profiling.report.maps import product_map, tucker

TRUTH = np.array([[3, 0, 1], [-3, 0, -1], [0, 2, 0.5], [0, -2, -0.5]])


def scores(cube):
    rows = [(f"J{j:02}", f"P{p}", f"A{a}", s) for (j, p, a), s in np.ndenumerate(cube)]
    return pl.DataFrame(rows, ["panelist", "product", "attribute", "score"], orient="row")


def panel(size, seed=1, noise=0.5):
    rng = np.random.default_rng(seed)
    return TRUTH + rng.normal(0, 2, (size, 1, 3)) + rng.normal(0, noise, (size, 4, 3))


def test_the_map_is_the_pca_of_the_means():
    means = panel(10).mean(axis=0)
    values, vectors = np.linalg.eigh(np.cov(means.T))
    found = product_map(scores(panel(10)), 1)
    expected = (means - means.mean(axis=0)) @ vectors[:, [2, 1]]
    assert np.abs(found.products.select("x", "y").to_numpy()) == pytest.approx(np.abs(expected))
    assert found.explained == pytest.approx(values[[2, 1]] / values.sum())
    assert found.ellipses.equals(product_map(scores(panel(10)), 1).ellipses)


def test_an_ellipse_has_the_area_of_hotellings():
    cube = panel(8)
    own = cube - cube.mean(axis=1, keepdims=True)
    axes = np.linalg.svd(own.mean(axis=0))[2][:2].T
    radius2 = 2 * 7 / 6 * stats.f.ppf(0.95, 2, 6)
    expected = np.pi * radius2 * np.sqrt(np.linalg.det(np.cov((own[:, 0] @ axes).T) / 8))
    x, y = product_map(scores(cube), 1).ellipses.filter(product="P0").select("x", "y").to_numpy().T
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(expected, rel=0.15)


def test_who_tasted_what_does_not_move_the_map():
    whole = scores(panel(8, noise=0))
    missed = pl.col("panelist").str.tail(1).cast(int) % 4 == pl.col("product").str.tail(1).cast(int)
    full, partial = (
        product_map(f, 1).products.drop("product") for f in (whole, whole.filter(~missed))
    )
    assert partial.to_numpy() == pytest.approx(full.to_numpy(), abs=1e-6)


def test_tucker_puts_a_backwards_scorer_opposite_and_omits_a_constant_one():
    cube = panel(5, noise=0)
    cube[0, :, 0] *= -1
    cube[1, :, 0] = 0.1
    at = {j: (x, y) for x, y, j, _ in tucker(scores(cube)).loadings.filter(attribute="A0").rows()}
    assert "J01" not in at
    assert np.dot(at["J00"], at["J02"]) == pytest.approx(-1)


def test_noise_alone_is_called_chance():
    noise = np.random.default_rng(1).normal(size=(20, 10, 3, 12))
    assert sum(product_map(scores(cube), 1).p_chance <= 0.05 for cube in noise) <= 3
    assert product_map(scores(panel(10)), 1).p_chance < 0.01


def test_two_products_have_no_map():
    two = scores(panel(5)[:, :2])
    assert (product_map(two, 1), tucker(two)) == (None, None)
