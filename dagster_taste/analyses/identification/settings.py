"""The settings of an identification test."""

from dagster_taste.analyses.settings import PassMarks, SpikeSettings


class IdentificationSettings(SpikeSettings):
    UNUSED = ("attributes", "labels", "seed")

    limits: PassMarks = PassMarks()
