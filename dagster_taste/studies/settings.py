"""Reading study.toml and lab.toml, and giving each kind of study the settings that are for it."""

import functools
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError, create_model

from dagster_taste import kinds
from dagster_taste.errors import SettingsError
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.settings import (
    STUDY_ONLY,
    Columns,
    LabSettings,
    Origin,
    SettingsTable,
    StudySettings,
    unknown_setting,
)

Keys = Mapping[str, Any]
"""Settings as a TOML file gives them."""


@dataclass(frozen=True)
class Layers:
    """A study's own settings, over its kind's table in lab.toml, over the lab's other defaults."""

    own: Keys = field(default_factory=dict)
    lab: Keys = field(default_factory=dict)

    @property
    def kind(self) -> str | None:
        """The one that is named, if any is."""
        return self.own.get("kind") or self.lab.get("kind")

    def under(self, more: Keys) -> Self:
        return replace(self, own=merged(self.own, more))

    def expecting(self, kind: str) -> Self:
        """With what the kind's table says about reading files, before any kind is known."""
        shared = _used(StudySettings, self.lab.get(kind, {}))
        return replace(self, lab=merged(self.lab, shared))

    def of(self, kind: str | None) -> Any:
        """The settings of a study of this kind. With none, those that all kinds share."""
        model = _model(kind)
        own = _used(model, self.own)
        general = _used(model, _in_score_units(self.lab))
        table = self.lab.get(kind or "", {})
        table = _used(model, _in_score_units(table) if "score_margin" in _keys(model) else table)
        meant_for_it = kind is not None and self.lab.get("kind") == kind
        withheld = {
            key: general.pop(key)
            for key in model.NOT_FROM_LAB
            if key in general and not meant_for_it
        }
        defaults = merged(general, table)
        # A margin belongs to the scale beside which it was set.
        scales = {tuple(layer["scale"]) for layer in (own, defaults) if layer.get("scale")}
        if "*" in own.get("scales", ()):
            scales.add(tuple(own["scales"]["*"]))
        rescaled = len(scales) > 1 and defaults.get("scale")
        if rescaled and "score_margin" in defaults:
            withheld["score_margin"] = defaults.pop("score_margin")
        origin = Origin(
            own=frozenset(own),
            general=frozenset(() if meant_for_it else general.keys() - {*own, *table}),
            withheld={k: v for k, v in withheld.items() if k not in own and k not in defaults},
        )
        return _parse(model, merged(defaults, own), SETTINGS_FILE).with_origin(origin)

    def unused(self, kind: str) -> list[str]:
        """The study's own keys that this kind has no use for."""
        return list(_unused(_model(kind), self.own))


def study_settings(given: Keys, kind: str | None = None) -> Any:
    """From the keys of study.toml, with no lab."""
    return Layers(given).of(kind or given.get("kind"))


def check_settings(given: Keys, where: str = SETTINGS_FILE) -> None:
    """Raises unless each key is one that some kind uses, and has a value that it takes."""
    models = [_model(kind.names[0]) for kind in kinds.registered()]
    known = {key for model in models for key in _dotted_keys(model)}
    for key in _dotted(given):
        table, _, name = key.rpartition(".")
        beside = [each.rpartition(".")[2] for each in known if each.rpartition(".")[0] == table]
        if beside and key not in known:
            problem = unknown_setting(name, sorted(beside))
            raise SettingsError(": ".join(filter(None, [where, table, problem])))
    for model in models:
        _parse(model, _used(model, given), where)


def load_lab_settings(path: Path) -> LabSettings:
    given = read_toml(path)
    own = {
        k: given.pop(k) for k in LabSettings.model_fields.keys() - {"study_defaults"} if k in given
    }
    tables = {kind: given[kind] for kind in kinds.names() if isinstance(given.get(kind), dict)}
    general = {key: value for key, value in given.items() if key not in tables}
    allowed = {key for kind in kinds.names() for key in _lab_keys(kind)} | {"kind"}
    for key in general.keys() - allowed:
        known = sorted({*allowed, *LabSettings.model_fields, *kinds.names()} - {"study_defaults"})
        raise SettingsError(f"{path.name}: {unknown_setting(key, known)}")
    check_settings(general, path.name)
    for kind, table in tables.items():
        where = f"{path.name}: {kind}"
        check_settings(table, where)
        for key in (*_unused(_model(kind), table), *(table.keys() - _lab_keys(kind))):
            raise SettingsError(f"{where}: `{key}` cannot be a default for this kind of study.")
    return _parse(LabSettings, own | {"study_defaults": given}, path.name)


def read_toml(path: Path) -> dict[str, Any]:
    """A file that does not exist holds no settings."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path.name} is not valid UTF-8 TOML: {error}") from error


def merged(under: Keys, over: Keys) -> dict[str, Any]:
    both = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        both[key] = merged(under[key], value) if both_tables else value
    return both


def _in_score_units(defaults: Keys) -> Keys:
    """A lab's margin is for scores. As a share or a d′ it would mean something else."""
    return {"score_margin" if key == "margin" else key: value for key, value in defaults.items()}


def _model(kind: str | None) -> type[StudySettings]:
    named = kinds.names().get(kind or "")
    return _with_roles(named.settings if named else StudySettings, kinds.registered())


@functools.cache
def _with_roles(model: type[StudySettings], registered: tuple[Kind, ...]) -> type[StudySettings]:
    """Any kind's roles can be named under [columns], since they help to tell the kind."""
    roles: dict[str, Any] = {
        role: (str | list[str] | None, None) for kind in registered for role in kind.roles
    }
    columns = create_model("Columns", __base__=Columns, **roles)
    names: Any = Literal[*kinds.names()]
    return create_model(
        model.__name__, __base__=model, kind=(names | None, None), columns=(columns, columns())
    )


@functools.cache
def _keys(model: type[BaseModel]) -> dict[str, type[SettingsTable] | None]:
    """The keys that it uses, each with its own model if it is a table."""
    return {
        key: type(about.default) if isinstance(about.default, SettingsTable) else None
        for key, about in model.model_fields.items()
        if key not in getattr(model, "UNUSED", ())
    }


def _lab_keys(kind: str) -> set[str]:
    fields = (model := _model(kind)).model_fields
    return {key for key in _keys(model) if STUDY_ONLY not in fields[key].metadata} - {"kind"}


def _dotted_keys(model: type[BaseModel]) -> Iterator[str]:
    for key, table in _keys(model).items():
        yield key
        yield from (f"{key}.{inner}" for inner in (_keys(table) if table else ()))


def _dotted(given: Keys) -> Iterator[str]:
    for key, value in given.items():
        yield key
        yield from (f"{key}.{inner}" for inner in (value if isinstance(value, Mapping) else ()))


def _used(model: type[BaseModel], given: Keys) -> dict[str, Any]:
    tables = _keys(model)
    return {
        key: _used(table, value) if (table := tables[key]) and isinstance(value, Mapping) else value
        for key, value in given.items()
        if key in tables
    }


def _unused(model: type[BaseModel], given: Keys) -> Iterator[str]:
    used = set(_dotted(_used(model, given)))
    return (
        k for k in _dotted(given) if k not in used and ("." not in k or k.split(".")[0] in used)
    )


def _parse(model: type[BaseModel], given: Keys, file: str) -> Any:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        problem = first["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join(filter(None, [file, key, problem]))) from error
