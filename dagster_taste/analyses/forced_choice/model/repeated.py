"""The hierarchical fit of one pair of products, for people who answer more than once."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit

from dagster_taste.analyses.choices import Choices, fit_choices
from dagster_taste.analyses.trial_settings import Effect
from dagster_taste.inference.sampler import Draws
from dagster_taste.inference.sampling import Fit
from dagster_taste.stats.normal import mean_chance
from .protocols import Protocol

# Centred on guessing, and about as wide as a uniform prior on the chance.
_PRIOR_SD = 1.7
TALLY = (
    pl.col("count").filter("correct").sum().alias("correct"),
    pl.col("count").sum().alias("total"),
)


@dataclass(frozen=True)
class Repeated:
    """Draws of the chance of a correct answer. The logit scale lets it fall below guessing."""

    fit: Fit[Draws]
    panel: np.ndarray
    panelists: dict[str, np.ndarray]


def fit_repeated(
    answers: pl.DataFrame, groups: list[Effect], protocol: Protocol, seed: int, name: str
) -> Repeated:
    cells = answers.group_by(groups, maintain_order=True).agg(TALLY)
    levels = {group: cells[group].drop_nulls().unique(maintain_order=True) for group in groups}
    choices = Choices(
        cells["total"].to_numpy(),
        cells["correct"].to_numpy(),
        np.ones((cells.height, 1)),
        logit([protocol.guessing]),
        np.array([_PRIOR_SD]),
        {group: _indicators(cells[group], levels[group]) for group in groups},
    )

    def panel_chance(draws: Draws) -> np.ndarray:
        # The mean over people, which is what single answers estimate too.
        return mean_chance(draws["coefficient"][:, 0], np.linalg.norm(draws["group_sd"], axis=1))

    fit = fit_choices(choices, panel_chance, seed, name)
    panelists = {}
    if "panelist" in groups:
        own = expit(fit.posterior["coefficient"] + choices.effects(fit.posterior, "panelist"))
        panelists = dict(zip(levels["panelist"], own.T, strict=True))
    return Repeated(fit, panel_chance(fit.posterior), panelists)


def _indicators(labels: pl.Series, levels: pl.Series) -> sparse.csr_array:
    rows = labels.is_not_null().arg_true().to_numpy()
    columns = labels.drop_nulls().replace_strict(levels, range(len(levels))).to_numpy()
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(labels), len(levels)))
