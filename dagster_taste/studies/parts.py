"""A source with `split`, read as one study for each of its parts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dagster_taste.errors import SettingsError
from dagster_taste.reading.blocks import Block, find_blocks
from dagster_taste.reading.folder import study_grids
from dagster_taste.reading.forgotten import Forgotten, study_without
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.reading.names import FILE, SHEET
from dagster_taste.reading.parts import Part, parts_of
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.studies.reading import (
    lab_defaults,
    name_of,
    read_blocks,
    read_study,
    roles_of,
    unread_study,
)
from dagster_taste.studies.settings import Keys, Layers, check_settings, read_toml
from dagster_taste.study import Finding, Study
from dagster_taste.text.spelling import folded, matches, new_names

# A column that tells parts apart has one value in each, and keeps only these roles there.
_KEPT_ROLES = ("panelist", "session", "replicate", "batch", "attribute", "product_a", "product_b")


@dataclass(frozen=True)
class SplitSource:
    name: str
    layers: Layers
    parts: dict[str, Part]
    """By the name of their study."""
    findings: tuple[Finding, ...]
    """About the source as a whole."""

    @classmethod
    def read(
        cls, path: Path, layers: Layers, name: str | None = None, known: Iterable[str] = ()
    ) -> "SplitSource":
        """A part keeps its `known` name, though a new row spells its product in other letters."""
        name, log, parts = name or name_of(path), Log(), []
        try:
            check_settings(layers.own)
            settings = layers.of(layers.kind)
            roles, apart = roles_of(settings), FILE in map(folded, settings.split)
            grids = study_grids(
                path, settings, lab_defaults(layers, layers.kind), roles, log, apart
            )
            blocks = [block for grid in grids for block in find_blocks(grid, roles, log)]
            parts = parts_of(blocks, settings, roles, log)
        except Unreadable as error:
            log.findings.append(error.finding)
        except SettingsError as error:
            log.add("bad_settings.invalid", file=SETTINGS_FILE, problem=error)
        except OSError as error:
            log.add("unreadable_file.os_error", name=path.name, error=error)
        spelt = {folded(study): study for study in known}
        names = [f"{name} {part.label}" for part in parts]
        named = {spelt.get(folded(own), own): part for own, part in zip(names, parts, strict=True)}
        if len(named) < len(parts):
            log.add("bad_settings.parts_of_one_name", file=SETTINGS_FILE)
            named = {}
        return cls(name, layers, named, tuple(log.findings))

    @property
    def faulty(self) -> bool:
        """Whether it has an error that is no one part's. That blocks a study of its own name."""
        return any(finding.severity == "error" for finding in self.findings)

    def study(self, name: str, forgotten: Forgotten = lambda *_: set()) -> Study:
        if name not in self.parts:
            return study_without(unread_study(name, *self.findings), forgotten)
        part = self.parts[name]
        shared = [finding for finding in self.findings if finding.severity != "error"]
        study = read_blocks(name, part.blocks, self.layers_of(part), forgotten)
        return study_without(replace(study, findings=(*shared, *study.findings)), forgotten)

    def layers_of(self, part: Part) -> Layers:
        settings = self.layers.of(self.layers.kind)
        roles = roles_of(settings)
        kept = {
            folded(block.headers[column])
            for block in part.blocks
            for role, columns in roles.offered(block.headers).items()
            for column in columns
            if role in _KEPT_ROLES
        }
        ignored = [name for name in settings.split if folded(name) not in kept]
        own = {**self.layers.own, "ignore": [*settings.ignore, *ignored]}
        own |= {"date": part.date} if part.date else {}
        return replace(self.layers, own=self._fitting(own, part))

    def _fitting(self, own: Keys, part: Part) -> dict[str, Any]:
        """Without the settings that are about other parts. What fits none is still a mistake."""
        here = self._labels(part.blocks)

        def fits(names: Any) -> bool:
            given = map(str, names if isinstance(names, list) else [names])
            return all(matches([n], here) or not matches([n], self._everywhere) for n in given)

        def labels(entry: Mapping[str, Any]) -> list[Any]:
            return [value for key, value in entry.items() if key not in ("reason", "range")]

        fitting = dict(own)
        for key, given in own.items():
            if key in ("spikes", "scales"):
                fitting[key] = {name: value for name, value in given.items() if fits(name)}
            elif key in ("ignore", "attributes", "duplicates"):
                fitting[key] = list(filter(fits, given))
            elif key in ("target", "exclude"):
                fitting[key] = [each for each in given if _may_match(labels(each), fits)]
            elif key == "rename":
                fitting[key] = {
                    role: {old: new for old, new in names.items() if fits(old)}
                    for role, names in given.items()
                }
        fitting["ignore"] = [
            name for name in fitting["ignore"] if folded(name) not in (SHEET, FILE)
        ]
        return fitting

    @cached_property
    def _everywhere(self) -> set[str]:
        return self._labels(block for part in self.parts.values() for block in part.blocks)

    def _labels(self, blocks: Iterable[Block]) -> set[str]:
        """Every header and cell, also as `[rename]` calls it."""
        texts = {
            text
            for block in blocks
            for column, header in block.headers.items()
            for text in (header, *block.rows[column].drop_nulls().unique())
        }
        renames = self.layers.own.get("rename", {}).values()
        return texts.union(*(new_names(names, texts).values() for names in renames))


def _may_match(labels: list[Any], fits: Callable[[Any], bool]) -> bool:
    """Of a list of labels, any one will do."""
    return all(any(map(fits, each)) if isinstance(each, list) else fits(each) for each in labels)


def split_layers(path: Path, defaults: Keys, given: Keys | None = None) -> Layers | None:
    """The source's settings, if they split it. A study.toml that cannot be read does not."""
    try:
        layers = Layers(lab=defaults).under(read_toml(path / SETTINGS_FILE)).under(given or {})
    except (SettingsError, OSError):
        return None
    return layers if layers.own.get("split") else None


def read_studies(
    path: Path,
    defaults: Keys | None = None,
    given: Keys | None = None,
    forgotten: Callable[[str], Forgotten] = lambda study: lambda *_: set(),
    name: str | None = None,
) -> list[Study]:
    """The one study at `path`, or else its parts."""
    name = name or name_of(path)
    if not (layers := split_layers(path, defaults or {}, given)):
        return [replace(read_study(path, defaults, given, forgotten(name)), name=name)]
    source = SplitSource.read(path, layers, name)
    names = [*source.parts, name] if source.faulty else source.parts
    return [source.study(each, forgotten(each)) for each in names]
