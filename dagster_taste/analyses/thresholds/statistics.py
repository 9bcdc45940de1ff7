"""Best-estimate thresholds (ASTM E679), worked out on the logarithm of the concentration."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.rules import finding
from dagster_taste.study import Results
from .tables import THRESHOLDS

Row = dict[str, Any]


def best_estimates(answers: pl.DataFrame) -> Results:
    answers = answers.sort("product_a", "panelist", "session")
    rows, findings = [], []
    for (product,), own in answers.group_by("product_a", maintain_order=True):
        steps = np.log(own["concentration"].unique().sort().to_numpy())
        steps = np.concatenate([[2 * steps[0] - steps[1]], steps, [2 * steps[-1] - steps[-2]]])
        people = [
            {"product": product, "panelist": who} | _person(theirs, steps)
            for (who,), theirs in own.group_by("panelist", maintain_order=True)
        ]
        rows += [{"product": product} | _group(people), *people]
        outside = sum(person["bound"] is not None for person in people)
        if 4 * outside > len(people):
            name = product or "the product"
            findings.append(
                finding("series_too_narrow", product=name, outside=outside, people=len(people))
            )
    return Results(THRESHOLDS.named(rows), tuple(findings))


def _person(answers: pl.DataFrame, steps: np.ndarray) -> Row:
    """`steps` are those of the whole series, and one more at each end."""
    brackets, bounds = [], set()
    for series in _series(answers):
        tasted = np.log(series["concentration"].to_numpy())
        missed = tasted[~series["correct"].to_numpy()]
        last_miss = missed.max() if missed.size else steps[steps < tasted.min() - 1e-9][-1]
        higher = tasted[tasted > last_miss]
        brackets.append(
            (last_miss, higher.min() if higher.size else steps[steps > last_miss + 1e-9][0])
        )
        bounds.add("below" if not missed.size else None if higher.size else "above")
    lo, hi = np.exp(np.mean(brackets, axis=0))
    return {
        "estimate": np.sqrt(lo * hi),
        "lo": None if "below" in bounds else lo,
        "hi": None if "above" in bounds else hi,
        "bound": bounds.pop() if len(bounds) == 1 else None,
        "n": len(brackets),
    }


def _series(answers: pl.DataFrame) -> list[pl.DataFrame]:
    """Sittings are series of their own where they repeat one another. Else they make up one."""
    sittings = answers.partition_by("session")
    steps = [set(each["concentration"]) for each in sittings]
    repeats = all(2 * len(own & max(steps, key=len)) >= max(map(len, steps)) for own in steps)
    return sittings if repeats else [answers]


def _group(people: list[Row]) -> Row:
    own, n = np.log([person["estimate"] for person in people]), len(people)
    reach = stdtrit(n - 1, 0.975) * own.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    estimate, lo, hi = np.exp(own.mean() + np.array([0, -reach, reach]))
    bounds = [person["bound"] for person in people]
    bound = next((side for side in ("below", "above") if 2 * bounds.count(side) >= n), None)
    return {
        "estimate": estimate,
        "lo": None if bound == "below" else lo,
        "hi": None if bound == "above" else hi,
        "bound": bound,
        "n": n,
    }
