import os
import subprocess
import sys
import warnings
from importlib.metadata import entry_points
from pathlib import Path

import dagster as dg
import pytest
import yaml
from click.testing import CliRunner
from dagster.components.testing import create_defs_folder_sandbox
from hypothesis import given
from hypothesis import strategies as st

from dagster_taste import TasteError, TasteLab, add_study, build_definitions, kinds
from dagster_taste.assets.metadata import escape
from dagster_taste.assets.naming import partition_key
from dagster_taste.assets.verdict_checks import verdict_checks
from dagster_taste.cli import main
from dagster_taste.orchestration.server import workspace


def test_asset_keys_are_stable_and_described(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", dg.PreviewWarning)
        specs = build_definitions(lab=tmp_path / "lab").resolve_all_asset_specs()
    assert {spec.key.to_user_string() for spec in specs} >= {
        "taste/control_comparisons",
        "taste/lot_decisions",
        "taste/panelist_qualification",
        "taste/product_trends",
        "taste/shelf_life",
        "taste/design",
        "taste/digest",
        "taste/findings",
        "taste/fit",
        "taste/fit_diagnostics",
        "taste/judgements",
        "taste/mam_anova",
        "taste/mam_panelists",
        "taste/panel_anova",
        "taste/panelist_attributes",
        "taste/panelist_history",
        "taste/panelist_performance",
        "taste/preference_batches",
        "taste/product_differences",
        "taste/product_means",
        "taste/report",
        "taste/results_database",
        "taste/same_different_hypotheses",
        "taste/scores",
        "taste/session_files",
        "taste/studies",
    }
    assert all(spec.description and spec.group_name.startswith("taste_") for spec in specs)
    assert not (tmp_path / "lab").exists()


def test_two_labs_merge_with_a_users_assets(tmp_path):
    north = TasteLab(tmp_path / "north")

    @dg.asset(deps=[north.asset_key("product_means")], partitions_def=north.partitions_def)
    def scores(): ...

    merged = dg.Definitions.merge(
        dg.Definitions(assets=[scores], executor=dg.multiprocess_executor),
        build_definitions(lab=tmp_path / "north"),
        build_definitions(lab=tmp_path / "south 2"),
        build_definitions(lab=tmp_path / "other" / "north", name="arctic"),
    )
    dg.Definitions.validate_loadable(merged)
    for name in ("taste_north", "taste_south_2", "arctic"):
        assert merged.resolve_job_def(f"{name}_panel_qa").partitions_def.name == f"{name}_studies"
    graph = merged.resolve_asset_graph()
    assert graph.get(north.asset_key("product_means")).child_keys >= {scores.key}
    assert all(graph.get(north.asset_key(table)).is_materializable for table in kinds.tables())


def test_labs_that_are_called_the_same_cannot_be_merged(tmp_path):
    with pytest.raises(dg.DagsterInvariantViolationError, match="taste_lab"):
        dg.Definitions.merge(*(build_definitions(tmp_path / site / "lab") for site in "ab"))


def test_a_defs_yaml_loads_the_lab():
    (entry,) = entry_points(group="dagster_dg_cli.registry_modules", name="dagster_taste")
    assert "TasteLabComponent" in dir(entry.load())
    with create_defs_folder_sandbox() as sandbox:
        folder = sandbox.defs_folder_path / "sensory"
        (folder / "lab").mkdir(parents=True)
        (folder / "lab" / "lab.toml").write_text('[schedule]\ncron = "5 4 * * *"')
        (folder / "defs.yaml").write_text(
            "type: dagster_taste.TasteLabComponent\nattributes:\n  lab: lab\n  name: north\n"
            "  group_name: sensory\n  owners: ['team:qa']\n  pool: stan\n"
            "  retry_policy: {max_retries: 2, delay: 5, backoff: exponential}\n"
        )
        with sandbox.build_all_defs() as defs:
            assert dg.AssetKey(["north", "fit"]) in defs.resolve_all_asset_keys()
            assert defs.resolve_schedule_def("north_nightly").cron_schedule == "5 4 * * *"
            fit = defs.resolve_assets_def(["north", "fit"])
            assert fit.op.retry_policy == dg.RetryPolicy(2, 5, dg.Backoff.EXPONENTIAL)
            assert (fit.op.pool, fit.get_asset_spec().owners) == ("stan", ["team:qa"])


def test_only_the_fit_leaves_the_warehouse_queue(tmp_path):
    job = build_definitions(tmp_path / "lab").resolve_implicit_global_asset_job_def()
    queues = {node.name: node.tags["dagster-celery/queue"] for node in job.nodes}
    assert queues.pop("taste__fit") == "taste_fits"
    assert list(queues.values()) == ["taste_warehouse"] * 5


@pytest.mark.parametrize(("verdict", "passed"), [("flag", False), ("watch", True)])
def test_a_flag_is_a_warning(verdict, passed):
    rows = [{"panelist": "P7", "verdict": verdict, "reasons": "Noisy"}]
    tables = {name: table.frame() for name, table in kinds.tables().items()}

    check = next(c for c in verdict_checks(TasteLab("lab")) if c.table == "panelist_performance")
    result = check.outcome(tables | kinds.tables()["panelist_performance"].named(rows))
    evaluation = check.evaluation("tea", result)
    assert (evaluation.passed, evaluation.severity) == (passed, dg.AssetCheckSeverity.WARN)
    assert passed or "| P7 | Noisy |" in result["metadata"]["flagged"].value


@given(st.text(alphabet=".%2E0|\n\t é[],", min_size=1) | st.text(min_size=1))
def test_any_name_has_a_partition_key_of_its_own(name):
    key = partition_key(name)
    assert TasteLab.study(key) == name
    assert dg.StaticPartitionsDefinition([key]).get_partition_keys() == [key]


@pytest.mark.parametrize("name", ["bay-leaf", "Crème brûlée 2.0", "50% fat", "Zoë's (a)"])
def test_ordinary_names_are_their_own_keys(name):
    assert partition_key(name) == name


def test_users_text_is_not_markdown():
    assert escape("![x](y)|<b>\n#") == r"\!\[x\]\(y\)\|\<b\> \#"


def test_the_deployed_instance_sends_no_telemetry():
    settings = Path(__file__).parents[2] / "assets" / "dagster.yaml"
    assert "telemetry:\n  enabled: false" in settings.read_text()


def test_options_reach_every_definition(tmp_path):
    policy = dg.RetryPolicy(2)
    options = {"group_name": "qa", "owners": ["team:qa"], "pool": "stan", "retry_policy": policy}
    for defs in (
        build_definitions(tmp_path, "x", autostart=False, **options),
        build_definitions(TasteLab(tmp_path, "x", autostart=False, **options)),
    ):
        assert {(s.group_name, *s.owners) for s in defs.resolve_all_asset_specs()} == {
            ("qa", "team:qa")
        }
        ops = [each.op for each in (*defs.assets, *defs.asset_checks)]
        assert {op.name: op.pool for op in ops if op.pool} == {"x__fit": "stan"}
        assert {op.retry_policy for op in ops} == {policy}
        assert {each.default_status.value for each in (*defs.sensors, *defs.schedules)} == {
            "STOPPED"
        }
    defs = build_definitions(tmp_path)
    assert {each.default_status.value for each in (*defs.sensors, *defs.schedules)} == {"RUNNING"}


@pytest.mark.parametrize("url", ["s3://bucket/lab", Path("gs://bucket/lab"), "https://host/lab"])
def test_a_url_is_no_lab(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THE_LAB", str(url))
    for use in (
        lambda: build_definitions(url),
        lambda: TasteLab(dg.EnvVar("THE_LAB")).folder,
        lambda: add_study(url, "tea", [{"panelist": "A"}]),
    ):
        with pytest.raises(TasteError, match="is a URL"):
            use()
    assert CliRunner().invoke(main, ["run", "--lab", str(url)]).exit_code == 2
    assert list(tmp_path.iterdir()) == []


def test_the_workspace_loads_and_is_the_one_of_taste_ui(tmp_path):
    root = Path(__file__).parents[2]
    ours, served = yaml.safe_load((root / "workspace.yaml").read_text()), workspace()
    for each in (ours, served):
        file = each["load_from"][0]["python_file"]
        file["relative_path"] = (root / file["relative_path"]).resolve()
    assert ours == served
    command = [sys.executable, "-m", "dagster", "job", "list", "-w", root / "workspace.yaml"]
    variables = os.environ | {
        "TASTE_LAB": str(tmp_path / "north"),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }
    listed = subprocess.check_output(command, env=variables, cwd=tmp_path, text=True)
    assert "taste_panel_qa" in listed


def test_dagster_is_used_privately_in_two_files():
    root = Path(__file__).parents[2]
    files = [*(root / "dagster_taste").rglob("*.py"), *(root / "assets").glob("*.py")]
    assert {f.name for f in files if "dagster._" in f.read_text()} == {"erasure.py", "launch.py"}
