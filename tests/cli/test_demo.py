"""`taste demo`, to its end, and what Dagster is told as its history is rebuilt."""

import shlex
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from dagster_taste import kinds
from dagster_taste.assets.metadata import table_contents
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.lab.warehouse.store import study_states, study_tables
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.orchestration.runner import apply_aliases

HISTORY = dg.AssetKey(["taste", "panelist_history"])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("demo"))
    command = [Path(sys.executable).with_name("taste"), "demo", "--lab", lab.root]
    return lab, subprocess.check_output(command, text=True)


def test_the_demo_publishes_every_kind_and_its_suggested_query_finds_the_slip(demo):
    lab, printed = demo
    states = study_states(lab).values()
    assert {state.status for state in states} == {"published"}
    assert {kinds.named(state.kind) for state in states} == set(kinds.registered())
    (suggested,) = (line for line in printed.splitlines() if " sql " in line)
    assert "P07" in subprocess.check_output(shlex.split(suggested), text=True)
    assert all((lab.reports / study / "index.html").exists() for study in study_states(lab))


def assert_previews_are_current(lab):
    with lab_instance(lab) as instance:
        for (study,) in query(lab, "select distinct study from panelist_history").rows:
            wanted = dg.AssetRecordsFilter(HISTORY, asset_partitions=[study])
            shown = instance.fetch_materializations(wanted, 1).records[0].asset_materialization
            stored = table_contents("panelist_history", study_tables(lab, study))
            assert shown.metadata["preview"] == stored["preview"]


def test_previews_follow_a_late_study_an_alias_and_a_forgotten_study(demo):
    lab, _ = demo
    # The latest week is the first to be run.
    assert_previews_are_current(lab)
    lab.settings_file.write_text('[aliases]\nP01 = "Ann"')
    assert apply_aliases(lab) == ["demo chocolate", "demo quality"]
    assert_previews_are_current(lab)
    forget(lab, "demo-bars-week-2")
    assert_previews_are_current(lab)
    stored = [file for file in (lab.dagster_home / "history").rglob("*") if file.is_file()]
    # Other runs' logs may say that they wrote its report.
    assert [f.name for f in stored if b'"partition": "demo-bars-week-2"' in f.read_bytes()] == []
