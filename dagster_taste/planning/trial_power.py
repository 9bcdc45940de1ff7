"""What a product trial of a given size can detect.

A trial is taken as a balanced normal ANOVA on the logit scale, and judged
under the model's half-Cauchy priors, which weigh heavily with few batches.
"""

import numpy as np
from scipy.special import ndtr, softmax

from dagster_taste.planning.trial_plan import Trial
from dagster_taste.stats.normal import mean_chance

_STUDIES, _PRIOR_DRAWS = 1000, 3000


def chance_of_detection(
    trial: Trial,
    typical: float,
    sds: np.ndarray,
    null: float,
    prior_sd: float,
    alpha: float = 0.025,
) -> float:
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
    return float(np.mean(np.sum(softmax(-deviance / 2, axis=1) * above, axis=1) > 1 - alpha))
