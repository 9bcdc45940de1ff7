"""Sampling until the fit passes the gate."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Generic, TypeVar

from dagster_taste.inference import memory
from dagster_taste.inference.gate import Mixing
from dagster_taste.inference.programs import compiled
from dagster_taste.inference.sampler import CHAINS, Draws, Effort, Sampler
from dagster_taste.inference.toolchain import find_toolchain

__all__ = ["CHAINS", "Draws", "Effort", "Fit", "fit_model"]

MAX_ATTEMPTS = 5

Posterior = TypeVar("Posterior")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit(Generic[Posterior]):
    posterior: Posterior
    diagnostics: dict[str, Any]
    """A row of `fit_diagnostics`."""
    failure: str | None


def fit_model(
    program: str,
    data: Mapping[str, Any],
    summarise: Callable[[Draws], tuple[Posterior, Mixing]],
    effort: Effort,
    seed: int,
    model: str,
) -> Fit[Posterior]:
    """`summarise` derives what will be published, and measures how well that mixed."""
    kept = memory.file_for(program, model, data, effort, seed)
    if earlier := memory.load(kept):
        log.info("The %s model was fitted before to these scores; using those draws", model)
        return Fit(summarise(earlier[0])[0], earlier[1], None)
    toolchain = find_toolchain()
    sampler = Sampler(compiled(program, toolchain), data, effort, seed)
    log.info("Fitting the %s model", model)
    while True:
        sampler.run()
        posterior, mixed = summarise(sampler.draws)
        misses = mixed.misses(sampler.divergences, sampler.transitions)
        if not misses or sampler.runs == MAX_ATTEMPTS:
            break
        log.info("Sampling on, as the fit missed the convergence gate: %s", "; ".join(misses))
    diagnostics = {
        "model": model,
        "max_rhat": max(mixed.key_rhat, mixed.other_rhat),
        "min_ess": mixed.key_ess,
        "divergences": sampler.divergences,
        "draws": sampler.transitions // sampler.thin,
        "attempts": sampler.runs,
        "converged": not misses,
        "sampler_cpu_seconds": sampler.cpu_seconds,
        "seed": seed,
        "cmdstan_version": toolchain.version,
        "taste_version": version("dagster-taste"),
    }
    if not misses:
        memory.save(kept, sampler.draws, diagnostics)
    failure = (
        f"The {model} model did not converge in {sampler.runs} attempts ({'; '.join(misses)}), so "
        "its numbers are not published. Look at the study's warnings, or try another `seed` in "
        "study.toml."
    )
    return Fit(posterior, diagnostics, failure if misses else None)
