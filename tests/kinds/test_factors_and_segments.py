"""Factors and segments, against the classical tests and a simulated truth."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats

from dagster_taste.stats.blocks import discovery_rates
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.reporting import summary
from tests.helpers import offered, rules, tables_of, without_sampler


def read(folder, rows, **settings):
    pl.DataFrame(rows).write_csv(folder / "s.csv")
    return read_study(folder / "s.csv", given=settings)


@pytest.mark.parametrize("name", ["tv", "beef"])
def test_the_factors_match_the_reference(shared, name):
    found = without_sampler(read_study(shared / "data" / name)).tables["factor_anova"]
    reference = pl.read_csv(shared / "reference/factor_anova.csv").filter(study=name)
    both = reference.join(found, on=["attribute", "term"])
    assert len(both) == len(reference)
    if name == "tv":
        for column in ("f", "df1", "df2", "p"):
            np.testing.assert_allclose(both[f"{column}_right"], both[column], rtol=1e-5, atol=1e-6)
    else:
        assert both.select(pl.corr(pl.col("f").log(), pl.col("f_right").log())).item() > 0.97


def cooked(lacking=()):
    """Heat adds 2 to Firm. On Juicy, the two factors only interact."""
    rng = np.random.default_rng(1)
    return [
        {"Panelist": f"P{j}", "Heat": ("low", "high")[heat], "Hours": hours}
        | {
            "Firm": 4 + 2 * heat + rng.normal(0, 0.3),
            "Juicy": 4 + (heat == (hours > 4)) * 2 + rng.normal(0, 0.3),
        }
        for j, heat, hours in itertools.product(range(12), (0, 1), (3, 6))
        if (heat, hours) not in lacking
    ]


def test_effects_are_paired_contrasts_and_an_interaction_is_never_similar(tmp_path):
    settings = {"kind": "profile", "scale": [0, 10], "columns": {"product": ["Heat", "Hours"]}}
    tables = tables_of(read(tmp_path, cooked(), **settings))
    effects = tables["factor_effects"].sort("attribute", "factor")
    assert effects["verdict"].to_list() == ["different", "similar", "inconclusive", "inconclusive"]
    own = pl.DataFrame(cooked()).pivot(
        "Heat", index="Panelist", values="Firm", aggregate_function="mean"
    )
    paired = stats.ttest_rel(own["high"], own["low"]).confidence_interval()
    assert effects.select("lo", "hi").row(0) == pytest.approx(paired)
    said = " ".join(summary(tables))
    assert f"Firm is {np.mean(paired):.1f} higher at high than at low" in said
    assert "On Juicy, what Heat does depends on Hours" in said
    gapped = tables_of(read(tmp_path, cooked([(1, 6)]), **settings))["factor_effects"]
    assert gapped.filter(attribute="Firm")["estimate"].to_list() == pytest.approx([2, 0], abs=0.3)


def liked(split, ages=("young", "old")):
    rng = np.random.default_rng(2)
    return [
        {"Consumer": f"C{j}", "Age": ages[j % len(ages)], "Product": product}
        | {
            "Overall liking": int(
                np.clip(round(rng.normal(5.5 + sign * split * (-1) ** j, 1.2)), 1, 9)
            )
        }
        for j in range(60)
        for product, sign in (("Mild", -1), ("Hot", 1), ("Plain", 0))
    ]


def test_a_column_that_explains_a_split_is_offered_and_then_says_who_likes_what(tmp_path):
    assert "hidden_segment" not in rules(read(tmp_path, liked(0), kind="consumer"))
    findings = read(tmp_path, liked(0.85), kind="consumer").findings
    (hint,) = (each for each in findings if each.rule == "hidden_segment")
    tables = tables_of(read(tmp_path, liked(0.85), kind="consumer", **offered(hint)[0]))
    said = " ".join(summary(tables))
    assert "young: on Overall liking, Hot" in said
    assert "old: on Overall liking, Mild" in said
    y = pl.DataFrame(liked(0.85))["Overall liking"].to_numpy().reshape(30, 2, 3)
    level_p = stats.f_oneway(*y.mean(axis=2).T).pvalue
    within = y - y.mean(axis=2, keepdims=True)
    between = 30 * np.sum((within.mean(axis=0) - within.mean(axis=(0, 1))) ** 2) / 2
    pattern_p = stats.f.sf(between / (np.sum((within - within.mean(axis=0)) ** 2) / 116), 2, 116)
    assert tables["segment_tests"].row(0)[1:] == pytest.approx(
        (level_p, pattern_p), abs=0, rel=1e-6
    )
    assert tables["segment_means"].filter(segment="young", product="Hot")["estimate"][
        0
    ] == pytest.approx(y[:, 0, 1].mean())


def test_ages_are_halved_and_nobody_is_in_two_segments(tmp_path):
    settings = {"kind": "consumer", "columns": {"segment": "Age"}}
    study = read(tmp_path, liked(0, range(20, 80)), **settings)
    assert set(study.rows["segment"]) == {"up to 49", "over 49"}
    rows = liked(0)
    rows[1]["Age"] = "old"
    assert rules(read(tmp_path, rows, **settings))["unfit_segment"] == "error"


def test_discovery_rates_match_scipy():
    p = [0.04, 0.001, 0.04, 0.9, 0.03]
    found = pl.DataFrame({"p": [*p, None]}).select(discovery_rates(pl.col("p")))["p"].to_list()
    assert (found[:-1], found[-1]) == (pytest.approx(stats.false_discovery_control(p)), None)
