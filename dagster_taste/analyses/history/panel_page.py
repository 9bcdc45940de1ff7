"""A panel over time: who has changed, then each person's charts, attendance and the whole."""

from collections.abc import Mapping, Sequence

import polars as pl
from altair.utils.schemapi import debug_mode

from dagster_taste.analyses.contract import Overview
from dagster_taste.report.cells import in_order
from dagster_taste.report.drift import drift_headlines
from dagster_taste.report.html import render
from dagster_taste.report.listings import Columns, interval, listing
from dagster_taste.report.page import (
    About,
    Cell,
    Evidence,
    Headline,
    Listing,
    Page,
    Section,
    Tables,
)
from dagster_taste.study import counted, listed
from dagster_taste.tables.history import PRODUCT_HISTORY
from . import charts as history_charts
from .roster_page import roster

_MOST_STUDIES = 52


def panel_page(
    panel: str,
    tables: Tables,
    alerts: Sequence[Sequence[str]],
    overviews: Sequence[Overview],
    links: Mapping[str, str],
) -> str:
    """From `warehouse.panels.panel_tables`, and the panel's `standing_alerts`."""
    studies = tables["studies"]
    first, last = studies["date"][0], studies["date"][-1]
    recent = _dated(studies.select("study", "date"))
    people, attendance, attributes, lots = (
        tables[name].join(recent, on="study", maintain_order="left").drop("panel", "date")
        for name in ("panelist_history", "panel_attendance", "panel_history", "lots")
    )
    alerted = [who for _, who, *_ in alerts]
    people = in_order(people, "panelist").sort(
        ~pl.col("panelist").is_in(alerted), maintain_order=True
    )
    who_may, people_listed = roster(tables["roster"])
    products = tables[PRODUCT_HISTORY.name].join(recent, on="study", maintain_order="left")
    attended = whole = None
    with debug_mode(False):
        rates, charts = history_charts.rate_charts(people), history_charts.control_charts(people)
        lot_chart = history_charts.lot_chart(lots)
        returning = history_charts.product_chart(products)
        if attendance.height:
            attended = history_charts.attendance_grid(attendance)
        if attributes.height:
            whole = history_charts.attribute_charts(attributes)
    facts = [counted(studies.height, "study", "studies")]
    facts.append(str(first) if first == last else f"{first} to {last}")
    if recent.height < studies.height:
        facts.append(f"Charts and attendance show the latest {recent.height}")
    sections = [
        Section("The roster", people_listed, ["Roster"]),
        Section("Lots", [*(table for _, table in overviews), lot_chart], ["Lots"]),
        Section("Products that return", [returning], ["Drift"]),
        Section(
            "Each panelist", [rates, charts, _standing(people, attendance, alerted)], ["History"]
        ),
        Section("Attendance", [attended], ["Attendance"]),
        Section("The panel as a whole", [whole]),
        Section("Studies", [_studies(studies, links)]),
    ]
    answers = [
        who_may,
        *(headline for headline, _ in overviews),
        *drift_headlines(
            products.unique(["series", "product", "attribute"], keep="last", maintain_order=True)
        ),
        *_flagged(tables),
        *([_changed(tables, alerts)] if people.height else []),
        *_improved(people),
        _absent(attendance.filter(study=studies["study"][-1])),
    ]
    stale = studies.filter("stale")["study"]
    note = f"The latest files of {listed(stale)} could not be analysed, so earlier results count."
    if len(stale):
        answers.append(Headline("Is it up to date?", note, "caution"))
    return render(
        Page(
            f"Panel {panel}",
            facts,
            answers,
            sections,
            upward=[Cell("All studies", link="../index.html")],
            shares_attribute=False,
        )
    )


def _changed(tables: Tables, alerts: Sequence[Sequence[str]]) -> Headline:
    question = "Has anyone changed?"
    if alerts:
        dates = dict(tables["studies"].select("study", "date").rows())
        verb = "is" if len(alerts) == 1 else "are"
        return Headline(
            question,
            f"{counted(len(alerts), 'panelist')} {verb} doing worse than in their own past.",
            "bad",
            [
                Evidence.of(f"Panelist {who}, since {dates[since]}: {why}", panelist=who)
                for since, who, _, why in alerts
            ],
            topic="History",
        )
    measured = tables["panelist_history"].filter(
        pl.coalesce("study_noise", "study_scale_use", "study_hit_rate").is_not_null()
    )
    if not measured["panelist"].is_duplicated().any():
        return Headline(question, "Too early to tell: nobody has been measured in two studies.")
    headline = "Over all attributes, no present panelist is shown to be worse than they were."
    return Headline(question, headline, "plain" if _flagged(tables) else "good", topic="History")


def _flagged(tables: Tables) -> list[Headline]:
    """An alert follows averages, so it can miss what a study flags, such as one reversal."""
    latest = tables["studies"]["study"][-1]
    flags = in_order(tables["flags"].filter(study=latest), "panelist")
    lines = [About.of(*row) for row in flags.select("panelist", "reasons").rows()]
    headline = f"The latest study, {latest}, flagged {counted(len(lines), 'panelist')}."
    return (
        [Headline("Who needs attention?", headline, "bad", lines, topic="Roster")] if lines else []
    )


def _improved(people: pl.DataFrame) -> list[Headline]:
    known = people.filter(pl.coalesce("study_hit_rate", "study_false_alarm_rate").is_not_null())
    latest = known.unique("panelist", keep="last", maintain_order=True).drop_nulls("progress")
    lines = [f"Panelist {who}: {how}" for who, how in latest.select("panelist", "progress").rows()]
    headline = f"{counted(len(lines), 'panelist')} did better on known answers than before."
    return [Headline("Has anyone improved?", headline, "good", lines)] if lines else []


def _absent(latest: pl.DataFrame) -> Headline:
    absent = in_order(latest.filter(attended=False), "panelist")["panelist"]
    came = counted(latest.height - len(absent), "panelist")
    details = [f"Absent: {listed(absent, 10)}."] if len(absent) else []
    return Headline(
        "Who came last time?", f"{came} took part.", "plain", details, topic="Attendance"
    )


def _standing(people: pl.DataFrame, attendance: pl.DataFrame, alerted: Sequence[str]) -> Listing:
    came = attendance.group_by("panelist").agg(
        came=pl.format("{} of {}", pl.col("attended").sum(), pl.len())
    )
    measures = pl.col("^(noise|scale_use)(_lo|_hi)?$", "study_hit_rate", "study_false_alarm_rate")
    latest = people.with_columns(measures.forward_fill().over("panelist"))
    latest = latest.unique("panelist", keep="last", maintain_order=True)
    return listing(
        "Where everybody stands",
        "Running estimates after each person's latest study, with 95% intervals. An alert compares "
        "people with their own past; each study's report compares them with the panel.",
        latest.join(came, on="panelist", how="left", maintain_order="left"),
        {
            "Panelist": "panelist",
            "Alert": lambda row: (
                Cell("alert", "bad")
                if row["panelist"] in alerted
                else Cell("left with one" if row["alert"] else "none")
            ),
            "Noise": interval("noise"),
            "Scale use": interval("scale_use"),
            "Hits": ("study_hit_rate", ".0%"),
            "False alarms": ("study_false_alarm_rate", ".0%"),
            "Attended": "came",
            "Latest study": "when",
        },
    )


def _studies(studies: pl.DataFrame, links: Mapping[str, str]) -> Listing:
    columns: Columns = {"Tasted": "date", "Study": ("study", lambda s: Cell(s, link=links.get(s)))}
    return listing("Every study, newest first", "", studies.reverse(), columns, len(studies) > 12)


def _dated(studies: pl.DataFrame) -> pl.DataFrame:
    """The latest rows, with a `when` that tells two studies of one day apart."""
    day, nth = pl.col("date").cast(pl.String), pl.int_range(1, pl.len() + 1).over("date")
    # Padded, as the axes sort it as text.
    padded = nth.cast(pl.String).str.zfill(nth.max().cast(pl.String).str.len_chars())
    when = pl.when(nth > 1).then(pl.format("{} ({})", day, padded)).otherwise(day)
    return studies.with_columns(when=when).tail(_MOST_STUDIES).drop("date")
