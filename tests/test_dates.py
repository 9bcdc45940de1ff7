import datetime

import pytest

from dagster_taste.errors import SettingsError
from dagster_taste.studies.settings import read_toml, study_settings


def dated(tmp_path, spelling):
    (tmp_path / "study.toml").write_text(f"date = {spelling}")
    return study_settings(read_toml(tmp_path / "study.toml")).date


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-02", "2026-03-02T09:30:00", '"2026/3/2"', '"2.3.2026"', '"2 March 2026"'],
)
def test_usual_spellings_give_one_date(tmp_path, spelling):
    assert dated(tmp_path, spelling) == datetime.date(2026, 3, 2)


@pytest.mark.parametrize(
    ("spelling", "words"), [('"02/03/2026"', "month first"), ("0", "not a date")]
)
def test_a_doubtful_date_is_refused(tmp_path, spelling, words):
    with pytest.raises(SettingsError, match=words):
        dated(tmp_path, spelling)
