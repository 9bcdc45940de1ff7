import pytest
from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study


@pytest.mark.parametrize("kind", ["preference", "same-different", "tetrad"])
def test_each_kind_is_written_as_a_study_with_no_warning(tmp_path, kind):
    assert CliRunner().invoke(main, ["simulate", str(tmp_path), "--kind", kind]).exit_code == 0
    study = validate(read_study(tmp_path))
    assert (study.kind, study.rows.height) == (kind, 80)
    assert [finding for finding in study.findings if finding.severity != "note"] == []


def test_strong_tastes_leave_the_mean_chance_at_guessing():
    rows = simulate_forced_choice("triangle", 0, Trial(20_000, 1, panelist_sd=2), 0).rows
    assert rows["correct"].mean() == pytest.approx(1 / 3, abs=0.01)
