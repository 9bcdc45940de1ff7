"""The sections of a consumer test's report. It grades nobody, and has no private pages."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import chance, hoped_for, in_order, number, ranged
from dagster_taste.report.charts import source, spec
from dagster_taste.report.listings import interval, listing
from dagster_taste.report.means import means_chart, means_listings, readable_letters
from dagster_taste.report.page import (
    ATTRIBUTE,
    Control,
    Figure,
    Listing,
    Published,
    Report,
    Section,
)
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.report.verdicts import comparison, verdict_listing
from .headlines import ENOUGH_PEOPLE, SHARE_DIFFERENCE, top_answers

_METHOD = (
    "Products are compared within each person, by a linear mixed model that allows for being "
    "served first. Each pair's interval comes from how people scatter on that pair, so it holds "
    "where tastes are divided. Means are drawn a little toward one another, which guards against "
    "chance. A penalty or a lift shows what goes with liking, which need not be its cause."
)


def report(published: Published) -> Report:
    tables = published.tables
    questions, means, pairs = (
        tables[name] for name in ("questions", "product_means", "product_differences")
    )

    def of(rows: pl.DataFrame, *types: str) -> pl.DataFrame:
        chosen = questions.filter(pl.col("type").is_in(types)).sort(
            pl.col("type") != "overall liking", maintain_order=True
        )
        return chosen.select("attribute").join(rows, on="attribute", maintain_order="left_right")

    scaled = of(means, "overall liking", "liking", "rating")
    liking = [
        _ranking(of(means, "overall liking"), questions.filter(type="overall liking")),
        means_chart(scaled) if len(scaled) else None,
        _distribution(of(tables["answer_shares"], "overall liking", "liking", "rating")),
        comparison(pairs.filter(measure=SCORE_DIFFERENCE.name), SCORE_DIFFERENCE),
        *means_listings(scaled),
        _first_served(of(tables["order_effects"], "overall liking", "liking", "rating")),
        verdict_listing(pairs.filter(measure=SCORE_DIFFERENCE.name), SCORE_DIFFERENCE),
    ]
    penalties = tables["jar_penalties"]
    ticks = [
        _lifts(tables["cata_tests"]),
        *means_listings(of(means, "cata"), "The share who tick each term", ".0%"),
        comparison(pairs.filter(measure=SHARE_DIFFERENCE.name), SHARE_DIFFERENCE),
        _cochran(tables["cata_tests"]),
        verdict_listing(pairs.filter(measure=SHARE_DIFFERENCE.name), SHARE_DIFFERENCE),
    ]
    best_first = (
        of(means, "overall liking")
        .sort("estimate", descending=True, nulls_last=True)["product"]
        .to_list()
    )
    sections = [
        Section("Liking and ratings", liking, ["Products"]),
        Section(
            "Too little or too much",
            [_penalty_chart(penalties, best_first), _penalties(penalties)],
            ["To change"],
        ),
        Section("Ticked terms", ticks, ["To change"]),
    ]
    overall = questions.filter(type="overall liking")["attribute"].to_list()
    return Report(sections, _METHOD, attribute=next(iter(overall), None))


def _ranking(means: pl.DataFrame, question: pl.DataFrame) -> Listing:
    means, key = readable_letters(means)
    top = top_answers(question) if len(question) else ""
    return listing(
        f"From most to least liked, by {means['attribute'][0]}" if len(means) else "",
        f"{key} Ranges are 95% intervals.",
        means.sort("estimate", descending=True, nulls_last=True),
        {
            "Product": "product",
            "Mean": lambda row: (
                f"{number(row['raw_mean'])} (not compared)"
                if row["estimate"] is None
                else ranged(row)
            ),
            "Letters": "letters",
            f"Gave {top}": ("top_two", ".0%"),
            "Chance of being best": ("p_best", chance),
            "Answers": "n",
        },
    )


def _distribution(shares: pl.DataFrame) -> Figure | None:
    if shares.is_empty():
        return None
    mean = (pl.col("score") * pl.col("share")).sum().over("attribute", "product")
    rows = shares.with_row_index().sort(pl.min("index").over("attribute"), -mean, "score")
    chart = (
        source("rows")
        .mark_bar(stroke="white")
        .encode(
            x=alt.X(
                "share:Q",
                title="Share of answers",
                axis=alt.Axis(format="%"),
                scale=alt.Scale(domain=[0, 1]),
            ),
            y=charts.names_axis("product", grid=False),
            color=alt.Color(
                "score:O",
                title="Answer",
                scale=alt.Scale(scheme="blueorange", reverse=True),
                legend=alt.Legend(format=".3~r"),
            ),
            order="score:Q",
            tooltip=["product:N", "score:Q", alt.Tooltip("share:Q", format=".0%")],
        )
        .properties(width=charts.WIDTH, height=alt.Step(24), usermeta=charts.FITS)
    )
    return Figure(
        "How the answers are spread",
        "Low answers are on the left. A product with many at both ends divides people, which its "
        "mean hides.",
        spec(chart),
        {"rows": rows.drop("index")},
        [ATTRIBUTE],
    )


def _first_served(effects: pl.DataFrame) -> Listing:
    return listing(
        "Being served first",
        "How much higher anything scores as the first sample. The means are adjusted for it.",
        effects,
        {"Question": "attribute", "Effect (score units)": interval()},
        folded=len(effects) > 5,
    )


def _penalty_chart(penalties: pl.DataFrame, best_first: list[str]) -> Figure | None:
    rows = penalties.filter(pl.col("share") >= ENOUGH_PEOPLE / 2).drop_nulls("lo")
    if rows.is_empty():
        return None
    place = pl.col("product").replace_strict(best_first, range(len(best_first)), default=0)
    rows = rows.sort(place, -pl.col("share") * pl.col("mean_drop")).select(
        "product",
        "lo",
        "hi",
        estimate="mean_drop",
        label=pl.format("{}: {}", "attribute", "direction"),
        note=pl.format("{}% say so", (100 * pl.col("share")).round().cast(int)),
    )
    return Figure(
        "What each complaint costs",
        "How much less the product is liked by those who complain than by those who find it just "
        "right, with 95% intervals. Those that cost most over all people come first.",
        spec(
            charts.intervals("Drop in liking (score units)", lines=[charts.upright(0)], note=True)
        ),
        {"rows": rows},
        [Control("product", "Product")],
    )


def _penalties(penalties: pl.DataFrame) -> Listing:
    return listing(
        "Every complaint",
        "Ranges are 95% intervals.",
        in_order(penalties, "product").rename({"mean_drop": "estimate"}),
        {
            "Product": "product",
            "Attribute": "attribute",
            "Complaint": "direction",
            "People": "n",
            "Share": ("share", ".0%"),
            "Drop in liking": interval(),
        },
        folded=len(penalties) > 20,
    )


def _lifts(tests: pl.DataFrame) -> Figure | None:
    rows = tests.drop_nulls("lift_lo").sort("lift", descending=True)
    if rows.is_empty():
        return None
    note = pl.format("ticked {}%", (100 * pl.col("share")).round().cast(int))
    return Figure(
        "The liking that goes with each term",
        "Mean liking where the term is ticked, less that where it is not, with 95% intervals.",
        spec(
            charts.intervals("Lift in liking (score units)", lines=[charts.upright(0)], note=True)
        ),
        {"rows": charts.measure(rows.with_columns(note=note), "lift", "attribute", "note")},
    )


def _cochran(tests: pl.DataFrame) -> Listing:
    return listing(
        "Cochran's Q",
        "A p under 0.05, which is starred, says that the products differ in how often the term "
        "is ticked.",
        tests,
        {"Term": "attribute", "Q": "q", "df": "df", "p": ("p", hoped_for)},
        folded=True,
    )
