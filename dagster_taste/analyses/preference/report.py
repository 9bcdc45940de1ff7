"""The sections of a preference trial's report."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import chance, in_order, p_value, pair_label
from dagster_taste.report.charts import BLUE, source, spec, upright
from dagster_taste.report.listings import interval, listing
from dagster_taste.report.page import Control, Figure, Listing, Published, Report, Section
from dagster_taste.report.verdicts import comparison, verdict_listing
from .headlines import MEASURE

_PAIR = Control("pair", "Pair")
_OVERALL = "Overall"
_METHOD = (
    "A Bayesian Bradley–Terry model, with effects of serving order, batch, panelist and prepared "
    "pair where the design has them. The share is that of a typical person and batch, among those "
    "who choose. With few batches its interval is wide, because it is about the recipe and not "
    "about those batches."
)


def report(published: Published) -> Report:
    tables = published.tables
    counts, batches, people = (
        tables[f"preference_{name}"].with_columns(pair=pair_label())
        for name in ("counts", "batches", "panelists")
    )
    groups = pl.concat(
        [
            in_order(counts, "pair").with_columns(label=pl.lit(_OVERALL)),
            in_order(batches, "pair", "batch").with_columns(label=pl.format("Batch {}", "batch")),
        ],
        how="diagonal",
    )
    sections = [
        Section(
            "The preference",
            [
                _ranking(tables["preference_worths"]),
                comparison(tables["product_differences"], MEASURE),
                verdict_listing(tables["product_differences"], MEASURE),
                _posterior(tables["preference_posterior"]),
            ],
            ["Products", "Ranking"],
        ),
        Section(
            "The answers",
            [
                _counts(groups),
                _counts_listing("Counts", "Group", groups),
                _counts_listing(
                    "Counts by panelist",
                    "Panelist",
                    in_order(people, "pair", "panelist").with_columns(label="panelist"),
                ),
            ],
        ),
        Section(
            "Does the model fit?",
            [
                _predictive(groups),
                _effects(tables["preference_effects"]),
                _models(tables["preference_models"]),
            ],
        ),
    ]
    return Report(sections, _METHOD)


def _posterior(posterior: pl.DataFrame) -> Figure | None:
    if posterior.is_empty():
        return None
    share, probability = pl.col("share"), pl.col("probability")
    rows = in_order(posterior.with_columns(pair=pair_label()), "pair", "batch").select(
        "pair",
        "probability",
        label=pl.format("Batch {}", "batch").fill_null(_OVERALL),
        share=share,
        height=probability / probability.max().over("pair", "batch"),
    )
    curve = (
        alt.Chart()
        .mark_area(color=BLUE, opacity=0.75, interpolate="step")
        .encode(
            alt.X(
                "share:Q",
                title=MEASURE.title,
                scale=alt.Scale(domain=[0, 1]),
                axis=alt.Axis(format="%"),
            ),
            alt.Y("height:Q", axis=None),
        )
    )
    header = alt.Header(labelAngle=0, labelAlign="left", labelFontSize=12, labelLimit=0)
    chart = (
        alt.layer(curve, upright(0.5), data=alt.NamedData(name="rows"))
        .properties(width=charts.WIDTH, height=42)
        .facet(
            row=alt.Row(
                "label:N", title=None, header=header, sort=alt.EncodingSortField("index", "min")
            ),
            spacing=6,
        )
    )
    return Figure(
        "How large is the preference?",
        "The share, overall and in each batch: the higher the curve, the likelier "
        "that share. Each curve is scaled to its own peak. The line at 50% is no preference.",
        spec(chart),
        {"rows": rows.drop("probability").with_row_index()},
        [_PAIR],
    )


def _ranking(worths: pl.DataFrame) -> Figure | None:
    if worths.is_empty():
        return None
    rows = charts.measure(worths, "worth", "product", "p_best").sort("estimate", descending=True)
    chances = map(chance, rows["p_best"])
    return Figure(
        "The ranking",
        "Further right is better liked, and bars are 95% intervals. At a gap of 1, 73% choose "
        "the higher.",
        spec(charts.intervals("Worth (0 is the average product)", lines=[upright(0)], note=True)),
        {"rows": rows.with_columns(note=pl.Series([f"{p} likely to be best" for p in chances]))},
    )


def _counts(groups: pl.DataFrame) -> Figure:
    order = ["chose_a", "chose_b", "no_preference"]
    index = ["pair", "label", "product_a", "product_b"]
    rows = groups.unpivot(on=order, index=index, variable_name="answer", value_name="answers")
    chosen = (
        pl.when(answer="chose_a")
        .then("product_a")
        .when(answer="chose_b")
        .then("product_b")
        .otherwise(pl.lit("neither"))
    )
    base = source("rows").encode(
        alt.X("answers:Q", title="Answers (count)", axis=alt.Axis(tickMinStep=1, tickCount=6)),
        charts.names_axis("label", grid=False),
        alt.YOffset("answer:N", sort=order),
    )
    colours = alt.Scale(domain=order, range=[BLUE, charts.AMBER, charts.FAINT])
    chart = alt.layer(
        base.mark_bar().encode(color=alt.Color("answer:N", scale=colours, legend=None)),
        base.mark_text(align="left", dx=5).encode(text="text:N"),
    ).properties(width=charts.WIDTH, height=alt.Step(15))
    return Figure(
        "Raw counts",
        "The answers as given, before any model.",
        spec(chart),
        {"rows": rows.with_columns(text=pl.format("{} chose {}", "answers", chosen))},
        [_PAIR],
    )


def _counts_listing(title: str, group: str, rows: pl.DataFrame) -> Listing:
    chosen = {"Chose the first": "chose_a", "Chose the second": "chose_b"}
    columns = {"Pair": "pair", group: "label", **chosen, "No preference": "no_preference"}
    return listing(title, "", rows, columns, folded=True)


def _predictive(groups: pl.DataFrame) -> Figure:
    rows = groups.select("pair", "label", estimate="chose_a", lo="predicted_lo", hi="predicted_hi")
    inside = pl.col("estimate").is_between("lo", "hi")
    return Figure(
        "Predictive check",
        "The dot is the real count, and the bar the 95% range of counts in trials simulated from "
        "the model. About one dot in twenty may fall outside; more suggests a missing effect.",
        spec(charts.intervals("Answers choosing the first named (count)", note=True)),
        {
            "rows": rows.with_columns(
                note=pl.when(~inside).then(pl.lit("outside")).otherwise(pl.lit(""))
            )
        },
        [_PAIR],
    )


def _effects(effects: pl.DataFrame) -> Listing:
    return listing(
        "Effects",
        "The advantage of being served first, or the sd of a group's effects; a dash is not in the "
        "model. A predictive p near 0 means that the model misses something there.",
        effects.with_columns(pl.col("effect").str.replace("_", " ")),
        {
            "Effect": "effect",
            "Size (1 turns 50% into 73%)": interval(),
            "Predictive p": ("predictive_p", p_value),
        },
    )


def _models(models: pl.DataFrame) -> Listing:

    return listing(
        "Simpler models, compared by leave-one-out",
        "For a statistician. Higher is better. A gap under two standard errors says little.",
        models,
        {
            "Effects": "effects",
            "elpd": ("elpd", ".1f"),
            "Less the best": ("elpd_difference", ".1f"),
            "Standard error": ("elpd_difference_se", ".1f"),
            "Unreliable answers": ("unreliable_share", ".0%"),
        },
        folded=True,
    )
