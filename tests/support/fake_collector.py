"""A collector on loopback whose every byte a test chooses."""

import os
import socket

import stream

FINISH = stream.record(65)


class FakeCollector:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    def listen_locally(self) -> None:
        """Moves to the abstract socket, and keeps the port so that no other can take it."""
        self._port_holder = self._listener
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"\0memtrace/{os.geteuid()}/port/{self.port}")
        self._listener.listen()

    def accept(self, key: str = "") -> socket.socket:
        """The next connection, which must say hello with `key`."""
        self._listener.settimeout(30)
        connection = self._listener.accept()[0]
        connection.settimeout(30)
        expect(connection, stream.REQUESTS_HEADER + stream.record(64, key))
        return connection

    def close(self) -> None:
        self._listener.close()


def expect(connection: socket.socket, message: bytes) -> None:
    with connection.makefile("rb", buffering=0) as file:
        received = b""
        while len(received) < len(message) and (part := file.read(len(message) - len(received))):
            received += part
    assert received == message
