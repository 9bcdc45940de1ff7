"""How often the verdicts of the tests that need no sampler are wrong."""

import json
from functools import cache, partial
from itertools import product

import numpy as np
import polars as pl
from harness import options, published, show

from dagster_taste.analyses.factors.statistics import analyse as factors
from dagster_taste.analyses.forced_choice.model.a_not_a import DEFAULT_MARGIN
from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS
from dagster_taste.analyses.ranking import known_order
from dagster_taste.kinds.a_not_a.simulator import simulate_a_not_a
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.kinds.in_out.simulator import simulate_votes
from dagster_taste.kinds.threshold.simulator import simulate_thresholds
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.stats.blocks import segment_p_values
from dagster_taste.studies.settings import study_settings
from dagster_taste.tables.records import SCORES


def said(verdict: str, simulated: Simulated) -> bool:
    tables = published(simulated.study())
    if "lot_decisions" in tables:
        return tables["lot_decisions"]["decision"][0] == verdict
    return tables["product_differences"]["verdict"][0] == verdict


def triangle(verdict: str, d_prime: float, seed: int) -> bool:
    trial = Trial(72, 1, panelist_sd=0)
    return said(verdict, simulate_forced_choice("triangle", d_prime, trial, seed))


def a_not_a(verdict: str, d_prime: float, people: int, replicates: int, seed: int) -> bool:
    return said(verdict, simulate_a_not_a(d_prime, people, replicates, seed))


def in_out(verdict: str, share: float, seed: int) -> bool:
    return said(verdict, simulate_votes({"Control": 0.1, "Lot": share}, 10, seed))


@cache
def group_threshold(people: int, seed: int) -> dict[str, float]:
    return published(simulate_thresholds(people, seed).study())["thresholds"].row(0, named=True)


def threshold_missed(half_notice: bool, seed: int) -> bool:
    """Lucky guesses put a best estimate under the concentration that is noticed half the time."""
    truth = 10 if half_notice else group_threshold(4000, 0)["estimate"]
    return not group_threshold(20, seed)["lo"] <= truth <= group_threshold(20, seed)["hi"]


def scores(seed: int, kept: float = 1) -> pl.DataFrame:
    """Twelve people on 3 × 4 products that are all alike, with habits of their own per level."""
    rng, cells = np.random.default_rng(seed), list(product(range(3), range(4)))
    rows = []
    for j, who in enumerate(numbered("P", 12)):
        level, habit = rng.normal(5, 1), rng.normal(0, 0.5, 3)
        rows += [
            {"panelist": who, "product": f"{a} {b}", "attribute": "A", "segment": str(j % 2)}
            | {"factors": json.dumps({"F": str(a), "G": str(b)})}
            | {"score": level + habit[a] + rng.normal()}
            for a, b in cells
            if rng.random() < kept
        ]
    return SCORES.frame(rows)


def factor(table: str, kept: float, seed: int) -> float:
    settings = study_settings({"kind": "profile", "scale": [0, 10]})
    rows = factors(Simulated(settings, scores(seed, kept), {}).study()).tables[table]
    return (rows["p"] < 0.05 if "p" in rows else rows["verdict"] == "different").mean()


def segments(which: int, seed: int) -> bool:
    return segment_p_values(scores(seed))[which] < 0.05


def ranked(verdict: str, noise: float, seed: int) -> float:
    """Ten people rank five samples that are a step apart."""
    rng, names = np.random.default_rng(seed), [*"ABCDE"]
    ranks = (np.arange(5) + rng.normal(0, noise, (10, 5))).argsort().argsort() + 1
    rows = {"panelist": np.repeat(numbered("P", 10), 5), "product": names * 10}
    rows = SCORES.frame(pl.DataFrame(rows | {"attribute": "Rank", "score": ranks.ravel()}))
    study = Simulated(study_settings({"kind": "ranking", "order": names}), rows, {}).study()
    return (
        known_order.analyse(study).tables["panelist_qualification"]["verdict"] == verdict
    ).mean()


MARGIN = PROTOCOLS["triangle"].default_margin
# Each error, and the rate that is claimed for it.
ERRORS = {
    "Triangle of 72: different, of equal products": (partial(triangle, "different", 0), 0.05),
    "Triangle of 72: similar, at the margin": (partial(triangle, "similar", MARGIN), 0.05),
    "A/not-A, 30 × 1: different, of equal products": (
        partial(a_not_a, "different", 0, 30, 1),
        0.05,
    ),
    "A/not-A, 10 × 6: different, of equal products": (
        partial(a_not_a, "different", 0, 10, 6),
        0.05,
    ),
    "A/not-A, 150 × 1: similar, at the margin": (
        partial(a_not_a, "similar", DEFAULT_MARGIN, 150, 1),
        0.05,
    ),
    "In/out of 10: accept, at the limit": (partial(in_out, "accept", 0.5), 0.1),
    "In/out of 10: reject, at the limit": (partial(in_out, "reject", 0.5), 0.1),
    "Threshold of 20: the interval misses that of 4,000": (partial(threshold_missed, False), 0.05),
    "Threshold of 20: it misses where half notice": (partial(threshold_missed, True), None),
    "Factors: a term with p < 0.05": (partial(factor, "factor_anova", 1), 0.05),
    "Factors: levels called different": (partial(factor, "factor_effects", 1), 0.05),
    "Factors, with half not tasted: levels called different": (
        partial(factor, "factor_effects", 0.5),
        0.05,
    ),
    "Segments: level p < 0.05": (partial(segments, 0), 0.05),
    "Segments: pattern p < 0.05": (partial(segments, 1), 0.05),
    "Known order of 5: a guesser qualifies": (partial(ranked, "qualified", 1e6), 0.05),
    "Known order of 5: somebody with 90% of pairs right fails": (
        partial(ranked, "not qualified", 0.9),
        0.05,
    ),
}

if __name__ == "__main__":
    chosen = options(__doc__, ["all"], runs=1000)
    rows = (
        (
            name,
            f"{np.mean(list(map(error, chosen.seeds))):.1%}",
            f"{claim:.0%}" if claim else "none",
        )
        for name, (error, claim) in ERRORS.items()
    )
    show("Errors", ["Error", "Rate", "Claimed"], rows)
