"""Panels' histories in the warehouse and on the pages, from hand-made results."""

import datetime
import json
import re
from dataclasses import replace

import altair as alt
import polars as pl
import pytest

from dagster_taste import kinds
from dagster_taste.analyses.profiling import Profiling
from dagster_taste.analyses.profiling.report.private_page import private_pages
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.reports import refresh_reports, report_paths, write_report
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.panels import refresh_histories, standing_alerts, trends
from dagster_taste.lab.warehouse.query import query
from dagster_taste.lab.warehouse.store import publish_study, record_unpublished
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.report import html, page
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results, Study

PEOPLE = ("Quentin", "Ysolde", "Xerxes", "Wilhelmina")


@pytest.fixture(autouse=True)
def _light_pages(monkeypatch):
    """Vega's bundle and a study's own charts are slow, and are tested with the reports."""
    monkeypatch.setattr(html, "_vega", str)
    monkeypatch.setattr(Profiling, "has_results", lambda *_: True)
    monkeypatch.setattr(Profiling, "report", _private_pages_only)


def _private_pages_only(_, published):
    pages = dict(private_pages(published))
    paths = {who: f"panelists/{who}.html" for who in pages}
    return page.Report(pages=[(paths[who], own) for who, own in pages.items()], people=paths)


def study(week, noisy=None, panel="bars", people=PEOPLE):
    """Everybody has noise 1, but for one with 3. Each scores 4 servings on 2 attributes."""
    noise = {who: 3.0 if who == noisy else 1.0 for who in people}
    errors = {"scale_use_se": 0.05, "log_noise_se": 0.05}
    rows = {
        "panelist_performance": [{"panelist": who, "verdict": "ok"} for who in people],
        "panelist_measurements": [
            {"panelist": who, "scale_use": 1.0, "noise": noise[who], **errors} for who in people
        ],
        "panelist_attributes": [
            {"panelist": who, "attribute": "sweet", "noise": noise[who] / 2} for who in people
        ],
        "mam_anova": [
            {"attribute": "sweet", "term": term, "f": f}
            for term, f in (("product", 7.0), ("scaling", 2.0))
        ],
        "product_differences": [
            {"attribute": "sweet", "verdict": verdict, "estimate": 1.0, "lo": 0.5, "hi": 1.5}
            for verdict in ("different", "similar", "inconclusive", "inconclusive")
        ],
    }
    scores = kinds.tables()["scores"].frame(
        {"panelist": who, "product": product, "replicate": repeat, "attribute": name, "score": 1.0}
        for who in people
        for product in "AB"
        for repeat in "12"
        for name in ("sweet", "sour")
    )
    date = datetime.date(2026, 1, 1) + datetime.timedelta(weeks=week)
    tables = {name: kinds.tables()[name].frame(given) for name, given in rows.items()}
    settings = StudySettings(panel=panel, date=date)
    return StagedStudy("", Study(f"week {week}", "profile", settings, scores), Results(tables))


def lab_of(folder, *studies):
    lab = Lab.at(folder)
    for staged in studies:
        publish_study(lab, staged)
    return lab


def history(lab):
    tables = ("panelist_history", "panel_attendance", "panel_history", "standing_history")
    return [query(lab, f"from {table} order by all").rows for table in tables]


def test_late_corrected_and_stale_studies_take_their_place_by_date(tmp_path):
    final = [study(1), study(2), study(3, "Quentin")]
    lab = lab_of(tmp_path / "a", final[2], study(1, "Quentin"), final[1], final[0])
    record_unpublished(lab, study(2, panel="other"), "blocked", "A bad file")
    publish_study(lab, final[2])
    assert history(lab) == history(lab_of(tmp_path / "b", *final))
    assert [alert[:3] for alert in standing_alerts(lab)] == [("week 3", "Quentin", "bars")]
    panel = "select distinct noise, discrimination_f, share_different from panel_history"
    assert query(lab, panel).rows == [(0.5, 7.0, 0.25)]
    assert query(lab, "select distinct servings from panel_attendance").rows == [(4,)]


def test_a_corrected_study_has_its_servings_counted_again(tmp_path):
    lab, again = lab_of(tmp_path, study(1), study(2)), study(1)
    halved = replace(again.study, rows=again.study.rows.filter(replicate="1"))
    publish_study(lab, replace(again, study=halved))
    counts = "select distinct study, servings from panel_attendance order by all"
    assert query(lab, counts).rows == [("week 1", 2), ("week 2", 4)]


def test_a_moved_study_leaves_its_old_panel(tmp_path):
    moved = study(1, "Quentin", panel="tea")
    lab = lab_of(tmp_path / "a", study(1, "Quentin"), study(2), moved)
    assert history(lab) == history(lab_of(tmp_path / "b", moved, study(2)))


def test_aliases_join_codes_with_no_new_results(tmp_path):
    lab = lab_of(tmp_path, study(1), study(2), study(3, "Q7", people=("Q7", *PEOPLE[1:])))
    assert (refresh_histories(lab), standing_alerts(lab)) == ({}, [])
    lab.settings_file.write_text('[aliases]\nQ7 = "Quentin"\n')
    assert (refresh_histories(lab), refresh_histories(lab)) == ({"bars": {"week 3"}}, {})
    assert [alert[1] for alert in standing_alerts(lab)] == ["Quentin"]
    own = trends(lab, "week 3").filter(panelist="Quentin")
    assert own["study_noise"].to_list() == pytest.approx([1, 1, 3], rel=0.1)
    assert trends(lab, "week 2").filter(panelist="Quentin").height == 2


def test_forgetting_leaves_the_history_that_the_rest_would_have(tmp_path):
    lab = lab_of(tmp_path / "a", study(1, "Quentin", people=(*PEOPLE, "Zebedee")), study(2))
    assert refresh_reports(lab) == {}
    panel, private = lab.reports / "panels/bars.html", lab.reports / "week 2/panelists/Quentin.html"
    assert "Zebedee" in panel.read_text()
    assert "2026-01-08" in private.read_text()
    forget(lab, "week 1")
    assert "2026-01-08" not in panel.read_text() + private.read_text()
    assert history(lab) == history(lab_of(tmp_path / "b", study(2)))
    for path in lab.root.rglob("*"):
        assert path.is_dir() or b"Zebedee" not in path.read_bytes()
    forget(lab, "week 2")
    assert not panel.exists()


def test_pages_follow_a_late_study_and_a_private_one_names_nobody_else(tmp_path):
    panel = "../<b>x"
    first, last = study(1, panel=panel), study(3, "Quentin", panel)
    last.results.tables["panelist_performance"] = last.results.tables[
        "panelist_performance"
    ].with_columns(hit_rate=pl.Series([0.25, 0.75, 0.75, 0.75]))
    lab = lab_of(tmp_path, replace(first, study=replace(first.study, name="panels")), last)
    failures, paths = refresh_reports(lab), report_paths(lab)
    assert failures == {}
    untouched = paths["panels"].stat().st_mtime_ns
    publish_study(lab, study(2, panel=panel))
    write_report(lab, "week 2")
    assert paths["panels"].stat().st_mtime_ns == untouched

    own = (lab.reports / "week 3/panelists/Quentin.html").read_text()
    assert all(text in own for text in ("2026-01-15", "You scatter", ">25%<"))
    assert not re.search("Ysolde|Xerxes|Wilhelmina|>75%<", own)
    assert "You scatter" not in (lab.reports / "week 3/panelists/Ysolde.html").read_text()
    assert "2026-01-22" not in (lab.reports / "week 2/panelists/Quentin.html").read_text()

    (shown,) = (lab.reports / "panels").glob("*.html")
    assert f'href="panels/{shown.name[:3]}' in (lab.reports / "index.html").read_text()
    html = shown.read_text()
    assert "Panelist Quentin, since 2026-01-22: Scatters" in html
    assert "<b>" not in html
    figures = re.findall(
        r'application/json">(.*?)</script>\s*</figure>', re.sub(r'shared">.*', "", html)
    )
    assert len(figures) == 3
    for figure in figures:
        alt.Root.validate(json.loads(figure)["spec"])


def test_the_digest_tells_a_lasting_alert_once(tmp_path):
    def told():
        (topic,) = (topic for topic in write_digest(lab)[1] if topic.title == "New alerts")
        return [row[:2] for row in topic.rows]

    lab = lab_of(tmp_path, study(1), study(2, "Quentin"))
    assert told() == [("week 2", "Quentin")]
    publish_study(lab, study(3, "Quentin"))
    assert (len(standing_alerts(lab)), told()) == (1, [])
