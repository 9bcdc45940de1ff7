"""Reading study.toml and lab.toml, which may hold the settings of any registered kind."""

import functools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, create_model

from dagster_taste import kinds
from dagster_taste.errors import SettingsError
from dagster_taste.kinds.contract import Kind
from dagster_taste.settings import STUDY_ONLY, Columns, LabSettings, StudySettings
from dagster_taste.study_files import SETTINGS_FILE


def load_lab_settings(path: Path) -> LabSettings:
    return _parse(_models(kinds.registered())[1], read_toml(path), path.name)


def study_settings(*layers: Mapping[str, Any]) -> StudySettings:
    """Settings from the keys of study.toml. Each layer overrules those before it."""
    return _parse(
        _models(kinds.registered())[0], functools.reduce(_merged, layers, {}), SETTINGS_FILE
    )


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = _merged(under[key], value) if both_tables else value
    return merged


def read_toml(path: Path) -> dict[str, Any]:
    """A file that does not exist holds no settings."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path.name} is not valid UTF-8 TOML: {error}") from error


@functools.cache
def _models(registered: tuple[Kind, ...]) -> tuple[type[StudySettings], type[LabSettings]]:
    """The models of the two files. A study's inherits from every kind's own."""
    roles: dict[str, Any] = {
        role: (str | list[str] | None, None) for kind in registered for role in kind.roles
    }
    columns = create_model("Columns", __base__=Columns, **roles)
    children_first = sorted(
        dict.fromkeys(kind.settings for kind in registered), key=lambda model: -len(model.__mro__)
    )
    names: Any = Literal[*kinds.names()]
    study = create_model(
        "Settings",
        __base__=tuple(children_first),
        kind=(names | None, None),
        columns=(columns, columns()),
    )
    defaults: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in study.model_fields.items()
        if STUDY_ONLY not in field.metadata
    }
    return study, create_model("LabSettings", __base__=LabSettings, **defaults)


def _parse(model: type[BaseModel], given: dict[str, Any], file: str) -> Any:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        problem = first["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join(filter(None, [file, key, problem]))) from error
