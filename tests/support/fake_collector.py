"""A collector on loopback whose every byte a test chooses."""

import os
import socket

import noise
import stream

HELLO = stream.REQUESTS_HEADER + stream.record(64, "")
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

    def accept_bare(self) -> socket.socket:
        """The next connection, of which nothing has been read."""
        self._listener.settimeout(30)
        connection = self._listener.accept()[0]
        connection.settimeout(30)
        return connection

    def accept(self, key: str = "none") -> noise.Sealed:
        """The next connection, which must prove that it has `key` and say hello."""
        connection = noise.Handshake(key, is_viewer=False).answer(self.accept_bare())
        expect(connection, HELLO)
        return connection

    def accept_offer(self) -> socket.socket:
        """The next connection, which waits for an answer to its offer."""
        connection = self.accept_bare()
        assert noise.read(connection, noise.OPENING_BYTES).startswith(noise.OFFER)
        return connection

    def close(self) -> None:
        self._listener.close()


def expect(connection: socket.socket | noise.Sealed, message: bytes) -> None:
    assert noise.read(connection, len(message)) == message
