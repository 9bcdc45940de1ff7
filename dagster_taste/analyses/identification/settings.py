"""The settings of an identification test."""

from dagster_taste.analyses.qualification.settings import QualificationSettings
from dagster_taste.analyses.settings import SpikeSettings


class IdentificationSettings(SpikeSettings, QualificationSettings):
    UNUSED = ("attributes", "labels", "seed")
