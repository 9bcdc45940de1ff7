"""A release log in a lab, and servers on loopback that take its notifications."""

import datetime
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.lab import steps
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.reports import refresh_reports
from dagster_taste.lab.vanished import find_vanished, note_vanished
from dagster_taste.lab.warehouse.query import query

PEOPLE = ("Ann Quux", "Bob", "Cat", "Dan", "Eve", "Fay")
SCATTER = (-0.4, -0.2, 0.0, 0.1, 0.2, 0.3)
SETTINGS = 'kind = "difference-from-control"\npanel = "qc"\nmargin = 1\nsplit = ["Date", "SKU"]\n'


def tasting(day, sku, **lots):
    """The rows of one product's day: its control, and each lot so far from it."""
    date = datetime.date(2026, 10, day) if isinstance(day, int) else day
    return [
        f"{date},{sku},{lot},{who},{1 + gap + (noise if lot != 'Control' else 0):.1f}"
        for lot, gap in {"Control": 0, **lots}.items()
        for who, noise in zip(PEOPLE, SCATTER, strict=True)
    ]


class Log:
    def __init__(self, folder):
        self.lab = Lab.at(folder / "lab")
        self.lab.create()
        self.folder = self.lab.inbox / "release"

    def write(self, *tastings, settings=SETTINGS):
        self.folder.mkdir(exist_ok=True)
        rows = ["Date,SKU,Lot,Panelist,Difference", *(row for each in tastings for row in each)]
        (self.folder / "log.csv").write_text("\n".join(rows) + "\n")
        (self.folder / "study.toml").write_text(settings)
        return self

    def run(self):
        """What `taste run` does, with no Dagster. Returns the studies that were due."""
        due = backlog(self.lab)
        for study in due:
            steps.run_all(self.lab, study)
        note_vanished(self.lab, find_vanished(self.lab))
        return due

    def page(self, path):
        assert refresh_reports(self.lab) == {}
        return (self.lab.reports / path).read_text()

    def taste(self, *arguments):
        arguments = ["--lab", str(self.lab.root), *map(str, arguments)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def sql(self, text):
        return query(self.lab, text).rows


@contextmanager
def webhook(port=0):
    """Yields a server whose `messages` are what was posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.messages = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
