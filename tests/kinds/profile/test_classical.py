import numpy as np
import polars as pl
import pytest
from scipy import stats

from dagster_taste import kinds
from dagster_taste.analyses.classical.statistics import classical_statistics
from dagster_taste.kinds.profile.simulator import Breaks, simulate_profile, sized_design
from dagster_taste.studies.reading import read_study


@pytest.mark.parametrize("name", ["panel_anova", "mam_anova", "mam_panelists"])
def test_the_chocolates_match_the_reference(shared, name):
    keys = list(kinds.tables()[name].key)
    expected = pl.read_csv(
        shared / f"reference/chocolates_{name}.csv",
        schema_overrides=dict.fromkeys(keys, pl.String),
        infer_schema_length=None,
    ).sort(keys)
    found = classical_statistics(read_study(shared / "data/chocolates").rows).tables[name]
    found = found.sort(keys)
    assert found.select(keys).equals(expected.select(keys))
    for column in expected.drop(keys):
        np.testing.assert_allclose(
            found[column.name].cast(pl.Float64), column, rtol=1e-6, atol=1e-9, err_msg=column.name
        )


def dense_residual(scores, *terms):
    """The residual squares and freedom of a model with one column per level of each term."""
    design = np.hstack(
        [
            scores.select(pl.concat_str(term, separator="|")).to_dummies().to_numpy()
            for term in terms
        ]
    ).astype(float)
    y = scores["score"].to_numpy()
    effects, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
    return np.array([np.sum((y - design @ effects) ** 2), len(y) - rank])


@pytest.mark.parametrize("seed", range(3))
def test_missing_servings_give_the_dense_least_squares_answer(seed):
    scores = simulate_profile(sized_design(7, 4, 3), ["a"], seed, breaks=Breaks(dropped=0.15)).rows
    results = classical_statistics(scores)
    assert "classical_unbalanced" in [finding.rule for finding in results.findings]
    jp, js, ps = ["panelist", "product"], ["panelist", "replicate"], ["product", "replicate"]
    error = dense_residual(scores, jp, js, ps)
    product = dense_residual(scores, js) - dense_residual(scores, js, ["product"])
    interaction = dense_residual(scores, js, ps) - error
    f = np.divide(*product) / np.divide(*interaction)
    (row,) = results.tables["panel_anova"].to_dicts()
    assert row["product_p"] == pytest.approx(stats.f.sf(f, product[1], interaction[1]))
    assert (row["residual_sd"] ** 2, row["n"]) == pytest.approx((np.divide(*error), scores.height))
    split = results.tables["mam_anova"].filter(pl.col("term").is_in(["scaling", "disagreement"]))
    whole = dense_residual(scores, ["panelist"], ["product"]) - dense_residual(scores, jp)
    assert split.select("ss", "df").sum().row(0) == pytest.approx(tuple(whole))


def test_one_replicate_and_constant_scores_leave_null_what_is_undefined():
    scores = simulate_profile(sized_design(6, 4, 1), ["a", "flat"], 0).rows.with_columns(
        score=pl.when(attribute="flat").then(0.3).otherwise("score")
    )
    tables = classical_statistics(scores).tables
    defined = tables["panel_anova"].drop("attribute", "n").count().row(0, named=True)
    assert {name for name, count in defined.items() if count} == {"product_p"}
    assert tables["mam_anova"].drop_nulls("p").select("attribute", "term").rows() == [
        ("a", "panelist"),
        ("a", "product"),
        ("a", "scaling"),
    ]
    assert tables["mam_panelists"].select("scaling", "repeatability_sd").count().row(0) == (6, 0)
