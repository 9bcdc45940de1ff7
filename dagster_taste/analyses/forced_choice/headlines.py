"""What a forced-choice trial's report opens with."""

from dagster_taste.report.page import Measure
from dagster_taste.report.trials import pair_headlines, with_interval

MEASURE = Measure("d_prime", "d′", ".2f", neutral=0)

headlines = pair_headlines(
    lambda row: (
        f"The size of the difference, d′, is {row['estimate']:.2f}{with_interval(row, '.2f')}; "
        f"0 is none, and from {row['margin']:.2g} it matters"
    )
)
