"""One address for the Dagster UI and the lab's reports.

A run cannot know the port on which it will be looked at. With both behind one port, the link
that it stores can be relative.
"""

import select
import socket
from contextlib import suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

HOST, REPORTS_URL = "127.0.0.1", "/reports"


def gateway(port: int, reports: Path, dagster_port: int) -> ThreadingHTTPServer:
    """A server that shows `reports` under REPORTS_URL, and proxies all else to Dagster."""

    class Handler(SimpleHTTPRequestHandler):
        # Unbuffered, so that a request's body is still in the socket when it is proxied.
        rbufsize = 0

        def do_GET(self) -> None:
            # Against DNS rebinding.
            if urlsplit(f"//{self.headers['Host']}").hostname not in (HOST, "localhost", "::1"):
                self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
            elif self.path.startswith(f"{REPORTS_URL}/"):
                super().do_HEAD() if self.command == "HEAD" else super().do_GET()
            else:
                with suppress(OSError), socket.create_connection((HOST, dagster_port)) as dagster:
                    self._proxy(dagster)

        do_HEAD = do_POST = do_GET

        def translate_path(self, path: str) -> str:
            return super().translate_path(path.removeprefix(REPORTS_URL))

        def _proxy(self, dagster: socket.socket) -> None:
            # One request to a connection, since the next may be for a report.
            if "Upgrade" not in self.headers:
                del self.headers["Connection"]
                self.headers["Connection"] = "close"
            lines = [self.requestline, *map(": ".join, self.headers.items()), "", ""]
            dagster.sendall("\r\n".join(lines).encode("latin-1"))
            other = {dagster: self.connection, self.connection: dagster}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

        def log_message(self, *_: Any) -> None:
            """Requests name studies and people, so they are not logged."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    return Server((HOST, port), lambda *request: Handler(*request, directory=str(reports)))
