"""A model's chains, which can go on from where they stopped."""

import resource
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from dagster_taste.errors import FitError
from dagster_taste.inference.chains import Chain, sampled
from dagster_taste.inference.gate import few_diverged
from dagster_taste.inference.memory import as_stored

CHAINS = 4
# Of each chain. More would cost memory and time, and the gate needs far fewer.
_MOST_KEPT = 2000

Draws = dict[str, np.ndarray]
"""By Stan variable, with draws along the first axis, one chain after another."""


@dataclass(frozen=True)
class Effort:
    """Of each chain, in its first run."""

    warmup: int
    draws: int
    adapt_delta: float = 0.8
    max_depth: int = 10


class Sampler:
    """The first run warms up. Each further one doubles the chains, at Stan's usual tree depth.

    More draws do not cure divergences. If there are too many, the draws so far count as warm-up,
    and the chains go on with half the step size.
    """

    def __init__(
        self, executable: Path, data: Mapping[str, Any], effort: Effort, seed: int
    ) -> None:
        self._executable, self._data, self._effort, self._seed = executable, data, effort, seed
        self.draws: Draws = {}
        self.runs = self.transitions = self.divergences = 0
        self.thin = 1
        self.cpu_seconds = 0.0
        self._ends: Draws = {}
        self._inv_metrics = self._step_sizes = np.zeros(0)

    def run(self) -> None:
        length = self.transitions // CHAINS or self._effort.draws
        if not few_diverged(self.divergences, self.transitions):
            self._step_sizes = self._step_sizes / 2
            self.draws, self.transitions, self.divergences = {}, 0, 0
        chains = [self._resumed(n, length) if self.runs else self._fresh() for n in range(CHAINS)]
        started = _children_cpu_seconds()
        try:
            with cmdstanpy.disable_logging(), sampled(self._executable, self._data, chains) as fit:
                self._add(fit, length)
        except (RuntimeError, ValueError, OSError) as error:
            raise FitError(
                "The sampler stopped before it was done. It may have been killed, or have run out "
                f"of memory or of space for temporary files. {str(error)[:600]}"
            ) from error
        self.cpu_seconds += _children_cpu_seconds() - started
        self.runs += 1

    def _fresh(self) -> Chain:
        effort = self._effort
        # One window for the metric, between finding the posterior and tuning the step.
        before, after = effort.warmup // 6, min(effort.warmup // 3, 50)
        arguments = (
            f"random seed={self._seed} init=1 method=sample num_samples={effort.draws} "
            f"num_warmup={effort.warmup} adapt delta={effort.adapt_delta} init_buffer={before} "
            f"window={effort.warmup - before - after} term_buffer={after} save_metric=1 "
            f"algorithm=hmc engine=nuts max_depth={effort.max_depth}"
        )
        return Chain(arguments.split())

    def _resumed(self, n: int, length: int) -> Chain:
        arguments = (
            f"random seed={self._seed + self.runs} init=start-{n}.json method=sample "
            f"num_samples={length} num_warmup=0 adapt engaged=0 algorithm=hmc "
            f"stepsize={self._step_sizes[n]} metric_file=inverse-{n}.json"
        )
        inputs = {
            f"start-{n}.json": {name: ends[n] for name, ends in self._ends.items()},
            f"inverse-{n}.json": {"inv_metric": self._inv_metrics[n]},
        }
        return Chain(arguments.split(), inputs)

    def _add(self, fit: cmdstanpy.CmdStanMCMC, length: int) -> None:
        if not self.runs:
            self._inv_metrics, self._step_sizes = np.array(fit.inv_metric), np.array(fit.step_size)
        self.transitions += CHAINS * length
        self.divergences += int(fit.method_variables()["divergent__"].sum())
        for name, new in fit.stan_variables().items():
            self._ends[name] = new[length - 1 :: length].copy()
            # Thinning here, not in Stan, keeps every divergence in the count.
            new = as_stored(new[:: self.thin])
            self.draws[name] = _joined(self.draws[name], new) if name in self.draws else new
        if self.transitions > CHAINS * _MOST_KEPT * self.thin:
            self.thin *= 2
            self.draws = {name: kept[::2].copy() for name, kept in self.draws.items()}


def _joined(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    by_chain = zip(np.split(earlier, CHAINS), np.split(later, CHAINS), strict=True)
    return np.concatenate([part for chain in by_chain for part in chain])


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
