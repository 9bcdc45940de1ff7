"""Notifications, with a real mail server and a real webhook on loopback."""

import logging
import socket

import pytest
from aiosmtpd.controller import Controller

from dagster_taste import build_definitions
from dagster_taste.lab.digests import write_digest
from dagster_taste.orchestration.instance import lab_instance
from tests.logs import PEOPLE, Log, tasting, webhook

SECRET = "s3cret-token"


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


def notify(log, *urls):
    log.lab.settings_file.write_text(f"[notify]\nurls = {list(urls)}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def titles(server):
    return [message["title"].removeprefix("release 2026-10-") for message in server.messages]


def test_what_matters_is_sent_once_and_names_nobody(log):
    log.write(tasting(4, "Berry", Old=3)).run()
    with webhook() as server:
        notify(log, f"json://127.0.0.1:{server.server_port}")
        days = [tasting(4, "Berry", Old=3), tasting(5, "Berry", Good=0)]
        log.write(*days, tasting(6, "Berry", L1=3, L2=1)).run()
        log.write(*days, tasting(6, "Berry", L1=3, L2=0)).run()
        for score in ("high", "high"):
            log.write(
                *days, tasting(6, "Berry", L1=3), [f"2026-10-06,Berry,L1,Ann Quux,{score}"]
            ).run()
        write_digest(log.lab)
        log.taste("run")
    assert titles(server) == [
        "06 Berry: 1 lot rejected and 1 lot held",
        "06 Berry: 1 decision changed",
        "06 Berry: blocked",
        "The sensory lab's digest",
    ]
    assert "Lot L2: was retest, and is now accept." in server.messages[1]["message"]
    assert not any(who in str(server.messages) for who in PEOPLE)


def test_a_server_that_is_down_fails_nothing_and_no_address_is_shown(log, monkeypatch, caplog):
    port, letters = free_port(), []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            letters.append(envelope.content.decode())
            return "250 OK"

    mail = Controller(Mailbox(), "127.0.0.1", free_port())
    mail.start()
    monkeypatch.setenv("TASTE_HOOK", f"json://127.0.0.1:{port}/{SECRET}")
    mailto = f"mailto://127.0.0.1:{mail.port}?from=lab@example.org&to=qa@example.org"
    notify(log, "env:TASTE_HOOK", mailto, f"nonsense://{SECRET}", "env:TASTE_UNSET")
    log.write(tasting(5, "Berry", L1=3))
    with caplog.at_level(logging.DEBUG):
        down = log.taste("run", "--jobs", 1)
        with webhook(port) as server:
            up = [log.taste("run") for _ in range(2)]
    mail.stop()
    assert (down.exit_code, "Address 1 under [notify] did not take" in down.stderr) == (0, True)
    assert (titles(server), len(letters)) == (["05 Berry: 1 lot rejected"], 1)
    assert SECRET not in caplog.text + "".join(result.output for result in (down, *up))
    files = (f for f in log.lab.root.rglob("*") if f.is_file() and f != log.lab.settings_file)
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == []


def test_a_run_in_dagster_sends_it_too(log):
    log.write(tasting(5, "Berry", L1=3))
    job, key = (
        build_definitions(log.lab.root).resolve_job_def("taste_panel_qa"),
        "release 2026-10-05 Berry",
    )
    with webhook() as server, lab_instance(log.lab) as instance:
        notify(log, f"json://127.0.0.1:{server.server_port}")
        instance.add_dynamic_partitions("taste_studies", [key])
        for _ in range(2):
            assert job.execute_in_process(instance=instance, partition_key=key).success
    assert titles(server) == ["05 Berry: 1 lot rejected"]
