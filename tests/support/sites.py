"""Runs loopback servers that record what they receive."""

import ipaddress
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from wsproto import ConnectionType, WSConnection, events
from wsproto.extensions import PerMessageDeflate


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes


class Site:
    """Serves `pages`, which maps a path to its page, and keeps each request in `received`.

    A page is HTML, a (status, headers, body) tuple, or a function that gives either. None closes the connection.
    `/socket` is a WebSocket that echoes. Its messages go in `messages`, and "bye" closes it.
    """

    def __init__(self, certificate=None, host="127.0.0.1"):
        self.pages, self.received, self.messages, self.connections = {}, [], [], 0
        site = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def serve(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                request = Received(
                    self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body
                )
                site.received.append(request)
                if self.path == "/socket":
                    site.converse(self.connection, request)
                    return
                page = site.answer(request)
                if page is None:
                    return
                status, headers, content = (200, {}, page) if isinstance(page, str) else page
                content = content.encode() if isinstance(content, str) else content
                self.send_response(status)
                for name, value in (
                    {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content)} | headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_HEAD = serve

            def handle(self):
                site.connections += 1
                with suppress(OSError):
                    super().handle()

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        self._server = Server((host, 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_port
        address = f"[{host}]" if ":" in host else host
        self.url = f"http{'s' * bool(certificate)}://{address}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        page = self.pages.get(request.path.partition("?")[0], "ok")
        return page(request) if callable(page) else page

    def converse(self, connection, request):
        peer, parts = WSConnection(ConnectionType.SERVER), []
        peer.initiate_upgrade_connection([(k.encode(), v.encode()) for k, v in request.headers.items()], "/")
        connection.sendall(peer.send(events.AcceptConnection(extensions=[PerMessageDeflate()])))
        while data := connection.recv(2**16):
            peer.receive_data(data)
            for event in peer.events():
                if isinstance(event, events.CloseConnection):
                    self.messages.append((event.code, event.reason))
                    return
                if isinstance(event, events.Message):
                    parts.append(event.data)
                    if event.message_finished:
                        message, parts = event.data[:0].join(parts), []
                        self.messages.append(message)
                        if message == "bye":
                            return
                        connection.sendall(peer.send(type(event)(message)))

    @property
    def writes(self):
        return [
            each
            for each in self.received
            if each.method not in ("GET", "HEAD", "OPTIONS") or "upgrade" in each.headers
        ]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def write_certificate(path):
    """Writes a self-signed certificate for 127.0.0.1, with its key. A client can trust the file as a private CA."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + certificate.public_bytes(pem)
    )
    return path
