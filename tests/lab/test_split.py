"""One growing log as a study for each day and product."""

import datetime
import random

import dagster as dg
import polars as pl
import pytest
import xlsxwriter

import dagster_taste
from dagster_taste.analyses.lots.today import standing_lots
from dagster_taste.lab.warehouse.query import current_verdicts
from dagster_taste.orchestration import runner
from dagster_taste.orchestration.instance import lab_instance
from tests.helpers import CLEAN
from tests.logs import SETTINGS, Log, tasting

MONDAY = [tasting(5, "Vanilla", V1=0), tasting(5, "Berry", B1=3)]
TUESDAY = [tasting(6, "Vanilla", V2=0), tasting(6, "Berry", B2=0)]
NAMES = [f"release 2026-10-0{day} {sku}" for day in (5, 6) for sku in ("Berry", "Vanilla")]
UNSPLIT = SETTINGS.replace('split = ["Date", "SKU"]', "")


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


def offers(log, *tastings, settings=UNSPLIT):
    return dagster_taste.check(log.write(*tastings, settings=settings).folder).offers


def test_a_log_stops_and_offers_its_split(log):
    assert offers(log, *MONDAY, *TUESDAY) == [{"split": ["Date", "SKU"]}]
    assert offers(log, MONDAY[0], TUESDAY[0]) == [{"split": ["Date"]}]
    assert offers(log, *MONDAY) == [{"split": ["Date", "SKU"]}]
    assert offers(log, *MONDAY, settings=f'{UNSPLIT}split = "Date"') == [{"split": ["Date", "SKU"]}]
    (offer,) = offers(log, *MONDAY, *TUESDAY, settings="")
    found = dagster_taste.check(log.folder, offer)
    assert (found.blocked, list(found.parts)) == (False, NAMES)


def test_controls_that_are_named_after_their_products_are_offered_too(log):
    named = [[r.replace("Control", f"{r.split(',')[1]} control") for r in day] for day in MONDAY]
    (offer,) = offers(log, *named)
    decided = dagster_taste.analyse(log.folder, offer).tables["lot_decisions"]
    assert decided.select("product", "decision").rows() == [("B1", "reject"), ("V1", "accept")]


def test_the_same_lots_on_two_days_are_no_log(log):
    log.write(MONDAY[0], tasting(6, "Vanilla", V1=0.1), settings=f'{UNSPLIT}ignore = ["SKU"]')
    assert not dagster_taste.check(log.folder).blocked


def test_a_new_day_runs_alone_wherever_its_rows_are_put(log):
    assert log.write(*MONDAY).run() == NAMES[:2]
    earlier = [log.sql(f"from {table} order by all") for table in ("studies", "scores")]
    mixed = [row for pair in zip(*MONDAY, strict=True) for row in pair]
    on_top = [row.replace("Vanilla", "vanilla") for row in TUESDAY[1] + TUESDAY[0]]
    assert log.write(on_top, mixed).run() == [NAMES[2], NAMES[3].lower()]
    for table, rows in zip(("studies", "scores"), earlier, strict=True):
        assert log.sql(f"from {table} where study like '%-05 %' order by all") == rows
    assert log.sql("select source, date, series from studies order by study")[0] == (
        "release",
        datetime.date(2026, 10, 5),
        "Berry",
    )
    assert len(log.write(on_top, mixed, settings=f"seed = 2\n{SETTINGS}").run()) == 4


@pytest.mark.parametrize("seed", range(3))
def test_spellings_and_the_order_of_rows_change_no_part(log, seed):
    rng, clean = random.Random(seed), dagster_taste.analyse(log.write(*MONDAY, *TUESDAY).folder)
    rows = [row for day in (*MONDAY, *TUESDAY) for row in day]
    spellings = ["2026-10-05", "5 Oct 2026", "05.10.2026", "2026-10-05 14:31:07"]
    typed = [row.replace("2026-10-05", rng.choice(spellings)) for row in rows[1:]]
    typed = [row.replace("Vanilla", rng.choice(["Vanilla", "VANILLA "])) for row in typed]
    found = dagster_taste.analyse(log.write(rows[:1], rng.sample(typed, len(typed))).folder)
    assert found.tables["lot_decisions"].equals(clean.tables["lot_decisions"])


def test_a_date_that_can_be_read_two_ways_asks(log):
    log.write([row.replace("2026-10-05", "05/10/2026") for row in MONDAY[0]])
    assert dagster_taste.check(log.folder).findings["rule"].to_list() == ["ambiguous_split_date"]
    assert list(dagster_taste.check(log.folder, {"day_first": True}).parts) == [NAMES[1]]


def test_a_fault_blocks_only_its_part_and_goes_when_it_is_mended(log):
    faults = ["2026-10-06,Vanilla,V2,Gus,high", ",Berry,B2,Gus,1", "2026-10-06,Bery,B2,Gus,1"]
    log.write(*MONDAY, *TUESDAY, faults).run()
    assert log.sql("select study from studies where status = 'blocked' order by all") == [
        ("release",),
        ("release 2026-10-06 Bery",),
        (NAMES[3],),
    ]
    assert log.sql("select source_row from findings where rule = 'unplaced_rows'") == [(51,)]
    assert log.write(*MONDAY, *TUESDAY).run() == [NAMES[3]]
    assert log.sql("select study, status from studies order by all") == [
        (name, "published") for name in NAMES
    ]


def test_a_day_that_leaves_the_log_is_kept_and_says_so(log):
    log.write(*MONDAY, TUESDAY[0]).run()
    log.write(MONDAY[0], TUESDAY[0])
    assert f"{NAMES[0]}: Its rows are no longer in release" in log.taste("run").stdout
    assert log.sql("select decision from lot_decisions where product = 'B1'") == [("reject",)]
    assert "no longer in release" in log.page(f"{NAMES[0]}/index.html")
    assert log.write(*MONDAY, TUESDAY[0]).run() == [NAMES[0]]
    assert log.sql("select max(message), max(revision) from studies") == [(None, 1)]


def test_a_study_that_is_split_anew_or_renamed_is_not_counted_twice(log):
    days, lots = (MONDAY[0], TUESDAY[0]), "select study, product from lot_decisions order by all"
    log.write(*days, settings=f'{UNSPLIT}split = []\nignore = ["SKU"]').run()
    log.write(*days, settings=f'{UNSPLIT}split = ["Date"]\nignore = ["SKU"]').run()
    assert log.sql(lots) == [("release 2026-10-05", "V1"), ("release 2026-10-06", "V2")]
    log.write(days[1]).run()
    # Monday's rows have left the log, so nothing has taken their place.
    assert log.sql(lots) == [("release 2026-10-05", "V1"), (NAMES[3], "V2")]
    assert log.sql("select count(*) from decisions where study = 'release'") == [(2,)]
    log.folder.rename(log.lab.inbox / "plant")
    log.run()
    assert log.sql(lots) == [("plant 2026-10-06 Vanilla", "V2"), ("release 2026-10-05", "V1")]


def test_settings_about_other_parts_are_no_mistake(log):
    exclude = '[[exclude]]\nproduct = "{}"\npanelist = "Bob"\nreason = "a cold"\n'
    log.write(*MONDAY, settings=SETTINGS + exclude.format("V1") + exclude.format("V9"))
    unused = dagster_taste.check(log.folder).findings.filter(rule="unused_setting")
    assert ["V9" in message for message in unused["message"]] == [True, True]


def test_sheets_and_files_can_be_studies_of_different_kinds(tmp_path):
    trial = [("panelist", "product_a", "product_b", "choice")]
    trial += [(f"P{n}", "Green", "Black", "Green") for n in range(12)]
    sheets = {"Profile": [CLEAN.columns, *CLEAN.rows()], "Liking": trial, "Notes": [["Cold day"]]}
    with xlsxwriter.Workbook(tmp_path / "may.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for n, row in enumerate(rows):
                sheet.write_row(n, 0, row)
    parts = dagster_taste.check(tmp_path / "may.xlsx", {"split": "(sheet)"}).parts
    assert {n: p.kind for n, p in parts.items()} == {
        "may Liking": "preference",
        "may Profile": "profile",
    }
    (folder := tmp_path / "weeks").mkdir()
    CLEAN.write_csv(folder / "2026-03-02.csv")
    (folder / "2026-03-09.csv").write_text('"')
    parts = dagster_taste.check(folder, {"split": ["(file)"]}).parts
    assert {n: p.blocked for n, p in parts.items()} == {"weeks 2026-03-02": False, "weeks": True}


def test_an_upstream_table_is_loaded_in_bulk_and_shows_in_dagster(log, monkeypatch):
    monkeypatch.setattr(runner, "_PARTS_WITH_RUNS", 1)
    rows = pl.read_csv(
        Log(log.lab.root / "x").write(*MONDAY).folder / "log.csv", try_parse_dates=True
    )
    settings = {"kind": "difference-from-control"}
    dagster_taste.add_study(log.lab.root, "release", rows, settings, split=["Date", "SKU"])
    assert log.taste("run", "--jobs", 1).exit_code == 0
    with lab_instance(log.lab) as instance:
        shown = instance.get_materialized_partitions(dg.AssetKey(["taste", "lot_decisions"]))
        assert (shown, len(instance.get_runs())) == (set(NAMES[:2]), 1)
    assert (log.lab.reports / NAMES[0] / "index.html").stat().st_size < 40_000


def test_a_retest_settles_a_held_lot_of_the_same_product_only(log):
    held = [tasting(5, "Vanilla", L1=1), tasting(5, "Berry", L1=1, L2=3)]
    log.write(*held, tasting(6, "Vanilla", L1=0), tasting(6, "Berry", L2=0)).run()
    lots = standing_lots(current_verdicts(log.lab))
    assert [(lot["name"], lot["day"].day, lot["action"]) for lot in lots] == [
        ("L2 (Berry)", 6, "hold"),
        ("L1 (Vanilla)", 6, "release"),
        ("L2 (Berry)", 5, "reject"),
        ("L1 (Berry)", 5, "hold"),
    ]
    assert "It lies at the margin" in lots[-1]["reasons"]
    for page in ("index.html", "panels/qc.html"):
        assert "Hold: L2 (Berry) and L1 (Berry) since 2026-10-05." in log.page(page)


def actions(log):
    return [(lot["day"].day, lot["action"]) for lot in standing_lots(current_verdicts(log.lab))]


def test_no_number_of_tastings_releases_a_rejected_lot(log):
    log.write(*(tasting(day, "Vanilla", L1=gap) for day, gap in ((5, 3), (6, 1), (7, 0)))).run()
    assert actions(log) == [(7, "hold"), (5, "reject")]


def test_a_mistyped_day_that_was_corrected_releases_nothing(log):
    log.write(tasting(7, "Vanilla", L1=0)).run()
    log.write(tasting(5, "Vanilla", L1=1)).run()
    assert actions(log) == [(7, "unconfirmed"), (5, "hold")]
    assert "As of 2026-10-05: hold 1." in log.page("index.html")


def test_a_new_split_loses_no_rejection_and_hides_no_change(log):
    days = [tasting(5, "Vanilla", V1=3), tasting(6, "Vanilla", V2=0)]
    log.write(*days, settings=f'{UNSPLIT}split = ["Date"]\nignore = ["SKU"]').run()
    log.write(days[0][6:], days[1]).run()
    assert actions(log) == [(6, "release"), (5, "reject")]
    log.write(tasting(5, "Vanilla", V1=0), days[1]).run()
    assert log.sql("select subject, before, after from decision_changes") == [
        ("V1", "reject", "accept")
    ]
    assert "edit" in log.taste("forget", "release 2026-10-05 Vanilla").stdout
    assert log.sql("select count(*) from score_changes") == [(0,)]


def test_why_somebody_was_left_out_is_forgotten_with_them(log, without_dagster):
    settings = f'{SETTINGS}[[exclude]]\npanelist = "Ann Quux"\nreason = "pregnant"'
    log.write(tasting(5, "Vanilla", V1=0), settings=settings).run()
    assert log.taste("forget", "--panelist", "Ann Quux").exit_code == 0
    assert "pregnant" not in str(log.sql("select settings from revisions"))
