"""A lab inside a user's own code location. Same/different trials need no sampler."""

import dagster as dg
import duckdb
import polars as pl
import pytest

from dagster_taste import TasteLab, build_definitions
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.studies import fitting
from tests.helpers import examples, trial


@pytest.fixture
def instance(tmp_path):
    (tmp_path / "lab/inbox").mkdir(parents=True)
    trial(tmp_path / "lab/inbox/tea, hot.csv")
    trial(tmp_path / "lab/inbox/mate.csv", "Yerba")
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("taste_studies", ["tea%2C hot", "mate"])
        yield instance


def run(defs, instance, key, **options):
    job = defs.resolve_job_def("taste_panel_qa")
    return job.execute_in_process(instance=instance, partition_key=key, **options)


def test_tables_are_inputs_and_the_lab_is_a_resource_from_a_variable(
    instance, tmp_path, monkeypatch
):
    lab, seen = TasteLab(dg.EnvVar("THE_LAB")), {}
    with pytest.warns(UserWarning, match="THE_LAB"):
        theirs = build_definitions(lab)

    @dg.asset(
        ins={
            "pairs": dg.AssetIn(lab.asset_key("product_differences")),
            "answers": dg.AssetIn(lab.asset_key("judgements")),
            "means": dg.AssetIn(lab.asset_key("product_means")),
            "same_different_error_rates": dg.AssetIn(lab.asset_key("same_different_error_rates")),
        },
        partitions_def=lab.partitions_def,
    )
    def own(pairs: pl.DataFrame, answers, means, same_different_error_rates, taste_lab: TasteLab):
        seen.update(locals())

    @dg.asset(
        ins={"rows": dg.AssetIn(lab.asset_key("order_effects"), metadata={"table": "studies"})}
    )
    def whole(rows: pl.DataFrame):
        seen["studies"] = sorted(rows["study"])

    job = dg.define_asset_job("all", dg.AssetSelection.assets(own).upstream())
    mine = dg.Definitions([own, whole], jobs=[job], resources={"io_manager": dg.mem_io_manager})
    defs = dg.Definitions.merge(mine, theirs)
    monkeypatch.setenv("THE_LAB", str(tmp_path / "lab"))
    for key in ("mate", "tea%2C hot"):
        defs.resolve_job_def("all").execute_in_process(instance=instance, partition_key=key)
    assert seen["pairs"].select("study", "product_b", "verdict").rows() == [
        ("tea, hot", "Green", "different")
    ]
    assert (seen["answers"].height, seen["means"].height) == (36, 0)
    assert set(seen["same_different_error_rates"]["rate"]) == {"false_alarm", "miss"}
    assert seen["taste_lab"].folder == tmp_path / "lab"
    everything = defs.resolve_implicit_global_asset_job_def()
    everything.execute_in_process(instance=instance, asset_selection=[whole.key])
    assert seen["studies"] == ["mate", "tea, hot"]


def test_the_manuals_asset_copies_a_table_to_another_warehouse(instance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASTE_LAB", "lab")
    (code,) = (code for code in examples("dagster.md") if "AssetIn(" in code and "defs =" in code)
    exec(code, names := {})
    job = names["defs"].resolve_implicit_global_asset_job_def()
    keys = [key for key in names["defs"].resolve_all_asset_keys() if key.path[-1] != "digest"]
    for key in ("mate", "tea%2C hot", "mate"):
        job.execute_in_process(instance=instance, partition_key=key, asset_selection=keys)
    with duckdb.connect("warehouse.duckdb") as warehouse:
        rows = warehouse.sql("select study, verdict from product_differences order by 1").fetchall()
    assert rows == [("mate", "different"), ("tea, hot", "different")]


def test_a_trial_is_missing_nowhere_and_passes_no_check_on_panelists(instance, tmp_path):
    defs = build_definitions(tmp_path / "lab")
    result = run(defs, instance, "mate")
    for key in defs.resolve_job_def("taste_panel_qa").asset_layer.executable_asset_keys:
        assert instance.get_materialized_partitions(key) == {"mate"}
    checks = {check.check_name for check in result.get_asset_check_evaluations()}
    assert ("converged" in checks, "no_panelist_flagged" in checks) == (True, False)


@pytest.mark.parametrize(("crashes", "status"), [(1, "published"), (2, "failed")])
def test_a_crashed_fit_is_retried_by_the_policy(instance, tmp_path, monkeypatch, crashes, status):
    real, left = fitting.fit, [None] * crashes
    monkeypatch.setattr(fitting, "fit", lambda study: left.pop().crash if left else real(study))
    defs = build_definitions(tmp_path / "lab", retry_policy=dg.RetryPolicy(1))
    run(defs, instance, "mate", raise_on_error=False)
    assert (left, query(Lab.at(tmp_path / "lab"), "select status from studies").rows) == (
        [],
        [(status,)],
    )


def test_a_run_that_dies_marks_its_study_unless_a_later_run_has_taken_over(instance, tmp_path):
    defs, lab = build_definitions(tmp_path / "lab"), Lab.at(tmp_path / "lab")

    def launched(key):
        tags = {"dagster/partition": key}
        return instance.add_run(dg.DagsterRun("taste_panel_qa", tags=tags))

    def fail(dead):
        event = instance.report_run_failed(dead, "Out of memory.")
        context = dg.build_run_status_sensor_context("taste_failures", event, instance, dead)
        defs.resolve_sensor_def("taste_failures")(context)

    early = run(
        defs,
        instance,
        "mate",
        asset_selection=[dg.AssetKey(["taste", "report"])],
        raise_on_error=False,
    )
    fail(early.dagster_run)
    assert study_states(lab) == {}
    first, second = launched("mate"), launched("mate")
    fail(first)
    assert study_states(lab) == {}
    fail(second)
    assert query(lab, "select status, message[:21] from studies").rows == [
        ("failed", "The run was cut short")
    ]
    run(defs, instance, "mate")
    fail(launched("mate"))
    assert query(lab, "select status from studies").rows == [("published",)]
