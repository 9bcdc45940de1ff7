"""Slips of the pen: lone scores that fit neither the panel nor the person's own other scores."""

import polars as pl

from dagster_taste.rules import finding
from dagster_taste.study import Finding

# In sds of the score's error. A score that would fit with its digits swapped needs less.
_FAR, _FAR_IF_SWAPPED = 6.0, 3.25
# Somebody who does it more often than once in so many scores is noisy.
_ONE_IN = 150
_MOST_SHOWN = 10
_SERIES = ["panelist", "attribute"]
_SCORE = pl.col("score")


def with_slips_mended(scores: pl.DataFrame, steps: dict[str, float]) -> pl.DataFrame:
    """The scores with `mended`, which is what was expected in place of a slip, and `meant`.

    `meant` is the slip with its digits swapped, where that would fit.
    """
    error, sd, expected = pl.col("error"), pl.col("sd"), pl.col("expected")
    step = pl.col("attribute").replace_strict(steps)
    # How far people stray on the attribute, this person anywhere, and this person on it.
    usual = _others(error**2, "attribute").sqrt().clip(step / 2)
    personal = sd * _others((error / sd) ** 2, "panelist").sqrt().clip(1)
    in_series = _others(error**2, *_SERIES).clip(0).sqrt()
    # Somebody who misses a taint is far from the panel, but not from themselves.
    own = _SCORE - pl.coalesce(_others(_SCORE, *_SERIES, "product"), _others(_SCORE, *_SERIES))
    size = pl.min_horizontal(error.abs(), 1.5 * own * error.sign()) / sd
    span = _SCORE.max() - _SCORE.min()
    fits = (_swapped() - expected).abs() < pl.min_horizontal(2 * sd, span / 4)
    matters = (_swapped() - _SCORE).abs() > span / 3
    bar = pl.when(pl.col("meant").is_null()).then(_FAR).otherwise(_FAR_IF_SWAPPED)
    # Where next to nothing is usual, a lone high score is how noticing something looks.
    floor = pl.col("floor")
    graded = ((floor < _SCORE).mean().over("attribute") > 0.5) & (expected > floor + sd)
    far = pl.col("far")
    slip = (
        far
        & (far.sum().over(_SERIES) == 1)
        & (far.sum().over("panelist") <= 1 + pl.len().over("panelist") // _ONE_IN)
    )
    return (
        scores.with_row_index("place")
        .sort(*_SERIES, "product", "score")
        .with_columns(panel=_others(_SCORE, "attribute", "product"))
        .with_columns(expected=pl.col("panel") + (_SCORE - pl.col("panel")).median().over(_SERIES))
        .with_columns(error=_SCORE - expected, floor=_SCORE.min().over("attribute"))
        .with_columns(sd=usual)
        .with_columns(sd=pl.max_horizontal(personal, in_series))
        .with_columns(meant=pl.when(fits & matters).then(_swapped()))
        .with_columns(far=(graded & (pl.len().over(_SERIES) >= 3) & (size > bar)).fill_null(False))
        .sort("place")
        .select(
            *scores.columns,
            mended=pl.when(slip).then(expected).otherwise(_SCORE),
            meant=pl.when(slip).then("meant"),
        )
    )


def _others(values: pl.Expr, *by: str) -> pl.Expr:
    """The mean of the group's other values."""
    return ((values.sum().over(by) - values) / (pl.len().over(by) - 1)).fill_nan(None)


def _swapped() -> pl.Expr:
    """2.9 for 9.2, and 29 for 92; null unless the score begins with two digits other than 0."""
    unit = pl.when(_SCORE < 10).then(0.1).otherwise(1)
    digits = (_SCORE / unit).round(6).floor()
    first, second = digits // 10, digits % 10
    return pl.when(first.is_between(1, 9), second > 0).then(_SCORE + 9 * unit * (second - first))


def slip_findings(scores: pl.DataFrame) -> list[Finding]:
    """From `with_slips_mended`. A slip is a warning where swapped digits explain it."""
    slips = scores.filter(pl.col("mended") != _SCORE).sort(
        pl.col("meant").is_null(), -(pl.col("mended") - _SCORE).abs(), "panelist", "attribute"
    )
    findings = []
    for row in slips.head(_MOST_SHOWN).to_dicts():
        meant = "" if row["meant"] is None else f", perhaps for {row['meant']:g}"
        slip = finding(
            "slip.score",
            file=row["source_file"],
            row=row["source_row"],
            severity="warning" if meant else "note",
            panelist=row["panelist"],
            product=row["product"],
            attribute=row["attribute"],
            score=row["score"],
            meant=meant,
            expected=row["mended"],
        )
        findings.append(slip)
    if rest := slips[_MOST_SHOWN:].select("source_file", "source_row").rows():
        places = "; ".join(f"{file}, row {row}" for file, row in rest[:50])
        findings.append(finding("slip.more", count=len(rest), places=places))
    return findings
