"""What reports and summaries open with: lots, shelf life, changes, and who is qualified."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import DECISIONS, About, Headline, Tables, Tone
from dagster_taste.study import counted, listed

QUALIFICATIONS: dict[str, Tone] = {
    "not qualified": "bad",
    "borderline": "caution",
    "qualified": "good",
}


def product_answers(tables: Tables) -> Iterator[Headline]:
    """Those that the study has results for."""
    if len(changes := tables["product_changes"]):
        products = listed(changes["product"].unique(maintain_order=True))
        lines = [
            f"{row['product']}: {row['attribute']} {'rose' if row['change'] > 0 else 'fell'} by "
            f"{abs(row['change']):.1f} from {_session(row['from_session'])} to "
            f"{_session(row['to_session'])}."
            for row in changes.to_dicts()
        ]
        headline = f"No: {products} changed between sessions. The means below average over that."
        question = "Did the products stay the same?"
        yield Headline(
            question, headline, "caution", clipped(lines, 5), (), "Changes", "product_changes"
        )
    if len(lives := in_order(tables["shelf_life"], "product")):
        rows = lives.sort("estimate", nulls_last=True, maintain_order=True).to_dicts()
        ended = lives["estimate"].count()
        headline = f"{ended} of {counted(len(rows), 'product')} changed by more than the margin."
        if lacking := lives["reasons"].count():
            headline += f" For {lacking}, evidence is lacking."
        lines = [f"{row['product']} {_keeps(row)}" for row in rows]
        if len(rows) == 1:
            headline, lines = lines[0], []
        yield Headline(
            "How long does it keep?", headline, "plain", lines, (), "Shelf life", "shelf_life"
        )
    if len(lots := by_gravity(tables["lot_decisions"], "product", "decision", DECISIONS)):
        counts = {decision: lots.filter(decision=decision).height for decision in DECISIONS}
        headline = (
            f"Of {counted(len(lots), 'lot')}: "
            + ", ".join(f"{d} {n}" for d, n in counts.items() if n)
            + "."
        )
        lines = [
            f"{lot}: {decision}. {why}"
            for lot, decision, why in lots.select("product", "decision", "reasons").rows()
        ]
        if len(lots) == 1:
            headline, lines = f"{lots['product'][0]}: {lots['decision'][0]}.", [lots["reasons"][0]]
        tone = DECISIONS[lots["decision"][0]]
        yield Headline(
            "Which lots pass?", headline, tone, clipped(lines, 20), (), "Lots", "lot_decisions"
        )


def qualification_answers(tables: Tables) -> Iterator[Headline]:
    people = by_gravity(tables["panelist_qualification"], "panelist", "verdict", QUALIFICATIONS)
    if people.is_empty():
        return
    passed = people.filter(verdict="qualified").height
    headline = (
        f"{passed} of {counted(len(people), 'panelist')} {'is' if passed == 1 else 'are'} "
        "qualified."
    )
    # The panel's answer gives the reasons, unless the fit has failed.
    failed = tables["studies"]["status"][0] != "published"
    groups = {
        verdict.capitalize(): [
            About.of(who, why if failed else None)
            for who, why in people.filter(verdict=verdict).select("panelist", "reasons").rows()
        ]
        for verdict in ("not qualified", "borderline")
    }
    sittings = sitting_rates(tables["sitting_counts"]).drop_nulls("hit_rate")
    notes = []
    if len(rates := sittings["hit_rate"]) > 1:
        first, last = (_session(sittings["session"][end] or "") for end in (0, -1))
        notes = [f"The panel got {rates[0]:.0%} right in {first}, and {rates[-1]:.0%} in {last}."]
    tone = QUALIFICATIONS[people["verdict"][0]]
    yield Headline(
        "Who is qualified?",
        headline,
        tone,
        (),
        notes,
        "Qualification",
        "panelist_qualification",
        groups,
    )


def sitting_rates(counts: pl.DataFrame) -> pl.DataFrame:
    """The whole panel's rates, from `sitting_counts`."""
    return (
        counts.group_by("turn", "session")
        .agg(
            hit_rate=(pl.sum("hits") / pl.sum("spikes")).fill_nan(None),
            false_alarm_rate=(pl.sum("false_alarms") / pl.sum("controls")).fill_nan(None),
        )
        .sort("turn")
    )


def by_gravity(rows: pl.DataFrame, label: str, column: str, tones: dict[str, Tone]) -> pl.DataFrame:
    """The worst first, and otherwise by name."""
    return in_order(rows, label).sort(
        pl.col(column).cast(pl.Enum(list(tones))), maintain_order=True
    )


def _session(label: str) -> str:
    return f"session {label}" if label.isdigit() else f"“{label}”"


def _keeps(row: dict[str, Any]) -> str:
    def at(name: str) -> str:
        return f"{row['unit']} {float(f'{row[name]:.3g}'):g}"

    if row["estimate"] is not None and row["estimate"] == row["first_time"]:
        return f"is beyond the margin on {row['attribute']} from the start."
    if row["reasons"] and row["estimate"] is not None:
        return (
            f"passes the margin on {row['attribute']} by about {at('estimate')}, and may not keep "
            f"that long. {row['reasons']}"
        )
    if row["reasons"]:
        known = row["lo"] > row["first_time"]
        return (
            f"is not known to keep beyond {at('lo')}. " if known else "has no known shelf life. "
        ) + row["reasons"]
    since = f" Changes count from {at('first_time')}." if row["first_time"] > 0 else ""
    if row["estimate"] is not None:
        latest = at("hi") if row["hi"] is not None else f"after {at('last_time')}"
        return (
            f"keeps until about {at('estimate')}, when {row['attribute']} passes the margin "
            f"(95% interval: {at('lo')} to {latest}).{since}"
        )
    if row["lo"] is None:
        return f"keeps to {at('last_time')} at least, the oldest that was tasted.{since}"
    return (
        f"is not shown to pass the margin by {at('last_time')}, but could do so from "
        f"{at('lo')}.{since}"
    )
