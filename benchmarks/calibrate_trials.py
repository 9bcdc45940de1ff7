"""How often the trial models are right, on simulated trials."""

from functools import partial

import polars as pl
from harness import options, over_seeds, published, share, show
from shapes import preference as sparse_preference

from dagster_taste.analyses.choices import chosen_groups
from dagster_taste.analyses.preference.model import GROUPS, fit_preference, shares
from dagster_taste.analyses.preference.model.bradley_terry import chosen_answers, preference_model
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.planning.simulated import Simulated
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.stats.shares import share_margin

BATCHES = Trial(panelists=30, answers=3)
TASTES = Trial(10, 10, batches=1, pairs=1, panelist_sd=1.5, batch_sd=0, pair_sd=0)
SINGLE = Trial(panelists=50, answers=1)


def preference(trial: Trial, logit: float, seed: int) -> pl.DataFrame:
    return fitted(simulate_preference({"A": logit, "B": 0}, trial, seed), seed)


def many_products(seed: int) -> pl.DataFrame:
    return fitted(sparse_preference(30, 20, 400, seed), seed)


def fitted(simulated: Simulated, seed: int) -> pl.DataFrame:
    """The published fit alone, without the nested models that are only compared with it."""
    answers = chosen_answers(simulated.rows)
    model = preference_model(answers, chosen_groups(answers, GROUPS, None))
    fit = fit_preference(model, seed)
    if fit.failure:
        raise RuntimeError(fit.failure)
    pairs = shares.differences(model, fit.posterior, share_margin(None))
    truth = simulated.truth["pairs"].rename({"share": "true"})
    return pairs.join(truth, on=["product_a", "product_b"])


def forced_choice(kind: str, trial: Trial, d_prime: float, seed: int) -> pl.DataFrame:
    study = simulate_forced_choice(kind, d_prime, trial, seed).study()
    return published(study)["product_differences"].with_columns(true=d_prime)


def same_different(trial: Trial, seed: int) -> pl.DataFrame:
    study = simulate_same_different([["A", "B"]], trial, seed).study()
    return published(study)["product_differences"].with_columns(true=None)


SCENARIOS = {
    "preference, 30 × 3 in 4 batches, share 0.5": partial(preference, BATCHES, 0),
    "preference, 30 × 3 in 4 batches, share 0.69": partial(preference, BATCHES, 0.8),
    "preference, 10 × 10, strong tastes, share 0.5": partial(preference, TASTES, 0),
    "preference, 10 × 10, strong tastes, share 0.69": partial(preference, TASTES, 0.8),
    "preference, 400 answers on 20 products": many_products,
    "triangle, 50 × 1, d′ 0": partial(forced_choice, "triangle", SINGLE, 0),
    "triangle, 50 × 1, d′ 1.5": partial(forced_choice, "triangle", SINGLE, 1.5),
    "2-AFC, 10 × 10, strong tastes, d′ 0": partial(forced_choice, "2-afc", TASTES, 0),
    "triangle, 10 × 10, strong tastes, d′ 1.5": partial(forced_choice, "triangle", TASTES, 1.5),
    "same/different, 10 × 10, strong biases, alike": partial(same_different, TASTES),
}


def every_scenario(names: list[str], seed: int) -> pl.DataFrame:
    frames = [SCENARIOS[name](seed).with_columns(scenario=pl.lit(name)) for name in names]
    return pl.concat(frames, how="diagonal_relaxed")


if __name__ == "__main__":
    chosen = options(__doc__, SCENARIOS, runs=60)
    pairs = pl.concat(over_seeds(partial(every_scenario, chosen.only), chosen.seeds, "trials"))
    covered, different = pl.col("true").is_between("lo", "hi"), pl.col("verdict") == "different"
    rows = [
        (name, share(own, covered) if own["lo"].count() else "", share(own, different))
        for (name,), own in pairs.group_by("scenario", maintain_order=True)
    ]
    show("Trials", ["People × answers, and the truth", "Covered", "Called `different`"], rows)
