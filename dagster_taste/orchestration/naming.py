"""What one lab's assets, ops and partitions are called, so that labs can share a deployment."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

from dagster_taste.errors import UsageError

DEFAULT_NAME = "taste"
PARTITION_TAG = "dagster/partition"

Job = UnresolvedAssetJobDefinition

# What Dagster refuses in a partition key or reads as a range or a dimension, and the escape itself.
_RESERVED = re.compile(r"[\x00-\x1f\x7f|\[\],]|\.{3,}|%(?=[0-9A-Fa-f]{2})")


def partition_key(study: str) -> str:
    return _RESERVED.sub(lambda match: quote(match[0]).replace(".", "%2E"), study)


def study_of(key: str) -> str:
    return unquote(key)


def run_request(study: str, run_key: str, tags: dict[str, str] | None = None) -> dg.RunRequest:
    """Tagged already, which spares Dagster a look-up of each partition that we have just added."""
    key = partition_key(study)
    return dg.RunRequest(
        f"{key} {run_key}", partition_key=key, tags={PARTITION_TAG: key, **(tags or {})}
    )


@dataclass(frozen=True)
class Names:
    prefix: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.prefix):
            raise UsageError(
                f"name={self.prefix!r} must start with a letter and hold only letters, digits "
                "and underscores."
            )

    def asset(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, name])

    def of(self, name: str) -> str:
        """The name of an op, a group, a job or a sensor."""
        return f"{self.prefix}_{name}"

    @property
    def job(self) -> str:
        return self.of("panel_qa")

    @property
    def partitions(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.of("studies"))
