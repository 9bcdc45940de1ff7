"""The sections of a same/different or a forced-choice trial's report."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.charts import pair_label, source, spec, upright
from dagster_taste.report.page import (
    Control,
    Figure,
    Listing,
    Section,
    Tables,
    in_order,
    number,
    p_value,
    ranged,
)
from dagster_taste.report.verdicts import verdict_listing

_TASTER = pl.format("Taster {}", "panelist").fill_null("Everyone")
_D_PRIME = "d′ (standard deviations of perception)"
_MOST_GROUPINGS = 10


def same_different_sections(tables: Tables) -> list[Section]:
    rates = tables["same_different_error_rates"]
    likeliest = tables["same_different_hypotheses"].sort("probability", descending=True)
    groupings = Listing(
        "The likeliest groupings",
        "Products joined by = taste alike.",
        ["Grouping", "Probability"],
        [[name, number(p, ".1%")] for name, p in likeliest.head(_MOST_GROUPINGS).rows()],
    )
    rate = "Error rate" if "error" in rates["rate"] else "False-alarm rate"
    return [
        Section(
            "The products",
            [
                verdict_listing(tables["product_differences"]),
                _belief_map(tables["same_different_beliefs"], rate),
                groupings,
            ],
        ),
        Section("The tasters", [_error_rates(rates)]),
    ]


def _belief_map(beliefs: pl.DataFrame, rate: str) -> Figure:
    """One row per grouping and step, with the tenths side by side, keeps the file small."""
    tenths = [f"{10 * n}–{10 * n + 10}" for n in range(10)]
    rows = (
        in_order(beliefs.sort("trials", maintain_order=True), "panelist")
        .group_by(
            "trials",
            taster=_TASTER,
            grouping=pl.col("hypothesis").fill_null("All other groupings"),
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
        "Products joined by = taste alike. Move the slider to see belief form as answers came in.",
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


def forced_choice_sections(tables: Tables) -> list[Section]:
    differences = in_order(tables["product_differences"].with_columns(label=pair_label()), "label")
    people = tables["forced_choice_panelists"].with_columns(pair=pair_label())
    margin = differences["margin"][0]
    overall = Figure(
        "d′ against the margin",
        f"With 95% intervals. At 0 people are guessing; under the dashed margin of {margin:g}, a "
        "difference is too small to matter.",
        *_d_primes(
            differences.select("label", "estimate", "lo", "hi", "verdict", note=pl.lit("")), margin
        ),
    )
    tally = pl.format("{} of {} correct", "correct", "total")
    own = charts.measure(
        in_order(people, "pair", "panelist").with_columns(note=tally),
        "d_prime",
        "panelist",
        "pair",
        "note",
    )
    by_panelist = (
        Figure(
            "d′ by panelist",
            "Each person's sensitivity with its 95% interval, drawn towards the panel's where they "
            "gave few answers. The dashed line is the margin.",
            *_d_primes(own, margin),
            [Control("pair", "Pair")],
        )
        if own.height
        else "There is no d′ by panelist, which needs several answers from each named person."
    )
    tests = Listing(
        "The exact binomial test",
        "One-sided against guessing, with every answer taken as independent. Starred under 0.05.",
        ["Pair", "Correct", "Chance of guessing", "p", "Exact d′"],
        [
            [
                row["pair"],
                f"{row['correct']} of {row['total']}",
                number(row["guessing"], ".0%"),
                p_value(row["p_value"], "good"),
                ranged(row, "d_prime"),
            ]
            for row in tables["forced_choice_tests"].with_columns(pair=pair_label()).to_dicts()
        ],
    )
    return [
        Section("The products", [overall, verdict_listing(differences), tests]),
        Section("The panelists", [by_panelist]),
    ]


def _d_primes(rows: pl.DataFrame, margin: float) -> tuple[dict, Tables]:
    """An unbounded d′ is drawn to the edge, and says so."""
    ends = ["estimate", "lo", "hi"]
    values = rows.select(ends).unpivot()["value"].drop_nulls()
    edge = 1.15 * max([2 * margin, *values.filter(values.is_finite())])
    unbounded = pl.when(pl.col("hi").is_infinite()).then(pl.lit("→ no upper bound"))
    rows = rows.with_columns(
        pl.col(ends).clip(upper_bound=edge),
        note=pl.concat_str(unbounded, "note", separator=" ", ignore_nulls=True),
    )
    chart = charts.intervals(
        _D_PRIME,
        lines=[upright(margin, dashed=True)],
        verdicts="pair" if "verdict" in rows.columns else None,
        domain=(0, edge),
        note=True,
    )
    return spec(chart), {"rows": rows}
