"""Showing the package's log in a terminal, in a Dagster run or to a parent process."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def relayed(show: Callable[[int, str], None], level: int = logging.INFO) -> Iterator[None]:
    """Meanwhile, each message from this level up goes to `show`, with its own level."""

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(record.levelno, self.format(record))

    logger, handler = logging.getLogger(__package__), Relay(level)
    before = logger.level
    logger.setLevel(min(level, before or level))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before)
