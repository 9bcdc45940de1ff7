"""`taste demo`, to its end, and what Dagster is told as a history is rebuilt."""

import shlex
import subprocess
import sys
from pathlib import Path

import dagster as dg

from dagster_taste import kinds
from dagster_taste.assets.metadata import table_contents
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.lab.warehouse.store import study_states, study_tables
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.orchestration.runner import apply_aliases
from tests.cli.test_safe_defaults import screening
from tests.cli.test_unattended import taste

HISTORY = dg.AssetKey(["taste", "panelist_history"])


def test_the_demo_publishes_every_kind_and_its_suggested_query_finds_the_slip(
    tmp_path, monkeypatch, without_dagster
):
    lab = Lab.at(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(Path(sys.executable).with_name("taste"))])
    result = taste(lab, "demo")
    assert result.exit_code == 0
    states = study_states(lab).values()
    assert {state.status for state in states} == {"published"}
    assert {kinds.named(state.kind) for state in states} == set(kinds.registered())
    (suggested,) = (line for line in result.stdout.splitlines() if " sql " in line)
    assert "P07" in subprocess.check_output(shlex.split(suggested), text=True)
    assert all((lab.reports / study / "index.html").exists() for study in study_states(lab))


def assert_previews_are_current(lab):
    with lab_instance(lab) as instance:
        studies = query(lab, "select distinct study from panelist_history").rows
        assert studies
        for (study,) in studies:
            wanted = dg.AssetRecordsFilter(HISTORY, asset_partitions=[study])
            shown = instance.fetch_materializations(wanted, 1).records[0].asset_materialization
            stored = table_contents("panelist_history", study_tables(lab, study))
            assert shown.metadata["preview"] == stored["preview"]


def test_previews_follow_a_late_study_an_alias_and_a_forgotten_study(tmp_path):
    lab = Lab.at(tmp_path)
    # The later study is the first to be run.
    screening(lab.inbox / "first", "2026-03-09", ["P01", "P02", "P03"])
    screening(lab.inbox / "late", "2026-03-02", ["P01", "P02", "P04"])
    assert taste(lab, "run").exit_code == 0
    assert_previews_are_current(lab)
    lab.settings_file.write_text('[aliases]\nP01 = "Ann"')
    assert apply_aliases(lab) == ["new"]
    assert_previews_are_current(lab)
    forget(lab, "late")
    assert_previews_are_current(lab)
    stored = [file for file in (lab.dagster_home / "history").rglob("*") if file.is_file()]
    # Other runs' logs may say that they wrote its report.
    assert [f.name for f in stored if b'"partition": "late"' in f.read_bytes()] == []
