"""Whether a verdict survives leaving out any one panelist.

Nothing is refitted. The published interval moves as far as a classical estimate does without that
person, and widens as its information shrinks.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit, logit

from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.study import listed

Row = dict[str, Any]
_SURVIVES = {"survives": True}


def moved(
    estimate: Any, lo: Any, hi: Any, shift: np.ndarray, widening: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centre = estimate + shift
    return centre + (lo - estimate) * widening, centre + (hi - estimate) * widening


def survival(verdict: str, without: Sequence[str] | np.ndarray, panelists: Sequence[str]) -> Row:
    """The influence columns of `product_differences`, from the verdict without each panelist."""
    decisive = [who for who, other in zip(panelists, without, strict=True) if other != verdict]
    return _depending_on(decisive)


def share_survival(
    verdict: str,
    interval: tuple[float, float, float],
    tallies: pl.DataFrame,
    judge: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Row:
    """For a share with its interval, from rows of panelist, successes and answers."""
    own = tallies.drop_nulls("panelist").sort("panelist")
    successes, answers = tallies.select("successes", "answers").sum().row(0)
    if own.height < 2:
        return {}
    other_successes, others = (successes - own["successes"]), (answers - own["answers"])
    shift = logit(((other_successes + 0.5) / (others + 1)).to_numpy())
    shift -= logit((successes + 0.5) / (answers + 1))
    widening = np.sqrt((answers / others).to_numpy())
    estimate, lo, hi = logit(np.clip(interval, 1e-9, 1 - 1e-9))
    without = judge(*map(expit, moved(estimate, lo, hi, shift, widening)))
    return survival(verdict, without, own["panelist"].to_list())


def difference_survival(
    pairs: pl.DataFrame, shift: np.ndarray, widening: np.ndarray, panelists: Sequence[str]
) -> pl.DataFrame:
    """For score differences. `shift` and `widening` are panelists × pairs."""
    estimate, lo, hi = pairs.select("estimate", "lo", "hi").to_numpy().T
    margin, verdicts = pairs["margin"][0], pairs["verdict"].to_numpy().astype(str)
    # Where only the unpooled interval stood in the way of `similar`, it still does.
    held = pair_verdict(lo, hi, margin) != verdicts
    changes = np.zeros((len(pairs), len(panelists)), bool)
    # A person at a time, since hundreds of products have very many pairs.
    for j, own in enumerate(zip(shift, widening, strict=True)):
        without = pair_verdict(*moved(estimate, lo, hi, *own), margin)
        changes[:, j] = np.where(held & (without == "similar"), "inconclusive", without) != verdicts
    names, rows = np.array(panelists), [{} if np.isnan(x) else _SURVIVES for x in estimate]
    for pair in np.flatnonzero(changes.any(axis=1) & ~np.isnan(estimate)):
        rows[pair] = _depending_on(names[changes[pair]].tolist())
    return pairs.hstack(pl.DataFrame(rows, {"survives": pl.Boolean, "depends_on": pl.String}))


def _depending_on(decisive: list[str]) -> Row:
    return {"survives": not decisive, "depends_on": listed(decisive, len(decisive)) or None}
