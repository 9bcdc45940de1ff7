"""Printing users' text without letting it control the terminal."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import click

# Control codes, the marks that reorder a line, and the stray bytes of a file name.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"  {plain(record.getMessage())}", err=True)


@contextmanager
def progress() -> Iterator[None]:
    """Shows the package's progress messages on standard error."""
    logger, handler = logging.getLogger("dagster_taste"), _Progress(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
