"""What a product trial of a given size can detect.

Single forced-choice answers are exact. Otherwise a trial is taken as a balanced normal ANOVA on the
logit scale, and judged under the model's half-Cauchy priors, which weigh heavily with few batches.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, logit, ndtr, softmax

from dagster_taste.analysis.forced_choice.protocols import Protocol, mean_chance, typical_logit

_STUDIES, _PRIOR_DRAWS = 1000, 3000


@dataclass(frozen=True)
class Trial:
    """A trial's size, and the sds of its effects on the logit scale.

    Each panelist gives `answers` answers; in a preference trial, on each pair of products. Only
    preference trials have batches, with `pairs` prepared pairs of portions per pair of products.
    """

    panelists: int = 40
    answers: int = 2
    batches: int = 4
    pairs: int = 4
    panelist_sd: float = 0.5
    batch_sd: float = 0.2
    pair_sd: float = 0.2


def preference_power(trial: Trial, share: float) -> float:
    """The chance that the preferred of two products is called so."""
    sds = np.array([trial.batch_sd, trial.pair_sd, trial.panelist_sd])
    return _power(trial, abs(logit(share)), sds, null=0.5, prior_sd=2.0)


def forced_choice_power(trial: Trial, protocol: Protocol, d_prime: float) -> float:
    chance = min(protocol.chance(d_prime), 1 - 1e-9)
    if trial.answers == 1:
        at_least = np.arange(trial.panelists + 1)
        called = at_least[bdtrc(at_least - 1, trial.panelists, protocol.guessing) < 0.025]
        return float(bdtrc(called[0] - 1, trial.panelists, chance)) if called.size else 0.0
    typical = typical_logit(chance, trial.panelist_sd)
    unbatched = Trial(trial.panelists, trial.answers, batches=1, pairs=1)
    sds = np.array([0, 0, trial.panelist_sd])
    return _power(unbatched, typical, sds, null=protocol.guessing, prior_sd=1.7)


def _power(trial: Trial, typical: float, sds: np.ndarray, null: float, prior_sd: float) -> float:
    """`sds` are of batches, pairs and panelists, which scatter around the logit `typical`."""
    rng = np.random.default_rng(1)
    people, total = trial.panelists, trial.panelists * trial.answers
    batches = min(trial.batches, total)
    pairs = min(batches * trial.pairs, total)
    sd = float(np.linalg.norm(sds))
    chance = float(mean_chance(typical, sd))
    # Effects flatten the logit curve, so on the scale of the mean chance they are all smaller.
    slope = (mean_chance(typical + 1e-4, sd) - chance) / 1e-4
    flattening = max(slope / (chance * (1 - chance)), 0.05)
    # The curve is made straight halfway between the truth and no difference.
    halfway = (chance + null) / 2
    answer = 1 / (halfway * (1 - halfway))
    effect, residual = (chance - null) * answer, flattening * answer

    # Rows: the strata of batches, pairs and panelists, then the mean. Columns: the three sds.
    elsewhere = max(1 - trial.answers / batches, 0)
    loads = np.array(
        [
            [total / batches, total / pairs, elsewhere],
            [0, total / pairs, max(1 - trial.answers / pairs, 0)],
            [0, 0, trial.answers],
            [total / batches * (batches > 1), total / pairs * (pairs > 1), trial.answers],
        ]
    )
    fitted = np.array([1 < batches < total, trial.pairs > 1 and pairs < total, trial.answers > 1])
    freedom = np.array([batches - 1, pairs - batches, people - 1]) * fitted
    true = residual + loads @ (sds * flattening) ** 2
    squares = true[:3] * rng.chisquare(np.maximum(freedom, 1e-9), (_STUDIES, 3))
    mean = rng.normal(effect, np.sqrt(true[3] / total), (_STUDIES, 1))

    prior = np.abs(rng.standard_cauchy((_PRIOR_DRAWS, 3))) * flattening
    # What is not in the model counts as residual.
    assumed = residual + np.where(fitted, prior, sds * flattening) ** 2 @ loads.T
    error, spread = assumed[:, 3] / total, (prior_sd * flattening) ** 2
    deviance = squares @ (1 / assumed[:, :3]).T + np.log(assumed[:, :3]) @ freedom
    deviance += mean**2 / (error + spread) + np.log(error + spread)
    above = ndtr(mean / np.sqrt(error * (1 + error / spread)))
    return float(np.mean(np.sum(softmax(-deviance / 2, axis=1) * above, axis=1) > 0.975))
