"""The sections of a difference-from-control study's report."""

import polars as pl

from dagster_taste.analyses.lots.report import report as lot_report
from dagster_taste.report.cells import in_order
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Published, Report, Section
from .control import paired_scores
from .model import analyse
from .settings import DifferenceSettings

_METHOD = (
    "Each taster's score of a lot is compared with their own score of the blind control, in the "
    "same sitting. That takes out people's habit of finding a difference where there is none. The "
    "chance of being beyond the margin is the share of all groups of these tasters whose mean gap "
    "is, and the interval is Student's. No lot's scores bear on another's decision."
)


def report(published: Published[DifferenceSettings]) -> Report:
    tables = published.tables
    scores = tables["scores"].cast({"attribute": pl.String})
    signed = paired_scores(scores, published.settings)["both_ways"].any()
    means = listing(
        "Plain means",
        "The blind control is the reference itself, so its mean is what no difference scores.",
        in_order(tables["product_means"], "product", "attribute"),
        {"Product": "product", "Attribute": "attribute", "Mean": "raw_mean", "Scores": "n"},
    )
    return lot_report(published, signed, analyse) | Report(
        [Section("The scores", [means])], _METHOD
    )
