"""The deployable code location: the lab in TASTE_LAB, else ./lab.

To add assets of your own, or a second lab, merge them with `dagster_taste.build_definitions`.
"""

from dagster_taste.orchestration.definitions import code_location

defs = code_location()
