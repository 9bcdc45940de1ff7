"""The settings that say what a study's products are, which several analyses share."""

from collections.abc import Collection

from dagster_taste.settings import StudySettings
from dagster_taste.text.spelling import matches


class ControlSettings(StudySettings):
    control: str | None = None

    def controls(self, products: Collection[str]) -> list[str]:
        return sorted(matches([self.control], products)) if self.control else []


class SpikeSettings(ControlSettings):
    spikes: dict[str, str] = {}
    """From a product to the attribute that was added to it."""

    def spiked(self, products: Collection[str]) -> dict[str, str]:
        return {each: self.spikes[name] for each, name in matches(self.spikes, products).items()}
