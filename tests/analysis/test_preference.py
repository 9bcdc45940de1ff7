from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from dagster_taste.analysis import analyse
from dagster_taste.analysis.preference.shares import share_margin
from dagster_taste.errors import SettingsError
from dagster_taste.ingest import read_study
from dagster_taste.settings import LabSettings, StudySettings, load_study_settings


def with_settings(study, **settings):
    return replace(study, settings=study.settings.model_copy(update=settings))


@pytest.mark.parametrize("row", range(4))
def test_the_bay_leaf_trial_matches_jags(shared, row):
    expected = pl.read_csv(shared / "reference/bay_leaf_posterior.csv").row(row, named=True)
    effects = [[], ["batch"], ["batch", "panelist"], None][row]
    study = with_settings(read_study(shared / "data/bay-leaf").study, effects=effects)
    tables = analyse(study).tables
    (pair,) = tables["product_differences"].iter_rows(named=True)
    assert (pair["product_a"], pair["verdict"]) == ("bay leaf", "inconclusive")
    np.testing.assert_allclose(
        [pair["estimate"], *tables["preference_batches"]["estimate"]],
        [expected["share"], *(expected[f"batch_{i}"] for i in range(1, 5))],
        atol=0.02,
    )
    np.testing.assert_allclose(
        [pair["lo"], pair["hi"], pair["probability"]],
        [expected["share_lo"], expected["share_hi"], expected["p_preferred"]],
        atol=0.04,
    )


def test_the_margin_is_a_share_or_points_and_never_the_labs_score_margin(tmp_path):
    assert share_margin(StudySettings(margin=10)) == share_margin(StudySettings(margin=0.1)) == 0.1
    assert share_margin(load_study_settings(tmp_path / "none", LabSettings(margin=0.4))) == 0.05
    with pytest.raises(SettingsError, match="every preference similar"):
        share_margin(StudySettings(margin=0.5))
