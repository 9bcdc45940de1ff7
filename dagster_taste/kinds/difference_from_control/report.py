"""The sections of a difference-from-control study's report."""

import polars as pl

from dagster_taste.quality.report import quality_sections
from dagster_taste.report.cells import in_order, number
from dagster_taste.report.page import Listing, Published, Report, Section
from .model import is_signed

_METHOD = (
    "Each taster's score of a lot is compared with their own score of the blind control, in the "
    "same sitting where there is one. That takes out people's habit of finding a difference "
    "where there is none. The mean of those gaps has a t distribution. No lot is pulled toward "
    "the control or toward the other lots."
)


def report(published: Published) -> Report:
    tables = published.tables
    signed = is_signed(tables["scores"].filter(pl.col("excluded").is_null()), published.settings)
    means = Listing(
        "Plain means",
        "The blind control is the reference itself, so its mean is what no difference scores.",
        ["Product", "Attribute", "Mean", "Scores"],
        [
            [row["product"], row["attribute"], number(row["raw_mean"]), str(row["n"])]
            for row in in_order(tables["product_means"], "product", "attribute").to_dicts()
        ],
    )
    sections = quality_sections(tables, published.settings.limits, signed)
    return Report([*sections, Section("The scores", [means])], _METHOD)
