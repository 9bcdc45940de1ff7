"""The sensors and the schedule, tick by tick. The warehouse is filled by hand, with no fit."""

import datetime
import os
import shutil
import time

import dagster as dg
import pytest

from dagster_taste import build_definitions, kinds
from dagster_taste.lab.backlog import run_lock
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import publish_study, record_unpublished
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.settings import StudySettings
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import Results, Study


class Daemon:
    """Keeps cursors and run keys, as Dagster's does."""

    def __init__(self, lab, instance):
        self.lab, self.instance, self.defs = lab, instance, build_definitions(lab.root)
        self.cursors, self.keys = {}, set()

    def tick(self, name="taste_inbox"):
        context = dg.build_sensor_context(
            self.instance, self.cursors.get(name), definitions=self.defs
        )
        self.last = self.defs.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = self.last.cursor
        for request in self.last.dynamic_partitions_requests:
            self.instance.add_dynamic_partitions("taste_studies", request.partition_keys)
        new = [request for request in self.last.run_requests if request.run_key not in self.keys]
        self.keys |= {request.run_key for request in new}
        return [request.partition_key for request in new]

    def settled(self):
        assert self.tick() == []
        return self.tick()

    def night(self):
        repository = self.defs.get_repository_def()
        with dg.build_schedule_context(self.instance, repository_def=repository) as context:
            return repository.get_schedule_def("taste_nightly").evaluate_tick(context).run_requests

    def start(self, tags):
        run = dg.DagsterRun("taste_panel_qa", tags=tags, status=dg.DagsterRunStatus.STARTING)
        return self.instance.add_run(run)

    def put(self, name, text="a"):
        (self.lab.inbox / name).parent.mkdir(exist_ok=True)
        (self.lab.inbox / name).write_text(text)
        os.utime(self.lab.inbox / name, (0, 0))

    def store(self, study, status="published", flagged=()):
        settings = load_lab_settings(self.lab.settings_file)
        rows = [{"panelist": p, "verdict": "flag", "reasons": "Noisy."} for p in flagged]
        staged = StagedStudy(
            inbox_studies(self.lab)[study].fingerprint(settings),
            Study(
                study, "profile", StudySettings(), kinds.tables()["scores"].frame([{"score": 1.0}])
            ),
            Results(kinds.tables()["panelist_performance"].named(rows)),
        )
        if status == "published":
            publish_study(self.lab, staged)
        else:
            record_unpublished(self.lab, staged, status, f"It is <{status}>.")


@pytest.fixture
def daemon(tmp_path):
    lab = Lab.at(tmp_path / "lab")
    lab.create()
    lab.settings_file.write_text("settle_seconds = 0\n")
    with dg.instance_for_test() as instance:
        yield Daemon(lab, instance)


def test_a_folder_that_is_filling_waits_though_its_files_look_old(daemon, monkeypatch):
    daemon.lab.settings_file.write_text("settle_seconds = 20")
    now = time.time()
    steps = [("1.csv", "a"), ("1.csv", "ab"), (".2.csv.part", "a"), (".2.csv.part", "ab"), None]
    for step in steps:
        if step:
            daemon.put(f"tea.../{step[0]}", step[1])
        now += 15
        monkeypatch.setattr(time, "time", lambda now=now: now)
        assert daemon.tick() == []
        assert "Waiting for tea..." in daemon.last.skip_message
    monkeypatch.setattr(time, "time", lambda: now + 6)
    assert daemon.tick() == ["tea%2E%2E%2E"]
    assert daemon.instance.get_dynamic_partitions("taste_studies") == ["tea%2E%2E%2E"]


def test_each_change_runs_once_and_so_does_a_change_back(daemon):
    for name, text in [("1.csv", "a"), ("1.csv", "b"), ("1.csv", "a"), ("study.toml", "seed = 2")]:
        daemon.put(f"tea/{name}", text)
        assert daemon.settled() == ["tea"]
        daemon.store("tea")
    daemon.put("tea/1.csv", "a")
    daemon.lab.settings_file.write_text("settle_seconds = 0\n[schedule]\ncron = '0 3 * * *'")
    assert daemon.settled() == []
    daemon.lab.settings_file.write_text("settle_seconds = 0\nmargin = 1")
    assert daemon.settled() == ["tea"]


def test_a_study_in_hand_is_not_launched_twice(daemon):
    daemon.put("tea.csv")
    run = daemon.start({"dagster/partition": "tea"})
    assert daemon.settled() == daemon.night() == []
    daemon.instance.report_run_failed(run)
    with run_lock(daemon.lab, "tea"):
        assert daemon.settled() == daemon.night() == []
    assert daemon.tick() == ["tea"]


def test_failed_and_killed_studies_wait_for_the_night(daemon):
    daemon.put("failed.csv")
    daemon.store("failed", "failed")
    daemon.put("killed.csv")
    assert daemon.settled() == ["killed"]
    daemon.put("other.csv")
    assert daemon.settled() == ["other"]
    daemon.store("other", "blocked")
    assert [request.partition_key for request in daemon.night()] == ["failed", "killed"]


def test_a_bad_lab_toml_is_reported_everywhere_and_stops_nothing_for_good(daemon):
    daemon.put("tea.csv")
    daemon.lab.settings_file.write_text("scael = 1")
    with pytest.warns(UserWarning, match="did you mean 'scale'"):
        build_definitions(daemon.lab.root)
    for tick in (daemon.tick, daemon.night):
        with pytest.raises(dg.Failure, match="did you mean 'scale'"):
            tick()
    assert "scael" in write_digest(daemon.lab)[0].read_text()
    daemon.lab.settings_file.write_text("settle_seconds = 0")
    assert daemon.settled() == ["tea"]


def test_the_digest_follows_the_nights_runs_and_quiet_nights_too(daemon):
    cursor = None

    def due(day, hour, minute):
        nonlocal cursor
        result = dg.evaluate_automation_conditions(
            daemon.defs,
            daemon.instance,
            dg.AssetSelection.assets("taste/digest"),
            datetime.datetime(2030, 1, day, hour, minute, tzinfo=datetime.UTC),
            cursor,
        )
        cursor = result.cursor
        return result.total_requested

    assert [due(1, 1, 58), due(1, 2, 0)] == [0, 0]
    daemon.put("tea.csv")
    (request,) = daemon.night()
    job = daemon.defs.resolve_job_def("taste_panel_qa")
    run = daemon.instance.create_run_for_job(
        job, tags=request.tags, status=dg.DagsterRunStatus.STARTING
    )
    assert [due(1, 2, 2), due(1, 2, 4)] == [0, 0]
    daemon.instance.report_run_failed(run)
    assert [due(1, 2, 6), due(1, 2, 8), due(1, 23, 0)] == [1, 0, 0]
    assert [due(2, 2, 1), due(2, 2, 3), due(2, 2, 5)] == [0, 1, 0]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_lab_that_has_vanished_fails_the_tick_and_is_not_made_afresh(daemon, mount_point_stays):
    daemon.put("tea.csv")
    assert daemon.settled() == ["tea"]
    shutil.rmtree(daemon.lab.root)
    if mount_point_stays:
        daemon.lab.root.mkdir()
    for tick in (daemon.tick, daemon.night):
        with pytest.raises(dg.Failure, match="There is no folder"):
            tick()
    assert not daemon.lab.inbox.exists()


def test_a_new_model_launches_only_its_own_studies(daemon, monkeypatch):
    daemon.put("tea.csv")
    daemon.store("tea")
    assert daemon.settled() == []
    for name, launched in (("preference", []), ("profile", ["tea"])):
        monkeypatch.setitem(vars(kinds.named(name)), "model_version", "next")
        assert daemon.settled() == launched


def test_the_night_closes_a_killed_commands_run_so_that_the_digest_can_follow(daemon):
    run = daemon.start({"dagster/partition": "tea"})
    daemon.lab.running.mkdir()
    (daemon.lab.running / f"{daemon.lab.study_folder('tea').name}.{run.run_id}").touch()
    with run_lock(daemon.lab, "tea"):
        daemon.night()
    assert not daemon.instance.get_run_by_id(run.run_id).is_finished
    daemon.night()
    assert daemon.instance.get_run_by_id(run.run_id).is_failure


def test_the_digest_tells_a_flag_once_and_a_blocked_study_until_it_is_mended(daemon):
    for study, status in (("a", "published"), ("b", "blocked"), ("c", "failed"), ("d", None)):
        daemon.put(f"{study}.csv")
        if status:
            daemon.store(study, status, flagged=["P1"])
    write_digest(daemon.lab)
    daemon.store("a", flagged=["P1", "P2"])
    result = daemon.defs.resolve_job_def("taste_write_digest").execute_in_process()
    shown = result.get_asset_materialization_events()[0].materialization.metadata
    assert shown["summary"].value == (
        "New flags: 1. Blocked studies: 1. Failed studies: 1. Not analysed: 1."
    )
    page = (daemon.lab.reports / "digests" / "latest.html").read_text()
    assert all(part in page for part in (">P2<", "&lt;blocked&gt;", '"../a/index.html"'))
    assert ">P1<" not in page

    forget(daemon.lab, "a")
    pages = [file.read_text() for file in daemon.lab.reports.glob("digests/*.html")]
    assert len(pages) == 3
    assert all("Noisy" not in page and "&lt;blocked&gt;" in page for page in pages)


def test_the_schedule_keeps_the_labs_time(daemon):
    text = '[schedule]\ncron = "*/30 1-3 * * MON-FRI"\ntimezone = "Europe/Paris"'
    daemon.lab.settings_file.write_text(text)
    schedule = build_definitions(daemon.lab.root).resolve_schedule_def("taste_nightly")
    assert schedule.cron_schedule == "*/30 1-3 * * MON-FRI"
    assert schedule.execution_timezone == "Europe/Paris"


@pytest.mark.parametrize("line", ['cron = "nightly"', 'cron = "0 24 * * *"', 'timezone = "Paris"'])
def test_bad_times_are_explained_and_the_code_location_still_loads(tmp_path, line):
    (tmp_path / "lab.toml").write_text(f"[schedule]\n{line}")
    with pytest.warns(UserWarning, match="default times"):
        schedule = build_definitions(tmp_path, "taste").resolve_schedule_def("taste_nightly")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 2 * * *", "UTC")
    assert line.split('"')[1] in schedule.description
