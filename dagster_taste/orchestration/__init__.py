"""Running a lab's Dagster definitions on this machine, or on Celery workers."""
