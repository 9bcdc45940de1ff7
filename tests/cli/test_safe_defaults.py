"""Personal data and users' own files, under default settings."""

import os
import shutil
import stat
import zipfile

import duckdb
import polars as pl
import pytest

import dagster_taste
from dagster_taste.lab import forget_person
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.studies import fitting
from tests.cli.test_unattended import answers, taste
from tests.helpers import CLEAN_FILE, trial
from tests.test_decision_cases import CASES

NAME = "Wilhelmina"


@pytest.fixture
def lab(tmp_path):
    before = os.umask(0o022)
    yield Lab.at(tmp_path / "lab")
    os.umask(before)


def screening(folder, date, people=(NAME, "Ann", "Bo", "Cy")):
    """It needs no sampler, and has a history and private pages. The first person fails."""
    folder.mkdir(parents=True, exist_ok=True)
    tastes = ["Sweet", "Sour", "Bitter", "Salty", "Umami", "Metal"]
    rows = [f"{who},{t},{'Sweet' if who == NAME else t}" for who in people for t in tastes]
    (folder / "a.csv").write_text("\n".join(["Recruit,Sample,Answer", *rows]))
    (folder / "study.toml").write_text(f'kind = "identification"\npanel = "new"\ndate = {date}')
    return folder


def holders(lab, name=NAME):
    def holds(file):
        parts = [file.read_bytes(), str(file).encode()]
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as staged:
                tables = (staged.read(n) for n in staged.namelist() if n.endswith("parquet"))
                parts += [pl.read_parquet(table).write_csv().encode() for table in tables]
        return any(name.encode() in part for part in parts)

    return {file for file in lab.root.rglob("*") if file.is_file() and holds(file)}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.usefixtures("without_dagster")
def test_a_new_lab_is_closed_and_whoever_is_let_in_stays_in(lab, tmp_path):
    source = trial(tmp_path / "tea.csv")
    source.chmod(0o600)
    taste(lab, "run", source)
    assert [mode(p) for p in (lab.root, lab.inbox / "tea.csv", lab.results)] == [
        0o700,
        0o600,
        0o440,
    ]
    lab.results.chmod(0o444)
    taste(lab, "run", trial(source, answers=5))
    assert mode(lab.results) == 0o444


def test_replaced_rows_stay_only_in_the_record_until_forgotten(lab, without_dagster):
    without_dagster.add("one")
    study = screening(lab.inbox / "one", "2026-03-02")
    taste(lab, "run")
    assert lab.results in holders(lab)
    screening(study, "2026-03-02", ["Ann", "Bo", "Cy"])
    without_dagster.clear()
    taste(lab, "run")
    rows = query(
        lab, "select panelist from judgements union all select subject from decisions"
    ).rows
    assert rows.count((NAME,)) == 2
    # The first run's previews are still there too, until the person is forgotten.
    assert taste(lab, "forget", "--panelist", NAME).exit_code == 0
    assert holders(lab) == set()


def test_a_forgotten_panelist_is_only_in_the_files_that_are_listed(lab, tmp_path, without_dagster):
    without_dagster.add("old code")
    source = screening(tmp_path / "given", "2026-03-02")
    screening(lab.inbox / "old code", "2026-03-09", ["Mina77", "Ann", "Bo", "Cy"])
    gone = screening(lab.inbox / "gone", "2026-03-16")
    lab.settings_file.write_text(f'[aliases]\nMina77 = "{NAME}"')
    taste(lab, "run", source)
    write_digest(lab)
    shutil.rmtree(gone)
    assert {"results.duckdb", "index.db", "latest.html", "new.html"} <= {
        p.name for p in holders(lab)
    }

    result = taste(lab, "forget", "--panelist", NAME.upper())
    left = holders(lab) | holders(lab, "Mina77")
    assert left == {lab.settings_file, lab.inbox / "given/a.csv", lab.inbox / "old code/a.csv"}
    assert all(str(file) in result.stdout for file in [*left, source / "a.csv"])
    counts = (
        "select study, status, count(*) from judgements join studies using (study) group by all "
        "order by all"
    )
    assert query(lab, counts).rows == [(s, "published", 18) for s in ("given", "gone", "old code")]

    without_dagster.clear()
    assert taste(lab, "run", screening(tmp_path / "later", "2026-03-23")).exit_code == 0
    assert holders(lab) - left == {lab.inbox / "later/a.csv"}
    assert NAME not in taste(lab, "check", source).stdout
    assert taste(lab, "forget", "--panelist", "Nobody").exit_code == 2
    taste(lab, "forget", "--panelist", NAME, "--undo")
    taste(lab, "run")
    assert answers(lab) == {"given": 24, "gone": 18, "old code": 24, "later": 24}


@pytest.mark.usefixtures("without_dagster")
def test_a_renamed_code_and_a_mention_go_too_and_a_wrong_panel_is_refused(lab):
    study = screening(lab.inbox / "one", "2026-03-02", ["P07", "Ann", "Bo", "Cy", "Di"])
    settings = (study / "study.toml").read_text()
    exclusion = f'\n[[exclude]]\npanelist = "Di"\nreason = "copied from {NAME}"'
    (study / "study.toml").write_text(f'{settings}\n[rename.panelist]\nP07 = "{NAME}"{exclusion}')
    (study / f"{NAME} notes.pdf").touch()
    taste(lab, "run")
    assert taste(lab, "forget", "--panelist", NAME, "--panel", "New").exit_code == 2
    result = taste(lab, "forget", "--panelist", NAME)
    assert holders(lab) == {study / "study.toml", study / f"{NAME} notes.pdf"}
    assert all(str(file) in result.stdout for file in study.iterdir())
    (study / "study.toml").write_text(settings)
    taste(lab, "run")
    assert answers(lab) == {"one": 24}


@pytest.mark.usefixtures("without_dagster")
def test_a_code_that_two_panels_share_is_forgotten_in_one_at_a_time(lab, tmp_path):
    def panels():
        sql = "select distinct study from scores where panelist = 'P07' order by 1"
        return [study for (study,) in query(lab, sql).rows]

    choc, beer = (CASES / "forget-code-two-panels" / name for name in ("choc", "beer"))
    taste(lab, "run", choc, beer, "--jobs", 1)
    refused = taste(lab, "forget", "--panelist", "P07")
    assert (refused.exit_code, panels()) == (2, ["beer", "choc"])
    assert "The panels beer and choc each have" in refused.output
    taste(lab, "forget", "--panelist", "P07", "--panel", "choc")
    assert panels() == ["beer"]
    taste(lab, "forget", "--panelist", "P07")
    # A panel that comes later has a P07 of its own.
    cider = shutil.copytree(beer, tmp_path / "cider")
    (cider / "study.toml").write_text((beer / "study.toml").read_text().replace("beer", "cider"))
    taste(lab, "run", cider)
    assert panels() == ["cider"]
    taste(lab, "forget", "--panelist", "P07", "--undo")
    taste(lab, "run", "--jobs", 1)
    assert panels() == ["beer", "choc", "cider"]
    taste(lab, "forget", "--panelist", "P07", "--all-panels")
    assert panels() == []


@pytest.mark.parametrize("name", ["Zelda Quux.csv", "Zelda_Quux_scores.csv"])
def test_a_name_that_was_a_files_is_only_in_the_files_that_are_listed(lab, tmp_path, name):
    study = shutil.copytree(CASES / "forget-file-name", tmp_path / "lots")
    (study / "Zelda Quux.csv").rename(study / name)
    taste(lab, "run", study)
    listed = taste(lab, "forget", "--panelist", "Zelda Quux").stdout
    (left,) = holders(lab, "Zelda")
    assert (left.name, str(left) in listed) == (name, True)
    assert "unchanged" in taste(lab, "run", study).stdout


@pytest.mark.usefixtures("without_dagster")
def test_a_studys_other_findings_outlast_a_forgotten_panelist(lab):
    taste(lab, "run", CASES / "forget-drops-warning")
    before = query(lab, "select rule from findings").rows
    shutil.rmtree(lab.inbox / "forget-drops-warning")
    taste(lab, "forget", "--panelist", "Zelda Quux")
    assert ("control_in_other_sitting",) in before
    assert (query(lab, "select rule from findings").rows, holders(lab, "Zelda")) == (before, set())


@pytest.mark.usefixtures("without_dagster")
def test_the_next_run_finishes_forgetting_a_panelist(lab, monkeypatch):
    screening(lab.inbox / "one", "2026-03-02")
    taste(lab, "run")

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(forget_person, "publish_study", interrupt)
        assert taste(lab, "forget", "--panelist", NAME).exit_code == 130
    assert taste(lab, "run").exit_code == 0
    assert holders(lab) == {lab.inbox / "one/a.csv"}


def test_the_same_files_count_once(lab, without_dagster):
    without_dagster.add("week 1")
    first = screening(lab.inbox / "week 1", "2026-03-02")
    taste(lab, "run")
    renamed = first.rename(lab.inbox / "March")
    taste(lab, "run")
    assert answers(lab) == {"March": 24}
    shutil.copytree(renamed, lab.inbox / "March copy")
    taste(lab, "run")
    assert query(lab, "select count(*) from panelist_history").rows == [(4,)]
    for study in ("March", "March copy"):
        taste(lab, "forget", study)
    assert {file.name for file in holders(lab)} == {"a.csv"}


@pytest.mark.usefixtures("without_dagster")
def test_export_replaces_only_an_export(lab, tmp_path):
    taste(lab, "run", trial(tmp_path / "tea.csv"))
    raw = tmp_path / "tea.xlsx"
    pl.read_csv(CLEAN_FILE).write_excel(raw)
    before = raw.read_bytes()
    assert (taste(lab, "export", "tea", "--out", raw).exit_code, raw.read_bytes()) == (2, before)
    assert taste(lab, "export", "tea", "--out", raw, "--force").exit_code == 0
    assert (taste(lab, "export", "tea", "--out", raw).exit_code, mode(raw)) == (0, 0o600)

    texts = "select '=1+1' as \"+a\", '-20% fat' as b, -2 as c, 'a=b' as d"
    assert taste(lab, "sql", texts, "--csv").stdout == "'+a,b,c,d\n'=1+1,'-20% fat,-2,a=b\n"
    assert taste(lab, "sql", texts, "--csv", "--exact").stdout == "+a,b,c,d\n=1+1,-20% fat,-2,a=b\n"


@pytest.mark.usefixtures("without_dagster")
def test_a_new_connection_sees_the_latest_results_beside_old_ones(lab, tmp_path):
    source, count = trial(tmp_path / "tea.csv"), "select count(*) from judgements"
    taste(lab, "run", source)
    with duckdb.connect(lab.results, read_only=True), dagster_taste.connect(lab.root) as earlier:
        taste(lab, "run", trial(source, answers=5))
        assert earlier.sql(count).fetchall() == [(36,)]
        assert dagster_taste.connect(lab.root).sql(count).fetchall() == [(15,)]


@pytest.mark.usefixtures("without_dagster")
def test_a_named_study_is_told_before_the_others_start(lab, tmp_path, monkeypatch):
    lab.create()
    trial(lab.inbox / "a waiting one.csv", "Red")
    fit = fitting.fit

    def stop_the_other(study):
        if study.name != "tea":
            raise KeyboardInterrupt
        return fit(study)

    monkeypatch.setattr(fitting, "fit", stop_the_other)
    result = taste(lab, "run", trial(tmp_path / "tea.csv"))
    assert (result.exit_code, "tea: published" in result.stdout, "Report:" in result.stdout) == (
        130,
        True,
        True,
    )


def test_check_applies_the_labs_defaults(lab):
    lab.create()
    lab.settings_file.write_text("scale = [0, 1]")
    assert taste(lab, "check", CLEAN_FILE, "--lab", lab.root).exit_code == 1
    assert taste(lab, "design", "--products", 3, "--lab", lab.root).exit_code == 0
