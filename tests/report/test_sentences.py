"""Opening sentences, each held to the table that it sums up."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from dagster_taste import kinds
from dagster_taste.analyses.preference.headlines import headlines as preference_headlines
from dagster_taste.analyses.profiling.report.panel_charts import _within_reach
from dagster_taste.kinds.consumer.simulator import simulate_consumers
from dagster_taste.kinds.profile.quality_simulator import simulate_storage
from dagster_taste.report.charts import rows_of_note
from dagster_taste.report.html import render
from dagster_taste.report.page import Published
from dagster_taste.report.scored import score_headline
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.reporting import study_pages, summary
from dagster_taste.tables.history import NO_TRENDS
from dagster_taste.text.second_person import to_you
from tests.helpers import tables_of

DIFFERENCES = kinds.tables()["product_differences"]


def test_a_shelf_life_is_where_its_curve_crosses():
    changes = {"Paper": {"Stale": lambda day: day / 45, "Snap": lambda day: -day / 90}}
    tables = tables_of(
        simulate_storage(changes, [0, 30, 60, 90, 120, 150], 20, 1, noise=0.8).study()
    )
    life, risk = tables["shelf_life"].row(0, named=True), tables["shelf_life_risk"]
    stated = [life[name] for name in ("lo", "estimate", "hi")]
    assert np.interp(stated, risk["time"], risk["probability"]) == pytest.approx(
        [0.025, 0.5, 0.975], abs=0.005
    )
    assert summary(tables)[0].startswith(
        f"Shelf life: Paper keeps about {int(life['estimate'])} days"
    )


def test_each_bread_is_told_where_it_trails_the_best(shared):
    tables = tables_of(read_study(shared / "data/bread-consumers"))
    said = re.findall(
        r"Against (.+?), (.+?) is (less|more) often called (.+?) \(by (\d+) points",
        "\n".join(summary(tables)),
    )
    assert said
    for best, bread, way, term, points in said:
        shares = dict(
            tables["product_means"].filter(attribute=term).select("product", "raw_mean").rows()
        )
        sign = 1 if way == "less" else -1
        assert sign * (
            shares[best.removeprefix("Product ")] - shares[bread.removeprefix("Product ")]
        ) == pytest.approx(int(points) / 100, abs=0.03)
        assert sign * tables["cata_tests"].filter(attribute=term)["lift"][0] > 0


def test_people_are_said_to_be_divided_wherever_both_sides_complain(shared):
    tables = tables_of(read_study(shared / "data/perfumes-jar"))
    common = tables["jar_penalties"].filter(pl.col("share") >= 0.2)
    divided = set(
        common.filter(pl.len().over("product", "attribute") > 1)
        .select("product", "attribute")
        .rows()
    )
    lines = [line for line in summary(tables) if " has " in line]
    assert any("people divided on" in line for line in lines)
    for product, name in divided:
        assert not any(
            f"{product} has" in line and re.search(f"(much|little) {name} \\(", line)
            for line in lines
        )


def test_a_share_says_whom_it_leaves_out():
    pair = {"product_a": "A", "product_b": "B"}
    tables = DIFFERENCES.named(
        [pair | {"estimate": 0.75, "lo": 0.6, "hi": 0.9, "verdict": "different"}]
    )
    tables |= kinds.tables()["preference_counts"].named(
        [pair | {"chose_a": 30, "chose_b": 10, "no_preference": 10}]
    )
    (headline,) = preference_headlines(tables | kinds.tables()["preference_worths"].named([]))
    assert re.search(
        "Of those with a preference, an estimated 75% .* 20% of the answers had none", headline.text
    )


@pytest.mark.parametrize(("lo", "close"), [(0.004, True), (0.1, False)])
def test_a_borderline_verdict_is_called_so(lo, close):
    row = {"attribute": "Sour", "product_a": "A", "product_b": "B", "measure": "score_difference"}
    row |= {"estimate": 0.21, "lo": lo, "hi": 0.45, "verdict": "different"}
    headline = score_headline(DIFFERENCES.frame([row]))
    assert ("only just" in headline.text, "borderline" in headline.details[0]) == (close, close)
    assert headline.details[0].chosen["attribute"] == "Sour"


def test_numbered_products_are_named_and_a_shared_suffix_is_dropped():
    simulated = simulate_consumers({"1": 7, "2": 4}, 30, 1, jar=0, ticks=0)
    rows = pl.concat(
        simulated.rows.with_columns(attribute=pl.lit(f"{n} - rate 1 to 9"))
        for n in ("Sour", "Salt", "Soft")
    )
    study = replace(simulated, rows=rows).study()
    tables = tables_of(study)
    assert re.search(r"Sour: Product 1 is \S+ above Product 2", "\n".join(summary(tables)))
    page = render(next(study_pages(Published("s", tables, study.settings, NO_TRENDS)))[1])
    assert ("rate 1 to 9" in page, 'class="evidence" href="#part-1"' in page) == (False, True)


def test_a_large_grid_keeps_only_its_problems_and_an_outlier_goes_to_the_edge():
    cells = pl.DataFrame({"panelist": map(str, range(70)), "state": ["bad"] * 6 + ["fine"] * 64})
    kept, note = rows_of_note(cells, "fine")
    assert (len(kept), "64 of 70" in note) == (6, True)
    noise = [0.9, 1, 1, 1.1, 1.2, 11.6]
    points = pl.DataFrame({"label": [*"ABCDEF"], "y": noise, "noise_lo": noise, "noise_hi": noise})
    label, drawn = _within_reach(points, "y", "noise").select("label", "y").row(-1)
    assert (label, drawn < 3) == ("F (11.6)", True)


@pytest.mark.parametrize(
    ("theirs", "yours"),
    [
        (
            "Scatters 2.0 times as much as they used to.",
            "You scatter 2.0 times as much as you used to.",
        ),
        (
            "Got 3 of 9 right. Has yet to be tested on Sour.",
            "You got 3 of 9 right. You have yet to be tested on Sour.",
        ),
        (
            "Possibly tells them apart poorly (0.5): separates them little, and misses Sour.",
            "You possibly tell them apart poorly (0.5): you separate them little, and miss Sour.",
        ),
    ],
)
def test_a_private_page_speaks_to_its_reader(theirs, yours):
    assert to_you(theirs) == yours
