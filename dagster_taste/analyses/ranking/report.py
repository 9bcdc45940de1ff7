"""The sections of a ranking's report."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import chance, hoped_for, in_order
from dagster_taste.report.charts import BLUE, source, spec
from dagster_taste.report.listings import listing
from dagster_taste.report.means import readable_letters
from dagster_taste.report.page import (
    ATTRIBUTE,
    Element,
    Figure,
    Listing,
    Published,
    Report,
    Section,
    Tables,
)
from dagster_taste.report.verdicts import comparison, verdict_listing
from .headlines import MEASURE, criteria_of

_METHOD = (
    "A Bayesian Plackett–Luce model, which takes a ranking as a run of choices. Its intervals are "
    "widened where people scatter more than it expects. Where they do not follow one order, each "
    "pair is judged by those who ranked both. Rank 1 is the first."
)


def report(published: Published) -> Report:
    tables = published.tables
    rows = tables["preference_worths"].join(
        tables["product_means"].select("attribute", "product", "raw_mean", "n", "letters"),
        on=["attribute", "product"],
        maintain_order="left",
    )
    rows, key = readable_letters(rows.with_columns(estimate="worth"))
    order: list[Element | None] = [
        _worths(rows, key),
        _order(rows),
        comparison(tables["product_differences"], MEASURE),
        verdict_listing(tables["product_differences"], MEASURE),
    ]
    return Report(
        [Section("The order", order, ["Products", "To change"])],
        _METHOD,
        attribute=criteria_of(tables)[0],
    )


def agreement_report(tables: Tables) -> Report:
    friedman = listing(
        "Friedman's test",
        "A p under 0.05, which is starred, says that the products are not all alike (ISO 8587).",
        tables["ranking_tests"],
        {
            "Criterion": "attribute",
            "People": "n",
            "χ²": "chi2",
            "df": "df",
            "p": ("p", hoped_for),
            "By": "method",
        },
    )
    people = listing(
        "Each person's agreement",
        "Tastes may differ, so this is no verdict on anybody.",
        in_order(tables["ranking_agreement"], "panelist").head(3000),
        {
            "Panelist": "panelist",
            "Criterion": "attribute",
            "Agreement": "agreement",
            "Products ranked": "products",
        },
        folded=True,
    )
    blocks = [friedman, _agreement_chart(tables["ranking_agreement"]), people]
    return Report([Section("Do people agree?", blocks)])


def _worths(rows: pl.DataFrame, key: str) -> Figure:
    shown = charts.measure(
        rows.rename({"letters": "note"}), "worth", "product", "attribute", "note"
    )
    return Figure(
        "From first to last",
        "With 95% intervals. A product that is 1 further right is ranked above the other by 73% of "
        f"people. {key}",
        spec(charts.intervals("Worth (0 is the average product)", note=True)),
        {"rows": shown},
        [ATTRIBUTE],
    )


def _order(rows: pl.DataFrame) -> Listing:
    return listing(
        "Mean ranks",
        "",
        rows,
        {
            "Criterion": "attribute",
            "Product": "product",
            "Mean rank": "raw_mean",
            "Letters": "letters",
            "Chance of being first": ("p_best", chance),
            "Rankings": "n",
        },
        folded=len(rows) > 30,
    )


def _agreement_chart(people: pl.DataFrame) -> Figure | None:
    middle = ((pl.col("agreement") + 1) * 4).round() / 4 - 1
    rows = (
        people.drop_nulls("agreement")
        .group_by("attribute", agreement=middle, maintain_order=True)
        .len("people")
    )
    if rows.is_empty():
        return None
    chart = (
        source("rows")
        .mark_bar(color=BLUE, size=44)
        .encode(
            x=alt.X(
                "agreement:Q",
                title="Agreement with everybody else",
                scale=alt.Scale(domain=[-1.15, 1.15], nice=False),
                axis=alt.Axis(values=[-1, -0.5, 0, 0.5, 1]),
            ),
            y=alt.Y("people:Q", title="People", axis=alt.Axis(tickMinStep=1)),
        )
    )
    return Figure(
        "Agreement",
        "At 1 someone has the others' order, and at −1 its reverse. Many at both ends are two "
        "camps.",
        spec(chart.properties(width=charts.WIDTH, height=160)),
        {"rows": rows},
        [ATTRIBUTE],
    )
