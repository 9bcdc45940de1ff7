"""What study.toml and lab.toml may say."""

import codecs
import datetime
import difflib
import tomllib
import zoneinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from dagster_taste.cron import checked_cron
from dagster_taste.dates import readings
from dagster_taste.errors import SettingsError
from dagster_taste.kinds import Kind as Kind

Effect = Literal["batch", "panelist", "pair"]


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("give the low end first, as in [0, 10]")
    return ends


def _spelt_date(given: Any) -> Any:
    if isinstance(given, datetime.datetime):
        return given.date()
    if isinstance(given, datetime.date):
        return given
    dates = {date for reading in readings([str(given).strip()]) for date in reading.values()}
    if len(dates) != 1:
        problem = "may have the day or the month first" if dates else "is not a date"
        raise ValueError(f"'{given}' {problem}; write it as in 2026-03-02")
    return dates.pop()


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ValueError(f"'{name}' is not an encoding; one example is cp1251") from error


def _known_zone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(name).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise ValueError(f"'{name}' is not a time zone; one example is Europe/Paris") from error


class Section(BaseModel):
    """A TOML table in which an unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                (nearest,) = difflib.get_close_matches(key.lower(), cls.model_fields, 1, 0)
                raise ValueError(f"unknown setting '{key}'; did you mean '{nearest}'?")
        return given


class Exclusion(Section):
    """Rows that match every given label are kept and reported, but not fitted."""

    reason: str
    panelist: str | None = None
    product: str | None = None
    session: str | None = None
    replicate: str | None = None
    attribute: str | None = None
    batch: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        return self.model_dump(exclude={"reason"}, exclude_none=True)

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.labels:
            raise ValueError("say what to exclude, such as a panelist or a session")
        return self


class Target(Section):
    """The range in which a reference or spiked sample should score."""

    product: str
    attribute: str
    range: Range


class Columns(Section):
    """The header that fills each role, where the usual names do not apply."""

    panelist: str | list[str] | None = None
    product: str | list[str] | None = None
    session: str | list[str] | None = None
    replicate: str | None = None
    position: str | None = None
    attribute: str | None = None
    score: str | None = None
    product_a: str | None = None
    product_b: str | None = None
    choice: str | None = None
    answer: str | None = None
    correct: str | None = None
    batch: str | None = None
    pair: str | None = None
    count: str | None = None


class Limits(Section):
    """Where a panelist's performance stops being acceptable, and how sure we must be."""

    scale_use: float = Field(default=0.7, gt=0, lt=1)
    noise: float = Field(default=1.4, gt=1)
    disagreement: float = Field(default=2.5, gt=1)
    flag_probability: float = Field(default=0.75, gt=0.5, lt=1)
    watch_probability: float = Field(default=0.4, gt=0, lt=1)


class StudyDefaults(Section):
    """The settings that lab.toml may give for every study."""

    kind: Kind | None = None
    panel: str | None = None
    scale: Range | None = None
    scales: dict[str, Range] = {}
    margin: float | None = Field(default=None, gt=0)
    blank: float | None = None
    ignore: list[str] = []
    attributes: list[str] = []
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    effects: list[Effect] | None = None
    error_model: Literal["two-rates", "one-rate"] = "two-rates"
    seed: int = Field(default=1, ge=0, lt=2**31 - 100)
    columns: Columns = Columns()
    limits: Limits = Limits()


class StudySettings(StudyDefaults):
    date: Annotated[datetime.date, BeforeValidator(_spelt_date)] | None = None
    products: tuple[str, str] | None = None
    score_margin: float | None = Field(default=None, gt=0)
    exclude: list[Exclusion] = []
    target: list[Target] = []
    duplicates: list[Annotated[list[str], Field(min_length=2)]] = []

    def scale_of(self, attribute: str) -> tuple[float, float] | None:
        return self.scales.get(attribute, self.scale)


class Schedule(Section):
    """When the nightly run starts."""

    cron: Annotated[str, AfterValidator(checked_cron)] = "0 2 * * *"
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"


class LabSettings(StudyDefaults):
    schedule: Schedule = Schedule()
    settle_seconds: float = Field(default=20, ge=0)
    aliases: dict[str, str | dict[str, str]] = {}
    """From a code to the person's name in histories; a table holds those of one panel."""

    def aliases_of(self, panel: str) -> dict[str, str]:
        own = self.aliases.get(panel)
        shared = {code: name for code, name in self.aliases.items() if isinstance(name, str)}
        direct = shared | (own if isinstance(own, dict) else {})

        def last(code: str) -> str:
            """A code that was changed twice leads to the latest one."""
            seen = [code]
            while seen[-1] in direct and direct[seen[-1]] not in seen:
                seen.append(direct[seen[-1]])
            return min(seen[seen.index(direct[seen[-1]]) :]) if seen[-1] in direct else seen[-1]

        return {code: last(code) for code in direct}

    def study_defaults(self) -> dict[str, Any]:
        defaults = self.model_dump(include=set(StudyDefaults.model_fields), exclude_unset=True)
        # The lab's margin is in score units. As a share or a d′ it would mean something else.
        if "margin" in defaults:
            defaults["score_margin"] = defaults.pop("margin")
        return defaults


_Settings = TypeVar("_Settings", bound=Section)


def load_lab_settings(path: Path) -> LabSettings:
    return _parse(LabSettings, _read(path), path)


def load_study_settings(path: Path, lab: LabSettings | None = None) -> StudySettings:
    """The settings in `path`, which need not exist, over the lab's defaults."""
    merged = lab.study_defaults() if lab else {}
    for key, value in _read(path).items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return _parse(StudySettings, merged, path)


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path.name} is not valid UTF-8 TOML: {error}") from error


def _parse(model: type[_Settings], given: dict[str, Any], path: Path) -> _Settings:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        problem = first["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join(filter(None, [path.name, key, problem]))) from error
