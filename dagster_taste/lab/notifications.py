"""Sending what waits in the outbox, through Apprise, to the addresses in lab.toml."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from dagster_taste.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.files import reading
from dagster_taste.lab.warehouse.outbox import addresses

log = logging.getLogger(__name__)


def send_waiting(lab: Lab) -> None:
    """Sends each message once to each address. What cannot be sent waits for the next call."""
    if not (urls := addresses(lab)):
        return
    file = lab.private / "sent.json"
    with FileLock(lab.private / "sent.lock"):
        # For each message, the addresses that have it; None once they all do.
        sent: dict[str, list[str] | None] = json.loads(file.read_bytes()) if file.exists() else {}
        with reading(lab) as connection:
            messages = connection.sql(
                "SELECT id, title, body FROM taste.outbox ORDER BY id"
            ).fetchall()
        marks = {hashlib.sha256(url.encode()).hexdigest()[:12]: url for url in urls}
        for number, (mark, address) in enumerate(marks.items(), 1):
            for key, title, body in messages:
                if (have := sent.get(key, [])) is None or mark in have:
                    continue
                if trouble := _send(address, title, body):
                    log.warning("Address %d under [notify] %s. Its messages wait.", number, trouble)
                    break
                # After the sending, so that a kill may repeat a message but never loses one.
                sent[key] = None if marks.keys() <= {mark, *have} else [*have, mark]
                with replacing(file, file.with_suffix(".draft")) as draft:
                    draft.write_text(json.dumps(sent))


def _send(address: str, title: str, body: str) -> str | None:
    """Says what went wrong, in words that do not give the address away."""
    import apprise

    if address.startswith("env:") and not (address := os.environ.get(address[4:].strip(), "")):
        return "is in a variable that is not set"
    # Slack would take a lot called <!channel> for an order to alert everybody.
    title, body = (text.replace("<", "‹") for text in (" ".join(title.split()), body))
    with _silenced("apprise", "urllib3"):
        service = apprise.Apprise()
        if not service.add(address):
            return "is not one that Apprise knows"
        done = service.notify(body, title, body_format=apprise.NotifyFormat.TEXT)
    return None if done else "did not take a message"


@contextmanager
def _silenced(*names: str) -> Iterator[None]:
    """These libraries log the addresses that they use."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
