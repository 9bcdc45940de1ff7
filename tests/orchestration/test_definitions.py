import warnings
from pathlib import Path

import dagster as dg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagster_taste import build_definitions
from dagster_taste.orchestration.metadata import escape
from dagster_taste.orchestration.naming import partition_key, study_of


def test_asset_keys_are_stable_and_described(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", dg.PreviewWarning)
        specs = build_definitions(lab=tmp_path / "lab").resolve_all_asset_specs()
    assert sorted(spec.key.to_user_string() for spec in specs) == [
        "taste/design",
        "taste/findings",
        "taste/fit",
        "taste/fit_diagnostics",
        "taste/judgements",
        "taste/mam_anova",
        "taste/mam_panelists",
        "taste/panel_anova",
        "taste/panelist_attributes",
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
    ]
    assert all(spec.description and spec.group_name.startswith("taste_") for spec in specs)
    assert not (tmp_path / "lab").exists()


def test_two_labs_merge_with_a_users_assets(tmp_path):
    @dg.asset(deps=[["north", "product_means"]])
    def scores(): ...

    merged = dg.Definitions.merge(
        dg.Definitions(assets=[scores], executor=dg.multiprocess_executor),
        build_definitions(lab=tmp_path / "north", name="north"),
        build_definitions(lab=tmp_path / "south", name="south"),
    )
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_job_def("south_panel_qa").partitions_def.name == "south_studies"


def test_the_sensor_adds_a_partition_for_each_new_study(tmp_path):
    (tmp_path / "inbox").mkdir()
    for name in ("known.csv", "wait....csv"):
        (tmp_path / "inbox" / name).write_text("a")
    sensor = build_definitions(lab=tmp_path).resolve_sensor_def("taste_inbox")
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("taste_studies", ["known"])
        result = sensor(dg.build_sensor_context(instance=instance))
    assert result.dynamic_partitions_requests[0].partition_keys == ["wait%2E%2E%2E"]


@given(st.text(alphabet=".%2E0|\n\t é[],", min_size=1) | st.text(min_size=1))
def test_any_name_has_a_partition_key_of_its_own(name):
    key = partition_key(name)
    assert study_of(key) == name
    assert dg.StaticPartitionsDefinition([key]).get_partition_keys() == [key]


@pytest.mark.parametrize("name", ["bay-leaf", "Crème brûlée 2.0", "50% fat", "Zoë's (a)"])
def test_ordinary_names_are_their_own_keys(name):
    assert partition_key(name) == name


def test_users_text_is_not_markdown():
    assert escape("![x](y)|<b>\n#") == r"\!\[x\]\(y\)\|\<b\> \#"


def test_the_deployed_instance_sends_no_telemetry():
    settings = Path(__file__).parents[2] / "assets" / "dagster.yaml"
    assert "telemetry:\n  enabled: false" in settings.read_text()
