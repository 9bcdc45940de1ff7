"""Who may taste, in a lab that screens its tasters and releases lots."""

import datetime

import polars as pl
import pytest

from dagster_taste.analyses.qualification.verdicts import analyse
from dagster_taste.planning.simulated import Simulated
from dagster_taste.tables.records import SCORES
from tests.helpers import settings_of
from tests.logs import PEOPLE, Log, tasting

TODAY = datetime.date.today()
TASTES = ("Sweet", "Sour", "Salty", "Bitter", "Umami", "Metallic")
ROSTER = "select panelist, qualification from panelist_standing where qualification <> 'qualified'"


def ago(days):
    return TODAY - datetime.timedelta(days)


def screen(log, days, failing=(), tastes=TASTES, more=""):
    folder = log.lab.inbox / f"screening {days}"
    folder.mkdir(exist_ok=True)
    rows = [
        f"{who},{taste},{'Water' if who in failing else taste}"
        for who in PEOPLE
        for taste in tastes
    ]
    (folder / "answers.csv").write_text("\n".join(["Panelist,Sample,Answer", *rows]))
    settings = f'kind = "identification"\npanel = "qc"\ndate = {ago(days)}\n{more}'
    (folder / "study.toml").write_text(settings)
    return log


def test_a_qualification_lapses_and_a_passed_round_mends_a_failure(tmp_path):
    log = screen(Log(tmp_path), 40, ["Bob"], more="valid_days = 30")
    log.run()
    lapsed = dict.fromkeys(PEOPLE, "lapsed")
    assert dict(log.sql(ROSTER)) == lapsed | {"Bob": "not qualified"}
    assert "0 of 6 panelists are qualified" in log.page("panels/qc.html")
    screen(log, 2).run()
    assert log.sql(ROSTER) == []
    until = "select distinct qualified_until, studies, last_tasted from panelist_standing"
    assert log.sql(until) == [(ago(2 - 365), 2, ago(2))]
    assert f"You are qualified until {ago(2 - 365)}" in log.page("screening 2/panelists/Bob.html")


def test_small_rounds_add_up(tmp_path):
    log = screen(Log(tmp_path), 9, ["Bob"], TASTES[:3])
    log.run()
    assert dict(log.sql(ROSTER)) == dict.fromkeys(PEOPLE, "borderline")
    screen(screen(log, 2, ["Bob"], TASTES[3:]), 1, ["Bob"], TASTES[:3]).run()
    assert log.sql(ROSTER) == [("Bob", "not qualified")]


@pytest.mark.parametrize(
    ("failing", "words"),
    [
        (PEOPLE[1:2], "The decision holds without them"),
        (PEOPLE[1:5], "is retest instead of accept"),
    ],
)
def test_a_lot_says_who_was_not_qualified_on_its_day(tmp_path, failing, words):
    log = screen(screen(Log(tmp_path), 9, failing), 2)
    log.write(tasting(ago(5), "Milk", L1=0), tasting(ago(1), "Milk", L2=0)).run()
    then, now = (log.page(f"release {ago(days)} Milk/index.html") for days in (5, 1))
    assert "Bob (not qualified)" in then
    assert words in then
    assert "(not qualified)" not in now


def test_late_corrected_and_forgotten_studies_leave_what_a_new_lab_has(tmp_path):
    def tables(log):
        names = "standing_history", "panelist_standing", "product_history"
        return [log.sql(f"from {name} order by all") for name in names]

    days = [tasting(ago(n), "Milk", L1=0.1 * n) for n in (1, 4, 6)]
    old, new = Log(tmp_path / "old"), Log(tmp_path / "new")
    screen(screen(old, 2, ["Cat"], TASTES[:4]), 7, ["Eve"]).write(*days[:2]).run()
    screen(old, 9, ["Bob"]).write(*days).run()
    screen(old, 2, ["Dan"], TASTES[:4]).run()
    assert old.taste("forget", "screening 7").exit_code == 0
    screen(screen(new, 9, ["Bob"]), 2, ["Dan"], TASTES[:4]).write(*days).run()
    assert tables(old) == tables(new)
    assert all(tables(new))


def test_a_target_that_everybody_misses_is_nobodys_fault():
    def verdicts(creamy):
        targets = [{"product": "Ref", "attribute": "*", "range": [5, 7]}]
        rows = [
            {"panelist": who, "product": "Ref", "replicate": repeat, "attribute": name, "score": s}
            for who, own in zip(PEOPLE, creamy, strict=True)
            for repeat in "12345"
            for name, s in (("Creamy", own), ("Sweet", 6))
        ]
        settings = settings_of(scale=[0, 10], target=targets)
        settings = settings.spelt_out({"product": ["Ref"], "attribute": ["Creamy", "Sweet"]})
        results = analyse(Simulated(settings, SCORES.frame(rows), {}).study())
        failed = results.tables["panelist_qualification"].filter(pl.col("verdict") != "qualified")
        return failed["reasons"].to_list(), [each.message for each in results.findings]

    reasons, (message,) = verdicts([4, 4.5, 4, 5, 4.5, 3.5])
    assert (reasons, "lower" in message) == ([], True)
    (reason,), findings = verdicts([4, 6, 6, 5, 6.5, 7])
    assert ("5 too low" in reason, "spike" in reason, findings) == (True, False, [])


def test_one_answer_renews_no_qualification(tmp_path):
    log = screen(screen(Log(tmp_path), 300), 1, ["Bob"], TASTES[:1])
    log.run()
    assert log.sql("select max(qualified_until) from panelist_standing") == [(ago(300 - 365),)]
