"""A quality lab's studies through the pipeline, the warehouse and Dagster."""

import datetime
import logging
from dataclasses import replace

import dagster as dg
import pytest

from dagster_taste import build_definitions
from dagster_taste.errors import FitError
from dagster_taste.inference import sampling
from dagster_taste.kinds.difference_from_control.simulator import simulate_lots
from dagster_taste.kinds.identification.simulator import simulate_screening
from dagster_taste.kinds.profile.quality_simulator import simulate_spikes
from dagster_taste.lab import steps
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forget import forget_study
from dagster_taste.lab.reports import refresh_reports
from dagster_taste.lab.warehouse.panels import refresh_histories
from dagster_taste.lab.warehouse.query import query

TASTERS = dict.fromkeys("ABCDE", (0.95, 0.05)) | {"F": (0.4, 0.05)}


@pytest.fixture
def lab(tmp_path):
    lab = Lab.at(tmp_path / "lab")
    lab.create()
    return lab


def run(lab, name, simulated=None, day=1):
    if simulated:
        dated = {"panel": "qc", "date": datetime.date(2026, 1, day)}
        replace(simulated, settings=simulated.settings.model_copy(update=dated)).write(
            lab.inbox / name
        )
    steps.validate(lab, name)
    _, reused = steps.fit(lab, name)
    if steps.gate(lab, name).results.failure is None:
        steps.publish(lab, name)
    return reused


def no_sampler(*_):
    raise FitError("The sampler was killed.")


def test_new_limits_and_targets_refit_nothing(lab, monkeypatch):
    assert not run(lab, "round", simulate_spikes(TASTERS, 2, 1))
    before = query(lab, "from product_means").rows
    monkeypatch.setattr(sampling.Sampler, "run", no_sampler)
    lab.settings_file.write_text("[limits]\nhit_rate = 0.1\nnoise = 9")
    with (lab.inbox / "round/study.toml").open("a") as file:
        file.write('\n[[target]]\nproduct = "Burnt spike"\nattribute = "Burnt"\nrange = 2')
    assert run(lab, "round")
    assert query(lab, "from product_means").rows == before
    assert query(lab, "from panelist_qualification where verdict = 'not qualified'").rows == []
    assert query(lab, "select value from limits where name = 'noise'").rows == [(9,)]
    assert query(lab, "select product, low, high from targets where low > 0").rows == [
        ("Burnt spike", 2, 2)
    ]


def test_counts_are_published_when_the_fit_fails(lab, monkeypatch, caplog):
    monkeypatch.setattr(sampling.Sampler, "run", no_sampler)
    with caplog.at_level(logging.WARNING):
        run(lab, "round", simulate_spikes(TASTERS, 3, 1))
    assert (query(lab, "select status from studies").rows, caplog.text) == ([("failed",)], "")
    assert query(
        lab, "select panelist from panelist_qualification where verdict = 'not qualified'"
    ).rows == [("F",)]
    assert query(lab, "select count(study_hit_rate) from panelist_history").rows == [(6,)]
    assert "Not qualified (1)" in (lab.reports / "round/index.html").read_text()
    assert [
        row[1] for topic in write_digest(lab)[1] if topic.title == "New flags" for row in topic.rows
    ] == ["F"]


def test_a_rejected_lot_warns_and_is_in_the_digest_once_and_on_the_panels_page(lab):
    run(lab, "monday", simulate_lots({"Lot 1": 0}, 30, 1))
    simulate_lots({"Lot 2": 3}, 10, 1).write(lab.inbox / "tuesday")
    with dg.DagsterInstance.ephemeral() as instance:
        job = build_definitions(lab.root).resolve_job_def("taste_panel_qa")
        instance.add_dynamic_partitions(job.partitions_def.name, ["tuesday"])
        result = job.execute_in_process(instance=instance, partition_key="tuesday")
    (check,) = (
        each
        for each in result.get_asset_check_evaluations()
        if each.check_name == "no_lot_rejected"
    )
    assert (result.success, check.passed, check.severity) == (
        True,
        False,
        dg.AssetCheckSeverity.WARN,
    )
    digests = [{topic.title: topic.rows for topic in write_digest(lab)[1]} for _ in range(2)]
    told = [[row[:2] for row in digest["Rejected lots"]] for digest in digests]
    assert told == [[("tuesday", "Lot 2")], []]
    assert refresh_reports(lab) == {}
    assert "Lots against the control" in (lab.reports / "panels/qc.html").read_text()


def test_aliases_leave_every_table_joinable_and_can_be_taken_back(lab):
    for day in (1, 2):
        run(lab, f"day {day}", simulate_screening(4, 1, day), day)
    tables = [
        "panelist_performance",
        "panelist_history",
        "panelist_qualification",
        "sitting_counts",
    ]
    joined = f"select panelist from {tables[0]} " + " ".join(
        f"join {t} using (study, panelist)" for t in tables[1:]
    )
    raw = query(lab, "from judgements order by all").rows
    for aliases, first in (('R1 = "Ann"', "Ann"), ('R1 = "Bo"', "Bo"), ("", "R1")):
        lab.settings_file.write_text(f"[aliases]\n{aliases}")
        refresh_histories(lab)
        assert sorted(query(lab, joined).rows) == sorted([(first,), ("R2",), ("R3",), ("R4",)] * 2)
        assert query(lab, "select distinct panelist, code from panelist_codes").rows == [
            (first, "R1")
        ] * bool(aliases)
    assert query(lab, "from judgements order by all").rows == raw


def test_the_view_has_both_directions_and_outlives_an_erasure(lab):
    for day in (1, 2):
        run(lab, f"day {day}", simulate_lots({"A lot": 2, "Z lot": 2}, 10, day), day)
    forget_study(lab, "day 2", lambda _: None)
    rows = query(
        lab,
        "select product_a, estimate > 1, lo < hi, probability > 0.9 from comparisons where "
        "product_b = 'Control' order by 1",
    ).rows
    assert rows == [("A lot", True, True, True), ("Z lot", True, True, True)]
    assert query(lab, "select count(*), round(sum(estimate), 9) from comparisons").rows == [(4, 0)]
