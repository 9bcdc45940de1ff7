"""A lab that a release stored opens whole and goes on running. write_lab.sh makes the archives."""

import shutil
import tarfile
from pathlib import Path

import dagster as dg
import duckdb
import pytest
from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.reports import refresh_reports
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.warehouse.query import current_verdicts, query
from dagster_taste.lab.warehouse.store import study_states, study_tables
from dagster_taste.orchestration.instance import lab_instance
from tests.helpers import trial

FIRST = {"week-1", "week-2", "liking", "plants", "odd-one"}
STUDIES = {
    "9a8fbb4": FIRST,
    "0063a7e": FIRST | {"lots", "spikes", "storage", "consumers", "ranks"},
}


@pytest.fixture(params=STUDIES)
def release(request):
    return request.param


@pytest.fixture
def lab(release, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="fully_trusted")
    return Lab.at(tmp_path / "lab")


def taste(lab, *arguments):
    return CliRunner().invoke(
        main, ["--lab", str(lab.root), *map(str, arguments)], catch_exceptions=False
    )


def runs(lab):
    with lab_instance(lab) as instance:
        return {run.run_id: run.tags.get("dagster/partition") for run in instance.get_runs()}


def test_every_stored_value_is_still_there(lab, release):
    tables = "select table_name from duckdb_tables() where schema_name = 'main'"
    with duckdb.connect(lab.results, read_only=True) as old:
        before = {name: old.table(name).pl() for (name,) in old.sql(tables).fetchall()}
    assert set(study_states(lab)) == STUDIES[release]
    for study in study_states(lab):
        now = study_tables(lab, study)
        for name, rows in before.items():
            own = rows.filter(study=study).drop("study")
            assert now[name].select(own.columns).equals(own), name
    if "lots" in STUDIES[release]:
        for name in ("lot_decisions", "panelist_qualification", "shelf_life", "ranking_tests"):
            assert before[name].height, name
    assert "Pat" in before["panelist_history"]["panelist"]
    assert taste(lab, "export", "liking", "--out", lab.root / "liking.xlsx").exit_code == 0


def test_a_profile_whose_files_are_gone_keeps_its_results_and_says_which_model_gave_them(
    lab, release
):
    shutil.rmtree(lab.inbox)
    assert refresh_reports(lab) == {}
    page = (lab.reports / "week-2/index.html").read_text()
    earlier = release == "9a8fbb4"
    assert ("come from an earlier model" in page, "none found" in page) == (earlier, False)
    assert all((lab.reports / study / "index.html").exists() for study in STUDIES[release])


def test_it_goes_on_running_in_its_dagster_instance(lab, tmp_path, without_dagster):
    without_dagster.update(["tea", "plants"])
    earlier = runs(lab)
    told = set(current_verdicts(lab).filter("bad").select("study", "subject").rows())
    # Files are read in new ways, so every study that still has them is run again.
    newer = set(inbox_studies(lab))
    assert set(backlog(lab)) == newer
    result = taste(lab, "run", trial(tmp_path / "tea.csv"), "--jobs", 1)
    assert (result.exit_code, "plants: blocked" in result.stdout) == (1, True)
    assert "could not be written" not in result.output
    assert earlier.items() <= runs(lab).items()
    assert {key for run, key in runs(lab).items() if run not in earlier} == without_dagster
    assert backlog(lab) == []
    assert ("gone",) not in query(lab, "select study from studies").rows
    assert query(lab, "select study from studies where stale").rows == [("plants",)]
    for page in ("week-2/panelists/P1.html", "plants/index.html", "panels/tea.html"):
        assert 'class="answer' in (lab.reports / page).read_text()
    with lab_instance(lab) as instance:
        assert "liking" in instance.get_materialized_partitions(dg.AssetKey(["taste", "report"]))
    topics = {topic.title: topic.rows for topic in write_digest(lab)[1] if topic.rows}
    # The new model may flag others, but nobody is told twice.
    assert told.isdisjoint(tuple(row[:2]) for row in topics.pop("New flags", ()))
    assert list(topics) == ["Changed decisions", "Blocked studies"]
    assert query(lab, "select distinct cause from revisions where revision > 1").rows == [
        ("software",)
    ]


def test_a_study_is_forgotten_from_its_old_pages_and_runs(lab):
    def holders():
        files = (file for file in lab.root.rglob("*") if file.is_file())
        return {file.name for file in files if b"cannot be understood" in file.read_bytes()}

    assert {"latest.html", "index.html", "index.db"} <= holders()
    assert taste(lab, "forget", "plants").exit_code == 0
    assert not (lab.reports / "plants").exists()
    # The run with no partition wrote a digest that named the study.
    assert not {"plants", None} & set(runs(lab).values())
    assert holders() == set()
