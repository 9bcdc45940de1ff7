"""A lab that `taste run` has filled, seen from an engineer's own instance, and in its UI."""

import shutil

import dagster as dg
import duckdb
import polars as pl
import pytest
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_graphql.test.utils import execute_dagster_graphql

from dagster_taste import TasteLab, build_definitions
from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.orchestration.launch import run_study
from tests.helpers import examples, trial
from tests.test_installed import ROOT

LOTS = dg.AssetCheckKey(dg.AssetKey(["taste", "lot_decisions"]), "no_lot_rejected")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("own") / "lab")
    (lab.inbox / "lots").mkdir(parents=True)
    ballots = [
        f"P{n},{lot},{x + n % 2}" for n in range(8) for lot, x in (("Control", 0), ("L1", 6))
    ]
    (lab.inbox / "lots/s.csv").write_text("\n".join(["Panelist,Product,Gap", *ballots]))
    (lab.inbox / "lots/study.toml").write_text('kind = "difference-from-control"')
    trial(lab.inbox / "tea.csv")
    for study in ("lots", "tea"):
        run_study(lab, study)
    return lab


@pytest.fixture
def lab(filled, tmp_path, monkeypatch):
    shutil.copytree(filled.root, tmp_path / "lab")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASTE_LAB", str(tmp_path / "lab"))
    return Lab.at(tmp_path / "lab")


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        yield instance


def test_an_asset_with_no_partitions_gets_every_study(lab, instance):
    taste, seen = TasteLab(lab.root), []

    @dg.asset(ins={"rows": dg.AssetIn(taste.asset_key("studies"))})
    def whole(rows: pl.DataFrame) -> None:
        seen.extend(rows["study"])

    defs = dg.Definitions.merge(dg.Definitions([whole]), build_definitions(taste))
    job = defs.resolve_implicit_global_asset_job_def()
    job.execute_in_process(instance=instance, asset_selection=[whole.key])
    assert sorted(seen) == ["lots", "tea"]


def test_the_manuals_copy_follows_studies_published_or_forgotten_elsewhere(lab, instance):
    (code,) = (code for code in examples("dagster.md") if "eager()" in code)
    exec(code, names := {})
    defs, copy, cursors = names["defs"], names["copied_differences"].key, {}

    def follow():
        context = dg.build_sensor_context(instance, cursors.get("inbox"), definitions=defs)
        cursors["inbox"] = defs.resolve_sensor_def("taste_inbox").evaluate_tick(context).cursor
        due = dg.evaluate_automation_conditions(defs, instance, cursor=cursors.get("eager"))
        cursors["eager"], keys = due.cursor, due.get_requested_partitions(copy)
        for key in keys:
            defs.resolve_implicit_global_asset_job_def().execute_in_process(
                instance=instance, partition_key=key, asset_selection=[copy]
            )
        return keys

    cursors["eager"] = dg.evaluate_automation_conditions(defs, instance).cursor
    (lab.inbox / "tea.csv").unlink()
    assert follow() == {"lots", "tea"}
    assert follow() == set()
    forget(lab, "lots")
    assert follow() == {"lots"}
    with duckdb.connect("warehouse.duckdb") as warehouse:
        assert warehouse.sql("select distinct study from product_differences").fetchall() == [
            ("tea",)
        ]


def test_every_option_takes_a_variable(lab, instance, monkeypatch):
    values = {
        "name": "north",
        "reports_url": "https://example.org/reports",
        "group_name": "sensory",
        "owners": "team:a, team:b",
        "pool": "fits",
        "retry_policy": "2",
        "autostart": "false",
    }
    options = {name: dg.EnvVar(f"OPTION_{name}") for name in values}
    with pytest.raises(UsageError, match="OPTION_name"):
        build_definitions(lab.root, **options)
    for name, value in values.items():
        monkeypatch.setenv(f"OPTION_{name}", value)
    defs = build_definitions(dg.EnvVar("TASTE_LAB"), **options)
    fit = defs.resolve_assets_def(["north", "fit"])
    assert (fit.op.pool, fit.op.retry_policy.max_retries) == ("fits", 2)
    assert (fit.get_asset_spec().group_name, fit.get_asset_spec().owners[1]) == (
        "sensory",
        "team:b",
    )
    assert defs.resolve_sensor_def("north_inbox").default_status == dg.DefaultSensorStatus.STOPPED
    result = defs.resolve_job_def("north_write_digest").execute_in_process(instance=instance)
    (digest,) = result.asset_materializations_for_node("north__digest")
    assert digest.metadata["url"].value.startswith("https://example.org/reports/digests/")


def test_a_study_without_lots_leaves_a_rejection_in_view(lab):
    def latest():
        found = instance.get_latest_asset_check_evaluation_record(LOTS).evaluation
        return found.partition, found.passed

    with lab_instance(lab) as instance:
        assert latest() == ("lots", False)
        # As "Materialize" does, which selects the check.
        everything = build_definitions(lab.root).resolve_implicit_global_asset_job_def()
        for _ in range(2):
            result = everything.execute_in_process(
                instance=instance, partition_key="tea", asset_selection=[LOTS.asset_key]
            )
            found = {each.partition: each.passed for each in result.get_asset_check_evaluations()}
            assert (found, latest()) == ({"tea": True, "lots": False}, ("lots", False))


def test_executing_the_checks_with_no_study_checks_the_lab(lab):
    converged = dg.AssetCheckKey(dg.AssetKey(["taste", "fit"]), "converged")
    job = build_definitions(lab.root).resolve_implicit_global_asset_job_def()
    checks = job.get_subset(asset_selection=set(), asset_check_selection={LOTS, converged})
    with lab_instance(lab) as instance:
        found = checks.execute_in_process(instance=instance).get_asset_check_evaluations()
    assert {each.check_name: each.passed for each in found} == {LOTS.name: False, "converged": True}


def test_the_runs_of_the_command_are_on_the_jobs_page(lab):
    query = """{ pipelineOrError(params: {repositoryLocationName: "taste",
        repositoryName: "__repository__", pipelineName: "taste_panel_qa"})
        { ... on Pipeline { runs { status repositoryOrigin { repositoryLocationName } } } } }"""
    target = WorkspaceFileTarget([str(ROOT / "workspace.yaml")])
    with lab_instance(lab) as instance, WorkspaceProcessContext(instance, target) as workspace:
        answer = execute_dagster_graphql(workspace.create_request_context(), query)
    run = {"status": "SUCCESS", "repositoryOrigin": {"repositoryLocationName": "taste"}}
    assert answer.data["pipelineOrError"]["runs"] == [run, run]
