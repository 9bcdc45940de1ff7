import shutil
from pathlib import Path

import polars as pl
import pytest

from dagster_taste.analyses.profiling.model.known_answers import (
    duplicates_told_apart,
    with_accuracy,
)
from dagster_taste.studies.reading import read_study
from dagster_taste.tables.scored import PANELIST_PERFORMANCE
from tests.helpers import lab_settings_of, settings_of

SETTINGS = settings_of(
    target=[{"product": "Ref", "attribute": "Sweet", "range": [4, 6]}], duplicates=[["Twin", "Ref"]]
)


def test_hit_rate_bias_and_duplicate_gaps():
    given = {("Ann", "Ref"): [4, 7], ("Ann", "Twin"): [5, 4], ("Bo", "Twin"): [5, 5]}
    scores = pl.DataFrame(
        {"panelist": who, "product": product, "replicate": r, "attribute": "Sweet", "score": score}
        for (who, product), own in given.items()
        for r, score in enumerate(own)
    )
    table = PANELIST_PERFORMANCE.frame([{"panelist": "Ann"}, {"panelist": "Bo"}])
    margins = {"Sweet": 0.5}
    found = with_accuracy(table, ["panelist"], scores, margins, SETTINGS)
    columns = "hit_rate", "bias", "target_scores", "duplicate_hit_rate", "duplicate_gap"
    assert found.select(columns).rows() == [(0.5, 0.5, 2, 0.5, 2.0), (None,) * 5]


def test_duplicates_that_differ_are_a_warning():
    pairs = pl.DataFrame({"attribute": ["Sweet", "Sour"], "verdict": ["different", "similar"]})
    pairs = pairs.with_columns(product_a=pl.lit("Ref"), product_b=pl.lit("Twin"))
    (finding,) = duplicates_told_apart(pairs, SETTINGS)
    assert "different: Ref and Twin on Sweet." in finding.message


@pytest.mark.parametrize(("product", "blocked"), [("Control", False), ("Contorl", True)])
def test_a_misspelt_known_answer_blocks_the_study(tmp_path, product, blocked):
    shutil.copy(Path(__file__).parents[2] / "cases/clean.csv", tmp_path)
    (tmp_path / "study.toml").write_text(f'duplicates = [["012", "{product}"]]')
    assert read_study(tmp_path).blocked is blocked


def test_aliases_follow_chains_and_stay_within_their_panel():
    lab = lab_settings_of(
        aliases={"7": "P07", "P07": "Ann", "X": "Y", "Y": "X", "tea": {"7": "Bo"}}
    )
    assert lab.aliases_of("cocoa") == {"7": "Ann", "P07": "Ann", "X": "X", "Y": "X"}
    assert lab.aliases_of("tea")["7"] == "Bo"
