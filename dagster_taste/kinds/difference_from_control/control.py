"""Which product is the blind control."""

from collections.abc import Iterable

import polars as pl

from dagster_taste.ingest.names import each, key
from dagster_taste.quality.settings import QualitySettings

_USUAL = (
    *each("blind hidden", "control reference ref"),
    *each("control reference ref standard", "- blind"),
)


def usual_controls(products: Iterable[str]) -> list[str]:
    """The products that are named like a blind control, the likeliest first."""
    return sorted(
        (p for p in products if key(p) in _USUAL),
        key=lambda p: ("blind" not in key(p), _USUAL.index(key(p))),
    )


def controls_of(scores: pl.DataFrame, settings: QualitySettings) -> list[str]:
    """Those that `control` names or, failing that, each sitting's likeliest usual name."""
    products = scores["product"].unique().to_list()
    usual = usual_controls(products)
    sittings = scores.group_by("session").agg(pl.col("product").unique())["product"].to_list()
    likeliest = {next((name for name in usual if name in served), None) for served in sittings}
    return settings.controls(products) or [name for name in usual if name in likeliest]
