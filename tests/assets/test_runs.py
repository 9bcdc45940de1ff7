"""The assets, run for real. One fit is made, and each test gets a copy of its lab."""

import base64
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import dagster as dg
import pytest

from dagster_taste import build_definitions, kinds
from dagster_taste.lab import reports, steps
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.orchestration.launch import materialise
from dagster_taste.orchestration.runner import run_backlog
from dagster_taste.studies import fitting
from dagster_taste.study import Results

CLEAN = (Path(__file__).parents[1] / "cases" / "clean.csv").read_text()
OFF_THE_SCALE = CLEAN.replace("001,1,2,B 7,6.2,", "001,1,2,B 7,77,")
NAME = "Zoë's [tea]... *"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("published"))
    (lab.inbox / NAME).mkdir(parents=True)
    (lab.inbox / NAME / "study.toml").write_text("scale = [0, 10]")
    put(lab, CLEAN)
    materialise(lab, NAME)
    return lab


@pytest.fixture
def lab(published, tmp_path):
    return Lab.at(shutil.copytree(published.root, tmp_path / "lab"))


def put(lab, text):
    (lab.inbox / NAME / "scores.csv").write_text(text)


def status(lab, study=NAME):
    rows = query(lab, "select study, status, stale, message from studies").rows
    return next(row[1:] for row in rows if row[0] == study)


def report(lab):
    (path,) = lab.reports.glob("Zo*/index.html")
    return path


def last_run(lab):
    """The materialisations' metadata by asset name, and the checks' evaluations."""
    with lab_instance(lab) as instance:
        events = [e.dagster_event for e in instance.all_logs(instance.get_runs()[0].run_id)]
    data = [event.event_specific_data for event in events if event]
    made = [d.materialization for d in data if hasattr(d, "materialization")]
    checks = [d for d in data if isinstance(d, dg.AssetCheckEvaluation)]
    return {m.asset_key.path[-1]: m.metadata for m in made}, checks


def test_a_profile_fills_its_own_assets(published):
    made, checks = last_run(published)
    assert status(published) == ("published", False, None)
    assert made["scores"]["dagster/row_count"].value == 144
    assert made["panelist_performance"]["dagster/row_count"].value == 6
    assert "| 001 |" in made["panelist_performance"]["preview"].value
    assert not any(
        made[t]["dagster/partition_row_count"].value for t in ("judgements", "preference_batches")
    )
    assert [c.passed for c in checks if c.check_name == "converged"] == [True]
    assert backlog(published) == []
    assert made["report"]["path"].value == str(report(published))
    assert made["report"]["url"].value.startswith("/reports/Zo%C3%AB")
    assert "6 panelists" in made["panelist_performance"]["summary"].value
    for table in ("panelist_performance", "product_differences"):
        image = made[table]["chart"].value.partition("base64,")[2].removesuffix(")")
        assert ElementTree.fromstring(base64.b64decode(image)).findall(".//{*}circle")


def test_a_report_that_fails_leaves_the_study_published(lab, monkeypatch):
    monkeypatch.setattr(reports, "study_pages", lambda *_: 1 / 0)
    materialise(lab, NAME)
    assert "report" not in last_run(lab)[0]
    assert status(lab) == ("published", False, None)


def test_bad_files_block_the_study_and_the_old_files_need_no_new_fit(lab):
    put(lab, OFF_THE_SCALE)
    materialise(lab, NAME)
    made, checks = last_run(lab)
    (error,) = [c for c in checks if not c.passed and c.severity == dg.AssetCheckSeverity.ERROR]
    assert all(part in error.description for part in ("scores.csv", "row 3", "Sweet", "77"))
    assert "fit" not in made
    assert status(lab)[:2] == ("blocked", True)
    assert all(part in report(lab).read_text() for part in ("Not yet", "row 3", "Stale results"))
    assert query(lab, "select count(*), max(score) < 77 from scores").rows == [(144, True)]
    assert backlog(lab) == []

    put(lab, CLEAN)
    materialise(lab, NAME)
    assert last_run(lab)[0]["fit"]["reused"].value is True
    assert status(lab) == ("published", False, None)


def test_the_fit_alone_refuses_changed_or_blocked_files(lab):
    put(lab, OFF_THE_SCALE)
    with pytest.raises(steps.NotReadyError, match="not been validated"):
        steps.fit(lab, NAME)
    with pytest.raises(steps.NotReadyError, match="not been fitted"):
        steps.publish(lab, NAME)
    steps.validate(lab, NAME)
    job = build_definitions(lab.root).resolve_job_def("taste_panel_qa")
    with lab_instance(lab) as instance, pytest.raises(dg.Failure, match="blocked"):
        job.execute_in_process(
            instance=instance,
            partition_key=instance.get_dynamic_partitions("taste_studies")[0],
            asset_selection=[dg.AssetKey(["taste", "fit"])],
        )
    assert status(lab)[0] == "blocked"


def test_an_unconverged_fit_is_never_published(lab, monkeypatch):
    diagnostics = kinds.tables()["fit_diagnostics"].frame([{"max_rhat": 1.4, "converged": False}])
    missed = Results({"fit_diagnostics": diagnostics}, failure="R-hat is 1.4.")
    monkeypatch.setattr(fitting, "fit", lambda study: missed)
    put(lab, CLEAN + "\n")
    materialise(lab, NAME)
    made, checks = last_run(lab)
    assert [c.passed for c in checks if c.check_name == "converged"] == [False]
    assert "results_database" not in made
    assert status(lab) == ("failed", True, "R-hat is 1.4.")
    assert "R-hat is 1.4." in report(lab).read_text()
    assert query(lab, "select converged from fit_diagnostics").rows == [(True,)]
    with pytest.raises(steps.NotReadyError):
        steps.publish(lab, NAME)
    assert backlog(lab) == [NAME]


@pytest.mark.parametrize(("module", "function"), [(steps, "read_study"), (fitting, "fit")])
def test_a_crash_in_one_study_does_not_hold_up_the_next(lab, monkeypatch, module, function):
    real = getattr(module, function)

    def crash_on_a(subject, *rest, **more):
        return 1 / 0 if subject.name.startswith("A") else real(subject, *rest, **more)

    monkeypatch.setattr(module, function, crash_on_a)
    (lab.inbox / "A.csv").write_text(CLEAN)
    put(lab, OFF_THE_SCALE)
    assert run_backlog(lab, None, lambda *_: None) == ["A", NAME]
    assert status(lab, "A") == ("failed", False, "Unexpected ZeroDivisionError: division by zero")
    assert status(lab)[0] == "blocked"


def test_ctrl_c_stops_the_run_and_leaves_the_study_to_the_next(lab, monkeypatch):
    monkeypatch.setattr(fitting, "fit", lambda study: signal.raise_signal(signal.SIGINT))
    put(lab, CLEAN + "\n")
    with pytest.raises(KeyboardInterrupt):
        materialise(lab, NAME)
    assert backlog(lab) == [NAME]


def test_a_folder_and_a_file_with_one_name_block_it(lab):
    (lab.inbox / f"{NAME}.csv").write_text(CLEAN)
    materialise(lab, NAME)
    assert status(lab)[0] == "blocked"
    assert "share one study name" in status(lab)[2]


def test_checks_that_could_not_run_do_not_pass(lab):
    (lab.inbox / NAME / "study.toml").write_text("scael = [0, 10]")
    materialise(lab, NAME)
    assert status(lab)[0] == "blocked"
    assert "scael" in status(lab)[2]
    assert {check.passed for check in last_run(lab)[1]} == {False}
