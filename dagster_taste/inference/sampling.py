"""Sampling with more and more effort until the fit passes the gate."""

import logging
import resource
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import cmdstanpy
import numpy as np

from dagster_taste.errors import FitError
from dagster_taste.inference import memory
from dagster_taste.inference.chains import sampled
from dagster_taste.inference.gate import Mixing
from dagster_taste.inference.programs import compiled
from dagster_taste.inference.toolchain import find_toolchain

CHAINS = 4

Draws = dict[str, np.ndarray]
"""By Stan variable, with draws along the first axis, one chain after another."""

Posterior = TypeVar("Posterior")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Effort:
    warmup: int
    draws: int
    adapt_delta: float = 0.8
    thin: int = 1
    depth: int = 10
    """A transition takes fewer steps than 2 to this power."""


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
    efforts: Sequence[Effort],
    seed: int,
    model: str,
) -> Fit[Posterior]:
    """`summarise` derives what will be published, and measures how well that mixed."""
    kept = memory.file_for(program, model, data, efforts, seed)
    if earlier := memory.recalled(kept):
        log.info("The %s model was fitted before to these scores; using those draws", model)
        return Fit(summarise(earlier[0])[0], earlier[1], None)
    toolchain = find_toolchain()
    executable = compiled(program, toolchain)
    cpu_seconds = 0.0
    for attempt, effort in enumerate(efforts, 1):
        log.info("Fitting the %s model%s", model, " again, with more effort" * (attempt > 1))
        started = _children_cpu_seconds()
        draws, divergences = _sample(executable, data, effort, seed + attempt - 1)
        cpu_seconds += _children_cpu_seconds() - started
        posterior, mixed = summarise(draws)
        misses = mixed.misses(divergences, CHAINS * effort.draws * effort.thin)
        if not misses:
            break
        log.info("The fit missed the convergence gate: %s", "; ".join(misses))
    diagnostics = {
        "model": model,
        "max_rhat": max(mixed.key_rhat, mixed.other_rhat),
        "min_ess": mixed.key_ess,
        "divergences": divergences,
        "draws": CHAINS * effort.draws,
        "attempts": attempt,
        "converged": not misses,
        "sampler_cpu_seconds": cpu_seconds,
        "seed": seed,
        "cmdstan_version": toolchain.version,
        "taste_version": version("dagster-taste"),
    }
    if not misses:
        memory.keep(kept, draws, diagnostics)
    failure = (
        f"The {model} model did not converge in {attempt} attempts ({'; '.join(misses)}), so its "
        "numbers are not published. Look at the study's warnings, or try another `seed` in "
        "study.toml."
    )
    return Fit(posterior, diagnostics, failure if misses else None)


def _sample(
    executable: Path, data: Mapping[str, Any], effort: Effort, seed: int
) -> tuple[Draws, int]:
    warmup = effort.warmup
    # One window for the metric, between finding the posterior and tuning the step.
    before, after = warmup // 6, min(warmup // 3, 50)
    arguments = (
        f"random seed={seed} init=1 method=sample num_samples={effort.draws * effort.thin} "
        f"num_warmup={warmup} adapt delta={effort.adapt_delta} init_buffer={before} "
        f"window={warmup - before - after} term_buffer={after} "
        f"algorithm=hmc engine=nuts max_depth={effort.depth}"
    )
    sampling = sampled(executable, data, CHAINS, arguments.split())
    try:
        with cmdstanpy.disable_logging(), sampling as fit:
            # Thinning here, not in Stan, keeps every divergence in the count.
            variables = fit.stan_variables().items()
            draws = {name: memory.as_kept(x[:: effort.thin]) for name, x in variables}
            return draws, int(fit.method_variables()["divergent__"].sum())
    except (RuntimeError, ValueError, OSError) as error:
        raise FitError(
            "The sampler stopped before it was done. It may have been killed, or have run out of "
            f"memory or of space for temporary files. {str(error)[:600]}"
        ) from error


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
