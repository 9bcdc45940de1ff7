"""Quality assurance for sensory panels, as a plugin suite for Dagster."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagster_taste.orchestration.definitions import build_definitions

__all__ = ["build_definitions"]


def __getattr__(name: str) -> Any:
    # Importing Dagster takes seconds, which `taste --help` and notebooks should not pay.
    if name == "build_definitions":
        from dagster_taste.orchestration.definitions import build_definitions

        return build_definitions
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
