"""Quality assurance for sensory panels, as a plugin suite for Dagster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagster_taste.lab.frames import add_study
    from dagster_taste.orchestration.component import TasteLabComponent
    from dagster_taste.orchestration.plugin import TasteLab, build_definitions

__all__ = ["TasteLab", "TasteLabComponent", "add_study", "build_definitions"]

_HOMES = {
    "TasteLab": "orchestration.plugin",
    "TasteLabComponent": "orchestration.component",
    "add_study": "lab.frames",
    "build_definitions": "orchestration.plugin",
}


def __getattr__(name: str) -> Any:
    # Importing Dagster takes seconds, which `taste --help` and notebooks should not pay.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
