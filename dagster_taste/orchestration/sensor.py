"""Keeps the partitions in step with the inbox."""

import dagster as dg

from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.orchestration.naming import Names, partition_key


def inbox_sensor(lab: Lab, names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("inbox"),
        description="Adds a partition for each new study in the inbox, ready to materialise.",
        minimum_interval_seconds=15,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        known = set(context.instance.get_dynamic_partitions(names.of("studies")))
        new = [key for key in map(partition_key, inbox_studies(lab)) if key not in known]
        if not new:
            return dg.SensorResult(skip_reason="The inbox holds no new study.")
        return dg.SensorResult(
            dynamic_partitions_requests=[names.partitions.build_add_request(new)]
        )

    return inbox
