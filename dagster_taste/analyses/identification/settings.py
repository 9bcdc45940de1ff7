"""The settings of an identification test."""

from dagster_taste.analyses.qualification.settings import PassMarks
from dagster_taste.analyses.settings import SpikeSettings


class IdentificationSettings(SpikeSettings):
    UNUSED = ("attributes", "labels", "seed")

    limits: PassMarks = PassMarks()
