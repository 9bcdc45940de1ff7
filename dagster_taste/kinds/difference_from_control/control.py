"""Which product is the blind control."""

from collections.abc import Collection

from dagster_taste.ingest.names import each, key
from dagster_taste.quality.settings import QualitySettings

_USUAL = (
    *each("blind hidden", "control reference ref"),
    *each("control reference ref standard", "- blind"),
)


def controls_of(products: Collection[str], settings: QualitySettings) -> list[str]:
    """Those that `control` names or, failing that, the one with the likeliest usual name."""
    usual = sorted(
        (p for p in products if key(p) in _USUAL),
        key=lambda p: ("blind" not in key(p), _USUAL.index(key(p))),
    )
    return settings.controls(products) or usual[:1]
