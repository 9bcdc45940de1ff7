"""Revisions, and the decisions and scores that they changed."""

import json

import pytest

from dagster_taste import kinds
from dagster_taste.analyses.lots import decisions
from dagster_taste.lab import steps
from dagster_taste.lab.digests import write_digest
from tests.helpers import trial
from tests.logs import SETTINGS, Log, tasting

DAY = "release 2026-10-05 Vanilla"


@pytest.fixture
def log(tmp_path, monkeypatch):
    """Two labels were mixed up, and have been corrected."""
    monkeypatch.setenv("TASTE_USER", "Mo")
    log = Log(tmp_path)
    log.write(tasting(5, "Vanilla", L1=3, L2=1)).run()
    log.write(tasting(5, "Vanilla", L1=1, L2=3))
    return log


def test_a_correction_is_a_revision_that_everything_opens_with(log):
    summary = log.taste("run", "--jobs", 1).stdout.split(f"{DAY}: published\n")[1]
    assert summary.startswith("  Changed: 2 decisions changed in revision 2")
    assert log.sql("select revision, cause, published_by, files from revisions order by 1") == [
        (1, "first", "Mo", '["log.csv"]'),
        (2, "files", "Mo", '["log.csv"]'),
    ]
    assert log.sql("select * exclude (study) from decision_changes order by all") == [
        (2, "lot", "L1", "reject", "retest"),
        (2, "lot", "L2", "retest", "reject"),
    ]
    changed = "select product, round(after - before, 6), count(*) from score_changes group by all"
    assert sorted(log.sql(changed)) == [("L1", -2, 6), ("L2", 2, 6)]
    page = log.page(f"{DAY}/index.html")
    assert page.index("Lot L1: was reject, and is now retest.") < page.index("Can this data")
    first, again = (write_digest(log.lab)[1][0] for _ in range(2))
    assert (first.title, len(first.rows), again.rows) == ("Changed decisions", 2, [])


def test_each_cause_is_told_apart_and_nothing_is_taken_back(log, monkeypatch):
    log.run()
    steps.run_all(log.lab, DAY)
    before = log.sql("from decisions order by all")
    log.write(tasting(5, "Vanilla", L1=1, L2=3), settings=SETTINGS.replace("= 1", "= 2")).run()
    monkeypatch.setitem(vars(kinds.named("difference-from-control")), "model_version", "99")
    monkeypatch.setattr(decisions, "FEWEST_TASTERS", 7)
    log.run()
    causes, settings = zip(
        *log.sql("select cause, settings from revisions order by revision"), strict=True
    )
    assert causes == ("first", "files", "settings", "software")
    assert [json.loads(each)["margin"] for each in settings] == [1, 1, 2, 2]
    assert log.sql("from decisions where revision < 3 order by all") == before
    assert log.sql("select count(*) from decision_changes where revision = 4") == [(2,)]


def test_a_corrected_answer_of_a_trial_is_kept(tmp_path):
    log = Log(tmp_path)
    file = trial(log.lab.inbox / "tea.csv")
    log.run()
    file.write_text(file.read_text().replace("P3,Green,Black,different", "P3,Green,Black,same"))
    log.run()
    assert log.sql("select panelist, answer_before, answer_after from score_changes") == [
        ("P3", "different", "same")
    ]


def holders(log, text):
    files = (f for f in log.lab.root.rglob("*") if f.is_file() and log.lab.inbox not in f.parents)
    return [file.name for file in files if text.encode() in file.read_bytes()]


def test_a_forgotten_person_leaves_the_record_though_only_it_had_them(log):
    exclusion = '[[exclude]]\npanelist = "Ann Quux"\nreason = "Ann Quux had a cold"'
    log.write(tasting(5, "Vanilla", L1=1, L2=3), settings=SETTINGS + exclusion).run()
    log.write([row for row in tasting(5, "Vanilla", L1=1, L2=3) if "Ann" not in row]).run()
    assert "Ann Quux" in log.page(f"{DAY}/index.html")
    assert log.taste("forget", "--panelist", "Ann Quux").exit_code == 0
    assert holders(log, "Quux") == []
    assert log.sql("select count(distinct panelist) from score_changes") == [(5,)]


def test_a_part_or_a_whole_log_is_forgotten_with_its_record(log):
    log.write(tasting(5, "Vanilla", Lx1=3), tasting(6, "Vanilla", Lx2=3)).run()
    log.taste("forget", DAY)
    assert (log.run(), holders(log, "Lx1")) == ([], [])
    log.taste("forget", DAY, "--undo")
    assert log.run() == [DAY]
    log.taste("forget", "release")
    assert (log.run(), log.sql("from revisions"), holders(log, "Lx")) == ([], [], [])
