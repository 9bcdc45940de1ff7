import datetime

import polars as pl
import pytest

from dagster_taste import add_study
from dagster_taste.errors import SettingsError, UsageError
from dagster_taste.lab.activity import signature
from dagster_taste.lab.folder import Lab
from dagster_taste.studies.reading import read_study

ROWS = [{"panelist": f"00{p}", "product": q, "Sweet": p + 0.5} for p in (1, 2) for q in "AB"]


def test_rows_become_a_study_once_and_corrections_replace_it(tmp_path):
    settings = {"scale": (0, 10), "date": datetime.date(2026, 3, 2), "panel": None}
    settings["exclude"] = [{"panelist": "002", "reason": 'a "cold"'}]
    folder = tmp_path / "inbox" / "tea"
    add_study(tmp_path, "tea", ROWS, settings)
    study = read_study(folder)
    assert sorted(study.rows.select("panelist", "product", "score").rows()) == [
        tuple(row.values()) for row in ROWS
    ]
    assert (study.settings.scale, study.settings.exclude[0].reason) == ((0, 10), 'a "cold"')
    before = signature([folder])
    add_study(tmp_path, "tea", pl.DataFrame(ROWS), settings)
    assert signature([folder]) == before
    add_study(tmp_path, "tea", ROWS[:2])
    assert [pl.read_parquet(file).height for file in folder.iterdir()] == [2]


def test_a_refusal_leaves_the_inbox_alone(tmp_path):
    lab = Lab.at(tmp_path)
    lab.create()
    (lab.inbox / "tea.csv").write_text("mine")
    lab.forgotten_mark("gone").parent.mkdir()
    lab.forgotten_mark("gone").touch()
    for study, rows, words in (
        ("tea", ROWS, "already holds"),
        ("../tea", ROWS, "cannot name"),
        ("gone", ROWS, "forgotten"),
        ("new", [], "no rows"),
    ):
        with pytest.raises(UsageError, match=words):
            add_study(tmp_path, study, rows)
    with pytest.raises(SettingsError, match="did you mean 'scale'"):
        add_study(tmp_path, "new", ROWS, {"scael": [0, 1]})
    assert [(file.name, file.read_text()) for file in lab.inbox.iterdir()] == [("tea.csv", "mine")]
