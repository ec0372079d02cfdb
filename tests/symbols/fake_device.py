"""A collector on loopback that serves files, honestly or not."""

import contextlib
import socket
import threading
from typing import Callable

import noise
import stream as s
from chunks import Reader

Request = dict[int, int | bytes]  # By field; the type is field 0.
PIECE_BYTES = 32 << 10


def piece(number: int, file_bytes: int, offset: int, data: bytes, refusal: bytes = b"") -> bytes:
    return s.chunk(12, s.varints(number, file_bytes, offset, len(refusal)) + refusal + data)


def parse_request(payload: bytes) -> Request:
    reader = Reader(payload)
    request: Request = {0: reader.varint()}
    while tag := reader.varint():
        request[tag >> 1] = reader.take(reader.varint()) if tag & 1 else reader.varint()
    return request


class FakeDevice:
    def __init__(self) -> None:
        self.opening = s.segment() + s.sync()
        self.files: dict[int | bytes, bytes] = {}  # By module id, snapshot name or path.
        self.piece_bytes = PIECE_BYTES
        self.requests: list[Request] = []
        self.connections = 0
        # Returns what to send in place of the right answer, or raises OSError to drop the link.
        self.interfere: Callable[[Request], bytes | None] = lambda request: None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                with self._listener.accept()[0] as link, contextlib.suppress(OSError):
                    self.connections += 1
                    self._serve(link)

    def _serve(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link = noise.Handshake("none", is_viewer=False).answer(connection)
        reader = Reader(b"")
        reader.position = done = len(s.HEADER)
        while data := link.recv(4096):
            reader.data += data
            with contextlib.suppress(EOFError):
                while True:
                    reader.position = done
                    request = parse_request(reader.chunk()[2])
                    done = reader.position
                    self.requests.append(request)
                    answer = self.interfere(request)
                    link.sendall(self._answer(request) if answer is None else answer)

    def _answer(self, request: Request) -> bytes:
        if request[0] != 68:
            return {64: s.HEADER + self.opening, 65: s.END}.get(int(request[0]), b"")
        number, offset = int(request[1]), int(request[4])
        file = self.files.get(request[2] or request.get(3, 0) or request.get(5, 0))
        if file is None:
            return piece(number, 0, offset, b"", b"no such file")
        return piece(number, len(file), offset, file[offset:offset + self.piece_bytes])
