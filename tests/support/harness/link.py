"""A TCP relay on loopback that a test can cut or stall."""

import contextlib
import select
import socket
import threading


class Link:
    def __init__(self, port: int) -> None:
        self.cut = False  # Drops each connection.
        self.stalled = False  # Keeps each connection, but passes nothing on.
        self._port = port
        self._closed = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._relay, args=[near], daemon=True).start()

    def _relay(self, near: socket.socket) -> None:
        with near, contextlib.suppress(OSError), socket.socket() as far:
            far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)  # A stall shows soon.
            far.connect(("127.0.0.1", self._port))
            while not self.cut and not self._closed.is_set():
                for source in select.select([] if self.stalled else [near, far], [], [], 0.1)[0]:
                    data = source.recv(65536)
                    if not data:
                        return
                    (far if source is near else near).sendall(data)
