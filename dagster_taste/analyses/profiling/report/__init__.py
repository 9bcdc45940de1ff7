"""The sections of a profiling study's report."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.classical.tables import MAM_PANELISTS
from dagster_taste.analyses.panelists import TONES, with_standing
from dagster_taste.analyses.qualification.training import was_training
from dagster_taste.report.cells import in_order
from dagster_taste.report.file_names import file_names
from dagster_taste.report.listings import interval, listing, toned
from dagster_taste.report.means import means_chart, means_listings
from dagster_taste.report.page import Cell, Listing, Published, Report, Section
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.report.verdicts import comparison, verdict_listing
from ..settings import ProfileSettings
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


def report(published: Published[ProfileSettings]) -> Report:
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
        _panelists(with_standing(performance, tables), tables[MAM_PANELISTS.name], links),
        known_answers("Against known answers", performance, ["panelist"]),
        known_answers(
            "Known answers by attribute",
            tables["panelist_attributes"],
            ["panelist", "attribute"],
            folded=True,
        ),
        panel_charts.profiles(panel_charts.profile_rows(scores, means)),
        panel_charts.p_against_mse(tables[MAM_PANELISTS.name], performance),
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
    if was_training(tables):
        products = [means_chart(means)]
    sections = [
        Section("The panel", panel, ["Panel", "Training", "History"]),
        Section("The products", products, ["Products"]),
    ]
    pages = ((links[who], page) for who, page in private_pages(published))
    method = _EARLIER if earlier else _METHOD.format(limits=limits)
    return Report(sections, method, pages, links)


def _priorities(items: pl.DataFrame, links: Mapping[str, str]) -> Listing:
    return listing(
        "Everything to train, in order",
        "The gain is how much sharper the panel's results would be, were this one thing mended.",
        items.sort("rank"),
        {
            "Rank": "rank",
            "Who": ("panelist", lambda who: Cell(who or "The whole panel", link=links.get(who))),
            "On what": ("attribute", lambda name: name or "All attributes"),
            "Problem": "problem",
            "What to do": "advice",
            "Gain": ("gain", ".1%"),
        },
        folded=True,
    )


def _panelists(performance: pl.DataFrame, mam: pl.DataFrame, links: Mapping[str, str]) -> Listing:
    p = pl.col("discrimination_p")
    classical = mam.group_by("panelist").agg(
        apart=pl.when(p.count() > 0).then(pl.format("{} of {}", (p < 0.05).sum(), p.count())),
        r=pl.col("agreement_r").median(),
    )
    rows = in_order(performance.join(classical, on="panelist", how="left"), "panelist")
    return listing(
        "Every panelist",
        "1 is typical, and brackets hold the true figure with a probability of 95%. Discrimination "
        "is how well someone tells the products apart. It rises with scale use, how far apart they "
        "put the products, and falls with noise, their scatter, and with disagreement, a steady "
        "departure from the panel. Level is how much higher they score. The last two columns are "
        "classical. A name links to that person's private page, which names nobody else.",
        rows,
        {
            "Panelist": ("panelist", lambda who: Cell(who, link=links[who])),
            "Verdict": toned("verdict", TONES),
            "Standing, over recent studies": "standing",
            "Discrimination": interval("discrimination"),
            "Scale use": interval("scale_use"),
            "Noise": interval("noise"),
            "Disagreement": interval("disagreement"),
            "Level (score units)": ("level", "+.2f"),
            "Attributes with p\xa0<\xa00.05": "apart",
            "Median r with the panel": "r",
        },
    )
