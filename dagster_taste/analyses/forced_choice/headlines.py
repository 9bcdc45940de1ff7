"""What a test of discrimination opens with: the count, and then what it shows."""

import math

from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.report.trials import Row, pair_headlines, with_interval
from .tables import FORCED_CHOICE_TESTS

MEASURE = Measure("d_prime", "d′", ".2f", neutral=0)


def headlines(tables: Tables) -> list[Headline]:
    pair = ["product_a", "product_b"]
    counts = tables[FORCED_CHOICE_TESTS.name].select(*pair, "correct", "total")
    rows = tables["product_differences"].join(
        counts, on=pair, nulls_equal=True, maintain_order="left"
    )
    worded = pair_headlines(
        _size, lead=lambda row: f"{row['correct']} of {row['total']} were right. "
    )
    return worded({"product_differences": rows})


def _size(row: Row) -> str:
    if not row["hi"]:
        return "That is fewer than guessing gives"
    size = f"{row['estimate']:.2f}{with_interval(row, '.2f')}"
    if math.isinf(row["hi"]):
        size = f"at least {row['lo']:.2f}"
    return (
        f"The size of the difference, d′, is {size}; 0 is none, and from {row['margin']:.2g} it "
        "matters"
    )
