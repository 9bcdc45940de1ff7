"""The code location of workspace.yaml and `taste ui`: the lab in TASTE_LAB, else ./lab.

To add assets of your own, or a second lab, merge them with `dagster_taste.build_definitions`.
"""

import os

import dagster as dg

from dagster_taste.assets.executor import executor
from dagster_taste.assets.factory import build_definitions
from dagster_taste.assets.naming import DEFAULT_NAME

defs = dg.Definitions.merge(
    build_definitions(
        os.environ.get("TASTE_LAB") or "lab",
        DEFAULT_NAME,
        reports_url=os.environ.get("TASTE_REPORTS_URL"),
    ),
    dg.Definitions(executor=executor()),
)
