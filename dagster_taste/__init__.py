"""Quality assurance for sensory panels, as a plugin suite for Dagster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagster_taste.api import add_study as add_study
    from dagster_taste.api import analyse as analyse
    from dagster_taste.api import check as check
    from dagster_taste.api import connect as connect
    from dagster_taste.assets.component import TasteLabComponent as TasteLabComponent
    from dagster_taste.assets.factory import build_definitions as build_definitions
    from dagster_taste.assets.resource import TasteLab as TasteLab
    from dagster_taste.errors import TasteError as TasteError

_HOMES = {
    "TasteError": "errors",
    "TasteLab": "assets.resource",
    "TasteLabComponent": "assets.component",
    "add_study": "api",
    "analyse": "api",
    "build_definitions": "assets.factory",
    "check": "api",
    "connect": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Importing Dagster takes seconds, which `taste --help` and notebooks should not pay.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
