"""What every step shares: its study, its log, and how it fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from dagster_taste.errors import TasteError
from dagster_taste.orchestration.naming import study_of

# Only the Celery executor reads these. Reading the working database takes the writers' lock, so
# every step but the fit goes to the one worker that writes.
ON_FIT_QUEUE = {"dagster-celery/queue": "taste_fits"}
ON_WAREHOUSE_QUEUE = {"dagster-celery/queue": "taste_warehouse"}


class _ToDagster(logging.Handler):
    def __init__(self, run_log: logging.Logger) -> None:
        super().__init__()
        self.run_log = run_log

    def emit(self, record: logging.LogRecord) -> None:
        self.run_log.log(record.levelno, self.format(record))


@contextmanager
def study_step(context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext) -> Iterator[str]:
    """Yields the study's name, and meanwhile sends the package's log to the run's."""
    logger = logging.getLogger("dagster_taste")
    handler, level = _ToDagster(context.log), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield study_of(context.partition_key)
    except TasteError as error:
        raise dg.Failure(str(error), allow_retries=False) from error
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
