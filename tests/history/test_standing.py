"""The standing's statistics, on measurements whose truth is known."""

import numpy as np
import polars as pl
import pytest

from dagster_taste.analyses.history.products import product_history
from dagster_taste.analyses.history.standing import pooled_discrimination
from dagster_taste.analyses.profiling.settings import Limits


def standing(*values, se=0.2, **slopes):
    studies = [
        {
            "turn": turn,
            "value": value,
            "se": se,
            "relative_se": 0.08,
            "scale_use": value,
            "error": 1,
        }
        for turn, value in enumerate(values)
    ]
    attributes = [
        {"turn": turn, "attribute": name, "slope": slope, "slope_se": 0.25}
        for name, own in slopes.items()
        for turn, slope in enumerate(own)
    ]
    return pooled_discrimination(studies, attributes, Limits())


def test_what_one_study_leaves_open_several_settle():
    assert standing(0.5)["verdict"] != "flag"
    pooled = standing(0.5, 0.45, 0.55, 0.5)
    assert pooled["verdict"] == "flag"
    assert pooled["discrimination_lo"] < 0.5 < pooled["discrimination_hi"] < 0.8
    assert "over 4 studies" in pooled["reasons"]
    assert standing(1, 1.1, 0.55, 1)["verdict"] == "ok"
    assert standing()["verdict"] == "unknown"


def test_a_mended_fault_is_forgotten_and_a_new_one_is_not_diluted():
    mended = standing(0.2, 0.2, 0.2, 1, 1, se=0.12)
    assert (mended["verdict"], mended["discrimination"]) == ("ok", pytest.approx(1, abs=0.05))
    assert standing(1, 1, 1, 1, 0.2, 0.2, se=0.12)["verdict"] == "flag"


def test_an_attribute_that_is_missed_again_and_again_is_named_and_is_no_verdict():
    found = standing(1, 1, 1, 1, Sour=[0, 0.1, -0.1, 0], Sweet=[1, 0, 1, 1], Salt=[0, 0, 1.2, 1.1])
    assert (found["verdict"], found["misses"]) == ("ok", "Sour")
    assert standing(1, 1, Sour=[-1, -0.9])["reasons"].endswith("Sour backwards, over 2 studies.")


def alerts(*levels, absent=None):
    """Ten people with levels of their own score a reference whose truth is each level in turn."""
    rng = np.random.default_rng(1)
    rows = [
        {"turn": turn, "panelist": f"P{j}", "mean": level + (j - 4.5) / 2 + rng.normal(0, 0.5)}
        for turn, level in enumerate(levels)
        for j in range(10)
        if turn != absent or j < 5
    ]
    known = {"series": 0, "product": 0, "attribute": 0, "target_lo": None, "target_hi": None}
    means = pl.DataFrame(rows).with_columns(study="turn", date="turn", margin=0.5, **known)
    return dict(product_history(means).drop_nulls("alert").select("turn", "alert").rows())


def test_a_jump_and_a_slow_drift_are_alerted_with_their_direction():
    jump = alerts(5, 5, 5, 5, 6.2, 5, 5)
    assert list(jump) == [4]
    assert "higher than before" in jump[4]
    assert "lower than before" in alerts(*np.linspace(5.9, 4.4, 8))[7]


def test_it_is_no_alert_that_the_high_scorers_stayed_away():
    assert alerts(5, 5, 5, 5, 5, 5, absent=5) == {}
