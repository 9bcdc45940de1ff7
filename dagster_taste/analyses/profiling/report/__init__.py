"""The sections of a profiling study's report."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.qualification.report import quality_sections
from dagster_taste.report.cells import in_order, number, p_value, ranged
from dagster_taste.report.file_names import file_names
from dagster_taste.report.means import means_chart, means_listings
from dagster_taste.report.page import TONES, Cell, Listing, Published, Report, Section
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.report.verdicts import comparison, verdict_listing
from . import panel_charts, product_charts
from .known_answers import known_answers
from .private_page import private_pages

_METHOD = (
    "One Bayesian model fits all attributes, with each panelist's level, scale use, disagreement "
    "and noise. Product means are the panel's own: nobody is dropped, and only a noisy panelist "
    "counts for less. Estimates are posterior means. A panelist is flagged when their "
    "discrimination is probably under {limits.discrimination:g}, or they probably score an "
    "attribute backwards. Probably means {limits.flag_probability:.0%} or more, and from "
    "{limits.watch_probability:.0%} they are watched. "
    "Product effects are pooled, within and across attributes, which guards against chance "
    "differences among many comparisons. The classical statistics, the maps and Tucker-1 use "
    "the scores directly, so they can disagree with the model in close cases."
)
_EARLIER = (
    "These results come from an earlier model, which judged scale use and noise apart, and had no "
    "discrimination or grid of problems. To refit them, put the study's files back in the inbox."
)


def report(published: Published) -> Report:
    settings = published.settings
    tables = {**published.tables, "scores": with_ages(published.tables["scores"], settings)}
    published = replace(published, tables=tables)
    scores = tables["scores"].filter(pl.col("excluded").is_null())
    performance, means = tables["panelist_performance"], tables["product_means"]
    differences = tables["product_differences"]
    limits, names = settings.limits, file_names(performance["panelist"])
    links = {who: f"panelists/{name}.html" for who, name in names.items()}
    earlier = performance["discrimination"].is_null().all()
    panel = [
        _priorities(tables["training_priorities"], links),
        _EARLIER
        if earlier
        else panel_charts.problem_grid(tables["panelist_attributes"], performance),
        panel_charts.scale_use_against_noise(performance, limits),
        _panelists(performance, tables["mam_panelists"], links),
        known_answers("Against known answers", performance, ["panelist"]),
        known_answers(
            "Known answers by attribute",
            tables["panelist_attributes"],
            ["panelist", "attribute"],
            folded=True,
        ),
        panel_charts.profiles(panel_charts.profile_rows(scores, means)),
        panel_charts.p_against_mse(tables["mam_panelists"], performance),
        panel_charts.tucker_plot(scores, performance)
        or "There is no Tucker-1 plot, which needs at least three products.",
    ]
    maps = product_charts.product_maps(scores, differences, settings)
    products = [
        means_chart(means),
        comparison(differences, SCORE_DIFFERENCE),
        *means_listings(means),
        verdict_listing(differences, SCORE_DIFFERENCE),
        product_charts.spider(means, settings)
        or "There is no spider plot, which needs at least three attributes.",
        *maps,
        None
        if maps
        else "There is no product map. It needs three products, two attributes, and products "
        "that are shown to differ.",
        product_charts.order_chart(tables["order_effects"])
        or "Serving-order effects were not estimated; they need the order in the session files.",
    ]
    classical = [
        _panel_anova(tables["panel_anova"], tables["product_differences"]),
        _mam_anova(tables["mam_anova"]),
        _mam_panelists(tables["mam_panelists"]),
    ]
    sections = [
        *quality_sections(tables, limits),
        Section("The panel", panel),
        Section("The products", products),
        Section("Classical statistics", classical),
    ]
    pages = ((links[who], page) for who, page in private_pages(published))
    method = _EARLIER if earlier else _METHOD.format(limits=limits)
    return Report(sections, method, pages, links)


def _priorities(items: pl.DataFrame, links: Mapping[str, str]) -> Listing:
    return Listing(
        "Everything to train, in order",
        "The gain is how much sharper the panel's results would be, were this one thing mended.",
        ["Rank", "Who", "On what", "Problem", "What to do", "Gain"],
        [
            [
                str(row["rank"]),
                Cell(row["panelist"] or "The whole panel", link=links.get(row["panelist"])),
                row["attribute"] or "All attributes",
                row["problem"],
                row["advice"],
                number(row["gain"], ".1%"),
            ]
            for row in items.sort("rank").to_dicts()
        ],
        folded=True,
    )


def _panelists(performance: pl.DataFrame, mam: pl.DataFrame, links: Mapping[str, str]) -> Listing:
    p = pl.col("discrimination_p")
    classical = mam.group_by("panelist").agg(
        apart=pl.when(p.count() > 0).then(pl.format("{} of {}", (p < 0.05).sum(), p.count())),
        r=pl.col("agreement_r").median(),
    )
    rows = in_order(performance.join(classical, on="panelist", how="left"), "panelist")
    return Listing(
        "Every panelist",
        "1 is typical, and brackets hold the true figure with a probability of 95%. Discrimination "
        "is how well someone tells the products apart. It rises with scale use, how far apart they "
        "put the products, and falls with noise, their scatter, and with disagreement, a steady "
        "departure from the panel. Level is how much higher they score. The last two columns are "
        "classical. A name links to that person's private page, which names nobody else.",
        [
            "Panelist",
            "Verdict",
            "Discrimination",
            "Scale use",
            "Noise",
            "Disagreement",
            "Level (score units)",
            "Attributes with p\xa0<\xa00.05",
            "Median r with the panel",
        ],
        [
            [
                Cell(row["panelist"], link=links[row["panelist"]]),
                Cell(row["verdict"], TONES[row["verdict"]]),
                *(
                    ranged(row, name)
                    for name in ("discrimination", "scale_use", "noise", "disagreement")
                ),
                number(row["level"], "+.2f"),
                row["apart"] or "–",
                number(row["r"]),
            ]
            for row in rows.to_dicts()
        ],
    )


def _panel_anova(anova: pl.DataFrame, differences: pl.DataFrame) -> Listing:
    different = pl.col("verdict") == "different"
    ours = differences.group_by("attribute").agg(
        ours=pl.format("{} of {}", different.sum(), pl.len())
    )
    terms = ["panelist", "session", "product_panelist", "product_session", "panelist_session"]
    return Listing(
        "Panel ANOVA",
        "p values, starred under 0.05, with panelists random. Product is discrimination, product × "
        "panelist is disagreement, and the residual sd is repeatability (ISO 11132). A dash is "
        "undefined in this design.",
        ["Attribute", "Pairs we call different", "Product"]
        + [term.replace("_", " × ").capitalize() for term in terms]
        + ["Residual sd", "Scores"],
        [
            [
                row["attribute"],
                row["ours"] or "–",
                p_value(row["product_p"], "good"),
                *(p_value(row[f"{term}_p"]) for term in terms),
                number(row["residual_sd"]),
                str(row["n"]),
            ]
            for row in in_order(
                anova.join(ours, on="attribute", how="left"), "attribute"
            ).to_dicts()
        ],
    )


def _mam_anova(anova: pl.DataFrame) -> Listing:
    return Listing(
        "Mixed Assessor Model: ANOVA",
        "It splits product × panelist into scaling and true disagreement. Starred under 0.05.",
        ["Attribute", "Term", "Sum of squares", "df", "F", "p"],
        [
            [
                row["attribute"],
                row["term"],
                number(row["ss"]),
                "–" if row["df"] is None else str(row["df"]),
                number(row["f"]),
                p_value(row["p"], "good" if row["term"] == "product" else "caution"),
            ]
            for row in in_order(anova, "attribute").to_dicts()
        ],
        folded=True,
    )


def _mam_panelists(mam: pl.DataFrame) -> Listing:
    return Listing(
        "Mixed Assessor Model: each panelist and attribute",
        "Starred under 0.05. Among so many tests, one in twenty is starred by chance.",
        [
            "Panelist",
            "Attribute",
            "Level",
            "Product F",
            "p",
            "Scaling",
            "p",
            "Agreement r",
            "Disagreement p",
            "Repeat sd",
            "p",
        ],
        [
            [
                row["panelist"],
                row["attribute"],
                number(row["level"], "+.2f"),
                number(row["discrimination_f"]),
                p_value(row["discrimination_p"], "good"),
                number(row["scaling"]),
                p_value(row["scaling_p"]),
                number(row["agreement_r"]),
                p_value(row["disagreement_p"]),
                number(row["repeatability_sd"]),
                p_value(row["repeatability_p"]),
            ]
            for row in in_order(mam, "panelist", "attribute").to_dicts()
        ],
        folded=True,
    )
