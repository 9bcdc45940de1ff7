"""The sections of a same/different trial's report."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order, number
from dagster_taste.report.charts import source, spec
from dagster_taste.report.page import Control, Figure, Listing, Published, Report, Section
from dagster_taste.report.verdicts import verdict_listing
from .headlines import MEASURE, in_words

_TASTER = pl.format("Taster {}", "panelist").fill_null("Everyone")
_MOST_GROUPINGS = 10
_METHOD = (
    "Every grouping of the products is equally likely beforehand, and the posterior is exact, "
    "with the error rates unknown. A pair is different when the probability that it differs is "
    "95% or more, and similar at 5% or less. Overall, the tasters are pooled."
)


def report(published: Published) -> Report:
    tables = published.tables
    rates = tables["same_different_error_rates"]
    likeliest = tables["same_different_hypotheses"].sort("probability", descending=True)
    groupings = Listing(
        "The likeliest groupings",
        "Each is one way in which the products could fall into groups that taste alike.",
        ["Grouping", "Probability"],
        [[in_words(name), number(p, ".1%")] for name, p in likeliest.head(_MOST_GROUPINGS).rows()],
    )
    rate = "Error rate" if "error" in rates["rate"] else "False-alarm rate"
    verdicts = verdict_listing(tables["product_differences"], MEASURE)
    products = [verdicts, _belief_map(tables["same_different_beliefs"], rate), groupings]
    tasters = [_error_rates(rates)]
    return Report(
        [Section("The products", products, ["Products"]), Section("The tasters", tasters)], _METHOD
    )


def _belief_map(beliefs: pl.DataFrame, rate: str) -> Figure:
    """One row per grouping and step, with the tenths side by side, keeps the file small."""
    words = {name: in_words(name) for name in beliefs["hypothesis"].drop_nulls().unique()}
    tenths = [f"{10 * n}–{10 * n + 10}" for n in range(10)]
    rows = (
        in_order(beliefs.sort("trials", maintain_order=True), "panelist")
        .group_by(
            "trials",
            taster=_TASTER,
            grouping=pl.col("hypothesis").replace(words).fill_null("All other groupings"),
            maintain_order=True,
        )
        .agg(
            *(
                pl.col("probability").sort_by("error_rate").get(n).round(4).alias(tenth)
                for n, tenth in enumerate(tenths)
            ),
            total=pl.col("probability").sum().round(4),
        )
    )
    named = source("rows").encode(y=charts.names_axis("grouping", grid=False))
    base = named.transform_fold([*tenths], ["rate", "probability"]).encode(
        x=alt.X("rate:O", sort=tenths, title=f"{rate} (%)", axis=alt.Axis(labelAngle=0))
    )
    shades = alt.Scale(domain=[0, 1], type="sqrt", range=["#f3f6f9", "#123f61"], interpolate="rgb")
    ink = alt.when(alt.datum.probability > 0.4).then(alt.value("white"))
    chart = alt.layer(
        base.mark_rect(stroke="white").encode(
            fill=alt.Fill("probability:Q", scale=shades, legend=None)
        ),
        base.transform_filter("datum.probability >= 0.005")
        .mark_text()
        .encode(
            text=alt.Text("probability:Q", format=".0%"), color=ink.otherwise(alt.value(charts.INK))
        ),
        named.transform_calculate(note="format(datum.total, '.1%') + ' in all'")
        .mark_text(align="left", dx=10, fontSize=12)
        .encode(x=alt.value(charts.WIDTH), text="note:N"),
    ).properties(width=charts.WIDTH, height=alt.Step(32))
    return Figure(
        "The belief map",
        "The probability of each grouping together with each error rate; blank is under 0.5%. "
        "Move the slider to see belief form as answers came in.",
        spec(chart),
        {"rows": rows},
        [Control("taster", "Answers of"), Control("trials", "After trial", slider=True)],
    )


def _error_rates(rates: pl.DataFrame) -> Figure:
    rows = in_order(rates, "panelist").with_columns(
        pl.col("rate").str.replace("_", " "), label=_TASTER
    )
    return Figure(
        "How often answers are wrong",
        "With 95% intervals. A false alarm calls a like pair different, and a miss calls an unlike "
        "pair the same.",
        spec(charts.intervals("Share of answers", domain=(0, 1), form="%")),
        {"rows": rows},
        [Control("rate", "Rate")],
    )
