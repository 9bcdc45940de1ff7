"""The sections of a difference-from-control study's report."""

import polars as pl

from dagster_taste.analyses.qualification.report import lot_section
from dagster_taste.report.cells import in_order, number
from dagster_taste.report.page import Listing, Published, Report, Section
from .control import paired_scores

_METHOD = (
    "Each taster's score of a lot is compared with their own score of the blind control, in the "
    "same sitting. That takes out people's habit of finding a difference where there is none. The "
    "chance of being beyond the margin is the share of all groups of these tasters whose mean gap "
    "is, and the interval is Student's. No lot's scores bear on another's decision."
)


def report(published: Published) -> Report:
    tables = published.tables
    scores = tables["scores"].cast({"attribute": pl.String})
    signed = paired_scores(scores, published.settings)["both_ways"].any()
    means = Listing(
        "Plain means",
        "The blind control is the reference itself, so its mean is what no difference scores.",
        ["Product", "Attribute", "Mean", "Scores"],
        [
            [row["product"], row["attribute"], number(row["raw_mean"]), str(row["n"])]
            for row in in_order(tables["product_means"], "product", "attribute").to_dicts()
        ],
    )
    lots = lot_section(tables, published.settings.limits, signed)
    return Report([lots, Section("The scores", [means])], _METHOD)
