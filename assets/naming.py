"""What one lab's assets, ops and partitions are called, so that labs can share a deployment."""

import os
import re
from urllib.parse import quote

import dagster as dg

from dagster_taste.lab.activity import checksum

DEFAULT_NAME = LOCATION = "taste"
PARTITION_TAG = "dagster/partition"
COMMAND_TAG = "taste/command"
"""It marks the runs that `taste run` makes in its own process."""

# The assets that are no tables: each one's group, what it follows, its kinds and its description.
STEPS: dict[str, tuple[str, list[str], str, str]] = {
    "session_files": ("sessions", [], "csv excel", "The study's files in the lab's inbox."),
    "design": ("sessions", ["session_files"], "greatexpectations", "Who tasted what, checked."),
    "fit": ("model", ["design"], "stan", "The study's model. Unchanged files are not refitted."),
    "results_database": ("results", [], "duckdb", "results.duckdb, with all the study's tables."),
    "report": ("reports", ["results_database"], "html", "The report, private pages and index."),
    "digest": ("reports", ["results_database"], "html", "New flags and alerts, and failures."),
}

# What Dagster refuses in a partition key or reads as a range or a dimension, and the escape itself.
_RESERVED = re.compile(r"[\x00-\x1f\x7f|\[\],]|\.{3,}|%(?=[0-9A-Fa-f]{2})")


def partition_key(study: str) -> str:
    return _RESERVED.sub(lambda match: quote(match[0]).replace(".", "%2E"), study)


def run_request(study: str, run_key: str) -> dg.RunRequest:
    """Tagged already, which spares Dagster a look-up of each partition that we have just added."""
    key = partition_key(study)
    return dg.RunRequest(f"{key} {run_key}", partition_key=key, tags={PARTITION_TAG: key})


def default_name(lab: str | os.PathLike[str]) -> str:
    """From the folder's own name only, so that it survives a move, a link and any load order."""
    folder = os.path.basename(os.path.abspath(lab))  # noqa: PTH100, PTH119
    if folder == "lab":
        return DEFAULT_NAME
    plain = re.sub(r"[^A-Za-z0-9]+", "_", folder)
    return f"{DEFAULT_NAME}_{plain}" + ("" if folder.isascii() else checksum([folder])[:6])
