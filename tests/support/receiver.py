"""A server on loopback that takes pushes, and misbehaves as it is told."""

import contextlib
import http.server
import socket
import ssl
import subprocess
import threading
import time
from types import SimpleNamespace


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def make_certificate(directory, name, subject="DNS:localhost,IP:127.0.0.1"):
    """Self-signed, with its key in the same file."""
    path = directory / f"{name}.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -keyout - -out -"
    path.write_bytes(
        subprocess.run(
            [*command.split(), "-addext", f"subjectAltName={subject}"], check=True, capture_output=True
        ).stdout
    )
    return path


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        action = self.server.script.pop(0) if self.server.script else 200
        self.server.requests.append(
            SimpleNamespace(
                path=self.path, headers=self.headers, body=body, action=action, time=time.monotonic()
            )
        )
        with contextlib.suppress(OSError):
            if action == "trickle":
                for byte in b"HTTP/1.1 200 OK\r\nX: " + b"x" * 200:
                    self.wfile.write(bytes([byte]))
                    time.sleep(0.1)
            elif action != "hang up":
                self.send_response(action)
                self.send_header("Retry-After", "1" if action == 429 else "0")
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def receiving(script=(), port=0, certificate=None):
    """The script has a status, "trickle" or "hang up" for each of the first requests."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.script, server.requests = list(script), []
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        server.accepted = lambda: [request for request in server.requests if request.action == 200]
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
