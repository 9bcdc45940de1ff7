"""The data block of choices.stan: two-way answers, with groups of effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from dagster_taste.analyses.trial_settings import Effect
from dagster_taste.errors import SettingsError
from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampler import CHAINS, Draws, Effort
from dagster_taste.inference.sampling import Fit, fit_model

# Short trajectories mostly suffice. A fit that misses the gate goes on without that limit.
_EFFORT = Effort(warmup=120, draws=600, max_depth=4)
_USUAL_SD = 0.5
# Trials record products in serving order, and results name them in sorted order.
SORTED_PAIR = (
    pl.min_horizontal("product_a", "product_b").alias("product_a"),
    pl.max_horizontal("product_a", "product_b").alias("product_b"),
)


@dataclass(frozen=True)
class Choices:
    """One row per cell of answers. The effects of a group share an sd."""

    answers: np.ndarray
    successes: np.ndarray
    fixed: np.ndarray
    prior_mean: np.ndarray
    prior_sd: np.ndarray
    groups: dict[Effect, sparse.csr_array]
    flattening: dict[Effect, float] = field(default_factory=dict)
    """The priors' variances grow by this much of themselves per unit of a group's variance."""

    @property
    def design(self) -> sparse.csr_array:
        return sparse.hstack([sparse.csr_array(self.fixed), *self.groups.values()], format="csr")

    def effects(self, draws: Draws, group: Effect) -> np.ndarray:
        return draws["effect"][:, self._group_index() == list(self.groups).index(group)]

    def with_groups(self, groups: Sequence[Effect]) -> "Choices":
        return replace(self, groups={group: self.groups[group] for group in groups})

    @staticmethod
    def coefficients(draws: Draws, most: int) -> np.ndarray:
        """Draws × columns of the design, for at most so many evenly spaced draws."""
        step = -(-len(draws["coefficient"]) // most)
        return np.hstack([draws["coefficient"][::step], draws["effect"][::step]])

    def stan_data(self) -> dict[str, Any]:
        group, (cells, fixed) = self._group_index(), self.fixed.shape
        grouped, (weight, working, guess, covariance) = self.design[:, fixed:], self._linearised()
        # The groups share a cell's evidence.
        weighted = sparse.csr_array(grouped.T * weight / max(len(self.groups), 1))
        information = (weighted * grouped.T).sum(axis=1)
        # The effects of a few levels do not average out, so they blur the coefficients too.
        moved = _USUAL_SD * covariance @ (self.fixed.T * weight) @ grouped
        # What each effect tells of its group's sd.
        on_sd = 2 * (_USUAL_SD * information / (1 + _USUAL_SD**2 * information)) ** 2
        distinct, row = np.unique(self.fixed, axis=0, return_inverse=True)
        in_row = sparse.csr_array((np.ones(cells), (np.arange(cells), row)))
        return {
            "N": cells,
            "answers": self.answers,
            "successes": self.successes,
            "K": fixed,
            "D": len(distinct),
            "fixed_row": row + 1,
            "prior_mean": self.prior_mean,
            "prior_sd": self.prior_sd,
            "G": len(self.groups),
            "Q": len(group),
            "group": group + 1,
            "flattening": [self.flattening.get(name, 0.0) for name in self.groups],
            "information": information,
            "marginal_guess": guess,
            "marginal_se": np.sqrt(covariance.diagonal() + np.sum(moved**2, axis=1)),
            "sd_guess": _USUAL_SD,
            "sd_se": (1 + np.bincount(group, on_sd, len(self.groups))) ** -0.5,
            "score_at_zero": weighted @ working,
            **_rows("fixed", distinct),
            **_rows("grouped", grouped),
            **_rows("weighted", weighted @ in_row),
        }

    def _linearised(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """From a few steps of a fit without effects: each cell's weight and working response, and
        the coefficients with their covariance.
        """
        logits, precision = np.zeros(len(self.answers)), self.prior_sd**-2.0
        for _ in range(4):
            chance = expit(logits)
            weight = self.answers * chance * (1 - chance)
            working = logits + (self.successes - self.answers * chance) / weight
            covariance = np.linalg.inv(self.fixed.T * weight @ self.fixed + np.diag(precision))
            guess = covariance @ (self.fixed.T * weight @ working + precision * self.prior_mean)
            logits = self.fixed @ guess
        return weight, working, guess, covariance

    def _group_index(self) -> np.ndarray:
        sizes = np.array([matrix.shape[1] for matrix in self.groups.values()], dtype=int)
        return np.repeat(np.arange(len(sizes)), sizes)


def _rows(name: str, matrix: np.ndarray | sparse.sparray) -> dict[str, np.ndarray]:
    rows = sparse.csr_array(matrix).sorted_indices()
    parts = {"starts": rows.indptr + 1, "columns": rows.indices + 1, "weights": rows.data}
    return {f"{name}_{part}": values for part, values in parts.items()}


def fit_choices(
    choices: Choices, shares: Callable[[Draws], np.ndarray], seed: int, model: str
) -> Fit[Draws]:
    """`shares` gives the headline quantities, which must meet the stricter gate."""

    def summarise(draws: Draws) -> tuple[Draws, Mixing]:
        none = np.zeros((len(draws["coefficient"]), 0))
        draws = {"effect": none, "group_sd": none} | draws
        other = [draws["coefficient"], draws["group_sd"], draws["effect"]]
        return draws, mixing(CHAINS, [shares(draws)], other)

    return fit_model("choices", choices.stan_data(), summarise, _EFFORT, seed, model)


def chosen_groups(
    answers: pl.DataFrame, offered: tuple[Effect, ...], by_hand: list[Effect] | None
) -> list[Effect]:
    """The groups that have two or more levels, some of them observed more than once."""
    counts = {
        group: answers.drop_nulls(group).group_by(group).agg(pl.col("count").sum())["count"]
        for group in offered
    }
    if by_hand is None:
        return [group for group, n in counts.items() if len(n) >= 2 and (n > 1).any()]
    for group in by_hand:
        if group not in offered or counts[group].is_empty():
            raise SettingsError(
                f"study.toml: effects: '{group}' cannot be fitted, as this trial has no such "
                "column. Remove it from `effects`, or name its column under [columns]."
            )
    return [group for group in offered if group in by_hand]
